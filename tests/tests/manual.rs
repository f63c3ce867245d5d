//! The README and the docs say what is so: their SQL runs and gives what they show, and their example questions are
//! understood. `pages.rs` says how a page marks those.

#[path = "manual/pages.rs"]
mod pages;
#[allow(dead_code)]
#[path = "model/script.rs"]
mod script;
#[path = "manual/statements.rs"]
mod statements;

use pages::Page;
use sonde_tests::server::Server;
use sonde_tests::{Db, quoted};
use statements::Statement;

/// A page may name a service, which a test must not reach. A session's own settings win over the server's.
const NO_SERVICES: &str = "SET sonde.place_lookup = off; SET sonde.model_url = ''; SET sonde.model_key_file = ''; SET sonde.embeddings_url = ''";
/// What BI tools fill in.
const PLACEHOLDERS: [&str; 2] = ["{{question}}", "${question:sqlstring}"];
/// Examples that lean on their surroundings, and what they stand for.
const ELLIPSES: [(&str, &str); 2] = [
    ("of more than 5", "spikes in flow of more than 5"),
    ("longer than 2 hours", "spikes in flow longer than 2 hours"),
];

fn printed(db: &Db, sql: &str) -> Result<Vec<String>, Vec<String>> {
    let line =
        |row: Vec<Option<String>>| row.into_iter().map(Option::unwrap_or_default).collect::<Vec<_>>().join(" | ");
    db.attempt(sql).map(|rows| rows.into_iter().map(line).collect()).map_err(|error| {
        let parts = [("ERROR", Some(error.message())), ("DETAIL", error.detail()), ("HINT", error.hint())];
        parts.into_iter().filter_map(|(name, text)| Some(format!("{name}:  {}", text?))).collect()
    })
}

fn is_as_shown(lines: &[String], shown: &[String]) -> bool {
    let fits = |(line, shown): (&String, &String)| match shown.trim().strip_suffix("...") {
        Some(start) => line.trim().starts_with(start),
        None => line.trim() == shown.trim(),
    };
    lines.len() == shown.len() && lines.iter().zip(shown).all(fits)
}

/// What is wrong with a statement, if anything.
fn fault(db: &Db, Statement { sql, shown }: &Statement) -> Option<String> {
    let sql = PLACEHOLDERS.iter().fold(sql.clone(), |sql, name| sql.replace(name, "'mean flow'"));
    let needs_model = sql.contains("sonde.learn(");
    if needs_model {
        let model = script::Server::start();
        model.says(&script::sql(
            "SELECT 44.8 AS value, date '2007-06-26' AS starts FROM public.synthetic_weather LIMIT 1",
        ));
        model.serve(db);
    }
    let outcome = printed(db, &sql);
    if needs_model {
        db.run(NO_SERVICES);
    }
    match outcome {
        Ok(_) if shown.is_empty() => None,
        Ok(lines) | Err(lines) => {
            (!is_as_shown(&lines, shown)).then(|| format!("{sql}\n  gave:\n{}", lines.join("\n")))
        }
    }
}

/// Runs a page from top to bottom, in a new database called `climate`.
fn faults(server: &Server, page: &Page) -> Vec<String> {
    let template = if page.starts_empty() { "template0" } else { "fixtures" };
    let admin = server.connect();
    admin.run(&format!("CREATE DATABASE climate TEMPLATE {template} STRATEGY file_copy"));
    let db = Db::connect_at(server.host(), "climate");
    db.run(&format!("LOAD 'sonde'; SET sonde.rewrite = on; {NO_SERVICES}"));
    let run = |mut statement: Statement| {
        if !page.starts_empty() {
            statement.sql = statement.sql.replace("CREATE EXTENSION sonde", "CREATE EXTENSION IF NOT EXISTS sonde");
        }
        fault(&db, &statement).map(|fault| format!("{}: {fault}", page.name))
    };
    let faults = page.statements().into_iter().filter_map(run).collect();
    admin.run("DROP DATABASE climate WITH (FORCE)");
    admin.run("ALTER SYSTEM RESET ALL");
    admin.run("SELECT pg_reload_conf()");
    for role in admin.text("SELECT oid::regrole FROM pg_roles WHERE rolname !~ '^(pg_|postgres$|analyst$)'").lines() {
        admin.run(&format!("DROP ROLE {role}"));
    }
    faults
}

#[test]
fn the_sql_runs_and_gives_what_is_shown() {
    // Pages change the server's settings and roles.
    let server = Server::started("");
    server.connect().run("CREATE DATABASE fixtures");
    let fixtures = [include_str!("../../demo/data.sql"), include_str!("manual/tables.sql")].concat();
    Db::connect_at(server.host(), "fixtures").run(&fixtures);
    let pages: Vec<Page> = pages::all().into_iter().filter(|page| !page.statements().is_empty()).collect();
    assert!(pages.iter().flat_map(Page::statements).any(|statement| !statement.shown.is_empty()));
    let faults: Vec<String> = pages.iter().flat_map(|page| faults(&server, page)).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn the_example_questions_are_understood() {
    let (db, pages) = (Db::with(include_str!("manual/subjects.sql")), pages::all());
    let questions: Vec<_> = pages.iter().flat_map(|page| page.questions().map(|text| (&page.name, text))).collect();
    assert!(questions.len() > 50, "only {} were found", questions.len());
    let fault = |(page, question): (&String, &str)| {
        let question = ELLIPSES.iter().find(|(short, _)| *short == question).map_or(question, |(_, whole)| whole);
        let error = db.attempt(&format!("SELECT FROM sonde.explain({})", quoted(question))).err()?;
        Some(format!("{page}: {question}\n  {}", error.message()))
    };
    let faults: Vec<String> = questions.into_iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
