//! Each example against its reference picture.

use std::path::Path;

use diorama::Scene;
use diorama::image::{self, DynamicImage};

use crate::common::*;

/// Drivers differ a little in how they filter images and draw lines.
const LEAST_SIMILARITY: f64 = 0.93;

#[test]
fn every_example_looks_like_its_reference() {
    let mut names: Vec<_> = std::fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    names.sort();
    assert!(names.len() >= 7);
    for path in names {
        let mut scene = Scene::load(&path).unwrap();
        assert_eq!(scene.warnings(), []);
        // Early enough that no falling body has yet met another, after which processors would differ.
        scene.set_time(0.4).unwrap();
        let picture = DynamicImage::from(scene.render(320, 220).unwrap()).into_rgb8();
        let reference = Path::new(ROOT).join("tests/pictures").join(path.with_extension("png").file_name().unwrap());
        if std::env::var_os("DIORAMA_BLESS").is_some() {
            picture.save(&reference).unwrap();
        }
        let reference = image::open(reference).unwrap().into_rgb8();
        let similarity = image_compare::rgb_hybrid_compare(&picture, &reference).unwrap().score;
        // The score is a mean, so a small thing that has gone would hardly move it.
        let small = |picture| image::imageops::thumbnail(picture, 32, 22);
        let worst = small(&picture).iter().zip(small(&reference).iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        assert!(
            similarity > LEAST_SIMILARITY && worst < 16,
            "{}: similarity {similarity}, worst block {worst}",
            path.display()
        );
    }
}

#[test]
fn simpler_meshes_for_many_copies_look_the_same() {
    // Below 16 copies a mesh is always drawn in full, so the same view is drawn with and without more out of sight.
    let picture = |hidden: usize| {
        let row = (0..12).map(|i| {
            format!(
                "(model: \"torus\", position: ({}, {}, 0), orientation: (yaw: 20, pitch: 60)),",
                3 + i * i / 2,
                i % 3 - 1
            )
        });
        let entities = row.collect::<String>() + &"(model: \"torus\", position: (-9, 0, 0)),".repeat(hidden);
        let text = format!(
            r#"(background: "gray", camera: (position: (0, 0, 1), look_at: (9, 0, 0)), entities: [(light: Sun(shadows: false)), {entities}])"#
        );
        DynamicImage::from(Scene::from_ron(&text).unwrap().render(320, 220).unwrap()).into_luma8()
    };
    let (full, simple) = (picture(0), picture(20));
    let similarity =
        image_compare::gray_similarity_structure(&image_compare::Algorithm::MSSIMSimple, &full, &simple).unwrap().score;
    assert!(full != simple && similarity > 0.99, "{similarity}");
}

#[test]
fn leaving_out_what_boxes_hide_changes_no_pixel() {
    let folder = Folder::new();
    // The same shape as a cube, but with one face too many to be known for a box.
    let corners =
        (0..8).map(|i| format!("v {} {} {}\n", (i & 1) as f32 - 0.5, (i >> 1 & 1) as f32 - 0.5, (i >> 2) as f32 - 0.5));
    let cube = corners.collect::<String>() + "f 1 3 4 2\nf 5 6 8 7\nf 1 2 6 5\nf 3 7 8 4\nf 1 5 7 3\nf 2 4 8 6\n";
    folder.write("box.obj", &cube).write("unknown.obj", cube + "f 1 1 1");
    let draw = |model: &str, yaw: u32| {
        let block = |i: u32| {
            let (x, y, size) = (i % 20 * 5, i / 20 * 5, [3.5, 0.6, 1.0][i as usize % 3]);
            let place =
                format!("position: ({}, {}, 0), orientation: (yaw: {})", x as f32 - 47.5, y as f32 - 47.5, i * 7);
            format!("(model: \"{model}\", {place}, scale: ({size}, -{size}, {})),", size * 3.0)
        };
        let camera = "camera: (position: (0, 0, 1), look_at: (9, 0, 1), fov: 60)";
        let blocks = format!("(orientation: (yaw: {yaw}), children: [{}])", (0..400).map(block).collect::<String>());
        let picture = folder
            .scene(&format!(r#"(background: "black", window: (size: (160, 100)), {camera}, entities: [{blocks}])"#))
            .render(160, 100);
        (picture.unwrap(), folder.json(&["bench", "scene.ron", "--frames", "4"])["triangles"].as_u64().unwrap())
    };
    for yaw in [0, 25, 130] {
        let (culled, whole) = (draw("box.obj", yaw), draw("unknown.obj", yaw));
        assert!(culled.0 == whole.0, "at {yaw}°");
        assert!(culled.1 * 2 < whole.1, "{} of {}", culled.1, whole.1);
    }
}

/// Mesa 22.3's own anisotropic filter never ends on some of these views.
#[test]
fn a_camera_may_sweep_past_textured_walls() {
    let folder = Folder::new();
    folder.write("t.png", png_of(256, 256, |x, y| if (x / 8 + y / 8) % 2 == 0 { WHITE } else { RED }));
    let mut scene = folder.scene(
        r#"(background: "black", camera: (position: ("0.15 + t / 100", -4.8, "2.5 + t / 20"), look_at: (1.6, 8, 1.5), fov: 65),
            models: {"wall": (vertices: [(0, 0, 0), (9.5, 0, 0), (9.5, 0, 3), (0, 0, 3)], faces: [[0, 1, 2, 3]])},
            entities: [(light: Sun(shadows: false)), (model: "plane", texture: "t.png", position: (0, 5, 3.2), scale: 10),
                (model: "wall", texture: "t.png", position: (0.25, 0.25, "i * 3.2"), orientation: (yaw: 90), repeat: Line(count: 2, step: 0)),
                (model: "wall", texture: "t.png", position: (-4, 9.75, 0))])"#,
    );
    for step in 0..20 {
        scene.set_time(step.into()).unwrap();
        assert!(scene.render(240, 150).unwrap().pixels().any(|pixel| pixel[0] > 100));
    }
}

#[test]
fn an_image_stays_sharp_on_a_slanting_face() {
    let folder = Folder::new();
    // Stripes that run away from the eye. At this slant a trilinear filter would blur them to one grey.
    folder.write("t.png", png_of(512, 512, |x, _| if x / 16 % 2 == 0 { WHITE } else { BLACK }));
    let camera = "camera: (position: (0, -8, 1), look_at: (0, 0, 0), ortho: 1),";
    let mut scene =
        folder.scene(&format!(r#"({camera} entities: [(model: "plane", material: (unlit: true, texture: "t.png"))])"#));
    let picture = Picture::of(&mut scene);
    let greys = || (40..60).map(|x| picture.0[(x, 50)][0]);
    assert!(greys().min().unwrap() < 100 && greys().max().unwrap() > 230, "{:?}", Vec::from_iter(greys()));
}
