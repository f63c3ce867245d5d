//! Whether the stored windows and the log still add up to the source, and for which times they may not.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use sonde_series::calendar::{DAY, Span, Time, joined, overlap};
use sonde_series::packed::{FORMAT_VERSION, NO_WINDOW};

use super::log;
use super::tree::Fingerprint;
use crate::catalog::Source;
use crate::pg::session::{self, Snapshot};
use crate::pg::table::{Key, Scan, Table, Version};
use crate::pg::{Oid, datum};

pub const EVERYTHING: Span = Time::MIN..Time::MAX;

thread_local! {
    static FINGERPRINTS: RefCell<FxHashMap<Oid, (Version, Rc<Fingerprint>)>> = RefCell::default();
    /// A transaction, and the sources whose windows it has written.
    static SETTLED: RefCell<(u32, Vec<Oid>)> = RefCell::default();
}

fn stores(source: Oid, snapshot: &Snapshot, writes: bool) -> Scan {
    let mut scan = Table::open(c"stores", writes).scan(c"stores_pkey", snapshot, 1);
    scan.seek(&[(1, Key::Oid(source))]);
    scan
}

/// A crash empties unlogged tables without a trace in the catalogs. It empties this one too.
fn survivors(source: Oid, snapshot: &Snapshot, writes: bool) -> Scan {
    let mut scan = Table::open(c"survivors", writes).scan(c"survivors_pkey", snapshot, 1);
    scan.seek(&[(1, Key::Oid(source))]);
    scan
}

/// The fingerprint that a source had when its windows were last written, and the version of those windows.
pub(super) fn recorded(source: Oid, snapshot: &Snapshot) -> Option<(Version, Rc<Fingerprint>)> {
    let mut scan = stores(source, snapshot, false);
    scan.advance().filter(|row| row.at(1).int() == i32::from(FORMAT_VERSION))?;
    let version = scan.version();
    FINGERPRINTS.with_borrow(|known| known.get(&source).filter(|known| known.0 == version).cloned()).or_else(|| {
        let found = (version, Rc::new(Fingerprint::decode(scan.current().at(2).bytes())?));
        FINGERPRINTS.with_borrow_mut(|known| known.insert(source, found.clone()));
        Some(found)
    })
}

pub(super) fn record(source: &Source, snapshot: &Snapshot) {
    let oid = source.relation.oid;
    let bytes = source.tree().fingerprint.encode();
    stores(oid, snapshot, true).put(&[datum::oid(oid), datum::int(FORMAT_VERSION.into()), datum::bytes(&[&bytes])]);
    if source.tree().members.iter().any(|member| member.relation.is_unlogged) {
        survivors(oid, snapshot, true).put(&[datum::oid(oid)]);
    }
    SETTLED.with_borrow_mut(|(transaction, sources)| {
        if std::mem::replace(transaction, session::transaction_id()) != *transaction {
            sources.clear();
        }
        sources.push(oid);
    });
}

pub(super) fn erase(source: Oid, snapshot: &Snapshot) {
    stores(source, snapshot, true).delete_rest();
    survivors(source, snapshot, true).delete_rest();
    FINGERPRINTS.with_borrow_mut(|known| known.remove(&source));
}

/// How much of a stored window can be believed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Trusted,
    /// Some of its rows may be in doubt.
    Mixed,
    Stale,
}

#[derive(Clone)]
pub struct Trust {
    /// The instants at which the source may differ from the store, in order. Those rows are read from the source.
    pub(super) doubts: Vec<Span>,
    /// Tells one state of the stored windows from all others.
    pub(super) version: Option<Version>,
    reason: Option<&'static str>,
}

impl Trust {
    fn new(doubts: Vec<Span>, version: Option<Version>, reason: &'static str) -> Trust {
        let doubts = joined(doubts);
        Trust { version, reason: (!doubts.is_empty()).then_some(reason), doubts }
    }

    pub(super) fn all() -> Trust {
        Trust::new(Vec::new(), None, "")
    }

    /// Trusts nothing.
    pub(super) fn none(reason: &'static str) -> Trust {
        Trust::new(vec![EVERYTHING], None, reason)
    }

    /// What the store itself can vouch for, whoever asks.
    pub(super) fn of_store(source: &Source, snapshot: &Snapshot) -> Trust {
        let (oid, tree) = (source.relation.oid, source.tree());
        let Some((version, recorded)) = recorded(oid, snapshot).filter(|_| tree.obstacle.is_none()) else {
            return Trust::none(tree.obstacle.unwrap_or("its feature tables are not built: run sonde.refresh()"));
        };
        let has_survived = || !session::is_standby() && survivors(oid, snapshot, false).advance().is_some();
        if tree.members.iter().any(|member| member.relation.is_unlogged) && !has_survived() {
            return Trust::none("it is unlogged, and the server has crashed: run sonde.refresh()");
        }
        let doubts = [tree.fingerprint.doubts(&recorded), log::doubts(oid, tree.fingerprint.layout, snapshot)].concat();
        Trust::new(doubts, Some(version), "it has changed in ways that were not tracked: run sonde.refresh()")
    }

    /// What the current role's statement may take from the store.
    pub fn of(source: &Source, snapshot: &Snapshot) -> Trust {
        let is_settled = |(transaction, sources): &(u32, Vec<Oid>)| {
            *transaction == session::transaction_id() && sources.contains(&source.relation.oid)
        };
        match () {
            () if source.relation.hides_rows() => Trust::none("row security applies"),
            () if session::keeps_one_snapshot() && SETTLED.with_borrow(is_settled) => {
                Trust::none("its feature tables are newer than this transaction's snapshot")
            }
            () if session::is_parallel_worker() && session::transaction_id() != 0 => {
                Trust::none("a parallel worker cannot tell what its transaction has written")
            }
            () if source.tree().members.iter().any(|member| member.relation.is_being_written()) => {
                Trust::none("a statement is writing to it")
            }
            () => Trust::of_store(source, snapshot),
        }
    }

    /// Where readings come from.
    pub fn describe(&self) -> String {
        match self.reason {
            None => "feature tables".into(),
            Some(reason) if self.is_none() => format!("the source, since {reason}"),
            Some(reason) => format!("feature tables and the source, since {reason}"),
        }
    }

    #[inline]
    pub(super) fn doubts(&self, instant: Time) -> bool {
        self.doubts.iter().any(|span| span.contains(&instant))
    }

    #[inline]
    pub(super) fn standing(&self, source: &Source, starts: Time) -> Standing {
        if self.doubts.is_empty() {
            return Standing::Trusted;
        }
        let instants = if starts == NO_WINDOW { EVERYTHING } else { instants_of(source, &(starts..starts + 1)) };
        match self.doubts.iter().map(|span| overlap(span, &instants)).find(|shared| !shared.is_empty()) {
            None => Standing::Trusted,
            Some(shared) if shared == instants => Standing::Stale,
            Some(_) => Standing::Mixed,
        }
    }

    /// Why some rows must be read from the source, if any must.
    pub fn reason(&self) -> Option<&'static str> {
        self.reason
    }

    /// Whether nothing at all is taken from the store.
    pub fn is_none(&self) -> bool {
        self.doubts == [EVERYTHING]
    }
}

/// How far an instant can be from its wall-clock time. No time zone is a day from UTC.
pub(super) fn zone_slack(source: &Source) -> i64 {
    if source.definition.told.time_zone.is_some() { DAY } else { 0 }
}

/// The instants that the windows which start within a span can hold.
pub(super) fn instants_of(source: &Source, starts: &Span) -> Span {
    let slack = zone_slack(source);
    starts.start - slack..source.scale.span(starts.end - 1).end + slack
}
