//! Runs SQL as the current role. Queries are read-only, use the active snapshot, and stream their rows.

use std::cell::RefCell;
use std::rc::Rc;

use pgrx::pg_sys::{self, Oid};
use rustc_hash::FxHashMap;
use sonde_plan::{Literal, Sql};

use super::datum::{self, c_string};
use super::error::guard;
use super::memory::{self, is_abandoned};
use super::session::with_safe_path;
use super::tuple::Tuple;

#[repr(C)]
struct Receiver<'a> {
    base: pg_sys::DestReceiver,
    visit: &'a mut dyn FnMut(Tuple),
    /// The caller's memory, which outlives the query's.
    context: pg_sys::MemoryContext,
}

unsafe extern "C-unwind" fn receive(slot: *mut pg_sys::TupleTableSlot, receiver: *mut pg_sys::DestReceiver) -> bool {
    guard(|| unsafe {
        let receiver = &mut *receiver.cast::<Receiver>();
        memory::within(receiver.context, || (receiver.visit)(Tuple::new(slot)));
    });
    true
}

unsafe extern "C-unwind" fn start(_: *mut pg_sys::DestReceiver, _: i32, _: pg_sys::TupleDesc) {}

unsafe extern "C-unwind" fn stop(_: *mut pg_sys::DestReceiver) {}

pub(super) fn receiving(visit: &mut dyn FnMut(Tuple), run: impl FnOnce(*mut pg_sys::DestReceiver)) {
    let base = pg_sys::DestReceiver {
        receiveSlot: Some(receive),
        rStartup: Some(start),
        rShutdown: Some(stop),
        rDestroy: Some(stop),
        mydest: pg_sys::CommandDest::DestTuplestore,
    };
    let mut receiver = Receiver { base, visit, context: unsafe { pg_sys::CurrentMemoryContext } };
    run((&raw mut receiver).cast());
}

fn connected(visit: &mut dyn FnMut(Tuple), run: impl FnOnce(&mut pg_sys::SPIExecuteOptions) -> i32) {
    receiving(visit, |dest| {
        let mut options = pg_sys::SPIExecuteOptions { read_only: true, dest, ..Default::default() };
        unsafe { pg_sys::SPI_connect() };
        // Sonde reads a source to learn what its feature tables should hold, so those must not answer.
        let status = super::planner::unhooked(|| run(&mut options));
        unsafe { pg_sys::SPI_finish() };
        assert!(status >= 0, "a query failed with status {status}");
    });
}

/// All names in the query must be qualified, since it runs under whichever search path is in force.
pub fn query(sql: &str, mut visit: impl FnMut(Tuple)) {
    connected(&mut visit, |options| unsafe { pg_sys::SPI_execute_extended(c_string(sql), options) });
}

/// A statement that changes something.
pub fn execute(sql: &str) {
    with_safe_path(|| {
        connected(&mut |_| (), |options| {
            options.read_only = false;
            unsafe { pg_sys::SPI_execute_extended(c_string(sql), options) }
        });
    });
}

struct Prepared(pg_sys::SPIPlanPtr);

impl Drop for Prepared {
    fn drop(&mut self) {
        if !is_abandoned() {
            unsafe { pg_sys::SPI_freeplan(self.0) };
        }
    }
}

/// A plan takes tens of kilobytes, and a session asks questions of few forms.
const MOST_PREPARED: usize = 128;

type Statement = (String, Vec<Oid>);

thread_local! {
    static PREPARED: RefCell<FxHashMap<Statement, Rc<Prepared>>> = RefCell::default();
}

fn type_of(literal: &Literal) -> Oid {
    match literal {
        Literal::Text(_) => pg_sys::TEXTOID,
        Literal::Table(_) => pg_sys::REGCLASSOID,
        Literal::Number(_) => pg_sys::FLOAT8OID,
        Literal::Integer(_) => pg_sys::INT8OID,
        Literal::Integers(_) => pg_sys::INT8ARRAYOID,
        Literal::Timestamp(_) => pg_sys::TIMESTAMPOID,
    }
}

fn prepared(sql: &Sql) -> Rc<Prepared> {
    let mut statement: Statement = (sql.text.clone(), sql.values.iter().map(type_of).collect());
    if let Some(prepared) = PREPARED.with_borrow(|prepared| prepared.get(&statement).cloned()) {
        return prepared;
    }
    let prepared = unsafe {
        let generic = pg_sys::CURSOR_OPT_GENERIC_PLAN as i32;
        let plan = pg_sys::SPI_prepare_cursor(
            c_string(&sql.text),
            statement.1.len() as i32,
            statement.1.as_mut_ptr(),
            generic,
        );
        pg_sys::SPI_keepplan(plan);
        Rc::new(Prepared(plan))
    };
    PREPARED.with_borrow_mut(|all| {
        if all.len() >= MOST_PREPARED {
            all.clear();
        }
        all.insert(statement, prepared.clone());
    });
    prepared
}

/// Runs generated SQL with its values bound, and keeps its plan for the next question of the same form.
pub fn generated(sql: &Sql, mut visit: impl FnMut(Tuple)) {
    with_safe_path(|| {
        connected(&mut visit, |options| unsafe {
            options.params = pg_sys::makeParamList(sql.values.len() as i32);
            for (parameter, literal) in
                (*options.params).params.as_mut_slice(sql.values.len()).iter_mut().zip(&sql.values)
            {
                let value = literal.input().and_then(|text| datum::input(type_of(literal), &text));
                let (datum, flags) =
                    (value.map_or(pg_sys::Datum::null(), |value| value.0), pg_sys::PARAM_FLAG_CONST as u16);
                *parameter = pg_sys::ParamExternData {
                    value: datum,
                    isnull: value.is_none(),
                    pflags: flags,
                    ptype: type_of(literal),
                };
            }
            // Its time is spent in the operators, so compiling it would only add to that.
            super::session::with_setting(c"jit", "off", || pg_sys::SPI_execute_plan_extended(prepared(sql).0, options))
        });
    });
}
