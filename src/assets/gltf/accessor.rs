//! Numbers out of buffers.
//!
//! The crate's own readers panic on a file whose counts or types are wrong, and cannot read
//! quantised meshes.

use std::borrow::Cow;
use std::collections::BTreeMap;

use foldhash::HashMap;
use gltf::Accessor;
use gltf::accessor::DataType;
use gltf::accessor::sparse::IndexType;
use gltf::buffer::View;
use rayon::prelude::*;

use super::{damaged, meshopt};
use crate::diagnostic::Diagnostic;

/// An accessor without data takes no room in its file, so the file's size does not bound it.
const MAX_WITHOUT_DATA: usize = 1 << 24;

/// The most bytes that compressed data may come to, which is as many as a plain file may have.
pub const MAX_DECOMPRESSED: usize = 2 << 30;

pub struct Data<'a> {
    document: &'a gltf::Document,
    /// The content of each buffer that is in use.
    buffers: Vec<Cow<'a, [u8]>>,
    /// The content of each view that was compressed.
    decompressed: HashMap<usize, Vec<u8>>,
}

/// What a stored number stands for.
pub fn denormalize(accessor: &Accessor, stored: f32) -> f32 {
    let largest = match accessor.data_type() {
        _ if !accessor.normalized() => return stored,
        DataType::U32 | DataType::F32 => return stored,
        DataType::I8 => 127.0,
        DataType::U8 => 255.0,
        DataType::I16 => 32767.0,
        DataType::U16 => 65535.0,
    };
    (stored / largest).max(-1.0)
}

impl<'a> Data<'a> {
    pub fn new(
        document: &'a gltf::Document,
        buffers: Vec<Cow<'a, [u8]>>,
        compressed: &BTreeMap<usize, meshopt::CompressedView>,
    ) -> Result<Self, Diagnostic> {
        if compressed.values().map(meshopt::CompressedView::decoded_length).fold(0, usize::saturating_add)
            > MAX_DECOMPRESSED
        {
            return Err(Diagnostic::error("decompressed, it is larger than the limit of 2 GiB"));
        }
        let mut data = Self { document, buffers, decompressed: HashMap::default() };
        let decode = |(&index, view): (&usize, &meshopt::CompressedView)| {
            Ok((index, view.decode(data.slice(view.buffer, view.byte_offset, view.byte_length)?)?))
        };
        let views: Vec<Result<_, Diagnostic>> = compressed.par_iter().map(decode).collect();
        data.decompressed = views.into_iter().collect::<Result<_, _>>()?;
        Ok(data)
    }

    fn slice(&self, buffer: usize, offset: usize, length: usize) -> Result<&[u8], Diagnostic> {
        let bytes = self.buffers[buffer].get(offset..).and_then(|rest| rest.get(..length));
        bytes.ok_or_else(|| damaged(format!("buffer {buffer} is shorter than the model says")))
    }

    /// The content of a buffer view that is drawn.
    pub fn view(&self, index: usize) -> Result<&[u8], Diagnostic> {
        match (self.decompressed.get(&index), self.document.views().nth(index)) {
            (Some(bytes), _) => Ok(bytes),
            (None, Some(view)) => self.slice(view.buffer().index(), view.offset(), view.length()),
            (None, None) => Ok(&[]),
        }
    }

    /// The same as [`Self::floats`], or nothing if there is no accessor.
    pub fn optional_floats<const N: usize>(
        &self,
        accessor: Option<Accessor>,
        rest: [f32; N],
    ) -> Result<Vec<[f32; N]>, Diagnostic> {
        accessor.map_or(Ok(Vec::new()), |accessor| self.floats(&accessor, rest))
    }

    /// Each element as `N` floats. What it lacks is taken from `rest`.
    pub fn floats<const N: usize>(&self, accessor: &Accessor, rest: [f32; N]) -> Result<Vec<[f32; N]>, Diagnostic> {
        let (kind, is_normalized) = (accessor.data_type(), accessor.normalized());
        let number = |bytes: &[u8]| {
            let bits = unsigned(bytes);
            let value = match kind {
                DataType::F32 => f32::from_bits(bits),
                DataType::I8 => f32::from(bits as i8),
                DataType::I16 => f32::from(bits as i16),
                _ => bits as f32,
            };
            if is_normalized { denormalize(accessor, value) } else { value }
        };
        self.elements(accessor, |bytes| {
            let mut element = rest;
            for (part, bytes) in element.iter_mut().zip(bytes.chunks_exact(kind.size())) {
                *part = number(bytes);
            }
            element
        })
    }

    pub fn indices(&self, accessor: &Accessor) -> Result<Vec<u32>, Diagnostic> {
        self.elements(accessor, |bytes| unsigned(&bytes[..accessor.data_type().size()]))
    }

    fn elements<T: Copy>(&self, accessor: &Accessor, read: impl Fn(&[u8]) -> T) -> Result<Vec<T>, Diagnostic> {
        let (count, size) = (accessor.count(), accessor.size());
        let mut elements = match accessor.view() {
            Some(view) => self.strided(&view, accessor.offset(), count, size)?.map(&read).collect(),
            None if count <= MAX_WITHOUT_DATA => vec![read(&vec![0; size]); count],
            None => return Err(damaged(format!("accessor {} has no data", accessor.index()))),
        };
        if let Some(sparse) = accessor.sparse() {
            let (indices, values) = (sparse.indices(), sparse.values());
            let index_size = match indices.index_type() {
                IndexType::U8 => 1,
                IndexType::U16 => 2,
                IndexType::U32 => 4,
            };
            let indices = self.strided(&indices.view(), indices.offset(), sparse.count(), index_size)?;
            for (index, value) in indices.zip(self.strided(&values.view(), values.offset(), sparse.count(), size)?) {
                let element = elements.get_mut(unsigned(index) as usize);
                *element.ok_or_else(|| damaged("a sparse index is out of range"))? = read(value);
            }
        }
        Ok(elements)
    }

    fn strided(
        &self,
        view: &View,
        offset: usize,
        count: usize,
        size: usize,
    ) -> Result<impl Iterator<Item = &[u8]> + use<'_>, Diagnostic> {
        let stride = view.stride().unwrap_or(size).max(size);
        let length = count.checked_sub(1).map_or(0, |gaps| gaps.saturating_mul(stride).saturating_add(size));
        let bytes = self.view(view.index())?.get(offset..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or_else(|| damaged(format!("an accessor runs past buffer view {}", view.index())))?;
        Ok(bytes.chunks(stride).map(move |element| &element[..size]))
    }
}

/// One, two or four bytes, lowest first.
fn unsigned(bytes: &[u8]) -> u32 {
    match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
        [a, b] => u16::from_le_bytes([a, b]).into(),
        _ => bytes[0].into(),
    }
}
