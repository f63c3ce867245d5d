//! What is left to ask of each side of a comparison.

use sonde_series::calendar::Grain;
use sonde_series::measures::Statistic;

use super::finders::is_operation;
use crate::assemble::change;
use crate::assemble::words::Words;
use crate::lexicon::Word;
use crate::phrases::{Name, Phrase, Term};
use crate::vocabulary::Form;

/// The "annual rainfall" of one of two periods is that of its usual year.
pub(super) fn usual_year(words: &mut Words) {
    let hull = words.period().hull();
    let is_outer = |at: &usize| words.before(*at).is_none_or(|before| !is_operation(&words.0[before]));
    let is_one_number = hull.end - hull.start > 2 * Grain::Year.longest()
        && !words.has(Word::Trend)
        && !words.has(Word::Warming)
        && words.grouping(|_| true).is_none();
    if let Some(at) = words.position(Word::Periodic(Grain::Year)).filter(is_outer).filter(|_| is_one_number) {
        words.insert(at, Word::Statistic(Statistic::Mean));
    }
}

/// "Wetter" asks for the total and "warmer" for the mean, and the words that only say to compare are spent.
pub(super) fn without_comparing(mut words: Words, is_ranking: bool) -> Words {
    // "Which is warmer, by annual mean temperature?" wants one answer, not one a year.
    let is_comparative =
        words.any(|term| matches!(term, Term::Adjective { form: Form::Comparative, .. } | Term::Word(Word::More(_))));
    let is_level = |at: usize| matches!(words.term(at), Some(Term::Name(name)) if name.quantity.as_ref().is_some_and(|quantity| !quantity.is_amount));
    let annual = words
        .position(Word::Periodic(Grain::Year))
        .filter(|&at| words.word(at + 1) == Some(Word::Statistic(Statistic::Mean)) && is_level(at + 2));
    annual
        .filter(|_| (is_comparative || is_ranking) && !words.has(Word::Trend) && !words.has(Word::Warming))
        .inspect(|&at| words.spend(at));
    if is_comparative
        && !(0..words.0.len()).any(|at| words.is_text(at, "record|on record|absolute|ever|all time|all-time"))
    {
        change::as_typical(&mut words);
    }
    let mut is_compared = words.spend_all(|term| {
        matches!(
            term,
            Term::Word(Word::More(_) | Word::Than | Word::Comparison | Word::Against | Word::Change | Word::Ratio)
        )
    });
    for at in 0..words.0.len() {
        match words.0[at].term.clone() {
            Term::Adjective { quantity, form, .. }
                if form == Form::Comparative || form == Form::Superlative && is_ranking =>
            {
                let is_named = words.any(|term| matches!(term, Term::Name(name) if name.is_subject()));
                words.set(
                    at,
                    if is_named {
                        Term::Word(Word::Filler)
                    } else {
                        Term::Name(Box::new(Name { quantity: Some(quantity), ..Name::default() }))
                    },
                );
                is_compared = true;
                // "The hotter month".
                if form == Form::Comparative && matches!(words.word(at + 1), Some(Word::Thing(_, false))) {
                    words.spend(at + 1);
                }
            }
            Term::Word(Word::Or) if !words.any(|term| matches!(term, Term::Threshold(..))) => words.spend(at),
            Term::Word(Word::Between | Word::Evolution | Word::SortOfPlace(_) | Word::Sort | Word::Descending(_))
                if is_ranking || !words.has(Word::Evolution) && !words.has(Word::Sort) =>
            {
                words.spend(at)
            }
            Term::Word(Word::Thing(_, false))
                if words.before(at).is_some_and(|which| words.is_text(which, "which")) && is_ranking =>
            {
                words.spend(at)
            }
            Term::Word(Word::Where) if at == 0 && is_ranking => words.spend(at),
            // "Which had the highest mean", "which had the most rain".
            Term::Word(Word::Most(_) | Word::Extreme(_))
                if is_ranking
                    && (words.is_text(at, "most|least|fewest")
                        || words.after(at).is_some_and(|next| {
                            matches!(
                                words.word(next),
                                Some(
                                    Word::Statistic(Statistic::Mean | Statistic::Total)
                                        | Word::HowMany
                                        | Word::Periodic(_)
                                )
                            )
                        })) =>
            {
                words.spend(at);
                is_compared = true;
            }
            _ => {}
        }
    }
    if is_compared || is_ranking {
        words.spend_word(Word::List);
        words.spend_all(|term| *term == Term::Word(Word::Reach) && is_comparative);
        words.spend_word(Word::HowMuch);
        if !words.any(|term| {
            matches!(
                term,
                Term::Concept { .. }
                    | Term::Shape(_)
                    | Term::Threshold(..)
                    | Term::Word(Word::Anomaly | Word::Trend | Word::Elevation | Word::LandCover)
            )
        }) && words.0.iter().any(Phrase::is_subject)
        {
            // Periods may differ in length, so many years of rain are compared by their usual year.
            let hull = words.period().hull();
            let is_plain = !words.groups_by_time()
                && !words.0.iter().any(is_operation)
                && !words.any(|term| matches!(term, Term::Word(Word::Periodic(_) | Word::OnAverage)));
            let rain = words.0.iter().position(|phrase| matches!(&phrase.term, Term::Name(name) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount)));
            match rain.filter(|_| is_plain && hull.end - hull.start > 2 * Grain::Year.longest()) {
                Some(rain) => [Word::Periodic(Grain::Year), Word::Statistic(Statistic::Mean)]
                    .into_iter()
                    .for_each(|word| words.insert(rain, word)),
                None => words.push(Word::HowMuch),
            }
        }
    }
    words
}
