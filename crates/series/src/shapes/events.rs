//! The kinds of event, and the search for each over the whole of a series.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Figures, Shape, Trace, Usual, levels, outliers, swings};
use crate::Readings;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Spike,
    Valley,
    /// Either way.
    Step,
    StepUp,
    StepDown,
    Plateau,
    LowPlateau,
    Stable,
    Rise,
    Fall,
    /// Far from the local trend, either way.
    Outlier,
}

impl Event {
    pub fn name(self) -> &'static str {
        match self {
            Event::Spike => "spike",
            Event::Valley => "valley",
            Event::Step => "step",
            Event::StepUp => "step up",
            Event::StepDown => "step down",
            Event::Plateau => "plateau",
            Event::LowPlateau => "low plateau",
            Event::Stable => "stable period",
            Event::Rise => "rise",
            Event::Fall => "fall",
            Event::Outlier => "outlier",
        }
    }
}

/// All events of a kind, in time order.
pub fn events(readings: &Readings, event: Event) -> Vec<Shape> {
    let trace = Trace::of(readings);
    let mut found = match event {
        Event::Outlier => outliers::Cleaned::of(&trace).outliers,
        Event::Step => [Event::StepUp, Event::StepDown].map(|event| find(&trace, event)).concat(),
        _ => find(&trace, event),
    };
    found.sort_by_key(|shape| shape.when);
    found
}

/// A shape within some values. Its size is how far it goes up.
pub(super) struct Sighting {
    pub range: Range<usize>,
    pub size: f64,
    pub level: f64,
    /// The readings that it takes to go that far.
    pub onset: usize,
}

fn find(trace: &Trace, event: Event) -> Vec<Shape> {
    let sign =
        if matches!(event, Event::Valley | Event::StepDown | Event::LowPlateau | Event::Fall) { -1.0 } else { 1.0 };
    let values: Vec<f64> = trace.values.iter().map(|value| sign * value).collect();
    let usual = Usual::of(&values);
    let mut found = Vec::new();
    for stretch in trace.stretches() {
        let values = &values[stretch.clone()];
        let sightings = match event {
            Event::Spike | Event::Valley => swings::spikes(values, &usual),
            Event::Rise | Event::Fall => swings::rises(values, &usual),
            Event::Plateau | Event::LowPlateau => levels::plateaus(values, &usual),
            Event::Stable => levels::stable_periods(values, &usual),
            _ => levels::steps(values, &usual),
        };
        found.extend(sightings.into_iter().map(|Sighting { range, size, level, onset }| {
            let range = stretch.start + range.start..stretch.start + range.end;
            let figures = Figures {
                size,
                level: trace.centre + sign * level,
                speed: size / trace.days(onset.max(1) as f64),
                roughness: trace.sums(range.clone()).line().deviation,
                strength: if event == Event::Stable { range.len() as f64 } else { size / usual.range },
                ..Figures::default()
            };
            trace.shape(event.name(), range, figures)
        }));
    }
    found
}
