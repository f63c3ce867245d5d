//! Why an answer has no rows.

use sonde_error::{Error, Kind};
use sonde_series::calendar::duration_in_words;
use sonde_series::measures::Measure;

use crate::{Pattern, Rows, Search, Terrain};

impl Rows {
    /// Why there are no rows although there are readings, unless that just means that nothing qualifies.
    pub fn why_empty(&self) -> Option<Error> {
        let too_few = |what: &str| Some(Kind::NoData.error(format!("no {what} is covered fully enough by readings")));
        match self {
            Rows::Measure { of, measure: Measure::BestWindows { length, .. }, .. } if !of.is_filtered() => {
                too_few(&format!("stretch of {}", duration_in_words(*length)))
                    .map(|error| error.hint("Ask for a shorter stretch, or a longer period."))
            }
            Rows::Complete { of }
                if !of.series().is_filtered() || matches!(**of, Rows::Measure { measure: Measure::MeanCount, .. }) =>
            {
                let grain = of.meaning().by.per?.noun();
                too_few(grain)
                    .map(|error| error.hint(format!("Ask for each {grain} to see them all, with their coverage.")))
            }
            Rows::Shapes { search: Search { pattern: Pattern::Similar { reference, .. }, .. }, .. } => Some(
                Kind::NoData
                    .error(format!("there are no readings for {reference}, or no other unbroken stretch as long"))
                    .hint("Name a reference that the data covers, and a longer period to search."),
            ),
            Rows::Rank { of, .. } | Rows::Aggregate { of, .. } => of.why_empty(),
            Rows::Trend { .. } | Rows::Correlation { .. } => Some(
                Kind::NoData
                    .error("there are too few complete values, or they do not vary")
                    .hint("It takes three or more: ask about a longer period, or by month."),
            ),
            Rows::Moving { .. } => {
                too_few("stretch of that length").map(|error| error.hint("Ask for a shorter one, or a longer period."))
            }
            Rows::Anomaly { .. } | Rows::Change { .. } | Rows::Position { .. } => Some(
                Kind::NoData
                    .error("the period, or the one that it is compared with, is not covered fully enough")
                    .hint("Ask for each year to see them all, with their coverage."),
            ),
            Rows::Measure { of, .. } if of.needs_base_period() => too_few("base period")
                .map(|error| error.hint("Name years that the data covers, after the words \"base period\".")),
            Rows::Terrain { terrain: Terrain::Height { table, .. } | Terrain::Cover { table, .. }, .. } => Some(
                Kind::NoData
                    .error(format!("{table} has nothing for these cells"))
                    .hint("Ask about a place that it covers."),
            ),
            _ => None,
        }
    }
}
