//! A new library is in use as soon as it is installed, but its SQL objects come only with ALTER EXTENSION.

use std::cell::Cell;

use sonde_error::{Kind, Result};

use crate::pg::spi;

const LIBRARY: &str = env!("CARGO_PKG_VERSION");

thread_local! {
    static HAS_MATCHED: Cell<bool> = const { Cell::new(false) };
}

pub fn check_updated() -> Result<()> {
    if !HAS_MATCHED.get() {
        let mut installed = String::new();
        let sql = "SELECT extversion FROM pg_catalog.pg_extension WHERE extname OPERATOR(pg_catalog.=) 'sonde'";
        spi::query(sql, |row| installed = row.at(0).text().into());
        if installed != LIBRARY {
            return Err(Kind::Outdated
                .error(format!("this database has Sonde {installed}, and the connection has loaded {LIBRARY}"))
                .hint("A superuser must run ALTER EXTENSION sonde UPDATE. If that is done, connect again, or restart a server that preloads Sonde."));
        }
        HAS_MATCHED.set(true);
    }
    Ok(())
}
