//! Ordinary tables that say what a spread one must answer, and a count of what other servers send.

use sonde_tests::{Db, assert_same, quoted};

/// Loaded last, it counts the rows that a server gives its clients.
pub const COUNTER: &str = "pg_stat_statements";

pub const GRID_COLUMNS: &str = "(time timestamp, latitude float8, longitude real, tmax real, tp float8)";
pub const GRID_ROWS: usize = 1096 * 8 * 8;

/// 8 x 8 cells for 2019 to 2021, either side of Greenwich in degrees from 0 to 360, with missing and double readings.
/// The triangle Wedge holds 10 of them.
pub const GRID_TWIN: &str = "
    SELECT setseed(0.3);
    CREATE TABLE grid_twin AS
    SELECT day + interval '11:30' AS time, 90 - 0.1::float8 * (900 - north) AS latitude, ((east + 3600) % 3600 / 10.0)::real AS longitude,
           CASE WHEN random() < 0.002 THEN NULL WHEN random() < 0.002 THEN 'NaN'
                ELSE 290 - 13 * cos(extract(doy FROM day) / 58.1) + 4 * sin(extract(epoch FROM day) / 250000) + east * 0.3 + 3 * random() END::real AS tmax,
           greatest(0, 0.03 * random() - 0.02) AS tp
    FROM generate_series(timestamp '2019-01-01', '2021-12-31', '1 day') AS day, generate_series(460, 467) AS north, generate_series(-3, 4) AS east;
    INSERT INTO grid_twin SELECT time, latitude, longitude, tmax + 1, tp FROM grid_twin WHERE time = '2020-07-01 11:30';
    SELECT sonde.register('grid_twin');
    SELECT sonde.add_place('Wedge', '{\"type\":\"Polygon\",\"coordinates\":[[[-0.15,46.15],[0.28,46.15],[-0.15,46.58],[-0.15,46.15]]]}');";

pub const GRID_QUESTIONS: [&str; 7] = [
    "mean maximum temperature in Wedge in 2020",
    "total rainfall by year",
    "hottest day in Wedge",
    "longest dry spell in Wedge between 2019 and 2021",
    "how many days above 30 °C in each cell in July 2020",
    "monthly mean maximum temperature at 46.31N, 0.19W",
    "correlation between maximum temperature and rainfall in Wedge in 2021",
];

pub const STATION_COLUMNS: &str = "(time timestamptz, station_id text, station_name text, level numeric(6, 2))";
pub const STATION_ROWS: usize = 12 * 2880;

/// Twelve stations every hour for 120 days, through a change of the clocks. One is renamed on the way.
pub const STATION_TWIN: &str = "
    SELECT setseed(0.4);
    CREATE TABLE station_twin AS
    SELECT timestamptz '2021-01-01 00:00+00' + hour * interval '1 hour' AS time, 'g' || n AS station_id,
           (ARRAY['Alder', 'Birch', 'Cedar', 'Damson', 'Elm', 'Fir', 'Gorse', 'Hazel', 'Ivy', 'Juniper', 'Kauri', 'Łęg'])[n] AS station_name,
           (n + sin(hour / 40.0) + random())::numeric(6, 2) AS level
    FROM generate_series(0, 2879) AS hour, generate_series(1, 12) AS n;
    SELECT sonde.register('station_twin', time_zone => 'Europe/Athens');";

pub const STATION_QUESTIONS: [&str; 4] = [
    "mean level of each station",
    "daily maximum level at Cedar in March 2021",
    "highest level at Łęg",
    "which station had the highest mean level in February 2021",
];

/// `register` infers the same of both, and gives how many rows that moved.
#[track_caller]
pub fn registers_as_twin(db: &Db, remotes: &[Db], table: &str, arguments: &str) -> usize {
    let inferred = |table: &str| {
        let columns = "column_name, variable, unit, layout, timed_by, series_by, every";
        db.run(&format!("SELECT {columns} FROM sonde.register('{table}'{arguments})"))
    };
    let (ours, moved) = rows_moved(remotes, || inferred(table));
    assert_eq!(ours, inferred(&format!("{table}_twin")));
    moved
}

/// `ask`, and the SQL of `to_sql` on a connection that has listed nothing, give the twin's rows.
#[track_caller]
pub fn answers_as_twin(db: &Db, table: &str, questions: &[&str]) {
    let columns = "value, unit, label, starts, ends, latitude, longitude";
    for question in questions.iter().copied().map(quoted) {
        let ask = |table: &str| db.run(&format!("SELECT {columns} FROM sonde.ask({question}, '{table}')"));
        let expected = ask(&format!("{table}_twin"));
        assert!(!expected.is_empty(), "{question} has no rows to compare");
        assert_same(&ask(table), &expected, &question);
        let sql = db.text(&format!("SELECT sonde.to_sql({question}, '{table}')"));
        assert_same(&db.again().run(&format!("SELECT {columns} FROM ({sql}) AS answer")), &expected, &sql);
    }
}

/// The packed windows and the rows that other servers sent for a question's readings, by EXPLAIN ANALYZE.
#[track_caller]
pub fn explained(db: &Db, table: &str, question: &str) -> (usize, usize) {
    let sql = db.text(&format!("SELECT sonde.to_sql({}, '{table}')", quoted(question)));
    let plan = db.text(&format!("EXPLAIN (ANALYZE) {sql}"));
    let (_, sent) = plan.split_once("other servers sent ").unwrap_or_else(|| panic!("{plan}"));
    let mut numbers = sent.split_whitespace().filter_map(|word| word.parse().ok());
    (numbers.next().unwrap(), numbers.next().unwrap())
}

/// The rows that some work made other servers send, by their own count.
pub fn rows_moved<T>(remotes: &[Db], work: impl FnOnce() -> T) -> (T, usize) {
    let sent = |remote: &Db| -> usize {
        let sql = "SELECT coalesce(sum(rows), 0) FROM pg_stat_statements
                   WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                     AND (query LIKE 'FETCH%' OR query LIKE 'SELECT%FROM %public.%') AND query NOT LIKE '%pg_stat_statements%'";
        remote.text(sql).parse().unwrap()
    };
    let before: usize = remotes.iter().map(sent).sum();
    let result = work();
    (result, remotes.iter().map(sent).sum::<usize>() - before)
}

/// The rows that asking moved.
#[track_caller]
pub fn asking_moves(db: &Db, remotes: &[Db], table: &str, question: &str) -> usize {
    let moved = rows_moved(remotes, || db.run(&format!("SELECT FROM sonde.ask({}, '{table}')", quoted(question)))).1;
    println!("{moved} rows moved for: {question}");
    moved
}
