//! Spells, and stretches of a given length.

use super::Assembler;
use super::base::{Base, Manner, order_of};
use super::levels::{Level, Operation};
use super::rows::{Take, reversed};
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use sonde_error::{Kind, Result};
use sonde_plan::{Grouping, RowStatistic, Rows};
use sonde_series::calendar::{Cadence, DAY};
use sonde_series::measures::{Order, RunReport, Statistic};

impl Assembler<'_> {
    /// "The longest dry spell", "the first heat wave of each year", "the mean length of the wet spells".
    pub(super) fn of_spells(&mut self, shortest: i64, levels: &[Level], manner: Manner, by: Grouping) -> Result<Rows> {
        let word = |term: &Term| match term {
            Term::Word(Word::Longest(longest)) => Some(order_of(*longest)),
            Term::Word(Word::First(first)) => Some(if *first { Order::Earliest } else { Order::Latest }),
            _ => None,
        };
        let all = Base::Spells { shortest, report: RunReport::Each };
        match (self.bag.take_one(word), levels) {
            (Some((at, order)), _) => {
                let plural = self.clauses.iter().any(|clause| {
                    clause
                        .concept
                        .as_ref()
                        .is_some_and(|concept| concept.2 && (concept.1 || concept.0.minimum_days.is_some()))
                }) || (0..self.bag.len()).any(|at| self.bag.thing(at) == Some((Thing::Spell, true)));
                match self.take_some(at, plural && by == Grouping::default())? {
                    Take(Some(1), false) if order == Order::Highest => self.of_levels(
                        Some(Base::Spells { shortest, report: RunReport::Longest }),
                        levels,
                        manner,
                        by,
                        false,
                    ),
                    take if levels.is_empty() => Ok(Self::ranked(self.grouped(all, manner, by)?, order, take, by)),
                    _ => Err(self.bag.misfit(&[levels[0].at])),
                }
            }
            (None, []) => self.grouped(all, manner, by),
            (None, [Level { operation: Some(operation), grain: None, at }]) if self.asks_length => {
                let rows = self.grouped(all, manner, by)?;
                Ok(match (*operation, operation.high()) {
                    (_, Some(high)) => Self::ranked(rows, order_of(high), self.take_some(*at, false)?, by),
                    (Operation::Percentile(fraction), _) => rows.aggregate(RowStatistic::Percentile(fraction), by),
                    (Operation::Statistic(statistic), _) => rows.aggregate(RowStatistic::Summary(statistic), by),
                    _ => unreachable!("extremes have a direction"),
                })
            }
            (None, [.., last]) if last.grain.is_some() => {
                self.of_levels(Some(Base::Spells { shortest, report: RunReport::Count }), levels, manner, by, false)
            }
            (None, [first, ..]) => Err(self.bag.misfit(&[first.at])),
        }
    }

    /// "Which 7-day period had the highest mean?", "the wettest 5 consecutive days".
    pub(super) fn of_windows(&mut self, levels: &[Level], manner: Manner, by: Grouping) -> Result<Rows> {
        let (at, length) = self
            .bag
            .take_one(|term| match term {
                Term::Length(length) => Some(*length),
                term => (*term == Term::Word(Word::Stepwise)).then_some(0),
            })
            .unwrap_or_default();
        let plural = self.bag.has(Word::Thing(Thing::Spell, true));
        self.bag.take_things(Thing::Spell);
        self.bag.take_word(Word::Rolling);
        self.bag.take_word(Word::InARow);
        let Some((outer, high)) = levels.first().and_then(|level| Some((level, level.operation?.high()?))) else {
            let hint =
                format!("Ask for the best one, such as: which {} period had the highest mean?", self.bag.text(at));
            return Err(self.bag.misfit(&[at]).hint(hint));
        };
        let (inner, of_day) = self.split_aspect(&levels[1..], by, true);
        let operation = match &inner[..] {
            [] => None,
            [Level { operation, grain: None, .. }] => *operation,
            [.., last] => return Err(self.bag.misfit(&[last.at])),
        };
        let Take(limit, only_last) = self.take_some(outer.at, plural)?;
        let (length, operation, high) =
            match self.bag.take_one(|term| if let Term::Word(Word::Swing(up)) = term { Some(*up) } else { None }) {
                Some((_, up)) if high && operation.is_none() => {
                    let each = self.peek().and_then(|pick| pick.cadence).map_or(DAY, Cadence::length);
                    (length.max(each) + each, Some(Operation::Statistic(Statistic::Change)), up)
                }
                None if length > 0 => (length, operation, high),
                _ => return Err(self.bag.misfit(&[at]).hint("Ask for the largest rise, or the largest fall.")),
            };
        if length < DAY && of_day.is_some() {
            return Err(Kind::NotUnderstood
                .error(format!("\"{}\" is shorter than the days that it is to be made of", self.bag.text(at))));
        }
        let rows =
            self.grouped(Base::Window { length, operation, of_day, high, limit: limit.unwrap_or(1) }, manner, by)?;
        Ok(if only_last { rows.rank(reversed(order_of(high)), Some(1), by) } else { rows })
    }
}
