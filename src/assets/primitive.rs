//! One run of triangles, lines or points that is drawn with one material.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use glam::{Affine3A, Vec3};

use super::lod::{self, Lod};
use super::mesh_data::{FaceSide, MeshData, weld};
use crate::bounds::{Bounds, Bvh};

/// A stretch of indices that can be culled alone.
#[derive(Debug)]
pub struct Chunk {
    pub indices: Range<u32>,
    pub bounds: Bounds,
}

#[derive(Debug)]
pub struct Primitive {
    pub data: MeshData,
    pub bounds: Bounds,
    pub chunks: Vec<Chunk>,
    pub has_flat_faces: bool,
    /// Its triangles are just the six sides of its bounds, facing outward.
    pub is_box: bool,
    edges: OnceLock<Vec<u32>>,
    lods: OnceLock<Vec<Lod>>,
    tree: OnceLock<Bvh>,
    /// For the first UV set, and the second.
    with_tangents: [OnceLock<Arc<Primitive>>; 2],
}

impl MeshData {
    pub fn finish(mut self) -> Primitive {
        self.vertices.shrink_to_fit();
        self.indices.shrink_to_fit();
        // Files keep neighbours together, so stretches in the file's order are compact enough.
        let length = (self.indices.len() / 256).max(96).next_multiple_of(6);
        let chunk = |(number, indices): (usize, &[u32])| Chunk {
            indices: (number * length) as u32..(number * length + indices.len()) as u32,
            bounds: Bounds::of(indices.iter().map(|&index| self.position(index))),
        };
        let chunks: Vec<Chunk> = self.indices.chunks(length).enumerate().map(chunk).collect();
        let bounds = chunks.iter().map(|chunk| chunk.bounds).collect();
        Primitive {
            is_box: self.is_box(&bounds),
            bounds,
            chunks,
            has_flat_faces: self.vertices.iter().any(|vertex| vertex.normal == Vec3::ZERO),
            data: self,
            edges: OnceLock::new(),
            lods: OnceLock::new(),
            tree: OnceLock::new(),
            with_tangents: Default::default(),
        }
    }
}

impl Primitive {
    /// The tightest box around it after `matrix` has moved it.
    pub fn bounds_under(&self, matrix: &Affine3A) -> Bounds {
        let along_axes = matrix.matrix3.to_cols_array().iter().filter(|&&cell| cell != 0.0).count() <= 3;
        if along_axes && matrix.matrix3.determinant() != 0.0 {
            return self.bounds.transformed(matrix);
        }
        Bounds::of(self.data.indices.iter().map(|&index| matrix.transform_point3(self.data.position(index))))
    }

    /// Simpler versions, finest first. They are made when first asked for.
    pub fn lods(&self) -> &[Lod] {
        self.lods.get_or_init(|| lod::build(&self.data))
    }

    /// Itself if it has tangents, and else a version with them, which is made when first asked for.
    pub fn with_tangents(self: &Arc<Self>, second_uv: bool) -> &Arc<Self> {
        if self.data.triangles().is_empty() || self.data.extras.first().is_some_and(|extra| extra.tangent[3] != 0) {
            return self;
        }
        let make = || Arc::new(super::tangents::with_tangents(&self.data, second_uv).finish());
        self.with_tangents[usize::from(second_uv)].get_or_init(make)
    }

    /// Its triangles in an order that blends one side of them from far to near, for any eye. It goes by how far
    /// out each one's plane lies, which is exact for layers and shells, and close for rings and limbs.
    pub fn far_to_near(&self, side: FaceSide) -> Vec<u32> {
        let step = self.bounds.size().max_element() / 4096.0;
        let mut triangles = self.data.triangles().to_vec();
        // The sort is stable, so that faces in one plane stay in the file's order.
        triangles.sort_by_cached_key(|triangle| {
            let outward = self
                .data
                .polygon_normal(triangle)
                .normalize_or_zero()
                .dot(self.data.position(triangle[0]) - self.bounds.center());
            (if side == FaceSide::Fronts { outward } else { -outward } / step).round() as i32
        });
        triangles.into_flattened()
    }

    pub(super) fn tree(&self) -> &Bvh {
        self.tree.get_or_init(|| self.build_tree())
    }

    /// The edges of its polygons as pairs of indices, each edge once.
    pub fn edges(&self) -> &[u32] {
        self.edges.get_or_init(|| self.find_edges())
    }

    fn find_edges(&self) -> Vec<u32> {
        // Adding zero turns -0.0 into 0.0, whose bits differ.
        let positions: Vec<Vec3> = self.data.vertices.iter().map(|vertex| vertex.position + 0.0).collect();
        let (_, welded) = weld(&positions);
        let mut sides: Vec<([u32; 2], u32)> = Vec::with_capacity(self.data.indices.len());
        for corner in 0..self.data.triangles().len() * 3 {
            let [a, b] = self.side(corner).map(|index| welded[index as usize]);
            if a != b && self.data.outline.get(corner / 3).is_none_or(|bits| bits >> (corner % 3) & 1 == 1) {
                sides.push(([a.min(b), a.max(b)], corner as u32));
            }
        }
        sides.sort_unstable();
        let is_edge = |same: &&[([u32; 2], u32)]| match same {
            [(_, a), (_, b)] if self.data.outline.is_empty() => !self.is_diagonal(*a as usize, *b as usize),
            _ => true,
        };
        sides.chunk_by(|a, b| a.0 == b.0).filter(is_edge).flat_map(|same| self.side(same[0].1 as usize)).collect()
    }

    fn side(&self, corner: usize) -> [u32; 2] {
        [self.data.indices[corner], self.data.indices[corner - corner % 3 + (corner + 1) % 3]]
    }

    /// glTF has only triangles. Two in one plane that share their longest side were a quad.
    fn is_diagonal(&self, first: usize, second: usize) -> bool {
        let normal_if_longest = |corner: usize| {
            let [a, b, c] =
                [0, 1, 2].map(|step| self.data.position(self.data.indices[corner - corner % 3 + (corner + step) % 3]));
            let longest = a.distance(b) > 1.001 * b.distance(c).max(c.distance(a));
            longest.then(|| (b - a).cross(c - a).normalize_or_zero())
        };
        normal_if_longest(first).zip(normal_if_longest(second)).is_some_and(|(a, b)| a.dot(b) > 0.9999)
    }
}
