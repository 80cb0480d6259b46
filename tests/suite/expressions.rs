//! Vars, expressions, picks and time.

use diorama::{Color, Light, Scene};

use crate::common::*;

fn value(expression: &str) -> f32 {
    let scene = scene_of(
        r#"vars: {"b": "a * 2", "a": 1.5, "sine_wave": true},"#,
        &format!(r#"(name: "e", position: (x: "{expression}"))"#),
    );
    place_of(&scene, "e").x
}

#[test]
fn operators_and_functions_give_what_the_manual_says() {
    let table = [
        ("1 + 2 * 3", 7.0),
        ("1 / 2", 0.5),
        ("-2 ^ 2", -4.0),
        ("2 ^ 3 ^ 2", 512.0),
        ("2 ^ -1", 0.5),
        ("8 - 3 - 2", 3.0),
        ("-1 % 3", 2.0),
        ("7 % -3", 1.0),
        (" b+.5e1 ", 8.0),
        ("sine_wave", 1.0),
        ("2 * -a", -3.0),
        ("1 < 2 && !(2 <= 1) || 0", 1.0),
        ("if(a == 1.5, 4, 1 / 0)", 4.0),
        ("floor(-0.5) + ceil(0.1) + round(2.5)", 3.0),
        ("abs(-2) * sqrt(9)", 6.0),
        ("min(3, 1, 2) + max(1, 5)", 6.0),
        ("clamp(7, 0, 2) + mix(10, 20, 0.25)", 14.5),
        ("sin(30) + cos(180) + tan(45)", 0.5),
        ("asin(1) + acos(0) + atan(1) + atan2(1, -1)", 360.0),
        ("exp(0) + 2 * pi", 7.283_185),
    ];
    for (expression, expected) in table {
        assert!((value(expression) - expected).abs() < 1e-5, "{expression} is {}", value(expression));
    }
    assert_eq!(value(&format!("{}1", "-".repeat(998))), 1.0);
}

/// Saved scenes depend on these, so they may never change.
#[test]
fn random_and_noise_are_fixed_for_good() {
    let scatter = scene_of("", r#"(name: "e", repeat: Scatter(count: 2, area: 10, seed: 3))"#);
    let fixed = (
        value("random(0, 1)"),
        value("random(0, 1) - random(0, 1)"),
        value("noise(0.3, 1.7)"),
        place_of(&scatter, "e[1]"),
    );
    insta::assert_compact_debug_snapshot!(fixed);
}

#[test]
fn random_depends_on_the_path_and_the_place_alone() {
    let rock = r#"(name: "rock", position: ("random(0, 9)", "random(0, 9)", 0), repeat: Line(count: 200, step: 0))"#;
    let [alone, among] = [rock.to_owned(), format!("(model: \"cube\"), // A note.\n{}", rock.replace("200", "300"))]
        .map(|text| scene_of("", &text));
    let places: Vec<_> = (0..200).map(|copy| place_of(&alone, &format!("rock[{copy}]"))).collect();
    assert!(
        (0..200)
            .all(|copy| places[copy] == place_of(&among, &format!("rock[{copy}]")) && places[copy].x != places[copy].y)
    );
    assert_near(places.iter().sum::<diorama::glam::Vec3>() / 200.0, (4.5, 4.5, 0.0), 0.5);
    let respelled = scene_of("", &rock.replace(r#"("random(0, 9)", "random(0, 9)", 0)"#, r#"(y: "random(0, 9)")"#));
    assert_eq!(place_of(&respelled, "rock[7]").y, places[7].y);
}

#[test]
fn every_kind_of_number_takes_an_expression() {
    let head = r#"vars: {"two": 2}, window: (size: ("100 * two", "0.3 * 10")), background: (0, "two", 0), physics: (gravity: (z: "-two")),
        camera: (fov: "10 * two"), models: {"m": (path: "cube", height: "two")},"#;
    let entity = r#"(name: "e", model: "m", spin: (yaw: "two"), body: (mass: "two"), light: Point(range: "two"),
        orientation: (axis: (0, 0, "two"), angle: "45 * two"), repeat: Line(count: "two + 0.5", step: "two"))"#;
    let scene = scene_of(head, entity);
    let (settings, second) = (scene.settings(), scene.find("e[1]").unwrap());
    assert_eq!(
        (settings.window.size, settings.background, settings.physics.gravity.z, settings.camera.fov),
        ([200, 3], Some(Color::rgb(0.0, 1.0, 0.0)), -2.0, Some(20.0))
    );
    assert_eq!((scene.entities().len(), scene.entity(second).unwrap().body.unwrap().mass), (2, 2.0));
    assert_near(scene.bounds(second).unwrap().max, (3.0, 1.0, 1.0), 1e-5);
    assert_near(scene.matrix(second).unwrap().x_axis.into(), (0.0, 1.0, 0.0), 1e-5);
}

#[test]
fn with_wins_over_set_and_set_over_the_file_and_that_over_includes() {
    let folder = Folder::new();
    folder.write("kit.ron", r#"(vars: {"x": 1, "y": 1, "z": 1, "twice": "2 * x"}, prefabs: {"p": (model: "cube", position: ("twice", "y", "z"))})"#);
    folder.write("scene.ron", r#"(include: ["kit.ron"], vars: {"x": 2, "y": 2}, entities: [(prefab: "p"), (prefab: "p", with: {"x": "x + 1"})])"#);
    let report = folder.json(&["inspect", "scene.ron", "--set", "x=2*y"]);
    assert_eq!([0, 1].map(|row| numbers(&report["entities"][row]["position"])), [[8.0, 2.0, 1.0], [10.0, 2.0, 1.0]]);
    let unknown = folder.run(&["check", "scene.ron", "--set", "twcie=1"]);
    assert!(unknown.status.code() == Some(1) && stderr(&unknown).contains("did you mean `twice`?"));
    assert_eq!(folder.run(&["check", "scene.ron", "--set", "x"]).status.code(), Some(2));
}

#[test]
fn picks_wrap_and_without_by_are_random() {
    let head = r#"prefabs: {"a": (model: "cone"), "b": (model: "torus")}, materials: {"m": ()},"#;
    let scene = scene_of(
        head,
        r#"(name: "e", prefab: (pick: ["a", "b"], by: "i - 1.5"), color: (pick: ["red", (0, 0, "i / 4"), "lime"], by: "i"),
        repeat: Line(count: 5)), (name: "r", model: (pick: ["cube", "sphere"]), material: (pick: ["m", (roughness: "i / n")]), repeat: Line(count: 40))"#,
    );
    let entity = |path: &str| scene.entity(scene.find(path).unwrap()).unwrap();
    assert_eq!([0, 1, 2].map(|copy| entity(&format!("e[{copy}]")).model.unwrap()), ["cone", "torus", "cone"]);
    assert_eq!(
        [3, 4].map(|copy| entity(&format!("e[{copy}]")).color.unwrap()),
        [Color::rgb(1.0, 0.0, 0.0), Color::rgb(0.0, 0.0, 1.0)]
    );
    assert!((10..30).contains(&(0..40).filter(|copy| entity(&format!("r[{copy}]")).model.unwrap() == "cube").count()));
}

#[test]
fn time_reaches_poses_colours_visibility_and_lights() {
    let entity = r#"(name: "e", model: "cube", position: (z: "rise"), orientation: (yaw: "45 * t"), scale: "1 + t", color: ("t / 4", 0, 0),
        visible: "t < 3", light: Point(intensity: "1 - t"), repeat: Line(count: 2, step: 5))"#;
    let mut scene = scene_of(r#"vars: {"rise": "t * t"},"#, entity);
    let id = scene.find("e[1]").unwrap();
    scene.set_time(2.0).unwrap();
    assert_near(scene.matrix(id).unwrap().transform_point3((1.0, 0.0, 0.0).into()), (5.0, 3.0, 4.0), 1e-5);
    let now = scene.entity(id).unwrap();
    assert!(
        now.color == Some(Color::rgb(0.5, 0.0, 0.0))
            && matches!(now.light, Some(Light::Point(point)) if point.intensity == 0.0)
    );
    assert!(scene.is_drawable(id));
    // What code sets stays set, and the rest goes on.
    scene.set_position(id, (9.0, 0.0, 0.0)).unwrap();
    scene.set_time(3.0).unwrap();
    assert!(!scene.is_drawable(id) && scene.position(id).unwrap().to_array() == [9.0, 0.0, 0.0]);
}

#[test]
fn a_vertex_of_a_cube_moves_in_time() {
    let cube = r#"(vertices: [(0, 0, 0), (0.4, 0, 0), (0.4, 0.4, 0), (0, 0.4, 0), (0, 0, 0.4), (0.4, 0, 0.4), ("0.4 + t", "0.4 + t", 0.4), (0, 0.4, 0.4)],
        faces: [[3, 2, 1, 0], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]])"#;
    let mut scene = scene_of(
        &format!(r#"{FROM_ABOVE} models: {{"m": {cube}}},"#),
        &format!(r#"{EVEN_LIGHT} (model: "m", color: "lime")"#),
    );
    for (time, color) in [(0.0, BLACK), (0.5, GREEN), (0.1, BLACK)] {
        scene.set_time(time).unwrap();
        Picture::of(&mut scene).assert_color((0.7, 0.7), color);
        assert_near(
            scene.bounds(scene.find("m").unwrap()).unwrap().max,
            (0.4 + time as f32, 0.4 + time as f32, 0.4),
            1e-6,
        );
    }
    assert_eq!(scene.work().gpu_copies, 1);
}

#[test]
fn the_camera_moves_in_time() {
    let camera = r#"background: "black", camera: (position: ("t", 0, 10), look_at: ("t", 0, 0), ortho: 2),"#;
    let mut scene = scene_of(camera, r#"(model: "cube", position: (x: 3), material: (unlit: true))"#);
    Picture::of(&mut scene).assert_color((0.0, 0.0), BLACK);
    scene.set_time(3.0).unwrap();
    Picture::of(&mut scene).assert_color((0.0, 0.0), WHITE);
}

#[test]
fn a_collider_that_time_moves_pushes_a_body() {
    let mut scene = scene_of(
        "",
        r#"(model: "cube", scale: (4, 4, 1), position: (z: "t - 0.5"), collider: Box), (name: "ball", model: "sphere", position: (z: 0.5), body: ())"#,
    );
    scene.set_time(2.0).unwrap();
    assert_near(place_of(&scene, "ball"), (0.0, 0.0, 2.5), 0.05);
}

#[test]
fn what_is_too_large_is_refused_before_it_is_made() {
    let doubling =
        (0..40).map(|level| format!(r#""p{}": (children: [(prefab: "p{level}"), (prefab: "p{level}")]),"#, level + 1));
    let vars = (0..60).map(|level| format!(r#""v{}": "v{level} + v{level}","#, level + 1));
    let cases = [
        (
            format!(r#"(prefabs: {{"p0": (), {}}}, entities: [(prefab: "p40")])"#, doubling.collect::<String>()),
            "10 million",
        ),
        ("(entities: [(repeat: Grid(count: (100000, 100000, 100000)))])".into(), "10 million"),
        (
            format!("(entities: [{}{}])", "(repeat: Line(count: 1000), children: [".repeat(4), "])".repeat(4)),
            "10 million",
        ),
        (
            format!(r#"(vars: {{"v0": "t", {}}}, entities: [(scale: "v60")])"#, vars.collect::<String>()),
            "parts that use `t`",
        ),
        (format!(r#"(entities: [(scale: "{}1{}")])"#, "(".repeat(65), ")".repeat(65)), "too large"),
        ("(entities: [(repeat: Scatter(count: 5000000, area: 10, spacing: 1))])".into(), "copies fit"),
    ];
    for (text, message) in cases {
        assert!(Scene::from_ron(&text).err().unwrap().to_string().contains(message), "{text}");
    }
}

#[test]
fn a_whole_number_may_be_in_any_of_ron_s_bases() {
    let entity = r#"(name: "0x10", model: "cube", position: (0x10, -0b11, "k"), scale: 0o2, material: (roughness: 0x1), repeat: Line(count: 0x2))"#;
    assert_near(place_of(&scene_of(r#"vars: {"k": 0xF_f},"#, entity), "0x10[1]"), (17.0, -3.0, 255.0), 0.0);
}

#[test]
fn an_angle_in_radians_gets_a_warning() {
    let warnings = |fields: &str| {
        let head = r#"vars: {"turn": "2 * pi", "unit": "turn / pi"},"#;
        let scene = scene_of(head, &format!(r#"(model: "cube", scale: "unit", {fields})"#));
        scene.warnings().iter().filter(|warning| warning.message.contains("radians")).count()
    };
    for expression in ["cos(2 * pi * t)", "sin(t * 6.283 + 1)", "3 * sin(turn * t)"] {
        assert_eq!(warnings(&format!(r#"position: (x: "{expression}")"#)), 1, "{expression}");
    }
    assert_eq!(warnings(r#"orientation: (yaw: "pi / 2")"#), 1);
    for expression in ["2 * pi * sin(t)", "sin(t * 180 / pi)", "sin(t / pi)", "cos(pi * t / 4 * 180 / pi)"] {
        assert_eq!(warnings(&format!(r#"position: (x: "{expression}")"#)), 0, "{expression}");
    }
}
