use serde::{Deserialize, Serialize};

use crate::Values;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Count,
    Mean,
    Total,
    Min,
    Max,
    /// The highest minus the lowest.
    Range,
    /// The sample's.
    Stddev,
    Variance,
    /// The last minus the first. Only a window has one.
    #[schemars(skip)]
    Change,
}

/// What the statistics of some values are made from. It grows piece by piece, in any order.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub count: usize,
    sum: f64,
    /// The sum of squared distances from the mean, which stays precise however large the mean is.
    spread: f64,
    low: f64,
    high: f64,
}

impl Default for Moments {
    fn default() -> Self {
        Moments { count: 0, sum: 0.0, spread: 0.0, low: f64::INFINITY, high: f64::NEG_INFINITY }
    }
}

impl Moments {
    /// Adds values, computing only what one statistic needs.
    pub fn add(&mut self, values: Values, statistic: Statistic) {
        let count = values.count();
        if count == 0 {
            return;
        }
        match statistic {
            Statistic::Count | Statistic::Change => {}
            Statistic::Mean | Statistic::Total => self.sum += values.sum(),
            Statistic::Min | Statistic::Max | Statistic::Range => {
                let (low, high) = values.bounds();
                (self.low, self.high) = (self.low.min(low), self.high.max(high));
            }
            Statistic::Stddev | Statistic::Variance => {
                let (sum, added, earlier) = (values.sum(), count as f64, self.count as f64);
                let shift = if self.count == 0 { 0.0 } else { sum / added - self.sum / earlier };
                self.spread +=
                    values.squared_distance(sum / added) + shift * shift * earlier * added / (earlier + added);
                self.sum += sum;
            }
        }
        self.count += count;
    }

    /// None where there are too few values. No values have a count and a total of 0.
    pub fn get(&self, statistic: Statistic) -> Option<f64> {
        let count = self.count as f64;
        let (value, fewest) = match statistic {
            Statistic::Change => return None,
            Statistic::Count => (count, 0),
            Statistic::Total => (self.sum, 0),
            Statistic::Mean => (self.sum / count, 1),
            Statistic::Min => (self.low, 1),
            Statistic::Max => (self.high, 1),
            Statistic::Range => (self.high - self.low, 1),
            Statistic::Stddev => ((self.spread / (count - 1.0)).sqrt(), 2),
            Statistic::Variance => (self.spread / (count - 1.0), 2),
        };
        (self.count >= fewest).then_some(value)
    }
}
