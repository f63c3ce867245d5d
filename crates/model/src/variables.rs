//! A column's pick. Its table text, conversion and cadence come from the registration, never from a model.

use std::sync::Arc;

use sonde_error::{Kind, Result};
use sonde_ground::ontology::{Ontology, Variable};
use sonde_ground::{Column, Dataset, Layout};
use sonde_plan::{Choice, Conversion, Pick};

use crate::clipped;

/// The ontology's variable that a column holds.
pub fn held<'a>(column: &Column, ontology: &'a Ontology) -> Option<&'a Arc<Variable>> {
    ontology.variable(column.variable.as_deref()?)
}

/// From a column's stored unit to the one asked for, or else to that of its answers.
pub fn conversion(dataset: &Dataset, column: &Column, asked: Option<&str>, ontology: &Ontology) -> Result<Conversion> {
    let variable = held(column, ontology);
    let stored = ontology.units.iter().find(|unit| Some(unit.symbol()) == column.unit.as_deref());
    let misfit = |asked: &str| {
        Kind::NotUnderstood
            .error(format!("{} cannot be given in {:?}", column.name, clipped(asked, 40)))
            .hint("Leave the unit null.")
    };
    match (stored, asked) {
        (Some(stored), Some(asked)) => {
            stored.conversion(ontology.unit(asked).ok_or_else(|| misfit(asked))?, dataset.cadence)
        }
        (Some(stored), None) => {
            stored.conversion(variable.map_or(stored, |variable| &variable.quantity.unit), dataset.cadence)
        }
        (None, _) if variable.is_some() && !column.is_vague => Err(Kind::Ambiguous
            .error(format!("the unit of {}.{} is not known", dataset.source, column.name))
            .hint("The table's owner can give it to sonde.register, as units.")),
        (None, Some(asked)) if column.unit.as_deref() != Some(asked) => Err(misfit(asked)),
        (None, _) => Ok(Conversion::none(column.unit.clone())),
    }
}

pub fn pick(dataset: &Dataset, column: &Column, unit: Option<&str>, ontology: &Ontology) -> Result<Pick> {
    let variable = held(column, ontology);
    let title = match variable {
        Some(variable) if dataset.cadence == Some(sonde_series::calendar::Cadence::Day) => &variable.labels[0],
        _ => column.alias.as_ref().unwrap_or(&column.name),
    };
    Ok(Pick {
        source: dataset.source.clone(),
        column: column.name.clone(),
        title: title.clone(),
        conversion: conversion(dataset, column, unit, ontology)?,
        cadence: dataset.cadence,
        is_amount: variable.is_some_and(|variable| variable.quantity.is_amount),
        is_running_total: column.is_running_total,
        choice: if dataset.layout == Layout::Wide { Choice::Only } else { Choice::All },
        narrowings: Vec::new(),
    })
}
