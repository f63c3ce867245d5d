-- What the docs' example questions are about. Model-written.
-- A cell each in Basel, Valais, Thessaly and Athens.
CREATE TABLE cells (latitude, longitude) AS VALUES (47.6, 7.6), (46.2, 7.6), (39.6, 22.4), (38.0, 23.7);
CREATE TABLE weather AS
SELECT day::date, latitude, longitude, tmean, tmean - 5 AS tmin, tmean + 5 AS tmax, 4 * random() AS tp, 15 * random() AS ssrd
FROM generate_series(date '2015-01-01', date '2018-12-31', '1 day') AS day, cells,
     LATERAL (SELECT 12 - 10 * cos(extract(doy FROM day) / 58.1) AS tmean) AS season;
SELECT sonde.register('weather', step => '1 day',
                      units => '{"tmean": "°C", "tmin": "°C", "tmax": "°C", "tp": "mm", "ssrd": "MJ/m²"}');

CREATE TABLE dem AS SELECT *, 100.0 * latitude - 3700 AS elevation FROM cells;
CREATE TABLE cover AS SELECT *, '{{112, 40}, {311, 60}}'::int[] AS classes FROM cells;
SELECT sonde.register('dem'), sonde.register('cover');

CREATE TABLE plant AS
SELECT timestamp '2020-03-01' + n * interval '15 minutes' AS time, wave AS boiler_temp, wave AS pressure, wave AS flow,
       wave AS load, wave AS inflow, wave AS outflow
FROM generate_series(0, 999) AS n, LATERAL (SELECT 60 + 10 * sin(n / 15.0) AS wave) AS clock;
SELECT sonde.register('plant', units => '{"load": "MW"}');

CREATE TABLE sensors AS SELECT time, sensor, flow AS vibration FROM plant, generate_series(7, 8) AS sensor;
SELECT sonde.register('sensors', series_columns => '{sensor}');

CREATE TABLE servers AS
SELECT time, host, flow AS cpu, flow AS memory, flow AS latency, flow::int AS errors
FROM plant, unnest('{web-1, web-2, web-3, db-1, db-2}'::text[]) AS host;
SELECT sonde.register('servers', series_columns => '{host}', units => '{"cpu": "%", "memory": "%", "latency": "ms"}');

CREATE TABLE gauges AS
SELECT time, station, flow AS discharge, flow AS water_level, flow AS turbidity FROM plant, unnest('{Brugg, Thun}'::text[]) AS station;
SELECT sonde.register('gauges', series_columns => '{station}', units => '{"discharge": "m³/s", "water_level": "m"}');
