use std::f64::consts::TAU;

use sonde_series::analysis::detect_period;

use super::*;

/// By phase, from 0 to 1.
const SHAPES: [fn(f64) -> f64; 6] = [
    |phase| (TAU * phase).sin(),
    |phase| if phase < 0.5 { 1.0 } else { -1.0 },
    |phase| 2.0 * phase - 1.0,
    |phase| 4.0 * (phase - 0.5).abs() - 1.0,
    |phase| if phase < 0.08 { 4.0 } else { 0.0 },
    // The second harmonic is the stronger.
    |phase| 0.7 * (TAU * phase).sin() + (2.0 * TAU * phase + 1.0).sin(),
];

fn wave(shape: fn(f64) -> f64, period: f64, length: usize, noisiness: f64, seed: u64) -> Vec<f64> {
    let reading = |(at, noise): (f64, f64)| shape((at + 0.25) % period / period) + noisiness * noise;
    present(&noise(seed, length)).into_iter().map(reading).collect()
}

fn period(values: &[f64]) -> Option<f64> {
    detect_period(values).map(|cycle| cycle.period)
}

/// The first lag at which the series differs from itself about as little as at any, by comparing every pair.
fn first_repeat(values: &[f64]) -> usize {
    let difference = |lag: usize| {
        let steps = centred(&values.iter().zip(&values[lag..]).map(|(a, b)| b - a).collect::<Vec<_>>());
        dot(&steps, &steps) / steps.len() as f64
    };
    let differences: Vec<f64> = (0..values.len() / 2).map(difference).collect();
    let least = differences[2..].iter().copied().fold(f64::INFINITY, f64::min);
    (2..).find(|lag| differences[*lag] <= 2.0 * least).unwrap()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn it_is_the_first_lag_at_which_the_series_repeats(shape in 0..SHAPES.len(), length in 8..80usize, cycles in 6.0..30.0, slope in -0.1..0.1, seed: u64) {
        let clean = wave(SHAPES[shape], length as f64, (cycles * length as f64) as usize, 0.01, seed);
        let values: Vec<f64> = present(&clean).iter().map(|(x, y)| y + slope * x).collect();
        prop_assert_eq!(period(&values), Some(first_repeat(&values) as f64));
    }

    #[test]
    fn it_does_not_depend_on_the_unit(shape in 0..SHAPES.len(), length in 10.0..60.0, seed: u64, unit in change_of_unit()) {
        let values = wave(SHAPES[shape], length, 700, 0.2, seed);
        let (plain, moved) = (detect_period(&values).unwrap(), detect_period(&converted(&values, unit)).unwrap());
        assert_near(plain.period, length, 0.02);
        assert_near(moved.period, plain.period, 1e-5);
        assert_near(moved.strength, plain.strength, 1e-5);
    }
}

#[test]
fn a_few_cycles_show_through_a_walk_and_a_sub_cycle() {
    for seed in 0..50 {
        let (length, walk) = (60.0 + seed as f64, centred(&persistent(seed, 400, 1.0)));
        let spread = (dot(&walk, &walk) / 400.0).sqrt();
        let reading = |(x, y): (f64, f64)| y / spread + 4.0 * (TAU * x / length).sin() + 1.5 * (TAU * x / 17.0).sin();
        assert_near(period(&present(&walk).into_iter().map(reading).collect::<Vec<_>>()).unwrap(), length, 0.03);
    }
}

#[test]
fn a_fraction_is_kept_only_if_the_data_shows_it() {
    let mut years = wave(SHAPES[0], 365.25, 36_525, 0.3, 1);
    years[9000..10_000].fill(f64::NAN);
    years.iter_mut().step_by(11).for_each(|value| *value = f64::NAN);
    assert_near(period(&years).unwrap(), 365.25, 1e-4);
    assert_eq!(period(&years[..1500]), Some(365.0));
    assert_near(period(&wave(SHAPES[0], 2.5, 200, 0.1, 1)).unwrap(), 2.5, 1e-3);
}

#[test]
fn strength_is_the_share_of_the_variance_that_repeats() {
    for noisiness in [0.0, 0.7, 3.0] {
        let cycle = detect_period(&wave(SHAPES[0], 50.0, 20_000, noisiness, 1)).unwrap();
        assert_eq!(cycle.period, 50.0);
        assert_near(cycle.strength, 0.5 / (0.5 + noisiness * noisiness), 0.03);
    }
}

#[test]
fn sparse_pulses_repeat_but_two_outliers_do_not() {
    let pulses = |places: &[usize]| {
        let mut values = noise(1, 3000);
        places.iter().for_each(|at| values[*at] += 40.0);
        period(&values)
    };
    assert_eq!(pulses(&(100..3000).step_by(400).collect::<Vec<_>>()), Some(400.0));
    assert_eq!(pulses(&[100, 500]), None);
}

#[test]
fn noise_seldom_has_a_cycle() {
    for share in [0.0, 0.9, 1.0] {
        let found = (0..600).filter_map(|seed| period(&persistent(seed, 20 + 3 * seed as usize, share))).count();
        assert!(found <= 9, "{found} of 600 at a persistence of {share}");
    }
}

#[test]
fn the_humps_that_a_moving_average_leaves_are_seldom_a_cycle() {
    let smoothed = |values: Vec<f64>| values.windows(10).map(mean).collect::<Vec<_>>();
    let found = (0..100).filter_map(|seed| period(&smoothed(smoothed(noise(seed, 1000))))).count();
    assert!(found <= 4, "{found} of 100");
}

#[test]
fn a_trend_or_a_step_has_none() {
    let curves: [fn(f64) -> f64; 5] =
        [|_| 0.1, |x| 1e9 + 0.1 * x, |x| x * x, |x| (x / 50.0).exp(), |x| f64::from(x > 140.0)];
    for curve in curves {
        for length in [0, 1, 7, 8, 30, 300, 3000] {
            assert_eq!(period(&(0..length).map(f64::from).map(curve).collect::<Vec<_>>()), None, "{length}");
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..config() })]

    #[test]
    fn any_short_series_has_none_or_one_that_fits(values in prop::collection::vec(prop::sample::select(vec![0.0, 1.0, -3.0, f64::NAN]), 0..12), copies in 1..8usize) {
        let values = values.repeat(copies);
        let fits = |period: f64| (2.0..values.len() as f64 / 1.4).contains(&period);
        prop_assert!(detect_period(&values).is_none_or(|cycle| fits(cycle.period) && cycle.strength > 0.0 && cycle.strength <= 1.0));
    }
}
