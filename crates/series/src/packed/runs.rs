//! A stored window's rows, exactly as the table has them, without unpacking its values.

use sonde_error::Result;

use super::Identity;
use super::window::{Repeat, Rest};
use crate::calendar::Time;
use crate::{Readings, Values};

#[derive(Clone, Copy, Debug)]
pub enum Held<'a> {
    /// A finite value for each instant.
    Each(Values<'a>),
    /// So many rows at each instant, all with this value.
    Same { value: Option<f64>, copies: usize },
}

/// Evenly spaced rows of one identity.
#[derive(Clone, Copy, Debug)]
pub struct Run<'a> {
    /// An index into the window's identities.
    pub identity: usize,
    pub first: Time,
    pub step: i64,
    pub count: usize,
    pub held: Held<'a>,
}

impl Run<'_> {
    #[inline]
    pub fn instant(&self, index: usize) -> Time {
        self.first + self.step * index as i64
    }

    /// How many of its instants come before one.
    #[inline]
    pub fn count_before(&self, instant: Time) -> usize {
        match instant {
            instant if instant <= self.first => 0,
            instant if instant > self.instant(self.count - 1) => self.count,
            instant => ((instant - self.first - 1) / self.step + 1) as usize,
        }
    }

    #[inline]
    pub fn value(&self, index: usize) -> Option<f64> {
        match self.held {
            Held::Each(values) => Some(values.get(index)),
            Held::Same { value, .. } => value,
        }
    }

    #[inline]
    pub fn copies(&self) -> usize {
        match self.held {
            Held::Each(_) => 1,
            Held::Same { copies, .. } => copies,
        }
    }
}

pub struct Runs<'a> {
    pub identities: Vec<Identity>,
    readings: Readings<'a>,
    repeats: Vec<Repeat>,
}

impl<'a> Runs<'a> {
    pub fn decode(readings: &'a [u8], rest: &[u8]) -> Result<Self> {
        let Rest { identities, repeats } = Rest::decode(rest)?;
        Ok(Runs { identities, repeats, readings: Readings::decode(readings)? })
    }

    /// How many instants have rows that the readings alone do not give.
    pub fn repeated_instants(&self) -> usize {
        self.repeats.iter().map(|repeat| repeat.count as usize).sum()
    }

    /// Every row is in exactly one run. The runs are in no order.
    pub fn for_each(&self, mut visit: impl FnMut(Run)) {
        // A reading at one of these instants was made from rows that are given as repeats.
        let mut cleaned = Vec::new();
        for Repeat { first, step, count } in self.repeats.iter().filter(|repeat| repeat.first.copies > 0) {
            let held = Held::Same { value: first.value.get(), copies: first.copies as usize };
            let (identity, count) = (first.identity as usize, *count as usize);
            let run = Run { identity, first: first.instant, step: (*step).max(1), count, held };
            if first.value.reading().is_some() {
                cleaned.extend((0..count).map(|index| run.instant(index)));
            }
            visit(run);
        }
        cleaned.sort_unstable();
        for piece in self.readings.pieces() {
            let (segment, count) = (piece.segment, piece.values.len());
            let first = segment.instant(segment.start);
            let whole = Run { identity: 0, first, step: segment.step, count, held: Held::Each(piece.values) };
            let later = &cleaned[cleaned.partition_point(|instant| *instant < first)..];
            let within = later.iter().take_while(|instant| **instant <= whole.instant(count - 1));
            let holes = within.filter(|instant| (*instant - first) % whole.step == 0);
            let mut from = 0;
            for until in holes.map(|instant| whole.count_before(*instant)).chain([count]) {
                if from < until {
                    let held = Held::Each(piece.values.slice(from..until));
                    visit(Run { first: whole.instant(from), count: until - from, held, ..whole });
                }
                from = until + 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::Precision;
    use crate::calendar::{DAY, Utc};
    use crate::packed::{Packing, Row, Scale, Value, Window};

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn runs_give_back_the_rows_that_were_packed(rows in prop::collection::vec((0..40i64, 0..9u32, 0..6usize), 1..80)) {
            let values = [Value::NULL, Value::new(f64::NAN), Value::new(f64::INFINITY), Value::new(0.1), Value::new(-0.0), Value::new(7.0)];
            let identities = [9.6, 9.599999999999994].map(|latitude: f64| {
                Identity { latitude: Some(latitude.to_bits()), longitude: Some(0), ..Identity::default() }
            });
            let row = |&(day, identity, value): &(i64, u32, usize)| {
                Row { instant: day * DAY, identity: identity / 8, value: values[value], copies: 1 }
            };
            let mut window = Window { identities: identities.to_vec(), rows: rows.iter().map(row).collect() };
            let mut expected: Vec<_> =
                window.rows.iter().map(|row| (row.instant, identities[row.identity as usize].clone(), row.value)).collect();
            let packing = Packing { scale: Scale::new(None, 8), cadence: None, clock: &Utc, is_grid: true };
            let stored = window.pack(&packing, Precision::Double).unwrap();

            let (runs, mut found) = (Runs::decode(&stored.readings, &stored.rest).unwrap(), Vec::new());
            runs.for_each(|run| {
                for index in 0..run.count {
                    let value = run.value(index).map_or(Value::NULL, Value::new);
                    found.extend(vec![(run.instant(index), runs.identities[run.identity].clone(), value); run.copies()]);
                }
            });
            expected.sort();
            found.sort();
            prop_assert_eq!(found, expected);
        }
    }
}
