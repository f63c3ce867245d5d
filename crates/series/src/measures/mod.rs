//! Steps from series to rows. Every measure takes windows in any order, and can answer for each part of the calendar.

mod correlation;
mod coverage;
mod moments;
mod ranking;
mod rolling;
mod runs;
mod seasons;

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use sonde_error::{Error, Result};

pub use correlation::correlations;
pub use moments::{Moments, Statistic};

use self::coverage::{Tally, coverage};
use self::ranking::Ranking;
use self::runs::Runs;
use crate::calendar::{ALL_TIME, DAY, Grain, Period, Time};
use crate::operators::{Gather, several_series, too_coarse};
use crate::{Origin, Piece, Precision, Readings, SeriesKey, check_gathered, check_rows};

/// Which come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    Highest,
    Lowest,
    Earliest,
    Latest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunReport {
    Each,
    Count,
    /// Their lengths added up.
    Total,
    /// The longest, or a length of 0.
    Longest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Measure {
    /// Over all readings of all series.
    Summary(Statistic),
    /// Between 0 and 1, interpolated as `percentile_cont` does.
    Percentile(f64),
    /// The readings counted in each series, then averaged over the area.
    MeanCount,
    /// The days that the readings stand for, averaged over the area.
    Duration,
    /// Single readings. Ties go to the earliest.
    Top { order: Order, limit: Option<usize> },
    /// Unbroken stretches that last at least so many microseconds. Their lengths are in days.
    Runs { shortest: i64, report: RunReport },
    /// The best stretches of so many microseconds that have no reading missing and do not overlap.
    BestWindows { length: i64, statistic: Statistic, order: Order, limit: usize },
    /// The days from the first reading that is kept to the last.
    Span,
    /// From the first spell of so many days above a threshold to the first below it after midyear.
    GrowingSeason { threshold: f64, days: u32 },
}

/// The parts of the calendar that each get their own rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Per {
    pub grain: Grain,
    /// Joins the same month, weekday or hour of all years, weeks or days.
    pub cyclic: bool,
}

impl fmt::Display for Per {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.cyclic { "cyclic " } else { "" }, self.grain)
    }
}

impl FromStr for Per {
    type Err = Error;

    fn from_str(text: &str) -> Result<Per> {
        Ok(Per { grain: text.trim_start_matches("cyclic ").parse()?, cyclic: text.starts_with("cyclic ") })
    }
}

impl Per {
    /// The start of the part that holds a time.
    pub fn start(self, time: Time) -> Time {
        if self.cyclic { self.grain.cyclic_floor(time) } else { self.grain.floor(time) }
    }

    pub fn label(self, time: Time, southern: bool) -> String {
        if self.cyclic { self.grain.cyclic_label(time, southern) } else { self.grain.label(time, southern) }
    }
}

/// A row of an answer.
#[derive(Clone, Debug)]
pub struct Finding {
    pub value: f64,
    /// The first and the last reading that the row is about; None when nothing happened.
    pub when: Option<(Time, Time)>,
    /// How many readings the value rests on.
    pub readings: usize,
    /// For a row about one series.
    pub origin: Option<Origin<'static>>,
    /// The start of the part of the calendar that the row answers for.
    pub part: Option<Time>,
    /// The series or cells behind the whole answer.
    pub series_count: usize,
    /// The share of the time asked about that has readings.
    pub coverage: f64,
    /// The same for the whole part, even where the question starts or ends within it.
    pub completeness: f64,
}

/// A finding, before the part of the calendar is known.
struct Found {
    value: f64,
    when: Option<(Time, Time)>,
    readings: usize,
    series: Option<usize>,
}

enum State {
    Moments(Moments),
    Values(Vec<f64>),
    Weighted(f64),
    Ranking(Ranking),
    Runs(Runs),
    /// Measures of a whole series wait until they have it.
    Waiting,
}

struct Group {
    tally: Tally,
    state: State,
}

/// A measure under way.
pub struct Measuring {
    measure: Measure,
    per: Option<Per>,
    weighted: bool,
    precision: Precision,
    series: Vec<(Origin<'static>, f64)>,
    numbers: rustc_hash::FxHashMap<SeriesKey, usize>,
    groups: BTreeMap<Time, Group>,
    gathered: Gather,
    held: usize,
}

impl Measuring {
    pub fn new(measure: Measure, per: Option<Per>, weighted: bool) -> Measuring {
        let (series, numbers, groups, gathered) = Default::default();
        Measuring { measure, per, weighted, precision: Precision::Double, series, numbers, groups, gathered, held: 0 }
    }

    pub fn add(&mut self, readings: &Readings) -> Result<()> {
        if readings.is_empty() {
            return Ok(());
        }
        self.precision = readings.precision;
        let series = *self.numbers.entry(readings.origin.key).or_insert_with(|| {
            self.series.push((readings.origin.to_static(), if self.weighted { readings.origin.weight() } else { 1.0 }));
            self.series.len() - 1
        });
        match self.measure {
            Measure::BestWindows { .. } | Measure::Span | Measure::GrowingSeason { .. } => {
                self.gathered.add(readings)?
            }
            Measure::Runs { .. } if series > 0 => return Err(several_series()),
            _ => {}
        }
        match self.per {
            None => readings.pieces().try_for_each(|piece| self.add_piece(ALL_TIME.start, piece, series)),
            Some(per @ Per { grain, .. }) => readings.pieces_by(grain).try_for_each(|(part, piece)| {
                let cadence = piece.segment.cadence;
                if cadence.length() > grain.longest() {
                    return Err(too_coarse(cadence, &format!("each {grain}")));
                }
                self.add_piece(if per.cyclic { per.start(part.start) } else { part.start }, piece, series)
            }),
        }
    }

    fn add_piece(&mut self, part: Time, piece: Piece, series: usize) -> Result<()> {
        let measure = self.measure;
        let (origin, weight) = &self.series[series];
        let group = self.groups.entry(part).or_insert_with(|| Group {
            tally: Tally::new(piece.segment),
            state: match measure {
                Measure::Summary(_) => State::Moments(Moments::default()),
                Measure::Percentile(_) => State::Values(Vec::new()),
                Measure::MeanCount | Measure::Duration => State::Weighted(0.0),
                Measure::Top { order, limit } => State::Ranking(Ranking::new(order, limit)),
                Measure::Runs { shortest, report } => State::Runs(Runs::new(shortest, report)),
                Measure::BestWindows { .. } | Measure::Span | Measure::GrowingSeason { .. } => State::Waiting,
            },
        });
        group.tally.add(piece.segment, series, *weight);
        match (&mut group.state, measure) {
            (State::Moments(moments), Measure::Summary(statistic)) => moments.add(piece.values, statistic),
            (State::Values(values), _) => {
                self.held += piece.values.len();
                check_gathered(self.held)?;
                piece.values.append_to(values);
            }
            (State::Weighted(total), _) => {
                let days_each = piece.segment.covered() as f64 / f64::from(piece.segment.count) / DAY as f64;
                *total +=
                    weight * piece.values.count() as f64 * if measure == Measure::Duration { days_each } else { 1.0 };
            }
            (State::Runs(runs), _) => runs.add(piece),
            (State::Ranking(ranking), _) => {
                self.held -= ranking.len();
                ranking.add(piece, origin.key, series);
                self.held += ranking.len();
                check_rows(self.held)?;
            }
            _ => {}
        }
        check_rows(self.groups.len())
    }

    /// The period is the one that the readings were taken from.
    pub fn finish(&mut self, period: &Period) -> Result<Vec<Finding>> {
        let mut parts: BTreeMap<Time, Readings> = BTreeMap::new();
        match (self.gathered.finish(), self.per) {
            (Some(series), None) => drop(parts.insert(ALL_TIME.start, series)),
            (Some(series), Some(per)) => series.pieces_by(per.grain).for_each(|(part, piece)| {
                parts.entry(per.start(part.start)).or_insert_with(|| series.emptied()).push(piece)
            }),
            (None, _) => {}
        }
        let most_support = self.groups.values().map(|group| group.tally.most_support()).max().unwrap_or(1);
        let series_count = self.series.len().max(most_support);
        let only_series = (series_count == 1).then_some(0);
        let recurring = period.recurring();
        let mut findings = Vec::new();
        for (start, Group { tally, state }) in &mut self.groups {
            let whole = |value, readings| vec![Found { value, when: Some(tally.extent()), readings, series: None }];
            let found = match (state, self.measure) {
                (State::Moments(moments), Measure::Summary(statistic)) => {
                    moments.get(statistic).map(|value| whole(value, moments.count)).unwrap_or_default()
                }
                (State::Values(values), Measure::Percentile(fraction)) => {
                    values.retain(|value| !value.is_nan());
                    let value = percentile(values, fraction, self.precision);
                    value.map(|value| whole(value, values.len())).unwrap_or_default()
                }
                (State::Weighted(total), _) => whole(tally.mean_over_series(*total), tally.readings()),
                (State::Ranking(ranking), _) => ranking.finish(self.precision),
                (State::Runs(runs), _) => runs.report(tally.extent(), tally.readings()),
                (_, Measure::BestWindows { length, statistic, order, limit }) => {
                    rolling::best(&parts[start], length, statistic, order, limit)?
                }
                (_, Measure::Span) => seasons::span(&parts[start]).into_iter().collect(),
                (_, Measure::GrowingSeason { threshold, days }) => {
                    vec![seasons::growing(
                        &parts[start],
                        self.per.map_or(Grain::Year.floor(tally.extent().0), |_| *start),
                        threshold,
                        days,
                    )]
                }
                _ => unreachable!("each measure makes its own state"),
            };
            let covered = tally.covered(series_count);
            let [asked, completeness] = match self.per {
                None => [coverage(&covered, period, None); 2],
                Some(Per { grain, cyclic: true }) => {
                    [coverage(&covered, &Period::all(vec![period.clone(), grain.cyclic_period(*start)]), None); 2]
                }
                Some(Per { grain, .. }) => {
                    [period, &recurring].map(|period| coverage(&covered, period, Some((grain, *start))))
                }
            };
            findings.extend(found.into_iter().map(|Found { value, when, readings, series }| Finding {
                value,
                when,
                readings,
                origin: series.or(only_series).map(|series| self.series[series].0.clone()),
                part: self.per.map(|_| *start),
                series_count,
                coverage: asked,
                completeness,
            }));
            check_rows(findings.len())?;
        }
        Ok(findings)
    }
}

pub(crate) fn percentile(values: &mut [f64], fraction: f64, precision: Precision) -> Option<f64> {
    let position = fraction.clamp(0.0, 1.0) * values.len().checked_sub(1)? as f64;
    let (low, high) = crate::order::neighbours(values, position);
    let (low, high) = (as_written(low, precision), as_written(high, precision));
    Some(low + (high - low) * position.fract())
}

/// A `real` as its column prints it: 18.3, not 18.299999237.
pub fn as_written(value: f64, precision: Precision) -> f64 {
    if precision == Precision::Single && f64::from(value as f32) == value {
        return (value as f32).to_string().parse().unwrap_or(value);
    }
    value
}
