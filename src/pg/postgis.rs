//! PostGIS's types, read through its own functions. Sonde does not link it, and runs without it.

use std::ffi::CStr;

use pgrx::pg_sys::{self, Datum, INT4OID, Oid};

use super::datum::{Value, from_c_string};

const WGS_84: i32 = 4326;

/// Reads a column of type geometry or geography.
#[derive(Clone, Copy)]
pub struct Spatial {
    from_geography: Option<Oid>,
    srid: Oid,
    transform: Oid,
    centroid: Oid,
    is_empty: Oid,
    x: Oid,
    y: Oid,
    as_geojson: Oid,
}

fn call(function: Oid, argument: Datum) -> Datum {
    unsafe { pg_sys::OidFunctionCall1Coll(function, Oid::INVALID, argument) }
}

/// The name and the schema of a type, if it is one of an extension's.
fn type_of_extension(type_oid: Oid, extension: &CStr) -> Option<(String, Oid)> {
    (u32::from(type_oid) >= pg_sys::FirstNormalObjectId).then_some(())?;
    unsafe {
        let extension = Some(pg_sys::get_extension_oid(extension.as_ptr(), true)).filter(|oid| *oid != Oid::INVALID)?;
        (pg_sys::getExtensionOfObject(pg_sys::TypeRelationId, type_oid) == extension).then_some(())?;
        let row = pg_sys::typeidType(type_oid);
        let form = &*pg_sys::GETSTRUCT(row).cast::<pg_sys::FormData_pg_type>();
        let found = (from_c_string(form.typname.data.as_ptr()), form.typnamespace);
        pg_sys::ReleaseSysCache(row);
        Some(found)
    }
}

pub fn is_raster(type_oid: Oid) -> bool {
    type_of_extension(type_oid, c"postgis_raster").is_some_and(|(name, _)| name == "raster")
}

impl Spatial {
    /// None for any other type.
    pub fn of(type_oid: Oid) -> Option<Spatial> {
        let (name, schema) = type_of_extension(type_oid, c"postgis")?;
        unsafe {
            // By the catalogs rather than by name resolution, so that readers need no USAGE on its schema.
            let find = |cache: pg_sys::SysCacheIdentifier::Type, name: &CStr, keys: [Datum; 2]| {
                pg_sys::GetSysCacheOid(cache as i32, 1, name.as_ptr().into(), keys[0], keys[1], Datum::null())
            };
            let function = |name: &CStr, arguments: &[Oid]| {
                let arguments = pg_sys::buildoidvector(arguments.as_ptr(), arguments.len() as i32);
                Some(find(pg_sys::SysCacheIdentifier::PROCNAMEARGSNSP, name, [arguments.into(), schema.into()]))
                    .filter(|function| *function != Oid::INVALID)
            };
            let geometry = find(pg_sys::SysCacheIdentifier::TYPENAMENSP, c"geometry", [schema.into(), Datum::null()]);
            Some(Spatial {
                from_geography: match name.as_str() {
                    "geometry" => None,
                    "geography" => Some(function(c"geometry", &[type_oid])?),
                    _ => return None,
                },
                srid: function(c"st_srid", &[geometry])?,
                transform: function(c"st_transform", &[geometry, INT4OID])?,
                centroid: function(c"st_centroid", &[geometry])?,
                is_empty: function(c"st_isempty", &[geometry])?,
                x: function(c"st_x", &[geometry])?,
                y: function(c"st_y", &[geometry])?,
                as_geojson: function(c"st_asgeojson", &[geometry, INT4OID, INT4OID])?,
            })
        }
    }

    /// In longitude and latitude, which a geometry with no SRID is taken to be in. None if it is empty.
    fn in_degrees(&self, value: Value) -> Option<Datum> {
        let geometry = self.from_geography.map_or(value.0, |cast| call(cast, value.0));
        (!Value::new(call(self.is_empty, geometry)).bool()).then(|| match Value::new(call(self.srid, geometry)).int() {
            0 | WGS_84 => geometry,
            _ => unsafe { pg_sys::OidFunctionCall2Coll(self.transform, Oid::INVALID, geometry, WGS_84.into()) },
        })
    }

    /// The latitude and longitude of a point, or of a cell's centre.
    pub fn position(&self, value: Value) -> Option<[f64; 2]> {
        let centre = call(self.centroid, self.in_degrees(value)?);
        // A change of projection leaves noise in the last digits.
        Some([self.y, self.x].map(|axis| (Value::new(call(axis, centre)).double() * 1e6).round() / 1e6))
    }

    pub fn geojson(&self, value: Value) -> Option<String> {
        let (geometry, decimals) = (self.in_degrees(value)?, 7);
        let json =
            unsafe { pg_sys::OidFunctionCall3Coll(self.as_geojson, Oid::INVALID, geometry, decimals.into(), 0.into()) };
        Some(Value::new(json).text().into())
    }
}
