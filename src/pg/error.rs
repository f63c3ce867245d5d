//! The one place where our errors become PostgreSQL's.

use std::any::Any;
use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use pgrx::pg_sys::panic::CaughtError;
use pgrx::pg_sys::{self, ErrorData};
use sonde_error::{Error, Result};

use super::datum::c_string;
use super::encoding;

unsafe extern "C-unwind" {
    /// pgrx's own binding would catch the error and raise it again as XX000: it knows only PostgreSQL's SQLSTATEs.
    fn ThrowErrorData(data: *mut ErrorData);
}

thread_local! {
    /// What an operator last raised, so that it keeps its SQLSTATE on its way out through `ask()`.
    static LAST_RAISED: RefCell<Option<Error>> = const { RefCell::new(None) };
}

fn data(level: u32, sqlstate: &str, message: &str, detail: Option<&str>, hint: Option<&str>) -> ErrorData {
    let optional = |text: Option<&str>| text.map_or(std::ptr::null_mut(), c_string);
    ErrorData {
        elevel: level as i32,
        sqlerrcode: sqlstate.bytes().rev().fold(0, |code, letter| code << 6 | i32::from(letter - b'0') & 0x3F),
        message: c_string(message),
        detail: optional(detail),
        hint: optional(hint),
        filename: c"sonde".as_ptr(),
        ..Default::default()
    }
}

/// The error of ours that is unwinding, even if it has passed through PostgreSQL on the way.
pub(super) fn own(panic: Box<dyn Any + Send>) -> std::thread::Result<Error> {
    panic.downcast::<Error>().map(|error| *error).or_else(|panic| {
        let is_ours = |last: &Error| match panic.downcast_ref() {
            Some(CaughtError::PostgresError(report)) => report.message() == encoding::as_caught(&last.message),
            _ => false,
        };
        LAST_RAISED.take().filter(is_ours).ok_or(panic)
    })
}

/// An error of PostgreSQL's whose letters pgrx has lost, without them. As it is, sending it would be another error.
fn legible(panic: &(dyn Any + Send)) -> Option<ErrorData> {
    let CaughtError::PostgresError(report) = panic.downcast_ref()? else { return None };
    let texts = [Some(report.message()), report.detail(), report.hint()];
    (encoding::mangles_messages() && texts.iter().flatten().any(|text| !text.is_ascii())).then_some(())?;
    let [message, detail, hint] = texts.map(|text| Some(text?.replace(|letter: char| !letter.is_ascii(), "?")));
    let data = data(pg_sys::PGERROR, "", &message?, detail.as_deref(), hint.as_deref());
    Some(ErrorData { sqlerrcode: report.sql_error_code() as i32, ..data })
}

/// Wraps all that PostgreSQL calls. An error unwinds to here, and is thrown when nothing is left to drop.
#[inline]
pub(super) fn guard<T>(work: impl FnOnce() -> T) -> T {
    let caught = || {
        catch_unwind(AssertUnwindSafe(work)).map_err(|panic| {
            let data = match own(panic) {
                Ok(error) => {
                    let (detail, hint) = (error.detail.as_deref(), error.hint.as_deref());
                    let data = data(pg_sys::PGERROR, error.kind.sqlstate(), &error.message, detail, hint);
                    LAST_RAISED.set(Some(error));
                    data
                }
                Err(panic) => legible(&*panic).unwrap_or_else(|| resume_unwind(panic)),
            };
            // In PostgreSQL's memory, which keeps the result small on the path that does not fail.
            let made = unsafe { pg_sys::palloc(size_of::<ErrorData>()) }.cast::<ErrorData>();
            unsafe { made.write(data) };
            made
        })
    };
    unsafe { pgrx::pgrx_extern_c_guard(caught) }.unwrap_or_else(|data| {
        unsafe { ThrowErrorData(data) };
        unreachable!("an error does not return")
    })
}

pub fn notice(message: &str) {
    unsafe { pg_sys::ThrowErrorData(&mut data(pg_sys::NOTICE, "00000", message, None, None)) }
}

pub trait OrRaise<T> {
    fn or_raise(self) -> T;
}

impl<T> OrRaise<T> for Result<T> {
    #[inline]
    fn or_raise(self) -> T {
        self.unwrap_or_else(|error| resume_unwind(Box::new(error)))
    }
}
