//! Which variable a column holds, and in which unit. A unit that cannot be told safely is left unknown.

use std::sync::Arc;

use sonde_error::{Kind, Result};
use sonde_series::calendar::{Cadence, DAY};

use super::Table;
use crate::ontology::{Convention, Ontology, Unit, Variable};
use crate::{Column, Definition, Layout, names};

/// A name such as `rain_mm` or `Temp (°C)` as its stem and its unit.
fn split_unit<'a>(name: &str, ontology: &'a Ontology) -> Option<(String, &'a Arc<Unit>)> {
    let words = names::words(name);
    (1..words.len()).find_map(|at| {
        let (stem, suffix) = (words[..at].join(" "), words[at..].join(" "));
        let unit = ontology.unit(&suffix)?;
        // Short endings mean other things too: `phase_c`, `flow_in`, `latency_ms`.
        let is_clear = suffix.len() > 2 || ["mm", "cm", "kw", "ft"].contains(&suffix.as_str());
        let fits = |convention: &Convention| convention.variable.quantity.unit.dimension == unit.dimension;
        let is_temperature = unit.dimension == "temperature" && names::key(&stem).ends_with("temp");
        (is_clear || is_temperature || ontology.convention(&names::key(&stem)).is_some_and(fits))
            .then_some((stem, unit))
    })
}

/// The one likely unit in which the values are plausible.
fn guess_unit(
    convention: &Convention,
    values: &[f64],
    definition: &Definition,
    is_running_total: bool,
) -> Option<Arc<Unit>> {
    let quantity = &convention.variable.quantity;
    // Running totals are of the size of a day's amount.
    let cadence = if is_running_total { Some(Cadence::Day) } else { definition.cadence };
    let readings_a_day = if quantity.is_amount { DAY as f64 / cadence?.length() as f64 } else { 1.0 };
    if convention.only_if_daily && cadence != Some(Cadence::Day) {
        return None;
    }
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    // Short of the very ends, so that a stray 9999 does not decide.
    let trimmed = &sorted[sorted.len() / 2000..sorted.len() - sorted.len() / 2000];
    let (mean, peak) = (trimmed.iter().sum::<f64>() / trimmed.len() as f64, *trimmed.last()?);
    let fits = |unit: &Unit| {
        unit.conversion(&quantity.unit, cadence).is_ok_and(|conversion| {
            quantity.plausible_mean.contains(&(conversion.apply(mean) * readings_a_day))
                && conversion.apply(peak) * readings_a_day.max(1.0) >= *quantity.plausible_peak.start()
                && conversion.apply(peak) * readings_a_day.min(1.0) <= *quantity.plausible_peak.end()
        })
    };
    let comes_in = |step: f64| values.iter().all(|value| (value / step - (value / step).round()).abs() < 1e-3);
    let on_grids = convention.likely_units_on_grids.iter().filter(|_| definition.layout == Layout::Grid);
    let mut fitting = convention.likely_units.iter().chain(on_grids).filter(|unit| fits(unit));
    let has_rival = convention.rival_units.iter().any(|(unit, step)| fits(unit) && comes_in(*step));
    fitting.next().filter(|_| fitting.next().is_none() && !has_rival).cloned()
}

fn told_unit(name: &str, told: &str, variable: Option<&Arc<Variable>>, ontology: &Ontology) -> Result<String> {
    // "ms" is m/s only for a wind, and "mm/s" is a flux only for rain.
    let unit = ontology.unit(told).filter(|_| variable.is_some() || !["ms", "mm/s"].contains(&told));
    if let Some(wanted) = variable.map(|variable| &variable.quantity.unit)
        && unit.is_none_or(|unit| unit.dimension != wanted.dimension)
    {
        let fitting = ontology.units.iter().filter(|unit| unit.dimension == wanted.dimension).map(|unit| unit.symbol());
        return Err(Kind::InvalidArgument
            .error(format!(
                "\"{told}\" is not a unit of {}, which column \"{name}\" holds",
                variable.map_or("", |v| &v.quantity.labels[0])
            ))
            .hint(format!("Use {}.", sonde_error::listed(fitting, "or"))));
    }
    Ok(unit.map_or(told, |unit| unit.symbol()).into())
}

pub(super) fn columns(
    table: &dyn Table,
    names: &[String],
    definition: &Definition,
    ontology: &Ontology,
) -> Result<Vec<(Column, String)>> {
    let column = |name: &String| {
        let told = definition.told.variables.get(name);
        let is_running_total = definition.told.running_totals.iter().flatten().any(|told| told == name);
        let suffix = split_unit(name, ontology).filter(|_| ontology.convention(&names::key(name)).is_none());
        let by_name = ontology.convention(&names::key(suffix.as_ref().map_or(name, |(stem, _)| stem)));
        let (variable, convention) = match told.map(|told| ontology.variable_named(told)) {
            None => (by_name.map(|convention| &convention.variable), by_name),
            Some(None) => (None, None),
            Some(Some(variable)) => {
                // Of the variable's conventions, the last that promises no provider's habits is the most cautious.
                let general = |convention: &&Convention| convention.variable == *variable && !convention.is_vague;
                (Some(variable), ontology.conventions.iter().rfind(general))
            }
        };
        let fits =
            |unit: &&Arc<Unit>| variable.is_none_or(|variable| variable.quantity.unit.dimension == unit.dimension);
        let (unit, note) =
            match (definition.told.units.get(name), suffix.as_ref().map(|(_, unit)| *unit).filter(fits), convention) {
                (Some(told), ..) => (Some(told_unit(name, told, variable, ontology)?), "unit as given"),
                (None, Some(unit), _) => (Some(unit.symbol().into()), "unit from the column's name"),
                (None, None, Some(convention)) => {
                    let sample = table.scattered_rows(&[name]).remove(0);
                    let values: Vec<f64> = sample.into_iter().flatten().filter(|value| value.is_finite()).collect();
                    match guess_unit(convention, &values, definition, is_running_total) {
                        Some(unit) => (Some(unit.symbol().into()), "unit from the values"),
                        None if convention.is_vague => (None, "unit not known: answers are in the column's own"),
                        None => (None, "unit not known: give it with units => '{\"column\": \"unit\"}'"),
                    }
                }
                (None, None, None) => (None, "answers are in the column's own unit"),
            };
        let column = Column {
            name: name.clone(),
            variable: variable.map(|variable| variable.id.clone()),
            alias: told.filter(|_| variable.is_none()).cloned().or(suffix.map(|(stem, _)| stem)),
            is_vague: unit.is_none() && convention.is_some_and(|convention| convention.is_vague),
            unit,
            is_running_total,
        };
        Ok((column, format!("{note}{}", if is_running_total { "; running totals" } else { "" })))
    };
    names.iter().map(column).collect()
}
