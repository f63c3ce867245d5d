//! The last SELECT, which gives findings the columns of an answer.

use sonde_series::calendar::{Cadence, Grain, Period};
use sonde_series::measures::Order;

use super::Compiler;
use super::change::difference;
use crate::describe::Kind;
use crate::{Choice, Literal, Plan, Relation, Rows};

const ANSWER: &str = "answer, value, unit, label, starts, ends, latitude, longitude, detail";

impl Compiler {
    pub(super) fn answers(&mut self, plan: &Plan) -> String {
        if let [only] = &plan.sides[..] {
            return self.answer(plan, only, None);
        }
        let labels = plan.labels();
        let mut sides: Vec<String> = Vec::new();
        for (side, label) in plan.sides.iter().zip(&labels) {
            let query = self.answer(plan, side, Some(label));
            sides.push(self.step("side", query));
        }
        let listed =
            sides.iter().enumerate().map(|(at, side)| format!("SELECT {ANSWER}, {at} AS side, position FROM {side}"));
        let derived = |compiler: &mut Self, (first, second): (usize, usize), relative: bool, is_ratio: bool| {
            let (meaning, both) =
                (plan.sides[first].meaning(), [first, second].map(|side| plan.sides[side].series().period()));
            let value = if is_ratio {
                "100 * a.value / nullif(b.value, 0)".into()
            } else {
                difference("a.value", "b.value", relative)
            };
            let unit = compiler.sql.bind(Literal::Text(
                if relative || is_ratio { Some("%") } else { meaning.kind.unit() }.map(String::from),
            ));
            let how = if is_ratio {
                "as a share of"
            } else if relative {
                "relative to"
            } else {
                "minus"
            };
            let label = compiler.text(format!("{} {how} {}", labels[first], labels[second]));
            let [a, b] = ["a.part", "b.part"].map(|part| compiler.part_of_year(meaning.by.per, part));
            let is_within_a_year = both[0].hull().end - both[0].hull().start <= Grain::Year.longest();
            let on = match a.zip(b) {
                _ if meaning.by.per.is_none() || meaning.by.each_series => "a.position = b.position".into(),
                _ if both[0] == both[1] => "a.part = b.part".into(),
                Some((a, b)) if is_within_a_year => format!("{a} = {b}"),
                _ => "a.position = b.position".into(),
            };
            let part = if meaning.by.per.is_some() { ", ', ' || a.part_name" } else { "" };
            format!(
                "SELECT concat(sonde.quantity({value}, {unit}), ': ', {label}{part}) AS answer, {value} AS value, {unit}::text AS unit,\n  \
                 {label}::text AS label, a.starts, a.ends, NULL::float8 AS latitude, NULL::float8 AS longitude,\n  \
                 jsonb_build_object('first', a.value, 'second', b.value) || (a.detail - 'readings') AS detail, {} AS side, a.position\n\
                 FROM {} AS a JOIN {} AS b ON {on} WHERE {value} IS NOT NULL",
                sides.len(),
                sides[first],
                sides[second]
            )
        };
        let (selects, order): (Vec<String>, String) = match plan.relation {
            Relation::Compared { relative } => {
                (listed.chain([derived(self, (0, 1), relative, false)]).collect(), "side, position".into())
            }
            Relation::Changed { relative } => (vec![derived(self, (1, 0), relative, false)], "position".into()),
            Relation::Ratio => (vec![derived(self, (0, 1), false, true)], "position".into()),
            Relation::Listed => (listed.collect(), "side, position".into()),
            Relation::Lag => {
                let (value, label) = (
                    "(extract(epoch FROM b.starts - a.starts) / 3600)::float8",
                    self.text(format!("from {} to {}", labels[0], labels[1])),
                );
                let lag = format!(
                    "SELECT concat(sonde.quantity({value}, 'hours'), ': ', {label}), {value}, 'hours', {label}::text,\n  \
                     least(a.starts, b.starts), greatest(a.starts, b.starts), NULL, NULL, a.detail - 'readings', 2, a.position\n\
                     FROM {} AS a JOIN {} AS b USING (position)",
                    sides[0], sides[1]
                );
                (listed.chain([lag]).collect(), "side, position".into())
            }
            Relation::Ranked { order, limit } => (
                listed.collect(),
                format!(
                    "value{}, side LIMIT {}",
                    if order == Order::Highest { " DESC" } else { "" },
                    self.limit(limit)
                ),
            ),
        };
        format!("SELECT {ANSWER} FROM {} ORDER BY {order}", self.step("sides", selects.join("\nUNION ALL\n")))
    }

    /// With a label, it is one side of several, and has the columns that they are matched by.
    fn answer(&mut self, plan: &Plan, side: &Rows, side_label: Option<&String>) -> String {
        let rows = self.rows(side);
        let (meaning, series) = (side.meaning(), side.series());
        let (pick, period) = (series.pick(), series.period());
        let unit = self.sql.bind(Literal::Text(meaning.kind.unit().map(String::from)));
        let separator = if matches!(meaning.kind, Kind::Count(_)) && !meaning.words.is_empty() { " " } else { "" };
        let mut words = vec![match &meaning.kind {
            Kind::Quantity(_) => format!("sonde.quantity(value, {unit}) || ': '"),
            Kind::Count(noun) => {
                format!("sonde.quantity(value, CASE value WHEN 1 THEN {} ELSE {unit} END)", self.text(&noun.one))
            }
            Kind::Length(length) if length.scale == 1.0 => "sonde.length_in_words(value) || ': '".into(),
            Kind::Length(length) => format!(
                "CASE value WHEN 0 THEN sonde.quantity(0, {unit}) ELSE sonde.length_in_words(value / {}) END || ': '",
                self.number(length.scale)
            ),
        }];
        words.extend(meaning.names_class.then(|| "series".into()));
        words.extend(rows.setting.as_ref().map(|_| "shape".into()));
        let comma = if meaning.is_timeless { "" } else { ", " };
        let what = rows.setting.as_ref().unwrap_or(&meaning.words);
        words.push(self.text(format!("{separator}{what}{}{comma}", series.place_words())));

        let part = meaning.by.parts().map(|per| format!("sonde.label({}, part, {})", self.text(per), plan.southern));
        words.push(match (&part, meaning.by.cyclic) {
            _ if meaning.is_timeless => "''".into(),
            (None, _) => self.text(&period),
            (Some(part), true) => format!("{part}, {}", self.text(format!(", {period}"))),
            (Some(part), false) if period.recurring() == Period::Always => part.clone(),
            (Some(part), false) => format!("{part}, {}", self.text(format!(", {}", period.recurring()))),
        });
        if meaning.is_dated {
            let by_day = series.cadence().and_then(Cadence::grain).is_some();
            words.push(format!("', ' || sonde.when_in_words(starts, ends, {by_day})"));
        }
        let location = if meaning.names_class {
            "sonde.cell_in_words(latitude, longitude)"
        } else {
            "coalesce(series, sonde.cell_in_words(latitude, longitude))"
        };
        let names_location = !series.is_single() && meaning.is_dated || meaning.by.each_series;
        if names_location {
            words.push(format!("', at ' || {location}"));
        }
        words.extend(
            [rows.remark, "sonde.coverage_in_words(coverage, 'period')"]
                .into_iter()
                .filter(|remark| !remark.is_empty())
                .map(String::from),
        );

        let subject = self.text(match &pick.choice {
            Choice::Only | Choice::All => &pick.title,
            Choice::Named { name, .. } => name,
            Choice::Place(place) => &place.name,
        });
        let matched = side_label.map_or(String::new(), |_| {
            format!(
                ",\n  part, {} AS part_name, row_number() OVER (ORDER BY {}) AS position",
                part.as_deref().unwrap_or("NULL"),
                rows.order
            )
        });
        let label = match (part, meaning.by.each_series) {
            _ if meaning.names_class => "series".into(),
            (part, false) if let Some(label) = side_label => format!(
                "concat({}{})",
                self.text(label),
                part.map_or(String::new(), |part| format!(", ', ' || {part}"))
            ),
            (Some(part), true) => format!("{location} || ', ' || {part}"),
            (Some(part), false) => part,
            (None, true) => format!("coalesce({location}, {subject})"),
            (None, false) if rows.setting.is_some() => "shape".into(),
            (None, false) if names_location => format!("coalesce(series, {subject})"),
            (None, false) => format!("{subject}::text"),
        };
        let more =
            if rows.detail.is_empty() { String::new() } else { format!(" || jsonb_build_object({})", rows.detail) };
        let detail =
            serde_json::json!({ "source": pick.source, "variable": pick.column, "rules": plan.rules_of(side) });
        // Counted and sorted before they are worded, while the rows are narrow.
        format!(
            "SELECT concat({}) AS answer,\n  value, {unit}::text AS unit, {label} AS label, starts, ends, latitude, longitude,\n  \
             sonde.detail({}, series_count, readings, coverage){more} AS detail{matched}\n\
             FROM (SELECT * FROM (SELECT * FROM {} OFFSET 0) AS found WHERE sonde.count_row() ORDER BY {3}) AS sorted ORDER BY {3}",
            words.join(",\n              "),
            self.text(detail),
            rows.name,
            rows.order,
        )
    }
}
