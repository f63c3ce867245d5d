-- Sonde's own tables. Only the extension's code reads and writes them, after it has checked the caller's
-- privileges on the source. It writes them directly, so their indexes must stay plain ones.

CREATE TYPE sonde.readings;
CREATE FUNCTION sonde.readings_in(cstring) RETURNS sonde.readings LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteain';
CREATE FUNCTION sonde.readings_out(sonde.readings) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteaout';
-- A subscription with binary = true copies every column so.
CREATE FUNCTION sonde.readings_recv(internal) RETURNS sonde.readings LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'bytearecv';
CREATE FUNCTION sonde.readings_send(sonde.readings) RETURNS bytea LANGUAGE internal IMMUTABLE STRICT PARALLEL SAFE AS 'byteasend';
CREATE TYPE sonde.readings (INPUT = sonde.readings_in, OUTPUT = sonde.readings_out,
                            RECEIVE = sonde.readings_recv, SEND = sonde.readings_send, STORAGE = external);
COMMENT ON TYPE sonde.readings IS 'Packed readings of one series; sonde.unpack() gives them as rows';
COMMENT ON FUNCTION sonde.readings_in IS 'Reads sonde.readings from text';
COMMENT ON FUNCTION sonde.readings_out IS 'Writes sonde.readings as text';
COMMENT ON FUNCTION sonde.readings_recv IS 'Reads sonde.readings from bytes';
COMMENT ON FUNCTION sonde.readings_send IS 'Writes sonde.readings as bytes';

-- A regclass, except that it reads the name of a missing table as 0. A dump may leave a registered table out, and a
-- publisher may have registered one that is not here: neither may stop the other rows from arriving.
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

-- What users have told us. It is dumped.

CREATE TABLE sonde.registrations (
    source sonde.source_name PRIMARY KEY,
    definition jsonb NOT NULL
);
COMMENT ON TABLE sonde.registrations IS 'Registered tables, and what their columns hold';
SELECT pg_extension_config_dump('sonde.registrations',
    $$WHERE source IN (SELECT oid FROM pg_catalog.pg_class WHERE relpersistence <> 't')$$);

CREATE FUNCTION sonde.skip_row() RETURNS trigger LANGUAGE c AS 'MODULE_PATHNAME', 'sonde_skip_row';
COMMENT ON FUNCTION sonde.skip_row IS 'Leaves a row out';
CREATE TRIGGER skip_missing BEFORE INSERT ON sonde.registrations
    FOR EACH ROW WHEN (NEW.source = 0::oid) EXECUTE FUNCTION sonde.skip_row();
ALTER TABLE sonde.registrations ENABLE ALWAYS TRIGGER skip_missing;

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

-- So that a database's owner can run pg_dump.
GRANT SELECT ON sonde.registrations, sonde.places, sonde.ontologies TO pg_database_owner;

-- A cache of the sources. It is never dumped, and sonde.refresh() builds it again.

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

-- Rows that fit a page stay in it, uncompressed, so that the operators read them in place.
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

-- Default privileges could have granted these to others.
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
