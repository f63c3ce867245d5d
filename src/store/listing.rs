//! Which series a source has. There is no table of them to keep fresh: they are found in the index of windows.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sonde_error::Result;
use sonde_ground::{Layout, SeriesInfo, place};
use sonde_language::SeriesNames;
use sonde_plan::Area;
use sonde_series::packed::{Identity, Window};
use sonde_series::{Bounds, SeriesKey};

use super::trust::{EVERYTHING, Standing};
use super::windows::{ALL_WINDOWS, Windows};
use super::{Reader, Request, Trust, fetch, log};
use crate::catalog::Source;
use crate::catalog::places::Places;
use crate::pg::Oid;
use crate::pg::error::OrRaise;
use crate::pg::memory::Scratch;
use crate::pg::session::Snapshot;
use crate::pg::table::{Key, Version};

type Series = Rc<Vec<SeriesInfo>>;

/// What was found in one version of a source's stored windows.
#[derive(Default)]
struct Known {
    version: Option<Version>,
    /// By column and box.
    within: FxHashMap<(usize, [u64; 4]), Series>,
    /// Each with what it was made from.
    places: Vec<(Series, Rc<place::Outline>, Series)>,
    names: Option<(Vec<Series>, Rc<SeriesNames>)>,
}

const MOST_KNOWN: usize = 64;

thread_local! {
    static KNOWN: RefCell<FxHashMap<Oid, Known>> = RefCell::default();
}

fn info(identity: Identity) -> SeriesInfo {
    SeriesInfo { key: identity.key(), cell: identity.cell(), identity }
}

pub struct Listing<'a> {
    source: &'a Rc<Source>,
    snapshot: &'a Snapshot,
    trust: Trust,
}

impl<'a> Listing<'a> {
    pub fn new(source: &'a Rc<Source>, snapshot: &'a Snapshot) -> Self {
        Listing { source, snapshot, trust: Trust::of(source, snapshot) }
    }

    fn known<T>(&self, work: impl FnOnce(&mut Known) -> T) -> T {
        KNOWN.with_borrow_mut(|known| {
            if known.len() > MOST_KNOWN {
                known.clear();
            }
            let known = known.entry(self.source.relation.oid).or_default();
            if known.version != self.trust.version || known.within.len().max(known.places.len()) > MOST_KNOWN {
                *known = Known { version: self.trust.version, ..Known::default() };
            }
            work(known)
        })
    }

    fn is_grid(&self) -> bool {
        self.source.definition.layout == Layout::Grid
    }

    /// Skips through the index from series to series, and on a grid past the cells that lie outside a box.
    fn stored(&self, column: usize, bounds: Bounds, doubtful: &mut Vec<SeriesKey>) -> Series {
        let (mut windows, scratch) = (Windows::open(self.source.relation.oid, self.snapshot, false), Scratch::new());
        let mut series = Vec::new();
        let next = |key: SeriesKey| if self.is_grid() { bounds.next_key(key) } else { Some(key) };
        let mut from = next(SeriesKey::MIN);
        while let Some(key) = from.take() {
            windows.seek(column, Key::LongFrom(key), &ALL_WINDOWS);
            let mut latest = None;
            while let Some((found, starts)) = windows.advance() {
                if next(found) != Some(found) || latest.as_ref().is_some_and(|(key, _)| *key != found) {
                    from = next(found);
                    break;
                }
                let standing =
                    if windows.has_readings() { self.trust.standing(self.source, starts) } else { Standing::Stale };
                doubtful.extend((standing == Standing::Mixed).then_some(found));
                if standing == Standing::Trusted {
                    latest = Some((found, scratch.run(|| Window::identity(windows.current().rest.bytes())).or_raise()));
                    // A cell stays where it is. A station is listed by its latest name and position.
                    if self.is_grid()
                        || self.source.definition.key_columns().count() == 1 + self.source.definition.ids.len()
                    {
                        from = found.checked_add(1).and_then(next);
                        break;
                    }
                }
            }
            series.extend(latest.map(|(_, identity)| info(identity)));
        }
        Rc::new(series)
    }

    /// The series that have readings in some columns, in order of key: on a grid at least those within a box.
    fn within(&self, column: usize, bounds: Bounds) -> Series {
        let bounds = if self.is_grid() { bounds } else { Bounds::GLOBE };
        let cache_key = (column, [bounds.south, bounds.west, bounds.north, bounds.east].map(f64::to_bits));
        let (is_cached, mut doubtful) = (self.trust.doubts.is_empty(), Vec::new());
        let stored = match self.known(|known| known.within.get(&cache_key).cloned()).filter(|_| is_cached) {
            Some(stored) => stored,
            None if self.trust.is_none() => Series::default(),
            None => self.stored(column, bounds, &mut doubtful),
        };
        if is_cached {
            self.known(|known| known.within.insert(cache_key, stored.clone()));
        }

        // A series that was given readings is there. One that lost some may be gone, and is looked at.
        let is_within =
            |identity: &Identity| !self.is_grid() || identity.cell().is_some_and(|cell| bounds.contains(cell));
        let mut added = Vec::new();
        let is_stored = |identity: &Identity| {
            stored
                .binary_search_by_key(&identity.key(), |series| series.key)
                .is_ok_and(|at| self.is_grid() || stored[at].identity == *identity)
        };
        if !self.trust.is_none() {
            log::for_each_batch(
                self.source.relation.oid,
                self.source.tree().fingerprint.layout,
                &EVERYTHING,
                self.snapshot,
                |batch| {
                    let touched = batch
                        .touched(column)
                        .filter(|(identity, removes)| is_within(identity) && (*removes || !is_stored(identity)));
                    doubtful.extend(touched.map(|(identity, _)| identity.key()));
                },
            );
        }
        if !self.trust.doubts.is_empty() {
            added = self.snapshot.run(|| fetch::identities(self.source, column, &self.trust.doubts, bounds));
            added.retain(is_within);
        }
        if added.is_empty() && doubtful.is_empty() {
            return stored;
        }
        doubtful.sort_unstable();
        doubtful.dedup();
        let sure = stored.iter().filter(|series| doubtful.binary_search(&series.key).is_err()).cloned();
        let mut series: BTreeMap<SeriesKey, SeriesInfo> =
            sure.chain(added.into_iter().map(info)).map(|series| (series.key, series)).collect();
        let mut reader =
            Reader::new(self.source.clone(), Request { keys: Some(doubtful), ..Request::all(column) }, self.snapshot);
        let scratch = Scratch::new();
        while let Some(identity) =
            scratch.run(|| reader.next().map(|window| Window::identity(window.rest.bytes()).or_raise()))
        {
            series.insert(identity.key(), info(identity));
        }
        Rc::new(series.into_values().collect())
    }

    /// The series of a column that lie in a place, or all of them.
    pub fn in_place(&self, column: usize, area: Option<&Area>) -> Result<Series> {
        self.source.check_has_time()?;
        let Some(area) = area else { return Ok(self.within(column, Bounds::GLOBE)) };
        let outline = Places::open(self.snapshot, vec![self.source.relation.owner], false).outline(area)?;
        let near = self.within(column, outline.bounds());
        let is_same =
            |(from, of, _): &&(Series, Rc<place::Outline>, Series)| Rc::ptr_eq(from, &near) && Rc::ptr_eq(of, &outline);
        if let Some(inside) = self.known(|known| known.places.iter().find(is_same).map(|(.., inside)| inside.clone())) {
            return Ok(inside);
        }
        let inside: Series = Rc::new(
            near.iter().filter(|series| series.cell.is_some_and(|cell| outline.contains(cell))).cloned().collect(),
        );
        if inside.is_empty() {
            return Ok(Rc::new(place::nearest_series(&outline, self.is_grid(), &|bounds| self.within(column, bounds))));
        }
        self.known(|known| known.places.push((near, outline, inside.clone())));
        Ok(inside)
    }

    /// The series that have readings in any of some columns.
    pub fn names(&self, columns: &[usize]) -> Rc<SeriesNames> {
        let lists: Vec<Series> = columns.iter().map(|&column| self.within(column, Bounds::GLOBE)).collect();
        let is_same = |(from, _): &(Vec<Series>, _)| {
            from.len() == lists.len() && from.iter().zip(&lists).all(|(a, b)| Rc::ptr_eq(a, b))
        };
        self.known(|known| known.names.clone()).filter(is_same).map(|(_, names)| names).unwrap_or_else(|| {
            let series: BTreeMap<SeriesKey, &SeriesInfo> =
                lists.iter().flat_map(|list| list.iter()).map(|series| (series.key, series)).collect();
            let names = Rc::new(SeriesNames::new(series.into_values().cloned().collect()));
            self.known(|known| known.names = Some((lists.clone(), names.clone())));
            names
        })
    }
}
