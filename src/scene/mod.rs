//! The scene format: its types, reading them from text, expanding them, and the difference between two scenes.

mod check;
mod color;
mod components;
pub mod diff;
mod entity;
pub mod expand;
pub mod expr;
mod forms;
mod instance_props;
pub mod names;
pub mod node;
pub mod references;
mod relation;
mod repeat;
mod resources;
mod rotation;
mod scatter;
pub mod schema;
mod settings;
mod shared_components;
mod source_map;
mod text;
pub mod toposort;

pub use check::Check;
pub use color::Color;
pub use components::*;
pub use entity::*;
pub use instance_props::*;
pub use relation::*;
pub use repeat::*;
pub use resources::*;
pub use rotation::*;
pub use settings::*;
pub use shared_components::*;
pub use source_map::SourceMap;
pub use text::*;

/// A name or path. Short ones take no allocation.
pub type Name = compact_str::CompactString;

/// Named definitions.
pub type Table<T> = std::collections::BTreeMap<Name, T>;
