//! From names to one column of one table, and to some of its series.

use std::sync::Arc;

use sonde_error::{Error, Kind, Result, listed};
use sonde_ground::ontology::{Quantity, Unit, Variable};
use sonde_ground::{Column, Dataset, Layout, names};
use sonde_plan::{Choice, Conversion, Pick, Place, Series, quote_literal};
use sonde_series::calendar::Cadence;
use sonde_series::measures::Statistic;

use super::{Assembler, what_there_is};
use crate::World;
use crate::phrases::{Name, WrittenUnit};

/// What is measured, as the question has it.
#[derive(Clone, Debug, Default)]
pub(super) struct Subject {
    /// Where it is named, if it is.
    pub at: Option<usize>,
    pub name: Name,
}

impl Subject {
    pub fn of(at: Option<usize>, quantity: &Arc<Quantity>, aspect: Option<Statistic>) -> Subject {
        Subject { at, name: Name { quantity: Some(quantity.clone()), aspect, ..Name::default() } }
    }

    pub fn is_like(&self, other: &Name) -> bool {
        let aspects_agree = self.name.aspect.zip(other.aspect).is_none_or(|(a, b)| a == b);
        self.name.quantity.is_some() && self.name.quantity == other.quantity && aspects_agree
            || self.name.columns.iter().any(|column| other.columns.contains(column))
    }
}

/// Which of a day's values is wanted.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aspect {
    /// The question says so: "average maximum temperature".
    pub named: Option<Statistic>,
    /// The question is about high or low values, which the daily maxima or minima show best.
    pub high: Option<bool>,
}

/// Where the answer's readings are.
pub(crate) struct Site {
    pub dataset: usize,
    column: usize,
    place: Option<Place>,
    keys: Option<Vec<i64>>,
    pub by_season: bool,
}

impl Site {
    pub fn is_southern(&self, world: &dyn World) -> Result<bool> {
        if !world.datasets()[self.dataset].has_coordinates {
            return Ok(world.datasets()[self.dataset].location.is_some_and(|cell| cell.latitude() < 0.0));
        }
        let series = world.series_in(self.dataset, self.column, self.place.as_ref().map(|place| &place.area))?;
        let chosen = series.iter().filter(|series| self.keys.as_ref().is_none_or(|keys| keys.contains(&series.key)));
        let latitudes: Vec<f64> = chosen.filter_map(|series| Some(series.cell?.latitude())).collect();
        // Outside the tropics, where the seasons are pronounced.
        if latitudes.iter().any(|latitude| *latitude > 23.5) && latitudes.iter().any(|latitude| *latitude < -23.5) {
            return Err(Kind::Ambiguous
                .error("the seasons differ between the hemispheres, and the data covers both")
                .hint("Name a place, or the months."));
        }
        Ok(latitudes.iter().sum::<f64>() < 0.0)
    }
}

/// A column that the question may mean.
pub(super) struct Found<'a> {
    /// Lower is better.
    fit: u8,
    site: Site,
    pub column: &'a Column,
    pub variable: Option<&'a Arc<Variable>>,
    pub pick: Pick,
    /// Whether the column already holds one of each day's values, such as its maximum.
    pub aspect: Option<Statistic>,
}

const VAGUE_COLUMNS: [&str; 8] = ["value", "values", "val", "v", "reading", "measurement", "data", "y"];
const METRIC_IDS: [&str; 5] = ["metric", "variable", "parameter", "measurement", "channel"];

fn stored_aspect(variable: Option<&Arc<Variable>>, dataset: &Dataset) -> Option<Statistic> {
    variable?
        .aspect
        .filter(|aspect| *aspect != Statistic::Mean || dataset.cadence.is_some_and(|cadence| !cadence.is_subdaily()))
}

/// How well a variable answers for an aspect of its quantity.
fn fit(variable: &Variable, stored: Option<Statistic>, wanted: Aspect) -> Option<u8> {
    let leaning = wanted.high.map(|high| if high { Statistic::Max } else { Statistic::Min });
    match (stored, wanted.named, leaning) {
        (Some(stored), Some(named), _) | (Some(stored), None, Some(named)) if stored == named => Some(0),
        (None, ..) => Some(1),
        (Some(Statistic::Mean), None, _) => Some(2),
        (_, None | Some(Statistic::Mean), _) if variable.stands_in => Some(3),
        // The only temperature there is.
        (_, None, Some(_)) => Some(5),
        _ => None,
    }
}

impl<'a> Assembler<'a> {
    fn variable(&self, column: &Column) -> Option<&'a Arc<Variable>> {
        self.vocabulary.ontology.variable(column.variable.as_ref()?)
    }

    /// How well a column is what the subject names, and the series that the subject names in it, if any.
    fn column_fit<'s>(
        &self,
        subject: &'s Subject,
        wanted: Aspect,
        at: (usize, usize),
    ) -> Option<(u8, Option<&'s Vec<usize>>)> {
        let dataset = &self.world.datasets()[at.0];
        let (column, name) = (&dataset.columns[at.1], &subject.name);
        let variable = self.variable(column);
        let by_quantity = variable.filter(|variable| name.quantity.as_ref() == Some(&variable.quantity));
        let words = names::words(&column.name);
        // "The water's temperature" for `water_temperature`; "temperature" alone only if there is no better one.
        let named_words = self.locations.iter().filter(|(_, name)| name.word_of_columns.contains(&at)).count();
        let has_quantity = name.quantity.as_ref().is_some_and(|quantity| {
            words.iter().any(|word| quantity.labels.iter().any(|label| names::key(label) == names::key(word)))
        });
        let series = name.series.iter().find(|(dataset, _)| *dataset == at.0).map(|(_, series)| series);
        let is_main = dataset.columns.len() == 1 || VAGUE_COLUMNS.contains(&names::key(&column.name).as_str());
        let names_it =
            |name: &Name| name.tables.contains(&at.0) || name.series.iter().any(|(dataset, _)| *dataset == at.0);
        let is_singled_out = self.world.datasets().iter().filter(|dataset| dataset.has_time()).count() == 1
            || self.locations.iter().any(|(_, name)| names_it(name));
        let is_unnamed = name.quantity.is_none() && name.columns.is_empty();
        Some(match () {
            () if by_quantity.is_some() => (fit(by_quantity?, stored_aspect(variable, dataset), wanted)?, None),
            () if name.columns.contains(&at) => (if name.quantity.is_some() { 1 } else { 0 }, None),
            () if series.is_some() && is_main => (1, series),
            () if has_quantity && variable.is_none() => (if named_words + 1 == words.len() { 0 } else { 6 }, None),
            () if is_unnamed && (is_main && is_singled_out || named_words == words.len()) => (0, None),
            () => return None,
        })
    }

    /// The series of a column that the question's other names pick. None if one of them does not apply to it.
    fn choice(&self, at: (usize, usize), mut chosen: Option<Vec<usize>>, subject: &Subject) -> Option<(Choice, Site)> {
        let dataset = &self.world.datasets()[at.0];
        let mut written: Vec<&str> =
            subject.at.filter(|_| chosen.is_some()).map(|at| self.bag.text(at)).into_iter().collect();
        let mut place = None;
        for (position, name) in &self.locations {
            if let Some((_, series)) = name.series.iter().find(|(dataset, _)| *dataset == at.0) {
                chosen = Some(
                    series
                        .iter()
                        .copied()
                        .filter(|one| chosen.as_ref().is_none_or(|chosen| chosen.contains(one)))
                        .collect(),
                );
                written.push(self.bag.text(*position));
            } else if let Some(named) = name.place.as_ref().filter(|_| dataset.has_coordinates) {
                (place.replace(named).is_none_or(|earlier| earlier == named)).then_some(())?;
            } else {
                let is_there = || name.place.as_ref().is_some_and(|place| self.world.covers(at.0, at.1, &place.area));
                (name.tables.contains(&at.0) || name.word_of_columns.contains(&at) || is_there()).then_some(())?;
            }
        }
        let mut site = Site { dataset: at.0, column: at.1, place: place.cloned(), keys: None, by_season: false };
        let choice = match (chosen, place) {
            (Some(chosen), None) if !chosen.is_empty() => {
                let all = &self.world.series_names(at.0).all;
                let keys: Vec<i64> = chosen.iter().map(|&series| all[series].key).collect();
                let name =
                    if let [only] = chosen[..] { all[only].identity.origin().name.into() } else { written.join(" ") };
                site.keys = Some(keys.clone());
                Choice::Named { name, keys }
            }
            (Some(_), _) => return None,
            (None, Some(place)) => Choice::Place(place.clone()),
            (None, None) if dataset.layout == Layout::Wide => Choice::Only,
            (None, None) => Choice::All,
        };
        Some((choice, site))
    }

    fn candidate(&self, subject: &Subject, wanted: Aspect, at: (usize, usize)) -> Option<Found<'a>> {
        let dataset: &'a Dataset = &self.world.datasets()[at.0];
        let column = &dataset.columns[at.1];
        let (fit, series) = self.column_fit(subject, wanted, at)?;
        (self.narrowings.is_empty() || dataset.has_coordinates).then_some(())?;
        let (choice, site) = self.choice(at, series.cloned(), subject)?;
        let variable = self.variable(column);
        let aspect = stored_aspect(variable, dataset);
        let title = match (variable, &choice) {
            (Some(variable), _) if aspect.is_some() && dataset.cadence == Some(Cadence::Day) => {
                variable.labels[0].clone()
            }
            (Some(variable), _) if aspect.is_some() => {
                variable.labels[0].trim_start_matches("daily ").trim_start_matches("mean ").into()
            }
            (Some(variable), _) => variable.quantity.labels[0].clone(),
            (None, Choice::Named { name, .. }) if VAGUE_COLUMNS.contains(&names::key(&column.name).as_str()) => {
                name.clone()
            }
            (None, _) if column.name.starts_with(|first: char| first.is_ascii_digit()) => {
                format!("channel {}", column.name)
            }
            (None, _) => column.alias.clone().unwrap_or_else(|| column.name.clone()),
        };
        let pick = Pick {
            source: dataset.source.clone(),
            column: column.name.clone(),
            title,
            conversion: Conversion::none(column.unit.clone()),
            cadence: dataset.cadence,
            is_amount: variable.is_some_and(|variable| variable.quantity.is_amount),
            is_running_total: column.is_running_total,
            choice,
            narrowings: self.narrowings.clone(),
        };
        Some(Found { fit, site, column, variable, pick, aspect })
    }

    /// The column that a subject means. Its pick is still in the stored unit.
    pub(super) fn find(&mut self, subject: &Subject, wanted: Aspect) -> Result<Found<'a>> {
        let wanted = Aspect { named: subject.name.aspect.or(wanted.named), ..wanted };
        let datasets = self.world.datasets().iter().enumerate().filter(|(_, dataset)| dataset.has_time());
        let columns = datasets.flat_map(|(at, dataset)| (0..dataset.columns.len()).map(move |column| (at, column)));
        let mut found: Vec<Found> = columns.filter_map(|at| self.candidate(subject, wanted, at)).collect();
        if found.iter().any(|other| other.site.dataset != found[0].site.dataset) {
            let covers = |found: &Found| {
                found
                    .site
                    .place
                    .as_ref()
                    .is_none_or(|place| self.world.covers(found.site.dataset, found.site.column, &place.area))
            };
            narrow(&mut found, covers);
        }
        let best = found.iter().map(|found| found.fit).min().ok_or_else(|| self.nothing_fits(subject, wanted))?;
        found.retain(|found| found.fit == best);
        // Conditions are judged in the table that is measured, if they can be.
        narrow(&mut found, |found| self.site.as_ref().is_some_and(|site| site.dataset == found.site.dataset));
        narrow(&mut found, |found| self.world.has_readings(&Series::Read(found.pick.clone()).during(&self.period)));
        if found.len() > 1 {
            let choices =
                listed(found.iter().map(|found| format!("{}.{}", found.pick.source, found.pick.column)), "or");
            return Err(Kind::Ambiguous.error(format!("the question may be about {choices}")).hint(format!(
                "Name the column or the table, or pass it: sonde.ask(question, {}).",
                quote_literal(&found[0].pick.source)
            )));
        }
        let found = found.remove(0);
        self.check_series(&found)?;
        if best >= 5 || best == 2 && wanted.high.is_some() {
            self.note(format!("read {}, since nothing closer is stored", found.pick.title));
        }
        self.site.get_or_insert_with(|| Site {
            place: found.site.place.clone(),
            keys: found.site.keys.clone(),
            ..found.site
        });
        Ok(found)
    }

    /// The cells that a question about terrain is about: those of a grid, or else of stations, that covers its place.
    pub(super) fn any_cells(&mut self) -> Result<Pick> {
        let mut datasets: Vec<usize> = (0..self.world.datasets().len())
            .filter(|&at| self.world.datasets()[at].has_time() && self.world.datasets()[at].has_coordinates)
            .collect();
        datasets.sort_by_key(|&at| self.world.datasets()[at].layout != Layout::Grid);
        let first_column = |at: usize| Subject { at: None, name: Name { columns: vec![(at, 0)], ..Name::default() } };
        let found: Vec<Found> = datasets
            .into_iter()
            .filter_map(|at| self.candidate(&first_column(at), Aspect::default(), (at, 0)))
            .collect();
        let covering = found.iter().position(|found| {
            found.site.place.as_ref().is_none_or(|place| self.world.covers(found.site.dataset, 0, &place.area))
        });
        let found = found.into_iter().nth(covering.unwrap_or(0)).ok_or_else(|| {
            Kind::NoData
                .error("terrain is answered for the cells of a grid, and none is registered")
                .hint("Register a table of weather with coordinates.")
        })?;
        self.site = Some(found.site);
        Ok(found.pick)
    }

    pub(super) fn note(&mut self, note: String) {
        self.notes.extend((!self.notes.contains(&note)).then_some(note));
    }

    /// The series of a column called `value` may be anything, and are not averaged unless the question says so.
    fn check_series(&self, found: &Found) -> Result<()> {
        let dataset = &self.world.datasets()[found.site.dataset];
        if dataset.layout != Layout::Long || self.spans_series {
            return Ok(());
        }
        let all = &self.world.series_names(found.site.dataset).all;
        let chosen: Vec<_> = all
            .iter()
            .filter(|series| found.site.keys.as_ref().is_none_or(|keys| keys.contains(&series.key)))
            .collect();
        let metric =
            dataset.ids.iter().position(|id| names::words(id).iter().any(|word| METRIC_IDS.contains(&word.as_str())));
        let is_vague = VAGUE_COLUMNS.contains(&names::key(&found.column.name).as_str())
            && found.variable.is_none()
            && found.column.alias.is_none();
        let are_alike = match metric {
            Some(metric) => chosen.iter().all(|series| series.identity.ids[metric] == chosen[0].identity.ids[metric]),
            None => chosen.len() <= 1 || found.site.place.is_some(),
        };
        if are_alike || !is_vague {
            return Ok(());
        }
        let mut choices: Vec<String> =
            chosen.iter().map(|series| format!("\"{}\"", series.identity.origin().name)).collect();
        choices.sort();
        Err(Kind::Ambiguous
            .error(format!("the question may be about {}", listed(&choices, "or")))
            .hint("Name one of them, or add \"for each sensor\" or \"across all sensors\"."))
    }

    fn nothing_fits(&self, subject: &Subject, wanted: Aspect) -> Error {
        let datasets = self.world.datasets().iter().enumerate();
        let mut columns = datasets.flat_map(|(at, dataset)| (0..dataset.columns.len()).map(move |column| (at, column)));
        let written = subject.at.map(|at| self.bag.text(at));
        let places: Vec<String> = self.locations.iter().map(|(at, _)| format!("\"{}\"", self.bag.text(*at))).collect();
        if columns.any(|at| self.column_fit(subject, wanted, at).is_some()) {
            let what = written.map_or("readings".into(), |written| format!("\"{written}\""));
            let kind = if places.len() > 1 { Kind::NotUnderstood } else { Kind::NoData };
            return kind
                .error(format!("no table has {what} for {}", listed(places, "and")))
                .hint("Name one place or series. Places need a table with coordinates.");
        }
        let aspect = match wanted.named {
            Some(Statistic::Max) => "maximum ",
            Some(Statistic::Min) => "minimum ",
            _ if self.world.datasets().iter().flat_map(|dataset| &dataset.columns).any(|column| {
                self.variable(column).is_some_and(|v| subject.name.quantity.as_ref() == Some(&v.quantity))
            }) =>
            {
                "mean "
            }
            _ => "",
        };
        match &subject.name.quantity {
            Some(quantity) => Kind::Unknown.error(format!("no table has {aspect}{}", quantity.labels[0])),
            None => Kind::Ambiguous.error("the question does not say which variable it is about"),
        }
        .hint(what_there_is(self.world))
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

/// Keeps those that pass a test, unless there is no choice or none passes.
fn narrow<T>(items: &mut Vec<T>, passes: impl Fn(&T) -> bool) {
    if items.len() > 1 {
        let mut passed: Vec<bool> = items.iter().map(passes).collect();
        if passed.contains(&true) {
            passed.reverse();
            items.retain(|_| passed.pop().unwrap_or(false));
        }
    }
}
