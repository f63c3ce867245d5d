//! A source's partitions and children, the triggers on them, and the fingerprint of it all.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sonde_series::calendar::{Cadence, Span, Time, overlap};

use sonde_series::packed::Scale;

use super::rows::instant;
use super::trust::EVERYTHING;
use crate::catalog::Source;
use crate::pg::Oid;
use crate::pg::invalidation::Watch;
use crate::pg::relation::{Relation, RelationKind, enum_labels};
use crate::pg::table::Version;
use crate::pg::trigger::{Event, Fires, Trigger};

/// A table of the tree, with all that would change if its rows could have changed unseen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Print {
    oid: u32,
    file_node: u32,
    /// Each with the transaction that last changed it, so that disabling and enabling one leaves a trace.
    triggers: Vec<(u32, Version)>,
    /// The same for its links to its parents, so that detaching and attaching it does.
    parents: Vec<Version>,
    pub is_tracked: bool,
    /// The instants that its rows can have.
    from: Time,
    until: Time,
}

impl Print {
    pub fn span(&self) -> Span {
        self.from..self.until
    }

    fn is_still(&self, earlier: &Print) -> bool {
        let outline = |it: &Print| (it.file_node, it.is_tracked, it.span(), it.triggers.len(), it.parents.len());
        outline(self) == outline(earlier)
            && self.triggers.iter().zip(&earlier.triggers).all(|(now, then)| now.0 == then.0 && now.1.is_still(&then.1))
            && self.parents.iter().zip(&earlier.parents).all(|(now, then)| now.is_still(then))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Stands for the columns that are read and their types, which decide how rows are logged.
    pub layout: i64,
    /// What else decides how they are packed.
    packing: (Scale, Option<Cadence>, Option<String>),
    /// Joining a parent and leaving it again changes nothing else, yet writes through that parent fire none of our triggers.
    columns_changed_by: Vec<Version>,
    /// In order.
    tables: Vec<Print>,
}

impl Fingerprint {
    fn versions(&mut self) -> impl Iterator<Item = &mut Version> {
        let of_tables = self
            .tables
            .iter_mut()
            .flat_map(|table| table.triggers.iter_mut().map(|(_, version)| version).chain(&mut table.parents));
        self.columns_changed_by.iter_mut().chain(of_tables)
    }

    pub fn encode(&self) -> Vec<u8> {
        let places: Vec<_> = self.clone().versions().map(|version| version.place).collect();
        postcard::to_stdvec(&(self, places)).expect("writing to memory cannot fail")
    }

    pub fn decode(bytes: &[u8]) -> Option<Fingerprint> {
        let (mut fingerprint, rest) = postcard::take_from_bytes::<Fingerprint>(bytes).ok()?;
        let places: Vec<_> = postcard::from_bytes(rest).unwrap_or_default();
        fingerprint.versions().zip(places).for_each(|(version, place)| version.place = place);
        Some(fingerprint)
    }

    fn table(&self, oid: u32) -> Option<&Print> {
        self.tables.binary_search_by_key(&oid, |table| table.oid).ok().map(|at| &self.tables[at])
    }

    /// The instants at which rows may have changed unseen since an earlier fingerprint.
    pub fn doubts(&self, earlier: &Fingerprint) -> Vec<Span> {
        let all_changed =
            self.columns_changed_by.iter().zip(&earlier.columns_changed_by).all(|(now, then)| !now.is_still(then));
        if self.layout != earlier.layout || self.packing != earlier.packing || all_changed {
            return vec![EVERYTHING];
        }
        let is_kept = |oid| self.table(oid).zip(earlier.table(oid)).is_some_and(|(now, then)| now.is_still(then));
        let changed = self.tables.iter().filter(|table| !table.is_tracked || !is_kept(table.oid));
        changed.chain(earlier.tables.iter().filter(|table| !is_kept(table.oid))).map(Print::span).collect()
    }
}

pub struct Member {
    pub relation: Relation,
    pub print: Print,
}

pub struct Tree {
    /// The source first.
    pub members: Vec<Member>,
    pub fingerprint: Fingerprint,
    /// Why its changes cannot be tracked at all, if they cannot.
    pub obstacle: Option<&'static str>,
    /// Whether rows can reach it through a parent that is not part of it, which only a row trigger sees.
    has_other_parents: bool,
    watch: Watch,
}

/// Statement triggers see a bulk write at once, but do not fire for replicated rows or for a parent's statements.
fn wanted_triggers(kind: RelationKind, has_other_parents: bool) -> Vec<(Event, Fires)> {
    let (statements, rows) =
        if has_other_parents { (Fires::Never, Fires::Always) } else { (Fires::AtOrigin, Fires::OnReplica) };
    let of_leaf = (kind == RelationKind::Table).then_some((Event::Row, rows));
    [Event::Insert, Event::Update, Event::Delete]
        .map(|event| (event, statements))
        .into_iter()
        .chain([(Event::Truncate, Fires::Always)])
        .chain(of_leaf)
        .collect()
}

impl Tree {
    pub fn new(source: &Source) -> Tree {
        let mut watch = Watch::new();
        let time = source.keys.first().and_then(Option::as_ref).filter(|_| source.definition.time.is_some());
        let mut found: Vec<(Relation, Span)> = vec![(source.relation.clone(), EVERYTHING)];
        for at in 0.. {
            let Some((parent, span)) = found.get(at).cloned() else { break };
            let split_by = time.filter(|time| parent.is_split_by_range_of(&time.name));
            for child in parent.children() {
                watch.add(child);
                let Some(child) =
                    Relation::find(child).filter(|child| found.iter().all(|(known, _)| known.oid != child.oid))
                else {
                    continue;
                };
                let [from, until] =
                    split_by.map_or([None, None], |time| child.range(|bound| instant(bound, time.type_oid)));
                found.push((child, overlap(&span, &(from.unwrap_or(Time::MIN)..until.unwrap_or(Time::MAX)))));
            }
        }
        let is_member = |(oid, _): &(Oid, Version)| found.iter().any(|(member, _)| member.oid == *oid);
        let has_other_parents = found.iter().any(|(member, _)| !member.parents().iter().all(is_member));
        let obstacle = match () {
            () if source.lost_column().is_some() => Some("a column that it needs is gone"),
            () if source.relation.kind == RelationKind::Readable => Some("it is a view or a foreign table"),
            () if found.iter().any(|(member, _)| member.is_distributed()) => Some("Citus distributes it"),
            // A trigger with transition tables would make writes to a foreign partition fail.
            () if found.iter().any(|(member, _)| member.kind == RelationKind::Readable) => {
                Some("it has a foreign partition")
            }
            () if found.iter().any(|(member, _)| member.is_temporary) => Some("it is temporary"),
            () if source.keys.iter().chain(&source.values).flatten().any(|column| column.is_virtual) => {
                Some("it has a virtual column")
            }
            () => None,
        };
        let member = |(relation, span): (Relation, Span)| {
            let triggers: Vec<Trigger> =
                Trigger::on(relation.oid).into_iter().filter(|trigger| trigger.source == source.relation.oid).collect();
            let is_there = |(event, fires): (Event, Fires)| {
                triggers.iter().any(|trigger| trigger.is_for(event) && trigger.fires(fires))
            };
            let print = Print {
                oid: relation.oid.into(),
                file_node: relation.file_node.into(),
                triggers: triggers.iter().map(|trigger| (trigger.oid.into(), trigger.changed_by)).collect(),
                parents: relation.parents().into_iter().map(|(_, writer)| writer).collect(),
                is_tracked: wanted_triggers(relation.kind, has_other_parents).into_iter().all(is_there),
                from: span.start,
                until: span.end,
            };
            Member { relation, print }
        };
        let members: Vec<Member> = found.into_iter().map(member).collect();
        let mut tables: Vec<Print> = members.iter().map(|member| member.print.clone()).collect();
        tables.sort_unstable_by_key(|table| table.oid);

        let columns = || source.keys.iter().chain(&source.values);
        let shapes: Vec<_> = columns()
            .map(|column| {
                column.as_ref().map(|column| (column.number, u32::from(column.type_oid), enum_labels(column.type_oid)))
            })
            .collect();
        let definition = &source.definition;
        let fingerprint = Fingerprint {
            // Positive, since the log keeps 0 for marks.
            layout: (FxBuildHasher.hash_one((
                shapes,
                definition.coordinates.is_some(),
                definition.ids.len(),
                definition.label.is_some(),
            )) >> 2) as i64
                + 1,
            packing: (source.scale, definition.cadence, definition.told.time_zone.clone()),
            columns_changed_by: columns().flatten().map(|column| column.changed_by).collect(),
            tables,
        };
        Tree { members, fingerprint, obstacle, has_other_parents, watch }
    }

    pub fn has_changed(&self) -> bool {
        self.watch.has_changed()
    }

    pub fn member(&self, oid: Oid) -> Option<&Member> {
        self.members.iter().find(|member| member.relation.oid == oid)
    }

    /// Puts the triggers right. It blocks the writers of the tables where they are not, and says whether there were any.
    pub fn install_triggers(&self) -> bool {
        let source = self.members[0].relation.oid;
        let untracked = || self.members.iter().filter(|member| !member.print.is_tracked && self.obstacle.is_none());
        for Member { relation, .. } in untracked() {
            relation.block_writers();
            let triggers = Trigger::on(relation.oid);
            for (event, fires) in wanted_triggers(relation.kind, self.has_other_parents) {
                match triggers.iter().find(|trigger| trigger.source == source && trigger.is_for(event)) {
                    Some(trigger) if trigger.fires(fires) => {}
                    Some(trigger) => trigger.set(fires),
                    None => Trigger::create(relation.oid, source, event, fires),
                }
            }
        }
        // Those of a detached partition log nothing, so they can wait until no one is using it.
        let is_stray = |trigger: &&Trigger| {
            trigger.source == source && (self.obstacle.is_some() || self.member(trigger.relation).is_none())
        };
        Trigger::all().iter().filter(is_stray).for_each(|trigger| trigger.remove(self.obstacle.is_some()));
        untracked().next().is_some()
    }
}
