//! Several expressions of time as one period.

use sonde_series::calendar::{ALL_TIME, DAY, Grain, Period, joined, year_of};

use super::TimePhrase;

pub(crate) struct Timing {
    pub period: Period,
    /// What "each March" or "every Monday" asks a row for.
    pub each: Option<Grain>,
}

/// "Winter" in "2001 to 2010" is the winters that end in those years, each of them whole.
fn stretched(item: Period, yearly: Option<&Period>) -> Period {
    let (Period::Span { from, until }, Some(yearly)) = (&item, yearly) else { return item };
    if Grain::Year.floor(*from) != *from || Grain::Year.floor(*until) != *until {
        return item;
    }
    let edge = |time, year| yearly.in_year(year).filter(|_| ALL_TIME.start < time && time < ALL_TIME.end);
    let from = edge(*from, year_of(*from)).map_or(*from, |first| first.start);
    (from..edge(*until, year_of(*until) - 1).map_or(*until, |last| last.end)).into()
}

/// Adjacent months are one period, which matters when they run over New Year: "December, January and February".
fn merged(mut items: Vec<Period>) -> Vec<Period> {
    items.dedup_by(|next, kept| match (&*kept, &*next) {
        (Period::Days(first, last), Period::Days(from, until))
            if last.1 == -1 && from.1 == 1 && last.0 % 12 + 1 == from.0 && from.0 != first.0 =>
        {
            *kept = Period::Days(*first, *until);
            true
        }
        _ => false,
    });
    items
}

pub(crate) fn combine(mut phrases: Vec<TimePhrase>) -> Timing {
    let gives_hours = |phrase: &TimePhrase| {
        phrase.loosely.is_none()
            && !phrase.excluded
            && (phrase.items[0].has_clock() || phrase.items[0].hull().end - phrase.items[0].hull().start < DAY)
    };
    if phrases.iter().any(gives_hours) {
        for phrase in &mut phrases {
            phrase.items = phrase.loosely.take().map_or(phrase.items.clone(), |period| vec![period]);
        }
    }
    // "Last night's night shift" says its hours once.
    if phrases.iter().any(|phrase| phrase.loosely.is_some() && phrase.is_dated()) {
        phrases.retain(|phrase| phrase.loosely.is_none() || phrase.is_dated());
    }
    let is_dated = |item: &Period| matches!(item, Period::Span { .. });
    let included = || phrases.iter().filter(|phrase| !phrase.excluded);
    let wrapping = included().flat_map(|phrase| merged(phrase.items.clone())).find(|item| item.wraps_from().is_some());
    let each = included().find(|phrase| phrase.each).map(|phrase| match phrase.items[0] {
        Period::Weekdays(ref days) if days.len() == 2 => Grain::Week,
        Period::Weekdays(_) | Period::Clock(..) => Grain::Day,
        _ => Grain::Year,
    });
    let mut parts: Vec<Period> = Vec::new();
    for TimePhrase { items, yearly, excluded, .. } in phrases {
        let mut items: Vec<Period> = merged(items).into_iter().map(|item| stretched(item, wrapping.as_ref())).collect();
        if items.iter().all(is_dated) {
            items = joined(items.iter().map(Period::hull).collect()).into_iter().map(Period::from).collect();
        }
        parts.extend(yearly.filter(|_| items.len() > 1 && !excluded));
        let part = if excluded { Period::Not(Box::new(Period::any(items))) } else { Period::any(items) };
        parts.extend((!parts.contains(&part)).then_some(part));
    }
    // Dated parts come first in the answer's words, and as one.
    let (dated, mut others): (Vec<_>, Vec<_>) = parts.into_iter().partition(is_dated);
    if !dated.is_empty() {
        others.insert(0, Period::All(dated).hull().into());
    }
    let period = Period::all(others);
    let hull = period.hull();
    // Some hours of one day are one stretch.
    let spans = if hull.end - hull.start <= DAY && period.has_clock() { period.spans(&hull) } else { Vec::new() };
    match &spans[..] {
        [only] => Timing { period: only.clone().into(), each },
        _ => Timing { period, each },
    }
}
