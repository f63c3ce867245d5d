//! No rewording swallows a name that the database has. The names tried are the words that the rules look for.

mod database;

use std::collections::BTreeSet;

use database::Database;
use sonde_plan::Plan;
use sonde_series::calendar::{Period, month_start};

fn words_of_the_rules() -> BTreeSet<String> {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/phrases/rewording")).unwrap();
    let paths =
        files.map(|file| file.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "rules"));
    let rules: String = paths.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    let patterns = rules.lines().filter_map(|rule| Some(rule.split_once("=>")?.0));
    let words = patterns.flat_map(|pattern| pattern.split([' ', '|', '?']));
    words
        .filter(|word| word.len() > 3 && word.chars().all(|letter| letter.is_ascii_lowercase()))
        .map(String::from)
        .collect()
}

#[test]
fn a_name_is_used_or_the_question_is_refused() {
    let mut swallowed = Vec::new();
    let whole_year = Period::from(month_start(2010, 1)..month_start(2011, 1));
    for word in &words_of_the_rules() {
        let name = word[..1].to_uppercase() + &word[1..];
        let tries = [
            (Database::with_names(&name, "7", "pitch"), format!("mean temperature in {name} in 2010"), name.clone()),
            (Database::with_names("Bern", &name, "pitch"), format!("mean power at {name} in 2010"), name.clone()),
            (Database::with_names("Bern", "7", word), format!("mean {word} at turbine 7 in 2010"), word.clone()),
        ];
        for (database, question, expected) in tries {
            // A name that is also a time, such as "March", is the time unless it is quoted.
            let plan = database.plan(&question).ok().filter(|plan| plan.sides[0].series().period() == whole_year);
            let is_read = |plan: &Plan| plan.sides.iter().any(|side| side.series().pick().column == expected);
            let reading = plan.filter(|plan| !is_read(plan)).map(|plan| plan.reading());
            swallowed.extend(
                reading
                    .filter(|reading| expected != name || !reading.contains(&name))
                    .map(|reading| format!("{question}: {reading}")),
            );
        }
    }
    assert!(swallowed.is_empty(), "{swallowed:#?}");
}
