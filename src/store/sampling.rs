//! Shows a table's rows to the code that works out its layout. They are read as the current role.

use std::cell::OnceCell;
use std::hash::BuildHasher;

use pgrx::pg_sys;
use rustc_hash::FxBuildHasher;
use sonde_error::Result;
use sonde_ground::layout::{self, Sample, Type};
use sonde_ground::{Definition, Options};
use sonde_plan::quote_identifier;
use sonde_series::calendar::{ALL_TIME, Time};

use super::filter::{is_named, time_literal};
use super::parts::Part;
use super::rows::{instant, number, read_name};
use crate::catalog::{Source, ontologies, type_of};
use crate::pg::memory::Scratch;
use crate::pg::relation::{Attribute, Relation, RelationKind};
use crate::pg::session::Snapshot;

const SAMPLED_PAGES: f64 = 200.0;
const MOST_ROWS: usize = 50_000;
/// About so many rows make a sample that has to come from other servers.
const REMOTE_ROWS: usize = 3000;
/// Enough for a time, two coordinates and some values.
const HASHED_COLUMNS: usize = 6;
const FEWEST_SECTIONS: usize = 4;
const CONSECUTIVE_TIMES: usize = 200;

struct Sampled<'a> {
    relation: &'a Relation,
    parts: Vec<Part>,
    attributes: Vec<Attribute>,
    columns: Vec<(String, Type)>,
    /// A remote table is sampled once, in all the columns that can play a part.
    remote_sample: OnceCell<Sample>,
}

/// The pages of a table and its partitions; None if some part cannot be sampled by page.
fn pages(relation: &Relation) -> Option<f64> {
    let children = relation.children().into_iter().filter_map(Relation::find).map(|child| pages(&child));
    children
        .sum::<Option<f64>>()
        .filter(|_| relation.kind != RelationKind::Readable)
        .map(|pages| pages + f64::from(relation.pages()))
}

fn listed(columns: &[&str]) -> String {
    columns.iter().map(|name| quote_identifier(name)).collect::<Vec<_>>().join(", ")
}

impl Sampled<'_> {
    fn attribute(&self, name: &str) -> &Attribute {
        self.attributes.iter().find(|attribute| attribute.name == name).expect("the column was listed")
    }

    fn is_remote(&self) -> bool {
        self.parts.iter().any(|part| part.is_remote)
    }

    fn select(&self, columns: &[&str], rest: &str) -> Sample {
        let types = columns.iter().map(|name| self.attribute(name).type_oid);
        let types: Vec<_> = types.map(|type_oid| (type_oid, type_of(type_oid))).collect();
        let (mut sample, mut name, scratch) = (vec![Vec::new(); columns.len()], None, Scratch::new());
        for part in &self.parts {
            part.query(&format!("SELECT {} FROM {} AS sampled {rest}", listed(columns), part.from), |row| {
                for (position, (type_oid, kind)) in types.iter().copied().enumerate() {
                    sample[position].push(row.get(position).and_then(|value| {
                        match kind {
                            Type::Time => Some(instant(value, type_oid))
                                .filter(|time| ALL_TIME.contains(time))
                                .map(|time| time as f64),
                            Type::Text | Type::Geometry => scratch.run(|| {
                                read_name(&mut name, Some(value), type_oid);
                                Some(FxBuildHasher.hash_one(&name) as f64)
                            }),
                            _ => Some(scratch.run(|| number(value, type_oid))),
                        }
                    }));
                }
            });
        }
        sample
    }

    fn count(&self, condition: &str) -> usize {
        let mut count = 0;
        for part in &self.parts {
            let sql = format!("SELECT pg_catalog.count(*) FROM {} WHERE {condition}", part.from);
            part.query(&sql, |row| count += row.at(0).long() as usize);
        }
        count
    }

    /// A hash of a row's times and numbers. postgres_fdw sends neither TABLESAMPLE nor `random()`.
    fn row_hash(&self) -> String {
        let hash = |attribute: &Attribute| {
            let (name, origin) = (quote_identifier(&attribute.name), time_literal(0, attribute.type_oid));
            let since =
                format!("CASE WHEN pg_catalog.isfinite({name}) THEN {name} OPERATOR(pg_catalog.-) {origin} END");
            let (function, argument) = match attribute.type_oid {
                pg_sys::DATEOID => ("hashint4extended", since),
                pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => ("interval_hash_extended", since),
                other if type_of(other).is_number() => ("hashfloat8extended", name),
                _ => return None,
            };
            Some(format!("pg_catalog.{function}({argument}, {})", attribute.number))
        };
        // There is no coalesce among what it sends either.
        let or_zero = |hash: String| format!("CASE WHEN {hash} IS NULL THEN 0 ELSE {hash} END");
        let mut attributes: Vec<&Attribute> = self.attributes.iter().collect();
        attributes.sort_by_key(|attribute| type_of(attribute.type_oid) != Type::Time);
        let hashes = attributes.into_iter().filter_map(hash).take(HASHED_COLUMNS).map(or_zero);
        hashes.reduce(|first, second| format!("{first} OPERATOR(pg_catalog.#) {second}")).unwrap_or("0".into())
    }

    /// An even sample of the rows that pass a condition, which is drawn where they are.
    fn thinned(&self, columns: &[&str], condition: &str) -> Sample {
        let drawn = match self.count(condition) / REMOTE_ROWS {
            0 | 1 => String::new(),
            one_in => format!(" AND (({}) OPERATOR(pg_catalog.%) {one_in}) OPERATOR(pg_catalog.=) 0", self.row_hash()),
        };
        self.select(columns, &format!("WHERE {condition}{drawn} LIMIT {MOST_ROWS}"))
    }

    fn sampled_remotely(&self, columns: &[&str]) -> Sample {
        let can_play = |kind: Type| kind.is_number() || matches!(kind, Type::Time | Type::Text | Type::Geometry);
        let all: Vec<&str> = self.columns.iter().filter(|(_, kind)| can_play(*kind)).map(|(name, _)| &**name).collect();
        let sample = self.remote_sample.get_or_init(|| self.thinned(&all, "true"));
        let column = |name| sample[all.iter().position(|known| known == name).expect("it can play a part")].clone();
        columns.iter().map(column).collect()
    }

    fn sampled_by_page(&self, columns: &[&str]) -> Option<Sample> {
        let percent = Some(100.0 * SAMPLED_PAGES / pages(self.relation)?).filter(|percent| *percent < 100.0)?;
        Some(
            self.select(
                columns,
                &format!("TABLESAMPLE pg_catalog.system ({percent}) REPEATABLE (1) LIMIT {MOST_ROWS}"),
            ),
        )
    }

    /// The conditions that pick the rows of some one series.
    fn of_a_series(&self, keys: &[&str]) -> String {
        let present: String = keys.iter().map(|key| format!(" AND {} IS NOT NULL", quote_identifier(key))).collect();
        let mut conditions = String::new();
        for part in &self.parts {
            if conditions.is_empty() && !keys.is_empty() {
                part.query(&format!("SELECT {} FROM {} WHERE true{present} LIMIT 1", listed(keys), part.from), |row| {
                    for (position, key) in keys.iter().map(|key| self.attribute(key)).enumerate() {
                        let mut name = None;
                        read_name(&mut name, row.get(position), key.type_oid);
                        conditions += &format!(" AND {}", is_named(key, &name.unwrap_or_default()));
                    }
                });
            }
        }
        conditions
    }
}

impl layout::Table for Sampled<'_> {
    fn qualified_name(&self) -> &str {
        &self.relation.qualified_name
    }

    fn columns(&self) -> &[(String, Type)] {
        &self.columns
    }

    fn has_stretches(&self) -> bool {
        !self.is_remote()
    }

    fn scattered_rows(&self, columns: &[&str]) -> Sample {
        let sampled =
            if self.is_remote() { Some(self.sampled_remotely(columns)) } else { self.sampled_by_page(columns) };
        // A column may be filled in only a few rows, which a sample misses.
        let has_values = |sample: &Sample| sample[0].iter().flatten().count() >= 100;
        let is_filled = format!("{} IS NOT NULL", quote_identifier(columns[0]));
        match sampled.filter(has_values) {
            Some(sample) => sample,
            None if self.is_remote() => self.thinned(columns, &is_filled),
            None => self.select(columns, &format!("WHERE {is_filled} LIMIT {MOST_ROWS}")),
        }
    }

    fn rows_at(&self, columns: &[&str], times: &[Time]) -> Sample {
        let (name, type_oid) = (quote_identifier(columns[0]), self.attribute(columns[0]).type_oid);
        let at_every = |step: usize| {
            let times: Vec<String> = times.iter().step_by(step).map(|time| time_literal(*time, type_oid)).collect();
            format!("{name} OPERATOR(pg_catalog.=) ANY (ARRAY[{}])", times.join(", "))
        };
        let excess = if self.is_remote() { self.count(&at_every(1)).div_ceil(REMOTE_ROWS) } else { 1 };
        let step = excess.min(times.len() / FEWEST_SECTIONS).max(1);
        self.select(columns, &format!("WHERE {} LIMIT {MOST_ROWS}", at_every(step)))
    }

    fn times_of_a_series(&self, time: &str, keys: &[&str]) -> Vec<Time> {
        let condition = format!("WHERE {} IS NOT NULL{}", quote_identifier(time), self.of_a_series(keys));
        let times = |order: &str| -> Vec<Time> {
            let sample = self.select(&[time], &format!("{condition} {order} LIMIT {CONSECUTIVE_TIMES}")).remove(0);
            sample.into_iter().flatten().map(|time| time as Time).collect()
        };
        // Most tables are stored in time order, and then the first rows found will do.
        (!self.is_remote())
            .then(|| times(""))
            .filter(|times| times.len() < CONSECUTIVE_TIMES || times.is_sorted() || times.iter().rev().is_sorted())
            .unwrap_or_else(|| {
                let mut first_of_each_part = times("ORDER BY 1");
                first_of_each_part.sort_unstable();
                first_of_each_part.truncate(CONSECUTIVE_TIMES);
                first_of_each_part
            })
    }
}

pub fn infer(relation: &Relation, told: Options) -> Result<(Definition, Vec<String>)> {
    let attributes: Vec<Attribute> =
        relation.attributes().into_iter().filter(|attribute| relation.may_read(attribute.number)).collect();
    let columns = attributes.iter().map(|attribute| (attribute.name.clone(), type_of(attribute.type_oid))).collect();
    layout::infer(
        &Sampled { relation, parts: Part::all(relation), attributes, columns, remote_sample: OnceCell::new() },
        told,
        &ontologies::vocabulary(&Snapshot::active())?.ontology,
    )
}

/// A table that was registered nearly empty shows its cadence and units only later. Until a `refresh` records
/// them, each question works them out for the columns that it may read.
pub fn completed(source: &Source, columns: &[usize]) -> Option<Definition> {
    let definition = Some(&source.definition).filter(|definition| definition.is_provisional)?;
    let names: Vec<String> = columns.iter().map(|&column| definition.columns[column].name.clone()).collect();
    let mut told = Options {
        time_column: definition.time.clone(),
        series_columns: Some(definition.ids.clone()),
        value_columns: Some(names.clone()),
        ..definition.told.clone()
    };
    told.map_columns(|name| {
        (names.iter().chain(definition.key_columns()).any(|known| known == name)).then(|| name.into())
    });
    let mut completed = infer(&source.relation, told).ok()?.0;
    completed.columns.sort_by_key(|column| names.iter().position(|name| *name == column.name));
    Some(completed)
}
