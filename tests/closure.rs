//! `Scene::run` in a real window. The test starts an X server, and then itself as the program.

#[path = "suite/display.rs"]
mod display;

use std::process::Command;

use diorama::{Entity, Material, Scene};
use display::{Display, Running, wait_until};

/// Shows a red cube, which turns green once the file `go` exists and closes once `stop` does.
fn program(signals: &std::path::Path) -> Result<(), diorama::Error> {
    let mut scene = Scene::new();
    let unlit = Material::default().with(|material| material.unlit = true);
    let cube = scene.spawn(Entity::model("cube").with(|cube| cube.material = Some(unlit.into())))?;
    let mut times = Vec::new();
    scene.run(|scene, time| {
        times.push(time);
        if signals.join("stop").exists() {
            scene.close();
        }
        scene.edit(cube, |cube| cube.color = if signals.join("go").exists() { "lime" } else { "red" }.parse().ok())
    })?;
    assert!(times.is_sorted() && times.last() > times.first(), "{times:?}");
    Ok(())
}

fn main() {
    if let Some(signals) = std::env::var_os("DIORAMA_TEST_SIGNALS") {
        return program(signals.as_ref()).unwrap();
    }
    let (display, signals) = (Display::start(), tempfile::tempdir().unwrap());
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env("DIORAMA_TEST_SIGNALS", signals.path()).env("DISPLAY", &display.name).env_remove("WAYLAND_DISPLAY");
    let mut program = Running(command.spawn().unwrap());
    wait_until("the cube is red", || display.pixel(400, 300) == [255, 0, 0]);
    std::fs::write(signals.path().join("go"), "").unwrap();
    wait_until("the cube is green", || display.pixel(400, 300) == [0, 255, 0]);
    std::fs::write(signals.path().join("stop"), "").unwrap();
    assert!(program.0.wait().unwrap().success());
    println!("the closure ran before each frame");
}
