//! Vertices and indices, as a reader or a generator makes them.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

use crate::bounds::Bounds;

#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
pub struct Vertex {
    pub position: Vec3,
    /// Zero on a flat face: the shader takes the triangle's own, so such vertices stay shared.
    pub normal: Vec3,
    /// From the image's top left corner.
    pub uv: Vec2,
}

/// What only some models give their vertices.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
pub struct ExtraAttributes {
    /// Linear, with 65,535 for 1.
    pub color: [u16; 4],
    pub second_uv: Vec2,
    /// With 32,767 for 1. All zero if the model has none.
    pub tangent: [i16; 4],
}

impl ExtraAttributes {
    pub const NONE: Self = Self { color: [u16::MAX; 4], second_uv: Vec2::ZERO, tangent: [0; 4] };

    pub fn pack_color(color: glam::Vec4) -> [u16; 4] {
        (color * 65535.0 + 0.5).as_u16vec4().to_array()
    }

    pub fn pack_tangent(tangent: glam::Vec4) -> [i16; 4] {
        (tangent * 32767.0).as_i16vec4().to_array()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Topology {
    #[default]
    Triangles,
    Lines,
    Points,
}

impl Topology {
    pub fn corners(self) -> usize {
        match self {
            Self::Triangles => 3,
            Self::Lines => 2,
            Self::Points => 1,
        }
    }
}

/// Which faces of a mesh a draw keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaceSide {
    Backs,
    Fronts,
}

/// The bit of [`MeshData::outline`] for a triangle that is of the same polygon as the one before.
pub const CONTINUES_POLYGON: u8 = 1 << 3;

/// What a reader fills in to make a [`super::Primitive`].
#[derive(Clone, Debug, Default)]
pub struct MeshData {
    pub topology: Topology,
    pub vertices: Vec<Vertex>,
    /// One for each vertex, or none.
    pub extras: Vec<ExtraAttributes>,
    pub indices: Vec<u32>,
    /// For each triangle, a bit for each side that is an edge of its polygon. None if the file
    /// knows no polygons.
    pub outline: Vec<u8>,
    /// Each face has another at its back, here or elsewhere in the model, so only fronts are drawn.
    pub is_back_to_back: bool,
}

/// Numbers the distinct keys. Returns how many there are, and the number of each key.
pub fn weld<T: Pod>(keys: &[T]) -> (usize, Vec<u32>) {
    let mut numbers = vec![0; keys.len()];
    let count =
        optimesh::indexgenerator::generate_vertex_remap(&mut numbers, None, bytemuck::cast_slice(keys), size_of::<T>());
    (count, numbers)
}

impl MeshData {
    pub fn position(&self, index: u32) -> Vec3 {
        self.vertices[index as usize].position
    }

    /// The corners of each triangle; none for lines and points.
    pub fn triangles(&self) -> &[[u32; 3]] {
        if self.topology == Topology::Triangles { self.indices.as_chunks().0 } else { &[] }
    }

    /// Whether each side of its bounds is two outward triangles between the corners.
    pub fn is_box(&self, bounds: &Bounds) -> bool {
        let is_corner =
            |&index: &u32| (self.position(index).cmpeq(bounds.min) | self.position(index).cmpeq(bounds.max)).all();
        if self.triangles().len() != 12 || !self.indices.iter().all(is_corner) || bounds.size().min_element() <= 0.0 {
            return false;
        }
        // Two triangles fill a side, rather than overlap, if their centres lie opposite each other on it.
        let unit = |index: u32| ((self.position(index) - bounds.min) / bounds.size()).round() * 2.0 - 1.0;
        let mut sums = [(Vec3::ZERO, 0); 6];
        for [a, b, c] in self.triangles().iter().map(|triangle| triangle.map(unit)) {
            let normal = (b - a).cross(c - a) / 4.0;
            if normal.length_squared() != 1.0 || normal.dot(a) != 1.0 {
                return false;
            }
            let side = &mut sums[normal.abs().max_position() * 2 + usize::from(normal.element_sum() < 0.0)];
            *side = (side.0 + (a + b + c - normal * 3.0), side.1 + 1);
        }
        sums == [(Vec3::ZERO, 2); 6]
    }
}
