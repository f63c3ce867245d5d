//! What the catalogs say about a user's relation, and what the current role may do with it.

use pgrx::pg_sys::{self, Oid};

use super::datum::{Value, c_string, from_c_string};
use super::session::{self, Snapshot};
use super::table::{Key, Scan, Table, Version};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RelationKind {
    Table,
    Partitioned,
    /// A view, a materialised view or a foreign table: it can be read, but its changes cannot be seen.
    Readable,
    Other,
}

#[derive(Clone, Debug)]
pub struct Relation {
    pub oid: Oid,
    pub name: String,
    /// Qualified, and quoted where it needs to be.
    pub qualified_name: String,
    pub kind: RelationKind,
    pub owner: Oid,
    pub file_node: Oid,
    pub is_unlogged: bool,
    pub is_temporary: bool,
    pub is_foreign: bool,
    pub rows: f32,
    schema: Oid,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: String,
    pub number: i16,
    /// The base type, if it has a domain.
    pub type_oid: Oid,
    pub modifier: i32,
    pub changed_by: Version,
    /// Whether it is computed when it is read, so that triggers see only NULL.
    pub is_virtual: bool,
}

/// The rows of a catalog whose index starts with an OID.
pub(super) fn catalog_rows(catalog: Oid, index: u32, oid: Oid, writes: bool) -> Scan {
    let mut scan = Table::catalog(catalog, writes).scan_by(index.into(), &Snapshot::of_catalog(catalog), 1);
    scan.seek(&[(1, Key::Oid(oid))]);
    scan
}

pub(super) fn column(number: u32) -> usize {
    number as usize - 1
}

fn name(value: Value) -> String {
    unsafe { from_c_string(value.0.cast_mut_ptr()) }
}

/// A foreign key's cascade has closed its table before that table's triggers fire, and others may fire first.
fn is_in_trigger() -> bool {
    unsafe { pgrx::direct_function_call::<i32>(pg_sys::pg_trigger_depth, &[]) }.is_some_and(|depth| depth > 0)
}

const FOREIGN_TABLES: Oid = Oid::from_u32(3118);
const FOREIGN_TABLES_BY_OID: u32 = 3119;
const INHERITS: Oid = Oid::from_u32(2611);
const INHERITS_BY_CHILD: u32 = 2680;
const INHERITS_BY_PARENT: u32 = 2187;
const PARTITIONED_TABLES: Oid = Oid::from_u32(3350);
const PARTITIONED_TABLES_BY_OID: u32 = 3351;

impl Relation {
    /// None if it is gone, or is another session's temporary table.
    pub fn find(oid: Oid) -> Option<Relation> {
        let mut scan = catalog_rows(pg_sys::RelationRelationId, pg_sys::ClassOidIndexId, oid, false);
        let row = scan.advance()?;
        let (name, schema) = (
            name(row.at(column(pg_sys::Anum_pg_class_relname))),
            row.at(column(pg_sys::Anum_pg_class_relnamespace)).oid(),
        );
        let letter = |number| row.at(column(number)).int() as u8;
        let schema_name = Some(unsafe { pg_sys::get_namespace_name(schema) }).filter(|name| !name.is_null())?;
        (!unsafe { pg_sys::isOtherTempNamespace(schema) }).then(|| Relation {
            oid,
            qualified_name: unsafe { from_c_string(pg_sys::quote_qualified_identifier(schema_name, c_string(&name))) },
            name,
            kind: match letter(pg_sys::Anum_pg_class_relkind) {
                pg_sys::RELKIND_RELATION => RelationKind::Table,
                pg_sys::RELKIND_PARTITIONED_TABLE => RelationKind::Partitioned,
                pg_sys::RELKIND_VIEW | pg_sys::RELKIND_MATVIEW | pg_sys::RELKIND_FOREIGN_TABLE => {
                    RelationKind::Readable
                }
                _ => RelationKind::Other,
            },
            owner: row.at(column(pg_sys::Anum_pg_class_relowner)).oid(),
            file_node: row.at(column(pg_sys::Anum_pg_class_relfilenode)).oid(),
            is_unlogged: letter(pg_sys::Anum_pg_class_relpersistence) == pg_sys::RELPERSISTENCE_UNLOGGED,
            is_temporary: letter(pg_sys::Anum_pg_class_relpersistence) == pg_sys::RELPERSISTENCE_TEMP,
            is_foreign: letter(pg_sys::Anum_pg_class_relkind) == pg_sys::RELKIND_FOREIGN_TABLE,
            rows: row.at(column(pg_sys::Anum_pg_class_reltuples)).real().max(0.0),
            schema,
        })
    }

    /// As SQL would name it.
    pub fn named(name: &str) -> Option<Oid> {
        let found = unsafe {
            let parts = pg_sys::textToQualifiedNameList(super::datum::text(name)?.0.cast_mut_ptr());
            let (no_lock, may_miss) = (pg_sys::NoLock as i32, pg_sys::RVROption::RVR_MISSING_OK);
            pg_sys::RangeVarGetRelidExtended(
                pg_sys::makeRangeVarFromNameList(parts),
                no_lock,
                may_miss,
                None,
                std::ptr::null_mut(),
            )
        };
        (found != Oid::INVALID).then_some(found)
    }

    /// The same, and no one can then drop or change it until the transaction ends.
    pub fn locked(oid: Oid) -> Option<Relation> {
        unsafe { pg_sys::LockRelationOid(oid, pg_sys::AccessShareLock as i32) };
        Relation::find(oid)
    }

    /// Whether Citus keeps its rows in shards. Whatever its own file holds is then out of date.
    pub fn is_distributed(&self) -> bool {
        let find = |name: &std::ffi::CStr| unsafe {
            pg_sys::get_relname_relid(name.as_ptr(), pg_sys::PG_CATALOG_NAMESPACE.into())
        };
        let [tables, index] = [c"pg_dist_partition", c"pg_dist_partition_logical_relid_index"].map(find);
        index != Oid::INVALID && catalog_rows(tables, index.into(), self.oid, false).advance().is_some()
    }

    pub fn exists(oid: Oid) -> bool {
        unsafe { pg_sys::get_rel_relkind(oid) != 0 }
    }

    /// A name for an index on it, quoted, and the same with its schema.
    pub fn name_beside(&self, label: &str) -> (String, String) {
        unsafe {
            // Shortening a long name must not make it that of another partition.
            let label = if self.name.len() > 40 { format!("{}_{label}", u32::from(self.oid)) } else { label.into() };
            let name = pg_sys::makeObjectName(c_string(&self.name), std::ptr::null(), c_string(&label));
            let qualified = pg_sys::quote_qualified_identifier(pg_sys::get_namespace_name(self.schema), name);
            (from_c_string(pg_sys::quote_identifier(name)), from_c_string(qualified))
        }
    }

    pub fn attributes(&self) -> Vec<Attribute> {
        let mut scan = catalog_rows(pg_sys::AttributeRelationId, pg_sys::AttributeRelidNumIndexId, self.oid, false);
        let mut attributes = Vec::new();
        while let Some(row) = scan.advance() {
            let number = row.at(column(pg_sys::Anum_pg_attribute_attnum)).short();
            if number > 0 && !row.at(column(pg_sys::Anum_pg_attribute_attisdropped)).bool() {
                let declared = row.at(column(pg_sys::Anum_pg_attribute_atttypid)).oid();
                let mut modifier = row.at(column(pg_sys::Anum_pg_attribute_atttypmod)).int();
                let type_oid = unsafe { pg_sys::getBaseTypeAndTypmod(declared, &mut modifier) };
                let name = name(row.at(column(pg_sys::Anum_pg_attribute_attname)));
                let is_virtual = row.at(column(pg_sys::Anum_pg_attribute_attgenerated)).int() as u8 == b'v';
                attributes.push(Attribute { name, number, type_oid, modifier, is_virtual, changed_by: scan.version() });
            }
        }
        attributes
    }

    fn relatives(&self, index: u32, column: usize) -> Vec<(Oid, Version)> {
        let mut scan = catalog_rows(INHERITS, index, self.oid, false);
        let mut relatives = Vec::new();
        while let Some((oid, is_detaching)) = scan.advance().map(|row| (row.at(column).oid(), row.at(3).bool())) {
            // A partition that is being detached concurrently is no longer read through its parent.
            relatives.extend((!is_detaching).then(|| (oid, scan.version())));
        }
        relatives
    }

    pub fn children(&self) -> Vec<Oid> {
        self.relatives(INHERITS_BY_PARENT, 0).into_iter().map(|(child, _)| child).collect()
    }

    /// Each with whoever made it a parent.
    pub fn parents(&self) -> Vec<(Oid, Version)> {
        self.relatives(INHERITS_BY_CHILD, 1)
    }

    /// Whether its partitions are ranges of this one column.
    pub fn is_split_by_range_of(&self, name: &str) -> bool {
        let mut scan = catalog_rows(PARTITIONED_TABLES, PARTITIONED_TABLES_BY_OID, self.oid, false);
        scan.advance().is_some_and(|row| {
            let columns = unsafe { &*row.at(4).0.cast_mut_ptr::<pg_sys::int2vector>() };
            row.at(1).int() as u8 == b'r'
                && row.at(2).short() == 1
                && Some(unsafe { *columns.values.as_ptr() }) == attribute_number(self.oid, name)
        })
    }

    /// The ends of a range partition, each as `read` makes it; None where it is open.
    pub fn range<T>(&self, read: impl Fn(Value) -> T) -> [Option<T>; 2] {
        let mut scan = catalog_rows(pg_sys::RelationRelationId, pg_sys::ClassOidIndexId, self.oid, false);
        let Some(bound) = scan.advance().and_then(|row| row.get(column(pg_sys::Anum_pg_class_relpartbound))) else {
            return [None, None];
        };
        unsafe {
            let bound = &*pg_sys::stringToNode(c_string(&bound.text())).cast::<pg_sys::PartitionBoundSpec>();
            [bound.lowerdatums, bound.upperdatums].map(|datums| {
                let datum = &*pgrx::PgList::<pg_sys::PartitionRangeDatum>::from_pg(datums).head()?;
                Some(read(Value::new(datum.value.cast::<pg_sys::Const>().as_ref()?.constvalue)))
            })
        }
    }

    pub fn is_owned(&self) -> bool {
        session::has_privileges_of(session::user(), self.owner)
    }

    /// Whether the current role may use its schema.
    pub fn may_be_named(&self) -> bool {
        let (user, usage) = (session::user(), pg_sys::ACL_USAGE as pg_sys::AclMode);
        #[cfg(feature = "pg15")]
        let result = unsafe { pg_sys::pg_namespace_aclcheck(self.schema, user, usage) };
        #[cfg(not(feature = "pg15"))]
        let result = unsafe { pg_sys::object_aclcheck(pg_sys::NamespaceRelationId, self.schema, user, usage) };
        result == pg_sys::AclResult::ACLCHECK_OK
    }

    /// Whether the current role could SELECT this column.
    pub fn may_read(&self, attribute: i16) -> bool {
        let (user, select) = (session::user(), pg_sys::ACL_SELECT as pg_sys::AclMode);
        let granted = pg_sys::AclResult::ACLCHECK_OK;
        let mut is_gone = false;
        self.may_be_named()
            && unsafe {
                pg_sys::pg_class_aclcheck_ext(self.oid, user, select, &mut is_gone) == granted
                    || pg_sys::pg_attribute_aclcheck_ext(self.oid, attribute, user, select, &mut is_gone) == granted
            }
    }

    /// Whether row security filters what the current role reads.
    pub fn hides_rows(&self) -> bool {
        unsafe {
            pg_sys::check_enable_rls(self.oid, Oid::INVALID, true) == pg_sys::CheckEnableRlsResult::RLS_ENABLED as i32
        }
    }

    fn opened<T>(&self, lock: u32, read: impl FnOnce(pg_sys::Relation) -> T) -> T {
        unsafe {
            let relation = pg_sys::relation_open(self.oid, lock as i32);
            let result = read(relation);
            pg_sys::relation_close(relation, pg_sys::NoLock as i32);
            result
        }
    }

    /// Whether a statement of this session is in the middle of writing to it, and so has changes not yet logged.
    pub fn is_being_written(&self) -> bool {
        unsafe {
            if session::transaction_id() == 0 {
                return false;
            }
            let relation = pg_sys::RelationIdGetRelation(self.oid);
            let is_written = !relation.is_null()
                && ((*relation).rd_refcnt > 1 || is_in_trigger())
                && pg_sys::CheckRelationLockedByMe(relation, pg_sys::RowExclusiveLock as i32, false);
            if !relation.is_null() {
                pg_sys::RelationClose(relation);
            }
            is_written
        }
    }

    pub fn pages(&self) -> u32 {
        let pages =
            |relation| unsafe { pg_sys::RelationGetNumberOfBlocksInFork(relation, pg_sys::ForkNumber::MAIN_FORKNUM) };
        if self.kind == RelationKind::Table { self.opened(pg_sys::AccessShareLock, pages) } else { 0 }
    }

    /// Waits for those who write to it, and keeps others out until the transaction ends.
    pub fn block_writers(&self) {
        self.opened(pg_sys::ShareRowExclusiveLock, |_| ());
    }
}

/// The base type of an array type's elements; None for any other type.
pub fn element_type(array: Oid) -> Option<Oid> {
    let element = Some(unsafe { pg_sys::get_element_type(array) }).filter(|element| *element != Oid::INVALID)?;
    Some(unsafe { pg_sys::getBaseType(element) })
}

pub fn attribute_number(relation: Oid, name: &str) -> Option<i16> {
    Some(unsafe { pg_sys::get_attnum(relation, c_string(name)) }).filter(|number| *number > 0)
}

/// The labels of an enum; None for any other type.
pub fn enum_labels(type_oid: Oid) -> Option<Vec<String>> {
    unsafe { pg_sys::type_is_enum(type_oid) }.then(|| {
        let mut scan = catalog_rows(pg_sys::EnumRelationId, pg_sys::EnumTypIdSortOrderIndexId, type_oid, false);
        std::iter::from_fn(|| scan.advance().map(|row| name(row.at(column(pg_sys::Anum_pg_enum_enumlabel))))).collect()
    })
}

/// Whether any foreign table is a partition or a child.
pub fn has_foreign_children() -> bool {
    let mut scan = Table::catalog(FOREIGN_TABLES, false).scan_by(
        FOREIGN_TABLES_BY_OID.into(),
        &Snapshot::of_catalog(FOREIGN_TABLES),
        0,
    );
    scan.seek(&[]);
    std::iter::from_fn(|| scan.advance().map(|row| row.at(0).oid()))
        .filter_map(Relation::find)
        .any(|table| !table.parents().is_empty())
}
