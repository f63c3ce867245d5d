//! Hot standbys, and both sides of a publication for all tables.

use sonde_tests::GRID;
use sonde_tests::server::{Server, pg_config};

use crate::{YEARLY, answers, answers_from_features};

const WRITES: &str = "
    UPDATE grid SET tmax = tmax + 9, tmean = tmean + 1 WHERE time::date = '2010-07-20';
    DELETE FROM grid WHERE time::date BETWEEN '2011-01-01' AND '2011-01-20';
    INSERT INTO grid SELECT time + interval '4 years', latitude, longitude, tmean, tmin, tmax, tp FROM grid WHERE time < '2009-02-01';";

#[test]
fn a_standby_answers_as_it_replays_and_after_promotion() {
    let (primary, standby) = (Server::started(""), Server::create(&pg_config()));
    let db = primary.connect();
    db.run(&format!("CREATE EXTENSION sonde; {GRID}"));
    db.run("CREATE UNLOGGED TABLE scratch AS SELECT time, tp AS seepage FROM area; SELECT sonde.register('scratch')");
    let settings = std::fs::read(format!("{}/data/postgresql.conf", standby.host())).unwrap();
    std::fs::remove_dir_all(format!("{}/data", standby.host())).unwrap();
    standby.act(&[
        "run",
        "pg_basebackup",
        "-h",
        primary.host(),
        "-U",
        "postgres",
        "-D",
        "data",
        "-R",
        "-N",
        "-c",
        "fast",
    ]);
    std::fs::write(format!("{}/data/postgresql.conf", standby.host()), settings).unwrap();
    standby.act(&["start"]);
    let replica = standby.connect();
    let replay = |sql: &str| {
        db.run(sql);
        replica.wait_until(&format!("SELECT pg_last_wal_replay_lsn() >= '{}'", db.text("SELECT pg_current_wal_lsn()")));
    };

    answers_from_features(&replica);
    assert!(replica.text("SELECT sonde.chart('mean temperature in Vale by year')").starts_with("<svg"));
    replica.fails("SELECT sonde.refresh()", "25006", "read-only");
    replica.fails("SELECT sonde.register('grid')", "25006", "read-only");
    replica.refuses("mean seepage", "0A000", "during recovery");
    for change in [WRITES, "SELECT sonde.refresh()", "SELECT sonde.register('grid')"] {
        replay(change);
        answers_from_features(&replica);
    }
    replay(
        "ALTER TABLE grid DISABLE TRIGGER ALL; UPDATE grid SET tmax = tmax + 1; ALTER TABLE grid ENABLE TRIGGER ALL",
    );
    answers(&replica);
    replica.same_with(&[], YEARLY);
    replay("SELECT sonde.refresh()");
    answers_from_features(&replica);
    // The WAL does not say which command of a transaction wrote a row.
    let attach = "ALTER TABLE child INHERIT grid";
    replay(&format!(
        "CREATE TABLE child (LIKE grid); {attach}; SELECT sonde.refresh(); ALTER TABLE child NO INHERIT grid; INSERT INTO child SELECT time + interval '9 years', latitude, longitude, tmean, tmin, tmax, tp FROM grid; {attach}"
    ));
    answers(&replica);
    replay("DROP TABLE child; SELECT sonde.refresh()");

    replica.run("SELECT pg_promote()");
    replica.run("UPDATE grid SET tmean = tmean - 2 WHERE time < '2010-01-01'");
    answers_from_features(&replica);
    replica.refuses("mean seepage", "SD004", "no readings");
}

#[test]
fn each_side_of_a_publication_for_all_tables_keeps_its_own() {
    // Both are set up alike on new servers, so their tables have the same OIDs.
    let servers = [(); 2].map(|()| Server::started("wal_retrieve_retry_interval = 100ms"));
    let [publisher, subscriber] = [0, 1].map(|at| servers[at].connect());
    for db in [&publisher, &subscriber] {
        db.run(&format!("CREATE EXTENSION sonde; {GRID} ALTER TABLE grid ADD PRIMARY KEY (time, latitude, longitude)"));
    }
    subscriber.run("TRUNCATE grid");
    publisher.run("CREATE VIEW only_here AS SELECT time, tp AS seepage FROM area; SELECT sonde.register('only_here')");
    publisher.run("CREATE PUBLICATION everything FOR ALL TABLES");
    let address = format!("host={} port=5432 user=postgres dbname=postgres", publisher.host);
    subscriber.run(&format!("CREATE SUBSCRIPTION everything CONNECTION '{address}' PUBLICATION everything"));
    let check = |sql: &str| {
        publisher.run(sql);
        let written = publisher.text("SELECT pg_current_wal_lsn()");
        publisher.wait_until(&format!(
            "SELECT replay_lsn >= '{written}' FROM pg_stat_replication WHERE application_name = 'everything'"
        ));
        assert_eq!(subscriber.run(&format!("{YEARLY} ORDER BY 1")).len(), publisher.run(YEARLY).len());
        [&publisher, &subscriber].into_iter().for_each(answers_from_features);
    };
    subscriber.wait_until("SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel");
    check(WRITES);
    check(
        "SELECT sonde.refresh(); SELECT sonde.register('grid'), sonde.register('only_here'); SELECT sonde.unregister('only_here')",
    );
    subscriber.run("SELECT sonde.refresh(); ALTER SUBSCRIPTION everything SET (binary = true)");
    check(
        "SELECT sonde.add_place('Dale', '{\"type\":\"Point\",\"coordinates\":[7,46]}'); UPDATE grid SET tmax = tmax - 1 WHERE time > '2012-12-01'",
    );
    publisher.run("SELECT sonde.unregister('grid'), sonde.remove_place('Vale')");
    publisher.run("DELETE FROM grid WHERE time > '2013-01-01'");
    subscriber.wait_until("SELECT max(time) < '2013-01-01' FROM grid");
    answers_from_features(&subscriber);
    subscriber.refuses("mean temperature in Dale, Switzerland", "SD003", "Dale");
    assert_eq!(subscriber.text("SELECT source FROM sonde.datasets"), "grid");
    assert_eq!(subscriber.text("SELECT apply_error_count + sync_error_count FROM pg_stat_subscription_stats"), "0");
}
