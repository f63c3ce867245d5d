//! GRIB, through ecCodes. Messages come in any order and each holds a whole field, so they are decoded once into a
//! temporary file, and blocks are read from that.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use eccodes::{CodesError, CodesFile, FallibleIterator, KeyRead, ProductKind, RefMessage};
use sonde_error::{Error, Kind, Result};
use sonde_series::calendar::{Cadence, HOUR, MINUTE, Time, midnight, moment_in_words};

use crate::cells::Cells;
use crate::invalid;
use crate::options::{Amounts, Options};
use crate::progress::progress_bar;
use crate::source::{Block, Field, Reader, Source};

fn damaged(error: CodesError) -> Error {
    Kind::Corrupt.error(format!("the file is truncated or damaged: {error}")).hint("Download it again.")
}

fn no_room(error: std::io::Error) -> Error {
    invalid(format!("a temporary file failed: {error}")).hint("TMPDIR needs room for 4 bytes a value.")
}

fn key<'a, T>(message: &RefMessage<'a>, name: &str) -> Result<T>
where
    RefMessage<'a>: KeyRead<T>,
{
    message.read_key_unchecked(name).map_err(|error| invalid(format!("a message has no usable {name}: {error}")))
}

fn text(message: &RefMessage, name: &str) -> Option<String> {
    key(message, name).ok()
}

/// From the keys `<kind>Date` and `<kind>Time`.
fn time(message: &RefMessage, kind: &str) -> Result<Time> {
    let (day, clock): (i64, i64) = (key(message, &format!("{kind}Date"))?, key(message, &format!("{kind}Time"))?);
    let date = jiff::civil::Date::new((day / 10000) as i16, (day / 100 % 100) as i8, (day % 100) as i8);
    Ok(midnight(date.map_err(|_| invalid(format!("{day} is not a date")))?) + clock / 100 * HOUR + clock % 100 * MINUTE)
}

fn cells(message: &RefMessage) -> Result<Cells> {
    let flag = |name| key::<i64>(message, name).is_ok_and(|flag| flag != 0);
    let is_regular = text(message, "gridType").as_deref() == Some("regular_ll");
    if !is_regular || flag("jPointsAreConsecutive") || flag("alternativeRowScanning") {
        let (latitudes, longitudes): (Vec<f64>, _) = (key(message, "latitudes")?, key(message, "longitudes")?);
        return Ok(Cells::Points { columns: latitudes.len(), latitudes, longitudes, names: None });
    }
    // ecCodes would make both coordinates of every cell, which is 100 MB for a global grid.
    let axis = |name: &str, count: &str, direction: f64| -> Result<Vec<f64>> {
        let first: f64 = key(message, &format!("{name}OfFirstGridPointInDegrees"))?;
        let last: f64 = key(message, &format!("{name}OfLastGridPointInDegrees"))?;
        let last = if (last - first) * direction < 0.0 { last + 360.0 * direction } else { last };
        let count: i64 = key(message, count)?;
        Ok((0..count).map(|at| first + (last - first) * at as f64 / (count - 1).max(1) as f64).collect())
    };
    let eastward = if flag("iScansNegatively") { -1.0 } else { 1.0 };
    Ok(Cells::Grid { latitudes: axis("latitude", "Nj", 0.0)?, longitudes: axis("longitude", "Ni", eastward)? })
}

/// Decoded messages, as `f32`s.
struct Spool {
    file: File,
    shape: [usize; 2],
    /// For each time, and each field that it has: the number of its message.
    messages: Vec<BTreeMap<usize, usize>>,
}

impl Reader for Spool {
    fn read(&self, field: usize, [times, rows, columns]: &Block) -> Result<Vec<f64>> {
        let [height, width] = self.shape;
        let mut values = Vec::with_capacity(times.len() * rows.len() * columns.len());
        let (stretches, length) =
            if columns.len() == width { (1, rows.len() * width) } else { (rows.len(), columns.len()) };
        let mut bytes = vec![0; 4 * length];
        for fields in &self.messages[times.clone()] {
            for row in rows.clone().take(stretches) {
                let Some(message) = fields.get(&field) else {
                    values.resize(values.len() + length, f64::NAN);
                    continue;
                };
                let offset = 4 * ((message * height + row) * width + columns.start);
                self.file.read_exact_at(&mut bytes, offset as u64).map_err(no_room)?;
                values.extend(bytes.as_chunks().0.iter().map(|value| f64::from(f32::from_ne_bytes(*value))));
            }
        }
        Ok(values)
    }
}

fn write_values(message: &RefMessage, count: usize, spool: &mut impl Write) -> Result<()> {
    let values: Vec<f64> = message.read_key_unchecked("values").map_err(damaged)?;
    if values.len() != count {
        return Err(invalid(format!("a message has {} values for {count} cells", values.len())));
    }
    // Without gaps, the number that marks one is a value like any other.
    let has_gaps = key::<i64>(message, "numberOfMissing").is_ok_and(|missing| missing > 0);
    let missing: f64 = if has_gaps { key(message, "missingValue")? } else { f64::NAN };
    let single = |value: f64| if value == missing { f32::NAN } else { value as f32 };
    values.into_iter().try_for_each(|value| spool.write_all(&single(value).to_ne_bytes())).map_err(no_room)
}

/// What the archive's name for the data says about its accumulations.
fn stated_amounts(message: &RefMessage) -> Option<Amounts> {
    match (text(message, "class")?.as_str(), text(message, "stream")?.as_str()) {
        ("l5", _) => Some(Amounts::Running),
        ("ea", "oper") => Some(Amounts::PerHour),
        _ => None,
    }
}

pub fn open(path: &Path, options: &Options) -> Result<Source> {
    let mut file = CodesFile::new_from_file(path, ProductKind::GRIB).map_err(damaged)?;
    let mut spool = BufWriter::with_capacity(1 << 16, tempfile::tempfile().map_err(no_room)?);
    let progress = progress_bar(path.metadata().map_err(invalid)?.len(), "decoding");
    let (mut fields, mut levels) = (Vec::<Field>::new(), Vec::new());
    let mut by_time: BTreeMap<Time, BTreeMap<usize, usize>> = BTreeMap::new();
    let (mut grid, mut step, mut amounts, mut count) = (None, None, None, 0);
    let mut messages = file.ref_message_iter();
    while let Some(message) = messages.next().map_err(damaged)? {
        progress.inc(key::<i64>(&message, "totalLength")? as u64);
        let name = text(&message, "cfVarName").filter(|name| name != "unknown");
        let name: String = name.map_or_else(|| key(&message, "shortName"), Ok)?;
        let is_selected = |(key, value): &(String, String)| text(&message, key).as_ref() == Some(value);
        if !options.wants(&name) || !options.selections.iter().all(is_selected) {
            continue;
        }
        let stream = text(&message, "stream").unwrap_or_default();
        if stream == "mnth" {
            return Err(crate::amounts::means_by_hour());
        }
        let is_monthly = ["moda", "edmo"].contains(&stream.as_str());
        let time =
            if is_monthly { Cadence::Month.begins(time(&message, "data")?) } else { time(&message, "validity")? };
        step = step.or(is_monthly.then_some(Cadence::Month));

        let checksum = text(&message, "md5GridSection");
        let (first_checksum, cells) = match &grid {
            Some(grid) => grid,
            None => grid.insert((checksum.clone(), cells(&message)?)),
        };
        // The two editions write one grid differently.
        if *first_checksum != checksum && !cells.is_same(&self::cells(&message)?) {
            return Err(invalid(format!("{name} is on another grid than the messages before it"))
                .hint("Load each grid into a table of its own, with --variables and --table."));
        }

        let level = text(&message, "level");
        let field = fields.iter().position(|field| field.name == name).unwrap_or_else(|| {
            let mut field = Field::new(name.clone(), text(&message, "name"), text(&message, "units"));
            field.is_accumulated =
                text(&message, "stepType").as_deref() == Some("accum") || crate::amounts::is_accumulation(&field);
            amounts = amounts.or_else(|| stated_amounts(&message));
            fields.push(field);
            levels.push(level.clone());
            fields.len() - 1
        });
        let hours = |name| key::<i64>(&message, name).unwrap_or(0);
        if fields[field].is_accumulated && !is_monthly && hours("endStep") - hours("startStep") > 24 {
            return Err(invalid(format!("{name} is accumulated over a whole forecast, which cannot be loaded"))
                .hint("Leave it out with --variables."));
        }
        if by_time.entry(time).or_default().insert(field, count).is_some() || levels[field] != level {
            return Err(invalid(format!(
                "{name} has several levels, members or runs, as at {}",
                moment_in_words(time)
            ))
            .hint("Choose one by its GRIB key, such as --select level=500 or --select number=0."));
        }
        write_values(&message, cells.shape().iter().product(), &mut spool)?;
        count += 1;
    }
    let (_, cells) = grid.ok_or_else(|| invalid("no message of the file is left by --variables and --select"))?;
    let file = spool.into_inner().map_err(|error| no_room(error.into_error()))?;
    let (times, messages) = by_time.into_iter().unzip();
    let reader = Box::new(Spool { file, shape: cells.shape(), messages });
    Ok(Source { times, cells, fields, step, amounts, chunk: [1; 3], reader, notes: Vec::new() })
}
