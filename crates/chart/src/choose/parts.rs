//! Figures of a value for each part of the calendar.

use std::collections::HashSet;

use sonde_plan::Rows;
use sonde_series::calendar::{Cadence, Grain, Time};

use super::{Chooser, in_words};
use crate::Row;
use crate::figure::{Bar, Bars, Figure, Line, Timeline};
use crate::thinning::Thinning;

/// Past this, bars would be under two pixels wide, and a line is drawn.
const MOST_BARS: usize = 400;

impl Chooser<'_> {
    /// Bars for the parts of the calendar, or lines if those are too many. `chosen` are drawn to stand out.
    pub(super) fn over_time(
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
    pub(super) fn by_parts(&self, rows: &Rows, grain: Grain, least_squares: Option<bool>) -> Figure {
        let (asked, cyclic) = (&self.plan.sides[0], rows.grouping().cyclic);
        let all = self.rows(rows);
        let chosen = if asked.candidates() == rows && self.answer.len() < all.len() { self.answer } else { &[] };
        let name = format!("each {}", grain.noun());
        let mut figure = self.over_time(rows.title(), grain, cyclic, &[(name, all)], chosen);
        let Figure::Bars(bars) = &mut figure else { return figure };
        let (own, unit) = (&bars.groups[0].1, rows.unit());
        // A temperature has no zero to stand on.
        let is_temperature = unit.as_deref().is_some_and(|unit| ["°C", "°F", "K"].contains(&unit));
        if is_temperature && own.len() > 1 && !matches!(rows, Rows::Anomaly { .. } | Rows::Change { .. }) {
            let mean = own.iter().map(|bar| bar.value).sum::<f64>() / own.len() as f64;
            bars.base = Some((format!("mean of the bars, {}", in_words(mean, &unit)), mean));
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
            bars.trend = Some((format!("trend, {} per decade", in_words(per_decade, &unit)), [first, last]));
        }
        figure
    }
}
