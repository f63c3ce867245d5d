//! The transaction, its snapshots and locks, the current role, and the clock.

use std::cell::RefCell;

use pgrx::pg_sys::{self, Oid};
use sonde_error::{Kind, Result};
use sonde_series::calendar::{Clock, SECOND, Time};

use super::datum::{c_string, from_c_string};
use super::memory::is_abandoned;

pub struct Snapshot(pub(super) pg_sys::Snapshot);

impl Snapshot {
    /// That of the statement that is running.
    pub fn active() -> Snapshot {
        Snapshot(unsafe { pg_sys::RegisterSnapshot(pg_sys::GetActiveSnapshot()) })
    }

    /// All that is committed now, and all that this transaction has done, whatever its isolation level.
    pub fn latest() -> Snapshot {
        unsafe {
            pg_sys::CommandCounterIncrement();
            Snapshot(pg_sys::RegisterSnapshot(pg_sys::GetLatestSnapshot()))
        }
    }

    pub(super) fn of_catalog(catalog: Oid) -> Snapshot {
        Snapshot(unsafe { pg_sys::RegisterSnapshot(pg_sys::GetCatalogSnapshot(catalog)) })
    }

    /// Runs read-only queries on it.
    pub fn run<T>(&self, work: impl FnOnce() -> T) -> T {
        unsafe { pg_sys::PushActiveSnapshot(self.0) };
        let result = work();
        unsafe { pg_sys::PopActiveSnapshot() };
        result
    }
}

impl Clone for Snapshot {
    fn clone(&self) -> Self {
        Snapshot(unsafe { pg_sys::RegisterSnapshot(self.0) })
    }
}

impl Drop for Snapshot {
    fn drop(&mut self) {
        if !is_abandoned() {
            unsafe { pg_sys::UnregisterSnapshot(self.0) }
        }
    }
}

/// Whether every statement of the transaction has the same snapshot, as under REPEATABLE READ.
pub fn keeps_one_snapshot() -> bool {
    unsafe { pg_sys::XactIsoLevel >= pg_sys::XACT_REPEATABLE_READ as i32 }
}

pub fn is_serializable() -> bool {
    unsafe { pg_sys::XactIsoLevel == pg_sys::XACT_SERIALIZABLE as i32 }
}

/// 0 until the transaction writes.
pub fn transaction_id() -> u32 {
    unsafe { pg_sys::GetTopTransactionIdIfAny() }.into_inner()
}

pub fn is_standby() -> bool {
    unsafe { pg_sys::RecoveryInProgress() }
}

/// Whether this process is a subscription's.
pub fn is_applying_changes() -> bool {
    unsafe { pg_sys::IsLogicalWorker() }
}

pub fn is_parallel_worker() -> bool {
    unsafe { pg_sys::ParallelWorkerNumber >= 0 }
}

pub fn forbid_if_read_only(function: &str) {
    unsafe {
        pg_sys::PreventCommandIfReadOnly(c_string(function));
        pg_sys::PreventCommandIfParallelMode(c_string(function));
    }
}

fn lock_tag(database: Oid, object: Oid) -> pg_sys::LOCKTAG {
    // Users' advisory locks have 1 or 2 in the last field.
    const SONDE: u16 = 0x5D;
    pg_sys::LOCKTAG {
        locktag_field1: database.into(),
        locktag_field2: object.into(),
        locktag_field3: 0,
        locktag_field4: SONDE,
        locktag_type: pg_sys::LockTagType::LOCKTAG_ADVISORY as u8,
        locktag_lockmethodid: pg_sys::USER_LOCKMETHOD as u8,
    }
}

/// A lock on something of Sonde's own, until the transaction ends. It conflicts with no lock on a table.
pub fn lock(object: Oid, wait: bool) -> bool {
    unsafe {
        pg_sys::LockAcquire(&lock_tag(pg_sys::MyDatabaseId, object), pg_sys::ExclusiveLock as i32, false, !wait)
            != pg_sys::LockAcquireResult::LOCKACQUIRE_NOT_AVAIL
    }
}

/// One connection of the whole server at a time does this.
pub fn in_turn<T>(work: impl FnOnce() -> T) -> T {
    let (tag, mode) = (lock_tag(Oid::INVALID, Oid::INVALID), pg_sys::ExclusiveLock as i32);
    unsafe { pg_sys::LockAcquire(&tag, mode, false, false) };
    let result = work();
    unsafe { pg_sys::LockRelease(&tag, mode, false) };
    result
}

pub fn user() -> Oid {
    unsafe { pg_sys::GetUserId() }
}

pub fn user_name() -> String {
    unsafe { from_c_string(pg_sys::GetUserNameFromId(user(), false)) }
}

pub fn role_named(name: &str) -> Option<Oid> {
    Some(unsafe { pg_sys::get_role_oid(c_string(name), true) }).filter(|role| *role != Oid::INVALID)
}

pub fn has_privileges_of(member: Oid, role: Oid) -> bool {
    unsafe { pg_sys::has_privs_of_role(member, role) }
}

pub fn owns_database() -> bool {
    role_named("pg_database_owner").is_some_and(|owner| has_privileges_of(user(), owner))
}

thread_local! {
    /// The caller's search path, while ours is in force.
    static CALLERS_PATH: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Puts back the path that was remembered, after an error too.
struct Remembered(Option<String>);

impl Drop for Remembered {
    fn drop(&mut self) {
        CALLERS_PATH.set(self.0.take());
    }
}

pub(super) fn with_setting<T>(name: &std::ffi::CStr, value: &str, work: impl FnOnce() -> T) -> T {
    unsafe {
        let level = pg_sys::NewGUCNestLevel();
        let (context, source) = (pg_sys::GucContext::PGC_USERSET, pg_sys::GucSource::PGC_S_SESSION);
        let action = pg_sys::GucAction::GUC_ACTION_SAVE;
        pg_sys::set_config_option(name.as_ptr(), c_string(value), context, source, action, true, 0, false);
        let result = work();
        pg_sys::AtEOXact_GUC(true, level);
        result
    }
}

fn with_path<T>(path: &str, callers: Option<String>, work: impl FnOnce() -> T) -> T {
    let _earlier = Remembered(CALLERS_PATH.replace(callers));
    with_setting(c"search_path", path, work)
}

/// Runs generated SQL where no one's objects can shadow PostgreSQL's.
pub fn with_safe_path<T>(work: impl FnOnce() -> T) -> T {
    let callers = CALLERS_PATH
        .with_borrow(Clone::clone)
        .unwrap_or_else(|| unsafe { from_c_string(pg_sys::namespace_search_path) });
    with_path("pg_catalog, pg_temp", Some(callers), work)
}

/// Reads a source as the caller would: the functions in its views and policies may rely on the caller's path.
pub fn with_callers_path<T>(work: impl FnOnce() -> T) -> T {
    match CALLERS_PATH.with_borrow(Clone::clone) {
        Some(path) => with_path(&path, None, work),
        None => work(),
    }
}

/// The instant at which the statement's transaction began, as `now()` gives it.
pub fn now() -> Time {
    unsafe { pg_sys::GetCurrentTransactionStartTimestamp() }
}

/// One of PostgreSQL's time zones, so that days begin where `AT TIME ZONE` says they do.
pub struct Zone(*mut pg_sys::pg_tz);

impl Zone {
    pub fn of_session() -> Zone {
        Zone(unsafe { pg_sys::session_timezone })
    }

    pub fn named(name: &str) -> Result<Zone> {
        // POSIX offsets such as "+02" count westwards, which nobody expects.
        let is_offset = name.contains(|letter: char| letter.is_ascii_digit()) && !name.contains('/');
        let zone = unsafe { pg_sys::pg_tzset(c_string(name)) };
        if zone.is_null() || is_offset {
            return Err(Kind::InvalidArgument
                .error(format!("\"{name}\" is not a time zone"))
                .hint("Use a name from pg_timezone_names, such as Europe/Athens."));
        }
        Ok(Zone(zone))
    }
}

impl Clock for Zone {
    fn offset(&self, instant: Time) -> (i32, Time) {
        const SECONDS_FROM_1970: i64 = 946_684_800;
        let time = instant.div_euclid(SECOND) + SECONDS_FROM_1970;
        let (mut offset, mut is_summer, mut change, mut next_offset, mut next_is_summer) = (0, 0, 0, 0, 0);
        let changes = unsafe {
            pg_sys::pg_next_dst_boundary(
                &time,
                &mut offset,
                &mut is_summer,
                &mut change,
                &mut next_offset,
                &mut next_is_summer,
                self.0,
            )
        };
        (offset as i32, if changes == 1 { (change - SECONDS_FROM_1970).saturating_mul(SECOND) } else { Time::MAX })
    }
}
