//! More about things that happened: how long ago, and how far they went.

use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows, Series};
use sonde_series::calendar::{ALL_TIME, Period};
use sonde_series::measures::{Measure, Order, RunReport, Statistic};

use super::base::order_of;
use super::words::Words;
use super::{Assembler, Planner};
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;

impl<'a> Planner<'a> {
    /// "How long since it last rained?"
    pub(super) fn since(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let at = words.position(Word::Since).unwrap_or_default();
        let misfit = words.misfit(at, "Say since what, such as: time since the last frost.");
        words.spend_word(Word::First(false));
        words.set(at, Term::Word(Word::First(false)));
        let of = self.measure(words)?;
        let now = self.now_for(of.series().pick());
        if of.is_a_date() { Ok(Rows::Since { of: Box::new(of), now }) } else { Err(misfit) }
    }

    /// "How much has the level risen since Monday?"
    pub(super) fn net_change(&mut self, mut words: Words<'a>) -> Result<Rows> {
        words.spend_word(Word::NetChange);
        let each_series = words.grouping(|thing| thing == Thing::Series).is_some() || self.is_of_fleet(&words);
        if each_series && words.grouping(|thing| thing == Thing::Series).is_none() {
            [Word::Each(true), Word::Thing(Thing::Series, false)].into_iter().for_each(|word| words.push(word));
        }
        let readings = self.assemble(words, Assembler::readings)?;
        Ok(readings
            .aggregate(RowStatistic::Summary(Statistic::Change), Grouping { each_series, ..Grouping::default() }))
    }

    /// "How many readings are missing?"
    pub(super) fn missing(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let at = words.position(Word::Missing).unwrap_or_default();
        let misfit = words.misfit(at, "Ask how many readings are missing in a period.");
        words.spend_all(|term| {
            matches!(term, Term::Word(Word::Missing | Word::HowMany | Word::Thing(Thing::Reading, _)))
        });
        [Word::Thing(Thing::Reading, true), Word::HowMany].into_iter().for_each(|word| words.insert(0, word));
        if self.is_of_fleet(&words) && words.grouping(|thing| thing == Thing::Series).is_none() {
            [Word::Each(true), Word::Thing(Thing::Series, false)].into_iter().for_each(|word| words.push(word));
        }
        // What has not been measured yet is not missing.
        let (now, period) = (self.pick(&words).map_or(ALL_TIME.end, |pick| self.now_for(&pick)), words.period());
        let words = if period.hull().end > now && period != Period::Always {
            words.during(Period::all(vec![period, (ALL_TIME.start..now).into()]))
        } else {
            words
        };
        match self.measure(words)? {
            of @ Rows::Measure { measure: Measure::Summary(Statistic::Count), .. } if !of.series().is_filtered() => {
                Ok(Rows::Missing { of: Box::new(of) })
            }
            _ => Err(misfit),
        }
    }

    /// "The events above 500, with their peaks".
    pub(super) fn with_peaks(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let at = words.position(Word::WithPeak).unwrap_or_default();
        let misfit = words.misfit(at, "Ask for the spells above one threshold, with their peaks.");
        words.set(at, Term::Word(Word::Thing(Thing::Spell, false)));
        let of = self.measure(words)?;
        let high = of.series().steps().find_map(|step| {
            if let Series::Keep { threshold, .. } = step { threshold.comparison.wants_high() } else { None }
        });
        let are_spells = matches!(
            of.candidates(),
            Rows::Measure { measure: Measure::Runs { report: RunReport::Each | RunReport::Longest, .. }, .. }
        );
        let order: Option<Order> = high.filter(|_| are_spells).map(order_of);
        order.map(|order| Rows::Peaks { of: Box::new(of), order }).ok_or(misfit)
    }
}
