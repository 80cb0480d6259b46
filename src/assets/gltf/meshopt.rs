//! Buffer views that are compressed with meshoptimizer, as gltfpack and glTF Transform write them.

use bytemuck::cast_slice_mut;
use optimesh::{indexcodec, vertexcodec, vertexfilter};
use serde::Deserialize;

use super::{Extensions, damaged, extension};
use crate::diagnostic::Diagnostic;

pub const EXTENSIONS: [&str; 2] = ["EXT_meshopt_compression", "KHR_meshopt_compression"];

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompressedView {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: MeshoptMode,
    #[serde(default)]
    filter: MeshoptFilter,
}

impl CompressedView {
    pub fn of(extensions: Option<&Extensions>) -> Result<Option<Self>, Diagnostic> {
        Ok(extension(extensions, EXTENSIONS[0])?.or(extension(extensions, EXTENSIONS[1])?))
    }

    pub fn decoded_length(&self) -> usize {
        self.count.saturating_mul(self.byte_stride)
    }

    pub fn decode(&self, stream: &[u8]) -> Result<Vec<u8>, Diagnostic> {
        let (count, stride) = (self.count, self.byte_stride);
        // Words, so that the filters can see them as any kind of number.
        let mut words = vec![0u32; self.decoded_length().div_ceil(4)];
        let is_sound = match (self.mode, stride) {
            (MeshoptMode::Attributes, 4..=256) if stride.is_multiple_of(4) => {
                vertexcodec::decode_vertex_buffer(cast_slice_mut(&mut words), count, stride, stream).is_ok()
                    && self.unfilter(&mut words)
            }
            (MeshoptMode::Triangles | MeshoptMode::Indices, 2) => {
                self.decode_indices(&mut cast_slice_mut::<_, u16>(&mut words)[..count], stream)
            }
            (MeshoptMode::Triangles | MeshoptMode::Indices, 4) => self.decode_indices(&mut words, stream),
            _ => false,
        };
        if !is_sound {
            return Err(damaged("its meshopt data cannot be decompressed"));
        }
        Ok(bytemuck::cast_slice(&words)[..self.decoded_length()].to_vec())
    }

    fn decode_indices<T: indexcodec::IndexWrite>(&self, indices: &mut [T], stream: &[u8]) -> bool {
        match self.mode {
            MeshoptMode::Triangles => {
                self.count.is_multiple_of(3) && indexcodec::decode_index_buffer(indices, stream).is_ok()
            }
            _ => indexcodec::decode_index_sequence(indices, stream).is_ok(),
        }
    }

    /// Returns whether the filter suits the stride.
    fn unfilter(&self, words: &mut [u32]) -> bool {
        match (self.filter, self.byte_stride) {
            (MeshoptFilter::None, _) => {}
            (MeshoptFilter::Octahedral, 4) => vertexfilter::decode_filter_oct8(cast_slice_mut(words)),
            (MeshoptFilter::Octahedral, 8) => vertexfilter::decode_filter_oct16(cast_slice_mut(words)),
            (MeshoptFilter::Quaternion, 8) => vertexfilter::decode_filter_quat(cast_slice_mut(words)),
            (MeshoptFilter::Exponential, _) => vertexfilter::decode_filter_exp(words),
            (MeshoptFilter::Color, 4) => vertexfilter::decode_filter_color8(cast_slice_mut(words)),
            (MeshoptFilter::Color, 8) => vertexfilter::decode_filter_color16(cast_slice_mut(words)),
            _ => return false,
        }
        true
    }
}
