//! Adds a file to a table that exists, without duplicating a row.

use sonde_error::Result;
use sonde_series::calendar::{DAY, Time, date_of};

use crate::copy::{Copied, copy};
use crate::invalid;
use crate::layout::Layout;
use crate::server::Server;
use crate::source::Source;

pub const STAGE: &str = "pg_temp.sonde_load_stage";

/// A condition that holds for the rows of `t` from the file's first time to its last.
fn within_its_times(source: &Source) -> String {
    let (first, last) = source.times.iter().fold((Time::MAX, Time::MIN), |(a, b), time| (a.min(*time), b.max(*time)));
    let clock =
        |time: Time| format!("timestamp '{}' + interval '{} microseconds'", date_of(time), time.rem_euclid(DAY));
    format!("t.time BETWEEN {} AND {}", clock(first), clock(last))
}

/// Gives the rows that the table has already the file's values, and adds the others. Returns how many of each.
fn merge(server: &Server, table: &str, source: &Source, layout: &Layout, types: &[String]) -> Result<(usize, usize)> {
    let (key_types, value_types) = types.split_at(layout.keys.len());
    let equal = layout.keys.iter().zip(key_types).map(|((key, _), kind)| format!("t.{key} = s.{key}::{kind}"));
    let same_row = equal.chain([within_its_times(source)]).collect::<Vec<_>>().join(" AND ");
    let values = || layout.values.iter().map(|(name, _)| name).zip(value_types);
    let set: Vec<String> =
        values().map(|(name, kind)| format!("{name} = coalesce(s.{name}::{kind}, t.{name})")).collect();
    let differs: Vec<String> = values()
        .map(|(name, kind)| format!("s.{name} IS NOT NULL AND s.{name}::{kind} IS DISTINCT FROM t.{name}"))
        .collect();
    let (set, differs, names) = (set.join(", "), differs.join(" OR "), layout.names());
    // The table's statistics may not know these times yet, and a loop over both would never end.
    server.run(&format!("ANALYZE {STAGE}; SET LOCAL enable_nestloop = off"))?;
    let changed =
        server.run(&format!("UPDATE {table} AS t SET {set} FROM {STAGE} AS s WHERE {same_row} AND ({differs})"))?;
    let added = server.run(&format!(
        "INSERT INTO {table} ({names}) SELECT {names} FROM {STAGE} AS s WHERE NOT EXISTS (SELECT FROM {table} AS t WHERE {same_row})"
    ))?;
    server.run(&format!("DROP TABLE {STAGE}; SET LOCAL enable_nestloop = DEFAULT"))?;
    Ok((added, changed))
}

/// Returns what was sent, and how many rows are new and how many changed.
pub fn extend(server: &Server, table: &str, source: &Source, layout: &Layout) -> Result<(Copied, usize, usize)> {
    let type_of = "SELECT format_type(atttypid, atttypmod) FROM pg_attribute \
                   WHERE attrelid = $1::regclass AND attname = (parse_ident($2))[1]::name AND NOT attisdropped";
    let mut types = Vec::new();
    for (at, (name, kind)) in layout.all().enumerate() {
        types.push(match server.value(type_of, &[table, name])? {
            Some(kind) => kind,
            None if at < layout.keys.len() => {
                return Err(
                    invalid(format!("{table} has no column {name}")).hint("Choose another table, with --table.")
                );
            }
            None => server.run(&format!("ALTER TABLE {table} ADD COLUMN {name} {kind}")).map(|_| kind.to_string())?,
        });
    }
    // So that each further file finds its times without reading the whole table.
    if server.value("SELECT 1 FROM pg_index WHERE indrelid = $1::regclass", &[table])?.is_none() {
        server.run(&format!("CREATE INDEX ON {table} USING brin (time) WITH (autosummarize)"))?;
    }
    let overlaps =
        server.value(&format!("SELECT 1 FROM {table} AS t WHERE {} LIMIT 1", within_its_times(source)), &[])?;
    if overlaps.is_none() && layout.all().map(|(_, kind)| kind).eq(&types) {
        let copied = copy(server, &layout.copy(table, false), source)?;
        let added = copied.rows;
        return Ok((copied, added, 0));
    }
    server.run(&layout.create(STAGE))?;
    let copied = copy(server, &layout.copy(STAGE, true), source)?;
    let (added, changed) = merge(server, table, source, layout, &types)?;
    Ok((copied, added, changed))
}
