//! Upgrades of the extension and of PostgreSQL.

use std::process::Command;

use sonde_tests::server::{Server, output, pg_config};
use sonde_tests::{Db, unique};

use crate::stored::{STORE, TABLES, WRITES, assert_whole, filled};

const OLDEST: &str = "CREATE EXTENSION sonde VERSION '0.1.0';";
/// What that version's own library stored for `STORE`, as pg_dump printed it.
const STORED_BY_OLDEST: &str = include_str!("stored_by_0.1.0.sql");

/// The definition, comment and privileges of each of the extension's objects, in order.
fn schema(db: &Db) -> Vec<String> {
    let dump = output(Command::new("pg_dump").args(["--binary-upgrade", "--schema-only", &db.name]));
    let of_this_database = ["binary_upgrade_", "frozenxid", "WHERE oid = "];
    let is_noise = |line: &&str| {
        line.is_empty() || line.starts_with(['-', '\\']) || of_this_database.iter().any(|mark| line.contains(mark))
    };
    let object = |text: &str| text.lines().filter(|line| !is_noise(line)).collect::<Vec<_>>().join("\n");
    let mut objects: Vec<String> = dump.split("\n-- Name: ").map(object).collect();
    objects.push(db.text(
        "SELECT dumped::regclass::text, condition FROM pg_extension, unnest(extconfig, extcondition) AS tables (dumped, condition) ORDER BY 1",
    ));
    objects.sort();
    objects
}

#[test]
fn the_upgrade_scripts_lead_to_the_schema_of_a_new_install() {
    let upgraded = Db::empty("");
    upgraded.run(OLDEST);
    let (oldest, new) = (schema(&upgraded), schema(&Db::with("")));
    upgraded.run("ALTER EXTENSION sonde UPDATE");
    let upgraded = schema(&upgraded);
    let only_in = |these: &[String], others: &[String]| {
        these.iter().filter(|object| !others.contains(object)).cloned().collect::<Vec<_>>()
    };
    assert!(only_in(&new, &oldest).iter().any(|object| object.contains("CREATE FUNCTION sonde.count_row")));
    assert!(
        upgraded == new,
        "sql/ has changed without a script in sql/versions.\nAn upgrade lacks:\n{}\nIt has instead:\n{}",
        only_in(&new, &upgraded).join("\n"),
        only_in(&upgraded, &new).join("\n")
    );
}

#[test]
fn what_is_stored_under_the_oldest_version_survives_the_upgrade() {
    for store in [STORE, STORED_BY_OLDEST] {
        let db = Db::empty("");
        db.run(&format!("{OLDEST} {TABLES} {store}"));
        // Writers carry on between installing the files and updating the database.
        db.run(WRITES);
        db.refuses("highest tmax", "55000", "ALTER EXTENSION sonde UPDATE");
        db.run("ALTER EXTENSION sonde UPDATE");
        assert_whole(&db);
    }
}

#[test]
fn a_dump_of_the_oldest_version_restores_into_the_newest() {
    assert_whole(&Db::with(&format!("{TABLES} {STORED_BY_OLDEST}")));
}

/// To the same major, unless SONDE_UPGRADE_TO is the pg_config of a later one that `make package` was run for.
#[test]
fn pg_upgrade_keeps_everything() {
    let (old, new) =
        (Server::started(""), Server::create(&std::env::var("SONDE_UPGRADE_TO").unwrap_or_else(|_| pg_config())));
    let checksums = filled(old.connect()).text("SHOW data_checksums");
    old.act(&["run", "pg_ctl", "-D", "data", "stop"]);
    if checksums == "off" && new.act(&["run", "postgres", "-D", "data", "-C", "data_checksums"]).trim() == "on" {
        new.act(&["run", "pg_checksums", "--disable", "--no-sync", "data"]);
    }
    let [old_programs, new_programs] = [&old, &new].map(|server| server.act(&["bindir"]));
    let old_data = format!("{}/data", old.host());
    new.act(&[
        "run",
        "pg_upgrade",
        "--no-sync",
        "-U",
        "postgres",
        "-d",
        &old_data,
        "-D",
        "data",
        "-b",
        old_programs.trim(),
        "-B",
        new_programs.trim(),
    ]);
    new.act(&["start"]);
    let db = new.connect();
    println!("upgraded to {}", db.text("SELECT version()"));
    assert_whole(&db);
}

#[test]
fn the_install_trusts_no_one_else_with_its_schema() {
    let (db, role) = (Db::empty(""), unique("planter"));
    db.run(&format!("CREATE ROLE {role}; CREATE SCHEMA sonde AUTHORIZATION {role}"));
    db.fails("CREATE EXTENSION sonde", "42501", &role);
    db.run(&format!(
        "ALTER SCHEMA sonde OWNER TO CURRENT_USER; GRANT CREATE ON SCHEMA sonde TO {role}, PUBLIC;
         CREATE FUNCTION sonde.format(text, regclass, text) RETURNS text RETURN 'SELECT 1 / 0';
         ALTER FUNCTION sonde.format OWNER TO {role}"
    ));
    db.fails("CREATE EXTENSION sonde", "42501", &role);
    let path = db.text("SHOW search_path");
    let after = db.text(&format!(
        "ALTER FUNCTION sonde.format OWNER TO CURRENT_USER; ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role};
         CREATE EXTENSION sonde; SELECT has_schema_privilege('{role}', 'sonde', 'CREATE'), current_setting('search_path')"
    ));
    assert_eq!(after, format!("f|{path}"));
}
