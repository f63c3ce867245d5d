-- Made-up tables of each kind.
CREATE SCHEMA "Field Work";
CREATE TABLE weather AS
SELECT date '2019-01-01' + n AS day, (46 + k / 2 / 10.0)::real AS lat, (7 + k % 2 / 10.0)::real AS lon, (290 + k + n % 23)::real AS tmax
FROM generate_series(0, 729) AS n, generate_series(0, 3) AS k;
CREATE TABLE "Field Work"."Gauges" (at timestamptz, station text, depth numeric) PARTITION BY RANGE (at);
CREATE TABLE early PARTITION OF "Field Work"."Gauges" FOR VALUES FROM (MINVALUE) TO ('2020-02-01');
CREATE TABLE late PARTITION OF "Field Work"."Gauges" DEFAULT;
INSERT INTO "Field Work"."Gauges"
SELECT timestamptz '2020-01-01 00:00Z' + n * interval '1 hour', station, length(station) + n % 29
FROM generate_series(0, 1999) AS n, unnest(ARRAY['Upper Weir', 'Mill']) AS station;
CREATE VIEW doubled AS SELECT day, sum(tmax) * 2 AS twice FROM weather GROUP BY day;
CREATE TABLE cover AS SELECT DISTINCT lat, lon, ARRAY[[1, 30], [2, 10]] AS pixels FROM weather;
CREATE TABLE legend AS SELECT * FROM (VALUES (1, 'Heath'), (2, 'Bog')) AS classes (code, name);
CREATE TABLE kept (readings sonde.readings);
