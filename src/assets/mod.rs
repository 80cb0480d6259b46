//! Models, images and panoramas: one decoded copy of each, and the renderables that entities make of them.

mod back_to_back;
mod builtin;
mod environment;
mod geometry;
mod gltf;
mod image;
mod inline_mesh;
mod lint;
mod lod;
mod material;
mod mesh_data;
mod obj;
mod panorama;
mod polygons;
mod primitive;
mod raycast;
mod registry;
mod renderable;
mod resolve;
mod tangents;
mod terrain;

pub use self::image::{Image, Usage};
pub use builtin::Builtin;
pub use environment::Environment;
pub use geometry::{Geometry, Submesh};
pub use lod::Lod;
pub use material::{AlphaMode, PbrMaterial, Sampling, TextureBinding, TextureSlot};
pub use mesh_data::{ExtraAttributes, FaceSide, MeshData, Topology, Vertex};
pub use panorama::{HalfRgba, Panorama};
pub use primitive::Primitive;
pub use raycast::RayHit;
pub use registry::{Progress, Registry};
pub use renderable::{ImportedModel, Renderable, RenderableDesc};
pub use resolve::{AssetError, ErrorSite, FailurePolicy, ImageUse, ResolvedAssets, prepare, resolve_assets, verify};
