//! Made-up databases, which have tables and names but no readings. Today is 2021-05-12, 10:00.

// Each test program uses only one of the two.
#![allow(dead_code)]

use std::rc::Rc;
use std::sync::LazyLock;

use sonde_error::Result;
use sonde_ground::ontology::Ontology;
use sonde_ground::place::{self, Outline};
use sonde_ground::{Column, Dataset, Layout, SeriesInfo, names};
use sonde_language::{SeriesNames, Vocabulary, World, understand};
use sonde_plan::{Area, Place, Plan, Series};
use sonde_series::Cell;
use sonde_series::calendar::{Cadence, DAY, HOUR, MINUTE, Time, month_start};
use sonde_series::packed::Identity;

pub struct Database {
    datasets: Vec<Dataset>,
    /// The names of the series, by table.
    series: &'static [(&'static str, &'static [&'static str])],
    added_places: &'static [&'static str],
    covers_europe: bool,
}

const WEATHER: &[(&str, Option<&str>)] = &[
    ("tmean", Some("K")),
    ("tmin", Some("K")),
    ("tmax", Some("K")),
    ("tp", Some("m")),
    ("sdmax", Some("m")),
    ("windspeedmax", Some("m/s")),
    ("ssrd", Some("J/m²")),
];

static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| Vocabulary::new(Ontology::built_in().clone()));

fn dataset(table: &str, layout: Layout, cadence: Cadence, columns: &[(&str, Option<&str>)]) -> Dataset {
    let column = |&(name, unit): &(&str, Option<&str>)| Column {
        name: name.into(),
        variable: Ontology::built_in().variable(name).map(|variable| variable.id.clone()),
        alias: None,
        unit: unit.map(String::from),
        is_vague: false,
        is_running_total: false,
    };
    Dataset {
        source: table.into(),
        table: table.into(),
        layout,
        has_coordinates: ![Layout::Wide, Layout::Long].contains(&layout),
        location: None,
        legend: None,
        time_zone: None,
        cadence: Some(cadence),
        ids: Vec::new(),
        columns: columns.iter().map(column).collect(),
    }
}

fn long(table: &str, id: &str, every: i64, columns: &[(&str, Option<&str>)]) -> Dataset {
    Dataset { ids: vec![id.into()], ..dataset(table, Layout::Long, Cadence::Every(every), columns) }
}

fn with_weather_and_terrain(sensors: &[Dataset]) -> Vec<Dataset> {
    let terrain = [
        dataset("dem", Layout::Elevation, Cadence::Day, &[("height", Some("m"))]),
        dataset("corine", Layout::LandCover, Cadence::Day, &[("classes", None)]),
    ];
    [&[dataset("era5", Layout::Grid, Cadence::Day, WEATHER)], sensors, &terrain].concat()
}

impl Database {
    /// With channels, series and places that are named like numbers and ordinary words.
    pub fn with_awkward_names() -> Database {
        let channels = [
            ("discharge", Some("m³/s")),
            ("boiler_temp", Some("°C")),
            ("load", None),
            ("67", None),
            ("turbidity", Some("NTU")),
        ];
        Database {
            datasets: with_weather_and_terrain(&[
                dataset("plant", Layout::Wide, Cadence::Every(5 * MINUTE), &channels),
                long("farm", "turbine_id", HOUR, &[("power", Some("kW"))]),
            ]),
            series: &[("farm", &["7", "8", "North Ridge"])],
            added_places: &["Bern", "Athens", "Reading", "Nice"],
            covers_europe: false,
        }
    }

    /// With a place, a series and a channel of the user's own.
    pub fn with_names(place: &str, series: &str, channel: &str) -> Database {
        let list = |name: &str| &*vec![&*name.to_string().leak()].leak();
        Database {
            datasets: with_weather_and_terrain(&[long(
                "farm",
                "turbine_id",
                HOUR,
                &[("power", Some("kW")), (channel, None)],
            )]),
            series: vec![("farm", list(series))].leak(),
            added_places: list(place),
            covers_europe: false,
        }
    }

    /// The one that rounds/brief.md describes.
    pub fn of_the_rounds() -> Database {
        let plant = [
            ("boiler_temp", Some("°C")),
            ("pressure", Some("bar")),
            ("flow", Some("L/s")),
            ("load", Some("MW")),
            ("vibration", Some("mm/s")),
        ];
        let servers = [("cpu", Some("%")), ("memory", Some("%")), ("latency", Some("ms")), ("errors", None)];
        let gauges = [("discharge", Some("m³/s")), ("water_level", Some("m")), ("turbidity", Some("NTU"))];
        Database {
            datasets: with_weather_and_terrain(&[
                dataset("plant", Layout::Wide, Cadence::Every(5 * MINUTE), &plant),
                long("servers", "host", MINUTE, &servers),
                long("gauges", "station", HOUR, &gauges),
            ]),
            series: &[
                ("servers", &["web-1", "web-2", "web-3", "db-1", "db-2"]),
                ("gauges", &["Brugg", "Thun", "Mellingen", "Andelfingen"]),
            ],
            added_places: &[],
            covers_europe: true,
        }
    }

    fn last_reading(&self, series: &Series) -> Time {
        if series.cadence() == Some(Cadence::Day) { month_start(2021, 5) + 10 * DAY } else { self.now(None) }
    }

    pub fn plan(&self, question: &str) -> Result<Plan> {
        understand(question, &VOCABULARY, self).map(|understood| understood.plan)
    }

    pub fn reading(&self, question: &str) -> String {
        self.plan(question).map_or_else(|error| format!("{} {error}", error.kind.sqlstate()), |plan| plan.reading())
    }

    /// Each question in a file is followed by its reading, indented, and perhaps before that by "=" and its meaning.
    /// If any is read differently now, gives the path of a copy with the new readings.
    pub fn reread(&self, name: &str, recorded: &str) -> Option<String> {
        let (mut now, mut lines) = (String::new(), recorded.lines().peekable());
        while let Some(line) = lines.next() {
            if !line.starts_with(' ') {
                now += &format!("{line}\n");
            }
            if is_question(line) {
                now.extend(lines.next_if(|next| next.starts_with("    = ")).map(|meaning| format!("{meaning}\n")));
                now += &format!("    {}\n", self.reading(line));
            }
        }
        let written = format!("{}/{name}", option_env!("CARGO_TARGET_TMPDIR").unwrap_or("."));
        std::fs::write(&written, &now).unwrap();
        (now != recorded).then_some(written)
    }
}

fn is_question(line: &str) -> bool {
    !line.is_empty() && !line.starts_with([' ', '#'])
}

pub fn questions(recorded: &str) -> impl Iterator<Item = &str> {
    recorded.lines().filter(|line| is_question(line))
}

impl World for Database {
    fn datasets(&self) -> &[Dataset] {
        &self.datasets
    }

    fn series_names(&self, dataset: usize) -> Rc<SeriesNames> {
        let series = |name: &&str| {
            let identity = Identity { ids: vec![Some((*name).into())], ..Identity::default() };
            SeriesInfo { key: identity.key(), cell: None, identity }
        };
        let own = self.series.iter().filter(|(table, _)| *table == self.datasets[dataset].table);
        Rc::new(SeriesNames::new(own.flat_map(|(_, names)| names.iter().map(series)).collect()))
    }

    fn added_place(&self, key: &str) -> Option<String> {
        self.added_places().into_iter().find(|name| names::key(name) == key)
    }

    fn added_places(&self) -> Vec<String> {
        self.added_places.iter().map(|name| name.to_string()).collect()
    }

    fn outline(&self, area: &Area) -> Result<Rc<Outline>> {
        place::outline(area, &mut |_| {
            Outline::from_geojson(r#"{"type": "Point", "coordinates": [7.4, 46.9]}"#).map(Rc::new)
        })
    }

    fn look_up(&self, _: &str) -> Result<Option<Place>> {
        Ok(None)
    }

    fn series_in(&self, _: usize, _: usize, area: Option<&Area>) -> Result<Rc<Vec<SeriesInfo>>> {
        let bounds = area.filter(|_| self.covers_europe).map(|area| self.outline(area)).transpose()?;
        let is_in_europe = bounds.map(|outline| outline.bounds()).is_some_and(|bounds| {
            bounds.north > 34.0 && bounds.south < 72.0 && bounds.east > -25.0 && bounds.west < 45.0
        });
        let cell = SeriesInfo { key: 0, cell: Cell::new(47.0, 8.0), identity: Identity::default() };
        Ok(Rc::new(is_in_europe.then_some(cell).into_iter().collect()))
    }

    fn has_readings(&self, series: &Series) -> bool {
        let (hull, pick) = (series.period().hull(), series.pick());
        if !self.covers_europe {
            return hull.start < month_start(2020, 1);
        }
        let first =
            [("plant", 2019), ("servers", 2020), ("gauges", 2005)].into_iter().find(|(table, _)| *table == pick.source);
        hull.end > month_start(first.map_or(1991, |(_, year)| year), 1) && hull.start <= self.last_reading(series)
    }

    fn start_of(&self, plan: &Plan) -> Option<Time> {
        if plan.sides[0].is_a_date() {
            return Some(self.last_reading(plan.sides[0].series()));
        }
        Some(month_start(2003, 8)).max(self.covers_europe.then(|| plan.sides[0].series().period().hull().start))
    }

    fn value_of(&self, _: &Plan) -> Option<f64> {
        Some(12.5)
    }

    fn now(&self, _: Option<&str>) -> Time {
        month_start(2021, 5) + 11 * DAY + 10 * HOUR
    }
}

/// The name and the text of each file of questions in tests/rounds.
pub fn rounds() -> Vec<(String, String)> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/rounds")).unwrap();
    let mut paths: Vec<_> = files.map(|file| file.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "txt"));
    paths.sort();
    let name = |path: &std::path::Path| path.file_name().unwrap().to_string_lossy().into();
    paths.iter().map(|path| (name(path), std::fs::read_to_string(path).unwrap())).collect()
}
