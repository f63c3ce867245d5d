use sonde_error::Result;
use sonde_series::Readings;

use super::search::{Reading, Search, origin_columns};
use crate::pg::datum::{self, Made};
use crate::pg::fdw::Rows;

/// Where `series`, `latitude` and `longitude` are among the columns.
const ORIGIN: std::ops::Range<usize> = 3..6;

pub(super) struct WindowRows {
    search: Search,
    reading: Option<Reading>,
}

impl WindowRows {
    pub fn new(search: Search) -> Self {
        WindowRows { search, reading: None }
    }
}

impl Rows for WindowRows {
    fn next(&mut self, wanted: &[usize], row: &mut [Made]) -> Result<bool> {
        loop {
            if let Some(Reading { source, reader, names, .. }) = &mut self.reading
                && let Some(window) = reader.next()
            {
                row[..3].copy_from_slice(&[names[0], names[1], datum::long(window.key)]);
                if wanted.iter().any(|column| ORIGIN.contains(column)) {
                    row[ORIGIN].copy_from_slice(&origin_columns(&Readings::decode(window.readings.bytes())?.origin));
                }
                row[ORIGIN.end..].copy_from_slice(&[
                    datum::long(window.starts),
                    datum::long(source.scale.starting(window.starts).end),
                    datum::int(window.count),
                    datum::double(window.min),
                    datum::double(window.max),
                    window.readings.passed_on(),
                ]);
                return Ok(true);
            }
            self.reading = self.search.next_variable(None)?;
            if self.reading.is_none() {
                return Ok(false);
            }
        }
    }

    fn describe(&self) -> String {
        self.search.describe()
    }
}
