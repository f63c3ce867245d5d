-- The operators that generated SQL calls. docs/sql.md describes them.

-- From readings to readings.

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

-- From readings to rows.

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

CREATE FUNCTION sonde.correlate(sonde.readings, other sonde.readings, per text, period text) RETURNS sonde.finding[]
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_correlate';
COMMENT ON FUNCTION sonde.correlate IS 'The correlation of two series, over the times that both have';

-- From rows to rows.

CREATE FUNCTION sonde.count_row() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_count_row';
COMMENT ON FUNCTION sonde.count_row IS 'True, until one place in a query has called it for more rows than an answer may have';

CREATE FUNCTION sonde.trend(x float8[], y float8[], least_squares boolean) RETURNS float8[]
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_trend';
COMMENT ON FUNCTION sonde.trend IS 'A slope, and its Mann-Kendall p-value';

CREATE FUNCTION sonde.correlation_p(r float8, pairs bigint) RETURNS float8
    LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_correlation_p';
COMMENT ON FUNCTION sonde.correlation_p IS 'The p-value of a correlation';

-- The calendar, and the words of an answer.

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
