//! The mouse and the keys.

use std::time::Instant;

use glam::{Vec2, Vec3};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent};
use winit::keyboard::{Key, KeyCode, ModifiersState, NamedKey, PhysicalKey};

use crate::scene::Control;
use crate::world::{Lens, View};

pub const HELP: &str = "\
In the window:
  drag                 orbit, or look around with `control: Fly`
  right-drag           pan; so do middle-drag and Shift+drag
  wheel                zoom
  W A S D, Q E         fly, and go down and up; Shift is faster
  Home                 back to the scene's camera
  C                    next camera
  Space  .  R          pause, step, restart time
  X  P  N  B           wireframe, parts, normals, colliders and contacts
  F11, Ctrl+Q          fullscreen, quit";

/// The flying keys, by where they are and not what they say, and their ways: right, forward and up.
const FLYING: [(KeyCode, Vec3); 6] = [
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyW, Vec3::Y),
    (KeyCode::KeyS, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Z),
    (KeyCode::KeyQ, Vec3::NEG_Z),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    MovedCamera,
    ResetCamera,
    NextCamera,
    Pause,
    Step,
    Restart,
    Wireframe,
    Parts,
    Normals,
    Colliders,
    Fullscreen,
    Quit,
}

#[derive(Default)]
pub struct Controls {
    pointer: Option<Vec2>,
    button: Option<MouseButton>,
    modifiers: ModifiersState,
    held: [bool; FLYING.len()],
    /// The farthest that it has been from what it looks at.
    farthest: f32,
    /// Up to when the held keys have moved the camera.
    flown: Option<Instant>,
}

impl Controls {
    /// `height` is the window's, in the pixels that the pointer moves by.
    pub fn handle(&mut self, event: &WindowEvent, view: &mut View, control: Control, height: u32) -> Option<Action> {
        self.farthest = self.farthest.max(view.distance).min(view.distance * 1e6);
        match *event {
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::Focused(false) => *self = Self::default(),
            WindowEvent::MouseInput { state, button, .. } => self.button = state.is_pressed().then_some(button),
            WindowEvent::CursorMoved { position, .. } => {
                let now = Vec2::new(position.x as f32, position.y as f32);
                let by = (now - self.pointer.replace(now)?) / height.max(1) as f32;
                match (self.button?, self.modifiers.shift_key(), control) {
                    (MouseButton::Left, false, Control::Orbit) => view.orbit(by * -4.0),
                    (MouseButton::Left, false, Control::Fly) => view.turn(by * -2.0),
                    _ => {
                        view.position +=
                            view.world_from_view() * Vec3::new(-by.x, by.y, 0.0) * 2.0 * view.half_height(view.distance)
                    }
                }
                return Some(Action::MovedCamera);
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                return zoom(view, control, lines * 0.12);
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                return zoom(view, control, by.y as f32 * 0.003);
            }
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => return zoom(view, control, delta as f32),
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } => return self.key(event, view),
            _ => {}
        }
        None
    }

    fn key(&mut self, event: &KeyEvent, view: &mut View) -> Option<Action> {
        let command = self.modifiers.control_key() || self.modifiers.super_key() || self.modifiers.alt_key();
        let flying = FLYING.iter().position(|(code, _)| event.physical_key == PhysicalKey::Code(*code));
        if let Some(key) = flying.filter(|_| !command || !event.state.is_pressed()) {
            self.fly(view);
            self.held[key] = event.state.is_pressed();
            return Some(Action::MovedCamera);
        }
        let action = match &event.logical_key {
            Key::Named(NamedKey::Home) => Action::ResetCamera,
            Key::Named(NamedKey::Space) => Action::Pause,
            Key::Named(NamedKey::F11) => Action::Fullscreen,
            Key::Character(text) => match (text.to_lowercase().as_str(), command) {
                ("q", true) => Action::Quit,
                ("c", false) => Action::NextCamera,
                (".", false) => Action::Step,
                ("r", false) => Action::Restart,
                ("x", false) => Action::Wireframe,
                ("p", false) => Action::Parts,
                ("n", false) => Action::Normals,
                ("b", false) => Action::Colliders,
                _ => return None,
            },
            _ => return None,
        };
        (event.state.is_pressed() && (!event.repeat || action == Action::Step)).then_some(action)
    }

    /// Moves the camera for the time that keys have been held, and returns whether any still is.
    pub fn fly(&mut self, view: &mut View) -> bool {
        let seconds = self.flown.replace(Instant::now()).map_or(0.0, |since| since.elapsed().as_secs_f32());
        let way: Vec3 = FLYING.iter().zip(self.held).filter(|(_, held)| *held).map(|((_, way), _)| way).sum();
        // The distance to what it looks at is the scene's own measure of near and far.
        let speed = view.distance.max(self.farthest / 20.0) * if self.modifiers.shift_key() { 2.4 } else { 0.6 };
        let toward = view.world_from_view().x_axis * way.x + view.forward() * way.y + Vec3::Z * way.z;
        view.position += toward.normalize_or_zero() * speed * seconds;
        self.held.contains(&true)
    }
}

fn zoom(view: &mut View, control: Control, amount: f32) -> Option<Action> {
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
    Some(Action::MovedCamera)
}
