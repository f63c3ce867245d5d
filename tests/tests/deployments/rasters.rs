use sonde_tests::{Db, quoted};

/// Registering the table fails, and the SQL in the hint works.
fn follow_hint(db: &Db, table: &str) {
    let error = db.attempt(&format!("SELECT sonde.register({})", quoted(table))).unwrap_err();
    assert!(error.code().code() == "22023" && error.message().contains("PostGIS rasters"), "{error}");
    db.run(error.hint().unwrap().split_once(": ").unwrap().1);
}

#[test]
fn a_raster_table_is_refused_with_a_view_that_works() {
    let db = Db::with(
        r#"CREATE EXTENSION postgis_raster CASCADE;
           CREATE TABLE "Day's Tiles" AS
           SELECT n AS rid, date '2020-01-01' + n AS "Day",
                  ST_SetValue(ST_AddBand(ST_MakeEmptyRaster(3, 2, 7, 46.2, 0.1, -0.1, 0, 0, 4326), '32BF'::text, n, -9999), 1, 1, 100 + n) AS "Rast"
           FROM generate_series(0, 29) AS n;
           CREATE TABLE dem AS SELECT 1 AS rid, "Rast" FROM "Day's Tiles" WHERE rid = 5"#,
    );
    follow_hint(&db, r#""Day's Tiles""#);
    assert_eq!(db.ask("value, starts::date, latitude, longitude", "highest value"), "129|2020-01-30|46.15|7.05");
    follow_hint(&db, "dem");
    assert_eq!(db.ask("value", "highest elevation"), "105");
}
