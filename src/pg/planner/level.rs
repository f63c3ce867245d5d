//! One level of a query while it is planned: its conditions, its tables and its grouping.

use std::ptr::null_mut;

use pgrx::pg_sys::{self, NodeTag, Oid, PlannerInfo, RelOptInfo, RestrictInfo};

use super::expr::{expr_list, exprs};
use super::{Expr, Type, hooks, items, list};

#[derive(Clone, Copy)]
pub struct Level(pub(super) *mut PlannerInfo);

impl Level {
    fn query(&self) -> &pg_sys::Query {
        unsafe { &*(*self.0).parse }
    }

    fn clauses(self) -> Vec<*mut *mut pg_sys::Node> {
        let (mut left, mut clauses) = (vec![self.query().jointree.cast::<pg_sys::Node>()], Vec::new());
        while let Some(node) = left.pop() {
            unsafe {
                if (*node).type_ == NodeTag::T_FromExpr {
                    let from = node.cast::<pg_sys::FromExpr>();
                    left.extend(items::<pg_sys::Node>((*from).fromlist));
                    clauses.push(&raw mut (*from).quals);
                } else if (*node).type_ == NodeTag::T_JoinExpr {
                    let join = node.cast::<pg_sys::JoinExpr>();
                    left.extend([(*join).larg, (*join).rarg]);
                    clauses.push(&raw mut (*join).quals);
                }
            }
        }
        clauses.retain(|clause| unsafe { (**clause).as_ref() }.is_some_and(|node| node.type_ == NodeTag::T_List));
        clauses
    }

    /// Whether it has no ON clause, and its WHERE clause compares only columns, constants and parameters. Most short
    /// queries are like that, so this neither allocates nor calls PostgreSQL.
    pub fn only_compares_columns(self) -> bool {
        let from = unsafe { &*self.query().jointree };
        let is_plain = |side| matches!(Expr(side).bare().tag(), NodeTag::T_Var | NodeTag::T_Const | NodeTag::T_Param);
        let compares = |condition: *mut pg_sys::OpExpr| unsafe {
            Expr(condition.cast()).tag() == NodeTag::T_OpExpr && items((*condition).args).all(is_plain)
        };
        unsafe {
            items(from.fromlist).all(|item| Expr(item).tag() == NodeTag::T_RangeTblRef)
                && (from.quals.is_null()
                    || Expr(from.quals).tag() == NodeTag::T_List && items(from.quals.cast()).all(compares))
        }
    }

    /// The conditions of all its WHERE and ON clauses.
    pub fn conditions(self) -> Vec<Expr> {
        self.clauses().into_iter().flat_map(|clause| unsafe { exprs((*clause).cast()) }).collect()
    }

    /// Offers the conditions of each WHERE and ON clause for replacement.
    pub fn rewrite_conditions(self, rewrite: impl Fn(&[Expr]) -> Option<Vec<Expr>>) {
        for clause in self.clauses() {
            if let Some(conditions) = rewrite(&unsafe { exprs((*clause).cast()) }) {
                unsafe { *clause = expr_list(&conditions).cast() };
            }
        }
    }

    /// Its query and those around it: all that can consume its rows.
    pub fn queries(self) -> impl Iterator<Item = Expr> {
        let outer = |root: &*mut PlannerInfo| Some(unsafe { (**root).parent_root }).filter(|root| !root.is_null());
        std::iter::successors(Some(self.0), outer).map(|root| Expr(unsafe { (*root).parse }.cast()))
    }

    /// What it would be if the statement ran now.
    pub fn estimate(self, expr: Expr) -> Expr {
        Expr(unsafe { pg_sys::estimate_expression_value(self.0, expr.0) })
    }

    pub fn cost_per_row(self, conditions: &[Expr]) -> f64 {
        let mut cost = pg_sys::QualCost::default();
        unsafe { pg_sys::cost_qual_eval(&mut cost, expr_list(conditions), self.0) };
        cost.per_tuple
    }
}

/// A condition on one table.
#[derive(Clone, Copy)]
pub struct Restriction(*mut RestrictInfo);

impl Restriction {
    pub fn condition(self) -> Expr {
        Expr(unsafe { (*self.0).clause }.cast())
    }
}

/// A table that a query reads.
#[derive(Clone, Copy)]
pub struct Scanned {
    pub level: Level,
    pub(super) table: *mut RelOptInfo,
}

impl Scanned {
    pub(super) fn new(level: Level, table: *mut RelOptInfo) -> Scanned {
        Scanned { level, table }
    }

    fn info(&self) -> &RelOptInfo {
        unsafe { &*self.table }
    }

    fn entry(&self) -> &pg_sys::RangeTblEntry {
        unsafe { &**(*self.level.0).simple_rte_array.add(self.info().relid as usize) }
    }

    pub fn oid(self) -> Oid {
        self.entry().relid
    }

    /// As its columns name it.
    pub fn place(self) -> i32 {
        self.info().relid as i32
    }

    pub fn includes_children(self) -> bool {
        self.entry().inh
    }

    /// The pages of its own that PostgreSQL's scans would read.
    pub fn pages(self) -> u32 {
        if self.includes_children() || !self.info().fdwroutine.is_null() { 0 } else { self.info().pages }
    }

    pub fn rows(self) -> f64 {
        self.info().rows
    }

    /// Whether the query wants no more than the values of its rows, all of which it may see.
    pub fn is_plainly_read(self) -> bool {
        use pg_sys::CmdType::{CMD_INSERT, CMD_SELECT};
        let (info, entry, query) = (self.info(), self.entry(), self.level.query());
        // WHERE CURRENT OF asks a cursor's scan which row of the table it is on.
        let may_update = hooks::is_planning_cursor() && !query.hasAggs && !query.hasWindowFuncs;
        info.reloptkind == pg_sys::RelOptKind::RELOPT_BASEREL
            && [CMD_SELECT, CMD_INSERT].contains(&query.commandType)
            && !may_update
            && [pg_sys::RELKIND_RELATION, pg_sys::RELKIND_PARTITIONED_TABLE].contains(&(entry.relkind as u8))
            && entry.securityQuals.is_null()
            && entry.tablesample.is_null()
            && info.lateral_relids.is_null()
            // A parallel worker does not know what its leader's transaction has done to the feature tables.
            && unsafe { (*self.level.0).rowMarks.is_null() && pg_sys::ParallelWorkerNumber < 0 }
            && unsafe { pg_sys::ActiveSnapshotSet() && !pg_sys::is_dummy_rel(self.table) }
    }

    /// In the order in which a scan tests them.
    pub fn restrictions(self) -> Vec<Restriction> {
        let mut all: Vec<Restriction> = unsafe { items(self.info().baserestrictinfo) }.map(Restriction).collect();
        all.sort_by_cached_key(|restriction| {
            let mut cost = pg_sys::QualCost::default();
            unsafe { pg_sys::cost_qual_eval_node(&mut cost, restriction.0.cast(), self.level.0) };
            cost.per_tuple.to_bits()
        });
        all
    }

    /// Whether any of its conditions passes a test.
    pub fn has_condition(self, test: impl Fn(Expr) -> bool) -> bool {
        unsafe { items(self.info().baserestrictinfo) }.any(|restriction| test(Restriction(restriction).condition()))
    }

    pub fn selectivity(self, restrictions: impl IntoIterator<Item = Restriction>) -> f64 {
        let restrictions = list(restrictions.into_iter().map(|restriction| restriction.0));
        unsafe {
            pg_sys::clauselist_selectivity(self.level.0, restrictions, 0, pg_sys::JoinType::JOIN_INNER, null_mut())
        }
    }

    /// Estimates its rows anew from some of its conditions; those of a parent, from its children.
    pub fn estimate_rows(self, restrictions: impl IntoIterator<Item = Restriction>) {
        unsafe {
            let paths = |list| items::<pg_sys::Path>(list).filter(|path| (**path).param_info.is_null());
            if self.includes_children() {
                (*self.table).rows = paths(self.info().pathlist).next().map_or(self.rows(), |path| (*path).rows);
            } else if self.info().fdwroutine.is_null() && self.rows() > 0.0 {
                let rows = pg_sys::clamp_row_est(self.info().tuples * self.selectivity(restrictions));
                for path in paths(self.info().pathlist).chain(paths(self.info().partial_pathlist)) {
                    (*path).rows = pg_sys::clamp_row_est((*path).rows * rows / self.rows());
                }
                (*self.table).rows = rows;
            }
        }
    }

    /// Has its scans test what `cheaper` gives for a condition, and costs them anew. That keeps the condition's
    /// selectivity, and its place in the order of testing, since one condition may guard another.
    pub fn replace_conditions(self, cheaper: impl Fn(Expr) -> Option<Expr>) {
        let (root, table, mut saved) = (self.level.0, self.table, 0.0);
        unsafe {
            for restriction in self.restrictions() {
                if let Some(same) = cheaper(restriction.condition()) {
                    (*restriction.0).clause = same.0.cast();
                    saved += (*restriction.0).eval_cost.per_tuple - self.level.cost_per_row(&[same]);
                }
            }
            if saved <= 0.0 {
                return;
            }
            (*table).baserestrictcost.per_tuple -= saved;
            let costed = move |list: *mut *mut pg_sys::List| {
                let paths: Vec<*mut pg_sys::Path> = items(list.replace(null_mut())).collect();
                for &path in paths.iter().filter(|path| (***path).param_info.is_null()) {
                    if (*path).pathtype == NodeTag::T_SeqScan {
                        pg_sys::cost_seqscan(path, root, table, null_mut());
                    } else if (*path).type_ == NodeTag::T_BitmapHeapPath {
                        let indexes = (*path.cast::<pg_sys::BitmapHeapPath>()).bitmapqual;
                        pg_sys::cost_bitmap_heap_scan(path, root, table, null_mut(), indexes, 1.0);
                    }
                }
                paths
            };
            costed(&raw mut (*table).pathlist).into_iter().for_each(|path| pg_sys::add_path(table, path));
            costed(&raw mut (*table).partial_pathlist)
                .into_iter()
                .for_each(|path| pg_sys::add_partial_path(table, path));
        }
    }

    /// For each index on expressions: the columns of its first key, and the expressions.
    pub fn expression_indexes(self) -> Vec<(Vec<i16>, Vec<Expr>)> {
        let keys = |index: *mut pg_sys::IndexOptInfo| unsafe {
            let expressions = exprs((*index).indexprs);
            let first = match *(*index).indexkeys {
                0 => expressions[0].columns().iter().map(|column| column.number).collect(),
                number => vec![number as i16],
            };
            (!expressions.is_empty()).then_some((first, expressions))
        };
        unsafe { items(self.info().indexlist) }.filter_map(keys).collect()
    }

    /// What the rest of the plan needs of its rows.
    pub fn outputs(self) -> Vec<Expr> {
        unsafe { exprs((*self.info().reltarget).exprs) }
    }

    /// The order that would spare the query a sort, if that is one of its own expressions, each ascending.
    pub fn wanted_order(self) -> Option<Vec<Expr>> {
        let expression = |key: *mut pg_sys::PathKey| unsafe {
            #[cfg(not(feature = "pg18"))]
            let ascends = (*key).pk_strategy == pg_sys::BTLessStrategyNumber as i32;
            #[cfg(feature = "pg18")]
            let ascends = (*key).pk_cmptype == pg_sys::CompareType::COMPARE_LT;
            let class = &*(*key).pk_eclass;
            let member = items::<pg_sys::EquivalenceMember>(class.ec_members)
                .find(|member| pg_sys::bms_equal((**member).em_relids, self.info().relids))?;
            let expr = Expr((*member).em_expr.cast());
            let is_usual = (*key).pk_opfamily == Type::of(expr.type_oid()).order_family()
                && class.ec_collation == expr.collation();
            (ascends && is_usual && !(*key).pk_nulls_first && !class.ec_has_volatile).then_some(expr)
        };
        unsafe { items((*self.level.0).query_pathkeys) }.map(expression).collect()
    }
}

/// The aggregation of one table's rows.
#[derive(Clone, Copy)]
pub struct Grouping {
    pub input: Scanned,
    pub(super) output: *mut RelOptInfo,
}

impl Grouping {
    pub(super) fn new(input: Scanned, output: *mut RelOptInfo) -> Grouping {
        Grouping { input, output }
    }

    /// The expressions of GROUP BY, if it is a plain one with their types' usual equality.
    pub fn keys(self) -> Option<Vec<Expr>> {
        let (root, query) = (self.input.level.0, self.input.level.query());
        let key = |clause: *mut pg_sys::SortGroupClause| unsafe {
            let expr = Expr(pg_sys::get_sortgroupclause_expr(clause, (*root).processed_tlist));
            Type::of(expr.type_oid()).is_grouped_by((*clause).eqop).then_some(expr)
        };
        query.groupingSets.is_null().then(|| unsafe { items(query.groupClause) }.map(key).collect())?
    }

    pub fn outputs(self) -> Vec<Expr> {
        unsafe { exprs((*(*self.output).reltarget).exprs) }
    }

    pub fn having(self) -> Vec<Expr> {
        unsafe { exprs(self.input.level.query().havingQual.cast()) }
    }
}
