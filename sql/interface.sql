-- The functions that people call. All run with the caller's privileges.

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

-- The functions behind an aggregate are described by the aggregates that use them.
DO $$
DECLARE
    part record;
BEGIN
    FOR part IN
        SELECT support::oid::regprocedure AS name, string_agg(DISTINCT 'sonde.' || proname || '()', ', ') AS aggregates
        FROM pg_aggregate JOIN pg_proc ON pg_proc.oid = aggfnoid,
             unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn]) AS support
        WHERE pronamespace = 'sonde'::regnamespace AND support::oid <> 0 AND obj_description(support, 'pg_proc') IS NULL
        GROUP BY support
    LOOP
        EXECUTE format('COMMENT ON FUNCTION %s IS %L', part.name, 'Part of ' || part.aggregates);
    END LOOP;
END
$$;
