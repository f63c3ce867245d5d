//! A file of either format: fields over times and cells, read a block at a time.

use std::ops::Range;

use sonde_error::{Result, listed};
use sonde_series::calendar::{Cadence, Time};

use crate::cells::Cells;
use crate::invalid;
use crate::options::{Amounts, Options};

/// The most values, of all fields together, that are held at once: 64 MB.
const MOST_VALUES: usize = 8 << 20;
/// Small chunks are joined up to this many values, so that the server is not kept waiting for the first.
const USUAL_VALUES: usize = 2 << 20;

pub struct Field {
    pub name: String,
    pub long_name: Option<String>,
    pub unit: Option<String>,
    /// Whether a `real` would lose some of its digits.
    pub is_double: bool,
    /// Whether it is one of ECMWF's accumulations, whose unit does not say what time they cover.
    pub is_accumulated: bool,
    pub is_running_total: bool,
    /// For a rate that is to become an amount: the time that it is per.
    pub per: Option<i64>,
}

impl Field {
    pub fn new(name: String, long_name: Option<String>, unit: Option<String>) -> Field {
        let is_known = |text: &String| !["", "1", "~", "unknown", "(0 - 1)", "dimensionless"].contains(&text.trim());
        let (long_name, unit) = (long_name.filter(is_known), unit.filter(is_known));
        // ECMWF's "Snow depth" is that of the melted snow, and must not answer for the other.
        let is_melted = unit.as_deref() == Some("m of water equivalent");
        let long_name =
            long_name.map(|name| if is_melted && name == "Snow depth" { "Snow water equivalent".into() } else { name });
        Field { name, long_name, unit, is_double: false, is_accumulated: false, is_running_total: false, per: None }
    }
}

/// Some times, rows and columns.
pub type Block = [Range<usize>; 3];

pub trait Reader {
    /// A field's values by time, then row, then column. Missing ones are NaN.
    fn read(&self, field: usize, block: &Block) -> Result<Vec<f64>>;
}

pub struct Source {
    pub times: Vec<Time>,
    pub cells: Cells,
    pub fields: Vec<Field>,
    pub step: Option<Cadence>,
    /// What the file itself says about its accumulations.
    pub amounts: Option<Amounts>,
    /// The shape of the blocks that are cheapest to read.
    pub chunk: [usize; 3],
    pub reader: Box<dyn Reader>,
    /// What the user should know about how it was read.
    pub notes: Vec<String>,
}

impl Source {
    /// Checks it, and settles its step and units.
    pub fn apply(&mut self, options: &Options) -> Result<()> {
        let named = options.variables.iter().chain(options.units.iter().map(|(name, _)| name));
        if let Some(name) = named.into_iter().find(|name| self.fields.iter().all(|field| field.name != **name)) {
            let loadable = listed(self.fields.iter().map(|field| &field.name), "and");
            return Err(invalid(format!("there is no variable \"{name}\" to load")).hint(format!("It has {loadable}.")));
        }
        if self.shape().contains(&0) {
            return Err(invalid("the file has no times, or no cells"));
        }
        for field in &mut self.fields {
            let told = options.units.iter().rfind(|(name, _)| *name == field.name);
            field.unit = told.map(|(_, unit)| unit.clone()).or(field.unit.take());
        }
        let mut times = self.times.clone();
        times.sort_unstable();
        let mut spacings: Vec<i64> = times.windows(2).map(|pair| pair[1] - pair[0]).collect();
        if spacings.contains(&0) {
            return Err(invalid("the file has the same time more than once"));
        }
        self.step = options.step.or(self.step).or_else(|| Cadence::of_spacings(&mut spacings));
        if self.step == Some(Cadence::Month) {
            // ERA5 dates a month's accumulations some hours after its other variables.
            self.times.iter_mut().for_each(|time| *time = Cadence::Month.begins(*time));
            times.dedup_by_key(|time| Cadence::Month.begins(*time));
            if times.len() < self.times.len() {
                return Err(invalid("the step is a month, but the file has several times in one month"));
            }
        }
        self.cells.tidy()
    }

    pub fn shape(&self) -> [usize; 3] {
        let [rows, columns] = self.cells.shape();
        [self.times.len(), rows, columns]
    }

    /// Blocks that cover it. They are whole chunks where memory allows, so that each is decompressed once.
    pub fn blocks(&self) -> impl Iterator<Item = Block> + use<> {
        let (shape, fields) = (self.shape(), self.fields.len());
        let mut size: [usize; 3] = std::array::from_fn(|axis| self.chunk[axis].clamp(1, shape[axis]));
        let values = |size: &[usize; 3]| size.iter().product::<usize>() * fields;
        for axis in 0..3 {
            size[axis] = (MOST_VALUES / (values(&size) / size[axis])).clamp(1, size[axis]);
        }
        for axis in (0..3).rev() {
            size[axis] = (size[axis] * (USUAL_VALUES / values(&size)).max(1)).min(shape[axis]);
        }
        let along = move |axis: usize| {
            (0..shape[axis]).step_by(size[axis]).map(move |start| start..(start + size[axis]).min(shape[axis]))
        };
        along(0).flat_map(move |times| {
            let cells = along(1).flat_map(move |rows| along(2).map(move |columns| (rows.clone(), columns)));
            cells.map(move |(rows, columns)| [times.clone(), rows, columns])
        })
    }
}
