//! The built-in places. They lie in the library's read-only data, which all connections share, and only the pages
//! that a lookup touches are ever read.
//!
//! The file is three parts, each after its length: a finite-state map from a name's key to a list of places; those
//! lists and the places' records; and their outlines. `scripts/build-gazetteer` makes it.

use std::sync::LazyLock;

use fst::{IntoStreamer, Streamer};
use geo::{Geometry, LineString, MultiPolygon, Point, Polygon};
use serde::{Deserialize, Serialize};

/// Outlines are stored to a thousandth of a degree, which is finer than Natural Earth draws them.
pub const STEPS_PER_DEGREE: f64 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    Country,
    Region,
    /// A mountain range, an island, a desert.
    Landform,
    Town,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record<'a> {
    pub name: &'a str,
    pub sort: Sort,
    /// Its country's ISO code, if it lies in one.
    pub country: &'a str,
    pub latitude: f32,
    pub longitude: f32,
    /// For a region, that of its towns.
    pub population: u32,
    /// Where its outlines are. A group of regions has one for each.
    pub outlines: Vec<u32>,
}

/// Polygons of rings of steps east and north, each from the corner before.
pub type Steps = Vec<Vec<Vec<(i32, i32)>>>;

struct Gazetteer {
    names: fst::Map<&'static [u8]>,
    records: &'static [u8],
    outlines: &'static [u8],
}

static GAZETTEER: LazyLock<Gazetteer> = LazyLock::new(|| {
    let (names, records, outlines) = read(include_bytes!("../../../../data/gazetteer.bin"), 0);
    Gazetteer { names: fst::Map::new(names).expect("the gazetteer is valid"), records, outlines }
});

fn read<T: Deserialize<'static>>(bytes: &'static [u8], at: usize) -> T {
    postcard::from_bytes(&bytes[at..]).expect("the gazetteer is valid")
}

/// The usual English names that the sources lack, each with the key of the place's own.
const ENGLISH: &[(&str, &str)] = &[
    ("basquecountry", "paisvasco"),
    ("britain", "greatbritain"),
    ("carpathians", "carpathianmountains"),
    ("castileandleon", "castillayleon"),
    ("catalonia", "cataluna"),
    ("catalunya", "cataluna"),
    ("caucasus", "caucasusmountains"),
    ("flanders", "flemishregion"),
    ("provence", "provencealpescotedazur"),
    ("scania", "skane"),
    ("scottishhighlands", "highlandsandislands"),
    ("southtyrol", "bozen"),
    ("tatras", "tatramountains"),
    ("valenciancommunity", "valenciana"),
    ("wallonia", "walloonregion"),
];

/// The places that a name's key may mean, each with whether it is their own name rather than another one.
pub fn named(key: &str) -> Vec<(Record<'static>, bool)> {
    let english = || ENGLISH.iter().find(|(english, _)| *english == key).and_then(|(_, own)| GAZETTEER.names.get(own));
    let places: Vec<(u32, bool)> =
        english().or_else(|| GAZETTEER.names.get(key)).map_or(Vec::new(), |at| read(GAZETTEER.records, at as usize));
    places.into_iter().map(|(at, is_own)| (read(GAZETTEER.records, at as usize), is_own)).collect()
}

/// The towns whose names only go on from a word: "Kempten (Allgäu)", "Garmisch-Partenkirchen", "Frankfurt am Main".
pub fn short_for(key: &str) -> Vec<(Record<'static>, bool)> {
    let is_short_for = |name: &str| {
        ["-", " (", " am ", " an ", " im ", " upon ", " sur ", " de ", " del ", " di ", " nad "]
            .iter()
            .any(|link| name.split_once(link).is_some_and(|(first, _)| crate::names::key(first) == key))
    };
    let (mut found, mut stream) = (Vec::new(), GAZETTEER.names.range().gt(key).lt(format!("{key}~")).into_stream());
    while let Some((longer, _)) = stream.next() {
        let towns = named(&String::from_utf8_lossy(longer)).into_iter();
        found
            .extend(towns.filter(|(record, is_own)| *is_own && record.sort == Sort::Town && is_short_for(record.name)));
    }
    found.dedup();
    found
}

/// All the countries, regions and towns of 50,000 or more. The first call reads every name's records.
pub fn territories() -> &'static [Record<'static>] {
    static TERRITORIES: LazyLock<Vec<Record>> = LazyLock::new(|| {
        let lists = {
            let (mut lists, mut stream) = (Vec::new(), GAZETTEER.names.values());
            while let Some(at) = stream.next() {
                lists.push(at);
            }
            lists
        };
        let mut places: Vec<u32> = lists
            .into_iter()
            .flat_map(|at| read::<Vec<(u32, bool)>>(GAZETTEER.records, at as usize))
            .filter_map(|(at, is_own)| is_own.then_some(at))
            .collect();
        places.sort_unstable();
        places.dedup();
        let records = places.into_iter().map(|at| read::<Record>(GAZETTEER.records, at as usize));
        records
            .filter(|record| {
                record.sort != Sort::Landform && (record.sort != Sort::Town || record.population >= 50_000)
            })
            .collect()
    });
    &TERRITORIES
}

/// The names of well-known places that are one slip away from a key.
pub fn near(key: &str) -> Vec<&'static str> {
    let letters = || (b'a'..=b'z').map(char::from);
    let edits = |at: usize| {
        let (before, after) = key.split_at(at);
        let rest = after.get(1..).unwrap_or_default();
        let swapped =
            after.get(..2).map(|pair| format!("{before}{}{}", pair.chars().rev().collect::<String>(), &after[2..]));
        letters()
            .flat_map(move |letter| [format!("{before}{letter}{after}"), format!("{before}{letter}{rest}")])
            .chain([format!("{before}{rest}")])
            .chain(swapped)
    };
    let is_known =
        |(record, is_own): &(Record, bool)| *is_own && (record.sort != Sort::Town || record.population >= 50_000);
    let mut names: Vec<&str> = (0..=key.len().min(40))
        .flat_map(edits)
        .flat_map(|edit| named(&edit))
        .filter(is_known)
        .map(|(record, _)| record.name)
        .collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl Record<'_> {
    pub fn geometry(&self) -> Geometry {
        let ring = |steps: Vec<(i32, i32)>| -> LineString {
            let corners = steps.into_iter().scan((0, 0), |(x, y), (east, north)| {
                (*x, *y) = (*x + east, *y + north);
                Some((f64::from(*x) / STEPS_PER_DEGREE, f64::from(*y) / STEPS_PER_DEGREE))
            });
            corners.collect()
        };
        let polygon = |rings: Vec<Vec<(i32, i32)>>| {
            let mut rings = rings.into_iter().map(ring);
            Some(Polygon::new(rings.next()?, rings.collect()))
        };
        let polygons: Vec<Polygon> = self
            .outlines
            .iter()
            .flat_map(|at| read::<Steps>(GAZETTEER.outlines, *at as usize))
            .filter_map(polygon)
            .collect();
        if polygons.is_empty() {
            Point::new(self.longitude.into(), self.latitude.into()).into()
        } else {
            MultiPolygon(polygons).into()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_found_by_any_of_their_names() {
        let has = |name: &str, sort, country| {
            named(&crate::names::key(name)).iter().any(|(record, _)| (record.sort, record.country) == (sort, country))
        };
        assert!(has("Athens", Sort::Town, "GR") && has("Athens", Sort::Town, "US") && has("Αθήνα", Sort::Town, "GR"));
        assert!(
            has("Thessaly", Sort::Region, "GR")
                && has("Wallis", Sort::Region, "CH")
                && has("Tuscany", Sort::Region, "IT")
        );
        assert!(
            has("Schweiz", Sort::Country, "CH")
                && has("Scotland", Sort::Region, "GB")
                && has("Alps", Sort::Landform, "")
        );
        assert!(near("zuirch").contains(&"Zürich"));
    }
}
