//! The best stretch of a given length, sliding reading by reading.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;

use sonde_error::Result;

use super::{Found, Moments, Order, Statistic};
use crate::Readings;
use crate::calendar::{Cadence, Time, duration_in_words};
use crate::operators::too_coarse;

/// Where the readings lie that have none missing or left out between them.
fn unbroken(readings: &Readings) -> Vec<Range<usize>> {
    let (mut runs, mut earlier, mut base): (Vec<Range<usize>>, _, _) = (Vec::new(), None, 0);
    for piece in readings.pieces() {
        let follows = earlier.replace(piece.segment).is_some_and(|earlier| piece.segment.follows(&earlier));
        for stretch in piece.values.stretches().filter(|_| piece.segment.is_unbroken()) {
            match runs.last_mut() {
                Some(run) if follows && run.end == base + stretch.start => run.end = base + stretch.end,
                _ => runs.push(base + stretch.start..base + stretch.end),
            }
        }
        base += piece.values.len();
    }
    runs
}

/// Every full window: readings with none missing that stand for the length asked, to the nearest reading.
fn windows(readings: &Readings, length: i64) -> Result<Vec<Range<usize>>> {
    let mut elapsed = Vec::with_capacity(readings.len() + 1);
    elapsed.push(0);
    for segment in readings.segments() {
        let each = segment.cadence.length();
        if each > length + length / 10 || segment.cadence == Cadence::Day && length % each != 0 {
            return Err(too_coarse(segment.cadence, &format!("a stretch of {}", duration_in_words(length))));
        }
        let base = elapsed[elapsed.len() - 1];
        elapsed.extend((1..=i64::from(segment.count)).map(|count| base + count * each));
    }
    let mut windows = Vec::new();
    for run in unbroken(readings) {
        let mut end = run.start + 1;
        for start in run.clone() {
            end = end.max(start + 1);
            let is_short = |end: usize| elapsed[end] - elapsed[start] + (elapsed[end] - elapsed[end - 1]) / 2 < length;
            while end < run.end && is_short(end) {
                end += 1;
            }
            if is_short(end) {
                break;
            }
            windows.push(start..end);
        }
    }
    Ok(windows)
}

/// The highest value of each window. The windows' starts and ends both ascend.
fn highest(value: impl Fn(usize) -> f64, windows: &[Range<usize>]) -> Vec<f64> {
    let (mut contenders, mut next) = (VecDeque::new(), 0);
    let highest = windows.iter().map(|window| {
        for index in next.max(window.start)..window.end {
            while contenders.pop_back_if(|last| value(*last) <= value(index)).is_some() {}
            contenders.push_back(index);
        }
        next = window.end;
        while contenders.pop_front_if(|first| *first < window.start).is_some() {}
        value(contenders[0])
    });
    highest.collect()
}

/// Running totals that carry their rounding error, so that a window's sum is as precise late as it is early.
fn running(values: impl Iterator<Item = f64>) -> impl Fn(&Range<usize>) -> f64 {
    let mut totals = vec![(0.0, 0.0)];
    totals.extend(values.scan((0.0, 0.0), |(sum, lost): &mut (f64, f64), value| {
        let value = if value.is_nan() { 0.0 } else { value };
        let next = *sum + value;
        let taken = next - *sum;
        *lost += (*sum - (next - taken)) + (value - taken);
        *sum = next;
        Some((*sum, *lost))
    }));
    move |window| (totals[window.end].0 - totals[window.start].0) + (totals[window.end].1 - totals[window.start].1)
}

fn scores(values: &[f64], windows: &[Range<usize>], statistic: Statistic) -> Vec<f64> {
    let each = |score: &dyn Fn(&Range<usize>, f64) -> f64| windows.iter().map(|w| score(w, w.len() as f64)).collect();
    let high = || highest(|index| values[index], windows);
    let low = || highest(|index| -values[index], windows).into_iter().map(|value| -value);
    match statistic {
        Statistic::Count => each(&|_, count| count),
        Statistic::Total | Statistic::Mean => {
            let sum = running(values.iter().copied());
            each(&|window, count| sum(window) / if statistic == Statistic::Mean { count } else { 1.0 })
        }
        Statistic::Change => each(&|window, _| values[window.end - 1] - values[window.start]),
        Statistic::Max => high(),
        Statistic::Min => low().collect(),
        Statistic::Range => high().into_iter().zip(low()).map(|(high, low)| high - low).collect(),
        Statistic::Stddev | Statistic::Variance => {
            let centre = values[windows[0].start];
            let sum = running(values.iter().map(|value| value - centre));
            let squares = running(values.iter().map(|value| (value - centre) * (value - centre)));
            each(&|window, count| (squares(window) - sum(window) * sum(window) / count) / (count - 1.0).max(1.0))
        }
    }
}

pub(super) fn best(
    readings: &Readings,
    length: i64,
    statistic: Statistic,
    order: Order,
    limit: usize,
) -> Result<Vec<Found>> {
    let windows = windows(readings, length)?;
    if windows.is_empty() {
        return Ok(Vec::new());
    }
    let mut values = Vec::new();
    readings.values().append_to(&mut values);
    let sign = if order == Order::Lowest { 1.0 } else { -1.0 };
    // Scores are cut to 40 bits, so that those which differ only by rounding tie, and the earliest wins.
    let rounded = |score: f64| f64::from_bits((score.to_bits() + 0x800) & !0xFFF) + 0.0;
    let ranks: Vec<f64> = scores(&values, &windows, statistic).into_iter().map(|score| rounded(sign * score)).collect();
    let by_rank = |a: &usize, b: &usize| ranks[*a].total_cmp(&ranks[*b]);
    let mut candidates: Vec<usize> = (0..windows.len()).collect();
    match limit {
        1 => candidates = candidates.into_iter().min_by(by_rank).into_iter().collect(),
        _ => candidates.sort_by(by_rank),
    }

    let times: Vec<Time> = readings.iter().map(|(time, _)| time).collect();
    let mut taken = BTreeMap::new();
    let apart = candidates.into_iter().map(|index| &windows[index]).filter(|window| {
        let overlaps = taken.range(..window.end).next_back().is_some_and(|(_, end)| *end > window.start);
        !overlaps && taken.insert(window.start, window.end).is_none()
    });
    let found = |window: &Range<usize>| {
        let mut moments = Moments::default();
        moments.add(readings.values().slice(window.clone()), statistic);
        let when = Some((times[window.start], times[window.end - 1]));
        let value = if statistic == Statistic::Change {
            values[window.end - 1] - values[window.start]
        } else {
            moments.get(statistic)?
        };
        Some(Found { value, when, readings: window.len(), series: None })
    };
    Ok(apart.take(limit).filter_map(found).collect())
}
