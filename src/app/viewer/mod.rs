//! What the person at the window has chosen: the view, the time, the drawing modes and the selection.

mod actions;

use std::collections::VecDeque;

use glam::{Affine3A, DVec3};

use crate::app::camera_control::{self, FlyController};
use crate::app::clock::Clock;
use crate::app::input::{Action, Input};
use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Error};
use crate::editor::Editor;
use crate::render::ViewOptions;
use crate::runner::Scene;
use crate::scene::Camera;
use crate::world::CameraPose;

pub type EachFrame<'a> = Box<dyn FnMut(&mut Scene, f64) -> Result<(), Error> + 'a>;

/// The camera as the file gives it, and what has become of it.
struct CameraState {
    written: Camera,
    /// What it framed. Edits leave the view where it is, unless they make it quite another scene.
    framed: Option<Bounds>,
    /// How far it was from what it looks at, before the user took it anywhere.
    distance: f32,
    /// The world's, which `framed` and `moved` are measured from.
    origin: DVec3,
    /// Where the user has taken it.
    moved: Option<CameraPose>,
}

pub struct Viewer {
    pub scene: Scene,
    pub modes: ViewOptions,
    /// The first load is over, and time runs.
    pub has_begun: bool,
    pub has_checked_camera: bool,
    pub camera_name: Option<String>,
    pub clock: Clock,
    pub input: Input,
    pub flight: FlyController,
    pub editor: Editor,
    pub is_on_handle: bool,
    pub shows_panels: bool,
    pub shows_keys: bool,
    /// What the last command did, or why it could not.
    pub note: Option<Result<String, String>>,
    /// Gestures that wait for the edits before them.
    pub waiting: VecDeque<Action>,
    /// How many edits have been asked for and not yet concluded.
    pub edits_underway: usize,
    /// Escape has ended a drag, and the button is still down.
    pub ignores_drag: bool,
    /// The last gesture was a Delete that would take more than was picked.
    pub asks_to_delete: bool,
    aim: Option<CameraState>,
}

impl Viewer {
    pub fn new(scene: Scene, camera_name: Option<String>, has_handles: bool) -> Self {
        let mut editor = Editor::default();
        editor.has_handles = has_handles;
        Self {
            clock: Clock::start_at(scene.time()),
            scene,
            modes: ViewOptions::default(),
            has_begun: false,
            has_checked_camera: false,
            camera_name,
            input: Input::default(),
            flight: FlyController::default(),
            editor,
            is_on_handle: false,
            shows_panels: false,
            shows_keys: false,
            note: None,
            waiting: VecDeque::new(),
            edits_underway: 0,
            ignores_drag: false,
            asks_to_delete: false,
            aim: None,
        }
    }

    pub fn camera(&self) -> Result<Camera, Diagnostic> {
        self.scene.settings().require_camera(self.camera_name.as_deref(), 0.0)
    }

    /// Notes for the window's title.
    pub fn status(&self) -> impl Iterator<Item = String> {
        self.camera_name.clone().into_iter().chain(self.clock.is_paused().then(|| "paused".to_owned()))
    }

    /// Applies a finished load, and returns whether it changed anything.
    pub fn receive(&mut self) -> bool {
        // A still scene's time has not been kept up, and a new body must not start in its past.
        if !self.scene.world.is_moving() {
            self.advance();
        }
        // There was nothing worth keeping in view if all that showed was placeholders.
        let had_nothing = self.scene.world.renderables().values().all(|renderable| renderable.is_placeholder);
        let changed = self.scene.receive();
        self.editor.refresh(&self.scene);
        let has_outgrown = |framed: Bounds| {
            let now = self.scene.world.extent().bounds;
            let growth = now.size().max_element() / framed.size().max_element();
            // What is done in the window must not make its view jump.
            self.edits_underway == 0 && !now.is_empty() && growth.max(1.0 / growth) > 1.5
        };
        let is_lost =
            |aim: &CameraState| aim.origin != self.scene.world.origin() || aim.framed.is_some_and(has_outgrown);
        self.aim.take_if(|aim| changed && aim.moved.is_none() && (had_nothing || is_lost(aim)));
        if !std::mem::replace(&mut self.has_begun, true) {
            self.clock.set(self.scene.time());
        }
        changed
    }

    /// Brings the scene and the camera up to now, and returns whether either is still moving.
    pub fn advance(&mut self) -> bool {
        let world = &mut self.scene.world;
        if self.has_begun {
            world.set_time(self.clock.tick(world.has_bodies() && world.is_moving()));
        }
        let mut flying = false;
        if let Some(mut view) = self.aim.as_ref().and_then(|aim| aim.moved).filter(|_| self.flight.held.contains(&true))
        {
            let pace = self.pace(&view);
            flying = self.flight.fly(&mut view, pace, self.input.modifiers.shift_key());
            self.take_view(view);
        }
        let world = &self.scene.world;
        let is_filming = world.settings.flight(self.camera_name.as_deref()).is_some()
            && self.aim.as_ref().is_none_or(|aim| aim.moved.is_none());
        flying || (world.is_moving() || is_filming) && !self.clock.is_paused()
    }

    /// The scene's own pace of flying, or less once the user has zoomed in on a detail.
    pub fn pace(&self, view: &CameraPose) -> f32 {
        let zoom = self.aim.as_ref().map_or(1.0, |aim| view.distance / aim.distance.max(f32::MIN_POSITIVE));
        camera_control::pace(view, self.scene.world.extent().bounds) * zoom.clamp(0.05, 1.0)
    }

    pub fn let_code_run(&mut self, each_frame: &mut EachFrame) -> Result<(), Error> {
        let time = self.scene.time();
        each_frame(&mut self.scene, time)?;
        if self.scene.time() != time {
            self.clock.set(self.scene.time());
        }
        Ok(())
    }

    pub fn view(&mut self, size: [u32; 2]) -> CameraPose {
        let written = self.camera().unwrap_or_else(|_| self.scene.settings().camera);
        self.aim.take_if(|aim| aim.written != written);
        let origin = self.scene.world.origin();
        let aim = self.aim.get_or_insert_with(|| {
            let frames = written.position.is_none() || written.look_at.is_none();
            CameraState {
                written,
                framed: frames.then(|| self.scene.world.extent().bounds),
                distance: 0.0,
                origin,
                moved: None,
            }
        });
        if aim.origin != origin {
            let shift = (std::mem::replace(&mut aim.origin, origin) - origin).as_vec3();
            if let Some(view) = &mut aim.moved {
                view.position += shift;
            }
            aim.framed = aim.framed.map(|framed| framed.transformed(&Affine3A::from_translation(shift)));
        }
        let now = self.scene.settings().camera_at(self.camera_name.as_deref(), self.scene.time()).unwrap_or(written);
        aim.moved.unwrap_or_else(|| {
            let view = CameraPose::of(&now, origin, size, || aim.framed.unwrap_or(Bounds::EMPTY));
            aim.distance = view.distance;
            view
        })
    }

    /// Goes back to one of the file's cameras.
    pub fn look_through(&mut self, name: Option<String>) {
        (self.camera_name, self.aim) = (name, None);
    }

    /// From now on, the view is where the user has put it.
    pub fn take_view(&mut self, view: CameraPose) {
        if let Some(aim) = &mut self.aim {
            aim.moved = Some(view);
        }
    }
}
