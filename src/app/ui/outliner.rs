//! The tree of entities. Only the rows in view are laid out, so its size does not matter.

use egui::{RichText, Ui};
use foldhash::{HashMap, HashSet};

use super::QUIET;
use crate::app::input::Command;
use crate::app::viewer::Viewer;
use crate::diagnostic::printable;
use crate::world::{EntityId, World};

const ROW_HEIGHT: f32 = 18.0;

#[derive(Default)]
pub struct Outliner {
    search: String,
    opened: HashSet<EntityId>,
    /// Each with its depth. Worked out when first needed.
    rows: Option<Vec<(EntityId, u16)>>,
    /// The selected entity that has been scrolled to.
    revealed: Option<EntityId>,
}

impl Outliner {
    pub fn forget_rows(&mut self) {
        self.rows = None;
    }

    fn rows(&self, world: &World) -> Vec<(EntityId, u16)> {
        let wanted = self.search.trim().to_lowercase();
        if !wanted.is_empty() {
            let holds = |text: &str| text.to_lowercase().contains(&wanted);
            let matches = |&id: &EntityId| match wanted.contains('/') {
                true => world.path(id).is_some_and(|path| holds(&path)),
                false => world
                    .label(id)
                    .iter()
                    .chain(world.entity(id).and_then(|entity| entity.components.model.as_ref()))
                    .any(|text| holds(text)),
            };
            return world.ids().iter().copied().filter(matches).map(|id| (id, 0)).collect();
        }
        let mut children: HashMap<_, Vec<_>> = HashMap::default();
        for &id in world.ids().iter().rev() {
            let parent = world.parent(id);
            if parent.is_none_or(|parent| self.opened.contains(&parent)) {
                children.entry(parent).or_default().push(id);
            }
        }
        let mut under =
            |parent, depth: u16| children.remove(&parent).unwrap_or_default().into_iter().map(move |id| (id, depth));
        let (mut open, mut rows) = (Vec::from_iter(under(None, 0)), Vec::new());
        while let Some((id, depth)) = open.pop() {
            rows.push((id, depth));
            open.extend(under(Some(id), depth.saturating_add(1)));
        }
        rows
    }

    pub fn show(&mut self, ui: &mut Ui, viewer: &Viewer, commands: &mut Vec<Command>, height: f32) {
        let world = &viewer.scene.world;
        let hint = format!("Search {} entities", world.len());
        if ui
            .add(
                egui::TextEdit::singleline(&mut self.search)
                    .hint_text(RichText::new(hint).color(QUIET))
                    .desired_width(f32::INFINITY),
            )
            .changed()
        {
            self.rows = None;
        }
        let picked = &viewer.editor.selection.picked;
        let newly = picked.last().copied().filter(|&last| self.revealed.replace(last) != Some(last));
        for above in std::iter::successors(newly, |&id| world.parent(id)).skip(1) {
            self.rows.take_if(|_| self.opened.insert(above));
        }
        let rows = self.rows.take().unwrap_or_else(|| self.rows(world));
        let mut list = egui::ScrollArea::vertical().id_salt("tree").max_height(height).auto_shrink([false, true]);
        if let Some(row) = newly.and_then(|id| rows.iter().position(|(own, _)| *own == id)) {
            list = list.vertical_scroll_offset(
                (row as f32 * (ROW_HEIGHT + ui.spacing().item_spacing.y) - height / 2.0).max(0.0),
            );
        }
        let (is_searching, mut toggled, mut chosen) = (!self.search.trim().is_empty(), None, None);
        list.show_rows(ui, ROW_HEIGHT, rows.len(), |ui, in_view| {
            for &(id, depth) in &rows[in_view] {
                ui.horizontal(|ui| {
                    ui.add_space(f32::from(depth.min(12)) * 12.0);
                    let (_, arrow) = ui.allocate_exact_size(egui::Vec2::splat(12.0), egui::Sense::click());
                    if !world.children(id).is_empty() && !is_searching {
                        egui::collapsing_header::paint_default_icon(ui, self.opened.contains(&id).into(), &arrow);
                        toggled = toggled.or(arrow.clicked().then_some(id));
                    }
                    let name = if is_searching { world.path(id) } else { world.label(id).map(String::from) };
                    let name = RichText::new(printable(&name.unwrap_or_default()));
                    let row = ui.selectable_label(
                        picked.contains(&id),
                        if world.is_shown(id) { name } else { name.color(QUIET).italics() },
                    );
                    chosen = chosen.or(row.clicked().then_some(id));
                    commands.extend(row.double_clicked().then_some(Command::Frame));
                });
            }
        });
        self.rows = toggled.is_none().then_some(rows);
        if let Some(id) = toggled.filter(|id| !self.opened.remove(id)) {
            self.opened.insert(id);
        }
        if let Some(id) = chosen {
            // It goes before the `Frame` of a double click.
            let adds = ui.input(|input| input.modifiers.shift);
            commands.insert(0, Command::Select(id, adds));
            let leaves = adds && picked.contains(&id);
            self.revealed = if leaves { picked.iter().copied().rfind(|&other| other != id) } else { Some(id) };
            ui.ctx().request_repaint();
        }
    }
}
