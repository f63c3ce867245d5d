//! One series, grouped by the values of another.

use sonde_series::calendar::Cadence;
use sonde_series::measures::{Measure, Statistic};

use super::Compiler;
use super::rows::{Findings, NO_SERIES, finding, summary};
use crate::describe::measured;
use crate::{Literal, Rows};

impl Compiler {
    pub(super) fn banded(&mut self, of: &Rows, by: &Rows, width: f64, statistic: Statistic) -> Findings {
        let (a, b, width) = (self.rows(of).name, self.rows(by).name, self.number(width));
        let on = if of.series().cadence().is_some_and(Cadence::is_subdaily) {
            "a.starts = b.starts"
        } else {
            "a.starts::date = b.starts::date"
        };
        let band = format!("floor((b.value / {width})::real)::float8 * {width}");
        let banded = self.step("banded", format!("SELECT a.*, {band} AS band\nFROM {a} AS a JOIN {b} AS b ON {on}"));
        let (title, unit) = (self.text(by.series().words()), self.sql.bind(Literal::Text(by.unit())));
        let columns = [
            ("value", summary(statistic)),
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
            "{}, {shape} AS shape\nFROM {banded} GROUP BY band HAVING {} IS NOT NULL",
            finding("", &[&columns[..], &NO_SERIES].concat()),
            summary(statistic)
        );
        let (_, words, _) = measured(of.series(), Measure::Summary(statistic), None);
        Findings { setting: Some(format!(", {words}")), ..Findings::new(self.step("bands", query), "ordinality") }
    }
}
