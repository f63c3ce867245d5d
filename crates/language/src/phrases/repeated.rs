//! Parts of the year that also stand for their years.

use sonde_series::calendar::{Grain, Period};
use sonde_series::measures::Statistic;

use super::{Phrase, Term};
use crate::lexicon::{Thing, Word};
use crate::time::TimePhrase;
use crate::vocabulary::Form;

/// In "the wettest July" and "which winters had frost", the name of a part of the year also says what is ranked or
/// listed: the years, within that part. In "average July rainfall" it says what is averaged.
pub(super) fn name_repeated_parts(phrases: &mut Vec<Phrase>) {
    let is_yearly = |time: &TimePhrase| {
        !time.each && !time.excluded && matches!(time.items[..], [Period::Days(..) | Period::Weeks(..)])
    };
    let Some(at) = phrases.iter().position(|phrase| matches!(&phrase.term, Term::Time(time) if is_yearly(time))) else {
        return;
    };
    // "Rank Thessaly's springs".
    let is_owner = |phrase: &Phrase| {
        phrases[at].text.ends_with('s')
            && (phrase.text == "'" || matches!(&phrase.term, Term::Name(name) if !name.is_subject()))
    };
    let before = phrases[..at]
        .iter()
        .rev()
        .find(|phrase| !matches!(phrase.term, Term::Number(_) | Term::Word(Word::Filler)) && !is_owner(phrase));
    let years =
        Word::Thing(Thing::Part(Grain::Year), phrases[at].text.ends_with('s') && !phrases[at].text.ends_with("mas"));
    // "The five summers with the least rain".
    let is_counted = phrases[at].text.ends_with('s') && at > 0 && matches!(phrases[at - 1].term, Term::Number(_))
        || phrases.get(at + 1).is_some_and(|next| ["with", "that"].contains(&next.text))
            && (at == 0
                || phrases[at - 1].word() == Some(Word::Filler)
                    && (at == 1 || phrases[at - 2].word() != Some(Word::Preposition)));
    let word = match (before.map(|phrase| &phrase.term), phrases.get(at + 1).map(|phrase| &phrase.term)) {
        (
            Some(Term::Word(Word::Statistic(Statistic::Mean) | Word::Extreme(_) | Word::Median)),
            Some(Term::Name(name)),
        ) if name.quantity.as_ref().is_some_and(|quantity| quantity.is_amount) => Word::Periodic(Grain::Year),
        (_, Some(Term::Name(name))) if name.is_subject() => return,
        (_, Some(Term::Word(Word::Thing(..) | Word::Statistic(_) | Word::Periodic(_)) | Term::Concept { .. })) => {
            return;
        }
        (
            Some(Term::Adjective { form: Form::Superlative, .. } | Term::Word(Word::List | Word::HowMany | Word::Sort)),
            _,
        ) => years,
        _ if is_counted => years,
        (Some(Term::Adjective { .. }), _) if matches!(phrases[at.saturating_sub(2)].word(), Some(Word::Most(_))) => {
            years
        }
        _ => return,
    };
    phrases.insert(at, Phrase { term: Term::Word(word), ..phrases[at].clone() });
}
