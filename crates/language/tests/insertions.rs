//! Putting a meaningful word into a question changes its plan, or gets it refused.

mod database;

use database::Database;

/// Each with the words by which a question, or its reading, may already say the same.
const INSERTIONS: [(&str, &str); 22] = [
    ("except weekends", "weekday"),
    ("excluding 2016", ""),
    ("not", "not|no |without|n't"),
    ("never", "not|no |without"),
    ("in Fahrenheit", "fahrenheit|°f"),
    ("above 77", ""),
    ("below -3", ""),
    ("or in Tuscany", ""),
    ("per decade", "decade"),
    ("by week", "week"),
    ("median", "median|average|mean"),
    ("in 1987", ""),
    ("on Mondays", "monday"),
    ("from 03:00 to 04:00", ""),
    ("in Tuscany", ""),
    ("turbidity", "turbidity"),
    ("longest", "longest"),
    ("second", "second"),
    ("trend of", "trend"),
    ("anomaly", "anomal|normal|unusual"),
    ("and what was the standard deviation", "standard deviation"),
    ("elephant", ""),
];

/// Tries for each question.
const TRIES: usize = 1;

/// Insertions that are known to change nothing yet, by the words around them.
const STILL_IGNORED: [&str; 10] = [
    "errors by week on the web hosts between",
    "between not 1991-2000",
    "peaked this year on Mondays",
    "the outside in Tuscany temperature",
    "hour by hour for by week",
    "since yesterday per decade",
    "same hour not a week ago",
    "on load for trend of",
    "precipitation trend of for",
    "ceased to follow load anomaly",
];

/// A linear congruential generator, so that every run makes the same tries.
fn pick(state: &mut u64, among: usize) -> usize {
    *state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
    (*state >> 33) as usize % among
}

fn ignored<'q>(database: &Database, questions: impl Iterator<Item = &'q str>) -> Vec<String> {
    let (mut ignored, mut state) = (Vec::new(), 10);
    for question in questions {
        let Ok(before) = database.plan(question) else { continue };
        let said = format!("{question} {}", before.reading()).to_lowercase();
        let words: Vec<&str> = question.trim_end_matches(['?', '.']).split(' ').collect();
        for _ in 0..TRIES {
            let (insertion, same) = INSERTIONS[pick(&mut state, INSERTIONS.len())];
            let at = pick(&mut state, words.len() + 1);
            if same.split('|').any(|word| !word.is_empty() && said.contains(word)) {
                continue;
            }
            let longer = [&words[..at], &[insertion], &words[at..]].concat().join(" ");
            // The notes are part of a plan: a word that is passed over as background is quoted there.
            ignored.extend(
                database.plan(&longer).is_ok_and(|after| after == before).then(|| format!("{insertion}: {longer}")),
            );
        }
    }
    ignored.retain(|question| !STILL_IGNORED.iter().any(|known| question.contains(known)));
    ignored
}

#[test]
fn in_the_recorded_questions() {
    let ignored = ignored(&Database::with_awkward_names(), database::questions(include_str!("readings.txt")));
    assert!(ignored.is_empty(), "{ignored:#?}");
}

#[test]
fn in_the_rounds() {
    let rounds = database::rounds();
    let ignored = ignored(&Database::of_the_rounds(), rounds.iter().flat_map(|(_, text)| database::questions(text)));
    assert!(ignored.is_empty(), "{ignored:#?}");
}
