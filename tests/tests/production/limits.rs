//! Each stated limit lets through what is below it, and refuses what is past it.

use sonde_tests::{Db, GRID, quoted};

#[test]
fn a_question_may_be_only_so_long() {
    let db = Db::with(GRID);
    let padded = |length| format!("SELECT value FROM sonde.ask(rpad('highest temperature', {length}))");
    assert_eq!(db.text(&padded(2000)), db.ask("value", "highest temperature"));
    db.fails(&padded(2001), "SD005", "2000 characters");
}

#[test]
fn conditions_may_nest_only_so_deep() {
    let db = Db::with(GRID);
    let days = |count: usize| {
        let conditions: Vec<String> =
            (0..count).map(|n| format!("{} above {}", ["tmax", "tmin"][n % 2], 12 - n as i32)).collect();
        format!("number of days with {}", conditions.join(" and "))
    };
    assert_eq!(db.ask("value", &days(20)), db.ask("value", &days(2)));
    db.refuses(&days(25), "SD005", "24 conditions");
}

#[test]
fn an_outline_may_be_only_so_large_and_so_deep() {
    let db = Db::with(GRID);
    let ring = |corners: usize| {
        format!(
            "SELECT sonde.add_place('Ring', format('{{\"type\": \"Polygon\", \"coordinates\": [[%s]]}}',
                string_agg(format('[%s, %s]', (7.1 + 0.07 * cos(angle))::real, (46.1 + 0.07 * sin(angle))::real), ','))::jsonb)
             FROM (SELECT 2 * pi() * (n % {corners}) / {corners} AS angle FROM generate_series(0, {corners}) AS n) AS corners"
        )
    };
    db.run(&ring(20_000));
    assert_eq!(db.text("SELECT count(*) FROM sonde.place_cells('Ring', 'grid')"), "1");
    let points = r#"'{"type": "MultiPoint", "coordinates": [' || repeat('[7,46],', 2000000) || '[7,46]]}'"#;
    db.fails(&format!("SELECT sonde.add_place('Swarm', ({points})::jsonb)"), "SD005", "2000000 vertices");
    let nested = |depth| {
        let (open, point) =
            (r#"{"type": "GeometryCollection", "geometries": ["#, r#"{"type": "Point", "coordinates": [7, 46]}"#);
        format!("SELECT sonde.add_place('Nest', '{}{point}{}')", open.repeat(depth), "]}".repeat(depth))
    };
    db.run(&nested(60));
    db.fails(&nested(70), "SD005", "nests");
}

#[test]
fn ontologies_may_be_only_so_large_together() {
    let db = Db::with(GRID);
    let load = |from: usize| {
        format!(
            r#"SELECT sonde.load_ontology(string_agg(format(':c%s a :Concept ; rdfs:label "zq%1$s day" ; rdfs:comment "%s" ;
                   :variable :tmax ; :operator ">" ; :threshold 25 .', n, repeat('x', 400)), E'\n')) FROM generate_series({from}, {from} + 4999) AS n"#
        )
    };
    db.run(&load(0));
    db.fails(&load(5000), "SD005", "4 MiB");
    assert_eq!(db.ask("value", "number of zq4999 days"), db.ask("value", "number of summer days"));
}

#[test]
fn an_array_may_be_only_so_long() {
    let db = Db::with("");
    let long = "array_fill(NULL::float8, ARRAY[30000001])";
    for call in [
        "detect_period(@)",
        "detect_changepoints(@)",
        "calc_trend_slope(@)",
        "find_best_match(@, '{1,2}')",
        "calc_correlation(@, '{1}')",
    ] {
        db.fails(&format!("SELECT * FROM sonde.{}", call.replace('@', long)), "SD005", "30000000 values");
    }
}

const FLEET: &str = "
    CREATE TABLE fleet AS SELECT timestamp '2020-01-01' + n * interval '1 hour' AS at, id AS sensor_id, (n * id % 97)::float8 AS x
    FROM generate_series(0, 9999) AS n, generate_series(1, 101) AS id;
    SELECT sonde.register('fleet')";

#[test]
fn a_question_may_take_only_so_many_rows_and_so_much_memory() {
    let db = Db::with(FLEET);
    let rows = "hourly mean x for each sensor";
    db.refuses(rows, "SD005", "1000000 rows");
    db.fails(&db.text(&format!("SELECT sonde.to_sql({})", quoted(rows))), "SD005", "1000000 rows");
    assert_eq!(db.ask("count(*)", &format!("{rows} on 2020-03-01")), (24 * 101).to_string());

    // The rows on the way to an answer may be more.
    db.run("CREATE TABLE twins AS SELECT timestamp '2020-01-01' + row_number() OVER () * interval '1 second' AS at, x AS a, x::int % 31 AS b FROM fleet;
            SELECT sonde.register('twins')");
    db.agrees("correlation of \"a\" and \"b\"", "value", "SELECT corr(a, b) FROM twins");

    db.run("SET sonde.max_memory = '2MB'");
    // One series at a time is held.
    assert_eq!(db.ask("count(*)", "median x for each sensor"), "101");
    db.refuses("median x", "SD005", "sonde.max_memory");
    db.agrees("mean x at sensor 7", "value", "SELECT avg(x) FROM fleet WHERE sensor_id = 7");
    // Neither the hook nor a writer is held to it.
    let median = "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY x) FROM fleet";
    assert_eq!(db.hooked(|| db.text(median)), db.text(median));
    db.run("UPDATE fleet SET x = x + 1 WHERE sensor_id < 40; RESET sonde.max_memory");
    db.agrees("median x", "value", median);
}
