//! Which queries the feature tables can answer, and at what cost.

use pgrx::pg_sys::F_SUM_FLOAT4;
use sonde_series::Comparison;
use sonde_series::calendar::{DAY, overlap};

use super::calendar::steady_within;
use super::columns::{Part, Reach, Role};
use super::comparison::{Compared, literal};
use super::conditions::Conditions;
use super::measure::Measure;
use super::ranges::hull;
use super::ready::{Ready, ready, registered};
use super::{lists, risk};
use crate::pg::planner::{Cost, Expr, Form, Grouping, Installed, Level, Scanned, Shape, Work};
use crate::pg::session::Snapshot;
use crate::store::{Request, pending_rows, roster};

/// Checking trust and opening the store. No plan that costs less is worth a look.
const OPENING: f64 = super::NEGLIGIBLE_COST;
/// The kernels go through so many values in the time of one of PostgreSQL's operators.
const VALUES_FOR_AN_OPERATOR: f64 = 40.0;
/// Making rows costs this much more than aggregating in place, even where the planner expects next to none.
const UNPACKING: f64 = 1.1;
/// The planner takes costs within 1% for the same.
const NARROW_WIN: f64 = 0.97;

/// A table's conditions, if it is registered and they can be evaluated away from its rows.
fn conditions(table: Scanned, installed: Installed) -> Option<Vec<Expr>> {
    let source = table.is_plainly_read().then(|| registered(table.oid(), &Snapshot::active()))??;
    (table.includes_children() || source.tree().members.len() == 1).then_some(())?;
    let all = table.restrictions().into_iter().map(|restriction| restriction.condition());
    let own: Vec<Expr> = all.filter(|condition| !condition.is_implied()).map(Expr::copied).collect();
    Some(lists::hashed_throughout(&own, installed)).filter(|own| own.iter().all(|condition| condition.is_movable()))
}

/// What an expression would be if the statement ran now. The executor finds it anew.
fn estimate(level: Level, expr: Expr) -> Option<Expr> {
    literal(expr).or_else(|| expr.is_fixed().then(|| level.estimate(expr)).and_then(literal))
}

/// The cost of selecting rows from so many value columns.
fn cost_of_selection(table: Scanned, ready: &Ready, work: &Work, passes: usize) -> Option<Cost> {
    let (source, level, (page, row, operator)) = (&ready.source, table.level, Cost::units());
    let extent = roster::extent(work.table, &ready.snapshot)?;
    let conditions = Conditions::of(&work.conditions, &ready.columns, &|expr| estimate(level, expr), ready.installed);
    let is_on_series = |condition: Expr| {
        condition.columns().iter().all(|column| ready.columns.is_of_series(*column))
            && risk::is_harmless(condition, ready.installed)
    };
    let on_series = table.restrictions().into_iter().filter(|restriction| is_on_series(restriction.condition()));
    let (all_series, choosing) = (extent.identities as f64, level.cost_per_row(&conditions.on_series));
    let series = (all_series * table.selectivity(on_series)).max(1.0);

    let length = source.scale.starting(0).end as f64;
    let starts = overlap(&Request::starts_for(source, &hull(&conditions.spans)), &extent.starts);
    let windows = ((starts.end - starts.start).max(1) as f64 / length).ceil();
    let spanned: f64 = conditions.spans.iter().map(|span| span.end as f64 - span.start as f64).sum();
    let spanned = spanned.min(windows * length);
    let steps = spanned / source.definition.cadence.map_or(DAY, |cadence| cadence.length()) as f64;
    let of_time = |exprs: &[Expr]| {
        let parts = steady_within(exprs).map_or(steps, |(grain, _)| steps.min(spanned / grain.longest() as f64));
        parts * level.cost_per_row(exprs)
    };
    let guarded = conditions.guarded.iter().map(|(reach, condition)| match reach {
        Reach::Series => series * level.cost_per_row(&[*condition]),
        Reach::Time => of_time(&[*condition]),
        Reach::Row => series * steps * (operator + level.cost_per_row(&[*condition])),
    });
    let logged = pending_rows(work.table, &ready.snapshot) as f64 * row * (1 + passes) as f64;
    let startup = OPENING + logged + if conditions.on_series.is_empty() { 0.0 } else { all_series * (row + choosing) };
    let pass = series * (windows * page + steps * operator / VALUES_FOR_AN_OPERATOR) + guarded.sum::<f64>();
    Some(Cost { startup, total: startup + passes as f64 * pass + of_time(&conditions.on_time) })
}

/// Whether rows that are read series by series are likely to be in an order. The executor makes sure.
fn is_natural(order: &[Expr], work: &Work, ready: &Ready) -> bool {
    let (columns, definition) = (&ready.columns, &ready.source.definition);
    // Where clocks go back at midnight, a window can end after the next begins.
    let is_time = |last: &Expr| {
        last.column().is_some_and(|it| columns.find(it).role == Role::Time) && definition.told.time_zone.is_none()
    };
    let by_series = &order[..order.len() - usize::from(order.last().is_some_and(is_time))];
    let fixed =
        work.conditions.iter().filter_map(|condition| Compared::of(*condition, |it| it.columns().pop(), &literal));
    let fixed = fixed.filter(|test| test.comparison == Comparison::Equal && test.constants.len() == 1);
    let named = by_series.iter().flat_map(|key| key.columns()).chain(fixed.map(|test| test.subject));
    let named: Vec<Role> = named.map(|column| columns.find(column).role).collect();
    let mut needed: Vec<Part> = (0..definition.ids.len()).map(Part::Id).collect();
    if needed.is_empty() && definition.coordinates.is_some() {
        needed = vec![Part::Latitude, Part::Longitude];
    }
    by_series.iter().all(|key| columns.reach(*key) == Reach::Series && risk::is_harmless(*key, ready.installed))
        && needed.into_iter().all(|part| named.contains(&Role::Series(part)))
}

/// `sum(real)` drifts, so another order of rows would give another answer.
fn sums_reals(level: Level) -> bool {
    level.queries().flat_map(Expr::nodes).any(|node| node.aggregating_function() == Some(F_SUM_FLOAT4))
}

pub fn scan(table: Scanned, installed: Installed) -> Option<()> {
    let (conditions, outputs) = (conditions(table, installed)?, table.outputs());
    outputs.iter().all(|output| output.column().is_some()).then_some(())?;
    let mut work = Work { table: table.oid(), shape: Shape::Rows, conditions, keys: Vec::new(), outputs, top: None };
    let ready = ready(&work, Snapshot::active()).ok()?;
    // Where rows share a time, the windows of two columns do not say which values belong together.
    (ready.columns.values_in(work.exprs()).len() <= 1).then_some(())?;
    let selection = cost_of_selection(table, &ready, &work, 1)?;
    let total = selection.total * UNPACKING + table.rows() * Cost::units().1;
    // The planner prices a rounding in a join's condition far too low, so a cheap scan would talk it out of probing
    // an index. There it must only take the place of the ordinary scan.
    let least = if table.can_be_probed() { table.cost() * NARROW_WIN } else { 0.0 };
    let cost = Cost { total: total.max(least), ..selection };
    (cost.total < table.cost() && !sums_reals(table.level)).then_some(())?;
    let is_read = |key: &Expr| key.is_movable() && key.columns().into_iter().all(|column| ready.columns.has(column));
    let order = table.wanted_order().filter(|order| order.iter().all(is_read) && is_natural(order, &work, &ready));
    work.keys = order.unwrap_or_default();
    let is_value = |column| ready.columns.has(column) && matches!(ready.columns.find(column).role, Role::Value(_));
    work.top = table.wanted_top().filter(|(key, _)| key.column().is_some_and(is_value)).map(|(_, top)| top);
    table.offer(&work, cost);
    Some(())
}

/// The aggregates in some expressions, if all else in them comes from the keys.
fn aggregates(exprs: Vec<Expr>, keys: &[Expr]) -> Option<Vec<Expr>> {
    let (mut left, mut found) = (exprs, Vec::new());
    while let Some(expr) = left.pop() {
        match expr.form() {
            _ if keys.contains(&expr) || found.contains(&expr) => {}
            _ if expr.is_bound_to_plan() => return None,
            Form::Aggregate(_) if expr.aggregating_function().is_some() => found.push(expr),
            Form::Column(_) if expr.children().is_empty() => return None,
            _ => left.extend(expr.children()),
        }
    }
    Some(found)
}

pub fn aggregate(grouping: Grouping, installed: Installed) -> Option<()> {
    let table = grouping.input;
    let (conditions, keys) = (conditions(table, installed)?, grouping.keys()?);
    let outputs = aggregates([grouping.outputs(), grouping.having()].concat(), &keys)?;
    let work = Work { table: table.oid(), shape: Shape::Groups, conditions, keys, outputs, top: None };
    let ready = ready(&work, Snapshot::active()).ok()?;
    let (columns, resolve) = (&ready.columns, |expr| estimate(table.level, expr));
    let passes = columns.values_in(work.exprs()).len().max(1);
    let is_measure = |call: &Expr| {
        Measure::of(*call, columns, &resolve).is_some() && columns.values_in([*call].into_iter()).len() <= 1
    };
    let can_answer = work.keys.iter().all(|key| key.is_movable() && columns.reach(*key) != Reach::Row)
        && work.outputs.iter().all(is_measure)
        && !(work.keys.is_empty() && work.outputs.is_empty())
        // Each value column is read on its own, so none can choose the rows of another.
        && (passes == 1 || columns.values_in(work.conditions.iter().copied()).is_empty());
    (can_answer && (work.keys.is_empty() || !sums_reals(table.level))).then_some(())?;
    let selection = cost_of_selection(table, &ready, &work, passes)?.total;
    grouping.offer(&work, |groups| Cost { startup: selection, total: selection + groups * Cost::units().2 });
    Some(())
}
