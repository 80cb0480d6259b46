//! The origin that a scene is drawn and simulated from.

use glam::DVec3;

use super::hierarchy_index::local;
use crate::assets::Renderable;
use crate::origin;
use crate::scene::Camera;
use crate::scene::node::SceneNode;

/// How many entities are asked where the scene is.
const SAMPLES: usize = 31;

/// Near the camera if that is given and any model is near it, and else near most of the models.
pub fn choose_origin<'a>(
    nodes: &[SceneNode],
    renderable: &dyn Fn(usize) -> Option<&'a Renderable>,
    camera: &Camera,
) -> DVec3 {
    let middle_of = |node: usize| {
        let upward = std::iter::successors(Some(node), |&node| nodes[node].parent.map(|parent| parent as usize));
        let offset = renderable(node)?.shape.offset;
        Some(upward.fold(offset, |point, node| local(&nodes[node]).transform_point3(point)))
    };
    let stride = nodes.len().div_ceil(SAMPLES).max(1);
    let runs = (0..nodes.len()).step_by(stride).map(|start| start..nodes.len().min(start + stride));
    let points: Vec<DVec3> = runs.filter_map(|mut run| run.find_map(middle_of)).collect();
    let has_company = |camera: &DVec3| points.is_empty() || points.iter().any(|point| !origin::is_far(point - camera));
    if let Some(point) = camera.precise_look_at().or(camera.precise_position()).filter(has_company) {
        return origin::near(point);
    }
    let median = |axis: usize| {
        let mut parts: Vec<f64> = points.iter().map(|point| point[axis]).collect();
        parts.sort_by(f64::total_cmp);
        parts.get(parts.len() / 2).copied().unwrap_or_default()
    };
    origin::near([0, 1, 2].map(median).into())
}
