//! Rapier's contacts, with more points where a hull meets a plane, a box or a mesh.
//!
//! Parry looks at only the first four corners of a hull's face. The end of a cylinder has many more, so it would rock
//! on those four, and sink through the floor on its other side.

use glam::Vec3;
use rapier3d::geometry::{ContactData, ContactManifold, ContactManifoldData};
use rapier3d::math::Pose;
use rapier3d::parry::query::details::{NormalConstraints, contact_manifolds_trimesh_shape_shapes};
use rapier3d::parry::query::{
    ClosestPoints, Contact, ContactManifoldsWorkspace, DefaultQueryDispatcher, NonlinearRigidMotion,
    PersistentQueryDispatcher, QueryDispatcher, ShapeCastHit, ShapeCastOptions, ShapeDistance, ShapeIntersection,
    TrackedContact, Unsupported,
};
use rapier3d::parry::shape::{ConvexPolyhedron, PackedFeatureId, Shape, ShapeType, Triangle, TypedShape};
use rapier3d::parry::utils::point_cloud_support_point_id;

/// The corners that are added are the lowest as seen from four ways, each leaning by this slope.
const LEAN: f32 = 0.2;

pub struct Dispatcher;

macro_rules! delegate_to_default {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $result:ty;)*) => {$(
        fn $name(&self, $($argument: $kind),*) -> Result<$result, Unsupported> {
            DefaultQueryDispatcher.$name($($argument),*)
        }
    )*};
}

impl QueryDispatcher for Dispatcher {
    delegate_to_default! {
        intersection_test(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeIntersection;
        distance(pose: &Pose, a: &dyn Shape, b: &dyn Shape) -> ShapeDistance;
        contact(pose: &Pose, a: &dyn Shape, b: &dyn Shape, prediction: f32) -> Option<Contact>;
        closest_points(pose: &Pose, a: &dyn Shape, b: &dyn Shape, reach: f32) -> ClosestPoints;
        cast_shapes(pose: &Pose, velocity: Vec3, a: &dyn Shape, b: &dyn Shape, options: ShapeCastOptions)
            -> Option<ShapeCastHit>;
        cast_shapes_nonlinear(
            first: &NonlinearRigidMotion, a: &dyn Shape, second: &NonlinearRigidMotion, b: &dyn Shape,
            start: f32, end: f32, stop_at_penetration: bool
        ) -> Option<ShapeCastHit>;
    }
}

impl PersistentQueryDispatcher<ContactManifoldData, ContactData> for Dispatcher {
    fn contact_manifolds(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        prediction: f32,
        manifolds: &mut Vec<ContactManifold>,
        workspace: &mut Option<ContactManifoldsWorkspace>,
    ) -> Result<(), Unsupported> {
        let types = [a.shape_type(), b.shape_type()];
        let hull_meets = |other: ShapeType| types.contains(&ShapeType::ConvexPolyhedron) && types.contains(&other);
        if hull_meets(ShapeType::TriMesh) {
            // It calls the method below for each triangle.
            contact_manifolds_trimesh_shape_shapes(self, pose, a, b, prediction, manifolds, workspace);
            return Ok(());
        } else if hull_meets(ShapeType::HalfSpace) || hull_meets(ShapeType::Cuboid) {
            manifolds.resize_with(1, ContactManifold::new);
            return self.contact_manifold_convex_convex(pose, a, b, None, None, prediction, &mut manifolds[0]);
        }
        DefaultQueryDispatcher.contact_manifolds(pose, a, b, prediction, manifolds, workspace)
    }

    fn contact_manifold_convex_convex(
        &self,
        pose: &Pose,
        a: &dyn Shape,
        b: &dyn Shape,
        normals_a: Option<&dyn NormalConstraints>,
        normals_b: Option<&dyn NormalConstraints>,
        prediction: f32,
        manifold: &mut ContactManifold,
    ) -> Result<(), Unsupported> {
        let earlier = std::mem::take(&mut manifold.points);
        DefaultQueryDispatcher
            .contact_manifold_convex_convex(pose, a, b, normals_a, normals_b, prediction, manifold)?;
        if let Some(hull) = b.as_convex_polyhedron() {
            add_corners(manifold, a, (hull, pose), prediction, false);
        } else if let Some(hull) = a.as_convex_polyhedron() {
            add_corners(manifold, b, (hull, &pose.inverse()), prediction, true);
        }
        manifold.match_contacts(&earlier);
        Ok(())
    }
}

/// Whether a point in the plane of a shape's face is on that face.
fn is_on(flat: &dyn Shape, point: Vec3) -> bool {
    match flat.as_typed_shape() {
        // Parry's own test refuses small triangles, and points a rounding error off their plane.
        TypedShape::Triangle(&Triangle { a, b, c }) => {
            let normal = (b - a).cross(c - a);
            [(a, b), (b, c), (c, a)].into_iter().all(|(from, to)| (to - from).cross(point - from).dot(normal) >= 0.0)
        }
        TypedShape::Cuboid(cuboid) => point.abs().cmple(cuboid.half_extents + 1e-4).all(),
        _ => true,
    }
}

/// The normal of the face that is turned to a point, and a point on that face. `way` leads out of a box's.
fn face(flat: &dyn Shape, toward: Vec3, way: Vec3) -> Option<(Vec3, Vec3)> {
    match flat.as_typed_shape() {
        TypedShape::HalfSpace(plane) => Some((plane.normal, Vec3::ZERO)),
        TypedShape::Triangle(triangle) => {
            let normal = triangle.normal()?;
            Some((normal * (toward - triangle.a).dot(normal).signum(), triangle.a))
        }
        TypedShape::Cuboid(cuboid) => {
            let axis = way.abs().max_position();
            let normal = Vec3::AXES[axis] * way[axis].signum();
            Some((normal, normal * cuboid.half_extents))
        }
        _ => None,
    }
}

/// Adds the corners of a hull that touch a flat face. The pose is the hull's, in the frame of `flat`.
fn add_corners(
    manifold: &mut ContactManifold,
    flat: &dyn Shape,
    (hull, pose): (&ConvexPolyhedron, &Pose),
    prediction: f32,
    hull_is_first: bool,
) {
    let found = if hull_is_first { manifold.local_n2 } else { manifold.local_n1 };
    let middle = pose.transform_point(hull.local_aabb().center());
    let Some((normal, on_plane)) = face(flat, middle, found) else { return };
    let is_touching = !manifold.points.is_empty();
    if is_touching && found.dot(normal) < 0.999 {
        // They meet at an edge of the face.
        return;
    }
    // A corner that is far behind a face which the hull does not touch has gone around it.
    let deepest = if is_touching || flat.as_halfspace().is_some() { f32::MIN } else { -prediction };
    let of_hull = pose.rotation.inverse() * -normal;
    let (u, v) = of_hull.any_orthonormal_pair();
    let lowest = |lean: Vec3| point_cloud_support_point_id(of_hull + lean * LEAN, hull.points());
    let mut corners = Vec::from([Vec3::ZERO, u, v, -u, -v].map(lowest));
    corners.sort_unstable();
    corners.dedup();
    for index in corners {
        let corner = hull.points()[index];
        let point = pose.transform_point(corner);
        let distance = (point - on_plane).dot(normal);
        let foot = point - normal * distance;
        if (deepest..=prediction).contains(&distance) && is_on(flat, foot) {
            let [face, vertex] = [PackedFeatureId::face(u32::from(u16::MAX)), PackedFeatureId::vertex(index as u32)];
            manifold.points.push(TrackedContact::flipped(foot, corner, face, vertex, distance, hull_is_first));
            (manifold.local_n1, manifold.local_n2) = if hull_is_first { (of_hull, normal) } else { (normal, of_hull) };
        }
    }
}
