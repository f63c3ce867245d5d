//! Arithmetic that the operators share.

use crate::interrupt;
use crate::order::neighbours;

/// The power of two that brings the largest finite value near 1. Multiplying by it rounds nothing, and keeps
/// squares from overflowing or vanishing.
pub(super) fn unit_scale(values: &[f64]) -> f64 {
    const INFINITE: u16 = 0x7FF;
    let exponent = |value: &f64| (value.to_bits() >> 52) as u16 & INFINITE;
    let largest = values.iter().map(exponent).map(|bits| if bits == INFINITE { 0 } else { bits }).max().unwrap_or(0);
    2f64.powi((1023 - i32::from(largest)).clamp(-1000, 1000))
}

/// The values times their [`unit_scale`], with NaN for all that are missing.
pub(super) fn rescaled(values: &[f64]) -> Vec<f64> {
    let scale = unit_scale(values);
    values.iter().map(|value| if value.is_finite() { value * scale } else { f64::NAN }).collect()
}

/// Reorders the values, of which there must be at least one.
pub(super) fn median(values: &mut [f64]) -> f64 {
    let (low, high) = neighbours(values, (values.len() - 1) as f64 / 2.0);
    if values.len().is_multiple_of(2) { low.midpoint(high) } else { low }
}

/// The least length from `wanted` up with no prime factor above 5, for which an FFT is quick.
pub(super) fn fft_length(wanted: usize) -> usize {
    let powers = |base: usize| std::iter::successors(Some(1), move |power| (*power < wanted).then(|| power * base));
    let odd_parts = powers(3).flat_map(|threes| powers(5).map(move |fives| threes * fives));
    odd_parts.map(|odd| odd * wanted.div_ceil(odd).next_power_of_two()).min().unwrap_or(1)
}

/// Subtracts the least-squares line from the values that are not NaN.
pub(super) fn remove_line(values: &mut [f64]) {
    let present = || values.iter().enumerate().filter(|(_, y)| !y.is_nan()).map(|(x, y)| (x as i64 as f64, *y));
    // Measuring from one of the values keeps a large offset out of the sums.
    let Some((_, anchor)) = present().next() else { return };
    let (count, xs, ys) = present().fold((0.0, 0.0, 0.0), |(n, xs, ys), (x, y)| (n + 1.0, xs + x, ys + (y - anchor)));
    let (mean_x, mean_y) = (xs / count, ys / count);
    let centred = present().map(|(x, y)| (x - mean_x, y - anchor - mean_y));
    let (xx, xy) = centred.fold((0.0, 0.0), |(xx, xy), (x, y)| (xx + x * x, xy + x * y));
    let slope = if xx > 0.0 { xy / xx } else { 0.0 };
    for (x, y) in values.iter_mut().enumerate() {
        *y = *y - anchor - mean_y - slope * (x as i64 as f64 - mean_x);
    }
}

/// The correlation of values around zero with those `lag` later, over the pairs that have no NaN. 0 if there are none.
pub(super) fn autocorrelation(values: &[f64], lag: usize) -> f64 {
    let pairs = values.iter().zip(values.iter().skip(lag)).filter(|(a, b)| !(*a + *b).is_nan());
    let (products, squares) = pairs.fold((0.0, 0.0), |(ab, both), (a, b)| (ab + a * b, both + (a * a + b * b)));
    if squares > 0.0 { 2.0 * products / squares } else { 0.0 }
}

/// A sort that can be cancelled.
pub(super) fn sort_in_parts<T, K: Ord>(items: &mut [T], key: &impl Fn(&T) -> K) {
    interrupt::check();
    if items.len() <= 1 << 20 {
        items.sort_unstable_by_key(key);
    } else if !items.is_sorted_by_key(key) {
        let (lower, _, upper) = items.select_nth_unstable_by_key(items.len() / 2, key);
        sort_in_parts(lower, key);
        sort_in_parts(upper, key);
    }
}
