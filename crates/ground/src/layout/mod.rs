//! Works out what a table holds, from its columns' names and types and from some of its rows.

mod roles;
mod series;
mod variables;

use sonde_error::{Kind, Result};
use sonde_series::calendar::{Cadence, Time};

use crate::ontology::Ontology;
use crate::{Column, Definition, Layout, Options};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Time,
    Integer,
    Float,
    /// Anything that can name a series: text, an enum, a uuid.
    Text,
    IntegerArray,
    /// PostGIS's geometry or geography.
    Geometry,
    /// PostGIS's raster.
    Raster,
    Other,
}

impl Type {
    pub fn is_number(self) -> bool {
        matches!(self, Type::Integer | Type::Float)
    }
}

/// Some rows of some columns, column by column. Times are microseconds, and text is a number that stands for it.
pub type Sample = Vec<Vec<Option<f64>>>;

pub trait Table {
    fn qualified_name(&self) -> &str;
    fn columns(&self) -> &[(String, Type)];
    /// Whether `scattered_rows` come in stretches of neighbours. Otherwise they are single rows.
    fn has_stretches(&self) -> bool;
    /// Rows from all over it.
    fn scattered_rows(&self, columns: &[&str]) -> Sample;
    /// All the rows at some times, or at enough of them. The first column is the time.
    fn rows_at(&self, columns: &[&str], times: &[Time]) -> Sample;
    /// Consecutive times of one series.
    fn times_of_a_series(&self, time: &str, keys: &[&str]) -> Vec<Time>;
}

/// Fewer rows than this do not yet show what a table will hold.
const ENOUGH_ROWS: usize = 20;

/// The definition of a table, and for each value column a note on how its unit was settled.
pub fn infer(table: &dyn Table, told: Options, ontology: &Ontology) -> Result<(Definition, Vec<String>)> {
    let roles = roles::Roles::new(table, &told)?;
    roles.check_no_raster()?;
    let coordinates = roles.coordinates()?;
    let Some(time) = roles.time()? else {
        let (layout, name) = roles.timeless(coordinates.as_ref())?;
        let unit = (layout == Layout::Elevation).then(|| told.units.get(&name).map_or("m".into(), String::clone));
        if let Some(unit) =
            unit.as_ref().filter(|unit| ontology.unit(unit).is_none_or(|unit| unit.dimension != "length"))
        {
            return Err(Kind::InvalidArgument.error(format!("\"{unit}\" is not a unit of length")));
        }
        let columns =
            vec![Column { name, variable: None, alias: None, unit, is_vague: false, is_running_total: false }];
        let definition = Definition {
            layout,
            time: None,
            coordinates,
            ids: vec![],
            label: None,
            columns,
            cadence: None,
            is_provisional: false,
            told,
        };
        return Ok((definition, vec![String::new()]));
    };
    let series::Keys { ids, label } = series::keys(&roles, &time, coordinates.as_ref())?;
    let layout = match (&coordinates, ids.is_empty()) {
        (_, false) => Layout::Long,
        (Some(_), true) => Layout::Grid,
        (None, true) => Layout::Wide,
    };
    let mut definition = Definition {
        layout,
        time: Some(time.clone()),
        coordinates,
        ids,
        label,
        columns: vec![],
        cadence: told.cadence,
        is_provisional: false,
        told: told.clone(),
    };
    let values = roles.values(&definition)?;
    if values.is_empty() {
        return Err(Kind::InvalidArgument
            .error(format!("{} has no numeric column of values", table.qualified_name()))
            .hint("Columns of text must be converted first: ALTER TABLE ... ALTER COLUMN ... TYPE float8 USING ..."));
    }
    if definition.cadence.is_none() {
        let keys: Vec<&str> = match layout {
            Layout::Long => definition.ids.iter().map(String::as_str).collect(),
            _ => definition.key_columns().skip(1).map(String::as_str).collect(),
        };
        definition.cadence = cadence(table.times_of_a_series(&time, &keys));
    }
    definition.is_provisional = definition.cadence.is_none() || table.scattered_rows(&[&time])[0].len() < ENOUGH_ROWS;
    check_running_totals(&definition, &values)?;
    let notes;
    (definition.columns, notes) = variables::columns(table, &values, &definition, ontology)?.into_iter().unzip();
    Ok((definition, notes))
}

fn check_running_totals(definition: &Definition, values: &[String]) -> Result<()> {
    for name in definition.told.running_totals.iter().flatten() {
        if !values.contains(name) {
            let message = format!("running_totals names \"{name}\", which is not a column of values");
            return Err(Kind::InvalidArgument.error(message));
        }
        if let Some(cadence) = definition.cadence.filter(|cadence| Cadence::Day.length() % cadence.length() != 0) {
            let message = format!("totals that start anew each day cannot be read from one reading every {cadence}");
            return Err(Kind::InvalidArgument.error(message));
        }
    }
    Ok(())
}

/// Unknown until there are a few readings to tell it from.
fn cadence(mut times: Vec<Time>) -> Option<Cadence> {
    times.sort_unstable();
    times.dedup();
    let mut spacings: Vec<i64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
    Cadence::of_spacings(&mut spacings)
        .filter(|cadence| times.len() >= 8 || cadence.length() <= Cadence::Day.length() && times.len() >= 3)
}
