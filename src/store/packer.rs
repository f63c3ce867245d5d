//! Turns any number of rows, in any order, into windows in key order, within bounded memory.
//!
//! Rows gather in a batch. A full batch is packed into fragments of windows, which are about a twentieth of the
//! rows' size, and only those are sorted.

use sonde_series::calendar::{Span, Time};
use sonde_series::packed::{Batch, Fragment, Stored, Window};
use sonde_series::{Precision, SeriesKey};

use super::rows::Decoder;
use super::trust::{Standing, Trust};
use super::windows::Packed;
use crate::catalog::Source;
use crate::pg::error::OrRaise;
use crate::pg::sorter::Sorter;

/// With the sort's memory and what packing a batch takes, a build stays well under 256 MB.
const BATCH_BYTES: usize = 64 << 20;
const SORT_KILOBYTES: i32 = 48 << 10;

/// A variable's position, a series, and the start of a window.
pub type Address = (usize, SeriesKey, Time);

/// Sorts as the numbers do.
fn sortable(number: i64) -> [u8; 8] {
    (number ^ i64::MIN).to_be_bytes()
}

fn sort(sorter: &mut Option<Sorter>, Fragment { variable, key, starts, stored }: Fragment) {
    pgrx::check_for_interrupts!();
    let length = (stored.readings.len() as u32).to_be_bytes();
    sorter.get_or_insert_with(|| Sorter::new(SORT_KILOBYTES)).push(&[
        &(variable as u16).to_be_bytes(),
        &sortable(key),
        &sortable(starts),
        &length,
        &stored.readings,
        &stored.rest,
    ]);
}

pub struct Packer<'a> {
    source: &'a Source,
    variables: Vec<(usize, Precision)>,
    /// Only windows that start within it are packed.
    wanted: Span,
    batch: Batch,
    sorter: Option<Sorter>,
}

impl<'a> Packer<'a> {
    pub fn new(source: &'a Source, columns: &[usize], wanted: Span) -> Self {
        let variables = columns.iter().map(|&column| (column, source.precision(column))).collect();
        Packer { source, variables, wanted, batch: Batch::new(source.values.len()), sorter: None }
    }

    #[inline]
    pub fn push(&mut self, row: &Decoder, removed: bool) {
        self.fill(|batch| batch.push(&row.identity, row.instant, &row.readings, removed));
    }

    #[inline]
    pub fn fill(&mut self, add: impl FnOnce(&mut Batch)) {
        add(&mut self.batch);
        if self.batch.size() >= BATCH_BYTES {
            self.flush();
        }
    }

    /// Rows that another server has packed.
    pub fn add(&mut self, fragment: Fragment) {
        if self.wanted.contains(&fragment.starts) {
            sort(&mut self.sorter, fragment);
        }
    }

    fn flush(&mut self) {
        if self.batch.rows() == 0 {
            return;
        }
        self.batch.fragments(&self.source.packing(), &self.variables, &self.wanted, |fragment| {
            sort(&mut self.sorter, fragment)
        });
        self.batch.clear();
    }

    pub fn finish(mut self) -> Fragments {
        self.flush();
        let mut fragments = Fragments { sorter: self.sorter, next: None };
        fragments.pop();
        fragments
    }
}

pub struct Fragments {
    sorter: Option<Sorter>,
    next: Option<(Address, Stored)>,
}

impl Fragments {
    fn pop(&mut self) -> Option<Stored> {
        let next = self.sorter.as_mut().and_then(Sorter::pop).map(|bytes| {
            let number = |at: usize| i64::from_be_bytes(bytes[at..at + 8].try_into().expect("eight bytes")) ^ i64::MIN;
            let length = u32::from_be_bytes(bytes[18..22].try_into().expect("four bytes"));
            let (readings, rest) = bytes[22..].split_at(length as usize);
            let address = (u16::from_be_bytes([bytes[0], bytes[1]]).into(), number(2), number(10));
            (address, Stored { readings: readings.into(), rest: rest.into() })
        });
        std::mem::replace(&mut self.next, next).map(|(_, stored)| stored)
    }

    /// The window that comes next.
    #[inline]
    pub fn peek(&self) -> Option<Address> {
        self.next.as_ref().map(|(address, _)| *address)
    }

    /// A window: what is stored of it and not in doubt, with its fragments if they come next. None if it has no rows.
    pub fn merge(
        &mut self,
        source: &Source,
        trust: &Trust,
        address: Address,
        stored: Option<&Packed>,
    ) -> Option<Stored> {
        let fragments: Vec<Stored> =
            std::iter::from_fn(|| self.peek().filter(|next| *next == address).and_then(|_| self.pop())).collect();
        let stored = stored.map(|stored| (stored.readings.bytes(), stored.rest.bytes()));
        let is_whole = trust.standing(source, address.2) == Standing::Trusted;
        let mut window = Window::default();
        match (stored, &fragments[..]) {
            (None, [_]) => return fragments.into_iter().next(),
            (Some((readings, rest)), [later])
                if is_whole && let Some(joined) = Stored::appended(readings, rest, later).or_raise() =>
            {
                return Some(joined);
            }
            (Some((readings, rest)), _) => window.add(readings, rest).or_raise(),
            (None, _) => {}
        }
        window.rows.retain(|row| is_whole || !trust.doubts(row.instant));
        fragments.iter().for_each(|fragment| window.add(&fragment.readings, &fragment.rest).or_raise());
        window.pack(&source.packing(), source.precision(address.0))
    }
}
