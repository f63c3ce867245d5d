//! Questions about hosts, gauges and plants, against plain SQL. The questions are model-written.

use sonde_tests::Db;

const PLANT: &str = "
    CREATE TABLE plant AS
    SELECT time, 150 + 90 * sin(n / 97.0) + 20 * sin(n * n / 7.0) AS load, 3 + sin(n / 97.0) + cos(n / 3.0) AS vibration
    FROM generate_series(0, 8639) AS n, LATERAL (SELECT timestamp '2020-04-01' + n * interval '5 minutes' AS time) AS at
    WHERE n NOT BETWEEN 1000 AND 1011;
    SELECT sonde.register('plant', units => '{\"load\": \"MW\", \"vibration\": \"mm/s\"}')";

const SERVERS: &str = "
    CREATE TABLE servers AS
    SELECT timestamp '2020-04-01' + n * interval '1 minute' AS time, host,
           50 + 45 * sin((n - 7 * k) / 40.0) AS cpu, 100 + k + 80 * sin(n / 9.0) AS latency, (n * k % 7 / 5)::float8 AS errors
    FROM generate_series(0, 4319) AS n, unnest('{web-1,web-2,db-1}'::text[]) WITH ORDINALITY AS hosts (host, k);
    SELECT sonde.register('servers', units => '{\"cpu\": \"%\", \"latency\": \"ms\"}')";

#[test]
fn a_plants_answers_equal_plain_sql() {
    let db = Db::with(PLANT);
    let agrees = |question: &str, sql: &str| db.agrees(question, "value", sql);
    let changes = |lag: &str| {
        format!(
            "(SELECT a.time, a.load - b.load AS change FROM plant a JOIN plant b ON b.time = a.time - interval '{lag}') AS changes"
        )
    };
    agrees("How many MWh did we make in April 2020?", "SELECT sum(load) / 12 FROM plant");
    agrees("what's the vib right now", "SELECT vibration FROM plant ORDER BY time DESC LIMIT 1");
    agrees("How many hours were we above 4.5 mm/s?", "SELECT count(*) / 12.0 FROM plant WHERE vibration > 4.5");
    agrees("How many minutes was load above 250?", "SELECT count(*) * 5 FROM plant WHERE load > 250");
    agrees(
        "biggest load drop from one reading to the next",
        &format!("SELECT min(change) FROM {}", changes("5 minutes")),
    );
    agrees("largest rise in load in 30 minutes", &format!("SELECT max(change) FROM {}", changes("30 minutes")));
    agrees(
        "When did load fall by more than 40 MW in 10 minutes?",
        &format!("SELECT change FROM {} WHERE change < -40 ORDER BY time", changes("10 minutes")),
    );
    agrees(
        "average vibration by load, in 50 MW steps",
        "SELECT avg(vibration) FROM plant GROUP BY floor(load / 50) ORDER BY floor(load / 50)",
    );
    agrees("What was the load when vibration peaked?", "SELECT load FROM plant ORDER BY vibration DESC LIMIT 1");
    agrees("How many load readings are missing in April 2020?", "SELECT 12");
    agrees(
        "How much has load changed on 2 April 2020?",
        "SELECT b.load - a.load FROM plant a, plant b WHERE (a.time, b.time) = ('2020-04-02', '2020-04-02 23:55')",
    );
    agrees(
        "least squares trend of load per day from 10 to 20 April 2020",
        "SELECT regr_slope(mean, day) FROM (SELECT extract(day FROM time) AS day, avg(load) AS mean FROM plant GROUP BY 1) AS days
         WHERE day BETWEEN 10 AND 20",
    );
    db.agrees(
        "List the periods with load above 255 MW, with their duration and peak",
        "(detail->>'peak')::float8",
        "SELECT max(load) FROM (SELECT time, load, count(*) FILTER (WHERE load <= 255) OVER (ORDER BY time) AS run FROM plant) AS runs
         WHERE load > 255 GROUP BY run ORDER BY run",
    );
    agrees(
        "When was load last as high as on 30 April 2020?",
        "SELECT load FROM plant WHERE time < '2020-04-30' AND load >= (SELECT max(load) FROM plant WHERE time >= '2020-04-30')
         ORDER BY time DESC LIMIT 1",
    );
    db.agrees(
        "How long since load was last above 250?",
        "round(value / 24 - extract(epoch FROM now() - ends) / 86400), ends",
        "SELECT 0, max(time) FROM plant WHERE load > 250",
    );
    assert!(db.ask("answer", "For how many hours was load above 900?").starts_with("0 hours"));
}

#[test]
fn hosts_are_judged_one_by_one_and_their_errors_add_up() {
    let db = Db::with(SERVERS);
    let agrees = |question: &str, sql: &str| db.agrees(question, "value", sql);
    agrees("errors on 2 April 2020", "SELECT sum(errors) FROM servers WHERE time::date = '2020-04-02'");
    agrees(
        "total errors across the web servers in 15 minute buckets on 2 April 2020",
        "SELECT sum(errors) FROM servers WHERE host LIKE 'web%' AND time::date = '2020-04-02'
         GROUP BY date_bin('15 minutes', time, '2020-01-01') ORDER BY min(time)",
    );
    agrees("current cpu on all boxes", "SELECT DISTINCT ON (host) cpu FROM servers ORDER BY host, time DESC");
    agrees("slowest server right now", "SELECT latency FROM servers ORDER BY time DESC, latency DESC LIMIT 1");
    agrees(
        "% of minutes with latency under 150ms, by host",
        "SELECT avg(100 * (latency < 150)::int) FROM servers GROUP BY host ORDER BY host",
    );
    db.agrees(
        "When did cpu last go over 90%?",
        "label, starts",
        "SELECT host, time FROM (SELECT *, lag(cpu) OVER (PARTITION BY host ORDER BY time) AS before FROM servers) AS steps
         WHERE cpu > 90 AND before <= 90 ORDER BY time DESC LIMIT 1",
    );
    agrees(
        "correlation of cpu and latency for each host",
        "SELECT corr(cpu, latency) FROM servers GROUP BY host ORDER BY host",
    );
    agrees("At what lag does web-1 cpu correlate best with web-2, up to 30 minutes?", "SELECT 7 / 60.0");
    db.agrees(
        "time lag between the peak cpu at web-1 and web-2 on 1 April 2020 from 00:00 to 03:00",
        "CASE unit WHEN 'hours' THEN value END",
        "VALUES (NULL), (NULL), (7 / 60.0)",
    );
}

#[test]
fn rain_is_totalled_over_days_and_by_country() {
    let db = Db::with(
        "CREATE TABLE rain AS
         SELECT day::date, latitude, longitude, greatest(0, longitude * 3 * sin(extract(doy FROM day) ^ 2)) AS prcp
         FROM generate_series(timestamp '2020-01-01', '2020-12-31', '1 day') AS day,
              generate_series(47, 47.5, 0.5) AS latitude, unnest(ARRAY[3, 3.5, 14, 14.5]) AS longitude;
         SELECT sonde.register('rain', units => '{\"prcp\": \"mm\"}')",
    );
    assert_eq!(db.ask("label", "Which country got the most rain in 2020?"), "Austria");
    db.agrees(
        "When did 47N 14E have more than 80 mm within two days?",
        "value",
        "SELECT total FROM (SELECT day, prcp + lag(prcp) OVER (ORDER BY day) AS total FROM rain WHERE (latitude, longitude) = (47, 14)) AS days
         WHERE total > 80 ORDER BY day",
    );
}
