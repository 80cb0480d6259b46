//! A running scene: what the library gives to programs, and what the commands are built on.

mod diagnose;
mod entities;
mod loader;
mod reading;
mod renderables;
mod snapshot;

use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use image::RgbaImage;

pub use loader::Loader;
pub use reading::SceneSource;
pub use snapshot::Snapshot;

use crate::diagnostic::{Diagnostic, Error};
use crate::files::Files;
use crate::render::{Gpu, Offscreen, Quality, ViewOptions};
use crate::scene::{Mesh, ModelSource, Settings};
use crate::world::layout::{self, LayoutWarning};
use crate::world::{CameraPose, Contact, EntityId, World};

/// The longest that physics is run in one go, in seconds of scene time.
const MAX_SIMULATED: f64 = 3600.0;

/// When more entities than this change, pointing them out says nothing.
const MAX_CHANGED: usize = 2000;

/// The loader, which a window shares with the thread that watches the files.
#[derive(Clone)]
pub struct SharedLoader(Arc<Mutex<Loader>>);

impl SharedLoader {
    pub fn lock(&self) -> MutexGuard<'_, Loader> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A scene that is loaded and can be changed, asked about and drawn.
///
/// # Reloads and changes from code
///
/// A reload applies only what changed in the file. An entity whose text changed is set to that
/// text, whatever code did to it, and comes back if code had removed it. Every other entity stays
/// as code left it. Entities made in code stay too, unless the file removes an ancestor of theirs.
/// Settings follow the same rule, field by field and name by name. Code never writes to the file.
pub struct Scene {
    pub(crate) loader: SharedLoader,
    pub(crate) world: World,
    pub(crate) closing: bool,
    pub(crate) snapshot: Arc<Snapshot>,
    /// The entities that the last reload to change any added or changed, unless they are many.
    pub(crate) changed: Vec<EntityId>,
    inbox: Receiver<loader::LoadResult>,
    /// Entities that have left the world, of which the loader is yet to hear.
    gone: Vec<EntityId>,
    warnings: Vec<Diagnostic>,
    offscreen: Option<Offscreen>,
}

/// Counts of the work that a [`Scene`] has done, and of what it holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Work {
    /// Files read.
    pub files_read: usize,
    /// Entities of the scene's list that were parsed.
    pub entities_parsed: usize,
    /// Models, material files and images decoded.
    pub assets_decoded: usize,
    /// How many of those are held now.
    pub assets_held: usize,
    /// Bytes of meshes, images, materials and instances that [`Scene::render`] sent to the GPU.
    pub bytes_uploaded: u64,
    /// Meshes and images on the GPU after the last [`Scene::render`].
    pub gpu_copies: usize,
    /// Shadow maps that [`Scene::render`] drew.
    pub shadow_maps_drawn: u64,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

impl Scene {
    /// An empty scene. Its paths are relative to the working directory.
    pub fn new() -> Self {
        Self::unloaded(SceneSource::Text("<text>".into(), "()".into()), Files::default())
    }

    /// Loads a scene file, a model file or a zip.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let mut scene = Self::unloaded(SceneSource::File(path.as_ref().into()), Files::default());
        scene.reload().map(|()| scene)
    }

    /// Loads a scene from its text. Its paths are relative to the working directory.
    pub fn from_ron(text: &str) -> Result<Self, Error> {
        let mut scene = Self::unloaded(SceneSource::Text("<text>".into(), text.into()), Files::default());
        scene.reload().map(|()| scene)
    }

    /// The first load is a reload from an empty scene.
    pub(crate) fn unloaded(origin: SceneSource, files: Files) -> Self {
        let (outbox, inbox) = mpsc::channel();
        let loader = SharedLoader(Arc::new(Mutex::new(Loader::new(origin, files, Some(outbox)))));
        Self {
            loader,
            world: World::default(),
            closing: false,
            snapshot: Arc::default(),
            changed: Vec::new(),
            inbox,
            gone: Vec::new(),
            warnings: Vec::new(),
            offscreen: None,
        }
    }

    /// Reads again whichever of its files have changed.
    ///
    /// If the text has errors, the scene stays as it was. If only assets have, it changes, with
    /// placeholders for them. Both are errors.
    pub fn reload(&mut self) -> Result<(), Error> {
        let diagnostics = self.with_loader(|loader| loader.reload(|_| ()));
        self.world.catch_up();
        self.warnings = diagnostics.iter().filter(|diagnostic| !diagnostic.is_error()).cloned().collect();
        if self.warnings.len() == diagnostics.len() { Ok(()) } else { Err(Error { diagnostics }) }
    }

    /// The warnings of the last call to [`Self::load`], [`Self::from_ron`] or [`Self::reload`].
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Applies the updates that have been prepared, and returns whether they changed anything.
    pub(crate) fn receive(&mut self) -> bool {
        let mut changed = false;
        for (update, snapshot) in self.inbox.try_iter() {
            if !Arc::ptr_eq(&snapshot, &self.snapshot)
                && self.snapshot.project.is_some()
                && (1..=MAX_CHANGED).contains(&update.puts.len())
            {
                self.changed = update.puts.iter().map(|put| put.id).collect();
            }
            self.snapshot = snapshot;
            changed |= !update.is_empty();
            let listed: foldhash::HashSet<EntityId> = update.removed.iter().copied().collect();
            self.gone.extend(self.world.apply(update).into_iter().filter(|id| !listed.contains(id)));
        }
        changed
    }

    /// Updates are sent under the lock, so they reach the world in the order in which they were made.
    fn with_loader<T>(&mut self, work: impl FnOnce(&mut Loader) -> T) -> T {
        let shared = self.loader.clone();
        let mut loader = shared.lock();
        loader.forget(self.gone.drain(..));
        let result = work(&mut loader);
        self.receive();
        result
    }

    /// Everything but the entities: the camera, the background, and the named models, textures and materials.
    pub fn settings(&self) -> &Settings {
        &self.world.settings
    }

    /// Changes the settings. On an error they stay as they were.
    pub fn configure(&mut self, change: impl FnOnce(&mut Settings)) -> Result<(), Error> {
        self.with_loader(|loader| loader.configure(change))
    }

    /// The mesh that a name in `models` stands for, if it is one given by its points.
    pub fn mesh(&self, name: &str) -> Option<&Mesh> {
        match &self.settings().models.get(name)?.source {
            ModelSource::Mesh(mesh) => Some(mesh),
            _ => None,
        }
    }

    /// Makes a name in `models` stand for a mesh. The entities that use the name change with it.
    pub fn set_mesh(&mut self, name: &str, mesh: Mesh) -> Result<(), Error> {
        self.configure(|settings| {
            let model = settings.models.entry(name.into()).or_insert_with(|| Mesh::default().into());
            model.source = ModelSource::Mesh(Arc::new(mesh));
        })
    }

    /// The scene's time, in seconds.
    pub fn time(&self) -> f64 {
        self.world.time()
    }

    /// Moves everything to where it is at a scene time. Going back runs physics again from the start.
    pub fn set_time(&mut self, seconds: f64) -> Result<(), Error> {
        if !(0.0..1e12).contains(&seconds) {
            return Err(Diagnostic::error(format!(
                "a scene's time runs from 0 to 1e12 seconds, and cannot be {seconds}"
            ))
            .into());
        }
        let start = if seconds < self.time() { 0.0 } else { self.time() };
        if self.world.has_bodies() && seconds - start > MAX_SIMULATED {
            return Err(Diagnostic::error(format!("physics runs for at most {MAX_SIMULATED} seconds at a time")).into());
        }
        self.world.set_time(seconds);
        Ok(())
    }

    /// The pairs of colliders that now touch or overlap.
    pub fn contacts(&mut self) -> Vec<Contact> {
        let (mut contacts, origin) = (self.world.contacts(), self.world.origin().as_vec3());
        for contact in &mut contacts {
            contact.point += origin;
        }
        contacts
    }

    /// Warnings for what floats, sinks into something, is a duplicate or is of an odd size.
    pub(crate) fn layout_warnings(&self) -> Vec<Diagnostic> {
        let snapshot = &self.snapshot;
        let Some(source_map) = snapshot.source_map() else { return Vec::new() };
        let (nodes, numbers) = (&snapshot.expansion.nodes, snapshot.nodes_by_id());
        let place = |LayoutWarning { entity, other, diagnostic }| {
            let warning = source_map.blame(diagnostic, nodes, numbers[entity], &[]);
            let other = other
                .map(|other| source_map.place(nodes, numbers[other], &[]))
                .filter(|other| Some(other) != warning.place.as_deref());
            other.into_iter().fold(warning, |warning, other| warning.also("the other", other))
        };
        let mut warnings = layout::survey(&self.world).into_iter().map(place).collect();
        diagnose::sort_and_dedup(&mut warnings, &source_map.project.files[0].path);
        warnings
    }

    /// Draws the scene from its camera, at its time. It needs no window.
    pub fn render(&mut self, width: u32, height: u32) -> Result<RgbaImage, Error> {
        let camera = self.settings().camera_at(None, self.time()).unwrap_or_default();
        let view = self.world.view(&camera, [width, height]);
        Ok(self.picture(&view, &ViewOptions::default(), [width, height])?)
    }

    pub(crate) fn picture(
        &mut self,
        view: &CameraPose,
        modes: &ViewOptions,
        size: [u32; 2],
    ) -> Result<RgbaImage, Diagnostic> {
        self.world.catch_up();
        let offscreen = match self.offscreen.take().filter(|offscreen| !offscreen.renderer.gpu.is_lost()) {
            Some(offscreen) => offscreen,
            None => Offscreen::new(Gpu::headless(None)?, Quality::High),
        };
        self.offscreen.insert(offscreen).image(&mut self.world, view, modes, size)
    }

    /// Frees what pictures have put on their device.
    pub(crate) fn stop_drawing(&mut self) {
        self.offscreen = None;
    }

    /// Lets pictures use a device that was started while the scene loaded.
    pub(crate) fn draw_with(&mut self, gpu: Gpu) {
        self.offscreen = Some(Offscreen::new(gpu, Quality::High));
    }

    /// What it has done so far, and what it holds.
    pub fn work(&self) -> Work {
        let loader = self.loader.lock();
        let renderer = self.offscreen.as_ref().map(|offscreen| &offscreen.renderer);
        Work {
            files_read: loader.files.reads(),
            entities_parsed: loader.reader.parsed,
            assets_decoded: loader.renderables.registry.decoded(),
            assets_held: loader.renderables.registry.held(),
            bytes_uploaded: renderer.map_or(0, |renderer| renderer.gpu.uploaded()),
            gpu_copies: renderer.map_or(0, |renderer| renderer.held()),
            shadow_maps_drawn: renderer.map_or(0, |renderer| renderer.shadow_maps_drawn),
        }
    }
}
