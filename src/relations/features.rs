use std::collections::VecDeque;

use sonde_error::Result;
use sonde_series::calendar::{Grain, overlap};
use sonde_series::features::Features;
use sonde_series::measures::Statistic;
use sonde_series::{Origin, Readings};

use super::search::{Reading, Search, origin_columns};
use crate::pg::datum::{self, Made};
use crate::pg::fdw::Rows;

const SCALES: [Grain; 3] = [Grain::Year, Grain::Month, Grain::Day];

struct Row {
    names: [Made; 2],
    origin: Origin<'static>,
    scale: Grain,
    features: Features,
}

pub(super) struct FeatureRows {
    search: Search,
    scales: Vec<Grain>,
    reading: Option<Reading>,
    /// For each scale, the row that later windows may still add to.
    open: [Option<Row>; SCALES.len()],
    ready: VecDeque<Row>,
}

impl FeatureRows {
    pub fn new(search: Search) -> Self {
        let is_wanted =
            |scale: &Grain| search.scales.as_ref().is_none_or(|names| names.iter().any(|name| name == scale.noun()));
        FeatureRows {
            scales: SCALES.into_iter().filter(is_wanted).collect(),
            search,
            reading: None,
            open: Default::default(),
            ready: VecDeque::new(),
        }
    }

    /// Reads one more window, and says whether there may be others.
    fn advance(&mut self) -> Result<bool> {
        let Some((names, window)) =
            self.reading.as_mut().and_then(|reading| Some((reading.names, reading.reader.next()?)))
        else {
            self.ready.extend(self.open.iter_mut().filter_map(Option::take));
            self.reading =
                self.scales.first().map(|coarsest| self.search.next_variable(Some(*coarsest))).transpose()?.flatten();
            return Ok(self.reading.is_some());
        };
        let readings = Readings::decode(window.readings.bytes())?;
        let cadence = readings.segments()[0].cadence;
        // A scale has rows only where it is coarser than the sampling.
        let scales =
            self.scales.iter().zip(&mut self.open).filter(|(scale, _)| cadence.length() * 3 / 2 < scale.longest());
        for (&scale, open) in scales {
            for (span, piece) in
                readings.pieces_by(scale).filter(|(span, _)| !overlap(span, &self.search.times).is_empty())
            {
                self.ready.extend(open.take_if(|row| row.origin.key != window.key || row.features.span != span));
                let start = || Row {
                    names,
                    origin: readings.origin.to_static(),
                    scale,
                    features: Features::new(scale, span, readings.precision),
                };
                open.get_or_insert_with(start).features.add(piece);
            }
        }
        Ok(true)
    }
}

impl Rows for FeatureRows {
    fn next(&mut self, wanted: &[usize], row: &mut [Made]) -> Result<bool> {
        while self.ready.is_empty() && self.advance()? {}
        let Some(Row { names, origin, scale, features }) = self.ready.pop_front() else { return Ok(false) };
        row[..3].copy_from_slice(&[names[0], names[1], datum::long(origin.key)]);
        row[3..6].copy_from_slice(&origin_columns(&origin));
        let statistic = |statistic| features.get(statistic).and_then(datum::double);
        for &column in wanted.iter().filter(|column| **column >= 6) {
            row[column] = match column - 6 {
                0 => datum::text(scale.noun()),
                1 => datum::long(features.span.start),
                2 => datum::long(features.span.end),
                3 => datum::long(features.count() as i64),
                4 => statistic(Statistic::Min),
                5 => statistic(Statistic::Max),
                6 => statistic(Statistic::Mean),
                7 => statistic(Statistic::Stddev),
                8 => features.slope().and_then(datum::double),
                _ => datum::text(features.sax()),
            };
        }
        Ok(true)
    }

    fn describe(&self) -> String {
        self.search.describe()
    }
}
