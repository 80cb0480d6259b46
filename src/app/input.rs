//! From the window system's events to what the person means, whether by mouse, keys or touch.

use std::path::PathBuf;

use glam::{Vec2, Vec3};
use smallvec::{SmallVec, smallvec};
use winit::event::{KeyEvent, MouseButton, MouseScrollDelta, Touch, TouchPhase, WindowEvent};
use winit::keyboard::{Key, KeyCode, ModifiersState, NamedKey, PhysicalKey};

use crate::editor::Tool;
use crate::world::EntityId;

pub const KEYS: &[(&str, &str)] = &[
    ("drag", "orbit, or look around with `control: Fly`"),
    ("right-drag, wheel", "pan, zoom"),
    ("W A S D, Q E", "fly, and go down and up; Shift is faster"),
    ("Home, C", "back to the scene's camera; next camera"),
    ("click", "select; Shift adds, Escape clears"),
    ("drag the selection", "slide it; Ctrl snaps, Escape cancels"),
    ("Ctrl+drag", "slide a selected floor, wall or level"),
    ("arrows, Page Up/Down", "nudge it 0.1 m in X and Y, and in Z"),
    ("1  2  3", "handles that move, turn, scale"),
    ("F, O", "frame it; open its line in your editor"),
    ("Ctrl+D, Delete", "duplicate it, delete it"),
    ("Ctrl+Z, Ctrl+Shift+Z", "undo, redo"),
    ("V, F12", "save the view as the camera; screenshot"),
    ("Space  .  R", "pause, step, restart time"),
    ("X  P  N  B  G", "wireframe, parts, normals, colliders, grid"),
    ("Tab, ?", "panels, this list"),
    ("F11, Ctrl+Q", "fullscreen, quit"),
];

pub fn help() -> String {
    KEYS.iter().fold("In the window:".to_owned(), |text, (keys, does)| text + &format!("\n  {keys:22}{does}"))
}

/// The flying keys, by where they are and not what they say, and their ways: right, forward and up.
pub const FLYING: [(KeyCode, Vec3); 6] = [
    (KeyCode::KeyD, Vec3::X),
    (KeyCode::KeyA, Vec3::NEG_X),
    (KeyCode::KeyW, Vec3::Y),
    (KeyCode::KeyS, Vec3::NEG_Y),
    (KeyCode::KeyE, Vec3::Z),
    (KeyCode::KeyQ, Vec3::NEG_Z),
];

/// In metres.
const NUDGE: f32 = 0.1;

/// A press that strays less than this many pixels is a click. A finger may stray twice as far.
const SLOP: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Command {
    ResetCamera,
    NextCamera,
    Pause,
    Step,
    SetTime(f64),
    Wireframe,
    Parts,
    Normals,
    Colliders,
    Grid,
    Panels,
    Keys,
    Fullscreen,
    Quit,
    Escape,
    Frame,
    Open,
    /// Selects an entity, and says whether it is added to the selection.
    Select(EntityId, bool),
    Use(Tool),
    Nudge(Vec3),
    Duplicate,
    Delete,
    Undo,
    Redo,
    SaveView,
    Screenshot,
}

/// Places and ways are in the screen's own pixels.
#[derive(Clone, PartialEq)]
pub enum Gesture {
    Hover,
    /// The main button or a finger has begun to drag from here.
    Grab(Vec2),
    Drag(Vec2),
    Release,
    /// What was being dragged is to go back.
    Cancel,
    Click,
    Pan(Vec2),
    Zoom(f32),
    /// One of [`FLYING`] has gone down or up.
    Fly(usize, bool),
    Drop(PathBuf),
    Do(Command),
}

/// A gesture, with the pointer and the modifier keys as they were when it was made.
pub struct Action {
    pub gesture: Gesture,
    pub pointer: Vec2,
    pub modifiers: ModifiersState,
}

impl Action {
    /// Whether it must see what the edits before it have done to the scene and the selection.
    pub fn follows_edits(&self) -> bool {
        use Command::*;
        match self.gesture {
            Gesture::Grab(_) => !self.modifiers.alt_key(),
            Gesture::Click | Gesture::Drop(_) => true,
            Gesture::Do(Escape | Frame | Open | Select(..) | Nudge(_) | Duplicate | Delete) => true,
            Gesture::Do(Undo | Redo | SaveView | Screenshot | Quit) => true,
            _ => false,
        }
    }
}

type Gestures = SmallVec<[Gesture; 2]>;

#[derive(Clone, Copy, Default, PartialEq)]
enum Press {
    #[default]
    None,
    /// It may yet be a click.
    Still(Vec2),
    Dragging,
    Panning,
}

#[derive(Default)]
pub struct Input {
    pub pointer: Vec2,
    pub modifiers: ModifiersState,
    press: Press,
    fingers: Vec<(u64, Vec2)>,
}

impl Input {
    pub fn is_pressed(&self) -> bool {
        self.press != Press::None
    }

    pub fn take(&mut self, event: &WindowEvent) -> Gestures {
        let one = match *event {
            WindowEvent::ModifiersChanged(modifiers) => {
                self.modifiers = modifiers.state();
                None
            }
            WindowEvent::Focused(false) => {
                *self = Self { pointer: self.pointer, ..Self::default() };
                return (0..FLYING.len()).map(|key| Gesture::Fly(key, false)).chain([Gesture::Cancel]).collect();
            }
            WindowEvent::MouseInput { state, button, .. } if state.is_pressed() && self.press == Press::None => {
                self.press = if button == MouseButton::Left { Press::Still(self.pointer) } else { Press::Panning };
                None
            }
            WindowEvent::MouseInput { state, .. } if !state.is_pressed() => self.lift(),
            WindowEvent::CursorMoved { position, .. } => {
                return self.go(Vec2::new(position.x as f32, position.y as f32), SLOP);
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::LineDelta(_, lines), .. } => {
                Some(Gesture::Zoom(lines * 0.12))
            }
            WindowEvent::MouseWheel { delta: MouseScrollDelta::PixelDelta(by), .. } => {
                Some(Gesture::Zoom(by.y as f32 * 0.003))
            }
            WindowEvent::PinchGesture { delta, .. } if delta.is_finite() => Some(Gesture::Zoom(delta as f32)),
            WindowEvent::Touch(touch) => return self.touch(touch),
            WindowEvent::DroppedFile(ref path) => Some(Gesture::Drop(path.clone())),
            WindowEvent::KeyboardInput { ref event, is_synthetic: false, .. } => self.key(event),
            _ => None,
        };
        one.into_iter().collect()
    }

    fn go(&mut self, to: Vec2, slop: f32) -> Gestures {
        let by = to - std::mem::replace(&mut self.pointer, to);
        match self.press {
            Press::None => smallvec![Gesture::Hover],
            Press::Still(start) if start.distance(to) < slop => Gestures::new(),
            Press::Still(start) if self.modifiers.shift_key() => {
                self.press = Press::Panning;
                smallvec![Gesture::Pan(to - start)]
            }
            Press::Still(start) => {
                self.press = Press::Dragging;
                smallvec![Gesture::Grab(start), Gesture::Drag(to - start)]
            }
            Press::Dragging => smallvec![Gesture::Drag(by)],
            Press::Panning => smallvec![Gesture::Pan(by)],
        }
    }

    fn lift(&mut self) -> Option<Gesture> {
        match std::mem::take(&mut self.press) {
            Press::Still(start) => {
                self.pointer = start;
                Some(Gesture::Click)
            }
            Press::Dragging => Some(Gesture::Release),
            Press::None | Press::Panning => None,
        }
    }

    fn touch(&mut self, Touch { id, phase, location, .. }: Touch) -> Gestures {
        let at = Vec2::new(location.x as f32, location.y as f32);
        let finger = self.fingers.iter().position(|(own, _)| *own == id);
        match (phase, finger) {
            (TouchPhase::Started, None) => {
                self.fingers.push((id, at));
                self.pointer = at;
                self.press = if self.fingers.len() == 1 { Press::Still(at) } else { Press::None };
                (self.fingers.len() == 2).then_some(Gesture::Cancel).into_iter().collect()
            }
            (TouchPhase::Moved, Some(finger)) => {
                let before = std::mem::replace(&mut self.fingers[finger].1, at);
                match self.fingers[..] {
                    [_] => self.go(at, 2.0 * SLOP),
                    [_, _] => {
                        let spread = |own: Vec2| own.distance(self.fingers[1 - finger].1).max(1.0);
                        smallvec![Gesture::Pan((at - before) / 2.0), Gesture::Zoom((spread(at) / spread(before)).ln())]
                    }
                    _ => Gestures::new(),
                }
            }
            (TouchPhase::Ended | TouchPhase::Cancelled, Some(finger)) => {
                self.fingers.remove(finger);
                self.lift()
                    .map(|lifted| if phase == TouchPhase::Ended { lifted } else { Gesture::Cancel })
                    .into_iter()
                    .collect()
            }
            _ => Gestures::new(),
        }
    }

    fn key(&self, event: &KeyEvent) -> Option<Gesture> {
        let with_control = self.modifiers.control_key() || self.modifiers.super_key();
        let is_plain = !with_control && !self.modifiers.alt_key();
        let flying = FLYING.iter().position(|(code, _)| event.physical_key == PhysicalKey::Code(*code));
        if let Some(key) = flying.filter(|_| is_plain || !event.state.is_pressed()) {
            return Some(Gesture::Fly(key, event.state.is_pressed()));
        }
        let command = match &event.logical_key {
            Key::Named(named) if !self.modifiers.alt_key() => named_command(*named)?,
            Key::Character(text) if with_control => match text.to_lowercase().as_str() {
                "q" => Command::Quit,
                "d" => Command::Duplicate,
                "z" if !self.modifiers.shift_key() => Command::Undo,
                "z" | "y" => Command::Redo,
                _ => return None,
            },
            Key::Character(text) if is_plain => letter_command(&text.to_lowercase())?,
            _ => return None,
        };
        let repeats = matches!(command, Command::Step | Command::Nudge(_) | Command::Undo | Command::Redo);
        (event.state.is_pressed() && (!event.repeat || repeats)).then_some(Gesture::Do(command))
    }
}

fn named_command(key: NamedKey) -> Option<Command> {
    Some(match key {
        NamedKey::Home => Command::ResetCamera,
        NamedKey::Space => Command::Pause,
        NamedKey::Tab => Command::Panels,
        NamedKey::Escape => Command::Escape,
        NamedKey::Delete | NamedKey::Backspace => Command::Delete,
        NamedKey::F11 => Command::Fullscreen,
        NamedKey::F12 => Command::Screenshot,
        NamedKey::ArrowRight => Command::Nudge(Vec3::X * NUDGE),
        NamedKey::ArrowLeft => Command::Nudge(Vec3::NEG_X * NUDGE),
        NamedKey::ArrowUp => Command::Nudge(Vec3::Y * NUDGE),
        NamedKey::ArrowDown => Command::Nudge(Vec3::NEG_Y * NUDGE),
        NamedKey::PageUp => Command::Nudge(Vec3::Z * NUDGE),
        NamedKey::PageDown => Command::Nudge(Vec3::NEG_Z * NUDGE),
        _ => return None,
    })
}

fn letter_command(letter: &str) -> Option<Command> {
    Some(match letter {
        "c" => Command::NextCamera,
        "." => Command::Step,
        "r" => Command::SetTime(0.0),
        "x" => Command::Wireframe,
        "p" => Command::Parts,
        "n" => Command::Normals,
        "b" => Command::Colliders,
        "g" => Command::Grid,
        "?" => Command::Keys,
        "f" => Command::Frame,
        "o" => Command::Open,
        "v" => Command::SaveView,
        "1" => Command::Use(Tool::Move),
        "2" => Command::Use(Tool::Turn),
        "3" => Command::Use(Tool::Scale),
        _ => return None,
    })
}
