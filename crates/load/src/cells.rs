//! Where a file's values lie.

use sonde_error::Result;

use crate::invalid;

/// Degrees, in rows and columns.
pub enum Cells {
    Grid {
        latitudes: Vec<f64>,
        longitudes: Vec<f64>,
    },
    /// Each with coordinates of its own, row by row. Stations also have names.
    Points {
        latitudes: Vec<f64>,
        longitudes: Vec<f64>,
        columns: usize,
        names: Option<Vec<String>>,
    },
}

impl Cells {
    /// Without floating-point noise and with longitudes from -180 to 180, so that all files agree on a cell.
    pub fn tidy(&mut self) -> Result<()> {
        let (Cells::Grid { latitudes, longitudes } | Cells::Points { latitudes, longitudes, .. }) = self;
        for (degrees, name, most) in [(latitudes, "latitude", 90.001), (longitudes, "longitude", 720.0)] {
            for degree in degrees {
                if degree.is_nan() || degree.abs() > most {
                    return Err(invalid(format!("{degree} is not a {name} in degrees")));
                }
                let short = (*degree * 1e4).round() / 1e4;
                let clean = if short as f32 == *degree as f32 { short } else { *degree };
                *degree = (((clean * 1e6).round() + 180e6).rem_euclid(360e6) - 180e6) / 1e6;
            }
        }
        Ok(())
    }

    pub fn shape(&self) -> [usize; 2] {
        match self {
            Cells::Grid { latitudes, longitudes } => [latitudes.len(), longitudes.len()],
            Cells::Points { latitudes, columns, .. } => [latitudes.len() / columns.max(&1), *columns],
        }
    }

    pub fn position(&self, row: usize, column: usize) -> [f64; 2] {
        match self {
            Cells::Grid { latitudes, longitudes } => [latitudes[row], longitudes[column]],
            Cells::Points { latitudes, longitudes, columns, .. } => {
                [latitudes[row * columns + column], longitudes[row * columns + column]]
            }
        }
    }

    pub fn is_same(&self, other: &Cells) -> bool {
        let [rows, columns] = self.shape();
        let is_near = |a: f64, b: f64| ((a - b + 180.0).rem_euclid(360.0) - 180.0).abs() < 1e-4;
        let is_same = |row, column| {
            self.position(row, column).into_iter().zip(other.position(row, column)).all(|(a, b)| is_near(a, b))
        };
        other.shape() == [rows, columns] && (0..rows).all(|row| (0..columns).all(|column| is_same(row, column)))
    }

    pub fn names(&self) -> Option<&[String]> {
        if let Cells::Points { names, .. } = self { names.as_deref() } else { None }
    }

    /// The degrees between the rows, or else the columns, of a grid.
    pub fn spacing(&self) -> Option<f64> {
        let Cells::Grid { latitudes, longitudes } = self else { return None };
        [latitudes, longitudes].iter().find_map(|degrees| Some((degrees.get(1)? - degrees[0]).abs()))
    }
}
