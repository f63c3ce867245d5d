//! A registration, held against the table as it is now.

use std::cell::OnceCell;

use pgrx::pg_sys::{self, Oid};
use sonde_error::{Kind, Result, listed};
use sonde_ground::layout::Type;
use sonde_ground::{Dataset, Definition, Layout};
use sonde_series::calendar::{Clock, Utc};
use sonde_series::packed::{Packing, Scale};
use sonde_series::{Cell, Precision};

use crate::pg::error::OrRaise;
use crate::pg::invalidation::Watch;
use crate::pg::postgis::{Spatial, is_raster};
use crate::pg::relation::{Attribute, Relation, enum_labels};
use crate::pg::session::Zone;
use crate::store::Tree;

pub struct Source {
    pub relation: Relation,
    pub definition: Definition,
    /// For each of the definition's key columns, and each of its value columns. None where the column has been
    /// dropped, or given a type that cannot play its part.
    pub keys: Vec<Option<Attribute>>,
    pub values: Vec<Option<Attribute>>,
    pub scale: Scale,
    /// The bytes that a value is expected to take.
    pub value_width: i64,
    /// The zone whose days a `timestamptz` is packed by.
    pub zone_of_instants: Option<String>,
    clock: Box<dyn Clock>,
    watch: Watch,
    tree: OnceCell<Tree>,
}

pub fn type_of(type_oid: Oid) -> Type {
    match type_oid {
        pg_sys::DATEOID | pg_sys::TIMESTAMPOID | pg_sys::TIMESTAMPTZOID => Type::Time,
        pg_sys::INT2OID | pg_sys::INT4OID | pg_sys::INT8OID => Type::Integer,
        pg_sys::FLOAT4OID | pg_sys::FLOAT8OID | pg_sys::NUMERICOID => Type::Float,
        pg_sys::TEXTOID
        | pg_sys::VARCHAROID
        | pg_sys::BPCHAROID
        | pg_sys::NAMEOID
        | pg_sys::UUIDOID
        | pg_sys::INETOID
        | pg_sys::MACADDROID => Type::Text,
        pg_sys::INT2ARRAYOID | pg_sys::INT4ARRAYOID | pg_sys::INT8ARRAYOID => Type::IntegerArray,
        _ if enum_labels(type_oid).is_some() => Type::Text,
        _ if Spatial::of(type_oid).is_some() => Type::Geometry,
        _ if is_raster(type_oid) => Type::Raster,
        _ => Type::Other,
    }
}

impl Source {
    /// None if the table is gone.
    pub(super) fn new(oid: Oid, definition: Definition) -> Option<Source> {
        let mut watch = Watch::new();
        watch.add(oid);
        let relation = Relation::find(oid)?;
        let attributes = relation.attributes();
        let find = |name: &String, fits: &dyn Fn(Type) -> bool| {
            attributes.iter().find(|attribute| attribute.name == *name && fits(type_of(attribute.type_oid))).cloned()
        };
        let key = |name: &String| match () {
            () if definition.time.as_ref() == Some(name) => find(name, &|kind| kind == Type::Time),
            () if definition.ids.contains(name) || definition.label.as_ref() == Some(name) => {
                find(name, &|kind| kind.is_number() || kind == Type::Text)
            }
            () if definition.coordinates.as_ref().is_some_and(|(latitude, longitude)| latitude == longitude) => {
                find(name, &|kind| kind == Type::Geometry)
            }
            () => find(name, &Type::is_number),
        };
        let keys: Vec<_> = definition.key_columns().map(key).collect();
        let holds_values = |kind: Type| {
            if definition.layout == Layout::LandCover { kind == Type::IntegerArray } else { kind.is_number() }
        };
        let values: Vec<_> = definition.columns.iter().map(|column| find(&column.name, &holds_values)).collect();
        let has_instants =
            keys.first().and_then(Option::as_ref).is_some_and(|time| time.type_oid == pg_sys::TIMESTAMPTZOID);
        let zone_of_instants = definition.told.time_zone.clone().filter(|_| has_instants);
        let clock: Box<dyn Clock> = match &zone_of_instants {
            Some(zone) => Box::new(Zone::named(zone).or_raise()),
            None => Box::new(Utc),
        };
        let is_narrow =
            |value: &Attribute| [pg_sys::FLOAT4OID, pg_sys::INT2OID, pg_sys::INT4OID].contains(&value.type_oid);
        let value_width = if values.iter().flatten().all(is_narrow) { 4 } else { 8 };
        let scale = Scale::new(definition.cadence, value_width);
        Some(Source {
            relation,
            definition,
            keys,
            values,
            scale,
            value_width,
            zone_of_instants,
            clock,
            watch,
            tree: OnceCell::new(),
        })
    }

    pub(super) fn has_changed(&self) -> bool {
        self.watch.has_changed() || self.tree.get().is_some_and(Tree::has_changed)
    }

    pub fn tree(&self) -> &Tree {
        self.tree.get_or_init(|| Tree::new(self))
    }

    pub fn packing(&self) -> Packing<'_> {
        let definition = &self.definition;
        Packing {
            scale: self.scale,
            cadence: definition.cadence,
            clock: &*self.clock,
            is_grid: definition.layout == Layout::Grid,
        }
    }

    pub fn location(&self) -> Option<Cell> {
        self.definition.told.location.and_then(|(latitude, longitude)| Cell::new(latitude, longitude))
    }

    pub fn check_has_time(&self) -> Result<()> {
        let timeless = || {
            Kind::InvalidArgument.error(format!(
                "{} holds {}, not readings",
                self.relation.qualified_name,
                self.definition.layout.name()
            ))
        };
        self.definition.time.as_ref().map(|_| ()).ok_or_else(timeless)
    }

    pub fn precision(&self, column: usize) -> Precision {
        let is_real = self.values[column].as_ref().is_some_and(|column| column.type_oid == pg_sys::FLOAT4OID);
        if is_real { Precision::Single } else { Precision::Double }
    }

    /// Whether packing gives back a column's values exactly. A numeric or a bigint may have more digits than a double.
    pub fn is_exact(&self, column: usize) -> bool {
        self.values[column]
            .as_ref()
            .is_some_and(|column| ![pg_sys::NUMERICOID, pg_sys::INT8OID].contains(&column.type_oid))
    }

    /// A column without which nothing can be answered.
    pub fn lost_column(&self) -> Option<String> {
        let key = self
            .definition
            .key_columns()
            .zip(&self.keys)
            .find(|(_, attribute)| attribute.is_none())
            .map(|(name, _)| name);
        key.or(self.values.iter().all(Option::is_none).then(|| &self.definition.columns[0].name)).cloned()
    }

    /// The value columns that the current role could SELECT, along with when and where their values were measured.
    pub fn readable_columns(&self) -> impl Iterator<Item = usize> {
        let may_read = |attribute: &Option<Attribute>| {
            attribute.as_ref().is_some_and(|attribute| self.relation.may_read(attribute.number))
        };
        let columns = if self.keys.iter().all(may_read) { self.values.len() } else { 0 };
        (0..columns).filter(move |&column| may_read(&self.values[column]))
    }

    pub fn readable_column(&self, name: &str) -> Result<usize> {
        self.readable_columns().find(|&column| self.definition.columns[column].name == name).ok_or_else(|| {
            let names = listed(self.readable_columns().map(|column| &self.definition.columns[column].name), "and");
            Kind::Unknown
                .error(format!("{} has no variable \"{name}\" that you may read", self.relation.qualified_name))
                .hint(format!("It has {names}."))
        })
    }

    /// What questions know of it, with only some of its columns.
    pub fn dataset(&self, definition: &Definition, columns: &[usize]) -> Dataset {
        Dataset {
            source: self.relation.qualified_name.clone(),
            table: self.relation.name.clone(),
            layout: definition.layout,
            has_coordinates: definition.coordinates.is_some(),
            location: self.location(),
            legend: definition.told.legend.clone(),
            time_zone: definition.told.time_zone.clone(),
            cadence: definition.cadence,
            ids: definition.ids.clone(),
            columns: columns.iter().map(|&column| definition.columns[column].clone()).collect(),
        }
    }
}
