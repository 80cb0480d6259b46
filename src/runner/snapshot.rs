//! What ties the entities of a world to the text that they came from.

use std::sync::Arc;

use slotmap::SecondaryMap;

use crate::scene::SourceMap;
use crate::scene::expand::{Expansion, Project};
use crate::scene::references::ResolvedRefs;
use crate::syntax::Span;
use crate::world::{EntityId, RenderableId};

/// The version of the files that the world shows. The vectors run beside the expansion's nodes.
#[derive(Default)]
pub struct Snapshot {
    pub project: Option<Arc<Project>>,
    pub expansion: Expansion,
    pub links: ResolvedRefs,
    pub ids: Vec<EntityId>,
    pub renderable_ids: Vec<Option<RenderableId>>,
    pub images: Vec<crate::assets::ImageUse>,
}

impl Snapshot {
    pub fn node(&self, id: EntityId) -> Option<usize> {
        self.ids.iter().position(|&own| own == id)
    }

    /// The first entity whose own text starts within some bytes of the scene's file.
    pub fn written_in(&self, span: &Span) -> Option<EntityId> {
        let (source_map, nodes) = (self.source_map()?, &self.expansion.nodes);
        let slices = &source_map.project.root().slices;
        let slice =
            Some(slices.partition_point(|slice| slice.span.end <= span.start)).filter(|&slice| slice < slices.len())?;
        let is_within =
            |&node: &usize| matches!(source_map.span(nodes, node, &[]), (0, own) if span.contains(&own.start));
        source_map.run(nodes, slice).find(is_within).map(|node| self.ids[node])
    }

    /// The node of each entity.
    pub fn nodes_by_id(&self) -> SecondaryMap<EntityId, usize> {
        self.ids.iter().enumerate().map(|(node, &id)| (id, node)).collect()
    }

    pub fn source_map(&self) -> Option<SourceMap<'_>> {
        Some(SourceMap::new(self.project.as_ref()?, &self.expansion.runs))
    }
}
