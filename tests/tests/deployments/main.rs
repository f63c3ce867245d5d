//! Sonde in the databases that people really run. The questions are model-written.

mod encodings;
mod inheritance;
mod names;
mod parallel;
mod rasters;
mod replication;

use sonde_tests::Db;

/// `ask`, `to_sql` and the hook agree with plain SQL on a table like `sonde_tests::GRID`, from the feature tables.
#[track_caller]
fn answers_from_features(db: &Db) {
    assert_eq!(db.read_from("grid"), "feature tables");
    answers(db);
    db.same_with(&["Sonde"], YEARLY);
}

const YEARLY: &str = "SELECT extract(year FROM time), count(*), max(tmax), avg(tp) FROM grid GROUP BY 1";

#[track_caller]
fn answers(db: &Db) {
    db.agrees("mean temperature in Vale by year", "value", "SELECT avg(tmean) FROM area GROUP BY year ORDER BY year");
    db.agrees("highest maximum temperature in Vale", "value", "SELECT max(tmax) FROM vale");
}
