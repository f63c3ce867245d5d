//! The indices of the ontology, each made of the same steps as any other question.

use std::sync::Arc;

use sonde_error::Result;
use sonde_ground::ontology::{self, Concept};
use sonde_plan::{Conversion, Grouping, Noun, RowStatistic, Rows, Series};
use sonde_series::calendar::{DAY, Grain};
use sonde_series::measures::{Measure, Order, RunReport, Statistic};

use super::Assembler;
use super::base::{Base, Manner, order_of};
use super::clauses::{Clause, limits_of};
use super::levels::{Level, Operation};
use super::series::{Judging, MOSTLY};
use super::subject::{Aspect, Subject};
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Term, WrittenUnit};

#[derive(Clone)]
pub(super) struct Index {
    pub concept: Arc<Concept>,
    pub clause: Clause,
}

pub(super) fn is_a_length(concept: &Concept) -> bool {
    use ontology::Index::*;
    matches!(concept.index, Some(LongestSpell | DaysInSpells | Span | GrowingSeason))
}

fn scaled(series: Series, scale: f64, offset: f64, unit: Option<String>) -> Series {
    Series::Scaled { of: Box::new(series), by: Conversion { scale, offset, unit } }
}

impl Assembler<'_> {
    pub(super) fn read_index(&mut self) -> Result<()> {
        let Some((at, concept)) =
            self.bag.take_one(|term| if let Term::Index(concept) = term { Some(concept.clone()) } else { None })
        else {
            return Ok(());
        };
        let mut clause = Clause::new(at, self.subject_at(at).unwrap_or_default(), limits_of(&concept, false));
        clause.concept = Some((concept.clone(), false, false));
        let mut definition = concept.definition.clone();
        // A definition in the question wins: "growing degree days above 5 °C", "HDD, base 15".
        let base = self.bag.position(Word::BaseValue).inspect(|&at| self.bag.take(at));
        let number = base
            .and_then(|at| self.bag.after(at))
            .and_then(|at| if let Term::Number(value) = self.bag.term(at) { Some((at, *value)) } else { None });
        let mut thresholds = self
            .bag
            .find(|term| if let Term::Threshold(limits, _) = term { Some(limits[0].clone()) } else { None })
            .into_iter();
        if let Some(own) = clause.limits.first_mut().filter(|_| concept.threshold.is_some()) {
            let unit = self
                .unit
                .clone()
                .filter(|(at, _)| number.is_some_and(|(number, _)| number + 1 == *at))
                .map(|(_, unit)| unit);
            let given = number.map(|(at, value)| (at, Limit { value, unit, ..own.clone() }));
            if let Some((at, limit)) =
                given.or(thresholds.find(|(_, limit)| limit.comparison.wants_high() == own.comparison.wants_high()))
            {
                let written = match &limit.unit {
                    Some(WrittenUnit::Known(unit)) => unit.symbol(),
                    _ => concept.variable.quantity.unit.symbol(),
                };
                if let Some((value, unit)) = &concept.threshold {
                    definition = definition.replacen(
                        &format!(" {value} {}", unit.symbol()),
                        &format!(" {} {written}", limit.value),
                        1,
                    );
                }
                definition = definition.replacen(own.comparison.words(), limit.comparison.words(), 1);
                *own = limit;
                self.bag.take(at);
            }
        }
        self.note(format!("{}: {}", concept.labels[0], definition));
        for word in [Word::HowLong, Word::HowMany, Word::HowMuch, Word::First(false)] {
            let is_own = word != Word::First(false) || self.bag.position(word).is_some_and(|last| last > at);
            self.bag
                .position(word)
                .filter(|&at| {
                    is_own && self.bag.thing(at + 1).is_none_or(|(thing, _)| thing == Thing::Part(Grain::Day))
                })
                .inspect(|&at| self.bag.take(at));
        }
        self.bag.take_word(Word::Thing(Thing::Part(Grain::Day), true));
        self.index = Some(Index { concept, clause });
        Ok(())
    }

    /// The days of a mean, such as the daily temperature range, have statistics of their own. "The highest TXx" is TXx.
    pub(super) fn with_index_statistic(
        &self,
        base: Option<Base>,
        levels: &mut Vec<Level>,
        ranks: bool,
    ) -> Option<Base> {
        let Some(measure) = self.index.as_ref().and_then(|index| index.concept.index) else { return base };
        let is_outer = ranks && levels.len() == 1;
        let innermost =
            levels.last_mut().filter(|level| !is_outer || level.operation.and_then(Operation::high).is_none());
        let Some(level) = innermost.filter(|level| measure == ontology::Index::Mean && level.operation.is_some())
        else {
            return base;
        };
        let operation = level.operation.take();
        levels.pop_if(|level| level.grain.is_none_or(|grain| grain == Grain::Day));
        Some(Base::Index(operation))
    }

    pub(super) fn index_rows(
        &mut self,
        operation: Option<Operation>,
        manner: Manner,
        mut by: Grouping,
    ) -> Result<Rows> {
        use ontology::Index::*;
        let Index { concept, clause } = self.index.clone().expect("the base is an index");
        let measure = concept.index.expect("an index has a measure");
        let counts_days = matches!(measure, Days | ShareOfDays | DaysInSpells);
        if matches!(measure, Span | GrowingSeason) {
            if by.per == Some(Grain::Decade) {
                return Err(self.bag.misfit(&[clause.at]).hint("Ask for the mean per decade, or for each year."));
            }
            // A season is found in each year, and the southern one runs over New Year.
            self.by_season = true;
            by.per = Some(if self.southern && measure == GrowingSeason {
                Grain::YearFrom(7)
            } else {
                self.grain(Grain::Year)
            });
        }
        let is_averaged = self.bag.take_word(Word::AreaMean);
        let on_area =
            matches!(measure, LongestSpell | Span | GrowingSeason | WettestWindow) && !by.each_series && !is_averaged;
        let judging = Judging { daily: true, on_area, ..manner.judging };
        let mut values = self.clause_values(&clause, judging, &self.period.clone())?;
        let unit = values.series.conversion().unit;
        if let Some(other) = &concept.minus {
            let other = self.values(
                &Subject::of(None, &other.quantity, other.aspect),
                Aspect::default(),
                true,
                &self.period.clone(),
            )?;
            let [of, other] =
                [values.series, other.series].map(|series| Box::new(scaled(series, 1.0, 0.0, unit.clone())));
            values.series = Series::Minus { of, other, title: concept.labels[0].clone() };
        }
        // Spells need no values, so those beyond a percentile are read once.
        let beyond = if matches!(measure, DaysInSpells | LongestSpell) { self.beyond(&clause, judging)? } else { None };
        let kept = match beyond {
            Some(beyond) => beyond.keep(&[MOSTLY]),
            None => self.kept(&clause, &values, judging)?,
        };
        let kept = match self.holding(&self.clauses.clone(), judging)? {
            Some(holding) => kept.masked_by(holding),
            None => kept,
        };
        let threshold = self
            .thresholds(&clause.limits[..usize::from(concept.threshold.is_some())], &values)?
            .pop()
            .map_or(0.0, |threshold| threshold.value);
        let days = concept.minimum_days.unwrap_or(1);
        let top = |high| Measure::Top { order: order_of(high), limit: Some(1) };
        let (series, measure) = match (measure, operation) {
            (_, Some(operation)) if let Some(high) = operation.high() => (kept, top(high)),
            (_, Some(Operation::Percentile(fraction))) => (kept, Measure::Percentile(fraction)),
            (_, Some(Operation::Statistic(statistic))) if statistic != Statistic::Mean => {
                (kept, Measure::Summary(statistic))
            }
            (Mean, _) => (kept, Measure::Summary(Statistic::Mean)),
            (Total, _) => (kept, Measure::Summary(Statistic::Total)),
            (Max | Min, _) => (kept, top(measure == Max)),
            (Days, _) => (kept, Measure::MeanCount),
            (ShareOfDays, _) => (
                self.beyond(&clause, judging)?.unwrap_or(Series::Indicator { of: Box::new(kept) }),
                Measure::Summary(Statistic::Mean),
            ),
            (LongestSpell, _) => (kept, Measure::Runs { shortest: 0, report: RunReport::Longest }),
            (DaysInSpells, _) => (kept, Measure::Runs { shortest: i64::from(days) * DAY, report: RunReport::Total }),
            (DegreeDays, _) => {
                let sign = if clause.limits[0].comparison.wants_high() == Some(true) { 1.0 } else { -1.0 };
                (
                    scaled(kept, sign, -sign * threshold, unit.map(|unit| format!("{unit} days"))),
                    Measure::Summary(Statistic::Total),
                )
            }
            (Span, _) => (kept, Measure::Span),
            (GrowingSeason, _) => (values.series, Measure::GrowingSeason { threshold, days }),
            (WettestWindow, _) => {
                let length = i64::from(concept.window_days.unwrap_or(1)) * DAY;
                (kept, Measure::BestWindows { length, statistic: Statistic::Total, order: Order::Highest, limit: 1 })
            }
        };
        // Means and totals are found for each cell first, since the days that count differ from cell to cell.
        let for_each_cell = ((counts_days || is_averaged) && measure != Measure::MeanCount
            || matches!(measure, Measure::Summary(Statistic::Mean | Statistic::Total)))
            && !series.is_single()
            && !by.each_series;
        let name = match operation.filter(|_| measure != Measure::Summary(Statistic::Mean)) {
            Some(_) => None,
            None => Some(Noun { one: concept.labels[0].clone(), many: concept.labels[0].clone() }),
        };
        let own = Grouping { each_series: by.each_series || for_each_cell, ..by };
        let rows = Rows::Measure { of: series, measure, by: own, weighted: self.weighted, noun: name };
        Ok(if for_each_cell { rows.aggregate(RowStatistic::AreaMean { weighted: self.weighted }, by) } else { rows })
    }
}
