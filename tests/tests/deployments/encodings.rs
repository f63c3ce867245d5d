//! Databases that are not UTF-8. The client is, so PostgreSQL converts what the tests send and receive.

use sonde_tests::{Db, GRID, quoted};

use crate::answers_from_features;

fn database(encoding: &str) -> Db {
    let db = Db::empty(&format!("ENCODING '{encoding}' LOCALE 'C'"));
    db.run("CREATE EXTENSION sonde");
    db
}

/// Every way to put a question works, and the answer's value is this.
#[track_caller]
fn gives(db: &Db, question: &str, sql: &str) {
    db.agrees(question, "value", sql);
    assert!(db.text(&format!("SELECT sonde.chart({})", quoted(question))).contains("</svg>"));
    assert!(db.text(&format!("SELECT detail FROM sonde.explain({})", quoted(question))).contains("sonde.windows"));
}

#[test]
fn units_and_towns_are_spelt_as_the_encoding_can() {
    for (encoding, id, celsius, radiation, town) in [
        ("LATIN1", "Zürich", "°C", "W/m²", "Lódz"),
        ("SQL_ASCII", "Αθήνα", "°C", "W/m²", "Łódź"),
        ("EUC_JP", "東京", "°C", "W/m2", "Łódź"),
        ("ISO_8859_5", "Москва", "degC", "W/m2", "Lodz"),
    ] {
        let db = database(encoding);
        db.run(GRID);
        answers_from_features(&db);
        assert_eq!(db.ask("unit", "mean temperature in Vale"), celsius, "{encoding}");
        gives(
            &db,
            &format!("how many days had a mean temperature above 20 {celsius} at 46.0N, 7.0E"),
            "SELECT count(*) FROM vale WHERE tmean > 20 AND latitude < 46.05 AND longitude < 7.05",
        );
        let drawn = db.text(
            "SELECT sonde.sparkline(readings, starts, until) FROM sonde.windows WHERE starts > '2009-01-01' LIMIT 1",
        );
        assert!(drawn.contains(if encoding == "SQL_ASCII" { ['▁', '█'] } else { ['_', '#'] }), "{encoding}: {drawn}");

        db.run(&format!(
            "SELECT sonde.unregister('grid');
             CREATE TABLE sun AS
             SELECT date '2020-01-01' + n AS day, station, lat, lon, 200.0 + n + lat AS ssrd, 10.0 + n % 9 AS tmean
             FROM generate_series(0, 59) AS n, (VALUES ('{id}', 47.4, 8.5), ('other', 51.77, 19.47)) AS stations (station, lat, lon);
             SELECT sonde.register('sun', units => '{{\"ssrd\": \"W m-2\", \"tmean\": \"celsius\"}}');
             INSERT INTO sun VALUES ('2020-03-01', '{id}', 47.4, 8.5, 1, 30)"
        ));
        assert_eq!(db.text("SELECT string_agg(unit, ' ') FROM sonde.columns('sun')"), format!("{radiation} {celsius}"));
        gives(&db, &format!("mean temperature at {id}"), "SELECT avg(tmean) FROM sun WHERE station <> 'other'");
        gives(&db, "mean ssrd in Lodz in W/m2", "SELECT avg(ssrd) FROM sun WHERE station = 'other'");
        // A name that is misspelt is answered with the gazetteer's spelling.
        assert!(db.ask("answer", "mean temperature in Lodzz").contains(town), "{encoding}");
        assert_eq!(db.ask("label", "which station had the highest temperature"), id);
        gives(&db, "mean temperature in Lodzz", "SELECT avg(tmean) FROM sun WHERE station = 'other'");

        // Errors keep their SQLSTATE on the way out of the queries that Sonde runs.
        db.run(&format!(
            "CREATE VIEW broken AS SELECT day, (tmean || coalesce(current_setting('test.suffix', true), ''))::float8 AS flow FROM sun WHERE station = 'other';
             SELECT sonde.register('broken'); SET test.suffix = '{id}'"
        ));
        db.refuses("mean flow", "22P02", "invalid input syntax");
        db.run(&format!(
            r#"CREATE OR REPLACE VIEW broken AS SELECT day, cardinality(sonde.series_in('{{"added": "{id}"}}', 'sun', 'tmean'))::float8 AS flow FROM sun"#
        ));
        db.refuses("mean flow", "SD003", id);
    }
}

#[test]
fn bytes_that_unicode_lacks_neither_stop_a_write_nor_merge_two_series() {
    // Latin-1 that was never converted; codes that stand for nothing; and two codes for one character.
    for (encoding, ids) in [
        ("SQL_ASCII", [r"M\374hle", r"M\344hle"]),
        ("WIN1252", [r"a\201", r"a\215"]),
        ("EUC_JP", [r"\242\342", r"\255\360"]),
    ] {
        let db = database(encoding);
        db.run("CREATE TABLE t (time timestamp, site text, flow float8); SELECT sonde.register('t')");
        for (at, id) in ids.iter().enumerate() {
            db.run(&format!(
                "INSERT INTO t SELECT timestamp '2020-01-01' + n * interval '1 hour', convert_from('{id}', '{encoding}'), {at} + n % 5
                 FROM generate_series(0, 2999) AS n"
            ));
        }
        db.run("SELECT sonde.refresh(); ANALYZE t");
        let plain = "SELECT md5(site), avg(flow) FROM t GROUP BY site ORDER BY 2";
        let answer = "SELECT md5(label), value FROM sonde.ask('mean flow of each site') ORDER BY 2";
        assert_eq!(db.run(answer), db.run(plain), "{encoding}");
        db.same_with(&["Sonde"], plain);
    }
}
