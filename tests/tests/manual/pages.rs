//! The examples in the README and the docs.
//!
//! - Every `sql` block is run, and so is a SELECT in backticks in a table.
//! - A plain block that directly follows one is what its last statement prints.
//! - `<!-- not run: REASON -->` on the line before a block leaves it out.
//! - A page starts from the demo's data and `tables.sql`, unless it has `<!-- run in an empty database -->`.
//! - What stands in backticks under one of [`QUESTION_HEADINGS`] is a question about `subjects.sql`.

use std::path::Path;

use crate::statements::{self, Statement};

const QUESTION_HEADINGS: [&str; 3] = ["Examples", "Question", "Ask"];

pub struct Page {
    pub name: String,
    text: String,
}

pub fn all() -> Vec<Page> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let docs =
        root.join("docs").read_dir().unwrap().map(|entry| format!("docs/{}", entry.unwrap().file_name().display()));
    let mut names: Vec<String> = docs.filter(|name| name.ends_with(".md")).chain(["README.md".into()]).collect();
    names.sort();
    names.into_iter().map(|name| Page { text: std::fs::read_to_string(root.join(&name)).unwrap(), name }).collect()
}

fn cells(row: &str) -> impl Iterator<Item = &str> {
    row.split('|').map(str::trim)
}

impl Page {
    pub fn starts_empty(&self) -> bool {
        self.text.contains("<!-- run in an empty database -->")
    }

    pub fn statements(&self) -> Vec<Statement> {
        // Prose and blocks take turns.
        let parts: Vec<&str> = self.text.split("```").collect();
        let mut all = Vec::new();
        for at in (1..parts.len()).step_by(2) {
            let marker = parts[at - 1].trim_end().lines().last().and_then(|line| line.strip_prefix("<!-- not run: "));
            let Some(sql) = parts[at].strip_prefix("sql\n").filter(|_| marker.is_none()) else { continue };
            all.extend(statements::split(sql));
            if let Some([between, block]) = parts.get(at + 1..at + 3)
                && between.trim().is_empty()
                && let Some(output) = block.strip_prefix('\n')
            {
                all.last_mut().unwrap().shown.extend(output.lines().map(String::from));
            }
        }
        let is_query = |code: &&str| code.starts_with("SELECT ") && code.contains(" FROM sonde.ask(");
        all.extend(self.in_tables().map(|(_, code)| code).filter(is_query).flat_map(statements::split));
        all
    }

    pub fn questions(&self) -> impl Iterator<Item = &str> {
        self.in_tables().filter(|(heading, _)| QUESTION_HEADINGS.contains(heading)).map(|(_, question)| question)
    }

    /// All that stands in backticks in a table, each with its column's heading.
    fn in_tables(&self) -> impl Iterator<Item = (&str, &str)> {
        let tables = self.text.split("\n\n").filter(|paragraph| paragraph.starts_with('|'));
        let rows = tables.flat_map(|table| table.lines().skip(2).map(|row| (table.lines().next().unwrap(), row)));
        let headed = rows.flat_map(|(headings, row)| cells(headings).zip(cells(row)));
        headed.flat_map(|(heading, cell)| cell.split('`').skip(1).step_by(2).map(move |code| (heading, code)))
    }
}
