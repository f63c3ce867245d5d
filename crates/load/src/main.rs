//! `sonde-load`: from NetCDF and GRIB files to a registered table.

mod amounts;
mod cells;
mod copy;
mod extend;
mod grib;
mod layout;
mod naming;
mod netcdf;
mod options;
mod progress;
mod registration;
mod server;
mod source;
mod table;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use sonde_error::{Error, Kind, Result};

use crate::options::Options;
use crate::server::Server;
use crate::source::Source;

fn invalid(message: impl ToString) -> Error {
    Kind::InvalidArgument.error(message.to_string())
}

/// By its first bytes, since downloads are often misnamed.
fn open(path: &Path, options: &Options) -> Result<Source> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start)).map_err(invalid)?;
    match &start[..] {
        [] => Err(invalid("the file is empty")),
        [b'C', b'D', b'F', ..] | [0x89, b'H', b'D', b'F', ..] => netcdf::open(path, options),
        [b'P', b'K', ..] => Err(invalid("the file is a zip archive").hint("Unzip it, and load the files inside.")),
        // A bulletin's heading may come first.
        _ if start.windows(4).any(|bytes| bytes == b"GRIB") => grib::open(path, options),
        _ => Err(invalid("the file is neither NetCDF nor GRIB")),
    }
}

fn load(path: &Path, options: &Options) -> Result<String> {
    let mut source = open(path, options)?;
    source.apply(options)?;
    let table = options.table.clone().unwrap_or_else(|| naming::table_for(path, &options.selections));
    table::load(Server::connect(options.dsn.as_deref())?, &table, source, options)
}

fn main() -> ExitCode {
    let options = Options::parse();
    let mut status = ExitCode::SUCCESS;
    for path in &options.files {
        match load(path, &options) {
            Ok(report) => println!("{}: {report}", path.display()),
            Err(Error { message, detail, hint, .. }) => {
                eprintln!("sonde-load: {}: {message}", path.display());
                detail.into_iter().chain(hint).for_each(|line| eprintln!("  {line}"));
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
