//! Which colliders touch. It is asked of the shapes as they stand, so it needs no bodies.

use glam::Vec3;
use rapier3d::parry::bounding_volume::{Aabb, BoundingVolume};
use rapier3d::parry::partitioning::{Bvh, BvhBuildStrategy};
use rapier3d::parry::query;

use super::EntityId;
use super::colliders::PosedCollider;

/// A body at rest is within this of what it rests on, in metres.
const TOUCHING: f32 = 1e-3;

/// Two colliders that touch or overlap.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Contact {
    /// The entities that they belong to.
    pub entities: [EntityId; 2],
    /// A point where they meet.
    pub point: Vec3,
    /// From the first toward the second.
    pub normal: Vec3,
    /// How far they overlap, in metres.
    pub depth: f32,
}

pub fn find(solids: &[PosedCollider]) -> Vec<Contact> {
    let is_endless = |index: &usize| solids[*index].shape.as_halfspace().is_some();
    let (planes, bounded): (Vec<usize>, Vec<usize>) = (0..solids.len()).partition(is_endless);
    let bounds = |&index: &usize| solids[index].shape.compute_aabb(&solids[index].pose).loosened(TOUCHING);
    let boxes: Vec<Aabb> = bounded.iter().map(bounds).collect();
    let tree = Bvh::from_leaves(BvhBuildStrategy::Binned, &boxes);

    let mut pairs = Vec::new();
    for (&index, bounds) in bounded.iter().zip(&boxes) {
        let near = tree.intersect_aabb(bounds).map(|leaf| bounded[leaf as usize]).filter(|&other| other > index);
        pairs.extend(near.chain(planes.iter().copied()).map(|other| (index.min(other), index.max(other))));
    }
    pairs.sort_unstable();
    let contact = |(a, b): (usize, usize)| {
        let (a, b) = Some((&solids[a], &solids[b])).filter(|(a, b)| a.owner != b.owner)?;
        let found = match (a.shape.as_halfspace(), b.shape.as_halfspace()) {
            (Some(plane), _) => against_plane(a.pose.translation, a.pose.rotation * plane.normal, b),
            (_, Some(plane)) => {
                against_plane(b.pose.translation, b.pose.rotation * plane.normal, a).map(query::Contact::flipped)
            }
            _ => query::contact(&a.pose, &*a.shape, &b.pose, &*b.shape, TOUCHING).ok()?,
        }?;
        let point = found.point1.midpoint(found.point2);
        Some(Contact { entities: [a.entity, b.entity], point, normal: found.normal1, depth: (-found.dist).max(0.0) })
    };
    pairs.into_iter().filter_map(contact).collect()
}

/// parry 0.31 forgets to invert the pose when the plane comes second, as it does for every mesh.
fn against_plane(origin: Vec3, normal: Vec3, solid: &PosedCollider) -> Option<query::Contact> {
    let corners = || {
        solid
            .shape
            .as_trimesh()
            .into_iter()
            .flat_map(|mesh| mesh.vertices())
            .map(|&corner| solid.pose.transform_point(corner))
    };
    let deepest = match solid.shape.as_support_map() {
        Some(convex) => convex.support_point(&solid.pose, -normal),
        None => corners().min_by(|a, b| a.dot(normal).total_cmp(&b.dot(normal)))?,
    };
    let gap = (deepest - origin).dot(normal);
    (gap <= TOUCHING).then(|| query::Contact::new(deepest - normal * gap, deepest, normal, -normal, gap))
}
