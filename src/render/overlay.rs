//! Lines over the scene: colliders, contacts and the progress of a load.

use glam::{Vec2, Vec3, Vec4};

use super::eye::Eye;
use crate::world::World;

const COLLIDER: Vec4 = Vec4::new(0.0, 0.9, 0.15, 1.0);
const CONTACT: Vec4 = Vec4::new(1.0, 0.02, 0.02, 1.0);
const BAR: Vec4 = Vec4::new(1.0, 0.35, 0.02, 1.0);

/// One end of a line: its position in clip space, and its colour.
pub type Mark = [Vec4; 2];

pub fn colliders(world: &mut World, eye: &Eye) -> Vec<Mark> {
    let matrix = eye.clip_from_relative();
    let mark = |point: Vec3, color: Vec4| [matrix * (point - eye.origin).extend(1.0), color];
    let mut marks: Vec<Mark> = world.collider_outlines().iter().flatten().map(|&end| mark(end, COLLIDER)).collect();
    for contact in world.contacts() {
        let arm = 8.0 * eye.pixel_at(contact.point.distance(eye.origin));
        let (u, v) = contact.normal.normalize_or(Vec3::Z).any_orthonormal_pair();
        let arms = [u, -u, v, -v, contact.normal * 2.0, contact.normal * -2.0];
        marks.extend(arms.map(|toward| mark(contact.point + toward * arm, CONTACT)));
    }
    marks
}

/// A bar along the bottom of a picture that is `height` pixels high.
pub fn progress(fraction: f32, height: u32) -> impl Iterator<Item = Mark> {
    (0..(height / 100).max(3)).flat_map(move |row| {
        let y = (2 * row + 1) as f32 / height as f32 - 1.0;
        [0.0, fraction.max(0.02)].map(|x| [Vec2::new(2.0 * x - 1.0, y).extend(0.5).extend(1.0), BAR])
    })
}
