//! Parents, paths and motion.

use diorama::Scene;
use diorama::glam::Vec3;

use crate::common::*;

fn scene(entities: &str) -> Scene {
    Scene::from_ron(&format!("(entities: [{entities}])")).unwrap()
}

fn paths(scene: &Scene) -> Vec<String> {
    scene.entities().iter().map(|&id| scene.path(id).unwrap()).collect()
}

/// Where a turned entity takes its own point (1, 0, 0) or (0, 1, 0), at some time.
fn turned(fields: &str, point: Vec3, time: f64) -> Vec3 {
    let mut scene = scene(&format!("({fields})"));
    scene.set_time(time).unwrap();
    scene.matrix(scene.entities()[0]).unwrap().transform_point3(point)
}

#[test]
fn a_matrix_is_parent_translate_yaw_pitch_roll_scale() {
    assert_near(turned("orientation: (90, 0, 90)", Vec3::Y, 0.0), Vec3::Z, 1e-6);
    assert_near(turned("orientation: (0, 90, 90)", Vec3::X, 0.0), Vec3::NEG_Z, 1e-6);
    assert_near(
        turned("orientation: (yaw: 90), scale: (2, 1, 1), position: (5, 0, 0)", Vec3::X, 0.0),
        (5.0, 2.0, 0.0),
        1e-6,
    );
    assert_near(turned("orientation: (axis: (2, 2, 2), angle: 120)", Vec3::X, 0.0), Vec3::Y, 1e-6);

    let nested = scene(
        r#"(position: (0, 0, 1), orientation: (yaw: 90), scale: -2, children: [(name: "a", position: (1, 0, 0))])"#,
    );
    assert_near(place_of(&nested, "a"), (0.0, -2.0, 1.0), 1e-6);
}

#[test]
fn rates_turn_about_own_axes_and_an_axis_about_the_parents() {
    assert_near(turned("orientation: (roll: 90), spin: (yaw: 45)", Vec3::X, 2.0), Vec3::Z, 1e-6);
    assert_near(turned("orientation: (roll: 90), spin: (axis: (0, 0, 1), speed: 45)", Vec3::X, 2.0), Vec3::Y, 1e-6);
    // A year on, a quarter of a second is still a quarter of a second.
    assert_near(turned("spin: (0, 0, 360)", Vec3::X, 31_536_000.25), Vec3::Y, 1e-5);
}

#[test]
fn paths_come_from_names_then_models() {
    let folder = Folder::new();
    let scene = folder.write("kit/chair.obj", SQUARE).scene(
        r#"(entities: [(model: "cube"), (name: "cube"), (model: "cube"), (children: [(model: "kit/chair.obj"), ()]), (model: "cone", parent: "cube#2")])"#,
    );
    assert_eq!(paths(&scene), ["cube#2", "cube", "cube#3", "entity", "entity/chair", "entity/entity", "cube#2/cone"]);
}

#[test]
fn references_look_among_siblings_then_outward_then_anywhere() {
    let scene = scene(
        r#"(name: "w", parent: "deep/far"),
        (name: "top"),
        (name: "a", children: [(name: "top"), (name: "x", parent: "top"), (name: "deep")]),
        (name: "b", children: [(name: "y", parent: "top"), (name: "z", parent: "deep")]),
        (name: "far", parent: "a/deep")"#,
    );
    let found = ["w", "x", "y", "z"].map(|name| scene.path(scene.find(name).unwrap()).unwrap());
    assert_eq!(found, ["a/deep/far/w", "a/top/x", "top/y", "a/deep/z"]);

    let ambiguous = r#"(entities: [(children: [(name: "leg")]), (children: [(name: "leg")]), (parent: "leg")])"#;
    let error = Scene::from_ron(ambiguous).err().unwrap();
    assert!(error.diagnostics[0].message.contains("more than one") && error.diagnostics[0].related.len() == 2);
}

#[test]
fn hiding_a_parent_hides_its_children_and_their_lights() {
    let picture = Picture::from_above(
        r#"(light: Sun(intensity: 0)), (light: Ambient(intensity: 0)), (model: "plane", scale: 2),
        (visible: false, children: [(model: "cube", material: (unlit: true)), (position: (0, 0, 2), light: Point)])"#,
    );
    assert_eq!(picture.at(0.0, 0.0), BLACK);
}

#[test]
fn deep_hierarchies_load() {
    let nested = "(position: (0, 0, 1), children: [".repeat(140) + "(name: \"tip\")" + &"])".repeat(140);
    assert_near(place_of(&scene(&nested), "tip"), (0.0, 0.0, 140.0), 0.0);
    let chain: String =
        (1..20_000).map(|i| format!("(name: \"n{i}\", parent: \"n{}\", position: (1, 0, 0)),", i - 1)).collect();
    assert_near(place_of(&scene(&format!("{chain} (name: \"n0\")")), "n19999"), (19_999.0, 0.0, 0.0), 0.0);

    let error = Scene::from_ron(&"(children: [".repeat(100_000)).err().unwrap();
    assert!(error.diagnostics[0].message.contains("too deeply"), "{error}");
}

#[test]
fn mirrored_and_stretched_things_are_lit_as_their_shape_says() {
    let lit = |scale: &str| {
        let sun = "(light: Sun(direction: (0, 0, -1), intensity: 0.5, shadows: false)), (light: Ambient(intensity: 0))";
        Picture::from_above(&format!(r#"{sun}, (model: "sphere", material: (roughness: 1), scale: {scale})"#))
    };
    for scale in ["2", "-2", "(-2, 2, 2)", "(2, 2, -2)"] {
        lit(scale).assert_light((0.6, 0.0), 0.5 * 0.8, 0.02);
    }
    // On an ellipsoid four times as tall, the normal at x = 0.6 is (0.6, 0, 0.8 / 4), made unit.
    lit("(2, 2, 8)").assert_light((0.6, 0.0), 0.5 * 0.316, 0.02);
}
