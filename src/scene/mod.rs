//! The scene format: its types, reading them from text, expanding them, and the difference between two scenes.

mod check;
mod color;
mod components;
pub mod diff;
mod entity;
pub mod expand;
pub mod expr;
mod forms;
pub mod graph;
mod locate;
mod makeup;
pub mod names;
pub mod order;
mod relation;
mod repeat;
mod resources;
mod scatter;
pub mod schema;
mod settings;
mod stance;
mod text;
mod turn;

pub use check::Check;
pub use color::Color;
pub use components::*;
pub use entity::*;
pub use locate::SourceMap;
pub use makeup::*;
pub use relation::*;
pub use repeat::*;
pub use resources::*;
pub use settings::*;
pub use stance::*;
pub use text::*;
pub use turn::*;

/// A name or path. Short ones take no allocation.
pub type Name = compact_str::CompactString;

/// Named definitions.
pub type Table<T> = std::collections::BTreeMap<Name, T>;
