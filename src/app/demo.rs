//! The scene that opens when none is named.

use std::path::Path;

use crate::files::{BUILT_IN, Bundle, Files};
use crate::runner::{Scene, SceneSource};

macro_rules! bundle {
    ($($path:literal),*) => { &[$(($path, include_bytes!(concat!("../../", $path)))),*] };
}

/// The scene comes first.
const FILES: Bundle = bundle!(
    "scenes/showcase.ron",
    "assets/crate/crate.obj",
    "assets/crate/crate.mtl",
    "assets/crate/crate.png",
    "assets/textures/bricks.png",
    "assets/textures/bricks-height.png",
    "assets/textures/tiles.png"
);

pub fn scene() -> Scene {
    Scene::unloaded(SceneSource::File(Path::new(BUILT_IN).join(FILES[0].0)), Files::with_bundle(FILES))
}
