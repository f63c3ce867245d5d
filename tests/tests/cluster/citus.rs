//! Tables that Citus distributes over two workers.

use std::io::Write;
use std::path::Path;
use std::process::Command;

use sonde_tests::server::{Server, output, pg_config};
use sonde_tests::{Db, unique};

use crate::twins::*;

fn node() -> Server {
    let server = Server::create(&pg_config());
    server.configure(&format!(
        "shared_preload_libraries = 'citus, sonde, {COUNTER}'
         citus.local_hostname = '{}'
         citus.node_conninfo = 'sslmode=disable'
         citus.enable_statistics_collection = off
         citus.shard_count = 8",
        server.host()
    ));
    server.act(&["start"]);
    server.connect().run("CREATE EXTENSION citus");
    server
}

#[test]
fn distributed_tables_are_packed_on_the_workers_and_never_stale() {
    let shared = output(Command::new(pg_config()).arg("--sharedir"));
    if !Path::new(shared.trim()).join("extension/citus.control").exists() {
        // The test harness hides what println! says.
        return writeln!(std::io::stderr(), "skipped: Citus is not installed in this PostgreSQL").unwrap();
    }
    let nodes = [node(), node(), node()];
    let (db, workers) = (&nodes[0].connect(), &[nodes[1].connect(), nodes[2].connect()]);
    db.run(&format!("SELECT citus_set_coordinator_host('{}', 5432)", db.host));
    workers.iter().for_each(|worker| _ = db.run(&format!("SELECT citus_add_node('{}', 5432)", worker.host)));
    db.run("CREATE EXTENSION sonde");
    db.run(&format!("CREATE EXTENSION {COUNTER}"));
    a_grid_by_latitude(db, workers);
    stations_that_were_registered_first(db, workers);
    tables_that_are_spread_otherwise(db);
}

fn a_grid_by_latitude(db: &Db, workers: &[Db]) {
    db.run(GRID_TWIN);
    db.run(&format!("CREATE TABLE grid {GRID_COLUMNS}; SELECT create_distributed_table('grid', 'latitude')"));
    db.run("INSERT INTO grid SELECT * FROM grid_twin");
    let moved = registers_as_twin(db, workers, "grid", "");
    println!("{moved} rows moved to register {GRID_ROWS}");
    assert!((1..GRID_ROWS / 10).contains(&moved), "{moved}");
    answers_as_twin(db, "grid", &GRID_QUESTIONS);
    assert_eq!(explained(db, "grid", "hottest day in Wedge"), (2 * 10, 0));
    assert!((20..200).contains(&asking_moves(db, workers, "grid", "hottest day in Wedge")));
    assert!((128..400).contains(&asking_moves(db, workers, "grid", "total rainfall by year")));

    let pairs: Vec<String> = (0..40).map(|at| format!("(46.{}, 0.{})", at % 8, at / 8)).collect();
    let rounded = "(round(latitude::numeric, 1), round(longitude::numeric, 1))";
    let sql = format!(
        "SELECT count(*), max(tp) FROM grid WHERE {rounded} IN ({}) AND extract(year FROM time) = 2020",
        pairs.join(", ")
    );
    db.same_with(&["Citus", "!Sonde"], &sql);
    db.run("SELECT sonde.create_indexes('grid')");
    assert_eq!(workers[0].text("SELECT count(*) > 0 FROM pg_indexes WHERE indexname LIKE 'grid_sonde_idx%'"), "t");
}

fn stations_that_were_registered_first(db: &Db, workers: &[Db]) {
    db.run(STATION_TWIN);
    db.run(&format!("CREATE TABLE station {STATION_COLUMNS}; INSERT INTO station SELECT * FROM station_twin"));
    registers_as_twin(db, workers, "station", ", time_zone => 'Europe/Athens'");
    let (earlier, total) = (db.again(), "SELECT count(*), max(time) FROM station");
    earlier.run(&format!("SET sonde.rewrite = on; PREPARE total AS {total}; EXECUTE total"));
    assert_eq!(earlier.read_from("station"), "feature tables");

    db.run("SELECT create_distributed_table('station', 'station_id')");
    for table in ["station", "station_twin"] {
        db.run(&format!("INSERT INTO {table} VALUES ('2021-05-01 00:00+00', 'g3', 'Cedar', 77)"));
    }
    workers[0].run("UPDATE station SET level = level + 1 WHERE station_id = 'g12'");
    db.run("UPDATE station_twin SET level = level + 1 WHERE station_id = 'g12'");
    assert_eq!(earlier.read_from("station"), "the source, since Citus distributes it");
    assert_eq!(earlier.run("EXECUTE total"), db.run(total));
    answers_as_twin(&earlier, "station", &STATION_QUESTIONS);
    db.run("SELECT truncate_local_data_after_distributing_table('station')");
    db.run("SELECT sonde.refresh('station')");
    assert_eq!(db.text("SELECT size FROM sonde.datasets WHERE source = 'station'::regclass"), "0");

    let reader = unique("reader");
    db.run(&format!("CREATE ROLE {reader} LOGIN"));
    db.run(&format!("GRANT SELECT ON station, station_twin TO {reader}"));
    earlier.run(&format!("SET ROLE {reader}"));
    answers_as_twin(&earlier, "station", &STATION_QUESTIONS[..2]);
    assert_eq!(explained(&earlier, "station", STATION_QUESTIONS[1]).1, 0);
    assert!(asking_moves(db, workers, "station", STATION_QUESTIONS[1]) < 30);
    assert!(registers_as_twin(db, workers, "station", "") < STATION_ROWS / 5);

    db.run("SELECT undistribute_table('station')");
    earlier.fails("SELECT sonde.ask('mean level', 'station')", "SD004", "not registered");
}

fn tables_that_are_spread_otherwise(db: &Db) {
    db.run("CREATE TABLE other_twin AS SELECT * FROM station_twin WHERE time < '2021-01-20'; SELECT sonde.register('other_twin')");
    for spreading in [
        "create_distributed_table('other', 'time')",
        "create_reference_table('other')",
        "citus_add_local_table_to_metadata('other')",
    ] {
        db.run("CREATE TABLE other AS SELECT * FROM other_twin; SELECT sonde.register('other')");
        db.run(&format!("SELECT {spreading}"));
        db.run("UPDATE other SET level = level + 1; UPDATE other_twin SET level = level + 1");
        // The last of these makes the registered table a shard, and gives its name to a new one.
        let registered = db.text("SELECT source FROM sonde.datasets WHERE source::text ~ '^other(_[0-9]+)?$'");
        let mean = |table: &str| {
            db.text(&format!("SELECT round(value::numeric, 6) FROM sonde.ask('mean level at Cedar', '{table}')"))
        };
        assert_eq!(mean(&registered), mean("other_twin"), "{spreading}");
        db.run("DROP TABLE other");
    }
}
