//! From a request to an edit of the scene's file as it now is, which is made only if the scene then loads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{DVec3, Vec3};

use super::edit_entity::{self, Edit};
use super::history::UndoStack;
use crate::files::{self, LateWrites, Source, TextFile, sniff};
use crate::runner::{Loader, Snapshot};
use crate::scene::{FieldMask, LayerKind, SourceMap, TransformDelta, names};
use crate::syntax::{self, Span, Style, TextEdit, insert_after, insert_in, spliced};
use crate::world::{CameraPose, EntityId};

#[derive(Clone)]
pub enum EditCommand {
    Adjust(Vec<(EntityId, TransformDelta)>),
    /// With how far to move each duplicate, so that it can be seen.
    Duplicate(Vec<(EntityId, Vec3)>),
    Delete(Vec<EntityId>),
    /// A model file, and the point for it to stand on.
    Add(PathBuf, DVec3),
    /// As the camera of this name, or the scene's own. The point is the origin that the view is measured from.
    SaveView(Option<String>, CameraPose, DVec3),
    Undo,
    Redo,
}

/// What it did, with any entities that it made; or why it did nothing.
pub type EditResult = Result<(String, Vec<EntityId>), String>;

#[derive(Default)]
pub struct WriteBack {
    undo: UndoStack,
    redo: UndoStack,
    pub late_writes: LateWrites,
}

impl WriteBack {
    pub fn act(&mut self, loader: &mut Loader, request: &EditCommand) -> EditResult {
        let (doing, mut done) = match request {
            EditCommand::Adjust(_) => ("change it", "Saved"),
            EditCommand::Duplicate(_) => ("duplicate it", "Duplicated"),
            EditCommand::Delete(_) => ("delete it", "Deleted"),
            EditCommand::Add(..) => ("add the model", "Added"),
            EditCommand::SaveView(..) => ("save the view", "Saved the view"),
            EditCommand::Undo => ("undo", "Undone"),
            EditCommand::Redo => ("redo", "Redone"),
        };
        let mut made = self.edit(loader, request);
        // Beside its original, a duplicate may be off the edge of what it stands on.
        for way in [-1.0, 0.0] {
            if let (Err(_), EditCommand::Duplicate(all)) = (&made, request) {
                made = self.edit(loader, &EditCommand::Duplicate(all.iter().map(|&(id, by)| (id, by * way)).collect()));
                done = if way == 0.0 { "Duplicated in the same place, as there is no room beside it" } else { done };
            }
        }
        let made = made.map_err(|cause| format!("Cannot {doing}: {cause}"))?;
        Ok((if made.is_some() { done } else { "Nothing changed" }.to_owned(), made.unwrap_or_default()))
    }

    /// Returns the entities that it made, or nothing if the text stays as it is.
    fn edit(&mut self, loader: &mut Loader, request: &EditCommand) -> Result<Option<Vec<EntityId>>, String> {
        self.late_writes.carry_over();
        let (file, snapshot) = current(loader)?;
        let source_map = snapshot.source_map().ok_or("there is no scene")?;
        let page =
            EditContext { snapshot: &snapshot, source_map: &source_map, text: &source_map.project.root().source.text };
        let mut splices = match request {
            EditCommand::Adjust(all) => page.each(all, |node, own, &delta| {
                Ok(page.adjust(node, &own, delta)?.into_iter().map(|splice| splice.shifted(own.start)).collect())
            })?,
            EditCommand::Duplicate(all) => page.duplicate(all)?,
            EditCommand::Delete(all) => {
                page.each(&Vec::from_iter(all.iter().map(|&id| (id, ()))), |node, own, ()| {
                    page.keep_numbering(node, node)?;
                    Ok(syntax::remove(page.text, own))
                })?
            }
            EditCommand::Add(model, at) => page.add(loader, model, *at)?,
            EditCommand::SaveView(name, view, origin) => page.save_view(name.as_deref(), view, *origin)?,
            EditCommand::Undo | EditCommand::Redo => {
                let stack = if matches!(request, EditCommand::Undo) { &mut self.undo } else { &mut self.redo };
                if stack.is_empty() {
                    return Err("there is nothing to take back".into());
                }
                stack.top_in(&file.text).ok_or_else(|| {
                    stack.pop();
                    "that text has been typed over since, so the step is skipped"
                })?
            }
        };
        // The loader's text has line feeds where this file has lone returns.
        if !file.text.contains('\n') && file.text.contains('\r') {
            for splice in &mut splices {
                splice.text = splice.text.replace('\n', "\r");
            }
        }
        let (new, undoing) = spliced(&file.text, &splices);
        if new == file.text {
            return Ok(None);
        }
        commit(loader, &file, &new, &mut self.late_writes)?;
        let made = match request {
            EditCommand::Duplicate(_) | EditCommand::Add(..) => {
                undoing.iter().filter_map(|put| loader.snapshot.written_in(&put.span)).collect()
            }
            _ => Vec::new(),
        };
        match request {
            EditCommand::Undo => self.undo.pop(),
            EditCommand::Redo => self.redo.pop(),
            _ => self.redo = UndoStack::default(),
        }
        if matches!(request, EditCommand::Undo) { &mut self.redo } else { &mut self.undo }
            .push(&file.text, new, undoing);
        Ok(Some(made))
    }
}

fn shows(loader: &Loader, source: &Source) -> bool {
    loader.snapshot.project.as_ref().is_some_and(|project| project.root().source.text == source.text)
}

/// The scene's file, once the loader is known to show just that text.
fn current(loader: &mut Loader) -> Result<(TextFile, Arc<Snapshot>), String> {
    if !loader.reader.has_file() || sniff::is_model_name(loader.holder()) {
        return Err("there is no scene file to write to; `diorama new DIR` makes one".into());
    }
    let file = TextFile::open(loader.holder()).map_err(|error| error.message)?;
    let source = Source::new(PathBuf::new(), file.text.clone());
    if !shows(loader, &source) {
        loader.reload(|_| ());
    }
    shows(loader, &source).then(|| (file, loader.snapshot.clone())).ok_or_else(|| "the file has errors".into())
}

/// Loads the new text as the file's, and only if that works, writes it.
fn commit(loader: &mut Loader, file: &TextFile, new: &str, late_writes: &mut LateWrites) -> Result<(), String> {
    file.check_writable().map_err(|error| error.message)?;
    let source = Arc::new(Source::new(files::normalize(loader.holder()), new.to_owned()));
    loader.files.unsaved.insert(source.path.clone(), source.clone());
    let problems = loader.reload(|_| ());
    loader.files.unsaved.clear();
    let saved = match shows(loader, &source) {
        true => file.save(new).map(|old| late_writes.follow(old)).map_err(|error| error.message),
        false => Err(problems
            .into_iter()
            .next()
            .map_or(String::new(), |problem| format!("the scene would have an error: {}", problem.message))),
    };
    if saved.is_err() {
        loader.reload(|_| ());
    }
    saved
}

/// The scene's own text, and what it has come to.
struct EditContext<'a> {
    snapshot: &'a Snapshot,
    source_map: &'a SourceMap<'a>,
    text: &'a str,
}

impl EditContext<'_> {
    /// Edits the text of each entity, given its node and its bytes.
    fn each<T>(&self, entities: &[(EntityId, T)], mut edit: impl FnMut(usize, Span, &T) -> Edit) -> Edit {
        let mut all = Vec::new();
        for (id, how) in entities {
            let node = self.snapshot.node(*id).ok_or("it is no longer in the file")?;
            let node = self.source_map.listed(&self.snapshot.expansion.nodes, node);
            all.extend(edit(node, self.source_map.span(&self.snapshot.expansion.nodes, node, &[]).1, how)?);
        }
        Ok(all)
    }

    /// The splices are relative to the entity's own text.
    fn adjust(&self, node: usize, own: &Span, delta: TransformDelta) -> Edit {
        let (nodes, key) = (&self.snapshot.expansion.nodes, delta.field());
        let giver = |node: usize| {
            nodes[node]
                .data
                .components
                .cold()
                .sources
                .iter()
                .find(|source| source.fields.contains(FieldMask::named(key)))
        };
        let mut inherited = None;
        match giver(node) {
            _ if nodes[node].data.components.cold().sources.iter().any(|source| source.role == LayerKind::Tile) => {}
            Some(source) if source.role == LayerKind::Override => {
                return Err(format!("an `override` gives its `{key}`"));
            }
            Some(source) if source.role == LayerKind::Prefab => {
                let is_same =
                    |other: usize| giver(other).is_some_and(|other| Arc::ptr_eq(&other.template, &source.template));
                if !self.source_map.instances_of(nodes, node).all(is_same) {
                    return Err(format!("its copies take `{key}` from different prefabs; give it one of its own"));
                }
                let (file, span) = self.source_map.span_of(node, &source.template, &[key.into()]);
                inherited = Some(&self.source_map.project.files[file].document.source.text[span]);
            }
            _ => {}
        }
        edit_entity::adjust(&self.text[own.clone()], delta, inherited)
    }

    /// Entities without a name are known by number. Refuses if a reference to a namesake of `node`,
    /// from the node `first` on, would come to mean another.
    fn keep_numbering(&self, node: usize, first: usize) -> Result<(), String> {
        let nodes = &self.snapshot.expansion.nodes;
        let base = nodes[node].data.components.base();
        let renumbered = |asker: usize| {
            let (components, parent) =
                (&nodes[asker].data.components, nodes[asker].parent.map(|parent| parent as usize));
            let relations = components.cold().relations.references().into_iter().zip(self.snapshot.links.of(asker));
            relations.chain([(components.cold().parent.as_ref(), parent)]).find_map(|(reference, target)| {
                let counts = reference?.split('/').any(|label| names::base_of(label) == base);
                reference.filter(|_| counts && target >= Some(first))
            })
        };
        let askers = if nodes[node].data.components.name.is_none() { 0..nodes.len() } else { 0..0 };
        match askers.filter(|&asker| nodes[asker].data.components.cold.is_some()).find_map(renumbered) {
            Some(reference) => Err(format!("`{reference}` would no longer mean the same entity; give that a `name`")),
            None => Ok(()),
        }
    }

    fn duplicate(&self, entities: &[(EntityId, Vec3)]) -> Edit {
        let mut taken: HashSet<String> = self
            .snapshot
            .expansion
            .nodes
            .iter()
            .filter_map(|node| node.data.components.name.as_deref())
            .map(String::from)
            .collect();
        let (mut renamed, mut renamings) = (HashMap::default(), HashMap::default());
        self.each(entities, |node, own, _| {
            if let Some((names, splice)) = edit_entity::rename(&self.text[own], |name| !taken.insert(name.to_owned())) {
                renamed.extend([names]);
                renamings.insert(node, splice);
            }
            Ok(Vec::new())
        })?;
        self.each(entities, |node, own, &shift| {
            self.keep_numbering(node, node + 1)?;
            let text = &self.text[own.clone()];
            let mut splices = self.adjust(node, &own, TransformDelta::Shift(shift))?;
            splices.extend(renamings.remove(&node).into_iter().chain(edit_entity::redirect(text, &renamed)));
            Ok(insert_after(self.text, own, &spliced(text, &splices).0, Style::of(text, &syntax::parse(text).0)))
        })
    }

    fn add(&self, loader: &mut Loader, model: &Path, at: DVec3) -> Edit {
        let path = relative(model, loader.holder()).ok_or("its path is not text")?;
        let shape = loader.shape_of(&path).ok_or_else(|| format!("`{path}` is not a model that can be read"))?;
        let root = syntax::outline(self.text, &[]).0;
        let style = Style { has_points: false, ..Style::of(self.text, &root) };
        let foot = shape.bounds().nonempty().map_or(Vec3::ZERO, |bounds| bounds.center().with_z(bounds.min.z));
        let [x, y, z] = (at - foot.as_dvec3() - shape.offset).to_array();
        let position =
            style.tuple([(x * 100.0).round() / 100.0, (y * 100.0).round() / 100.0, (z * 1000.0).round() / 1000.0]);
        let entity = format!(
            "({},{}{})",
            style.field("model", &format!("{path:?}")),
            style.space,
            style.field("position", &position)
        );
        Ok(match root.field(self.text, "entities") {
            Some(list) => insert_in(self.text, list, None, &entity, style),
            None => insert_in(self.text, &root, None, &style.field("entities", &format!("[{entity}]")), style),
        })
    }

    fn save_view(&self, name: Option<&str>, view: &CameraPose, origin: DVec3) -> Edit {
        let root = syntax::outline(self.text, &[]).0;
        let style = Style { has_points: false, ..Style::of(self.text, &root) };
        let named = |name| root.field(self.text, "cameras")?.field(self.text, name);
        if let Some(camera) = name.map_or(root.field(self.text, "camera"), named) {
            let splices = edit_entity::aim(&self.text[camera.span.clone()], view, origin, style)?;
            return Ok(splices.into_iter().map(|splice| splice.shifted(camera.span.start)).collect());
        }
        let new = style.field("camera", &spliced("()", &edit_entity::aim("()", view, origin, style)?).0);
        let Some(first) = root.children.first().map(|first| first.extent().start) else {
            return Ok(insert_in(self.text, &root, None, &new, style));
        };
        // It goes first, since the end of the file may be far away.
        let before = self.text[..first].trim_end_matches([' ', '\t']);
        let line_start = before.strip_suffix("\r\n").or(before.strip_suffix('\n'));
        Ok(vec![TextEdit::new(
            first..first,
            format!("{new},{}", line_start.map_or(style.space, |kept| &self.text[kept.len()..first])),
        )])
    }
}

/// The way to a file from the folder of another, as a scene writes it.
fn relative(file: &Path, holder: &Path) -> Option<String> {
    let folder = files::or_here(holder.parent()?).canonicalize().ok()?;
    let file = files::or_here(file.parent()?).canonicalize().ok()?.join(file.file_name()?);
    files::way_to(&file, &folder)
}
