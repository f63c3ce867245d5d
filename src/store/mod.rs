//! The feature tables: a cache of each source as packed windows, which is never stale.
//!
//! What a reader sees of a source is its stored `windows`, plus the changes in the `log`. Where the `trust` check
//! finds that changes may have gone unseen, it is the source's own rows instead, packed on the fly.
//! `settle` writes the result back, and `track` feeds the log.

mod fetch;
mod filter;
mod listing;
mod log;
mod packer;
mod parts;
mod reader;
mod recipe;
pub mod roster;
mod rows;
mod sampling;
mod settle;
mod terrain;
mod track;
mod tree;
mod trust;
mod windows;

pub use fetch::Moved;
pub use listing::Listing;
pub use log::pending_rows;
pub use reader::{Reader, Request};
pub use recipe::Follower;
pub use rows::{instant, number, time_value};
pub use sampling::{completed, infer};
pub use settle::{Settling, discard, lock, settle};
pub use terrain::patches;
pub use track::track;
pub use tree::Tree;
pub use trust::Trust;
pub use windows::stored_size;
