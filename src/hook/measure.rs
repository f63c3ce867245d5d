//! SQL's aggregates over packed values, with the results that PostgreSQL gives.

use std::ops::Range;

use pgrx::pg_sys::{
    F_AVG_FLOAT4, F_AVG_FLOAT8, F_AVG_INT2, F_AVG_INT4, F_COUNT_, F_COUNT_ANY, F_MAX_FLOAT4, F_MAX_FLOAT8, F_MAX_INT2,
    F_MAX_INT4, F_MIN_FLOAT4, F_MIN_FLOAT8, F_MIN_INT2, F_MIN_INT4, F_PERCENTILE_CONT_FLOAT8_FLOAT8, F_SUM_FLOAT8,
    F_SUM_INT2, F_SUM_INT4, FLOAT8OID, INT2OID, INT4OID, INT8OID, Oid,
};
use sonde_series::Values;
use sonde_series::exact::{Derived, Formula, Threshold};
use sonde_series::order::neighbours;
use sonde_series::packed::{Held, Run};

use super::columns::{Columns, number_value};
use super::comparison::{Resolve, exact_number};
use super::values::{Quantity, threshold};
use crate::pg::datum::{self, Made};
use crate::pg::planner::{Expr, Form, integer_mean};

const DOUBLE_LESS_THAN: u32 = 672;
/// Doubles add integers exactly below twice this, and so many of an `integer`'s values stay below it.
const EXACT_SUM: f64 = (1u64 << 52) as f64;
const EXACT_TERMS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Rows,
    Count,
    Sum,
    Mean,
    Min,
    Max,
    Percentile(f64),
}

pub struct Measure {
    kind: Kind,
    formula: Formula,
    type_oid: Oid,
    pub filter: Vec<(Threshold, Expr)>,
}

/// What one aggregate has of one group.
#[derive(Clone, Default)]
pub struct Total {
    count: i64,
    value: f64,
    gathered: Vec<f64>,
}

/// A sum has left the range in which it is sure to be PostgreSQL's.
pub struct Overflow;

impl Measure {
    pub fn of(call: Expr, columns: &Columns, resolve: Resolve) -> Option<Measure> {
        let Form::Aggregate(call) = call.form() else { return None };
        let kind = match call.function {
            _ if call.is_distinct => return None,
            F_PERCENTILE_CONT_FLOAT8_FLOAT8 if call.order == [DOUBLE_LESS_THAN] => {
                let fraction = exact_number(resolve(call.direct[0])?.value()?, FLOAT8OID);
                Kind::Percentile(fraction.filter(|fraction| (0.0..=1.0).contains(fraction))?)
            }
            _ if !call.order.is_empty() => return None,
            F_COUNT_ if call.arguments.is_empty() => Kind::Rows,
            F_COUNT_ANY if call.arguments[0].value().is_some() => Kind::Rows,
            F_COUNT_ANY => Kind::Count,
            F_SUM_FLOAT8 | F_SUM_INT2 | F_SUM_INT4 => Kind::Sum,
            F_AVG_FLOAT4 | F_AVG_FLOAT8 | F_AVG_INT2 | F_AVG_INT4 => Kind::Mean,
            F_MIN_FLOAT4 | F_MIN_FLOAT8 | F_MIN_INT2 | F_MIN_INT4 => Kind::Min,
            F_MAX_FLOAT4 | F_MAX_FLOAT8 | F_MAX_INT2 | F_MAX_INT4 => Kind::Max,
            _ => return None,
        };
        let Quantity { formula, type_oid } = match kind {
            Kind::Rows => Quantity { formula: Formula::default(), type_oid: INT8OID },
            _ => Quantity::of(call.arguments[0], columns, resolve)?,
        };
        let tests = |filter: Expr| if let Form::And(tests) = filter.form() { tests } else { vec![filter] };
        let filter =
            call.filter.into_iter().flat_map(tests).map(|test| Some((threshold(test, columns, resolve)?, test)));
        Some(Measure { kind, formula, type_oid, filter: filter.collect::<Option<_>>()? })
    }

    pub fn gathers(&self) -> bool {
        matches!(self.kind, Kind::Percentile(_))
    }

    fn is_of_integers(&self) -> bool {
        [INT2OID, INT4OID].contains(&self.type_oid)
    }

    /// Visits a run with the formula applied to its values.
    #[inline]
    pub fn prepare(&self, run: Run, visit: impl FnOnce(Run)) {
        match run.held {
            _ if matches!(self.kind, Kind::Rows | Kind::Count) => visit(run),
            Held::Each(values) => {
                let mapped = self.formula.map(values);
                visit(Run { held: Held::Each(mapped.as_ref().map_or(values, Derived::values)), ..run });
            }
            Held::Same { value, copies } => {
                visit(Run { held: Held::Same { value: value.map(|value| self.formula.apply(value)), copies }, ..run });
            }
        }
    }

    /// What some values add to a total, if none is NULL, NaN or infinite but for blanks.
    #[inline]
    fn of_finite(&self, values: Values) -> f64 {
        match self.kind {
            _ if values.len() == 1 => values.get(0),
            Kind::Min => values.bounds().0,
            Kind::Max => values.bounds().1,
            // The kernel starts from 0, and PostgreSQL from the first value.
            _ => match values.sum() {
                0.0 if values.iter().all(|value| value.is_nan() || value.to_bits() == (-0.0f64).to_bits()) => -0.0,
                sum => sum,
            },
        }
    }

    /// Adds some rows of a prepared run, of which `count` are not blank. That is at least one.
    #[inline]
    pub fn add(&self, total: &mut Total, run: &Run, rows: Range<usize>, count: usize) -> Result<(), Overflow> {
        let (part, is_finite) = match (self.kind, run.held) {
            (Kind::Rows, _) | (Kind::Count, Held::Each(_) | Held::Same { value: Some(_), .. }) => (0.0, true),
            (_, Held::Same { value: None, .. }) => return Ok(()),
            (Kind::Percentile(_), Held::Each(values)) => {
                total.gathered.extend(values.slice(rows).iter().filter(|value| !value.is_nan()));
                (0.0, true)
            }
            (Kind::Percentile(_), Held::Same { value: Some(value), .. }) => {
                total.gathered.extend(std::iter::repeat_n(if value.is_nan() { f64::NAN.abs() } else { value }, count));
                (0.0, true)
            }
            (Kind::Min | Kind::Max, Held::Same { value: Some(value), .. }) => (value, value.is_finite()),
            (_, Held::Same { value: Some(value), .. }) => (value * count as f64, value.is_finite()),
            (_, Held::Each(values)) => (self.of_finite(values.slice(rows)), true),
        };
        let before = total.value;
        // To PostgreSQL, NaN is above all numbers.
        total.value = match self.kind {
            _ if total.count == 0 => part,
            Kind::Min => before.min(part),
            Kind::Max if before.is_nan() || part.is_nan() => f64::NAN,
            Kind::Max => before.max(part),
            _ => before + part,
        };
        total.count += count as i64;
        let is_inexact = self.is_of_integers() && (total.value.abs() >= EXACT_SUM || count > EXACT_TERMS);
        let overflows = is_finite && (!part.is_finite() || before.is_finite() && !total.value.is_finite());
        if is_inexact || overflows { Err(Overflow) } else { Ok(()) }
    }

    pub fn finish(&self, total: &mut Total) -> Made {
        match self.kind {
            Kind::Rows | Kind::Count => datum::long(total.count),
            _ if total.count == 0 => None,
            Kind::Sum if self.is_of_integers() => datum::long(total.value as i64),
            Kind::Mean if self.is_of_integers() => integer_mean(total.value as i64, total.count),
            // Here PostgreSQL starts from 0, which a -0 does not change.
            Kind::Mean => datum::double((0.0 + total.value) / total.count as f64),
            Kind::Sum | Kind::Min | Kind::Max => number_value(total.value, self.type_oid),
            Kind::Percentile(fraction) => datum::double(percentile(&mut total.gathered, fraction)),
        }
    }
}

/// As `percentile_cont` interpolates.
fn percentile(values: &mut [f64], fraction: f64) -> f64 {
    let rank = fraction * (values.len() - 1) as f64;
    let (low, high) = neighbours(values, rank);
    if rank.fract() > 0.0 { low + rank.fract() * (high - low) } else { low }
}
