//! Answers from the feature tables.

use sonde_tests::{Db, PLANT};

use crate::{AGGREGATED, GRID, ROUNDED, SCANNED, place, registered};

#[test]
fn aggregates_come_from_the_feature_tables() {
    let (db, place) = (registered(), place());
    for sql in [
        "SELECT count(*), count(tmax), avg(tmax), min(tmax), max(tmax), sum(tp) FROM grid".into(),
        format!("SELECT round((avg(tmax) - 273.15)::numeric, 4) FROM grid WHERE {place} AND EXTRACT(YEAR FROM time) = 2000"),
        format!("SELECT count(*), avg(tmax - 273.15) FROM grid WHERE {place} AND tmax - 273.15 > 30 AND EXTRACT(MONTH FROM time) IN (6, 7)"),
        "SELECT latitude, longitude, sum(tp * 1000), count(*) FILTER (WHERE tp > 0.01) FROM grid WHERE longitude < 7.25 GROUP BY 1, 2".into(),
        format!("SELECT date_trunc('month', time), max(tmax) FROM grid WHERE {place} GROUP BY 1 HAVING max(tmax) > 304.9"),
        "SELECT EXTRACT(YEAR FROM time)::int, round(latitude::numeric, 1), avg(tmax) FROM grid GROUP BY 1, 2 ORDER BY 3".into(),
        "SELECT percentile_cont(0.95) WITHIN GROUP (ORDER BY tmax) FROM grid WHERE time >= '2000-02-03'".into(),
        "SELECT count(*), avg(tmax), min(tmax) FROM grid WHERE latitude > 80".into(),
    ] {
        db.same_with(AGGREGATED, &sql);
    }
}

#[test]
fn other_queries_scan_the_packed_readings() {
    let (db, place) = (registered(), place());
    for sql in [
        format!("SELECT time, latitude, longitude, tmax FROM grid WHERE {place}"),
        format!("SELECT time, tmax FROM grid WHERE {place} ORDER BY tmax DESC, time LIMIT 5"),
        format!("SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY tmax), stddev(tmax) FROM grid WHERE {place}"),
        format!(
            "SELECT n, count(*) FROM grid JOIN generate_series(280, 290) AS n ON n = tmax::int WHERE {place} GROUP BY 1"
        ),
    ] {
        db.same_with(SCANNED, &sql);
    }
    db.same_with(&["!Sonde"], "SELECT time, tmax, tp FROM grid WHERE latitude < 46.05");
}

#[test]
fn a_window_over_each_series_needs_no_sort() {
    let db = registered();
    let sql = "SELECT time, latitude, longitude, tmax - lag(tmax) OVER (PARTITION BY latitude, longitude ORDER BY time)
               FROM grid WHERE time < '2000-03-01'";
    let unsorted = [SCANNED, &["Sort Key: latitude, longitude, \"time\"", "!Sort Method"]].concat();
    db.same_with(&unsorted, sql);
    // West of Greenwich, and so first by key and last by number.
    db.run("INSERT INTO grid VALUES ('1999-05-01', 46, 359.9, 280, 0), ('1999-04-01', 46, 359.9, 281, 0), ('1999-02-02', 46, 7, NULL, 0)");
    db.same_with(&unsorted, sql);
    db.run("INSERT INTO grid VALUES ('1999-05-01', 46 + 1e-12, 7, 280, 0)");
    db.same_with(&["do not have the rows in this order", "Sort Method"], sql);
}

#[test]
fn a_partitioned_table_is_answered_whole() {
    let db = Db::with(&format!(
        "{GRID} CREATE TABLE split (LIKE grid) PARTITION BY RANGE (time);
         CREATE TABLE early PARTITION OF split FOR VALUES FROM (MINVALUE) TO ('2000-01-01');
         CREATE TABLE late PARTITION OF split DEFAULT;
         INSERT INTO split TABLE grid; ANALYZE split; SELECT sonde.register('split')"
    ));
    db.same_with(AGGREGATED, &format!("SELECT avg(tmax) FROM split WHERE {}", place()));
    db.same_with(SCANNED, &format!("SELECT time, tmax + 1 FROM split WHERE {}", place()));
    db.same_with(&["!Sonde"], "SELECT count(*) FROM ONLY split");
    db.run("CREATE INDEX by_time ON split (time)");
    db.same_with(
        &["Limit", "Subplans Removed: 1"],
        "SELECT max(time) FROM split WHERE time > '2000-02-01'::text::timestamp",
    );
    db.run("DROP INDEX by_time");
    // The ordinary plan behind it still prunes as it runs.
    db.run("PREPARE since(timestamp) AS SELECT time, tmax FROM split WHERE time > $1 AND latitude < 46.05; SET plan_cache_mode = force_generic_plan");
    db.hooked(|| {
        assert!(db.text("EXPLAIN EXECUTE since('2001-01-01')").contains("Sonde Scan"));
        let plan = db.text("BEGIN ISOLATION LEVEL SERIALIZABLE; EXPLAIN ANALYZE EXECUTE since('2001-01-01'); COMMIT");
        assert!(plan.contains("serializable") && plan.contains("Subplans Removed: 1"), "{plan}");
    });
}

#[test]
fn sensors_and_stations_are_answered_too() {
    let db = Db::with(&format!(
        "{PLANT}
         CREATE TYPE kind AS ENUM ('rain', 'sun');
         CREATE TABLE log AS SELECT date '2020-01-01' + n / 12 AS day, 'Höhe ' || n % 6 AS station, (ARRAY['rain', 'sun'])[1 + n % 12 / 6]::kind AS kind,
             (n * 37 % 1000)::int2 AS level FROM generate_series(0, 20000) AS n;
         INSERT INTO log VALUES ('infinity', NULL, 'sun', 1), ('400000-01-01', 'Höhe 1', NULL, 2), ('-infinity', 'Höhe 1', 'sun', 3);
         SELECT sonde.register('log', series_columns => '{{station, kind}}'); ANALYZE"
    ));
    db.same_with(AGGREGATED, "SELECT EXTRACT(HOUR FROM time), count(*), count(flow), avg(flow) FROM plant GROUP BY 1");
    db.same_with(
        AGGREGATED,
        "SELECT station, kind, sum(level), avg(level), min(level) FROM log WHERE station <> 'Höhe 2' GROUP BY 1, 2",
    );
    db.same_with(SCANNED, "SELECT * FROM log WHERE station IS NULL OR station = 'Höhe 1'");
    // A numeric can have more digits than its packed double.
    db.same_with(&["!Sonde"], "SELECT max(\"Boiler Temp\") FROM plant");
}

#[test]
fn a_sum_of_reals_drifts_as_it_always_did() {
    let db = registered();
    for sql in [
        "SELECT sum(tmax) FROM grid WHERE latitude < 46.25",
        "WITH chosen AS MATERIALIZED (SELECT tmax FROM grid WHERE latitude < 46.25) SELECT sum(tmax) FROM chosen",
    ] {
        db.same_with(&["!Sonde"], sql);
    }
}

#[test]
fn odd_values_are_aggregated_as_postgresql_does() {
    let db = registered();
    db.run(
        "UPDATE grid SET tp = CASE round(longitude * 10)::int WHEN 70 THEN float8 '-0' WHEN 71 THEN NULL WHEN 72 THEN 'NaN' ELSE '-Infinity' END
         WHERE latitude < 46.05 AND (longitude < 7.25 OR time < '1999-02-01'); SELECT sonde.refresh()",
    );
    let all = "sum(tp), avg(tp), min(tp), max(tp), count(tp), count(*) FILTER (WHERE tp > 1), percentile_cont(1) WITHIN GROUP (ORDER BY tp)";
    db.same_with(AGGREGATED, &format!("SELECT longitude, {all} FROM grid WHERE latitude < 46.05 GROUP BY 1"));
    db.run("UPDATE grid SET tp = 1e308 WHERE latitude > 46.45 AND time < '1999-02-01'");
    db.hooked(|| db.fails("SELECT sum(tp) FROM grid WHERE latitude > 46.45", "22003", "overflow"));
}

#[test]
fn groups_past_work_mem_are_left_to_postgresql() {
    let db = registered();
    let sql = "SELECT latitude, longitude, date_trunc('week', time), max(tmax) FROM grid GROUP BY 1, 2, 3";
    db.same_with(AGGREGATED, sql);
    db.run("SET work_mem = '64kB'");
    db.same_with(&["the groups need more than work_mem"], sql);
}

#[test]
fn a_subquery_starts_over_for_each_outer_row() {
    let db = registered();
    let outer = "FROM unnest('{46.05, 46.25, NULL, 46.15}'::float8[]) AS north";
    db.same_with(AGGREGATED, &format!("SELECT north, (SELECT count(*) FROM grid WHERE latitude < north) {outer}"));
    db.same_with(
        SCANNED,
        &format!("SELECT north, (SELECT count(DISTINCT tmax) FROM grid WHERE latitude < north AND tmax > 304) {outer}"),
    );
}

#[test]
fn a_join_still_probes_its_index() {
    let db = registered();
    let sql = format!(
        "SELECT avg(tmax) FROM grid WHERE EXTRACT(YEAR FROM time) = 2000 AND {ROUNDED} IN (VALUES (46.1, 7.1), (46.2, 7.2))"
    );
    db.same_with(SCANNED, &sql);
    db.run("SELECT sonde.create_indexes('grid'); ANALYZE grid");
    db.same_with(&["Nested Loop", "sonde_idx", "!Sonde"], &sql);
}

#[test]
fn a_small_search_keeps_its_index() {
    let db = registered();
    db.run("CREATE INDEX by_time ON grid (time)");
    db.same_with(&["by_time", "!Sonde"], "SELECT avg(tmax) FROM grid WHERE time = '2000-01-01 11:30'");
    db.same_with(&["by_time", "!Sonde"], "SELECT time FROM grid ORDER BY time LIMIT 1");
}

#[test]
fn the_first_few_by_value_are_found_without_giving_every_row() {
    let db = registered();
    db.run("UPDATE grid SET tmax = round(tmax); UPDATE grid SET tmax = (ARRAY[NULL, 'NaN', 'Infinity', '-Infinity']::real[])[1 + extract(day FROM time)::int % 4]
            WHERE time < '1999-01-05' AND latitude < 46.05; SELECT sonde.refresh()");
    let all: usize = db.text("SELECT count(*) FROM grid").parse().unwrap();
    for order in ["tmax DESC", "tmax DESC NULLS LAST", "tmax", "tmax NULLS FIRST"] {
        for limit in ["LIMIT 1", "LIMIT 60", "OFFSET 40 LIMIT 30", "LIMIT (SELECT 70)"] {
            let sql = format!(
                "SELECT * FROM (SELECT time, latitude, longitude, tmax FROM grid ORDER BY {order}, 1 DESC, 2, 3 {limit}) AS first"
            );
            db.same_with(SCANNED, &sql);
            let plan = db.hooked_plan(&sql);
            let given =
                plan.lines().find(|line| line.contains("Custom Scan")).and_then(|line| line.split("rows=").nth(1));
            let given: usize = given.unwrap().split([' ', '.']).next().unwrap().parse().unwrap();
            assert_eq!(given < all / 4, !limit.contains("SELECT"), "{plan}");
        }
        db.same_with(
            SCANNED,
            &format!("SELECT time, tmax FROM grid WHERE tmax < 290 ORDER BY {order} FETCH FIRST 20 ROWS WITH TIES"),
        );
        db.same_with(&["Sonde"], &format!("SELECT DISTINCT tmax FROM grid ORDER BY {order} LIMIT 9"));
        db.same_with(SCANNED, &format!("SELECT tmax, count(*) OVER () FROM grid ORDER BY {order} LIMIT 9"));
        db.same_with(SCANNED, &format!("SELECT tmax FROM grid JOIN generate_series(1, 2) AS n ON extract(day FROM time) = n ORDER BY {order} LIMIT 40"));
    }
}
