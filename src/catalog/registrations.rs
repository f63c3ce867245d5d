use std::cell::RefCell;
use std::rc::Rc;

use pgrx::pg_sys::JSONBOID;
use rustc_hash::FxHashMap;
use sonde_error::{Kind, Result};
use sonde_ground::Definition;
use sonde_ground::ontology::Ontology;

use super::Source;
use crate::pg::Oid;
use crate::pg::error::OrRaise;
use crate::pg::relation::Relation;
use crate::pg::session::Snapshot;
use crate::pg::table::{Key, Scan, Table, Version};
use crate::pg::{datum, encoding};

thread_local! {
    static SOURCES: RefCell<FxHashMap<Oid, (Version, Rc<Source>)>> = RefCell::default();
}

fn scan(source: Option<Oid>, snapshot: &Snapshot, writes: bool) -> Scan {
    let keys: Vec<_> = source.map(|source| (1, Key::Oid(source))).into_iter().collect();
    let mut scan = Table::open(c"registrations", writes).scan(c"registrations_pkey", snapshot, keys.len());
    scan.seek(&keys);
    scan
}

fn definition(scan: &Scan) -> Definition {
    let mut definition: Definition = serde_json::from_str(&scan.current().at(1).json())
        .map_err(|error| Kind::Corrupt.error(format!("a registration is not valid: {error}")))
        .or_raise();
    // The database's encoding may lack a letter of a unit's symbol.
    for unit in definition.columns.iter_mut().filter_map(|column| column.unit.as_mut()).filter(|_| !encoding::is_utf8())
    {
        let mut symbols = Ontology::built_in().units.iter().map(|known| known.symbol());
        if let Some(symbol) = symbols.find(|symbol| encoding::as_stored(symbol) == *unit) {
            *unit = symbol.into();
        }
    }
    definition
}

/// The source of the row that a scan is on; None if its table is gone.
fn current(scan: &Scan) -> Option<Rc<Source>> {
    let (oid, version) = (scan.current().at(0).oid(), scan.version());
    let cached = SOURCES.with_borrow(|sources| sources.get(&oid).cloned());
    if let Some((_, source)) = cached.filter(|(known, source)| *known == version && !source.has_changed()) {
        return Some(source);
    }
    let source = Rc::new(Source::new(oid, definition(scan))?);
    SOURCES.with_borrow_mut(|sources| sources.insert(oid, (version, source.clone())));
    Some(source)
}

/// One registered table, or all, whoever may read them.
pub fn sources(only: Option<Oid>, snapshot: &Snapshot) -> Vec<Rc<Source>> {
    let mut scan = scan(only, snapshot, false);
    let mut sources: Vec<Rc<Source>> = Vec::new();
    while scan.advance().is_some() {
        // Under REPEATABLE READ, a transaction that registers a table again can see both versions.
        let is_repeat = sources.last().is_some_and(|last| last.relation.oid == scan.current().at(0).oid());
        sources.extend(current(&scan).filter(|_| !is_repeat));
    }
    if only.is_none() {
        SOURCES.with_borrow_mut(|cached| {
            cached.retain(|oid, _| {
                sources.binary_search_by_key(&u32::from(*oid), |source| source.relation.oid.into()).is_ok()
            })
        });
    }
    sources
}

pub fn source(oid: Oid, snapshot: &Snapshot) -> Option<Rc<Source>> {
    sources(Some(oid), snapshot).pop()
}

/// A table that the caller named. One that it may not read is refused before anything is said about it.
pub fn registered(oid: Oid, snapshot: &Snapshot) -> Result<Rc<Source>> {
    let relation = Relation::find(oid)
        .ok_or_else(|| Kind::InvalidArgument.error(format!("no table has OID {}", u32::from(oid))))?;
    let name = &relation.qualified_name;
    let forbidden = || Kind::Forbidden.error(format!("permission denied for table {name}"));
    match source(oid, snapshot) {
        Some(source) if source.readable_columns().next().is_some() => Ok(source),
        _ if !relation.attributes().iter().any(|attribute| relation.may_read(attribute.number)) => Err(forbidden()),
        Some(source) if source.lost_column().is_none() => Err(forbidden()),
        found => {
            let cause = found
                .and_then(|source| source.lost_column())
                .map_or("is not registered".into(), |column| format!("no longer has a usable column \"{column}\""));
            Err(Kind::NoData
                .error(format!("{name} {cause}"))
                .hint(format!("Register it with SELECT sonde.register({});", sonde_plan::quote_literal(name))))
        }
    }
}

pub fn register(source: Oid, definition: &Definition) {
    let json = serde_json::to_string(definition).expect("definitions are plain data");
    scan(Some(source), &Snapshot::latest(), true).put(&[datum::oid(source), datum::input(JSONBOID, &json)]);
}

/// Forgets the registrations that pass a test, and says which they were.
pub fn forget(is_forgotten: impl Fn(Oid) -> bool) -> Vec<Oid> {
    let mut scan = scan(None, &Snapshot::latest(), true);
    let mut forgotten = Vec::new();
    while let Some(source) = scan.advance().map(|row| row.at(0).oid()) {
        if is_forgotten(source) {
            scan.delete();
            forgotten.push(source);
        }
    }
    forgotten
}

/// A column is renamed in a table's partitions and children too.
pub fn rename_column(table: Oid, old: &str, new: &str) {
    let mut scan = scan(Some(table), &Snapshot::latest(), false);
    if scan.advance().is_some() {
        let mut definition = definition(&scan);
        definition.rename_column(old, new);
        register(table, &definition);
    }
    Relation::find(table).iter().flat_map(Relation::children).for_each(|child| rename_column(child, old, new));
}
