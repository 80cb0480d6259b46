//! What only the renderer's insides can show.

use std::process::Command;

use image::DynamicImage;

use super::{Gpu, Offscreen, Quality, ViewOptions};
use crate::runner::Scene;

#[test]
fn culling_and_simpler_meshes_leave_the_benchmark_s_pictures_alike() {
    let folder = tempfile::tempdir().unwrap();
    let mut writer = Command::new("python3");
    writer
        .arg("-B")
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/peers/compare.py"))
        .args(["--seed", "7", "--keep"])
        .arg(folder.path());
    assert!(writer.output().expect("Python is installed").status.success());
    for name in ["crates", "yard-10k", "yard-100k", "swarm-50k", "boulders", "town"] {
        let (mut scene, size) = (Scene::load(folder.path().join(name).join("scene.ron")).unwrap(), [640, 360]);
        let mut view = scene.world.view(&scene.settings().camera, size);
        view.yaw += 0.7;
        let [thrifty, whole] = [false, true].map(|draws_everything| {
            let mut offscreen = Offscreen::new(Gpu::headless(None).unwrap(), Quality::Low);
            offscreen.renderer.gpu_scene.draws_everything = draws_everything;
            DynamicImage::from(offscreen.image(&mut scene.world, &view, &ViewOptions::default(), size).unwrap())
                .into_luma8()
        });
        let likeness =
            image_compare::gray_similarity_structure(&image_compare::Algorithm::MSSIMSimple, &thrifty, &whole)
                .unwrap()
                .score;
        // The score is a mean, so a small thing that has gone would hardly move it.
        let [a, b] = [thrifty, whole].map(|picture| image::imageops::thumbnail(&picture, 80, 45));
        let worst = a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b)).max().unwrap();
        println!("{name}: SSIM {likeness:.4}, worst block {worst}");
        assert!(likeness >= 0.98 && worst < 24, "{name}: SSIM {likeness}, worst block {worst}");
    }
}

#[test]
fn a_picture_is_drawn_again_after_its_device_is_lost() {
    let mut scene = Scene::from_ron(r#"(entities: [(model: "torus", color: "red")])"#).unwrap();
    let gpu = Gpu::headless(None).unwrap();
    scene.draw_with(gpu.clone());
    let before = scene.render(32, 32).unwrap();
    gpu.device.destroy();
    let _ = gpu.finish();
    assert!(gpu.is_lost() && scene.render(32, 32).unwrap() == before);
}
