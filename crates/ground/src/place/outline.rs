use geo::indexed::IntervalTreeMultiPolygon;
use geo::orient::{Direction, Orient};
use geo::{
    BoundingRect, Buffer, Contains, Coord, CoordsIter, Geometry, Intersects, LineString, MapCoords, MultiPolygon,
    Point, Polygon, Rect, coord,
};
use geojson::GeoJson;
use serde_json::Value;
use sonde_error::{Error, Kind, Result};
use sonde_series::{Bounds, Cell};

/// More than the most detailed national borders in OpenStreetMap have.
const MAX_VERTICES: usize = 2_000_000;

/// The extent of a place: polygons, or only points.
pub struct Outline {
    /// Each with its box. They are kept apart because the polygons of a collection may overlap.
    parts: Vec<(Rect, IntervalTreeMultiPolygon<f64>)>,
    pub polygons: Vec<Polygon>,
    pub points: Vec<Point>,
}

fn invalid(cause: impl std::fmt::Display) -> Error {
    Kind::InvalidArgument
        .error(format!("the outline is not usable: {cause}"))
        .hint("Give GeoJSON polygons or points as [longitude, latitude] in degrees, alone or in features.")
}

fn check_size(vertices: usize) -> Result<()> {
    if vertices <= MAX_VERTICES {
        return Ok(());
    }
    Err(Kind::PastLimit.error(format!("the outline has more than {MAX_VERTICES} vertices")).hint("Simplify it first."))
}

/// Makes a ring that jumps from 179° to -179° run on to 181°. An edge from -180° to 180° is meant as drawn.
fn unwrap_longitudes(ring: &mut LineString, near: Option<f64>) {
    let is_jump = |step: f64| step.abs() > 180.0 && step.abs() < 360.0;
    let turns = |line: geo::Line| if is_jump(line.dx()) { -line.dx().signum() } else { 0.0 };
    let shifts: Vec<f64> = ring
        .lines()
        .scan(0.0, |shift, line| Some(*shift + 360.0 * turns(line)).inspect(|next| *shift = *next))
        .collect();
    if shifts.last() == Some(&0.0) {
        ring.0.iter_mut().skip(1).zip(shifts).for_each(|(corner, shift)| corner.x += shift);
    }
    if let (Some(near), Some(first)) = (near, ring.0.first()) {
        let shift = ((near - first.x) / 360.0).round() * 360.0;
        ring.0.iter_mut().for_each(|corner| corner.x += shift);
    }
}

/// The GeoJSON library would panic on one.
fn has_short_position(json: &Value, is_coordinates: bool) -> bool {
    match json {
        Value::Object(members) => members
            .iter()
            .any(|(name, member)| name != "properties" && has_short_position(member, name == "coordinates")),
        Value::Array(items) if is_coordinates && items.len() < 2 && items.iter().all(Value::is_number) => true,
        Value::Array(items) => items.iter().any(|item| has_short_position(item, is_coordinates)),
        _ => false,
    }
}

fn collect(geometry: Geometry, polygons: &mut Vec<Polygon>, points: &mut Vec<Point>) -> Result<()> {
    match geometry {
        Geometry::Point(point) => points.push(point),
        Geometry::MultiPoint(several) => points.extend(several),
        Geometry::Polygon(polygon) => polygons.push(polygon),
        Geometry::MultiPolygon(several) => polygons.extend(several),
        Geometry::GeometryCollection(parts) => {
            return parts.into_iter().try_for_each(|part| collect(part, polygons, points));
        }
        Geometry::LineString(line) if line.is_closed() => polygons.push(Polygon::new(line, Vec::new())),
        _ => return Err(invalid("a line encloses nothing")),
    }
    Ok(())
}

impl Outline {
    pub fn from_geojson(json: &str) -> Result<Outline> {
        // Counting where positions start is far quicker than parsing them.
        check_size(json.as_bytes().windows(2).filter(|pair| matches!(pair, [b'[', b'-' | b'0'..=b'9'])).count())?;
        let json: Value = serde_json::from_str(json).map_err(|error| match error.to_string() {
            cause if cause.starts_with("recursion limit") => {
                Kind::PastLimit.error("the outline nests more than 127 deep")
            }
            cause => invalid(cause),
        })?;
        if has_short_position(&json, false) {
            return Err(invalid("a position has fewer than two numbers"));
        }
        let json: GeoJson = serde_json::from_value(json).map_err(invalid)?;
        Outline::new(json.try_into().map_err(invalid)?)
    }

    pub fn new(geometry: Geometry) -> Result<Outline> {
        check_size(geometry.coords_count())?;
        if let Some(Coord { x, y }) =
            geometry.coords_iter().find(|corner| !(corner.x.abs() <= 360.0 && corner.y.abs() <= 90.0))
        {
            return Err(invalid(format!("[{x}, {y}] is not on the globe")));
        }
        let (mut polygons, mut points) = (Vec::new(), Vec::new());
        collect(geometry, &mut polygons, &mut points)?;
        if polygons.iter().any(|polygon| polygon.exterior().0.len() < 4) {
            return Err(invalid("a polygon has fewer than three corners"));
        }
        // A label's point beside an outline adds nothing to it.
        points.retain(|_| polygons.is_empty());
        if polygons.is_empty() && points.is_empty() {
            return Err(invalid("it is empty"));
        }
        let mut parts = Vec::new();
        for polygon in &mut polygons {
            polygon.exterior_mut(|ring| unwrap_longitudes(ring, None));
            let extent = polygon.bounding_rect().expect("it has corners");
            polygon.interiors_mut(|holes| {
                holes.iter_mut().for_each(|hole| unwrap_longitudes(hole, Some(extent.center().x)))
            });
            parts
                .push((extent, IntervalTreeMultiPolygon::new(&MultiPolygon(vec![polygon.orient(Direction::Default)]))));
        }
        Ok(Outline { parts, polygons, points })
    }

    /// With all that lies within some distance of it. The distance is measured on a plane, which suits a region.
    pub(super) fn widened(&self, kilometres: f64) -> Result<Outline> {
        const KILOMETRES_PER_DEGREE: f64 = 111.195;
        let widened = |polygon: &Polygon| {
            let squeeze = polygon.exterior().0[0].y.to_radians().cos().max(0.01);
            let flat = polygon
                .map_coords(|at| coord! { x: at.x * squeeze, y: at.y })
                .buffer(kilometres / KILOMETRES_PER_DEGREE);
            flat.map_coords(|at| coord! { x: (at.x / squeeze).clamp(-360.0, 360.0), y: at.y.clamp(-90.0, 90.0) })
        };
        Outline::new(MultiPolygon(self.polygons.iter().flat_map(widened).collect()).into())
    }

    /// A centre that lies on the border is inside, so a box drawn along the grid holds the cells at its edges.
    pub fn contains(&self, cell: Cell) -> bool {
        const NUDGE: f64 = 1e-9;
        let turns = [0.0, 360.0, -360.0].map(|turn| coord! { x: cell.signed_longitude() + turn, y: cell.latitude() });
        let nudges =
            [(1.0, 1.1), (-1.0, -1.1), (1.1, -1.0), (-1.1, 1.0)].map(|(x, y)| coord! { x: x * NUDGE, y: y * NUDGE });
        self.parts.iter().any(|(extent, polygon)| {
            let near = Rect::new(extent.min() - nudges[0], extent.max() + nudges[0]);
            turns
                .iter()
                .filter(|centre| near.intersects(*centre))
                .any(|centre| nudges.iter().any(|nudge| polygon.contains(&(*centre + *nudge))))
        })
    }

    pub fn bounds(&self) -> Bounds {
        let boxes = self.parts.iter().map(|(extent, _)| *extent).chain(self.points.iter().map(Point::bounding_rect));
        let signed = |extent: Rect| {
            let shift = ((extent.min().x + 180.0) / 360.0).floor() * 360.0;
            Bounds {
                south: extent.min().y,
                west: extent.min().x - shift,
                north: extent.max().y,
                east: extent.max().x - shift,
            }
        };
        boxes.map(signed).reduce(Bounds::union).expect("an outline is not empty").widened(1e-6)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(geojson: &str, latitude: f64, longitude: f64) -> bool {
        let (outline, cell) = (Outline::from_geojson(geojson).unwrap(), Cell::new(latitude, longitude).unwrap());
        outline.contains(cell) && outline.bounds().contains(cell)
    }

    #[test]
    fn edges_are_inside_and_holes_are_not() {
        let ring = r#"{"type":"Polygon","coordinates":[[[7,46],[7.3,46],[7.3,46.3],[7,46.3],[7,46]],
                       [[7.05,46.05],[7.15,46.05],[7.15,46.15],[7.05,46.15],[7.05,46.05]]]}"#;
        assert!(holds(ring, 46.0, 7.0) && holds(ring, 46.3, 7.3) && holds(ring, 46.2, 7.2));
        assert!(!holds(ring, 46.1, 7.1) && !holds(ring, 46.4, 7.2));
    }

    #[test]
    fn the_antimeridian_and_0_to_360_work() {
        let fiji = r#"{"type":"Polygon","coordinates":[[[178,-18],[-178,-18],[-178,-16],[178,-16],[178,-18]]]}"#;
        assert!(
            holds(fiji, -17.0, 179.0)
                && holds(fiji, -17.0, -179.0)
                && holds(fiji, -17.0, 181.0)
                && !holds(fiji, -17.0, 0.0)
        );
        let lisbon = r#"{"type":"Polygon","coordinates":[[[350,38],[352,38],[352,39],[350,39],[350,38]]]}"#;
        assert!(holds(lisbon, 38.5, -9.0));
    }
}
