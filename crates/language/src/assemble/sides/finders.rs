//! The several like things that a question may be about.

use sonde_plan::Narrowing;
use sonde_series::calendar::{ALL_TIME, DAY, Grain, Period, overlap};

use sonde_series::measures::Statistic;

use crate::assemble::change::is_years;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::{Name, Phrase, Term};
use crate::time::TimePhrase;
use crate::vocabulary::Form;

/// One question for each choice, in which the other choices are left out.
pub(super) fn each_of<'q>(words: &Words<'q>, choices: &[Vec<usize>]) -> Vec<Words<'q>> {
    let side = |own: &Vec<usize>| {
        let mut side = words.clone();
        choices.iter().flatten().filter(|at| !own.contains(at)).for_each(|&at| side.spend(at));
        side
    };
    choices.iter().map(side).collect()
}

pub(super) fn replacing<'q>(words: &Words<'q>, at: usize, terms: impl IntoIterator<Item = Term>) -> Vec<Words<'q>> {
    let side = |term| {
        let mut side = words.clone();
        side.set(at, term);
        side
    };
    terms.into_iter().map(side).collect()
}

fn time_of(period: &Period) -> Term {
    Term::Time(TimePhrase::of(period.clone()))
}

fn is_dated(period: &Period) -> bool {
    period.hull() != ALL_TIME
}

pub(super) fn is_operation(phrase: &Phrase) -> bool {
    match phrase.term {
        Term::Word(word) => matches!(
            word,
            Word::Statistic(_) | Word::Median | Word::Extreme(_) | Word::Longest(_) | Word::First(_) | Word::Summit(_)
        ),
        ref term => matches!(term, Term::Percentile(_) | Term::Adjective { form: Form::Superlative, .. }),
    }
}

/// Whether only "and", a comma or "versus" stands between two phrases.
fn are_joined(words: &Words, first: usize, second: usize) -> bool {
    let joins = |at: usize| matches!(words.word(at), Some(Word::And | Word::Against)) || words.is_text(at, ",|/");
    (first + 1..second).any(joins) && (first + 1..second).all(|at| joins(at) || words.is_text(at, "the|of"))
}

pub(in crate::assemble) fn locations(words: &Words) -> Vec<Vec<usize>> {
    let name = |at: usize| {
        if let Some(Term::Name(name)) = words.term(at) {
            Some(&**name).filter(|name| !name.is_subject() && (name.is_location() || !name.tables.is_empty()))
        } else {
            None
        }
    };
    let shares_series = |a: &Name, b: &Name| {
        a.series.iter().any(|(dataset, own)| {
            b.series.iter().any(|(other, series)| other == dataset && series.iter().any(|one| own.contains(one)))
        })
    };
    let mut found: Vec<usize> = Vec::new();
    for (at, next) in (0..words.0.len()).filter_map(|at| Some((at, name(at)?))) {
        // A host and a metric are one series together, and a table's name only says where to look.
        let is_another = |&earlier: &usize| {
            name(earlier).is_some_and(|earlier| {
                earlier != next && !shares_series(earlier, next) && earlier.is_location() == next.is_location()
            })
        };
        found.extend(found.iter().all(is_another).then_some(at));
    }
    found.into_iter().map(|at| vec![at]).collect()
}

pub(super) fn narrowings(words: &Words) -> Vec<Vec<usize>> {
    let all: Vec<(usize, &Narrowing)> = words
        .0
        .iter()
        .enumerate()
        .filter_map(
            |(at, phrase)| if let Term::Narrowing(narrowing) = &phrase.term { Some((at, narrowing)) } else { None },
        )
        .collect();
    let excludes = |a: &Narrowing, b: &Narrowing| match (a, b) {
        (Narrowing::Height { thresholds: a, .. }, Narrowing::Height { thresholds: b, .. }) => {
            let bound = |high: bool| {
                a.iter()
                    .chain(b)
                    .filter(move |threshold| threshold.comparison.wants_high() == Some(high))
                    .map(|threshold| threshold.value)
            };
            bound(true).any(|from| bound(false).any(|to| to <= from))
        }
        (Narrowing::Covered { .. }, Narrowing::Covered { .. }) => {
            words.has(Word::Against) || words.has(Word::Comparison)
        }
        _ => std::mem::discriminant(a) == std::mem::discriminant(b) && a != b,
    };
    all.iter()
        .filter(|(at, a)| all.iter().any(|(other, b)| other != at && excludes(a, b)))
        .map(|(at, _)| vec![*at])
        .collect()
}

/// "Mean temperature and total rain": each with the statistics before it, or with the first one's.
pub(in crate::assemble) fn subjects(words: &Words) -> Vec<Vec<usize>> {
    let is_plural = |phrase: &Phrase| matches!(phrase.term, Term::Concept { plural: true, .. } | Term::Index(_));
    let is_plain = |phrase: &Phrase| {
        matches!(&phrase.term, Term::Name(name) if name.is_subject())
            && !words.any(|term| matches!(term, Term::Threshold(..)))
    };
    // "Spring rain with summer temperature."
    let is_season =
        |at: usize| matches!(words.term(at), Some(Term::Time(time)) if matches!(time.items[..], [Period::Days(..)]));
    let seasons = (0..words.0.len()).filter(|at| is_season(*at)).collect::<Vec<_>>();
    let has_own_seasons =
        words.has(Word::Correlation) && seasons.iter().any(|at| words.term(*at) != words.term(seasons[0]));
    let mut groups: Vec<Vec<usize>> = Vec::new();
    let kinds_of_day = kinds_of_day(words);
    for at in words
        .positions(|phrase| is_plural(phrase) || is_plain(phrase))
        .into_iter()
        .filter(|at| !kinds_of_day.contains(at))
    {
        let describes = |at: &usize| {
            is_operation(&words.0[*at])
                || matches!(words.word(*at), Some(Word::Periodic(_) | Word::HowMany))
                || has_own_seasons && is_season(*at)
        };
        let start = std::iter::successors(Some(at), |&at| {
            words
                .before(at)
                .filter(|before| describes(before) && !(*before..at).any(|at| words.word(at) == Some(Word::And)))
        })
        .last()
        .unwrap_or(at);
        // "Degree days, from the mean temperature."
        let is_its_variable = matches!(words.term(at), Some(Term::Name(name)) if words.any(|term| {
            matches!(term, Term::Index(index) if name.quantity.as_ref() == Some(&index.variable.quantity))
        }));
        let follows = |last: &Vec<usize>| {
            words.has(Word::Correlation)
                || (last[last.len() - 1] + 1..start).any(|at| {
                    matches!(words.word(at), Some(Word::And | Word::Against | Word::Than))
                        || words.is_text(at, ",") && !is_its_variable
                })
        };
        // "Weekend load against weekday load" has one variable.
        let is_repeat = start == at
            && groups.iter().any(|group| group[..].iter().any(|&earlier| words.term(earlier) == words.term(at)))
            && !words.has(Word::Correlation)
            && words.word(at + 1).is_none_or(|next| !matches!(next, Word::Statistic(_)));
        if !is_repeat && groups.last().is_none_or(follows) {
            // "Mean temperature and rain total."
            let is_its_own = words.has(Word::Correlation)
                || words.after(at + 1).is_none_or(|next| {
                    !words.0[next].is_subject() && !describes(&next) || words.is_text(at + 2, "and|,")
                });
            let end = at + usize::from(is_its_own && matches!(words.word(at + 1), Some(Word::Statistic(_))));
            groups.push((start..=end).filter(|&at| words.0[at].term.role().is_some()).collect());
        }
    }
    if groups.iter().skip(1).all(|group| group.len() == 1) && !words.has(Word::Correlation) {
        groups.iter_mut().for_each(|group| group.retain(|&at| words.0[at].is_subject()));
    }
    groups
}

/// "The elevation and the temperature of the highest cell."
pub(super) fn elevation_too(words: &Words) -> Vec<Vec<usize>> {
    let (Some(height), [subject]) = (words.position(Word::Elevation), &subjects(words)[..]) else { return Vec::new() };
    let is_own = |at: &usize| is_operation(&words.0[*at]) || matches!(words.word(*at), Some(Word::Periodic(_)));
    let start = (0..subject[0]).rev().take_while(is_own).last().unwrap_or(subject[0]);
    let own: Vec<usize> = (start..=subject[subject.len() - 1]).collect();
    let is_joined =
        if height < start { are_joined(words, height, start) } else { are_joined(words, own[own.len() - 1], height) };
    if is_joined && !words.has(Word::Against) { vec![vec![height], own] } else { Vec::new() }
}

pub(super) fn operations(words: &Words) -> Vec<Vec<usize>> {
    let all = words.positions(is_operation);
    let chains = all.chunk_by(|a, b| are_joined(words, *a, *b));
    chains.into_iter().find(|chain| chain.len() > 1).unwrap_or_default().iter().map(|&at| vec![at]).collect()
}

pub(super) fn times<'q>(words: &Words<'q>, compares: bool) -> Option<Vec<Words<'q>>> {
    let times: Vec<(usize, &TimePhrase)> = words.times().into_iter().filter(|(_, time)| !time.excluded).collect();
    let hull = |time: &TimePhrase| Period::any(time.items.clone()).hull();
    let are_apart = |a: &TimePhrase, b: &TimePhrase| match (is_dated(&a.items[0]), is_dated(&b.items[0])) {
        (true, true) => overlap(&hull(a), &hull(b)).is_empty() || compares && a != b,
        (false, false) => {
            let is_disjoint =
                || Period::All(vec![a.items[0].clone(), b.items[0].clone()]).spans(&(0..366 * DAY)).is_empty();
            std::mem::discriminant(&a.items[0]) == std::mem::discriminant(&b.items[0])
                && a != b
                && (compares || !words.has(Word::Correlation) && is_disjoint())
        }
        _ => false,
    };
    let apart: Vec<Vec<usize>> =
        times.iter().filter(|(_, a)| times.iter().any(|(_, b)| are_apart(a, b))).map(|(at, _)| vec![*at]).collect();
    if apart.len() > 1 {
        return Some(each_of(words, &apart));
    }
    let ranks = words.any(|term| matches!(term, Term::Word(Word::Thing(Thing::Part(_), _))))
        && words.0.iter().any(is_operation);
    let is_apart = |time: &TimePhrase| {
        let are_long = time.items.iter().all(is_years)
            && words.grouping(|_| true).is_none()
            && !words.has(Word::PartByPart(Grain::Decade))
            && words.has(Word::Statistic(Statistic::Mean));
        compares
            || is_dated(&time.items[0]) && (are_long || !words.groups_by_time()) && !ranks && !words.has(Word::Together)
    };
    if let Some((at, time)) = times.iter().find(|(_, time)| time.items.len() > 1 && is_apart(time)) {
        return Some(replacing(words, *at, time.items.iter().map(time_of)));
    }
    let (at, ends) = times.iter().filter(|_| compares).find_map(|(at, time)| Some((*at, time.ends.as_ref()?)))?;
    Some(replacing(words, at, ends.iter().map(time_of)))
}

/// "The latency of web-1 and the cpu of db-1": each variable with its own place.
pub(in crate::assemble) fn paired(words: &Words) -> Vec<Vec<usize>> {
    let (subjects, places) = (subjects(words), locations(words));
    let pairs: Vec<Vec<usize>> =
        subjects.iter().zip(&places).map(|(subject, place)| [&subject[..], place].concat()).collect();
    let alternate = pairs.windows(2).all(|pair| pair[0].iter().max() < pair[1].iter().min());
    if subjects.len() == places.len() && alternate { pairs } else { Vec::new() }
}

/// "When the load is above 200 against below 100".
pub(super) fn conditions(words: &Words) -> Vec<Vec<usize>> {
    let limits = words.positions(|phrase| matches!(phrase.term, Term::Threshold(..)));
    let [first, second] = limits[..] else { return kinds_of_day(words).into_iter().map(|at| vec![at]).collect() };
    let is_against = (first..second).any(|at| matches!(words.word(at), Some(Word::Against | Word::Than)));
    let is_of_one = (first..second)
        .all(|at| !words.0[at].is_subject() || words.0[..first].iter().any(|earlier| earlier.term == words.0[at].term));
    if is_against && is_of_one {
        vec![vec![first], (first + 1..=second).filter(|&at| at == second || words.0[at].is_subject()).collect()]
    } else {
        Vec::new()
    }
}

/// "Does the vibration go with the flow or with the load?": all but the first.
pub(super) fn partners(words: &Words) -> Vec<Vec<usize>> {
    let mut subjects = subjects(words);
    let is_first_alone = words.position(Word::Correlation).is_some_and(|at| subjects[0][0] < at && at < subjects[1][0])
        || (subjects[0][0]..subjects[1][0]).any(|at| words.is_text(at, "with"));
    if is_first_alone { subjects.split_off(1) } else { Vec::new() }
}

/// "On dry days versus wet days".
fn kinds_of_day(words: &Words) -> Vec<usize> {
    let kinds = words.positions(|phrase| matches!(phrase.term, Term::Concept { plural: true, .. }));
    let are_conditions = kinds.len() == 2
        && kinds[0] > 0
        && words.is_text(kinds[0] - 1, "on")
        && (kinds[0]..kinds[1]).any(|at| matches!(words.word(at), Some(Word::Against | Word::Than | Word::And)));
    if are_conditions { kinds } else { Vec::new() }
}
