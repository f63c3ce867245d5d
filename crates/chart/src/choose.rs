//! Which figure suits a plan, and the data for it.

use std::collections::{BTreeMap, HashMap, HashSet};

use sonde_error::Result;
use sonde_plan::{Choice, Pattern, Plan, Relation, Rows, Series, number_in_words, quantity_in_words};
use sonde_series::calendar::{Cadence, Grain, Span, Time};

use crate::figure::{Bar, Bars, Figure, Line, Map, Ranking, Scatter, Timeline};
use crate::thinning::Thinning;
use crate::{Data, Row};

/// Past this, bars would be under two pixels wide, and a line is drawn.
const MOST_BARS: usize = 400;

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

    /// Bars for the parts of the calendar, or lines if those are too many. `chosen` are drawn to stand out.
    fn over_time(
        &self,
        axis: String,
        grain: Grain,
        cyclic: bool,
        sides: &[(String, Vec<Row>)],
        chosen: &[Row],
    ) -> Figure {
        let part = |row: &Row| row.starts.map(|time| if cyclic { grain.cyclic_floor(time) } else { grain.floor(time) });
        let values =
            |rows: &[Row]| -> Vec<(Time, f64)> { rows.iter().filter_map(|row| part(row).zip(row.value)).collect() };
        let mut starts: Vec<Time> = sides.iter().flat_map(|(_, rows)| values(rows)).map(|(time, _)| time).collect();
        starts.sort_unstable();
        starts.dedup();
        if let Some((&first, &last)) = starts.first().zip(starts.last()).filter(|_| !cyclic) {
            let next = |time: &Time| Some(grain.span(*time).end).filter(|next| *next <= last);
            starts = std::iter::successors(Some(first), next).take(MOST_BARS + 1).collect();
        }
        if !cyclic && starts.len() * sides.len() > MOST_BARS {
            let line = |(name, rows): &(String, Vec<Row>)| {
                let mut thinning = Thinning::default();
                values(rows).into_iter().for_each(|(time, value)| thinning.add(time, value, grain.longest()));
                Line { name: name.clone(), stretches: thinning.stretches() }
            };
            let chosen: HashSet<Time> = chosen.iter().filter_map(part).collect();
            let marks = values(&sides[0].1).into_iter().filter(|(time, _)| chosen.contains(time)).collect();
            return Figure::Timeline(Timeline {
                axis,
                lines: sides.iter().map(line).collect(),
                marks,
                ..Timeline::default()
            });
        }
        let bar = |(time, value): (Time, f64)| {
            let is_answer = chosen.iter().any(|row| part(row) == Some(time));
            Some(Bar { slot: starts.binary_search(&time).ok()?, value, is_answer })
        };
        let groups =
            sides.iter().map(|(name, rows)| (name.clone(), values(rows).into_iter().filter_map(bar).collect()));
        let southern = self.plan.southern;
        let label =
            |time: &Time| if cyclic { grain.cyclic_label(*time, southern) } else { grain.label(*time, southern) };
        let slots = starts.iter().map(label).collect();
        Figure::Bars(Bars { axis, part: grain.noun(), slots, groups: groups.collect(), base: None, trend: None })
    }

    /// `least_squares` is given when the question itself asks for a trend.
    fn by_parts(&self, rows: &Rows, grain: Grain, least_squares: Option<bool>) -> Figure {
        let (asked, cyclic) = (&self.plan.sides[0], rows.grouping().cyclic);
        let all = self.rows(rows);
        let chosen = if asked.candidates() == rows && self.answer.len() < all.len() { self.answer } else { &[] };
        let name = format!("each {}", grain.noun());
        let mut figure = self.over_time(rows.title(), grain, cyclic, &[(name, all)], chosen);
        let Figure::Bars(bars) = &mut figure else { return figure };
        let (own, unit) = (&bars.groups[0].1, rows.unit());
        let in_words = |value: f64| quantity_in_words(&number_in_words(value), unit.as_deref());
        // A temperature has no zero to stand on.
        let is_temperature = unit.as_deref().is_some_and(|unit| ["°C", "°F", "K"].contains(&unit));
        if is_temperature && own.len() > 1 && !matches!(rows, Rows::Anomaly { .. } | Rows::Change { .. }) {
            let mean = own.iter().map(|bar| bar.value).sum::<f64>() / own.len() as f64;
            bars.base = Some((format!("mean of the bars, {}", in_words(mean)), mean));
        }
        let is_yearly = matches!(grain, Grain::Year | Grain::YearFrom(_));
        if cyclic || own.len() < 3 || !is_yearly && least_squares.is_none() {
            return figure;
        }
        let fitted = Rows::Trend { of: Box::new(rows.clone().complete()), least_squares: false, per: Grain::Decade };
        let trend = self.rows(if least_squares.is_some() { asked } else { &fitted });
        if let Some(per_decade) = trend.first().and_then(|row| row.value) {
            let year = Cadence::Year.length() as f64;
            let slots_a_year =
                if grain.longest() as f64 > 2.0 * year { 0.1 } else { (year / grain.longest() as f64).round() };
            let slope = per_decade / 10.0 / slots_a_year;
            let mut heights: Vec<f64> = own.iter().map(|bar| bar.value - slope * bar.slot as f64).collect();
            heights.sort_by(f64::total_cmp);
            let middle = &heights[(heights.len() - 1) / 2..=heights.len() / 2];
            let central = if least_squares == Some(true) { &heights[..] } else { middle };
            let first = central.iter().sum::<f64>() / central.len() as f64;
            let last = first + slope * (bars.slots.len() - 1) as f64;
            bars.trend = Some((format!("trend, {} per decade", in_words(per_decade)), [first, last]));
        }
        figure
    }

    fn line(&self, series: &Series) -> Result<Line> {
        let single = series.clone().area_mean(true);
        let (conversion, mut thinning) = (single.conversion(), Thinning::default());
        self.data.readings(&single, &mut |readings| {
            for piece in readings.pieces() {
                for (at, value) in piece.values.iter().enumerate() {
                    let value = value * conversion.scale + conversion.offset;
                    thinning.add(piece.segment.time(at), value, piece.segment.cadence.length());
                }
            }
        })?;
        let is_mean = single.steps().any(|step| matches!(step, Series::AreaMean { .. }));
        let name = format!("{}{}{}", single.title(), single.place_words(), if is_mean { ", area mean" } else { "" });
        Ok(Line { name, stretches: thinning.stretches() })
    }

    fn timeline(&self, rows: &Rows) -> Result<Figure> {
        let series = rows.series().unfiltered();
        let unit = series.conversion().unit;
        let axis = unit.as_ref().map_or(series.title(), |unit| format!("{} ({unit})", series.title()));
        let mut timeline = Timeline { axis, lines: vec![self.line(&series)?], ..Timeline::default() };
        if let Some(Pattern::Break { source }) = rows.search().map(|search| &search.pattern)
            && source.conversion().unit == unit
        {
            timeline.lines.push(self.line(source)?);
        }
        let thresholds = rows.series().thresholds();
        timeline.levels.extend(thresholds.into_iter().map(|(threshold, words)| (words, threshold.value)));
        let found = match rows.episodes() {
            Some(episodes) => self.rows(&episodes),
            None if rows.is_dated() => self.answer.to_vec(),
            None => {
                let level = self.answer.first().and_then(|row| row.value).filter(|_| rows.is_a_level());
                let words = |value| format!("answer, {}", quantity_in_words(&number_in_words(value), unit.as_deref()));
                timeline.levels.extend(level.map(|value| (words(value), value)));
                Vec::new()
            }
        };
        if rows.is_a_level() {
            timeline.marks = found.iter().filter_map(|row| row.starts.zip(row.value)).collect();
            return Ok(Figure::Timeline(timeline));
        }
        let mut intervals: BTreeMap<&str, Vec<Span>> = BTreeMap::new();
        for row in &found {
            let name = if rows.search().is_some() && rows.grouping().per.is_none() { &row.label } else { "found" };
            let span = row.starts.zip(row.ends).map(|(starts, ends)| starts..ends);
            intervals.entry(name).or_default().extend(span);
        }
        let counted = |(name, spans): (&str, Vec<Span>)| (format!("{name} ({})", spans.len()), spans);
        timeline.intervals = intervals.into_iter().filter(|(_, spans)| !spans.is_empty()).map(counted).collect();
        Ok(Figure::Timeline(timeline))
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
