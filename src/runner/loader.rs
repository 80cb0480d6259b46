//! Turns files, and requests from code, into updates for a world. It owns the last good scene.

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use foldhash::{HashMap, HashSet};
use slotmap::SlotMap;

use super::blame;
use super::looks::LookTable;
use super::reading::{Origin, Reading, SceneReader};
use crate::assets::{Dressed, Outfit};
use crate::diagnostic::{Diagnostic, Error};
use crate::files::Files;
use crate::scene::graph::{self, Locator, Node};
use crate::scene::{Check, Document, Entity, Settings, Window, diff};
use crate::world::{EntityId, LookId, Put, Update};

/// The version of the file that the world shows. The vectors run side by side.
#[derive(Default)]
struct Shown {
    document: Option<Arc<Document>>,
    settings: Arc<Settings>,
    nodes: Vec<Node>,
    ids: Vec<EntityId>,
    worn: Vec<Option<LookId>>,
}

pub struct Loader {
    pub files: Files,
    pub reader: SceneReader,
    pub looks: LookTable,
    shown: Shown,
    /// The file's settings, with what code has changed in them.
    settings: Arc<Settings>,
    ids: SlotMap<EntityId, ()>,
    spawned: HashSet<EntityId>,
    /// The looks that code has given to entities.
    dressed_by_code: HashMap<EntityId, LookId>,
    outbox: Sender<Update>,
}

impl Loader {
    pub fn new(origin: Origin, files: Files, outbox: Sender<Update>) -> Self {
        Self {
            files,
            reader: SceneReader::new(origin),
            looks: LookTable::default(),
            shown: Shown::default(),
            settings: Arc::default(),
            ids: SlotMap::default(),
            spawned: HashSet::default(),
            dressed_by_code: HashMap::default(),
            outbox,
        }
    }

    /// Reads what has changed, and sends one update or, if the scene is broken, none.
    /// `on_window` hears of the window's settings before any asset is loaded.
    pub fn reload(&mut self, on_window: impl FnOnce(&Window)) -> Vec<Diagnostic> {
        self.files.begin();
        self.looks.registry.begin();
        let Reading { document, mut diagnostics } = match self.reader.read(&self.files) {
            Ok(reading) => reading,
            Err(unreadable) => return vec![unreadable],
        };
        if let Some(written) = &document.settings {
            let mut settings = self.settings.clone();
            if !Arc::ptr_eq(written, &self.shown.settings) {
                Arc::make_mut(&mut settings).follow(&self.shown.settings, written);
            }
            on_window(&settings.window);
            self.resolve(&document, settings, &mut diagnostics);
        }
        blame::tidy(&mut diagnostics, &document.source.path);
        diagnostics
    }

    /// Goes on even after errors in the text, so as to find those in its names too.
    fn resolve(&mut self, document: &Arc<Document>, settings: Arc<Settings>, diagnostics: &mut Vec<Diagnostic>) {
        let mut nodes = graph::flatten(document);
        let locator = Locator::new(document);
        // An entity that could not be read might be the parent that another names.
        if diagnostics.is_empty() {
            diagnostics.extend(graph::link(&mut nodes, &locator));
        }
        let is_broken = !diagnostics.is_empty();
        diagnostics.extend(blame::too_many_lights(&nodes, &locator));

        let paired = diff::pair(&self.shown.nodes, &nodes);
        let wear = |(node, old): (&Node, &Option<u32>)| {
            let same = |&old: &usize| {
                let earlier = &self.shown.nodes[old].entity;
                Arc::ptr_eq(earlier, &node.entity) || Outfit::is_shared(earlier, &node.entity)
            };
            old.map(|old| old as usize)
                .filter(same)
                .map_or_else(|| self.looks.id(&node.entity), |old| self.shown.worn[old])
        };
        let worn: Vec<Option<LookId>> = nodes.iter().zip(&paired).map(wear).collect();
        let used = LookTable::distinct(worn.iter().flatten().chain(self.dressed_by_code.values()).copied());
        let dressed = self.looks.dress(&self.files, &document.source.path, &settings, &used);
        let (faults, blocks) = blame::place(document, &nodes, &worn, &used, &dressed);
        diagnostics.extend(faults);
        if is_broken || blocks {
            return;
        }

        let mut update = Update::default();
        self.looks.accept_only(&used, dressed, &mut update);
        self.looks.prepare_lods(worn.iter().flatten().copied());
        self.files.forget_unused();
        let ids = self.compare(&nodes, &paired, &worn, &mut update);
        if self.shown.document.is_none() || settings != self.settings {
            update.settings = Some(settings.clone());
        }
        let written = document.settings.clone().unwrap_or_default();
        (self.shown, self.settings) =
            (Shown { document: Some(document.clone()), settings: written, nodes, ids, worn }, settings);
        self.send(update);
    }

    /// Gives each node its id, and adds to `update` the entities that came, went or changed.
    fn compare(
        &mut self,
        nodes: &[Node],
        paired: &[Option<u32>],
        worn: &[Option<LookId>],
        update: &mut Update,
    ) -> Vec<EntityId> {
        let old = &self.shown;
        let ids: Vec<EntityId> = paired
            .iter()
            .map(|pair| pair.map_or_else(|| self.ids.insert(()), |index| old.ids[index as usize]))
            .collect();
        let mut stays = vec![false; old.ids.len()];
        for (index, node) in nodes.iter().enumerate() {
            let parent = node.parent.map(|parent| ids[parent as usize]);
            let unchanged = paired[index].is_some_and(|earlier| {
                stays[earlier as usize] = true;
                let earlier = &old.nodes[earlier as usize];
                let same = Arc::ptr_eq(&earlier.entity, &node.entity) || earlier.entity.same_alone(&node.entity);
                same && earlier.parent.map(|parent| old.ids[parent as usize]) == parent
            });
            if !unchanged {
                self.dressed_by_code.remove(&ids[index]);
                update.puts.push(Put { id: ids[index], entity: node.entity.clone(), parent, look: worn[index] });
            }
        }
        update.removed.extend(old.ids.iter().zip(stays).filter(|(_, stays)| !stays).map(|(id, _)| id));
        for id in &update.removed {
            self.ids.remove(*id);
            self.dressed_by_code.remove(id);
        }
        update.order = (ids != old.ids).then(|| ids.clone());
        ids
    }

    fn send(&self, update: Update) {
        // The world has gone only if the program is ending.
        let _ = self.outbox.send(update);
    }

    /// The file that paths are relative to.
    pub fn holder(&self) -> &Path {
        self.shown.document.as_ref().map_or(self.reader.path(), |document| &document.source.path)
    }

    /// The line at which each of the file's entities begins.
    pub fn lines(&self) -> HashMap<EntityId, usize> {
        let Some(document) = &self.shown.document else { return HashMap::default() };
        let locator = Locator::new(document);
        let line = |node: usize| document.source.line(locator.span(&self.shown.nodes, node, &[]).start);
        self.shown.ids.iter().enumerate().map(|(node, &id)| (id, line(node))).collect()
    }

    /// Adds an entity from code, or with an `id`, replaces one.
    pub fn put(&mut self, id: Option<EntityId>, entity: Entity, parent: Option<EntityId>) -> Result<EntityId, Error> {
        check(&entity)?;
        let mut update = Update::default();
        let look = self.looks.id(&entity);
        if let Some(look) = look.filter(|&look| !self.looks.is_loaded(look)) {
            let holder = self.holder().to_owned();
            let mut dressed = self.looks.dress(&self.files, &holder, &self.settings, &[look]);
            dressed.faults.clear();
            refuse_errors(&dressed)?;
            self.looks.accept(&[look], &mut dressed, &mut update);
        }
        let id = id.unwrap_or_else(|| {
            let id = self.ids.insert(());
            self.spawned.insert(id);
            id
        });
        _ = match look {
            Some(look) => self.dressed_by_code.insert(id, look),
            None => self.dressed_by_code.remove(&id),
        };
        update.puts.push(Put { id, entity: Arc::new(entity), parent, look });
        self.send(update);
        if self.looks.is_cluttered() {
            let (used, dressed) = self.dress_all(&self.settings.clone());
            let mut update = Update::default();
            self.looks.accept_only(&used, dressed, &mut update);
            self.send(update);
        }
        Ok(id)
    }

    /// Frees what was kept for entities that have left the world.
    pub fn forget(&mut self, gone: impl IntoIterator<Item = EntityId>) {
        for id in gone {
            self.dressed_by_code.remove(&id);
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
        let mut update = Update::default();
        if !settings.same_assets(&self.settings) {
            let (used, dressed) = self.dress_all(&settings);
            refuse_errors(&dressed)?;
            self.looks.accept_only(&used, dressed, &mut update);
        }
        self.settings = Arc::new(settings);
        self.send(Update { settings: Some(self.settings.clone()), ..update });
        Ok(())
    }

    fn dress_all(&mut self, settings: &Settings) -> (Vec<LookId>, Dressed) {
        let used = LookTable::distinct(self.shown.worn.iter().flatten().chain(self.dressed_by_code.values()).copied());
        let holder = self.holder().to_owned();
        self.looks.registry.begin();
        let dressed = self.looks.dress(&self.files, &holder, settings, &used);
        (used, dressed)
    }
}

pub fn check(value: &impl Check) -> Result<(), Error> {
    Error::unless_empty(value.mistakes().into_iter().map(|mistake| mistake.into_placeless()).collect())
}

fn refuse_errors(dressed: &Dressed) -> Result<(), Error> {
    let faults = dressed.looks.iter().flat_map(|(_, faults)| faults).chain(&dressed.faults);
    let mut errors = faults.map(|fault| fault.diagnostic.clone()).filter(Diagnostic::is_error).collect();
    blame::tidy(&mut errors, Path::new(""));
    Error::unless_empty(errors)
}
