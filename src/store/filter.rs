//! Plain conditions on a source's own columns, which indexes, partition and shard pruning and foreign servers can
//! use. Each holds at least for the rows that are wanted.

use std::cell::RefCell;

use pgrx::pg_sys::{self, Oid};
use rustc_hash::FxHashMap;
use sonde_ground::Layout;
use sonde_ground::layout::Type;
use sonde_plan::{Literal, quote_identifier, quote_literal};
use sonde_series::calendar::{ALL_TIME, Grain, Span, Time};
use sonde_series::packed::{Identity, Row};
use sonde_series::{Bounds, Cell, SeriesKey};

use crate::catalog::{Source, type_of};
use crate::pg::relation::Attribute;

/// Ten times the distance between two cells' keys.
const MARGIN_DEGREES: f64 = 0.001;
/// Each row is compared with each of them.
const MOST_NAMED: usize = 64;
const MOST_REMEMBERED: usize = 100_000;

type Ids = Vec<Option<String>>;

thread_local! {
    /// A key is a hash of ids, so this never goes stale. By layout too, which stands for the ids' types.
    static IDS: RefCell<FxHashMap<(i64, SeriesKey), Ids>> = RefCell::default();
}

/// A time as a literal of a column's own type.
pub(super) fn time_literal(instant: Time, type_oid: Oid) -> String {
    let text = Literal::Timestamp(instant).input().unwrap_or_default();
    match type_oid {
        pg_sys::DATEOID => format!("'{}'::pg_catalog.date", &text[..10]),
        pg_sys::TIMESTAMPOID => format!("'{text}'::pg_catalog.timestamp"),
        _ => format!("'{text}{}+00'::pg_catalog.timestamptz", if text.len() == 10 { " 00:00" } else { "" }),
    }
}

pub(super) fn at_instants(time: &Attribute, instants: &[Span]) -> String {
    let column = quote_identifier(&time.name);
    let compared = |operator: &str, instant: Time| {
        let instant = if time.type_oid == pg_sys::DATEOID { Grain::Day.ceil(instant) } else { instant };
        format!("{column} OPERATOR(pg_catalog.{operator}) {}", time_literal(instant, time.type_oid))
    };
    let within = |span: &Span| {
        let from = (span.start >= ALL_TIME.start).then(|| compared(">=", span.start.min(ALL_TIME.end)));
        let until = (span.end <= ALL_TIME.end).then(|| compared("<", span.end.max(ALL_TIME.start)));
        let bounds = from
            .into_iter()
            .chain(until)
            .reduce(|from, until| format!("({from} AND {until})"))
            .unwrap_or("true".into());
        if span.contains(&Row::NULL_TIME) { format!("{bounds} OR {column} IS NULL") } else { bounds }
    };
    format!("({})", instants.iter().map(within).collect::<Vec<_>>().join(" OR "))
}

/// For every type of number, only NULL, NaN and the infinities fail this.
pub(super) fn is_reading(value: &Attribute) -> String {
    format!("({0} OPERATOR(pg_catalog.-) {0}) OPERATOR(pg_catalog.<) 1", quote_identifier(&value.name))
}

/// A column has the value that `read_name` gives this name.
pub(super) fn is_named(column: &Attribute, name: &str) -> String {
    let cast = if u32::from(column.type_oid) < pg_sys::FirstNormalObjectId { "" } else { "::pg_catalog.text" };
    format!("{}{cast} OPERATOR(pg_catalog.=) {}", quote_identifier(&column.name), quote_literal(name))
}

/// None unless the source is a grid with numbers for coordinates.
pub(super) fn in_box(source: &Source, bounds: Bounds) -> Option<String> {
    let (latitude, longitude) = source.definition.coordinates.as_ref()?;
    (source.definition.layout == Layout::Grid && latitude != longitude && bounds != Bounds::GLOBE).then_some(())?;
    let between = |name: &str, from: f64, to: f64| {
        // A circle of any radius can be asked for, and SQL has no bare word for infinity.
        let [from, to] = [from - MARGIN_DEGREES, to + MARGIN_DEGREES].map(|degrees| degrees.clamp(-1e3, 1e3));
        let column = quote_identifier(name);
        format!("{column} OPERATOR(pg_catalog.>=) {from:.4} AND {column} OPERATOR(pg_catalog.<=) {to:.4}")
    };
    let turns = [0.0, 360.0, -360.0].map(|turn| between(longitude, bounds.west + turn, bounds.east + turn));
    Some(format!("{} AND ({})", between(latitude, bounds.south, bounds.north), turns.join(" OR ")))
}

/// Lets `of_series` name a series that a listing has found.
pub(super) fn remember(source: &Source, identity: &Identity) {
    if !identity.ids.is_empty() {
        IDS.with_borrow_mut(|known| {
            if known.len() >= MOST_REMEMBERED {
                known.clear();
            }
            known.insert((source.tree().fingerprint.layout, identity.key()), identity.ids.clone());
        });
    }
}

/// None where these series cannot be told by plain conditions.
pub(super) fn of_series(source: &Source, keys: &[SeriesKey]) -> Option<String> {
    if source.definition.ids.is_empty() {
        let cells = keys.iter().filter_map(|key| Cell::of_key(*key));
        return in_box(source, cells.map(Bounds::of).reduce(Bounds::union)?);
    }
    (1..=MOST_NAMED).contains(&keys.len()).then_some(())?;
    let can_be_sent = |column: &&Attribute| {
        u32::from(column.type_oid) < pg_sys::FirstNormalObjectId && type_of(column.type_oid) != Type::Float
    };
    let of_one = |key: &SeriesKey| {
        let ids = IDS.with_borrow(|known| known.get(&(source.tree().fingerprint.layout, *key)).cloned())?;
        let tests = source.definition.ids.iter().zip(ids).filter_map(|(name, id)| {
            let column = source.keys.iter().flatten().find(|key| key.name == *name).filter(can_be_sent)?;
            // Another server's encoding may lack the other letters.
            Some(is_named(column, &id.filter(|id| id.is_ascii())?))
        });
        tests.reduce(|first, second| format!("{first} AND {second}"))
    };
    Some(format!("({})", keys.iter().map(of_one).collect::<Option<Vec<_>>>()?.join(" OR ")))
}
