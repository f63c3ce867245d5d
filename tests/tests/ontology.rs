//! Concepts that are loaded as Turtle are asked for like the built-in ones. The questions are model-written.

use sonde_tests::{Db, assert_same, quoted, unique};

const STATION: &str = "
    CREATE TABLE station AS
    SELECT day::date, extract(year FROM day) AS year,
           24 - 9 * cos((extract(doy FROM day) - 20) / 58.1) + 4 * sin(extract(epoch FROM day) / 200000) + (extract(year FROM day) - 2010) / 9 AS tmax
    FROM generate_series(timestamp '2001-01-01', '2020-12-31', '1 day') AS day;
    SELECT sonde.register('station', value_columns => '{tmax}')";

const PREFIXES: &str = "@prefix : <urn:sonde:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . \
                        @prefix skos: <http://www.w3.org/2004/02/skos/core#> .";

const SCORCHER: &str = r#":scorcher a :Concept ; rdfs:label "scorcher day" ; skos:altLabel "SCD91" ;
    :variable :tmax ; :operator ">" ; :threshold 91.4 ; :unit :fahrenheit ."#;

const LOCAL_HEAT_WAVE: &str = r#":heatWave a :Concept ; rdfs:label "heat wave" ;
    :variable :tmax ; :operator ">=" ; :threshold 30 ; :unit :celsius ; :minimumDays 5 ."#;

const WAVES: &str = "How many heat waves were there?";

/// The prefixes take the first line.
fn load(turtle: &str) -> String {
    format!("SELECT sonde.load_ontology({})", quoted(&format!("{PREFIXES}\n{turtle}")))
}

#[track_caller]
fn assert_heat_wave_is(db: &Db, threshold: u32, days: u32) {
    let sql = format!(
        "SELECT count(*) FROM (
             SELECT FROM (SELECT day - row_number() OVER (ORDER BY day)::int AS run FROM station WHERE tmax >= {threshold}) AS days
             GROUP BY run HAVING count(*) >= {days}) AS waves"
    );
    db.agrees(WAVES, "value", &sql);
    let definition = db.text(&format!("SELECT detail FROM sonde.explain('{WAVES}') WHERE step = 'rule'"));
    assert!(definition.contains(&format!("at least {threshold} °C for {days} days or more")), "{definition}");
}

#[test]
fn a_new_index_is_asked_by_name_per_year_as_a_trend_and_as_a_comparison() {
    let db = Db::with(STATION);
    db.run(&load(SCORCHER));
    db.run(&load(
        r#":bake a :Concept ; rdfs:label "baking load" ; skos:altLabel "BKL" ;
           :variable :tmax ; :operator ">" ; :threshold 28 ; :unit :celsius ; :measure "degree days" ."#,
    ));
    for (names, index) in [
        (["baking load", "BKL"], "sum(greatest(tmax - 28, 0))"),
        (["scorcher days", "SCD91"], "count(*) FILTER (WHERE tmax > 33)"),
    ] {
        let years = format!("(SELECT year, {index} AS value FROM station GROUP BY year) AS years");
        for name in names {
            db.agrees(
                &format!("{name} per year"),
                "value, label",
                &format!("SELECT value, year FROM {years} ORDER BY year"),
            );
            db.agrees(&format!("trend in {name}"), "value", &format!("WITH y AS (SELECT * FROM {years}) SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY 10 * (b.value - a.value) / (b.year - a.year)) FROM y AS a JOIN y AS b ON a.year < b.year"));
            let question = format!("compare {name} in 2005 and 2015");
            assert_same(
                &db.run(&format!("SELECT value FROM sonde.ask('{question}') LIMIT 2")),
                &db.run(&format!("SELECT value FROM {years} WHERE year IN (2005, 2015) ORDER BY year")),
                &question,
            );
        }
    }
}

#[test]
fn the_bare_name_or_abbreviation_of_an_index_gives_its_value() {
    let db = Db::with(STATION);
    db.run(&load(SCORCHER));
    for (name, threshold) in [("scorcher days", 33), ("SCD91", 33), ("SU", 25)] {
        db.agrees(
            &format!("{name} in 2012"),
            "value",
            &format!("SELECT count(*) FROM station WHERE year = 2012 AND tmax > {threshold}"),
        );
    }
}

#[test]
fn an_override_holds_for_all_from_its_commit_until_a_reset() {
    let db = Db::with(STATION);
    let other = db.again();
    assert_heat_wave_is(&other, 35, 3);
    for (end, threshold, days) in [("ROLLBACK", 35, 3), ("COMMIT", 30, 5)] {
        db.run(&format!("BEGIN; {}", load(LOCAL_HEAT_WAVE)));
        assert_heat_wave_is(&db, 30, 5);
        assert_heat_wave_is(&other, 35, 3);
        db.run(end);
        assert_heat_wave_is(&db, threshold, days);
        assert_heat_wave_is(&other, threshold, days);
    }
    db.run(&load(&LOCAL_HEAT_WAVE.replace("30", "34")));
    assert_heat_wave_is(&other, 34, 5);
    assert_heat_wave_is(&Db::with(STATION), 35, 3);
    db.run(&format!("{}; SELECT sonde.reset_ontology()", load(SCORCHER)));
    assert_heat_wave_is(&other, 35, 3);
    other.refuses("scorcher days in 2012", "SD001", "scorcher");
}

#[test]
fn an_error_gives_its_line_and_nothing_is_kept() {
    let db = Db::with(STATION);
    for (right, wrong, words) in [
        (":tmax", ":nothing", "line 5 of the ontology: :nothing is not a :Variable"),
        (":fahrenheit", ":metre", "line 5 of the ontology: :metre is not a unit of temperature"),
        ("91.4", "\"hot\"", "line 5 of the ontology: \"hot\" is not a number"),
        ("\">\"", "\"~\"", "line 5 of the ontology"),
        (":threshold", ":treshold", "line 5 of the ontology"),
        (":threshold", ":bootstrap \"maybe\" ; :threshold", ":bootstrap must be true or false"),
        ("rdfs:label", "; , rdfs:label", "line 4 of the ontology"),
        (":variable :tmax ;", "", "line 4 of the ontology: :scorcher has no :variable"),
    ] {
        db.fails(&load(&format!("{LOCAL_HEAT_WAVE}\n{}", SCORCHER.replace(right, wrong))), "22023", words);
    }
    assert_heat_wave_is(&db, 35, 3);
}

#[test]
fn only_the_owner_of_the_database_changes_it() {
    let (db, role) = (Db::with(STATION), unique("keeper"));
    db.run(&format!("CREATE ROLE {role}; ALTER TABLE station OWNER TO {role}; SET ROLE {role}"));
    let changes = [load(LOCAL_HEAT_WAVE), "SELECT sonde.reset_ontology()".into()];
    changes.iter().for_each(|change| db.fails(change, "42501", "must own the database"));
    db.fails("DELETE FROM sonde.ontologies", "42501", "permission denied");
    db.run(&format!("RESET ROLE; ALTER DATABASE {} OWNER TO {role}; SET ROLE {role}; {}", db.name, changes[0]));
    db.run("SET default_transaction_read_only = on");
    changes.iter().for_each(|change| db.fails(change, "25006", "read-only"));
    assert_heat_wave_is(&db, 30, 5);
}
