//! The spectrum and the autocorrelation of a series whose persistence has been taken out, and their peaks.

use std::f64::consts::{LN_2, TAU};

use realfft::RealFftPlanner;
use realfft::num_complex::Complex32;

use super::{FALSE_ALARMS, FEWEST_CYCLES, FUNDAMENTAL_POWER, MANY_CYCLES, allowed_chance};
use crate::analysis::numbers::{autocorrelation, fft_length, median};
use crate::{interrupt, order};

/// A peak of the spectrum.
pub(super) struct Line {
    /// How often it repeats within the series.
    pub cycles: f64,
    /// In the series as it was given, with its persistence.
    pub power: f64,
    /// How far `cycles` may be off.
    pub doubt: f64,
    /// It stands out from chance with much to spare.
    pub is_certain: bool,
}

/// The bins on each side of a line that give its noise level.
const NEIGHBOURS: usize = 96;
/// The bins on each side that a line itself covers under the taper.
const LOBE: usize = 4;
/// Under this share of the highest power, a peak may be the rounding of single precision.
const ROUNDING: f32 = 1e-10;

/// Times the noise. The humps that smoothing leaves in a spectrum stay below this.
const CERTAIN: f64 = 100.0;

/// Even noise seldom has a side whose upper quartile implies so many times its median.
const UNEVEN: f64 = 1.6;

pub(super) struct Spectrum {
    length: usize,
    /// The correlation of neighbouring readings, which was filtered out.
    persistence: f64,
    /// Under a Hann taper, with about two bins for each cycle.
    power: Vec<f32>,
    /// By lag, not divided by the overlap.
    covariance: Vec<f32>,
}

impl Spectrum {
    /// The values have no trend, and a variance of 1.
    pub fn new(values: &[f64]) -> Spectrum {
        let persistence = autocorrelation(values, 1).max(0.0);
        let size = 2 * fft_length(values.len());
        let mut signal = innovations(values, persistence, size);
        let fft = RealFftPlanner::<f32>::new().plan_fft_forward(size);
        let (mut bins, mut scratch) = (fft.make_output_vec(), fft.make_scratch_vec());
        let mut transform = |signal: &mut [f32], bins: &mut [Complex32]| {
            interrupt::check();
            fft.process_with_scratch(signal, bins, &mut scratch).expect("the buffers fit the plan");
        };
        transform(&mut signal, &mut bins);
        let power = tapered_power(&bins);
        // Planning costs more than transforming. Power is real and symmetric, so the same plan also inverts it.
        signal
            .iter_mut()
            .zip(bins.iter().chain(bins.iter().rev().skip(1)))
            .for_each(|(power, bin)| *power = bin.norm_sqr());
        transform(&mut signal, &mut bins);
        signal.clear();
        signal.extend(bins[..values.len()].iter().map(|bin| bin.re));
        Spectrum { length: values.len(), persistence, power, covariance: signal }
    }

    fn bins_per_cycle(&self) -> f64 {
        2.0 * (self.power.len() - 1) as f64 / self.length as f64
    }

    /// The spectrum is mirrored at its upper end.
    fn at(&self, bin: usize) -> f64 {
        self.power[bin.min(2 * (self.power.len() - 1) - bin)].into()
    }

    fn is_peak(&self, bin: usize) -> bool {
        self.at(bin) > self.at(bin - 1) && self.at(bin) >= self.at(bin + 1)
    }

    /// What the filter did to the power at a frequency.
    fn gain(&self, cycles: f64) -> f64 {
        1.0 + self.persistence * (self.persistence - 2.0 * (TAU * cycles / self.length as f64).cos())
    }

    /// The logarithm of a tapered line is close to a parabola, whose top lies between the bins.
    fn line(&self, bin: usize, noise: f64) -> Line {
        let [before, top, after] = [bin - 1, bin, bin + 1].map(|bin| self.at(bin).max(f64::MIN_POSITIVE).ln());
        let shift = 0.5 * (before - after) / (before - 2.0 * top + after);
        let cycles = (bin as f64 + shift) / self.bins_per_cycle();
        let power = (top - 0.25 * (before - after) * shift).exp();
        // Three standard errors, the error of interpolation, and what leaks from the trend and the harmonics.
        let doubt = 1.8 * (noise / power).sqrt() + 0.003 + 0.3 / cycles.powi(2);
        Line { cycles, power: power / self.gain(cycles), doubt, is_certain: power > CERTAIN * noise }
    }

    /// The peaks that stand above their neighbours by more than chance allows.
    pub fn lines(&self) -> Vec<Line> {
        let first = (0.5 * MANY_CYCLES * self.bins_per_cycle()) as usize;
        let floor = ROUNDING * self.power.iter().copied().fold(0.0, f32::max);
        let mut lines = Vec::new();
        for (block, powers) in self.power.chunks(NEIGHBOURS).enumerate() {
            interrupt::check();
            let start = block * NEIGHBOURS;
            // A line is many times the median, so most of a block of noise needs no closer look.
            let top = powers.iter().copied().fold(0.0, f32::max);
            let far_below = powers.iter().filter(|power| **power < top / 12.0).count();
            if block > 0 && powers.len() == NEIGHBOURS && far_below < NEIGHBOURS / 2 {
                continue;
            }
            let least = if block == 0 { floor } else { floor.max(top / 12.0) };
            let high = (start.max(first)..start + powers.len()).filter(|bin| self.power[*bin] > least);
            lines.extend(high.filter(|bin| self.is_peak(*bin)).filter_map(|bin| self.judged(bin)));
        }
        lines
    }

    fn judged(&self, bin: usize) -> Option<Line> {
        let reach = NEIGHBOURS.min(bin * 3 / 4);
        let sides = [bin - reach..bin - LOBE, bin + LOBE + 1..(bin + reach + 1).min(self.power.len())];
        let neighbours = || sides.iter().cloned().flatten().map(|bin| f64::from(self.power[bin]));
        let count = neighbours().count();
        // Padding, the taper and the median each halve the number of independent bins.
        let independent = count as f64 / 8.0 + 1.0;
        let chance = allowed_chance(bin as f64 / self.bins_per_cycle(), self.length as f64);
        let highest_median = self.at(bin) * LN_2 / (independent * (chance.powf(-independent.recip()) - 1.0));
        if neighbours().filter(|power| *power < highest_median).count() <= count / 2 {
            return None;
        }
        // The shoulder of a higher peak, or the edge of a band of noise, is low on one side only.
        let is_clear = |side: &std::ops::Range<usize>| {
            2 * side.clone().filter(|other| 8.0 * self.at(*other) < self.at(bin)).count() >= side.len()
        };
        sides.iter().all(is_clear).then_some(())?;
        let usual = median(&mut neighbours().collect::<Vec<_>>());
        // Smoothing leaves humps and hollows. The hollows drag the median down, so a line must also clear the humps,
        // whose tops are about twice their upper quartile.
        let hump = sides.iter().map(|side| self.implied_median(side.clone())).fold(0.0, f64::max);
        (hump < UNEVEN * usual || 2.0 * hump < highest_median).then(|| self.line(bin, usual / LN_2))
    }

    /// The median that even noise would have, if its upper quartile were that of these bins.
    fn implied_median(&self, bins: std::ops::Range<usize>) -> f64 {
        let mut powers: Vec<f64> = bins.map(|bin| self.at(bin)).collect();
        let quartile = 0.75 * powers.len() as f64;
        if powers.is_empty() { 0.0 } else { order::neighbours(&mut powers, quartile).0 / 2.0 }
    }

    /// The peaks with few cycles, strongest first. Their noise is not known yet.
    pub fn slow_peaks(&self) -> Vec<Line> {
        let last = ((MANY_CYCLES * self.bins_per_cycle()) as usize).min(self.power.len() - 1);
        let peaks = (2..=last).filter(|bin| self.is_peak(*bin)).map(|bin| self.line(bin, f64::INFINITY));
        // A curved trend leaks faint peaks. This is the power of a wave with 1% of the series' spread.
        let faintest = 0.5e-4 * (self.length as f64).powi(2);
        let mut peaks: Vec<Line> =
            peaks.filter(|line| line.cycles >= FEWEST_CYCLES - 0.2 && line.power > faintest).collect();
        peaks.sort_by(|a, b| b.power.total_cmp(&a.power));
        peaks
    }

    fn correlation(&self, lag: usize) -> f64 {
        f64::from(self.covariance[lag] / self.covariance[0])
    }

    /// The lag at which a sharp pattern, such as a train of pulses, repeats. Its power is spread over so many
    /// harmonics that none need stand out. It must be seen twice: any two outliers are some lag apart.
    pub fn repeat(&self) -> Option<usize> {
        let length = self.length as f64;
        // Two independent lags must both pass, so each needs only the root of the chance.
        let errors = (length / FALSE_ALARMS).ln().sqrt() + 1.0;
        let mut repeats = Vec::new();
        let (mut squares, mut between) = (0.0, 0.0);
        for lag in 2..self.length / 2 {
            if lag % 2 == 0 {
                squares += self.correlation(lag / 2).powi(2);
            }
            // What the filter left of a slow wandering also raises the lags between the two repeats.
            between += self.correlation(2 * lag - 2) + self.correlation(2 * lag - 1) - self.correlation(lag);
            let usual = (between / (lag - 1) as f64).max(0.0);
            let once = self.correlation(lag) - usual;
            // Bartlett's variance of an autocorrelation, if nothing is correlated beyond half of this lag.
            let least_square = errors * errors * (1.0 + 2.0 * squares) / length;
            if lag >= 4 && once > 0.0 && once * once > least_square {
                let twice = self.correlation(2 * lag - 1).max(self.correlation(2 * lag));
                let twice = twice.max(self.correlation((2 * lag + 1).min(self.length - 1))) - usual;
                let is_peak =
                    self.covariance[lag] > self.covariance[lag - 1] && self.covariance[lag] >= self.covariance[lag + 1];
                let dips = self.correlation(lag / 2).min(self.correlation(lag * 3 / 4)) < 0.25 * once;
                // The next repeat is as strong, but for the shorter overlap.
                let expected = once * (length - 2.0 * lag as f64) / (length - lag as f64);
                if is_peak && dips && twice > 0.6 * expected && twice * twice > least_square {
                    repeats.push((lag, once));
                }
            }
        }
        let highest = repeats.iter().map(|(_, once)| *once).fold(0.0, f64::max);
        let lag = repeats.iter().find(|(_, once)| *once >= 0.7 * highest)?.0;
        // A few outliers fall into step by chance, but they do not go on to fill every cycle.
        let later = (3..=8).map(|cycle| cycle * lag).filter(|far| far + lag < self.length);
        let around = |far: usize| (far - lag.min(8) / 2..=far + lag.min(8) / 2).map(|lag| self.correlation(lag));
        let holds = |far| around(far).any(|found| found > 0.4 * highest * (1.0 - far as f64 / length));
        later.into_iter().all(holds).then_some(lag)
    }

    /// The period behind a repeat, which may lie between two lags: ever later repeats show it ever more finely.
    pub fn period_of_repeat(&self, lag: usize) -> f64 {
        let (mut period, mut cycles) = (lag as f64, 1.0);
        while 4.0 * cycles * period < self.length as f64 && cycles < 64.0 {
            cycles *= 2.0;
            let near = (cycles * period).round() as usize;
            let peak = (near - 1..=near + 1).max_by(|a, b| self.covariance[*a].total_cmp(&self.covariance[*b]));
            period = peak.unwrap_or(near) as f64 / cycles;
        }
        if (period - period.round()).abs() * cycles <= 1.0 { period.round() } else { period }
    }

    /// Whether a line is only one of the many harmonics of a pattern that repeats at `lag`.
    pub fn is_harmonic_of_repeat(&self, line: &Line, lag: usize) -> bool {
        let cycles = self.length as f64 / lag as f64;
        let number = (line.cycles / cycles).round();
        let is_in_step = (line.cycles - number * cycles).abs() <= 0.3 + line.cycles * 0.5 / lag as f64;
        let fundamental = self.at((cycles * self.bins_per_cycle()).round() as usize) / self.gain(cycles);
        let own_lag = (self.length as f64 / line.cycles).round() as usize;
        number >= 2.0
            && is_in_step
            && fundamental >= FUNDAMENTAL_POWER * line.power
            && self.correlation(own_lag) < 0.5 * self.correlation(lag)
    }
}

/// What each reading adds to the forecast from the one before, padded with zeros. A missing one adds nothing.
fn innovations(values: &[f64], persistence: f64, size: usize) -> Vec<f32> {
    let mut signal = vec![0.0; size];
    let mut forecast = persistence * values[0];
    for (innovation, value) in signal.iter_mut().zip(values).skip(1) {
        if value.is_nan() {
            forecast *= persistence;
        } else {
            *innovation = (value - forecast) as f32;
            forecast = persistence * value;
        }
    }
    signal
}

/// A Hann taper over the first half of a signal is a blend of each bin with those two away, which saves an FFT.
fn tapered_power(bins: &[Complex32]) -> Vec<f32> {
    let last = bins.len() - 1;
    let blend = |below: Complex32, bin: Complex32, above: Complex32| (bin - (below + above) * 0.5).norm_sqr();
    let mut power = Vec::with_capacity(bins.len());
    power.extend((0..2).map(|at| blend(bins[2 - at].conj(), bins[at], bins[at + 2])));
    power.extend(bins.windows(5).map(|near| blend(near[0], near[2], near[4])));
    power.extend((last - 1..=last).map(|at| blend(bins[at - 2], bins[at], bins[2 * last - at - 2].conj())));
    power
}
