-- The oldest version, as it was installed. It never changes: the upgrade scripts beside it start from here.

GRANT USAGE ON SCHEMA sonde TO PUBLIC;
CREATE TYPE sonde.readings;
CREATE FUNCTION sonde.readings_in(cstring) RETURNS sonde.readings LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteain';
CREATE FUNCTION sonde.readings_out(sonde.readings) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteaout';
CREATE TYPE sonde.readings (INPUT = sonde.readings_in, OUTPUT = sonde.readings_out, STORAGE = external);
COMMENT ON TYPE sonde.readings IS 'Packed readings of one series; sonde.unpack() gives them as rows';
COMMENT ON FUNCTION sonde.readings_in IS 'Reads sonde.readings from text';
COMMENT ON FUNCTION sonde.readings_out IS 'Writes sonde.readings as text';
CREATE TABLE sonde.registrations (
    source regclass PRIMARY KEY,
    definition jsonb NOT NULL
);
COMMENT ON TABLE sonde.registrations IS 'Registered tables, and what their columns hold';
SELECT pg_extension_config_dump('sonde.registrations',
    $$WHERE source IN (SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> 't')$$);
CREATE TABLE sonde.places (
    key text COLLATE "C",
    author text COLLATE "C", -- empty for a place that applies to everyone
    name text NOT NULL,
    outline jsonb NOT NULL,
    PRIMARY KEY (key, author)
);
COMMENT ON TABLE sonde.places IS 'Places added with sonde.add_place()';
SELECT pg_extension_config_dump('sonde.places', '');
CREATE TABLE sonde.ontologies (
    position bigint PRIMARY KEY,
    turtle text NOT NULL
);
COMMENT ON TABLE sonde.ontologies IS 'Documents loaded with sonde.load_ontology(), in order';
SELECT pg_extension_config_dump('sonde.ontologies', '');
GRANT SELECT ON sonde.registrations, sonde.places, sonde.ontologies TO pg_database_owner;
CREATE TABLE sonde.stores (
    source oid PRIMARY KEY,
    format_version integer NOT NULL,
    fingerprint bytea NOT NULL
);
COMMENT ON TABLE sonde.stores IS 'The state of the catalogs when each source''s windows were last written';
CREATE TABLE sonde.rosters (
    source oid PRIMARY KEY,
    first bigint NOT NULL,
    until bigint NOT NULL,
    count integer NOT NULL,
    identities bytea -- NULL where there are too many to list
);
COMMENT ON TABLE sonde.rosters IS 'The exact coordinates and ids that occur in each source''s windows';
CREATE UNLOGGED TABLE sonde.survivors (
    source oid PRIMARY KEY
);
COMMENT ON TABLE sonde.survivors IS 'Unlogged sources that no crash has emptied since their windows were written';
CREATE TABLE sonde.stored_windows (
    variable bigint, -- the source's OID and the column's position
    series_key bigint,
    starts bigint,
    min float8 NOT NULL,
    max float8 NOT NULL,
    count integer NOT NULL,
    rest bytea NOT NULL,
    readings sonde.readings NOT NULL,
    PRIMARY KEY (variable, series_key, starts)
) WITH (toast_tuple_target = 8160);
COMMENT ON TABLE sonde.stored_windows IS 'Packed rows of the sources; query sonde.windows instead';
CREATE TABLE sonde.change_log (
    source oid NOT NULL,
    layout bigint NOT NULL, -- 0 for a mark: a span of time whose changes were not all seen
    first bigint NOT NULL,
    until bigint NOT NULL,
    row_count integer NOT NULL,
    series_count integer NOT NULL,
    changes bytea
);
ALTER TABLE sonde.change_log ALTER changes SET STORAGE external;
CREATE INDEX change_log_index ON sonde.change_log (source, layout);
COMMENT ON INDEX sonde.change_log_index IS 'Finds the changes to one source';
COMMENT ON TABLE sonde.change_log IS 'Rows added to and removed from the sources since their windows were written';
DO $$
DECLARE
    granted record;
BEGIN
    FOR granted IN
        SELECT DISTINCT c.oid::regclass AS relation, a.grantee
        FROM pg_class c, aclexplode(c.relacl) a
        WHERE c.relnamespace = 'sonde'::regnamespace AND a.grantee NOT IN (c.relowner, 'pg_database_owner'::regrole)
    LOOP
        EXECUTE format('REVOKE ALL ON %s FROM %s', granted.relation,
                       CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END);
    END LOOP;
END $$;
CREATE FUNCTION sonde.track() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_track';
COMMENT ON FUNCTION sonde.track IS 'Logs a registered table''s changes';
CREATE FUNCTION sonde.forget_dropped() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_forget_dropped';
COMMENT ON FUNCTION sonde.forget_dropped IS 'Removes all that is stored of tables that are gone';
CREATE EVENT TRIGGER sonde_forget_dropped ON sql_drop EXECUTE FUNCTION sonde.forget_dropped();
ALTER EVENT TRIGGER sonde_forget_dropped ENABLE ALWAYS;
CREATE FUNCTION sonde.follow_ddl() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_follow_ddl';
COMMENT ON FUNCTION sonde.follow_ddl IS 'Follows a renamed column in its table''s registration, and stops tracking a table that gains a foreign partition';
CREATE EVENT TRIGGER sonde_follow_ddl ON ddl_command_end
    WHEN TAG IN ('ALTER TABLE', 'ALTER VIEW', 'ALTER MATERIALIZED VIEW', 'ALTER FOREIGN TABLE', 'CREATE FOREIGN TABLE')
    EXECUTE FUNCTION sonde.follow_ddl();
ALTER EVENT TRIGGER sonde_follow_ddl ENABLE ALWAYS;
COMMENT ON EVENT TRIGGER sonde_forget_dropped IS 'Runs sonde.forget_dropped()';
COMMENT ON EVENT TRIGGER sonde_follow_ddl IS 'Runs sonde.follow_ddl()';
CREATE FUNCTION sonde.add_place(name text, outline jsonb) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_add_place';
COMMENT ON FUNCTION sonde.add_place IS 'Names an outline or a point, given as GeoJSON';
CREATE FUNCTION sonde.add_places(source regclass, name_column text DEFAULT NULL, geometry_column text DEFAULT NULL) RETURNS bigint
    LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_add_places';
COMMENT ON FUNCTION sonde.add_places IS 'Adds the named PostGIS geometries of a table as places, and returns how many';
CREATE FUNCTION sonde.fetch_place(name text) RETURNS text LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'sonde_fetch_place';
COMMENT ON FUNCTION sonde.fetch_place IS 'Looks a place up in Wikidata and OpenStreetMap, adds it, and says what it found';
CREATE FUNCTION sonde.remove_place(name text) RETURNS boolean LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'sonde_remove_place';
COMMENT ON FUNCTION sonde.remove_place IS 'Removes a place that you added, and says whether there was one';
CREATE FUNCTION sonde.place_cells(place text, source regclass) RETURNS TABLE (latitude float8, longitude float8)
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'sonde_place_cells';
COMMENT ON FUNCTION sonde.place_cells IS 'The cells or stations of a table that stand for a place';
CREATE FUNCTION sonde.cells(source regclass, variable text, keys bigint[])
    RETURNS TABLE (series_key bigint, series text, latitude float8, longitude float8)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'sonde_cells';
COMMENT ON FUNCTION sonde.cells IS 'Where some series are; NULL keys are all';
CREATE FUNCTION sonde.elevations(source regclass, variable text, keys bigint[], terrain regclass)
    RETURNS TABLE (series_key bigint, series text, latitude float8, longitude float8, mean float8,
                   lowest float8, lowest_latitude float8, lowest_longitude float8,
                   highest float8, highest_latitude float8, highest_longitude float8)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'sonde_elevations';
COMMENT ON FUNCTION sonde.elevations IS 'The heights within the cells of some series, in metres';
CREATE FUNCTION sonde.land_cover(source regclass, variable text, keys bigint[], terrain regclass, level integer)
    RETURNS TABLE (series_key bigint, latitude float8, longitude float8, class text, pixels bigint)
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'sonde_land_cover';
COMMENT ON FUNCTION sonde.land_cover IS 'The pixels of each class within the cells of some series, at a level of the legend';
CREATE TYPE sonde.shape AS (
    label text,
    starts timestamp,
    ends timestamp,
    readings bigint,
    days float8,
    size float8,
    level float8,
    speed float8,
    roughness float8,
    strength float8
);
COMMENT ON TYPE sonde.shape IS 'A shape that was found in a series';
CREATE FUNCTION sonde.find_events(sonde.readings, kind text) RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_find_events';
COMMENT ON FUNCTION sonde.find_events IS 'Spikes, valleys, steps, plateaus, stable periods, rises, falls or outliers';
CREATE FUNCTION sonde.find_stages(sonde.readings, stages text[], per text DEFAULT NULL, of_stage bigint DEFAULT NULL)
    RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_find_stages';
COMMENT ON FUNCTION sonde.find_stages IS 'The days, weeks, months or stretches that go through a sequence of stages';
CREATE FUNCTION sonde.find_departures(sonde.readings, direction text DEFAULT 'either', period text DEFAULT NULL)
    RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_find_departures';
COMMENT ON FUNCTION sonde.find_departures IS 'Sustained departures from normal, such as floods and droughts';
CREATE FUNCTION sonde.find_breaks(sonde.readings, source sonde.readings) RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_find_breaks';
COMMENT ON FUNCTION sonde.find_breaks IS 'Where a series stops following another';
CREATE FUNCTION sonde.find_similar(
    sonde.readings, reference sonde.readings, band float8 DEFAULT 0, how_many bigint DEFAULT 1, per text DEFAULT NULL
) RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_find_similar';
COMMENT ON FUNCTION sonde.find_similar IS 'The stretches that look most like a reference';
CREATE FUNCTION sonde.find_cycle(sonde.readings, per text DEFAULT NULL) RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 1 AS 'MODULE_PATHNAME', 'sonde_find_cycle';
COMMENT ON FUNCTION sonde.find_cycle IS 'The dominant cycle';
CREATE FUNCTION sonde.report(sonde.readings, period text DEFAULT NULL) RETURNS SETOF sonde.shape
    LANGUAGE c IMMUTABLE PARALLEL SAFE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_report';
COMMENT ON FUNCTION sonde.report IS 'A period as a few stages, and then its outliers';
CREATE FUNCTION sonde.features_handler() RETURNS fdw_handler LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_features_handler';
COMMENT ON FUNCTION sonde.features_handler IS 'Reads the feature tables';
CREATE FOREIGN DATA WRAPPER sonde HANDLER sonde.features_handler;
CREATE SERVER sonde FOREIGN DATA WRAPPER sonde;
COMMENT ON FOREIGN DATA WRAPPER sonde IS 'Reads the feature tables, with the caller''s privileges on their sources';
COMMENT ON SERVER sonde IS 'Holds sonde.windows and sonde.features';
CREATE FOREIGN TABLE sonde.windows (
    source regclass,
    variable text,
    series_key bigint,
    series text,
    latitude float8,
    longitude float8,
    starts timestamp,
    until timestamp,
    count integer,
    min float8,
    max float8,
    readings sonde.readings
) SERVER sonde;
COMMENT ON FOREIGN TABLE sonde.windows IS 'The packed readings of each series, in windows of whole days';
CREATE FOREIGN TABLE sonde.features (
    source regclass,
    variable text,
    series_key bigint,
    series text,
    latitude float8,
    longitude float8,
    scale text,
    starts timestamp,
    until timestamp,
    count bigint,
    min float8,
    max float8,
    mean float8,
    stddev float8,
    slope float8,
    sax text
) SERVER sonde;
COMMENT ON FOREIGN TABLE sonde.features IS 'Statistics, slope and SAX word of each series, for each year, month and day';
GRANT SELECT ON sonde.windows, sonde.features TO PUBLIC;
CREATE FUNCTION sonde.series_in(area text, source regclass, variable text) RETURNS bigint[]
    LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'sonde_series_in';
COMMENT ON FUNCTION sonde.series_in IS 'The keys of the series that lie in an area, given as a plan''s JSON';
CREATE FUNCTION sonde.during(sonde.readings, period text) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_during';
COMMENT ON FUNCTION sonde.during IS 'The readings within a period';
CREATE FUNCTION sonde.daily(sonde.readings, statistic text) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_daily';
COMMENT ON FUNCTION sonde.daily IS 'One reading a day';
CREATE FUNCTION sonde.amounts(totals sonde.readings, next sonde.readings, starts timestamp, until timestamp, never_negative boolean)
    RETURNS sonde.readings LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_amounts';
COMMENT ON FUNCTION sonde.amounts IS 'The amount of each step, from totals that run from each midnight UTC';
CREATE FUNCTION sonde.keep(sonde.readings, comparison text, threshold float8) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_keep';
COMMENT ON FUNCTION sonde.keep IS 'Blanks the readings that fail a threshold';
CREATE FUNCTION sonde.keep_none(sonde.readings) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_keep_none';
COMMENT ON FUNCTION sonde.keep_none IS 'Blanks all readings, without fetching them';
CREATE FUNCTION sonde.crossings(sonde.readings, comparison text, threshold float8) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_crossings';
COMMENT ON FUNCTION sonde.crossings IS 'Blanks all but the readings at which a threshold comes to be met';
CREATE FUNCTION sonde.mask(sonde.readings, by_readings sonde.readings) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_mask';
COMMENT ON FUNCTION sonde.mask IS 'Blanks the readings that another series has blank';
CREATE FUNCTION sonde.either(sonde.readings, or_readings sonde.readings) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_either';
COMMENT ON FUNCTION sonde.either IS 'Blanks only the readings that both series have blank';
CREATE FUNCTION sonde.minus(sonde.readings, less sonde.readings) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_minus';
COMMENT ON FUNCTION sonde.minus IS 'The difference of two series';
CREATE FUNCTION sonde.recode(sonde.readings, scale float8, shift float8, blank float8) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_recode';
COMMENT ON FUNCTION sonde.recode IS 'Scales and shifts the readings, and fills the blank ones';
CREATE FUNCTION sonde.beyond_percentile(sonde.readings, fraction float8, high boolean, base text, window_days bigint, bootstrap boolean) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_beyond_percentile';
COMMENT ON FUNCTION sonde.beyond_percentile IS 'Blanks the days that are not beyond a percentile of a base period';
CREATE FUNCTION sonde.unpack(sonde.readings) RETURNS TABLE (at timestamp, value float8)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_unpack';
COMMENT ON FUNCTION sonde.unpack IS 'Readings as rows';
CREATE FUNCTION sonde.gather_finish(internal) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_gather_finish';
CREATE FUNCTION sonde.gather_step(internal, sonde.readings) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_gather_step';
CREATE AGGREGATE sonde.gather(sonde.readings)
    (SFUNC = sonde.gather_step, STYPE = internal, FINALFUNC = sonde.gather_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.gather(sonde.readings) IS
    'The windows of one series as one';
CREATE FUNCTION sonde.area_mean_finish(internal) RETURNS sonde.readings
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_area_mean_finish';
CREATE FUNCTION sonde.area_mean_step(internal, sonde.readings, boolean, boolean) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_area_mean_step';
CREATE AGGREGATE sonde.area_mean(sonde.readings, weighted boolean, amounts boolean)
    (SFUNC = sonde.area_mean_step, STYPE = internal, FINALFUNC = sonde.area_mean_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.area_mean(sonde.readings, boolean, boolean) IS
    'The mean of many series at each time';
CREATE TYPE sonde.finding AS (
    value float8,
    part timestamp,
    starts timestamp,
    ends timestamp,
    series_key bigint,
    series text,
    latitude float8,
    longitude float8,
    readings bigint,
    series_count bigint,
    coverage float8,
    completeness float8
);
COMMENT ON TYPE sonde.finding IS 'A row that a measure yields';
CREATE FUNCTION sonde.measure_finish(internal) RETURNS sonde.finding[]
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_measure_finish';
CREATE FUNCTION sonde.summarize_step(internal, sonde.readings, text, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_summarize_step';
CREATE AGGREGATE sonde.summarize(sonde.readings, statistic text, per text, period text)
    (SFUNC = sonde.summarize_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.summarize(sonde.readings, text, text, text) IS
    'A statistic of all readings';
CREATE FUNCTION sonde.percentile_step(internal, sonde.readings, float8, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_percentile_step';
CREATE AGGREGATE sonde.percentile(sonde.readings, fraction float8, per text, period text)
    (SFUNC = sonde.percentile_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.percentile(sonde.readings, float8, text, text) IS
    'A percentile of all readings';
CREATE FUNCTION sonde.mean_count_step(internal, sonde.readings, boolean, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_mean_count_step';
CREATE AGGREGATE sonde.mean_count(sonde.readings, weighted boolean, per text, period text)
    (SFUNC = sonde.mean_count_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.mean_count(sonde.readings, boolean, text, text) IS
    'The number of readings in each series, averaged over the series';
CREATE FUNCTION sonde.duration_step(internal, sonde.readings, boolean, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_duration_step';
CREATE AGGREGATE sonde.duration(sonde.readings, weighted boolean, per text, period text)
    (SFUNC = sonde.duration_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.duration(sonde.readings, boolean, text, text) IS
    'The days that the readings stand for, averaged over the series';
CREATE FUNCTION sonde.top_step(internal, sonde.readings, text, bigint, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_top_step';
CREATE AGGREGATE sonde.top(sonde.readings, ordering text, how_many bigint, per text, period text)
    (SFUNC = sonde.top_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.top(sonde.readings, text, bigint, text, text) IS
    'The highest, lowest, earliest or latest readings';
CREATE FUNCTION sonde.runs_step(internal, sonde.readings, float8, text, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_runs_step';
CREATE AGGREGATE sonde.runs(sonde.readings, days float8, report text, per text, period text)
    (SFUNC = sonde.runs_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.runs(sonde.readings, float8, text, text, text) IS
    'Unbroken stretches of one series';
CREATE FUNCTION sonde.best_windows_step(internal, sonde.readings, float8, text, text, bigint, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_best_windows_step';
CREATE AGGREGATE sonde.best_windows(sonde.readings, days float8, statistic text, ordering text, how_many bigint, per text, period text)
    (SFUNC = sonde.best_windows_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.best_windows(sonde.readings, float8, text, text, bigint, text, text) IS
    'The best stretches of a given length';
CREATE FUNCTION sonde.season_step(internal, sonde.readings, float8, float8, text, text) RETURNS internal
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_season_step';
CREATE AGGREGATE sonde.season(sonde.readings, threshold float8, days float8, per text, period text)
    (SFUNC = sonde.season_step, STYPE = internal, FINALFUNC = sonde.measure_finish, PARALLEL = safe);
COMMENT ON AGGREGATE sonde.season(sonde.readings, float8, float8, text, text) IS
    'The growing season, or with no threshold the days from the first reading to the last';
CREATE FUNCTION sonde.trend(x float8[], y float8[], least_squares boolean) RETURNS float8[]
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_trend';
COMMENT ON FUNCTION sonde.trend IS 'A slope, and its Mann-Kendall p-value';
CREATE FUNCTION sonde.correlation_p(r float8, pairs bigint) RETURNS float8
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_correlation_p';
COMMENT ON FUNCTION sonde.correlation_p IS 'The p-value of a correlation';
CREATE FUNCTION sonde.part(per text, at timestamp) RETURNS timestamp
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_part';
COMMENT ON FUNCTION sonde.part IS 'The start of the day, week, month, season or year that holds a time';
CREATE FUNCTION sonde.label(per text, at timestamp, southern boolean) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_label';
COMMENT ON FUNCTION sonde.label IS 'The name of a part of the calendar';
CREATE FUNCTION sonde.quantity(value float8, unit text) RETURNS text
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_quantity';
COMMENT ON FUNCTION sonde.quantity IS 'A rounded number with its unit';
CREATE FUNCTION sonde.length_in_words(days float8) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_length_in_words';
COMMENT ON FUNCTION sonde.length_in_words IS 'A length of time in words';
CREATE FUNCTION sonde.when_in_words(starts timestamp, ends timestamp, by_day boolean) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_when_in_words';
COMMENT ON FUNCTION sonde.when_in_words IS 'A time or a stretch of time in words';
CREATE FUNCTION sonde.cell_in_words(latitude float8, longitude float8) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_cell_in_words';
COMMENT ON FUNCTION sonde.cell_in_words IS 'Coordinates in words';
CREATE FUNCTION sonde.coverage_in_words(coverage float8, what text) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_coverage_in_words';
COMMENT ON FUNCTION sonde.coverage_in_words IS 'A remark on missing readings, or NULL';
CREATE FUNCTION sonde.detail(about text, cells bigint, readings bigint, coverage float8) RETURNS jsonb
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_detail';
COMMENT ON FUNCTION sonde.detail IS 'A JSON object with what a row rests on added';
CREATE FUNCTION sonde.p_in_words(p float8) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_p_in_words';
COMMENT ON FUNCTION sonde.p_in_words IS 'A remark on significance';
CREATE FUNCTION sonde.use_model() RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN true;
COMMENT ON FUNCTION sonde.use_model IS 'Grant EXECUTE on this to the roles whose questions may go to the language model';
CREATE TABLE sonde.learned_experiences (
    number bigint PRIMARY KEY,
    lesson text NOT NULL, -- empty for a built-in lesson that was removed
    sources text[] NOT NULL
);
COMMENT ON TABLE sonde.learned_experiences IS 'What sonde.learn() has changed of the built-in lessons; query sonde.experiences instead';
SELECT pg_extension_config_dump('sonde.learned_experiences', '');
DO $$
DECLARE
    grantee text;
BEGIN
    FOR grantee IN
        SELECT 'PUBLIC' UNION
        SELECT a.grantee::regrole::text
        FROM pg_class c, pg_proc p, aclexplode(c.relacl || p.proacl) a
        WHERE c.oid = 'sonde.learned_experiences'::regclass AND p.oid = 'sonde.use_model()'::regprocedure
          AND a.grantee NOT IN (0, c.relowner)
    LOOP
        EXECUTE format('REVOKE ALL ON sonde.learned_experiences FROM %s', grantee);
        EXECUTE format('REVOKE ALL ON FUNCTION sonde.use_model() FROM %s', grantee);
    END LOOP;
END $$;
GRANT SELECT ON sonde.learned_experiences TO pg_database_owner;
CREATE FUNCTION sonde.list_experiences() RETURNS TABLE (number bigint, lesson text, is_built_in boolean)
    LANGUAGE c STABLE ROWS 20 AS 'MODULE_PATHNAME', 'sonde_list_experiences';
COMMENT ON FUNCTION sonde.list_experiences IS 'The rows of sonde.experiences';
CREATE VIEW sonde.experiences AS SELECT * FROM sonde.list_experiences();
COMMENT ON VIEW sonde.experiences IS 'The lessons that go into the prompts for your questions';
GRANT SELECT ON sonde.experiences TO PUBLIC;
CREATE FUNCTION sonde.learn(examples jsonb, source regclass DEFAULT NULL)
    RETURNS TABLE (question text, score float8, attempts integer, summary text, changes text[])
    LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'sonde_learn';
COMMENT ON FUNCTION sonde.learn IS 'Puts questions with known answers to the model, scores it, and changes the lessons by its mistakes';
CREATE FUNCTION sonde.remove_experience(number bigint) RETURNS void
    LANGUAGE c STRICT AS 'MODULE_PATHNAME', 'sonde_remove_experience';
COMMENT ON FUNCTION sonde.remove_experience IS 'Removes a lesson';
CREATE FUNCTION sonde.reset_experiences() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_reset_experiences';
COMMENT ON FUNCTION sonde.reset_experiences IS 'Goes back to the built-in lessons';
CREATE TYPE sonde.cycle AS (period float8, strength float8);
COMMENT ON TYPE sonde.cycle IS 'A period in readings, or NULL, and how closely the series repeats';
CREATE TYPE sonde.slope AS (slope float8, intercept float8, p_value float8, tau float8, readings bigint, steepness float8);
COMMENT ON TYPE sonde.slope IS 'A Theil-Sen line, its Mann-Kendall test, and its rank among the slopes of the series';
CREATE TYPE sonde.correlation AS (r float8, p_value float8, lag integer, pairs bigint);
COMMENT ON TYPE sonde.correlation IS 'Pearson''s correlation at a lag in readings';
CREATE FUNCTION sonde.detect_period(series float8[]) RETURNS sonde.cycle
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'sonde_detect_period';
COMMENT ON FUNCTION sonde.detect_period IS 'The dominant cycle of a series';
CREATE FUNCTION sonde.find_best_match(series float8[], pattern float8[], band float8 DEFAULT 0.05, k integer DEFAULT 1)
    RETURNS TABLE (start_index integer, end_index integer, distance float8)
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000 ROWS 3 AS 'MODULE_PATHNAME', 'sonde_find_best_match';
COMMENT ON FUNCTION sonde.find_best_match IS 'The windows most like a pattern, by z-normalised dynamic time warping';
CREATE FUNCTION sonde.detect_changepoints(series float8[], penalty float8 DEFAULT NULL, min_size integer DEFAULT 2, model text DEFAULT 'mean')
    RETURNS integer[]
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'sonde_detect_changepoints';
COMMENT ON FUNCTION sonde.detect_changepoints IS 'The first index of each segment after the first';
CREATE FUNCTION sonde.calc_trend_slope(series float8[]) RETURNS sonde.slope
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'sonde_calc_trend_slope';
COMMENT ON FUNCTION sonde.calc_trend_slope(float8[]) IS 'The Theil-Sen slope per reading, and its significance';
CREATE FUNCTION sonde.calc_trend_slope(series float8[], start_index integer, end_index integer) RETURNS sonde.slope
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'sonde_calc_stretch_slope';
COMMENT ON FUNCTION sonde.calc_trend_slope(float8[], integer, integer) IS
    'The slope of a stretch, and its rank among those of the rest of the series';
CREATE FUNCTION sonde.calc_correlation(x float8[], y float8[], max_lag integer DEFAULT 0) RETURNS sonde.correlation
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 1000 AS 'MODULE_PATHNAME', 'sonde_calc_correlation';
COMMENT ON FUNCTION sonde.calc_correlation IS 'Pearson''s correlation, at the lag where it is strongest';
CREATE TYPE sonde.timed_cycle AS (period float8, strength float8, duration interval);
COMMENT ON TYPE sonde.timed_cycle IS 'A cycle, with its period also as a length of time';
CREATE TYPE sonde.timed_correlation AS (r float8, p_value float8, lag integer, pairs bigint, delay interval);
COMMENT ON TYPE sonde.timed_correlation IS 'A correlation, with its lag also as a length of time';
CREATE TYPE sonde.timestamp_match AS (starts timestamp, ends timestamp, distance float8);
COMMENT ON TYPE sonde.timestamp_match IS 'A window that is like a pattern';
CREATE TYPE sonde.timestamptz_match AS (starts timestamptz, ends timestamptz, distance float8);
COMMENT ON TYPE sonde.timestamptz_match IS 'A window that is like a pattern';
CREATE TYPE sonde.date_match AS (starts date, ends date, distance float8);
COMMENT ON TYPE sonde.date_match IS 'A window that is like a pattern';
DO $$
DECLARE
    support CONSTANT text := 'CREATE FUNCTION sonde.%s(%s) RETURNS %s LANGUAGE c IMMUTABLE %s PARALLEL SAFE AS ''MODULE_PATHNAME'', ''sonde_%s''';
    outer_path CONSTANT text := pg_catalog.current_setting('search_path');
    state text;
    a record;
    arguments text;
BEGIN
    -- The schema may be older than the extension, and hold functions that would shadow those called here.
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    FOREACH state IN ARRAY ARRAY['samples', 'pairs'] LOOP
        EXECUTE format(support, state || '_combine', 'internal, internal', 'internal', '', state || '_combine');
        EXECUTE format(support, state || '_serialize', 'internal', 'bytea', 'STRICT', state || '_serialize');
        EXECUTE format(support, state || '_deserialize', 'bytea, internal', 'internal', 'STRICT', state || '_deserialize');
    END LOOP;
    FOR a IN
        SELECT * FROM (VALUES
            ('detect_period_agg', 'at anyelement, value float8', '{}'::text[],
             'samples', 'period_step', 'period_finish', 'sonde.timed_cycle', 'The dominant cycle of a series'),
            ('pack', 'at anyelement, value float8', '{}',
             'samples', 'pack_step', 'pack_finish', 'sonde.readings', 'Any rows as the readings of one series'),
            ('detect_changepoints_agg', 'at anyelement, value float8', '{penalty float8, min_size integer, model text}',
             'samples', 'splitting_step', 'splitting_finish', 'anyarray', 'The first time of each segment after the first'),
            ('calc_trend_slope_agg', 'at anyelement, value float8', '{}',
             'samples', 'slope_step', 'slope_finish', 'sonde.slope', 'The Theil-Sen slope per day, and its significance'),
            ('calc_trend_slope_agg', 'at anyelement, value float8, starts anyelement, ends anyelement', '{}',
             'samples', 'slope_step', 'slope_finish', 'sonde.slope', 'The slope of a stretch, and its rank among those of the rest'),
            ('calc_correlation_agg', 'at anyelement, x float8, y float8', '{max_lag integer}',
             'pairs', 'pairs_step', 'correlation_finish', 'sonde.timed_correlation', 'Pearson''s correlation, at the lag where it is strongest')
        ) AS listed (name, required, optional, state, step, finish, result, description)
        UNION ALL
        SELECT 'find_best_match_agg', format('at %s, value float8, pattern float8[]', time_type), '{band float8, k integer}',
               'samples', 'search_step', 'search_finish', format('sonde.%s_match[]', time_type), 'The windows most like a pattern'
        FROM unnest(ARRAY['timestamp', 'timestamptz', 'date']) AS time_type
    LOOP
        FOR given IN 0..cardinality(a.optional) LOOP
            arguments := array_to_string(a.required || a.optional[1:given], ', ');
            EXECUTE format(support, a.step, 'internal, ' || arguments, 'internal', '', a.step);
            -- The extra arguments of the final function settle its result's type.
            EXECUTE format(support, a.finish, 'internal, ' || arguments, a.result, '', a.finish);
            EXECUTE format('CREATE AGGREGATE sonde.%1$s(%2$s) (SFUNC = sonde.%3$s, STYPE = internal, SSPACE = 65536,
                                FINALFUNC = sonde.%4$s, FINALFUNC_EXTRA, COMBINEFUNC = sonde.%5$s_combine,
                                SERIALFUNC = sonde.%5$s_serialize, DESERIALFUNC = sonde.%5$s_deserialize, PARALLEL = safe)',
                           a.name, arguments, a.step, a.finish, a.state);
            EXECUTE format('COMMENT ON AGGREGATE sonde.%s(%s) IS %L', a.name, arguments, a.description);
        END LOOP;
    END LOOP;
    PERFORM set_config('search_path', outer_path, true);
END $$;
CREATE FUNCTION sonde.chart(question text, source regclass DEFAULT NULL) RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'sonde_chart';
COMMENT ON FUNCTION sonde.chart IS 'The answer to a question, as an SVG chart';
CREATE FUNCTION sonde.sparkline(sonde.readings, starts timestamp, ends timestamp) RETURNS text
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_sparkline';
COMMENT ON FUNCTION sonde.sparkline IS 'The readings around a stretch of time, in up to 16 block characters';
CREATE TYPE sonde.list_sides;
CREATE FUNCTION sonde.list_sides_in(cstring) RETURNS sonde.list_sides LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'sonde_list_sides_in';
CREATE FUNCTION sonde.list_sides_out(sonde.list_sides) RETURNS cstring LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE
    AS 'MODULE_PATHNAME', 'sonde_list_sides_out';
CREATE TYPE sonde.list_sides (INPUT = sonde.list_sides_in, OUTPUT = sonde.list_sides_out);
COMMENT ON TYPE sonde.list_sides IS 'The two expressions that a list of pairs is compared with';
COMMENT ON FUNCTION sonde.list_sides_in IS 'Refuses to read sonde.list_sides from text';
COMMENT ON FUNCTION sonde.list_sides_out IS 'Writes sonde.list_sides as text';
CREATE FUNCTION sonde.is_listed(sides sonde.list_sides, first "any", second "any", firsts "any", seconds "any")
    RETURNS boolean LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_is_listed';
COMMENT ON FUNCTION sonde.is_listed IS 'The planner hook''s hashed test for a list of pairs';
GRANT EXECUTE ON FUNCTION sonde.is_listed TO PUBLIC;
CREATE FUNCTION sonde.ask(question text, source regclass DEFAULT NULL)
    RETURNS TABLE (answer text, value float8, unit text, label text, starts timestamp, ends timestamp,
                   latitude float8, longitude float8, detail jsonb)
    LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_ask';
COMMENT ON FUNCTION sonde.ask IS 'Answers a question in English';
CREATE FUNCTION sonde.explain(question text, source regclass DEFAULT NULL) RETURNS TABLE (step text, detail text)
    LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_explain';
COMMENT ON FUNCTION sonde.explain IS 'How a question is understood, with its plan and its SQL';
CREATE FUNCTION sonde.to_sql(question text, source regclass DEFAULT NULL) RETURNS text
    LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'sonde_to_sql';
COMMENT ON FUNCTION sonde.to_sql IS 'The SQL that answers a question';
CREATE FUNCTION sonde.register(
    source regclass,
    time_column text DEFAULT NULL,
    latitude_column text DEFAULT NULL,
    longitude_column text DEFAULT NULL,
    series_columns text[] DEFAULT NULL,
    value_columns text[] DEFAULT NULL,
    variables jsonb DEFAULT NULL,
    units jsonb DEFAULT NULL,
    time_zone text DEFAULT NULL,
    step interval DEFAULT NULL,
    build boolean DEFAULT true,
    latitude float8 DEFAULT NULL,
    longitude float8 DEFAULT NULL,
    legend regclass DEFAULT NULL,
    running_totals text[] DEFAULT NULL
) RETURNS TABLE (column_name text, variable text, unit text, layout text, timed_by text, series_by text, every text, note text)
    LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'sonde_register';
COMMENT ON FUNCTION sonde.register IS 'Adopts a table, builds its feature tables, and says what it inferred';
CREATE FUNCTION sonde.unregister(source regclass) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_unregister';
COMMENT ON FUNCTION sonde.unregister IS 'Forgets a table, and leaves it as it was';
CREATE FUNCTION sonde.refresh(source regclass DEFAULT NULL) RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_refresh';
COMMENT ON FUNCTION sonde.refresh IS 'Folds changes into the feature tables, and returns how many windows it wrote';
CREATE FUNCTION sonde.create_indexes(source regclass, statements_only boolean DEFAULT false) RETURNS SETOF text
    LANGUAGE c STRICT ROWS 1 AS 'MODULE_PATHNAME', 'sonde_create_indexes';
COMMENT ON FUNCTION sonde.create_indexes IS 'Indexes rounded coordinates, year and month, or returns the statements that do so concurrently';
CREATE FUNCTION sonde.list_datasets()
    RETURNS TABLE (source regclass, layout text, variables text[], every text, time_zone text, series bigint, readings bigint,
                   starts timestamp, ends timestamp, size bigint, pending bigint, inexact text[], read_from text)
    LANGUAGE c STABLE ROWS 10 AS 'MODULE_PATHNAME', 'sonde_list_datasets';
COMMENT ON FUNCTION sonde.list_datasets IS 'The rows of sonde.datasets';
CREATE VIEW sonde.datasets AS SELECT * FROM sonde.list_datasets();
COMMENT ON VIEW sonde.datasets IS 'The registered tables that you may read';
GRANT SELECT ON sonde.datasets TO PUBLIC;
CREATE FUNCTION sonde.columns(source regclass)
    RETURNS TABLE (column_name text, variable text, unit text, every text, running_totals boolean)
    LANGUAGE c STABLE STRICT ROWS 10 AS 'MODULE_PATHNAME', 'sonde_columns';
COMMENT ON FUNCTION sonde.columns IS 'What the columns of a registered table hold, as far as you may read them';
CREATE FUNCTION sonde.load_ontology(turtle text) RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_load_ontology';
COMMENT ON FUNCTION sonde.load_ontology IS 'Adds or overrides concepts, variables and units';
CREATE FUNCTION sonde.reset_ontology() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_reset_ontology';
COMMENT ON FUNCTION sonde.reset_ontology IS 'Goes back to the built-in ontology';
DO $$
DECLARE
    outer_path CONSTANT text := pg_catalog.current_setting('search_path');
    part record;
BEGIN
    PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
    FOR part IN
        SELECT support::oid::regprocedure AS name, string_agg(DISTINCT 'sonde.' || proname || '()', ', ') AS aggregates
        FROM pg_aggregate JOIN pg_proc ON pg_proc.oid = aggfnoid,
             unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn]) AS support
        WHERE pronamespace = 'sonde'::regnamespace AND support::oid <> 0 AND obj_description(support, 'pg_proc') IS NULL
        GROUP BY support
    LOOP
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', part.name, 'Part of ' || part.aggregates);
    END LOOP;
    PERFORM set_config('search_path', outer_path, true);
END
$$;
