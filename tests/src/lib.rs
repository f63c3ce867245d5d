//! A database of its own for each test, and ways to hold answers against plain SQL.

pub mod hook;
pub mod server;

use std::cell::RefCell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use postgres::error::DbError;
use postgres::{Client, Config, NoTls, SimpleQueryMessage};

pub type Table = Vec<Vec<Option<String>>>;

pub struct Db {
    pub host: String,
    pub name: String,
    pub client: RefCell<Client>,
    pub notices: Arc<Mutex<Vec<String>>>,
}

pub fn unique(prefix: &str) -> String {
    static COUNT: AtomicUsize = AtomicUsize::new(0);
    format!("{prefix}_{}_{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed))
}

pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A grid of 3 x 4 cells in ERA5's units for 2009 to 2012, and the place Vale, which holds six of them.
pub const GRID: &str = "
    SELECT setseed(0.1);
    CREATE TABLE grid AS
    SELECT day + interval '11:30' AS time, 90 - 0.1::float8 * (900 - north) AS latitude, (east / 10.0)::real AS longitude,
           (kelvin)::real AS tmean, (kelvin - 3 - 3 * random())::real AS tmin, (kelvin + 4 + 4 * random())::real AS tmax,
           greatest(0, wet + 0.004 * random()) AS tp
    FROM (SELECT day, 286 - 14 * cos(extract(doy FROM day) / 58.1) + 5 * sin(extract(epoch FROM day) / 250000) + 3 * random() AS mean,
                 0.03 * random() - 0.02 AS wet
          FROM generate_series(timestamp '2009-01-01', '2012-12-31', '1 day') AS day OFFSET 0) AS days,
         generate_series(460, 462) AS north, generate_series(70, 73) AS east,
         LATERAL (SELECT mean + (east - north + 390) * 0.4 AS kelvin) AS cell;
    SELECT sonde.register('grid');
    SELECT sonde.add_place('Vale', '{\"type\":\"Polygon\",\"coordinates\":[[[6.95,45.95],[7.25,45.95],[7.25,46.15],[6.95,46.15],[6.95,45.95]]]}');
    CREATE VIEW vale AS
    SELECT time, latitude, longitude, cosd(latitude) AS weight, tmean::float8 - 273.15 AS tmean, tmin::float8 - 273.15 AS tmin,
           tmax::float8 - 273.15 AS tmax, tp * 1000 AS tp, extract(year FROM time) AS year, extract(month FROM time) AS month
    FROM grid WHERE latitude < 46.15 AND longitude < 7.25;
    CREATE VIEW area AS
    SELECT time, year, month, sum(tmean * weight) / sum(weight) AS tmean, sum(tmin * weight) / sum(weight) AS tmin,
           sum(tmax * weight) / sum(weight) AS tmax, sum(tp * weight) / sum(weight) AS tp
    FROM vale GROUP BY 1, 2, 3;";

/// Two channels every 15 minutes in 2020, with absent rows and NULLs.
pub const PLANT: &str = "
    SELECT setseed(0.2);
    CREATE TABLE plant AS
    SELECT time, round((70 + 12 * sin(n / 90.0) + 6 * sin(n / 1100.0) + random())::numeric, 3) AS \"Boiler Temp\",
           CASE WHEN n % 977 <> 0 THEN 5 + 3 * sin(n / 31.0) + random() END AS flow
    FROM generate_series(0, 35135) AS n, LATERAL (SELECT timestamp '2020-01-01' + n * interval '15 minutes' AS time) AS t
    WHERE n NOT BETWEEN 9000 AND 9100;
    SELECT sonde.register('plant');";

fn is_same(a: &Option<String>, b: &Option<String>) -> bool {
    let number = |text: &Option<String>| text.as_ref()?.parse::<f64>().ok();
    // A `real` has seven digits, and Kelvin spends three of them before the point.
    a == b || number(a).zip(number(b)).is_some_and(|(a, b)| (a - b).abs() <= 3e-5 + 1e-6 * a.abs())
}

#[track_caller]
pub fn assert_same(ours: &Table, expected: &Table, what: &str) {
    let same = ours.len() == expected.len()
        && ours.iter().zip(expected).all(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)));
    let start = |table: &Table| format!("{} rows: {:?}", table.len(), &table[..table.len().min(6)]);
    assert!(same, "{what}\n  gave     {}\n  expected {}", start(ours), start(expected));
}

impl Db {
    pub fn connect(name: &str) -> Db {
        let host = std::env::var("PGHOST").expect("PGHOST names a server with Sonde installed: run `make test`");
        Db::connect_at(&host, name)
    }

    pub fn connect_at(host: &str, name: &str) -> Db {
        let setting = |name, default: &str| std::env::var(name).unwrap_or(default.into());
        let notices: Arc<Mutex<Vec<String>>> = Arc::default();
        let heard = notices.clone();
        let client = Config::new()
            .host(host)
            .port(setting("PGPORT", "5432").parse().expect("PGPORT is a number"))
            .user(&setting("PGUSER", "postgres"))
            .dbname(name)
            // Plain SQL is the oracle, so the feature tables must not answer it.
            .options("-c sonde.rewrite=off")
            .notice_callback(move |notice| heard.lock().unwrap().push(notice.message().into()))
            .connect(NoTls)
            .expect("the server is running");
        Db { host: host.into(), name: name.into(), client: client.into(), notices }
    }

    /// A new database, without the extension.
    pub fn empty(options: &str) -> Db {
        let name = unique("sonde_test");
        Db::connect("postgres").run(&format!("CREATE DATABASE {name} TEMPLATE template0 {options}"));
        Db::connect(&name)
    }

    pub fn with(setup: &str) -> Db {
        let db = Db::empty("");
        db.run("CREATE EXTENSION sonde");
        db.run(setup);
        db
    }

    pub fn again(&self) -> Db {
        Db::connect_at(&self.host, &self.name)
    }

    /// The rows of all the statements, as text.
    pub fn attempt(&self, sql: &str) -> Result<Table, Box<DbError>> {
        let messages = self
            .client
            .borrow_mut()
            .simple_query(sql)
            .map_err(|error| Box::new(error.as_db_error().unwrap_or_else(|| panic!("{sql}: {error}")).clone()))?;
        let row = |message| {
            if let SimpleQueryMessage::Row(row) = message {
                Some((0..row.len()).map(|at| row.get(at).map(String::from)).collect())
            } else {
                None
            }
        };
        Ok(messages.into_iter().filter_map(row).collect())
    }

    #[track_caller]
    pub fn run(&self, sql: &str) -> Table {
        match self.attempt(sql) {
            Ok(rows) => rows,
            Err(error) => panic!("{sql}\n  {error}"),
        }
    }

    /// The rows as `psql -At` prints them.
    #[track_caller]
    pub fn text(&self, sql: &str) -> String {
        let line =
            |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().join("|");
        self.run(sql).into_iter().map(line).collect::<Vec<_>>().join("\n")
    }

    #[track_caller]
    pub fn ask(&self, columns: &str, question: &str) -> String {
        self.text(&format!("SELECT {columns} FROM sonde.ask({})", quoted(question)))
    }

    /// The answer's columns equal the rows of plain SQL, and so do those of the SQL that `to_sql` gives.
    #[track_caller]
    pub fn agrees(&self, question: &str, columns: &str, sql: &str) {
        let expected = self.run(sql);
        assert!(!expected.is_empty(), "{sql} has no rows to compare");
        assert_same(&self.run(&format!("SELECT {columns} FROM sonde.ask({})", quoted(question))), &expected, question);
        let generated = self.text(&format!("SELECT sonde.to_sql({})", quoted(question)));
        assert_same(&self.run(&format!("SELECT {columns} FROM ({generated}) AS answer")), &expected, &generated);
    }

    /// The statement fails with this SQLSTATE, and its message, detail or hint has these words.
    #[track_caller]
    pub fn fails(&self, sql: &str, sqlstate: &str, words: &str) {
        let error = match self.attempt(sql) {
            Ok(rows) => panic!("{sql} gave {rows:?}"),
            Err(error) => error,
        };
        assert!(
            error.code().code() == sqlstate && error.to_string().contains(words),
            "{sql}\n  {} {error}",
            error.code().code()
        );
    }

    #[track_caller]
    pub fn refuses(&self, question: &str, sqlstate: &str, words: &str) {
        self.fails(&format!("SELECT * FROM sonde.ask({})", quoted(question)), sqlstate, words);
    }

    /// Where a table's readings come from now.
    pub fn read_from(&self, table: &str) -> String {
        self.text(&format!("SELECT read_from FROM sonde.datasets WHERE source = '{table}'::regclass"))
    }

    /// Waits for a query to say true.
    #[track_caller]
    pub fn wait_until(&self, sql: &str) {
        let is_true = |_| {
            self.text(sql) == "t" || {
                std::thread::sleep(std::time::Duration::from_millis(20));
                false
            }
        };
        assert!((0..3000).any(is_true), "never true: {sql}");
    }
}
