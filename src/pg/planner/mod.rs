//! The planner's and the executor's trees, as far as the hook needs them. What to do with them is decided in `hook`.
//!
//! Nodes live in PostgreSQL's memory for the planning or the execution of one statement, and the wrappers are
//! pointers to them. None is kept longer than that.

pub mod build;
mod evaluator;
mod expr;
mod hooks;
mod installed;
mod level;
mod node;
mod paths;
mod plans;
mod types;

pub use evaluator::{Compiled, Context, Evaluator};
pub use expr::{Column, Expr, Form, Operator, Risk};
pub use hooks::{install, shunning_foreign_rows, unhooked};
pub use installed::Installed;
pub use level::{Grouping, Level, Scanned};
pub use node::{Answer, hash_memory};
pub use paths::{Cost, Shape, Work};
pub use plans::Plan;
pub use types::{Order, Type, integer_mean};

use pgrx::pg_sys;

/// The pointers in one of PostgreSQL's lists.
unsafe fn items<T>(list: *const pg_sys::List) -> impl DoubleEndedIterator<Item = *mut T> {
    let length = unsafe { list.as_ref() }.map_or(0, |list| list.length as usize);
    (0..length).map(move |at| unsafe { (*(*list).elements.add(at)).ptr_value.cast() })
}

fn list<T>(items: impl IntoIterator<Item = *mut T>) -> *mut pg_sys::List {
    items.into_iter().fold(std::ptr::null_mut(), |list, item| unsafe { pg_sys::lappend(list, item.cast()) })
}

/// Moves a node into the current memory context.
fn allocated<T>(node: T) -> *mut T {
    unsafe {
        let made = pg_sys::palloc(size_of::<T>()).cast::<T>();
        made.write(node);
        made
    }
}
