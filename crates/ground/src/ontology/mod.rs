//! The ontology: units, quantities, variables, the column names for them, and concepts.

mod graph;
mod read;
mod units;

use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use sonde_error::Result;
use sonde_series::Comparison;
use sonde_series::measures::Statistic;

pub use units::Unit;

use crate::names;
use crate::terrain::Class;

#[derive(Debug, PartialEq)]
pub struct Quantity {
    pub labels: Vec<String>,
    pub unit: Arc<Unit>,
    /// Whether readings add up over time.
    pub is_amount: bool,
    pub high_adjectives: Vec<String>,
    pub low_adjectives: Vec<String>,
    /// What the mean and the peak of real data can be, in `unit`. For amounts, per day.
    pub plausible_mean: RangeInclusive<f64>,
    pub plausible_peak: RangeInclusive<f64>,
}

#[derive(Debug, PartialEq)]
pub struct Variable {
    pub id: String,
    pub labels: Vec<String>,
    pub quantity: Arc<Quantity>,
    /// Which of a day's values it holds.
    pub aspect: Option<Statistic>,
    /// Whether it answers for the quantity itself when nothing closer is stored.
    pub stands_in: bool,
}

#[derive(Debug)]
pub struct Convention {
    pub column_keys: Vec<String>,
    pub variable: Arc<Variable>,
    pub likely_units: Vec<Arc<Unit>>,
    pub likely_units_on_grids: Vec<Arc<Unit>>,
    /// Units that block a guess when they fit too, each with the step that its values come in.
    pub rival_units: Vec<(Arc<Unit>, f64)>,
    pub only_if_daily: bool,
    pub is_vague: bool,
}

/// What sensors often measure. It only lends its words to a column that has one of its names.
#[derive(Debug, PartialEq)]
pub struct Signal {
    /// The column names, as keys.
    pub column_keys: Vec<String>,
    pub labels: Vec<String>,
    /// Whether its readings count events, and so add up over time and over series.
    pub is_count: bool,
    pub high_adjectives: Vec<String>,
    pub low_adjectives: Vec<String>,
}

/// How an index makes one number of the days of a period.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
pub enum Index {
    #[serde(rename = "mean")]
    Mean,
    #[serde(rename = "total")]
    Total,
    #[serde(rename = "max")]
    Max,
    #[serde(rename = "min")]
    Min,
    #[serde(rename = "days")]
    Days,
    #[serde(rename = "share of days")]
    ShareOfDays,
    #[serde(rename = "longest spell")]
    LongestSpell,
    #[serde(rename = "days in spells")]
    DaysInSpells,
    /// The total distance from the threshold, on the days that pass it.
    #[serde(rename = "degree days")]
    DegreeDays,
    #[serde(rename = "span")]
    Span,
    #[serde(rename = "growing season")]
    GrowingSeason,
    #[serde(rename = "wettest window")]
    WettestWindow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Concept {
    pub id: String,
    pub labels: Vec<String>,
    /// What a run of such days is called.
    pub spell_labels: Vec<String>,
    pub variable: Arc<Variable>,
    pub minus: Option<Arc<Variable>>,
    pub comparison: Option<Comparison>,
    pub threshold: Option<(f64, Arc<Unit>)>,
    /// With the first and the last year of its base. If there is a threshold too, it is of the days that pass that.
    pub percentile: Option<(f64, i32, i32)>,
    pub bootstrap: bool,
    pub window_days: Option<u8>,
    /// For an episode: how many days in a row it takes.
    pub minimum_days: Option<u32>,
    /// Without one it is a kind of day or an episode, which questions can count, list and combine.
    pub index: Option<Index>,
    /// Its properties, in words.
    pub definition: String,
}

#[derive(Debug, PartialEq)]
pub struct LandCover {
    pub labels: Vec<String>,
    pub codes: Vec<i64>,
    /// The names of the classes that it is part of, most general first, and then its own.
    pub path: Vec<String>,
}

#[derive(Debug)]
pub struct Ontology {
    pub units: Vec<Arc<Unit>>,
    pub quantities: Vec<Arc<Quantity>>,
    pub variables: Vec<Arc<Variable>>,
    pub conventions: Vec<Convention>,
    pub signals: Vec<Arc<Signal>>,
    pub concepts: Vec<Arc<Concept>>,
    pub land_cover: Vec<Arc<LandCover>>,
}

const BUILT_IN: &str = include_str!("../../../../ontology.ttl");

impl Ontology {
    pub fn built_in() -> &'static Arc<Ontology> {
        static ONTOLOGY: LazyLock<Arc<Ontology>> = LazyLock::new(|| {
            graph::Graph::parse(BUILT_IN)
                .and_then(|graph| read::ontology(&graph))
                .expect("ontology.ttl is valid")
                .into()
        });
        &ONTOLOGY
    }

    /// The built-in one with more documents. What a later one says of an entry replaces what was said before.
    pub fn with<'a>(documents: impl IntoIterator<Item = &'a str>) -> Result<Ontology> {
        let mut graph = graph::Graph::parse(BUILT_IN)?;
        for document in documents {
            graph.extend(graph::Graph::parse(document)?)?;
        }
        read::ontology(&graph)
    }

    /// The classes that a table of land cover has unless it is given a legend.
    pub fn legend(&self) -> Vec<Class> {
        self.land_cover
            .iter()
            .flat_map(|class| class.codes.iter().map(|&code| Class { code, labels: class.path.clone() }))
            .collect()
    }

    /// The unit of a symbol or a name, however it is spelled.
    pub fn unit(&self, name: &str) -> Option<&Arc<Unit>> {
        let by_key = || {
            let key = names::key(name);
            self.units.iter().find(|unit| unit.labels.iter().any(|label| names::key(label) == key))
        };
        self.units.iter().find(|unit| unit.symbol() == name).or_else(by_key)
    }

    pub fn variable(&self, id: &str) -> Option<&Arc<Variable>> {
        self.variables.iter().find(|variable| variable.id == id)
    }

    pub fn signal(&self, column: &str) -> Option<&Arc<Signal>> {
        let key = names::key(column);
        self.signals.iter().find(|signal| signal.column_keys.contains(&key))
    }

    pub fn convention(&self, column_key: &str) -> Option<&Convention> {
        self.conventions.iter().find(|convention| convention.column_keys.iter().any(|key| key == column_key))
    }

    /// The variable that someone means by its id, a label, a column name or the name of its quantity.
    pub fn variable_named(&self, name: &str) -> Option<&Arc<Variable>> {
        let key = names::key(name);
        let has_key = |labels: &[String]| labels.iter().any(|label| names::key(label) == key);
        let aspects = |variable: &Variable| match variable.aspect {
            Some(Statistic::Min) => &["minimum", "min"][..],
            Some(Statistic::Max) => &["maximum", "max"],
            _ => &["", "mean", "average"],
        };
        let describes = |variable: &Variable| {
            let labels = variable.quantity.labels.iter();
            has_key(
                &labels
                    .flat_map(|label| aspects(variable).iter().map(move |aspect| format!("{aspect} {label}")))
                    .collect::<Vec<_>>(),
            )
        };
        let named = self
            .variables
            .iter()
            .find(|variable| variable.id == key || has_key(&variable.labels) || describes(variable));
        named.or_else(|| self.convention(&key).map(|convention| &convention.variable))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variables_have_many_names() {
        let id = |name| Ontology::built_in().variable_named(name).map(|variable| variable.id.as_str());
        assert_eq!([id("TX"), id("maximum temperature"), id("tasmax")], [Some("tmax"); 3]);
        assert_eq!(
            [id("rain"), id("Temperature"), id("snow depth"), id("boiler")],
            [Some("tp"), Some("tmean"), Some("sde"), None]
        );
    }

    #[test]
    fn no_two_units_share_a_name() {
        let ontology = Ontology::built_in();
        for unit in &ontology.units {
            for label in &unit.labels {
                assert_eq!(ontology.unit(&label.to_lowercase()), Some(unit), "{label}");
            }
        }
    }
}
