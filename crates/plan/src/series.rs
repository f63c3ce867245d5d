//! Steps from readings to readings.

use serde::{Deserialize, Serialize};
use sonde_series::Comparison;
use sonde_series::calendar::{Cadence, Period};
use sonde_series::measures::Statistic;
use sonde_series::operators::Percentile;

use crate::{Choice, Conversion, Narrowing};

/// A variable of a registered table, in some of its series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    /// The table's name, qualified and quoted.
    pub source: String,
    pub column: String,
    /// What answers call it.
    pub title: String,
    pub conversion: Conversion,
    pub cadence: Option<Cadence>,
    /// Whether its readings add up over time, as rain does.
    pub is_amount: bool,
    /// Whether it is stored as totals that run from each midnight UTC.
    pub is_running_total: bool,
    pub choice: Choice,
    pub narrowings: Vec<Narrowing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Threshold {
    pub comparison: Comparison,
    /// In the unit of the answer.
    pub value: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Series {
    Read(Pick),
    During {
        of: Box<Series>,
        period: Period,
    },
    Daily {
        of: Box<Series>,
        statistic: Statistic,
    },
    AreaMean {
        of: Box<Series>,
        weighted: bool,
    },
    /// Leaves out the readings that fail a threshold.
    Keep {
        of: Box<Series>,
        threshold: Threshold,
    },
    /// Leaves out all but the readings at which a threshold comes to be met.
    Crossings {
        of: Box<Series>,
        threshold: Threshold,
    },
    /// Leaves out the readings that another series leaves out, in the same cell and at the same time.
    Mask {
        of: Box<Series>,
        by: Box<Series>,
    },
    /// With 0 for each reading that was left out.
    Filled {
        of: Box<Series>,
    },
    /// 100 for each reading that is kept, and 0 for each that was left out.
    Indicator {
        of: Box<Series>,
    },
    /// Converted further, from the unit of the answer.
    Scaled {
        of: Box<Series>,
        by: Conversion,
    },
    /// 100 where a reading lies beyond a percentile of its own series, and 0 where it does not.
    Beyond {
        of: Box<Series>,
        percentile: Percentile,
    },
    /// Both must be `Scaled`, so that they are in one unit.
    Minus {
        of: Box<Series>,
        other: Box<Series>,
        title: String,
    },
    /// Leaves out only the readings that both leave out.
    Either {
        of: Box<Series>,
        or: Box<Series>,
    },
}

impl Series {
    /// The step before, unless this is the first.
    pub fn input(&self) -> Option<&Series> {
        match self {
            Series::Read(_) => None,
            Series::During { of, .. }
            | Series::Daily { of, .. }
            | Series::AreaMean { of, .. }
            | Series::Keep { of, .. }
            | Series::Crossings { of, .. }
            | Series::Filled { of }
            | Series::Indicator { of }
            | Series::Scaled { of, .. }
            | Series::Beyond { of, .. }
            | Series::Minus { of, .. }
            | Series::Mask { of, .. }
            | Series::Either { of, .. } => Some(of),
        }
    }

    /// This step, and those before it.
    pub fn steps(&self) -> impl Iterator<Item = &Series> {
        std::iter::successors(Some(self), |step| step.input())
    }

    pub(crate) fn needs_base_period(&self) -> bool {
        self.steps().any(|step| match step {
            Series::Mask { by, .. } => by.needs_base_period(),
            step => matches!(step, Series::Beyond { .. }),
        })
    }

    pub fn pick(&self) -> &Pick {
        match self.steps().last() {
            Some(Series::Read(pick)) => pick,
            _ => unreachable!("only reading has no input"),
        }
    }

    /// From its values to the unit of the answer.
    pub fn conversion(&self) -> Conversion {
        let own = |step: &Series| match step {
            Series::Read(pick) => Some(pick.conversion.clone()),
            Series::Scaled { by, .. } => Some(Conversion::none(by.unit.clone())),
            Series::Indicator { .. } | Series::Beyond { .. } => Some(Conversion::none(Some("%".into()))),
            _ => None,
        };
        self.steps().find_map(own).expect("every series is read")
    }

    pub fn period(&self) -> Period {
        let period = |step: &Series| if let Series::During { period, .. } = step { Some(period.clone()) } else { None };
        Period::all(self.steps().filter_map(period).collect())
    }

    pub fn cadence(&self) -> Option<Cadence> {
        if self.steps().any(|step| matches!(step, Series::Daily { .. })) {
            Some(Cadence::Day)
        } else {
            self.pick().cadence
        }
    }

    /// Whether it is known to be one series.
    pub fn is_single(&self) -> bool {
        self.steps().any(|step| match step {
            Series::AreaMean { .. } => true,
            Series::Read(Pick { choice: Choice::Named { keys, .. }, .. }) => keys.len() == 1,
            Series::Read(pick) => {
                pick.choice == Choice::Only
                    || pick.narrowings.iter().any(|narrowing| matches!(narrowing, Narrowing::Summit { .. }))
            }
            _ => false,
        })
    }

    pub fn during(self, period: &Period) -> Series {
        if *period == Period::Always { self } else { Series::During { of: Box::new(self), period: period.clone() } }
    }

    /// The same readings, made daily and averaged alike, in another period.
    pub fn over(&self, period: &Period) -> Series {
        match self {
            Series::During { of, .. } => of.over(period),
            Series::Daily { of, statistic } => Series::Daily { of: Box::new(of.over(period)), statistic: *statistic },
            Series::AreaMean { of, weighted } => {
                Series::AreaMean { of: Box::new(of.over(period)), weighted: *weighted }
            }
            other => other.clone().during(period),
        }
    }

    pub fn daily(self, statistic: Statistic) -> Series {
        if self.cadence() == Some(Cadence::Day) { self } else { Series::Daily { of: Box::new(self), statistic } }
    }

    pub fn filled(self) -> Series {
        if self.is_filtered() && !self.is_single() { Series::Filled { of: Box::new(self) } } else { self }
    }

    pub fn area_mean(self, weighted: bool) -> Series {
        if self.is_single() { self } else { Series::AreaMean { of: Box::new(self), weighted } }
    }

    pub fn keep(self, thresholds: &[Threshold]) -> Series {
        thresholds.iter().fold(self, |of, threshold| Series::Keep { of: Box::new(of), threshold: threshold.clone() })
    }

    pub fn masked_by(self, by: Series) -> Series {
        // Conditions on the same readings need no join.
        let unfiltered = |series: &Series| series.steps().find(|step| !matches!(step, Series::Keep { .. })).cloned();
        if unfiltered(&self) != unfiltered(&by) {
            return Series::Mask { of: Box::new(self), by: Box::new(by) };
        }
        let kept = by
            .steps()
            .map_while(|step| if let Series::Keep { threshold, .. } = step { Some(threshold.clone()) } else { None });
        self.keep(&kept.collect::<Vec<_>>())
    }

    pub fn or(self, earlier: Option<Series>) -> Series {
        earlier.map_or(self.clone(), |earlier| Series::Either { of: Box::new(earlier), or: Box::new(self) })
    }
}
