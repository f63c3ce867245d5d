//! Streams a file's rows in COPY's binary format.

use std::ops::RangeInclusive;

use sonde_error::Result;

use crate::progress::progress_bar;
use crate::server::Server;
use crate::source::Source;

/// The signature, no flags, and no extension.
const HEADER: &[u8] = b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0";
const MESSAGE_BYTES: usize = 64 << 10;

#[inline]
fn put(buffer: &mut Vec<u8>, bytes: &[u8]) {
    buffer.extend_from_slice(&(bytes.len() as i32).to_be_bytes());
    buffer.extend_from_slice(bytes);
}

pub struct Copied {
    pub rows: usize,
    /// For each field, its lowest and highest value. Empty if it has none.
    pub ranges: Vec<RangeInclusive<f64>>,
}

/// Rows are time, latitude, longitude, a name if points have them, and the fields. One without any value is left out.
pub fn copy(server: &Server, statement: &str, source: &Source) -> Result<Copied> {
    server.run(statement)?;
    let progress = progress_bar(source.shape().iter().product::<usize>() as u64, "loading");
    let (fields, names) = (&source.fields, source.cells.names());
    let width = (3 + usize::from(names.is_some()) + fields.len()) as i16;
    let mut copied = Copied { rows: 0, ranges: vec![f64::INFINITY..=f64::NEG_INFINITY; fields.len()] };
    let mut buffer = HEADER.to_vec();
    for block in source.blocks() {
        let values = (0..fields.len()).map(|field| source.reader.read(field, &block)).collect::<Result<Vec<_>>>()?;
        for (range, values) in copied.ranges.iter_mut().zip(&values) {
            let ends = (*range.start(), *range.end());
            let (low, high) = values.iter().fold(ends, |(low, high), value| (low.min(*value), high.max(*value)));
            *range = low..=high;
        }
        let [times, rows, columns] = block;
        let mut positions = 0..;
        for &time in &source.times[times] {
            let length = source.step.map_or(0, |step| step.ends(time) - step.begins(time)) as f64;
            let factors: Vec<f64> =
                fields.iter().map(|field| field.per.map_or(1.0, |per| length / per as f64)).collect();
            for row in rows.clone() {
                for (column, at) in columns.clone().zip(&mut positions) {
                    if values.iter().all(|values| values[at].is_nan()) {
                        continue;
                    }
                    buffer.extend_from_slice(&width.to_be_bytes());
                    put(&mut buffer, &time.to_be_bytes());
                    for degrees in source.cells.position(row, column) {
                        put(&mut buffer, &degrees.to_be_bytes());
                    }
                    names.inspect(|names| put(&mut buffer, names[column].as_bytes()));
                    for ((field, values), factor) in fields.iter().zip(&values).zip(&factors) {
                        match values[at] * factor {
                            value if value.is_nan() => buffer.extend_from_slice(&(-1i32).to_be_bytes()),
                            value if field.is_double => put(&mut buffer, &value.to_be_bytes()),
                            value => put(&mut buffer, &(value as f32).to_be_bytes()),
                        }
                    }
                    copied.rows += 1;
                    if buffer.len() >= MESSAGE_BYTES {
                        server.send(&buffer)?;
                        buffer.clear();
                    }
                }
            }
            progress.inc((rows.len() * columns.len()) as u64);
        }
    }
    buffer.extend_from_slice(&(-1i16).to_be_bytes());
    server.send(&buffer)?;
    server.finish_copy()?;
    Ok(copied)
}
