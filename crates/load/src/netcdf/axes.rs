//! Finds a file's times and cells, and the dimensions that they run along.

use netcdf::types::NcVariableType;
use netcdf::{File, Variable};
use sonde_error::Result;
use sonde_series::calendar::Time;

use super::{damaged, is_number, text, time, values};
use crate::cells::Cells;
use crate::invalid;

pub struct Axes {
    pub times: Vec<Time>,
    pub cells: Cells,
    /// Those of times, rows and columns. An axis of length one needs none.
    pub dimensions: [Option<String>; 3],
    /// The variables that they were read from.
    pub variables: [String; 3],
}

fn long_dimensions(variable: &Variable) -> Vec<String> {
    variable.dimensions().iter().filter(|dimension| dimension.len() != 1).map(|dimension| dimension.name()).collect()
}

fn coordinate<'f>(file: &'f File, names: &[&str], has_unit: impl Fn(&str) -> bool) -> Result<Variable<'f>> {
    let named = |name: &&str| file.variables().find(|variable| variable.name().eq_ignore_ascii_case(name));
    let described = || file.variables().find(|variable| text(variable, "units").is_some_and(|unit| has_unit(&unit)));
    names.iter().filter_map(named).find(is_number).or_else(described).ok_or_else(|| {
        invalid(format!("the file has no coordinate of {}", names[names.len() - 1]))
            .hint("It needs times, latitudes and longitudes.")
    })
}

/// The names, or else the numbers, that a file gives the points along a dimension.
fn names(file: &File, dimension: &str) -> Result<Option<Vec<String>>> {
    let is_along = |variable: &Variable| variable.dimensions().first().is_some_and(|first| first.name() == dimension);
    let mut candidates: Vec<Variable> = file.variables().filter(is_along).collect();
    candidates.sort_by_key(|variable| (is_number(variable), text(variable, "cf_role").is_none()));
    for variable in candidates {
        let names: Vec<String> = match (variable.vartype(), variable.dimensions()) {
            (NcVariableType::String, [points]) => {
                (0..points.len()).map(|at| variable.get_string([at]).map_err(damaged)).collect::<Result<_>>()?
            }
            (NcVariableType::Char, [_, width]) => (variable.get_raw_values(..).map_err(damaged)?)
                .chunks(width.len().max(1))
                .map(|name| String::from_utf8_lossy(name).split('\0').next().unwrap_or_default().trim().into())
                .collect(),
            (NcVariableType::Int(_), [_]) if variable.name() == dimension => {
                values::all(&variable)?.iter().map(f64::to_string).collect()
            }
            _ => continue,
        };
        // Namesakes would be taken for one series.
        if names.iter().collect::<std::collections::HashSet<_>>().len() == names.len() {
            return Ok(Some(names));
        }
    }
    Ok(None)
}

pub fn find(file: &File) -> Result<Axes> {
    let clock = coordinate(file, &["valid_time", "time"], |unit| unit.contains(" since "))?;
    let latitude =
        coordinate(file, &["lat", "latitude"], |unit| unit.starts_with("degree") && unit.ends_with("north"))?;
    let longitude =
        coordinate(file, &["lon", "longitude"], |unit| unit.starts_with("degree") && unit.ends_with("east"))?;
    let mut along_time = long_dimensions(&clock);
    if along_time.len() > 1 {
        return Err(invalid(format!("{} runs along {}, as in a forecast", clock.name(), along_time.join(" and ")))
            .hint("Load the GRIB file that it was made from."));
    }
    let (units, calendar) = (text(&clock, "units").unwrap_or_default(), text(&clock, "calendar"));
    let times = time::decode(&values::all(&clock)?, &units, calendar.as_deref())?;

    let (latitudes, longitudes) = (values::all(&latitude)?, values::all(&longitude)?);
    let (north, east) = (long_dimensions(&latitude), long_dimensions(&longitude));
    if north.iter().chain(&east).any(|dimension| along_time.contains(dimension)) {
        return Err(invalid("the file's coordinates change with time, so it has no series"));
    }
    let first = |variable: &Variable| variable.dimensions().first().map(|dimension| dimension.name());
    let points = first(&latitude).filter(|dimension| Some(dimension) == first(&longitude).as_ref());
    let (cells, rows, columns) = match (&north[..], &east[..], points) {
        ([] | [_], _, Some(points)) if north == east => {
            let names = names(file, &points)?.filter(|names| names.len() == latitudes.len());
            (Cells::Points { columns: latitudes.len(), latitudes, longitudes, names }, None, north.first())
        }
        ([] | [_], [] | [_], _) => (Cells::Grid { latitudes, longitudes }, north.first(), east.first()),
        ([rows, columns], ..) if north == east => {
            let width = file.dimension_len(columns).unwrap_or(1);
            (Cells::Points { latitudes, longitudes, columns: width, names: None }, Some(rows), Some(columns))
        }
        _ => return Err(invalid("the file's latitudes and longitudes form neither a grid nor a list of points")),
    };
    let dimensions = [along_time.pop(), rows.cloned(), columns.cloned()];
    Ok(Axes { times, cells, dimensions, variables: [clock.name(), latitude.name(), longitude.name()] })
}
