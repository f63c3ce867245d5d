//! The planner's hooks, and the setting that turns them off.
//!
//! pgrx's bindings catch an error and raise it again without its context, and maybe with another SQLSTATE. So the
//! planner and other extensions' hooks are called directly, from frames that have nothing to drop.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use pgrx::guc::{GucContext, GucFlags, GucRegistry, GucSetting};
use pgrx::pg_sys::{self, Oid, PlannerInfo, RelOptInfo, UpperRelationKind};

use super::{Grouping, Installed, Level, Plan, Scanned, installed, node, paths};
use crate::hook;
use crate::pg::error::guard;

unsafe extern "C-unwind" {
    fn standard_planner(
        query: *mut pg_sys::Query,
        text: *const c_char,
        options: c_int,
        parameters: pg_sys::ParamListInfo,
    ) -> *mut pg_sys::PlannedStmt;
}

static IS_ON: GucSetting<bool> = GucSetting::<bool>::new(true);

struct Earlier {
    planner: pg_sys::planner_hook_type,
    table: pg_sys::get_relation_info_hook_type,
    scan: pg_sys::set_rel_pathlist_hook_type,
    upper: pg_sys::create_upper_paths_hook_type,
}

// Every query reads these, and a library reaches a thread's own variables only through a call.
static mut EARLIER: Earlier = Earlier { planner: None, table: None, scan: None, upper: None };
static PLANS_CURSOR: AtomicBool = AtomicBool::new(false);
static SHUNS_FOREIGN_ROWS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static IS_SUSPENDED: Cell<bool> = const { Cell::new(false) };
}

pub(super) fn is_planning_cursor() -> bool {
    PLANS_CURSOR.load(Relaxed)
}

/// Plans that were made under the other value must not be used again.
unsafe extern "C-unwind" fn assigned(is_on: bool, _: *mut c_void) {
    if is_on != IS_ON.get() {
        guard(|| unsafe { pg_sys::ResetPlanCache() });
    }
}

pub fn install() {
    installed::listen();
    node::register();
    unsafe {
        GucRegistry::define_bool_guc_with_hooks(
            c"sonde.rewrite",
            c"Lets Sonde's planner hook speed up queries.",
            c"",
            &IS_ON,
            GucContext::Userset,
            GucFlags::default(),
            None,
            Some(assigned),
            None,
        );
        EARLIER = Earlier {
            planner: std::ptr::replace(&raw mut pg_sys::planner_hook, Some(planner)),
            table: std::ptr::replace(&raw mut pg_sys::get_relation_info_hook, Some(table)),
            scan: std::ptr::replace(&raw mut pg_sys::set_rel_pathlist_hook, Some(scan)),
            upper: std::ptr::replace(&raw mut pg_sys::create_upper_paths_hook, Some(upper)),
        };
    }
}

/// Queries that `work` plans are left as they are.
pub fn unhooked<T>(work: impl FnOnce() -> T) -> T {
    struct Resume(bool);

    impl Drop for Resume {
        fn drop(&mut self) {
            IS_SUSPENDED.set(self.0);
        }
    }

    let _resume = Resume(IS_SUSPENDED.replace(true));
    work()
}

/// Queries that `work` plans leave all that they can to foreign servers. The planner often expects one row of a
/// foreign table, and would fetch them all to group them here.
pub fn shunning_foreign_rows<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            SHUNS_FOREIGN_ROWS.store(self.0, Relaxed);
        }
    }

    let _restore = Restore(SHUNS_FOREIGN_ROWS.swap(true, Relaxed));
    work()
}

/// postgres_fdw prices what it could do remotely from figures of its own, which this leaves alone.
#[cold]
unsafe fn make_prohibitive(table: *mut RelOptInfo) {
    const PROHIBITIVE: f64 = 1e10;
    unsafe {
        for path in super::items::<pg_sys::Path>((*table).pathlist) {
            (*path).startup_cost += PROHIBITIVE;
            (*path).total_cost += PROHIBITIVE;
        }
    }
}

/// Kept out of line, so that a query which has no use for it touches as few pages of code as it can.
#[inline(never)]
fn if_active(work: impl FnOnce(Installed)) {
    if IS_ON.get() && !IS_SUSPENDED.get() && !unsafe { pg_sys::creating_extension || pg_sys::IsBinaryUpgrade } {
        guard(|| Installed::here().map(work));
    }
}

unsafe extern "C-unwind" fn planner(
    query: *mut pg_sys::Query,
    text: *const c_char,
    options: c_int,
    parameters: pg_sys::ParamListInfo,
) -> *mut pg_sys::PlannedStmt {
    let outer = is_planning_cursor();
    PLANS_CURSOR.store(options & pg_sys::CURSOR_OPT_FAST_PLAN as c_int != 0, Relaxed);
    let plan = unsafe { EARLIER.planner.unwrap_or(standard_planner)(query, text, options, parameters) };
    PLANS_CURSOR.store(outer, Relaxed);
    if hook::is_costly(Plan(plan).cost()) {
        if_active(|installed| hook::finish(Plan(plan), installed));
    }
    plan
}

/// By now views and subqueries are merged into the query and its parameters are filled in, but its conditions are
/// not yet handed out to the tables.
unsafe extern "C-unwind" fn table(root: *mut PlannerInfo, oid: Oid, is_parent: bool, table: *mut RelOptInfo) {
    unsafe {
        if let Some(earlier) = EARLIER.table {
            earlier(root, oid, is_parent, table);
        }
        // CLUSTER and CREATE INDEX ask about a table with no query around it.
        if (*table).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL
            && !(*(*root).parse).jointree.is_null()
            && !Level(root).only_compares_columns()
        {
            if_active(|_| hook::prepare(Scanned::new(Level(root), table)));
        }
    }
}

unsafe extern "C-unwind" fn scan(
    root: *mut PlannerInfo,
    table: *mut RelOptInfo,
    place: pg_sys::Index,
    entry: *mut pg_sys::RangeTblEntry,
) {
    unsafe {
        if let Some(earlier) = EARLIER.scan {
            earlier(root, table, place, entry);
        }
        if SHUNS_FOREIGN_ROWS.load(Relaxed) && !(*table).fdwroutine.is_null() {
            make_prohibitive(table);
        }
        let table = Scanned::new(Level(root), table);
        if (*entry).rtekind == pg_sys::RTEKind::RTE_RELATION && hook::concerns(table) {
            if_active(|installed| hook::scan(table, installed));
        }
    }
}

unsafe extern "C-unwind" fn upper(
    root: *mut PlannerInfo,
    stage: UpperRelationKind::Type,
    input: *mut RelOptInfo,
    output: *mut RelOptInfo,
    extra: *mut c_void,
) {
    unsafe {
        paths::show_partitions(root);
        if let Some(earlier) = EARLIER.upper {
            earlier(root, stage, input, output, extra);
        }
        if stage == UpperRelationKind::UPPERREL_GROUP_AGG
            && (*input).reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL
            && (*input).rtekind == pg_sys::RTEKind::RTE_RELATION
        {
            if_active(|installed| hook::aggregate(Grouping::new(Scanned::new(Level(root), input), output), installed));
        }
    }
}
