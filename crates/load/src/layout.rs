//! The columns of a file's rows, as quoted names and types.

use sonde_series::calendar::Cadence;

use crate::server::identifier;
use crate::source::Source;

pub struct Layout {
    pub keys: Vec<(String, &'static str)>,
    pub values: Vec<(String, &'static str)>,
}

impl Layout {
    pub fn of(source: &Source) -> Layout {
        // A day or a month is the same one in every time zone, and an hour is not.
        let is_instant = source.step.is_none_or(Cadence::is_subdaily);
        let time = if is_instant { "timestamp with time zone" } else { "timestamp without time zone" };
        let keys = [("time", time), ("latitude", "double precision"), ("longitude", "double precision")];
        let keys = keys.into_iter().chain(source.cells.names().map(|_| ("station", "text")));
        let kind = |is_double| if is_double { "double precision" } else { "real" };
        Layout {
            keys: keys.map(|(name, kind)| (identifier(name), kind)).collect(),
            values: source.fields.iter().map(|field| (identifier(&field.name), kind(field.is_double))).collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = &(String, &'static str)> {
        self.keys.iter().chain(&self.values)
    }

    pub fn names(&self) -> String {
        self.all().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
    }

    pub fn create(&self, table: &str) -> String {
        let keys = self.keys.iter().map(|(name, kind)| format!("{name} {kind} NOT NULL"));
        let values = self.values.iter().map(|(name, kind)| format!("{name} {kind}"));
        format!("CREATE TABLE {table} ({})", keys.chain(values).collect::<Vec<_>>().join(", "))
    }

    /// A table that this transaction made can be frozen as it is written, which spares a later rewrite.
    pub fn copy(&self, table: &str, is_new: bool) -> String {
        format!("COPY {table} ({}) FROM STDIN (FORMAT binary, FREEZE {is_new})", self.names())
    }
}
