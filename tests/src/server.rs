//! A server of a test's own, which it may crash, copy or upgrade.

use std::io::Write;
use std::process::Command;

use tempfile::TempDir;

use crate::Db;

pub struct Server {
    directory: TempDir,
    pg_config: String,
}

/// What a program prints. It must succeed.
#[track_caller]
pub fn output(command: &mut Command) -> String {
    let done = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [printed, complaints] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(done.status.success(), "{command:?}\n{printed}{complaints}");
    printed.into()
}

impl Server {
    /// One that is not started yet.
    pub fn create(pg_config: &str) -> Server {
        // A socket's path must be short.
        let server =
            Server { directory: TempDir::with_prefix_in("sonde.", "/tmp").unwrap(), pg_config: pg_config.into() };
        server.act(&["create"]);
        server.configure("fsync = off");
        server
    }

    /// One of the version under test, with some more lines of postgresql.conf.
    pub fn started(settings: &str) -> Server {
        let server = Server::create(&pg_config());
        server.configure(settings);
        server.act(&["start"]);
        server
    }

    pub fn configure(&self, settings: &str) {
        let file = std::fs::File::options().append(true).open(self.directory.path().join("data/postgresql.conf"));
        writeln!(file.unwrap(), "{settings}").unwrap();
    }

    /// The directory of its socket, which also holds `data` and `log`.
    pub fn host(&self) -> &str {
        self.directory.path().to_str().unwrap()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/cluster"));
        command.env("PG_CONFIG", &self.pg_config).env("PGHOST", self.host()).arg(self.host()).args(arguments);
        command
    }

    /// Does one of the actions of scripts/cluster.
    #[track_caller]
    pub fn act(&self, arguments: &[&str]) -> String {
        output(&mut self.command(arguments))
    }

    pub fn connect(&self) -> Db {
        Db::connect_at(self.host(), "postgres")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // It may not be running.
        let _ = self.command(&["stop"]).output();
    }
}

/// That of the version under test.
pub fn pg_config() -> String {
    std::env::var("PG_CONFIG").expect("PG_CONFIG is set: run `make test`")
}
