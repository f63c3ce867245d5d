//! A database with one of each thing that users store, and the check that all of it is still there.

use sonde_tests::Db;

pub const TABLES: &str = include_str!("tables.sql");
pub const STORE: &str = include_str!("store.sql");
pub const GAUGES: &str = r#""Field Work"."Gauges""#;
/// These are still in the change log when a test moves on.
pub const WRITES: &str = r#"
    UPDATE weather SET tmax = tmax + 3 WHERE day < '2019-02-01';
    INSERT INTO "Field Work"."Gauges" SELECT max(at) + interval '1 hour', 'Mill', 77 FROM "Field Work"."Gauges";"#;

pub fn filled(db: Db) -> Db {
    db.run(&format!("CREATE EXTENSION sonde; {TABLES} {STORE}"));
    db.run(WRITES);
    db
}

#[track_caller]
pub fn assert_answers(db: &Db) {
    db.agrees(
        "highest tmax in January 2019",
        "value",
        "SELECT max(tmax) - 273.15 FROM weather WHERE day < '2019-02-01'",
    );
    db.agrees(
        "number of scorchers in Südhang",
        "value",
        "SELECT count(*) / 2.0 FROM weather WHERE lat < 46.05 AND tmax - 273.15 > 38",
    );
    db.agrees(
        "total depth at Mill per month",
        "value, unit",
        &format!(
            "SELECT sum(depth), 'cm' FROM {GAUGES} WHERE station = 'Mill'
             GROUP BY date_trunc('month', at, 'Asia/Tokyo') ORDER BY min(at)"
        ),
    );
    db.agrees("mean twice", "value", "SELECT avg(twice) FROM doubled");
    assert_eq!(db.ask("label, value", "land cover of Südhang"), "Heath|75\nBog|25");
    assert_eq!(db.text("SELECT lesson FROM sonde.experiences WHERE number IN (2, 101)"), "Toasty means hot.");
    assert_eq!(db.text("SELECT sum(value), min(at) FROM kept, sonde.unpack(readings)"), "1460|2019-01-01 00:00:00");
}

/// Before a refresh and after it, and with later writes.
#[track_caller]
pub fn assert_whole(db: &Db) {
    for step in ["SELECT", WRITES, "SELECT sonde.refresh()", WRITES] {
        db.run(step);
        assert_answers(db);
    }
    for table in ["weather", GAUGES, "cover"] {
        assert_eq!(db.read_from(table), "feature tables");
    }
}
