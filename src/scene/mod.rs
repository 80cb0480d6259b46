//! The scene format: its types, reading them from text, and the difference between two scenes.

mod check;
mod color;
mod components;
pub mod diff;
mod document;
mod entity;
mod forms;
pub mod graph;
pub mod names;
mod read;
mod resources;
mod settings;

pub use check::Check;
pub use color::Color;
pub use components::*;
pub use document::Document;
pub use entity::*;
pub use resources::*;
pub use settings::*;

/// A name or path. Short ones take no allocation.
pub type Name = compact_str::CompactString;

/// Named definitions.
pub type Table<T> = std::collections::BTreeMap<Name, T>;
