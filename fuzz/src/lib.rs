//! Whatever the bytes, a parser refuses them or gives something that the later stages can work on without a panic.

#[path = "../../crates/language/tests/database/mod.rs"]
mod database;
mod packed;
mod plans;

pub struct Target {
    pub name: &'static str,
    /// Valid inputs, to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    /// Says whether the input was accepted.
    pub run: fn(&[u8]) -> bool,
}

pub const TARGETS: [Target; 3] = [
    Target { name: "questions", seeds: plans::questions, run: plans::of_question },
    Target { name: "plans", seeds: plans::documents, run: plans::of_json },
    Target { name: "packed", seeds: packed::seeds, run: packed::run },
];
