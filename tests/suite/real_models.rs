//! Models from real exporters, in the folder that `DIORAMA_DATA` names.

use std::path::{Path, PathBuf};

use diorama::Scene;

use crate::common::*;

fn data() -> PathBuf {
    std::env::var_os("DIORAMA_DATA").expect("DIORAMA_DATA names the folder of real models").into()
}

fn models(folder: &Path) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_model = |path: &Path| {
        path.extension().is_some_and(|extension| ["obj", "gltf", "glb"].iter().any(|known| extension == *known))
    };
    paths
        .flat_map(|path| if path.is_dir() { models(&path) } else { Vec::from_iter(is_model(&path).then_some(path)) })
        .collect()
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn an_export_of_a_model_gives_its_picture() {
    for path in models(&data()).iter().filter(|path| path.metadata().unwrap().len() < 1 << 20).step_by(12) {
        if Scene::load(path).is_ok() {
            let likeness = crate::export::likeness_of_export(path);
            assert!(likeness > 0.97, "{}: {likeness}", path.display());
        }
    }
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn areas_and_bounds_are_as_expected() {
    let table = std::fs::read_to_string(data().join("expected.tsv")).unwrap();
    let folder = Folder::new();
    assert!(table.lines().count() > 300);
    for row in table.lines().skip(1) {
        let (file, values) = row.split_once('\t').unwrap();
        let expected: Vec<f32> = values.split_whitespace().map(|value| value.parse().unwrap()).collect();
        let report = folder.json(&["inspect", data().join(file).to_str().unwrap()]);
        let area = report["models"][0]["area"].as_f64().unwrap() as f32;
        assert!((area / expected[0] - 1.0).abs() <= 0.01, "{file}: area {area}");
        let bounds = ["min", "max"].map(|end| numbers(&report["entities"][0]["bounds"][end])).concat();
        let tolerance = 1e-4 * expected[1..].iter().fold(0.0, |most: f32, value| most.max(value.abs()));
        assert!(
            bounds.iter().zip(&expected[1..]).all(|(a, b)| (a - b).abs() <= tolerance),
            "{file}: bounds {bounds:?}"
        );
    }
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn every_model_loads_or_truly_has_no_vertices() {
    let all = models(&data());
    assert!(all.len() > 300);
    for path in all {
        if let Err(error) = Scene::load(&path) {
            let has_vertices =
                std::fs::read_to_string(&path).unwrap().lines().any(|line| line.trim_start().starts_with("v "));
            assert!(error.to_string().contains("no vertices") && !has_vertices, "{error}");
        }
    }
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn sponza_finds_all_its_images_and_reloads_one_alone() {
    let folder = Folder::new();
    for entry in std::fs::read_dir(data().join("sponza")).unwrap().map(Result::unwrap) {
        folder.write(entry.file_name().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    let mut scene = folder.load("sponza.obj");
    assert_eq!(scene.warnings(), []);
    let report = folder.json(&["inspect", "sponza.obj"]);
    assert_eq!([&report["models"][0]["triangles"], &report["models"][0]["parts"]], [66_450, 20]);
    assert_eq!(report["textures"].as_array().unwrap().len(), 17);

    let before = scene.work();
    folder.write("KAMEN.JPG", png(RED));
    scene.reload().unwrap();
    assert_eq!(
        (scene.work().assets_decoded - before.assets_decoded, scene.work().files_read - before.files_read),
        (1, 1)
    );
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn the_chess_set_gets_hints_and_furniture_gets_none() {
    for path in models(&data().join("obj/chess_sketchup")) {
        assert_eq!(Scene::load(path).unwrap().warnings().len(), 2);
    }
    for path in ["kaykit_furniture", "kenney_furniture", "kenney_nature"]
        .iter()
        .flat_map(|kit| models(&data().join("obj").join(kit)))
    {
        assert_eq!(Scene::load(path).unwrap().warnings(), []);
    }
}

#[test]
#[ignore = "needs DIORAMA_DATA"]
fn compressed_models_look_like_their_plain_twins() {
    let more = data().join("../more-models");
    let (fox, morph) = (models(&data().join("gltf/Fox")).remove(0), more.join("gltf/MorphPrimitivesTest"));
    let mut pairs = Vec::from_iter(models(&more.join("compressed")).into_iter().map(|path| (fox.clone(), path)));
    pairs.push((morph.join("glTF-Binary/MorphPrimitivesTest.glb"), morph.join("glTF-Draco/MorphPrimitivesTest.gltf")));
    assert_eq!(pairs.len(), 4);
    let picture = |path: &Path| {
        diorama::image::DynamicImage::from(Scene::load(path).unwrap().render(200, 150).unwrap()).into_rgb8()
    };
    for (plain, compressed) in pairs {
        let likeness = image_compare::rgb_hybrid_compare(&picture(&plain), &picture(&compressed)).unwrap().score;
        assert!(likeness > 0.98, "{}: {likeness}", compressed.display());
    }
}
