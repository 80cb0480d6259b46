//! `EXT_mesh_gpu_instancing`: many copies of a mesh on one node.

use glam::{DMat4, Mat4, Quat};
use serde::Deserialize;

use super::accessor::Data;
use super::extension;
use crate::diagnostic::Diagnostic;

#[derive(Deserialize)]
struct InstancingExtension {
    attributes: InstanceAttributes,
}

/// The accessor of each.
#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct InstanceAttributes {
    translation: Option<usize>,
    rotation: Option<usize>,
    scale: Option<usize>,
}

pub fn attributes(node: &gltf::json::Node) -> Result<Option<InstanceAttributes>, Diagnostic> {
    let extensions = node.extensions.as_ref().map(|extensions| &extensions.others);
    Ok(extension::<InstancingExtension>(extensions, "EXT_mesh_gpu_instancing")?.map(|extension| extension.attributes))
}

impl InstanceAttributes {
    pub fn accessors(&self) -> impl Iterator<Item = usize> {
        [self.translation, self.rotation, self.scale].into_iter().flatten()
    }

    pub fn count(&self, document: &gltf::Document) -> usize {
        let accessors = self.accessors().filter_map(|index| document.accessors().nth(index));
        accessors.map(|accessor| accessor.count()).min().unwrap_or(1)
    }

    /// The matrix of each instance, in its node's frame.
    pub fn matrices(&self, document: &gltf::Document, data: &Data) -> Result<Vec<DMat4>, Diagnostic> {
        let accessor = |index: Option<usize>| document.accessors().nth(index?);
        let translations = data.optional_floats(accessor(self.translation), [0.0; 3])?;
        let rotations = data.optional_floats(accessor(self.rotation), [0.0, 0.0, 0.0, 1.0])?;
        let scales = data.optional_floats(accessor(self.scale), [1.0; 3])?;
        let matrix = |index: usize| {
            let rotation = rotations.get(index).and_then(|&rotation| glam::Vec4::from(rotation).try_normalize());
            Mat4::from_scale_rotation_translation(
                scales.get(index).copied().unwrap_or([1.0; 3]).into(),
                rotation.map_or(Quat::IDENTITY, Quat::from_vec4),
                translations.get(index).copied().unwrap_or_default().into(),
            )
        };
        Ok((0..self.count(document)).map(|index| matrix(index).as_dmat4()).collect())
    }
}
