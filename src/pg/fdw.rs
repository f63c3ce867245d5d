//! Relations whose rows come from Rust, as foreign tables. Unlike a view over a function, a foreign table learns
//! the query's conditions, and hands rows to the executor without copying them.

use std::ffi::CStr;
use std::ptr::null_mut;

use pgrx::pg_sys::{self, Oid};
use pgrx::{PgList, is_a, pg_guard};
use sonde_error::Result;

use super::datum::{Made, Value, c_string, from_c_string};
use super::error::{OrRaise, guard};
use super::memory;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Test {
    Equals,
    /// `= ANY (array)`.
    Among,
    /// `>=`.
    From,
    /// `>`.
    After,
    /// `<=`.
    To,
    /// `<`.
    Before,
}

const TESTS: [Test; 6] = [Test::Equals, Test::Among, Test::From, Test::After, Test::To, Test::Before];

/// A comparison of a column with something that is the same for all rows.
pub struct Condition<'a> {
    pub column: String,
    pub test: Test,
    pub type_oid: Oid,
    pub value: Option<Value<'a>>,
}

pub trait Rows {
    /// Fills in the next row's columns, or says that there is none. Only those in `wanted` are read.
    fn next(&mut self, wanted: &[usize], row: &mut [Made]) -> Result<bool>;
    /// For EXPLAIN ANALYZE.
    fn describe(&self) -> String;
}

/// Says whether a scan enforces a condition itself. The executor checks all others again.
pub type Enforces = fn(column: &str, test: Test, type_oid: Oid) -> bool;
pub type Open = fn(relation: &str, conditions: &[Condition]) -> Result<Box<dyn Rows>>;

const ENFORCES: Enforces = crate::relations::enforces;
const OPEN: Open = crate::relations::open;

pub fn routine() -> Made {
    let routine = pg_sys::FdwRoutine {
        type_: pg_sys::NodeTag::T_FdwRoutine,
        GetForeignRelSize: Some(size),
        GetForeignPaths: Some(paths),
        GetForeignPlan: Some(plan),
        BeginForeignScan: Some(begin),
        IterateForeignScan: Some(iterate),
        ReScanForeignScan: Some(end),
        EndForeignScan: Some(end),
        ExplainForeignScan: Some(explain),
        ..Default::default()
    };
    unsafe {
        let made = pg_sys::palloc(size_of::<pg_sys::FdwRoutine>()).cast::<pg_sys::FdwRoutine>();
        made.write(routine);
        Some(Value::new(made.into()))
    }
}

/// The same for every table and caller, so that a plan gives nothing away and suits all.
const ROWS: f64 = 1000.0;

#[pg_guard]
unsafe extern "C-unwind" fn size(_root: *mut pg_sys::PlannerInfo, relation: *mut pg_sys::RelOptInfo, _table: Oid) {
    unsafe { (*relation).rows = ROWS }
}

/// The order of its rows, if they have one that the query has a use for.
unsafe fn order(root: *mut pg_sys::PlannerInfo, relation: &pg_sys::RelOptInfo, table: Oid) -> *mut pg_sys::List {
    unsafe {
        let clauses = PgList::<pg_sys::Node>::from_pg(pg_sys::extract_actual_clauses(relation.baserestrictinfo, false));
        let enforced: Vec<String> = clauses.iter_ptr().filter_map(|clause| enforced_column(table, clause)).collect();
        let Some(column) = crate::relations::ordered_by(&from_c_string(pg_sys::get_rel_name(table)), &enforced) else {
            return null_mut();
        };
        let (number, less) = (pg_sys::get_attnum(table, c_string(column)), Oid::from(pg_sys::Int8LessOperator));
        let key = pg_sys::makeVar(relation.relid as _, number, pg_sys::INT8OID, -1, Oid::INVALID, 0).cast();
        #[cfg(feature = "pg15")]
        return pg_sys::build_expression_pathkey(root, key, null_mut(), less, relation.relids, false);
        #[cfg(not(feature = "pg15"))]
        pg_sys::build_expression_pathkey(root, key, less, relation.relids, false)
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn paths(root: *mut pg_sys::PlannerInfo, relation: *mut pg_sys::RelOptInfo, table: Oid) {
    unsafe {
        let path = pg_sys::create_foreignscan_path(
            root,
            relation,
            null_mut(),
            ROWS,
            #[cfg(feature = "pg18")]
            0,
            1.0,
            ROWS,
            order(root, &*relation, table),
            (*relation).lateral_relids,
            null_mut(),
            #[cfg(any(feature = "pg17", feature = "pg18"))]
            null_mut(),
            null_mut(),
        );
        pg_sys::add_path(relation, path.cast());
    }
}

/// The column, test and other side of a clause that is a `Condition`.
unsafe fn condition(clause: *mut pg_sys::Node) -> Option<(i16, Test, *mut pg_sys::Node)> {
    unsafe {
        let (operator, arguments, is_array) = if is_a(clause, pg_sys::NodeTag::T_OpExpr) {
            let clause = &*clause.cast::<pg_sys::OpExpr>();
            (clause.opno, clause.args, false)
        } else if is_a(clause, pg_sys::NodeTag::T_ScalarArrayOpExpr) {
            let clause = Some(&*clause.cast::<pg_sys::ScalarArrayOpExpr>()).filter(|clause| clause.useOr)?;
            (clause.opno, clause.args, true)
        } else {
            return None;
        };
        let arguments = PgList::<pg_sys::Node>::from_pg(arguments);
        let sides = [
            arguments.get_ptr(0)?,
            arguments.get_ptr(1).filter(|_| u32::from(operator) < pg_sys::FirstNormalObjectId)?,
        ];
        let column = |side: *mut pg_sys::Node| {
            let side = if is_a(side, pg_sys::NodeTag::T_RelabelType) {
                (*side.cast::<pg_sys::RelabelType>()).arg.cast()
            } else {
                side
            };
            is_a(side, pg_sys::NodeTag::T_Var)
                .then(|| (*side.cast::<pg_sys::Var>()).varattno)
                .filter(|number| *number > 0)
        };
        let (at, number) = (0..2 - usize::from(is_array)).find_map(|at| Some((at, column(sides[at])?)))?;
        let other = Some(sides[1 - at])
            .filter(|other| !pg_sys::contain_var_clause(*other) && !pg_sys::contain_volatile_functions(*other))?;
        let test = match (CStr::from_ptr(pg_sys::get_opname(operator)).to_bytes(), is_array, at) {
            (b"=", true, _) => Test::Among,
            (b"=", false, _) => Test::Equals,
            (b">=", false, 0) | (b"<=", false, 1) => Test::From,
            (b">", false, 0) | (b"<", false, 1) => Test::After,
            (b"<=", false, 0) | (b">=", false, 1) => Test::To,
            (b"<", false, 0) | (b">", false, 1) => Test::Before,
            _ => return None,
        };
        Some((number, test, other))
    }
}

fn column_name(relation: Oid, number: i16) -> String {
    unsafe { from_c_string(pg_sys::get_attname(relation, number, false)) }
}

/// That of a clause which the scan enforces itself.
unsafe fn enforced_column(table: Oid, clause: *mut pg_sys::Node) -> Option<String> {
    let (number, test, value) = unsafe { condition(clause) }?;
    Some(column_name(table, number)).filter(|column| ENFORCES(column, test, unsafe { pg_sys::exprType(value) }))
}

/// The plan's private list has the columns that are read, and then each condition's column and test.
#[pg_guard]
unsafe extern "C-unwind" fn plan(
    _root: *mut pg_sys::PlannerInfo,
    relation: *mut pg_sys::RelOptInfo,
    table: Oid,
    _path: *mut pg_sys::ForeignPath,
    targets: *mut pg_sys::List,
    clauses: *mut pg_sys::List,
    outer: *mut pg_sys::Plan,
) -> *mut pg_sys::ForeignScan {
    unsafe {
        let (mut checked, mut values, mut tests, mut columns) = (null_mut(), null_mut(), null_mut(), null_mut());
        for clause in PgList::<pg_sys::Node>::from_pg(pg_sys::extract_actual_clauses(clauses, false)).iter_ptr() {
            if let Some((number, test, value)) = condition(clause) {
                values = pg_sys::lappend(values, value.cast());
                tests = pg_sys::lappend_int(pg_sys::lappend_int(tests, number.into()), test as i32);
            }
            if enforced_column(table, clause).is_none() {
                checked = pg_sys::lappend(checked, clause.cast());
            }
        }
        let mut used = null_mut();
        pg_sys::pull_varattnos((*(*relation).reltarget).exprs.cast(), (*relation).relid, &mut used);
        pg_sys::pull_varattnos(checked.cast(), (*relation).relid, &mut used);
        let is_used = |number: i32| pg_sys::bms_is_member(number - pg_sys::FirstLowInvalidHeapAttributeNumber, used);
        for number in (1..=i32::from((*relation).max_attr)).filter(|number| is_used(*number) || is_used(0)) {
            columns = pg_sys::lappend_int(columns, number - 1);
        }
        let private = pg_sys::lappend(pg_sys::lappend(null_mut(), columns.cast()), tests.cast());
        pg_sys::make_foreignscan(targets, checked, (*relation).relid, values, private, null_mut(), null_mut(), outer)
    }
}

struct Scanning {
    wanted: Vec<usize>,
    tests: Vec<i32>,
    values: *mut pg_sys::List,
    row: Vec<Made>,
    /// None until the first row is asked for, when the conditions' parameters are known.
    rows: Option<Box<dyn Rows>>,
    /// Where the scan keeps what it opens.
    context: pg_sys::MemoryContext,
}

#[pg_guard]
unsafe extern "C-unwind" fn begin(node: *mut pg_sys::ForeignScanState, _flags: i32) {
    unsafe {
        let plan = &*(*node).ss.ps.plan.cast::<pg_sys::ForeignScan>();
        let private = PgList::<pg_sys::List>::from_pg(plan.fdw_private);
        let [wanted, tests] = [0, 1].map(|at| {
            let list = private.get_ptr(at).unwrap_or(null_mut());
            list.as_ref().map_or(Vec::new(), |list| {
                (0..list.length as usize).map(|at| (*list.elements.add(at)).int_value).collect()
            })
        });
        let (first, most) = (pg_sys::ALLOCSET_DEFAULT_INITSIZE as usize, pg_sys::ALLOCSET_DEFAULT_MAXSIZE as usize);
        let scanning = Scanning {
            wanted: wanted.into_iter().map(|column| column as usize).collect(),
            tests,
            values: pg_sys::ExecInitExprList(plan.fdw_exprs, node.cast()),
            row: vec![None; (*(*(*node).ss.ss_currentRelation).rd_att).natts as usize],
            rows: None,
            context: pg_sys::AllocSetContextCreateInternal(
                pg_sys::CurrentMemoryContext,
                c"sonde scan".as_ptr(),
                0,
                first,
                most,
            ),
        };
        (*node).fdw_state = memory::give(pg_sys::CurrentMemoryContext, scanning).cast();
    }
}

unsafe fn open(node: &pg_sys::ForeignScanState, scanning: &Scanning) -> Box<dyn Rows> {
    unsafe {
        let table = (*node.ss.ss_currentRelation).rd_id;
        let values = PgList::<pg_sys::ExprState>::from_pg(scanning.values);
        let condition = |(test, value): (&[i32], *mut pg_sys::ExprState)| {
            let mut is_null = false;
            let datum = pg_sys::ExecEvalExpr(value, node.ss.ps.ps_ExprContext, &mut is_null);
            let (column, type_oid) = (column_name(table, test[0] as i16), pg_sys::exprType((*value).expr.cast()));
            Condition { column, test: TESTS[test[1] as usize], type_oid, value: Value::nullable(datum, is_null) }
        };
        let conditions: Vec<Condition> = scanning.tests.chunks(2).zip(values.iter_ptr()).map(condition).collect();
        OPEN(&from_c_string(pg_sys::get_rel_name(table)), &conditions).or_raise()
    }
}

unsafe extern "C-unwind" fn iterate(node: *mut pg_sys::ForeignScanState) -> *mut pg_sys::TupleTableSlot {
    guard(|| unsafe {
        let (slot, scanning) = (&mut *(*node).ss.ss_ScanTupleSlot, &mut *(*node).fdw_state.cast::<Scanning>());
        if scanning.rows.is_none() {
            scanning.rows = Some(memory::within(scanning.context, || open(&*node, scanning)));
        }
        if let Some(clear) = (*slot.tts_ops).clear {
            clear(slot);
        }
        if scanning.rows.as_mut().is_some_and(|rows| rows.next(&scanning.wanted, &mut scanning.row).or_raise()) {
            for (column, value) in scanning.row.iter().enumerate() {
                *slot.tts_values.add(column) = value.map_or(pg_sys::Datum::null(), |value| value.0);
                *slot.tts_isnull.add(column) = value.is_none();
            }
            pg_sys::ExecStoreVirtualTuple(slot);
        }
        slot
    })
}

#[pg_guard]
unsafe extern "C-unwind" fn end(node: *mut pg_sys::ForeignScanState) {
    unsafe {
        let scanning = &mut *(*node).fdw_state.cast::<Scanning>();
        scanning.rows = None;
        pg_sys::MemoryContextReset(scanning.context);
    }
}

#[pg_guard]
unsafe extern "C-unwind" fn explain(node: *mut pg_sys::ForeignScanState, state: *mut pg_sys::ExplainState) {
    unsafe {
        let scanning = &*(*node).fdw_state.cast::<Scanning>();
        let table = (*(*node).ss.ss_currentRelation).rd_id;
        let mut columns: Vec<String> =
            scanning.tests.chunks(2).map(|test| column_name(table, test[0] as i16)).collect();
        columns.dedup();
        for (label, text) in
            [(c"Search", Some(columns.join(", "))), (c"Read From", scanning.rows.as_ref().map(|rows| rows.describe()))]
        {
            if let Some(text) = text.filter(|text| !text.is_empty()) {
                pg_sys::ExplainPropertyText(label.as_ptr(), c_string(&text), state);
            }
        }
    }
}
