//! What the person at the window has chosen: the view, the time, the drawing modes and the selection.

use super::EachFrame;
use crate::app::clock::Clock;
use crate::app::commands;
use crate::app::flight::Flight;
use crate::app::input::Input;
use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Error};
use crate::editor::Editor;
use crate::render::Modes;
use crate::runner::Scene;
use crate::scene::Camera;
use crate::world::View;

/// The camera as the file gives it, and what has become of it.
struct Aim {
    written: Camera,
    /// What it framed. Edits leave the view where it is, unless they make it quite another scene.
    framed: Option<Bounds>,
    /// Where the user has taken it.
    moved: Option<View>,
}

pub struct Viewer {
    pub scene: Scene,
    pub modes: Modes,
    /// The first load is over, and time runs.
    pub has_begun: bool,
    pub has_checked_camera: bool,
    pub camera_name: Option<String>,
    pub clock: Clock,
    pub input: Input,
    pub flight: Flight,
    pub editor: Editor,
    pub is_on_handle: bool,
    pub shows_panels: bool,
    pub shows_keys: bool,
    /// What the last command did, or why it could not.
    pub note: Option<Result<String, String>>,
    aim: Option<Aim>,
}

impl Viewer {
    pub fn new(scene: Scene, camera_name: Option<String>, has_handles: bool) -> Self {
        let mut editor = Editor::default();
        editor.has_handles = has_handles;
        Self {
            clock: Clock::start_at(scene.time()),
            scene,
            modes: Modes::default(),
            has_begun: false,
            has_checked_camera: false,
            camera_name,
            input: Input::default(),
            flight: Flight::default(),
            editor,
            is_on_handle: false,
            shows_panels: false,
            shows_keys: false,
            note: None,
            aim: None,
        }
    }

    pub fn camera(&self) -> Result<Camera, Diagnostic> {
        commands::camera(self.scene.settings(), self.camera_name.as_deref(), 0.0)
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
        let had_nothing = self.scene.world.looks().values().all(|look| look.is_placeholder);
        let changed = self.scene.receive();
        self.editor.refresh(&self.scene);
        let lost_sight = |framed: Bounds| {
            let now = self.scene.world.extent().bounds;
            let growth = now.size().max_element() / framed.size().max_element();
            // Something that has only been moved stays where the user can see that it went.
            let most = if framed.intersection(now).is_empty() { 2.0 } else { 10.0 };
            !now.is_empty() && growth.max(1.0 / growth) > most
        };
        self.aim.take_if(|aim| changed && aim.moved.is_none() && (had_nothing || aim.framed.is_some_and(lost_sight)));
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
        let flying = self
            .aim
            .as_mut()
            .and_then(|aim| aim.moved.as_mut())
            .is_some_and(|view| self.flight.fly(view, self.input.modifiers.shift_key()));
        let is_filming = world.settings.flight(self.camera_name.as_deref()).is_some()
            && self.aim.as_ref().is_none_or(|aim| aim.moved.is_none());
        flying || (world.is_moving() || is_filming) && !self.clock.is_paused()
    }

    pub fn let_code_run(&mut self, each_frame: &mut EachFrame) -> Result<(), Error> {
        let time = self.scene.time();
        each_frame(&mut self.scene, time)?;
        if self.scene.time() != time {
            self.clock.set(self.scene.time());
        }
        Ok(())
    }

    pub fn view(&mut self, size: [u32; 2]) -> View {
        let written = self.camera().unwrap_or_else(|_| self.scene.settings().camera);
        self.aim.take_if(|aim| aim.written != written);
        let aim = self.aim.get_or_insert_with(|| {
            let frames = written.position.is_none() || written.look_at.is_none();
            Aim { written, framed: frames.then(|| self.scene.world.extent().bounds), moved: None }
        });
        let now = self.scene.settings().camera_at(self.camera_name.as_deref(), self.scene.time()).unwrap_or(written);
        aim.moved.unwrap_or_else(|| View::of(&now, size, || aim.framed.unwrap_or(Bounds::EMPTY)))
    }

    /// Goes back to one of the file's cameras.
    pub fn look_through(&mut self, name: Option<String>) {
        (self.camera_name, self.aim) = (name, None);
    }

    /// From now on, the view is where the user has put it.
    pub fn take_view(&mut self, view: View) {
        self.aim.iter_mut().for_each(|aim| aim.moved = Some(view));
    }
}
