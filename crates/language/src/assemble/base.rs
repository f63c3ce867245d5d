//! The innermost measure of a question: what turns readings into rows.

use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, Noun, RowStatistic, Rows, Series, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{Cadence, Grain, Period};
use sonde_series::measures::{Measure, Order, RunReport, Statistic};

use super::Assembler;
use super::levels::{MEAN, Operation, TOTAL};
use super::series::Judging;
use super::subject::Aspect;
use crate::lexicon::Thing;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Base {
    /// A statistic of the readings. The second is that of each day, taken first.
    Statistic(Option<Operation>, Option<Statistic>),
    /// The highest or lowest few readings, or all in some order.
    Readings {
        order: Order,
        limit: Option<usize>,
        of_day: Option<Statistic>,
    },
    Window {
        length: i64,
        operation: Option<Operation>,
        of_day: Option<Statistic>,
        high: bool,
        limit: usize,
    },
    /// An index of the ontology. With a statistic, its days are taken as a series of their own.
    Index(Option<Operation>),
    CountReadings,
    /// The days on which the conditions hold.
    CountDays,
    CountOccasions,
    Duration,
    Spells {
        shortest: i64,
        report: RunReport,
    },
    /// The first or last times that the conditions hold, or all.
    Moments {
        order: Order,
        limit: Option<usize>,
    },
}

/// What the words around the conditions say about them.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    pub judging: Judging,
    pub crosses: bool,
    pub anywhere: bool,
    pub everywhere: bool,
}

pub(super) fn order_of(high: bool) -> Order {
    if high { Order::Highest } else { Order::Lowest }
}

impl Assembler<'_> {
    fn measured(&self, of: Series, measure: Measure, by: Grouping) -> Rows {
        let noun = match (&self.clauses[..], measure) {
            (
                [clause],
                Measure::MeanCount
                | Measure::Runs { .. }
                | Measure::Top { order: Order::Earliest | Order::Latest, limit: Some(_) },
            ) if clause.is_as_defined => clause.concept.as_ref().and_then(|(concept, ..)| {
                let is_spell = matches!(measure, Measure::Runs { .. });
                let label = if is_spell == concept.minimum_days.is_some() {
                    concept.labels.first()
                } else {
                    concept.spell_labels.first().filter(|_| is_spell)
                };
                label.map(|label| Noun::regular(label))
            }),
            _ => None,
        };
        Rows::Measure { of, measure, by, weighted: self.weighted, noun }
    }

    /// The readings at which the conditions hold, on the area mean unless each cell or any cell is asked about.
    fn dated(&mut self, manner: Manner, by: Grouping) -> Result<Series> {
        let judging = Judging { on_area: !by.each_series && !manner.anywhere && !manner.everywhere, ..manner.judging };
        let series = match self.holding(&self.clauses.clone(), judging)? {
            Some(holding) => holding,
            None => self.target_values(Aspect::default(), judging.daily)?.series,
        };
        Ok(if by.each_series { series } else { self.over_area(series, manner).area_mean(self.weighted) })
    }

    /// Kept where any cell is, or where all are, if the question says so.
    fn over_area(&self, series: Series, manner: Manner) -> Series {
        match manner {
            Manner { everywhere: true, .. } => Series::Indicator { of: Box::new(series) }
                .area_mean(self.weighted)
                .keep(&[Threshold { comparison: Comparison::AtLeast, value: 100.0 }]),
            Manner { anywhere: true, .. } => series.area_mean(self.weighted),
            _ => series,
        }
    }

    /// A crossing at the start of the period is told from the reading before it, so the period is applied afterwards.
    fn crossings(&mut self, manner: Manner, by: Grouping) -> Result<Series> {
        let clauses = self.clauses.clone();
        let [clause] = &clauses[..] else { return self.dated(manner, by) };
        if clause.limits.iter().any(|limit| limit.unit == Some(crate::phrases::WrittenUnit::Percentile)) {
            return self.dated(manner, by);
        }
        let values =
            self.clause_values(clause, Judging { on_area: !by.each_series, ..manner.judging }, &Period::Always)?;
        match &self.thresholds(&clause.limits, &values)?[..] {
            [threshold] if !manner.anywhere && !manner.everywhere => {
                Ok(Series::Crossings { of: Box::new(values.series), threshold: threshold.clone() }.during(&self.period))
            }
            _ => self.dated(manner, by),
        }
    }

    fn is_subdaily(&mut self, manner: Manner) -> Result<bool> {
        Ok(self.dated(manner, Grouping::default())?.cadence().is_some_and(Cadence::is_subdaily))
    }

    pub(super) fn base_rows(&mut self, base: Base, manner: Manner, by: Grouping) -> Result<Rows> {
        let judging = manner.judging;
        let (series, measure) = match base {
            Base::Index(operation) => return self.index_rows(operation, manner, by),
            Base::Statistic(operation, of_day) => return self.statistic(operation, of_day, judging, by),
            Base::Readings { order, limit, of_day } => {
                let high = [(Order::Highest, true), (Order::Lowest, false)]
                    .into_iter()
                    .find(|(known, _)| *known == order)
                    .map(|(_, high)| high);
                let aspect = Aspect {
                    named: of_day,
                    high: if judging.at_night { Some(false) } else { high.filter(|_| limit.is_some()) },
                };
                let values = self.target_values(aspect, false)?;
                (self.conditioned(&values, judging)?, Measure::Top { order, limit })
            }
            Base::Window { length, operation, of_day, high, limit } => {
                let values = self.target_values(Aspect { named: of_day, high: None }, false)?;
                let statistic = match operation {
                    Some(Operation::Statistic(statistic)) => statistic,
                    None => {
                        if values.is_amount() {
                            Statistic::Total
                        } else {
                            Statistic::Mean
                        }
                    }
                    Some(_) => {
                        return Err(Kind::NotUnderstood
                            .error("stretches can be compared by mean, total, range, variance, maximum or minimum")
                            .hint("Use one of those."));
                    }
                };
                let series = self.conditioned(&values, judging)?;
                let series = if by.each_series { series } else { series.area_mean(self.weighted) };
                (series, Measure::BestWindows { length, statistic, order: order_of(high), limit })
            }
            Base::CountReadings => {
                let series = match self.holding(&self.clauses.clone(), judging)? {
                    Some(holding) => holding,
                    None => self.counted_values(false)?,
                };
                (series, Measure::Summary(Statistic::Count))
            }
            // Several conditions have no one crossing, but each spell is a time.
            Base::CountOccasions
                if self.clauses.iter().map(|clause| clause.limits.len()).sum::<usize>() > 1
                    && self.is_subdaily(manner)? =>
            {
                (self.dated(manner, by)?, Measure::Runs { shortest: 0, report: RunReport::Count })
            }
            Base::CountOccasions if self.is_subdaily(manner)? => (self.crossings(manner, by)?, Measure::MeanCount),
            Base::CountDays | Base::CountOccasions | Base::Duration => {
                let judging = Judging { daily: judging.daily || base != Base::Duration, ..judging };
                let series = match self.holding(&self.clauses.clone(), judging)? {
                    Some(holding) => holding,
                    None => self.counted_values(judging.daily)?,
                };
                let series = self.over_area(series, manner);
                if base == Base::Duration
                    && (0..self.bag.len()).any(|at| self.bag.thing(at) == Some((Thing::Minute, true)))
                {
                    return Ok(Rows::Measure {
                        of: series,
                        measure: Measure::Duration,
                        by,
                        weighted: self.weighted,
                        noun: Some(Noun::regular("minute")),
                    });
                }
                (series, if base == Base::Duration { Measure::Duration } else { Measure::MeanCount })
            }
            Base::Spells { shortest, report } => (self.dated(manner, by)?, Measure::Runs { shortest, report }),
            Base::Moments { order, limit } => match (self.is_subdaily(manner)?, limit) {
                (true, None) if !manner.crosses && !self.clauses.is_empty() => {
                    (self.dated(manner, by)?, Measure::Runs { shortest: 0, report: RunReport::Each })
                }
                (true, _) | (false, Some(_)) if manner.crosses => {
                    (self.crossings(manner, by)?, Measure::Top { order, limit })
                }
                _ => (self.dated(manner, by)?, Measure::Top { order, limit }),
            },
        };
        Ok(self.measured(series, measure, by))
    }

    /// Readings that are only counted need no unit.
    fn counted_values(&mut self, daily: bool) -> Result<Series> {
        let series = Series::Read(self.find(&self.target.clone(), Aspect::default())?.pick).during(&self.period);
        Ok(if daily { series.daily(Statistic::Mean) } else { series })
    }

    fn statistic(
        &mut self,
        operation: Option<Operation>,
        of_day: Option<Statistic>,
        judging: Judging,
        by: Grouping,
    ) -> Result<Rows> {
        if let Some(high) = operation.and_then(Operation::high) {
            let base = Base::Readings { order: order_of(high), limit: Some(1), of_day };
            return self.base_rows(base, Manner { judging, ..Manner::default() }, by);
        }
        let aspect = Aspect { named: of_day, high: judging.at_night.then_some(false) };
        let mut values = self.target_values(aspect, judging.at_night)?;
        // A season's sunshine, unlike its rain, is given per day.
        let is_sunshine =
            self.target.name.quantity.as_ref().is_some_and(|quantity| quantity.unit.dimension != "length")
                && self.period.recurring() != Period::Always
                && (0..self.bag.len()).all(|at| self.operation_at(at) != Some(MEAN));
        let operation = operation.unwrap_or(
            if values.is_amount()
                && !is_sunshine
                && (by.per.is_some() || by.each_series || self.target.name.quantity.is_none())
            {
                TOTAL
            } else {
                MEAN
            },
        );
        // "Average precipitation" is per day.
        if operation == MEAN
            && values.is_amount()
            && values.series.cadence().is_some_and(Cadence::is_subdaily)
            && by.per.is_none_or(|grain| grain.longest() >= Grain::Day.longest())
            && !self.counts_events()
        {
            values = self.target_values(aspect, true)?;
        }
        let pick = values.series.pick();
        let is_rate = pick
            .conversion
            .unit
            .as_deref()
            .and_then(|unit| self.vocabulary.ontology.unit(unit))
            .is_some_and(|unit| unit.per_seconds.is_some());
        if operation == TOTAL && (values.is_level() || is_rate) {
            let what = if is_rate { pick.conversion.unit.as_deref().unwrap_or_default() } else { &pick.title };
            return Err(Kind::NotUnderstood
                .error(format!("values of {what} do not add up to a total"))
                .hint("Ask for the mean, the highest or the lowest."));
        }
        let series = self.conditioned(&values, judging)?;
        Ok(match operation {
            MEAN | TOTAL => {
                let statistic = if operation == MEAN { Statistic::Mean } else { Statistic::Total };
                // The errors of several hosts add up, unlike the rain of several cells.
                let adds_series = operation == TOTAL && values.is_amount() && self.target.name.quantity.is_none();
                // A cell where the condition failed adds nothing to a total, but still has its share of the area.
                let series = if operation == TOTAL { series.filled() } else { series };
                self.measured(
                    if by.each_series || adds_series { series } else { series.area_mean(self.weighted) },
                    Measure::Summary(statistic),
                    by,
                )
            }
            Operation::Statistic(statistic) => self.measured(series, Measure::Summary(statistic), by),
            Operation::Percentile(fraction) => self.measured(series, Measure::Percentile(fraction), by),
            Operation::Extreme(_) | Operation::Superlative(_) => unreachable!("extremes are readings"),
        })
    }

    /// The rows of a measure for each group. A total or a count for every March is the mean of each March's.
    pub(super) fn grouped(&mut self, base: Base, manner: Manner, by: Grouping) -> Result<Rows> {
        let rows = self.base_rows(base, manner, by)?;
        let adds_up = matches!(
            rows,
            Rows::Measure {
                measure: Measure::Summary(Statistic::Total)
                    | Measure::MeanCount
                    | Measure::Duration
                    | Measure::Runs { report: RunReport::Count | RunReport::Total, .. },
                ..
            }
        );
        if !by.cyclic || !adds_up {
            return Ok(rows);
        }
        Ok(self
            .base_rows(base, manner, Grouping { cyclic: false, ..by })?
            .complete()
            .aggregate(RowStatistic::Summary(Statistic::Mean), by))
    }
}
