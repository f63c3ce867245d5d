//! The planner hook: faster plans for SQL that knows nothing of Sonde, with the same results.
//!
//! On any table it rewrites `lists` of pairs, and adds the `ranges` of time that calendar conditions imply. On a
//! registered table it makes an `offer` to answer from the feature tables: a `selection` of their rows feeds a `scan`
//! or an `aggregate`.

mod aggregate;
mod calendar;
mod columns;
mod comparison;
mod conditions;
mod groups;
mod lists;
mod measure;
mod membership;
mod offer;
mod ranges;
mod ready;
mod risk;
mod scan;
mod selection;
mod steps;
mod values;

pub use membership::Membership;
pub use ready::{Ready, ready};

use crate::pg::planner::{Expr, Form, Grouping, Installed, Plan, Scanned, Shape};

/// Below this cost a plan takes some tens of microseconds, which is less than it would take to improve it.
const NEGLIGIBLE_COST: f64 = 20.0;

pub fn is_costly(cost: f64) -> bool {
    cost >= NEGLIGIBLE_COST
}

/// Whether `scan` has anything to do. It raises no error.
pub fn concerns(table: Scanned) -> bool {
    is_costly(table.cost()) || table.has_condition(Expr::is_implied)
}

/// Before the planner looks at a table's conditions.
pub fn prepare(table: Scanned) {
    table.level.rewrite_conditions(lists::regrouped);
    table.level.rewrite_conditions(|conditions| ranges::with_implied(conditions, table));
}

/// Once the planner has found its own ways to scan a table.
pub fn scan(table: Scanned, installed: Installed) {
    if table.has_condition(Expr::is_implied) {
        ranges::correct_estimate(table);
    }
    if !is_costly(table.cost()) {
        return;
    }
    // The planner would next try to prove each list from its own index conditions, pair against pair. A table with
    // ten pages may be an empty one that stands for another server's, which is sent its conditions as SQL.
    if table.pages() > 10 && table.has_condition(|condition| matches!(condition.form(), Form::Or(_))) {
        table.replace_conditions(|condition| lists::hashed(condition, installed));
    }
    offer::scan(table, installed);
}

/// Once the planner has found its own ways to aggregate a table.
pub fn aggregate(grouping: Grouping, installed: Installed) {
    if is_costly(grouping.cost()) {
        offer::aggregate(grouping, installed);
    }
}

/// Once the plan is made, and no index or foreign server has any more use for its conditions.
pub fn finish(plan: Plan, installed: Installed) {
    let (mut has_list, mut has_aggregate) = (false, false);
    for node in plan.nodes() {
        node.rewrite_conditions(|filters, rechecks| {
            for conditions in [&mut *filters, &mut *rechecks] {
                conditions.retain(|condition| !ranges::is_needless_filter(*condition));
                *conditions = lists::hashed_throughout(conditions, installed);
                has_list |= conditions.iter().any(|condition| lists::has_hashed(*condition, installed));
            }
            // The indexes were searched for this very list.
            filters.retain(|filter| !(lists::is_hashed(*filter, installed) && rechecks.contains(filter)));
        });
        for output in node.outputs().into_iter().filter(|output| output.column().is_none()) {
            lists::hash_within(output, installed);
            has_list |= lists::has_hashed(output, installed);
        }
        has_aggregate |= node.shape() == Some(Shape::Groups);
    }
    if has_list {
        plan.depend_on(installed.is_listed);
    }
    // The cost that called for compiling was that of work which will not be done.
    if has_list || has_aggregate {
        plan.forgo_jit();
    }
}
