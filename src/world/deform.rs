//! Meshes whose vertices use `t`.

use std::sync::Arc;

use foldhash::HashMap;

use super::Renderables;
use crate::assets::{Geometry, Renderable};
use crate::scene::{ModelSource, Settings, Timed};

/// Sets each of `moving` to what it is at a time, given every renderable as it is at the start.
pub fn advance(start: &Renderables, moving: &mut Renderables, time: f64) {
    let mut made: HashMap<*const Timed, Option<Arc<Geometry>>> = HashMap::default();
    for (id, renderable) in moving {
        let mut now = Renderable::clone(&start[id]);
        let geometry = now.shape.animation.as_ref().and_then(|animation| {
            let make = || match &animation.at::<Settings>(time)?.models.values().next()?.source {
                ModelSource::Mesh(mesh) => Some(Arc::new(Geometry::of_mesh(mesh))),
                _ => None,
            };
            made.entry(Arc::as_ptr(animation)).or_insert_with(make).clone()
        });
        now.shape.geometry = geometry.unwrap_or(now.shape.geometry);
        *renderable = Arc::new(now);
    }
}
