//! Times that depend on how recent the data is: "now", and "in April" or "on Monday" with no date.

use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, Pick, Plan, Relation, Rows, Series};
use sonde_series::calendar::{ALL_TIME, Cadence, DAY, Grain, MINUTE, Period, Span, Time, WEEK, month_start, year_of};
use sonde_series::measures::{Measure, Order, Statistic};

use super::Planner;
use super::change::is_years;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::time::TimePhrase;
use crate::vocabulary::Form;

/// With readings this old, "in April" may be about the climate.
const LONG_RECORD: i64 = 5 * 365 * DAY;

/// What "now" is to a climate.
fn last_decade(now: Time) -> Term {
    Term::Time(TimePhrase::of((month_start(year_of(now) - 10, 1)..Grain::Year.floor(now)).into()))
}

/// The last time that a recurring period began.
fn latest(period: &Period, now: Time) -> Option<Span> {
    let spans: Vec<Span> = match period {
        Period::Days(..) | Period::Weeks(..) => {
            (year_of(now) - 4..=year_of(now) + 1).filter_map(|year| period.in_year(year)).collect()
        }
        _ => period.spans(&(now - 2 * WEEK..now + WEEK)),
    };
    spans.into_iter().rfind(|span| span.start <= now)
}

/// Whether the question is about what is usual, or about all such times.
fn is_general(words: &Words) -> bool {
    (0..words.0.len()).any(|at| {
        words.is_text(
            at,
            "ever|on record|record|typical|all time|all-time|historical|historically|in history|ever recorded|a|an",
        ) && (!words.is_text(at, "a|an") || matches!(words.term(at + 1), Some(Term::Time(_))))
    }) || words.any(|term| {
        matches!(
            term,
            Term::Index(_)
                | Term::Word(
                    Word::OnAverage
                        | Word::Trend
                        | Word::Warming
                        | Word::Evolution
                        | Word::First(_)
                        | Word::Position
                        | Word::Interannual
                        | Word::HowOften
                        | Word::Periodic(Grain::Year)
                        | Word::PartByPart(Grain::Year | Grain::Decade)
                        | Word::Thing(Thing::Part(Grain::Year | Grain::YearFrom(_) | Grain::Decade), _)
                )
        )
    })
}

/// "The two hours before and after 16:00 yesterday".
fn before_and_after(words: &mut Words) {
    // "Around 3am".
    if let Some(at) = (1..words.0.len())
        .find(|&at| words.is_text(at - 1, "around|about") && matches!(words.term(at), Some(Term::Time(_))))
        && words.period().hull().end - words.period().hull().start <= MINUTE
    {
        words.set(at - 1, Term::Length(30 * MINUTE));
        words.insert(at, Word::EitherSide);
    }
    let event = words.period().hull();
    let Some(at) =
        words.position(Word::Around).or(words.position(Word::EitherSide)).filter(|_| event.start > ALL_TIME.start)
    else {
        return;
    };
    let length =
        words.0.iter().find_map(|phrase| if let Term::Length(length) = phrase.term { Some(length) } else { None });
    // Without a length, a moment divides its day, and a date all the data.
    let whole = if event.end - event.start < DAY { Grain::Day.span(event.start) } else { ALL_TIME };
    let whole = length.map_or(whole, |length| event.start - length..event.start + length);
    words.spend_all(|term| {
        matches!(term, Term::Length(_))
            || matches!(term, Term::Time(time) if time.is_dated() || time.items[0].has_clock())
    });
    if words.word(at) == Some(Word::EitherSide) {
        if length.is_some() {
            words.set(at, Term::Time(TimePhrase::of((whole.start..whole.end + 1).into())));
        }
        return;
    }
    let items = vec![(whole.start..event.start).into(), (event.start..whole.end).into()];
    words.set(at, Term::Time(TimePhrase { items, ..TimePhrase::default() }));
    words.insert(at, Word::Comparison);
}

impl<'a> Planner<'a> {
    pub(super) fn now_for(&self, pick: &Pick) -> Time {
        let dataset = self.world.datasets().iter().find(|dataset| dataset.source == pick.source);
        self.world.now(dataset.and_then(|dataset| dataset.time_zone.as_deref()))
    }

    fn has_readings_in(&self, pick: &Pick, span: Span) -> bool {
        self.world.has_readings(&Series::Read(pick.clone()).during(&span.into()))
    }

    /// Whether it has readings now, and had none some years ago.
    pub(super) fn is_new(&self, pick: &Pick) -> bool {
        let now = self.now_for(pick);
        self.has_readings_in(pick, now - WEEK..now)
            && !self.has_readings_in(pick, now - LONG_RECORD - WEEK..now - LONG_RECORD)
    }

    /// A plain "now" is the last reading. To rank, judge or compare, it is that reading's time.
    fn read_now(&mut self, words: &mut Words<'a>) -> Result<()> {
        let Some(at) = words.position(Word::Now) else { return Ok(()) };
        words.spend_word(Word::Now);
        let is_compared = words.any(|term| matches!(term, Term::Word(Word::Against | Word::Than | Word::Comparison)));
        let needs_time = is_compared
            || words.any(|term| {
                matches!(term.role(), Some("statistic" | "threshold" | "concept"))
                    || matches!(
                        term,
                        Term::Adjective { form: Form::Superlative | Form::Comparative, .. }
                            | Term::Word(Word::Most(_) | Word::Top(_) | Word::Sort | Word::More(_))
                    )
            });
        let spans_time = words.groups_by_time()
            || words.any(|term| {
                matches!(
                    term,
                    Term::Length(_)
                        | Term::Lasting(_)
                        | Term::Index(_)
                        | Term::Word(
                            Word::HowLong
                                | Word::HowOften
                                | Word::Trend
                                | Word::Warming
                                | Word::Thing(Thing::Part(_) | Thing::Spell | Thing::Occasion, _)
                        )
                )
            });
        let is_dated = words.times().iter().any(|(_, time)| time.is_dated());
        // "Thirty years ago" is then the ten years from there.
        let long_ago = words.times().into_iter().find(|(at, time)| {
            words.0[*at].text.ends_with("years ago")
                && time.items[0].hull().start < self.world.now(None) - 15 * Grain::Year.longest()
        });
        if let Some((at, year)) = long_ago.map(|(at, time)| (at, year_of(time.items[0].hull().start))) {
            words.set(at, Term::Time(TimePhrase::of((month_start(year, 1)..month_start(year + 10, 1)).into())));
        }
        let is_climate = is_compared && words.times().iter().any(|(_, time)| is_years(&time.items[0]));
        match self.pick(words) {
            Some(pick) if is_climate => {
                words.set(at, last_decade(self.now_for(&pick))); // "More common now than then" counts days.
                if words.spend_word(Word::Trend)
                    && let Some(limit) = words.0.iter().position(|phrase| matches!(phrase.term, Term::Threshold(..)))
                    && !words.has(Word::Thing(Thing::Part(Grain::Day), true))
                {
                    [Word::Thing(Thing::Part(Grain::Day), true), Word::HowMany]
                        .into_iter()
                        .for_each(|word| words.insert(limit.min(1), word));
                }
            }
            // Terrain has no time, and "has there been frost this year by now" has its own.
            None if !words.0.iter().any(|phrase| phrase.is_subject())
                && !words.any(|term| matches!(term, Term::Threshold(..))) => {}
            _ if is_dated && !is_compared && needs_time => {}
            Some(pick) if needs_time && !spans_time => {
                let (measure, cadence) = (Measure::Top { order: Order::Latest, limit: Some(1) }, pick.cadence);
                let rows = Rows::Measure {
                    of: Series::Read(pick),
                    measure,
                    by: Grouping::default(),
                    weighted: true,
                    noun: None,
                };
                let plan =
                    Plan { sides: vec![rows], relation: Relation::Listed, southern: self.southern, notes: Vec::new() };
                let time = self.world.start_of(&plan).ok_or_else(|| Kind::NoData.error("there are no readings"))?;
                let span = cadence
                    .and_then(Cadence::grain)
                    .map_or(time..time + cadence.map_or(1, Cadence::length), |grain| grain.span(time));
                self.note("the latest reading stands for now".into());
                words.set(at, Term::Time(TimePhrase::of(span.into())));
            }
            _ if spans_time => return Err(words.misfit(at, "Name a period, such as: in the past hour.")),
            _ => words.set(at, Term::Word(Word::First(false))),
        }
        Ok(())
    }

    /// Daily weather has no hours: its "last night" is the latest day's minimum.
    fn read_last_night(&mut self, words: &mut Words<'a>) {
        let is_night = |time: &TimePhrase| {
            time.loosely.is_some()
                && time.is_dated()
                && time.items[0].hull().start.rem_euclid(DAY) > time.items[0].hull().end.rem_euclid(DAY)
                && time.items[0].hull().end % DAY != 0
        };
        let Some((at, night)) =
            words.times().into_iter().find(|(_, time)| is_night(time)).map(|(at, time)| (at, time.items[0].hull()))
        else {
            return;
        };
        let Some(pick) = self.pick(words).filter(|pick| pick.cadence == Some(Cadence::Day)) else { return };
        let today = Grain::Day.span(night.end);
        let day = if self.has_readings_in(&pick, today.clone()) { today } else { Grain::Day.span(night.start) };
        words.set(at, Term::Time(TimePhrase::of(day.into())));
        if !words.any(|term| term.role() == Some("statistic"))
            && pick
                .conversion
                .unit
                .as_deref()
                .and_then(|unit| self.vocabulary.ontology.unit(unit))
                .is_some_and(|unit| unit.dimension == "temperature")
        {
            words.insert(0, Word::Statistic(Statistic::Min));
        }
    }

    /// "In April" is the last April where the data is live, unless the question may be about the climate.
    fn date_bare_times(&mut self, words: &mut Words<'a>) {
        let times: Vec<(usize, TimePhrase)> = words.times().into_iter().map(|(at, time)| (at, time.clone())).collect();
        let is_plural = |at: usize| words.0[at].text.ends_with('s') && !words.0[at].text.ends_with("mas");
        let is_one =
            |(at, time): &&(usize, TimePhrase)| !time.each && !time.excluded && !is_plural(*at) && !time.is_dated();
        let is_compared = !words.has(Word::Around)
            && words.any(|term| matches!(term, Term::Word(Word::Against | Word::Than | Word::Comparison)));
        let is_past = (0..words.0.len()).any(|at| words.is_text(at, "did|was|were|fell|had|rained|went|happened"));
        // "How much snow was there on 1 April, on average?" is about the area.
        let is_of_a_past_day = is_past
            && (0..words.0.len()).any(|at| words.is_text(at, "on average|in average"))
            && !words.groups_by_time()
            && matches!(&times[..], [(_, time)] if matches!(time.items[..], [Period::Days(first, last)] if first == last));
        if times.iter().any(|(_, time)| time.is_dated()) && !is_compared || is_general(words) && !is_of_a_past_day {
            return;
        }
        // The coarsest says when, and the others narrow it.
        let rank = |time: &TimePhrase| match &time.items[0] {
            Period::Days(..) | Period::Weeks(..) => 0,
            Period::Weekdays(_) => 1,
            _ => 2,
        };
        let Some(coarsest) = times.iter().filter(|(_, time)| !time.is_dated()).map(|(_, time)| rank(time)).min() else {
            return;
        };
        let Some(pick) = self.pick(words) else { return };
        let now = self.now_for(&pick);
        let is_usual = words.any(|term| {
            matches!(
                term,
                Term::Percentile(_)
                    | Term::Word(
                        Word::Statistic(Statistic::Mean | Statistic::Stddev)
                            | Word::Median
                            | Word::Correlation
                            | Word::Share
                    )
            )
        });
        let is_record = words.any(|term| {
            matches!(
                term,
                Term::Adjective { form: Form::Superlative, .. }
                    | Term::Word(
                        Word::Extreme(_)
                            | Word::Most(_)
                            | Word::Top(_)
                            | Word::Longest(_)
                            | Word::Statistic(Statistic::Max | Statistic::Min)
                    )
            )
        });
        let is_terse = !(0..words.0.len()).any(|at| words.is_text(at, "is|are|does|do|has|have|falls|gets|makes|it"))
            && !words.is_text(0, "where|which");
        let is_normal = |at: usize| {
            words.word(at + 1) == Some(Word::Baseline) || at > 0 && words.word(at - 1) == Some(Word::Baseline)
        };
        let mut dated = Vec::new();
        for (at, time) in times.iter().filter(is_one).filter(|(at, time)| rank(time) == coarsest && !is_normal(*at)) {
            let Some(spans) = time.items.iter().map(|item| latest(item, now)).collect::<Option<Vec<Span>>>() else {
                return;
            };
            let is_short = |span: &Span| span.end - span.start <= 16 * DAY;
            let is_meant = match &time.items[0] {
                Period::Weekdays(days) => {
                    days.len() == 1 || days.len() == 2 && (is_past || is_terse && !is_usual) && !is_compared
                }
                Period::Clock(..) if words.has(Word::Around) => true,
                Period::Clock(..) => {
                    !is_usual
                        && !is_compared
                        && (!words.groups_by_time()
                            || words.any(|term| matches!(term, Term::Word(Word::PartByPart(Grain::Minutes(_))))))
                        || is_past && !is_compared
                }
                Period::Days(..) | Period::Weeks(..) => {
                    let is_of_a_day = is_short(&spans[0])
                        && !is_usual
                        && (is_past || is_terse)
                        && !words.any(|term| {
                            matches!(term, Term::Adjective { form: Form::Superlative, .. } | Term::Word(Word::HowMany))
                        });
                    let month = words.0[*at].text.trim_matches(|sign: char| !sign.is_alphabetic());
                    let is_hurried = is_terse && month.len() <= 4 && month.starts_with(char::is_lowercase);
                    let is_one_off = !is_usual
                        && (!is_record || is_hurried)
                        && (is_past || is_terse && !is_compared && !words.has(Word::Or))
                        || (is_past || is_terse) && words.has(Word::Baseline)
                        || is_of_a_day;
                    is_one_off || self.is_new(&pick)
                }
                _ => false,
            };
            let is_beside_years = times.iter().any(|(_, other)| {
                other.is_dated() && other.items[0].hull().end - other.items[0].hull().start > 92 * DAY
            });
            if is_meant
                && !is_beside_years
                && !(coarsest > 0
                    && times.iter().any(|(_, other)| {
                        other.is_dated() && other.items[0].hull().end - other.items[0].hull().start > DAY
                    }))
                && self.has_readings_in(&pick, spans[0].clone())
            {
                dated.push((
                    *at,
                    TimePhrase { items: spans.into_iter().map(Period::from).collect(), ..TimePhrase::default() },
                ));
            }
        }
        dated.into_iter().for_each(|(at, time)| words.set(at, Term::Time(time)));
    }

    pub(super) fn read_present(&mut self, words: &mut Words<'a>) -> Result<()> {
        self.read_last_night(words);
        // "How much warmer has it got since the 1990s?" sets the last ten years against those.
        let since_decade = words.times().into_iter().find(|(at, time)| {
            words.0[*at].text.to_lowercase().starts_with("since")
                && words.0[*at].text.ends_with('s')
                && Grain::Decade.floor(time.items[0].hull().start) == time.items[0].hull().start
        });
        if let Some((at, decade)) = since_decade.map(|(at, time)| (at, Grain::Decade.span(time.items[0].hull().start)))
            && words.has(Word::HowMuch)
            && !words.groups_by_time()
            && words
                .any(|term| matches!(term, Term::Adjective { form: Form::Comparative, .. } | Term::Word(Word::Warming)))
        {
            words.spend_all(|term| matches!(term, Term::Word(Word::Warming | Word::Reach)));
            words.set(at, Term::Time(TimePhrase::of(decade.into())));
            words.insert(at, Word::Against);
            words.insert(at, Word::Now);
        }
        // "Is there more snow than usual?" is about now.
        if words.has(Word::Baseline)
            && words.has(Word::Than)
            && words.times().is_empty()
            && !words.has(Word::Now)
            && !words.any(|term| matches!(term, Term::Base(_) | Term::Word(Word::Thing(Thing::Part(_), _))))
            && (0..words.0.len()).any(|at| words.is_text(at, "is|are"))
        {
            match self.pick(words) {
                Some(pick) if !pick.is_amount => words.push(Word::Now),
                _ => {
                    return Err(words.misfit(
                        words.position(Word::Baseline).unwrap_or_default(),
                        "Name a period, such as: this month.",
                    ));
                }
            }
        }
        self.date_bare_times(words);
        before_and_after(words);
        self.read_now(words)
    }
}
