\echo Use "ALTER EXTENSION sonde UPDATE" to run this file. \quit

SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

CREATE TYPE sonde.table_name;
CREATE FUNCTION sonde.table_name_in(cstring) RETURNS sonde.table_name LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'sonde_table_name_in';
CREATE FUNCTION sonde.table_name_out(sonde.table_name) RETURNS cstring LANGUAGE internal STABLE STRICT AS 'regclassout';
CREATE TYPE sonde.table_name (INPUT = sonde.table_name_in, OUTPUT = sonde.table_name_out, LIKE = oid);
CREATE CAST (sonde.table_name AS oid) WITHOUT FUNCTION AS IMPLICIT;
COMMENT ON TYPE sonde.table_name IS 'A regclass that reads the name of a missing table as 0';
COMMENT ON FUNCTION sonde.table_name_in IS 'Reads sonde.table_name from text';
COMMENT ON FUNCTION sonde.table_name_out IS 'Writes sonde.table_name as text';
COMMENT ON CAST (sonde.table_name AS oid) IS 'Lets sonde.table_name be compared and indexed';

CREATE CAST (oid AS sonde.table_name) WITHOUT FUNCTION;
ALTER TABLE sonde.registrations ALTER source TYPE sonde.table_name USING source::oid::sonde.table_name;
DROP CAST (oid AS sonde.table_name);

CREATE FUNCTION sonde.skip_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_skip_row';
COMMENT ON FUNCTION sonde.skip_row IS 'Leaves a row out';
CREATE TRIGGER skip_missing BEFORE INSERT ON sonde.registrations
    FOR EACH ROW WHEN (NEW.source = 0::oid) EXECUTE FUNCTION sonde.skip_row();
ALTER TABLE sonde.registrations ENABLE ALWAYS TRIGGER skip_missing;

CREATE FUNCTION sonde.count_row() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_count_row';
COMMENT ON FUNCTION sonde.count_row IS 'True, until one place in a query has called it for more rows than an answer may have';

CREATE FUNCTION sonde.correlate(sonde.readings, other sonde.readings, per text, period text) RETURNS sonde.finding[]
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_correlate';
COMMENT ON FUNCTION sonde.correlate IS 'The correlation of two series, over the times that both have';
