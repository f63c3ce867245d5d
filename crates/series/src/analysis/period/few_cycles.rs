//! Whether a wave that the series holds only a few times is more than the series' own wandering.
//!
//! The series is averaged down to a few points a cycle, so that only noise near the wave's frequency is left. A line
//! with first-order autoregressive noise, which covers white noise and random walks alike, is then fitted with and
//! without the wave.

use std::f64::consts::TAU;

use statrs::distribution::{ContinuousCDF, FisherSnedecor};

use crate::analysis::numbers::autocorrelation;

const POINTS_PER_CYCLE: f64 = 12.0;
const HARMONICS: usize = 5;
/// Residuals that keep more than this of the one before are no first-order noise.
const SMOOTH: f64 = 0.3;

pub(super) struct Fit {
    /// That noise would fit as well.
    pub p_value: f64,
    pub cycles: f64,
    /// Of `cycles`.
    pub standard_error: f64,
}

/// The best wave with about so many cycles, beside a sine with `known` cycles. It is a sine too, unless it may have
/// `any_shape`. `None` if there are too few readings to tell.
pub(super) fn fit(values: &[f64], cycles: f64, known: Option<f64>, any_shape: bool) -> Option<Fit> {
    let width = ((values.len() as f64 / cycles / POINTS_PER_CYCLE).round() as usize).max(1);
    let mut background = Background::new(values, width);
    if let Some(known) = known {
        background.regression = background.with_wave(known, 1);
    }
    let most = if any_shape { HARMONICS } else { 1 };
    let fits = (1..=most).filter_map(|harmonics| background.fit(cycles, harmonics));
    let best = fits.min_by(|a, b| a.p_value.total_cmp(&b.p_value))?;
    Some(Fit { p_value: best.p_value * most as f64, ..best })
}

/// The fit without a wave.
struct Background {
    /// The share of the series that lies before each row.
    phases: Vec<f64>,
    regression: Regression,
}

impl Background {
    fn new(values: &[f64], width: usize) -> Background {
        let means: Vec<f64> = values.chunks_exact(width).map(mean).collect();
        let rows: Vec<usize> = (1..means.len()).filter(|at| !(means[at - 1] + means[*at]).is_nan()).collect();
        let column = |value: &dyn Fn(usize) -> f64| rows.iter().map(|at| value(*at)).collect::<Vec<_>>();
        let phases = column(&|at| (at * width) as f64 / values.len() as f64);
        let mut regression = Regression { basis: Vec::new(), residuals: column(&|at| means[at]) };
        regression.add(column(&|_| 1.0));
        regression.add(phases.clone());
        regression.add(column(&|at| means[at - 1]));
        Background { phases, regression }
    }

    fn with_wave(&self, cycles: f64, harmonics: usize) -> Regression {
        let mut regression = self.regression.clone();
        (1..=harmonics).for_each(|number| self.add_sine(&mut regression, number as f64 * cycles));
        regression
    }

    fn add_sine(&self, regression: &mut Regression, cycles: f64) {
        let (sines, cosines) = self.phases.iter().map(|phase| (TAU * cycles * phase).sin_cos()).unzip();
        regression.add(sines);
        regression.add(cosines);
    }

    /// What a sine or cosine of a nearby frequency explains of what a wave leaves. The quieter side counts, since
    /// the other may hold a harmonic or the fundamental.
    fn noise_beside(&self, wave: &Regression, cycles: f64) -> f64 {
        let on_side = |side: f64| {
            let mut wider = wave.clone();
            [0.75, 1.5].into_iter().for_each(|offset| self.add_sine(&mut wider, cycles + side * offset));
            (wave.squares() - wider.squares()) / (wider.basis.len() - wave.basis.len()).max(1) as f64
        };
        on_side(-1.0).min(on_side(1.0))
    }

    fn fit(&self, near: f64, harmonics: usize) -> Option<Fit> {
        let squares = |cycles: f64| self.with_wave(cycles, harmonics).squares();
        // Newton's method, on a parabola through three ever closer points.
        let (mut cycles, mut curvature) = (near, 0.0);
        for reach in [0.1, 0.05, 0.01] {
            let [below, at, above] = [cycles - reach, cycles, cycles + reach].map(squares);
            curvature = ((below - 2.0 * at + above) / (reach * reach)).max(f64::MIN_POSITIVE);
            cycles -= ((above - below) / (2.0 * reach) / curvature).clamp(-0.1, 0.1);
        }
        let wave = self.with_wave(cycles, harmonics);
        // The frequency was fitted too.
        let added = (wave.basis.len() + 1 - self.regression.basis.len()) as f64;
        let left = self.phases.len() as f64 - wave.basis.len() as f64 - 1.0;
        let without = self.regression.squares();
        // Smooth noise stays correlated after one step of autoregression, and is then stronger at this frequency.
        let persistence = autocorrelation(&wave.residuals, 1).clamp(0.0, 0.9);
        let gain = 1.0 + persistence * (persistence - 2.0 * (TAU / POINTS_PER_CYCLE).cos());
        let noise = wave.squares().max(without * 1e-12) / left * ((1.0 - persistence * persistence) / gain).max(1.0);
        // The smoothest noise is stronger still. The frequencies beside this one show it, but with few degrees of freedom.
        let beside = (persistence > SMOOTH).then(|| self.noise_beside(&wave, cycles));
        let (noise, left) =
            beside.filter(|beside| *beside > 2.0 * noise).map_or((noise, left), |beside| (beside, left.min(8.0)));
        let ratio = Some((without - wave.squares()) / added / noise).filter(|ratio| *ratio > 0.0)?;
        let p_value = FisherSnedecor::new(added, left).ok()?.sf(ratio);
        Some(Fit { p_value, cycles, standard_error: (2.0 * noise / curvature).sqrt() })
    }
}

fn mean(values: &[f64]) -> f64 {
    let present = values.iter().filter(|value| !value.is_nan());
    let (count, sum) = present.fold((0.0, 0.0), |(count, sum), value| (count + 1.0, sum + value));
    sum / count
}

/// Least squares, a column at a time, by Gram-Schmidt.
#[derive(Clone)]
struct Regression {
    basis: Vec<Vec<f64>>,
    residuals: Vec<f64>,
}

impl Regression {
    /// A column that the earlier ones already span is left out.
    fn add(&mut self, mut column: Vec<f64>) {
        self.basis.iter().for_each(|unit| project_out(&mut column, unit));
        let norm = dot(&column, &column).sqrt();
        if norm > 1e-6 {
            column.iter_mut().for_each(|value| *value /= norm);
            project_out(&mut self.residuals, &column);
            self.basis.push(column);
        }
    }

    fn squares(&self) -> f64 {
        dot(&self.residuals, &self.residuals)
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn project_out(values: &mut [f64], unit: &[f64]) {
    let share = dot(values, unit);
    values.iter_mut().zip(unit).for_each(|(value, unit)| *value -= share * unit);
}
