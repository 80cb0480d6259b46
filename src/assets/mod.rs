//! Models, images and panoramas: one decoded copy of each, and the looks that entities make of them.

mod back_to_back;
mod builtin;
mod environment;
mod geometry;
mod gltf;
mod hints;
mod image;
mod inline_mesh;
mod lod;
mod look;
mod obj;
mod panorama;
mod polygons;
mod primitive;
mod probe;
mod registry;
mod surface;
mod tangents;
mod terrain;
mod wardrobe;

pub use self::image::{Image, Usage};
pub use builtin::Builtin;
pub use environment::Environment;
pub use geometry::{Geometry, Piece};
pub use lod::Lod;
pub use look::{Look, Outfit, Shape};
pub use panorama::{HalfRgba, Panorama};
pub use primitive::{Draft, Extra, Primitive, Side, Topology, Vertex};
pub use probe::Hit;
pub use registry::{Progress, Registry};
pub use surface::{ImageAlpha, Map, Sampling, Slot, Surface};
pub use wardrobe::{Blame, Dressed, Effect, Fault, ImageUse, dress, prepare, verify};
