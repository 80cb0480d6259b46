//! Contacts and motion against values worked out by hand.

use diorama::glam::Vec3;
use diorama::{Contact, Scene};

use crate::common::*;

fn at(time: f64, entities: &str) -> Scene {
    let mut scene = Scene::from_ron(&format!("(entities: [{entities}])")).unwrap();
    scene.set_time(time).unwrap();
    scene
}

/// The one contact between two colliders, if they have it.
fn contact(entities: &str) -> Option<Contact> {
    let contacts = at(0.0, entities).contacts();
    assert!(contacts.len() <= 1);
    contacts.first().copied()
}

#[track_caller]
fn assert_overlap(entities: &str, depth: f32, normal: Vec3) {
    let contact = contact(entities).unwrap();
    assert!((contact.depth - depth).abs() < 1e-3, "{contact:?}");
    assert_near(contact.normal, normal, 1e-3);
}

#[test]
fn sphere_against_sphere() {
    let pair = |radius: f32| {
        format!("(collider: Sphere(radius: 2)), (position: (3, 4, 0), collider: Sphere(radius: {radius}))")
    };
    assert_overlap(&pair(3.5), 0.5, Vec3::new(0.6, 0.8, 0.0));
    assert_eq!(contact(&pair(2.99)), None);
}

#[test]
fn box_against_box() {
    let pair = |kind: &str| {
        format!(
            "(collider: Box(half_extents: (1, 1, 1))), (position: (2.2, 0, 0), orientation: (yaw: 45), collider: {kind}(half_extents: (1, 1, 1)))"
        )
    };
    // Turned, its corner reaches √2 from its centre.
    assert_overlap(&pair("Box"), 1.0 + 2f32.sqrt() - 2.2, Vec3::X);
    assert_eq!(contact(&pair("Aabb")), None);
}

#[test]
fn sphere_against_plane() {
    let pair = |z: f32| {
        format!("(collider: Plane(normal: (0, 3, 4))), (position: (100, 0, {z}), collider: Sphere(radius: 1))")
    };
    assert_overlap(&pair(1.0), 0.2, Vec3::new(0.0, 0.6, 0.8));
    assert_eq!(contact(&pair(1.26)), None);
}

#[test]
fn colliders_follow_scale_and_parents_and_fit_models() {
    let over_plane = |fields: &str| format!("(collider: Plane), (position: (z: 1), scale: 2, children: [({fields})])");
    assert_overlap(&over_plane("scale: 3, collider: Sphere(radius: 0.25)"), 0.5, Vec3::Z);
    assert_overlap(&over_plane(r#"model: "sphere", scale: (5, 5, 1.5), collider: Sphere"#), 0.5, Vec3::Z);
    for collider in ["Box", "Aabb", "Hull", "Mesh"] {
        assert_overlap(
            &over_plane(&format!(r#"model: "cone", scale: (1, 1, -1.5), collider: {collider}"#)),
            0.5,
            Vec3::Z,
        );
    }
}

#[test]
fn a_thrown_body_follows_a_parabola_and_carries_its_children() {
    let scene = at(
        1.0,
        r#"(name: "ball", model: "sphere", position: (z: 10), body: (velocity: (2, 0, 3)), children: [(name: "tag", position: (y: 1))])"#,
    );
    assert_near(place_of(&scene, "ball"), (2.0, 0.0, 13.0 - 9.81 / 2.0), 0.02);
    assert_near(place_of(&scene, "tag") - place_of(&scene, "ball"), Vec3::Y, 1e-5);

    let mut moon =
        Scene::from_ron(r#"(physics: (gravity: (0, 2, 0)), entities: [(model: "cube", body: ())])"#).unwrap();
    moon.set_time(2.0).unwrap();
    assert_near(place_of(&moon, "cube"), (0.0, 4.0, 0.0), 0.02);
}

#[test]
fn a_bounce_reaches_restitution_squared_of_the_drop() {
    let mut scene = at(1.1, r#"(collider: Plane), (model: "sphere", position: (z: 5.5), body: (restitution: 0.6))"#);
    let height = |step: u32| {
        scene.set_time(1.1 + f64::from(step) / 100.0).unwrap();
        place_of(&scene, "sphere").z - 0.5
    };
    let peak = (0..100).map(height).fold(0.0, f32::max);
    assert!((peak - 5.0 * 0.36).abs() < 0.08, "{peak}");
}

#[test]
fn friction_stops_a_slide_after_v_squared_over_two_mu_g() {
    let scene = at(
        3.0,
        r#"(collider: Plane), (model: "cube", position: (z: 0.5), body: (velocity: (4, 0, 0), friction: 0.3))"#,
    );
    assert_near(place_of(&scene, "cube"), (16.0 / (2.0 * 0.3 * 9.81), 0.0, 0.5), 0.06);
}

#[test]
fn momentum_is_shared_by_mass() {
    let balls = r#"(name: "a", model: "sphere", body: (mass: 3, velocity: (4, 0, 0), restitution: 1)), (name: "b", model: "sphere", position: (x: 3), body: ())"#;
    let [early, late] = [1.0, 2.0].map(|time| at(time, balls));
    let speeds = ["a", "b"].map(|name| place_of(&late, name).x - place_of(&early, name).x);
    assert!((speeds[0] - 2.0).abs() < 0.05 && (speeds[1] - 6.0).abs() < 0.1, "{speeds:?}");
}

#[test]
fn every_kind_of_body_comes_to_rest_on_every_kind_of_ground() {
    for ground in ["Plane", "Box", "Hull", "Mesh"] {
        for (body, size) in [
            (r#"model: "cube""#, 1.0),
            (r#"model: "sphere""#, 0.02),
            (r#"model: "cylinder""#, 1.0),
            (r#"children: [(model: "cube")]"#, 1.0),
        ] {
            let mut scene = at(
                4.0,
                &format!(
                    r#"(model: "plane", scale: 9, collider: {ground}), (name: "it", {body}, scale: {size}, position: (0.3, 0.1, 3), body: ())"#
                ),
            );
            let height = place_of(&scene, "it").z;
            assert!((height / size - 0.5).abs() < 0.03 && scene.contacts().len() == 1, "{body} on {ground}: {height}");
        }
    }
}

#[test]
fn coins_and_pencils_stay_on_the_floor() {
    for ground in ["Plane", "Box", "Mesh"] {
        for scale in ["(0.025, 0.025, 0.002)", "(0.008, 0.008, 0.18)"] {
            let fields = r#"position: (z: 1), orientation: ("random(0, 360)", "random(0, 360)", 0), repeat: Ring(count: 12, radius: 2)"#;
            let bodies = format!(r#"(model: "cylinder", scale: {scale}, {fields}, body: ())"#);
            let scene = at(3.0, &format!(r#"(model: "plane", scale: 90, collider: {ground}), {bodies}"#));
            let lowest = scene.entities().iter().map(|&id| scene.bounds(id).unwrap().min.z).fold(0.0, f32::min);
            assert!(lowest > -0.003, "{scale} on {ground}: {lowest}");
        }
    }
}

#[test]
fn a_hull_slides_over_the_inner_edges_of_a_mesh() {
    let slider = r#"(model: "cylinder", position: (-4, 0.1, 0.5), body: (velocity: (4, 0, 0), friction: 0))"#;
    let scene = at(2.0, &format!(r#"(model: "plane", scale: 20, collider: Mesh), {slider}"#));
    assert_near(place_of(&scene, "cylinder"), (4.0, 0.1, 0.5), 0.03);
}

#[test]
fn an_aabb_body_never_turns() {
    let scene =
        at(2.0, r#"(collider: Plane(normal: (1, 0, 2))), (model: "cube", position: (z: 2), collider: Aabb, body: ())"#);
    assert_near(scene.matrix(scene.find("cube").unwrap()).unwrap().transform_vector3(Vec3::Z), Vec3::Z, 1e-6);
}

#[test]
fn a_spinning_collider_pushes_a_sleeping_body() {
    let paddle =
        r#"(spin: (yaw: 20), children: [(model: "cube", position: (2, 0, 0.5), scale: (4, 0.2, 1), collider: Box)])"#;
    let entities =
        format!(r#"(collider: Plane), {paddle}, (name: "box", model: "cube", position: (0, 2.5, 0.5), body: ())"#);
    assert_near(place_of(&at(3.0, &entities), "box"), (0.0, 2.5, 0.5), 0.01);
    assert!(place_of(&at(6.0, &entities), "box").x < -1.0);
}

#[test]
fn the_result_is_the_same_at_any_frame_rate_and_after_a_rewind() {
    let matrices = |times: &[f64]| {
        let mut scene = Scene::load(example("physics.ron")).unwrap();
        times.iter().for_each(|&time| scene.set_time(time).unwrap());
        scene.entities().iter().map(|&id| scene.matrix(id)).collect::<Vec<_>>()
    };
    let uneven: Vec<f64> = (0..67).map(|frame| f64::from(frame) * 0.0371).chain([2.503]).collect();
    assert_eq!(matrices(&[2.503]), matrices(&uneven));
    assert_eq!(matrices(&[2.503]), matrices(&[9.0, 2.503]));
}

#[test]
fn a_save_restarts_only_the_bodies_that_it_changed() {
    let text = |color: &str, mass: u32| {
        format!(
            r#"(entities: [(name: "a", model: "cube", color: "{color}", body: ()), (name: "b", model: "cube", position: (x: 5), body: (mass: {mass}))])"#
        )
    };
    let folder = Folder::new();
    let mut scene = folder.scene(&text("red", 1));
    scene.set_time(1.0).unwrap();
    folder.write("scene.ron", text("blue", 2));
    scene.reload().unwrap();
    assert_near(place_of(&scene, "b"), (5.0, 0.0, 0.0), 1e-6);
    scene.set_time(2.0).unwrap();
    assert_near(place_of(&scene, "a"), (0.0, 0.0, -2.0 * 9.81), 0.05);
    assert_near(place_of(&scene, "b"), (5.0, 0.0, -0.5 * 9.81), 0.05);
}

#[test]
fn inspect_lists_contacts_by_path() {
    let folder = Folder::new();
    folder.write("scene.ron", r#"(entities: [(name: "ball", model: "sphere", position: (z: 2), body: ()), (name: "floor", collider: Plane)])"#);
    assert_eq!(folder.json(&["inspect", "scene.ron"])["contacts"], serde_json::json!([]));
    assert_eq!(
        folder.json(&["inspect", "scene.ron", "--time", "2"])["contacts"],
        serde_json::json!([["ball", "floor"]])
    );
}

#[test]
fn slow_fast_and_heavy_bodies_behave() {
    let slide = |speed: f32, time: f64| {
        let entities = format!(
            r#"(collider: Plane), (model: "cube", position: (z: 0.5), body: (velocity: ({speed}, 0, 0), friction: 0))"#
        );
        place_of(&at(time, &entities), "cube").x
    };
    assert!((slide(0.03, 20.0) - 0.6).abs() < 0.01 && (slide(1000.0, 1.0) - 1000.0).abs() < 1.0);
    let stack = r#"(collider: Plane), (model: "cube", position: (z: 0.5), body: ()), (name: "top", model: "cube", position: (z: 1.5), body: (mass: 1000))"#;
    assert_near(place_of(&at(4.0, stack), "top"), (0.0, 0.0, 1.5), 0.05);
}

#[test]
fn a_ball_slides_straight_over_a_flat_mesh() {
    let entities = r#"(model: "flat", collider: Mesh),
        (name: "ball", model: "sphere", scale: 0.4, position: (0, 3.13, 0.2), body: (velocity: (5, 0, 0), friction: 0))"#;
    let mut scene = scene_of(r#"models: {"flat": (size: 40, cells: 80, z: "0")},"#, entities);
    scene.set_time(3.0).unwrap();
    assert_near(place_of(&scene, "ball"), (15.0, 3.13, 0.2), 0.01);
}

#[test]
fn a_fast_ball_passes_through_no_other_body() {
    let ball = |name: &str, x: f32, speed: f32| {
        format!(
            r#"(name: "{name}", model: "sphere", scale: 0.1, position: (x: {x}), body: (velocity: (x: {speed}), restitution: 1)),"#
        )
    };
    let board = r#"(name: "other", model: "cube", scale: (0.1, 1, 1), position: (x: 5), body: (mass: 100))"#;
    for speed in [20.0, 73.0, 400.0] {
        for other in [board.to_owned(), ball("other", 5.0, -speed)] {
            let mut scene = scene_of("physics: (gravity: (0, 0, 0)),", &(ball("ball", 0.0, speed) + &other));
            scene.set_time(1.0).unwrap();
            let [ball, other] = ["ball", "other"].map(|name| place_of(&scene, name).x);
            // It has bounced back, and not only stopped.
            assert!(ball < 0.0 && other > 5.0, "at {speed} m/s: {ball} and {other}");
        }
    }
}

#[test]
fn a_plane_collider_lies_on_top_of_a_slab() {
    let ball = r#"(name: "ball", model: "sphere", position: (z: 3), body: ())"#;
    let scene = at(2.0, &format!(r#"(model: "cube", scale: (9, 9, 2), collider: Plane), {ball}"#));
    assert_near(place_of(&scene, "ball"), (0.0, 0.0, 1.5), 0.01);
}

#[test]
fn inspect_gives_a_body_s_velocity_at_its_time() {
    let folder = Folder::new();
    folder.write("s.ron", r#"(entities: [(model: "sphere", body: (velocity: (2, 0, 0)))])"#);
    let report = folder.json(&["inspect", "s.ron", "--time", "1"]);
    assert_near(Vec3::from_slice(&numbers(&report["entities"][0]["body"]["velocity"])), (2.0, 0.0, -9.81), 0.01);
}
