//! The database as one question sees it: only what its caller may read.

use std::cell::RefCell;
use std::rc::Rc;

use sonde_error::Result;
use sonde_ground::place::Outline;
use sonde_ground::{Dataset, SeriesInfo};
use sonde_language::{SeriesNames, World};
use sonde_plan::{Area, Pick, Place, Plan, Series};
use sonde_series::Bounds;
use sonde_series::calendar::{Clock, SECOND, Time};

use super::places::Places;
use super::{Source, registered, services, sources};
use crate::pg::error::notice;
use crate::pg::session::{self, Snapshot, Zone};
use crate::pg::{Oid, spi};
use crate::store::{self, Listing, Trust};

struct Entry {
    source: Rc<Source>,
    /// The positions in the source of the dataset's columns.
    columns: Vec<usize>,
    names: RefCell<Option<Rc<SeriesNames>>>,
}

pub struct Database {
    snapshot: Snapshot,
    entries: Vec<Entry>,
    datasets: Vec<Dataset>,
    places: RefCell<Places>,
    /// No place starts so, which spares looking for longer names.
    dead_end: RefCell<Option<String>>,
}

impl Database {
    pub fn open(only: Option<Oid>) -> Result<Database> {
        let snapshot = Snapshot::active();
        let all = match only {
            // Terrain belongs with whichever table of readings is named.
            Some(oid) => {
                let named = registered(oid, &snapshot)?;
                let goes_with = |other: &Rc<Source>| other.definition.time.is_some() != named.definition.time.is_some();
                let others: Vec<Rc<Source>> = sources(None, &snapshot).into_iter().filter(goes_with).collect();
                [vec![named], others].concat()
            }
            None => sources(None, &snapshot),
        };
        let entry =
            |source: Rc<Source>| Entry { columns: source.readable_columns().collect(), source, names: None.into() };
        let entries: Vec<Entry> = all.into_iter().map(entry).filter(|entry| !entry.columns.is_empty()).collect();
        let dataset = |entry: &Entry| match store::completed(&entry.source, &entry.columns) {
            Some(definition) => entry.source.dataset(&definition, &(0..entry.columns.len()).collect::<Vec<_>>()),
            None => entry.source.dataset(&entry.source.definition, &entry.columns),
        };
        let places = Places::open(&snapshot, entries.iter().map(|entry| entry.source.relation.owner).collect(), false);
        Ok(Database {
            datasets: entries.iter().map(dataset).collect(),
            entries,
            places: places.into(),
            dead_end: None.into(),
            snapshot,
        })
    }

    pub fn source(&self, name: &str) -> Option<&Rc<Source>> {
        self.entries.iter().map(|entry| &entry.source).find(|source| source.relation.qualified_name == name)
    }

    /// A box around all the series of a pick's column.
    pub fn area(&self, pick: &Pick) -> Option<Bounds> {
        let source = self.source(&pick.source)?;
        let series =
            Listing::new(source, &self.snapshot).in_place(source.readable_column(&pick.column).ok()?, None).ok()?;
        series.iter().filter_map(|series| series.cell).map(Bounds::of).reduce(Bounds::union)
    }

    /// Whether any series is left after a pick's narrowings.
    pub fn has_series(&self, pick: &Pick) -> bool {
        let mut any = false;
        spi::generated(&pick.any_series_sql(), |row| any = row.at(0).bool());
        any
    }

    /// The first and the last reading of a series.
    pub fn extent(&self, series: &Series) -> Option<(Time, Time)> {
        let mut extent = None;
        spi::generated(&series.extent_sql(), |row| extent = Some((row.at(0).long(), row.at(1).long())));
        extent
    }
}

impl World for Database {
    fn datasets(&self) -> &[Dataset] {
        &self.datasets
    }

    fn series_names(&self, dataset: usize) -> Rc<SeriesNames> {
        let Entry { source, columns, names } = &self.entries[dataset];
        names.borrow_mut().get_or_insert_with(|| Listing::new(source, &self.snapshot).names(columns)).clone()
    }

    fn added_place(&self, key: &str) -> Option<String> {
        if self.dead_end.borrow().as_ref().is_some_and(|dead_end| key.starts_with(dead_end)) {
            return None;
        }
        let mut places = self.places.borrow_mut();
        if !places.any_starts_with(key) {
            self.dead_end.replace(Some(key.into()));
            return None;
        }
        places.name(key)
    }

    fn added_places(&self) -> Vec<String> {
        self.places.borrow_mut().names()
    }

    fn outline(&self, area: &Area) -> Result<Rc<Outline>> {
        self.places.borrow_mut().outline(area)
    }

    fn look_up(&self, name: &str) -> Result<Option<Place>> {
        let found = if services::IS_ON.get() { services::find(name, &|area| self.any_covers(area))? } else { None };
        let Some(found) = found else { return Ok(None) };
        notice(&format!("took \"{name}\" to be {}", found.description));
        Ok(Some(Place { name: name.into(), area: Area::GeoJson(found.geojson) }))
    }

    fn series_in(&self, dataset: usize, column: usize, area: Option<&Area>) -> Result<Rc<Vec<SeriesInfo>>> {
        let entry = &self.entries[dataset];
        Listing::new(&entry.source, &self.snapshot).in_place(entry.columns[column], area)
    }

    fn has_readings(&self, series: &Series) -> bool {
        let mut any = false;
        spi::generated(&series.any_reading_sql(), |_| any = true);
        any
    }

    fn is_stored(&self, dataset: usize) -> bool {
        Trust::of(&self.entries[dataset].source, &self.snapshot).reason().is_none()
    }

    fn start_of(&self, plan: &Plan) -> Option<Time> {
        const STARTS: usize = 4;
        let mut start = None;
        spi::generated(&plan.to_sql(), |row| start = start.or(row.get(STARTS).map(|time| time.long())));
        start
    }

    fn value_of(&self, plan: &Plan) -> Option<f64> {
        const VALUE: usize = 1;
        let mut value = None;
        spi::generated(&plan.to_sql(), |row| value = value.or(row.get(VALUE).map(|value| value.double())));
        value
    }

    fn now(&self, zone: Option<&str>) -> Time {
        let offset = zone.and_then(|zone| Zone::named(zone).ok()).map_or(0, |zone| zone.offset(session::now()).0);
        session::now() + i64::from(offset) * SECOND
    }
}
