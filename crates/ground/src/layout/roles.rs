//! What the columns are for, as far as their names and types tell.

use sonde_error::{Error, Kind, Result, listed};
use sonde_plan::{quote_identifier, quote_literal};

use super::{Table, Type};
use crate::{Definition, Layout, Options, names};

/// Best first. GRIB's `time` is when the forecast was made, so `valid_time` goes before it.
const TIMES: &[&str] = &[
    "validtime",
    "time",
    "timestamp",
    "datetime",
    "ts",
    "observedat",
    "measuredat",
    "recordedat",
    "obstime",
    "date",
    "day",
    "t",
];
const BOOKKEEPING: &[&str] =
    &["created", "updated", "inserted", "modified", "loaded", "ingested", "received", "bnds", "bounds", "end"];
const LATITUDES: &[&str] = &["latitude", "lat", "latdeg", "declat"];
const LONGITUDES: &[&str] = &["longitude", "lon", "lng", "long", "londeg", "declon"];
const HEIGHTS: &[&str] =
    &["elevation", "elev", "altitude", "alt", "height", "dem", "orography", "elevationm", "altitudem"];
const CALENDAR: &[&str] = &["year", "month", "day", "week", "hour", "minute", "doy", "dayofyear", "weekday", "quarter"];
const ID_WORDS: &[&str] = &[
    "id",
    "station",
    "sensor",
    "device",
    "site",
    "series",
    "channel",
    "metric",
    "gauge",
    "host",
    "hostname",
    "tag",
    "name",
    "location",
    "city",
    "variable",
    "parameter",
    "measurement",
    "machine",
    "asset",
    "node",
    "probe",
    "meter",
    "instance",
    "stn",
    "uuid",
];
const ATTRIBUTE_WORDS: &[&str] = &[
    "flag",
    "flags",
    "quality",
    "qc",
    "status",
    "unit",
    "units",
    "comment",
    "comments",
    "note",
    "notes",
    "attributes",
    "description",
];

pub(super) struct Roles<'a> {
    pub table: &'a dyn Table,
    pub told: &'a Options,
}

pub(super) fn has_word(name: &str, words: &[&str]) -> bool {
    names::words(name).iter().any(|word| words.contains(&word.as_str()))
}

pub(super) fn is_attribute(name: &str) -> bool {
    has_word(name, ATTRIBUTE_WORDS) && !has_word(name, &["id"])
}

pub(super) fn is_calendar(name: &str) -> bool {
    CALENDAR.contains(&names::key(name).as_str())
}

/// `sensor`, `sensor_id` and `station_no` name series. A column of numbers called `sensor_1` is a channel.
pub(super) fn is_id(name: &str, kind: Type) -> bool {
    let words = names::words(name);
    match (kind, words.last().map(String::as_str)) {
        (Type::Text, _) => has_word(name, ID_WORDS) && !is_attribute(name),
        (Type::Integer | Type::Float, Some("id")) => true,
        (Type::Integer, Some(last)) => {
            let is_number = ["no", "nr", "num", "number", "code"].contains(&last);
            has_word(name, ID_WORDS)
                && (is_number || words.len() == 1 && !["measurement", "meter", "gauge"].contains(&last))
        }
        _ => false,
    }
}

impl<'a> Roles<'a> {
    /// Checks that each column that was named is there, and of a type that can play its part.
    pub fn new(table: &'a dyn Table, told: &'a Options) -> Result<Self> {
        let roles = Roles { table, told };
        let is_value = |kind: Type| kind.is_number() || kind == Type::IntegerArray;
        told.time_column
            .iter()
            .try_for_each(|name| roles.check(name, "a date, timestamp or timestamptz", |kind| kind == Type::Time))?;
        let mut coordinates = told.latitude_column.iter().chain(&told.longitude_column);
        coordinates
            .try_for_each(|name| roles.check(name, "numeric", |kind| kind.is_number() || kind == Type::Geometry))?;
        let mut ids = told.series_columns.iter().flatten();
        ids.try_for_each(|name| roles.check(name, "text or a number", |kind| kind.is_number() || kind == Type::Text))?;
        let mut values = told.value_columns.iter().flatten().chain(told.variables.keys()).chain(told.units.keys());
        values.try_for_each(|name| roles.check(name, "numeric", is_value))?;
        Ok(roles)
    }

    fn check(&self, name: &str, wanted: &str, fits: impl Fn(Type) -> bool) -> Result<()> {
        let table = self.table.qualified_name();
        match self.table.columns().iter().find(|(column, _)| column == name) {
            Some((_, kind)) if fits(*kind) => Ok(()),
            Some(_) => Err(Kind::InvalidArgument.error(format!("column \"{name}\" of {table} is not {wanted}"))),
            None => {
                let columns = || self.table.columns().iter().map(|(name, _)| name.as_str());
                let hint = names::did_you_mean(name, columns())
                    .unwrap_or_else(|| format!("It has {}.", listed(columns(), "and")));
                Err(Kind::InvalidArgument.error(format!("{table} has no column \"{name}\"")).hint(hint))
            }
        }
    }

    pub fn refuse(&self, cause: &str, arguments: &str) -> Error {
        let table = self.table.qualified_name();
        let hint = format!("Say so: SELECT sonde.register({}, {arguments});", quote_literal(table));
        Kind::InvalidArgument.error(format!("{table} {cause}")).hint(hint)
    }

    fn of_type(&self, fits: impl Fn(Type) -> bool) -> Vec<&'a String> {
        self.table.columns().iter().filter(|(_, kind)| fits(*kind)).map(|(name, _)| name).collect()
    }

    fn named(columns: &[&String], keys: &[&str]) -> Option<String> {
        keys.iter().find_map(|key| columns.iter().find(|name| names::key(name) == *key)).map(|name| name.to_string())
    }

    /// A tile's other numbers, such as its `rid`, would pass for its values.
    pub fn check_no_raster(&self) -> Result<()> {
        let rasters = self.of_type(|kind| kind == Type::Raster);
        let Some(raster) = rasters.first().filter(|_| self.told.value_columns.is_none()) else { return Ok(()) };
        let (table, times) = (self.table.qualified_name(), self.of_type(|kind| kind == Type::Time));
        let view = table.strip_suffix('"').map_or_else(|| format!("{table}_pixels"), |open| format!("{open}_pixels\""));
        let value = if times.is_empty() { "elevation" } else { "value" };
        let times: String = times.iter().map(|time| format!("tile.{}, ", quote_identifier(time))).collect();
        Err(Kind::InvalidArgument
            .error(format!("{table} holds PostGIS rasters, and Sonde needs a row for each cell"))
            .detail(format!("In the view, name the column \"{value}\" for what the band holds. A table made from the view is faster."))
            .hint(format!(
                "Register a view of its pixels: CREATE VIEW {view} AS SELECT {times}pixel.geom AS centre, pixel.val AS {value} \
                 FROM {table} AS tile, ST_PixelAsCentroids(tile.{}, 1) AS pixel; SELECT sonde.register({});",
                quote_identifier(raster),
                quote_literal(&view)
            )))
    }

    pub fn time(&self) -> Result<Option<String>> {
        let times = self.of_type(|kind| kind == Type::Time);
        let mut likely: Vec<&String> = times.iter().copied().filter(|name| !has_word(name, BOOKKEEPING)).collect();
        if likely.is_empty() {
            likely = times;
        }
        match (self.told.time_column.clone().or_else(|| Self::named(&likely, TIMES)), &likely[..]) {
            (Some(time), _) => Ok(Some(time)),
            (None, []) => Ok(None),
            (None, [only]) => Ok(Some(only.to_string())),
            (None, several) => Err(self
                .refuse(&format!("has several columns of time: {}", listed(several, "and")), "time_column => '...'")),
        }
    }

    pub fn coordinates(&self) -> Result<Option<(String, String)>> {
        let numbers = self.of_type(Type::is_number);
        let latitude = self.told.latitude_column.clone().or_else(|| Self::named(&numbers, LATITUDES));
        let longitude = self.told.longitude_column.clone().or_else(|| Self::named(&numbers, LONGITUDES));
        match (latitude, longitude) {
            (Some(latitude), Some(longitude)) => Ok(Some((latitude, longitude))),
            (named, None)
                if let Some(shape) = self
                    .of_type(|kind| kind == Type::Geometry)
                    .into_iter()
                    .find(|shape| named.as_ref().is_none_or(|named| named == *shape)) =>
            {
                Ok(Some((shape.clone(), shape.clone())))
            }
            _ if self.told.latitude_column.is_none() && self.told.longitude_column.is_none() => Ok(None),
            _ => Err(self.refuse(
                "has only one of its coordinates named",
                "latitude_column => '...', longitude_column => '...'",
            )),
        }
    }

    /// The layout and the value column of a table with no time.
    pub fn timeless(&self, coordinates: Option<&(String, String)>) -> Result<(Layout, String)> {
        let told =
            |columns: &[&String]| self.told.value_columns.iter().flatten().find(|name| columns.contains(name)).cloned();
        let (numbers, arrays) = (self.of_type(Type::is_number), self.of_type(|kind| kind == Type::IntegerArray));
        let cover = told(&arrays).or(arrays.first().map(|name| name.to_string())).map(|name| (Layout::LandCover, name));
        let height = told(&numbers).or_else(|| Self::named(&numbers, HEIGHTS)).map(|name| (Layout::Elevation, name));
        height.or(cover).filter(|_| coordinates.is_some()).ok_or_else(|| {
            Kind::InvalidArgument
                .error(format!("{} has no column of type date, timestamp or timestamptz", self.table.qualified_name()))
                .hint("Convert the column that holds the time, or register a view that does. Only tables of elevation or land cover need none. For named outlines, use sonde.add_places().")
        })
    }

    pub fn is_told_value(&self, name: &String) -> bool {
        let told = self.told;
        told.value_columns
            .iter()
            .flatten()
            .chain(told.variables.keys())
            .chain(told.units.keys())
            .any(|value| value == name)
    }

    /// The columns of values, once those that say when and where are known.
    pub fn values(&self, definition: &Definition) -> Result<Vec<String>> {
        let is_key = |name: &String| definition.key_columns().any(|key| key == name);
        if let Some(both) =
            self.table.columns().iter().map(|(name, _)| name).find(|name| is_key(name) && self.is_told_value(name))
        {
            return Err(Kind::InvalidArgument
                .error(format!("column \"{both}\" cannot both hold values and say where they are")));
        }
        let is_value = |name: &String, kind: Type| {
            let is_label = is_id(name, kind) || kind == Type::Integer && (is_calendar(name) || is_attribute(name));
            kind.is_number()
                && (self.is_told_value(name) || self.told.value_columns.is_none() && !is_key(name) && !is_label)
        };
        Ok(self
            .table
            .columns()
            .iter()
            .filter(|(name, kind)| is_value(name, *kind))
            .map(|(name, _)| name.clone())
            .collect())
    }
}
