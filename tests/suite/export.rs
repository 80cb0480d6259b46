//! GLB and zip.

use std::fs;

use diorama::glam::Vec3;
use diorama::image::DynamicImage;
use diorama::{Entity, Scene};
use serde_json::{Value, json};

use crate::common::*;

fn glb_json(folder: &Folder, scene: &str) -> (Value, String) {
    let output = folder.run(&["export", scene, "-o", "out.glb"]);
    assert!(output.status.success(), "{}", stderr(&output));
    (
        serde_json::from_slice(&gltf::Glb::from_slice(&fs::read(folder.path("out.glb")).unwrap()).unwrap().json)
            .unwrap(),
        stderr(&output),
    )
}

/// How alike a scene's picture is to that of its export, put in its models' place.
pub fn likeness_of_export(path: &std::path::Path) -> f64 {
    let (folder, mut scene) = (Folder::new(), Scene::load(path).unwrap());
    glb_json(&folder, path.to_str().unwrap());
    let all = scene.entities().iter().filter_map(|&id| scene.bounds(id));
    let (low, high) =
        all.fold((Vec3::INFINITY, Vec3::NEG_INFINITY), |(low, high), own| (low.min(own.min), high.max(own.max)));
    let fixed = scene.configure(|settings| {
        settings.camera.look_at.get_or_insert((low + high) / 2.0);
        settings.camera.position.get_or_insert((low + high) / 2.0 + Vec3::new(0.5, -1.0, 0.5) * (high - low).length());
        // The default floor makes room for what spins.
        settings.background.get_or_insert(diorama::Color::rgb(0.5, 0.5, 0.5));
    });
    let picture = |scene: &mut Scene| DynamicImage::from(scene.render(200, 150).unwrap()).into_rgb8();
    fixed.unwrap();
    for id in scene.entities().to_vec().into_iter().take(100) {
        scene
            .edit(id, |entity| {
                entity.draw = if entity.draw == diorama::Draw::Both { diorama::Draw::Solid } else { entity.draw }
            })
            .unwrap();
    }
    let before = picture(&mut scene);
    for id in scene.entities().to_vec() {
        scene.edit(id, |entity| (entity.model, entity.collider, entity.body) = (None, None, None)).unwrap();
    }
    scene.spawn(Entity::model(folder.path("out.glb").to_str().unwrap())).unwrap();
    image_compare::rgb_hybrid_compare(&before, &picture(&mut scene)).unwrap().score
}

#[test]
fn every_example_s_export_gives_its_picture() {
    for path in fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path()) {
        let likeness = likeness_of_export(&path);
        assert!(likeness > 0.97, "{}: {likeness}", path.display());
    }
}

#[test]
fn a_glb_has_the_hierarchy_names_shared_meshes_lights_and_cameras() {
    let folder = Folder::new();
    folder.write("scene.ron", r#"(cameras: {"top": (position: (0, 0, 9), look_at: (0, 0, 0), ortho: 4)}, entities: [
        (name: "arm", position: (1, 2, 3), spin: (yaw: 1), children: [(model: "cube", repeat: Line(count: 2)), (model: "cube", color: "red")]),
        (name: "lamp", light: Spot(angle: 90, intensity: 2)), (model: "cone", visible: false)])"#);
    let (file, said) = glb_json(&folder, "scene.ron");
    let nodes = file["nodes"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(nodes.iter().map(|node| node["name"].as_str().unwrap())),
        ["arm", "cube[0]", "cube[1]", "cube#2", "lamp", "spot light", "camera", "top", "directional light"]
    );
    assert_eq!((numbers(&nodes[0]["translation"]), &nodes[0]["children"]), (vec![1.0, 3.0, -2.0], &json!([1, 2, 3])));
    assert_eq!([1, 2, 3].map(|node| nodes[node]["mesh"].as_u64().unwrap()), [0, 0, 1]);
    assert_eq!(file["meshes"][0]["primitives"][0]["attributes"], file["meshes"][1]["primitives"][0]["attributes"]);
    for node in [5, 7] {
        assert_near(
            diorama::glam::Quat::from_slice(&numbers(&nodes[node]["rotation"])) * Vec3::NEG_Z,
            Vec3::NEG_Y,
            1e-5,
        );
    }
    assert_eq!(
        (&file["extensions"]["KHR_lights_punctual"]["lights"][0]["type"], &file["cameras"][1]["orthographic"]["ymag"]),
        (&json!("spot"), &json!(2.0))
    );
    assert!(
        said.contains("hidden entities") && said.contains("movement in time") && said.contains("Unitless"),
        "{said}"
    );
}

#[test]
fn a_zip_has_just_the_files_in_use_and_opens_anywhere() {
    let (folder, elsewhere) = (Folder::new(), Folder::new());
    folder
        .write("p/kit/m.obj", format!("mtllib m.mtl\nusemtl a\n{SQUARE}"))
        .write("p/kit/m.mtl", "newmtl a\nmap_Kd textures/t.png");
    folder.write("p/kit/textures/t.png", png(GREEN)).write("p/kit/other.obj", SQUARE).write("p/far.png", png(RED));
    folder.write("p/kit/kit.ron", r#"(models: {"m": "m.obj", "spare": "more.zip/s.obj"})"#);
    folder.write("p/kit/more.zip", zip(&[("s.obj", SQUARE.as_bytes()), ("unused.obj", b"")]));
    let entities = format!(
        r#"{EVEN_LIGHT} (model: "m"), (model: "plane", position: (1, 1, 1), texture: {:?})"#,
        folder.path("p/far.png")
    );
    folder.write("p/scenes/s.ron", format!(r#"({FROM_ABOVE} include: ["../kit/kit.ron"], entities: [{entities}])"#));
    let output = folder.run(&["export", "p/scenes/s.ron", "-o", elsewhere.path("out.zip").to_str().unwrap()]);
    let listed = "far.png\nkit/kit.ron\nkit/m.mtl\nkit/m.obj\nkit/more.zip/s.obj\nkit/textures/t.png\nscenes/s.ron\n";
    assert_eq!(String::from_utf8_lossy(&output.stdout), listed, "{}", stderr(&output));
    drop(folder);
    let picture = Picture::of(&mut elsewhere.load("out.zip"));
    picture.assert_color((0.0, 0.0), GREEN);
    picture.assert_color((0.8, 0.8), RED);
}

#[test]
fn export_refuses_a_stray_file_and_to_write_over_one_in_use() {
    let folder = Folder::new();
    folder.write("p/m.obj", format!("mtllib m.mtl\nusemtl a\n{SQUARE}")).write("private/t.png", png(RED));
    folder.write("p/m.mtl", "newmtl a\nmap_Kd ../private/t.png").write("p/s.ron", r#"(entities: [(model: "m.obj")])"#);
    for name in ["out.zip", "out.glb"] {
        let output = folder.run(&["export", "p/s.ron", "-o", name]);
        assert!(stderr(&output).contains("outside the scene's folders") && !output.status.success());
        assert!(!folder.path(name).exists());
    }
    folder.write("p/m.mtl", "newmtl a");
    assert!(folder.run(&["export", "p/s.ron", "-o", "out.glb"]).status.success());
    assert!(stderr(&folder.run(&["export", "out.glb", "-o", "./out.glb"])).contains("would be lost"));
}

#[test]
fn a_zip_leaves_out_what_is_not_what_it_was_named_as() {
    let folder = Folder::new();
    folder
        .write("m.obj", format!("mtllib m.mtl\nmtllib diary.txt\nusemtl a\n{SQUARE}"))
        .write("diary.txt", "Dear diary");
    folder.write("m.mtl", "newmtl a\nmap_Kd keys.txt").write("keys.txt", "1234");
    let output = folder.run(&["export", "m.obj", "-o", "out.zip"]);
    assert_eq!(String::from_utf8_lossy(&output.stdout), "m.mtl\nm.obj\n", "{}", stderr(&output));
}

#[test]
fn export_names_the_clips_that_it_leaves_out() {
    let folder = Folder::new();
    folder.write("scene.ron", r#"(entities: [(model: "cube")])"#);
    let (mut file, said) = glb_json(&folder, "scene.ron");
    assert!(!said.contains("clips"), "{said}");
    let glb = fs::read(folder.path("out.glb")).unwrap();
    file["buffers"][0]["uri"] = json!("m.bin");
    file["animations"] = json!([{"channels": [], "samplers": []}]);
    folder.write("m.bin", gltf::Glb::from_slice(&glb).unwrap().bin.unwrap()).write("m.gltf", file.to_string());
    assert!(glb_json(&folder, "m.gltf").1.contains("the animation clips of models"));
}
