#![doc = include_str!("../docs/library.md")]
#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod app;
mod assets;
mod bounds;
mod diagnostic;
mod editor;
mod export;
mod files;
mod lsp;
mod memory;
mod origin;
mod render;
mod runner;
mod scene;
mod syntax;
mod world;

#[doc(hidden)]
pub use app::main;
pub use bounds::Bounds;
pub use diagnostic::{Diagnostic, Error, Place, Severity};
pub use runner::{Scene, Work};
pub use scene::{
    Ambient, Body, Camera, Collider, Color, Control, Draw, Entity, Filter, Front, Light, Material, MaterialUse, Mesh,
    Model, ModelSource, Name, Orientation, Origin, Part, Physics, Point, Render, Settings, Spin, Spot, Sun, Table,
    Terrain, Texture, Tonemap, Up, Window, Wrap,
};
pub use world::{Contact, EntityId};
pub use {glam, image};
