//! What each gesture and command does to the view, the time and the selection.

use glam::{Vec2, Vec3};

use super::Viewer;
use crate::app::camera_control;
use crate::app::input::{Action, Command, Gesture};
use crate::editor::{EditCommand, EditResult, Grabbed, Viewport, open_in_editor};
use crate::render::{DebugView, Picked};
use crate::runner::Scene;
use crate::world::World;

/// Finds what is at a pixel of the last frame.
pub type Picker<'a> = &'a mut dyn FnMut(&World, &Viewport, Vec2) -> Option<Picked>;

impl Viewer {
    pub fn enqueue(&mut self, gesture: Gesture) {
        // Hovering changes nothing that a later gesture depends on.
        if gesture != Gesture::Hover || self.waiting.is_empty() {
            self.waiting.push_back(Action { gesture, pointer: self.input.pointer, modifiers: self.input.modifiers });
        }
    }

    /// The next gesture, unless it has to wait for an edit.
    pub fn next_action(&mut self) -> Option<Action> {
        self.waiting.pop_front_if(|action| self.edits_underway == 0 || !action.follows_edits())
    }

    /// The edits that gestures have asked for. Each must come back to [`Self::conclude`].
    pub fn take_requests(&mut self) -> Vec<EditCommand> {
        self.edits_underway += self.editor.requests.len();
        std::mem::take(&mut self.editor.requests)
    }

    /// Returns whether the picture may have changed. What concerns the window itself is left to it.
    pub fn act(&mut self, action: Action, viewport: &Viewport, pick: Picker) -> bool {
        if action.follows_edits() && action.gesture != Gesture::Do(Command::Delete) && self.asks_to_delete {
            (self.asks_to_delete, self.note) = (false, None);
        }
        let (mut view, Action { gesture, pointer: at, modifiers: keys }) = (viewport.view, action);
        let (control, height) = (self.camera().unwrap_or_default().control, viewport.size[1].max(1) as f32);
        let pace = || self.pace(&viewport.view);
        match gesture {
            Gesture::Hover => {
                let is_on_handle = self.editor.hover(&self.scene, viewport, at);
                return std::mem::replace(&mut self.is_on_handle, is_on_handle) || is_on_handle;
            }
            Gesture::Grab(from) => {
                self.ignores_drag = false;
                let pick = |scene: &mut Scene| pick(&scene.world, viewport, from);
                if !keys.alt_key()
                    && self.editor.grab(&mut self.scene, viewport, (from, keys.control_key()), pick) == Grabbed::Scenery
                {
                    self.note = Some(Ok("To move something this large, use its handles or Ctrl+drag".into()));
                }
            }
            Gesture::Drag(_) if self.ignores_drag => return false,
            Gesture::Drag(_) if self.editor.is_dragging() => {
                self.editor.drag(&mut self.scene, viewport, at, keys.control_key());
            }
            Gesture::Drag(by) => camera_control::swing(&mut view, control, by / height),
            Gesture::Release => self.editor.release(),
            Gesture::Cancel if self.editor.is_dragging() => self.editor.cancel(&mut self.scene),
            Gesture::Cancel => return false,
            Gesture::Click => {
                self.editor.click(&self.scene, pick(&self.scene.world, viewport, at), keys.shift_key());
                self.note = None;
            }
            Gesture::Pan(by) => camera_control::pan(&mut view, control, pace(), by / height),
            Gesture::Zoom(amount) => camera_control::zoom(&mut view, control, pace(), amount),
            Gesture::Fly(key, is_down) if self.flight.held[key] == is_down => return false,
            Gesture::Fly(key, is_down) => {
                let pace = pace();
                self.flight.fly(&mut view, pace, keys.shift_key());
                self.flight.held[key] = is_down;
                self.take_view(view);
            }
            Gesture::Drop(path) => {
                // Some systems do not say where the pointer is while it carries a file.
                let on_ground = || viewport.meets(at, view.target().with_z(0.0), Vec3::Z).unwrap_or(view.target());
                let point = pick(&self.scene.world, viewport, at).map_or_else(on_ground, |picked| picked.point);
                self.editor.requests.push(EditCommand::Add(path, point.as_dvec3() + self.scene.world.origin()));
            }
            Gesture::Do(command) => self.run_command(command, viewport),
        }
        if view != viewport.view {
            self.take_view(view);
        }
        true
    }

    fn run_command(&mut self, command: Command, viewport: &Viewport) {
        let toggled = |show: DebugView| if self.modes.show == show { DebugView::Materials } else { show };
        match command {
            Command::ResetCamera => self.look_through(self.camera_name.clone()),
            Command::NextCamera => {
                let mut names = self.scene.settings().cameras.keys().map(|name| name.to_string());
                let next = names.find(|name| self.camera_name.as_ref().is_none_or(|current| name > current));
                self.look_through(next);
            }
            Command::Pause => self.clock.toggle_pause(),
            Command::Step => self.clock.step(),
            Command::SetTime(time) => self.clock.set(time),
            Command::Wireframe => self.modes.wireframe ^= true,
            Command::Colliders => self.modes.colliders ^= true,
            Command::Grid => self.modes.grid ^= true,
            Command::Parts => self.modes.show = toggled(DebugView::Parts),
            Command::Normals => self.modes.show = toggled(DebugView::Normals),
            Command::Panels => self.shows_panels ^= true,
            Command::Keys => self.shows_keys ^= true,
            Command::Escape if self.editor.is_dragging() => {
                self.editor.cancel(&mut self.scene);
                self.ignores_drag = true;
            }
            Command::Escape if self.shows_keys => self.shows_keys = false,
            Command::Escape => {
                self.editor.choose(&self.scene, None, false);
                self.note = None;
            }
            Command::Frame => {
                let mut view = viewport.view;
                let selected = self.editor.selection.bounds(&self.scene).nonempty();
                if let Some(bounds) = selected.or(self.scene.world.extent().bounds.nonempty()) {
                    view.frame(bounds, viewport.size);
                }
                self.take_view(view);
            }
            Command::Open => {
                let place = self.editor.selection.written.as_ref().ok_or_else(|| "nothing is selected".to_owned());
                self.note = place
                    .and_then(|(place, _)| open_in_editor(place))
                    .err()
                    .map(|cause| Err(format!("Cannot open the editor: {cause}")));
            }
            Command::Use(tool) if !self.editor.is_dragging() => self.editor.tool = tool,
            Command::Nudge(way) => self.editor.nudge(&self.scene, way),
            Command::Duplicate => self.editor.duplicate(&self.scene),
            Command::Select(id, adds) => self.editor.choose(&self.scene, Some(id), adds),
            Command::Delete if !self.asks_to_delete && self.editor.selection.is_part_of_more() => {
                let count = self.editor.selection.outlined.len();
                self.note = Some(Err(format!(
                    "Its text makes all {count} outlined entities. Press Delete again to delete them"
                )));
                self.asks_to_delete = true;
            }
            Command::Delete => {
                self.asks_to_delete = false;
                self.editor.delete();
            }
            Command::Undo => self.editor.requests.push(EditCommand::Undo),
            Command::Redo => self.editor.requests.push(EditCommand::Redo),
            Command::SaveView => self.editor.requests.push(EditCommand::SaveView(
                self.camera_name.clone(),
                viewport.view,
                self.scene.world.origin(),
            )),
            Command::Use(_) | Command::Fullscreen | Command::Quit | Command::Screenshot => {}
        }
    }

    /// Takes in the result of a request, and the reload that came with it.
    pub fn finish_edit(&mut self, outcome: EditResult) {
        if !self.editor.is_dragging() {
            self.editor.cancel(&mut self.scene);
        }
        self.receive();
        self.edits_underway -= 1;
        self.scene.changed.clear();
        if let Some((_, made)) = outcome.as_ref().ok().filter(|(_, made)| !made.is_empty()) {
            self.editor.select(&self.scene, made.clone());
        }
        self.note = Some(outcome.map(|(done, _)| done));
    }
}

#[cfg(test)]
mod tests {
    use winit::event::TouchPhase::{self, *};
    use winit::event::{DeviceId, Touch, WindowEvent};

    use super::*;
    use crate::editor::tests::EditorFixture;
    use crate::render::{Gpu, Offscreen, Quality};

    /// A window of 200 pixels with no window system, which shows 2 m of a cube from above.
    struct ViewerFixture {
        fixture: EditorFixture,
        viewer: Viewer,
        offscreen: Offscreen,
    }

    const SCENE: &str =
        "(camera: (position: (0, 0, 9), look_at: (0, 0, 0), ortho: 2), entities: [(model: \"cube\", scale: 0.5)])";

    impl ViewerFixture {
        fn new() -> Self {
            let (fixture, scene) = EditorFixture::new(SCENE);
            Self {
                fixture,
                viewer: Viewer::new(scene, None, false),
                offscreen: Offscreen::new(Gpu::headless(None).unwrap(), Quality::Low),
            }
        }

        fn viewport(&mut self) -> Viewport {
            Viewport { view: self.viewer.view([200; 2]), size: [200; 2], scale: 1.0 }
        }

        fn handle_event(&mut self, event: WindowEvent) {
            let gestures = self.viewer.input.take(&event);
            self.give(gestures);
        }

        /// All at once, as if every edit were slow.
        fn give(&mut self, gestures: impl IntoIterator<Item = Gesture>) {
            for gesture in gestures {
                self.viewer.enqueue(gesture);
            }
            while !self.viewer.waiting.is_empty() {
                let mut requests = Vec::new();
                while let Some(action) = self.viewer.next_action() {
                    let viewport = self.viewport();
                    self.offscreen.draw(&mut self.viewer.scene.world, &viewport.view, viewport.size).unwrap();
                    self.viewer.act(action, &viewport, &mut |world, viewport, at| {
                        self.offscreen.renderer.pick(world, &viewport.view, viewport.size, at)
                    });
                    requests.extend(self.viewer.take_requests());
                }
                for request in requests {
                    let outcome = self.fixture.write_back.act(&mut self.viewer.scene.loader.lock(), &request);
                    self.viewer.finish_edit(outcome);
                }
            }
        }

        fn showing(text: &str) -> Self {
            let mut rig = Self::new();
            (rig.fixture, rig.viewer.scene) = EditorFixture::new(text);
            rig
        }

        fn touch(&mut self, touches: &[(u64, TouchPhase, [f64; 2])]) {
            for &(id, phase, at) in touches {
                self.handle_event(WindowEvent::Touch(Touch {
                    device_id: DeviceId::dummy(),
                    phase,
                    location: at.into(),
                    force: None,
                    id,
                }));
            }
        }
    }

    const TAP: [(u64, TouchPhase, [f64; 2]); 3] =
        [(1, Started, [100.0; 2]), (1, Moved, [103.0; 2]), (1, Ended, [103.0; 2])];

    #[test]
    fn one_finger_orbits_or_drags_what_it_has_tapped() {
        let mut rig = ViewerFixture::new();
        let stroke = [(2, Started, [100.0; 2]), (2, Moved, [130.0, 80.0]), (2, Ended, [130.0, 80.0])];
        rig.touch(&TAP);
        rig.touch(&stroke);
        assert_eq!(rig.fixture.text(), SCENE.replace("scale", "position: (0.3, 0.2, 0), scale"));
        let before = rig.viewport().view;
        rig.touch(&stroke);
        assert!(rig.viewport().view.yaw != before.yaw && rig.fixture.text().contains("(0.3, 0.2, 0)"));
    }

    #[test]
    fn keys_act_in_their_order_however_slow_the_edits() {
        let mut rig = ViewerFixture::new();
        rig.touch(&TAP);
        rig.give([Command::Duplicate, Command::Nudge(Vec3::Y), Command::Duplicate, Command::Delete].map(Gesture::Do));
        let duplicate = r#"0.5), (model: "cube", position: (0.5, 1, 0), scale: 0.5), ]"#;
        assert_eq!(rig.fixture.text(), SCENE.replace("0.5)]", duplicate));
    }

    #[test]
    fn a_drag_on_selected_scenery_turns_the_view_unless_control_is_held() {
        let stroke = [(2, Started, [100.0; 2]), (2, Moved, [150.0, 100.0]), (2, Ended, [150.0, 100.0])];
        for floor in ["scale: (1, 1, 0.01)", "scale: (9, 9, 3)", "scale: 0.5, repeat: Grid(count: 9, step: 0.5)"] {
            let text = SCENE.replace("scale: 0.5", floor);
            let mut rig = ViewerFixture::showing(&text);
            rig.touch(&TAP);
            let before = rig.viewport().view;
            rig.touch(&stroke);
            assert!(rig.fixture.text() == text && rig.viewport().view.yaw != before.yaw, "{floor}");
            rig.viewer.input.modifiers = winit::keyboard::ModifiersState::CONTROL;
            rig.touch(&stroke);
            assert!(rig.fixture.text().contains("\"cube\", position"), "{floor}");
        }
    }

    #[test]
    fn deleting_a_whole_repeat_takes_a_second_press() {
        let text = SCENE.replace("scale: 0.5", "repeat: Line(count: 3)");
        let mut rig = ViewerFixture::showing(&text);
        rig.touch(&TAP);
        rig.give([Gesture::Do(Command::Delete), Gesture::Click, Gesture::Do(Command::Delete)]);
        assert!(rig.fixture.text() == text && rig.viewer.note.clone().unwrap().unwrap_err().contains("all 3"));
        rig.give([Gesture::Do(Command::Delete)]);
        assert!(rig.fixture.text().ends_with("entities: [])"));
    }

    #[test]
    fn flying_is_as_fast_however_far_away_look_at_is() {
        let step = |look_at: f32| {
            let camera = format!("(position: (0, 0, 2), look_at: (0, {look_at}, 2), control: Fly)");
            let mut rig =
                ViewerFixture::showing(&format!(r#"(camera: {camera}, entities: [(model: "plane", scale: 40)])"#));
            rig.give([Gesture::Zoom(0.1), Gesture::Pan(Vec2::X * 20.0)]);
            rig.viewport().view.position
        };
        assert!(step(0.1).abs_diff_eq(step(500.0), 1e-4) && step(0.1).y > 0.5);
    }

    #[test]
    fn a_save_that_doubles_the_scene_is_framed_again() {
        let mut rig = ViewerFixture::showing(r#"(entities: [(model: "plane", scale: 4)])"#);
        let before = rig.viewport().view.distance;
        std::fs::write(rig.viewer.scene.loader.lock().holder(), r#"(entities: [(model: "plane", scale: 8.0)])"#)
            .unwrap();
        rig.viewer.scene.loader.lock().reload(|_| ());
        rig.viewer.receive();
        assert!((rig.viewport().view.distance / before - 2.0).abs() < 0.01);
    }

    #[cfg(unix)]
    #[test]
    fn what_another_program_appends_during_an_edit_is_kept() {
        let mut rig = ViewerFixture::new();
        let path = rig.viewer.scene.loader.lock().holder().to_owned();
        let mut other = std::fs::File::options().append(true).open(path).unwrap();
        rig.touch(&TAP);
        rig.give([Gesture::Do(Command::Nudge(Vec3::Y))]);
        std::io::Write::write_all(&mut other, b" // late").unwrap();
        rig.give([Gesture::Do(Command::Nudge(Vec3::Y))]);
        assert_eq!(rig.fixture.text(), SCENE.replace("scale", "position: (0, 2, 0), scale") + " // late");
    }

    #[test]
    fn in_a_plan_view_the_upward_handle_never_takes_a_drag() {
        let off_centre =
            SCENE.replace("(0, 0, 9)", "(0, -0.01, 9)").replace("scale", "position: (-0.6, 0.6, 0), scale");
        let mut rig = ViewerFixture::showing(&off_centre);
        rig.viewer.editor.has_handles = true;
        rig.touch(&[(1, Started, [40.0; 2]), (1, Ended, [40.0; 2])]);
        rig.touch(&[(2, Started, [40.0; 2]), (2, Moved, [40.0, 70.0]), (2, Ended, [40.0, 70.0])]);
        assert_eq!(rig.fixture.text(), off_centre.replace(" 0.6, 0)", " 0.3, 0)"));
    }

    #[test]
    fn a_second_finger_ends_a_drag_and_two_pan_and_zoom() {
        let mut rig = ViewerFixture::new();
        rig.touch(&TAP);
        rig.touch(&[
            (1, Started, [100.0; 2]),
            (1, Moved, [120.0, 100.0]),
            (2, Started, [80.0, 100.0]),
            (1, Moved, [160.0, 100.0]),
        ]);
        rig.touch(&[(1, Ended, [160.0, 100.0]), (2, Moved, [0.0; 2]), (2, Ended, [0.0; 2])]);
        let (view, cube) = (rig.viewport().view, rig.viewer.scene.entities()[0]);
        assert!(
            view.position.abs_diff_eq(Vec3::new(-0.2, 0.0, 9.0), 1e-4) && (view.half_height(1.0) - 0.5).abs() < 1e-4
        );
        assert_eq!((rig.fixture.text().as_str(), rig.viewer.scene.matrix(cube).unwrap().translation.x), (SCENE, 0.0));
    }

    #[test]
    fn a_dropped_model_stands_on_what_is_under_the_pointer() {
        let mut rig = ViewerFixture::new();
        let model = rig.fixture.folder.path().join("my \"tent\".obj");
        std::fs::write(&model, "v 0 -1 0\nv 2 -1 0\nv 0 1 -2\nf 1 2 3").unwrap();
        rig.handle_event(WindowEvent::CursorMoved { device_id: DeviceId::dummy(), position: [109.0, 99.0].into() });
        rig.handle_event(WindowEvent::DroppedFile(model));
        let text = rig.fixture.text();
        assert!(
            text.contains(r#"0.5), (model: "my \"tent\".obj", position: (-0.9"#) && text.ends_with(", 1.25))])"),
            "{text}"
        );
        assert_eq!(rig.viewer.editor.selection.picked, rig.viewer.scene.entities()[1..]);
    }
}
