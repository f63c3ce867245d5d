//! What a prompt says about the database. Every list is cut to a fixed length, and holds no readings.

use serde_json::{Value, json};
use sonde_error::Result;
use sonde_ground::ontology::{Concept, Ontology};
use sonde_ground::{Column, Dataset, Layout, names};
use sonde_series::calendar::date_of;

use crate::matching::Matcher;
use crate::prompt::Setting;
use crate::{clipped, places, variables};

const MOST_TABLES: usize = 12;
const MOST_COLUMNS: usize = 16;
const MOST_SERIES: usize = 8;
const MOST_CONCEPTS: usize = 5;
const MOST_CLASSES: usize = 6;
const LONGEST_LABEL: usize = 120;

/// So many of those that the question is most likely about.
fn likeliest<T>(items: impl Iterator<Item = T>, most: usize, score: impl Fn(&T) -> f64) -> Vec<T> {
    let mut scored: Vec<(f64, T)> = items.map(|item| (score(&item), item)).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(most).map(|(_, item)| item).collect()
}

fn without_nulls(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, field| !field.is_null()));
    object
}

struct Facts<'a, 'world> {
    setting: &'a Setting<'world>,
    ontology: &'a Ontology,
    matcher: &'a Matcher<'a>,
    concepts: Vec<&'a Concept>,
}

impl Facts<'_, '_> {
    fn column_score(&self, column: &Column) -> f64 {
        let variable = variables::held(column, self.ontology);
        let labels = variable.into_iter().flat_map(|variable| variable.labels.iter().chain(&variable.quantity.labels));
        let is_needed = self.concepts.iter().any(|concept| Some(&concept.variable) == variable);
        self.matcher.overlap(labels.chain([&column.name]).chain(&column.alias)) + if is_needed { 0.25 } else { 0.0 }
    }

    fn column(&self, dataset: &Dataset, column: &Column) -> Value {
        let variable = variables::held(column, self.ontology);
        let conversion = variables::conversion(dataset, column, None, self.ontology);
        let changing =
            conversion.as_ref().ok().filter(|conversion| (conversion.scale, conversion.offset) != (1.0, 0.0));
        let label = |text: &String| clipped(text, LONGEST_LABEL);
        let plan_unit = match &conversion {
            Ok(conversion) => conversion.unit.as_ref().map(label),
            Err(_) => Some("unknown: refuse questions that need it".into()),
        };
        without_nulls(json!({
            "column": column.name,
            "holds": variable.map(|variable| &variable.labels[0]).or(column.alias.as_ref()).map(label),
            "variable": column.variable.as_ref().map(label),
            "plan_unit": plan_unit,
            "stored_unit": changing.and(column.unit.as_ref()).map(label),
            "stored_to_plan_unit": changing.map(|conversion| format!("x * {} + {}", conversion.scale, conversion.offset)),
        }))
    }

    /// Those that the question names, and then others, which show what their names are like.
    fn series(&self, at: usize) -> Vec<String> {
        let named: rustc_hash::FxHashSet<String> =
            places::phrases(self.setting.question).iter().map(|(_, words)| names::key(words)).collect();
        let all = self.setting.world.series_names(at);
        let is_named = |name: &str| named.contains(&names::key(name.split([',', '(']).next().unwrap_or(name)));
        let series = likeliest(all.all.iter(), MOST_SERIES, |one| {
            one.identity.names().filter(|name| is_named(name)).count() as f64
        });
        series.iter().map(|one| clipped(&one.identity.origin().name, LONGEST_LABEL)).collect()
    }

    /// Each with the classes that it is part of.
    fn classes(&self, dataset: &Dataset) -> Result<Vec<Vec<String>>> {
        let labelled: Vec<(&[String], Vec<String>)> = match &dataset.legend {
            Some(legend) => {
                let paths =
                    legend.iter().flat_map(|class| (1..=class.labels.len()).map(|level| &class.labels[..level]));
                let paths: std::collections::BTreeSet<&[String]> = paths.collect();
                paths.into_iter().map(|path| (path, path[path.len() - 1..].to_vec())).collect()
            }
            None => self.ontology.land_cover.iter().map(|class| (&class.path[..], class.labels.clone())).collect(),
        };
        let best = self.matcher.best(labelled.into_iter(), MOST_CLASSES)?;
        Ok(best.iter().map(|path| path.iter().map(|label| clipped(label, LONGEST_LABEL)).collect()).collect())
    }

    fn table(&self, at: usize, dataset: &Dataset) -> Result<Value> {
        let definition = (self.setting.definition)(dataset);
        let columns = likeliest(dataset.columns.iter(), MOST_COLUMNS, |column| self.column_score(column));
        let has_ids = !dataset.ids.is_empty();
        Ok(without_nulls(json!({
            "table": dataset.source,
            "layout": dataset.layout.name(),
            "every": dataset.cadence.filter(|_| dataset.has_time()).map(|cadence| cadence.to_string()),
            "time_zone": dataset.time_zone,
            "time_column": definition.and_then(|definition| definition.time.as_ref()),
            "coordinate_columns": definition.and_then(|definition| definition.coordinates.as_ref()),
            "id_columns": has_ids.then_some(&dataset.ids),
            "some_series": has_ids.then(|| self.series(at)),
            "value_columns": columns.iter().map(|column| self.column(dataset, column)).collect::<Vec<_>>(),
            "more_columns": Some(dataset.columns.len() - columns.len()).filter(|more| *more > 0),
            "some_classes": (dataset.layout == Layout::LandCover).then(|| self.classes(dataset)).transpose()?,
        })))
    }
}

/// As JSON, so that names and labels cannot be taken for the prompt's own words.
pub fn about(setting: &Setting, matcher: &Matcher) -> Result<Value> {
    let (world, ontology) = (setting.world, &*setting.vocabulary.ontology);
    let labelled =
        ontology.concepts.iter().map(|concept| (&**concept, [&concept.labels[..], &concept.spell_labels].concat()));
    let facts = Facts { setting, ontology, matcher, concepts: matcher.best(labelled, MOST_CONCEPTS)? };
    let score = |(_, dataset): &(usize, &Dataset)| {
        let best_column = dataset.columns.iter().map(|column| facts.column_score(column)).fold(0.0, f64::max);
        matcher.overlap([&dataset.table]) + if dataset.has_time() { best_column } else { 0.5 }
    };
    let tables = likeliest(world.datasets().iter().enumerate(), MOST_TABLES, score);
    let concept = |concept: &&Concept| {
        without_nulls(json!({
            "concept": clipped(&concept.labels[0], LONGEST_LABEL),
            "definition": clipped(&concept.definition, 400),
            "variable": clipped(&concept.variable.id, LONGEST_LABEL),
            "a_run_of_them": concept.spell_labels.first().map(|label| clipped(label, LONGEST_LABEL)),
        }))
    };
    let place = |handle: &places::Handle| {
        let written = clipped(&handle.written, LONGEST_LABEL);
        json!({"handle": handle.id, "is": handle.about, "written": written})
    };
    Ok(json!({
        "concepts": facts.concepts.iter().map(concept).collect::<Vec<_>>(),
        "places": setting.places.iter().map(place).collect::<Vec<_>>(),
        "tables": tables.into_iter().map(|(at, dataset)| facts.table(at, dataset)).collect::<Result<Vec<_>>>()?,
        "today": date_of(world.now(None)).to_string(),
    }))
}
