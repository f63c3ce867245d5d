//! A table's rows from its packed windows, for any query above them.

use std::cmp::Ordering;

use pgrx::pg_sys::Oid;
use sonde_error::Result;
use sonde_series::SeriesKey;
use sonde_series::calendar::Time;
use sonde_series::packed::Held;

use super::columns::{Packed, Reach, Role, number_value};
use super::contenders::Contenders;
use super::ready::{Opened, Ready};
use super::selection::{Row, Selected, Selection};
use crate::pg::datum::Made;
use crate::pg::planner::{Answer, Context, Expr, Order, Type, Work};
use crate::store::{Request, pending_rows, time_value};

/// Each pass over the series goes through the log again, at ten nanoseconds a row.
const MOST_LOGGED_ROWS_READ: usize = 10_000_000;
const OUT_OF_ORDER: &str = "its feature tables do not have the rows in this order";

struct Found {
    instant: Time,
    value: Option<f64>,
    /// Where its identity's columns start in `Rows::identities`.
    identity: usize,
}

struct Rows {
    selection: Selection,
    row: Row,
    outputs: Vec<(Role, Oid, i16)>,
    is_ordered: bool,
    contenders: Option<Contenders>,
    /// The rows of one window, and how many of them have been given.
    found: Vec<Found>,
    given: usize,
    /// Whole rows, of which only the identity's columns are set.
    identities: Vec<Made>,
}

impl Rows {
    fn read_window(&mut self) -> Result<bool> {
        let Rows { selection, row, outputs, contenders, found, identities, .. } = self;
        found.clear();
        identities.clear();
        let mut last = None;
        let has_more = selection.next_window(|Selected { run, rows, series, bounds, .. }| {
            if last.replace(series) != Some(series) {
                identities.extend(outputs.iter().map(|(.., number)| row.evaluator.get(*number)));
            }
            let identity = identities.len() - outputs.len();
            let at = |index: usize, value| Found { instant: run.instant(index), value, identity };
            for rows in rows.iter().cloned() {
                match run.held {
                    Held::Each(_) if contenders.as_ref().is_some_and(|best| !best.may_admit(bounds)) => {}
                    Held::Each(values) => {
                        let values = rows.clone().zip(values.slice(rows).iter()).filter(|(_, value)| !value.is_nan());
                        let values =
                            values.filter(|(_, value)| contenders.as_mut().is_none_or(|best| best.admit(*value)));
                        found.extend(values.map(|(index, value)| at(index, Some(value))));
                    }
                    Held::Same { value, copies } => {
                        found.extend(rows.flat_map(|index| (0..copies).map(move |_| at(index, value))));
                    }
                }
            }
        })?;
        if self.is_ordered {
            self.found.sort_by_key(|found| found.instant);
        }
        self.given = 0;
        Ok(has_more)
    }
}

impl Answer for Rows {
    fn next(&mut self, row: &mut [Made]) -> Result<bool> {
        while self.given == self.found.len() {
            if !self.read_window()? {
                return Ok(false);
            }
        }
        let found = &self.found[self.given];
        self.given += 1;
        for ((made, (role, type_oid, _)), own) in
            row.iter_mut().zip(&self.outputs).zip(&self.identities[found.identity..])
        {
            *made = match role {
                Role::Time => time_value(found.instant, *type_oid),
                Role::Value(_) => found.value.and_then(|value| number_value(value, *type_oid)),
                Role::Series(_) => *own,
            };
        }
        Ok(true)
    }
}

/// The series in the order of some expressions of their identities. That is the rows' order only if the identities
/// of each series are equal in them; and, if time comes next, no two series are.
fn ordered_keys(
    selection: &mut Selection,
    row: &Row,
    by: &[Expr],
    then_time: bool,
) -> Result<Vec<SeriesKey>, &'static str> {
    let prepare = |expr: &Expr| {
        let of = Type::of(expr.type_oid());
        Some((row.evaluator.compile(*expr), of, Order::of(of, expr.collation())?))
    };
    let by: Vec<_> = by.iter().map(prepare).collect::<Option<_>>().ok_or(OUT_OF_ORDER)?;
    let mut series: Vec<(SeriesKey, Vec<Made>)> = Vec::new();
    selection.for_each_identity(|key| {
        let values = by.iter().map(|(compiled, of, _)| row.evaluator.evaluate(compiled).map(|value| of.copy(value)));
        series.push((key, values.collect()));
    })?;
    let compare = |a: &(SeriesKey, Vec<Made>), b: &(SeriesKey, Vec<Made>)| {
        let mut orders =
            by.iter().zip(a.1.iter().zip(&b.1)).map(|((.., order), (a, b))| order.compare_nullable(*a, *b));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    };
    let is_split = series.windows(2).any(|pair| pair[0].0 == pair[1].0 && compare(&pair[0], &pair[1]).is_ne());
    series.dedup_by_key(|(key, _)| *key);
    series.sort_by(compare);
    let is_tied = then_time && series.windows(2).any(|pair| compare(&pair[0], &pair[1]).is_eq());
    if is_split || is_tied { Err(OUT_OF_ORDER) } else { Ok(series.into_iter().map(|(key, _)| key).collect()) }
}

fn requests(ready: &Ready, work: &Work, selection: &mut Selection, row: &Row) -> Result<Vec<Request>, &'static str> {
    let column = ready.columns.values_in(work.exprs()).pop().unwrap_or_else(|| ready.any_column());
    let Some(last) = work.keys.last() else {
        let keys = selection.keys()?;
        return Ok([selection.request(column, keys.clone())]
            .into_iter()
            .chain(selection.timeless_request(column, keys))
            .collect());
    };
    let then_time = ready.columns.reach(*last) == Reach::Time;
    let keys = ordered_keys(selection, row, &work.keys[..work.keys.len() - usize::from(then_time)], then_time)?;
    // A reader goes through its series in order of key.
    let passes: Vec<Request> =
        keys.chunk_by(|a, b| a < b).map(|keys| selection.request(column, Some(keys.to_vec()))).collect();
    let mut sorted = keys;
    sorted.sort_unstable();
    let has_timeless = |request| selection.reader(request).next().is_some();
    let is_slow = passes.len() > 1 && passes.len() * pending_rows(work.table, &ready.snapshot) > MOST_LOGGED_ROWS_READ;
    if is_slow || selection.timeless_request(column, Some(sorted)).is_some_and(has_timeless) {
        Err(OUT_OF_ORDER)
    } else {
        Ok(passes)
    }
}

pub fn open(ready: &Ready, work: &Work, context: Context) -> Opened {
    let row = Row::new(work, &ready.columns, context);
    let mut selection = Selection::new(ready, work, &row);
    Ok(requests(ready, work, &mut selection, &row).map(|requests| {
        let output = |expr: &Expr| {
            let Packed { role, type_oid, column } = ready.columns.find(expr.column().expect("a scan gives columns"));
            (role, type_oid, column.number)
        };
        let (row, outputs) = (selection.read(&ready.columns, requests), work.outputs.iter().map(output).collect());
        let (is_ordered, contenders) = (!work.keys.is_empty(), work.top.map(Contenders::new));
        Box::new(Rows {
            selection,
            row,
            outputs,
            is_ordered,
            contenders,
            found: Vec::new(),
            given: 0,
            identities: Vec::new(),
        }) as _
    }))
}
