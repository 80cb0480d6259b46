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
pub use geometry::{Geometry, Submesh};
pub use lod::Lod;
pub use look::{ImportedModel, Renderable, RenderableDesc};
pub use panorama::{HalfRgba, Panorama};
pub use primitive::{ExtraAttributes, FaceSide, MeshData, Primitive, Topology, Vertex};
pub use probe::RayHit;
pub use registry::{Progress, Registry};
pub use surface::{AlphaMode, PbrMaterial, Sampling, TextureBinding, TextureSlot};
pub use wardrobe::{AssetError, ErrorSite, FailurePolicy, ImageUse, ResolvedAssets, prepare, resolve_assets, verify};
