//! The steps from rows to rows. Each gives its rows with their grouping, which the next is checked against.

use sonde_error::Result;
use sonde_plan::{Grouping, RowStatistic, Rows};
use sonde_series::calendar::{ALL_TIME, Grain};

use super::{Grounding, check_by_value, check_fraction, check_limit, ensure, invalid};
use crate::draft::Step;
use crate::when;

fn check_groups(by: Grouping, input: Grouping) -> Result<()> {
    ensure(input.each_series || !by.each_series, "each_series needs rows that were measured for each series")
}

/// The parts of rows that follow each other in time.
fn timeline(by: Grouping) -> Result<Grain> {
    by.per.filter(|_| !by.cyclic).ok_or_else(|| invalid("it takes rows per year, month or day, and not cyclic ones"))
}

impl Grounding<'_> {
    pub(super) fn rows_step(&mut self, step: &Step) -> Result<Option<(Rows, Grouping)>> {
        let (rows, input) = self.rows()?;
        Ok(Some(match step {
            Step::Complete => timeline(input).map(|_| (rows.complete(), input))?,
            Step::Filter(threshold) => (Rows::Filter { of: Box::new(rows), threshold: threshold.clone() }, input),
            Step::Rank { by, limit, order } => {
                check_limit(*limit).and(check_groups(by.grouping(), input))?;
                (rows.rank(*order, *limit, by.grouping()), input)
            }
            Step::Aggregate { by, statistic } => {
                check_groups(by.grouping(), input)?;
                if let RowStatistic::Percentile(fraction) = statistic {
                    check_fraction(*fraction)?;
                }
                (rows.aggregate(*statistic, by.grouping()), by.grouping())
            }
            Step::DayOfYear => {
                ensure(input.per == Some(Grain::Year), "it takes rows per year")?;
                (Rows::DayOfYear { of: Box::new(rows) }, input)
            }
            Step::Change { lag, relative } => {
                let grain = timeline(input)?;
                let lag = lag
                    .grain()
                    .filter(|lag| *lag >= grain)
                    .ok_or_else(|| invalid("the lag is at least the rows' part"))?;
                ensure(!rows.is_list(), "it takes one row for each part")?;
                (Rows::Change { of: Box::new(rows.complete()), lag, since: ALL_TIME.start, relative: *relative }, input)
            }
            Step::Trend { least_squares } => {
                timeline(input)?;
                let trend =
                    Rows::Trend { of: Box::new(rows.complete()), least_squares: *least_squares, per: Grain::Decade };
                (trend, Grouping { each_series: input.each_series, ..Grouping::default() })
            }
            Step::Position { date, order } => {
                check_by_value(*order)?;
                let at = timeline(input)?.floor(when::moment(date)?.start);
                (Rows::Position { of: Box::new(rows.complete()), order: *order, at }, input)
            }
            Step::Anomaly { relative } => {
                let (of, by) = self.rows()?;
                ensure(
                    by == input && of.unit() == rows.unit(),
                    "the baseline must be measured and grouped as the rows are",
                )?;
                (
                    Rows::Anomaly {
                        of: Box::new(of),
                        baseline: Box::new(rows.complete()),
                        relative: *relative,
                        of_normal: false,
                    },
                    by,
                )
            }
            Step::Correlation { by } => {
                let (of, paired_by) = self.rows()?;
                ensure(
                    paired_by == input && (input.per.is_some() || input.each_series),
                    "both must be measured per the same part, such as day",
                )?;
                check_groups(by.grouping(), input)?;
                (
                    Rows::Correlation { of: Box::new(of), with: Box::new(rows), by: by.grouping(), is_gradient: false },
                    by.grouping(),
                )
            }
            _ => return Ok(None),
        }))
    }
}
