use sonde_tests::{Db, GRID, assert_same};

use crate::{YEARLY, answers};

/// The first setting was renamed in PostgreSQL 16.
const PARALLEL: &str = "
    SELECT set_config(name, 'on', false) FROM pg_settings WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
    SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;";

#[test]
fn answers_are_the_same_when_all_that_can_runs_in_parallel() {
    let db = Db::with(&format!("{GRID} {PARALLEL}"));
    answers(&db);
    db.same_with(&[], YEARLY);
    let pairs: Vec<String> = (0..40).map(|at| format!("(46.{}, 7.{})", at % 8, at / 8)).collect();
    db.run("CREATE TABLE unregistered AS TABLE grid");
    for table in ["grid", "unregistered"] {
        let rounded = "(round(latitude::numeric, 1), round(longitude::numeric, 1))";
        let sql = format!("SELECT time, tmin, tmax FROM {table} WHERE {rounded} IN ({})", pairs.join(", "));
        db.same_with(&["Gather", "is_listed"], &sql);
    }
}

#[test]
fn a_worker_that_asks_sees_what_its_transaction_has_written() {
    let db = Db::with(&format!(
        "{GRID} {PARALLEL}
         CREATE FUNCTION hottest() RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE
             AS $$ BEGIN RETURN (SELECT value FROM sonde.ask('highest maximum temperature in Vale')); END $$;
         CREATE FUNCTION plain_hottest() RETURNS float8 LANGUAGE plpgsql STABLE PARALLEL SAFE
             AS $$ BEGIN RETURN (SELECT max(tmax) FROM grid); END $$"
    ));
    let check = || {
        assert!(db.text("EXPLAIN SELECT hottest()").contains("Single Copy: true"));
        assert_same(&db.run("SELECT hottest()"), &db.run("SELECT max(tmax) FROM vale"), "in a worker");
        db.same_with(&[], "SELECT plain_hottest()");
    };
    check();
    db.run("BEGIN ISOLATION LEVEL REPEATABLE READ; UPDATE grid SET tmax = 330 WHERE time::date = '2010-07-20'");
    check();
    // The feature tables now get a change that this transaction's snapshot does not show.
    db.again().run("UPDATE grid SET tmax = 340 WHERE time::date = '2010-07-21'");
    db.run("SELECT sonde.refresh()");
    check();
}
