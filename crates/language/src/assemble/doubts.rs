//! Plans that are sound, but that nobody would ask for. They show that the words were put together wrongly.

use sonde_error::{Kind, Result};
use sonde_plan::{Rows, Series, Threshold};
use sonde_series::calendar::{ALL_TIME, Grain, Period};
use sonde_series::measures::Measure;

fn exclude_each_other(a: &Threshold, b: &Threshold) -> bool {
    let is_empty = a.value > b.value || a.value == b.value && a.comparison == b.comparison.negated();
    a.comparison.wants_high() == Some(true) && b.comparison.wants_high() == Some(false) && is_empty
}

/// What is wrong with it, and what to ask instead.
fn doubt(rows: &Rows) -> Option<(&'static str, &'static str)> {
    let kept =
        std::iter::successors(Some(rows.series()), |step| step.input().filter(|_| matches!(step, Series::Keep { .. })));
    let thresholds: Vec<&Threshold> = kept
        .filter_map(|step| if let Series::Keep { threshold, .. } = step { Some(threshold) } else { None })
        .collect();
    if thresholds.iter().any(|a| thresholds.iter().any(|b| exclude_each_other(a, b))) {
        return Some(("no reading can meet both conditions", "Join them with \"or\", or ask about each."));
    }
    let hull = rows.series().period().hull();
    match rows {
        Rows::Rank { of, by, .. } if !of.grouping().each_series && !of.is_list() && by.per.is_none() => {
            let is_one = |grain: Grain| {
                hull.start > ALL_TIME.start
                    && grain.longest() > Grain::Month.longest()
                    && grain.span(hull.start).end >= hull.end
            };
            of.parts()
                .is_some_and(is_one)
                .then_some(("the period has only one part to rank", "Ask where it ranks, or name a longer period."))
        }
        Rows::Anomaly { of, .. }
            if hull == ALL_TIME
                && of.parts().is_none()
                && !of.grouping().each_series
                && rows.series().period() != Period::Always =>
        {
            Some(("all years together hardly differ from normal", "Name the year, or ask for each year."))
        }
        Rows::Aggregate { of, .. }
            if of.is_a_date()
                && matches!(**of, Rows::Measure { measure: Measure::Top { limit: Some(1), .. }, .. })
                && !rows.counts() =>
        {
            Some(("dates have no such statistic", "Ask when it usually comes."))
        }
        _ => None,
    }
}

pub(super) fn check(rows: &Rows) -> Result<()> {
    doubt(rows).map_or(Ok(()), |(message, hint)| Err(Kind::NotUnderstood.error(message).hint(hint)))
}
