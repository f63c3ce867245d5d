//! Writers, refreshes and questions on several connections at once.

use std::thread;
use std::time::{Duration, Instant};

use fastrand::Rng;
use sonde_tests::{Db, assert_same, quoted};

const TABLE: &str = "
    CREATE TABLE t (time date, lat real, lon real, x float8) PARTITION BY RANGE (time);
    CREATE TABLE early PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2005-01-01');
    CREATE TABLE late PARTITION OF t FOR VALUES FROM ('2005-01-01') TO (MAXVALUE);
    INSERT INTO t SELECT date '2002-01-01' + n * 2 + k % 2, k / 10.0, 5, n % 17 FROM generate_series(0, 1000) AS n, generate_series(0, 3) AS k;
    SELECT sonde.register('t', step => '1 day');
    SELECT sonde.add_place('South', '{\"type\":\"Polygon\",\"coordinates\":[[[4,-1],[6,-1],[6,0.25],[4,0.25],[4,-1]]]}')";

/// Each question with plain SQL over the cleaned readings.
const QUESTIONS: [(&str, &str, &str); 4] = [
    (
        "number of readings per year",
        "value",
        "SELECT count(*) FROM clean GROUP BY extract(year FROM time) ORDER BY min(time)",
    ),
    ("total x in each cell", "value, latitude", "SELECT sum(x), lat FROM clean GROUP BY 2 ORDER BY 2"),
    (
        "highest x in South since 2004",
        "value, starts::date",
        "SELECT x, time FROM clean WHERE lat < 0.25 AND time >= '2004-01-01' ORDER BY 1 DESC, 2 LIMIT 1",
    ),
    (
        "unweighted mean x in South",
        "value",
        "SELECT avg(x) FROM (SELECT avg(x) AS x FROM clean WHERE lat < 0.25 GROUP BY time) AS area",
    ),
];

/// Both in one statement, and so on one snapshot at any isolation level.
fn check(db: &Db, rng: &mut Rng, history: &str) {
    let (question, columns, sql) = QUESTIONS[rng.usize(..QUESTIONS.len())];
    let rows = db.run(&format!(
        "WITH clean AS (SELECT time, lat, avg(DISTINCT x) AS x FROM t WHERE x <> 'NaN' GROUP BY 1, 2)
         (SELECT 'ours', {columns} FROM sonde.ask({})) UNION ALL (SELECT 'plain', * FROM ({sql}) AS plain)",
        quoted(question)
    ));
    let side =
        |name: &str| rows.iter().filter(|row| row[0].as_deref() == Some(name)).map(|row| row[1..].to_vec()).collect();
    assert_same(&side("ours"), &side("plain"), &format!("{question}, after {history}"));
}

/// Each connection changes its own days, so that none waits for another's rows.
fn write(rng: &mut Rng, connection: usize, connections: usize) -> String {
    let own = format!("(time - date '2000-01-01') % {connections} = {connection}");
    let some = format!("{own} AND (time - date '2000-01-01') % 101 = {}", rng.u32(..101));
    let value = rng.choice(["NULL", "'NaN'", "3", "40.5", "-2"]).unwrap();
    let day = format!("date '2000-01-01' + {}", rng.usize(..1200) * connections + connection);
    let table = rng.choice(["t", "t", "early", "late"]).unwrap();
    match rng.u32(..5) {
        0 | 1 => format!(
            "INSERT INTO t SELECT {day} + n * {connections}, {} / 10.0, 5, {value} FROM generate_series(0, {}) AS n",
            rng.u32(..6),
            rng.u32(..30)
        ),
        2 => format!("UPDATE {table} SET x = {value} WHERE {some}"),
        3 => format!("UPDATE t SET time = time + {}, lat = {} / 10.0 WHERE {some}", connections * 150, rng.u32(..6)),
        _ => format!("DELETE FROM {table} WHERE {some}"),
    }
}

const BEGINS: [&str; 2] = ["BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ"];

#[test]
fn interleaved_transactions_each_see_their_own_snapshot() {
    for seed in 0..4 {
        let (db, mut rng) = (Db::with(TABLE), Rng::with_seed(seed));
        let mut connections: Vec<(Db, bool)> = (0..4).map(|_| (db.again(), false)).collect();
        // A refresh would wait for ever for another that this thread has yet to commit.
        let mut refreshing = None;
        for step in 0..250 {
            let at = rng.usize(..connections.len());
            let (connection, is_open) = &mut connections[at];
            let statement = match rng.u32(..10) {
                0 | 1 if !*is_open => rng.choice(BEGINS).unwrap().into(),
                0 | 1 => rng.choice(["COMMIT", "COMMIT", "ROLLBACK"]).unwrap().into(),
                2 if refreshing.is_none_or(|other| other == at) => "SELECT sonde.refresh('t')".into(),
                _ => write(&mut rng, at, 4),
            };
            connection.run(&statement);
            *is_open =
                statement.starts_with("BEGIN") || *is_open && !["COMMIT", "ROLLBACK"].contains(&statement.as_str());
            refreshing = db.text("SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND database = (SELECT oid FROM pg_database WHERE datname = current_database())")
                .lines()
                .find_map(|pid| connections.iter().position(|(connection, _)| connection.text("SELECT pg_backend_pid()") == pid));
            check(&connections[rng.usize(..4)].0, &mut rng, &format!("seed {seed}, step {step}: {statement}"));
        }
    }
}

#[test]
fn writers_race_with_refresh_and_register() {
    let db = Db::with(TABLE);
    thread::scope(|scope| {
        for at in 0..4 {
            let connection = db.again();
            scope.spawn(move || {
                let mut rng = Rng::with_seed(at as u64);
                for step in 0..80 {
                    let statement = match (at, rng.u32(..8)) {
                        (0, 0) => "SELECT sonde.register('t')".into(),
                        (0, 1) => "SELECT sonde.register('t', build => false)".into(),
                        (0 | 1, 2..6) => "SELECT sonde.refresh('t')".into(),
                        _ => write(&mut rng, at, 4),
                    };
                    connection.run(&format!("{}; SELECT 1; {statement}", rng.choice(BEGINS).unwrap()));
                    check(&connection, &mut rng, &format!("connection {at}, step {step}: {statement}"));
                    connection.run("COMMIT");
                }
            });
        }
    });
    db.run("SELECT sonde.refresh()");
    assert_eq!(db.read_from("t"), "feature tables");
    (0..12).for_each(|seed| check(&db, &mut Rng::with_seed(seed), "the race"));
}

/// SONDE_STRESS_SECONDS makes it longer.
#[test]
fn many_clients_ask_beside_writers() {
    const WRITERS: usize = 4;
    let seconds = std::env::var("SONDE_STRESS_SECONDS").map_or(3, |seconds| seconds.parse().unwrap());
    let db = Db::with(TABLE);
    let connections: Vec<Db> = (0..WRITERS + 32).map(|_| db.again()).collect();
    let end = Instant::now() + Duration::from_secs(seconds);
    let work = |at: usize, connection: &Db, rng: &mut Rng| match at {
        0 if rng.u32(..100) == 0 => drop(connection.run("SELECT sonde.refresh('t')")),
        0..WRITERS => drop(connection.run(&write(rng, at, WRITERS))),
        _ if rng.u32(..4) > 0 => check(connection, rng, "other connections' writes"),
        _ => {
            // Only the table itself has a ctid.
            let both = "SELECT (SELECT (count(*), max(x)) FROM t WHERE lat < 0.25) = (SELECT (count(ctid), max(x)) FROM t WHERE lat < 0.25)";
            assert_eq!(connection.hooked(|| connection.text(both)), "t");
        }
    };
    let done: Vec<usize> = thread::scope(|scope| {
        let start = |(at, connection)| {
            scope.spawn(move || {
                let mut rng = Rng::with_seed(at as u64);
                let turns = std::iter::repeat_with(|| work(at, &connection, &mut rng));
                1 + turns.take_while(|()| Instant::now() < end).count()
            })
        };
        let threads: Vec<_> = connections.into_iter().enumerate().map(start).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let (writes, answers) = done.split_at(WRITERS);
    println!("{} answers beside {} writes", answers.iter().sum::<usize>(), writes.iter().sum::<usize>());
}

const SMALL: &str = "CREATE TABLE t AS SELECT date '2020-01-01' + n AS day, 1 AS x FROM generate_series(1, 100) AS n";

#[test]
fn register_misses_no_earlier_write_at_any_isolation_level() {
    for level in ["READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"] {
        let db = Db::with(SMALL);
        let (writer, old_writer) = (db.again(), db.again());
        old_writer.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1");
        db.run(&format!("BEGIN ISOLATION LEVEL {level}; SELECT count(*) FROM t"));
        writer.run("INSERT INTO t VALUES ('2021-01-01', 10); COMMIT; BEGIN; INSERT INTO t VALUES ('2021-01-02', 100)");
        let watcher = db.again();
        thread::scope(|scope| {
            scope.spawn(move || {
                watcher.wait_until("SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 't'::regclass");
                writer.run("COMMIT");
            });
            db.run("SELECT sonde.register('t')");
        });
        db.agrees("total x", "value", "SELECT sum(x) FROM t");
        db.run("COMMIT");
        old_writer.run("INSERT INTO t VALUES ('2021-01-03', 1000); COMMIT");
        assert_eq!(
            (db.ask("value", "total x"), db.read_from("t")),
            ("1210".into(), "feature tables".into()),
            "{level}"
        );
    }
}

#[test]
fn refresh_blocks_neither_readers_nor_writers_and_waits_for_neither() {
    let db = Db::with(&format!("{SMALL}; SELECT sonde.register('t', build => false)"));
    let other = db.again();
    for connection in [&db, &other] {
        connection.run("SET lock_timeout = '5s'");
    }
    other.run("BEGIN; INSERT INTO t VALUES ('2021-01-01', 10); SELECT sonde.ask('total x')");
    db.run("BEGIN; SELECT sonde.refresh('t')");
    other.run("COMMIT; UPDATE t SET x = 2 WHERE x = 1");
    assert_eq!(other.ask("value", "total x"), "210");
    db.run("COMMIT");
    assert_eq!((other.ask("value", "total x"), other.read_from("t")), ("210".into(), "feature tables".into()));
}
