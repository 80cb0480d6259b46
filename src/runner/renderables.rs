//! The renderables in use, each under one id, and the assets behind them.

use std::path::Path;
use std::sync::Arc;

use foldhash::HashMap;
use slotmap::{SecondaryMap, SlotMap};

use crate::assets::{self, Environment, Registry, Renderable, RenderableDesc, ResolvedAssets};
use crate::files::Files;
use crate::scene::{Settings, SharedComponents};
use crate::world::{RenderableId, SceneDelta};

#[derive(Default)]
pub struct RenderableCache {
    pub registry: Registry,
    pub is_for_drawing: bool,
    rows: SlotMap<RenderableId, (Arc<RenderableDesc>, Option<Arc<Renderable>>)>,
    by_desc: HashMap<Arc<RenderableDesc>, RenderableId>,
    environment: Option<Arc<Environment>>,
    /// Each distinct image in use.
    pub images: Vec<assets::ImageUse>,
    /// How many rows were in use when all were last loaded.
    kept: usize,
}

impl RenderableCache {
    /// The id of an entity's renderable, which may be new and not loaded yet.
    pub fn id(&mut self, components: &SharedComponents) -> Option<RenderableId> {
        let desc = RenderableDesc::of(components)?;
        Some(self.by_desc.get(&desc).copied().unwrap_or_else(|| {
            let desc = Arc::new(desc);
            let id = self.rows.insert((desc.clone(), None));
            self.by_desc.insert(desc, id);
            id
        }))
    }

    pub fn desc(&self, id: RenderableId) -> &RenderableDesc {
        &self.rows[id].0
    }

    pub fn is_loaded(&self, id: RenderableId) -> bool {
        self.rows[id].1.is_some()
    }

    /// Whether code has left behind so many renderables that it is time to free them.
    pub fn is_cluttered(&self) -> bool {
        self.rows.len() > 2 * self.kept + 64
    }

    pub fn distinct(ids: impl Iterator<Item = RenderableId>) -> Vec<RenderableId> {
        let mut seen = SecondaryMap::new();
        ids.filter(|&id| seen.insert(id, ()).is_none()).collect()
    }

    /// Loads some renderables. Nothing changes until the result is accepted.
    pub fn resolve(
        &mut self,
        files: &Files,
        holder: &Path,
        settings: &Settings,
        ids: &[RenderableId],
    ) -> ResolvedAssets {
        let descs: Vec<&RenderableDesc> = ids.iter().map(|&id| &*self.rows[id].0).collect();
        let resolved = assets::resolve_assets(&mut self.registry, files, holder, settings, &descs);
        if self.is_for_drawing {
            assets::prepare(&resolved);
        }
        resolved
    }

    /// Takes the loaded renderables, and adds to `update` those that differ from before.
    pub fn accept(&mut self, ids: &[RenderableId], resolved: &mut ResolvedAssets, update: &mut SceneDelta) {
        for (&id, (renderable, _)) in ids.iter().zip(std::mem::take(&mut resolved.renderables)) {
            let known = &mut self.rows[id].1;
            if known.as_deref() != Some(&renderable) {
                update.renderables.push((id, Some(known.insert(Arc::new(renderable)).clone())));
            }
        }
    }

    /// The same for all that are in use, freeing the rest.
    pub fn accept_only(&mut self, ids: &[RenderableId], mut resolved: ResolvedAssets, update: &mut SceneDelta) {
        self.accept(ids, &mut resolved, update);
        let used: SecondaryMap<RenderableId, ()> = ids.iter().map(|&id| (id, ())).collect();
        self.rows.retain(|id, (desc, renderable)| {
            if !used.contains_key(id) {
                self.by_desc.remove(desc);
                update.renderables.extend(renderable.as_ref().map(|_| (id, None)));
            }
            used.contains_key(id)
        });
        if resolved.environment.as_ref().map(Arc::as_ptr) != self.environment.as_ref().map(Arc::as_ptr) {
            self.environment = resolved.environment;
            update.environment = Some(self.environment.clone());
        }
        (self.images, self.kept) = (resolved.images, ids.len());
        self.registry.sweep();
    }

    /// How often each id occurs.
    pub fn users(renderable_ids: impl Iterator<Item = RenderableId>) -> SecondaryMap<RenderableId, usize> {
        let mut users = SecondaryMap::new();
        for id in renderable_ids {
            *users.entry(id).map_or(&mut 0, |entry| entry.or_default()) += 1;
        }
        users
    }

    /// Makes now the simpler meshes that the renderer would otherwise make in the middle of a frame.
    pub fn prepare_lods(&self, users: &SecondaryMap<RenderableId, usize>) {
        use rayon::prelude::*;
        let popular =
            users.iter().filter(|(_, users)| assets::Lod::pays(**users)).filter_map(|(id, _)| self.rows[id].1.as_ref());
        let mut primitives: Vec<_> = popular
            .flat_map(|renderable| {
                renderable.shape.geometry.submeshes.iter().map(|submesh| renderable.primitive(submesh))
            })
            .collect();
        primitives.sort_by_key(|primitive| Arc::as_ptr(primitive));
        primitives.dedup_by_key(|primitive| Arc::as_ptr(primitive));
        primitives.par_iter().for_each(|primitive| _ = primitive.lods());
    }
}
