//! Lines that are no part of the scene: the grid, colliders, contacts and the progress of a load.

use glam::{Vec2, Vec3, Vec4};

use super::view::RenderView;
use crate::world::{CameraPose, World};

const COLLIDER: Vec4 = Vec4::new(0.0, 0.9, 0.15, 1.0);
const CONTACT: Vec4 = Vec4::new(1.0, 0.02, 0.02, 1.0);
const BAR: Vec4 = Vec4::new(1.0, 0.35, 0.02, 1.0);

/// One end of a line: its position in clip space, and its colour.
pub type LineVertex = [Vec4; 2];

/// Lines on Z = 0 around what the view looks at, a power of ten apart, which fade with distance; and the axes.
pub fn grid(view: &CameraPose, render_view: &RenderView, ink: Vec3) -> Vec<LineVertex> {
    const HALF: i32 = 50;
    let step = 10f32.powf((view.half_height(view.distance).max(view.position.z.abs() / 4.0) * 0.7).log10().floor());
    let (matrix, middle) = (render_view.clip_from_relative(), (view.target().truncate() / step).round().as_ivec2());
    let mark = |point: Vec3, color: Vec4| {
        // A little nearer than it is, so that a floor at the same height does not hide it.
        let nearer = if render_view.has_perspective() {
            (render_view.origin - point) * 2e-3
        } else {
            render_view.forward() * -2e-3 * view.distance
        };
        [matrix * (point + nearer - render_view.origin).extend(1.0), color]
    };
    let mut marks = Vec::new();
    for (along, across) in [(glam::IVec2::X, glam::IVec2::Y), (glam::IVec2::Y, glam::IVec2::X)] {
        for (line, submesh) in
            (-HALF..=HALF).flat_map(|line| (-HALF..HALF).step_by(10).map(move |submesh| (line, submesh)))
        {
            let strength = if ((middle * across).element_sum().wrapping_add(line)) % 10 == 0 { 0.7 } else { 0.3 };
            marks.extend([submesh, submesh + 10].map(|end| {
                let from_middle = along * end + across * line;
                let alpha = strength * (1.0 - from_middle.as_vec2().length() / HALF as f32).max(0.0);
                mark(((middle.as_vec2() + from_middle.as_vec2()) * step).extend(0.0), (ink * alpha).extend(alpha))
            }));
        }
    }
    for axis in Vec3::AXES {
        let color = (axis * 0.85 + 0.03).extend(1.0);
        marks.extend([Vec3::ZERO, axis * step * 10.0].map(|end| mark(end, color)));
    }
    marks
}

pub fn colliders(world: &mut World, render_view: &RenderView) -> Vec<LineVertex> {
    let matrix = render_view.clip_from_relative();
    let mark = |point: Vec3, color: Vec4| [matrix * (point - render_view.origin).extend(1.0), color];
    let mut marks: Vec<LineVertex> =
        world.collider_outlines().iter().flatten().map(|&end| mark(end, COLLIDER)).collect();
    for contact in world.contacts() {
        let arm = 8.0 * render_view.pixel_at(contact.point.distance(render_view.origin));
        let (u, v) = contact.normal.normalize_or(Vec3::Z).any_orthonormal_pair();
        let arms = [u, -u, v, -v, contact.normal * 2.0, contact.normal * -2.0];
        marks.extend(arms.map(|toward| mark(contact.point + toward * arm, CONTACT)));
    }
    marks
}

/// A bar along the bottom of a picture that is `height` pixels high.
pub fn progress(fraction: f32, height: u32) -> impl Iterator<Item = LineVertex> {
    (0..(height / 100).max(3)).flat_map(move |row| {
        let y = (2 * row + 1) as f32 / height as f32 - 1.0;
        [0.0, fraction.max(0.02)].map(|x| [Vec2::new(2.0 * x - 1.0, y).extend(0.5).extend(1.0), BAR])
    })
}
