//! The words of the grammar. Words for variables, units and concepts are in the ontology, and those for times in `time`.

use sonde_series::Comparison::{self, Above, AtLeast, AtMost, Below, Equal};
use sonde_series::calendar::Grain;
use sonde_series::measures::Statistic;

/// What a question can count, rank or list.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Thing {
    Part(Grain),
    Night,
    Minute,
    /// A part that comes round again: an hour of the day, a day of the week, a month of the year.
    Cycle(Grain),
    Reading,
    /// A cell, station or sensor.
    Series,
    Spell,
    Occasion,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word {
    /// Changes no answer.
    Filler,
    /// Filler that a place or a series may follow.
    Preposition,
    And,
    Or,
    Not,
    Than,
    Statistic(Statistic),
    Median,
    Percentile,
    /// "highest" or "lowest": true is high.
    Extreme(bool),
    /// "most" or "fewest".
    Most(bool),
    /// "high" or "low", as in "how high did it get".
    Degree(bool),
    Top(bool),
    Sort,
    Descending(bool),
    Chronological,
    /// "monthly".
    Periodic(Grain),
    /// "for each": true. "per": false.
    Each(bool),
    /// "month by month".
    PartByPart(Grain),
    /// A thing, and whether the word is plural.
    Thing(Thing, bool),
    When,
    Where,
    /// Asks for rows rather than for their number.
    List,
    HowMany,
    HowMuch,
    HowLong,
    HowOften,
    InARow,
    Longest(bool),
    /// "first": true. "last": false.
    First(bool),
    Compare(Comparison),
    /// "or more".
    OrBeyond(Comparison),
    Between,
    /// A verb of movement across a threshold, with its direction if it has one.
    Cross(Option<bool>),
    Reach,
    Stay,
    AllDay,
    Rolling,
    OnAverage,
    Together,
    Unweighted,
    Anywhere,
    Degrees,
    Freezing,
    /// "canton" or "city", with whether it is a town.
    SortOfPlace(bool),
    BoundingBox,
    Elevation,
    /// "highest point".
    Summit(bool),
    ElevationBand,
    LandCover,
    Dominant,
    /// "most common" or "rarest".
    Commonest(bool),
    Contains,
    Anomaly,
    /// "baseline", "normal".
    Baseline,
    /// "versus", "compared to".
    Against,
    Comparison,
    /// "more" or "less", without a number.
    More(bool),
    Change,
    /// "year over year", "the month before".
    Before(Grain),
    Evolution,
    Trend,
    /// A trend of temperature.
    Warming,
    LeastSquares,
    Correlation,
    Share,
    Ratio,
    /// "where does ... rank".
    Position,
    /// What follows defines a concept.
    Defined,
    /// The "base" of degree days.
    BaseValue,
    Everywhere,
    /// "positive" or "negative".
    Sign(bool),
    /// "quartiles": how many parts they make.
    Quantiles(u8),
    /// The name of an event that the question must define.
    Compound,
    AnnualCycle,
    /// "lowlands", which the question must define.
    Relief,
    /// The "free" of "frost-free".
    Free,
    /// "that day", which points to another answer.
    ThatTime,
    /// The coefficient of variation.
    Variation,
    Interquartile,
    /// "area-averaged".
    AreaMean,
    Interannual,
    /// From October to September.
    WaterYear,
    /// The change with elevation.
    Gradient,
    /// "right now", "current".
    Now,
    /// "time since".
    Since,
    /// The time from one event to another.
    Lag,
    /// The "steps" of "in 20 MW steps", or the "buckets" of "5-minute buckets".
    Bands,
    /// The difference between two readings some time apart: up if true.
    Swing(bool),
    /// "from one reading to the next".
    Stepwise,
    /// "before and after".
    Around,
    /// "either side", of a moment.
    EitherSide,
    /// "the rest of the time".
    Otherwise,
    /// The last reading of a period minus its first.
    NetChange,
    /// "the one before".
    Previous,
    /// Of readings.
    Missing,
    /// "with their peaks".
    WithPeak,
    Motif(crate::motifs::Motif),
}

use self::Thing as T;
use self::Word::*;

#[rustfmt::skip]
pub const WORDS: &[(&str, Word)] = &[
    ("the|a|an|its|it|their|there|that|this|these|those|s|i|me|we|us|our|my|you|with|as|to|so|then|also|just", Filler),
    ("is|are|was|were|be|been|being|has|have|had|having|do|does|did|can|could|would|will|whats|how", Filler),
    ("please|kindly|hi|hello|hey|thanks|thank you|tell|give|find|compute|calculate|determine|return|provide|identify|retrieve|fetch|report|\
      want|need|like|know|see|saw|seen|look up|let|wonder|wondering|curious", Filler),
    ("recorded|record|on record|measured|observed|registered|logged|reported|experienced|experience|received|receive|occur|occurred|\
      occurs|happen|happened|take place|took place|come|came|found|stored|available|lasted|lasting|feel", Filler),
    ("ever|overall|exact|exactly|precise|precisely|specific|actual|all|all time|of all time|entire|whole|full|complete|any|single|individual|\
      at any time|at any point|at some point|at least once|so far|in history|historical|historically|approximately|roughly|absolute|corresponding|respective", Filler),
    ("data|dataset|data set|database|table|series|time series|level|levels|amount|amounts|quantity|figure|result|results|weather|\
      expressed|converted|convert|unit|units|area weighted|weighted by area|spatial|spatially|calendar|meteorological|including", Filler),
    ("above sea level|asl|a s l|corine|era5|era5 land|etccdi|index|indices|located|situated|lying|lie|lies|classified|outline|boundary|boundaries|borders|\
      strongly|long term|linear|significant|significantly|statistically|p value|significance|whether|if|them|they|same|respectively|use|using|based|plot|\
      distribution|breakdown|composition|inventory|exist|exists|both|only|considering|consider|restricted|limited|who|whose|regional|basin wide|area wide|over sea level|over the sea level|above the sea level|above the sea|over the sea|masl|amsl", Filler),
    ("summarise|summarize|express|estimate|quantify|tabulate|map|chart|work out|check|put|fit|derive|extract|obtain|query|assess|evaluate|\
      examine|analyse|analyze|investigate|describe|indicate|produce|generate|look at|looking for|i m after|i m|i am|interested|help|enough|\
      break down|shows|showed|shown|receives|receiving|brought|bring|brings|comes|holds|hold|exhibit|exhibits|exhibited|experiences|tend|tends", Filler),
    ("according to|as per|serie|in terms of|judging by|judged by|measured by|on the basis of|regarding|concerning|restricting|restrict|limiting|taking|take|given|\
      whole period|entire period|full period|study period|available period|period of record|multi year|multiannual|all days included|\
      including dry days|with year|one value|one figure|one number|separate|distinct|completely|terrain|elevation table|elevation data|\
      on the same day|at the same time|simultaneously|at what rate|really|actually", Filler),
    ("pull up|bring up|write up|dig up|look into|find out|figure out|turn out|turned out|point out|take a look|have a look|by the way|if so|\
      as well|kind of|sort of|takes place|taking place|you are provided with|you are given|from when until when|from when to when|\
      it end|it ended|it start|it started|it begin|it began|they start|they end|they started|they ended|elevation model|digital elevation model|dem|\
      at the same pace|at the same rate|at what pace|centred|centered|incl|its own|their own|of the same year|in the same year|\
      only complete years|complete years only|only for the complete years|against year|against time|blow|blows|blew|laid|lay", Filler),
        ("is it true|is it true that|true that|in the data|in the records|in your data|in our data|\
      since records began|since the start of the record|since the beginning of the record|to date|until now|till now|up to now|\
      or not|or what|on the record|ever recorded|ever seen|ever measured|in utc|utc|more or less|about how|fact check|for me|for us|by now|for this time of year|for this time of the year|for the time of year|at this time of year|at this time of the year|for the season|for this season|for the date|for this date|for that date|for that time of year|of the sun|from the sun|in the end|in fact|of course|out of interest|out of curiosity|is fine|is ok|is enough|will do|would be great|would be fine|would do|if you can|if you could|thank you very much|many thanks|good morning|good afternoon|good day|excuse me|deal with|cope with|put up with|solar panels|by any chance|put out", Filler),
    ("annual cycle|seasonal cycle|yearly cycle|monthly climatology|monthly normals", AnnualCycle),
    ("lowland|lowlands|highland|highlands|upland|uplands|high ground|low ground|low lying", Relief),
    ("free", Free),
    ("now|right now|just now|current|currently|at the moment|at this moment|in this moment|at present|presently|rn|atm|live|as of now", Now),
    ("time since", Since),
    ("time lag|travel time|lag|lag time|time between|time difference", Lag),
    ("bins|bin|buckets|bucket|bands|band|increments|brackets|binned|bucketed|resolution|granularity", Bands),
    ("net rise", Swing(true)),
    ("net fall", Swing(false)),
    ("from one reading to the next|between consecutive readings|between two consecutive readings|between readings|between two readings|\
      reading to reading|from one sample to the next|between samples|between consecutive samples|sample to sample", Stepwise),
    ("with their peaks", WithPeak),
    ("before and after|before vs after|before versus after|before/after", Around),
    ("otherwise|the rest of the time|rest of the time|other times|all other times|other days|all other days|the other days|when not|when it is not|when it isn t", Otherwise),
    ("net change", NetChange),
    ("either side|either side of|on either side|on either side of|each side|each side of", EitherSide),
    ("the one before|the previous one|the one before that|the period before|the previous period|previous period|prior period|the prior period", Previous),
    ("missing|miss|missed|data gaps|gaps", Missing),
    ("minute by minute|minutely", PartByPart(Grain::Minutes(1))),
    ("week over week|week on week|wow|from one week to the next|the week before|a week earlier|a week before|the previous week|previous week|the prior week|prior week", Before(Grain::Week)),
    ("hour over hour|the hour before|an hour earlier|the previous hour|previous hour|the prior hour", Before(Grain::Hour)),
    ("coefficient of variation|relative standard deviation", Variation),
    ("interquartile range|iqr", Interquartile),
    ("area averaged|area average|area mean|areal mean|areal average|spatial mean|spatial average|spatially averaged|regionally averaged|regional mean|\
      regional average|domain averaged|domain mean|domain average|basin averaged|country averaged|national mean|national average|regional avg|area avg|spatial avg|averaged over the cells|areal", AreaMean),
    ("interannual|inter annual|between years|among years", Interannual),
    ("hydrological year|hydrological years|water year|water years|hydrologic year", WaterYear),
    ("lapse rate|lapse rates|vertical gradient|elevation gradient|altitudinal gradient|gradient", Gradient),
    ("regress|regressing|regressed", LeastSquares),
    ("that day|that same day|that night|that date", ThatTime),
    ("collected|covering|spanning|aggregate|aggregated|separately|test for|test|to what extent|out of|draw|visualise|visualize|graph|print|note|make|\
      create|going by|land|sits|showing|if possible|arrive|arrives|arrived|begin|began|closely|track|tracks|classed|give r|as one|ones|per square metre|per square meter", Filler),
    ("quartiles", Quantiles(4)),
    ("quintiles", Quantiles(5)),
    ("deciles", Quantiles(10)),
    ("freeze thaw|rain on snow|compound|cold wave|cold waves|cold snap|cold snaps", Compound),
    ("closest to|nearest to|near|around|in|at|for|of|on|from|during|within|across|throughout|inside|among|into|about", Preposition),
    ("and|&|along with|together with|as well as|alongside|next to|plus also|side by side with", And),
    ("or", Or),
    ("not|no|non|without|never", Not),
    ("than", Than),

    ("mean|means|average|averages|averaged|averaging|avg|arithmetic mean|typical", Statistic(Statistic::Mean)),
    ("total|totals|totalled|sum|sums|summed|cumulative|accumulated|accumulation|cumul|in total|altogether|sum total|add up to|added up to|add up|sum up|amount to|amounted to", Statistic(Statistic::Total)),
    ("maximum|maxima|maximums|max|maximal", Statistic(Statistic::Max)),
    ("minimum|minima|minimums|min|minimal", Statistic(Statistic::Min)),
    ("range|ranges|peak to peak|spread", Statistic(Statistic::Range)),
    ("standard deviation|standard deviations|std|stddev|stdev|std deviation|std. deviation|std. dev|std dev|st dev|variability|volatility|sd|sigma", Statistic(Statistic::Stddev)),
    ("variance|variances", Statistic(Statistic::Variance)),
    ("median|medians", Median),
    ("percentile|percentiles|centile|quantile|pctl", Percentile),
    ("on average|typically|usually|normally|generally|in average|on avg|in general", OnAverage),
    ("highest|largest|greatest|biggest|peak|peaks|peaked|strongest|heaviest|deepest|fastest|most intense|most important|sharpest|steepest|record high|holds the record|holds the record for|all time high|all time record|peaking|maxed out|max out|topped out at|thickest", Extreme(true)),
    ("lowest|smallest|weakest|lightest|shallowest|slowest|record low|all time low|bottom out|bottomed out", Extreme(false)),
    ("most|most often|most frequently|most commonly", Most(true)),
    ("least|fewest", Most(false)),
    ("high|deep|strong|fast|big|large|thick", Degree(true)),
    ("low", Degree(false)),
    ("top", Top(true)),
    ("bottom", Top(false)),
    ("sort|sorted|order|ordered|rank|ranked|ranking|arrange|arranged|sort by|sorted by|order by|ordered by|ranked by", Sort),
    ("descending|decreasing order|desc|high to low|highest to lowest|largest to smallest|most to least|warmest to coldest|hottest to coldest|hottest to coolest|warmest to coolest|\
      wettest to driest|warmest first|hottest first|wettest first|highest first|largest first|biggest first|strongest first|longest first|longest to shortest|max to min", Descending(true)),
    ("ascending|increasing order|asc|low to high|lowest to highest|smallest to largest|least to most|coldest to warmest|coldest to hottest|\
      driest to wettest|coldest first|driest first|lowest first|smallest first|weakest first|shortest first|shortest to longest|min to max", Descending(false)),
    ("chronologically|chronological|in time order|sorted by date|ordered by date|sorted by time|ordered by time", Chronological),

    ("hourly", Periodic(Grain::Hour)),
    ("daily|single day", Periodic(Grain::Day)),
    ("weekly", Periodic(Grain::Week)),
    ("monthly", Periodic(Grain::Month)),
    ("quarterly", Periodic(Grain::Quarter)),
    ("seasonal|seasonally", Periodic(Grain::Season)),
    ("yearly|annual|annually", Periodic(Grain::Year)),
    ("decadal", Periodic(Grain::Decade)),
    ("each|every|by|grouped by|group by|broken down by|split by|breakdown by|for each of the", Each(true)),
    ("per|/", Each(false)),
    ("hour by hour", PartByPart(Grain::Hour)),
    ("day wise|day by day|day for day|day after day|day per day", PartByPart(Grain::Day)),
    ("week wise|week by week", PartByPart(Grain::Week)),
    ("month wise|month by month|month for month|month after month|month per month", PartByPart(Grain::Month)),
    ("season wise|season by season", PartByPart(Grain::Season)),
    ("year wise|year by year|year after year|year for year|year per year", PartByPart(Grain::Year)),
    ("decade wise|decade by decade|decade to decade", PartByPart(Grain::Decade)),
    ("together|combined|pooled", Together),
    ("unweighted|not weighted|without weighting|equally weighted", Unweighted),
    ("anywhere|somewhere|in any cell|in any grid cell|at any location|at any station|at any sensor|in at least one cell|on any host|on any server|at any gauge|any place", Anywhere),

    ("while|whenever|when|what time|which time|time|timestamp|timestamps|time stamp|moment|point in time|date and time|with dates|with the date|with the dates|\
      with their dates|with its date|start and end date|start and end dates|start and end|start date|start dates|end date|end dates|start time|end time|first and last day|first and last date|first and last days", When),
    ("where|coordinates|coordinate|lat/lon|lat/long|latitude and longitude|latitude/longitude|lat and lon|lat, lon|lat, long|latitude, longitude|with locations|with their locations|\
      with the location|with its location|with location", Where),
    ("which|which one|what|list|show|display|name|enumerate|get me|flag|select|locate|pick out|pick|dump|export", List),
    ("how many|number of|count|counts|count of|frequency of|no of|total number of|total count of|nr of|num|num of|nb of", HowMany),
    ("how much|how many degrees|by how many degrees|by how much|how far|how far off|how little", HowMuch),
    ("how long|duration|length|total time|total duration|how much time|amount of time", HowLong),
    ("how often|how frequently|how frequent|how rare|how common|how rarely", HowOften),
    ("in a row|consecutive|consecutively|continuous|continuously|straight|unbroken|uninterrupted|successive|contiguous|without a break|\
      without interruption|back to back|on end|nonstop|non stop|without stopping|without stop|one after another|one after the other|in succession|on the trot|without pause|at a stretch|one after other|after each other|one by one", InARow),
    ("longest|most long|longest lasting|most prolonged", Longest(true)),
    ("shortest", Longest(false)),
    ("first|earliest|for the first time|first time", First(true)),
    ("last|latest|final|most recent|most recently|for the last time|last time", First(false)),
    ("rolling|moving|sliding|running", Rolling),

    ("above|over|beyond|past|exceeding|exceed|exceeds|exceeded|surpass|surpassed|surpassing|topped|in excess of|superior to|more than|greater than|higher than|more then|greater then|higher then|\
      larger than|bigger than|deeper than|stronger than|faster than|longer than|>|breach|breached|breaches|breaching|tops|upwards of|gt", Compare(Above)),
    ("at least|at or above|a minimum of|greater than or equal to|more than or equal to|equal to or above|equal to or greater than|\
      reach or exceed|reached or exceeded|>=|=>|≥", Compare(AtLeast)),
    ("below|under|beneath|inferior to|less than|less then|lower then|lower than|fewer than|smaller than|weaker than|slower than|shallower than|shorter than|<", Compare(Below)),
    ("at most|at or below|less than or equal to|equal to or below|equal to or less than|<=|≤", Compare(AtMost)),
    ("equal to|equals|equal|equalled|=|==", Compare(Equal)),
    ("or more|or above|or higher|or over|or greater|or warmer|or hotter|or longer|and above|and over|and up|+", OrBeyond(AtLeast)),
    ("or less|or below|or lower|or under|or fewer|or colder|and below|and under", OrBeyond(AtMost)),
    ("between", Between),
    ("rise|rises|rose|risen|rising|climb|climbs|climbed|jump|jumped", Cross(Some(true))),
    ("fall|falls|fell|fallen|falling|drop|drops|dropped|dropping|dip|dips|dipped|sink|sank", Cross(Some(false))),
    ("cross|crosses|crossed|crossing", Cross(None)),
    ("reach|reaches|reached|reaching|hit|hits|get|gets|getting|becoming|becomes|got|go|goes|went|gone|become|became|attain|attained", Reach),
    ("stay|stays|stayed|staying|remain|remains|remained|remaining|keep|kept|held|spend|spent|pinned|pegged|sustained|sitting|sat", Stay),
    ("all day|all day long|the whole day|throughout the day|the entire day", AllDay),
    ("everywhere|in all cells|in every cell at once|at all locations", Everywhere),

    ("canton|kanton|region|state|province|prefecture|county|district|department|periphery|oblast|country|countries|cantons|regions|states|provinces|nation|nations|federal state|federal states|counties|voivodeship|voivodeships|departments|districts|prefectures|lander|bundesland", SortOfPlace(false)),
    ("city|town|municipality|village|commune|capital|capitals|capital city|capital cities", SortOfPlace(true)),
    ("bounding box|bbox|bounding rectangle|approximate outline|approximate boundary", BoundingBox),
    ("elevation|elevations|altitude|altitudes|height|terrain height|terrain elevation|elevated", Elevation),
    ("highest point|highest points|summit|highest peak|highest mountain|highest spot", Summit(true)),
    ("lowest point|lowest points|lowest spot", Summit(false)),
    ("elevation band|elevation bands|altitude band|altitude bands|elevation zone|elevation zones|elevation class|elevation classes", ElevationBand),
    ("land cover|land covers|land use|land cover class|land cover classes|land cover type|land cover types|land use type|land use types|\
      land use class|land use classes|land cover category|land cover categories|class|classes|land type|land types|surface type|kind of land|type of land|types of land|kinds of land|ground cover|type of terrain", LandCover),
    ("dominant|dominate|dominates|dominated|dominated by|dominating|mostly|mainly|predominantly|predominant|primarily|main|prevailing|majority", Dominant),
    ("most common|most frequent|most widespread|most prevalent|most extensive|commonest", Commonest(true)),
    ("least common|rarest|least frequent", Commonest(false)),
    ("contain|contains|containing|include|includes|cover|covers|covered|covered by|present|presence", Contains),

    ("anomaly|anomalies|anomalous|departure|departures|deviation|deviations|deviate|deviated|depart|departed|deficit|surplus", Anomaly),
    ("baseline|base period|reference period|reference|normal|normals|norm|usual|climatology|climate normal|baseline period|normal period|\
      climatological mean|climatological average|long term mean|long term average|long period average|climatological normal", Baseline),
    ("against|versus|vs|compared to|compared with|compared against|relative to|rel to|wrt|w r t|with respect to|in comparison to|in comparison with|minus|v|stack up against|stack up to|as against|as opposed to|in comparison|by comparison with|down on|up on", Against),
    ("compare|compares|compared|comparing|comparison|contrast|difference|differences|differ|differs|differed|different|gap|side by side|delta|diff", Comparison),
    ("more|higher|greater|larger|stronger|deeper|longer|bigger|faster", More(true)),
    ("less|lower|fewer|smaller|weaker|shorter|slower", More(false)),
    ("change|changes|changed|shift|shifted", Change),
    ("year over year|year on year|yoy|year to year|interannual change|from one year to the next|the year before|a year earlier|a year before|\
      one year earlier|the previous year|previous year|the preceding year|the prior year|same month of the previous year|same period of the previous year", Before(Grain::Year)),
    ("month over month|month on month|month to month|from one month to the next|the month before|a month earlier|the previous month|the preceding month|previous month|the prior month", Before(Grain::Month)),
    ("day over day|day to day|from one day to the next|the day before|the previous day|a day earlier|previous day|the prior day", Before(Grain::Day)),
    ("evolve|evolved|evolves|evolution|develop|developed|development|over time|with time|through time|over the years|through the years|vary|varied|progression", Evolution),
    ("trend|trends|trended|trending|tendency|slope|rate of change|increase|increased|increases|increasing|decrease|decreased|decreases|decreasing|\
      gone down|gone up|going down|going up|weakened|strengthened|intensified|decline|declined|declining|more frequent|less frequent|getting earlier|getting later|coming earlier|coming later|more common|less common|theil sen|sen's slope|mann kendall|growing|growth|shrinking|shrunk|creeping up|creeping down|drifting|drifting up|drifting down|trending up|trending down|growth rate|getting worse|getting better|disappearing|on the rise|on the increase|lengthened|lengthening|shortened|shortening|worsened|worsening|diminishing|diminished|dwindling|intensifying", Trend),
    ("warming|warmed|cooling|cooled|warming rate|rate of warming", Warming),
    ("least squares|ols|linear regression|regression", LeastSquares),
    ("correlation|correlations|correlate|correlates|correlated|correlation coefficient|relationship|relation|r value|line up with|pearson|pearson r|pearson coefficient|pearson correlation coefficient|pearson s r|increase with|increases with|decrease with|decreases with|related|association|corr|linked|link|connection|depend on|depends on|dependence|go up with|goes up with|rise with|rises with|vary with|varies with|scale with|scales with", Correlation),
    ("share|fraction|percentage|proportion|portion|by what percentage|by what percent|what percent|odds|chance|chances|probability|likelihood|how likely", Share),
    ("positive|upward", Sign(true)),
    ("negative|downward", Sign(false)),
    ("ratio", Ratio),
    ("rank among|ranks among|ranked among|rank of|ranking of|rank in|stand among|rank against|ranks against|rank against the other|rank among the other", Position),
    ("defined as|define|defined|is defined as|definition|meaning|means that|means here|i mean|i e|that is|counts as|count as|counted as|counting|where a", Defined),
    ("base|base temperature|threshold", BaseValue),
    ("°|degree|degrees|graus|grados|gradi|grade|grades", Degrees),
    ("freezing|freezing point|the freezing point", Freezing),
];

/// Each in the singular; plurals are regular unless they are given after a colon.
#[rustfmt::skip]
pub const THINGS: &[(&str, Thing)] = &[
    ("minute", T::Minute),
    ("hour|hr", T::Part(Grain::Hour)),
    ("day|date", T::Part(Grain::Day)),
    ("night", T::Night),
    ("week|wk", T::Part(Grain::Week)),
    ("month", T::Part(Grain::Month)),
    ("quarter", T::Part(Grain::Quarter)),
    ("season", T::Part(Grain::Season)),
    ("season of the year:seasons of the year|season of year:four seasons", T::Cycle(Grain::Season)),
    ("year|yr", T::Part(Grain::Year)),
    ("decade", T::Part(Grain::Decade)),
    ("hour of the day:hours of the day|hour of day|time of day|time of the day", T::Cycle(Grain::Hour)),
    ("day of the week:days of the week|day of week", T::Cycle(Grain::Day)),
    ("month of the year:months of the year|month of year|calendar month", T::Cycle(Grain::Month)),
    ("reading|value|measurement|observation|sample|data point|entry:entries|row|records:records", T::Reading),
    ("cell|grid cell|grid point|point|location|place|spot|area|zone|part|station|weather station|site|sensor|channel|ch:chs|column|device|gauge|gauging station|host|server|box:boxes|machine|node|vm|gridpoint|pixel", T::Series),
    ("period|time period|spell|streak|stretch:stretches|run|interval|time interval|window|time window|span|time span|time range|episode|event|sequence", T::Spell),
    ("times:times|occasion|occurrence|instance", T::Occasion),
];
