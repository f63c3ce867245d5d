//! Plans, SQL, repairs and giving up.

use serde_json::{Value, json};
use sonde_tests::{GRID, PLANT, assert_same, quoted, unique};

use crate::script::*;

fn threshold(comparison: &str, value: f64) -> Value {
    json!({"comparison": comparison, "value": value})
}

fn dates(first: &str, last: &str) -> Value {
    json!([{"dates": {"first": first, "last": last}}])
}

#[test]
fn the_parser_goes_first_and_the_model_needs_a_setting_and_a_grant() {
    let (server, db) = Server::with(SMALL);
    assert_eq!(db.ask("value", "mean temperature in Vale"), "15");
    db.refuses("mean temperature in 1990", "SD004", "no readings");
    db.again().refuses(QUESTION, "SD001", "toasty");
    db.again().fails(&format!("SET sonde.force_model = on; {}", asking(QUESTION)), "SD006", "no model is configured");

    let reader = unique("reader");
    db.run(&format!("CREATE ROLE {reader}; GRANT SELECT ON grid TO {reader}; SET ROLE {reader}"));
    db.refuses(QUESTION, "SD001", "toasty");
    db.fails(&format!("SET sonde.force_model = on; {}", asking(QUESTION)), "42501", "GRANT EXECUTE");
    for setting in ["model_url", "model", "model_key_file", "embeddings_url", "embeddings_key_file"] {
        db.fails(&format!("SET sonde.{setting} = 'x'"), "42501", setting);
        db.fails(&format!("SHOW sonde.{setting}"), "42501", setting);
    }
    db.fails("SET sonde.model_summaries = on", "42501", "model_summaries");
    assert_eq!(server.heard().len(), 0);

    db.run(&format!("RESET ROLE; GRANT EXECUTE ON FUNCTION sonde.use_model() TO {reader}; SET ROLE {reader}"));
    server.says(&mean_in_vale());
    assert_eq!(db.ask("value", QUESTION), "15");
    db.run("SET sonde.force_model = on");
    server.says(&mean_in_vale());
    assert_eq!(db.ask("value, detail->>'model'", "mean temperature in Vale"), "15|plan");
    assert!(db.notices.lock().unwrap().last().unwrap().starts_with("read by a language model: mean"));
    assert_eq!(server.heard().len(), 2);
}

#[test]
fn a_plan_gives_what_the_parser_gives() {
    let (server, db) = Server::with(&format!("{GRID} {PLANT} {TERRAIN}"));
    db.run("UPDATE plant SET flow = 90 WHERE time = '2020-06-01'");
    let (vale, area) = (|| json!({"in_place": "p1"}), json!({"area_mean": {"weighted": true}}));
    let summary = |statistic: &str, per: &str| measure(json!({"summary": statistic}), per);
    let (mean, count) = (|| summary("mean", "whole"), || measure(json!("count"), "whole"));
    let top = |order: &str| measure(json!({"top": {"order": order, "limit": 1}}), "whole");
    let keep = |comparison, value| json!({"keep": threshold(comparison, value)});
    let years = |first: u32, last: u32| dates(&format!("{first}-01-01"), &format!("{last}-12-31"));
    let during = |first, last| json!({"during": years(first, last)});
    let flow = || json!({"read": {"table": "plant", "column": "flow", "unit": null}});
    let frost_and_rain =
        |join: &str| vec![read("tmin"), keep("below", 0.0), read("tp"), keep("at_least", 1.0), json!(join), count()];
    let fahrenheit = json!({"read": {"table": "grid", "column": "tmean", "unit": "°F"}});
    let longest = json!({"spells": {"least_days": 0, "report": "longest"}});
    let wettest = json!({"best_windows": {"days": 5, "limit": 1, "order": "highest", "statistic": "total"}});
    let beyond =
        json!({"base": years(2009, 2012), "bootstrap": false, "fraction": 0.9, "high": true, "window_days": 0});
    let spikes = json!({"pattern": {"event": "spike"}, "conditions": [], "figure": null, "by": by("whole")});
    let high_up = json!({"at_elevation": {"table": "elevation", "threshold": threshold("above", 1000.0)}});
    let forests = json!({"dominated_by": {"table": "land_cover", "class": "forests", "negated": false}});
    let cover = json!({"land_cover": {"table": "land_cover", "level": 3, "class": null, "each_series": false}});
    let heights = json!({"elevation": {"table": "elevation", "statistic": "max"}});
    let highest = json!({"rank": {"by": by("whole"), "limit": 1, "order": "highest"}});
    let averaged = json!({"aggregate": {"by": by("whole"), "statistic": {"summary": "mean"}}});
    let yearly = |step: Value| vec![read("tmean"), summary("mean", "year"), step];
    let cases = [
        (
            "mean temperature in Vale in 2010 except weekends, in Fahrenheit",
            vec![fahrenheit, during(2010, 2010), vale(), json!({"except": [{"weekdays": [6, 7]}]}), mean()],
        ),
        ("total rain in Vale in each year", vec![read("tp"), vale(), summary("total", "year")]),
        ("average annual rain", vec![read("tp"), summary("total", "year"), json!("complete"), averaged]),
        ("highest temperature at 46.1N 7.2E", vec![read("tmax"), json!({"in_place": "46.1N 7.2E"}), top("highest")]),
        ("longest dry spell in Vale", vec![read("tp"), vale(), area, keep("below", 1.0), measure(longest, "whole")]),
        ("wettest 5-day period in Vale", vec![read("tp"), vale(), measure(wettest, "whole")]),
        ("how many days had tmin below 0 and rain of at least 1 mm", frost_and_rain("mask")),
        ("how many days had tmin below 0 or rain of at least 1 mm", frost_and_rain("either")),
        (
            "how many days had tmax above the 90th percentile in 2012",
            vec![read("tmax"), json!({"beyond": beyond}), during(2012, 2012), count()],
        ),
        ("mean daily temperature range", vec![read("tmax"), read("tmin"), json!("minus"), mean()]),
        (
            "heating degree days in each year",
            vec![read("tmean"), json!({"excess": threshold("below", 18.0)}), summary("total", "year")],
        ),
        (
            "growing season length in each year",
            vec![read("tmean"), measure(json!({"growing_season": {"days": 6, "threshold": 5}}), "year")],
        ),
        ("mean temperature in each season", vec![read("tmean"), summary("mean", "season")]),
        ("trend of mean temperature", yearly(json!({"trend": {"least_squares": false}}))),
        (
            "where does 2010 rank among the warmest years",
            yearly(json!({"position": {"date": "2010-06-01", "order": "highest"}})),
        ),
        (
            "change in annual mean temperature from the year before",
            yearly(json!({"change": {"lag": "year", "relative": false}})),
        ),
        (
            "temperature anomaly in 2012 against 2009-2011",
            vec![
                read("tmean"),
                during(2012, 2012),
                mean(),
                read("tmean"),
                during(2009, 2011),
                mean(),
                json!({"anomaly": {"relative": false}}),
            ],
        ),
        (
            "correlation between tmax and rain",
            vec![
                read("tmax"),
                summary("mean", "day"),
                read("tp"),
                summary("mean", "day"),
                json!({"correlation": {"by": by("whole")}}),
            ],
        ),
        ("mean temperature above 1000 m", vec![read("tmean"), high_up, mean()]),
        ("mean temperature in cells dominated by forest", vec![read("tmean"), forests, mean()]),
        (
            "mean temperature at the highest point",
            vec![read("tmean"), json!({"at_summit": {"table": "elevation", "high": true}}), mean()],
        ),
        ("highest point", vec![read("tmean"), heights, highest]),
        ("land cover of Vale", vec![read("tmean"), vale(), cover]),
        ("highest daily mean flow", vec![flow(), json!({"daily": "mean"}), top("highest")]),
        (
            "mean flow between 08:00 and 17:00",
            vec![flow(), json!({"during": [{"hours": {"from": 8, "until": 17.25}}]}), mean()],
        ),
        (
            "first time flow rose above 8.5",
            vec![flow(), json!({"crossings": threshold("above", 8.5)}), top("earliest")],
        ),
        ("how many spikes did flow have", vec![flow(), json!({"shapes": spikes})]),
    ];
    let parser = db.again();
    db.run("SET sonde.force_model = on");
    for (question, pipeline) in cases {
        server.says(&plan(json!(pipeline))).says(&plan(json!(pipeline)));
        db.agrees(question, "value", &format!("VALUES ({})", parser.ask("value", question).replace('\n', "), (")));
    }
}

#[test]
fn every_worked_example_runs() {
    let (server, db) = Server::with(&format!("{GRID} {PLANT} {TERRAIN} ALTER TABLE grid RENAME TO weather"));
    let examples: Vec<Value> = serde_json::from_str(include_str!("../../../crates/model/src/examples.json")).unwrap();
    db.run("UPDATE plant SET flow = 90 WHERE time = '2020-06-01'; SET sonde.force_model = on");
    for example in examples.iter().filter(|example| example["reply"]["then"].get("refusal").is_none()) {
        server.sends(completion(&example["reply"].to_string(), "stop"));
        let question = example["question"].as_str().unwrap();
        assert_ne!(db.ask("count(value)", question), "0", "{question}");
    }
}

#[test]
fn sql_gets_places_and_the_columns_of_an_answer() {
    let (server, db) = Server::with(SMALL);
    let select = sql("SELECT max AS value, '°C' AS unit, longitude FROM sonde.features
        WHERE source = 'public.grid'::regclass AND variable = 'tmean' AND scale = 'year'
          AND series_key = ANY (sonde.series_in((TABLE p1), 'public.grid'::regclass, 'tmean')) ORDER BY 1 DESC -- $1\n;");
    server.says(&select).says(&select).says(&select);
    db.agrees(QUESTION, "value, longitude, starts", "VALUES (20, 7.1, NULL), (10, 7, NULL)");
    assert!(db.ask("answer, detail", QUESTION).starts_with(r#"20 °C (from a language model)|{"model": "sql"}"#));
}

#[test]
fn failures_go_back_to_the_model_and_the_transaction_survives() {
    let (server, db) = Server::with(SMALL);
    let script = || {
        server.says(&plan(json!([read("tmeen"), measure(json!("count"), "whole")])));
        server.says(&sql("SELECT 1 / (tmean - 10) AS value FROM public.grid"));
        server.says(&sql("SELECT tmean AS value FROM public.grid WHERE tmean > 99")).says(&mean_in_vale());
    };
    script();
    db.run("BEGIN; INSERT INTO payroll VALUES (1); SET LOCAL search_path = public, pg_catalog");
    assert_eq!(db.ask("value", QUESTION), "15");
    assert_eq!(
        db.text("SHOW search_path; INSERT INTO payroll VALUES (2); COMMIT; SELECT count(*) FROM payroll"),
        "public, pg_catalog\n3"
    );
    let heard = server.heard();
    for (request, words) in heard[1..].iter().zip(["Did you mean", "division_by_zero", "no rows"]) {
        assert!(request.last_message().contains(words), "{}", request.last_message());
    }
    assert_eq!(heard[3].body["messages"].as_array().unwrap().len(), 8);

    script();
    let explained = db.text(&format!("SELECT step, detail FROM sonde.explain({})", quoted(QUESTION)));
    for words in [
        "parser|",
        "attempt 1 steps|think; answer",
        "attempt 2 outcome|failed: division by zero",
        "attempt 3 outcome|gave 0 rows",
        "attempt 4 outcome|gave 1 row\n",
        "\nplan|",
        "\nsql|",
    ] {
        assert!(explained.contains(words), "{words} is not in {explained}");
    }

    server.says(&mean_in_vale());
    assert_eq!(
        db.text(&format!(
            "BEGIN READ ONLY; SELECT value FROM sonde.ask({}); SELECT pg_current_xact_id_if_assigned(); COMMIT",
            quoted(QUESTION)
        )),
        "15\n"
    );
}

#[test]
fn it_gives_up_after_three_repairs() {
    let (server, db) = Server::with(SMALL);
    server.insists(&sql("SELEKT"));
    db.refuses(QUESTION, "SD006", "Attempt 4 failed: syntax error");
    assert_eq!(server.heard().len(), 4);
    server.insists(&sql("SELEKT"));
    assert!(
        db.text(&format!("SELECT detail FROM sonde.explain({}) WHERE step = 'error'", quoted(QUESTION)))
            .starts_with("SD006")
    );

    let refusal = json!({"refusal": "No forecasts."});
    server.says(&refusal);
    db.refuses(QUESTION, "SD001", "Not understood: \"toasty\".\nAttempt 1 declined: No forecasts.");
    server.says(&plan(json!([read("tmean"), {"during": dates("1990-01-01", "1990-12-31")}, measure(json!({"summary": "mean"}), "whole")]))).says(&refusal);
    db.refuses(QUESTION, "SD004", "covers 2020-01-01 to 2020-01-10");

    let nothing = sql("SELECT tmean AS value FROM public.grid WHERE tmean > 99");
    server.heard();
    server.says(&nothing).says(&nothing);
    assert_eq!(db.ask("count(*)", QUESTION), "0");
    assert_eq!(server.heard().len(), 2);
}

#[test]
fn senseless_plans_are_refused() {
    let (server, db) = Server::with(SMALL);
    let mean = measure(json!({"summary": "mean"}), "whole");
    let spells = measure(json!({"spells": {"least_days": 1, "report": "count"}}), "whole");
    let fahrenheit = json!({"read": {"table": "grid", "column": "tmean", "unit": "°F"}});
    for (answer, words) in [
        (plan(json!([])), "the pipeline is empty"),
        (plan(json!([read("tmean"), {"during": [{"hours": {"from": 8, "until": 9}}]}, mean])), "more frequent"),
        (plan(json!([read("tmean"), fahrenheit, "either", mean])), "can only be counted"),
        (plan(json!([mean])), "step 1: it takes a series"),
        (plan(json!([read("tmean")])), "left over"),
        (plan(json!([read("tmean"), measure(json!({"summary": "total"}), "whole")])), "do not add up"),
        (plan(json!([read("tmean"), {"keep": threshold("above", 1.0)}, spells])), "area_mean before keep"),
        (plan(json!([read("tmean"), mean, {"trend": {"least_squares": false}}])), "rows per year"),
        (plan(json!([read("tmean"), {"during": dates("2020-02-30", "2020-03-01")}, mean])), "is not a date"),
        (plan(json!([{"read": {"table": "grid", "column": "tmean", "unit": "mm"}}, mean])), "unit of length"),
        (
            plan(json!([{"read": {"table": "public.payroll", "column": "salary", "unit": null}}, mean])),
            "there is no table",
        ),
        (
            plan(json!([{"read": {"table": "grid", "column": "tmean", "unit": null, "conversion": 2}}, mean])),
            "unknown field",
        ),
        (json!({"plan": {"pipeline": [read("tmean"), mean], "relation": "ratio"}}), "exactly two sides"),
    ] {
        server.insists(&answer);
        db.refuses(QUESTION, "SD006", words);
    }
}

#[test]
fn the_model_chooses_among_namesakes_but_not_among_tables() {
    let (server, db) = Server::with(
        "CREATE TABLE grid AS SELECT date '2020-01-01' + n AS day, lat / 2.0 AS lat, lon / 2.0 AS lon, lat / 2.0 - 20 AS tmean
         FROM generate_series(0, 1) AS n, generate_series(72, 88) AS lat, generate_series(-190, -140) AS lon;
         SELECT sonde.register('grid')",
    );
    let question = "mean temperature in Springfield";
    db.again().refuses(question, "SD002", "Springfield");
    server.says(&plan(json!([read("tmean"), {"in_place": "p2"}, measure(json!({"summary": "mean"}), "whole")])));
    let value = db.run(&format!("SELECT value FROM sonde.ask('{question}')"));
    let offered = &server.heard()[0].opening()["places"][1];
    let there = db.run(&format!(
        "SELECT value FROM sonde.ask('mean temperature at {}')",
        offered["is"]["near"].as_str().unwrap()
    ));
    assert_same(&value, &there, question);

    db.run("CREATE TABLE twin AS TABLE grid; SELECT sonde.register('twin')");
    db.refuses("mean temperature", "SD002", "may be about");
    assert_eq!(server.heard().len(), 0);
}

#[test]
fn sensors_are_named() {
    let (server, db) = Server::with(
        "CREATE TABLE farm AS SELECT date '2020-01-01' + n AS day, 'mast ' || mast AS turbine, mast * 1.5 AS power
         FROM generate_series(0, 9) AS n, generate_series(1, 40) AS mast;
         SELECT sonde.register('farm')",
    );
    let power = json!({"read": {"table": "farm", "column": "power", "unit": null}});
    server.says(&plan(json!([power, {"named": ["mast 30"]}, measure(json!({"summary": "mean"}), "whole")])));
    assert_eq!(db.ask("value, label", "How beefy is mast 30?"), "45|mast 30");
    assert_eq!(server.heard()[0].opening()["tables"][0]["some_series"][0], "mast 30");
}
