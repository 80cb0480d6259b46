//! How gestures move the camera.

use std::time::Instant;

use glam::{Vec2, Vec3};

use super::input::FLYING;
use crate::bounds::Bounds;
use crate::scene::Control;
use crate::world::{CameraPose, Lens};

#[derive(Default)]
pub struct FlyController {
    pub held: [bool; FLYING.len()],
    /// Up to when the held keys have moved the camera.
    flown: Option<Instant>,
}

/// The length by which flying goes. It grows with the scene, though ever less beyond the size of a room, and with
/// the way to it.
pub fn pace(view: &CameraPose, scene: Bounds) -> f32 {
    const ROOM: f32 = 6.0;
    let Some(scene) = scene.nonempty().filter(|scene| scene.size() != Vec3::ZERO) else { return ROOM };
    let size = scene.size().length();
    let way_to_it = view.position.distance(view.position.clamp(scene.min, scene.max));
    size.min(ROOM * (size / ROOM).cbrt()) + way_to_it
}

impl FlyController {
    /// Moves the camera for the time that keys have been held, and returns whether any still is.
    pub fn fly(&mut self, view: &mut CameraPose, pace: f32, is_fast: bool) -> bool {
        let seconds = self.flown.replace(Instant::now()).map_or(0.0, |since| since.elapsed().as_secs_f32());
        let way: Vec3 = FLYING.iter().zip(self.held).filter(|(_, held)| *held).map(|((_, way), _)| way).sum();
        let speed = pace * if is_fast { 2.4 } else { 0.6 };
        let toward = view.world_from_view().x_axis * way.x + view.forward() * way.y + Vec3::Z * way.z;
        view.position += toward.normalize_or_zero() * speed * seconds;
        self.held.contains(&true)
    }
}

/// `by` is in heights of the window, here and in [`pan`].
pub fn swing(view: &mut CameraPose, control: Control, by: Vec2) {
    match control {
        Control::Orbit => view.orbit(by * -4.0),
        Control::Fly => view.turn(by * -2.0),
    }
}

pub fn pan(view: &mut CameraPose, control: Control, pace: f32, by: Vec2) {
    let depth = if control == Control::Fly { pace } else { view.distance };
    view.position += view.world_from_view() * Vec3::new(-by.x, by.y, 0.0) * 2.0 * view.half_height(depth);
}

pub fn zoom(view: &mut CameraPose, control: Control, pace: f32, amount: f32) {
    let nearer = |length: f32| (length * (-amount).exp()).clamp(1e-5, 1e12);
    match (&mut view.lens, control) {
        (Lens::Ortho(half), _) => *half = nearer(*half),
        (_, Control::Fly) => view.position += view.forward() * pace * amount,
        (_, Control::Orbit) => {
            let target = view.target();
            view.distance = nearer(view.distance);
            view.position = target - view.forward() * view.distance;
        }
    }
}
