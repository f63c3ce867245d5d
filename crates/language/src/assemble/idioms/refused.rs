//! Idioms that would be misread as something simpler. They are marked, so that the question is refused.

use super::{is_amount, number};
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Term, WrittenUnit};
use sonde_series::calendar::{DAY, Grain, Period};
use sonde_series::measures::Statistic;

/// "The last ten years of the data" are not those before today. They are understood only where they are also given.
pub(super) fn end_of_the_data(words: &mut Words, at: usize) -> Option<()> {
    let is_relative = matches!(words.term(at)?, Term::Time(_));
    let is_relative = is_relative && ["last", "past"].iter().any(|word| words.0[at].text.to_lowercase().contains(word));
    (is_relative
        && words.is_text(at + 1, "of|in")
        && (at + 2..at + 4).any(|at| words.is_text(at, "data|dataset|data set|record|series|time series|table")))
    .then_some(())?;
    let is_given =
        words.times().iter().any(|(other, time)| *other != at && matches!(time.items[0], Period::Span { .. }));
    words.set(at, if is_given { Term::Break } else { Term::Unknown });
    Some(())
}

/// Days that meet a condition "in both Zurich and Basel" are not those of each, and no plan joins two places.
pub(super) fn in_both_places(words: &mut Words, at: usize) -> Option<()> {
    let is_place = matches!(words.term(words.after(at)?)?, Term::Name(name) if !name.is_subject());
    let has_condition = words.any(|term| matches!(term, Term::Threshold(..) | Term::Concept { .. }));
    (words.is_text(at, "both") && words.is_text(at.checked_sub(1)?, "in|at") && is_place && has_condition)
        .then(|| words.set(at, Term::Unknown))
}

/// "All six places" are not named, and are not the six best cells.
pub(super) fn unnamed_places(words: &mut Words, at: usize) -> Option<()> {
    let is_named = words.any(|term| matches!(term, Term::Name(name) if name.is_location()));
    number(words, at).filter(|_| {
        words.is_text(at + 1, "places|locations|areas") && words.is_text(at.saturating_sub(1), "all|the") && !is_named
    })?;
    (!words.is_text(at + 2, "with|that|where")).then(|| words.set(at, Term::Unknown))
}

/// When two things differ most is not the difference of their extremes, and no plan finds it.
pub(super) fn largest_gap(words: &mut Words, at: usize) -> Option<()> {
    let is_extreme = |at: usize| matches!(words.word(at), Some(Word::Extreme(_) | Word::Most(_)));
    let is_ranked = words.before(at).is_some_and(is_extreme)
        || words.before(words.0.len()).is_some_and(is_extreme)
        || words.any(|term| matches!(term, Term::Word(Word::Thing(Thing::Part(_) | Thing::Cycle(_), _))))
            && words.has(Word::List)
            && ((at..words.0.len())
                .any(|at| is_extreme(at) && words.after(at).is_none_or(|next| !words.0[next].is_subject()))
                || words.is_text(at + 1, "between") && (at.saturating_sub(4)..at).any(is_extreme));
    let is_over_time = words.any(|term| matches!(term, Term::Word(Word::Before(_) | Word::Baseline | Word::Anomaly)));
    (words.word(at)? == Word::Comparison
        && words.is_text(at, "gap|difference|differ|differed|contrast")
        && is_ranked
        && !is_over_time)
        .then(|| words.set(at, Term::Unknown))
}

/// The date on which degree days "reach 1000" needs a running sum, which no plan has.
pub(super) fn running_sum(words: &mut Words, at: usize) -> Option<()> {
    let asks_when = words.has(Word::When) || words.has(Word::Thing(Thing::Part(Grain::Day), false));
    (matches!((words.term(at)?, words.term(at + 1)?), (Term::Threshold(..), Term::Index(_))) && asks_when)
        .then(|| words.set(at, Term::Unknown))
}

/// "More than 50 mm within two days" is a sum, not a spell. Such sums overlap, so they are listed but not counted.
pub(super) fn sum_over_days(words: &mut Words, at: usize) -> Option<()> {
    let is_rain = |term: &Term| matches!(term, Term::Threshold(limits, _) if matches!(&limits[0].unit, Some(WrittenUnit::Known(unit)) if unit.symbol() == "mm"));
    let is_length = matches!(*words.term(at)?, Term::Length(length) if length > DAY);
    let is_summed = words.is_text(at.checked_sub(1)?, "within|in|over")
        || words.has(Word::Statistic(Statistic::Total))
        || words.0.get(at + 1).is_some_and(is_amount);
    (is_length
        && is_summed
        && !crate::assemble::moving::is_total_within(words, at)
        && words.any(is_rain)
        && !words.0[at].text.contains("consecutive")
        && !words.0[at].text.contains("row"))
    .then(|| words.set(at, Term::Unknown))
}

/// "In how many years was Zurich warmer than Athens?" compares year by year, and two places are joined only by day.
pub(super) fn years_warmer_than(words: &mut Words, at: usize) -> Option<()> {
    let is_asked = matches!(words.word(at.checked_sub(1)?)?, Word::HowMany | Word::List)
        && matches!(words.word(at)?, Word::Thing(Thing::Part(grain), true) if grain != Grain::Day);
    let is_place = |at: usize| matches!(words.term(at), Some(Term::Name(name)) if name.is_location());
    let is_against_place = words.position(Word::Than).and_then(|than| words.after(than)).is_some_and(is_place);
    (is_asked && is_against_place && !words.any(|term| matches!(term, Term::Threshold(..) | Term::Concept { .. })))
        .then(|| words.set(at, Term::Unknown))
}

/// "The trend of the trend" is not the trend.
pub(super) fn said_of_itself(words: &mut Words, at: usize) -> Option<()> {
    let word =
        words.word(at).filter(|word| matches!(word, Word::Trend | Word::Change | Word::Anomaly | Word::Correlation))?;
    let next = words.after(at).filter(|&next| words.word(next) == Some(word) && words.is_text(at + 1, "of|in"))?;
    words.0[next].text.eq_ignore_ascii_case(words.0[at].text).then(|| words.set(at, Term::Unknown))
}

/// "How many of the ten warmest years were after 2010?" ranks first and then narrows, which no plan does.
pub(super) fn how_many_of_the_best(words: &mut Words, at: usize) -> Option<()> {
    let number = words.after(at).filter(|&next| {
        words.word(at) == Some(Word::HowMany)
            && (number(words, next).is_some() || words.word(next) == Some(Word::Top(true)))
    })?;
    (number..number + 3)
        .any(|at| words.term(at).is_some_and(super::is_superlative))
        .then(|| words.set(at, Term::Unknown))
}

/// How long it takes to get from one level to another is not the time spent between them.
pub(super) fn time_taken(words: &mut Words, at: usize) -> Option<()> {
    (words.is_text(at, "take|took|takes")
        && words.has(Word::HowLong)
        && words.any(|term| matches!(term, Term::Threshold(..))))
    .then(|| words.set(at, Term::Unknown))
}
