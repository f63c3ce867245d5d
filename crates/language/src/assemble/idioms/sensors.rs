//! Idioms of readings that come every few minutes, from several hosts or gauges.

use sonde_series::calendar::{DAY, Grain, Period};

use sonde_series::measures::Statistic;

use super::is_superlative;
use crate::assemble::change::shifted;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Limit, Term};
use crate::time::TimePhrase;

/// "In 5-minute buckets", "every 10 minutes", "15-minute averages", "per minute".
pub(super) fn buckets(words: &mut Words, at: usize) -> Option<()> {
    let each = at.checked_sub(1).filter(|&each| matches!(words.word(each), Some(Word::Each(_))));
    let length = match *words.term(at)? {
        Term::Length(length) if length <= DAY => length,
        Term::Word(Word::Thing(Thing::Minute, false)) if each.is_some() => Grain::Minutes(1).longest(),
        _ => return None,
    };
    let is_ranked =
        words.any(|term| is_superlative(term) || matches!(term, Term::Threshold(..) | Term::Word(Word::Rolling)));
    let bands = words.neighbours(at).find(|&next| {
        words.word(next) == Some(Word::Bands) || !is_ranked && words.is_text(next, "intervals|windows|periods")
    });
    let is_statistic =
        !is_ranked && words.word(at + 1).is_some_and(|word| matches!(word, Word::Statistic(_))) && length < DAY;
    let grain = Grain::of_length(length).filter(|_| each.is_some() || bands.is_some() || is_statistic)?;
    each.into_iter().chain(bands).for_each(|at| words.spend(at));
    words.set(at, Term::Word(Word::PartByPart(grain)));
    Some(())
}

/// "The last 7 days against the previous 7 days".
pub(super) fn previous_period(words: &mut Words, at: usize) -> Option<()> {
    let Term::Time(time) = words.term(at)? else { return None };
    let is_previous = words.0[at].text.to_lowercase().starts_with("previous") || words.is_text(at + 1, "before");
    let span = time.items[0].hull();
    // "This January against last January".
    let is_last = words.0[at].text.to_lowercase().starts_with("last") && span.end - span.start > 27 * DAY;
    ((is_previous || is_last)
        && words.times().iter().any(|(other, earlier)| {
            *other != at
                && earlier.items[0].hull() == span
                && if is_previous {
                    *other < at
                } else {
                    !words.0[*other].text.contains(|letter: char| letter.is_ascii_digit()) && *other < at
                }
        }))
    .then_some(())?;
    words.set(
        at,
        Term::Time(TimePhrase::of(if is_previous {
            Period::from(2 * span.start - span.end + 1..span.start)
        } else {
            shifted(&span.into(), Grain::Year)
        })),
    );
    Some(())
}

/// "At all four stations" is at each. Their number says nothing more.
pub(super) fn all_of_them(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::Thing(Thing::Series, true)
        && words.is_text(at, "stations|gauges|gauging stations|hosts|servers|boxes|machines|nodes|sensors|sites"))
    .then_some(())?;
    let number = at.checked_sub(1).filter(|&number| super::number(words, number).is_some());
    let all = number.unwrap_or(at).checked_sub(1).filter(|&all| words.is_text(all, "all|the"))?;
    let is_counted = number.is_some() && !(at..words.0.len()).any(|at| words.is_text(at, "with|that|where|whose"));
    (is_counted || number.is_none()).then_some(())?;
    number.inspect(|&number| words.spend(number));
    let lead = (0..all).rfind(|&lead| !words.is_text(lead, "all|the|of"))?;
    if words.is_text(lead, "which") {
        words.set(at, Term::Word(Word::Thing(Thing::Series, false)));
        (lead + 1..at).for_each(|at| words.spend(at));
    }
    let is_pooled = words.has(Word::Together)
        || words.any(is_superlative)
        || words.is_text(lead, "across|over")
        || words.0.iter().any(|phrase| phrase.word() == Some(Word::Statistic(Statistic::Total)));
    let is_each = words.is_text(lead, "at|on|for") && !is_pooled || words.word(lead) == Some(Word::Comparison);
    is_each.then(|| words.set(all, Term::Word(Word::Each(true))))
}

/// "When the flow is above 300, against the rest of the time".
pub(super) fn otherwise(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::Otherwise).then_some(())?;
    let [only] = words.positions(|phrase| matches!(phrase.term, Term::Threshold(..)))[..] else { return None };
    let Term::Threshold(limits, implied) = words.term(only)?.clone() else { return None };
    let [limit] = &limits[..] else { return None };
    (only..at).any(|at| matches!(words.word(at), Some(Word::Against | Word::Than))).then_some(())?;
    words.set(at, Term::Threshold(vec![Limit { comparison: limit.comparison.negated(), ..limit.clone() }], implied));
    Some(())
}

/// "Last night between 2 and 4" gives hours, and not values.
pub(super) fn bare_hours(words: &mut Words, at: usize) -> Option<()> {
    let Term::Threshold(limits, _) = words.term(at)? else { return None };
    let is_hour =
        |limit: &Limit| limit.unit.is_none() && limit.value.fract() == 0.0 && (0.0..=12.0).contains(&limit.value);
    let [from, until] = &limits[..] else { return None };
    let Term::Time(part) = words.term(
        words.before(at).filter(|&before| matches!(words.term(before), Some(Term::Time(_)))).or(words.after(at))?,
    )?
    else {
        return None;
    };
    (is_hour(from) && is_hour(until) && part.loosely.is_some()).then_some(())?;
    let hull = part.items[0].hull();
    let seconds = |limit: &Limit, offset: u32| (limit.value as u32 + offset) * 3600;
    let mut hours = [0, 12]
        .into_iter()
        .map(|offset| Period::Clock(seconds(from, offset), (seconds(until, offset) + 1).min(86_400)));
    let within = hours.find(|hours| part.is_dated() && !hours.spans(&hull).is_empty());
    words.set(at, within.map_or(Term::Unknown, |hours| Term::Time(TimePhrase::of(hours))));
    Some(())
}

/// "Is db-1 higher than db-2?" has no threshold.
pub(super) fn higher_than_another(words: &mut Words, at: usize) -> Option<()> {
    let Word::Compare(comparison) = words.word(at)? else { return None };
    let kind = |at: usize| words.term(at).and_then(Term::role).filter(|role| ["location", "time"].contains(role));
    let next = kind(words.after(at)?)?;
    let is_dated = |at: usize| !matches!(words.term(at), Some(Term::Time(time)) if time.items[0].hull().end - time.items[0].hull().start > Grain::Year.longest());
    let has_first = (0..at).any(|earlier| kind(earlier) == Some(next)) && is_dated(words.after(at)?);
    (words.0[at].text.ends_with("than") && has_first && !words.has(Word::Baseline) && !words.has(Word::First(false)))
        .then_some(())?;
    words.set(at, Term::Word(Word::Than));
    words.insert(at, Word::More(comparison.wants_high()?));
    Some(())
}
