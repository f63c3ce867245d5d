//! What a question needs of the source itself. Each part of it is filtered, grouped and packed on the server that has
//! its rows, if that server can do so. Otherwise its rows are filtered there and come here.

use pgrx::pg_sys;
use rustc_hash::FxHashMap;
use sonde_plan::{quote_identifier, quote_literal};
use sonde_series::Bounds;
use sonde_series::calendar::{ALL_TIME, DAY, Span, Time, overlap};
use sonde_series::packed::{Fragment, Identity};

use super::packer::Packer;
use super::parts::Part;
use super::recipe::{self, Recipe};
use super::rows::{self, Decoder};
use super::{Request, filter};
use crate::catalog::Source;
use crate::pg::error::OrRaise;
use crate::pg::memory::Scratch;
use crate::pg::relation::Attribute;
use crate::pg::tuple::Tuple;

/// What came from other servers.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    pub windows: usize,
    pub rows: usize,
}

fn names(columns: &[&Attribute]) -> Vec<String> {
    columns.iter().map(|column| quote_identifier(&column.name)).collect()
}

/// The instants at which a row can be a reading, and the condition that it is one.
fn readings_at(
    time: &Attribute,
    value: &Attribute,
    instants: &[Span],
    series: Option<String>,
) -> Option<(Vec<Span>, String)> {
    let spans: Vec<Span> =
        instants.iter().map(|span| overlap(span, &ALL_TIME)).filter(|span| !span.is_empty()).collect();
    spans.first()?;
    let conditions = [Some(filter::at_instants(time, &spans)), series, Some(filter::is_reading(value))];
    Some((spans, conditions.into_iter().flatten().collect::<Vec<_>>().join(" AND ")))
}

/// What comes before FROM, and what after the conditions, in a query that gives a row for each series and window.
/// So no server holds more than a few windows' rows at once, and Citus finds its distribution column among the groups.
fn packing_sql(source: &Source, request: &Request) -> (String, String) {
    let columns = recipe::columns(source, request.column);
    let (names, mut recipe) = (names(&columns), Recipe::new(source, request.column));
    let literal = |recipe: &Recipe| quote_literal(&serde_json::to_string(recipe).expect("recipes are plain data"));
    let (time, keys) = (&names[0], names[2..].iter().map(|key| format!(", {key}")).collect::<String>());
    let arrays = format!("pg_catalog.array_agg({time}), pg_catalog.array_agg({})", names[1]);
    let select = format!("SELECT sonde.pack_rows({}, {arrays}{keys})", literal(&recipe));
    let among = request.keys.as_ref().map_or(String::new(), |keys| {
        recipe.series.clone_from(keys);
        format!(" AND sonde.is_wanted({}, {})", literal(&recipe), names.join(", "))
    });
    let (cast, type_oid) = match columns[0].type_oid {
        pg_sys::DATEOID => ("::pg_catalog.timestamp", pg_sys::TIMESTAMPOID),
        other => ("", other),
    };
    let (days, origin) = (source.scale.starting(0).end / DAY, filter::time_literal(0, type_oid));
    (select, format!("{among} GROUP BY pg_catalog.date_bin('{days} days', {time}{cast}, {origin}){keys}"))
}

/// Gives a packer the readings that a request wants at some instants, as the current role sees them.
pub(super) fn readings(source: &Source, request: &Request, instants: &[Span], packer: &mut Packer) -> Moved {
    let (mut moved, columns) = (Moved::default(), recipe::columns(source, request.column));
    let series = request.keys.as_ref().and_then(|keys| filter::of_series(source, keys));
    let Some((instants, condition)) = readings_at(columns[0], columns[1], instants, series) else { return moved };
    let ((select, grouping), scratch) = (packing_sql(source, request), Scratch::new());
    for part in Part::during(source, &instants) {
        let is_packed =
            part.query_elsewhere(&format!("{select} FROM {} WHERE {condition}{grouping}", part.from), |row| {
                for fragment in scratch.run(|| Fragment::decode_all(row.at(0).bytes())).or_raise() {
                    moved.windows += 1;
                    packer.add(Fragment { variable: request.column, ..fragment });
                }
            });
        if !is_packed {
            rows::scan_part(source, &part, &[request.column], &instants, &condition, |row| {
                moved.rows += usize::from(part.is_remote);
                if request.wants(&row.identity) {
                    packer.push(row, false);
                }
            });
        }
    }
    moved
}

/// The identities that have readings in a column at some instants, on a grid at least those within a box. They come
/// in the order of their last readings.
pub(super) fn identities(source: &Source, column: usize, instants: &[Span], bounds: Bounds) -> Vec<Identity> {
    let columns = recipe::columns(source, column);
    let Some((instants, condition)) = readings_at(columns[0], columns[1], instants, filter::in_box(source, bounds))
    else {
        return Vec::new();
    };
    let mut last: FxHashMap<Identity, Time> = FxHashMap::default();
    let mut note = |row: &Decoder| match last.get_mut(&row.identity) {
        Some(last) => *last = row.instant.max(*last),
        None => _ = last.insert(row.identity.clone(), row.instant),
    };
    let names = names(&columns);
    let keys: String = names[2..].iter().map(|key| format!(", {key}")).collect();
    let grouping = keys.strip_prefix(',').map_or(String::new(), |keys| format!(" GROUP BY{keys}"));
    let mut decoder = Decoder::of_selected(source, &[&columns[..1], &columns[2..]].concat());
    for part in Part::during(source, &instants) {
        let sql = format!("SELECT pg_catalog.max({}){keys} FROM {} WHERE {condition}{grouping}", names[0], part.from);
        let mut visit = |row: Tuple| {
            if row.get(0).is_some() {
                decoder.read(row);
                note(&decoder);
            }
        };
        if part.query_elsewhere(&sql, &mut visit) {
            continue;
        }
        // Citus can still group each shard's rows where they are, and leave the rest to this server.
        if part.is_remote {
            part.query(&sql, visit);
        } else {
            rows::scan_part(source, &part, &[column], &instants, &condition, &mut note);
        }
    }
    let mut found: Vec<(Time, Identity)> = last.into_iter().map(|(identity, last)| (last, identity)).collect();
    found.sort_unstable();
    found.into_iter().map(|(_, identity)| identity).inspect(|identity| filter::remember(source, identity)).collect()
}
