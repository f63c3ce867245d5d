//! How questions are read, in a made-up database. The questions are model-written.

mod database;

use database::Database;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sonde_error::Result;
use sonde_plan::Plan;

const READINGS: &str = include_str!("readings.txt");

fn plan(question: &str) -> Result<Plan> {
    Database::with_awkward_names().plan(question)
}

fn questions() -> impl Iterator<Item = &'static str> {
    database::questions(READINGS)
}

#[test]
fn questions_are_read_as_recorded() {
    let changed = Database::with_awkward_names().reread("readings.txt", READINGS);
    assert_eq!(changed, None, "some are read differently now: compare that file with tests/readings.txt");
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn shuffled_words_give_sql_or_a_refusal(words in prop::collection::vec(prop::sample::select(questions().flat_map(|question| question.split(' ')).collect::<Vec<_>>()), 0..9), noise in "\\PC{0,3}") {
        for question in [words.join(" "), format!("max load {}", words[..words.len().min(3)].join(" ")), words.join(&noise)] {
            match plan(&question) {
                Ok(plan) => prop_assert!(plan.to_sql().inlined().starts_with("WITH ")),
                Err(error) => prop_assert!(error.kind.sqlstate().starts_with("SD")),
            }
        }
    }
}
