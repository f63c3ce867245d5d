//! Idioms of seasons, years and cycles.

use super::{MEAN, is_amount, number};
use crate::assemble::anomaly::time_of_year;
use crate::assemble::change::shifted;
use crate::assemble::words::Words;
use crate::lexicon::{Thing, Word};
use crate::phrases::Term;
use crate::time::TimePhrase;
use sonde_ground::ontology::Index;
use sonde_series::calendar::{DAY, Grain, Period, SECOND, Time, year_of};

/// "The last spring frost" is the last frost of spring, not a frost of last spring.
pub(super) fn last_of_season(words: &mut Words, at: usize) -> Option<()> {
    let Term::Time(time) = words.term(at)? else { return None };
    let text = words.0[at].text.to_lowercase();
    let is_last = text.starts_with("the last ")
        || text.starts_with("last ")
            && (words.groups_by_time()
                || words.has(MEAN)
                || words.has(Word::Trend)
                || words.times().len() > 1
                || words.is_text(at.checked_sub(1)?, "the|of"));
    (is_last && matches!(words.term(at + 1)?, Term::Concept { plural: false, .. })).then_some(())?;
    let season = time_of_year(&time.items[0]).ok()?;
    words.set(at, Term::Time(TimePhrase::of(season)));
    words.insert(at, Word::First(false));
    Some(())
}

/// "Winter (November to April)": the months say what the season is. "2017/18" is then the one that ends in 2018.
pub(super) fn season_by_its_months(words: &mut Words, at: usize) -> Option<()> {
    let is_season = |at: usize| {
        ["winter", "spring", "summer", "autumn"].iter().any(|season| words.0[at].text.to_lowercase().contains(season))
    };
    let Term::Time(TimePhrase { items, excluded: false, .. }) = words.term(at)? else { return None };
    let [months @ Period::Days(first, last)] = &items[..] else { return None };
    let is_aside = words.is_text(at.checked_sub(1)?, "(|,") || words.word(at - 1) == Some(Word::Defined);
    let is_range = first.0 != last.0 && first.1 == 1 && last.1 == -1;
    let wraps = months.wraps_from().is_some();
    let mut changes: Vec<(usize, Option<Period>)> = Vec::new();
    for (other, time) in
        words.times().into_iter().filter(|(other, time)| *other != at && time.items.len() == 1 && !time.excluded)
    {
        let hull = time.items[0].hull();
        let last_year = || Some(Grain::Year.span(hull.end - 1).into());
        if is_aside
            && is_range
            && !is_season(at)
            && other < at
            && is_season(other)
            && !(other..at).any(|at| matches!(words.word(at), Some(Word::Against | Word::Than)))
        {
            let years = || Some((Grain::Year.floor(hull.start + 91 * DAY)..Grain::Year.ceil(hull.end - 1)).into());
            changes.push((
                other,
                match time.items[0] {
                    Period::Span { .. } => last_year(),
                    Period::All(_) => years(),
                    _ => None,
                },
            ));
        } else if wraps
            && words.0[other].text.contains('/')
            && (Grain::Year.longest() + DAY..=2 * Grain::Year.longest()).contains(&(hull.end - hull.start))
        {
            changes.push((other, last_year()));
        }
    }
    for (other, period) in changes {
        if matches!(words.term(other), Some(Term::Time(time)) if time.each) {
            words.push(Word::PartByPart(Grain::Year));
        }
        words.set(other, period.map_or(Term::Word(Word::Filler), |period| Term::Time(TimePhrase::of(period))));
    }
    None
}

/// "Per decade (1991-2000, 2001-2010)": the periods are the rows.
pub(super) fn listed_decades(words: &mut Words, at: usize) -> Option<()> {
    let each = words.grouping(|thing| thing == Thing::Part(Grain::Decade)).filter(|each| {
        *each == at && ![Word::Trend, Word::Change, Word::Comparison].into_iter().any(|word| words.has(word))
    })?;
    words
        .times()
        .iter()
        .any(|(_, time)| {
            time.items.len() > 1
                && matches!(time.items[0], Period::Span { from, until } if until - from > 8 * Grain::Year.longest())
        })
        .then_some(())?;
    words.spend(words.after(each)?);
    words.spend_word(Word::Evolution);
    words.set(each, Term::Word(Word::Comparison));
    Some(())
}

/// "The annual cycle", and "mean monthly rainfall for each month", have a row for each month of the year.
pub(super) fn annual_cycle(words: &mut Words, at: usize) -> Option<()> {
    if words.word(at)? == Word::AnnualCycle && words.has(Word::Anomaly) {
        words.set(at, Term::Word(Word::Baseline));
    }
    let grain = match (words.word(at)?, words.word(at + 1)) {
        (Word::AnnualCycle, _) => Grain::Month,
        (MEAN, Some(Word::Periodic(grain @ (Grain::Month | Grain::Season)))) if words.0.iter().any(is_amount) => grain,
        _ => return None,
    };
    let cycle = Word::Thing(Thing::Cycle(grain), false);
    match words
        .grouping(|thing| thing == Thing::Part(grain) || thing == Thing::Cycle(grain))
        .and_then(|each| words.after(each))
    {
        Some(thing) => words.set(thing, Term::Word(cycle)),
        None if words.word(at)? == MEAN => return None,
        None => [Word::Each(true), cycle].into_iter().for_each(|word| words.push(word)),
    }
    (at..=at + usize::from(words.word(at)? == MEAN)).for_each(|at| words.spend(at));
    Some(())
}

/// In "the April-September growing season", the months are what counts.
pub(super) fn named_months(words: &mut Words, at: usize) -> Option<()> {
    let Term::Index(concept) = words.term(at)? else { return None };
    let has_months = words.times().iter().any(|(_, time)| matches!(time.items[0], Period::Days(..)));
    let has_other = words.positions(|phrase| phrase.is_subject()).len() > 1;
    (matches!(concept.index?, Index::GrowingSeason | Index::Span) && has_months && has_other).then(|| words.spend(at))
}

/// "Each of the 12 months".
pub(super) fn twelve_months(words: &mut Words, at: usize) -> Option<()> {
    let is_each = matches!(words.word(words.before(at)?)?, Word::Each(true));
    (is_each && number(words, at)? == 12.0 && words.word(at + 1)? == Word::Thing(Thing::Part(Grain::Month), true))
        .then_some(())?;
    words.spend(at);
    words.set(at + 1, Term::Word(Word::Thing(Thing::Cycle(Grain::Month), false)));
    Some(())
}

/// "Over the 30 years" is all of them.
pub(super) fn the_whole_record(words: &mut Words, at: usize) -> Option<()> {
    let is_definite =
        words.is_text(at.checked_sub(2)?, "over|during|across|in|for|on") && words.is_text(at - 1, "the|all|these");
    let is_years = number(words, at)? >= 10.0 && words.word(at + 1)? == Word::Thing(Thing::Part(Grain::Year), true);
    let is_narrowed = words.is_text(at + 2, "with|that|before|after|when|in|of");
    (is_definite && is_years && !is_narrowed).then(|| (at..at + 2).for_each(|at| words.spend(at)))
}

/// "How much rain falls in an average November?"
pub(super) fn average_year(words: &mut Words, at: usize) -> Option<()> {
    let is_yearly = match words.term(at + 1) {
        Some(Term::Time(time)) => matches!(time.items[..], [Period::Days(..)]),
        term => term == Some(&Term::Word(Word::Thing(Thing::Part(Grain::Year), false))),
    };
    if (words.has(Word::HowMany) || words.has(Word::HowOften))
        && words.word(at)? == MEAN
        && words.is_text(at.checked_sub(1)?, "a|an")
        && words.is_text(at + 1, "year")
    {
        words.set(at - 1, Term::Word(Word::OnAverage));
        words.set(at, Term::Word(Word::Each(false)));
        return Some(());
    }
    let subject = words.0.iter().position(is_amount)?;
    let is_season = words.times().iter().any(|(_, time)| matches!(time.items[0], Period::Days(..)))
        && words.period().hull().end - words.period().hull().start > 2 * Grain::Year.longest();
    let is_usual_season = words.word(at) == Some(Word::OnAverage)
        && words.has(Word::HowMuch)
        && is_season
        && !words.groups_by_time()
        && !words.any(|term| matches!(term, Term::Word(Word::Periodic(_))));
    (is_usual_season || is_yearly && words.word(at) == Some(MEAN) && words.is_text(at.checked_sub(1)?, "a|an"))
        .then_some(())?;
    words.spend(at);
    words.spend_all(|term| matches!(term, Term::Word(Word::HowMuch | Word::Thing(Thing::Part(Grain::Year), false))));
    [Word::Periodic(Grain::Year), MEAN].into_iter().for_each(|word| words.insert(subject, word));
    Some(())
}

/// "Which cell gets the most rain per year?" compares the cells' usual years.
pub(super) fn most_in_a_year(words: &mut Words, at: usize) -> Option<()> {
    let is_yearly =
        words.word(at + 2)? == Word::Each(false) && words.word(at + 3)? == Word::Thing(Thing::Part(Grain::Year), false);
    let is_of_places = [
        Word::Where,
        Word::Thing(Thing::Series, false),
        Word::LandCover,
        Word::ElevationBand,
        Word::SortOfPlace(false),
    ]
    .into_iter()
    .any(|word| words.has(word))
        || crate::assemble::sides::locations(words).len() > 1;
    (matches!(words.word(at)?, Word::Most(_)) && is_amount(&words.0[at + 1]) && is_yearly && is_of_places)
        .then_some(())?;
    words.set(at + 2, Term::Word(MEAN));
    words.set(at + 3, Term::Word(Word::Periodic(Grain::Year)));
    words.0[at + 1..at + 4].rotate_left(1);
    Some(())
}

/// "The median of April-September rainfall totals" is of one total a year.
pub(super) fn seasonal_totals(words: &mut Words, at: usize) -> Option<()> {
    let subject =
        words.neighbours(at).find(|&subject| words.is_text(at, "totals|sums") && is_amount(&words.0[subject]))?;
    let has_parts = words.groups_by_time()
        || words.any(|term| {
            matches!(
                term,
                Term::Length(_) | Term::Word(Word::Periodic(_) | Word::Thing(Thing::Part(_), _) | Word::Correlation)
            )
        });
    let has_outer = words.0[..at.min(subject)]
        .iter()
        .any(|phrase| matches!(phrase.term, Term::Percentile(_) | Term::Word(Word::Median | Word::Statistic(_))));
    (has_outer && !has_parts && words.period().recurring() != Period::Always)
        .then(|| words.insert(at.min(subject), Word::Periodic(Grain::Year)))
}

/// "This year so far against last year" sets like against like.
pub(super) fn as_far_as_now(words: &mut Words, at: usize, now: Time) -> Option<()> {
    let Term::Time(time) = words.term(at)? else { return None };
    let own = time.items[0].hull();
    let is_said = (0..words.0.len())
        .any(|at| words.is_text(at, "so far|to date|ytd|mtd|year to date|month to date|year-to-date"));
    let is_compared = words.any(|term| matches!(term, Term::Word(Word::Against | Word::Than | Word::Comparison)));
    (is_said && is_compared && time.is_dated() && own.contains(&now)).then_some(())?;
    let is_like = |time: &TimePhrase| {
        let span = time.items[0].hull();
        matches!(time.items[..], [Period::Span { .. }])
            && span.end <= own.start
            && (now - own.start..=Grain::Year.longest()).contains(&(span.end - span.start))
    };
    let (other, start) = words
        .times()
        .into_iter()
        .find(|(_, time)| is_like(time))
        .map(|(other, time)| (other, time.items[0].hull().start))?;
    // A leap day must not move the date.
    let start = start + own.start.rem_euclid(DAY);
    let years = year_of(own.start) - year_of(start);
    let end = if now - own.start > 31 * DAY {
        (0..years).fold(Period::from(own.start..now + 1), |period, _| shifted(&period, Grain::Year)).hull().end
    } else {
        start + now + 1 - own.start
    };
    (end > start).then(|| words.set(other, Term::Time(TimePhrase::of((start..end).into()))))
}

/// "This winter against the one before".
pub(super) fn the_one_before(words: &mut Words, at: usize) -> Option<()> {
    (words.word(at)? == Word::Previous).then_some(())?;
    let (own, time) = words.times().into_iter().rfind(|(own, time)| *own < at && time.is_dated())?;
    let (span, period) = (time.items[0].hull(), time.items[0].clone());
    let is_named = |word: &str| words.0[own].text.to_lowercase().contains(word);
    let earlier = match () {
        () if is_named("month") && Grain::Month.span(span.start) == span => shifted(&period, Grain::Month),
        () if is_named("weekend") => shifted(&period, Grain::Week),
        () if is_named("night") => shifted(&period, Grain::Day),
        () if Grain::Month.floor(span.start) == span.start
            && Grain::Month.floor(span.end) == span.end
            && span.end - span.start <= Grain::Year.longest()
            && !is_named("quarter") =>
        {
            shifted(&period, Grain::Year)
        }
        () if span.end - span.start > 80 * DAY => return None,
        () => (2 * span.start - span.end / SECOND * SECOND..span.start).into(),
    };
    words.set(at, Term::Time(TimePhrase::of(earlier)));
    Some(())
}

/// "For each of the last 7 days" has a row a day.
pub(super) fn each_of_the_last(words: &mut Words, at: usize) -> Option<()> {
    let Term::Time(time) = words.term(at)?.clone() else { return None };
    let each =
        words.before(at).filter(|&each| words.word(each) == Some(Word::Each(true)) && !words.is_text(each, "by"));
    let units = [
        ("hours", Grain::Hour),
        ("days", Grain::Day),
        ("weeks", Grain::Week),
        ("months", Grain::Month),
        ("quarters", Grain::Quarter),
        ("years", Grain::Year),
        ("decades", Grain::Decade),
    ];
    let grain = units.into_iter().find(|(unit, _)| words.0[at].text.ends_with(unit)).map(|(_, grain)| grain);
    (time.is_dated() && (time.each || each.is_some())).then_some(())?;
    if grain.is_none() && each.is_some() && time.items.len() == 1 && time.items[0].recurring() != Period::Always {
        words.set(at, Term::Time(TimePhrase { each: true, ..time }));
        return Some(());
    }
    words.insert(at + 1, Word::PartByPart(grain?));
    each.inspect(|&each| words.spend(each));
    words.set(at, Term::Time(TimePhrase { each: false, ..time }));
    Some(())
}
