-- What other servers call. docs/cluster.md describes it.

-- postgres_fdw sends only immutable functions, and none that takes a constant of a type with a collation.
CREATE FUNCTION sonde.pack_rows(recipe jsonb, VARIADIC columns "any") RETURNS bytea
    LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'sonde_pack_rows';
COMMENT ON FUNCTION sonde.pack_rows IS 'Packs an array of times and one of values, with their series'' keys, for another server';

CREATE FUNCTION sonde.is_wanted(recipe jsonb, VARIADIC columns "any") RETURNS boolean
    LANGUAGE c IMMUTABLE PARALLEL SAFE COST 10 AS 'MODULE_PATHNAME', 'sonde_is_wanted';
COMMENT ON FUNCTION sonde.is_wanted IS 'Whether a row is of one of the series that another server asks for';

-- A publication FOR ALL TABLES includes Sonde's. Their rows are about the publisher's tables, by their OIDs there,
-- so a subscriber drops them and keeps its own.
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
