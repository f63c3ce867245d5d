//! What a question asks for, as a typed plan, and the SQL that answers it.
//!
//! A plan is a small algebra. [`Series`] steps reshape readings, a measure turns them into [`Rows`], and further
//! steps work on those. Any step takes whatever yields its type.

mod cells;
mod charting;
mod compile;
mod conversion;
mod describe;
mod plan;
mod rows;
mod search;
mod series;
mod sql;

pub use cells::{Area, Choice, Cover, Narrowing, Place};
pub use conversion::Conversion;
pub use describe::{number_in_words, quantity_in_words};
pub use plan::{Plan, Relation};
pub use rows::{Grouping, Noun, RowStatistic, Rows, Terrain};
pub use search::{Figure, Pattern, Search};
pub use series::{Pick, Series, Threshold};
pub use sql::{Literal, Sql, quote_identifier, quote_literal};
