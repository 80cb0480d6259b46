//! Editing in a real window, judged by the bytes of the file.

use std::fs;

use crate::common::*;
use crate::display::wait_until;
use crate::driver::{Window, wait_to_equal};

/// A window of 400 × 300 shows 3 m from above, so a pixel is a centimetre and the origin is at (200, 150).
const SCENE: &str = r#"// Two boxes.
Scene(
    background: "black",
    camera: (position: (0, 0, 10), look_at: (0, 0, 0), ortho: 3),
    materials: { "flat": (unlit: true) },
    entities: [
        (name: "red", model: "cube", material: "flat", color: "red", position: (-1, 0.20, 0), scale: 0.8), // Left
        (model: "cube", material: "flat", color: "blue", position: (x: 1), scale: 0.8),
    ],
)
"#;

const OUTLINE: [u8; 4] = [255, 160, 39, 255];

struct Session {
    folder: Folder,
    window: Window,
}

impl Session {
    fn of(folder: Folder, text: &str) -> Self {
        let mut command = folder.write("scene.ron", text).command(&["scene.ron", "--size", "400x300"]);
        command.env("VISUAL", "touch -- 'first argument'");
        let window = Window::open_with(&folder, command);
        wait_until("the status line shows", || window.display.pixel(9, 285) != [0; 3]);
        Self { folder, window }
    }

    fn new() -> Self {
        Self::of(Folder::new(), SCENE)
    }

    fn text(&self) -> String {
        fs::read_to_string(self.folder.path("scene.ron")).unwrap()
    }

    #[track_caller]
    fn after(&self, keys: &str, expected: &str) {
        self.window.keys(keys);
        wait_to_equal(|| self.text(), expected);
    }
}

#[test]
fn select_nudge_drag_duplicate_delete_and_undo() {
    let session = Session::new();
    session.window.keys("mousemove 80 150 click 1");
    session.window.wait_for((59, 150), OUTLINE);
    let nudged = SCENE.replace("(-1, 0.20, 0)", "(-0.8, 0.1, 0.1)");
    session.after("key Right Right Down Prior", &nudged);
    session.window.wait_for((79, 160), OUTLINE);
    let dragged = SCENE.replace("(-1, 0.20, 0)", "(-0.55, 0.73, 0.1)");
    session.after("mousemove 100 160 mousedown 1 mousemove 110 120 mousemove 125 97 mouseup 1", &dragged);

    let line = r#"        (name: "red2", model: "cube", material: "flat", color: "red", position: (0.25, 0.73, 0.1), scale: 0.8),"#;
    let duplicated = dragged.replace("// Left\n", &format!("// Left\n{line}\n"));
    session.after("key ctrl+d", &duplicated);
    session.window.wait_for((266, 100), OUTLINE);
    let without_blue =
        dragged.lines().filter(|line| !line.contains("blue")).map(|line| format!("{line}\n")).collect::<String>();
    session.after("keydown shift mousemove 320 170 click 1 keyup shift key Delete", &without_blue);

    session.after("key ctrl+z", &duplicated);
    session.folder.write("scene.ron", duplicated.replace("Two", "Typed"));
    session.after("key ctrl+z ctrl+z", &nudged.replace("Two", "Typed"));
    session.after("key ctrl+shift+z", &dragged.replace("Two", "Typed"));
    session.after("key --repeat 5 ctrl+z", &SCENE.replace("Two", "Typed"));
}

#[test]
fn a_drag_shows_at_once_is_cancelled_by_escape_and_lands_in_text_typed_meanwhile() {
    let session = Session::new();
    session.window.keys("mousemove 280 170 click 1 mousedown 1 mousemove 280 250");
    session.window.wait_for((270, 260), BLUE);
    session.window.keys("key Escape mousemove 280 260 mouseup 1");
    session.window.wait_for((270, 260), BLACK);
    assert_eq!(session.text(), SCENE);

    session.window.keys("mousemove 280 170 mousedown 1 mousemove 280 250");
    session.window.wait_for((270, 260), BLUE);
    let typed = SCENE.replace("[\n", "[\n        (light: Sun),\n").replace("\"blue\"", "\"lime\"");
    session.folder.write("scene.ron", &typed);
    session.window.wait_for((270, 260), GREEN);
    session.after("mouseup 1", &typed.replace("(x: 1)", "(x: 1, y: -0.8)"));
}

#[test]
fn the_handles_move_turn_and_scale_in_steps() {
    let session = Session::new();
    let moved = SCENE.replace("(x: 1)", "(x: 0.5)");
    session.after("mousemove 280 170 click 1 mousemove 355 150 keydown ctrl mousedown 1 mousemove 330 160 mousemove 303 190 mouseup 1 keyup ctrl", &moved);
    session.window.wait_for((209, 170), OUTLINE);
    let turned = moved.replace("0.5),", "0.5), orientation: (yaw: 90),");
    session.after(
        "key 2 mousemove 300 100 keydown ctrl mousedown 1 mousemove 250 80 mousemove 203 98 mouseup 1 keyup ctrl",
        &turned,
    );
    session.window.still();
    let scaled = turned.replace("90), scale: 0.8", "90), scale: (1.6, 0.8, 0.8)");
    session.after(
        "key 3 mousemove 250 100 keydown ctrl mousedown 1 mousemove 250 80 mousemove 250 50 mouseup 1 keyup ctrl",
        &scaled,
    );
}

#[test]
fn a_click_is_exact_to_the_pixel_and_passes_through_holes_and_wireframes() {
    let folder = Folder::new();
    folder.write("half.png", halves([0, 255, 0, 0], GREEN));
    let cover =
        r#"(model: "plane", texture: "half.png", position: (-1, 0, 2)), (model: "cube", draw: Wireframe, scale: 2.8),"#;
    let text = SCENE.replace("[\n", &format!("[\n{cover}\n"));
    let session = Session::of(folder, &text);
    // The blue box begins at pixel 260.
    session.window.keys("mousemove 259 170 click 1 key Right");
    let blue = text.replace("(x: 1)", "(x: 1, z: 0.1)");
    session.after("mousemove 260 170 click 1 key Prior", &blue);
    let red = blue.replace("0.20, 0)", "0.20, 0.1)");
    session.after("mousemove 80 150 click 1 key Prior", &red);
    let plane = red.replace("0, 2)", "0, 2.1)");
    session.after("mousemove 120 150 click 1 key Prior", &plane);
    session.after(
        "mousemove 200 12 click 1 key Prior",
        &plane.replace("\"cube\", draw", "\"cube\", position: (0, 0, 0.1), draw"),
    );
}

#[test]
fn keys_open_the_line_take_a_screenshot_and_save_the_view() {
    let session = Session::new();
    session.window.keys("mousemove 280 170 click 1 key o F12");
    wait_until("the editor has been run", || {
        ["first argument", "+8"].iter().all(|name| session.folder.path(name).exists())
    });
    wait_until("there is a screenshot", || session.folder.path("scene-1.png").exists());
    assert_eq!(
        diorama::image::open(session.folder.path("scene-1.png")).unwrap().into_rgba8().get_pixel(300, 150).0,
        BLUE
    );
    session.after(
        "key f v",
        &SCENE.replace("(0, 0, 10), look_at: (0, 0, 0), ortho: 3", "(1, 0, 10), look_at: (1, 0, 0), ortho: 1.66"),
    );
}

#[test]
fn errors_and_panels_come_and_go_and_a_still_window_draws_nothing() {
    let session = Session::new();
    let quiet = session.window.still();
    assert_ne!(
        session.window.changed_by(|| _ = session.folder.write("scene.ron", SCENE.replace("color", "colour"))),
        quiet
    );
    assert_eq!(session.window.display.pixel(300, 120), BLUE[..3]);
    session.window.keys("key Right");
    assert_eq!(session.window.changed_by(|| _ = session.folder.write("scene.ron", SCENE)), quiet);
    for key in ["key Tab", "key question", "key g"] {
        session.window.changed_by(|| session.window.keys(key));
        assert_eq!(session.window.changed_by(|| session.window.keys(key)), quiet, "{key}");
    }
    // The search takes the keys, so these neither fly nor nudge. Its one row is then chosen.
    session.window.changed_by(|| session.window.keys("key Tab"));
    session.window.changed_by(|| session.window.keys("mousemove 150 38 click 1"));
    session.window.changed_by(|| session.window.keys("key e d"));
    session.window.changed_by(|| session.window.keys("mousemove 42 60 click 1"));
    session.after("key Prior", &SCENE.replace("0.20, 0)", "0.20, 0.1)"));
}
