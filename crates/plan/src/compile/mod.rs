//! A plan as SQL: one named query for each step, ending in the columns of an answer.

mod amounts;
mod answer;

mod cells;
mod change;
mod episodes;
mod packed_correlation;
mod pairs;
mod readings;
mod rows;
mod series;
mod shapes;

use sonde_series::calendar::ALL_TIME;

use crate::{Literal, Pick, Plan, Series, Sql};

#[derive(Default)]
struct Compiler {
    sql: Sql,
    steps: Vec<(String, String)>,
    /// Steps that are too costly to be run again for each row of a join.
    once: Vec<String>,
}

impl Compiler {
    /// Adds a step, and returns the name that it got.
    fn step(&mut self, name: &str, query: String) -> String {
        let is_free = |name: &String| self.steps.iter().all(|(taken, _)| taken != name);
        let numbered = (2..).map(|number| format!("{name}_{number}"));
        let name = std::iter::once(name.to_string()).chain(numbered).find(is_free).expect("numbers do not run out");
        self.steps.push((name.clone(), query));
        name
    }

    fn text(&mut self, text: impl ToString) -> String {
        self.sql.bind(Literal::text(text))
    }

    fn number(&mut self, number: f64) -> String {
        self.sql.bind(Literal::Number(number))
    }

    /// An enum's name, as the operators read it.
    fn word(&mut self, word: impl serde::Serialize) -> String {
        let word = serde_json::to_value(word).expect("plans are plain data");
        self.sql.bind(Literal::Text(word.as_str().map(String::from)))
    }

    fn finish(mut self, select: &str) -> Sql {
        let step = |(name, query): &(String, String)| {
            let how = if self.once.contains(name) { "MATERIALIZED " } else { "" };
            format!("{name} AS {how}(\n  {}\n)", query.replace('\n', "\n  "))
        };
        self.sql.text = format!("WITH {}\n{select}", self.steps.iter().map(step).collect::<Vec<_>>().join(", "));
        self.sql
    }
}

impl Plan {
    pub fn to_sql(&self) -> Sql {
        let mut compiler = Compiler::default();
        let select = compiler.answers(self);
        compiler.finish(&select)
    }
}

impl Series {
    /// SQL that has a row if there is any reading. It stops at the first window that has one.
    pub fn any_reading_sql(&self) -> Sql {
        let mut compiler = Compiler::default();
        let series = compiler.series(self, ALL_TIME).name;
        compiler.finish(&format!(
            "SELECT true FROM {series}\n\
             WHERE (SELECT cardinality(sonde.summarize(own, 'count', NULL, NULL)) > 0 FROM (SELECT readings AS own) AS one) LIMIT 1"
        ))
    }

    /// SQL for the times of its first and its last reading. It has no row when there is none.
    pub fn extent_sql(&self) -> Sql {
        let mut compiler = Compiler::default();
        let series = compiler.series(self, ALL_TIME).name;
        let counted = compiler.step(
            "counted",
            format!("SELECT sonde.summarize(readings, 'count', NULL, NULL) AS findings FROM {series}"),
        );
        compiler.finish(&format!("SELECT starts, ends FROM {counted}, unnest(findings)"))
    }
}

impl Pick {
    /// SQL for whether any series is left after its narrowings.
    pub fn any_series_sql(&self) -> Sql {
        let mut compiler = Compiler::default();
        let keys = compiler.keys(self, self.narrowings.len()).unwrap_or("ARRAY[0]".into());
        let any = compiler.step("counted", format!("SELECT cardinality({keys}) > 0 AS any"));
        compiler.finish(&format!("SELECT * FROM {any}"))
    }
}
