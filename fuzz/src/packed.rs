//! Packed bytes. Anyone can write a `sonde.readings` as text and pass it to any operator.

use std::sync::LazyLock;

use sonde_series::calendar::{Cadence, DAY, Grain, HOUR, Period, Utc};
use sonde_series::measures::{Measure, Measuring, Order, Per, RunReport, Statistic};
use sonde_series::operators::{self, AreaMean, Gather, Pairing, Percentile};
use sonde_series::packed::{Batch, Identity, Packing, Runs, Scale, Stored, Value, Window};
use sonde_series::shapes::{self, Direction, Event};
use sonde_series::{Comparison, Condition, Precision, Readings};

/// A few bytes can stand for millions of blank readings, which are slow to work on and show nothing new.
const MOST_READINGS: usize = 2000;

fn packing() -> Packing<'static> {
    Packing { scale: Scale::new(Some(Cadence::Day), 4), cadence: None, clock: &Utc, is_grid: false }
}

fn batches() -> impl Iterator<Item = Batch> {
    let cell = Identity { latitude: Some(46.9f64.to_bits()), longitude: Some(7.4f64.to_bits()), ..Identity::default() };
    let sensor = Identity { ids: vec![Some("7".into())], ..Identity::default() };
    [(cell, DAY, 60), (sensor.clone(), HOUR, 90), (sensor, 31 * DAY, 5)].into_iter().map(|(identity, step, count)| {
        let mut batch = Batch::new(1);
        for n in (0..count).filter(|n| n % 37 != 20).chain([3]) {
            let value = if n == 7 { Value::NULL } else { Value::new((n * n % 23) as f64) };
            batch.push(&identity, n * step, &[value], false);
        }
        batch
    })
}

fn windows(batch: &Batch) -> Vec<Stored> {
    let mut windows = Vec::new();
    batch.fragments(&packing(), &[(0, Precision::Single)], &(i64::MIN..i64::MAX), |fragment| {
        windows.push(fragment.stored)
    });
    windows
}

static SAMPLE: LazyLock<Stored> =
    LazyLock::new(|| batches().flat_map(|batch| windows(&batch)).next().expect("it has rows"));

fn sample() -> Readings<'static> {
    Readings::decode(&SAMPLE.readings).expect("it was just packed")
}

/// The first byte says what the others are taken for.
pub fn seeds() -> Vec<Vec<u8>> {
    let of_batch = |batch: Batch| {
        let parts = windows(&batch).into_iter().flat_map(|window| [(0, window.readings), (1, window.rest)]);
        parts.chain([(2, batch.encode())]).map(|(kind, bytes)| [vec![kind], bytes].concat())
    };
    batches().flat_map(of_batch).collect()
}

pub fn run(bytes: &[u8]) -> bool {
    match bytes {
        [0, readings @ ..] => {
            Readings::decode(readings).is_ok_and(|readings| readings.len() <= MOST_READINGS && operate(&readings))
        }
        [1, rest @ ..] => Runs::decode(&SAMPLE.readings, rest).is_ok_and(|runs| repack(&runs, rest)),
        [2, batch @ ..] => Batch::decode(batch).is_ok_and(|batch| {
            batch.variables() == 1 && {
                batch.touched(0).for_each(drop);
                windows(&batch).iter().all(|window| Readings::decode(&window.readings).is_ok())
            }
        }),
        _ => false,
    }
}

fn repack(runs: &Runs, rest: &[u8]) -> bool {
    if runs.repeated_instants() > MOST_READINGS {
        return false;
    }
    runs.for_each(|run| assert!(run.identity < runs.identities.len() && run.first <= run.instant(run.count - 1)));
    let mut window = Window::default();
    window.add(&SAMPLE.readings, rest).is_ok() && window.pack(&packing(), Precision::Single).is_some()
}

pub fn within(period: &Period) -> bool {
    let mut measuring = Measuring::new(Measure::MeanCount, Some(Per { grain: Grain::Month, cyclic: false }), false);
    let found = operators::during(&sample(), period)
        .and_then(|readings| measuring.add(&readings))
        .and_then(|()| measuring.finish(period));
    !period.to_string().is_empty() && found.is_ok()
}

fn operate(readings: &Readings) -> bool {
    let (other, above) = (sample(), Condition { comparison: Comparison::Above, threshold: 9.0 });
    let percentile =
        Percentile { fraction: 0.9, high: true, base: Period::Always, window_days: Some(5), bootstrap: false };
    let (mut area, mut gather) = (AreaMean::new(true, true), Gather::default());
    let made = [
        operators::during(readings, &Period::Weekdays(vec![1, 5])).ok(),
        operators::daily(readings, Statistic::Mean).ok().flatten(),
        Some(operators::keep(readings, above)),
        Some(operators::crossings(readings, above)),
        Some(operators::recode(readings, 2.0, 1.0, 0.0)),
        Some(operators::pair(readings, &other, Pairing::Minus)),
        Some(operators::pair(&other, readings, Pairing::Either)),
        Some(operators::amounts(readings, Some(&other), &(i64::MIN..i64::MAX), true)),
        Some(operators::beyond(readings, &percentile)),
        area.add(readings).and_then(|()| area.add(&other)).ok().and_then(|()| area.finish()),
        gather.add(readings).and_then(|()| gather.add(readings)).ok().and_then(|()| gather.finish()),
    ];
    made.iter().flatten().for_each(|made| drop(Readings::decode(&made.to_bytes())));

    let measures = [
        Measure::Summary(Statistic::Mean),
        Measure::Percentile(0.5),
        Measure::Duration,
        Measure::Top { order: Order::Latest, limit: Some(3) },
        Measure::Runs { shortest: DAY, report: RunReport::Each },
        Measure::BestWindows { length: 2 * DAY, statistic: Statistic::Mean, order: Order::Highest, limit: 2 },
        Measure::Span,
        Measure::GrowingSeason { threshold: 5.0, days: 6 },
    ];
    // One of each for an input, so that more inputs are tried.
    let turn = readings.len();
    for per in [None, Some(Per { grain: Grain::Month, cyclic: turn.is_multiple_of(3) })] {
        let mut measuring = Measuring::new(measures[turn % measures.len()], per, true);
        drop(measuring.add(readings).and_then(|()| measuring.finish(&Period::Always)));
    }
    let stages = ["rise", "fall"].map(|stage| stage.parse().expect("it is a stage"));
    drop(match turn % 11 {
        kind @ 0..5 => {
            Ok(shapes::events(readings, [Event::Spike, Event::Step, Event::Plateau, Event::Rise, Event::Outlier][kind]))
        }
        5 => shapes::sequences(readings, &stages, Some(Grain::Day), None),
        6 => shapes::departures(readings, &Period::Always, Direction::Either),
        7 => shapes::breaks(readings, &other),
        8 => shapes::similar(readings, &other, 0.1, 2, None),
        9 => shapes::cycles(readings, None),
        _ => shapes::report(readings, &Period::Always),
    });
    true
}
