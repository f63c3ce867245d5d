//! One series' rows within some days, stored without loss.
//!
//! A stored window has two parts. `readings` is what questions use. `rest` holds whatever else it takes to
//! reproduce the rows: NULLs, NaNs, duplicates, and rows of another identity. Usually it only names the series.

use serde::{Deserialize, Serialize};
use sonde_error::Result;

use super::{Identity, Scale, corrupt, unversioned, versioned};
use crate::calendar::{ALL_TIME, Cadence, Clock, SECOND, Time};
use crate::readings::{Segments, extend};
use crate::{Precision, Readings, Segment, check_gathered};

/// Where rows go that have no usable time.
pub const NO_WINDOW: Time = Time::MIN;

/// So many even spacings in a row are a rate of sampling, not a pattern of gaps.
const STEADY: usize = 16;

/// A double or NULL, in 64 bits. NULL is a NaN that no other value is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Value(#[serde(with = "postcard::fixint::le")] u64);

impl Value {
    pub const NULL: Value = Value(u64::MAX);

    pub fn new(value: f64) -> Value {
        Value(if value.is_nan() { f64::NAN } else { value }.to_bits())
    }

    pub fn get(self) -> Option<f64> {
        (self != Value::NULL).then(|| f64::from_bits(self.0))
    }

    /// NULL, NaN and the infinities are missing readings.
    pub fn reading(self) -> Option<f64> {
        Some(f64::from_bits(self.0)).filter(|value| value.is_finite())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub instant: Time,
    /// An index into the window's identities.
    pub identity: u32,
    pub value: Value,
    /// Negative for a removal. Changes add up in any order, even a removal that is logged before its row.
    pub copies: i32,
}

impl Row {
    /// The instant of a row whose time is NULL. PostgreSQL uses `Time::MIN` itself for -infinity.
    pub const NULL_TIME: Time = Time::MIN + 1;
}

/// How a table's rows are cut into windows and cleaned.
pub struct Packing<'a> {
    pub scale: Scale,
    /// The table's usual cadence, where it is known.
    pub cadence: Option<Cadence>,
    pub clock: &'a dyn Clock,
    /// On a grid, a row with no usable coordinates is no reading.
    pub is_grid: bool,
}

impl Packing<'_> {
    /// Gives the wall-clock time and offset of instants, and is quick when they ascend.
    pub(super) fn localiser(&self) -> impl FnMut(Time) -> Option<(Time, i32)> {
        let (mut known, mut offset) = (0..0, 0);
        move |instant| {
            if !known.contains(&instant) {
                if !ALL_TIME.contains(&instant) {
                    return None;
                }
                let until;
                (offset, until) = self.clock.offset(instant);
                known = instant..until.min(ALL_TIME.end);
            }
            Some((instant + i64::from(offset) * SECOND, offset)).filter(|(time, _)| ALL_TIME.contains(time))
        }
    }

    /// A window's own cadence where it has readings enough to show one, since the sensors of one table differ.
    fn cadence_of(&self, instants: &[Time]) -> Cadence {
        let mut spacings: Vec<i64> = instants.windows(2).map(|pair| pair[1] - pair[0]).collect();
        let even = spacings.iter().all(|spacing| *spacing == spacings[0]);
        let own =
            if even { spacings.first().copied().map(Cadence::of_spacing) } else { Cadence::of_spacings(&mut spacings) };
        match (own, self.cadence) {
            (Some(own), Some(usual)) => {
                let finer = own.length() < usual.length() && spacings.len() >= STEADY / 4;
                let steady = spacings.len() >= STEADY && usual.is_subdaily();
                if finer || steady { own } else { usual }
            }
            (own, usual) => own.or(usual).unwrap_or(Cadence::Day),
        }
    }
}

/// Rows that differ only in time, evenly spaced: a sea cell's year of NULLs is one of these.
#[derive(Serialize, Deserialize)]
pub(super) struct Repeat {
    pub first: Row,
    pub step: i64,
    pub count: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Rest {
    /// The first is that of the rows in `readings`.
    pub identities: Vec<Identity>,
    /// All the rows of each instant that `readings` alone cannot reproduce.
    pub repeats: Vec<Repeat>,
}

impl Rest {
    pub(super) fn decode(bytes: &[u8]) -> Result<Rest> {
        let rest: Rest = unversioned(bytes)?.0;
        let is_sound = |Repeat { first, step, count }: &Repeat| {
            let last = step.checked_mul(i64::from(*count) - 1).and_then(|length| length.checked_add(first.instant));
            let is_usable = ALL_TIME.contains(&first.instant) && last.is_some_and(|last| ALL_TIME.contains(&last));
            (first.identity as usize) < rest.identities.len() && (*count == 1 || *count > 1 && *step >= 0 && is_usable)
        };
        let is_sound = !rest.identities.is_empty() && rest.repeats.iter().all(is_sound);
        is_sound.then_some(rest).ok_or_else(|| corrupt("a row has no identity or no time"))
    }
}

/// A packed window.
#[derive(Clone, Debug, PartialEq)]
pub struct Stored {
    pub readings: Vec<u8>,
    pub rest: Vec<u8>,
}

/// An unpacked window.
#[derive(Clone, Debug, Default)]
pub struct Window {
    pub identities: Vec<Identity>,
    pub rows: Vec<Row>,
}

impl Stored {
    /// The two as one, if both hold only plain readings of one identity and these all come first, as when a table
    /// grows. That needs no unpacking.
    pub fn appended(readings: &[u8], rest: &[u8], later: &Stored) -> Result<Option<Stored>> {
        if rest != later.rest || !Rest::decode(rest)?.repeats.is_empty() {
            return Ok(None);
        }
        let (mut joined, later) = (Readings::decode(readings)?, Readings::decode(&later.readings)?);
        let (Some(last), Some(next)) = (joined.segments().last(), later.segments().first()) else { return Ok(None) };
        // A few readings can show another cadence than they would among the others.
        if next.cadence != last.cadence
            || next.instant(next.start) <= last.instant(last.last())
            || joined.len() <= STEADY
        {
            return Ok(None);
        }
        later.pieces().for_each(|piece| joined.push(piece));
        Ok(Some(Stored { readings: joined.to_bytes(), rest: rest.into() }))
    }
}

impl Window {
    /// The identity that names a packed window's series.
    pub fn identity(rest: &[u8]) -> Result<Identity> {
        Ok(Window::identities(rest)?.into_iter().next().unwrap_or_default())
    }

    /// Those of all of a packed window's rows.
    pub fn identities(rest: &[u8]) -> Result<Vec<Identity>> {
        Ok(unversioned(rest)?.0)
    }

    /// Adds the rows of a packed window.
    pub fn add(&mut self, readings: &[u8], rest: &[u8]) -> Result<()> {
        let Rest { identities, repeats } = Rest::decode(rest)?;
        let base = self.identities.len() as u32;
        self.identities.extend(identities);
        let irregular = self.rows.len();
        for Repeat { first, step, count } in repeats {
            check_gathered(self.rows.len() + count as usize)?;
            let row = |index| Row { instant: first.instant + step * index, identity: base + first.identity, ..first };
            self.rows.extend((0..count.into()).map(row));
        }
        let irregular: Vec<Time> = self.rows[irregular..].iter().map(|row| row.instant).collect();
        let readings = Readings::decode(readings)?;
        self.rows.reserve(readings.len());
        for piece in readings.pieces() {
            let rows = piece.values.iter().enumerate().map(|(index, value)| Row {
                instant: piece.segment.instant(piece.segment.time(index)),
                identity: base,
                value: Value::new(value),
                copies: 1,
            });
            self.rows.extend(rows.filter(|row| irregular.binary_search(&row.instant).is_err()));
        }
        Ok(())
    }

    /// Sorts the rows, cancels removals against additions, and puts the latest row's identity first.
    pub fn normalise(&mut self) {
        if self.identities.iter().any(|identity| *identity != self.identities[0]) {
            let mut distinct = self.identities.clone();
            distinct.sort_unstable();
            distinct.dedup();
            self.renumber(distinct);
        } else if self.identities.len() > 1 {
            self.identities.truncate(1);
            self.rows.iter_mut().for_each(|row| row.identity = 0);
        }
        if !self.rows.is_sorted_by(|a, b| a.instant < b.instant) {
            self.rows.sort_by_key(|row| (row.instant, row.identity, row.value));
            self.rows.dedup_by(|next, kept| {
                let same = (next.instant, next.identity, next.value) == (kept.instant, kept.identity, kept.value);
                kept.copies = kept.copies.saturating_add(if same { next.copies } else { 0 });
                same
            });
            self.rows.retain(|row| row.copies != 0);
        }
        if self.identities.len() > 1 {
            let mut seen = vec![false; self.identities.len()];
            let used = self.rows.iter().rev().filter(|row| !std::mem::replace(&mut seen[row.identity as usize], true));
            let used = used.map(|row| self.identities[row.identity as usize].clone()).collect();
            self.renumber(used);
        }
    }

    fn renumber(&mut self, identities: Vec<Identity>) {
        let numbers: rustc_hash::FxHashMap<&Identity, u32> = identities.iter().zip(0..).collect();
        let new: Vec<u32> =
            self.identities.iter().map(|identity| numbers.get(identity).copied().unwrap_or(0)).collect();
        self.rows.iter_mut().for_each(|row| row.identity = new[row.identity as usize]);
        self.identities = identities;
    }

    /// None when no rows are left.
    pub fn pack(&mut self, packing: &Packing, precision: Precision) -> Option<Stored> {
        self.normalise();
        self.rows.first()?;
        let origin = self.identities[0].origin();
        let has_place = !packing.is_grid || origin.cell.is_some();
        let mut localise = packing.localiser();
        let (mut instants, mut values) = (Vec::with_capacity(self.rows.len()), Vec::with_capacity(self.rows.len()));
        let mut repeats = Vec::new();
        for rows in self.rows.chunk_by(|a, b| a.instant == b.instant) {
            let reading = cleaned(rows).filter(|_| has_place && localise(rows[0].instant).is_some());
            if let Some(value) = reading {
                instants.push(rows[0].instant);
                values.push(value);
            }
            if reading.is_none() || !matches!(rows, [Row { identity: 0, copies: 1, .. }]) {
                rows.iter().for_each(|row| repeat(&mut repeats, *row));
            }
        }
        let mut readings = Readings::new(origin, precision);
        readings.segments = segments(&instants, packing);
        // Doubles that came from integers or reals take half the room, and lose nothing.
        (readings.width, readings.bytes) = if values.iter().all(|&value| f64::from(value as f32) == value) {
            (4, values.iter().map(|&value| (value as f32).to_le_bytes()).collect::<Vec<_>>().into_flattened().into())
        } else {
            (8, values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>().into_flattened().into())
        };
        let rest = Rest { identities: std::mem::take(&mut self.identities), repeats };
        self.rows.clear();
        Some(Stored { readings: readings.to_bytes(), rest: versioned(&rest) })
    }
}

/// The reading of one instant: the mean of its distinct values, so that a file loaded twice changes no answer.
fn cleaned(rows: &[Row]) -> Option<f64> {
    let reading = |row: &Row| row.value.reading().filter(|_| row.copies > 0);
    if let [row] = rows {
        return reading(row);
    }
    let mut values: Vec<f64> = rows.iter().filter_map(reading).collect();
    values.sort_by(f64::total_cmp);
    values.dedup();
    values.iter().map(|value| value / values.len() as f64).reduce(|a, b| a + b)
}

fn repeat(repeats: &mut Vec<Repeat>, row: Row) {
    if let Some(last) = repeats.last_mut()
        && (Row { instant: row.instant, ..last.first }) == row
        && ALL_TIME.contains(&last.first.instant)
        && ALL_TIME.contains(&row.instant)
    {
        let step = row.instant - last.first.instant - last.step * i64::from(last.count - 1);
        if last.count == 1 || step == last.step {
            (last.step, last.count) = (step, last.count + 1);
            return;
        }
    }
    repeats.push(Repeat { first: row, step: 0, count: 1 });
}

fn segments(instants: &[Time], packing: &Packing) -> Segments {
    let usual = packing.cadence_of(instants);
    let mut localise = packing.localiser();
    let mut segments = Segments::new();
    let mut rest = instants;
    while let [first, others @ ..] = rest {
        let (start, offset) = localise(*first).expect("only usable times are readings");
        let step = others.first().map_or(0, |second| second - first);
        let continues =
            |pair: &&[Time]| pair[1] - pair[0] == step && localise(pair[1]).is_some_and(|at| at.1 == offset);
        let even = 1 + rest.windows(2).take_while(continues).count();
        // A logger that is reconfigured changes its cadence within a window.
        let own = Cadence::of_spacing(step);
        let cadence = if even > STEADY && own.is_subdaily() && usual.is_subdaily() { own } else { usual };
        let mut segment = Segment { offset, ..Segment::single(start, cadence) };
        if even > 1 && cadence.follows(start, start + step, step) {
            (segment.step, segment.count) = (step, even as u32);
        }
        // Readings with gaps between them are segments of one.
        let taken = if segment.count > 1 { even } else { (even - 1).max(1) };
        for index in (0..taken).step_by(segment.count as usize) {
            extend(&mut segments, Segment { start: start + step * index as i64, ..segment });
        }
        rest = &rest[taken..];
    }
    segments
}
