//! The correlation of two series' own readings. They stay packed, since they may be far more than an answer has rows.

use sonde_series::calendar::ALL_TIME;
use sonde_series::measures::{Measure, Order};

use super::Compiler;
use super::rows::finding;
use crate::{Grouping, Literal, Rows, Series};

/// The series whose every reading the rows are, if they are that.
fn listed(rows: &Rows) -> Option<&Series> {
    match rows {
        Rows::Measure { of, measure: Measure::Top { order: Order::Earliest, limit: None }, by, .. }
            if *by == Grouping::default() && of.is_single() && of.conversion().scale > 0.0 =>
        {
            Some(of)
        }
        _ => None,
    }
}

impl Compiler {
    /// A query for findings with a `p_value`. None unless both are the readings of one series, at one cadence.
    pub(super) fn packed_correlation(&mut self, of: &Rows, with: &Rows, by: Grouping, fewest: usize) -> Option<String> {
        let (first, second) = listed(of)
            .zip(listed(with))
            .filter(|(first, second)| first.cadence() == second.cadence() && !by.each_series)?;
        let [a, b] = [first, second].map(|series| self.whole(series, ALL_TIME));
        let per = self.sql.bind(Literal::Text(by.parts().map(|per| per.to_string())));
        Some(format!(
            "{}, sonde.correlation_p(value, found.readings) AS p_value\n\
             FROM {a}, {b}, unnest(sonde.correlate({a}.readings, {b}.readings, {per}, {})) WITH ORDINALITY AS found\n\
             WHERE found.readings >= {fewest}",
            finding("found.", &[]),
            self.period(&first.period()),
        ))
    }
}
