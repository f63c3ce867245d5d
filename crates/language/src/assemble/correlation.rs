//! How two variables, or two places, go together.

use super::change::as_typical;
use super::words::Words;
use super::{Assembler, Planner, sides};
use crate::lexicon::{Thing, Word};
use crate::phrases::{Name, Phrase, Term};
use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows};
use sonde_series::calendar::{Grain, Period};
use sonde_series::measures::Statistic;

/// The readings that are tried each way, unless the question says how far.
const USUAL_LAGS: usize = 48;

impl<'a> Planner<'a> {
    /// "Mean vibration for each 20 MW of load".
    pub(super) fn banded(&mut self, mut words: Words<'a>) -> Result<Rows> {
        let at = words.position(Word::Bands).unwrap_or_default();
        let named = words.positions(|phrase| phrase.is_subject());
        let width = (0..words.0.len())
            .find_map(|at| if let Term::Number(width) = words.term(at)? { Some((at, *width)) } else { None });
        let (&[measured, by], Some((number, width))) = (&named[..], width.filter(|(_, width)| *width > 0.0)) else {
            return Err(
                words.misfit(at, "Name two variables and a width, such as: mean vibration by load, in bands of 20.")
            );
        };
        let statistic = words.0.iter().enumerate().find_map(|(at, phrase)| match phrase.term {
            Term::Word(Word::Statistic(statistic)) => Some((at, RowStatistic::Summary(statistic))),
            Term::Word(Word::Median) => Some((at, RowStatistic::Percentile(0.5))),
            Term::Percentile(fraction) => Some((at, RowStatistic::Percentile(fraction))),
            _ => None,
        });
        let statistic = statistic
            .inspect(|(at, _)| words.spend(*at))
            .map_or(RowStatistic::Summary(Statistic::Mean), |(_, statistic)| statistic);
        words.spend(number);
        words.spend_all(|term| {
            matches!(
                term,
                Term::Word(
                    Word::Bands
                        | Word::Against
                        | Word::Each(_)
                        | Word::List
                        | Word::Change
                        | Word::Evolution
                        | Word::Correlation
                )
            )
        });
        let (mut of, mut bands) = (words.clone(), words);
        of.spend(by);
        of.spend_all(|term| matches!(term, Term::Unit(_)));
        bands.spend(measured);
        let [of, by] =
            [self.assemble(of, Assembler::readings)?, self.assemble(bands, Assembler::readings)?].map(Box::new);
        Ok(Rows::Banded { of, by, width, statistic })
    }

    pub(super) fn correlation(&mut self, mut words: Words<'a>) -> Result<Rows> {
        // "Are hot summers also dry?"
        if !words.any(|term| matches!(term, Term::Name(name) if name.is_subject())) {
            for phrase in &mut words.0 {
                if let Term::Adjective { quantity, .. } = phrase.term.clone() {
                    phrase.term = Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() }));
                }
            }
            if words.period().recurring() != Period::Always && !words.groups_by_time() {
                words.push(Word::Periodic(Grain::Year));
            }
        }
        let at = words.position(Word::Correlation).unwrap_or_default();
        let (mut subjects, height) = (sides::subjects(&words), words.position(Word::Elevation));
        subjects.extend(height.map(|at| vec![at]));
        let paired = sides::paired(&words);
        if paired.len() == 2 {
            subjects = paired;
        } else if subjects.len() == 1 {
            subjects = sides::locations(&words);
        }
        if subjects.len() != 2 {
            return Err(words.misfit(at, "Name two variables: correlation of temperature and precipitation."));
        }
        let is_gradient = words.has(Word::Gradient);
        if is_gradient && height.is_none() {
            return Err(words.misfit(at, "Ask for the lapse rate of one variable."));
        }
        let is_lagged = words.spend_word(Word::Lag);
        let longest_lag =
            words.0.iter().find_map(|phrase| if let Term::Length(length) = phrase.term { Some(length) } else { None });
        words.spend_all(|term| is_lagged && matches!(term, Term::Length(_)));
        let misfit = words.misfit(at, "Ask for the lag between the readings of two series.");
        // "One value per winter."
        if let Some(per) =
            words.position(Word::Each(false)).filter(|&per| matches!(words.term(per + 1), Some(Term::Time(_))))
        {
            words.spend_word(Word::Thing(Thing::Reading, false));
            words.set(per, Term::Word(Word::Periodic(Grain::Year)));
        }
        // "Across years."
        if let Some(years) = words
            .position(Word::Thing(Thing::Part(Grain::Year), true))
            .filter(|&years| words.is_text(years.saturating_sub(1), "across"))
        {
            words.set(
                years,
                Term::Word(if words.has(Word::Periodic(Grain::Year)) {
                    Word::Filler
                } else {
                    Word::Periodic(Grain::Year)
                }),
            );
        }
        words.spend_all(|term| {
            matches!(
                term,
                Term::Word(
                    Word::Gradient
                        | Word::Correlation
                        | Word::Between
                        | Word::List
                        | Word::Against
                        | Word::Degree(_)
                        | Word::HowMuch
                )
            )
        });
        // Sensors of one kind are not one area, so each has its own.
        let each_series = height.is_none()
            && (words.grouping(|thing| thing == Thing::Series).is_some()
                || sides::locations(&words).len() < 2 && self.is_of_fleet(&words));
        if each_series {
            words.spend_all(|term| matches!(term, Term::Word(Word::Thing(Thing::Series, true))));
            if words.grouping(|thing| thing == Thing::Series).is_none() {
                [Word::Each(true), Word::Thing(Thing::Series, false)].into_iter().for_each(|word| words.push(word));
            }
        }
        let mut by = Grouping { each_series, ..Grouping::default() };
        while let Some(each) = words.grouping(|thing| matches!(thing, Thing::Part(_))) {
            let thing = words.after(each).unwrap_or(each);
            by.per = words
                .word(thing)
                .and_then(|word| if let Word::Thing(Thing::Part(grain), _) = word { Some(grain) } else { None });
            [each, thing].into_iter().for_each(|at| words.spend(at));
        }
        let grain = (0..words.0.len()).find_map(|at| {
            if let Word::Periodic(grain) = words.word(at)? {
                Some(grain).filter(|grain| *grain != Grain::Day)
            } else {
                None
            }
        });
        // Summer totals and summer means are one a year.
        let is_summed = |own: &Vec<usize>| {
            own.iter().any(|&at| {
                matches!(words.word(at), Some(Word::Statistic(Statistic::Mean | Statistic::Total)))
                    || matches!(words.term(at.saturating_sub(1)), Some(Term::Time(_)))
            })
        };
        let is_seasonal = words.period().recurring() != Period::Always
            && subjects.iter().all(is_summed)
            && !words.has(Word::Periodic(Grain::Day));
        let counts = is_seasonal || words.any(|term| matches!(term, Term::Concept { .. } | Term::Index(_)));
        let is_weather = |phrase: &Phrase| matches!(&phrase.term, Term::Name(name) if name.quantity.is_some() && name.columns.is_empty());
        let is_daily = words.0.iter().any(is_weather) || words.has(Word::Periodic(Grain::Day));
        let mut side = |own: &Vec<usize>| {
            let mut side = words.clone();
            subjects.iter().flatten().filter(|at| !own.contains(at)).for_each(|&at| side.spend(at));
            if height.is_some() {
                side.push(Word::Each(true));
                side.push(Word::Thing(Thing::Series, false));
                if !side.has(Word::Elevation) {
                    // A slope of "annual rain" is that of a year's, but a correlation is the same for any number of years.
                    let is_summed = counts || side.any(|term| matches!(term, Term::Name(name) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount)));
                    match side.position(Word::Periodic(Grain::Year)).filter(|_| is_gradient && is_summed) {
                        Some(_) if side.has(Word::Statistic(Statistic::Mean)) => {}
                        Some(annual) => side.insert(annual, Word::Statistic(Statistic::Mean)),
                        None => _ = side.spend_word(Word::Periodic(Grain::Year)),
                    }
                    as_typical(&mut side);
                    return self.plain(side);
                }
                side.spend_all(|term| matches!(term, Term::Time(_)));
                return self.terrain(side);
            }
            if let Some(grain) = grain.or(counts.then_some(Grain::Year)) {
                if !side.groups_by_time() {
                    side.push(Word::PartByPart(grain));
                }
                return Ok(self.yearly(side)?.complete());
            }
            side.spend_all(|term| matches!(term, Term::Word(Word::Periodic(_))));
            if !side.0.iter().any(is_weather) {
                // The town is the weather's, where a plant is set against it.
                side.spend_all(|term| {
                    matches!(term, Term::Name(name) if name.place.is_some() && name.series.is_empty())
                        && words.0.iter().any(is_weather)
                });
                if is_daily {
                    side.push(Word::Periodic(Grain::Day));
                }
            }
            self.assemble(side, Assembler::readings)
        };
        let [of, with] = [side(&subjects[0])?, side(&subjects[1])?].map(Box::new);
        if !is_lagged {
            return Ok(Rows::Correlation { of, with, by, is_gradient });
        }
        let each = of
            .series()
            .cadence()
            .filter(|cadence| {
                by == Grouping::default() && of.parts().is_none() && with.series().cadence() == Some(*cadence)
            })
            .ok_or(misfit)?
            .length();
        Ok(Rows::BestLag { of, with, most: longest_lag.map_or(USUAL_LAGS, |length| (length / each) as usize) })
    }
}
