//! Whether each day lies beyond a percentile of its own series, as the ETCCDI's indices judge it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::calendar::{DAY, Grain, Period, Span, year_of};
use crate::order::neighbours;
use crate::{Piece, Precision, Readings};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Percentile {
    pub fraction: f64,
    /// Above it, or below it.
    pub high: bool,
    /// The readings that it is a percentile of.
    pub base: Period,
    /// With it, each day of the year has its own percentile, of so many days around it in all the base's years.
    pub window_days: Option<u8>,
    /// Judges each year of the base without that year, so that the index does not jump at the base's ends
    /// (Zhang, Hegerl, Zwiers and Kenyon, 2005). The year is replaced by each of the others in turn.
    pub bootstrap: bool,
}

/// A percentile of fewer than this share of the base's days is not known.
const LEAST_SHARE: f64 = 0.7;
const YEAR: usize = 365;

/// Where a percentile lies among so many sorted values, from 0: Hyndman and Fan's definition 8.
fn position(fraction: f64, count: usize) -> f64 {
    ((count as f64 + 1.0 / 3.0) * fraction - 2.0 / 3.0).clamp(0.0, count as f64 - 1.0)
}

fn percentile(values: &mut [f64], fraction: f64) -> f64 {
    let position = position(fraction, values.len());
    let (low, high) = neighbours(values, position);
    low + (high - low) * position.fract()
}

/// Finds a percentile of one sample after another, each much like the last. Only the upper tail matters, and the last
/// sample tells where it begins.
struct Tail {
    cutoff: f64,
    values: Vec<f64>,
}

impl Tail {
    fn new() -> Tail {
        Tail { cutoff: f64::NEG_INFINITY, values: Vec::new() }
    }

    /// `count` of the sample's values are not NaN.
    fn percentile(&mut self, sample: &[f64], count: usize, fraction: f64) -> f64 {
        let position = position(fraction, count);
        let needed = count - position as usize;
        self.values.resize(sample.len(), 0.0);
        let mut kept = 0;
        for cutoff in [self.cutoff, f64::NEG_INFINITY] {
            kept = 0;
            for &value in sample {
                self.values[kept] = value;
                kept += usize::from(value >= cutoff);
            }
            if kept >= needed {
                break;
            }
        }
        let (_, &mut low, higher) = self.values[..kept].select_nth_unstable_by(kept - needed, f64::total_cmp);
        let (next, top) = higher.iter().fold((f64::MAX, low), |(next, top), &value| (next.min(value), top.max(value)));
        // Any cutoff is correct. A quarter of the tail's reach below it seldom needs the second pass.
        self.cutoff = low - (top - low) / 4.0;
        low + (next.min(top) - low) * position.fract()
    }
}

/// Readings in a row that fall on consecutive dates of one year of 365 days, and are all in the base or all out of it.
struct Stretch {
    readings: Range<usize>,
    year: usize,
    /// Of the first, from 0.
    date: usize,
    is_base: bool,
    /// 29 February is judged as the 28th, and is in no percentile.
    is_leap_day: bool,
}

fn stretches(readings: &Readings, base: &[Span]) -> Vec<Stretch> {
    const LEAP_DAY: usize = 59;
    let (mut stretches, mut index) = (Vec::new(), 0);
    for (year, Piece { segment, .. }) in readings.pieces_by(Grain::Year) {
        let is_leap_year = year.end - year.start > YEAR as i64 * DAY;
        let mut at = 0;
        while at < segment.count as usize {
            let time = segment.time(at);
            let day = ((time - year.start) / DAY) as usize;
            let span = base.get(base.partition_point(|span| span.end <= time));
            let is_base = span.is_some_and(|span| span.contains(&time));
            let mut until = span.map_or(year.end, |span| if is_base { span.end } else { span.start });
            if is_leap_year && day <= LEAP_DAY {
                until = until.min(year.start + LEAP_DAY.max(day + 1) as i64 * DAY);
            }
            let count = if segment.step == DAY { segment.count_before(until) - at } else { 1 };
            stretches.push(Stretch {
                readings: index..index + count,
                year: year_of(time) as usize,
                date: day - usize::from(is_leap_year && day >= LEAP_DAY),
                is_base,
                is_leap_day: is_leap_year && day == LEAP_DAY,
            });
            (at, index) = (at + count, index + count);
        }
    }
    stretches
}

/// The base's values with a row for each date and a column for each year, so that a window is one slice.
/// Rows before January and after December repeat the year's other end: a column is a calendar year, which is what the
/// bootstrap replaces.
struct Base {
    years: usize,
    window: usize,
    /// Without the first January and the last December in the repeated rows: their windows centre outside the base.
    samples: Vec<f64>,
    /// With them, since a year that stands in for another brings all its days.
    whole: Vec<f64>,
}

impl Base {
    /// From the year, the date and the value of each reading.
    fn new(years: usize, window: usize, readings: impl Iterator<Item = (usize, usize, f64)>) -> Base {
        let (before, rows) = (window / 2, YEAR + window - 1);
        let mut whole = vec![f64::NAN; rows * years];
        readings.for_each(|(year, date, value)| whole[(before + date) * years + year] = value);
        whole.copy_within(YEAR * years..(YEAR + before) * years, 0);
        whole.copy_within(before * years..(window - 1) * years, (before + YEAR) * years);
        let mut samples = whole.clone();
        (0..before).for_each(|row| samples[row * years + years - 1] = f64::NAN);
        (before + YEAR..rows).for_each(|row| samples[row * years] = f64::NAN);
        Base { years, window, samples, whole }
    }

    fn sample(&self, date: usize) -> &[f64] {
        &self.samples[date * self.years..][..self.window * self.years]
    }

    /// What a year puts into a date's sample when it takes the place of `own`.
    fn standing_in(&self, date: usize, year: usize, own: usize) -> impl Iterator<Item = f64> {
        let before = self.window / 2;
        let is_sampled =
            move |row: &usize| !(*row < before && own + 1 == self.years || *row >= before + YEAR && own == 0);
        (date..date + self.window).filter(is_sampled).map(move |row| self.whole[row * self.years + year])
    }

    /// The share of the replacements for its own year under which a value is above the percentile.
    fn bootstrapped(&self, value: f64, date: usize, own: usize, fraction: f64) -> f64 {
        let sample = self.sample(date);
        let (below, count) = tally(sample.iter().copied(), value);
        let (own_below, own_count) = tally(self.standing_in(date, own, own), value);
        let (below, count) = (below - own_below, count - own_count);
        // Most values are so far from the percentile that no replacement matters.
        if count == 0 || (below + self.window) as f64 <= position(fraction, count).floor() {
            return 0.0;
        }
        if below as f64 >= position(fraction, count + self.window) + 2.0 {
            return 1.0;
        }
        let closer = |(low, high): (f64, f64), other: f64| {
            (if other < value { low.max(other) } else { low }, if other >= value { high.min(other) } else { high })
        };
        let others = sample.chunks(self.years).flat_map(|row| row[..own].iter().chain(&row[own + 1..]));
        let neighbours = others.copied().fold((f64::MIN, f64::MAX), closer);
        let is_above = |twice: &usize| {
            let (more_below, more) = tally(self.standing_in(date, *twice, own), value);
            let position = position(fraction, count + more);
            match (below + more_below).checked_sub(position as usize + 1) {
                Some(0) => {
                    let (low, high) = self.standing_in(date, *twice, own).fold(neighbours, closer);
                    position.fract() == 0.0 || value > low + (high - low) * position.fract()
                }
                beyond => beyond.is_some(),
            }
        };
        (0..self.years).filter(|year| *year != own).filter(is_above).count() as f64 / (self.years - 1) as f64
    }
}

/// How many of some values are below one, and how many are not NaN.
fn tally(others: impl Iterator<Item = f64>, value: f64) -> (usize, usize) {
    others.fold((0, 0), |(below, count), other| {
        (below + usize::from(other < value), count + usize::from(!other.is_nan()))
    })
}

fn judged(value: f64, threshold: f64) -> f64 {
    if value.is_nan() || threshold.is_nan() { f64::NAN } else { f64::from(u8::from(value > threshold)) }
}

/// Replaces each value by whether it is above the percentile of the whole base, and returns whether that is known.
fn judge_by_base(values: &mut [f64], stretches: &[Stretch], fraction: f64) -> bool {
    let base = stretches.iter().filter(|stretch| stretch.is_base).flat_map(|stretch| &values[stretch.readings.clone()]);
    let mut base: Vec<f64> = base.copied().filter(|value| !value.is_nan()).collect();
    let threshold = if base.is_empty() { f64::NAN } else { percentile(&mut base, fraction) };
    values.iter_mut().for_each(|value| *value = judged(*value, threshold));
    !threshold.is_nan()
}

/// Replaces each value by whether it is above the percentile of the days around its date.
/// Returns for each date whether that is known.
fn judge_by_date(
    values: &mut [f64],
    stretches: &[Stretch],
    fraction: f64,
    window: usize,
    of: &Percentile,
) -> [bool; YEAR] {
    let in_base = || stretches.iter().filter(|stretch| stretch.is_base);
    let Some((first, last)) =
        in_base().map(|stretch| stretch.year).min().zip(in_base().map(|stretch| stretch.year).max())
    else {
        return [false; YEAR];
    };
    let readings = in_base().filter(|stretch| !stretch.is_leap_day).flat_map(|stretch| {
        (stretch.date..)
            .zip(&values[stretch.readings.clone()])
            .map(|(date, value)| (stretch.year - first, date, *value))
    });
    let base = Base::new(last + 1 - first, window, readings);
    let hull = of.base.hull();
    let asked_years = if hull.end.saturating_sub(hull.start) < 1000 * 365 * DAY {
        (year_of(hull.end - 1) - year_of(hull.start)) as usize + 1
    } else {
        base.years
    };
    let mut tail = Tail::new();
    let thresholds: [f64; YEAR] = std::array::from_fn(|date| {
        let sample = base.sample(date);
        let count = sample.iter().filter(|value| !value.is_nan()).count();
        let is_known = count as f64 >= LEAST_SHARE * (asked_years * window) as f64;
        if is_known { tail.percentile(sample, count, fraction) } else { f64::NAN }
    });
    for stretch in stretches {
        let days = values[stretch.readings.clone()].iter_mut().zip(&thresholds[stretch.date..]);
        if of.bootstrap && stretch.is_base && base.years > 1 {
            for (date, (value, threshold)) in (stretch.date..).zip(days) {
                let is_known = !value.is_nan() && !threshold.is_nan();
                *value =
                    if is_known { base.bootstrapped(*value, date, stretch.year - first, fraction) } else { f64::NAN };
            }
        } else {
            days.for_each(|(value, threshold)| *value = judged(*value, *threshold));
        }
    }
    thresholds.map(|threshold| !threshold.is_nan())
}

/// 100 for each reading that lies beyond the percentile and 0 for each that does not. One whose percentile is not
/// known is missing rather than blank, so that it lowers the coverage and is never taken for a day that failed the test.
/// A bootstrapped reading gets the percentage of the replacements under which it does.
pub fn beyond<'a>(readings: &Readings<'a>, of: &Percentile) -> Readings<'a> {
    // Below a percentile is above the opposite one of the opposite values.
    let (sign, fraction) = if of.high { (1.0, of.fraction) } else { (-1.0, 1.0 - of.fraction) };
    let mut values = Vec::new();
    readings.values().append_to(&mut values);
    values.iter_mut().for_each(|value| *value *= sign);
    let stretches = stretches(readings, &of.base.spans(&readings.hull()));
    let is_known = match of.window_days {
        None => [judge_by_base(&mut values, &stretches, fraction); YEAR],
        Some(window) => judge_by_date(&mut values, &stretches, fraction, window.max(1).into(), of),
    };
    // 0 and 100 are exact in half the bytes, which the server then sorts and joins.
    let (width, bytes) = if of.bootstrap {
        (8, values.iter().map(|share| (100.0 * share).to_le_bytes()).collect::<Vec<_>>().into_flattened())
    } else {
        (4, values.iter().map(|share| (100.0 * *share as f32).to_le_bytes()).collect::<Vec<_>>().into_flattened())
    };
    let all = Readings { width, bytes: bytes.into(), precision: Precision::Double, ..readings.blanked() };
    if is_known == [true; YEAR] {
        return all;
    }
    let mut dates = stretches.iter().flat_map(|stretch| stretch.date..stretch.date + stretch.readings.len());
    let mut known = all.emptied();
    for piece in all.pieces() {
        let indices = (0..piece.values.len()).zip(&mut dates).filter(|(_, date)| is_known[*date]);
        indices.for_each(|(index, _)| known.push(piece.slice(index..index + 1)));
    }
    known
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::calendar::{Cadence, month_start};
    use crate::{Origin, Segment};

    const YEARS: usize = 6;

    /// Of the days within two of a date, in years that are laid end to end.
    fn plain_percentile(days: &[f64], date: usize) -> f64 {
        let centres = (date..days.len()).step_by(YEAR);
        let near = centres.flat_map(|centre| &days[centre.saturating_sub(2)..days.len().min(centre + 3)]);
        percentile(&mut near.copied().filter(|value| !value.is_nan()).collect::<Vec<_>>(), 0.9)
    }

    fn floats(values: &[Option<u8>]) -> Vec<f64> {
        values.iter().map(|value| value.map_or(f64::NAN, f64::from)).collect()
    }

    #[test]
    fn a_day_whose_percentile_is_not_known_is_missing() {
        let mut readings = Readings::new(Origin::default(), Precision::Double);
        for day in 0..YEAR as i64 + 100 {
            readings.push_one(Segment::single(month_start(2001, 1) + day * DAY, Cadence::Day), 1.0);
        }
        let judged_until = |year| {
            let base = Period::from(month_start(2001, 1)..month_start(year, 1));
            beyond(&readings, &Percentile { fraction: 0.9, high: true, base, window_days: Some(5), bootstrap: false })
        };
        assert_eq!(judged_until(2002).len(), YEAR + 100 - 2 - 1);
        // Up to the 101st date, a window has at least 7 of the 10 days of two years.
        assert_eq!(judged_until(2003).len(), 101 + 100);
        assert!(judged_until(2031).is_empty());
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), cases: 32, ..ProptestConfig::default() })]

        #[test]
        fn the_bootstrap_equals_replacing_each_calendar_year_and_sorting(days in prop::collection::vec(prop::option::weighted(0.9, 0..40u8), YEARS * YEAR)) {
            let days = floats(&days);
            let base = Base::new(YEARS, 5, days.iter().enumerate().map(|(day, value)| (day / YEAR, day % YEAR, *value)));
            for (own, date) in (0..YEARS).flat_map(|own| [0, 1, 2, 180, 362, 363, 364].map(|date| (own, date))) {
                let replaced = |twice: usize| {
                    let mut days = days.clone();
                    days.copy_within(twice * YEAR..(twice + 1) * YEAR, own * YEAR);
                    plain_percentile(&days, date)
                };
                let thresholds: Vec<f64> = (0..YEARS).filter(|year| *year != own).map(replaced).collect();
                for value in (20..42).map(f64::from) {
                    let above = thresholds.iter().filter(|threshold| value > **threshold).count();
                    prop_assert_eq!(base.bootstrapped(value, date, own, 0.9), above as f64 / (YEARS - 1) as f64);
                }
            }
        }

        #[test]
        fn a_tail_gives_the_percentile_whatever_came_before(samples in prop::collection::vec(prop::collection::vec(0..200u8, 1..60), 20), fraction in 0.0..=1.0) {
            let mut tail = Tail::new();
            for sample in samples {
                let mut sample: Vec<f64> = sample.into_iter().map(f64::from).collect();
                let with_gap = [&sample[..], &[f64::NAN]].concat();
                prop_assert_eq!(tail.percentile(&with_gap, sample.len(), fraction), percentile(&mut sample, fraction));
            }
        }

        #[test]
        fn each_day_meets_its_date_s_percentile_and_a_leap_day_the_28th_s(days in prop::collection::vec(prop::option::weighted(0.99, 0..40u8), YEARS * YEAR + 1)) {
            // 2001 to 2006, of which the base is 2002 to 2005.
            let (days, leap_day) = (floats(&days), 3 * YEAR + 59);
            let mut readings = Readings::new(Origin::default(), Precision::Double);
            for (day, value) in (0..).zip(&days) {
                readings.push_one(Segment::single(month_start(2001, 1) + day * DAY, Cadence::Day), *value);
            }
            let base = Period::from(month_start(2002, 1)..month_start(2006, 1));
            let found = beyond(&readings, &Percentile { fraction: 0.9, high: true, base, window_days: Some(5), bootstrap: false });
            let base = [&days[YEAR..leap_day], &days[leap_day + 1..=5 * YEAR]].concat();
            for (day, found) in found.values().iter().enumerate() {
                let expected = 100.0 * judged(days[day], plain_percentile(&base, (day - usize::from(day >= leap_day)) % YEAR));
                prop_assert!(found == expected || found.is_nan() && expected.is_nan());
            }
        }
    }
}
