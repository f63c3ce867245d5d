//! Rows of a table in the order they came: an entry of the change log, or one step of a build.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use sonde_error::Result;

use super::{Identity, NO_WINDOW, Packing, Row, Stored, Value, Window, corrupt, unversioned, versioned};
use crate::calendar::{Span, Time};
use crate::{Precision, SeriesKey};

#[derive(Default, Serialize, Deserialize)]
pub struct Batch {
    identities: Vec<Identity>,
    #[serde(skip)]
    numbers: FxHashMap<Identity, u32>,
    /// For each row: its identity times two, plus one if the row was removed.
    series: Vec<u32>,
    instants: Vec<Instant>,
    /// A column for each variable.
    values: Vec<Vec<Value>>,
}

/// Fixed width is quicker to write than a varint, and for a time no longer.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Instant(#[serde(with = "postcard::fixint::le")] Time);

/// Some or all of the rows of one window.
pub struct Fragment {
    pub variable: usize,
    pub key: SeriesKey,
    pub starts: Time,
    pub stored: Stored,
}

impl Fragment {
    /// For sending to another server.
    pub fn encode_all(fragments: &[Fragment]) -> Vec<u8> {
        let parts = fragments.iter().map(|it| (it.variable, it.key, it.starts, &it.stored.readings, &it.stored.rest));
        versioned(&parts.collect::<Vec<_>>())
    }

    pub fn decode_all(bytes: &[u8]) -> Result<Vec<Fragment>> {
        let (parts, _): (Vec<(_, _, _, &[u8], &[u8])>, _) = unversioned(bytes)?;
        let fragment = |(variable, key, starts, readings, rest): (_, _, _, &[u8], &[u8])| Fragment {
            variable,
            key,
            starts,
            stored: Stored { readings: readings.into(), rest: rest.into() },
        };
        Ok(parts.into_iter().map(fragment).collect())
    }
}

impl Batch {
    pub fn new(variables: usize) -> Batch {
        Batch { values: vec![Vec::new(); variables], ..Batch::default() }
    }

    pub fn rows(&self) -> usize {
        self.series.len()
    }

    pub fn variables(&self) -> usize {
        self.values.len()
    }

    pub fn series_count(&self) -> usize {
        self.identities.len()
    }

    pub fn identities(&self) -> &[Identity] {
        &self.identities
    }

    /// About how much memory it holds.
    pub fn size(&self) -> usize {
        self.rows() * (16 + 8 * self.values.len()) + self.identities.len() * 256
    }

    pub fn clear(&mut self) {
        self.identities.clear();
        self.numbers.clear();
        self.series.clear();
        self.instants.clear();
        self.values.iter_mut().for_each(Vec::clear);
    }

    #[inline]
    pub fn push(&mut self, identity: &Identity, instant: Time, values: &[Value], removed: bool) {
        // Rows usually come series by series, or with the series in the same order at each time.
        let last = self.series.last().map_or(0, |series| series / 2);
        let guess = [last + 1, last].into_iter().find(|&n| self.identities.get(n as usize) == Some(identity));
        let number = guess.or_else(|| self.numbers.get(identity).copied()).unwrap_or_else(|| {
            self.numbers.insert(identity.clone(), self.identities.len() as u32);
            self.identities.push(identity.clone());
            self.identities.len() as u32 - 1
        });
        self.series.push(number * 2 + u32::from(removed));
        self.instants.push(Instant(instant));
        self.values.iter_mut().zip(values).for_each(|(column, value)| column.push(*value));
    }

    /// A span that holds its instants.
    pub fn span(&self) -> Span {
        let instants = || self.instants.iter().map(|instant| instant.0);
        instants().min().unwrap_or(0)..instants().max().unwrap_or(0).saturating_add(1)
    }

    pub fn encode(&self) -> Vec<u8> {
        versioned(self)
    }

    pub fn decode(bytes: &[u8]) -> Result<Batch> {
        let batch: Batch = unversioned(bytes)?.0;
        let is_sound = batch.values.iter().map(Vec::len).chain([batch.instants.len()]).all(|rows| rows == batch.rows())
            && batch.series.iter().all(|series| (*series as usize / 2) < batch.identities.len());
        is_sound.then_some(batch).ok_or_else(|| corrupt("the parts of a batch do not match"))
    }

    /// The identities of which it adds a reading of a variable, or removes one; each with whether it removes any.
    pub fn touched(&self, variable: usize) -> impl Iterator<Item = (&Identity, bool)> {
        let mut touches = vec![None; self.identities.len()];
        for (series, value) in self.series.iter().zip(&self.values[variable]) {
            if value.reading().is_some() {
                *touches[*series as usize / 2].get_or_insert(false) |= series % 2 == 1;
            }
        }
        self.identities.iter().zip(touches).filter_map(|(identity, removes)| Some((identity, removes?)))
    }

    /// Adds the rows of another batch that are wanted.
    pub fn extend(&mut self, other: &Batch, series: impl Fn(&Identity) -> bool, instants: impl Fn(Time) -> bool) {
        let wanted: Vec<bool> = other.identities.iter().map(series).collect();
        let mut values = Vec::new();
        for (row, (&series, &Instant(instant))) in other.series.iter().zip(&other.instants).enumerate() {
            if wanted[series as usize / 2] && instants(instant) {
                values.clear();
                values.extend(other.values.iter().map(|column| column[row]));
                self.push(&other.identities[series as usize / 2], instant, &values, series % 2 == 1);
            }
        }
    }

    /// Packs the rows of the given variables into the windows that start within a span.
    pub fn fragments(
        &self,
        packing: &Packing,
        variables: &[(usize, Precision)],
        wanted: &Span,
        mut emit: impl FnMut(Fragment),
    ) {
        let keys: Vec<SeriesKey> = self.identities.iter().map(|identity| identity.key()).collect();
        let mut order = self.order_by_series(&keys);
        let key_of = |row: &(Time, u32)| keys[self.series[row.1 as usize] as usize / 2];
        let mut localise = packing.localiser();
        let mut window = Window::default();
        let mut rest = &mut order[..];
        while let Some(key) = rest.first().map(key_of) {
            let rows = rest.split_off_mut(..rest.partition_point(|row| key_of(row) == key)).unwrap_or_default();
            let mut span: Span = 0..0;
            for (starts, _) in rows.iter_mut() {
                *starts = localise(*starts).map_or(NO_WINDOW, |(time, _)| {
                    if !span.contains(&time) {
                        span = packing.scale.span(time);
                    }
                    span.start
                });
            }
            rows.sort_by_key(|(starts, _)| *starts);
            for rows in rows.chunk_by(|a, b| a.0 == b.0).filter(|rows| wanted.contains(&rows[0].0)) {
                for &(variable, precision) in variables {
                    self.fill(&mut window, rows, variable);
                    if let Some(stored) = window.pack(packing, precision) {
                        emit(Fragment { variable, key, starts: rows[0].0, stored });
                    }
                }
            }
        }
    }

    /// Each row's instant and number, by a counting sort on the series.
    fn order_by_series(&self, keys: &[SeriesKey]) -> Vec<(Time, u32)> {
        let mut next = vec![0; keys.len()];
        self.series.iter().for_each(|series| next[*series as usize / 2] += 1);
        let mut identities: Vec<usize> = (0..keys.len()).collect();
        identities.sort_unstable_by_key(|&identity| keys[identity]);
        identities.into_iter().fold(0, |at, identity| at + std::mem::replace(&mut next[identity], at));
        let mut order = vec![(0, 0); self.rows()];
        for (row, (series, instant)) in self.series.iter().zip(&self.instants).enumerate() {
            let at = &mut next[*series as usize / 2];
            order[*at] = (instant.0, row as u32);
            *at += 1;
        }
        order
    }

    fn fill(&self, window: &mut Window, rows: &[(Time, u32)], variable: usize) {
        window.identities.clear();
        let mut current = u32::MAX;
        for &(_, row) in rows {
            let (row, series) = (row as usize, self.series[row as usize]);
            if std::mem::replace(&mut current, series / 2) != series / 2 {
                window.identities.push(self.identities[current as usize].clone());
            }
            window.rows.push(Row {
                instant: self.instants[row].0,
                identity: window.identities.len() as u32 - 1,
                value: self.values[variable][row],
                copies: if series % 2 == 1 { -1 } else { 1 },
            });
        }
    }
}
