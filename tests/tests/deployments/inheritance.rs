//! Children that come and go as TimescaleDB's chunks do: in another schema, and written to directly.

use sonde_tests::{Db, GRID, unique};

use crate::{YEARLY, answers, answers_from_features};

fn add_chunk(db: &Db, year: i32) {
    // Its columns are in another order, and one is its own.
    db.run(&format!(
        "CREATE TABLE chunks.of_{year} (tp float8, note text, tmax real, tmin real, tmean real, longitude real, latitude float8, time timestamp,
                                        CHECK (time >= '{year}-01-01' AND time < '{}-01-01'));
         ALTER TABLE chunks.of_{year} INHERIT grid;
         INSERT INTO chunks.of_{year} SELECT tp, '', tmax, tmin, tmean, longitude, latitude, time FROM kept WHERE extract(year FROM time) = {year}",
        year + 1
    ));
}

#[test]
fn chunks_are_read_with_their_parent_as_they_come_and_go() {
    let db = Db::with(&format!("{GRID} CREATE SCHEMA chunks; CREATE TABLE kept AS TABLE grid; TRUNCATE grid"));
    for year in 2009..2012 {
        add_chunk(&db, year);
        answers(&db);
        db.same_with(&[], YEARLY);
    }
    db.run("SELECT sonde.refresh()");
    for write in [
        "UPDATE chunks.of_2010 SET tmax = tmax + 20 WHERE time::date = '2010-07-20'",
        "UPDATE grid SET tmean = tmean + 1 WHERE extract(month FROM time) = 5",
        "INSERT INTO grid SELECT * FROM kept WHERE time > '2012-01-01'",
        "DELETE FROM ONLY grid WHERE extract(month FROM time) = 3",
    ] {
        db.run(write);
        answers_from_features(&db);
    }
    db.same_with(&["!Sonde"], "SELECT count(*), max(tmax) FROM ONLY grid");

    let reader = unique("reader");
    db.run(&format!("CREATE ROLE {reader}; GRANT SELECT ON grid, vale, area TO {reader}"));
    for change in ["DROP TABLE chunks.of_2009", "ALTER TABLE chunks.of_2010 NO INHERIT grid", "TRUNCATE chunks.of_2011"]
    {
        db.run(&format!("{change}; SET ROLE {reader}"));
        answers(&db);
        db.same_with(&[], YEARLY);
        db.run("RESET ROLE; SELECT sonde.refresh()");
        answers_from_features(&db);
    }
}

#[test]
fn a_registered_child_sees_writes_through_its_parent() {
    let db = Db::with(&format!(
        "{GRID} CREATE TABLE parent (LIKE grid); ALTER TABLE grid INHERIT parent; SELECT sonde.refresh()"
    ));
    db.run("UPDATE parent SET tmax = tmax + 20, tmean = tmean + 1 WHERE time::date = '2010-07-20'; DELETE FROM parent WHERE time > '2012-06-01'");
    answers_from_features(&db);
}
