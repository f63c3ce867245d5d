//! Offering the planner a way to answer from the feature tables.
//!
//! Each such path holds the best ordinary one. Plans outlive what was known when they were made, so the executor
//! chooses between the two.

use std::ptr::null_mut;

use pgrx::pg_sys::{self, NodeTag, Oid, Path, PlannerInfo, RelOptInfo};

use super::expr::{expr_list, exprs};
use super::{Expr, Grouping, Scanned, allocated, build, items, list, node};
use crate::pg::datum;
use crate::pg::error::guard;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Rows,
    Groups,
}

/// Only so many rows are wanted, first by the value column.
#[derive(Clone, Copy)]
pub struct Top {
    pub count: i32,
    pub is_descending: bool,
}

/// What a plan node is to produce.
#[derive(Clone)]
pub struct Work {
    pub table: Oid,
    pub shape: Shape,
    pub conditions: Vec<Expr>,
    /// What rows are ordered by, or what groups are told apart by.
    pub keys: Vec<Expr>,
    /// The columns of rows; or for groups their aggregates, which come after the keys.
    pub outputs: Vec<Expr>,
    pub top: Option<Top>,
}

impl Work {
    pub fn exprs(&self) -> impl Iterator<Item = Expr> {
        self.conditions.iter().chain(&self.keys).chain(&self.outputs).copied()
    }

    /// As nodes, since a plan may be copied.
    fn encode(&self) -> *mut pg_sys::List {
        let table = build::constant(pg_sys::OIDOID, Oid::INVALID, datum::oid(self.table));
        let is_grouped = build::constant(pg_sys::BOOLOID, Oid::INVALID, datum::bool(self.shape == Shape::Groups));
        let top = self.top.map_or(0, |top| if top.is_descending { -top.count } else { top.count });
        let top = build::constant(pg_sys::INT4OID, Oid::INVALID, datum::int(top));
        list([&[table, is_grouped, top][..], &self.conditions, &self.keys, &self.outputs].map(expr_list))
    }

    pub(super) unsafe fn decode(lists: *mut pg_sys::List) -> Work {
        let mut lists = unsafe { items(lists) }.map(|list| unsafe { exprs(list) });
        let [head, conditions, keys, outputs] = [(); 4].map(|()| lists.next().expect("there are four lists"));
        let [table, is_grouped, top] = [0, 1, 2].map(|at| head[at].value().expect("it is not NULL"));
        let shape = if is_grouped.bool() { Shape::Groups } else { Shape::Rows };
        let top = (top.int() != 0).then(|| Top { count: top.int().abs(), is_descending: top.int() < 0 });
        Work { table: table.oid(), shape, conditions, keys, outputs, top }
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub startup: f64,
    pub total: f64,
}

impl Cost {
    /// The planner's costs of a page read in sequence, of a row and of an operator.
    pub fn units() -> (f64, f64, f64) {
        unsafe { (pg_sys::seq_page_cost, pg_sys::cpu_tuple_cost, pg_sys::cpu_operator_cost) }
    }
}

struct Methods(pg_sys::CustomPathMethods);

unsafe impl Sync for Methods {}

static METHODS: Methods = Methods(pg_sys::CustomPathMethods {
    CustomName: c"Sonde".as_ptr(),
    PlanCustomPath: Some(plan),
    ReparameterizeCustomPathByChild: None,
});

/// The planner frees a path that it finds a better one than, so one that is held must be a copy. None for the kinds
/// that are not known to work below another node.
unsafe fn copied(path: *mut Path) -> Option<*mut Path> {
    unsafe fn copy<T>(path: *mut Path) -> *mut Path {
        allocated(unsafe { path.cast::<T>().read() }).cast()
    }
    unsafe {
        Some(match (*path).type_ {
            NodeTag::T_Path => copy::<Path>(path),
            NodeTag::T_IndexPath => copy::<pg_sys::IndexPath>(path),
            NodeTag::T_BitmapHeapPath => copy::<pg_sys::BitmapHeapPath>(path),
            NodeTag::T_AppendPath => copy::<pg_sys::AppendPath>(path),
            NodeTag::T_MergeAppendPath => copy::<pg_sys::MergeAppendPath>(path),
            NodeTag::T_AggPath => copy::<pg_sys::AggPath>(path),
            NodeTag::T_GroupPath => copy::<pg_sys::GroupPath>(path),
            _ => return None,
        })
    }
}

/// The cheapest path that needs nothing from other tables.
unsafe fn cheapest(relation: *mut RelOptInfo) -> Option<*mut Path> {
    unsafe { items::<Path>((*relation).pathlist).find(|path| (**path).param_info.is_null()) }
}

unsafe fn path(ordinary: *mut Path, work: &Work, having: &[Expr], cost: Cost) -> *mut Path {
    let ordinary = unsafe { &mut *ordinary };
    let path = Path {
        type_: NodeTag::T_CustomPath,
        pathtype: NodeTag::T_CustomScan,
        parent: ordinary.parent,
        pathtarget: ordinary.pathtarget,
        rows: ordinary.rows,
        startup_cost: cost.startup,
        total_cost: cost.total,
        ..Default::default()
    };
    let (custom_paths, custom_private) = (list([&raw mut *ordinary]), list([work.encode(), expr_list(having)]));
    allocated(pg_sys::CustomPath { path, custom_paths, custom_private, methods: &METHODS.0, ..Default::default() })
        .cast()
}

impl Scanned {
    /// That of its best path so far.
    pub fn cost(self) -> f64 {
        unsafe { cheapest(self.table).map_or(0.0, |path| (*path).total_cost) }
    }

    /// Whether a join could search one of its indexes for each row of another table.
    pub fn can_be_probed(self) -> bool {
        unsafe { items::<Path>((*self.table).pathlist).any(|path| !(*path).param_info.is_null()) }
    }

    /// Offers its rows in no order; and, if the work has keys, in that of `wanted_order` for a little more.
    pub fn offer(self, work: &Work, cost: Cost) {
        // The planner takes costs within 1% for the same, and would then keep only the ordered path.
        const ORDERING: f64 = 1.02;
        let (root, table) = (self.level.0, self.table);
        unsafe {
            let Some(ordinary) = cheapest(table).and_then(|path| copied(path)) else { return };
            let unordered = || path(ordinary, &Work { keys: Vec::new(), ..work.clone() }, &[], cost);
            pg_sys::add_path(table, unordered());
            if !work.keys.is_empty() {
                let sorted = pg_sys::create_sort_path(root, table, unordered(), (*root).query_pathkeys, -1.0);
                let ordered = path(sorted.cast(), work, &[], Cost { total: cost.total * ORDERING, ..cost });
                (*ordered).pathkeys = (*root).query_pathkeys;
                pg_sys::add_path(table, ordered);
            }
            // If a partitioned table is all that a query reads, the planner goes on to drop its paths and to make
            // new ones from its partitions'. So it must see none until `show_partitions`.
            // That is never called for the `LIMIT 1` that the planner tries in the place of min() or max().
            let is_aggregated = (*root).parent_root.as_ref().is_some_and(|outer| (*outer.parse).hasAggs);
            let may_be_trial = is_aggregated && (*root).limit_tuples == 1.0;
            if (*table).nparts > 0 && !may_be_trial && pg_sys::bms_equal((*table).relids, (*root).all_baserels) {
                (*table).nparts *= -1;
            }
        }
    }
}

pub(super) unsafe fn show_partitions(root: *mut PlannerInfo) {
    unsafe {
        for place in 1..(*root).simple_rel_array_size as usize {
            let table = (*(*root).simple_rel_array.add(place)).as_mut();
            if let Some(table) = table.filter(|table| !table.part_rels.is_null()) {
                table.nparts = table.nparts.abs();
            }
        }
    }
}

impl Grouping {
    /// That of its best path so far.
    pub fn cost(self) -> f64 {
        unsafe { cheapest(self.output).map_or(0.0, |path| (*path).total_cost) }
    }

    /// `cost` is for so many groups.
    pub fn offer(self, work: &Work, cost: impl Fn(f64) -> Cost) {
        unsafe {
            if let Some(ordinary) = items::<Path>((*self.output).pathlist).find_map(|path| copied(path)) {
                pg_sys::add_path(self.output, path(ordinary, work, &self.having(), cost((*ordinary).rows)));
            }
        }
    }
}

/// The node scans no relation of its own. It makes the rows of `custom_scan_tlist`, from which the executor computes
/// the target list; the ordinary plan makes that list itself.
unsafe extern "C-unwind" fn plan(
    _root: *mut PlannerInfo,
    _relation: *mut RelOptInfo,
    path: *mut pg_sys::CustomPath,
    targets: *mut pg_sys::List,
    _clauses: *mut pg_sys::List,
    ordinary: *mut pg_sys::List,
) -> *mut pg_sys::Plan {
    guard(|| unsafe {
        let private: Vec<*mut pg_sys::List> = items((*path).custom_private).collect();
        let work = Work::decode(private[0]);
        let made = work.keys.iter().filter(|_| work.shape == Shape::Groups).chain(&work.outputs);
        let entry = |(expr, at): (&Expr, i16)| pg_sys::makeTargetEntry(expr.copied().0.cast(), at, null_mut(), false);
        // Only from here does the planner learn that the node must start over when one of these changes.
        let handed_in: Vec<Expr> = work.exprs().flat_map(Expr::nodes).filter(|node| node.is_handed_in()).collect();
        let detached = |exprs: &[Expr]| exprs.iter().map(|expr| expr.detached(|number| number)).collect();
        let (conditions, keys, outputs) = (detached(&work.conditions), detached(&work.keys), detached(&work.outputs));
        let mut scan = pg_sys::CustomScan {
            custom_plans: ordinary,
            custom_exprs: expr_list(&handed_in),
            custom_scan_tlist: list(made.zip(1..).map(entry)),
            methods: node::methods(work.shape),
            custom_private: Work { conditions, keys, outputs, ..work }.encode(),
            ..Default::default()
        };
        scan.scan.plan =
            pg_sys::Plan { type_: NodeTag::T_CustomScan, targetlist: targets, qual: private[1], ..Default::default() };
        allocated(scan).cast()
    })
}
