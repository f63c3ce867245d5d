//! The five operators on arrays. Positions count from 1 here, whatever an array's own bounds.

use std::borrow::Cow;
use std::ops::RangeInclusive;

use pgrx::pg_sys::INT4OID;
use serde::{Deserialize, Serialize};
use sonde_error::{Kind, Result};
use sonde_series::analysis::{self, Correlation, Match, Model, Points};

use super::{sql_functions, word};
use crate::pg::call::Call;
use crate::pg::datum::{self, Made, Value};

fn values<'a>(array: Value<'a>, name: &str) -> Result<Cow<'a, [f64]>> {
    match array.shaped_doubles() {
        (0 | 1, values) => analysis::check_length(values.len()).map(|()| values),
        (dimensions, _) => {
            Err(Kind::InvalidArgument.error(format!("{name} must have one dimension, and has {dimensions}")))
        }
    }
}

pub(super) fn count(call: &Call, position: usize, name: &str) -> Result<usize> {
    let number = call.required(position, name)?.int();
    usize::try_from(number)
        .map_err(|_| Kind::InvalidArgument.error(format!("{name} cannot be negative, and is {number}")))
}

fn index(position: usize) -> Made {
    datum::int(position as i32 + 1)
}

/// The arguments of `find_best_match` after the series.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Search {
    pub pattern: Vec<f64>,
    band: f64,
    k: usize,
}

impl Search {
    /// An aggregate cannot declare defaults, so those of the function are repeated here.
    pub fn read(call: &Call, first: usize) -> Result<Search> {
        let given = call.arg_count() - first;
        Ok(Search {
            pattern: values(call.required(first, "pattern")?, "pattern")?.into(),
            band: if given > 1 { call.required(first + 1, "band")?.double() } else { 0.05 },
            k: if given > 2 { count(call, first + 2, "k")? } else { 1 },
        })
    }

    pub fn run(&self, series: &[f64]) -> Result<Vec<Match>> {
        analysis::find_best_match(series, &self.pattern, self.band, self.k)
    }
}

/// The arguments of `detect_changepoints` after the series.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Splitting {
    penalty: Option<f64>,
    min_size: usize,
    model: Model,
}

impl Splitting {
    pub fn read(call: &Call, first: usize) -> Result<Splitting> {
        let given = call.arg_count() - first;
        let model = || word(&call.required(first + 2, "model")?.text());
        Ok(Splitting {
            penalty: if given > 0 { call.arg(first).map(Value::double) } else { None },
            min_size: if given > 1 { count(call, first + 1, "min_size")? } else { 2 },
            model: if given > 2 { model()? } else { Model::Mean },
        })
    }

    pub fn run(&self, series: &[f64]) -> Result<Vec<usize>> {
        analysis::detect_changepoints(series, self.penalty, self.min_size, self.model)
    }
}

/// A `sonde.cycle`, which is NULL and 0 if there is none.
pub(super) fn cycle_row(series: &[f64]) -> (Option<f64>, [Made; 2]) {
    let cycle = analysis::detect_period(series);
    let period = cycle.map(|cycle| cycle.period);
    (period, [period.and_then(datum::double), datum::double(cycle.map_or(0.0, |cycle| cycle.strength))])
}

/// A `sonde.slope`, of all the points or of a stretch of them.
pub(super) fn slope_row(call: &Call, points: &Points, stretch: Option<RangeInclusive<f64>>) -> Made {
    let trend = stretch.as_ref().map_or_else(|| points.trend(), |stretch| points.trend_within(stretch))?;
    let [slope, intercept, p_value, tau] = [trend.slope, trend.intercept, trend.p_value, trend.tau].map(datum::double);
    let steepness = stretch.and_then(|stretch| points.steepness(&stretch)).and_then(datum::double);
    call.composite(&[slope, intercept, p_value, tau, datum::long(trend.readings as i64), steepness])
}

/// A `sonde.correlation`.
pub(super) fn correlation_row(found: Correlation) -> [Made; 4] {
    let p_value = found.p_value.and_then(datum::double);
    [datum::double(found.r), p_value, datum::int(found.lag as i32), datum::long(found.pairs as i64)]
}

sql_functions! {
    fn detect_period(call) {
        Ok(call.composite(&cycle_row(&values(call.strict(0), "series")?).1))
    }

    fn find_best_match(call) {
        let search = Search::read(call, 1)?;
        let matches = search.run(&values(call.strict(0), "series")?)?;
        let mut rows = call.rows();
        for Match { start, distance } in matches {
            rows.push(&[index(start), index(start + search.pattern.len() - 1), datum::double(distance)]);
        }
        Ok(None)
    }

    fn detect_changepoints(call) {
        let splitting = Splitting::read(call, 1)?;
        let Some(series) = call.arg(0) else { return Ok(None) };
        Ok(datum::array(INT4OID, splitting.run(&values(series, "series")?)?.into_iter().map(index)))
    }

    fn calc_trend_slope(call) {
        Ok(slope_row(call, &Points::of_values(&values(call.strict(0), "series")?), None))
    }

    fn calc_stretch_slope(call) {
        let series = values(call.strict(0), "series")?;
        let (first, last) = (call.strict(1).int(), call.strict(2).int());
        if first < 1 || last < first || last as usize > series.len() {
            let problem = format!("{first} to {last} is no stretch of a series of {} values", series.len());
            return Err(Kind::InvalidArgument.error(problem));
        }
        Ok(slope_row(call, &Points::of_values(&series), Some(f64::from(first - 1)..=f64::from(last - 1))))
    }

    fn calc_correlation(call) {
        let (first, second) = (values(call.strict(0), "x")?, values(call.strict(1), "y")?);
        let found = analysis::calc_correlation(&first, &second, count(call, 2, "max_lag")?)?;
        Ok(found.and_then(|found| call.composite(&correlation_row(found))))
    }
}
