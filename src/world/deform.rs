//! Meshes whose vertices use `t`.

use std::sync::Arc;

use foldhash::HashMap;

use super::Renderables;
use crate::assets::{Geometry, Renderable};
use crate::scene::{ModelSource, Settings, Timed};

/// Sets each of `moving` to what it is at a time, given every look as it is at the start.
pub fn advance(start: &Renderables, moving: &mut Renderables, time: f64) {
    let mut made: HashMap<*const Timed, Option<Arc<Geometry>>> = HashMap::default();
    for (id, look) in moving {
        let mut now = Renderable::clone(&start[id]);
        let geometry = now.shape.motion.as_ref().and_then(|motion| {
            let make = || match &motion.at::<Settings>(time)?.models.values().next()?.source {
                ModelSource::Mesh(mesh) => Some(Arc::new(Geometry::of_mesh(mesh))),
                _ => None,
            };
            made.entry(Arc::as_ptr(motion)).or_insert_with(make).clone()
        });
        now.shape.geometry = geometry.unwrap_or(now.shape.geometry);
        *look = Arc::new(now);
    }
}
