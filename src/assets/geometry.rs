//! A model's shape, in its file's own axes and apart from its materials.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

use super::back_to_back::winding_hash;
use super::mesh_data::MeshData;
use super::primitive::Primitive;
use crate::bounds::Bounds;
use crate::scene::{Mesh, Name};

/// A primitive where the file's node tree puts it. Several submeshes may share one.
#[derive(Debug)]
pub struct Submesh {
    pub primitive: Arc<Primitive>,
    pub part: usize,
    pub file_from_submesh: Affine3A,
}

#[derive(Debug)]
pub struct Geometry {
    pub submeshes: Vec<Submesh>,
    /// The names of its materials.
    pub parts: Vec<Name>,
    pub bounds: Bounds,
    /// What has been taken off its file's coordinates, if those are far from zero.
    pub origin: DVec3,
    /// Whether it is known to have no holes and to face outward, so that no back of a face can be seen.
    pub closed: bool,
    /// Its file has animation clips.
    pub has_clips: bool,
    /// Its file has skins or morph targets, whose default pose this is.
    pub is_rigged: bool,
}

impl Geometry {
    pub fn new(submeshes: Vec<Submesh>, parts: Vec<Name>) -> Self {
        let mut geometry = Self {
            submeshes,
            parts,
            bounds: Bounds::EMPTY,
            origin: DVec3::ZERO,
            closed: false,
            has_clips: false,
            is_rigged: false,
        };
        geometry.bounds = geometry.bounds_under(&Affine3A::IDENTITY);
        geometry
    }

    /// A model without a node tree, from meshes and the part of each.
    pub fn of_parts(mesh_datas: impl IntoIterator<Item = (usize, MeshData)>, parts: Vec<Name>) -> Self {
        let submesh = |(part, mesh_data): (usize, MeshData)| Submesh {
            primitive: Arc::new(mesh_data.finish()),
            part,
            file_from_submesh: Affine3A::IDENTITY,
        };
        let mesh_datas = mesh_datas.into_iter().filter(|(_, mesh_data)| !mesh_data.indices.is_empty());
        let mut geometry = Self::new(mesh_datas.map(submesh).collect(), parts);
        geometry.closed = geometry.is_closed();
        geometry
    }

    pub fn of_mesh(mesh: &Mesh) -> Self {
        super::inline_mesh::build(mesh)
    }

    /// The tightest box around it after `matrix` has moved it.
    pub fn bounds_under(&self, matrix: &Affine3A) -> Bounds {
        self.submeshes
            .iter()
            .map(|submesh| submesh.primitive.bounds_under(&(*matrix * submesh.file_from_submesh)))
            .collect()
    }

    /// Every vertex, after `matrix` has moved it.
    pub fn points(&self, matrix: &Affine3A) -> impl Iterator<Item = Vec3> {
        let submeshes = self
            .submeshes
            .iter()
            .map(|submesh| (&submesh.primitive.data.vertices, *matrix * submesh.file_from_submesh));
        submeshes
            .flat_map(|(vertices, matrix)| vertices.iter().map(move |vertex| matrix.transform_point3(vertex.position)))
    }

    /// The memory that its vertices and indices take.
    pub fn bytes(&self) -> usize {
        let mut seen = foldhash::HashSet::default();
        let distinct = self
            .submeshes
            .iter()
            .map(|submesh| &submesh.primitive)
            .filter(|primitive| seen.insert(Arc::as_ptr(primitive)));
        distinct
            .map(|own| {
                size_of_val(&own.data.vertices[..])
                    + size_of_val(&own.data.extras[..])
                    + size_of_val(&own.data.indices[..])
            })
            .sum()
    }

    pub fn triangle_count(&self) -> usize {
        self.submeshes.iter().map(|submesh| submesh.primitive.data.triangles().len()).sum()
    }

    /// The corners of every triangle, in the file's frame.
    pub fn triangles(&self) -> impl Iterator<Item = [Vec3; 3]> {
        self.submeshes.iter().flat_map(|submesh| {
            let place = |index| submesh.file_from_submesh.transform_point3(submesh.primitive.data.position(index));
            submesh.primitive.data.triangles().iter().map(move |triangle| triangle.map(place))
        })
    }

    pub fn area(&self) -> f64 {
        self.triangles().map(|[a, b, c]| f64::from((b - a).cross(c - a).length()) / 2.0).sum()
    }

    /// In a closed mesh every side is run once in each direction, so hashes that change sign with
    /// the direction cancel. That needs no table of edges.
    fn is_closed(&self) -> bool {
        let (mut balance, mut volume) = (0u64, 0.0);
        for corners in self.triangles() {
            balance = balance.wrapping_add(winding_hash(corners));
            let [a, b, c] = corners.map(|corner| corner - self.bounds.center());
            volume += f64::from(a.dot(b.cross(c)));
        }
        // A sheet with a face on each side has no volume, give or take rounding.
        balance == 0 && volume > -1e-6 * f64::from(self.bounds.size().max_element()).powi(3)
    }
}
