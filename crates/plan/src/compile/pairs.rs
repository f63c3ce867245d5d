//! One series against another, reading by reading.

use sonde_series::calendar::Cadence;
use sonde_series::measures::Measure;

use super::Compiler;
use super::rows::{Findings, NO_SERIES, finding, summary};
use crate::describe::measured;
use crate::{Grouping, Literal, RowStatistic, Rows};

fn at_the_same_time(rows: &Rows) -> &'static str {
    if rows.series().cadence().is_some_and(Cadence::is_subdaily) {
        "a.starts = b.starts"
    } else {
        "a.starts::date = b.starts::date"
    }
}

impl Compiler {
    pub(super) fn best_lag(&mut self, of: &Rows, with: &Rows, most: usize) -> Findings {
        let (a, b, most) = (self.rows(of).name, self.rows(with).name, self.limit(Some(most)));
        let pairs = self.step(
            "pairs",
            format!("SELECT a.*, b.value AS other\nFROM {a} AS a JOIN {b} AS b ON {}", at_the_same_time(of)),
        );
        let fit = format!(", sonde.calc_correlation_agg(starts AT TIME ZONE 'UTC', value, other, {most}::int) AS fit");
        let fitted = self.summarised(&pairs, "NULL::float8", &fit, Grouping::default(), "count(*) > 2");
        let fitted = self.step("fitted", fitted);
        let select = finding("", &[("value", "(extract(epoch FROM (fit).delay) / 3600)::float8")]);
        let query = format!("{select}, (fit).r\nFROM {fitted} WHERE (fit).r IS NOT NULL");
        Findings {
            detail: "'r', r",
            remark: "' (r = ' || sonde.quantity(r, NULL) || ')'",
            ..Findings::new(self.step("lagged", query), "part")
        }
    }

    pub(super) fn banded(&mut self, of: &Rows, by: &Rows, width: f64, statistic: RowStatistic) -> Findings {
        let value = match statistic.of_readings() {
            Measure::Percentile(fraction) => {
                format!("percentile_cont({}) WITHIN GROUP (ORDER BY value)", self.number(fraction))
            }
            Measure::Summary(statistic) => summary(statistic).into(),
            _ => unreachable!("there are no other statistics"),
        };
        let (a, b, width) = (self.rows(of).name, self.rows(by).name, self.number(width));
        let on = at_the_same_time(of);
        let band = format!("floor((b.value / {width})::real)::float8 * {width}");
        let banded = self.step("banded", format!("SELECT a.*, {band} AS band\nFROM {a} AS a JOIN {b} AS b ON {on}"));
        let (title, unit) = (self.text(by.series().words()), self.sql.bind(Literal::Text(by.unit())));
        let columns = [
            ("value", value.as_str()),
            ("part", "NULL::timestamp"),
            ("starts", "min(starts)"),
            ("ends", "max(ends)"),
            ("readings", "count(*)"),
            ("series_count", "max(series_count)"),
            ("coverage", "avg(coverage)"),
            ("completeness", "avg(completeness)"),
            ("ordinality", "band"),
        ];
        let shape =
            format!("concat({title}, ' ', sonde.quantity(band, NULL), ' to ', sonde.quantity(band + {width}, {unit}))");
        let query = format!(
            "{}, {shape} AS shape\nFROM {banded} GROUP BY band HAVING {value} IS NOT NULL",
            finding("", &[&columns[..], &NO_SERIES].concat())
        );
        let (_, words, _) = measured(of.series(), statistic.of_readings(), None);
        Findings { setting: Some(format!(", {words}")), ..Findings::new(self.step("bands", query), "ordinality") }
    }
}
