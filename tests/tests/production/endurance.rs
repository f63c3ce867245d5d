//! One connection that lives for long. The questions are model-written.

use sonde_tests::{Db, GRID, PLANT, quoted};

/// No two are alike, so every cache fills and has to let go.
fn statement(turn: usize) -> String {
    let (year, number) = (2009 + turn % 4, turn as f64 / 1000.0);
    let question = match turn % 10 {
        0 => format!("mean temperature in Vale in {year} on days above {number} degrees"),
        1 => format!("How many days were above {number} °C in {year}, per month?"),
        2 => format!("longest period with flow above {number} in March 2020"),
        3 => format!("total rain within {} km of 46.1N 7.1E in {year}", 10.0 + number),
        4 => format!("trend of days below {number} °C in Vale"),
        5 => format!("largest spike in flow on 2020-05-{:02}", 1 + turn % 31),
        6 => format!("mean temperature in Nowhere{turn}"),
        7 => format!("mean temperature in Vale in {}", 1000 + turn % 900),
        8 => format!("highest flow per minute above {number} in June 2020"),
        _ => format!("Compare the days above {number} °C of 2009 and 2012 in Vale"),
    };
    let function = ["ask", "ask", "ask", "ask", "explain", "to_sql", "chart"][turn % 7];
    format!("SELECT count(*) FROM sonde.{function}({})", quoted(&question))
}

/// In kB. Unlike PostgreSQL's own accounts, this has Rust's memory in it too.
fn private_memory(db: &Db) -> i64 {
    db.text(r"SELECT substring(pg_read_file('/proc/self/status') FROM 'RssAnon:\s*(\d+)')").parse().unwrap()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn ten_thousand_questions_leak_nothing() {
    for begin in ["", "BEGIN"] {
        let db = Db::with(&format!("{GRID} {PLANT}")).again();
        db.run(&format!("SET client_min_messages = warning; {begin}"));
        let answers = |turn: &usize| match db.attempt(&statement(*turn)) {
            Ok(_) => true,
            Err(error) => {
                assert!(error.code().code().starts_with("SD"), "{}: {error}", statement(*turn));
                db.run(if begin.is_empty() { "" } else { "ROLLBACK TO clean" });
                false
            }
        };
        db.run(if begin.is_empty() { "" } else { "SAVEPOINT clean" });
        // It takes about so many for the caches to fill.
        let (first, count) = (3000, if begin.is_empty() { 10_000 } else { 2000 });
        (0..first).for_each(|turn| _ = answers(&turn));
        let before = private_memory(&db);
        let answered = (first..first + count).filter(answers).count();
        let grown = private_memory(&db) - before;
        println!("{answered} of {count} answered; {before} kB before them, then {grown} kB more");
        assert!(answered > count / 2 && answered < count);
        assert!(grown < 1024, "it grew by {grown} kB");
    }
}
