//! Partitions on two other servers, through postgres_fdw.

use std::sync::{Arc, Mutex, Weak};

use sonde_tests::server::Server;
use sonde_tests::{Db, PLANT, unique};

use crate::twins::*;

struct Cluster {
    db: Db,
    remotes: [Db; 2],
    _servers: Arc<[Server; 2]>,
}

/// Tests that run at the same time share them, and the last one stops them.
fn servers() -> Arc<[Server; 2]> {
    static RUNNING: Mutex<Weak<[Server; 2]>> = Mutex::new(Weak::new());
    let mut running = RUNNING.lock().unwrap();
    running.upgrade().unwrap_or_else(|| {
        let servers = Arc::new([(); 2].map(|()| Server::started(&format!("shared_preload_libraries = '{COUNTER}'"))));
        *running = Arc::downgrade(&servers);
        servers
    })
}

impl Cluster {
    /// The foreign servers `s0` and `s1`, which have Sonde and say so.
    fn with(setup: &str) -> Cluster {
        let (servers, db) = (servers(), Db::with(&format!("CREATE EXTENSION postgres_fdw; {setup}")));
        let remotes = [0, 1].map(|at| {
            servers[at].connect().run(&format!("CREATE DATABASE {}", db.name));
            let remote = Db::connect_at(servers[at].host(), &db.name);
            remote.run(&format!("CREATE EXTENSION sonde; CREATE EXTENSION {COUNTER}"));
            db.run(&format!(
                "CREATE SERVER s{at} FOREIGN DATA WRAPPER postgres_fdw
                     OPTIONS (host '{}', port '5432', dbname '{}', extensions 'sonde', batch_size '1000');
                 CREATE USER MAPPING FOR PUBLIC SERVER s{at} OPTIONS (user 'postgres', password_required 'false')",
                remote.host, remote.name
            ));
            remote
        });
        Cluster { db, remotes, _servers: servers }
    }

    /// A table with its twin's rows: a partition on each of the other servers, and the rest here.
    fn spread(&self, table: &str, columns: &str, by: &str, bounds: [&str; 2]) {
        self.db.run(&format!(
            "CREATE TABLE {table} {columns} PARTITION BY {by}; CREATE TABLE {table}_here PARTITION OF {table} DEFAULT"
        ));
        for (at, (remote, bound)) in self.remotes.iter().zip(bounds).enumerate() {
            remote.run(&format!("CREATE TABLE {table}_{at} {columns}"));
            self.db.run(&format!(
                "CREATE FOREIGN TABLE {table}_{at} PARTITION OF {table} FOR VALUES {bound} SERVER s{at}"
            ));
        }
        self.db.run(&format!("INSERT INTO {table} SELECT * FROM {table}_twin"));
    }

    fn of_stations() -> Cluster {
        let cluster = Cluster::with(STATION_TWIN);
        let ids = ["IN ('g1', 'g2', 'g3', 'g4', 'g5')", "IN ('g6', 'g7', 'g8', 'g9', 'g12')"];
        cluster.spread("station", STATION_COLUMNS, "LIST (station_id)", ids);
        let moved = registers_as_twin(&cluster.db, &cluster.remotes, "station", ", time_zone => 'Europe/Athens'");
        assert!(moved < STATION_ROWS / 5, "{moved}");
        cluster
    }
}

#[test]
fn a_grid_is_sampled_listed_and_packed_where_its_years_are() {
    let cluster @ Cluster { db, remotes, .. } = &Cluster::with(GRID_TWIN);
    let years = ["FROM ('2019-01-01') TO ('2020-06-01')", "FROM ('2020-06-01') TO ('2021-12-01')"];
    cluster.spread("grid", GRID_COLUMNS, "RANGE (time)", years);
    let moved = registers_as_twin(db, remotes, "grid", "");
    println!("{moved} rows moved to register {GRID_ROWS}");
    assert!((1..GRID_ROWS / 10).contains(&moved), "{moved}");
    answers_as_twin(db, "grid", &GRID_QUESTIONS);

    // A window is 950 days, and the second server has rows of two.
    assert_eq!(explained(db, "grid", "hottest day in Wedge"), (3 * 10, 0));
    assert!((30..200).contains(&asking_moves(db, remotes, "grid", "hottest day in Wedge")));
    assert!((192..400).contains(&asking_moves(db, remotes, "grid", "total rainfall by year")));
    let (cells, moved) = rows_moved(remotes, || db.text("SELECT count(*) FROM sonde.place_cells('Wedge', 'grid')"));
    assert!(cells == "10" && moved < 200, "{cells} {moved}");
    let of_last_window = "SELECT sum(count) FROM sonde.windows WHERE source = 'grid'::regclass AND variable = 'tp' AND until > '2021-01-01'";
    assert_eq!(rows_moved(&remotes[..1], || db.run(of_last_window)).1, 0);

    // No trigger here sees this.
    let change = "SET tmax = 333 WHERE time = '2020-08-02 11:30' AND longitude = 0";
    remotes[1].run(&format!("UPDATE grid_1 {change}"));
    db.run(&format!("UPDATE grid_twin {change}"));
    answers_as_twin(db, "grid", &GRID_QUESTIONS[..1]);
    db.hooked(|| assert_eq!(db.text("SELECT max(tmax) FROM grid WHERE tmax < 'NaN'"), "333"));
}

#[test]
fn stations_are_packed_on_their_own_server_for_whoever_may_read_the_parent() {
    let Cluster { db, remotes, .. } = &Cluster::of_stations();
    for table in ["station", "station_twin"] {
        db.run(&format!("UPDATE {table} SET station_name = 'Aspen' WHERE station_id = 'g1' AND time > '2021-04-01'"));
    }
    answers_as_twin(db, "station", &STATION_QUESTIONS);
    answers_as_twin(db, "station", &["mean level at Aspen"]);
    assert!(asking_moves(db, remotes, "station", STATION_QUESTIONS[1]) < 30);
    assert_eq!(explained(db, "station", STATION_QUESTIONS[1]).1, 0);

    let reader = unique("reader");
    db.run(&format!("CREATE ROLE {reader}; GRANT SELECT ON station, station_twin TO {reader}; SET ROLE {reader}"));
    db.fails("SELECT FROM station_0", "42501", "station_0");
    answers_as_twin(db, "station", &STATION_QUESTIONS[..1]);
    assert_eq!(explained(db, "station", STATION_QUESTIONS[0]).1, 0);

    db.run(&format!(
        "RESET ROLE; ALTER TABLE station ENABLE ROW LEVEL SECURITY; CREATE POLICY low ON station USING (level < 3);
         SET ROLE {reader}"
    ));
    assert_eq!(db.text("SELECT value FROM sonde.ask('highest level', 'station') LIMIT 1"), "2.99");
    db.run(&format!("RESET ROLE; REVOKE SELECT ON station FROM {reader}; SET ROLE {reader}"));
    db.fails("SELECT FROM sonde.ask('highest level', 'station')", "42501", "station");
}

#[test]
fn a_server_that_cannot_pack_sends_the_rows_that_are_asked_for() {
    let Cluster { db, remotes, .. } = &Cluster::of_stations();
    db.run("ALTER SERVER s0 OPTIONS (DROP extensions)");
    remotes[1].run("DROP EXTENSION sonde");
    answers_as_twin(db, "station", &STATION_QUESTIONS);
    assert_eq!(explained(db, "station", "mean level at Cedar"), (0, 2880));
    assert_eq!(explained(db, "station", "mean level at Gorse"), (0, 2880));
    assert!(asking_moves(db, remotes, "station", "mean level at Gorse") < 2880 + 30);

    // The failed attempt undoes nothing of the transaction's.
    db.run("BEGIN; UPDATE station SET level = 99 WHERE station_id = 'g7' AND time = '2021-02-01 00:00+00'");
    for _ in 0..2 {
        assert_eq!(db.text("SELECT value FROM sonde.ask('highest level at Gorse', 'station')"), "99");
    }
    db.run("ROLLBACK");
    remotes[0].run("DROP TABLE station_0");
    db.fails("SELECT FROM sonde.ask('mean level', 'station')", "42P01", "station_0");
}

#[test]
fn rows_stay_where_they_are_whatever_the_planner_expects() {
    let Cluster { db, remotes, .. } = &Cluster::with("");
    remotes[0].run(
        "CREATE TABLE far AS SELECT timestamp '2020-01-01' + n * interval '1 day' AS time, y::float8 AS latitude, x::float8 AS longitude, (n % 9)::real AS flow
         FROM generate_series(0, 99) AS n, generate_series(1, 3) AS y, generate_series(1, 3) AS x",
    );
    db.run("IMPORT FOREIGN SCHEMA public LIMIT TO (far) FROM SERVER s0 INTO public; SELECT sonde.register('far')");
    for change in [
        "SELECT",
        "ALTER SERVER s0 OPTIONS (ADD fdw_tuple_cost '0')",
        "ANALYZE far",
        "ALTER SERVER s0 OPTIONS (ADD use_remote_estimate 'true')",
    ] {
        db.run(change);
        assert_eq!(explained(db, "far", "mean flow"), (9, 0), "{change}");
        assert_eq!(explained(db, "far", "mean flow at 2N, 3E in March 2020"), (1, 0), "{change}");
    }
}

#[test]
fn a_table_of_channels_with_foreign_children_is_packed_child_by_child() {
    let Cluster { db, remotes, .. } = &Cluster::with(&format!("{PLANT} ALTER TABLE plant RENAME TO plant_twin"));
    db.run(
        "CREATE TABLE plant (LIKE plant_twin); INSERT INTO plant SELECT * FROM plant_twin WHERE time >= '2020-12-01'",
    );
    // They take turns, so every window has rows of both.
    for (at, remote) in remotes.iter().enumerate() {
        remote.run(&format!(r#"CREATE TABLE plant_{at} (time timestamp, "Boiler Temp" numeric, flow float8)"#));
        db.run(&format!(
            "CREATE FOREIGN TABLE plant_{at} () INHERITS (plant) SERVER s{at};
             INSERT INTO plant_{at} SELECT * FROM plant_twin WHERE time < '2020-12-01' AND extract(minute FROM time)::int % 2 = {at}"
        ));
    }
    registers_as_twin(db, remotes, "plant", "");
    let questions = ["monthly mean flow", "longest period with Boiler Temp above 80", "when did flow last exceed 8.5"];
    answers_as_twin(db, "plant", &questions);
    assert_eq!(explained(db, "plant", questions[1]).1, 0);
}

#[test]
fn columns_mean_what_the_foreign_table_declares() {
    let Cluster { db, remotes, .. } = &Cluster::with("");
    remotes[0].run(
        r#"CREATE SCHEMA "Far's"; CREATE TYPE side AS ENUM ('North', 'South');
           CREATE TABLE "Far's"."a ""b" AS
           SELECT date '2020-01-01' + n AS d, s AS side, (n % 7 / 10.0)::real AS r, n / 7.0::float8 AS f
           FROM generate_series(0, 99) AS n, unnest(enum_range(NULL::side)) AS s"#,
    );
    db.run(
        r#"CREATE FOREIGN TABLE "Ποτάμι ""1""" ("Day $1" date OPTIONS (column_name 'd'), "site's" text OPTIONS (column_name 'side'),
               "Ροή" float8 OPTIONS (column_name 'r'), "stage\" numeric(4, 0) OPTIONS (column_name 'f'))
           SERVER s0 OPTIONS (schema_name 'Far''s', table_name 'a "b');
           CREATE VIEW river AS SELECT * FROM "Ποτάμι ""1"""; CREATE TABLE river_twin AS SELECT * FROM river;
           SELECT sonde.register('river_twin'), sonde.register('"Ποτάμι ""1"""'), sonde.register('river')"#,
    );
    // 0.3 as a real is above 0.3 as a double, and the stage is rounded on its way here.
    let questions = ["how many days was Ροή above 0.3 at North", "total stage at South"];
    answers_as_twin(db, "river", &questions);
    for table in ["river", r#""Ποτάμι ""1""""#] {
        assert_eq!(explained(db, table, questions[1]), (1, 0));
    }
}

#[test]
fn a_recipe_that_does_not_fit_its_columns_is_refused() {
    let db = Db::with("");
    let recipe = r#"{"format":1,"encoding":6,"columns":[null,null],"keys":{"has_coordinates":false,"ids":0,"has_label":false},
                     "is_grid":false,"value_width":8,"cadence":null,"time_zone":null,"series":[]}"#;
    let call = |recipe: &str, columns: &str| format!("SELECT length(sonde.pack_rows('{recipe}', {columns})) > 8");
    let fitting = "ARRAY[date '2020-01-01'], ARRAY[1.5]";
    assert_eq!(db.text(&call(recipe, fitting)), "t");
    db.fails(&call(recipe, "ARRAY[date '2020-01-01'], ARRAY['a']"), "22023", "type");
    db.fails(&call(recipe, "date '2020-01-01', 1.5"), "22023", "arrays");
    db.fails(&call(recipe, "ARRAY[date '2020-01-01']"), "22023", "number of columns");
    for (from, to, words) in [
        ("\"format\":1", "\"format\":9", "version"),
        (":8", ":0", "length"),
        ("\"ids\":0", "\"ids\":3", "number"),
        ("is_grid", "grid", "is_grid"),
    ] {
        db.fails(&call(&recipe.replace(from, to), fitting), "22023", words);
    }
}
