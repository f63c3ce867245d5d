//! Which figure suits a plan, and the data for it.

mod parts;
mod timeline;

use std::collections::HashMap;

use sonde_error::Result;
use sonde_plan::{Choice, Plan, Relation, Rows, number_in_words, quantity_in_words};
use sonde_series::calendar::{Cadence, Grain};

use crate::figure::{Figure, Map, Ranking, Scatter};
use crate::{Data, Row};

struct Chooser<'a> {
    plan: &'a Plan,
    answer: &'a [Row],
    data: &'a dyn Data,
}

pub fn figure(plan: &Plan, answer: &[Row], data: &dyn Data) -> Result<Figure> {
    let chooser = Chooser { plan, answer, data };
    match &plan.sides[..] {
        [only] => chooser.single(only),
        _ => Ok(chooser.compared()),
    }
}

fn in_words(value: f64, unit: &Option<String>) -> String {
    quantity_in_words(&number_in_words(value), unit.as_deref())
}

fn ranking(axis: String, rows: &[Row]) -> Figure {
    let rows = rows.iter().filter_map(|row| Some((row.label.clone(), row.value?))).collect();
    Figure::Ranking(Ranking { axis, rows })
}

/// The parts of the calendar that some rows are for, if they are for parts alone.
fn parts(rows: &Rows) -> Option<Grain> {
    rows.grouping().per.filter(|_| !rows.grouping().each_series && !rows.candidates().is_list())
}

impl Chooser<'_> {
    fn rows(&self, rows: &Rows) -> Vec<Row> {
        match &self.plan.sides[..] {
            [only] if only == rows => self.answer.to_vec(),
            _ => self.data.rows(&self.plan.of(rows.clone())),
        }
    }

    fn single(&self, rows: &Rows) -> Result<Figure> {
        let (by, candidates) = (rows.grouping(), rows.candidates());
        match rows {
            _ if by.each_series && by.per.is_some() => Ok(ranking(rows.title(), self.answer)),
            _ if by.each_series && self.answer.len() > 1 && self.answer.iter().all(|row| row.position.is_some()) => {
                self.map(rows, self.answer)
            }
            _ if candidates.grouping().each_series => match self.rows(candidates) {
                all if all.len() > 1 && all.iter().all(|row| row.position.is_some()) => self.map(candidates, &all),
                all => Ok(ranking(rows.title(), if self.answer.len() > 1 { self.answer } else { &all })),
            },
            _ if rows.is_timeless() => Ok(ranking(rows.title(), self.answer)),
            Rows::Trend { of, least_squares, .. } if let Some(grain) = parts(of) => {
                Ok(self.by_parts(of, grain, Some(*least_squares)))
            }
            Rows::Correlation { of, with, .. } if by.per.is_none() => Ok(self.scatter(of, with)),
            _ if let Some(grain) = parts(candidates) => Ok(self.by_parts(candidates, grain, None)),
            Rows::Aggregate { of, .. } if let Some(grain) = parts(of.candidates()) => {
                Ok(self.by_parts(of.candidates(), grain, None))
            }
            _ => self.timeline(rows),
        }
    }

    fn compared(&self) -> Figure {
        let first = &self.plan.sides[0];
        let is_alike = |side: &Rows| side.unit() == first.unit();
        let axis = if self.plan.sides.iter().all(|side| side.title() == first.title()) {
            first.title()
        } else {
            first.unit().filter(|_| self.plan.sides.iter().all(is_alike)).unwrap_or("value".into())
        };
        let sides: Vec<(String, Vec<Row>)> =
            self.plan.named_sides().map(|(name, side)| (name, self.rows(side))).collect();
        if let Some(grain) = parts(first).filter(|grain| self.plan.sides.iter().all(|side| parts(side) == Some(*grain)))
        {
            // The months of two years stand side by side.
            let is_within_a_year = |side: &Rows| {
                let hull = side.series().period().hull();
                hull.end - hull.start <= Grain::Year.longest()
            };
            let are_paired = [Grain::Month, Grain::Quarter, Grain::Season].contains(&grain)
                && self.plan.sides.iter().all(is_within_a_year);
            return self.over_time(axis, grain, first.grouping().cyclic || are_paired, &sides, &[]);
        }
        let named = |(name, rows): &(String, Vec<Row>)| {
            let suffix = if self.plan.sides.iter().all(is_alike) { None } else { Some(name) }
                .and_then(|name| self.plan.named_sides().find(|(own, _)| own == name)?.1.unit());
            let label = suffix.map_or(name.clone(), |unit| format!("{name} ({unit})"));
            rows.iter().map(|row| Row { label: label.clone(), ..row.clone() }).collect::<Vec<_>>()
        };
        match self.plan.relation {
            Relation::Ranked { limit: None, .. } => ranking(axis, self.answer),
            _ => ranking(axis, &sides.iter().flat_map(named).collect::<Vec<_>>()),
        }
    }

    fn scatter(&self, of: &Rows, with: &Rows) -> Figure {
        let is_subdaily = of.series().cadence().is_some_and(Cadence::is_subdaily);
        let grain = of.grouping().per.or((!is_subdaily).then_some(Grain::Day));
        let key = |row: &Row| {
            let time = row.starts.filter(|_| of.says_when()).map(|time| grain.map_or(time, |grain| grain.floor(time)));
            (time, of.grouping().each_series.then(|| row.label.clone()))
        };
        let others: HashMap<_, f64> = self.rows(with).iter().filter_map(|row| Some((key(row), row.value?))).collect();
        let points = self.rows(of).iter().filter_map(|row| Some([row.value?, *others.get(&key(row))?])).collect();
        let axis = |rows: &Rows| {
            let name = format!("{}{}", rows.series().title(), rows.series().place_words());
            if rows.is_dated() {
                rows.unit().map_or(name.clone(), |unit| format!("{name} ({unit})"))
            } else {
                rows.title()
            }
        };
        Figure::Scatter(Scatter { axes: [axis(of), axis(with)], points })
    }

    fn map(&self, rows: &Rows, found: &[Row]) -> Result<Figure> {
        // A cell's label is its coordinates.
        let name = |row: &Row| Some(row.label.clone()).filter(|label| !label.contains('°'));
        let cells = found.iter().filter_map(|row| Some((row.position?, row.value?, name(row)))).collect();
        let outline = match &rows.series().pick().choice {
            Choice::Place(place) => Some((place.name.clone(), self.data.outline(&place.area)?)),
            _ => None,
        };
        let outline = outline.filter(|(_, rings)| !rings.is_empty());
        Ok(Figure::Map(Map { legend: rows.title(), cells, outline }))
    }
}
