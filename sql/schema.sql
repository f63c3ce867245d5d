-- The schema may have been there before the extension.

-- For the rest of the script, so that nothing in it can stand in for PostgreSQL's own functions.
SELECT pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);

-- Whoever can put a function beside ours can have everyone's questions call it.
DO $$
DECLARE
    outsider regrole;
BEGIN
    SELECT oid INTO outsider FROM pg_roles WHERE NOT rolsuper AND oid IN (
        SELECT nspowner FROM pg_namespace WHERE nspname = 'sonde'
        UNION SELECT proowner FROM pg_proc WHERE pronamespace = 'sonde'::regnamespace);
    IF FOUND THEN
        RAISE insufficient_privilege USING
            MESSAGE = format('the schema sonde, or a function in it, belongs to %s, who is not a superuser', outsider),
            HINT = 'Rename that schema. Sonde will make its own.';
    END IF;
    FOR outsider IN SELECT grantee FROM pg_namespace, aclexplode(nspacl) WHERE nspname = 'sonde' AND grantee NOT IN (0, nspowner) LOOP
        EXECUTE format('REVOKE CREATE ON SCHEMA sonde FROM %s', outsider);
    END LOOP;
END $$;
REVOKE CREATE ON SCHEMA sonde FROM PUBLIC;
GRANT USAGE ON SCHEMA sonde TO PUBLIC;
