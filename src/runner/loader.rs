//! Turns files, and requests from code, into updates for a world. It owns the last good scene.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use foldhash::{HashMap, HashSet};
use slotmap::{SecondaryMap, SlotMap};

use super::diagnose;
use super::reading::{SceneReader, SceneSource};
use super::renderables::RenderableCache;
use super::snapshot::Snapshot;
use crate::assets::{ImportedModel, ResolvedAssets};
use crate::diagnostic::{Diagnostic, Error, Place};
use crate::files::Files;
use crate::memory;
use crate::scene::expand::{self, Expansion, Project, lint};
use crate::scene::node::{EntityData, SceneNode};
use crate::scene::references;
use crate::scene::{Check, Settings, SharedComponents, SourceMap, Window, diff};
use crate::world::{EntityId, RenderableId, SceneDelta, Upsert, place};

/// At its peak, in the world and then in the renderer, with the slack of vectors that grow.
const BYTES_AN_ENTITY: usize = 900;
const BYTES_AN_INSTANCE: usize = 350;

/// An update, and the version of the files that the world shows after it.
pub type LoadResult = (SceneDelta, Arc<Snapshot>);

pub struct Loader {
    pub files: Files,
    pub reader: SceneReader,
    pub renderables: RenderableCache,
    pub snapshot: Arc<Snapshot>,
    /// The last version that could be expanded, errors or not, and its settings.
    pub latest: Option<(Arc<Project>, Arc<Settings>)>,
    /// The file's settings, with what code has changed in them.
    settings: Arc<Settings>,
    ids: SlotMap<EntityId, ()>,
    spawned: HashSet<EntityId>,
    /// The renderables that code has given to entities.
    assigned_by_code: HashMap<EntityId, RenderableId>,
    /// About how much memory the last good scene takes.
    world_bytes: usize,
    world_origin: glam::DVec3,
    /// Absent if there is no world, and the files are only checked.
    outbox: Option<Sender<LoadResult>>,
}

impl Loader {
    pub fn new(origin: SceneSource, files: Files, outbox: Option<Sender<LoadResult>>) -> Self {
        let mut renderables = RenderableCache::default();
        renderables.is_for_drawing = outbox.is_some();
        Self {
            files,
            reader: SceneReader::new(origin),
            renderables,
            latest: None,
            snapshot: Arc::default(),
            settings: Arc::default(),
            ids: SlotMap::default(),
            spawned: HashSet::default(),
            assigned_by_code: HashMap::default(),
            world_bytes: 0,
            world_origin: glam::DVec3::ZERO,
            outbox,
        }
    }

    /// Reads what has changed, and sends one update or, if the scene is broken, none.
    /// `on_window` hears of the window's settings before any asset is loaded.
    pub fn reload(&mut self, on_window: impl FnOnce(&Window)) -> Vec<Diagnostic> {
        self.files.begin();
        self.renderables.registry.begin();
        let (project, mut diagnostics) = self.reader.read(&self.files);
        let Some(project) = project.map(Arc::new) else { return diagnostics };
        let scene = project.files[0].path.clone();
        let (expansion, problems) =
            expand::expand(&project, self.snapshot.project.as_deref().map(|old| (old, &self.snapshot.expansion)));
        diagnostics.extend(problems);
        if let Some(expansion) = expansion {
            let mut settings = self.settings.clone();
            if expansion.settings != self.snapshot.expansion.settings {
                Arc::make_mut(&mut settings).follow(&self.snapshot.expansion.settings, &expansion.settings);
            }
            on_window(&settings.window);
            self.latest = Some((project.clone(), settings.clone()));
            self.resolve(project, expansion, settings, &mut diagnostics);
        }
        diagnose::sort_and_dedup(&mut diagnostics, &scene);
        diagnostics
    }

    /// Goes on even after errors in the text, so as to find those in its names too.
    fn resolve(
        &mut self,
        project: Arc<Project>,
        mut expansion: Expansion,
        settings: Arc<Settings>,
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let source_map = SourceMap::new(&project, &expansion.runs);
        let (links, errors) = references::link(&mut expansion, &source_map);
        diagnostics.extend(errors);
        let is_broken = expansion.is_flawed || expansion.has_gaps || diagnostics.iter().any(Diagnostic::is_error);
        diagnostics.extend(diagnose::too_many_lights(&expansion.nodes, &source_map));

        let renderable_ids = self.assign_renderables(&expansion.nodes);
        let used =
            RenderableCache::distinct(renderable_ids.iter().flatten().chain(self.assigned_by_code.values()).copied());
        let resolved = self.renderables.resolve(&self.files, &project.files[0].path, &settings, &used);
        let (faults, blocks) =
            diagnose::locate_asset_errors(&source_map, &expansion.nodes, &renderable_ids, &used, &resolved);
        let (latent, latent_blocks) = diagnose::check_unused_refs(&self.files, &project, &settings);
        diagnostics.extend(faults.into_iter().chain(latent));
        if is_broken || blocks || latent_blocks {
            return;
        }
        let by_id: SecondaryMap<RenderableId, _> =
            used.iter().copied().zip(resolved.renderables.iter().map(|(renderable, _)| renderable)).collect();
        let renderable_of = |node: usize| Some(by_id[renderable_ids[node]?]);
        let misplaced = place::solve(&mut expansion, &links, &|node| renderable_of(node), &source_map);
        if !misplaced.is_empty() {
            return diagnostics.extend(misplaced);
        }
        let origin = place::choose_origin(&expansion.nodes, &renderable_of, &settings.camera);
        if let Err(error) = place::check_bodies(&expansion.nodes, &links, &renderable_of, origin, &source_map) {
            return diagnostics.push(error);
        }
        let (mut users, mut bytes) = (SecondaryMap::new(), 0);
        if self.outbox.is_some() {
            users = RenderableCache::users(renderable_ids.iter().flatten().copied());
            let instances: usize =
                users.iter().map(|(id, users)| users * by_id[id].shape.geometry.submeshes.len()).sum();
            bytes = expansion.nodes.len() * BYTES_AN_ENTITY + instances * BYTES_AN_INSTANCE;
            let job = || format!("{} entities with {instances} meshes among them", expansion.nodes.len());
            if let Err(error) = memory::check(bytes.saturating_sub(self.world_bytes), job) {
                return diagnostics
                    .push(error.help("lower the counts of its repeats").at(Place::whole(&project.files[0].path)));
            }
        }
        self.world_bytes = bytes;
        diagnostics.extend(expand::radians(&project));
        // A misspelt path may have been meant for a name that now seems unused.
        if !diagnostics.iter().any(Diagnostic::is_error) {
            diagnostics.extend(diagnose::idle(&expansion, &links, &source_map));
            diagnostics.extend(lint::unused(&project, used.iter().flat_map(|&id| self.renderables.desc(id).names())));
        }

        let has_moved = std::mem::replace(&mut self.world_origin, origin) != origin;
        let mut update = SceneDelta { origin: has_moved.then_some(origin), ..SceneDelta::default() };
        self.renderables.accept_only(&used, resolved, &mut update);
        self.files.held = self.renderables.registry.paths();
        self.files.forget_unused();
        let mut ids = Vec::new();
        if self.outbox.is_some() {
            self.renderables.prepare_lods(&users);
            ids = self.compare(
                &expansion.nodes,
                &diff::pair(&self.snapshot.expansion.nodes, &expansion.nodes),
                &renderable_ids,
                &mut update,
            );
        }
        if self.snapshot.project.is_none() || settings != self.settings {
            update.settings = Some(settings.clone());
        }
        let images = self.renderables.images.clone();
        (self.snapshot, self.settings) =
            (Arc::new(Snapshot { project: Some(project), expansion, links, ids, renderable_ids, images }), settings);
        self.send(update);
    }

    /// The renderable of each node. Most are where they were, counting from one end or the other, or are copies.
    fn assign_renderables(&mut self, nodes: &[SceneNode]) -> Vec<Option<RenderableId>> {
        let (old, mut shared) = (&self.snapshot.expansion.nodes, HashMap::default());
        let assign = |(index, node): (usize, &SceneNode)| {
            let is_same = |&earlier: &usize| {
                old.get(earlier).is_some_and(|earlier| Arc::ptr_eq(&earlier.data.components, &node.data.components))
            };
            match [index, (index + old.len()).wrapping_sub(nodes.len())].into_iter().find(is_same) {
                Some(earlier) => self.snapshot.renderable_ids[earlier],
                None if node.data.copy.is_none() && node.container.is_none() => {
                    self.renderables.id(&node.data.components)
                }
                None => *shared
                    .entry(Arc::as_ptr(&node.data.components))
                    .or_insert_with(|| self.renderables.id(&node.data.components)),
            }
        };
        nodes.iter().enumerate().map(assign).collect()
    }

    /// Gives each node its id, and adds to `update` the entities that came, went or changed.
    fn compare(
        &mut self,
        nodes: &[SceneNode],
        paired: &[Option<u32>],
        renderable_ids: &[Option<RenderableId>],
        update: &mut SceneDelta,
    ) -> Vec<EntityId> {
        let old = &self.snapshot;
        let ids: Vec<EntityId> = paired
            .iter()
            .map(|pair| pair.map_or_else(|| self.ids.insert(()), |index| old.ids[index as usize]))
            .collect();
        let mut stays = vec![false; old.ids.len()];
        for (index, node) in nodes.iter().enumerate() {
            let parent = node.parent.map(|parent| ids[parent as usize]);
            let unchanged = paired[index].is_some_and(|earlier| {
                stays[earlier as usize] = true;
                let earlier = &old.expansion.nodes[earlier as usize];
                earlier.data == node.data && earlier.parent.map(|parent| old.ids[parent as usize]) == parent
            });
            if !unchanged {
                self.assigned_by_code.remove(&ids[index]);
                update.puts.push(Upsert {
                    id: ids[index],
                    entity: node.data.clone(),
                    parent,
                    renderable: renderable_ids[index],
                });
            }
        }
        update.removed.extend(old.ids.iter().zip(stays).filter(|(_, stays)| !stays).map(|(id, _)| id));
        for id in &update.removed {
            self.ids.remove(*id);
            self.assigned_by_code.remove(id);
        }
        update.order = (ids != old.ids).then(|| ids.clone());
        ids
    }

    fn send(&self, update: SceneDelta) {
        // The world has gone only if the program is ending.
        if let Some(outbox) = &self.outbox {
            let _ = outbox.send((update, self.snapshot.clone()));
        }
    }

    /// The file that paths are relative to.
    pub fn holder(&self) -> &Path {
        self.snapshot.project.as_ref().map_or(self.reader.path(), |project| &project.files[0].path)
    }

    /// What a model's name or path comes to in the scene's own file.
    pub fn shape_of(&mut self, model: &str) -> Option<ImportedModel> {
        let (project, settings) = self.latest.as_ref()?;
        let id = self.renderables.id(&SharedComponents { model: Some(model.into()), ..SharedComponents::default() })?;
        let (renderable, _) =
            self.renderables.resolve(&self.files, &project.files[0].path, settings, &[id]).renderables.pop()?;
        (!renderable.is_placeholder).then_some(renderable.shape)
    }

    /// Adds an entity from code, or with an `id`, replaces one.
    pub fn put(
        &mut self,
        id: Option<EntityId>,
        entity: EntityData,
        parent: Option<EntityId>,
    ) -> Result<EntityId, Error> {
        check(&*entity.components).and(check(&entity.props))?;
        Error::unless_empty(Vec::from_iter(
            entity.components.validate_collider().map(|mistake| mistake.into_placeless()),
        ))?;
        let mut update = SceneDelta::default();
        let renderable = self.renderables.id(&entity.components);
        if let Some(renderable) = renderable.filter(|&renderable| !self.renderables.is_loaded(renderable)) {
            let holder = self.holder().to_owned();
            let mut resolved = self.renderables.resolve(&self.files, &holder, &self.settings, &[renderable]);
            resolved.faults.clear();
            refuse_errors(&resolved)?;
            self.renderables.accept(&[renderable], &mut resolved, &mut update);
        }
        let id = id.unwrap_or_else(|| {
            let id = self.ids.insert(());
            self.spawned.insert(id);
            id
        });
        _ = match renderable {
            Some(renderable) => self.assigned_by_code.insert(id, renderable),
            None => self.assigned_by_code.remove(&id),
        };
        update.puts.push(Upsert { id, entity, parent, renderable });
        self.send(update);
        if self.renderables.is_cluttered() {
            let (used, resolved) = self.resolve_all(&self.settings.clone());
            let mut update = SceneDelta::default();
            self.renderables.accept_only(&used, resolved, &mut update);
            self.send(update);
        }
        Ok(id)
    }

    /// Frees what was kept for entities that have left the world.
    pub fn forget(&mut self, gone: impl IntoIterator<Item = EntityId>) {
        for id in gone {
            self.assigned_by_code.remove(&id);
            if self.spawned.remove(&id) {
                self.ids.remove(id);
            }
        }
    }

    /// Changes the settings from code.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        let mut settings = Settings::clone(&self.settings);
        change(&mut settings);
        check(&settings)?;
        let mut update = SceneDelta::default();
        if !settings.same_assets(&self.settings) {
            let (used, resolved) = self.resolve_all(&settings);
            refuse_errors(&resolved)?;
            self.renderables.accept_only(&used, resolved, &mut update);
        }
        self.settings = Arc::new(settings);
        self.send(SceneDelta { settings: Some(self.settings.clone()), ..update });
        Ok(())
    }

    fn resolve_all(&mut self, settings: &Settings) -> (Vec<RenderableId>, ResolvedAssets) {
        let used = RenderableCache::distinct(
            self.snapshot.renderable_ids.iter().flatten().chain(self.assigned_by_code.values()).copied(),
        );
        let holder = self.holder().to_owned();
        self.renderables.registry.begin();
        let resolved = self.renderables.resolve(&self.files, &holder, settings, &used);
        (used, resolved)
    }
}

pub fn check(value: &impl Check) -> Result<(), Error> {
    Error::unless_empty(value.mistakes().into_iter().map(|mistake| mistake.into_placeless()).collect())
}

fn refuse_errors(resolved: &ResolvedAssets) -> Result<(), Error> {
    let faults = resolved.renderables.iter().flat_map(|(_, faults)| faults).chain(&resolved.faults);
    let mut errors = faults.map(|fault| fault.diagnostic.clone()).filter(Diagnostic::is_error).collect();
    diagnose::sort_and_dedup(&mut errors, Path::new(""));
    Error::unless_empty(errors)
}
