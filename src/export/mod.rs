//! Taking a scene elsewhere: as one GLB, or as a zip of its own files.

mod glb;
mod glb_builder;
mod materials;
mod meshes;
mod sources;
mod zip_archive;

pub use glb::to_glb;
pub use sources::refuse_outside_files;
pub use zip_archive::to_zip;
