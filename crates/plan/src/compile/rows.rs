use sonde_series::calendar::{ALL_TIME, DAY, Grain};
use sonde_series::measures::{Measure, Order, Statistic};

use super::Compiler;
use crate::describe::Kind;
use crate::{Conversion, Grouping, Literal, RowStatistic, Rows, Series, Threshold};

/// A step whose rows have the columns of `sonde.finding`, with values in the answer's unit.
pub(super) struct Findings {
    pub name: String,
    pub order: String,
    /// SQL for more keys and values of `detail`, and for a remark after the answer, from columns that it also has.
    pub detail: &'static str,
    pub remark: &'static str,
    /// The column that a ranking goes by.
    pub key: &'static str,
    /// For rows that name their `shape`: the words after that.
    pub setting: Option<String>,
}

impl Findings {
    pub fn new(name: String, order: &str) -> Findings {
        Findings { name, order: order.into(), detail: "", remark: "", key: "value", setting: None }
    }
}

const COLUMNS: [&str; 13] = [
    "value",
    "part",
    "starts",
    "ends",
    "series_key",
    "series",
    "latitude",
    "longitude",
    "readings",
    "series_count",
    "coverage",
    "completeness",
    "ordinality",
];
pub(super) const BY_SERIES: &str = "series, latitude, longitude, series_key";
pub(super) const NO_SERIES: [(&str, &str); 4] = [
    ("series_key", "NULL::bigint"),
    ("series", "NULL::text"),
    ("latitude", "NULL::float8"),
    ("longitude", "NULL::float8"),
];
/// A station has a name, and counts for as much as any other.
const WEIGHT: &str = "CASE WHEN series IS NULL THEN coalesce(cosd(latitude), 1) ELSE 1 END";

/// Selects the columns of a finding: some as they are given, and the others from a relation, such as `a.`.
pub(super) fn finding(from: &str, given: &[(&str, &str)]) -> String {
    let column = |name: &str| match given.iter().find(|(column, _)| *column == name) {
        Some((_, value)) if *value != name => format!("{value} AS {name}"),
        _ => format!("{from}{name}"),
    };
    let lines: Vec<String> =
        COLUMNS.map(column).chunks(if given.len() > 3 { 4 } else { 8 }).map(|line| line.join(", ")).collect();
    format!("SELECT {}", lines.join(",\n  "))
}

/// A statistic of the column `value`.
pub(super) fn summary(statistic: Statistic) -> &'static str {
    match statistic {
        Statistic::Count => "count(*)::float8",
        Statistic::Mean => "avg(value)",
        Statistic::Total => "sum(value)",
        Statistic::Min => "min(value)",
        Statistic::Max => "max(value)",
        Statistic::Range => "max(value) - min(value)",
        Statistic::Stddev => "stddev_samp(value)",
        Statistic::Variance => "var_samp(value)",
        Statistic::Change => "(array_agg(value ORDER BY starts DESC))[1] - (array_agg(value ORDER BY starts))[1]",
    }
}

/// The share of a part that must be covered for it to be ranked or averaged with others. The ETCCDI allows
/// 15 missing days in a year and 3 in a month.
fn complete_enough(grain: Option<Grain>) -> f64 {
    if grain.is_some_and(|grain| grain.longest() > 300 * DAY) { 0.958 } else { 0.89 }
}

impl Compiler {
    pub(super) fn rows(&mut self, rows: &Rows) -> Findings {
        match rows {
            Rows::Measure { of, measure, by, weighted, .. } => {
                self.measure(of, *measure, *by, *weighted, &rows.meaning().kind)
            }
            Rows::Shapes { of, search, by } => self.shapes(of, search, *by),
            Rows::Terrain { of, terrain, each_series } => self.terrain(of.pick(), terrain, *each_series),
            Rows::Complete { of } => {
                let least = complete_enough(of.meaning().by.per);
                self.filter("complete", of, |_| format!("completeness >= {least}"))
            }
            Rows::Filter { of, threshold } => self.filter("matching", of, |compiler| compiler.test("value", threshold)),
            Rows::Rank { of, order, limit, by } => self.rank(of, *order, *limit, *by),
            Rows::Aggregate { of, statistic, by } => self.aggregate(of, *statistic, *by),
            Rows::DayOfYear { of } => {
                let input = self.rows(of);
                let day = "(extract(epoch FROM date_trunc('day', starts) - part) / 86400 + 1)::float8";
                let query = format!("{}\nFROM {}", finding("", &[("value", day)]), input.name);
                Findings::new(self.step("day_numbers", query), &input.order)
            }
            Rows::Anomaly { of, baseline, relative, of_normal } => self.anomaly(of, baseline, *relative, *of_normal),
            Rows::Change { of, lag, since, relative } => self.change(of, *lag, *since, *relative),
            Rows::Trend { of, least_squares, per } => self.trend(of, *least_squares, *per),
            Rows::Moving { of, parts, adds_up } => self.moving(of, *parts, *adds_up),
            Rows::Correlation { of, with, by, is_gradient } => self.correlation(of, with, *by, *is_gradient),
            Rows::Position { of, order, at } => self.position(of, *order, *at),
            Rows::Banded { of, by, width, statistic } => self.banded(of, by, *width, *statistic),
            Rows::Missing { of } => {
                let input = self.rows(of);
                let query =
                    format!("{}\nFROM {}", finding("", &[("value", "round(value / coverage - value)")]), input.name);
                Findings::new(self.step("missing", query), &input.order)
            }
            Rows::BestLag { of, with, most } => self.best_lag(of, with, *most),
            Rows::Since { of, now } => self.since(of, *now),
            Rows::Peaks { of, order } => self.peaks(of, *order),
        }
    }

    /// Compared at the precision of a real, so that a total of exactly 100 mm is not above 100 mm.
    pub(super) fn test(&mut self, column: &str, threshold: &Threshold) -> String {
        format!("{column}::real {} {}::real", threshold.comparison.symbol(), self.number(threshold.value))
    }

    pub(super) fn measure(
        &mut self,
        series: &Series,
        measure: Measure,
        by: Grouping,
        weighted: bool,
        kind: &Kind,
    ) -> Findings {
        let input = self.series(series, ALL_TIME).name;
        let days = |length: i64| length as f64 / DAY as f64;
        let (function, arguments) = match measure {
            Measure::Summary(statistic) => ("summarize", self.word(statistic)),
            Measure::Percentile(fraction) => ("percentile", self.number(fraction)),
            Measure::MeanCount => ("mean_count", weighted.to_string()),
            Measure::Duration => ("duration", weighted.to_string()),
            Measure::Top { order, limit } => ("top", format!("{}, {}", self.word(order), self.limit(limit))),
            Measure::Runs { shortest, report } => {
                ("runs", format!("{}, {}", self.number(days(shortest)), self.word(report)))
            }
            Measure::BestWindows { length, statistic, order, limit } => {
                let arguments =
                    [self.number(days(length)), self.word(statistic), self.word(order), self.limit(Some(limit))];
                ("best_windows", arguments.join(", "))
            }
            Measure::Span => ("season", "NULL, NULL".into()),
            Measure::GrowingSeason { threshold, days } => {
                ("season", format!("{}, {days}", self.number(series.conversion().undo(threshold))))
            }
        };
        let per = self.sql.bind(Literal::Text(by.parts().map(|per| per.to_string())));
        let call = format!("sonde.{function}(readings, {arguments}, {per}, {})", self.period(&series.period()));
        let grouped = if by.each_series { " GROUP BY series_key" } else { "" };
        let measured = self.step("measured", format!("SELECT {call} AS findings\nFROM {input}{grouped}"));
        let value = match kind {
            Kind::Quantity(conversion) | Kind::Length(conversion) => self.converted("value", conversion),
            Kind::Count(_) => "value".into(),
        };
        let query = format!("{}\nFROM {measured}, unnest(findings) WITH ORDINALITY", finding("", &[("value", &value)]));
        Findings::new(
            self.step("found", query),
            &if by.each_series { format!("{BY_SERIES}, ordinality") } else { "ordinality".into() },
        )
    }

    pub(super) fn converted(&mut self, column: &str, conversion: &Conversion) -> String {
        let mut value = column.to_string();
        if conversion.scale != 1.0 {
            value += &format!(" * {}", self.number(conversion.scale));
        }
        if conversion.offset != 0.0 {
            value += &format!(
                " {} {}",
                if conversion.offset < 0.0 { '-' } else { '+' },
                self.number(conversion.offset.abs())
            );
        }
        value
    }

    pub(super) fn limit(&mut self, limit: Option<usize>) -> String {
        self.sql.bind(Literal::Integer(limit.map(|limit| limit.try_into().unwrap_or(i64::MAX))))
    }

    fn filter(&mut self, name: &str, rows: &Rows, condition: impl FnOnce(&mut Self) -> String) -> Findings {
        let input = self.rows(rows);
        let query = format!("SELECT * FROM {} WHERE {}", input.name, condition(self));
        Findings { name: self.step(name, query), ..input }
    }

    /// The start of the part that a row falls in. Cyclic parts are those of one year, week or day that stands for all.
    pub(super) fn part(&mut self, by: Grouping) -> Option<String> {
        by.parts().map(|per| format!("sonde.part({}, coalesce(starts, part))", self.text(per)))
    }

    fn rank(&mut self, rows: &Rows, order: Order, limit: Option<usize>, by: Grouping) -> Findings {
        let input = self.rows(rows);
        let order = match order {
            Order::Highest => format!("{} DESC, starts, {}", input.key, input.order),
            Order::Lowest => format!("{}, starts, {}", input.key, input.order),
            Order::Earliest => format!("starts, {}", input.order),
            Order::Latest => format!("starts DESC, {}", input.order),
        };
        let groups: Vec<String> =
            by.each_series.then(|| "series_key".into()).into_iter().chain(self.part(by)).collect();
        let order = groups.iter().cloned().chain([order]).collect::<Vec<_>>().join(", ");
        let Some(limit) = limit else { return Findings { order, ..input } };
        let (name, limit, place) = (&input.name, self.limit(Some(limit)), format!("place_{}", self.steps.len()));
        let query = match groups.join(", ").as_str() {
            "" => format!("SELECT * FROM {name} ORDER BY {order} LIMIT {limit}"),
            groups => format!(
                "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY {groups} ORDER BY {order}) AS {place} FROM {name}) AS placed\n\
                 WHERE {place} <= {limit}"
            ),
        };
        Findings { name: self.step("ranked", query), order, ..input }
    }

    fn aggregate(&mut self, rows: &Rows, statistic: RowStatistic, by: Grouping) -> Findings {
        // Rows that a threshold left out still say that the data was there, and make a count of 0.
        let (rows, filter) = match (rows, statistic) {
            (Rows::Filter { of, threshold }, RowStatistic::Summary(Statistic::Count) | RowStatistic::Share { .. }) => {
                (&**of, format!(" FILTER (WHERE {})", self.test("value", threshold)))
            }
            _ => (rows, String::new()),
        };
        let input = self.rows(rows).name;
        let weight = |weighted: bool| if weighted { WEIGHT } else { "1::float8" };
        let value = match statistic {
            RowStatistic::Summary(Statistic::Count) => format!("(count(*){filter})::float8"),
            RowStatistic::Summary(statistic) => summary(statistic).into(),
            RowStatistic::Percentile(fraction) => {
                format!("percentile_cont({}) WITHIN GROUP (ORDER BY value)", self.number(fraction))
            }
            RowStatistic::AreaMean { weighted } => format!(
                "CASE WHEN min(value) = max(value) THEN min(value) ELSE sum(value * {0}) / sum({0}) END",
                weight(weighted)
            ),
            RowStatistic::Share { weighted } => {
                format!("100 * (coalesce(sum({0}){filter}, 0) / sum({0}))", weight(weighted))
            }
        };
        let query = self.summarised(&input, &value, "", by, &format!("count(*) > 0 AND {value} IS NOT NULL"));
        Findings::new(self.step("aggregated", query), &format!("{BY_SERIES}, part"))
    }
}
