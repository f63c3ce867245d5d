//! What the rows of each step are.

use sonde_series::calendar::{Cadence, Grain, duration_in_words};
use sonde_series::measures::{Measure, Order, RunReport, Statistic};

use super::{Kind, Meaning, adjective, number_in_words, percentile, quantity_in_words, superlative};
use crate::{Conversion, Grouping, Noun, Pattern, RowStatistic, Rows, Series, Terrain};

fn summary_kind(statistic: Statistic, of: Kind, counted: Noun) -> Kind {
    match (statistic, of) {
        (Statistic::Count, _) => Kind::Count(counted),
        (Statistic::Range | Statistic::Stddev | Statistic::Change, Kind::Quantity(unit)) => {
            Kind::Quantity(unit.of_difference())
        }
        (Statistic::Variance, Kind::Quantity(unit) | Kind::Length(unit)) => Kind::Quantity(unit.squared()),
        (_, of) => of,
    }
}

pub(crate) fn measured(series: &Series, measure: Measure, noun: Option<&Noun>) -> (Kind, String, bool) {
    let (pick, subject) = (series.pick(), series.words());
    let quantity = Kind::Quantity(series.conversion());
    let summary = |statistic| match (statistic, subject.strip_prefix("daily ")) {
        (Statistic::Count, _) => format!("of {subject}"),
        (Statistic::Mean, _) if subject.starts_with("share of") => subject.clone(),
        (Statistic::Mean, Some(mean)) if mean.starts_with("mean ") => mean.to_string(),
        (Statistic::Mean, None) if pick.is_amount => format!("mean {subject} per {}", series.noun().one),
        _ => format!("{} {subject}", adjective(statistic)),
    };
    // A concept's name says it all; the rules give its definition.
    let named = |plain: Noun, words: String| noun.map_or((plain, words), |noun| (noun.clone(), String::new()));
    let (kind, words, is_dated) = match measure {
        Measure::Span | Measure::GrowingSeason { .. } => {
            (series.length(), format!("first to last day with {subject}"), true)
        }
        Measure::Summary(statistic) => {
            (summary_kind(statistic, quantity, Noun::regular("reading")), summary(statistic), false)
        }
        Measure::Percentile(fraction) => (quantity, format!("{} {subject}", percentile(fraction)), false),
        Measure::MeanCount => {
            let (noun, words) = named(
                series.noun(),
                format!("{} {subject}", if series.noun().one == "time" { "that" } else { "with" }),
            );
            (Kind::Count(noun), words, false)
        }
        Measure::Duration if let Some(minutes) = noun.filter(|noun| noun.one == "minute") => (
            Kind::Length(Conversion::new(1440.0, 0.0, Some(minutes.many.clone()))),
            format!("time with {subject}"),
            false,
        ),
        Measure::Duration => (series.length(), format!("time with {subject}"), false),
        Measure::Top { order: Order::Earliest, limit: None } => (quantity, subject, true),
        Measure::Top { order: order @ (Order::Earliest | Order::Latest), .. } => {
            let (noun, words) = named(
                series.noun(),
                format!(
                    "{} {subject}",
                    if series.noun().one == "time" {
                        "that"
                    } else if series.is_filtered() {
                        "with"
                    } else {
                        "of"
                    }
                ),
            );
            (quantity.clone(), format!("{} {} {words}", superlative(order, &quantity), noun.one), true)
        }
        Measure::Top { order, .. } => {
            let words = format!("{} {subject}", superlative(order, &quantity));
            (quantity, words, true)
        }
        Measure::Runs { shortest, report } => {
            let lasting = match shortest {
                0 => String::new(),
                // "More than" adds a microsecond.
                _ if shortest % 1000 == 1 => format!(" for more than {}", duration_in_words(shortest - 1)),
                _ => format!(" for {} or more", duration_in_words(shortest)),
            };
            let (noun, words) = named(Noun::regular("spell"), format!("with {subject}{lasting}"));
            match report {
                RunReport::Count => (Kind::Count(noun), words, false),
                RunReport::Total => (series.length(), format!("in {} {words}", noun.many), false),
                RunReport::Each => (series.length(), format!("{} {words}", noun.one), true),
                RunReport::Longest => (series.length(), format!("longest {} {words}", noun.one), true),
            }
        }
        Measure::BestWindows { length, statistic: Statistic::Change, order, .. } => {
            // The window holds the readings at both ends of the change.
            let lag = duration_in_words(length - series.cadence().map_or(0, Cadence::length));
            let way = if order == Order::Highest { "rise" } else { "fall" };
            (
                summary_kind(Statistic::Change, quantity, series.noun()),
                format!("largest {way} of {subject} in {lag}"),
                true,
            )
        }
        Measure::BestWindows { length, statistic, order, .. } => {
            let words =
                format!("{} {} over {}", superlative(order, &quantity), summary(statistic), duration_in_words(length));
            (summary_kind(statistic, quantity, series.noun()), words, true)
        }
    };
    // An index has one name, which has no plural.
    match (noun.filter(|noun| noun.one == noun.many), kind) {
        (Some(index), Kind::Count(_)) => (quantity_in("days"), index.one.clone(), is_dated),
        (index, kind) => (kind, index.map_or(words, |index| index.one.clone()), is_dated),
    }
}

fn quantity_in(unit: &str) -> Kind {
    Kind::Quantity(Conversion::none(Some(unit.into())))
}

impl Meaning {
    fn changed(self, relative: bool, words: impl FnOnce(String) -> String) -> Meaning {
        let kind =
            Kind::Quantity(Conversion::none(if relative { Some("%") } else { self.kind.unit() }.map(String::from)));
        Meaning {
            kind,
            words: words(Meaning { by: Grouping::default(), ..self.clone() }.phrase()),
            is_dated: false,
            ..self
        }
    }

    /// As a phrase that can follow "mean of".
    pub(super) fn phrase(&self) -> String {
        let per = match (self.by.per, self.by.cyclic) {
            (None, _) => String::new(),
            (Some(grain @ Grain::Minutes(_)), false) => format!(" per {grain}"),
            (Some(grain), false) => format!(" per {}", grain.noun()),
            (Some(Grain::Hour), true) => " by hour of the day".into(),
            (Some(Grain::Day), true) => " by day of the week".into(),
            (Some(grain), true) => format!(" by {} of the year", grain.noun()),
        };
        let each = if self.by.each_series { " per location" } else { "" };
        match &self.kind {
            Kind::Count(noun) => format!("{} {}", noun.many, self.words).trim_end().to_string() + &per + each,
            _ => format!("{}{per}{each}", self.words.trim_end()),
        }
    }
}

impl Rows {
    pub(crate) fn meaning(&self) -> Meaning {
        match self {
            Rows::Measure { of, measure, by, noun, .. } => {
                let (kind, words, is_dated) = measured(of, *measure, noun.as_ref());
                Meaning {
                    kind,
                    words: words.trim_end().into(),
                    by: *by,
                    is_dated,
                    is_timeless: false,
                    names_class: false,
                }
            }
            Rows::Shapes { of, search, by } => {
                let (kind, words) = search.meaning(of);
                let is_dated = search.figure.is_some() && search.pattern != Pattern::Cycle;
                Meaning { kind, words, by: *by, is_dated, is_timeless: false, names_class: false }
            }
            Rows::Complete { of } | Rows::Rank { of, .. } | Rows::Peaks { of, .. } => of.meaning(),
            Rows::BestLag { of, with, most } => {
                let (follower, each) = (with.series(), of.series().cadence().map_or(0, Cadence::length));
                let words = format!(
                    "best-correlated lag, up to {}, of {}{} behind {}",
                    duration_in_words(*most as i64 * each),
                    follower.words(),
                    follower.place_words(),
                    of.series().words()
                );
                Meaning { kind: quantity_in("hours"), words, is_dated: false, ..of.meaning() }
            }
            Rows::Missing { of } => Meaning { kind: Kind::Count(Noun::regular("missing reading")), ..of.meaning() },
            Rows::Since { of, .. } => Meaning {
                kind: of.series().length(),
                words: format!("time since the {}", of.meaning().words),
                ..of.meaning()
            },
            Rows::Banded { of, by, width, statistic } => {
                let (kind, words, _) = measured(of.series(), statistic.of_readings(), None);
                let width = quantity_in_words(&number_in_words(*width), by.unit().as_deref());
                Meaning {
                    kind,
                    words: format!("{words} for each {width} of {}", by.series().words()),
                    is_dated: false,
                    ..of.meaning()
                }
            }
            Rows::Filter { of, threshold } => {
                let inner = of.meaning();
                let words = match &inner.kind {
                    Kind::Count(_) if threshold.value == 0.0 && threshold.comparison.wants_high() == Some(true) => {
                        inner.words.clone()
                    }
                    Kind::Count(_) => format!("{} ({})", inner.words, threshold.words(None)).trim_start().into(),
                    kind => format!("{} {}", inner.words, threshold.words(kind.unit())),
                };
                Meaning { words, ..inner }
            }
            Rows::Aggregate { of, statistic, by } => {
                let mut inner = of.meaning();
                inner.by.each_series &= !by.each_series;
                let counted = match inner.by.per {
                    _ if inner.names_class => Noun { one: "class".into(), many: "classes".into() },
                    per => Noun::regular(per.map_or(if inner.by.each_series { "cell" } else { "row" }, Grain::noun)),
                };
                let (kind, name) = match *statistic {
                    RowStatistic::Summary(statistic) => {
                        (summary_kind(statistic, inner.kind.clone(), counted), adjective(statistic).into())
                    }
                    RowStatistic::Percentile(fraction) => (inner.kind.clone(), percentile(fraction)),
                    RowStatistic::AreaMean { .. } => return Meaning { by: *by, is_dated: false, ..inner },
                    RowStatistic::Share { .. } => {
                        let whole = if inner.by.each_series && !by.each_series { "area" } else { &counted.many };
                        let with = if inner.is_timeless {
                            String::new()
                        } else {
                            format!(" with {}", Meaning { by: Grouping::default(), ..inner.clone() }.phrase())
                        };
                        return Meaning {
                            kind: quantity_in("%"),
                            words: format!("share of the {whole}{with}"),
                            by: *by,
                            is_dated: false,
                            ..inner
                        };
                    }
                };
                let words = match (statistic, &inner.kind) {
                    (RowStatistic::Summary(Statistic::Count), _) if inner.is_timeless => String::new(),
                    (RowStatistic::Summary(Statistic::Count), _) => {
                        format!("with {}", Meaning { by: Grouping::default(), ..inner }.phrase())
                    }
                    (_, Kind::Count(_)) => {
                        let per = inner.by.per.map_or("location", Grain::noun);
                        format!("{} per {per} ({})", inner.words, name.trim_end_matches(" of")).trim_start().to_string()
                    }
                    (_, Kind::Length(_)) if inner.is_dated => {
                        format!("{} length of a {}", name.trim_end_matches(" of"), inner.phrase())
                    }
                    _ => format!("{} of the {}", name.trim_end_matches(" of"), inner.phrase()),
                };
                Meaning { kind, words, by: *by, is_dated: false, names_class: false, ..of.meaning() }
            }
            Rows::Terrain { terrain, each_series, .. } => {
                let (kind, words) = match terrain {
                    Terrain::Cells => (Kind::Count(Noun::regular("cell")), String::new()),
                    Terrain::Height { statistic: Statistic::Mean, conversion, .. } => {
                        (Kind::Quantity(conversion.clone()), "mean elevation".into())
                    }
                    Terrain::Height { statistic, conversion, .. } => (
                        Kind::Quantity(conversion.clone()),
                        format!("{} point", if *statistic == Statistic::Max { "highest" } else { "lowest" }),
                    ),
                    Terrain::Cover { .. } => (quantity_in("%"), String::new()),
                };
                let by = Grouping { each_series: *each_series, ..Grouping::default() };
                Meaning {
                    kind,
                    words,
                    by,
                    is_dated: false,
                    is_timeless: true,
                    names_class: matches!(terrain, Terrain::Cover { .. }),
                }
            }
            Rows::DayOfYear { of } => Meaning {
                kind: quantity_in("days"),
                words: format!("day of the year of the {}", of.meaning().words),
                ..of.meaning()
            },
            Rows::Anomaly { of, baseline, of_normal: true, .. } => of
                .meaning()
                .changed(true, |what| format!("{what} as a share of its normal for {}", baseline.series().period())),
            Rows::Anomaly { of, baseline, relative, .. } => of
                .meaning()
                .changed(*relative, |what| format!("anomaly of {what} against {}", baseline.series().period())),
            Rows::Change { of, lag, relative, .. } => of.meaning().changed(*relative, |what| match lag {
                Grain::Minutes(2..) => format!("change of {what} from {lag} before"),
                _ => format!("change of {what} from the {} before", lag.noun()),
            }),
            Rows::Trend { of, per, .. } => {
                let inner = of.meaning();
                let unit = format!("{} per {per}", inner.kind.unit().unwrap_or_default());
                let by = Grouping { each_series: inner.by.each_series, ..Grouping::default() };
                Meaning {
                    kind: quantity_in(unit.trim_start()),
                    words: format!(
                        "trend of {}",
                        Meaning { by: Grouping { each_series: false, ..inner.by }, ..inner.clone() }.phrase()
                    ),
                    by,
                    is_dated: false,
                    ..inner
                }
            }
            Rows::Moving { of, parts, adds_up } => {
                let inner = of.meaning();
                let (grain, what) = (
                    inner.by.per.map_or("row", Grain::noun),
                    Meaning { by: Grouping::default(), ..inner.clone() }.phrase(),
                );
                let how = if *adds_up { "total" } else { "mean" };
                let words = parts.map_or(format!("running total of {what}"), |parts| {
                    format!("{parts}-{grain} moving {how} of {what}")
                });
                Meaning {
                    kind: Kind::Quantity(Conversion::none(inner.kind.unit().map(String::from))),
                    words,
                    is_dated: true,
                    ..inner
                }
            }
            Rows::Correlation { of, with, by, is_gradient } => {
                let phrase = |rows: &Rows| {
                    let own = rows.meaning();
                    Meaning { by: Grouping { each_series: own.by.each_series && !by.each_series, ..own.by }, ..own }
                        .phrase()
                };
                let (mut first, mut second) = (phrase(of), phrase(with));
                // The first one's place ends the sentence.
                if of.series().place_words() != with.series().place_words() {
                    (first, second) = (second + &with.series().place_words(), first);
                }
                let (unit, words) = if *is_gradient {
                    (
                        Some(format!("{} per km", of.unit().unwrap_or_default())),
                        format!("gradient of {first} with elevation"),
                    )
                } else {
                    (None, format!("correlation of {first} with {second}"))
                };
                Meaning {
                    kind: Kind::Quantity(Conversion::none(unit)),
                    words,
                    by: *by,
                    is_dated: false,
                    is_timeless: false,
                    names_class: false,
                }
            }
            Rows::Position { of, order, .. } => {
                let words = format!(
                    "rank, {} first, by {}",
                    superlative(*order, &of.meaning().kind),
                    Meaning { by: Grouping::default(), ..of.meaning() }.phrase()
                );
                Meaning { kind: Kind::Quantity(Conversion::none(None)), words, is_dated: false, ..of.meaning() }
            }
        }
    }
}
