//! How gestures move the camera.

use std::time::Instant;

use glam::{Vec2, Vec3};

use super::input::FLYING;
use crate::scene::Control;
use crate::world::{Lens, View};

#[derive(Default)]
pub struct Flight {
    pub held: [bool; FLYING.len()],
    /// The farthest that it has been from what it looks at.
    farthest: f32,
    /// Up to when the held keys have moved the camera.
    flown: Option<Instant>,
}

impl Flight {
    pub fn note(&mut self, view: &View) {
        self.farthest = self.farthest.max(view.distance).min(view.distance * 1e6);
    }

    /// Moves the camera for the time that keys have been held, and returns whether any still is.
    pub fn fly(&mut self, view: &mut View, is_fast: bool) -> bool {
        let seconds = self.flown.replace(Instant::now()).map_or(0.0, |since| since.elapsed().as_secs_f32());
        let way: Vec3 = FLYING.iter().zip(self.held).filter(|(_, held)| *held).map(|((_, way), _)| way).sum();
        // The distance to what it looks at is the scene's own measure of near and far.
        let speed = view.distance.max(self.farthest / 20.0) * if is_fast { 2.4 } else { 0.6 };
        let toward = view.world_from_view().x_axis * way.x + view.forward() * way.y + Vec3::Z * way.z;
        view.position += toward.normalize_or_zero() * speed * seconds;
        self.held.contains(&true)
    }
}

/// `by` is in heights of the window, here and in [`pan`].
pub fn swing(view: &mut View, control: Control, by: Vec2) {
    match control {
        Control::Orbit => view.orbit(by * -4.0),
        Control::Fly => view.turn(by * -2.0),
    }
}

pub fn pan(view: &mut View, by: Vec2) {
    view.position += view.world_from_view() * Vec3::new(-by.x, by.y, 0.0) * 2.0 * view.half_height(view.distance);
}

pub fn zoom(view: &mut View, control: Control, amount: f32) {
    let nearer = |length: f32| (length * (-amount).exp()).clamp(1e-5, 1e12);
    match (&mut view.lens, control) {
        (Lens::Ortho(half), _) => *half = nearer(*half),
        (_, Control::Fly) => view.position += view.forward() * view.distance * amount,
        (_, Control::Orbit) => {
            let target = view.target();
            view.distance = nearer(view.distance);
            view.position = target - view.forward() * view.distance;
        }
    }
}
