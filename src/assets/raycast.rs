//! Where a line meets a model's faces.

use glam::{Affine3A, Vec3};

use super::{ImportedModel, Primitive};
use crate::bounds::{Bounds, Bvh};

/// Files keep neighbouring triangles together, so a tree over runs of them is quick to build and good enough.
const RUN: usize = 16;

/// A line through the very edge of a triangle must not slip between it and its neighbour.
const SLACK: f32 = 1e-5;

#[derive(Clone, Copy)]
pub struct RayHit {
    /// In lengths of the line's direction, from its origin. It may be negative.
    pub along: f32,
    /// The line runs into the face's front.
    pub is_front: bool,
}

impl Primitive {
    pub(super) fn build_tree(&self) -> Bvh {
        Bvh::new(
            self.data
                .triangles()
                .chunks(RUN)
                .map(|run| Bounds::of(run.as_flattened().iter().map(|&index| self.data.position(index)))),
        )
    }

    fn raycast_all(&self, origin: Vec3, direction: Vec3, found: &mut impl FnMut(RayHit)) {
        for run in self.tree().along(origin, direction) {
            for triangle in self.data.triangles()[run * RUN..].iter().take(RUN) {
                // Möller and Trumbore, "Fast, minimum storage ray-triangle intersection".
                let [a, b, c] = triangle.map(|index| self.data.position(index));
                let (normal, to_origin) = ((b - a).cross(c - a), origin - a);
                let (facing, swept) = (-direction.dot(normal), to_origin.cross(direction));
                let [u, v] = [(c - a).dot(swept) / facing, -(b - a).dot(swept) / facing];
                let is_edge_on = facing * facing < 1e-10 * normal.length_squared() * direction.length_squared();
                if u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK && !is_edge_on {
                    found(RayHit { along: to_origin.dot(normal) / facing, is_front: facing > 0.0 });
                }
            }
        }
    }
}

impl ImportedModel {
    /// Every face that an endless line meets, on an entity with this matrix.
    pub fn raycast_all(&self, matrix: &Affine3A, origin: Vec3, direction: Vec3, found: &mut impl FnMut(RayHit)) {
        // A plane is often scaled by 0 across itself, which leaves its matrix without an inverse.
        let mut matrix = *matrix;
        if matrix.matrix3.z_axis == glam::Vec3A::ZERO {
            matrix.matrix3.z_axis = matrix.matrix3.x_axis.cross(matrix.matrix3.y_axis).normalize_or_zero() * 1e-6;
        }
        for submesh in &self.geometry.submeshes {
            let back = (matrix * self.model_from_file * submesh.file_from_submesh).inverse();
            submesh.primitive.raycast_all(back.transform_point3(origin), back.transform_vector3(direction), found);
        }
    }
}
