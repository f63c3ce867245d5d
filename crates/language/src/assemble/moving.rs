//! Moving means and running totals of years, months or days.

use sonde_error::Result;
use sonde_plan::{Grouping, Rows, Threshold};
use sonde_series::calendar::{DAY, Grain};
use sonde_series::measures::Statistic;

use super::Planner;
use super::base::order_of;
use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Name, Term, WrittenUnit};
use crate::vocabulary::Form;

const TOTAL: Word = Word::Statistic(Statistic::Total);

/// So many parts of the calendar, or all so far.
pub(super) struct Moving {
    phrases: std::ops::RangeInclusive<usize>,
    parts: Option<u32>,
    grain: Grain,
}

fn is_amount(term: &Term) -> bool {
    match term {
        Term::Name(name) => name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount),
        term => matches!(term, Term::Adjective { quantity, .. } if quantity.is_amount),
    }
}

fn superlative(words: &Words) -> Option<(usize, bool)> {
    (0..words.0.len()).find_map(|at| match words.term(at)? {
        Term::Adjective { high, form: Form::Superlative, .. } | Term::Word(Word::Extreme(high) | Word::Most(high)) => {
            Some((at, *high))
        }
        _ => None,
    })
}

pub(super) fn is_total_within(words: &Words, at: usize) -> bool {
    let limits = words.positions(|phrase| matches!(&phrase.term, Term::Threshold(..)));
    let is_rain = matches!(limits[..], [only] if matches!(words.term(only), Some(Term::Threshold(limits, _)) if matches!(&limits[..], [Limit { unit: Some(WrittenUnit::Known(unit)), .. }] if unit.symbol() == "mm")));
    is_rain
        && at > 0
        && words.is_text(at - 1, "within|in|over|across")
        && superlative(words).is_none()
        && !words.groups_by_time()
        && !words.any(|term| matches!(term, Term::Word(Word::HowMany | Word::HowOften | Word::First(_) | Word::Share)))
}

/// "5-year moving average", "the warmest 10-year period", "cumulative rain day by day".
pub(super) fn asked(words: &Words) -> Option<Moving> {
    let by_part = (0..words.0.len())
        .find_map(|at| if let Word::PartByPart(grain) = words.word(at)? { Some(grain) } else { None });
    if let Some(at) = words.position(TOTAL).filter(|&at| {
        words.is_text(at, "cumulative|accumulated")
            && by_part.is_some_and(|grain| grain.longest() < Grain::Year.longest())
            || words.is_text(at.saturating_sub(1), "running")
                && !words.any(|term| matches!(term, Term::Length(_) | Term::Number(_)))
    }) {
        return Some(Moving { phrases: at..=at, parts: None, grain: by_part.unwrap_or(Grain::Day) });
    }
    let is_rolling = words.has(Word::Rolling);
    (0..words.0.len()).find_map(|at| match *words.term(at)? {
        // The best stretch of days slides reading by reading, and is a measure of its own.
        // "More than 50 mm within two days".
        Term::Length(length) if length > DAY && length % DAY == 0 && is_total_within(words, at) => {
            Some(Moving { phrases: at..=at, parts: Some((length / DAY) as u32), grain: Grain::Day })
        }
        Term::Length(length) if is_rolling && length % DAY == 0 && superlative(words).is_none() => {
            let months = words.0[at].text.to_lowercase().contains("month");
            let parts = (length / DAY / if months { 30 } else { 1 }) as u32;
            Some(Moving { phrases: at..=at, parts: Some(parts), grain: if months { Grain::Month } else { Grain::Day } })
        }
        Term::Number(count @ 2.0..1000.0) if count.fract() == 0.0 => {
            let in_a_row = words.after(at).filter(|&next| words.word(next) == Some(Word::InARow));
            let unit = words.after(in_a_row.unwrap_or(at))?;
            let Word::Thing(Thing::Part(grain @ (Grain::Year | Grain::Month)), plural) = words.word(unit)? else {
                return None;
            };
            let is_stretch =
                in_a_row.is_some() || !plural && matches!(words.word(unit + 1), Some(Word::Thing(Thing::Spell, false)));
            let has_condition =
                words.any(|term| matches!(term, Term::Threshold(..) | Term::Concept { plural: false, .. }));
            (is_rolling || is_stretch && superlative(words).is_some() && !has_condition).then_some(Moving {
                phrases: at..=unit,
                parts: Some(count as u32),
                grain,
            })
        }
        _ => None,
    })
}

impl<'a> Planner<'a> {
    pub(super) fn moving(&mut self, mut words: Words<'a>, Moving { phrases, parts, grain }: Moving) -> Result<Rows> {
        let first = *phrases.start();
        let mut least = None;
        if is_total_within(&words, first)
            && let Some(at) = words.0.iter().position(|phrase| matches!(phrase.term, Term::Threshold(..)))
        {
            if let Term::Threshold(limits, _) = &words.0[at].term {
                least = Some(Threshold { comparison: limits[0].comparison, value: limits[0].value });
            }
            let rain = self.vocabulary.ontology.variable("tp").filter(|_| !words.any(is_amount));
            words.set(at, rain.map_or(Term::Word(Word::Filler), |rain| Term::of_variable(rain)));
            words.spend_all(|term| {
                matches!(term, Term::Word(Word::When | Word::Cross(_) | Word::Thing(Thing::Occasion | Thing::Spell, _)))
            });
        }
        let own = words.position(Word::Rolling).into_iter().chain([*phrases.end()]).filter_map(|at| words.after(at));
        let own = own
            .filter(|_| parts.is_some())
            .find(|&at| matches!(words.word(at), Some(Word::Statistic(Statistic::Mean | Statistic::Total))));
        let adds_up = parts.is_none()
            || own.map_or(!words.has(Word::Rolling) && words.any(is_amount), |at| words.word(at) == Some(TOTAL));
        own.into_iter().chain(phrases).for_each(|at| words.spend(at));
        words.spend_all(|term| {
            matches!(term, Term::Word(Word::Rolling | Word::Evolution | Word::Thing(Thing::Spell, false)))
        });
        let best = superlative(&words).filter(|_| parts.is_some());
        if let Some((at, _)) = best {
            let is_named =
                words.0.iter().any(|phrase| phrase.is_subject() && !matches!(phrase.term, Term::Adjective { .. }));
            match words.0[at].term.clone() {
                Term::Adjective { quantity, .. } if !is_named => {
                    words.set(at, Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() })))
                }
                _ => words.spend(at),
            }
            words.spend_word(Word::When);
        }
        if !words.groups_by_time() {
            words.push(Word::PartByPart(grain));
        }
        let misfit = words.misfit(first, "Ask for it of one number for each year, month or day.");
        let rows = self.yearly(words)?;
        let fits = rows.parts().is_some_and(|own| own.noun() == grain.noun());
        if !fits || rows.is_list() || rows.is_a_date() || adds_up && !rows.counts() && !rows.series().pick().is_amount {
            return Err(misfit);
        }
        let rows = Rows::Moving { of: Box::new(if parts.is_some() { rows.complete() } else { rows }), parts, adds_up };
        let rows = least.into_iter().fold(rows, |rows, threshold| Rows::Filter { of: Box::new(rows), threshold });
        Ok(best.map_or(rows.clone(), |(_, high)| rows.rank(order_of(high), Some(1), Grouping::default())))
    }
}
