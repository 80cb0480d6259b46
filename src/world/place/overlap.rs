//! Refusing bodies that start inside one another by the hundred. Each pair is a contact, so physics would not end.

use glam::DVec3;

use super::hierarchy_index::HierarchyIndex;
use crate::assets::Renderable;
use crate::bounds::{Bounds, Bvh};
use crate::diagnostic::Diagnostic;
use crate::origin::rebased;
use crate::scene::SourceMap;
use crate::scene::node::SceneNode;
use crate::scene::references::ResolvedRefs;

/// How many pairs may overlap in any scene, and how many more for each of its bodies.
const MAX_PAIRS: usize = 50_000;
const MAX_PAIRS_A_BODY: usize = 30;

pub fn check_bodies<'a>(
    nodes: &[SceneNode],
    links: &ResolvedRefs,
    renderable: &dyn Fn(usize) -> Option<&'a Renderable>,
    origin: DVec3,
    source_map: &SourceMap,
) -> Result<(), Diagnostic> {
    let bodies: Vec<usize> =
        (0..nodes.len()).filter(|&node| nodes[node].data.components.cold().body.is_some()).collect();
    let limit = MAX_PAIRS + MAX_PAIRS_A_BODY * bodies.len();
    if bodies.len() * bodies.len() / 2 <= limit {
        return Ok(());
    }
    let hierarchy = HierarchyIndex::new(nodes, links);
    let inner_box = |&node: &usize| {
        let own = renderable(node)
            .and_then(|renderable| renderable.shape.bounds().nonempty())
            .unwrap_or(Bounds::of([glam::Vec3::ZERO]));
        // Smaller, so that those that only touch do not count.
        Bounds::around(own.center(), own.size() * 0.4).transformed(&rebased(
            &hierarchy.between(nodes, Some(node as u32), None),
            DVec3::ZERO,
            origin,
        ))
    };
    let boxes: Vec<Bounds> = bodies.iter().map(inner_box).collect();
    let tree = Bvh::new(boxes.iter().copied());
    let mut overlaps = 0;
    for (&node, &bounds) in bodies.iter().zip(&boxes) {
        let others = tree.touching(bounds).count().saturating_sub(1);
        overlaps += others;
        // Each pair is met from both its sides.
        if overlaps > 2 * limit {
            let error =
                Diagnostic::error(format!("this body starts inside {others} others, which is too many to simulate"));
            return Err(source_map.blame(
                error.help("spread them out, as `Grid(count: (10, 10, 10), step: 1.1)` does"),
                nodes,
                node,
                &["body".into()],
            ));
        }
    }
    Ok(())
}
