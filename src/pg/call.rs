//! A call of one of our SQL functions: its arguments, its state, and its result.

use std::ptr::null_mut;

use pgrx::pg_sys::{self, Datum, FunctionCallInfo};
use sonde_error::{Kind, Result};

use super::datum::{self, Made, Value, unzipped};
use super::error::{OrRaise, guard};
use super::tuple::Tuple;
use super::{heap, memory};

pub struct Call(pub(super) FunctionCallInfo);

/// Runs the body of a SQL function. What it returns as an error becomes PostgreSQL's.
#[inline]
pub fn run(info: FunctionCallInfo, body: impl FnOnce(&Call) -> Result<Made>) -> Datum {
    let result = guard(|| body(&Call(info)).or_raise());
    unsafe { (*info).isnull = result.is_none() };
    result.map_or(Datum::null(), |value| value.0)
}

impl Call {
    #[inline]
    pub fn arg(&self, position: usize) -> Option<Value<'_>> {
        let argument = unsafe { (*self.0).args.as_slice((*self.0).nargs as usize) }[position];
        Value::nullable(argument.value, argument.isnull)
    }

    pub fn required(&self, position: usize, name: &str) -> Result<Value<'_>> {
        self.arg(position).ok_or_else(|| Kind::InvalidArgument.error(format!("{name} must not be NULL")))
    }

    /// An argument of a function that is declared STRICT.
    #[inline]
    pub fn strict(&self, position: usize) -> Value<'_> {
        self.arg(position).expect("the function is STRICT")
    }

    pub fn text(&self, position: usize) -> Option<String> {
        self.arg(position).map(|text| text.text().into())
    }

    /// What `parse` makes of a text argument, kept from row to row while the text is the same.
    /// A function may do this for one argument.
    pub fn parsed<T>(&self, position: usize, parse: impl FnOnce(&str) -> Result<T>) -> Result<&T> {
        let text = self.strict(position);
        unsafe {
            let function = &mut *(*self.0).flinfo;
            if function.fn_extra.is_null() {
                function.fn_extra = memory::give(function.fn_mcxt, None::<(Vec<u8>, T)>).cast();
            }
            let cached = &mut *function.fn_extra.cast::<Option<(Vec<u8>, T)>>();
            if cached.as_ref().is_none_or(|(bytes, _)| bytes != text.bytes()) {
                *cached = Some((text.bytes().to_vec(), parse(&text.text())?));
            }
            Ok(&cached.as_ref().expect("it was just set").1)
        }
    }

    /// What `make` returned at the first call from this place in the plan. It runs in memory that lasts as long.
    #[inline]
    pub fn kept<T, R>(&self, make: impl FnOnce() -> Result<T>, work: impl FnOnce(&mut T) -> R) -> Result<R> {
        unsafe {
            let function = &mut *(*self.0).flinfo;
            if function.fn_extra.is_null() {
                function.fn_extra = memory::give(function.fn_mcxt, memory::within(function.fn_mcxt, make)?).cast();
            }
            Ok(work(&mut *function.fn_extra.cast::<T>()))
        }
    }

    /// A step of an aggregate whose state is `internal`. Its final function must ask for the same `T`.
    #[inline]
    pub fn accumulate<T>(
        &self,
        start: impl FnOnce() -> Result<T>,
        step: impl FnOnce(&mut T) -> Result<()>,
    ) -> Result<Made> {
        let state = match self.arg(0) {
            Some(state) => state.0.cast_mut_ptr::<T>(),
            None => {
                let mut context = null_mut();
                assert!(
                    unsafe { pg_sys::AggCheckCallContext(self.0, &mut context) } != 0,
                    "not called as an aggregate"
                );
                memory::give(context, start()?)
            }
        };
        step(unsafe { &mut *state })?;
        heap::check()?;
        Ok(Some(Value::new(state.into())))
    }

    pub fn finish<T>(&self, finish: impl FnOnce(&mut T) -> Result<Made>) -> Result<Made> {
        self.arg(0).map_or(Ok(None), |state| finish(unsafe { &mut *state.0.cast_mut_ptr::<T>() }))
    }

    /// An aggregate's combine function. It joins the state in the second argument to its own, which `start` makes.
    pub fn combine<T>(&self, start: impl FnOnce(&T) -> T, join: impl FnOnce(&mut T, &T) -> Result<()>) -> Result<Made> {
        let Some(other) = self.arg(1) else { return Ok(self.arg(0).and_then(Value::passed_on)) };
        let other = unsafe { &*other.0.cast_mut_ptr::<T>() };
        self.accumulate(|| Ok(start(other)), |state| join(state, other))
    }

    /// The result of an aggregate's deserial function, which lasts until it has been combined.
    pub fn passing_state<T>(&self, state: T) -> Made {
        Some(Value::new(memory::give(unsafe { pg_sys::CurrentMemoryContext }, state).into()))
    }

    /// The type of a polymorphic argument, and the type beneath it if that is a domain.
    pub fn arg_type(&self, position: usize) -> (pg_sys::Oid, pg_sys::Oid) {
        unsafe {
            let declared = pg_sys::get_fn_expr_argtype((*self.0).flinfo, position as i32);
            (declared, pg_sys::getBaseType(declared))
        }
    }

    pub fn arg_count(&self) -> usize {
        unsafe { (*self.0).nargs as usize }
    }

    /// The result of a function that returns a composite type.
    pub fn composite(&self, row: &[Made]) -> Made {
        unsafe {
            let description =
                pg_sys::lookup_rowtype_tupdesc_copy(pg_sys::get_func_rettype((*(*self.0).flinfo).fn_oid), -1);
            composite(description, row)
        }
    }

    /// The result of a function that returns an array of a composite type.
    pub fn composites<const N: usize>(&self, rows: impl Iterator<Item = [Made; N]>) -> Made {
        unsafe {
            let type_oid = pg_sys::get_element_type(pg_sys::get_func_rettype((*(*self.0).flinfo).fn_oid));
            let description = pg_sys::lookup_rowtype_tupdesc_copy(type_oid, -1);
            datum::array(type_oid, rows.map(|row| composite(description, &row)))
        }
    }

    /// Starts the result of a function that returns a set.
    pub fn rows(&self) -> Rows {
        unsafe {
            pg_sys::InitMaterializedSRF(self.0, pg_sys::MAT_SRF_USE_EXPECTED_DESC);
            let result = &*(*self.0).resultinfo.cast::<pg_sys::ReturnSetInfo>();
            Rows { store: result.setResult, description: result.setDesc, count: 0 }
        }
    }
}

unsafe fn composite(description: pg_sys::TupleDesc, row: &[Made]) -> Made {
    let (mut datums, mut nulls) = unzipped(row);
    unsafe {
        assert_eq!((*description).natts as usize, row.len());
        Some(Value::new((*pg_sys::heap_form_tuple(description, datums.as_mut_ptr(), nulls.as_mut_ptr())).t_data.into()))
    }
}

pub struct Rows {
    store: *mut pg_sys::Tuplestorestate,
    description: pg_sys::TupleDesc,
    pub count: usize,
}

impl Rows {
    pub fn push(&mut self, row: &[Made]) {
        assert_eq!(unsafe { (*self.description).natts } as usize, row.len());
        let (mut datums, mut nulls) = unzipped(row);
        unsafe { pg_sys::tuplestore_putvalues(self.store, self.description, datums.as_mut_ptr(), nulls.as_mut_ptr()) };
        self.count += 1;
    }

    pub fn push_tuple(&mut self, tuple: Tuple) {
        self.push(&(0..tuple.0.tts_nvalid as usize).map(|column| tuple.get(column)?.passed_on()).collect::<Vec<_>>());
    }
}
