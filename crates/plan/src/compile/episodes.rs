//! What more there is to say of rows that are about when something happened.

use sonde_series::calendar::{ALL_TIME, Time};
use sonde_series::measures::Order;

use super::Compiler;
use super::rows::{Findings, finding};
use crate::describe::Kind;
use crate::{Literal, Rows};

impl Compiler {
    pub(super) fn since(&mut self, of: &Rows, now: Time) -> Findings {
        let (input, now) = (self.rows(of), self.sql.bind(Literal::Timestamp(now)));
        let Kind::Length(unit) = of.series().length() else { unreachable!("a length is a length") };
        let until = if unit.scale == 1.0 {
            format!("{now}::date - ends::date")
        } else {
            format!("extract(epoch FROM {now} - ends) / 86400")
        };
        let value = self.converted(&format!("({until})::float8"), &unit);
        let query = format!("{}\nFROM {}", finding("", &[("value", &value)]), input.name);
        Findings::new(self.step("elapsed", query), &input.order)
    }

    pub(super) fn peaks(&mut self, of: &Rows, order: Order) -> Findings {
        let (spells, series) = (self.rows(of), of.series());
        let whole = self.whole(series, ALL_TIME);
        self.once.push(whole.clone());
        let on = if of.grouping().each_series { "w.series_key = s.series_key" } else { "true" };
        let span = "json_build_object('span', json_build_object('from', s.starts, 'until', s.ends + interval '1 second'))::text";
        let statistic = if order == Order::Highest { "max" } else { "min" };
        let peak = self.converted("p.value", &series.conversion());
        let unit = self.sql.bind(Literal::Text(series.conversion().unit));
        let query = format!(
            "SELECT s.*, {peak} AS peak, ', reaching ' || sonde.quantity({peak}, {unit}) AS peak_words\n\
             FROM {} AS s JOIN {whole} AS w ON {on},\n  \
             LATERAL (SELECT sonde.summarize(readings, '{statistic}', NULL, NULL) AS findings\n           \
             FROM sonde.during(w.readings, {span}) AS readings) AS m, unnest(m.findings) AS p",
            spells.name
        );
        Findings { name: self.step("peaks", query), detail: "'peak', peak", remark: "peak_words", ..spells }
    }
}
