//! Safe wrappers around PostgreSQL's C interface. All of the extension's `unsafe` is in here.
//!
//! An error unwinds through Rust frames and then aborts the transaction, which releases locks, buffers and files.
//! So the wrappers release nothing while they unwind.

pub mod call;
pub mod datum;
pub mod encoding;
pub mod error;
pub mod fdw;
pub mod heap;
pub mod interrupt;
pub mod invalidation;
pub mod memory;
pub mod planned;
pub mod planner;
pub mod postgis;
pub mod relation;
pub mod sandbox;
pub mod session;
pub mod sorter;
pub mod spi;
pub mod statement;
pub mod table;
pub mod trigger;
pub mod tuple;
pub mod waiting;

pub use pgrx::pg_sys::Oid;
