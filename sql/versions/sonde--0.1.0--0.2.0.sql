\echo Use "ALTER EXTENSION sonde UPDATE" to run this file. \quit

SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

CREATE FUNCTION sonde.readings_recv(internal) RETURNS sonde.readings LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'bytearecv';
CREATE FUNCTION sonde.readings_send(sonde.readings) RETURNS bytea LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
ALTER TYPE sonde.readings SET (RECEIVE = sonde.readings_recv, SEND = sonde.readings_send);
COMMENT ON FUNCTION sonde.readings_recv IS 'Reads sonde.readings from bytes';
COMMENT ON FUNCTION sonde.readings_send IS 'Writes sonde.readings as bytes';

CREATE TYPE sonde.source_name;
CREATE FUNCTION sonde.source_name_in(cstring) RETURNS sonde.source_name LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'sonde_source_name_in';
CREATE FUNCTION sonde.source_name_out(sonde.source_name) RETURNS cstring LANGUAGE internal STABLE STRICT AS 'regclassout';
CREATE FUNCTION sonde.source_name_recv(internal) RETURNS sonde.source_name LANGUAGE internal IMMUTABLE STRICT AS 'regclassrecv';
CREATE FUNCTION sonde.source_name_send(sonde.source_name) RETURNS bytea LANGUAGE internal IMMUTABLE STRICT AS 'regclasssend';
CREATE TYPE sonde.source_name (INPUT = sonde.source_name_in, OUTPUT = sonde.source_name_out,
                               RECEIVE = sonde.source_name_recv, SEND = sonde.source_name_send, LIKE = regclass);
CREATE CAST (sonde.source_name AS oid) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (sonde.source_name AS regclass) WITHOUT FUNCTION AS IMPLICIT;
CREATE CAST (regclass AS sonde.source_name) WITHOUT FUNCTION AS ASSIGNMENT;
COMMENT ON TYPE sonde.source_name IS 'A registered table, as a regclass';
COMMENT ON CAST (sonde.source_name AS oid) IS 'Lets sonde.source_name be compared and indexed';
COMMENT ON CAST (sonde.source_name AS regclass) IS 'Lets sonde.source_name name a table';
COMMENT ON CAST (regclass AS sonde.source_name) IS 'Lets a table be stored as a sonde.source_name';
COMMENT ON FUNCTION sonde.source_name_in IS 'Reads sonde.source_name from text';
COMMENT ON FUNCTION sonde.source_name_out IS 'Writes sonde.source_name as text';
COMMENT ON FUNCTION sonde.source_name_recv IS 'Reads sonde.source_name from bytes';
COMMENT ON FUNCTION sonde.source_name_send IS 'Writes sonde.source_name as bytes';
ALTER TABLE sonde.registrations ALTER source TYPE sonde.source_name;

CREATE FUNCTION sonde.skip_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_skip_row';
COMMENT ON FUNCTION sonde.skip_row IS 'Leaves a row out';
CREATE TRIGGER skip_missing BEFORE INSERT ON sonde.registrations
    FOR EACH ROW WHEN (NEW.source = 0::oid) EXECUTE FUNCTION sonde.skip_row();
ALTER TABLE sonde.registrations ENABLE ALWAYS TRIGGER skip_missing;

CREATE FUNCTION sonde.correlate(sonde.readings, other sonde.readings, per text, period text) RETURNS sonde.finding[]
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_correlate';
COMMENT ON FUNCTION sonde.correlate IS 'The correlation of two series, over the times that both have';

CREATE FUNCTION sonde.count_row() RETURNS boolean
    LANGUAGE c VOLATILE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_count_row';
COMMENT ON FUNCTION sonde.count_row IS 'True, until one place in a query has called it for more rows than an answer may have';

CREATE FUNCTION sonde.pack_rows(recipe jsonb, VARIADIC columns "any") RETURNS bytea
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_pack_rows';
COMMENT ON FUNCTION sonde.pack_rows IS 'Packs an array of times and one of values, with their series'' keys, for another server';

CREATE FUNCTION sonde.is_wanted(recipe jsonb, VARIADIC columns "any") RETURNS boolean
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10 AS 'MODULE_PATHNAME', 'sonde_is_wanted';
COMMENT ON FUNCTION sonde.is_wanted IS 'Whether a row is of one of the series that another server asks for';

CREATE FUNCTION sonde.keep_own() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_keep_own';
COMMENT ON FUNCTION sonde.keep_own IS 'Skips a change that a subscription would make to one of Sonde''s tables';

DO $$
DECLARE
    own name;
BEGIN
    FOR own IN
        SELECT c.relname
        FROM pg_class c JOIN pg_depend d ON d.objid = c.oid
        WHERE c.relnamespace = 'sonde'::regnamespace::oid AND c.relkind = 'r' AND c.relpersistence = 'p'
          AND d.classid = 'pg_class'::regclass::oid AND d.deptype = 'e'
    LOOP
        EXECUTE 'CREATE TRIGGER keep_own BEFORE INSERT OR UPDATE OR DELETE ON sonde.' || quote_ident(own)
            || ' FOR EACH ROW EXECUTE FUNCTION sonde.keep_own()';
        EXECUTE 'ALTER TABLE sonde.' || quote_ident(own) || ' ENABLE REPLICA TRIGGER keep_own';
    END LOOP;
END $$;
