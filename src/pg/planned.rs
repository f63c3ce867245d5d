//! A query that is planned first, so that the caller can see where it would run before running it.

use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::{null, null_mut};

use pgrx::pg_sys::panic::CaughtError;
use pgrx::pg_sys::{self, NodeTag, Oid};
use pgrx::{PgList, is_a};

use super::datum::c_string;
use super::planner::{shunning_foreign_rows, unhooked};
use super::sandbox::ends_statement;
use super::session::with_setting;
use super::spi::receiving;
use super::tuple::Tuple;

/// It lasts as long as the current memory context.
pub struct Planned {
    text: *const std::ffi::c_char,
    statement: *mut pg_sys::PlannedStmt,
}

impl Planned {
    /// All names in the query must be qualified. It runs as the current role, on the active snapshot, and
    /// foreign servers do as much of it as they can.
    pub fn new(sql: &str) -> Planned {
        let text = c_string(sql);
        let plan = || unsafe {
            let raw = PgList::<pg_sys::RawStmt>::from_pg(pg_sys::pg_parse_query(text)).head().expect("it is a query");
            let queries = pg_sys::pg_analyze_and_rewrite_fixedparams(raw, text, null(), 0, null_mut());
            let query = PgList::<pg_sys::Query>::from_pg(queries).head().expect("it is a query");
            pg_sys::pg_plan_query(query, text, 0, null_mut())
        };
        let plan = || with_setting(c"jit", "off", || shunning_foreign_rows(|| unhooked(plan)));
        // Otherwise a partition that is named itself is scanned even where its bounds rule the conditions out.
        Planned { text, statement: with_setting(c"constraint_exclusion", "on", plan) }
    }

    /// Lets it read a partition or a child as a query on the parent would: with no privileges on the child itself.
    /// The caller has checked those on the parent.
    pub fn with_parents_rights(self, child: Oid) -> Planned {
        unsafe {
            let entries = PgList::<pg_sys::RangeTblEntry>::from_pg((*self.statement).rtable);
            let tables = || entries.iter_ptr().filter(|entry| (**entry).rtekind == pg_sys::RTEKind::RTE_RELATION);
            if tables().all(|entry| (*entry).relid == child) {
                #[cfg(feature = "pg15")]
                tables().for_each(|entry| (*entry).requiredPerms = 0);
                #[cfg(not(feature = "pg15"))]
                {
                    tables().for_each(|entry| (*entry).perminfoindex = 0);
                    (*self.statement).permInfos = null_mut();
                }
            }
        }
        self
    }

    /// Whether other servers do all of its work, and this one only receives the result.
    pub fn runs_elsewhere(&self) -> bool {
        unsafe {
            let top = (*self.statement).planTree;
            let is_sent = match (*top).type_ {
                NodeTag::T_ForeignScan => (*top.cast::<pg_sys::Scan>()).scanrelid == 0,
                NodeTag::T_CustomScan => {
                    CStr::from_ptr((*(*top.cast::<pg_sys::CustomScan>()).methods).CustomName) == c"Citus Adaptive"
                }
                _ => false,
            };
            let outputs = PgList::<pg_sys::TargetEntry>::from_pg((*top).targetlist);
            is_sent && outputs.head().is_some_and(|first| is_a((*first).expr.cast(), NodeTag::T_Var))
        }
    }

    pub fn run(&self, mut visit: impl FnMut(Tuple)) {
        receiving(&mut visit, |receiver| unsafe {
            let (snapshot, forward) = (pg_sys::GetActiveSnapshot(), pg_sys::ScanDirection::ForwardScanDirection);
            let query = pg_sys::CreateQueryDesc(
                self.statement,
                self.text,
                snapshot,
                null_mut(),
                receiver,
                null_mut(),
                null_mut(),
                0,
            );
            unhooked(|| {
                pg_sys::ExecutorStart(query, pg_sys::EXEC_FLAG_SKIP_TRIGGERS as i32);
                #[cfg(not(feature = "pg18"))]
                pg_sys::ExecutorRun(query, forward, 0, true);
                #[cfg(feature = "pg18")]
                pg_sys::ExecutorRun(query, forward, 0);
                pg_sys::ExecutorFinish(query);
                pg_sys::ExecutorEnd(query);
            });
            pg_sys::FreeQueryDesc(query);
        });
    }
}

/// Runs the query that `plan` gives, if it gives one. False if it gives none, or if there is an error before the first
/// row, and then the transaction goes on as if nothing had been tried. No one can ask a foreign server which
/// functions it has, except by calling them.
pub fn attempt(plan: impl FnOnce() -> Option<Planned>, mut visit: impl FnMut(Tuple)) -> bool {
    if unsafe { pg_sys::IsInParallelMode() } {
        return false;
    }
    let (context, owner) = unsafe { (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) };
    let mut has_begun = false;
    unsafe {
        pg_sys::BeginInternalSubTransaction(null());
        pg_sys::CurrentMemoryContext = context;
    }
    // The files that the caller opens for these rows must outlive the subtransaction.
    let visit_as_caller = |row: Tuple| unsafe {
        has_begun = true;
        let inner = std::ptr::replace(&raw mut pg_sys::CurrentResourceOwner, owner);
        visit(row);
        pg_sys::CurrentResourceOwner = inner;
    };
    let result = catch_unwind(AssertUnwindSafe(|| plan().map(|planned| planned.run(visit_as_caller)).is_some()));
    unsafe {
        pg_sys::CurrentMemoryContext = context;
        if result.is_ok() {
            pg_sys::ReleaseCurrentSubTransaction()
        } else {
            pg_sys::RollbackAndReleaseCurrentSubTransaction()
        }
        (pg_sys::CurrentMemoryContext, pg_sys::CurrentResourceOwner) = (context, owner);
    }
    result.unwrap_or_else(|panic| match panic.downcast_ref() {
        Some(CaughtError::PostgresError(report)) if !has_begun && !ends_statement(report.sql_error_code()) => false,
        _ => resume_unwind(panic),
    })
}
