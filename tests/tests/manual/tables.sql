-- What the docs' SQL names besides the demo's data. Model-written, and not registered.
CREATE ROLE analyst;

CREATE TABLE dem AS
SELECT north / 10.0 AS latitude, east / 10.0 AS longitude, 300.0 * (north - 377) AS elevation
FROM generate_series(378, 383) AS north, generate_series(235, 240) AS east;
CREATE TABLE cover AS SELECT latitude, longitude, ARRAY[[1, elevation::int], [2, 1000]] AS classes FROM dem;
CREATE TABLE cover_classes (code, name) AS VALUES (1, 'Scrub'), (2, 'Groves');

CREATE TABLE era5_land AS
SELECT timestamptz '2023-01-01 01:00+00' + n * interval '1 hour' AS time, 46.9 AS latitude, 7.4 AS longitude,
       0.0002 * (n % 24 + 1) AS tp, 4e5 * (n % 24 + 1) AS ssrd
FROM generate_series(0, 71) AS n;

CREATE EXTENSION postgis;
CREATE TABLE districts AS SELECT 'Harbour Ward' AS name, ST_MakeEnvelope(23.55, 37.85, 23.75, 38.05, 4326) AS geom;
