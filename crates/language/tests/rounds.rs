//! Questions that a model wrote from rounds/brief.md alone, without sight of the grammar, each with its meaning.
//! What is recorded for each is a refusal, or a reading that agrees with that meaning. Where the words leave a point
//! open, such as whether "last week" is a calendar week, the reading follows docs/questions.md and not the writer.

mod database;

use database::Database;

#[test]
fn rounds_are_read_as_recorded() {
    let database = Database::of_the_rounds();
    let changed: Vec<String> =
        database::rounds().iter().filter_map(|(name, text)| database.reread(name, text)).collect();
    assert_eq!(changed, [""; 0], "some are read differently now: compare those files with tests/rounds");
}
