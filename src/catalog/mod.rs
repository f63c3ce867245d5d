//! What users have told Sonde: registrations, places and ontologies. Unlike the store, these are dumped.

pub mod experiences;
mod legend;
pub mod model;
pub mod ontologies;
pub mod places;
mod registrations;
pub mod services;
mod settings;
mod source;
pub mod version;
mod world;

pub use legend::read_legend;
pub use registrations::{forget, register, registered, rename_column, source, sources};
pub use source::{Source, type_of};
pub use world::Database;
