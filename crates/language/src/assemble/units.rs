//! From the unit that a column is stored in to the one that a question uses.

use std::sync::Arc;

use sonde_error::{Error, Kind, Result};
use sonde_ground::ontology::Unit;
use sonde_plan::{Conversion, quote_literal};
use sonde_series::calendar::{Cadence, SECOND};

use super::Assembler;
use super::subject::Found;
use crate::phrases::WrittenUnit;

/// A rate's dimension and that of its sum over time, with a unit of each and the seconds in which the one makes the other.
const RATES: [(&str, &str, [&str; 2], f64); 2] =
    [("power", "energy", ["W", "Wh"], 3600.0), ("flow", "volume", ["m³/s", "m³"], 1.0)];

pub(super) fn is_sum_over_time(unit: &WrittenUnit) -> bool {
    matches!(unit, WrittenUnit::Known(unit) if RATES.iter().any(|(_, sum, ..)| unit.dimension == *sum))
}

impl<'a> Assembler<'a> {
    /// From a power to the energy that one reading stands for, or from a flow to its volume.
    pub(super) fn summed_over_time(&self, rate: &Unit, sum: &Unit, cadence: Option<Cadence>) -> Option<Conversion> {
        let (.., units, seconds) =
            RATES.into_iter().find(|(from, to, ..)| rate.dimension == *from && sum.dimension == *to)?;
        let [from, to] = units.map(|unit| self.vocabulary.ontology.unit(unit));
        let each = cadence.filter(|cadence| *cadence < Cadence::Month)?.length() as f64 / SECOND as f64;
        let scale = rate.conversion(from?, None).ok()?.scale * each / seconds * to?.conversion(sum, None).ok()?.scale;
        Some(Conversion::new(scale, 0.0, Some(sum.symbol().into())))
    }

    fn needs_unit(&self, found: &Found) -> Error {
        let example = found.variable.map_or("...", |variable| variable.quantity.unit.symbol());
        let units = format!("{{{}: \"{example}\"}}", serde_json::Value::from(&*found.column.name));
        Kind::Ambiguous.error(format!("the unit of {}.{} is not known", found.pick.source, found.column.name)).hint(
            format!(
                "Say which unit it is stored in, such as: SELECT sonde.register({}, units => {});",
                quote_literal(&found.pick.source),
                quote_literal(&units)
            ),
        )
    }

    fn stored_unit(&self, found: &Found) -> Option<&'a Arc<Unit>> {
        self.vocabulary.ontology.units.iter().find(|unit| Some(unit.symbol()) == found.column.unit.as_deref())
    }

    /// The unit that a column's answers are in unless another is asked for.
    fn usual_unit(&self, found: &Found<'a>) -> Result<Option<&'a Arc<Unit>>> {
        match (found.variable, self.stored_unit(found)) {
            (Some(_), None) if !found.column.is_vague => Err(self.needs_unit(found)),
            (Some(variable), Some(_)) => Ok(Some(&variable.quantity.unit)),
            (_, stored) => Ok(stored),
        }
    }

    /// From a column's usual unit to one that was written. `cadence` is that of the values that are meant.
    pub(super) fn to_written(
        &self,
        found: &Found<'a>,
        written: &WrittenUnit,
        cadence: Option<Cadence>,
    ) -> Result<Conversion> {
        let usual = self.usual_unit(found)?;
        let same = Conversion::none(usual.map(|unit| unit.symbol().into()).or(found.column.unit.clone()));
        let misfit = |unit: &str| {
            let hint = same
                .unit
                .as_ref()
                .map_or("Leave the unit out.".into(), |unit| format!("Use {unit}, or leave the unit out."));
            Kind::NotUnderstood.error(format!("{} is not measured in {unit}", found.pick.title)).hint(hint)
        };
        match (written, usual) {
            (WrittenUnit::Degrees, Some(unit)) if unit.dimension != "temperature" => Err(misfit("degrees")),
            (WrittenUnit::Degrees, _) => Ok(same),
            (WrittenUnit::Percentile, _) => Err(misfit("percentiles")),
            (WrittenUnit::Own(unit), _) => {
                if found.column.unit.as_ref() == Some(unit) {
                    Ok(same)
                } else {
                    Err(misfit(unit))
                }
            }
            (WrittenUnit::Known(unit), Some(usual))
                if let Some(summed) = self.summed_over_time(usual, unit, found.pick.cadence) =>
            {
                Ok(summed)
            }
            (WrittenUnit::Known(unit), Some(usual)) => {
                usual.conversion(unit, cadence).map_err(|_| misfit(unit.symbol()))
            }
            (WrittenUnit::Known(unit), None)
                if found.column.unit.is_some()
                    || found.variable.is_some_and(|v| v.quantity.unit.dimension != unit.dimension) =>
            {
                Err(misfit(unit.symbol()))
            }
            (WrittenUnit::Known(_), None) => Err(self.needs_unit(found)),
        }
    }

    /// From the stored unit to the usual one.
    pub(super) fn to_usual(&self, found: &Found<'a>) -> Result<Conversion> {
        match self.stored_unit(found).zip(self.usual_unit(found)?) {
            Some((stored, usual)) => stored.conversion(usual, found.pick.cadence),
            None => Ok(found.pick.conversion.clone()),
        }
    }
}
