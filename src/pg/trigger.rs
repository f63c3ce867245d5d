//! The triggers that see a source's changes.
//!
//! They are internal, as those of foreign keys are. So pg_dump leaves them out, and they go with the extension.

use std::ptr::null_mut;

use pgrx::pg_sys::{self, Oid};

use super::call::Call;
use super::datum::{self, Value, c_string, from_c_string};
use super::relation::{catalog_rows, column};
use super::session::Snapshot;
use super::table::{Scan, Table, Version};
use super::tuple::Tuple;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    Insert,
    Update,
    Delete,
    Truncate,
    /// Any of the first three, row by row.
    Row,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fires {
    /// Unless the session is applying replicated changes.
    AtOrigin = b'O' as isize,
    OnReplica = b'R' as isize,
    Always = b'A' as isize,
    Never = b'D' as isize,
}

impl Event {
    fn bits(self) -> u32 {
        use pg_sys::{TRIGGER_TYPE_DELETE as DELETE, TRIGGER_TYPE_INSERT as INSERT, TRIGGER_TYPE_UPDATE as UPDATE};
        match self {
            Event::Insert => INSERT,
            Event::Update => UPDATE,
            Event::Delete => DELETE,
            Event::Truncate => pg_sys::TRIGGER_TYPE_TRUNCATE,
            Event::Row => pg_sys::TRIGGER_TYPE_ROW | INSERT | UPDATE | DELETE,
        }
    }
}

pub struct Trigger {
    pub oid: Oid,
    pub relation: Oid,
    /// The registered table whose changes it logs.
    pub source: Oid,
    pub changed_by: Version,
    bits: u32,
    fires: u8,
}

fn function() -> Oid {
    datum::input(pg_sys::REGPROCEDUREOID, "sonde.track()").map_or(Oid::INVALID, |function| function.oid())
}

fn address(class: Oid, object: Oid) -> pg_sys::ObjectAddress {
    pg_sys::ObjectAddress { classId: class, objectId: object, objectSubId: 0 }
}

fn ours(mut scan: Scan) -> Vec<Trigger> {
    let mut triggers = Vec::new();
    while let Some(row) = scan.advance() {
        let name = unsafe { from_c_string(row.at(column(pg_sys::Anum_pg_trigger_tgname)).0.cast_mut_ptr()) };
        let source = name.strip_prefix("sonde_").and_then(|rest| rest.split('_').next()?.parse::<u32>().ok());
        if let Some(source) = source.filter(|_| row.at(column(pg_sys::Anum_pg_trigger_tgisinternal)).bool()) {
            let (oid, relation) = (
                row.at(column(pg_sys::Anum_pg_trigger_oid)).oid(),
                row.at(column(pg_sys::Anum_pg_trigger_tgrelid)).oid(),
            );
            let (bits, fires) = (
                row.at(column(pg_sys::Anum_pg_trigger_tgtype)).short() as u32,
                row.at(column(pg_sys::Anum_pg_trigger_tgenabled)).int() as u8,
            );
            triggers.push(Trigger { oid, relation, source: source.into(), changed_by: scan.version(), bits, fires });
        }
    }
    triggers
}

impl Trigger {
    pub fn on(relation: Oid) -> Vec<Trigger> {
        ours(catalog_rows(pg_sys::TriggerRelationId, pg_sys::TriggerRelidNameIndexId, relation, false))
    }

    pub fn all() -> Vec<Trigger> {
        let catalog = pg_sys::TriggerRelationId;
        let mut scan =
            Table::catalog(catalog, false).scan_by(pg_sys::TriggerOidIndexId.into(), &Snapshot::of_catalog(catalog), 0);
        scan.seek(&[]);
        ours(scan)
    }

    pub fn is_for(&self, event: Event) -> bool {
        self.bits == event.bits()
    }

    pub fn fires(&self, fires: Fires) -> bool {
        self.fires == fires as u8
    }

    /// It blocks the relation's writers until the transaction ends.
    pub fn create(relation: Oid, source: Oid, event: Event, fires: Fires) {
        let transition = |is_new: bool| pg_sys::TriggerTransition {
            type_: pg_sys::NodeTag::T_TriggerTransition,
            name: if is_new { c"added" } else { c"removed" }.as_ptr().cast_mut(),
            isNew: is_new,
            isTable: true,
        };
        let mut transitions = [(false, Event::Delete), (true, Event::Insert)]
            .map(|(is_new, own)| (transition(is_new), event == own || event == Event::Update));
        unsafe {
            let mut statement = pg_sys::CreateTrigStmt {
                type_: pg_sys::NodeTag::T_CreateTrigStmt,
                trigname: c_string(&format!("sonde_{}", u32::from(source))),
                row: event == Event::Row,
                timing: pg_sys::TRIGGER_TYPE_AFTER as i16,
                events: (event.bits() & !pg_sys::TRIGGER_TYPE_ROW) as i16,
                ..Default::default()
            };
            for (transition, _) in transitions.iter_mut().filter(|(_, is_wanted)| *is_wanted) {
                statement.transitionRels =
                    pg_sys::lappend(statement.transitionRels, std::ptr::from_mut(transition).cast());
            }
            let (none, function) = (Oid::INVALID, function());
            let trigger = pg_sys::CreateTriggerFiringOn(
                &mut statement,
                null_mut(),
                relation,
                none,
                none,
                none,
                function,
                none,
                null_mut(),
                true,
                false,
                fires as u8 as _,
            );
            // So that DROP EXTENSION takes it along without CASCADE.
            pg_sys::recordDependencyOn(
                &trigger,
                &address(pg_sys::ProcedureRelationId, function),
                pg_sys::DependencyType::DEPENDENCY_AUTO,
            );
            pg_sys::CommandCounterIncrement();
        }
    }

    /// Unlike dropping it and making another, this does not block readers.
    pub fn set(&self, fires: Fires) {
        let mut scan = catalog_rows(pg_sys::TriggerRelationId, pg_sys::TriggerOidIndexId, self.oid, true);
        if let Some(row) = scan.advance() {
            let mut values: Vec<_> =
                (0..pg_sys::Natts_pg_trigger as usize).map(|column| row.get(column)?.passed_on()).collect();
            values[column(pg_sys::Anum_pg_trigger_tgenabled)] = datum::int(fires as i32);
            scan.update(&values);
            unsafe {
                pg_sys::CacheInvalidateRelcacheByRelid(self.relation);
                pg_sys::CommandCounterIncrement();
            }
        }
    }

    /// Without `wait`, it stays if anyone is using its relation.
    pub fn remove(&self, wait: bool) {
        unsafe {
            if wait || pg_sys::ConditionalLockRelationOid(self.relation, pg_sys::AccessExclusiveLock as i32) {
                let internal = pg_sys::PERFORM_DELETION_INTERNAL as i32;
                pg_sys::performDeletion(
                    &address(pg_sys::TriggerRelationId, self.oid),
                    pg_sys::DropBehavior::DROP_RESTRICT,
                    internal,
                );
            }
        }
    }
}

/// One firing of a trigger.
pub struct Firing<'a>(&'a pg_sys::TriggerData);

impl<'a> Firing<'a> {
    /// None unless the call is from one of our own triggers; anyone can put the function in a trigger of theirs.
    pub fn of(call: &'a Call) -> Option<(Firing<'a>, Oid)> {
        unsafe {
            let data = pgrx::called_as_trigger(call.0).then(|| &*(*call.0).context.cast::<pg_sys::TriggerData>())?;
            let name = from_c_string((*data.tg_trigger).tgname);
            let source: u32 = name.strip_prefix("sonde_")?.split('_').next()?.parse().ok()?;
            (*data.tg_trigger).tgisinternal.then(|| (Firing(data), source.into()))
        }
    }

    pub fn relation(&self) -> Oid {
        unsafe { (*self.0.tg_relation).rd_id }
    }

    pub fn is_truncate(&self) -> bool {
        self.0.tg_event & pg_sys::TRIGGER_EVENT_OPMASK == pg_sys::TRIGGER_EVENT_TRUNCATE
    }

    fn is_for_row(&self) -> bool {
        self.0.tg_event & pg_sys::TRIGGER_EVENT_ROW != 0
    }

    pub fn row_count(&self) -> usize {
        let tables = [self.0.tg_oldtable, self.0.tg_newtable].into_iter().filter(|table| !table.is_null());
        if self.is_for_row() {
            1
        } else {
            tables.map(|table| unsafe { pg_sys::tuplestore_tuple_count(table) } as usize).sum()
        }
    }

    /// Each row, with whether it was removed. An update removes one and adds one.
    pub fn for_each_row(&self, mut visit: impl FnMut(Tuple, bool)) {
        let data = self.0;
        unsafe {
            if self.is_for_row() {
                let operation = data.tg_event & pg_sys::TRIGGER_EVENT_OPMASK;
                visit(Tuple::new(data.tg_trigslot), operation != pg_sys::TRIGGER_EVENT_INSERT);
                if operation == pg_sys::TRIGGER_EVENT_UPDATE {
                    visit(Tuple::new(data.tg_newslot), false);
                }
                return;
            }
            let slot =
                pg_sys::MakeSingleTupleTableSlot((*data.tg_relation).rd_att, &raw const pg_sys::TTSOpsMinimalTuple);
            for (table, removed) in
                [(data.tg_oldtable, true), (data.tg_newtable, false)].into_iter().filter(|(table, _)| !table.is_null())
            {
                // A read pointer of our own, since the user's triggers share the table.
                pg_sys::tuplestore_select_read_pointer(
                    table,
                    pg_sys::tuplestore_alloc_read_pointer(table, pg_sys::EXEC_FLAG_REWIND as i32),
                );
                pg_sys::tuplestore_rescan(table);
                while pg_sys::tuplestore_gettupleslot(table, true, false, slot) {
                    pgrx::check_for_interrupts!();
                    visit(Tuple::new(slot), removed);
                }
            }
            pg_sys::ExecDropSingleTupleTableSlot(slot);
        }
    }
}

/// What a BEFORE trigger returns to let a row's change go ahead. None unless the call is from a row trigger.
pub fn row_to_write(call: &Call) -> Option<Value<'_>> {
    let data = unsafe { pgrx::called_as_trigger(call.0).then(|| &*(*call.0).context.cast::<pg_sys::TriggerData>()) }?;
    [data.tg_newtuple, data.tg_trigtuple].into_iter().find(|row| !row.is_null()).map(|row| Value::new(row.into()))
}

/// The relation, and the old and new name of the column, if an event trigger was called for renaming one.
pub fn renamed_column(call: &Call) -> Option<(Oid, String, String)> {
    unsafe {
        let context =
            Some((*call.0).context).filter(|context| pgrx::is_a(*context, pg_sys::NodeTag::T_EventTriggerData))?;
        let tree = (*context.cast::<pg_sys::EventTriggerData>()).parsetree;
        let rename = pgrx::is_a(tree, pg_sys::NodeTag::T_RenameStmt).then(|| &*tree.cast::<pg_sys::RenameStmt>())?;
        (rename.renameType == pg_sys::ObjectType::OBJECT_COLUMN).then(|| {
            let relation = pg_sys::RangeVarGetRelidExtended(
                rename.relation,
                pg_sys::NoLock as i32,
                pg_sys::RVROption::RVR_MISSING_OK,
                None,
                null_mut(),
            );
            (relation, from_c_string(rename.subname), from_c_string(rename.newname))
        })
    }
}
