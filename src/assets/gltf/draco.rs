//! Primitives that are compressed with Draco, as Blender's Compression box writes them.

use draco_core::{DecodeLimits, DecoderBuffer, Mesh, MeshDecoder};
use foldhash::HashMap;
use gltf::{Accessor, Semantic};
use serde::Deserialize;

use super::accessor::{MAX_DECOMPRESSED, denormalize};
use super::{Extensions, damaged, extension};
use crate::diagnostic::Diagnostic;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DracoExtension {
    pub buffer_view: usize,
    /// The id that each has in the stream.
    attributes: HashMap<String, u32>,
}

pub struct DracoMesh {
    mesh: Mesh,
    attributes: HashMap<String, u32>,
}

impl DracoExtension {
    pub fn of(extensions: Option<&Extensions>) -> Result<Option<Self>, Diagnostic> {
        extension(extensions, "KHR_draco_mesh_compression")
    }

    pub fn decode(self, stream: &[u8]) -> Result<DracoMesh, Diagnostic> {
        let limits = DecodeLimits::default().with_max_decoded_bytes(MAX_DECOMPRESSED as u64);
        let mut mesh = Mesh::new();
        MeshDecoder::new()
            .decode(&mut DecoderBuffer::new(stream).with_limits(limits), &mut mesh)
            .map_err(|error| damaged(format!("its Draco data cannot be decompressed ({error})")))?;
        Ok(DracoMesh { mesh, attributes: self.attributes })
    }
}

impl DracoMesh {
    /// A list of triangles.
    pub fn indices(&self) -> Vec<u32> {
        self.mesh.faces().iter().flatten().map(|point| point.0).collect()
    }

    /// An attribute as `N` floats for each vertex, with what it lacks from `rest`. None if it is not in the stream.
    pub fn floats<const N: usize>(
        &self,
        semantic: &Semantic,
        accessor: &Accessor,
        rest: [f32; N],
    ) -> Option<Vec<[f32; N]>> {
        let attribute = self.mesh.attribute_by_unique_id(*self.attributes.get(&semantic.to_string())?)?;
        let width = usize::from(attribute.num_components()).clamp(1, N);
        let element = |numbers: &[f32]| {
            let mut element = rest;
            for (part, &number) in element.iter_mut().zip(numbers) {
                *part = denormalize(accessor, number);
            }
            element
        };
        Some(attribute.read_f32s(self.mesh.num_points(), width).chunks_exact(width).map(element).collect())
    }
}
