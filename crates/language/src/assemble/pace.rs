//! How fast a sensor's readings change.

use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows, Threshold};
use sonde_series::Comparison;
use sonde_series::calendar::{ALL_TIME, Cadence, DAY, Grain};
use sonde_series::measures::{Order, Statistic};

use super::Planner;
use super::change::is_percent;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Term, WrittenUnit};

impl<'a> Planner<'a> {
    /// With too few years for a trend of years, groups by hour or day instead, and says what the slope is per.
    pub(super) fn pace_of_sensor(&self, words: &mut Words<'a>) -> Option<Grain> {
        let pick = self.pick(words).filter(|pick| pick.cadence.is_some_and(Cadence::is_subdaily))?;
        let (now, hull) = (self.now_for(&pick), words.period().hull());
        let length = if hull.start == ALL_TIME.start {
            self.is_new(&pick).then_some(Grain::Year.longest() + 1)?
        } else {
            hull.end.min(now.max(hull.start + 1)) - hull.start
        };
        (length < 3 * Grain::Year.longest()).then_some(())?;
        let asked = words
            .grouping(|thing| matches!(thing, Thing::Part(_)))
            .filter(|&per| words.word(per) == Some(Word::Each(false)));
        let asked = asked.and_then(|per| Some((per, words.after(per)?))).and_then(|(per, thing)| {
            let Word::Thing(Thing::Part(grain), _) = words.word(thing)? else { return None };
            [per, thing].into_iter().for_each(|at| words.spend(at));
            Some(grain)
        });
        // "In points per hour".
        words.spend_all(|term| {
            is_percent(term) || asked.is_some() && matches!(term, Term::Word(Word::Thing(Thing::Series, true)))
        });
        let (parts, usual) = match length / DAY {
            0 => (
                Grain::Minutes(15).max(pick.cadence.and_then(|cadence| Grain::of_length(cadence.length()))?),
                Grain::Hour,
            ),
            1..=7 => (Grain::Hour, Grain::Day),
            8..=92 => (Grain::Day, Grain::Day),
            _ => (Grain::Day, Grain::Month),
        };
        if !words.groups_by_time() {
            words.spend_word(Word::Periodic(Grain::Day));
            words.push(Word::PartByPart(parts));
        }
        Some(asked.unwrap_or(usual))
    }

    /// "When did the load fall by more than 20 MW within 10 minutes?"
    pub(super) fn swings(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let up = words.has(Word::Swing(true));
        let at = words.position(Word::Swing(up)).unwrap_or_default();
        let misfit = words.misfit(at, "Ask such as: when did it rise by more than 5 in 10 minutes?");
        let limits = words.positions(|phrase| matches!(phrase.term, Term::Threshold(..)));
        let (Some(pick), [limit]) = (self.pick(&words), &limits[..]) else { return Err(misfit) };
        let Term::Threshold(limits, _) = words.0[*limit].term.clone() else { return Err(misfit) };
        let each = pick.cadence.map_or(0, Cadence::length);
        let lag = words
            .0
            .iter()
            .find_map(|phrase| if let Term::Length(length) = phrase.term { Some(length) } else { None })
            .unwrap_or(each);
        let (Some(grain), Some(lag), [limit]) =
            (Grain::of_length(each), Grain::of_length(lag).filter(|_| each > 0 && lag % each == 0), &limits[..])
        else {
            return Err(misfit);
        };
        let comparison = match (limit.comparison, up) {
            (Comparison::Above | Comparison::AtLeast, true) => limit.comparison,
            (Comparison::Above, false) => Comparison::Below,
            (Comparison::AtLeast, false) => Comparison::AtMost,
            _ => return Err(misfit),
        };
        let counts = words.spend_word(Word::HowMany) | words.spend_word(Word::HowOften);
        let each_series = self.is_of_fleet(&words);
        let first = [true, false].into_iter().find(|first| words.spend_word(Word::First(*first)));
        words.spend_all(|term| {
            matches!(
                term,
                Term::Threshold(..)
                    | Term::Length(_)
                    | Term::Word(
                        Word::Swing(_) | Word::Stepwise | Word::When | Word::List | Word::Thing(Thing::Occasion, _)
                    )
            )
        });
        words.push(Word::PartByPart(grain));
        if each_series {
            [Word::Each(true), Word::Thing(Thing::Series, false)].into_iter().for_each(|word| words.push(word));
        }
        if let Some(unit @ (WrittenUnit::Known(_) | WrittenUnit::Own(_))) = limit.unit.clone() {
            words.0.push(words.0[at].implying(Term::Unit(unit)));
        }
        let hull = words.period().hull();
        let of = self.measure(words)?;
        if !matches!(of, Rows::Measure { .. }) || of.parts() != Some(grain) {
            return Err(misfit);
        }
        let changes = Rows::Change { of: Box::new(of), lag, since: hull.start, relative: false };
        let rows = Rows::Filter {
            of: Box::new(changes),
            threshold: Threshold { comparison, value: if up { limit.value } else { -limit.value } },
        };
        let rows = first.map_or(rows.clone(), |first| {
            rows.rank(if first { Order::Earliest } else { Order::Latest }, Some(1), Grouping::default())
        });
        Ok(if counts {
            rows.aggregate(RowStatistic::Summary(Statistic::Count), Grouping { each_series, ..Grouping::default() })
        } else {
            rows
        })
    }
}
