//! Aggregates from readings to findings. Each ends with the same two arguments: the part of the calendar that
//! gets a row, and the period that coverage is judged against.

use sonde_error::{Kind, Result};
use sonde_series::calendar::{DAY, Period};
use sonde_series::check_rows;
use sonde_series::measures::{Finding, Measure, Measuring, Per, correlations};

use super::operators::readings;
use super::{period, sql_functions, word};
use crate::pg::call::Call;
use crate::pg::datum::{self, Made};

type State = (Measuring, Period);

/// The last two arguments.
fn calendar(call: &Call, position: usize) -> Result<(Option<Per>, Period)> {
    let per = call.text(position).map(|grain| grain.parse()).transpose()?;
    Ok((per, call.text(position + 1).map(|json| period(&json)).transpose()?.unwrap_or_default()))
}

/// `own` is the number of arguments that the measure has to itself, after the state and the readings.
fn step(call: &Call, own: usize, measure: impl FnOnce() -> Result<(Measure, bool)>) -> Result<Made> {
    let start = || {
        let (measure, weighted) = measure()?;
        let (per, period) = calendar(call, own + 2)?;
        Ok((Measuring::new(measure, per, weighted), period))
    };
    call.accumulate(start, |(measuring, _): &mut State| {
        call.arg(1).map_or(Ok(()), |_| measuring.add(&readings(call, 1)?))
    })
}

pub(super) fn named<T: serde::de::DeserializeOwned>(call: &Call, position: usize, name: &str) -> Result<T> {
    word(&call.required(position, name)?.text())
}

pub(super) fn number(call: &Call, position: usize, name: &str, most: f64) -> Result<f64> {
    let number = Some(call.required(position, name)?.double()).filter(|number| (0.0..=most).contains(number));
    number.ok_or_else(|| Kind::InvalidArgument.error(format!("{name} must be from 0 to {most}")))
}

fn length(call: &Call) -> Result<i64> {
    Ok((number(call, 2, "days", 1e6)? * DAY as f64).round() as i64)
}

pub(super) fn limit(call: &Call, position: usize) -> Result<Option<usize>> {
    let positive = |limit: i64| usize::try_from(limit).ok().filter(|limit| *limit > 0);
    call.arg(position)
        .map(|limit| positive(limit.long()).ok_or_else(|| Kind::InvalidArgument.error("the limit must be positive")))
        .transpose()
}

fn row(finding: Finding) -> [Made; 12] {
    let cell = finding.origin.as_ref().and_then(|origin| origin.cell);
    [
        datum::double(finding.value),
        finding.part.and_then(datum::long),
        finding.when.and_then(|(first, _)| datum::long(first)),
        finding.when.and_then(|(_, last)| datum::long(last)),
        finding.origin.as_ref().and_then(|origin| datum::long(origin.key)),
        finding.origin.filter(|origin| !origin.name.is_empty()).and_then(|origin| datum::text(origin.name)),
        cell.and_then(|cell| datum::double(cell.latitude())),
        cell.and_then(|cell| datum::double(cell.longitude())),
        datum::long(finding.readings as i64),
        datum::long(finding.series_count as i64),
        datum::double(finding.coverage),
        datum::double(finding.completeness),
    ]
}

sql_functions! {
    fn summarize_step(call) {
        step(call, 1, || Ok((Measure::Summary(named(call, 2, "statistic")?), false)))
    }

    fn percentile_step(call) {
        step(call, 1, || Ok((Measure::Percentile(number(call, 2, "fraction", 1.0)?), false)))
    }

    fn mean_count_step(call) {
        step(call, 1, || Ok((Measure::MeanCount, call.required(2, "weighted")?.bool())))
    }

    fn duration_step(call) {
        step(call, 1, || Ok((Measure::Duration, call.required(2, "weighted")?.bool())))
    }

    fn top_step(call) {
        step(call, 2, || Ok((Measure::Top { order: named(call, 2, "ordering")?, limit: limit(call, 3)? }, false)))
    }

    fn runs_step(call) {
        step(call, 2, || Ok((Measure::Runs { shortest: length(call)?, report: named(call, 3, "report")? }, false)))
    }

    fn best_windows_step(call) {
        step(call, 4, || {
            let (statistic, order) = (named(call, 3, "statistic")?, named(call, 4, "ordering")?);
            Ok((Measure::BestWindows { length: length(call)?, statistic, order, limit: limit(call, 5)?.unwrap_or(usize::MAX) }, false))
        })
    }

    fn season_step(call) {
        step(call, 2, || {
            let Some(threshold) = call.arg(2) else { return Ok((Measure::Span, false)) };
            Ok((Measure::GrowingSeason { threshold: threshold.double(), days: (number(call, 3, "days", 366.0)? as u32).max(1) }, false))
        })
    }

    fn correlate(call) {
        let (Some(_), Some(_), (per, period)) = (call.arg(0), call.arg(1), calendar(call, 2)?) else { return Ok(None) };
        Ok(call.composites(correlations(&readings(call, 0)?, &readings(call, 1)?, per, &period)?.into_iter().map(row)))
    }

    fn count_row(call) {
        let rows = call.kept(|| Ok(0), |rows| {
            *rows += 1;
            *rows
        });
        check_rows(rows?).map(|()| datum::bool(true))
    }

    fn measure_finish(call) {
        call.finish(|(measuring, period): &mut State| Ok(call.composites(measuring.finish(period)?.into_iter().map(row))))
    }
}
