//! How two series go together, reading by reading.

use std::collections::BTreeMap;

use sonde_error::Result;

use super::{Finding, Measure, Measuring, Per, Statistic};
use crate::Readings;
use crate::analysis::calc_correlation;
use crate::calendar::{Period, Time};
use crate::operators::{Pairing, pair};

fn values_by_part(readings: &Readings, per: Option<Per>) -> BTreeMap<Option<Time>, Vec<f64>> {
    let mut parts: BTreeMap<_, Vec<f64>> = BTreeMap::new();
    match per {
        None => readings.values().append_to(parts.entry(None).or_default()),
        Some(per) => readings
            .pieces_by(per.grain)
            .for_each(|(part, piece)| piece.values.append_to(parts.entry(Some(per.start(part.start))).or_default())),
    }
    parts
}

/// Pearson's r for each part of the calendar in which both series vary. A finding's `readings` are its pairs.
pub fn correlations(first: &Readings, second: &Readings, per: Option<Per>, period: &Period) -> Result<Vec<Finding>> {
    let mut counting = Measuring::new(Measure::Summary(Statistic::Count), per, false);
    let xs = {
        let shared = pair(first, second, Pairing::Mask);
        counting.add(&shared)?;
        values_by_part(&shared, per)
    };
    let ys = values_by_part(&pair(first, second, Pairing::Second), per);
    let mut findings = Vec::new();
    for finding in counting.finish(period)? {
        let found = calc_correlation(&xs[&finding.part], &ys[&finding.part], 0)?;
        findings.extend(found.map(|found| Finding { value: found.r, readings: found.pairs, origin: None, ..finding }));
    }
    Ok(findings)
}
