//! Values on their way in and out of PostgreSQL. Text is converted from and to the database's encoding here.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::marker::PhantomData;

use pgrx::pg_sys::{self, Datum, Oid};
use pgrx::varlena;

use super::encoding::{decoded, encoded};

/// A value that is not NULL, and that lives for `'a`. Whoever reads it knows its type from a declaration in `sql/`
/// or from the catalog.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(super) Datum, PhantomData<&'a ()>);

/// A value made in the current memory context, or NULL.
pub type Made = Option<Value<'static>>;

pub(super) fn c_string(text: &str) -> *mut c_char {
    let bytes = encoded(text);
    unsafe { pg_sys::pnstrdup(bytes.as_ptr().cast(), bytes.len()) }
}

pub(super) unsafe fn from_c_string(text: *const c_char) -> String {
    decoded(unsafe { CStr::from_ptr(text) }.to_bytes()).into_owned()
}

impl<'a> Value<'a> {
    pub(super) fn new(datum: Datum) -> Self {
        Value(datum, PhantomData)
    }

    pub(super) fn nullable(datum: Datum, is_null: bool) -> Option<Self> {
        (!is_null).then(|| Value::new(datum))
    }

    /// A bigint or a timestamp.
    pub fn long(self) -> i64 {
        self.0.value() as i64
    }

    /// An integer or a date.
    pub fn int(self) -> i32 {
        self.0.value() as i32
    }

    pub fn short(self) -> i16 {
        self.0.value() as i16
    }

    pub fn bool(self) -> bool {
        self.0.value() as u8 != 0
    }

    pub fn oid(self) -> Oid {
        Oid::from(self.0.value() as u32)
    }

    pub fn double(self) -> f64 {
        f64::from_bits(self.0.value() as u64)
    }

    pub fn real(self) -> f32 {
        f32::from_bits(self.0.value() as u32)
    }

    /// The nearest double; infinite if it is too large for one.
    pub fn numeric(self) -> f64 {
        unsafe { pgrx::direct_function_call(pg_sys::numeric_float8_no_overflow, &[Some(self.0)]).unwrap_or(f64::NAN) }
    }

    /// An interval in microseconds, and in months.
    pub fn interval(self) -> (i64, i32) {
        let interval = unsafe { &*self.0.cast_mut_ptr::<pg_sys::Interval>() };
        (
            interval.time.saturating_add(i64::from(interval.day).saturating_mul(sonde_series::calendar::DAY)),
            interval.month,
        )
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        unsafe {
            let mut bytes = self.0.cast_mut_ptr::<pg_sys::varlena>();
            if varlena::varatt_is_1b_e(bytes) || varlena::varatt_is_4b_c(bytes) {
                bytes = pg_sys::pg_detoast_datum_packed(bytes);
            }
            varlena::varlena_to_byte_slice(bytes)
        }
    }

    /// The first of its bytes. A long value is stored in chunks, and this fetches only the first.
    pub fn first_bytes(self) -> &'a [u8] {
        const CHUNK: i32 = 1900;
        unsafe {
            let bytes = self.0.cast_mut_ptr::<pg_sys::varlena>();
            if varlena::varatt_is_1b_e(bytes) {
                varlena::varlena_to_byte_slice(pg_sys::pg_detoast_datum_slice(bytes, 0, CHUNK))
            } else {
                self.bytes()
            }
        }
    }

    /// Starts to load its bytes, where they are in the row. They are read once, so they are kept out of the larger
    /// caches, where they would push out PostgreSQL's table of buffers.
    #[inline]
    pub fn prefetch(self) {
        #[cfg(target_arch = "x86_64")]
        unsafe {
            use std::arch::x86_64::{_MM_HINT_NTA, _mm_prefetch};
            let start = self.0.cast_mut_ptr::<pg_sys::varlena>();
            (0..varlena::varsize_any(start))
                .step_by(64)
                .for_each(|at| _mm_prefetch::<_MM_HINT_NTA>(start.cast::<i8>().add(at)));
        }
    }

    /// The room that its bytes take on disk.
    pub fn stored_size(self) -> usize {
        unsafe { pg_sys::toast_datum_size(self.0) }
    }

    pub fn text(self) -> Cow<'a, str> {
        decoded(self.bytes())
    }

    /// As its type prints it.
    pub fn output(self, type_oid: Oid) -> String {
        let (mut function, mut is_varlena) = (Oid::INVALID, false);
        unsafe {
            pg_sys::getTypeOutputInfo(type_oid, &mut function, &mut is_varlena);
            from_c_string(pg_sys::OidOutputFunctionCall(function, self.0))
        }
    }

    pub fn json(self) -> String {
        self.output(pg_sys::JSONBOID)
    }

    /// The elements of an array, in storage order.
    pub fn elements(self) -> Vec<Option<Value<'a>>> {
        unsafe {
            let array = pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast::<pg_sys::ArrayType>();
            let (length, by_value, align) = storage_of((*array).elemtype);
            let (mut datums, mut nulls, mut count) = (std::ptr::null_mut(), std::ptr::null_mut(), 0);
            pg_sys::deconstruct_array(
                array,
                (*array).elemtype,
                length,
                by_value,
                align,
                &mut datums,
                &mut nulls,
                &mut count,
            );
            (0..count as usize).map(|at| Value::nullable(*datums.add(at), *nulls.add(at))).collect()
        }
    }

    /// The elements of a `float8[]`, in storage order, with NaN for NULL. Without NULLs they are read where they lie.
    pub fn doubles(self) -> Cow<'a, [f64]> {
        self.shaped_doubles().1
    }

    /// The same, with the number of dimensions.
    pub fn shaped_doubles(self) -> (usize, Cow<'a, [f64]>) {
        unsafe {
            let array = pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast::<pg_sys::ArrayType>();
            assert_eq!((*array).elemtype, pg_sys::FLOAT8OID);
            let dimensions = (*array).ndim as usize;
            // The header is followed by the lengths, the lower bounds, and a bit for each element if any is NULL.
            let lengths = array.add(1).cast::<i32>();
            let count = pg_sys::ArrayGetNItems((*array).ndim, lengths) as usize;
            let after_bounds = lengths.add(2 * dimensions).cast::<u8>();
            let has_nulls = (*array).dataoffset != 0;
            let data = if has_nulls { array.cast::<u8>().add((*array).dataoffset as usize) } else { after_bounds };
            let data = data.cast::<f64>();
            if !has_nulls && data.is_aligned() {
                return (dimensions, Cow::Borrowed(std::slice::from_raw_parts(data, count)));
            }
            let mut stored = 0;
            let element = |at: usize| {
                if has_nulls && *after_bounds.add(at / 8) >> (at % 8) & 1 == 0 {
                    return f64::NAN;
                }
                stored += 1;
                data.add(stored - 1).read_unaligned()
            };
            (dimensions, (0..count).map(element).collect())
        }
    }

    pub fn element_type(self) -> Oid {
        unsafe { (*pg_sys::pg_detoast_datum(self.0.cast_mut_ptr()).cast::<pg_sys::ArrayType>()).elemtype }
    }

    pub fn texts(self) -> Vec<String> {
        self.elements().into_iter().flatten().map(|text| text.text().into()).collect()
    }

    /// Passes it on as a result. PostgreSQL keeps a function's arguments, and a scan's row, until that has been used.
    pub fn passed_on(self) -> Made {
        Some(Value::new(self.0))
    }
}

fn storage_of(type_oid: Oid) -> (i32, bool, c_char) {
    let (mut length, mut by_value, mut align) = (0, false, 0);
    unsafe { pg_sys::get_typlenbyvalalign(type_oid, &mut length, &mut by_value, &mut align) };
    (length.into(), by_value, align)
}

fn made(datum: impl Into<Datum>) -> Made {
    Some(Value::new(datum.into()))
}

/// A bigint or a timestamp.
pub fn long(number: i64) -> Made {
    made(number)
}

pub fn int(number: i32) -> Made {
    made(number)
}

pub fn bool(truth: bool) -> Made {
    made(truth)
}

pub fn oid(oid: Oid) -> Made {
    made(oid)
}

pub fn double(number: f64) -> Made {
    made(number.to_bits())
}

pub fn interval(microseconds: i64, days: i32, months: i32) -> Made {
    unsafe {
        let interval = pg_sys::palloc(size_of::<pg_sys::Interval>()).cast::<pg_sys::Interval>();
        interval.write(pg_sys::Interval { time: microseconds, day: days, month: months });
        made(interval)
    }
}

/// The parts, one after the other.
pub fn bytes(parts: &[&[u8]]) -> Made {
    let size = pg_sys::VARHDRSZ + parts.iter().map(|part| part.len()).sum::<usize>();
    unsafe {
        let start = pg_sys::palloc(size).cast::<u8>();
        varlena::set_varsize_4b(start.cast(), size as i32);
        parts.iter().fold(start.add(pg_sys::VARHDRSZ), |at, part| {
            at.copy_from_nonoverlapping(part.as_ptr(), part.len());
            at.add(part.len())
        });
        made(start)
    }
}

pub fn text(text: impl AsRef<str>) -> Made {
    bytes(&[&encoded(text.as_ref())])
}

/// As its type reads it from text.
pub fn input(type_oid: Oid, text: &str) -> Made {
    modified_input(type_oid, -1, text)
}

/// The same with a modifier, such as the digits of a `numeric(5, 1)`.
pub fn modified_input(type_oid: Oid, modifier: i32, text: &str) -> Made {
    let (mut function, mut parameter) = (Oid::INVALID, Oid::INVALID);
    unsafe {
        pg_sys::getTypeInputInfo(type_oid, &mut function, &mut parameter);
        made(pg_sys::OidInputFunctionCall(function, c_string(text), parameter, modifier))
    }
}

pub fn array(element_type: Oid, elements: impl IntoIterator<Item = Made>) -> Made {
    let mut datums: Vec<Datum> = elements.into_iter().flatten().map(|element| element.0).collect();
    let (length, by_value, align) = storage_of(element_type);
    made(unsafe {
        pg_sys::construct_array(datums.as_mut_ptr(), datums.len() as i32, element_type, length, by_value, align)
    })
}

/// The datums and NULL flags that PostgreSQL makes tuples from.
pub(super) fn unzipped(values: &[Option<Value>]) -> (Vec<Datum>, Vec<bool>) {
    values.iter().map(|value| (value.map_or(Datum::null(), |value| value.0), value.is_none())).unzip()
}
