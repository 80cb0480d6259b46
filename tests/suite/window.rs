//! Real windows, driven as a person would drive them.

use std::fs;

use crate::common::*;
use crate::display::wait_until;
use crate::driver::Window;

const MIDDLE: (usize, usize) = (100, 75);

/// A scene with a cube of an exact colour in the middle.
fn cube(color: &str) -> String {
    format!(r#"({FROM_ABOVE} entities: [(model: "cube", material: (unlit: true), color: "{color}")])"#)
}

#[test]
fn editing_the_crates_changes_the_pixels() {
    let text = fs::read_to_string(example("crates.ron")).unwrap().replace("../assets", &format!("{ROOT}/assets"));
    let folder = Folder::new();
    let window = Window::open(folder.write("scene.ron", &text), &["scene.ron"]);
    let (top_crate, background) = ((100, 53), [10, 59, 130, 255]);
    window.wait_for((5, 5), background);
    assert_ne!(window.display.pixel(top_crate.0, top_crate.1), background[..3]);
    folder.write("scene.ron", text.replace("(6.03, 0, 0.7)", "(6.03, 2, 0.7)"));
    window.wait_for(top_crate, background);
}

#[test]
fn every_way_of_saving_shows() {
    let folder = Folder::new();
    let scene = folder.path("in/scene.ron");
    let window = Window::open(folder.write("in/scene.ron", cube("red")), &["in/scene.ron"]);
    window.wait_for(MIDDLE, RED);

    fs::write(&scene, cube("lime")).unwrap();
    window.wait_for(MIDDLE, GREEN);
    fs::rename(folder.write("in/draft", cube("blue")).path("in/draft"), &scene).unwrap();
    window.wait_for(MIDDLE, BLUE);
    fs::remove_file(&scene).unwrap();
    fs::write(&scene, cube("red")).unwrap();
    window.wait_for(MIDDLE, RED);
    fs::rename(&scene, folder.path("in/backup")).unwrap();
    fs::write(&scene, cube("lime")).unwrap();
    window.wait_for(MIDDLE, GREEN);

    fs::remove_dir_all(folder.path("in")).unwrap();
    folder.write("in/scene.ron", cube("blue"));
    window.wait_for(MIDDLE, BLUE);
    std::os::unix::fs::symlink(folder.write("far/real.ron", cube("red")).path("far/real.ron"), folder.path("in/link"))
        .unwrap();
    fs::rename(folder.path("in/link"), &scene).unwrap();
    window.wait_for(MIDDLE, RED);
    fs::rename(folder.write("far/draft", cube("white")).path("far/draft"), folder.path("far/real.ron")).unwrap();
    window.wait_for(MIDDLE, WHITE);
}

#[test]
fn assets_reload_and_may_turn_up_late() {
    let folder = Folder::new();
    folder.write("scene.ron", format!(r#"({FROM_ABOVE} entities: [{EVEN_LIGHT} (model: "kit/new/a.obj")])"#));
    let window = Window::open(&folder, &["scene.ron"]);
    let wait_for_hue = |name: &str, channel: usize| {
        wait_until(name, || (0..3).all(|other| (window.display.pixel(94, 69)[other] > 128) == (other == channel)));
    };
    window.wait_to_say("cannot find the file `kit/new/a.obj`");
    wait_until("a placeholder shows", || window.display.pixels().iter().any(|&[r, g, b]| r > 200 && g < 60 && b > 200));

    folder
        .write("kit/new/a.mtl", "newmtl m\nKd 1 0 0")
        .write("kit/new/a.obj", format!("mtllib a.mtl\nusemtl m\n{SQUARE}"));
    wait_for_hue("the model shows", 0);
    folder.write("kit/new/a.mtl", "newmtl m\nmap_Kd skin.png").write("kit/new/textures/SKIN.png", png(GREEN));
    wait_for_hue("the material shows", 1);
    folder.write("kit/new/textures/SKIN.png", png(BLUE));
    wait_for_hue("the image shows", 2);
}

#[test]
fn a_model_that_is_still_being_written_does_not_show_or_hold_up_the_scene() {
    let scene = |color| {
        format!(
            r#"({FROM_ABOVE} entities: [{EVEN_LIGHT} (model: "a.obj", material: (unlit: true), color: "{color}")])"#
        )
    };
    let folder = Folder::new();
    let window = Window::open(folder.write("a.obj", SQUARE).write("scene.ron", scene("red")), &["scene.ron"]);
    window.wait_for(MIDDLE, RED);
    let mut file = fs::File::create(folder.path("a.obj")).unwrap();
    std::io::Write::write_all(&mut file, b"v 9 0 0\nv 9 1 0\nv 9 0 1\nf 1 2 3\n").unwrap();
    folder.write("scene.ron", scene("blue"));
    window.wait_for(MIDDLE, BLUE);
    drop(file);
    wait_until("the whole file shows", || window.display.pixel(MIDDLE.0, MIDDLE.1) != BLUE[..3]);
}

#[test]
fn a_zip_is_watched() {
    let folder = Folder::new();
    let window = Window::open(folder.write("a.zip", zip(&[("s.ron", cube("red").as_bytes())])), &["a.zip"]);
    window.wait_for(MIDDLE, RED);
    folder.write("a.zip", zip(&[("s.ron", cube("blue").as_bytes())]));
    window.wait_for(MIDDLE, BLUE);
}

#[test]
fn a_broken_scene_leaves_the_last_good_one_and_watching_goes_on() {
    let folder = Folder::new();
    let window = Window::open(folder.write("scene.ron", "(entities: [(modle: 1)])"), &["scene.ron"]);
    window.wait_to_say("did you mean `model`?");
    folder.write("scene.ron", cube("red"));
    window.wait_for(MIDDLE, RED);

    folder.write("scene.ron", cube("lime").replace("cube", "cueb"));
    window.wait_to_say("no model named `cueb`");
    wait_until("the title tells", || window.xdotool("getwindowname %1").contains("1 error"));
    assert_eq!(window.still()[MIDDLE.1 * 800 + MIDDLE.0], RED[..3]);
    folder.write("scene.ron", cube("blue"));
    window.wait_for(MIDDLE, BLUE);
}

#[test]
fn the_users_view_stays_until_the_files_camera_changes() {
    let folder = Folder::new();
    let window = Window::open(folder.write("scene.ron", cube("red")), &["scene.ron"]);
    window.wait_for(MIDDLE, RED);
    window.keys("mousemove 100 75 mousedown 3 mousemove 130 75 mousemove 170 75 mouseup 3");
    window.wait_for((190, 75), RED);
    window.wait_for(MIDDLE, BLACK);

    folder.write("scene.ron", cube("lime"));
    window.wait_for((190, 75), GREEN);
    folder.write("scene.ron", cube("lime").replace("ortho: 2", "ortho: 3"));
    window.wait_for(MIDDLE, GREEN);
}

#[test]
fn the_mouse_and_keys_move_the_camera_and_switch_modes() {
    let folder = Folder::new();
    folder.write("scene.ron", r#"(background: "black", cameras: {"top": (position: (0, 0, 9))}, entities: [(model: "cube", collider: Sphere)])"#);
    let window = Window::open(&folder, &["scene.ron"]);
    wait_until("the cube shows", || window.display.pixel(MIDDLE.0, MIDDLE.1) != [0; 3]);
    let first = window.still();
    let moves = [
        "mousemove 100 75 mousedown 1 mousemove 120 80 mousemove 140 85 mouseup 1",
        "click 4",
        "keydown s sleep 0.3 keyup s",
    ];
    for gesture in moves {
        window.changed_by(|| window.keys(gesture));
        assert!(window.changed_by(|| window.keys("key Home")) == first, "after {gesture}");
    }
    for key in ["key x", "key p", "key n", "key b", "key c"] {
        window.changed_by(|| window.keys(key));
        assert!(window.changed_by(|| window.keys(key)) == first, "after {key}");
    }
    window.xdotool("windowsize %1 600 500");
    wait_until("it fills the larger window", || window.display.pixel(300, 250) != [0; 3]);
}

#[test]
fn keys_pause_step_and_restart_time() {
    let folder = Folder::new();
    let window =
        Window::open(folder.write("scene.ron", cube("red").replace("color", "spin: (yaw: 97), color")), &["scene.ron"]);
    window.wait_for(MIDDLE, RED);
    window.keys("key space key r");
    let at_start = window.still();
    assert_eq!([at_start[40 * 800 + 65], at_start[34 * 800 + 100]], [[255, 0, 0], [0; 3]]);
    assert!(window.xdotool("getwindowname %1").contains("paused"));
    window.changed_by(|| window.keys("key period"));
    assert!(window.changed_by(|| window.keys("key r")) == at_start);
}

#[test]
fn it_goes_idle_once_its_bodies_sleep() {
    let folder = Folder::new();
    let text = cube("red").replace("(model", "(collider: Plane), (position: (0, 0, 1), body: (), model");
    let window = Window::open(folder.write("scene.ron", text), &["scene.ron"]);
    window.wait_for(MIDDLE, RED);
    wait_until("it is idle", || window.is_idle());
}

#[test]
fn its_size_is_in_logical_pixels() {
    let folder = Folder::new();
    let mut command = folder.write("scene.ron", cube("red")).command(&["scene.ron", "--size", "200x150"]);
    command.env("WINIT_X11_SCALE_FACTOR", "2");
    let window = Window::open_with(&folder, command);
    window.wait_for((200, 150), RED);
    assert!(window.xdotool("getwindowgeometry %1").contains("400x300"));
}

#[test]
fn the_demo_opens_from_anywhere_and_closes_on_time() {
    let folder = Folder::new();
    let window = Window::open(&folder, &[]);
    wait_until("the demo shows", || window.display.pixel(MIDDLE.0, MIDDLE.1) != [0; 3]);
    assert_eq!(fs::read_to_string(&window.log).unwrap(), "");

    let mut timed = Window::open(&folder, &[example("wireframes.ron").to_str().unwrap(), "--exit-after", "0.5"]);
    wait_until("it closes", || timed.process.0.try_wait().unwrap().is_some());
    assert!(timed.process.0.wait().unwrap().success());
}

#[test]
fn the_working_directory_may_be_deleted_and_made_again() {
    let folder = Folder::new();
    let mut command = folder.write("in/scene.ron", cube("red")).command(&["scene.ron", "--size", "200x150"]);
    command.current_dir(folder.path("in"));
    let window = Window::open_with(&folder, command);
    window.wait_for(MIDDLE, RED);
    fs::remove_dir_all(folder.path("in")).unwrap();
    folder.write("in/scene.ron", cube("blue"));
    window.wait_for(MIDDLE, BLUE);
}
