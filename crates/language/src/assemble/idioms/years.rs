//! Idioms of change across the years, and of kinds of year.

use super::{MEAN, is_amount, is_superlative};
use crate::assemble::change::is_years;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::time::TimePhrase;
use sonde_series::calendar::{ALL_TIME, Grain, Period, month_start, year_of};

/// "Is it rising?", with no threshold to rise above, asks for the trend.
pub(super) fn rising(words: &mut Words, at: usize) -> Option<()> {
    let Word::Cross(Some(up)) = words.word(at)? else { return None };
    let hull = words.period().hull();
    let is_plain = !words.any(|term| {
        is_superlative(term)
            || matches!(
                term,
                Term::Threshold(..)
                    | Term::Length(_)
                    | Term::Word(Word::When | Word::Before(_) | Word::HowMany | Word::Compare(_) | Word::Freezing)
            )
    });
    let may_be_rain = !up && words.0.iter().any(is_amount) && !words.is_text(at, "falling|dropping");
    let is_snow = !up
        && words.0.iter().any(|phrase| phrase.text.to_lowercase().starts_with("snow"))
        && words.0[at].text.starts_with('f');
    let is_of_sensor =
        words.any(|term| matches!(term, Term::Name(name) if name.is_subject() && name.quantity.is_none()));
    let is_asked = words.is_text(at, "rising|falling|dropping|risen|fallen|climbing")
        || (0..at).any(|at| words.is_text(at, "did|does|do|has|have"));
    (is_plain
        && is_asked
        && !may_be_rain
        && !is_snow
        && (hull.end - hull.start > 3 * Grain::Year.longest()
            || is_of_sensor && words.is_text(at, "rising|falling|dropping|climbing")))
    .then(|| words.set(at, Term::Word(Word::Trend)))
}

/// "Where did it increase the most from 1991-2000 to 2011-2020?" ranks the cells by their anomaly.
pub(super) fn changed_the_most(words: &mut Words, at: usize) -> Option<()> {
    let falls =
        ["decrease", "decline", "drop", "cool"].iter().any(|verb| words.0[at].text.to_lowercase().starts_with(verb));
    let rises = ["increase", "warm", "change"].iter().any(|verb| words.0[at].text.to_lowercase().starts_with(verb));
    let is_of_cells = words.has(Word::Where)
        || words.any(|term| matches!(term, Term::Word(Word::Thing(Thing::Series, _) | Word::SortOfPlace(false))));
    let is_ranked = is_of_cells && (words.any(is_superlative) || words.has(Word::Sort));
    let is_between = words.times().iter().any(|(at, time)| {
        time.ends.is_some() || words.0[*at].text.starts_with("between") || words.0[*at].text.starts_with("from")
    });
    let is_warming = is_between && (words.word(at)? == Word::Warming || words.has(Word::ElevationBand));
    (matches!(words.word(at)?, Word::Comparison | Word::Change | Word::Warming | Word::Trend)
        && (falls || rises)
        && (is_ranked || is_warming))
        .then_some(())?;
    let periods: Vec<(usize, Period)> = (words.times().into_iter())
        .flat_map(|(at, time)| {
            time.ends.as_ref().map_or(&time.items[..], |ends| &ends[..]).iter().map(move |period| (at, period.clone()))
        })
        .filter(|(_, period)| is_years(period))
        .collect();
    let [(first, before), (second, after)] = &periods[..] else { return None };
    words.spend(*first);
    words.set(*second, Term::Time(TimePhrase::of(after.clone())));
    words.set(at, Term::Word(Word::Anomaly));
    words.spend_word(Word::Between);
    words.0.push(words.0[*first].implying(Term::Base(before.clone())));
    falls.then(|| words.push(Word::Sign(false)))
}

/// "The second half of the record" is not July to December. It is understood only where its years are also given.
pub(super) fn half_of_the_record(words: &mut Words, at: usize) -> Option<()> {
    let is_half = matches!(words.term(at)?, Term::Time(_)) && words.0[at].text.to_lowercase().contains("half");
    let is_of_record = words.is_text(at + 1, "of")
        && (at + 2..at + 4).any(|at| words.is_text(at, "record|data|dataset|period|series|time series|study period"));
    let is_dated = |at: usize| matches!(words.term(at), Some(Term::Time(time)) if is_years(&time.items[0]));
    (is_half && (is_of_record || words.is_text(at + 1, "(") && is_dated(at + 2))).then_some(())?;
    let is_given = words.times().iter().filter(|(at, _)| is_dated(*at)).count() > 1;
    words.set(at, if is_given { Term::Break } else { Term::Unknown });
    for other in 0..words.0.len() {
        let is_other_half = matches!(words.term(other), Some(Term::Ordinal(2) | Term::Word(Word::First(_))))
            && words.is_text(other + 1, "(");
        if is_other_half || other > at && other < at + 4 && words.is_text(other, "period") {
            words.spend(other);
        }
    }
    Some(())
}

/// "Interannual variability" is the spread of the yearly values.
pub(super) fn interannual(words: &mut Words, at: usize) -> Option<()> {
    let subject =
        words.0.iter().position(|phrase| phrase.is_subject()).filter(|_| words.word(at) == Some(Word::Interannual))?;
    words.spend(at);
    let is_own = |at: &usize| {
        words.word(*at) == Some(MEAN)
            || matches!(words.term(*at), Some(Term::Time(_)) | Some(Term::Word(Word::Periodic(_))))
            || words.is_text(*at, "total")
    };
    let start = (0..subject).rev().take_while(is_own).last().unwrap_or(subject);
    (!words.groups_by_time()).then(|| words.insert(start, Word::Periodic(Grain::Year)))
}

/// A hydrological year runs from October, and is named for the year that it ends in.
pub(super) fn water_year(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::WaterYear).then_some(())?;
    let plural = words.0[at].text.ends_with('s');
    let time = words.after(at).and_then(|next| {
        if let Term::Time(time) = words.term(next)? { Some((next, time.items.clone())) } else { None }
    });
    let is_asked = words.before(at).is_some_and(|before| {
        matches!(words.word(before), Some(Word::Each(_) | Word::List)) || is_superlative(&words.0[before].term)
    });
    match time {
        Some((next, items)) if !is_asked && items.len() == 1 && matches!(items[0], Period::Span { .. }) => {
            let hull = items[0].hull();
            if Grain::Year.floor(hull.end) == hull.end && !plural {
                let year = year_of(hull.end - 1);
                words.set(next, Term::Time(TimePhrase::of((month_start(year - 1, 10)..month_start(year, 10)).into())));
            } else if plural {
                return None;
            }
            words.spend(at);
        }
        Some((_, items)) if matches!(items[0], Period::Days(..)) => {
            words.set(at, Term::Word(Word::Thing(Thing::Part(Grain::Year), plural)))
        }
        _ => words.set(at, Term::Word(Word::Thing(Thing::Part(Grain::YearFrom(10)), plural))),
    }
    Some(())
}

/// "Below the long-term February mean".
pub(super) fn long_term_mean(words: &mut Words, at: usize) -> Option<()> {
    let is_long_term = ["long-term", "long term", "multi-year"].contains(&words.0[at].text.to_lowercase().as_str());
    let mean = (at + 1..at + 4).find(|&mean| words.word(mean) == Some(MEAN)).filter(|_| is_long_term)?;
    matches!(
        words.word(words.before(at)?)?,
        Word::Compare(_) | Word::Than | Word::Against | Word::Comparison | Word::Share
    )
    .then(|| words.set(mean, Term::Word(Word::Baseline)))
}

/// "The ratio of winter to summer rain" is of two seasons, and not of all from the one to the other.
pub(super) fn ratio_of_seasons(words: &mut Words, at: usize) -> Option<()> {
    let is_range = matches!(words.term(at)?, Term::Time(_)) && words.0[at].text.contains(" to ");
    (is_range && words.word(words.before(at)?)? == Word::Ratio).then(|| words.set(at, Term::Unknown))
}

/// "In each of the last ten years" and "per year over the past decade" have no part of a year in them.
pub(super) fn whole_years(words: &mut Words, at: usize) -> Option<()> {
    let Term::Time(time) = words.term(at)? else { return None };
    let span = time.items[0].hull();
    let is_rolling = time.items.len() == 1
        && is_years(&time.items[0])
        && span.end.rem_euclid(1000) == 1
        && ["last", "past"].iter().any(|word| words.0[at].text.to_lowercase().contains(word));
    let is_yearly = time.each
        || words.has(Word::Trend)
        || words.any(|term| {
            matches!(
                term,
                Term::Word(
                    Word::Periodic(Grain::Year)
                        | Word::PartByPart(Grain::Year)
                        | Word::Thing(Thing::Part(Grain::Year), _)
                )
            )
        });
    // This year counts too, if its part of it is over.
    let is_over = words
        .times()
        .iter()
        .any(|(_, season)| season.items[0].in_year(year_of(span.end)).is_some_and(|own| own.end <= span.end));
    let edge = |time| month_start(year_of(time) + i32::from(is_over), 1);
    let whole = TimePhrase { items: vec![(edge(span.start)..edge(span.end)).into()], ..time.clone() };
    let is_about_the_latest = words.times().iter().any(|(other, time)| *other != at && time.is_dated());
    (is_rolling && is_yearly && !is_about_the_latest).then(|| words.set(at, Term::Time(whole)))
}

/// "For every year from 2010" goes on from there.
pub(super) fn onwards(words: &mut Words, at: usize) -> Option<()> {
    let Term::Time(time) = words.term(at)? else { return None };
    let [Period::Span { from, until }] = time.items[..] else { return None };
    let is_yearly = words.has(Word::Trend)
        || words.has(Word::Periodic(Grain::Year))
        || words.has(Word::PartByPart(Grain::Year))
        || words.grouping(|thing| thing == Thing::Part(Grain::Year)).is_some();
    let is_one = words.0[at].text.to_lowercase().starts_with("from")
        && Grain::Year.span(from) == (from..until)
        && words.times().iter().filter(|(_, time)| time.is_dated()).count() == 1;
    (is_yearly && is_one).then(|| words.set(at, Term::Time(TimePhrase::of((from..ALL_TIME.end).into()))))
}
