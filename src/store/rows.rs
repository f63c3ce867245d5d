//! A source's rows, as what the packer takes.

use std::fmt::Write;

use pgrx::pg_sys::{self, Oid};
use serde::{Deserialize, Serialize};
use sonde_ground::Definition;
use sonde_plan::quote_identifier;
use sonde_series::calendar::{DAY, Span, Time};
use sonde_series::packed::{Identity, Row, Value as Reading};

use super::filter;
use super::parts::Part;
use crate::catalog::Source;
use crate::pg::datum::{self, Made, Value};
use crate::pg::memory::Scratch;
use crate::pg::postgis::Spatial;
use crate::pg::relation::{Attribute, attribute_number};
use crate::pg::tuple::Tuple;

/// Infinity is moved down by one, so that it lies within a span.
const INFINITY: Time = Time::MAX - 1;
/// Later dates, from about the year 292,000, do not fit in microseconds. They count back from infinity instead.
const LAST_PLAIN_DATE: i32 = 106_000_000;

#[inline]
pub fn instant(value: Value, type_oid: Oid) -> Time {
    match type_oid {
        pg_sys::DATEOID if value.int() > LAST_PLAIN_DATE => INFINITY - i64::from(i32::MAX - value.int()),
        pg_sys::DATEOID => i64::from(value.int()).saturating_mul(DAY),
        _ => value.long().min(INFINITY),
    }
}

/// The value that an instant was made from.
#[inline]
pub fn time_value(instant: Time, type_oid: Oid) -> Made {
    match (instant, type_oid) {
        (Row::NULL_TIME, _) => None,
        (Time::MIN, pg_sys::DATEOID) => datum::int(i32::MIN),
        (_, pg_sys::DATEOID) if instant > i64::from(LAST_PLAIN_DATE) * DAY => {
            datum::int(i32::MAX - (INFINITY - instant) as i32)
        }
        (_, pg_sys::DATEOID) => datum::int((instant / DAY) as i32),
        (INFINITY, _) => datum::long(Time::MAX),
        _ => datum::long(instant),
    }
}

#[inline]
pub fn number(value: Value, type_oid: Oid) -> f64 {
    match type_oid {
        pg_sys::FLOAT8OID => value.double(),
        pg_sys::FLOAT4OID => value.real().into(),
        pg_sys::INT2OID => value.short().into(),
        pg_sys::INT4OID => value.int().into(),
        pg_sys::INT8OID => value.long() as f64,
        _ => value.numeric(),
    }
}

/// Writes over the last row's name, which spares an allocation for each row.
pub fn read_name(name: &mut Option<String>, value: Option<Value>, type_oid: Oid) {
    let Some(value) = value else { return *name = None };
    let name = name.get_or_insert_default();
    name.clear();
    let _ = match type_oid {
        pg_sys::TEXTOID | pg_sys::VARCHAROID => name.write_str(&value.text()),
        pg_sys::BPCHAROID => name.write_str(value.text().trim_end_matches(' ')),
        pg_sys::INT8OID => write!(name, "{}", value.long()),
        pg_sys::INT2OID | pg_sys::INT4OID | pg_sys::FLOAT4OID | pg_sys::FLOAT8OID => {
            write!(name, "{}", number(value, type_oid))
        }
        _ => name.write_str(&value.output(type_oid)),
    };
}

/// A table's row, or a function's arguments.
pub trait Columns<'a>: Copy {
    fn at_position(self, position: usize) -> Option<Value<'a>>;
}

impl<'a> Columns<'a> for Tuple<'a> {
    #[inline]
    fn at_position(self, position: usize) -> Option<Value<'a>> {
        self.get(position)
    }
}

impl<'a> Columns<'a> for &[Option<Value<'a>>] {
    #[inline]
    fn at_position(self, position: usize) -> Option<Value<'a>> {
        self[position]
    }
}

/// Which key columns follow the time.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct KeyShape {
    pub has_coordinates: bool,
    pub ids: usize,
    pub has_label: bool,
}

impl KeyShape {
    pub fn of(definition: &Definition) -> KeyShape {
        KeyShape {
            has_coordinates: definition.coordinates.is_some(),
            ids: definition.ids.len(),
            has_label: definition.label.is_some(),
        }
    }
}

/// A column's position in a row, and its type.
type Field = (usize, Oid);

/// Where a row's latitude and longitude are.
pub(super) enum Position {
    Numbers([Field; 2]),
    Spatial(usize, Spatial),
}

impl Position {
    pub fn new(fields: [Field; 2]) -> Position {
        Spatial::of(fields[0].1).map_or(Position::Numbers(fields), |spatial| Position::Spatial(fields[0].0, spatial))
    }

    #[inline]
    pub fn read<'a>(&self, row: impl Columns<'a>) -> [Option<f64>; 2] {
        match self {
            Position::Numbers(fields) => {
                fields.map(|(position, type_oid)| Some(number(row.at_position(position)?, type_oid)))
            }
            Position::Spatial(position, spatial) => row
                .at_position(*position)
                .and_then(|value| spatial.position(value))
                .map_or([None; 2], |both| both.map(Some)),
        }
    }
}

pub struct Decoder {
    time: Field,
    coordinates: Option<Position>,
    ids: Vec<Field>,
    label: Option<Field>,
    values: Vec<Option<Field>>,
    /// For the types that PostgreSQL allocates memory to read.
    scratch: Option<Scratch>,
    pub identity: Identity,
    pub instant: Time,
    pub readings: Vec<Reading>,
}

impl Decoder {
    /// The source must have all of its key columns. A value column with no position is taken as NULL.
    fn new(source: &Source, mut position: impl FnMut(&Attribute) -> Option<usize>) -> Decoder {
        let mut field =
            |attribute: &Option<Attribute>| Some((position(attribute.as_ref()?)?, attribute.as_ref()?.type_oid));
        let keys: Vec<Field> =
            source.keys.iter().map(|key| field(key).expect("the source has its key columns")).collect();
        Decoder::of_fields(KeyShape::of(&source.definition), &keys, source.values.iter().map(field).collect())
    }

    pub(super) fn of_fields(shape: KeyShape, keys: &[Field], values: Vec<Option<Field>>) -> Decoder {
        let ids = if shape.has_coordinates { 3 } else { 1 };
        let coordinates = shape.has_coordinates.then(|| Position::new([keys[1], keys[2]]));
        let allocates = shape.ids > 0
            || matches!(coordinates, Some(Position::Spatial(..)))
            || keys.iter().chain(values.iter().flatten()).any(|field| field.1 == pg_sys::NUMERICOID);
        Decoder {
            time: keys[0],
            coordinates,
            ids: keys[ids..ids + shape.ids].to_vec(),
            label: keys.last().copied().filter(|_| shape.has_label),
            scratch: allocates.then(Scratch::new),
            identity: Identity { ids: vec![None; shape.ids], ..Identity::default() },
            instant: 0,
            readings: vec![Reading::NULL; values.len()],
            values,
        }
    }

    /// For rows that have these columns, in this order.
    pub(super) fn of_selected(source: &Source, selected: &[&Attribute]) -> Decoder {
        Decoder::new(source, |attribute| selected.iter().position(|selected| selected.number == attribute.number))
    }

    /// For whole rows of a table in the source's tree. A partition's columns may be in another order.
    pub fn of_table(source: &Source, table: Oid) -> Decoder {
        let number = |attribute: &Attribute| {
            if table == source.relation.oid { Some(attribute.number) } else { attribute_number(table, &attribute.name) }
        };
        Decoder::new(source, |attribute| Some(number(attribute)? as usize - 1))
    }

    #[inline]
    pub fn read<'a>(&mut self, row: impl Columns<'a>) {
        let scratch = self.scratch.take();
        let mut read = || {
            self.read_measurement(row);
            self.read_identity(row);
        };
        match &scratch {
            Some(scratch) => scratch.run(read),
            None => read(),
        }
        self.scratch = scratch;
    }

    /// Only the time and the values.
    #[inline]
    pub(super) fn read_measurement<'a>(&mut self, row: impl Columns<'a>) {
        let numeric = |(position, type_oid): Field| row.at_position(position).map(|value| number(value, type_oid));
        self.instant = row.at_position(self.time.0).map_or(Row::NULL_TIME, |value| instant(value, self.time.1));
        for (reading, field) in self.readings.iter_mut().zip(&self.values) {
            *reading = field.and_then(numeric).map_or(Reading::NULL, Reading::new);
        }
    }

    #[inline]
    fn read_identity<'a>(&mut self, row: impl Columns<'a>) {
        let Decoder { coordinates, ids, label, identity, .. } = self;
        if let Some(position) = coordinates {
            [identity.latitude, identity.longitude] = position.read(row).map(|degrees| degrees.map(f64::to_bits));
        }
        for (name, (position, type_oid)) in
            identity.ids.iter_mut().zip(&*ids).chain([&mut identity.label].into_iter().zip(&*label))
        {
            read_name(name, row.at_position(*position), *type_oid);
        }
    }
}

/// Reads a part of a source as the current role: the rows at some instants that pass a condition.
pub(super) fn scan_part(
    source: &Source,
    part: &Part,
    columns: &[usize],
    instants: &[Span],
    condition: &str,
    mut visit: impl FnMut(&Decoder),
) {
    let values = columns.iter().filter_map(|&column| source.values[column].as_ref());
    let selected: Vec<&Attribute> = source.keys.iter().flatten().chain(values).collect();
    let mut decoder = Decoder::of_selected(source, &selected);
    let names: Vec<String> = selected.iter().map(|attribute| quote_identifier(&attribute.name)).collect();
    part.query(&format!("SELECT {} FROM {} WHERE {condition}", names.join(", "), part.from), |row| {
        decoder.read(row);
        if instants.iter().any(|span| span.contains(&decoder.instant)) {
            visit(&decoder);
        }
    });
}

/// Reads a source as the current role: all of its rows at some instants.
pub fn scan(source: &Source, columns: &[usize], instants: &[Span], mut visit: impl FnMut(&Decoder)) {
    let condition = filter::at_instants(source.keys[0].as_ref().expect("the source has its key columns"), instants);
    for part in Part::during(source, instants) {
        scan_part(source, &part, columns, instants, &condition, &mut visit);
    }
}
