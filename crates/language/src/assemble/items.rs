//! The parts or series that a question ranks, lists or counts.

use super::Assembler;
use super::base::{Base, Manner, order_of};
use super::clauses::Clause;
use super::levels::{Level, MEAN, Operation, TOTAL};
use super::rows::{Take, within};
use super::subject::Aspect;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{DAY, Grain};
use sonde_series::measures::{RunReport, Statistic};

/// In mm. A threshold above it is for a total.
const WETTEST_USUAL_DAY: f64 = 200.0;

/// The parts or series that a question ranks, lists or counts: the "month" of "which month was the wettest?"
#[derive(Clone, Copy)]
pub(super) struct Items {
    pub at: usize,
    pub by: Grouping,
    pub plural: bool,
}

/// "In the summer months", where "months" adds nothing.
pub(super) fn follows_time_preposition(assembler: &Assembler, at: usize) -> bool {
    (at.saturating_sub(3)..at).any(|at| assembler.bag.word(at) == Some(Word::Preposition))
}

impl Assembler<'_> {
    pub(super) fn take_items(&mut self) -> Option<Items> {
        let things = self
            .bag
            .find_words(|word| if let Word::Thing(thing, plural) = word { Some((thing, plural)) } else { None });
        let mut items = None;
        for (at, (thing, plural)) in things {
            let is_judged = (at + 1..self.bag.len()).any(|with| {
                ["with", "that", "having", "whose"].contains(&self.bag.text(with))
                    && (with..self.bag.len().min(with + 4))
                        .any(|at| self.operation_at(at).is_some_and(|operation| operation.high().is_some()))
            });
            let is_asked_for = (at.saturating_sub(4)..at).any(|at| {
                matches!(self.bag.word(at), Some(Word::List | Word::HowMany | Word::Sort))
                    && self.bag.text(at) != "what"
                    || (plural || is_judged)
                        && ["find", "identify", "give", "return"].contains(&self.bag.text(at).to_lowercase().as_str())
                    || self.operation_at(at).is_some_and(|operation| operation.high().is_some())
                        && !matches!(self.bag.word(at), Some(Word::Statistic(_)))
                        && self.target.at.is_none_or(|target| target <= at || target > at + 3)
            });
            let follows_preposition = at > 0
                && (self.bag.word(at - 1) == Some(Word::Preposition)
                    || at > 1
                        && self.bag.word(at - 2) == Some(Word::Preposition)
                        && self.bag.word(at - 1) == Some(Word::Filler));
            let next = self.bag.after(at).map(|next| self.bag.term(next));
            let introduces = match (thing, next) {
                // "The area of Thessaly", "across all sensors", "in the summer months".
                (Thing::Series, _) => {
                    follows_preposition
                        || at > 0
                            && matches!(self.bag.term(at - 1), Term::Name(_) | Term::Narrowing(_))
                            && !is_asked_for
                        || !is_asked_for && matches!(next, Some(Term::Name(_) | Term::Narrowing(_)))
                }
                (Thing::Spell, Some(Term::Time(_))) => !is_asked_for,
                (Thing::Part(grain), Some(Term::Time(time))) if follows_preposition => time.is_in(grain),
                (Thing::Part(_) | Thing::Spell, _) => {
                    at > 0
                        && matches!(self.bag.term(at - 1), Term::Time(_))
                        && !is_asked_for
                        && follows_time_preposition(self, at)
                }
                _ => false,
            };
            let Some(by) = self.grouping_of(thing).filter(|_| !introduces) else {
                if introduces {
                    self.spans_series |= thing == Thing::Series && plural;
                    self.bag.take(at);
                }
                continue;
            };
            match items {
                Some(Items { by: first, .. }) if first != by => {}
                _ => {
                    self.bag.take(at);
                    items.get_or_insert(Items { at, by, plural });
                }
            }
        }
        items
    }

    /// "Which month was the wettest?", "How many years had more than 10 frost days?", "Which cells were above 30?"
    pub(super) fn of_items(
        &mut self,
        items: Items,
        base: Option<Base>,
        levels: &[Level],
        manner: Manner,
        by: Grouping,
        sorts: bool,
    ) -> Result<Rows> {
        let each = within(by, items.by);
        if by.per.zip(items.by.per).is_some_and(|(outer, inner)| outer.longest() <= inner.longest()) {
            return Err(self.bag.misfit(&[items.at]));
        }
        let longest = self.bag.find_words(|word| if let Word::Longest(longest) = word { Some(longest) } else { None });
        let (base, ranking) = match (base, longest.first()) {
            (Some(Base::Spells { shortest, report: RunReport::Each | RunReport::Longest }), longest)
                if longest.is_some() || levels.is_empty() =>
            {
                longest.inspect(|(at, _)| self.bag.take(*at));
                (Some(Base::Spells { shortest, report: RunReport::Longest }), longest.copied())
            }
            _ => (base, None),
        };
        let leading = levels.first().filter(|level| {
            level.grain.is_none()
                && ranking.is_none()
                && !(sorts && matches!(self.bag.word(level.at), Some(Word::Statistic(_))))
        });
        let leading = leading.and_then(|level| Some((level.at, level.operation?.high()?)));
        let inner = &levels[usize::from(leading.is_some())..];
        if let Some((at, high)) = ranking.or(leading) {
            let take = self.take_some(at, items.plural)?;
            let rows = match (base, inner, levels.first().and_then(|level| level.operation)) {
                (None, [], Some(operation)) => match self.compared_by(operation, at, items, manner) {
                    // The day of the highest reading is found without a row for each day.
                    Base::Readings { order, of_day, .. }
                        if take == Take(Some(1), false)
                            && (items.by.per == Some(Grain::Day) || items.by.each_series) =>
                    {
                        return self.grouped(Base::Readings { order, limit: Some(1), of_day }, manner, by);
                    }
                    base => self.grouped(base, manner, each)?,
                },
                // "The date of the highest daily maximum" is that of one cell's reading.
                (
                    None,
                    [
                        Level {
                            operation: None | Some(TOTAL | Operation::Statistic(Statistic::Max | Statistic::Min)),
                            grain: Some(Grain::Day),
                            ..
                        },
                    ],
                    Some(Operation::Extreme(_) | Operation::Statistic(_)),
                ) if items.by.per == Some(Grain::Day)
                    && !items.by.cyclic
                    && !matches!(self.bag.word(at), Some(Word::Top(_))) =>
                {
                    let base = Base::Readings {
                        order: order_of(high),
                        limit: Some(1),
                        of_day: self.split_aspect(levels, by, true).1,
                    };
                    if take == Take(Some(1), false) {
                        return self.grouped(base, manner, by);
                    }
                    self.grouped(base, manner, each)?
                }
                // "The year with the highest daily rainfall" is judged by its best day.
                (None, [Level { operation: None, grain: Some(Grain::Day), .. }], _)
                    if items.by.per != Some(Grain::Day) =>
                {
                    let best = Level { at, operation: Some(Operation::Extreme(high)), grain: None };
                    self.of_levels(None, &[best, inner[0]], manner, each, true)?
                }
                _ => self.of_levels(base, inner, manner, each, true)?,
            };
            return Ok(Self::ranked(rows.complete(), order_of(high), take, by));
        }

        let counts = self.bag.take_word(Word::HowMany);
        if by.per == Some(Grain::Decade) && !counts {
            return Err(self.bag.misfit(&[items.at]));
        }
        let least = self.bag.take_one(|term| {
            if let Term::Threshold(limits, _) = term {
                Some(
                    limits
                        .iter()
                        .map(|limit| Threshold { comparison: limit.comparison, value: limit.value })
                        .collect::<Vec<_>>(),
                )
            } else {
                None
            }
        });
        let (rows, thresholds) = match (base, &self.clauses.clone()[..]) {
            (None, []) if counts && inner.is_empty() => (self.grouped(Base::CountReadings, manner, each)?, Vec::new()),
            (None, []) if sorts || items.plural && self.bag.has(Word::List) => {
                (self.of_levels(None, inner, manner, each, true)?, Vec::new())
            }
            (None, []) => return Err(self.bag.misfit(&[items.at])),
            // "Months with more than 100 mm of rain" judges each month's total.
            (None, [clause])
                if clause.concept.is_none()
                    && !manner.judging.daily
                    && !manner.everywhere
                    && (clause
                        .statistic
                        .is_some_and(|statistic| !matches!(statistic, Statistic::Max | Statistic::Min))
                        || inner.iter().any(|level| {
                            level.operation == Some(MEAN) || level.grain.is_some_and(|grain| grain != Grain::Day)
                        })
                        || (items.by.per.is_some() || self.is_about_a_total(clause)) && self.target_is_amount()) =>
            {
                self.clauses.clear();
                self.target = clause.subject.clone();
                let operation = clause.statistic.map(Operation::Statistic);
                let levels: Vec<Level> = inner
                    .iter()
                    .copied()
                    .map(|level| Level { grain: level.grain.filter(|grain| Some(*grain) != items.by.per), ..level })
                    .filter(|level| level.grain.is_some() || level.operation.is_some())
                    .chain(operation.map(|_| Level { at: clause.at, operation, grain: None }))
                    .collect();
                let rows = self.of_levels(None, &levels, manner, each, true)?.complete();
                // "Cells with an annual mean below 0" are judged by their usual year.
                let is_finer = each.per.is_none() && rows.parts().is_some();
                let rows = if is_finer { rows.aggregate(RowStatistic::Summary(Statistic::Mean), each) } else { rows };
                let values = self.target_values(Aspect::default(), false)?;
                let thresholds = self.thresholds(&clause.limits, &values)?;
                self.clauses.push(clause.clone());
                (rows, thresholds)
            }
            (base, _) => {
                let base = match base {
                    Some(Base::Spells { shortest, report: RunReport::Each | RunReport::Longest }) => {
                        Base::Spells { shortest, report: RunReport::Count }
                    }
                    None if manner.judging.daily || self.clauses.iter().any(|clause| clause.concept.is_some()) => {
                        Base::CountDays
                    }
                    base => base.unwrap_or(Base::CountReadings),
                };
                // "Years without frost" have no frost day, rather than some day without frost.
                let has_none = match &mut self.clauses[..] {
                    [clause] if clause.is_negated && !manner.judging.daily && least.is_none() => {
                        (clause.limits[0].comparison, clause.is_as_defined) =
                            (clause.limits[0].comparison.negated(), true);
                        true
                    }
                    _ => false,
                };
                let at_all = vec![Threshold {
                    comparison: if has_none { Comparison::Equal } else { Comparison::Above },
                    value: 0.0,
                }];
                let thresholds = least.map_or(
                    if sorts
                        || matches!(base, Base::Moments { .. })
                        || matches!(base, Base::Index(_)) && !counts && !self.bag.has(Word::List)
                    {
                        Vec::new()
                    } else {
                        at_all
                    },
                    |(_, thresholds)| thresholds,
                );
                let rows = self.of_levels(Some(base), inner, manner, each, true)?;
                (if has_none { rows.complete() } else { rows }, thresholds)
            }
        };
        let rows = thresholds.into_iter().fold(rows, |rows, threshold| Rows::Filter { of: Box::new(rows), threshold });
        Ok(if counts { rows.aggregate(RowStatistic::Summary(Statistic::Count), by) } else { rows })
    }

    /// "The cells with under 450 mm in 2018" are not those with one such day.
    fn is_about_a_total(&self, clause: &Clause) -> bool {
        let says_total =
            (0..self.bag.len()).any(|at| ["received", "receive", "receives", "total"].contains(&self.bag.text(at)));
        let is_low = clause.limits[0].comparison.wants_high() == Some(false);
        self.counts_events()
            || !self.spans_years() && (says_total || is_low || clause.limits[0].value > WETTEST_USUAL_DAY)
    }

    /// What "the hottest day", "the wettest month" or "the year with the highest discharge" compares.
    pub(super) fn compared_by(&mut self, operation: Operation, at: usize, items: Items, manner: Manner) -> Base {
        let high = operation.high().unwrap_or(true);
        let hull = self.period.hull();
        // The hottest place on one day is that of the day's maximum.
        let is_day = items.by.per == Some(Grain::Day) && !items.by.cyclic
            || items.by.per.is_none() && hull.end - hull.start == DAY && self.target.name.quantity.is_some();
        let is_amount = self.target_is_amount();
        let peak = Base::Readings {
            order: order_of(high),
            limit: Some(1),
            of_day: (is_amount && is_day).then_some(Statistic::Total),
        };
        let has_daily_extremes = self.vocabulary.ontology.variables.iter().any(|variable| {
            self.target.name.quantity.as_ref() == Some(&variable.quantity) && variable.aspect == Some(Statistic::Min)
        });
        // "The highest temperature" is a reading; "in which month was temperature highest" is about the month.
        let names_a_reading = !matches!(operation, Operation::Superlative(_))
            && self.target.at.is_none_or(|target| at < target)
            && !matches!(self.bag.word(at), Some(Word::Top(_)))
            && !items.by.cyclic;
        match () {
            () if is_amount
                && (self.target.name.quantity.is_none()
                    || !is_day && !matches!(operation, Operation::Statistic(_))
                    || !names_a_reading) =>
            {
                Base::Statistic(Some(TOTAL), None)
            }
            () if names_a_reading
                || is_day
                    && (has_daily_extremes
                        || manner.judging.at_night
                        || !matches!(operation, Operation::Superlative(_))) =>
            {
                peak
            }
            () => Base::Statistic(Some(MEAN), None),
        }
    }
}
