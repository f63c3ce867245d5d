//! A refusal says what was understood and what was not, and offers a question that answers.

use postgres::error::DbError;
use sonde_tests::{Db, GRID, PLANT, quoted, unique};

const FARM: &str = "
    CREATE TABLE farm AS SELECT date '2020-01-01' + n AS day, turbine_id, n % 7 + 1.0 AS value
    FROM generate_series(0, 59) AS n, unnest('{Ridge, Shore}'::text[]) AS turbine_id;
    SELECT sonde.register('farm');";

#[track_caller]
fn refusal(db: &Db, question: &str) -> Box<DbError> {
    db.attempt(&format!("SELECT * FROM sonde.ask({})", quoted(question))).expect_err(question)
}

/// The question that is offered in place of one. It must answer.
#[track_caller]
fn offered(db: &Db, question: &str) -> String {
    let error = refusal(db, question);
    let offer = error.hint().and_then(|hint| hint.split_once("A similar question that works: "));
    let (_, similar) = offer.unwrap_or_else(|| panic!("{question}\n  {error}"));
    assert_ne!(db.ask("value", similar), "", "{similar}");
    similar.into()
}

#[test]
fn the_detail_sorts_the_phrases_and_the_hint_keeps_its_own_help() {
    let db = Db::with(&format!("{GRID}{PLANT}"));
    let understood = r#"Understood: statistic "highest", variable "temperature", location "Vale""#;
    for (question, sqlstate, detail, help) in [
        ("highest blorpish temperature in Vale", "SD001", r#". Not understood: "blorpish"."#, "A similar"),
        ("highest temperature in Vale, 29 February 2010", "SD001", r#". Not understood: "29 February 2010"."#, "Write"),
        ("highest temperature in Vale, 03/04/2010", "SD002", r#". In doubt: "03/04/2010"."#, "Write 2010-04-03"),
        ("highest temperature in Vale in mm", "SD001", r#", unit "mm". No word is unknown"#, "Use °C"),
    ] {
        let error = refusal(&db, question);
        assert_eq!(error.code().code(), sqlstate, "{error}");
        assert!(error.detail().unwrap().starts_with(&format!("{understood}{detail}")), "{error}");
        assert!(error.hint().unwrap().starts_with(help), "{error}");
    }
    let detail = r#"Understood: shape "largest", shape "spike", variable "flow". Not understood: "Zorblax"."#;
    for function in ["ask", "explain", "to_sql", "chart"] {
        db.fails(&format!("SELECT sonde.{function}('largest spike in flow in Zorblax')"), "SD003", detail);
    }
}

#[test]
fn the_offer_keeps_as_much_of_the_question_as_works() {
    let db = Db::with(&format!("{GRID}{PLANT}"));
    for (question, similar) in [
        ("Which year was the wettest in Vale, blorpily?", "Which year was the wettest in Vale?"),
        ("frost days in Vale in 2010 except blorps", "frost days in Vale in 2010"),
        ("dominant cycle of flow during zorbling", "dominant cycle of flow"),
        ("total rain in Zorblax in 2010", "total rain in Vale in 2010"),
        ("median flowq in March 2020", "median flow in March 2020"),
        ("median blorp in Vale", "median temperature in Vale"),
        (
            "zorb the lowest blorpish temperature of Vale, July 2011",
            "What was the lowest temperature in Vale in July 2011?",
        ),
        ("blorp zorb heat waves glimb Vale", "heat waves per year in Vale"),
        ("blorp", "What was the mean temperature?"),
        ("", "What was the mean temperature?"),
    ] {
        assert_eq!(offered(&db, question), similar);
    }
}

#[test]
fn the_offer_leaves_out_a_place_or_period_with_no_readings() {
    let db = Db::with(&format!("{GRID}{PLANT}"));
    assert_eq!(offered(&db, "mean temperature in Vale in 1850, blorpily"), "What was the mean temperature in Vale?");
    assert_eq!(offered(&db, "mean temperature in Peru in 2010, blorpily"), "What was the mean temperature in 2010?");
    assert_eq!(offered(&db, "mean flow in 2019, blorpily"), r#"What was the mean "flow"?"#);
}

#[test]
fn the_offer_settles_a_choice_of_table_or_series() {
    let db = Db::with(&format!("{PLANT} CREATE TABLE spare AS TABLE plant; SELECT sonde.register('spare')"));
    assert!(["mean flow in plant", "mean flow in spare"].contains(&offered(&db, "mean flow").as_str()));
    assert!(offered(&db, "blorp").starts_with(r#"What was the highest "Boiler Temp" in "#));
    let db = Db::with(FARM);
    assert_eq!(offered(&db, "highest value"), "highest value for each sensor");
    assert_eq!(offered(&db, "blorp"), r#"What was the mean "value" across all sensors?"#);
}

#[test]
fn a_long_question_is_described_only_in_part() {
    let db = Db::with(GRID);
    let question = "highest temperature in Vale, blorp, ".repeat(55);
    let error = refusal(&db, &question);
    let detail = error.detail().unwrap();
    assert!(detail.starts_with("Understood so far: ") && detail.len() < 1000, "{detail}");
    assert_eq!(offered(&db, &question), "What was the highest temperature in Vale?");
    assert_eq!(offered(&db, &"é".repeat(2000)), "What was the mean temperature?");
}

#[test]
fn nothing_is_named_that_the_caller_may_not_read() {
    let (db, role) = (Db::with(&format!("{GRID}{FARM}{PLANT}")), unique("reader"));
    db.run(&format!("CREATE ROLE {role}; GRANT SELECT (time, flow) ON plant TO {role}; SET ROLE {role}"));
    for question in ["blorp", "mean blorp", "mean flow in Zorblax", "mean Boilr"] {
        assert!(offered(&db, question).contains("flow"), "{question}");
        let said = refusal(&db, question).to_string();
        let hidden = ["Boiler", "grid", "tmean", "temperature", "farm", "Ridge"];
        assert!(hidden.iter().all(|name| !said.contains(name)), "{said}");
    }
    db.run(&format!("RESET ROLE; REVOKE ALL ON plant FROM {role}; SET ROLE {role}"));
    assert!(!refusal(&db, "blorp").to_string().contains("similar"));
}

#[test]
fn no_place_is_looked_up_for_it() {
    // Nothing answers there, so a request would stay in the listener's queue.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (db, url) = (Db::with(GRID), format!("http://{}", listener.local_addr().unwrap()));
    db.run(&format!(
        "SET sonde.wikidata_url = '{url}'; SET sonde.nominatim_url = '{url}'; SET sonde.place_lookup = on"
    ));
    // The parser stops at the date, so only a second reading would come to the name.
    let question = "mean temperature on 29 February 2010 in Zorblax";
    db.refuses(question, "SD001", r#"Not understood: "29 February 2010" and "Zorblax"."#);
    assert!(listener.accept().is_err());
}
