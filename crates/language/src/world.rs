//! What the parser may ask of the database.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use sonde_error::Result;
use sonde_ground::place::{Outline, holds_station};
use sonde_ground::{Dataset, SeriesInfo, names};
use sonde_plan::{Area, Place, Plan, Series};
use sonde_series::calendar::Time;

pub trait World {
    /// The tables that the question may be about.
    fn datasets(&self) -> &[Dataset];
    /// The series of a table that has ids.
    fn series_names(&self, dataset: usize) -> Rc<SeriesNames>;
    /// The name of the place that a user has added under this key.
    fn added_place(&self, key: &str) -> Option<String>;
    fn added_places(&self) -> Vec<String>;
    fn outline(&self, area: &Area) -> Result<Rc<Outline>>;
    /// Asks the place services, if they are turned on.
    fn look_up(&self, name: &str) -> Result<Option<Place>>;
    /// The series of a column that lie in a place, or all of them.
    fn series_in(&self, dataset: usize, column: usize, area: Option<&Area>) -> Result<Rc<Vec<SeriesInfo>>>;
    fn has_readings(&self, series: &Series) -> bool;
    /// Whether a table is answered from its feature tables. Anything asked of another reads all its rows.
    fn is_stored(&self, _dataset: usize) -> bool {
        true
    }

    /// When the first row of a plan starts.
    fn start_of(&self, plan: &Plan) -> Option<Time>;
    /// The value of its first row.
    fn value_of(&self, _: &Plan) -> Option<f64> {
        None
    }

    /// The wall-clock time in a zone, or in UTC.
    fn now(&self, zone: Option<&str>) -> Time;

    /// Whether a column has readings for an area.
    fn covers(&self, dataset: usize, column: usize, area: &Area) -> bool {
        match &self.datasets()[dataset] {
            Dataset { has_coordinates: true, .. } => {
                self.series_in(dataset, column, Some(area)).is_ok_and(|series| !series.is_empty())
            }
            Dataset { location, .. } => {
                location.is_some_and(|cell| self.outline(area).is_ok_and(|outline| holds_station(&outline, cell)))
            }
        }
    }

    fn any_covers(&self, area: &Area) -> bool {
        self.datasets().iter().enumerate().any(|(at, dataset)| dataset.has_time() && self.covers(at, 0, area))
    }
}

/// A table's series, found by any of their names.
#[derive(Default)]
pub struct SeriesNames {
    pub all: Vec<SeriesInfo>,
    by_key: FxHashMap<String, Vec<usize>>,
}

impl SeriesNames {
    pub fn new(all: Vec<SeriesInfo>) -> SeriesNames {
        let mut by_key: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, series) in all.iter().enumerate() {
            // "HELLINIKON, GR" is also just "Hellinikon".
            let short = series.identity.names().filter_map(|name| Some(name.split_once([',', '('])?.0));
            for name in series.identity.names().chain(short) {
                let indexes = by_key.entry(names::key(name)).or_default();
                if indexes.last() != Some(&index) {
                    indexes.push(index);
                }
            }
        }
        // "web" is web-1 and web-2, where there are others too.
        let mut families: FxHashMap<String, Vec<usize>> = FxHashMap::default();
        for (index, series) in all.iter().enumerate() {
            let stems =
                series.identity.names().filter_map(|name| name.strip_suffix(|last: char| last.is_ascii_digit()));
            let stem = stems.map(|name| names::key(name.trim_end_matches(|last: char| last.is_ascii_digit()))).next();
            if let Some(stem) = stem.filter(|stem| stem.len() > 1) {
                families.entry(stem).or_default().push(index);
            }
        }
        for (stem, members) in families.into_iter().filter(|(_, members)| (2..all.len()).contains(&members.len())) {
            by_key.entry(stem).or_insert(members);
        }
        SeriesNames { all, by_key }
    }

    /// Where several names share the key, the one spelled exactly as it was written is meant.
    pub(crate) fn named(&self, key: &str, written: &str) -> Vec<usize> {
        let all = self.by_key.get(key).cloned().unwrap_or_default();
        let exact: Vec<usize> =
            all.iter().copied().filter(|&at| self.all[at].identity.names().any(|name| name == written)).collect();
        if exact.is_empty() { all } else { exact }
    }
}
