//! Rows that are made from two sets of rows, or from one set across time.

use sonde_series::calendar::{Grain, SECOND, Time};
use sonde_series::measures::{Measure, Order, Per, Statistic};

use super::Compiler;
use super::rows::{BY_SERIES, Findings, NO_SERIES, finding};
use crate::{Grouping, Literal, Rows};

/// Fewer values than this have no trend or correlation worth the name.
const FEWEST: usize = 3;

pub(super) fn difference(a: &str, b: &str, relative: bool) -> String {
    if relative { format!("100 * ({a} - {b}) / nullif({b}, 0)") } else { format!("{a} - {b}") }
}

impl Compiler {
    /// What the same part of different years has in common; None if the parts are years or longer.
    pub(super) fn part_of_year(&mut self, per: Option<Grain>, part: &str) -> Option<String> {
        match per? {
            Grain::Year | Grain::YearFrom(_) | Grain::Decade => None,
            Grain::Day | Grain::Hour | Grain::Minutes(_) => Some(format!("to_char({part}, 'MM-DD HH24:MI')")),
            grain => Some(format!("sonde.part({}, {part})", self.text(Per { grain, cyclic: true }))),
        }
    }

    pub(super) fn anomaly(&mut self, of: &Rows, baseline: &Rows, relative: bool, of_normal: bool) -> Findings {
        let by = of.meaning().by;
        let (actual, base) = (self.rows(of), self.rows(baseline).name);
        let pooled = matches!(baseline, Rows::Measure { measure: Measure::Summary(Statistic::Mean), .. });
        let normal = if pooled { "sum(value * readings) / sum(readings)::float8" } else { "avg(value)" };
        let [key, own_key] = ["part", "a.part"].map(|part| self.part_of_year(by.per, part).unwrap_or("0".into()));
        let series = if by.each_series { "series_key" } else { "0" };
        let normals = self.step("normal", format!("SELECT {key} AS key, {series} AS cell, {normal} AS normal, avg(coverage) AS covered\nFROM {base} GROUP BY 1, 2"));
        let value = if of_normal {
            "100 * a.value / nullif(normal, 0)".into()
        } else {
            difference("a.value", "normal", relative)
        };
        let select = finding("a.", &[("value", &value)]);
        let on = format!("key = {own_key} AND cell = {series} AND {value} IS NOT NULL");
        let name = self
            .step("anomaly", format!("{select}, normal, covered\nFROM {} AS a JOIN {normals} ON {on}", actual.name));
        let (detail, remark) =
            ("'normal', normal, 'baseline_coverage', covered", "sonde.coverage_in_words(covered, 'baseline')");
        Findings { name, detail, remark, ..actual }
    }

    pub(super) fn change(&mut self, of: &Rows, lag: Grain, since: Time, relative: bool) -> Findings {
        let (rows, per) = (self.rows(of), of.meaning().by.per);
        let step = match (lag, per) {
            (Grain::Year | Grain::YearFrom(_), Some(Grain::Week)) => "52 weeks".into(),
            (Grain::Minutes(count), _) => format!("{count} minutes"),
            (Grain::Season | Grain::Quarter, _) => "3 months".into(),
            _ => format!("1 {}", lag.noun()),
        };
        let value = difference("a.value", "b.value", relative);
        let select = finding("a.", &[("value", &value), ("coverage", "least(a.coverage, b.coverage)")]);
        let on =
            format!("b.part + interval '{step}' = a.part AND coalesce(b.series_key, 0) = coalesce(a.series_key, 0)");
        let since = self.sql.bind(Literal::Timestamp(since));
        let query = format!(
            "{select}\nFROM {0} AS a JOIN {0} AS b ON {on}\nWHERE coalesce(a.starts, a.part) >= {since} AND {value} IS NOT NULL",
            rows.name
        );
        Findings::new(self.step("change", query), &rows.order)
    }

    pub(super) fn moving(&mut self, of: &Rows, parts: Option<u32>, adds_up: bool) -> Findings {
        let (rows, grain) = (self.rows(of), of.meaning().by.per.map_or("day", Grain::noun));
        let frame = parts.map_or("UNBOUNDED PRECEDING".into(), |parts| {
            let [before, after] =
                [parts / 2, parts.saturating_sub(1) / 2].map(|count| format!("interval '{count} {grain}'"));
            format!("BETWEEN {before} PRECEDING AND {after} FOLLOWING")
        });
        let columns = [
            ("value", if adds_up { "sum(value) OVER near" } else { "avg(value) OVER near" }),
            ("starts", "min(coalesce(starts, part)) OVER near"),
            ("ends", "max(coalesce(ends, part)) OVER near"),
            ("readings", "(sum(readings) OVER near)::bigint"),
            ("coverage", "avg(coverage) OVER near"),
        ];
        let series = if of.meaning().by.each_series { "PARTITION BY series_key " } else { "" };
        let query = format!(
            "{}, count(*) OVER near AS parts\nFROM {} WINDOW near AS ({series}ORDER BY part RANGE {frame})",
            finding("", &columns),
            rows.name
        );
        let (moved, least) = (self.step("moving", query), self.limit(Some(parts.unwrap_or(1) as usize)));
        let order = if of.meaning().by.each_series { format!("{BY_SERIES}, part") } else { "part".into() };
        Findings::new(self.step("unbroken", format!("SELECT * FROM {moved} WHERE parts >= {least}")), &order)
    }

    pub(super) fn trend(&mut self, of: &Rows, least_squares: bool, per: Grain) -> Findings {
        let by = Grouping { each_series: of.meaning().by.each_series, ..Grouping::default() };
        let input = self.rows(of).name;
        // Years count whole, so that leap years do not tilt the slope.
        let years = "extract(year FROM part) + (extract(month FROM part) - 1) / 12 + (extract(epoch FROM part - date_trunc('month', part))) / 31557600";
        let time = match per {
            Grain::Decade => format!("({years})::float8 / 10"),
            Grain::Year => format!("({years})::float8"),
            Grain::Month => format!("({years})::float8 * 12"),
            _ => format!("extract(epoch FROM part)::float8 / {}", per.longest() / SECOND),
        };
        let fit = format!("sonde.trend(array_agg({time}), array_agg(value), {least_squares})");
        let fitted =
            self.summarised(&input, "NULL::float8", &format!(", {fit} AS fit"), by, &format!("count(*) >= {FEWEST}"));
        let fitted = self.step("fitted", fitted);
        let query = format!("{}, fit[2] AS p_value\nFROM {fitted}", finding("", &[("value", "fit[1]")]));
        Findings {
            detail: "'p_value', p_value",
            remark: "sonde.p_in_words(p_value)",
            ..Findings::new(self.step("trend", query), BY_SERIES)
        }
    }

    pub(super) fn correlation(&mut self, of: &Rows, with: &Rows, by: Grouping, is_gradient: bool) -> Findings {
        let packed = (!is_gradient).then(|| self.packed_correlation(of, with, by, FEWEST)).flatten();
        let query = packed.unwrap_or_else(|| self.correlation_of_rows(of, with, by, is_gradient));
        Findings {
            detail: "'p_value', p_value",
            remark: "sonde.p_in_words(p_value)",
            ..Findings::new(self.step("correlation", query), &format!("{BY_SERIES}, part"))
        }
    }

    fn correlation_of_rows(&mut self, of: &Rows, with: &Rows, by: Grouping, is_gradient: bool) -> String {
        let moment = |side: &str| match of.meaning().by.per {
            Some(_) => format!("{side}.part"),
            None if of.series().cadence().is_some_and(|cadence| cadence.is_subdaily()) => format!("{side}.starts"),
            None => format!("date_trunc('day', {side}.starts)"),
        };
        let (a, b) = (self.rows(of).name, self.rows(with).name);
        let time = if of.meaning().by.per.is_some() || of.meaning().is_dated {
            format!("{} = {}", moment("a"), moment("b"))
        } else {
            "true".into()
        };
        let series = if of.meaning().by.each_series { " AND a.series_key = b.series_key" } else { "" };
        let select = finding("a.", &[("coverage", "least(a.coverage, b.coverage)")]);
        let pairs =
            self.step("pairs", format!("{select}, b.value AS other\nFROM {a} AS a JOIN {b} AS b ON {time}{series}"));
        let p_value = ", sonde.correlation_p(corr(value, other), count(*)) AS p_value";
        self.summarised(
            &pairs,
            if is_gradient { "1000 * regr_slope(value, other)" } else { "corr(value, other)" },
            p_value,
            by,
            &format!("count(*) >= {FEWEST} AND corr(value, other) IS NOT NULL"),
        )
    }

    pub(super) fn position(&mut self, of: &Rows, order: Order, at: Time) -> Findings {
        let input = self.rows(of).name;
        let rank =
            format!("(rank() OVER (ORDER BY value{}))::float8", if order == Order::Highest { " DESC" } else { "" });
        let ranks = self.step(
            "ranks",
            format!(
                "{}, value AS ranked_value, count(*) OVER () AS among\nFROM {input}",
                finding("", &[("value", &rank)])
            ),
        );
        let part = self.sql.bind(Literal::Timestamp(at));
        let name = self.step("position", format!("SELECT * FROM {ranks} WHERE part = {part}"));
        Findings {
            detail: "'ranked_value', ranked_value, 'among', among",
            remark: "' (of ' || among || ')'",
            ..Findings::new(name, "part")
        }
    }

    /// One row for each group of some rows.
    pub(super) fn summarised(&mut self, input: &str, value: &str, more: &str, by: Grouping, having: &str) -> String {
        let part = self.part(by);
        let groups: Vec<&str> =
            by.each_series.then_some(BY_SERIES).into_iter().chain(part.as_ref().map(|_| "2")).collect();
        let grouped = if groups.is_empty() { String::new() } else { format!(" GROUP BY {}", groups.join(", ")) };
        let columns = [
            ("value", value),
            ("part", part.as_deref().unwrap_or("NULL::timestamp")),
            ("starts", "min(starts)"),
            ("ends", "max(ends)"),
            ("readings", "sum(readings)::bigint"),
            ("series_count", "greatest(max(series_count), count(DISTINCT series_key))"),
            ("coverage", "avg(coverage)"),
            ("completeness", "avg(completeness)"),
            ("ordinality", "1"),
        ];
        let select = finding("", &[&columns[..], if by.each_series { &[] } else { &NO_SERIES }].concat());
        format!("{select}{more}\nFROM {input}{grouped} HAVING {having}")
    }
}
