//! From rows in any order to the evenly spaced values that the operators take.

use serde::{Deserialize, Serialize};
use sonde_error::{Kind, Result};

use super::numbers::sort_in_parts;
use crate::calendar::{ALL_TIME, Cadence, Time};
use crate::{Origin, Precision, Readings, Segment};

/// The most rows, and the most steps from the first to the last. A worker's rows must fit a value of 1 GB.
const MOST: usize = 30_000_000;

/// Of an array, or of the rows of an aggregate.
#[inline]
pub fn check_length(values: usize) -> Result<()> {
    if values <= MOST {
        return Ok(());
    }
    let error = Kind::PastLimit.error(format!("an operator takes at most {MOST} values"));
    Err(error.hint("Take a shorter period, or average the rows by the minute or hour first."))
}

/// Rows of a time and `N` values, as they come.
#[derive(Default, Serialize, Deserialize)]
#[serde(bound = "[f64; N]: Serialize + serde::de::DeserializeOwned")]
pub struct Samples<const N: usize>(Vec<(Time, [f64; N])>);

impl<const N: usize> Samples<N> {
    #[inline]
    pub fn extend(&mut self, rows: &[(Time, [f64; N])]) -> Result<()> {
        check_length(self.0.len() + rows.len())?;
        self.0.extend_from_slice(rows);
        Ok(())
    }

    pub fn rows(&self) -> &[(Time, [f64; N])] {
        &self.0
    }

    /// Rows with the same time become one, with the mean of their finite values.
    pub fn timeline(&mut self) -> Timeline<N> {
        // Ordering by the values too makes the rounding of a mean the same under every plan.
        sort_in_parts(&mut self.0, &|(time, values)| (*time, values.map(f64::to_bits)));
        let moments = || self.0.chunk_by(|a, b| a.0 == b.0);
        let mean = |rows: &[(Time, [f64; N])], column: usize| {
            let finite = rows.iter().map(|(_, values)| values[column]).filter(|value| value.is_finite());
            // Unlike a sum, a running mean of equal values is exactly that value.
            let step = |mean: f64, (value, count): (f64, f64)| mean + (value / count - mean / count);
            finite
                .zip((1..).map(f64::from))
                .reduce(|mean, next| (step(mean.0, next), 0.0))
                .map_or(f64::NAN, |mean| mean.0)
        };
        Timeline {
            times: moments().map(|rows| rows[0].0).collect(),
            columns: std::array::from_fn(|column| moments().map(|rows| mean(rows, column)).collect()),
        }
    }
}

/// Distinct times in order, and their values.
pub struct Timeline<const N: usize> {
    pub times: Vec<Time>,
    pub columns: [Vec<f64>; N],
}

impl Timeline<1> {
    /// Its finite values as the readings of one series.
    pub fn readings(&self) -> Readings<'static> {
        let mut spacings: Vec<i64> = self.times.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
        let cadence = Cadence::of_spacings(&mut spacings).unwrap_or(Cadence::Day);
        let mut readings = Readings::new(Origin::default(), Precision::Double);
        for (time, value) in self.times.iter().zip(&self.columns[0]) {
            if value.is_finite() && ALL_TIME.contains(time) {
                readings.push_one(Segment::single(*time, cadence), *value);
            }
        }
        readings
    }
}

impl<const N: usize> Timeline<N> {
    /// Fills the gaps with missing readings, and returns the usual step. `None` for fewer than two times.
    ///
    /// Each spacing counts as the nearest whole number of steps, and at least one. So neither jitter, nor months, nor
    /// daylight saving shift the readings. A missing reading is given the time of the one before.
    pub fn fill_gaps(&mut self) -> Result<Option<Cadence>> {
        let spacings = || self.times.windows(2).map(|pair| pair[1].saturating_sub(pair[0]));
        let Some(cadence) = Cadence::of_spacings(&mut spacings().collect::<Vec<_>>()) else { return Ok(None) };
        let step = cadence.length() as f64;
        let steps: Vec<usize> =
            spacings().map(|spacing| ((spacing as f64 / step + 0.5) as usize).max(1)).chain([1]).collect();
        let length = steps.iter().fold(0usize, |length, steps| length.saturating_add(*steps));
        if length > MOST {
            let error =
                Kind::PastLimit.error(format!("the rows span {length} of their usual steps, and at most {MOST} fit"));
            return Err(error.hint("Leave out any stray times, or take a shorter period."));
        }
        if length > self.times.len() {
            self.times =
                self.times.iter().zip(&steps).flat_map(|(time, steps)| std::iter::repeat_n(*time, *steps)).collect();
            for column in &mut self.columns {
                let with_gap = |(value, steps): (&f64, &usize)| {
                    [*value].into_iter().chain(std::iter::repeat_n(f64::NAN, steps - 1))
                };
                *column = column.iter().zip(&steps).flat_map(with_gap).collect();
            }
        }
        Ok(Some(cadence))
    }
}
