//! Taking a scene elsewhere: as one GLB, or as a zip of its own files.

mod glb;
mod materials;
mod meshes;
mod pack;
mod sources;
mod store;

pub use glb::to_glb;
pub use pack::to_zip;
pub use sources::refuse_outside_files;
