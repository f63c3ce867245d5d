//! Which series some readings belong to.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

/// Names a series within its table. It is computed from the series' coordinates or ids, so writers need no
/// shared dictionary, and it is the same after a rebuild or a restore.
pub type SeriesKey = i64;

/// A position in millionths of a degree, with the noise of floating-point coordinates removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    latitude: i32,
    longitude: i32,
}

/// Keys tell cells apart to 0.0001°, about 11 m: coarser than the error of a `real`, finer than any climate grid.
const KEY_STEPS_PER_DEGREE: f64 = 1e4;
const FULL_CIRCLE: i64 = 360 * KEY_STEPS_PER_DEGREE as i64;

fn key_step(degrees: f64) -> i64 {
    // Just under a half, so that grids such as 1/32°, which fall exactly between two steps, round one way.
    (degrees * KEY_STEPS_PER_DEGREE + 0.493).floor() as i64
}

impl Cell {
    /// None unless the coordinates are degrees on the globe.
    pub fn new(latitude: f64, longitude: f64) -> Option<Cell> {
        let clean = |degrees: f64| {
            let short = (degrees * 1e4).round() / 1e4;
            (if short as f32 == degrees as f32 { short } else { degrees } * 1e6).round() as i32
        };
        (latitude.abs() <= 90.001 && (-360.001..=360.001).contains(&longitude))
            .then(|| Cell { latitude: clean(latitude), longitude: clean(longitude) })
    }

    pub fn latitude(self) -> f64 {
        f64::from(self.latitude) / 1e6
    }

    /// As the table has it, which may be from 0 to 360.
    pub fn longitude(self) -> f64 {
        f64::from(self.longitude) / 1e6
    }

    /// From -180 up to 180.
    pub fn signed_longitude(self) -> f64 {
        f64::from((self.longitude + 180_000_000).rem_euclid(360_000_000) - 180_000_000) / 1e6
    }

    /// The cell's share of an area mean.
    pub fn weight(self) -> f64 {
        self.latitude().to_radians().cos().max(1e-9)
    }

    /// Keys run west to east and then south to north, so a box is one range of keys for each latitude.
    pub fn key(self) -> SeriesKey {
        key_at(key_step(self.latitude()), (key_step(self.longitude()) + FULL_CIRCLE / 2).rem_euclid(FULL_CIRCLE))
    }

    /// A cell that has this key, if any has.
    pub fn of_key(key: SeriesKey) -> Option<Cell> {
        let degrees = |steps: i64| steps as f64 / KEY_STEPS_PER_DEGREE;
        Cell::new(degrees(key.div_euclid(FULL_CIRCLE)), degrees(key.rem_euclid(FULL_CIRCLE) - FULL_CIRCLE / 2))
    }
}

fn key_at(row: i64, column: i64) -> SeriesKey {
    row * FULL_CIRCLE + column
}

/// A box of latitudes and of longitudes from -180 to 180.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub south: f64,
    pub west: f64,
    pub north: f64,
    pub east: f64,
}

impl Bounds {
    pub const GLOBE: Bounds = Bounds { south: -90.01, west: -180.0, north: 90.01, east: 180.0 };

    pub fn of(cell: Cell) -> Bounds {
        Bounds {
            south: cell.latitude(),
            west: cell.signed_longitude(),
            north: cell.latitude(),
            east: cell.signed_longitude(),
        }
    }

    pub fn union(self, other: Bounds) -> Bounds {
        let (south, west) = (self.south.min(other.south), self.west.min(other.west));
        Bounds { south, west, north: self.north.max(other.north), east: self.east.max(other.east) }
    }

    pub fn contains(&self, cell: Cell) -> bool {
        (self.south..=self.north).contains(&cell.latitude())
            && (self.west..=self.east).contains(&cell.signed_longitude())
    }

    /// Wider by some degrees each way. A box that would cross the antimeridian takes all longitudes.
    pub fn widened(&self, degrees: f64) -> Bounds {
        let (west, east) = (self.west - degrees, self.east + degrees);
        let (west, east) = if west < -180.0 || east >= 180.0 { (-180.0, 180.0) } else { (west, east) };
        Bounds { south: self.south - degrees, west, north: self.north + degrees, east }
    }

    /// The first key at or after this one that a cell in the box can have.
    pub fn next_key(&self, key: SeriesKey) -> Option<SeriesKey> {
        let (west, east) = (key_step(self.west) + FULL_CIRCLE / 2, key_step(self.east) + FULL_CIRCLE / 2);
        let key = key.max(key_at(key_step(self.south), 0));
        let (row, column) = (key.div_euclid(FULL_CIRCLE), key.rem_euclid(FULL_CIRCLE));
        let (row, column) = if column > east { (row + 1, west) } else { (row, column.max(west)) };
        (row <= key_step(self.north)).then(|| key_at(row, column))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin<'a> {
    pub key: SeriesKey,
    pub cell: Option<Cell>,
    /// Empty for a grid cell or a column of a wide table.
    #[serde(borrow)]
    pub name: Cow<'a, str>,
}

impl Origin<'_> {
    pub fn to_static(&self) -> Origin<'static> {
        Origin { key: self.key, cell: self.cell, name: Cow::Owned(self.name.to_string()) }
    }

    /// Stations count alike; only the cells of a grid shrink towards the poles.
    pub fn weight(&self) -> f64 {
        self.cell.filter(|_| self.name.is_empty()).map_or(1.0, Cell::weight)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cell(latitude: f64, longitude: f64) -> Cell {
        Cell::new(latitude, longitude).unwrap()
    }

    #[test]
    fn noise_real_columns_and_0_to_360_give_the_same_cell() {
        for tenths in 0..3600 {
            let degrees = f64::from(tenths) / 10.0;
            let exact = cell(degrees / 4.0, degrees);
            assert_eq!(cell(f64::from((degrees / 4.0) as f32), f64::from(degrees as f32)), exact);
            assert_eq!(Cell::of_key(exact.key()).map(Cell::key), Some(exact.key()));
            assert_eq!(cell(degrees / 4.0 - 6e-15, degrees - 360.0).key(), exact.key());
        }
        assert_eq!(cell(9.599999999999994, 0.0).latitude(), 9.6);
    }

    #[test]
    fn skipping_by_key_misses_no_cell_of_a_box() {
        let bounds = Bounds { south: -0.2, west: -0.1, north: 0.1, east: 0.3 };
        for (row, column) in (-5..5).flat_map(|row| (-5..5).map(move |column| (row, column))) {
            let cell = cell(f64::from(row) / 10.0, f64::from(column) / 10.0);
            assert_eq!(bounds.next_key(cell.key()) == Some(cell.key()), bounds.contains(cell), "{cell:?}");
        }
    }
}
