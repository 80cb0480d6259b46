//! The room that a scene takes at its start, for framing it and for standing it on a floor.

use glam::Vec3;

use super::Renderables;
use super::hierarchy::Hierarchy;
use crate::bounds::Bounds;

pub struct SceneBounds {
    /// Around all that shows, with room for whatever spins to turn in. Empty if nothing shows.
    pub bounds: Bounds,
    /// The height at which things seem to stand.
    pub floor: f32,
}

impl SceneBounds {
    pub fn of(hierarchy: &Hierarchy, renderables: &Renderables) -> Self {
        let (mut all, mut lowest) = (Bounds::EMPTY, f32::INFINITY);
        // What is passed down is the outermost pivot, and whether every spin so far is about the vertical.
        hierarchy.visit_at_start(|entity, state, matrix, above: Option<Option<(Vec3, bool)>>| {
            let mut pivot = above.flatten();
            if let Some(spin) = entity.components.spin.filter(|_| entity.components.cold().body.is_none()) {
                let turn = entity.props.rotation(None, 0.0).inverse() * entity.props.rotation(Some(spin), 0.01);
                let axis = matrix.transform_vector3(turn.xyz()).normalize_or(Vec3::Z);
                let (center, level) = pivot.unwrap_or((matrix.translation.into(), true));
                pivot = Some((center, level && axis.z.abs() > 0.9999));
            }
            let Some(renderable) =
                state.renderable.and_then(|renderable| renderables.get(renderable)).filter(|_| state.shown)
            else {
                return pivot;
            };
            let mut bounds = renderable.shape.bounds().transformed(matrix);
            match pivot.filter(|_| !bounds.is_empty()) {
                Some((center, level)) => {
                    let corners =
                        renderable.shape.bounds().corners().map(|corner| matrix.transform_point3(corner) - center);
                    let flat = if level { Vec3::new(1.0, 1.0, 0.0) } else { Vec3::ONE };
                    let reach = corners.iter().map(|corner| (corner * flat).length()).fold(0.0, f32::max);
                    let swept = Bounds::around(center, Vec3::splat(reach));
                    bounds = match level {
                        true => Bounds { min: swept.min.with_z(bounds.min.z), max: swept.max.with_z(bounds.max.z) },
                        false => swept,
                    };
                    lowest = lowest.min(bounds.min.z);
                }
                // The box of a tilted model reaches lower than the model does.
                None if bounds.min.z < lowest - 1e-4 * bounds.size().z => {
                    lowest = lowest.min(renderable.shape.bounds_under(matrix).min.z);
                }
                None => {}
            }
            if bounds.size().is_finite() {
                all = all.union(bounds);
            }
            pivot
        });
        // Something a little above Z = 0 was put there on purpose, and should be seen to float.
        let floor = if lowest > 0.0 && lowest < all.size().max_element() { 0.0 } else { lowest };
        Self { bounds: all, floor }
    }
}
