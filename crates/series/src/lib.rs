//! Packed readings, the calendar they lie on, and the operators that work on them.
//!
//! A grid cell and a sensor channel are both a series. A series is stored in [`packed`] calendar windows,
//! reshaped by [`operators`], and reduced to rows by [`measures`]. [`analysis`] works on plain arrays.

pub mod analysis;
pub mod calendar;
mod condition;
pub mod exact;
pub mod features;
pub mod interrupt;
mod kernels;
pub mod measures;
pub mod operators;
pub mod order;
mod origin;
pub mod packed;
mod readings;
pub mod shapes;
mod values;

pub use condition::{Comparison, Condition};
pub use origin::{Bounds, Cell, Origin, SeriesKey};
pub use readings::{Piece, Readings, Segment};
pub use values::{Precision, Values};

use sonde_error::{Kind, Result};

/// The most readings that one operator holds in memory: 800 MB of doubles, under PostgreSQL's 1 GB for a value.
pub const MAX_GATHERED_READINGS: usize = 100_000_000;
/// The most rows that one measure yields, and that one side of an answer has.
pub const MAX_ROWS: usize = 1_000_000;

fn check_gathered(readings: usize) -> Result<()> {
    if readings <= MAX_GATHERED_READINGS {
        return Ok(());
    }
    Err(Kind::PastLimit
        .error(format!("the question needs more than {MAX_GATHERED_READINGS} readings in memory at once"))
        .hint("Ask about a shorter period or a smaller place."))
}

pub fn check_rows(rows: usize) -> Result<()> {
    if rows <= MAX_ROWS {
        return Ok(());
    }
    Err(Kind::PastLimit
        .error(format!("the answer would have more than {MAX_ROWS} rows"))
        .hint("Ask about a shorter period, or for the top few."))
}
