//! Values by their rank, without sorting them all.

/// The values on either side of a position from 0 in their ascending order. Past the last, both are the last.
/// Reorders the values.
pub fn neighbours(values: &mut [f64], position: f64) -> (f64, f64) {
    let (_, &mut low, higher) = values.select_nth_unstable_by(position as usize, f64::total_cmp);
    (low, higher.iter().copied().reduce(f64::min).unwrap_or(low))
}
