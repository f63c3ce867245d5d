//! From the graph to typed entries, following each reference.

use std::sync::Arc;

use sonde_error::Result;

use super::graph::{Graph, Node, Value, invalid};
use super::{Concept, Convention, Index, LandCover, Ontology, Quantity, Signal, Unit, Variable};
use crate::names;

/// The entries of one class, by id.
struct Entries<T> {
    class: &'static str,
    entries: Vec<(String, Arc<T>)>,
}

impl<T> Entries<T> {
    fn read(graph: &Graph, class: &'static str, read: impl Fn(&Node) -> Result<T>) -> Result<Self> {
        let entries = graph.instances(class).map(|node| Ok((node.id.clone(), Arc::new(read(node)?))));
        Ok(Entries { class, entries: entries.collect::<Result<_>>()? })
    }

    fn get(&self, reference: &Value) -> Result<Arc<T>> {
        let entry = self.entries.iter().find(|(id, _)| *id == reference.text).map(|(_, entry)| entry.clone());
        entry.ok_or_else(|| invalid(reference.line, format!(":{} is not a :{}", reference.text, self.class)))
    }

    fn into_vec(self) -> Vec<Arc<T>> {
        self.entries.into_iter().map(|(_, entry)| entry).collect()
    }
}

fn word<T: serde::de::DeserializeOwned>(value: &Value) -> Result<T> {
    serde_json::from_value(value.text.as_str().into()).map_err(|error| invalid(value.line, error))
}

fn within(node: &Node, property: &str, range: std::ops::RangeInclusive<f64>) -> Result<Option<f64>> {
    match node.number(property)? {
        Some(number) if !range.contains(&number) => Err(invalid(
            node.required(property)?.line,
            format!(":{property} must be from {} to {}", range.start(), range.end()),
        )),
        number => Ok(number),
    }
}

fn concept(node: &Node, variables: &Entries<Variable>, units: &Entries<Unit>) -> Result<Concept> {
    let variable = variables.get(node.required("variable")?)?;
    let unit = match node.optional("unit")? {
        Some(unit) if units.get(unit)?.dimension != variable.quantity.unit.dimension => {
            return Err(invalid(unit.line, format!(":{} is not a unit of {}", unit.text, variable.quantity.labels[0])));
        }
        unit => unit.map_or(Ok(variable.quantity.unit.clone()), |unit| units.get(unit))?,
    };
    let year = |property, usual| Ok(within(node, property, 1.0..=8000.0)?.map_or(usual, |year| year as i32));
    let base = (year("baseFrom", 1961)?, year("baseTo", 1990)?);
    let mut concept = Concept {
        id: node.id.clone(),
        labels: node.labels()?,
        spell_labels: node.texts("spellLabel"),
        minus: node.optional("minus")?.map(|other| variables.get(other)).transpose()?,
        comparison: node
            .optional("operator")?
            .map(|operator| operator.text.parse().map_err(|error| invalid(operator.line, error)))
            .transpose()?,
        threshold: node.number("threshold")?.map(|threshold| (threshold, unit)),
        percentile: within(node, "percentile", 0.0..=100.0)?.map(|percent| (percent / 100.0, base.0, base.1)),
        bootstrap: node.flag("bootstrap")?,
        window_days: within(node, "windowDays", 1.0..=91.0)?.map(|days| days as u8),
        minimum_days: within(node, "minimumDays", 1.0..=366.0)?.map(|days| days as u32),
        index: node.optional("measure")?.map(word).transpose()?,
        definition: String::new(),
        variable,
    };
    let has_limit = concept.threshold.is_some() || concept.percentile.is_some();
    let needs = match concept.index {
        _ if has_limit && concept.comparison.is_none() => Some(":operator"),
        Some(Index::WettestWindow) => concept.window_days.is_none().then_some(":windowDays"),
        Some(Index::DegreeDays | Index::GrowingSeason) => concept.threshold.is_none().then_some(":threshold"),
        Some(Index::Mean | Index::Total | Index::Max | Index::Min) if concept.comparison.is_none() => None,
        None if concept.minus.is_some() => Some(":measure"),
        _ => (!has_limit).then_some(":threshold or :percentile"),
    };
    if let Some(property) = needs {
        return Err(invalid(node.line, format!(":{} has no {property}", node.id)));
    }
    concept.definition = definition(&concept, node.optional("measure")?);
    Ok(concept)
}

fn definition(concept: &Concept, measure: Option<&Value>) -> String {
    let words = concept.comparison.map_or("", |comparison| comparison.words());
    let parts = [
        measure.map(|measure| format!("{} of", measure.text)),
        Some(concept.variable.labels[0].clone()),
        concept.minus.as_ref().map(|other| format!("minus {}", other.labels[0])),
        concept.threshold.as_ref().map(|(threshold, unit)| format!("{words} {threshold} {}", unit.symbol())),
        concept.percentile.map(|(fraction, ..)| {
            format!(
                "{}beyond percentile {} of the base period",
                if concept.threshold.is_some() { "and " } else { "" },
                fraction * 100.0
            )
        }),
        concept.window_days.map(|days| format!("over {days} days")),
        concept.minimum_days.map(|days| format!("for {days} days or more")),
        concept.bootstrap.then(|| "(bootstrapped)".into()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

pub(super) fn ontology(graph: &Graph) -> Result<Ontology> {
    let units = Entries::read(graph, "Unit", |node| {
        Ok(Unit {
            labels: node.labels()?,
            dimension: node.required("dimension")?.text.clone(),
            scale: within(node, "scale", 1e-30..=1e30)?.unwrap_or(1.0),
            offset: node.number("offset")?.unwrap_or(0.0),
            per_seconds: within(node, "perSeconds", 1e-9..=1e12)?,
        })
    })?;
    let quantities = Entries::read(graph, "Quantity", |node| {
        let range = |from, to| Ok(node.number(from)?.unwrap_or(f64::MIN)..=node.number(to)?.unwrap_or(f64::MAX));
        Ok(Quantity {
            labels: node.labels()?,
            unit: units.get(node.required("unit")?)?,
            is_amount: node.flag("isAmount")?,
            high_adjectives: node.texts("highAdjective"),
            low_adjectives: node.texts("lowAdjective"),
            plausible_mean: range("meanFrom", "meanTo")?,
            plausible_peak: range("peakFrom", "peakTo")?,
        })
    })?;
    let variables = Entries::read(graph, "Variable", |node| {
        Ok(Variable {
            id: node.id.clone(),
            labels: node.labels()?,
            quantity: quantities.get(node.required("quantity")?)?,
            aspect: node.optional("aspect")?.map(word).transpose()?,
            stands_in: node.flag("standsIn")?,
        })
    })?;
    let convention = |node: &Node| {
        let units_of = |property| node.values(property).map(|unit| units.get(unit)).collect::<Result<_>>();
        let rival = |rival| {
            let rival = graph.node(rival)?;
            Ok((units.get(rival.required("unit")?)?, rival.required("resolution")?.number()?))
        };
        Ok(Convention {
            column_keys: node.values("columnName").map(|name| names::key(&name.text)).collect(),
            variable: variables.get(node.required("variable")?)?,
            likely_units: units_of("likelyUnit")?,
            likely_units_on_grids: units_of("likelyUnitOnGrids")?,
            rival_units: node.values("rivalUnit").map(rival).collect::<Result<_>>()?,
            only_if_daily: node.flag("onlyIfDaily")?,
            is_vague: node.flag("isVague")?,
        })
    };
    let conventions = graph.instances("Convention").map(convention).collect::<Result<_>>()?;
    let signals = Entries::read(graph, "Signal", |node| {
        Ok(Signal {
            column_keys: node.values("columnName").map(|name| names::key(&name.text)).collect(),
            labels: node.labels()?,
            is_count: node.flag("isAmount")?,
            high_adjectives: node.texts("highAdjective"),
            low_adjectives: node.texts("lowAdjective"),
        })
    })?;
    let concepts = Entries::read(graph, "Concept", |node| concept(node, &variables, &units))?;
    let land_cover = Entries::read(graph, "LandCover", |node| {
        let mut path = Vec::new();
        let mut class = Some(node);
        while let Some(part) = class.filter(|_| path.len() < 3) {
            path.insert(0, part.labels()?.remove(0));
            class = part.optional("partOf")?.map(|whole| graph.node(whole)).transpose()?;
        }
        Ok(LandCover {
            labels: node.labels()?,
            codes: node.values("code").map(|code| Ok(code.number()? as i64)).collect::<Result<_>>()?,
            path,
        })
    })?;
    Ok(Ontology {
        units: units.into_vec(),
        quantities: quantities.into_vec(),
        variables: variables.into_vec(),
        conventions,
        signals: signals.into_vec(),
        concepts: concepts.into_vec(),
        land_cover: land_cover.into_vec(),
    })
}
