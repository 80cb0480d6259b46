//! `on`, `beside`, `look_at` and terrain, and the checks of a layout.

use diorama::glam::Vec3;
use diorama::{Bounds, Scene};

use crate::common::*;

const TABLE: &str =
    r#"(name: "table", model: "cube", position: (3, 1, 0.5), scale: (2, 1, 1), orientation: (yaw: 90)),"#;

fn bounds(scene: &Scene, path: &str) -> Bounds {
    scene.bounds(scene.find(path).unwrap()).unwrap()
}

/// The middle of its underside.
fn foot(scene: &Scene, path: &str) -> Vec3 {
    bounds(scene, path).center().with_z(bounds(scene, path).min.z)
}

fn facing(scene: &Scene, path: &str) -> Vec3 {
    scene.matrix(scene.find(path).unwrap()).unwrap().x_axis.normalize().into()
}

#[test]
fn on_rests_a_footprint_over_the_middle_in_any_order() {
    let corner = r#"models: {"corner": (vertices: [(5, 5, 5), (6, 5, 5), (5, 6, 5), (5, 5, 6)], faces: [[0, 2, 1]], edges: [(0, 3)])},"#;
    let scene = scene_of(
        corner,
        &format!(
            r#"(name: "top", model: "corner", on: "lamp"),
        (name: "lamp", model: "cube", scale: 0.2, orientation: (roll: 45), position: (0.5, 0, 0.1), on: "table"), {TABLE}"#
        ),
    );
    assert_near(foot(&scene, "lamp"), (3.0, 1.5, 1.1), 1e-5);
    assert_near(foot(&scene, "top"), (3.0, 1.5, 1.1 + 0.08f32.sqrt()), 1e-5);
}

#[test]
fn levels_count_from_the_bottom_and_leave_out_what_is_placed_on_the_target() {
    let case = r#"(name: "case", position: (z: 1), children: [(model: "cube", scale: (1, 1, 0.1), repeat: Line(count: 3, step: (z: 0.5))),
        (name: "own", model: "cube", scale: 0.1, on: "case"), (model: "cube", position: (z: 3), visible: false)])"#;
    let scene = scene_of(
        "",
        &format!(
            r#"{case}, (name: "book", model: "cube", scale: 0.1, on: (of: "case", level: "i + 1"), repeat: Line(count: 3, step: 0)),
        (name: "vase", model: "cone", on: "case")"#
        ),
    );
    for (path, height) in [("book[0]", 1.05), ("book[1]", 1.55), ("book[2]", 2.05), ("vase", 2.05), ("own", 2.05)] {
        assert_near(foot(&scene, path), (0.0, 0.0, height), 1e-5);
    }
}

#[test]
fn beside_goes_by_the_target_s_own_axes() {
    for (side, place) in [
        ("Front", (3.0, 2.35, 0.0)),
        ("Back", (3.0, -0.35, 0.0)),
        ("Left", (2.15, 1.0, 0.0)),
        ("Right", (3.85, 1.0, 0.0)),
    ] {
        let scene = scene_of(
            "",
            &format!(
                r#"{TABLE} (name: "e", model: "cube", scale: 0.5, beside: (of: "table", side: {side}, gap: 0.1), look_at: "table")"#
            ),
        );
        assert_near(foot(&scene, "e"), place, 1e-5);
        assert_near(facing(&scene, "e"), (Vec3::new(3.0, 1.0, 0.0) - Vec3::from(place)).normalize(), 1e-5);
    }
    let scene = scene_of(
        "",
        &format!(
            r#"{TABLE} (name: "e", model: "cube", beside: "table", on: "floor"), (name: "floor", model: "plane", scale: 20, position: (z: -2))"#
        ),
    );
    assert_near(foot(&scene, "e"), (4.0, 1.0, -2.0), 1e-5);
}

#[test]
fn look_at_keeps_things_upright_and_aims_lights_fully() {
    let scene = scene_of(
        "",
        r#"(name: "a", model: "cube", look_at: "b", orientation: (yaw: 90)), (name: "b", model: "cube", position: (0, 5, 5), look_at: "a"),
        (name: "spot", position: (z: 1), light: Spot, look_at: (1, 0, 0))"#,
    );
    assert_near(facing(&scene, "a"), Vec3::NEG_X, 1e-5);
    assert_near(facing(&scene, "b"), Vec3::NEG_Y, 1e-5);
    assert_near(
        facing(&scene_of("", r#"(name: "mirrored", scale: (-1, 1, 1), look_at: (0, 5, 0))"#), "mirrored"),
        Vec3::Y,
        1e-5,
    );
    assert_near(facing(&scene, "spot"), Vec3::new(1.0, 0.0, -1.0).normalize(), 1e-5);
    let picture = Picture::from_above(
        r#"(light: Sun(intensity: 0)), (light: Ambient(intensity: 0)), (model: "plane", scale: 2),
        (position: (-0.6, 0, 1), light: Spot(angle: 20, intensity: 3), look_at: (0.5, 0, 0))"#,
    );
    assert!(picture.light(0.5, 0.0) > 0.3 && picture.light(-0.6, 0.0) < 0.01);
}

#[test]
fn relations_cross_frames_and_hold_for_each_copy() {
    let head = r#"prefabs: {"set": (children: [(name: "top", model: "cube", scale: (1, 1, "1 + i")), (name: "cup", model: "cube", scale: 0.1, on: "top")])},"#;
    let scene = scene_of(
        head,
        r#"(prefab: "set", scale: 2, repeat: Line(count: 2, step: 5), on: "tiles"),
        (name: "tiles", model: "cube", position: (z: 7), repeat: Grid(count: (21, 3))),
        (position: (9, 9, 9), orientation: (yaw: 30), scale: 3, children: [(name: "far", model: "cube", on: "set[1]/cup")])"#,
    );
    assert_near(foot(&scene, "set[0]/cup"), (10.0, 1.0, 9.5), 1e-4);
    assert_near(foot(&scene, "far"), (15.0, 1.0, 11.7), 1e-4);
}

#[test]
fn a_long_stack_needs_no_order() {
    let boxes = (1..5000).rev().map(|level| format!(r#"(name: "b{level}", model: "cube", on: "b{}"),"#, level - 1));
    let scene = scene_of("", &format!(r#"{} (name: "b0", model: "cube")"#, boxes.collect::<String>()));
    assert_eq!(place_of(&scene, "b4999").z, 4999.0);
}

#[test]
fn the_lamp_follows_a_table_that_is_exported_again() {
    let folder = Folder::new();
    let mut scene = folder
        .write("table.obj", SQUARE)
        .scene(r#"(entities: [(model: "table.obj"), (name: "lamp", model: "cube", position: (x: "t"), on: "table")])"#);
    folder.write("table.obj", SQUARE.replace(" 0 ", " 2 "));
    scene.reload().unwrap();
    scene.set_time(3.0).unwrap();
    assert_near(foot(&scene, "lamp"), (3.0, 0.0, 2.0), 1e-5);
}

#[test]
fn a_scatter_on_terrain_follows_the_ground() {
    let scene = scene_of(
        r#"vars: {"k": 0.1}, models: {"land": (size: (40, 20), cells: (200, 10), z: "k * x * x + y")},"#,
        r#"(model: "land"), (name: "e", model: "cone", scale: "random(1, 2)", orientation: (yaw: "random(0, 90)"), repeat: Scatter(count: 200, area: (40, 20)), on: "land")"#,
    );
    assert_eq!(
        bounds(&scene, "land"),
        Bounds { min: Vec3::new(-20.0, -10.0, -10.0), max: Vec3::new(20.0, 10.0, 50.0) }
    );
    for at in (0..200).map(|copy| foot(&scene, &format!("e[{copy}]"))) {
        assert!((at.z - (0.1 * at.x * at.x + at.y)).abs() < 0.01, "{at}");
    }
}

fn layout(entities: &str) -> Vec<String> {
    let folder = Folder::new();
    folder.write("scene.ron", format!(r#"(entities: [(name: "floor", model: "plane", scale: 30), {entities}])"#));
    let report = folder.json(&["check", "--layout", "scene.ron"]);
    report["diagnostics"].as_array().unwrap().iter().map(|row| row["message"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn the_layout_check_finds_each_kind_once() {
    let sound = r#"(name: "a", model: "cube", position: (z: 0.5)), (name: "b", model: "cone", position: (3, 0, 0.5)),"#;
    let cases = [
        (r#"(name: "e", model: "cube", position: (z: 1.8))"#, "`e` floats 30 cm above `a`"),
        (
            r#"(name: "e", model: "sphere", position: (y: 5, z: 2), repeat: Line(count: 2, step: 3))"#,
            "`e[0]` floats 1.5 m above `floor`",
        ),
        (r#"(name: "e", model: "cube", position: (y: 5, z: 0.3))"#, "`e` sinks 20 cm into `floor`"),
        (r#"(name: "e", model: "cube", position: (x: 0.43, z: 0.5))"#, "`e` sinks, with 57% of its bulk, into `a`"),
        (r#"(name: "e", model: "cube", position: (y: 5, z: -2))"#, "`e` is under `floor`"),
        (
            r#"(name: "e", model: "cube", position: (y: 5, z: 0.5)), (name: "wall", model: "cube", position: (y: 5, z: 1), scale: (0.1, 3, 2))"#,
            "`e` passes through `wall`",
        ),
        (r#"(name: "e", model: "cone", position: (3, 0, 0.5), color: "red")"#, "`e` is an exact duplicate of `b`"),
        (
            r#"(name: "e", model: "cube", scale: 100, position: (200, 0, 50))"#,
            "`e` is 100 m across, 100 times the size of its neighbours",
        ),
        (
            r#"(name: "e", model: "cube", scale: 0.01, on: "a")"#,
            "`e` is 1 cm across, 100 times smaller than its neighbours",
        ),
    ];
    for (entity, message) in cases {
        assert_eq!(layout(&format!("{sound} {entity}")), [message]);
    }
}

#[test]
fn the_layout_check_leaves_sound_scenes_alone() {
    let room = r#"(name: "table", children: [(model: "cube", position: (z: 0.75), scale: (2, 1, 0.1)),
            (model: "cylinder", position: (-0.9, -0.4, 0.39), scale: (0.1, 0.1, 0.78), repeat: Grid(count: (2, 2), step: (1.8, 0.8)))]),
        (name: "stool", model: "cylinder", position: (z: 0.2), scale: 0.4),
        (name: "wall", model: "cube", position: (4, 0, 1.5), scale: (0.2, 8, 3)), (model: "cube", position: (0, 4, 1.5), scale: (8.2, 0.2, 3)),
        (name: "door", model: "cube", position: (4, 2, 1), scale: (0.24, 0.9, 2)),
        (name: "picture", model: "cube", position: (3.88, 0, 2), scale: (0.04, 1, 0.7)),
        (model: "sphere", position: (z: 2.5), light: Point), (model: "sphere", position: (2, 2, 3), body: ())"#;
    assert_eq!(layout(room), [""; 0]);
    for name in ["crates", "dungeon", "forest", "building", "physics", "checkers"] {
        let report = Folder::new().json(&["check", "--layout", example(&format!("{name}.ron")).to_str().unwrap()]);
        assert_eq!(report["diagnostics"], serde_json::json!([]), "{name}");
    }
}

#[test]
fn a_plane_on_a_plane_shows_whole_at_any_scale() {
    for size in [0.01, 1.0, 500.0] {
        let plane = |name: &str, fields: &str| {
            format!(r#"(name: "{name}", model: "plane", material: (unlit: true), color: "{name}", {fields}),"#)
        };
        // The higher is written first, and turned, so that neither order nor equal vertices can decide.
        let planes = [
            plane("red", r#"scale: 3, orientation: (yaw: 17), on: "blue""#),
            plane("blue", r#"scale: 7, orientation: (yaw: 31), on: "lime""#),
            plane("lime", "scale: 40"),
        ];
        let camera =
            format!("camera: (position: ({size}, -{}, {}), look_at: (0, 0, 0), fov: 5),", 9.0 * size, 4.0 * size);
        let mut scene = scene_of(&camera, &format!("(scale: {size}, children: [{}])", planes.concat()));
        assert!(Picture::of(&mut scene).0.pixels().all(|pixel| pixel.0 == RED), "at a scale of {size}");
        assert_eq!(place_of(&scene, "red").z, 0.0);
    }
}

#[test]
fn a_scatter_avoids_each_model_of_a_group_and_not_the_room_between() {
    let roads =
        r#"(name: "roads", children: [(model: "cube", scale: (20, 2, 0.1)), (model: "cube", scale: (2, 20, 0.1))])"#;
    let scene =
        scene_of("", &format!(r#"{roads}, (model: "cone", repeat: Scatter(count: 200, area: 18, avoid: ["roads"]))"#));
    let places = Vec::from_iter((0..200).map(|copy| place_of(&scene, &format!("cone[{copy}]"))));
    assert!(places.iter().all(|place| place.x.abs() > 1.0 && place.y.abs() > 1.0));
}
