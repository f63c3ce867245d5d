//! A query's conditions, as what to read.

use std::rc::Rc;

use pgrx::pg_sys::{self, Oid};
use sonde_error::Result;
use sonde_series::calendar::{ALL_TIME, DAY, Grain, Span, Time};
use sonde_series::{Origin, SeriesKey};

use crate::catalog::{self, Source};
use crate::pg::datum::{self, Made, Value};
use crate::pg::fdw::{Condition, Test};
use crate::pg::memory::Home;
use crate::pg::session::Snapshot;
use crate::store::{Listing, Moved, Reader, Request, Trust, instant, number};

/// These are never checked again: `sonde.series_in()` would be called for every row.
pub fn enforces(column: &str, test: Test, type_oid: Oid) -> bool {
    match (column, test) {
        ("source", Test::Equals) => [pg_sys::OIDOID, pg_sys::REGCLASSOID].contains(&type_oid),
        ("variable", Test::Equals) => type_oid == pg_sys::TEXTOID,
        ("series_key", Test::Among) => type_oid == pg_sys::INT8ARRAYOID,
        _ => false,
    }
}

/// Keeps what is among some more values too.
fn narrow<T: Ord>(wanted: &mut Option<Vec<T>>, mut values: Vec<T>) {
    values.sort_unstable();
    values.dedup();
    values.retain(|value| wanted.as_ref().is_none_or(|wanted| wanted.binary_search(value).is_ok()));
    *wanted = Some(values);
}

pub(super) struct Search {
    snapshot: Snapshot,
    home: Home,
    /// The variables still to be read, last first.
    variables: Vec<(Rc<Source>, usize)>,
    keys: Option<Vec<SeriesKey>>,
    names: Option<Vec<String>>,
    pub scales: Option<Vec<String>>,
    /// Each row that is wanted overlaps this.
    pub times: Span,
    latitudes: (f64, f64),
    longitudes: (f64, f64),
    /// For EXPLAIN.
    read_from: Vec<String>,
    moved: Moved,
}

/// A variable that is being read.
pub(super) struct Reading {
    pub source: Rc<Source>,
    pub reader: Reader,
    /// Its `source` and `variable`.
    pub names: [Made; 2],
}

impl Search {
    pub fn new(conditions: &[Condition]) -> Result<Search> {
        let (mut oids, mut variables, mut keys, mut names, mut scales) = (None, None, None, None, None);
        let (mut times, mut latitudes, mut longitudes) = (ALL_TIME, (f64::MIN, f64::MAX), (f64::MIN, f64::MAX));
        for &Condition { ref column, test, type_oid, value } in conditions {
            let values: Vec<Value> = if test == Test::Among {
                value.iter().flat_map(|array| array.elements()).flatten().collect()
            } else {
                value.into_iter().collect()
            };
            let is = |types: &[Oid]| types.contains(&type_oid);
            let is_choice = matches!(test, Test::Equals | Test::Among);
            let texts = || values.iter().map(|text| text.text().into_owned()).collect();
            let (from, to) = (matches!(test, Test::Equals | Test::From), matches!(test, Test::Equals | Test::To));
            match (column.as_str(), value) {
                ("source", _) if is_choice && is(&[pg_sys::OIDOID, pg_sys::REGCLASSOID, pg_sys::OIDARRAYOID]) => {
                    narrow(&mut oids, values.iter().map(|oid| u32::from(oid.oid())).collect());
                }
                ("series_key", _) if is_choice && is(&[pg_sys::INT8OID, pg_sys::INT8ARRAYOID]) => {
                    narrow(&mut keys, values.iter().map(|key| key.long()).collect())
                }
                ("variable", _) if is_choice && is(&[pg_sys::TEXTOID, pg_sys::TEXTARRAYOID]) => {
                    narrow(&mut variables, texts())
                }
                ("series", _) if is_choice && is(&[pg_sys::TEXTOID, pg_sys::TEXTARRAYOID]) => {
                    narrow(&mut names, texts())
                }
                ("scale", _) if is_choice && is(&[pg_sys::TEXTOID, pg_sys::TEXTARRAYOID]) => {
                    narrow(&mut scales, texts())
                }
                ("starts" | "until", Some(time))
                    if is(&[pg_sys::TIMESTAMPOID, pg_sys::DATEOID, pg_sys::TIMESTAMPTZOID]) =>
                {
                    // An instant is within a day of the wall-clock time that it is compared with.
                    let (time, slack) = (
                        instant(time, type_oid).clamp(ALL_TIME.start, ALL_TIME.end),
                        if is(&[pg_sys::TIMESTAMPTZOID]) { DAY } else { 0 },
                    );
                    let is_strict = |strict: Test| Time::from(test == strict);
                    let (start, end) =
                        (time - slack - 1 + is_strict(Test::After), time + slack + 1 - is_strict(Test::Before));
                    times.start = times.start.max(if from || test == Test::After { start } else { Time::MIN });
                    times.end = times.end.min(if to || test == Test::Before { end } else { Time::MAX });
                }
                ("latitude" | "longitude", Some(degrees))
                    if is(&[pg_sys::FLOAT8OID, pg_sys::FLOAT4OID]) && !number(degrees, type_oid).is_nan() =>
                {
                    let (range, degrees) = (
                        if column == "latitude" { &mut latitudes } else { &mut longitudes },
                        number(degrees, type_oid),
                    );
                    range.0 = range.0.max(if from || test == Test::After { degrees } else { f64::MIN });
                    range.1 = range.1.min(if to || test == Test::Before { degrees } else { f64::MAX });
                }
                _ => {}
            }
        }
        let snapshot = Snapshot::active();
        let mut found: Vec<(Rc<Source>, usize)> = Vec::new();
        match (oids.as_deref(), variables.as_deref()) {
            // Saved SQL must fail when its table can no longer be read, not answer from nothing.
            (Some(&[oid]), Some([variable])) => {
                let source = catalog::registered(oid.into(), &snapshot)?;
                found.push((source.clone(), source.readable_column(variable)?));
            }
            _ => {
                let sources = catalog::sources(None, &snapshot).into_iter();
                for source in
                    sources.filter(|source| oids.as_ref().is_none_or(|oids| oids.contains(&source.relation.oid.into())))
                {
                    let is_wanted = |column: &usize| {
                        variables.as_ref().is_none_or(|names| names.contains(&source.definition.columns[*column].name))
                    };
                    found.extend(source.readable_columns().filter(is_wanted).map(|column| (source.clone(), column)));
                }
            }
        }
        found.retain(|(source, _)| source.definition.time.is_some());
        found.reverse();
        Ok(Search {
            snapshot,
            home: Home::current(),
            variables: found,
            keys,
            names,
            scales,
            times,
            latitudes,
            longitudes,
            read_from: Vec::new(),
            moved: Moved::default(),
        })
    }

    /// For EXPLAIN ANALYZE.
    pub fn describe(&self) -> String {
        let Moved { windows, rows } = self.moved;
        let moved =
            (windows + rows > 0).then(|| format!("other servers sent {windows} packed windows and {rows} rows"));
        self.read_from.iter().cloned().chain(moved).collect::<Vec<_>>().join("; ")
    }

    /// The keys of the series that the conditions leave; None for all.
    fn keys(&self, source: &Rc<Source>, column: usize) -> Result<Option<Vec<SeriesKey>>> {
        let mut keys = self.keys.clone();
        if self.names.is_some() || [self.latitudes, self.longitudes] != [(f64::MIN, f64::MAX); 2] {
            let is_in = |(from, to): (f64, f64), degrees: Option<f64>| {
                (from, to) == (f64::MIN, f64::MAX) || degrees.is_some_and(|degrees| (from..=to).contains(&degrees))
            };
            let series = Listing::new(source, &self.snapshot).in_place(column, None)?;
            let wanted = series.iter().filter(|series| {
                // A station's earlier windows may have another label or position, so only ids and cells decide.
                let is_fixed = source.definition.label.is_none()
                    && (source.definition.ids.is_empty() || source.definition.coordinates.is_none());
                let is_named =
                    self.names.as_ref().is_none_or(|names| names.contains(&series.identity.origin().name.into_owned()));
                !is_fixed
                    || is_named
                        && is_in(self.latitudes, series.cell.map(|cell| cell.latitude()))
                        && is_in(self.longitudes, series.cell.map(|cell| cell.longitude()))
            });
            narrow(&mut keys, wanted.map(|series| series.key).collect());
        }
        Ok(keys)
    }

    /// Opens the next variable, for rows of some scale or of the stored one.
    pub fn next_variable(&mut self, coarsest: Option<Grain>) -> Result<Option<Reading>> {
        let Some((source, column)) = self.variables.pop() else { return Ok(None) };
        let times =
            coarsest.map_or(self.times.clone(), |scale| scale.floor(self.times.start)..scale.ceil(self.times.end));
        let starts = source.scale.span(times.start).start..times.end;
        self.home.run(|| {
            let reader = self.snapshot.run(|| {
                Ok(Reader::new(
                    source.clone(),
                    Request { column, keys: self.keys(&source, column)?, starts },
                    &self.snapshot,
                ))
            })?;
            let read_from = Trust::describe(&reader.trust);
            self.read_from.extend((!self.read_from.contains(&read_from)).then_some(read_from));
            self.moved.windows += reader.moved.windows;
            self.moved.rows += reader.moved.rows;
            let names = [datum::oid(source.relation.oid), datum::text(&source.definition.columns[column].name)];
            Ok(Some(Reading { source, reader, names }))
        })
    }
}

/// The columns `series`, `latitude` and `longitude`.
pub(super) fn origin_columns(origin: &Origin) -> [Made; 3] {
    let name = Some(&origin.name).filter(|name| !name.is_empty()).and_then(datum::text);
    [
        name,
        origin.cell.and_then(|cell| datum::double(cell.latitude())),
        origin.cell.and_then(|cell| datum::double(cell.longitude())),
    ]
}
