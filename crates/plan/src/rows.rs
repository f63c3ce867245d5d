//! Measures, and steps from rows to rows.

use serde::{Deserialize, Serialize};
use sonde_series::calendar::{Grain, Time};
use sonde_series::measures::{Measure, Order, Per, RunReport, Statistic};

use crate::{Conversion, Pattern, Search, Series, Threshold};

/// What gets a row of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Grouping {
    pub per: Option<Grain>,
    /// Joins the same month, season, weekday or hour of all years.
    pub cyclic: bool,
    pub each_series: bool,
}

impl Grouping {
    pub fn parts(self) -> Option<Per> {
        self.per.map(|grain| Per { grain, cyclic: self.cyclic })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Noun {
    pub one: String,
    pub many: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RowStatistic {
    Summary(Statistic),
    Percentile(f64),
    /// Of rows for each series.
    AreaMean {
        weighted: bool,
    },
    /// The percentage of the rows that pass a filter, or of the area that they stand for.
    Share {
        weighted: bool,
    },
}

/// What there is to say about cells without their readings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Terrain {
    /// For each cell of the place: 1 if the pick's narrowings keep it, and else 0.
    Cells,
    /// For each cell: the mean, the highest or the lowest of its points.
    Height { table: String, statistic: Statistic, conversion: Conversion },
    /// The percentage of pixels that each class has, or only one class.
    Cover { table: String, level: u8, only: Option<String> },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rows {
    Measure {
        of: Series,
        measure: Measure,
        by: Grouping,
        weighted: bool,
        /// What is counted or measured, where a concept names it.
        noun: Option<Noun>,
    },
    /// A row for each shape, or their number. A shape belongs to the part of the calendar that it starts in.
    Shapes {
        of: Series,
        search: Search,
        by: Grouping,
    },
    /// The series only says which cells.
    Terrain {
        of: Series,
        terrain: Terrain,
        each_series: bool,
    },
    /// For a row a year about something that happened: its day of that year.
    DayOfYear {
        of: Box<Rows>,
    },
    /// Each row minus the mean of the baseline's rows for the same part of the year.
    Anomaly {
        of: Box<Rows>,
        baseline: Box<Rows>,
        relative: bool,
        /// Not minus that mean, but as a percentage of it.
        of_normal: bool,
    },
    /// Each row from some time on, minus the one a year, a month or a day before it.
    Change {
        of: Box<Rows>,
        lag: Grain,
        since: Time,
        relative: bool,
    },
    /// The change in the time of one such part.
    Trend {
        of: Box<Rows>,
        least_squares: bool,
        per: Grain,
    },
    /// The mean or the total of so many parts in a row, dated by the middle one; or the total of all so far.
    Moving {
        of: Box<Rows>,
        parts: Option<u32>,
        adds_up: bool,
    },
    /// Pearson's, of rows for the same times and series.
    Correlation {
        of: Box<Rows>,
        with: Box<Rows>,
        by: Grouping,
        /// Instead, the least-squares slope for each kilometre of the second, which is an elevation.
        is_gradient: bool,
    },
    /// A statistic of some readings, for each band of the readings that another series has at the same times.
    Banded {
        of: Box<Rows>,
        by: Box<Rows>,
        width: f64,
        statistic: RowStatistic,
    },
    /// The hours by which the second follows the first, up to so many readings, at which they correlate best.
    BestLag {
        of: Box<Rows>,
        with: Box<Rows>,
        most: usize,
    },
    /// The time from the end of each row until now.
    Since {
        of: Box<Rows>,
        now: Time,
    },
    /// For a count of readings: how many more the calendar has room for.
    Missing {
        of: Box<Rows>,
    },
    /// Spells, each also with its highest or lowest reading.
    Peaks {
        of: Box<Rows>,
        order: Order,
    },
    /// The rank of the part that starts at some time.
    Position {
        of: Box<Rows>,
        order: Order,
        at: Time,
    },
    /// Leaves out the parts of the calendar that are too poorly covered to stand beside the others.
    Complete {
        of: Box<Rows>,
    },
    Filter {
        of: Box<Rows>,
        threshold: Threshold,
    },
    Rank {
        of: Box<Rows>,
        order: Order,
        limit: Option<usize>,
        by: Grouping,
    },
    Aggregate {
        of: Box<Rows>,
        statistic: RowStatistic,
        by: Grouping,
    },
}

impl RowStatistic {
    /// The same of readings.
    pub(crate) fn of_readings(self) -> Measure {
        match self {
            RowStatistic::Summary(statistic) => Measure::Summary(statistic),
            RowStatistic::Percentile(fraction) => Measure::Percentile(fraction),
            _ => Measure::Summary(Statistic::Mean),
        }
    }
}

impl Rows {
    /// Without the parts whose gaps would make them compare wrongly. An extreme holds however many gaps there are.
    pub fn complete(self) -> Rows {
        match &self {
            Rows::Measure { by: Grouping { per: Some(grain), cyclic: false, .. }, measure, .. }
                if grain.longest() > Grain::Day.longest()
                    && !matches!(
                        measure,
                        Measure::Top { .. } | Measure::Runs { report: RunReport::Longest | RunReport::Each, .. }
                    ) =>
            {
                Rows::Complete { of: Box::new(self) }
            }
            Rows::Aggregate { of, statistic: RowStatistic::AreaMean { .. } | RowStatistic::Share { .. }, .. }
                if of.meaning().by.per.is_some_and(|grain| grain.longest() > Grain::Day.longest()) =>
            {
                Rows::Complete { of: Box::new(self) }
            }
            _ => self,
        }
    }

    /// Each series that reads a table of its own, with its steps.
    pub fn reads(&self) -> Vec<&Series> {
        let mut reads = match self {
            Rows::Shapes { of, search: Search { pattern: Pattern::Break { source }, .. }, .. } => vec![of, source],
            Rows::Measure { of, .. } | Rows::Shapes { of, .. } | Rows::Terrain { of, .. } => vec![of],
            Rows::Anomaly { of, baseline: other, .. }
            | Rows::Correlation { of, with: other, .. }
            | Rows::Banded { of, by: other, .. }
            | Rows::BestLag { of, with: other, .. } => {
                return [of.reads(), other.reads()].concat();
            }
            Rows::Complete { of }
            | Rows::Filter { of, .. }
            | Rows::Rank { of, .. }
            | Rows::Aggregate { of, .. }
            | Rows::DayOfYear { of }
            | Rows::Change { of, .. }
            | Rows::Moving { of, .. }
            | Rows::Trend { of, .. }
            | Rows::Since { of, .. }
            | Rows::Missing { of }
            | Rows::Peaks { of, .. }
            | Rows::Position { of, .. } => return of.reads(),
        };
        for at in 0.. {
            let Some(&series) = reads.get(at) else { break };
            reads.extend(series.steps().filter_map(|step| match step {
                Series::Mask { by: other, .. } | Series::Minus { other, .. } | Series::Either { or: other, .. } => {
                    Some(&**other)
                }
                _ => None,
            }));
        }
        reads
    }

    /// Whether it is one number for the whole period.
    pub fn is_one_summary(&self) -> bool {
        let meaning = self.meaning();
        meaning.by.per.is_none() && !meaning.is_dated
    }

    pub fn unit(&self) -> Option<String> {
        self.meaning().kind.unit().map(String::from)
    }

    pub fn counts(&self) -> bool {
        matches!(self.meaning().kind, crate::describe::Kind::Count(_))
    }

    /// The parts of the calendar that get a row.
    pub fn parts(&self) -> Option<Grain> {
        self.meaning().by.per
    }

    /// Whether a part, or the whole period, may have several rows.
    pub fn is_list(&self) -> bool {
        match self {
            Rows::Measure { measure: Measure::Top { limit, .. }, .. } | Rows::Rank { limit, .. } => *limit != Some(1),
            Rows::Measure { measure, .. } => matches!(
                measure,
                Measure::Runs { report: RunReport::Each, .. } | Measure::BestWindows { limit: 2.., .. }
            ),
            Rows::Terrain { terrain, .. } => !matches!(terrain, Terrain::Cover { only: Some(_), .. }),
            Rows::Shapes { search: Search { pattern: Pattern::Cycle, .. }, .. } => false,
            Rows::Shapes { search, .. } => search.figure.is_some(),
            Rows::Filter { .. } | Rows::Banded { .. } | Rows::Peaks { .. } => true,
            _ => false,
        }
    }

    /// Whether it is about when something first or last happened, rather than about a value.
    pub fn is_a_date(&self) -> bool {
        matches!(
            self,
            Rows::Measure { measure: Measure::Top { order: Order::Earliest | Order::Latest, .. }, .. }
                | Rows::Rank { order: Order::Earliest | Order::Latest, .. }
        )
    }

    pub fn says_when(&self) -> bool {
        !self.is_one_summary()
    }

    pub fn says_where(&self) -> bool {
        let meaning = self.meaning();
        meaning.by.each_series
            || (meaning.is_dated || self.series().is_single())
                && !self.series().steps().any(|step| matches!(step, Series::AreaMean { .. }))
    }

    pub fn is_in_order(&self, wanted: Order) -> bool {
        matches!(self, Rows::Rank { order, by, .. } | Rows::Measure { measure: Measure::Top { order, .. }, by, .. } if *order == wanted && *by == Grouping::default())
    }

    /// The series that is measured.
    pub fn series(&self) -> &Series {
        match self {
            Rows::Measure { of, .. } | Rows::Shapes { of, .. } | Rows::Terrain { of, .. } => of,
            Rows::DayOfYear { of }
            | Rows::Anomaly { of, .. }
            | Rows::Change { of, .. }
            | Rows::Moving { of, .. }
            | Rows::Trend { of, .. }
            | Rows::Correlation { of, .. }
            | Rows::Banded { of, .. }
            | Rows::BestLag { of, .. }
            | Rows::Since { of, .. }
            | Rows::Missing { of }
            | Rows::Peaks { of, .. }
            | Rows::Position { of, .. } => of.series(),
            Rows::Complete { of } | Rows::Filter { of, .. } | Rows::Rank { of, .. } | Rows::Aggregate { of, .. } => {
                of.series()
            }
        }
    }

    /// The search for shapes that it rests on, if it does.
    pub fn search(&self) -> Option<&Search> {
        match self {
            Rows::Shapes { search, .. } => Some(search),
            Rows::Complete { of }
            | Rows::Filter { of, .. }
            | Rows::Rank { of, .. }
            | Rows::Aggregate { of, .. }
            | Rows::Trend { of, .. } => of.search(),
            _ => None,
        }
    }

    pub fn rank(self, order: Order, limit: Option<usize>, by: Grouping) -> Rows {
        Rows::Rank { of: Box::new(self), order, limit, by }
    }

    pub fn aggregate(self, statistic: RowStatistic, by: Grouping) -> Rows {
        Rows::Aggregate { of: Box::new(self), statistic, by }
    }
}
