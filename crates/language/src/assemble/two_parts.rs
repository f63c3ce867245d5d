//! "How many heat waves were there, and which was the longest?" is two questions about one thing.

use super::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Phrase, Term};
use crate::vocabulary::Form;

type Kind = fn(&Phrase) -> bool;

/// What the second question takes from the first, unless it has its own.
const SHARED: [Kind; 4] = [
    |phrase| phrase.is_subject() && !matches!(phrase.term, Term::Adjective { .. }),
    |phrase| matches!(phrase.term, Term::Threshold(..) | Term::Lasting(_)),
    |phrase| matches!(phrase.term, Term::Cover(_)) || matches!(&phrase.term, Term::Name(name) if !name.is_subject()),
    |phrase| matches!(phrase.term, Term::Time(_)),
];

fn measures(phrase: &Phrase) -> bool {
    phrase.term.role() == Some("statistic")
        || matches!(
            phrase.term,
            Term::Adjective { form: Form::Superlative, .. }
                | Term::Word(Word::Longest(_) | Word::Change | Word::Evolution | Word::Trend)
        )
}

/// None where the second part only asks for what the first one's rows say anyway, such as when.
pub(super) fn split<'q>(words: &Words<'q>) -> Option<[Words<'q>; 2]> {
    let starts = |at: &usize| {
        words.is_text(at - 1, "and")
            && (words.is_text(*at, "what|whats|which|how|when")
                || matches!(words.word(*at), Some(Word::HowMany | Word::HowMuch | Word::HowLong)))
    };
    let at =
        (2..words.0.len()).find(starts).filter(|_| !words.any(|term| matches!(term, Term::Word(Word::Motif(_)))))?;
    let (mut first, mut second) = (Words(words.0[..at - 1].to_vec()), Words(words.0[at..].to_vec()));
    first.0.iter().any(|phrase| phrase.is_subject() || matches!(phrase.term, Term::Threshold(..))).then_some(())?;
    let is_against_normal = |phrase: &Phrase| {
        matches!(phrase.word(), Some(Word::Baseline | Word::Comparison | Word::Against | Word::HowMuch | Word::List))
            || phrase.term.role().is_none()
    };
    if second.has(Word::Baseline) && second.0.iter().all(is_against_normal) && !first.has(Word::Baseline) {
        let mut anomaly = first.clone();
        anomaly.push(Word::Anomaly);
        return Some([first, anomaly]);
    }
    let is_new = |phrase: &Phrase| {
        (measures(phrase) || SHARED[0](phrase) && first.0.iter().any(SHARED[0]))
            && first.0.iter().all(|earlier| earlier.term != phrase.term)
    };
    let has_own_condition = second.0.iter().any(SHARED[1]) && first.0.iter().any(SHARED[1]);
    (has_own_condition || second.0.iter().any(is_new)).then_some(())?;
    // The place and the period may come at the very end.
    let missing: Vec<Kind> = SHARED[2..].iter().copied().filter(|kind| !first.0.iter().any(kind)).collect();
    first.0.extend(second.0.iter().filter(|phrase| missing.iter().any(|kind| kind(phrase))).cloned());
    let has_own_subject = second.0.iter().any(Phrase::is_subject);
    // "When was it above 7, and what was the load?" is about those times.
    if has_own_subject && first.0.iter().any(SHARED[1]) && !second.0.iter().any(SHARED[1]) {
        if !second.0.iter().any(measures) {
            second.insert(1, Word::Thing(Thing::Reading, true));
        }
        second.push(Word::When);
        second.0.extend(first.0.iter().filter(|phrase| SHARED[0](phrase) || SHARED[1](phrase)).cloned());
    }
    let lacks: Vec<Kind> = SHARED
        .into_iter()
        .skip(if has_own_subject { 2 } else { 0 })
        .filter(|kind| !second.0.iter().any(kind))
        .collect();
    for phrase in first.0.iter().filter(|phrase| lacks.iter().any(|kind| kind(phrase))) {
        second.0.push(match phrase.term.clone() {
            Term::Concept { concept, as_spell, .. } => {
                phrase.implying(Term::Concept { concept, as_spell, plural: false })
            }
            _ => phrase.clone(),
        });
    }
    // What else the first one says may apply to the second, or may not.
    let is_complete = has_own_subject
        || !first.0.iter().any(|phrase| {
            phrase.term.role() == Some("grouping")
                && !second
                    .0
                    .iter()
                    .any(|phrase| matches!(phrase.word(), Some(Word::Change | Word::Evolution | Word::Trend)))
                || matches!(phrase.term, Term::Adjective { .. } | Term::Length(_))
        });
    if !is_complete {
        second.set(0, Term::Unknown);
    }
    Some([first, second])
}
