//! Runs a model's query read-only and against the clock, and then undoes all that it did.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use pgrx::PgSqlErrorCode as Code;
use pgrx::pg_sys;
use pgrx::pg_sys::ffi::pg_guard_ffi_boundary;
use pgrx::pg_sys::panic::CaughtError;
use sonde_error::{Error, Kind, Result};

use super::session::{with_safe_path, with_setting};

unsafe extern "C-unwind" {
    fn RegisterTimeout(id: c_int, handler: extern "C" fn()) -> c_int;
    fn enable_timeout_after(id: c_int, milliseconds: c_int);
    fn disable_timeout(id: c_int, keeps_indicator: bool);
}

/// Any id past PostgreSQL's own asks for a free one. Where those end differs between versions.
const ANY_TIMEOUT: c_int = 1000;

static IS_ACTIVE: AtomicBool = AtomicBool::new(false);
static HAS_EXPIRED: AtomicBool = AtomicBool::new(false);
static IS_CANCELLED: AtomicBool = AtomicBool::new(false);
static CANCEL_HANDLER: AtomicUsize = AtomicUsize::new(0);

pub enum Trouble {
    Ours(Error),
    /// With the name of its condition, such as `division_by_zero`.
    Postgres(Error, String),
}

fn set_cancel_pending(is_pending: bool) {
    unsafe {
        (&raw mut pg_sys::QueryCancelPending).write_volatile(is_pending.into());
        (&raw mut pg_sys::InterruptPending).write_volatile(1);
    }
}

extern "C" fn on_expiry() {
    HAS_EXPIRED.store(true, SeqCst);
    set_cancel_pending(true);
}

/// A cancel, `statement_timeout` and `lock_timeout` all come as SIGINT, and set the same flag as our timeout does.
extern "C" fn on_cancel(signal: c_int) {
    IS_CANCELLED.store(true, SeqCst);
    unsafe { std::mem::transmute::<usize, extern "C" fn(c_int)>(CANCEL_HANDLER.load(SeqCst))(signal) }
}

/// Gives the result, and whether our timeout has expired and whether the caller has cancelled.
fn timed<T>(limit: Duration, work: impl FnOnce() -> T) -> (std::thread::Result<T>, bool, bool) {
    static TIMEOUT: OnceLock<c_int> = OnceLock::new();
    unsafe {
        let timeout = *TIMEOUT.get_or_init(|| pg_guard_ffi_boundary(|| RegisterTimeout(ANY_TIMEOUT, on_expiry)));
        let mut usual: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, null(), &mut usual);
        CANCEL_HANDLER.store(usual.sa_sigaction, SeqCst);
        if ![libc::SIG_DFL, libc::SIG_IGN].contains(&usual.sa_sigaction) {
            let ours = libc::sigaction { sa_sigaction: on_cancel as *const () as usize, ..usual };
            libc::sigaction(libc::SIGINT, &ours, null_mut());
        }
        let result = catch_unwind(AssertUnwindSafe(|| {
            // A cancel from before the handler was ours.
            pgrx::check_for_interrupts!();
            pg_guard_ffi_boundary(|| enable_timeout_after(timeout, limit.as_millis() as c_int));
            work()
        }));
        disable_timeout(timeout, false);
        let has_expired = HAS_EXPIRED.swap(false, SeqCst);
        if has_expired {
            set_cancel_pending(false);
        }
        libc::sigaction(libc::SIGINT, &usual, null_mut());
        (result, has_expired, IS_CANCELLED.swap(false, SeqCst))
    }
}

/// Whether an error is about the session rather than the query, so that no other query may be tried in its place.
pub(super) fn ends_statement(code: Code) -> bool {
    let class = |code: Code| code as isize & 0xFFF;
    [Code::ERRCODE_OPERATOR_INTERVENTION, Code::ERRCODE_TRANSACTION_ROLLBACK].map(class).contains(&class(code))
        || code == Code::ERRCODE_LOCK_NOT_AVAILABLE
}

/// Nothing that `work` opens or allocates in PostgreSQL may outlive it, and it may use no scan that was opened before.
pub fn confined<T>(limit: Duration, work: impl FnOnce() -> Result<T>) -> Result<T, Trouble> {
    if IS_ACTIVE.load(SeqCst) {
        return Err(Trouble::Ours(Kind::Rejected.error("a model's query may not ask a model")));
    }
    let (context, owner) = unsafe { (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) };
    unsafe {
        pg_sys::BeginInternalSubTransaction(null());
        // The rollback restores it.
        pg_sys::XactReadOnly = true;
    }
    IS_ACTIVE.store(true, SeqCst);
    // Compiling cannot be interrupted.
    let (result, has_expired, is_cancelled) = timed(limit, || with_safe_path(|| with_setting(c"jit", "off", work)));
    IS_ACTIVE.store(false, SeqCst);
    unsafe {
        pg_sys::RollbackAndReleaseCurrentSubTransaction();
        (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
    }
    let result = match result.map_err(super::error::own) {
        Ok(result) => result.map_err(Trouble::Ours),
        Err(Ok(error)) => Err(Trouble::Ours(error)),
        Err(Err(panic)) => match panic.downcast_ref() {
            Some(CaughtError::PostgresError(report)) if !ends_statement(report.sql_error_code()) => {
                let error = Error { hint: report.hint().map(String::from), ..Kind::Service.error(report.message()) };
                let condition = format!("{:?}", report.sql_error_code()).trim_start_matches("ERRCODE_").to_lowercase();
                Err(Trouble::Postgres(error, condition))
            }
            Some(CaughtError::PostgresError(report))
                if report.sql_error_code() == Code::ERRCODE_QUERY_CANCELED && has_expired && !is_cancelled =>
            {
                Err(Trouble::Ours(
                    Kind::PastLimit.error(format!("the query ran for longer than {} ms", limit.as_millis())),
                ))
            }
            _ => resume_unwind(panic),
        },
    };
    if is_cancelled {
        set_cancel_pending(true);
        pgrx::check_for_interrupts!();
    }
    result
}
