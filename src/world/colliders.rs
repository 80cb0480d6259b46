//! From a collider as it is written, and its entity's model and matrix, to a shape in the world.

use std::f32::consts::TAU;

use glam::{Affine3A, Mat3, Quat, Vec2, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::shape::{SharedShape, TriMeshFlags, TypedShape};

use super::EntityId;
use crate::assets::{Builtin, ImportedModel};
use crate::bounds::Bounds;
use crate::scene::Collider;

/// Nothing is thinner than this, so that a flat model still has an inside.
const THINNEST: f32 = 1e-4;

#[derive(Clone)]
pub struct PosedCollider {
    pub entity: EntityId,
    /// The entity whose body it is part of, or its own.
    pub owner: EntityId,
    pub pose: Pose,
    pub shape: SharedShape,
}

/// A matrix as a rigid pose, and the stretch that comes before it.
pub fn split(matrix: &Affine3A) -> (Pose, Mat3) {
    let linear = Mat3::from(matrix.matrix3);
    let x = linear.x_axis.normalize_or(linear.y_axis.cross(linear.z_axis).normalize_or(Vec3::X));
    let y = linear
        .y_axis
        .reject_from_normalized(x)
        .normalize_or(linear.z_axis.cross(x).normalize_or(x.any_orthonormal_vector()));
    let rotation = Mat3::from_cols(x, y, x.cross(y));
    (Pose::from_parts(matrix.translation.into(), Quat::from_mat3(&rotation).normalize()), rotation.transpose() * linear)
}

/// The collider for a body that names none.
pub fn fitted(model: &ImportedModel) -> Collider {
    if model.is(Builtin::Sphere) {
        Collider::Sphere { radius: None }
    } else if model.is(Builtin::Cube) || model.is(Builtin::Plane) {
        Collider::Box { half_extents: None }
    } else {
        Collider::Hull
    }
}

/// The shape and its place in the world, for an entity with this matrix.
pub fn build(collider: &Collider, model: Option<&ImportedModel>, matrix: &Affine3A) -> (Pose, SharedShape) {
    let (pose, stretch) = split(matrix);
    let own = model.and_then(|model| model.bounds().nonempty()).unwrap_or(Bounds::around(Vec3::ZERO, Vec3::ZERO));
    let at = |center: Vec3| Pose::from_parts(matrix.transform_point3(center), pose.rotation);
    let factors = Vec3::from([0, 1, 2].map(|axis| stretch.col(axis).length()));
    let cuboid = |half: Vec3| {
        let half = half.max(Vec3::splat(THINNEST));
        SharedShape::cuboid(half.x, half.y, half.z)
    };
    let fitted_box = || (at(own.center()), cuboid(own.size() / 2.0 * factors));
    match (*collider, model) {
        (Collider::Sphere { radius }, _) => {
            let (center, radii) = match radius {
                Some(radius) => (Vec3::ZERO, factors * radius),
                None => (own.center(), Vec3::splat(own.size().max_element() / 2.0) * factors),
            };
            let is_round = radii.min_element() > radii.max_element() * 0.999;
            let egg = || hull(Builtin::Sphere.geometry().points(&Affine3A::from_scale(radii * 2.0)));
            let egg = (!is_round).then(egg).flatten();
            (at(center), egg.unwrap_or_else(|| SharedShape::ball(radii.max_element().max(THINNEST))))
        }
        (Collider::Box { half_extents: Some(half) }, _) => (pose, cuboid(half * factors)),
        (Collider::Aabb { half_extents: Some(half) }, _) => {
            (Pose::from_translation(pose.translation), cuboid(half * factors))
        }
        (Collider::Aabb { .. }, Some(model)) if !model.bounds().is_empty() => {
            let bounds = model.bounds_under(matrix);
            (Pose::from_translation(bounds.center()), cuboid(bounds.size() / 2.0))
        }
        (Collider::Plane { normal }, _) => {
            let normal = (stretch.inverse().transpose() * normal).normalize_or(normal.normalize());
            // On a slab it is the face that the normal points out of. Any other model may be a room.
            let is_slab = model.is_some_and(|model| model.is_box() || model.is(Builtin::Cylinder));
            let height =
                own.corners().map(|corner| (stretch * corner).dot(normal)).into_iter().fold(f32::MIN, f32::max);
            let lift = if is_slab { pose.rotation * normal * height } else { Vec3::ZERO };
            (Pose::from_parts(pose.translation + lift, pose.rotation), SharedShape::halfspace(normal))
        }
        (Collider::Hull | Collider::Mesh, Some(model)) => {
            let stretched = Affine3A::from_mat3(stretch) * model.model_from_file;
            let shape = match collider {
                Collider::Hull => hull(model.geometry.points(&stretched)),
                _ => triangles(model, &stretched),
            };
            shape.map_or_else(fitted_box, |shape| (pose, shape))
        }
        _ => fitted_box(),
    }
}

/// None for points in one plane.
fn hull(points: impl Iterator<Item = Vec3>) -> Option<SharedShape> {
    let (corners, faces) = rapier3d::parry::transformation::try_convex_hull(&Vec::from_iter(points)).ok()?;
    SharedShape::convex_mesh(corners, &faces).filter(|shape| shape.mass_properties(1.0).mass() > THINNEST.powi(3))
}

fn triangles(model: &ImportedModel, matrix: &Affine3A) -> Option<SharedShape> {
    let corners: Vec<Vec3> =
        model.geometry.triangles().flatten().map(|corner| matrix.transform_point3(corner)).collect();
    let indices = (0..corners.len() as u32 / 3).map(|number| [0, 1, 2].map(|corner| number * 3 + corner)).collect();
    // Without the fix, a ball is deflected by the edges between the triangles of a flat floor.
    let flags = TriMeshFlags::MERGE_DUPLICATE_VERTICES
        | TriMeshFlags::DELETE_DEGENERATE_TRIANGLES
        | TriMeshFlags::FIX_INTERNAL_EDGES_TWO_SIDED;
    SharedShape::trimesh_with_flags(corners, indices, flags).ok()
}

impl PosedCollider {
    /// Lines that show it. An endless plane is shown as far as `reach`.
    pub fn outline(&self, reach: f32) -> Vec<[Vec3; 2]> {
        let joined = |points: &[Vec3], pairs: Vec<[u32; 2]>| {
            pairs.iter().map(|pair| pair.map(|end| points[end as usize])).collect()
        };
        let lines: Vec<[Vec3; 2]> = match self.shape.as_typed_shape() {
            TypedShape::Ball(ball) => {
                let rim = |step: u32| (Vec2::from_angle(step as f32 * TAU / 32.0) * ball.radius).extend(0.0);
                let planes = [|p: Vec3| p, glam::Vec3Swizzles::xzy, glam::Vec3Swizzles::zxy];
                planes
                    .into_iter()
                    .flat_map(|plane| (0..32).map(move |step| [rim(step), rim(step + 1)].map(plane)))
                    .collect()
            }
            TypedShape::Cuboid(cuboid) => {
                let (points, pairs) = cuboid.to_outline();
                joined(&points, pairs)
            }
            TypedShape::ConvexPolyhedron(hull) => {
                joined(hull.points(), hull.edges().iter().map(|edge| edge.vertices).collect())
            }
            TypedShape::TriMesh(mesh) => {
                joined(mesh.vertices(), mesh.indices().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]).collect())
            }
            TypedShape::HalfSpace(plane) => {
                let (u, v) = plane.normal.any_orthonormal_pair();
                let line =
                    |step: i32, u: Vec3, v: Vec3| [-0.5, 0.5].map(|end| (u * step as f32 / 10.0 + v * end) * reach);
                (-5..=5).flat_map(|step| [line(step, u, v), line(step, v, u)]).collect()
            }
            _ => Vec::new(),
        };
        lines.into_iter().map(|line| line.map(|end| self.pose.transform_point(end))).collect()
    }
}
