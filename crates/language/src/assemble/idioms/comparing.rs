//! Idioms of ranks, normals and change.

use super::{MEAN, is_superlative, number};
use crate::assemble::change::is_percent;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Phrase, Term};
use crate::time::TimePhrase;
use crate::vocabulary::Form;
use sonde_series::calendar::{DAY, Grain, Period, month_start};
use sonde_series::measures::Statistic;

/// "More warm", "most high": comparatives as learners of English write them.
pub(super) fn spelled_out_degrees(words: &mut Words, at: usize) -> Option<()> {
    let term = match (words.word(at)?, words.term(at + 1)?.clone()) {
        (Word::More(more), Term::Adjective { quantity, high, form: Form::Plain }) => {
            Term::Adjective { quantity, high: high == more, form: Form::Comparative }
        }
        (Word::More(true), comparative @ Term::Adjective { form: Form::Comparative, .. }) => comparative,
        (Word::Most(most), Term::Word(Word::Degree(high))) => Term::Word(Word::Extreme(high == most)),
        _ => return None,
    };
    words.spend(at);
    words.set(at + 1, term);
    Some(())
}

/// "5th, 50th and 95th percentiles", "quartiles".
pub(super) fn several_percentiles(words: &mut Words, at: usize) -> Option<()> {
    if let Some(Word::Quantiles(parts)) = words.word(at) {
        words.spend(at);
        for part in (1..parts).rev() {
            let percentile = words.0[at].implying(Term::Percentile(f64::from(part) / f64::from(parts)));
            words.0.insert(at + 1, percentile);
            if part > 1 {
                words.insert(at + 1, Word::And);
            }
        }
    }
    let Term::Ordinal(nth @ 1..100) = *words.term(at)? else { return None };
    let last = (at + 1..words.0.len())
        .find(|&next| !matches!(words.term(next), Some(Term::Ordinal(_) | Term::Break | Term::Word(Word::And))))?;
    matches!(words.term(last)?, Term::Percentile(_)).then(|| words.set(at, Term::Percentile(f64::from(nth) / 100.0)))
}

/// "Was 2010 among the five warmest years?" asks where it ranks.
pub(super) fn among_the_best(words: &mut Words, at: usize) -> Option<()> {
    let is_one = |time: &TimePhrase| time.items[0].hull().end - time.items[0].hull().start <= Grain::Year.longest();
    (words.is_text(at, "among") && words.times().iter().any(|(time_at, time)| *time_at < at && is_one(time)))
        .then_some(())?;
    let best = (at..words.0.len().min(at + 5)).find(|&at| is_superlative(&words.0[at].term))?;
    (at..best + 2)
        .filter(|&at| number(words, at).is_some() || words.word(at) == Some(Word::Top(true)))
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(|at| words.spend(at));
    words.set(at, Term::Word(Word::Position));
    Some(())
}

/// "Which years were warmer than normal", "how many summers were above their 1991-2020 mean": anomalies of one sign.
pub(super) fn beyond_normal(words: &mut Words, at: usize) -> Option<()> {
    let high = match *words.term(at)? {
        Term::Word(Word::Compare(comparison)) => comparison.wants_high()?,
        Term::Word(Word::More(high)) | Term::Adjective { high, form: Form::Comparative, .. } => high,
        _ => return None,
    };
    let is_between = |at: &usize| {
        matches!(
            words.term(*at),
            Some(
                Term::Time(_)
                    | Term::Number(30.0)
                    | Term::Word(Word::Than | Word::Thing(Thing::Part(Grain::Year), false))
            )
        ) || words.0[*at].is_subject()
    };
    let normal = std::iter::successors(words.after(at), |&at| words.after(at)).find(|at| !is_between(at))?;
    let is_normal = words.word(normal) == Some(Word::Baseline)
        || words.word(normal) == Some(MEAN) && words.after(normal).is_none_or(|next| !words.0[next].is_subject());
    let asked = (0..at).find(|&at| matches!(words.word(at), Some(Word::Thing(Thing::Part(_), true))))?;
    (is_normal && (words.has(Word::List) || words.has(Word::HowMany)) && asked < 5).then_some(())?;
    words.set(normal, Term::Word(Word::Baseline));
    words.push(Word::Sign(high));
    words.push(Word::Anomaly);
    Some(())
}

/// "The normal rainfall", with nothing set against it, is a mean. "The 30-year normal" is that of 1991-2020.
pub(super) fn normal_alone(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::Baseline
        && !words.is_text(at, "baseline|reference|base period|reference period|baseline period"))
    .then_some(())?;
    let before =
        at.checked_sub(1).filter(|&before| words.word(before) == Some(Word::Thing(Thing::Part(Grain::Year), false)));
    let thirty = before.and_then(|year| words.before(year)).filter(|&thirty| number(words, thirty) == Some(30.0));
    let sets_against = words.any(|term| match term {
        Term::Word(word) => matches!(
            word,
            Word::Anomaly
                | Word::Than
                | Word::Against
                | Word::Comparison
                | Word::Compare(_)
                | Word::Share
                | Word::More(_)
                | Word::Ratio
        ),
        term => {
            matches!(term, Term::Adjective { form: Form::Comparative, .. } | Term::Threshold(..) | Term::Index(_))
                || is_percent(term)
        }
    });
    let is_side = |at: usize| {
        matches!(words.term(at), Some(Term::Time(TimePhrase { items, .. })) if matches!(items[0], Period::Days(..)))
            || matches!(words.term(at), Some(Term::Name(name)) if !name.is_subject())
    };
    let sets_against = sets_against
        && !words
            .position(Word::Than)
            .and_then(|than| words.after(than))
            .is_some_and(|side| is_side(side) && side + 1 < at);
    // Two places are set against each other, and not against their normals.
    let is_of_places = crate::assemble::sides::locations(words).len() > 1
        && !words.has(Word::Anomaly)
        && words.0[at].text.contains("term");
    let sets_against = sets_against && !is_of_places;
    let is_dated = |time: &TimePhrase| matches!(time.items[0], Period::Span { from, until } if until - from <= Grain::Year.longest());
    let stands_alone = !sets_against && !words.times().iter().any(|(_, time)| is_dated(time));
    if let Some(thirty) = thirty {
        (thirty..at).for_each(|at| words.spend(at));
        if stands_alone && words.times().iter().all(|(_, time)| !matches!(time.items[0], Period::Span { .. })) {
            words.set(thirty, Term::Time(TimePhrase::of((month_start(1991, 1)..month_start(2021, 1)).into())));
        }
    }
    // "Is the pressure normal?"
    if words.is_text(0, "is|was|are|were")
        && words.0[..at].iter().any(Phrase::is_subject)
        && words.is_text(at, "normal|usual")
    {
        return None;
    }
    stands_alone.then(|| words.set(at, Term::Word(MEAN)))
}

/// "The 30-year mean" is the normal.
pub(super) fn thirty_year_mean(words: &mut Words, at: usize) -> Option<()> {
    let year = words.after(at).filter(|&year| {
        number(words, at) == Some(30.0) && words.word(year) == Some(Word::Thing(Thing::Part(Grain::Year), false))
    })?;
    let mean = year + 1 + usize::from(words.word(year + 1) == Some(Word::Periodic(Grain::Year)));
    (words.word(mean)? == MEAN && !words.has(Word::Rolling)).then_some(())?;
    words.0.swap(year + 1, mean);
    words.0[year + 1] = words.0[year + 1].implying(Term::Word(Word::Baseline));
    Some(())
}

/// "Change per decade" is a trend, and "increased from 1991-2005 to 2006-2020" is a comparison.
pub(super) fn rate_or_difference(words: &mut Words, at: usize) -> Option<()> {
    let is_span =
        |period: &&Period| matches!(period, Period::Span { from, until } if until - from > Grain::Year.longest());
    let periods: usize = words
        .times()
        .iter()
        .map(|(_, time)| time.ends.as_ref().map_or(&time.items[..], |ends| &ends[..]).iter().filter(is_span).count())
        .sum();
    let is_verb =
        ["increase", "decrease", "decline"].iter().any(|verb| words.0[at].text.to_lowercase().starts_with(verb));
    let is_per_decade = words
        .grouping(|thing| thing == Thing::Part(Grain::Decade))
        .is_some_and(|each| words.word(each) == Some(Word::Each(false)));
    let word = match words.word(at)? {
        Word::Change if is_per_decade => Word::Trend,
        Word::Trend if is_verb && periods == 2 && !is_per_decade && !words.has(Word::Anomaly) => Word::Comparison,
        _ => return None,
    };
    words.set(at, Term::Word(word));
    Some(())
}

/// What is "exceeded on 5% of days" is the 95th percentile.
pub(super) fn exceeded_on(words: &mut Words, at: usize) -> Option<()> {
    let share = words.after(at).filter(|_| words.is_text(at, "exceeded"))?;
    let percent = number(words, share)
        .filter(|percent| (0.0..100.0).contains(percent) && words.term(share + 1).is_some_and(is_percent))?;
    let days = words.after(share + 1).filter(|&days| {
        matches!(words.word(days), Some(Word::Thing(Thing::Part(Grain::Day) | Thing::Reading, true) | Word::When))
    });
    [share, share + 1].into_iter().chain(days).for_each(|at| words.spend(at));
    words.set(at, Term::Percentile(1.0 - percent / 100.0));
    Some(())
}

/// "The biggest one-day increase" is a change from the day before.
pub(super) fn one_day_change(words: &mut Words, at: usize) -> Option<()> {
    let is_day = matches!(words.term(at)?, Term::Length(DAY) | Term::Word(Word::Periodic(Grain::Day)));
    (is_day && words.is_text(at + 1, "increase|decrease|rise|drop|fall|jump|change")).then_some(())?;
    let extreme = words.before(at).filter(|&extreme| {
        matches!(words.word(extreme), Some(Word::Statistic(Statistic::Max) | Word::Extreme(true)))
    })?;
    words.set(extreme, Term::Word(Word::Extreme(true)));
    words.set(at, Term::Word(Word::Before(Grain::Day)));
    Some(())
}

/// "Sort them from hottest to coolest and show the first five", "the three lowest, in order": a ranking sorts.
pub(super) fn first_of_sorted(words: &mut Words, at: usize) -> Option<()> {
    let direction =
        words.0.iter().find_map(|phrase| if let Word::Descending(high) = phrase.word()? { Some(high) } else { None });
    let is_first = words.word(at) == Some(Word::First(true))
        && number(words, at + 1).is_some()
        && words.position(Word::Sort).is_some_and(|sort| sort < at);
    if is_first {
        words.set(at, Term::Word(Word::Top(direction.unwrap_or(true))));
        words.spend_all(|term| matches!(term, Term::Word(Word::Descending(_))));
    }
    let is_ranked = words.word(at) == Some(Word::Top(false))
        || words.word(at) == Some(Word::Extreme(false))
            && words.0.iter().any(|phrase| phrase.text.eq_ignore_ascii_case("order"));
    (is_first || is_ranked && direction.is_none()).then(|| {
        words
            .0
            .iter_mut()
            .filter(|phrase| phrase.word() == Some(Word::Sort))
            .for_each(|phrase| phrase.term = Term::Word(Word::List))
    })
}

/// "Which cell is the lowest, and how warm is it?"
pub(super) fn lowest_cell(words: &mut Words, at: usize) -> Option<()> {
    let Word::Extreme(high) = words.word(at)? else { return None };
    let cell = (0..at).find(|&at| words.word(at) == Some(Word::Thing(Thing::Series, false)))?;
    let is_alone = words.is_text(at, "highest|lowest")
        && words.is_text(at + 1, ",|and|?")
        && !words.0[..at].iter().any(Phrase::is_subject);
    (is_alone && words.0[at..].iter().any(Phrase::is_subject)).then_some(())?;
    words.spend(cell);
    words.set(at, Term::Word(Word::Summit(high)));
    Some(())
}

/// "In which month do wet days occur most often?" is "which month has the most wet days?"
pub(super) fn most_often(words: &mut Words, at: usize) -> Option<()> {
    words.is_text(at, "most often|most frequently|most commonly").then_some(())?;
    let is_counted = |phrase: &Phrase| {
        matches!(
            phrase.term,
            Term::Concept { .. } | Term::Word(Word::Thing(Thing::Part(Grain::Day) | Thing::Night | Thing::Spell, true))
        )
    };
    if !words.0.iter().any(is_counted)
        && let Some(limit) = words.0.iter().position(|phrase| matches!(phrase.term, Term::Threshold(..)))
    {
        words.spend(at);
        let start = words.before(limit).filter(|&before| words.0[before].is_subject()).unwrap_or(limit);
        [Word::Thing(Thing::Part(Grain::Day), true), Word::Most(true)]
            .into_iter()
            .for_each(|word| words.insert(start, word));
        return Some(());
    }
    let counted = words.0.iter().position(is_counted);
    words.set(at, if counted.is_some() { Term::Word(Word::Filler) } else { Term::Unknown });
    counted.map(|counted| words.insert(counted, Word::Most(true)))
}

/// "Was last month the coldest April?" asks where it ranks.
pub(super) fn was_it_the_best(words: &mut Words, at: usize) -> Option<()> {
    let is_one = |time: &TimePhrase| {
        time.is_dated() && time.items[0].hull().end - time.items[0].hull().start <= Grain::Year.longest()
    };
    let own = words.times().into_iter().find(|(own, time)| *own < at && is_one(time))?.0;
    let asks_whether = words.0[..own]
        .iter()
        .all(|phrase| phrase.term.role().is_none() || matches!(&phrase.term, Term::Name(name) if !name.is_subject()))
        && (0..at).any(|at| words.is_text(at, "was|is|has|did|were"));
    let follows = (own + 1..at)
        .all(|at| !words.0[at].is_subject() && matches!(words.term(at).and_then(Term::role), None | Some("location")));
    // Any other "was it the most?" of one period among many would be answered within that period.
    let is_among_others = words.times().iter().any(|(other, _)| *other > at) && words.is_text(0, "was|were") && own < 3;
    if !follows && is_among_others && !words.has(Word::Position) && is_superlative(words.term(at)?) {
        words.set(at, Term::Unknown);
    }
    // "The lowest flow year".
    if let (Some(Word::Extreme(high)), Some(Word::Thing(Thing::Part(_), false))) = (words.word(at), words.word(at + 2))
        && asks_whether
        && follows
        && words.0[at + 1].is_subject()
    {
        words.set(at, Term::Word(Word::Most(high)));
    }
    (matches!(words.term(at)?, Term::Adjective { form: Form::Superlative, .. } | Term::Word(Word::Most(_)))
        && asks_whether
        && follows
        && !words.has(Word::Position)
        && !(0..own).any(|at| words.is_text(at, "in|during|for|of|on")))
    .then(|| words.insert(at, Word::Position))
}
