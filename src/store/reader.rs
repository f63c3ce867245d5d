//! The one way that readings are read: stored windows, merged with whatever is newer.

use std::rc::Rc;

use sonde_series::SeriesKey;
use sonde_series::calendar::{Span, Time, overlap};
use sonde_series::packed::{Identity, NO_WINDOW};

use super::packer::{Fragments, Packer};
use super::trust::{EVERYTHING, Standing, instants_of, zone_slack};
use super::windows::{ALL_WINDOWS, Packed, Windows};
use super::{Moved, Trust, fetch, log};
use crate::catalog::Source;
use crate::pg::session::Snapshot;
use crate::pg::table::Key;

/// Which windows of a source.
#[derive(Clone)]
pub struct Request {
    pub column: usize,
    /// In order; None for all series.
    pub keys: Option<Vec<SeriesKey>>,
    /// The windows that start within it.
    pub starts: Span,
}

impl Request {
    pub fn all(column: usize) -> Request {
        Request { column, keys: None, starts: ALL_WINDOWS }
    }

    /// The starts of the windows that can hold rows at some instants.
    pub fn starts_for(source: &Source, instants: &Span) -> Span {
        let instants = overlap(instants, &ALL_WINDOWS);
        source.scale.span(instants.start - zone_slack(source)).start..instants.end + zone_slack(source)
    }

    pub(super) fn wants(&self, identity: &Identity) -> bool {
        self.keys.as_ref().is_none_or(|keys| keys.binary_search(&identity.key()).is_ok())
    }
}

/// Gives windows in order of series and time. The caller has checked that the current role may read the column.
pub struct Reader {
    source: Rc<Source>,
    request: Request,
    pub trust: Trust,
    pub moved: Moved,
    stored: Option<Windows>,
    /// How many of the request's series the stored scan has been sent to.
    sought: usize,
    is_scanning: bool,
    /// The stored window that the scan is on, if it has not been given yet.
    ahead: Option<(SeriesKey, Time)>,
    /// Logged changes, and the source's rows where the store is stale.
    newer: Fragments,
    /// Whether it also gives the windows whose rows are all NULL, or are no readings for another reason.
    gives_all: bool,
}

impl Reader {
    pub fn new(source: Rc<Source>, request: Request, snapshot: &Snapshot) -> Reader {
        let trust = Trust::of(&source, snapshot);
        Reader::trusting(source, request, trust, snapshot)
    }

    /// Gives every window, so that together they reproduce the rows. Nothing may be in doubt.
    pub fn lossless(source: Rc<Source>, request: Request, trust: Trust, snapshot: &Snapshot) -> Reader {
        assert!(trust.doubts.is_empty(), "only readings are fetched from a source");
        Reader { gives_all: true, ..Reader::trusting(source, request, trust, snapshot) }
    }

    fn trusting(source: Rc<Source>, request: Request, trust: Trust, snapshot: &Snapshot) -> Reader {
        let starts = request.starts.clone();
        let instants = if starts.start == NO_WINDOW { EVERYTHING } else { instants_of(&source, &starts) };
        let mut packer = Packer::new(&source, &[request.column], starts.clone());
        let is_wanted = request.keys.as_ref().is_none_or(|keys| !keys.is_empty()) && !starts.is_empty();
        let reads_store = is_wanted && !trust.is_none();
        if reads_store {
            let is_logged = |instant| instants.contains(&instant) && !trust.doubts(instant);
            log::for_each_batch(source.relation.oid, source.tree().fingerprint.layout, &instants, snapshot, |logged| {
                packer.fill(|batch| batch.extend(logged, |identity| request.wants(identity), is_logged));
            });
        }
        let doubts: Vec<Span> =
            trust.doubts.iter().map(|span| overlap(span, &instants)).filter(|span| !span.is_empty()).collect();
        let mut moved = Moved::default();
        if is_wanted && !doubts.is_empty() {
            moved = snapshot.run(|| fetch::readings(&source, &request, &doubts, &mut packer));
        }
        let newer = packer.finish();
        let stored = reads_store.then(|| Windows::open(source.relation.oid, snapshot, false));
        Reader {
            source,
            request,
            trust,
            moved,
            stored,
            sought: 0,
            is_scanning: false,
            ahead: None,
            newer,
            gives_all: false,
        }
    }

    /// Sends the stored scan to the next series, or to all at once.
    fn seek(&mut self) -> Option<()> {
        let key = match &self.request.keys {
            Some(keys) => Key::Long(*keys.get(self.sought)?),
            None => (self.sought == 0).then_some(Key::LongFrom(SeriesKey::MIN))?,
        };
        self.sought += 1;
        self.stored.as_mut().map(|stored| stored.seek(self.request.column, key, &self.request.starts))
    }

    #[inline]
    fn next_stored(&mut self) -> Option<(SeriesKey, Time)> {
        loop {
            match self.stored.as_mut().filter(|_| self.is_scanning).and_then(Windows::advance) {
                Some((_, starts)) if self.trust.standing(&self.source, starts) == Standing::Stale => {}
                Some(address) => return Some(address),
                None => {
                    self.is_scanning = self.seek().is_some();
                    self.is_scanning.then_some(())?;
                }
            }
        }
    }

    /// The next window that has readings. One that had to be merged lives in the current memory context.
    #[inline]
    pub fn next(&mut self) -> Option<Packed<'_>> {
        loop {
            self.ahead = self.ahead.or_else(|| self.next_stored());
            let newer = self.newer.peek().map(|(_, key, starts)| (key, starts));
            let (key, starts) = self.ahead.into_iter().chain(newer).min()?;
            let is_stored = self.ahead.take_if(|ahead| *ahead == (key, starts)).is_some();
            if newer != Some((key, starts)) && self.trust.standing(&self.source, starts) == Standing::Trusted {
                if !self.gives_all && !self.stored.as_ref()?.has_readings() {
                    continue;
                }
                // Memory is the bottleneck, so the next window loads while the operators work on this one.
                self.stored.as_mut()?.scan.hold();
                self.ahead = self.next_stored();
                let stored = self.stored.as_ref()?;
                self.ahead.inspect(|_| stored.current().readings.prefetch());
                return Some(Packed::of(stored.scan.held()));
            }
            let stored = self.stored.as_ref().filter(|_| is_stored).map(Windows::current);
            let merged =
                self.newer.merge(&self.source, &self.trust, (self.request.column, key, starts), stored.as_ref());
            if let Some(window) = merged
                .map(|merged| Packed::new(key, starts, &merged))
                .filter(|window| self.gives_all || window.count > 0)
            {
                return Some(window);
            }
        }
    }
}
