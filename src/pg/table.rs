//! Sonde's own tables and the catalogs, read and written directly. No role has privileges on ours: whoever reads
//! them here has checked the caller's privileges on the source.

use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::pg_sys::{self, Oid};
use serde::{Deserialize, Serialize};

use super::datum::{self, Made, unzipped};
use super::memory::{Home, is_abandoned};
use super::session::Snapshot;
use super::tuple::Tuple;

#[derive(Clone, Copy)]
pub enum Key<'a> {
    Oid(Oid),
    Long(i64),
    LongFrom(i64),
    LongTo(i64),
    TextFrom(&'a str),
}

/// Tells one version of a row from all others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Version {
    transaction: u32,
    command: u32,
    /// A fingerprint stores these at its end, where they may be missing.
    #[serde(skip)]
    pub place: (u16, u16, u16),
}

impl Version {
    /// Whether a row has not been written since. The command outlasts a move of the row, but it is not in the WAL:
    /// on a standby and after a crash it is 0, and then the place must tell.
    pub fn is_still(&self, earlier: &Version) -> bool {
        self.transaction == earlier.transaction
            && if self.command == 0 { self.place == earlier.place } else { self.command == earlier.command }
    }
}

pub struct Table(pg_sys::Relation);

fn own(name: &CStr) -> Oid {
    let found =
        unsafe { pg_sys::get_relname_relid(name.as_ptr(), pg_sys::get_namespace_oid(c"sonde".as_ptr(), false)) };
    assert!(found != Oid::INVALID, "sonde.{} is missing", name.to_string_lossy());
    found
}

impl Table {
    pub fn open(name: &CStr, writes: bool) -> Table {
        Table::catalog(own(name), writes)
    }

    pub(super) fn catalog(oid: Oid, writes: bool) -> Table {
        let lock = if writes { pg_sys::RowExclusiveLock } else { pg_sys::AccessShareLock };
        Table(unsafe { pg_sys::table_open(oid, lock as i32) })
    }

    /// A scan of one of its indexes. Each `seek` gives it `keys` conditions.
    pub fn scan(self, index: &CStr, snapshot: &Snapshot, keys: usize) -> Scan {
        self.scan_by(own(index), snapshot, keys)
    }

    pub(super) fn scan_by(self, index: Oid, snapshot: &Snapshot, keys: usize) -> Scan {
        let snapshot = snapshot.clone();
        unsafe {
            let index = pg_sys::index_open(index, pg_sys::AccessShareLock as i32);
            #[cfg(not(feature = "pg18"))]
            let scan = pg_sys::index_beginscan(self.0, index, snapshot.0, keys as i32, 0);
            #[cfg(feature = "pg18")]
            let scan = pg_sys::index_beginscan(self.0, index, snapshot.0, null_mut(), keys as i32, 0);
            let [slot, held] = [(); 2].map(|()| pg_sys::table_slot_create(self.0, null_mut()));
            Scan { slot, held, scan, index, table: self, home: Home::current(), _snapshot: snapshot }
        }
    }

    fn tuple(&self, row: &[Made]) -> pg_sys::HeapTuple {
        assert_eq!(unsafe { (*(*self.0).rd_att).natts } as usize, row.len());
        let (mut datums, mut nulls) = unzipped(row);
        unsafe { pg_sys::heap_form_tuple((*self.0).rd_att, datums.as_mut_ptr(), nulls.as_mut_ptr()) }
    }

    pub fn insert(&self, row: &[Made]) {
        unsafe { pg_sys::CatalogTupleInsert(self.0, self.tuple(row)) }
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        if !is_abandoned() {
            unsafe { pg_sys::table_close(self.0, pg_sys::NoLock as i32) }
        }
    }
}

pub struct Scan {
    slot: *mut pg_sys::TupleTableSlot,
    held: *mut pg_sys::TupleTableSlot,
    scan: pg_sys::IndexScanDesc,
    index: pg_sys::Relation,
    pub table: Table,
    /// An index scan allocates as it goes, and that must outlive the caller's memory for one row.
    home: Home,
    _snapshot: Snapshot,
}

impl Scan {
    /// Starts over with conditions on the index's columns, which count from 1.
    pub fn seek(&mut self, keys: &[(i16, Key)]) -> &mut Scan {
        use pg_sys::{
            BTEqualStrategyNumber as EQUAL, BTGreaterEqualStrategyNumber as FROM, BTLessEqualStrategyNumber as TO,
        };
        let mut scan_keys = [pg_sys::ScanKeyData::default(); 4];
        assert_eq!(unsafe { (*self.scan).numberOfKeys } as usize, keys.len());
        for (scan_key, (column, key)) in scan_keys.iter_mut().zip(keys) {
            let (strategy, function, value) = match *key {
                Key::Oid(oid) => (EQUAL, pg_sys::F_OIDEQ, datum::oid(oid)),
                Key::Long(number) => (EQUAL, pg_sys::F_INT8EQ, datum::long(number)),
                Key::LongFrom(number) => (FROM, pg_sys::F_INT8GE, datum::long(number)),
                Key::LongTo(number) => (TO, pg_sys::F_INT8LE, datum::long(number)),
                Key::TextFrom(text) => (FROM, pg_sys::F_TEXT_GE, datum::text(text)),
            };
            unsafe {
                pg_sys::ScanKeyInit(
                    scan_key,
                    *column,
                    strategy as u16,
                    function.into(),
                    value.expect("keys are not NULL").0,
                )
            };
        }
        self.home.run(|| unsafe {
            pg_sys::index_rescan(self.scan, scan_keys.as_mut_ptr(), keys.len() as i32, null_mut(), 0)
        });
        self
    }

    #[inline]
    pub fn advance(&mut self) -> Option<Tuple<'_>> {
        pgrx::check_for_interrupts!();
        self.home
            .run(|| unsafe {
                pg_sys::index_getnext_slot(self.scan, pg_sys::ScanDirection::ForwardScanDirection, self.slot)
            })
            .then(|| self.current())
    }

    /// The row that `advance` last found.
    #[inline]
    pub fn current(&self) -> Tuple<'_> {
        unsafe { Tuple::new(self.slot) }
    }

    /// Keeps the current row, for `held`, while the scan moves on.
    #[inline]
    pub fn hold(&mut self) {
        std::mem::swap(&mut self.slot, &mut self.held);
    }

    #[inline]
    pub fn held(&self) -> Tuple<'_> {
        unsafe { Tuple::new(self.held) }
    }

    pub fn version(&self) -> Version {
        let place = self.current().0.tts_tid;
        let fields =
            unsafe { (*(*pg_sys::ExecFetchSlotHeapTuple(self.slot, false, null_mut())).t_data).t_choice.t_heap };
        let (transaction, command) = (fields.t_xmin.into_inner(), unsafe { fields.t_field3.t_cid });
        Version { transaction, command, place: (place.ip_blkid.bi_hi, place.ip_blkid.bi_lo, place.ip_posid) }
    }

    pub fn update(&mut self, row: &[Made]) {
        let mut place = self.current().0.tts_tid;
        unsafe { pg_sys::CatalogTupleUpdate(self.table.0, &mut place, self.table.tuple(row)) }
    }

    pub fn delete(&mut self) {
        let mut place = self.current().0.tts_tid;
        unsafe { pg_sys::CatalogTupleDelete(self.table.0, &mut place) }
    }

    pub fn delete_rest(&mut self) {
        while self.advance().is_some() {
            self.delete();
        }
    }

    /// Replaces the row that the scan finds next, or adds one.
    pub fn put(&mut self, row: &[Made]) {
        if self.advance().is_some() { self.update(row) } else { self.table.insert(row) }
    }
}

impl Drop for Scan {
    fn drop(&mut self) {
        if !is_abandoned() {
            unsafe {
                pg_sys::ExecDropSingleTupleTableSlot(self.slot);
                pg_sys::ExecDropSingleTupleTableSlot(self.held);
                pg_sys::index_endscan(self.scan);
                pg_sys::index_close(self.index, pg_sys::NoLock as i32);
            }
        }
    }
}
