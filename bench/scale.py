"""Each interface on tables of four shapes, and on each kind of input, at one size and at ten times that."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import psycopg
from grid import Connection, run
from timing import heading, median_ms, row, seconds_and_megabytes

WEATHER = """(295 - abs(lat) / 3 + 8 * sin(day / 58.1) + 9 * random())::real AS tmax,
             greatest(0, 0.03 * random() - 0.02)::real AS tp"""


def ask(question: str) -> str:
    return f"SELECT count(*) FROM sonde.ask('{question}')"


def through(function: str, question: str) -> str:
    return f"SELECT length(sonde.{function}('{question}'))"


@dataclass(frozen=True)
class Shape:
    name: str
    #: Makes the table t, for a `times` of 1 or 10.
    table: str
    questions: list[str]
    others: dict[str, str]

    def statements(self) -> dict[str, str]:
        first, last = self.questions[0], self.questions[-1]
        return {
            **{f"`{question}`": ask(question) for question in self.questions},
            "`to_sql` of the first": through("to_sql", first),
            "`chart` of the last": through("chart", last),
            **self.others,
        }


SHAPES = [
    Shape(
        "A global grid: 26,000 and 259,000 cells for 31 days",
        f"""SELECT date '2020-07-01' + day AS time, lat, lon, {WEATHER}
            FROM generate_series(0, 30) AS day, generate_series(0, 36 * {{times}} - 1) AS north,
                 generate_series(0, 719) AS east,
                 LATERAL (SELECT 89.75 - (north + 0.5) * 5 / {{times}}::float8 AS lat,
                                 east / 2::float8 AS lon) AS cell""",
        [
            "mean maximum temperature in Brazil",
            "Where was it hottest on 2020-07-15?",
            "How many days were above 30 °C?",
            "number of days above 25 °C with more than 1 mm of rain",
            "mean maximum temperature in each cell",
        ],
        {"Hook: mean of a box": "SELECT avg(tmax) FROM t WHERE lat BETWEEN 30 AND 60 AND lon BETWEEN 0 AND 40"},
    ),
    Shape(
        "1,000 and 10,000 sensors, hourly for 30 days",
        """SELECT timestamp '2020-07-01' + hour * interval '1 hour' AS time, 'pump-' || id AS sensor_id,
                  (50 + id % 17 + 9 * sin(hour / 3.82) + 5 * random())::real AS flow
           FROM generate_series(0, 719) AS hour, generate_series(1, 1000 * {times}) AS id""",
        [
            "mean flow at pump-77",
            "Which sensor had the highest mean flow?",
            "longest period with flow above 60 for each sensor",
            "largest spike in flow for each sensor",
            "mean flow by hour of day",
        ],
        {"Hook: maximum by sensor": "SELECT count(*) FROM (SELECT max(flow) FROM t GROUP BY sensor_id) AS maxima"},
    ),
    Shape(
        "A reading a second for 9 and 90 days",
        """SELECT timestamp '2020-07-01' + n * interval '1 second' AS time,
                  (50 + 9 * sin(n / 13751.0) + 4 * sin(n / 99000.0) + random())::real AS flow,
                  (3 + sin(n / 13751.0) + random())::real AS pressure
           FROM generate_series(0, 777600 * {times} - 1) AS second, LATERAL (SELECT second::float8 AS n) AS clock""",
        [
            "mean flow on 2020-07-03 from 10:00 to 11:00",
            "95th percentile of flow",
            "longest period with flow above 60",
            "Which 1-hour period had the highest mean flow?",
            "correlation of flow and pressure",
            "largest spike in flow",
            "When did flow rise fast and then level off?",
            "What is the dominant cycle of flow?",
            "hourly mean flow",
        ],
        {
            "Hook: mean by hour": """
                SELECT count(*) FROM (SELECT avg(flow) FROM t GROUP BY date_trunc('hour', time)) AS hours""",
            "`detect_period_agg`": "SELECT sonde.detect_period_agg(time, flow) FROM t",
        },
    ),
    Shape(
        "Germany and around: 760 and 7,600 cells for 3 years",
        f"""SELECT date '2018-01-01' + day AS time, lat, lon, {WEATHER}
            FROM generate_series(0, 1095) AS day, generate_series(0, 8 * {{times}} - 1) AS north,
                 generate_series(0, 94) AS east,
                 LATERAL (SELECT 47.2 + north / {{times}}::float8 AS lat, 5.7 + east / 10::float8 AS lon) AS cell""",
        [
            "mean maximum temperature in Germany in 2019",
            "How many heat waves (above 15 °C for at least 3 days) did Germany have?",
            "95th percentile of maximum temperature in Germany",
            "CDD in Germany per year",
            "number of days above 15 °C with more than 1 mm of rain in Germany",
            "longest dry spell in each cell of Germany",
        ],
        {"Hook: mean by month": "SELECT avg(tmax) FROM t WHERE lat > 48 GROUP BY date_trunc('month', time)"},
    ),
]

#: Each is for a `times` of 1 or 10, and is followed by the question that uses it.
INPUTS = {
    "An outline of 100,000 and a million vertices": """
        SELECT sonde.add_place('Ring', jsonb_build_object('type', 'Polygon', 'coordinates', jsonb_build_array(
            jsonb_agg(ARRAY[10 + 3 * cos(angle), 51 + 3 * sin(angle)]::numeric(10, 7)[] ORDER BY n))))
        FROM generate_series(0, 100000 * {times}) AS n,
             LATERAL (SELECT 2 * pi() * n / (100000 * {times}) AS angle) AS corner;
        SELECT count(*) FROM sonde.ask('mean maximum temperature in Ring in May 2019')""",
    "An ontology of 2,000 and 20,000 concepts": """
        SELECT sonde.reset_ontology(), sonde.load_ontology(string_agg(format(
            ':c%s a :Concept ; rdfs:label "zq%1$s day" ; :variable :tmax ; :operator ">" ; :threshold 9 .', n), E'\\n'))
        FROM generate_series(1, 2000 * {times}) AS n;
        SELECT count(*) FROM sonde.ask('number of zq77 days in Berlin')""",
    "A question of 200 and 2,000 characters": """
        SELECT count(*) FROM sonde.ask('mean maximum temperature in Berlin in 2019' || (
            SELECT string_agg(' except on ' || (date '2019-01-01' + 2 * n), '')
            FROM generate_series(1, 9 * {times}) AS n))""",
    "An answer of 99,000 and 990,000 rows": """
        SELECT count(*) FROM sonde.ask('daily mean maximum temperature in each cell from 2018-01-01 to '
            || (date '2018-01-01' + 13 * {times} - 1))""",
}


def first_time(db: Connection, statement: str) -> tuple[Connection, float, float]:
    """On a new connection, whose memory has not yet grown."""
    fresh = psycopg.connect(dbname=db.info.dbname, autocommit=True, prepare_threshold=None)
    taken, memory = seconds_and_megabytes(fresh, partial(run, fresh, statement))
    return fresh, taken * 1e3, memory


def once(db: Connection, statement: str) -> tuple[float, float]:
    fresh, taken, memory = first_time(db, statement)
    fresh.close()
    return taken, memory


def again(db: Connection, statement: str) -> tuple[float, float]:
    fresh, taken, memory = first_time(db, statement)
    with fresh:
        return taken if taken > 1500 else median_ms(partial(run, fresh, statement), budget=0.3), memory


def table(title: str, sizes: list[dict[str, tuple[float, float]]]) -> None:
    heading(title, "Small, ms", "Large, ms", "Small, MiB", "Large, MiB")
    for name in sizes[0]:
        (small, small_memory), (large, large_memory) = (size[name] for size in sizes)
        row(name, small, large, small_memory, large_memory)


def at_two_sizes(db: Connection) -> None:
    for shape in SHAPES:
        sizes = []
        for times in (1, 10):
            run(db, f"DROP TABLE IF EXISTS t; SELECT setseed(0.5); CREATE TABLE t AS {shape.table.format(times=times)}")
            run(db, "VACUUM (FREEZE, ANALYZE) t")
            built = {"`register`": once(db, "SELECT sonde.register('t')")}
            sizes.append(built | {name: again(db, statement) for name, statement in shape.statements().items()})
        table(shape.name, sizes)
    table("Input", [{name: once(db, sql.format(times=times)) for name, sql in INPUTS.items()} for times in (1, 10)])
    run(db, "DROP TABLE t; SELECT sonde.reset_ontology()")
