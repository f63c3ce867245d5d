//! Words that add nothing, or only take their sense from their neighbours.

use super::{MEAN, is_amount, is_superlative, is_temperature};
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use sonde_ground::ontology::Index;
use sonde_plan::Area;
use sonde_series::Comparison;
use sonde_series::calendar::Grain;
use sonde_series::measures::Statistic;

/// "How many consecutive days at most".
pub(super) fn at_most(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::Compare(Comparison::AtMost) && words.has(Word::InARow) && words.has(Word::HowMany))
        .then(|| words.spend(at))
}

/// "At 46.2 N, 7.4 E in Valais" is one point.
pub(super) fn point_in_place(words: &mut Words, at: usize) -> Option<()> {
    let area = |at| if let Term::Name(name) = words.term(at)? { Some(&name.place.as_ref()?.area) } else { None };
    let next =
        words.after(at).filter(|&next| area(next).is_some() && (at..next).any(|at| words.is_text(at, "in|(")))?;
    matches!(area(at)?, Area::Point(_)).then(|| words.spend(next))
}

/// Words that add nothing where they stand: "total rain averaged over the cells", "reaching 30 or more",
/// "lowlands (below 300 m)", "..., all years".
pub(super) fn said_twice(words: &mut Words, at: usize) -> Option<()> {
    let is_threshold = |at: usize| matches!(words.term(at), Some(Term::Threshold(..)));
    let is_area = |at: usize| match words.term(at) {
        Some(Term::Name(name)) => name.place.is_some() && !name.is_subject(),
        term => matches!(term, Some(Term::Cover(_) | Term::Word(Word::Thing(Thing::Series, true)))),
    };
    let adds_nothing = match words.word(at)? {
        MEAN => {
            words.is_text(at, "averaged|average|mean")
                && words.is_text(at + 1, "over|across|of")
                && is_area(words.after(at)?)
                && words.0[..at].iter().any(|phrase| {
                    phrase.word() == Some(Word::Statistic(Statistic::Total))
                        || words.is_text(at, "averaged")
                            && matches!(phrase.term, Term::Concept { .. } | Term::Threshold(..))
                })
        }
        Word::OrBeyond(comparison) => {
            matches!(words.term(at.checked_sub(1)?)?, Term::Threshold(limits, _) if limits[0].comparison == comparison)
        }
        Word::Thing(Thing::Part(Grain::Day), true) if words.is_text(at.checked_sub(1)?, "in") => {
            words.word(at + 1) == Some(Word::Each(false))
        }
        Word::Degrees => words.is_text(at.checked_sub(1)?, "in") && words.0.iter().any(is_temperature),
        // "The maximum number of consecutive dry days".
        Word::Statistic(Statistic::Max) => {
            words.word(at + 1) == Some(Word::HowMany)
                && matches!(words.term(at + 2)?, Term::Index(concept) if concept.index == Some(Index::LongestSpell))
        }
        Word::Thing(Thing::Part(Grain::Year), false) if words.is_text(at.checked_sub(1)?, "the") => {
            words.0.get(at + 1)?.text.parse::<u16>().is_ok()
        }
        // "In what month and year".
        Word::Thing(Thing::Part(Grain::Year), false) => {
            let link = at.checked_sub(1 + usize::from(words.is_text(at.checked_sub(1)?, "which|what")))?;
            words.is_text(link, if link + 1 == at { "and" } else { "and|of|in" })
                && words.is_text(link.checked_sub(2)?, "which|what")
                && words.is_text(link - 1, "month|day|date|season")
        }
        Word::Thing(Thing::Part(Grain::Day), false) => {
            words.word(at.checked_sub(1)?) == Some(MEAN) && words.is_text(at.checked_sub(2)?, "a|an")
        }
        // "How long did it last?"
        Word::First(false) => {
            words.is_text(at, "last")
                && (0..at).any(|at| words.is_text(at, "did|does|do"))
                && !words.is_text(at - 1, "the|it")
                && (words.has(Word::HowLong) || words.has(Word::Longest(true)))
        }
        // "Without rain (under 1 mm)".
        Word::Not => {
            words.0.get(at + 1).is_some_and(is_amount)
                && words.is_text(at + 2, "(")
                && matches!(words.term(at + 3), Some(Term::Threshold(limits, _)) if limits[0].comparison.wants_high() == Some(false))
        }
        Word::Relief => is_threshold(words.after(at)?),
        Word::Thing(Thing::Part(Grain::Year), true) => {
            let all = at.checked_sub(1 + usize::from(words.is_text(at.checked_sub(1)?, "the")))?;
            let is_followed = words.has(Word::Evolution) || words.has(Word::Trend);
            (words.is_text(all, "over all")
                || (words.is_text(all.checked_sub(1)?, ",|over|across") || is_followed) && words.is_text(all, "all"))
                && !words.any(is_superlative)
        }
        _ => false,
    };
    adds_nothing.then(|| words.spend(at))
}

/// Words whose sense their neighbours settle: "over forest and over pasture", "frost days a year",
/// "correlated from year to year".
pub(super) fn by_neighbours(words: &mut Words, at: usize) -> Option<()> {
    let before = at.checked_sub(1)?;
    let is_counted = matches!(
        words.term(before)?,
        Term::Concept { plural: true, .. } | Term::Threshold(..) | Term::Word(Word::Thing(_, true))
    ) || is_amount(&words.0[before]);
    let word = match (words.word(at)?, words.term(at + 1)) {
        (Word::OrBeyond(_), Some(Term::Cover(_))) if words.is_text(at, "and over") => Word::And,
        (Word::Filler, Some(Term::Word(Word::Thing(Thing::Part(Grain::Year | Grain::Month), false))))
            if words.is_text(at, "a") && is_counted =>
        {
            Word::Each(false)
        }
        (Word::Before(grain), _) if words.has(Word::Correlation) && words.0[at].text.contains(" to ") => {
            Word::Periodic(grain)
        }
        _ => return None,
    };
    words.set(at, Term::Word(word));
    Some(())
}

/// Means, totals and counts are of the area anyway. Extremes and thresholds are of single cells unless this is said.
pub(super) fn area_mean(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::AreaMean
        && !words.any(|term| matches!(term, Term::Threshold(..) | Term::Concept { .. })))
    .then_some(())?;
    let is_of_cells = words.any(|term| {
        is_superlative(term)
            || matches!(
                term,
                Term::Percentile(_)
                    | Term::Word(Word::Median | Word::Statistic(Statistic::Max | Statistic::Min | Statistic::Stddev))
            )
    });
    let is_averaged = words.any(|term| matches!(term, Term::Index(_) | Term::Word(MEAN | Word::Statistic(Statistic::Total))) || matches!(term, Term::Word(Word::Periodic(grain) | Word::Thing(Thing::Part(grain), _)) if *grain != Grain::Day));
    if words.is_text(at, "averaged over the cells") && words.any(|term| matches!(term, Term::Index(_))) {
        return None;
    }
    words.set(at, Term::Word(if is_of_cells && !is_averaged { MEAN } else { Word::Filler }));
    Some(())
}
