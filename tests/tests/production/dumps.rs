//! pg_dump and its restores, and leaving Sonde behind.

use std::process::Command;

use sonde_tests::server::output;
use sonde_tests::{Db, unique};
use tempfile::TempDir;

use crate::stored::{GAUGES, TABLES, WRITES, assert_whole, filled};

fn restored(db: &Db, dumping: &[&str], restoring: &[&str]) -> Db {
    let (directory, copy) = (TempDir::new().unwrap(), Db::empty(""));
    let dump = directory.path().join("dump");
    output(Command::new("pg_dump").args(dumping).arg("--file").arg(&dump).arg(&db.name));
    output(Command::new(restoring[0]).args(["--dbname", &copy.name]).args(&restoring[1..]).arg(&dump));
    copy
}

const PSQL: &[&str] = &["psql", "--no-psqlrc", "--set=ON_ERROR_STOP=1", "--file"];

#[test]
fn every_kind_of_dump_restores_whole() {
    let db = filled(Db::empty(""));
    assert_whole(&restored(&db, &[], PSQL));
    assert_whole(&restored(&db, &["--inserts"], PSQL));
    assert_whole(&restored(&db, &["-Fc"], &["pg_restore", "--single-transaction"]));
    assert_whole(&restored(&db, &["-Fd", "--jobs=3"], &["pg_restore", "--exit-on-error", "--jobs=3"]));
}

#[test]
fn a_dump_restores_over_the_database_that_it_came_from() {
    let db = filled(Db::empty(""));
    let directory = TempDir::new().unwrap();
    let dump = directory.path().join("dump");
    output(Command::new("pg_dump").args(["-Fc", &db.name, "--file"]).arg(&dump));
    db.run("DELETE FROM weather; SELECT sonde.reset_ontology()");
    output(
        Command::new("pg_restore").args(["--clean", "--if-exists", "--exit-on-error", "--dbname", &db.name]).arg(&dump),
    );
    assert_whole(&db);
}

#[test]
fn tables_that_a_dump_leaves_out_cost_only_their_own_registrations() {
    let db = filled(Db::empty(""));
    db.run(
        "CREATE SCHEMA archive; CREATE TABLE archive.old AS TABLE doubled; CREATE TABLE huge AS TABLE doubled;
         SELECT sonde.register('archive.old'), sonde.register('huge');
         CREATE TEMPORARY TABLE brief AS TABLE doubled; SELECT sonde.register('brief')",
    );
    let copy = restored(&db, &["--exclude-table=huge", "--exclude-schema=archive"], PSQL);
    assert_eq!(copy.text("SELECT count(*) FROM sonde.registrations"), "4");
    assert_whole(&copy);
}

#[test]
fn the_owner_of_a_database_can_dump_it() {
    let (db, owner) = (filled(Db::empty("")), unique("owner"));
    db.run(&format!(
        r#"CREATE ROLE {owner} LOGIN; ALTER DATABASE {} OWNER TO {owner};
           GRANT USAGE ON SCHEMA "Field Work" TO {owner}; GRANT SELECT ON ALL TABLES IN SCHEMA public, "Field Work" TO {owner}"#,
        db.name
    ));
    assert_whole(&restored(&db, &["--username", &owner], PSQL));
}

#[test]
fn a_source_restores_where_sonde_is_not() {
    let db = filled(Db::empty(""));
    db.run("SELECT sonde.create_indexes('weather')");
    let copy = restored(&db, &["--table=weather"], PSQL);
    let rows = "SELECT * FROM weather ORDER BY 1, 2, 3";
    assert_eq!(copy.text(rows), db.text(rows));
    copy.run("UPDATE weather SET tmax = 0");
    assert_eq!(copy.text("SELECT count(*) FROM pg_trigger"), "0");
}

#[test]
fn dropping_the_extension_leaves_tables_as_they_were() {
    // A column of packed readings is the one thing of a user's that needs the extension.
    let (db, never) = (filled(Db::empty("")), Db::empty(""));
    db.run("DROP TABLE kept; DROP EXTENSION sonde; DROP SCHEMA sonde");
    never.run(&TABLES.replace("sonde.readings", "bytea"));
    never.run(&format!("DROP TABLE kept; {WRITES}"));
    let dump = |db: &Db| {
        db.run(&format!("{WRITES} DELETE FROM {GAUGES} WHERE depth = 9"));
        let dump = output(Command::new("pg_dump").arg(&db.name));
        // Those with a backslash hold a random key.
        dump.lines().filter(|line| !line.starts_with('\\')).collect::<Vec<_>>().join("\n")
    };
    assert!(dump(&db) == dump(&never));
    assert_eq!(db.text("SELECT (SELECT count(*) FROM pg_trigger) + (SELECT count(*) FROM pg_event_trigger)"), "0");
}
