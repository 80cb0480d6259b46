//! Telling a prop, which a drag slides, from scenery, on which a drag is meant to turn the view.

use glam::Vec2;

use super::Viewport;
use crate::bounds::Bounds;

/// What is this wide, in metres, is a part of the level rather than a thing in it.
const ROOM: f32 = 5.0;

/// Whether a box is the scene's ground, or leaves little else in the picture to drag on.
pub fn is_scenery(bounds: Bounds, scene: Bounds, viewport: &Viewport) -> bool {
    let size = bounds.size();
    let footprint = size.truncate();
    let is_ground = size.z < 0.15 * footprint.min_element()
        && footprint.element_product() >= 0.5 * scene.size().truncate().element_product();
    let is_slab = size.min_element() < 0.15 * size.max_element();
    let (width, height) = apparent_size(bounds, viewport).into();
    let is_large = width.min(1.0) * height.min(1.0) > 1.0 / 3.0;
    is_ground || width > 1.0 && height > 1.0 || is_large && (is_slab || footprint.max_element() >= ROOM)
}

/// In widths and heights of the picture. What reaches behind the camera is endless.
fn apparent_size(bounds: Bounds, Viewport { view, size, .. }: &Viewport) -> Vec2 {
    let view_from_world = view.world_from_view().transpose();
    let (mut low, mut high) = (Vec2::INFINITY, Vec2::NEG_INFINITY);
    for corner in bounds.corners() {
        let at = view_from_world * (corner - view.position);
        if at.z >= 0.0 && !view.is_ortho() {
            return Vec2::INFINITY;
        }
        let on_screen = at.truncate() / (2.0 * view.half_height(-at.z));
        (low, high) = (low.min(on_screen), high.max(on_screen));
    }
    (high - low) * Vec2::new(size[1] as f32 / size[0].max(1) as f32, 1.0)
}
