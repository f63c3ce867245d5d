//! A backend is killed outright, and the server recovers.

use std::process::Command;
use std::thread;
use std::time::Duration;

use fastrand::Rng;
use sonde_tests::Db;
use sonde_tests::server::{Server, output};

use crate::stored::{assert_answers, assert_whole, filled};

const SENSORS: &str = "
    CREATE TABLE sensors AS SELECT timestamp '2020-01-01' + n * interval '1 minute' AS at, id AS sensor_id, (n * id % 97)::float8 AS x
    FROM generate_series(1, 20000) AS n, generate_series(1, 5) AS id;
    CREATE UNLOGGED TABLE scratch AS SELECT date '2020-01-01' + n AS day, n AS y FROM generate_series(1, 100) AS n;
    SELECT sonde.register('sensors'), sonde.register('scratch')";

/// Each is run again and again until the crash. The last is long enough for its writer to fold the log.
const WORK: [&str; 5] = [
    "SELECT sonde.register('sensors')",
    "SELECT sonde.register('sensors', build => false); COMMIT; SELECT sonde.refresh('sensors')",
    "UPDATE sensors SET x = x + 1 WHERE sensor_id = 2; COMMIT; SELECT sonde.refresh()",
    "DELETE FROM sensors WHERE at = (SELECT min(at) FROM sensors); INSERT INTO sensors SELECT max(at) + interval '1 minute', 1, 5 FROM sensors",
    "UPDATE sensors SET x = 96 - x",
];

/// Kills the backend after some time, or else once its transaction has only to commit.
fn crash(server: &Server, work: &str, after: Option<Duration>) -> Db {
    let (victim, witness) = (server.connect(), server.connect());
    let pid = victim.text("SELECT pg_backend_pid()");
    let kill = || output(Command::new("sh").args(["-c", &format!("kill -9 {pid}")]));
    match after {
        Some(time) => thread::scope(|scope| {
            scope.spawn(move || while victim.client.borrow_mut().simple_query(work).is_ok() {});
            thread::sleep(time);
            kill();
        }),
        None => {
            victim.run(&format!("BEGIN; {}", work.replace("COMMIT", "COMMIT AND CHAIN")));
            // So that the work is on disk, and recovery has to disown it.
            witness.run("CHECKPOINT");
            kill();
        }
    }
    // The server ends all connections before it recovers.
    assert!(witness.client.borrow_mut().simple_query("SELECT pg_sleep(60)").is_err());
    let is_ready = |_| {
        thread::sleep(Duration::from_millis(20));
        Command::new("pg_isready").args(["--quiet", "--host", server.host()]).status().unwrap().success()
    };
    assert!((0..3000).any(is_ready), "the server did not recover");
    server.connect()
}

#[test]
fn answers_are_right_after_a_crash_in_register_refresh_or_a_write() {
    let (server, mut rng) = (Server::started(""), Rng::with_seed(9));
    filled(server.connect()).run(SENSORS);
    for work in WORK {
        for after in [None, Some(Duration::from_millis(rng.u64(10..400)))] {
            let db = crash(&server, work, after);
            db.agrees(
                "total x for each sensor",
                "value",
                "SELECT sum(x) FROM sensors GROUP BY sensor_id ORDER BY sensor_id",
            );
            assert_answers(&db);
            db.run("INSERT INTO scratch VALUES ('2021-01-01', 7)");
            assert_eq!(db.ask("value", "total y"), "7", "after {work}");
            db.run("SELECT sonde.refresh()");
            assert_eq!(db.read_from("sensors"), "feature tables");
        }
    }
    assert_whole(&server.connect());
}
