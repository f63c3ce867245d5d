//! Figures of the readings themselves, with the answer marked on them.

use std::collections::BTreeMap;

use sonde_error::Result;
use sonde_plan::{Pattern, Rows, Series};
use sonde_series::calendar::Span;

use super::{Chooser, in_words};
use crate::figure::{Figure, Line, Timeline};
use crate::thinning::Thinning;

impl Chooser<'_> {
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

    pub(super) fn timeline(&self, rows: &Rows) -> Result<Figure> {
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
                let words = |value| format!("answer, {}", in_words(value, &unit));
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
}
