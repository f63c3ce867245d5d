//! Built-in places, coordinates and outlines choose the cells that geometry says. The questions are model-written.

use sonde_tests::{Db, assert_same, quoted};

/// A grid over two days whose cells all differ. Latitudes and longitudes are series of whole steps.
fn grid(latitudes: &str, longitudes: &str, steps_per_degree: u32) -> Db {
    Db::with(&format!(
        "CREATE TABLE grid AS
         SELECT date '2020-01-01' + n AS day, north::float8 / {steps_per_degree} AS lat, east::float8 / {steps_per_degree} AS lon,
                10 + n + 5 * sin(north * 1.7 + east * 0.61) AS tmean
         FROM generate_series(0, 1) AS n, generate_series({latitudes}) AS north, generate_series({longitudes}) AS east;
         SELECT sonde.register('grid')"
    ))
}

fn swiss_grid() -> Db {
    grid("455, 480", "58, 106", 10)
}

fn cells(place: &str) -> String {
    format!("sonde.place_cells({}, 'grid')", quoted(place))
}

/// The place has just the cells that meet the condition, and a question about it reads just those.
#[track_caller]
fn assert_cells(db: &Db, place: &str, condition: &str) {
    let expected = db.run(&format!("SELECT DISTINCT lat, lon FROM grid WHERE {condition} ORDER BY 1, 2"));
    assert_same(&db.run(&format!("SELECT * FROM {} ORDER BY 1, 2", cells(place))), &expected, place);
    let preposition = if place.starts_with("within") { "" } else { "in " };
    db.agrees(
        &format!("mean temperature {preposition}{place}"),
        "value",
        &format!("SELECT sum(tmean * cosd(lat)) / sum(cosd(lat)) FROM grid WHERE {condition}"),
    );
}

fn kilometres_from(latitude: f64, longitude: f64) -> String {
    format!(
        "2 * 6371 * asin(sqrt(sind((lat - {latitude}) / 2) ^ 2 + cosd(lat) * cosd({latitude}) * sind((lon - {longitude}) / 2) ^ 2))"
    )
}

fn ring(west: f64, south: f64, east: f64, north: f64) -> String {
    format!("[[{west},{south}],[{east},{south}],[{east},{north}],[{west},{north}],[{west},{south}]]")
}

fn add(db: &Db, name: &str, kind: &str, coordinates: &str) {
    db.run(&format!(r#"SELECT sonde.add_place('{name}', '{{"type": "{kind}", "coordinates": {coordinates}}}')"#));
}

#[test]
fn a_town_is_answered_from_its_station() {
    let question = "How many heat waves did Athens experience in the first two decades of the 21st century?";
    // No heat wave falls in 2000, 2020 or 2021, so it does not matter in which year the century starts.
    let readings = "
        CREATE TABLE station AS
        SELECT day::date, CASE WHEN extract(year FROM day) IN (2000, 2020, 2021) THEN 20
                               ELSE 24 - 9 * cos((extract(doy FROM day) - 20) / 58.1) + 4 * sin(extract(epoch FROM day) / 200000) END AS tmax
        FROM generate_series(timestamp '1995-01-01', '2024-12-31', '1 day') AS day";
    let waves = "
        SELECT count(*) FROM (
            SELECT FROM (SELECT day - row_number() OVER (ORDER BY day)::int AS run FROM station
                         WHERE tmax >= 35 AND day BETWEEN '2001-01-01' AND '2020-12-31') AS days
            GROUP BY run HAVING count(*) >= 3) AS waves";
    for registration in [
        "ALTER TABLE station ADD latitude real DEFAULT 37.9, ADD longitude real DEFAULT 23.74; SELECT sonde.register('station')",
        "SELECT sonde.register('station', latitude => 37.9, longitude => 23.74)",
    ] {
        let db = Db::with(&format!("{readings}; {registration}"));
        assert_ne!(db.text(waves), "0");
        db.agrees(question, "value", waves);
        db.agrees("highest temperature in Athina", "value", "SELECT max(tmax) FROM station");
        db.refuses("highest temperature in Lisbon", "SD004", "Lisbon");
        db.refuses("highest temperature in Zzyzxville", "SD003", "Zzyzxville");
    }
}

#[test]
fn regions_and_countries_are_built_in() {
    let db = swiss_grid();
    // A cell is 11.1 by 7.6 km here, so the canton's 5,960 km² are 70 cells and the country's 41,285 km² are 488.
    for (place, range) in [("Canton of Bern", 65..=72), ("Switzerland", 470..=505)] {
        let count: u32 = db.text(&format!("SELECT count(*) FROM {}", cells(place))).parse().unwrap();
        assert!(range.contains(&count), "{place} has {count} cells");
    }
    let (bern, country) = (cells("Canton of Bern"), cells("Switzerland"));
    assert_eq!(db.text(&format!("SELECT * FROM {bern} EXCEPT SELECT * FROM {country}")), "");
    assert_cells(&db, "Schweiz", &format!("(lat, lon) IN (SELECT * FROM {country})"));
    // The canton reaches from 46.33°N to 47.35°N, and from 6.86°E to 8.46°E.
    assert_cells(
        &db,
        "the bounding box of the Canton of Bern",
        "lat BETWEEN 46.33 AND 47.35 AND lon BETWEEN 6.86 AND 8.46",
    );
    db.refuses("mean temperature in Portugal", "SD004", "Portugal");
    add(&db, "Switzerland", "Point", "[7, 46]");
    assert_cells(&db, "Switzerland", "lat = 46 AND lon = 7");
    assert_eq!(db.text("SELECT sonde.remove_place('Switzerland'), sonde.remove_place('Switzerland')"), "t|f");
    assert_eq!(db.text(&format!("SELECT count(*) > 400 FROM {country}")), "t");
}

#[test]
fn coordinates_boxes_and_circles() {
    let db = swiss_grid();
    assert_cells(&db, "46.92N 7.43E", "lat = 46.9 AND lon = 7.4");
    assert_cells(&db, "46.92°N, 7.47°E", "lat = 46.9 AND lon = 7.5");
    assert_cells(&db, "46.5N to 47N, 7E to 7.5E", "lat BETWEEN 46.5 AND 47 AND lon BETWEEN 7 AND 7.5");
    assert_cells(&db, "within 20 km of 46.9N 7.4E", &format!("{} <= 20", kilometres_from(46.9, 7.4)));
    assert_cells(&db, "within 25 miles of 46.9N 7.4E", &format!("{} <= 25 * 1.609344", kilometres_from(46.9, 7.4)));
    assert_cells(&db, "within 20 km of Thun", &format!("{} <= 20", kilometres_from(46.751, 7.622)));
    db.refuses("mean temperature at 10N 10E", "SD004", "no readings");
}

#[test]
fn holes_and_islands() {
    let db = grid("0, 9", "0, 9", 1);
    let (shore, lagoon, islet) = (ring(0.5, 0.5, 7.5, 7.5), ring(2.5, 2.5, 5.5, 5.5), ring(3.5, 3.5, 4.5, 4.5));
    add(&db, "Ringholm", "MultiPolygon", &format!("[[{shore},{lagoon}],[{islet}],[{}]]", ring(8.5, 7.5, 9.5, 8.5)));
    assert_cells(&db, "Ringholm", "greatest(abs(lat - 4), abs(lon - 4)) IN (0, 2, 3) OR (lat, lon) = (8, 9)");
    assert_cells(&db, "the bounding box of Ringholm", "lat BETWEEN 1 AND 8 AND lon >= 1");
}

#[test]
fn the_antimeridian_and_greenwich_in_both_conventions_of_longitude() {
    for longitudes in ["-180, 179", "0, 359"] {
        let db = grid("-2, 2", longitudes, 1);
        let across = "abs(lat) <= 1 AND abs(lon) BETWEEN 178 AND 182";
        let halves = format!("[[{}],[{}]]", ring(177.5, -1.5, 180.0, 1.5), ring(-180.0, -1.5, -177.5, 1.5));
        add(&db, "Halves", "MultiPolygon", &halves);
        add(&db, "Leap", "Polygon", &format!("[{}]", ring(177.5, -1.5, -177.5, 1.5)));
        add(&db, "Beyond", "Polygon", &format!("[{}]", ring(177.5, -1.5, 182.5, 1.5)));
        for place in ["Halves", "Leap", "Beyond", "1.5S to 1.5N, 177.5E to 177.5W"] {
            assert_cells(&db, place, across);
        }
        add(&db, "Primeland", "Polygon", &format!("[{}]", ring(-2.5, -1.5, 1.5, 1.5)));
        assert_cells(&db, "Primeland", "abs(lat) <= 1 AND lon IN (-2, -1, 0, 1, 358, 359)");
        assert_cells(&db, "1N 70W", "lat = 1 AND lon IN (-70, 290)");
        assert_cells(&db, "within 200 km of 0N 179.9E", &format!("{} <= 200", kilometres_from(0.0, 179.9)));
    }
    let db = grid("36, 44", "345, 359", 1);
    let inland =
        "SELECT * FROM sonde.place_cells('Portugal', 'grid') WHERE latitude BETWEEN 38 AND 41 AND longitude = 352";
    assert_eq!(db.run(inland).len(), 4);
}

#[test]
fn a_bounding_box_goes_the_short_way_round() {
    let db = grid("-2, 2", "-180, 179", 1);
    add(
        &db,
        "Halves",
        "MultiPolygon",
        &format!("[[{}],[{}]]", ring(177.5, -1.5, 179.5, 0.5), ring(-179.5, -0.5, -177.5, 1.5)),
    );
    assert_cells(&db, "the bounding box of Halves", "abs(lat) <= 1 AND abs(lon) >= 178");
}

#[test]
fn a_namesake_elsewhere_is_not_the_place_that_was_added() {
    let db = Db::with(sonde_tests::GRID);
    db.run(r#"SELECT sonde.add_place('Athens', '{"type": "Point", "coordinates": [7.1, 46.1]}')"#);
    assert_eq!(db.ask("count(*)", "mean temperature in Athens"), "1");
    db.refuses("mean temperature in Athens, Georgia", "SD004", "no readings");
}
