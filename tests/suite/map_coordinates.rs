//! A scene in map coordinates is as exact as the same scene at the origin.

use serde_json::Value;

use crate::common::*;

const FAR: [f64; 2] = [500_000.1, 5_400_000.3];

/// A table of 1.6 m as an OBJ, with its corner at a point.
fn table([x, y]: [f64; 2]) -> String {
    let corners =
        [(0.0, 0.0), (1.6, 0.0), (1.6, 1.6), (0.0, 1.6)].map(|(a, b)| format!("v {:.3} {:.3} 0.8\n", x + a, y + b));
    corners.concat() + "f 1 2 3 4"
}

/// Each way to put a table `t` at a point, and a camera for it.
fn scenes([x, y]: [f64; 2]) -> Vec<String> {
    let camera = format!("camera: (position: ({}, {}, 3), look_at: ({x}, {y}, 0.5)),", x + 2.2, y - 3.3);
    let ways = [
        (&*camera, format!(r#"(name: "t", model: "cylinder", position: ({x}, {y}, 0), scale: 1.6)"#)),
        ("", format!(r#"(children: [(name: "t", model: "cube", position: ("{x} + 0.01", {y}, 0), scale: 1.6)])"#)),
        ("", r#"(name: "t", model: "table")"#.to_owned()),
    ];
    let props = r#"(model: "sphere", color: "tomato", scale: 0.3, repeat: Ring(count: 5, radius: 0.5), on: "t"),
        (name: "watcher", model: "cube", scale: 0.2, beside: (of: "t", side: Left), look_at: "sphere[1]"),
        (name: "ball", model: "sphere", scale: 0.1, on: "t", position: (z: 0.3), body: (velocity: (0.3, 0.7, 0)))"#;
    let scene = |(head, table)| {
        format!(r#"({head} models: {{"table": (path: "t.obj", up: Z)}}, entities: [{table}, {props}])"#)
    };
    ways.map(scene).into()
}

fn bounds_of_all(folder: &Folder, from: [f64; 2]) -> Vec<f64> {
    let output = folder.run(&["inspect", "scene.ron", "--json", "--time", "0.2"]);
    assert!(output.status.success() && !stderr(&output).contains("too far"), "{}", stderr(&output));
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let all = report["entities"].as_array().unwrap().iter().filter(|entity| !entity["bounds"].is_null());
    let corners = all.flat_map(|entity| [&entity["bounds"]["min"], &entity["bounds"]["max"]]);
    corners.flat_map(|corner| [0, 1].map(|axis| corner[axis].as_f64().unwrap() - from[axis])).collect()
}

#[test]
fn entities_models_cameras_relations_and_bodies_keep_their_millimetres() {
    let [near, far] = [[0.0; 2], FAR].map(|at| {
        let result = |text: String| {
            let folder = Folder::new();
            let picture = folder.write("t.obj", table(at)).scene(&text).render(120, 90).unwrap();
            (bounds_of_all(&folder, at), diorama::image::DynamicImage::from(picture).into_rgb8())
        };
        Vec::from_iter(scenes(at).into_iter().map(result))
    });
    for ((near, near_picture), (far, far_picture)) in near.iter().zip(&far) {
        assert!(near.len() == 32 && near.iter().zip(far).all(|(a, b)| (a - b).abs() < 1e-3), "{near:?}\n{far:?}");
        assert!(image_compare::rgb_hybrid_compare(near_picture, far_picture).unwrap().score > 0.98);
    }
}

#[test]
fn a_group_may_bring_map_coordinates_back_to_the_origin() {
    let scene = scene_of("", r#"(position: (y: -5400000), children: [(model: "cube", position: (y: 5400000.125))])"#);
    assert_near(place_of(&scene, "cube"), (0.0, 0.125, 0.0), 1e-6);
}
