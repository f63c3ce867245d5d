//! The rows of `sonde.windows` and `sonde.features`.
//!
//! Each scan checks the caller's privileges on the source, and only then touches the store. What the caller may
//! not read is never fetched, so no condition, error or count of filtered rows can tell of it.

mod features;
mod search;
mod windows;

use sonde_error::Result;

use self::search::Search;
pub use self::search::enforces;
use crate::pg::fdw::{Condition, Rows};

/// The bigint column that rows come in order of, when these columns have conditions that the scan enforces. Knowing
/// it, the planner takes one series at a time, and does not hold them all in a hash table.
pub fn ordered_by(relation: &str, enforced: &[String]) -> Option<&'static str> {
    let is_one_variable = ["source", "variable"].iter().all(|column| enforced.iter().any(|other| other == column));
    (relation == "windows" && is_one_variable).then_some("series_key")
}

pub fn open(relation: &str, conditions: &[Condition]) -> Result<Box<dyn Rows>> {
    let search = Search::new(conditions)?;
    Ok(if relation == "windows" {
        Box::new(windows::WindowRows::new(search))
    } else {
        Box::new(features::FeatureRows::new(search))
    })
}
