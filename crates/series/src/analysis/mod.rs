//! The operators that verify a shape on raw readings. docs/operators.md describes them.
//!
//! All take evenly spaced values, which a [`Timeline`] makes from rows. A value that is not finite is a missing
//! reading, and keeps its position.

mod changepoints;
mod correlation;
mod matching;
mod numbers;
mod period;
mod timeline;
mod trend;

pub use changepoints::{Model, detect_changepoints};
pub use correlation::{Correlation, calc_correlation, correlation_p};
pub use matching::{Match, find_best_match};
pub use period::{Cycle, detect_period};
pub use timeline::{Samples, Timeline, check_length};
pub use trend::{Points, Trend, calc_trend_slope};
