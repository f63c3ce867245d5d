//! Shapes in one series: events, stages, unusual periods, cycles, look-alikes and broken relations.
//!
//! Nothing here has a fixed duration or amplitude. What is large, fast or steady is judged against the series itself.

mod breaks;
mod departures;
mod edges;
mod events;
mod levels;
mod line;
mod normal;
mod occurrences;
mod outliers;
mod repeats;
mod report;
mod sequence;
mod stage;
mod swings;
mod taken;
mod trace;
mod usual;

pub use self::breaks::breaks;
pub use self::departures::{Direction, departures};
use self::events::Sighting;
pub use self::events::{Event, events};
pub use self::repeats::{cycles, similar};
pub use self::report::report;
pub use self::sequence::sequences;
pub use self::stage::{MOST_STAGES, Stage};
use self::taken::Taken;
use self::trace::Trace;
use self::usual::Usual;
use crate::calendar::Time;

/// What is measured of a shape, in the series' unit.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Figures {
    /// Its height, depth or change.
    pub size: f64,
    /// The value at its tip, on its top or at its end.
    pub level: f64,
    /// The change per day.
    pub speed: f64,
    /// The standard deviation around its line.
    pub roughness: f64,
    /// How clearly it stands out. Comparable only within one search.
    pub strength: f64,
    /// How long it lasts.
    pub days: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shape {
    pub label: String,
    /// Its first and last reading.
    pub when: (Time, Time),
    pub readings: usize,
    pub figures: Figures,
}

/// Lengths from some least one on, each about half again as long as the one before.
fn scales(least: usize, most: usize) -> impl Iterator<Item = usize> {
    std::iter::successors(Some(least), |scale| Some((scale + scale * 2 / 5).max(scale + 1)))
        .take_while(move |scale| *scale <= most)
}
