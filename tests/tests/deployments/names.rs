//! Names that would be SQL, JSON or markup if they were ever pasted.

use sonde_tests::{Db, quoted, unique};

const TABLE: &str = r#""Ο ""Σταθμός"" $1"."t'; DROP TABLE canary; --\""#;
const TIME: &str = r#""When ""$2""""#;
const PLACE: &str = r#"L'Île <"Ω"> & $1\"#;

fn identifier(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// A database whose tables belong to a role with an odd name, which is the current one.
fn database() -> Db {
    let role = identifier(&unique("O'Neil \"Ж\" \\"));
    let db = Db::with("CREATE TABLE canary ()");
    db.run(&format!(
        r#"CREATE ROLE {role}; CREATE SCHEMA "Ο ""Σταθμός"" $1" AUTHORIZATION {role}; SET ROLE {role};
           SET standard_conforming_strings = off; SET escape_string_warning = off"#
    ));
    db
}

fn literal(text: &str) -> String {
    format!("E{}", quoted(&text.replace('\\', r"\\")))
}

/// `ask` and `to_sql` agree with plain SQL, `explain` has that SQL, and the chart holds no markup from a name.
#[track_caller]
fn works(db: &Db, question: &str, columns: &str, sql: &str) {
    let (question, expected) = (literal(question), db.run(sql));
    let generated = db.text(&format!("SELECT sonde.to_sql({question})"));
    for from in [format!("sonde.ask({question})"), format!("({generated}) AS answer")] {
        sonde_tests::assert_same(&db.run(&format!("SELECT {columns} FROM {from}")), &expected, &from);
    }
    assert_eq!(db.text(&format!("SELECT detail FROM sonde.explain({question}) WHERE step = 'sql'")), generated);
    let chart = db.text(&format!("SELECT sonde.chart({question})"));
    assert!(chart.starts_with("<svg") && !chart.contains("<b>") && !chart.contains("<\""), "{chart}");
}

/// Runs the call that an error's hint ends with.
#[track_caller]
fn follow_hint(db: &Db, sql: &str, fill_in: (&str, &str)) {
    let error = db.attempt(sql).unwrap_err();
    let hint = error.hint().unwrap_or_else(|| panic!("{error}"));
    db.run(&hint[hint.find("SELECT").unwrap_or_else(|| panic!("{error}"))..].replace(fill_in.0, fill_in.1));
}

#[test]
fn a_grid_with_odd_names_is_registered_asked_indexed_and_hooked() {
    let (db, table) = (database(), literal(TABLE));
    let (rain, latitude, longitude) = (r#""雨 น้ำ 'a' ""b"" \""#, r#""Πλάτος'""#, r#""x y""#);
    db.run(&format!(
        r#"CREATE TABLE {TABLE} ({TIME} timestamptz, {latitude} float8, {longitude} float8, {rain} float8) PARTITION BY RANGE ({TIME});
           CREATE TABLE "Ο ""Σταθμός"" $1"."{}" PARTITION OF {TABLE} DEFAULT;
           INSERT INTO {TABLE} SELECT timestamptz '2020-01-01 00:00+00' + n * interval '1 day', y, x, n % 11 * x * 10000
           FROM generate_series(0, 730) AS n, generate_series(1, 3) AS y, generate_series(1, 3) AS x"#,
        "é'".repeat(21)
    ));
    follow_hint(
        &db,
        &format!("SELECT sonde.ask('mean rainfall', {table})"),
        (
            ");",
            &format!(
                r#", latitude_column => 'Πλάτος''', longitude_column => 'x y', variables => jsonb_build_object({}, 'precipitation'));"#,
                literal(r#"雨 น้ำ 'a' "b" \"#)
            ),
        ),
    );
    follow_hint(&db, "SELECT sonde.ask('how many days had more than 5 mm of rain')", ("", ""));
    db.run(&format!(
        "SELECT sonde.register({table}, units => jsonb_build_object({}, 'mm'));
         SELECT sonde.add_place({}, '{{\"type\":\"Point\",\"coordinates\":[2,2]}}');
         UPDATE {TABLE} SET {rain} = {rain} + 1; SELECT sonde.refresh({table}); ANALYZE {TABLE}",
        literal(r#"雨 น้ำ 'a' "b" \"#),
        literal(PLACE)
    ));
    let in_place = format!("FROM {TABLE} WHERE {latitude} = 2 AND {longitude} = 2");
    let by_year = format!("SELECT sum({rain}) {in_place} GROUP BY extract(year FROM {TIME}) ORDER BY min({TIME})");
    works(&db, "total rainfall in L'Île Ω 1 by year", "value", &by_year);
    assert!(db.ask("answer", "total rainfall in l ile o 1").contains(PLACE));
    db.same_with(&["Sonde"], &format!("SELECT {latitude}, max({rain}) FROM {TABLE} GROUP BY 1"));

    db.text(&format!("SELECT sonde.create_indexes({table}, true)")).lines().for_each(|statement| _ = db.run(statement));
    db.run(&format!("SELECT sonde.create_indexes({table})"));
    assert_eq!(
        db.text("SELECT count(*) FROM pg_index WHERE indexrelid::regclass::text LIKE '%sonde_idx%' AND indisvalid"),
        "2"
    );
    db.run(&format!(
        r#"ALTER TABLE {TABLE} RENAME {rain} TO "Ra""in"; ALTER TABLE {TABLE} DISABLE ROW LEVEL SECURITY"#
    ));
    works(&db, "total rainfall in L'Île Ω 1 by year", "value", &by_year.replace(rain, r#""Ra""in""#));
    assert_eq!(
        db.text(&format!("SELECT sonde.remove_place({}), to_regclass('public.canary')", literal(PLACE))),
        "t|canary"
    );
}

#[test]
fn series_and_channels_with_odd_names_are_told_apart() {
    let (db, table) = (database(), literal(TABLE));
    let ids = [
        "O'Hare",
        "<b>Bold</b>",
        "Łódź Fabryczna",
        "東京",
        "Москва-2",
        "القاهرة",
        "x'); DROP TABLE canary; --",
        r#"a"b\c $1"#,
    ];
    db.run(&format!(
        r#"CREATE TABLE {TABLE} AS
           SELECT date '2020-01-01' + n AS {TIME}, id AS "Site 'ID'", at + n % 3 * 0.1 AS "Στάθμη", at * 2.0 AS "Boiler ""A"" Load"
           FROM generate_series(0, 499) AS n, unnest(ARRAY[{}]) WITH ORDINALITY AS ids (id, at);
           CREATE VIEW "Ο ""Σταθμός"" $1"."V 'w'" AS TABLE {TABLE}; ANALYZE {TABLE}"#,
        ids.map(literal).join(", ")
    ));
    for source in [table, literal(r#""Ο ""Σταθμός"" $1"."V 'w'""#)] {
        db.run(&format!("SELECT sonde.register({source})"));
        let of_each = format!(r#"SELECT "Site 'ID'", avg("Στάθμη") FROM {TABLE} GROUP BY 1 ORDER BY 2 DESC"#);
        works(&db, "top 8 sites by mean Στάθμη", "label, value", &of_each);
        for id in ids {
            let sql = format!(r#"SELECT avg("Boiler ""A"" Load") FROM {TABLE} WHERE "Site 'ID'" = {}"#, literal(id));
            works(&db, &format!(r#"mean 'Boiler "A" Load' at "{id}""#), "value", &sql);
        }
        db.same_with(&[], &of_each);
        db.run(&format!("SELECT sonde.unregister({source})"));
    }
    assert_eq!(db.text("SELECT to_regclass('public.canary')"), "canary");
}
