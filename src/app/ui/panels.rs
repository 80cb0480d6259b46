//! The panels at the side of the window.

use egui::{CollapsingHeader, Context, RichText, Ui, vec2};

use super::assets_panel::AssetsPanel;
use super::outliner::Outliner;
use super::{QUIET, area, card};
use crate::app::input::Command;
use crate::app::viewer::Viewer;
use crate::diagnostic::{counted, printable, rounded};
use crate::editor::Tool;
use crate::render::{DebugView, FrameStats};

const WIDTH: f32 = 290.0;

/// Of the last frame.
#[derive(Default)]
pub struct FrameInfo {
    pub milliseconds: f32,
    pub stats: FrameStats,
    pub adapter: String,
}

#[derive(Default)]
pub struct SidePanel {
    tree: Outliner,
    registry: Option<AssetsPanel>,
}

impl SidePanel {
    pub fn forget_scene(&mut self) {
        self.tree.forget_rows();
        self.registry = None;
    }

    /// Returns how much of the window's width it takes.
    pub fn show(
        &mut self,
        context: &Context,
        viewer: &mut Viewer,
        frame_info: &FrameInfo,
        commands: &mut Vec<Command>,
    ) -> f32 {
        let (margin, height) = (vec2(10.0, 8.0), context.content_rect().height());
        area("side").fixed_pos([0.0, 0.0]).constrain(false).show(context, |ui| {
            card(margin).corner_radius(0).show(ui, |ui| {
                let inner = vec2(WIDTH, height) - 2.0 * margin;
                ui.set_min_size(inner);
                ui.set_max_size(inner);
                ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Truncate);
                egui::ScrollArea::vertical().show(ui, |ui| {
                    let section = |title: &str, is_open: bool| {
                        CollapsingHeader::new(RichText::new(title).strong()).default_open(is_open)
                    };
                    section("Entities", true)
                        .show_unindented(ui, |ui| self.tree.show(ui, viewer, commands, height * 0.3));
                    section("Selected", true).show_unindented(ui, |ui| selected(ui, viewer, commands));
                    section("View", true).show_unindented(ui, |ui| view(ui, viewer, commands));
                    section("Time", true).show_unindented(ui, |ui| time(ui, viewer, frame_info, commands));
                    section("Assets", false).show_unindented(ui, |ui| {
                        self.registry.get_or_insert_with(|| AssetsPanel::of(&viewer.scene)).show(ui)
                    });
                });
            });
        });
        WIDTH
    }
}

fn selected(ui: &mut Ui, viewer: &mut Viewer, commands: &mut Vec<Command>) {
    let (scene, selection) = (&viewer.scene, &viewer.editor.selection);
    let Some((&id, (place, text))) = selection.picked.last().zip(selection.written.as_ref()) else {
        ui.label(RichText::new("Click something in the scene.").color(QUIET));
        return;
    };
    let whole = scene.world.with_descendants(vec![id]).into_iter().take(2000).filter_map(|id| scene.world.bounds(id));
    let size = whole.collect::<crate::Bounds>().nonempty().map(|bounds| rounded(bounds.size()).join(" × ") + " m");
    let at = scene.world.precise_matrix(id).map(|matrix| format!("({})", rounded(matrix.translation).join(", ")));
    let file = format!("{}:{}", crate::files::display_path(&place.file), place.line);
    egui::Grid::new("facts").min_col_width(36.0).max_col_width(WIDTH - 70.0).num_columns(2).show(ui, |ui| {
        for (name, value) in [("path", scene.path(id)), ("line", Some(file)), ("size", size), ("at", at)] {
            ui.label(RichText::new(name).color(QUIET));
            ui.label(printable(&value.unwrap_or_default()));
            ui.end_row();
        }
    });
    let entity = crate::syntax::parse(text).0;
    for field in entity.children.iter().filter(|field| field.key.is_some()) {
        let words: Vec<&str> = text[field.extent()].split_whitespace().collect();
        ui.monospace(printable(&words.join(" ")));
    }
    ui.horizontal(|ui| {
        for (label, command) in [
            ("Frame", Command::Frame),
            ("Open", Command::Open),
            ("Duplicate", Command::Duplicate),
            ("Delete", Command::Delete),
        ] {
            commands.extend(ui.button(label).clicked().then_some(command));
        }
    });
    ui.horizontal(|ui| {
        for (tool, label) in [(Tool::Move, "Move"), (Tool::Turn, "Turn"), (Tool::Scale, "Scale")] {
            ui.selectable_value(&mut viewer.editor.tool, tool, label);
        }
        ui.checkbox(&mut viewer.editor.snaps, "Snap");
    });
}

fn view(ui: &mut Ui, viewer: &Viewer, commands: &mut Vec<Command>) {
    let modes = &viewer.modes;
    let boxes = [
        ("Wireframe", modes.wireframe, Command::Wireframe),
        ("Parts", modes.show == DebugView::Parts, Command::Parts),
        ("Normals", modes.show == DebugView::Normals, Command::Normals),
        ("Colliders", modes.colliders, Command::Colliders),
        ("Grid and axes", modes.grid, Command::Grid),
    ];
    for row in boxes.chunks(3) {
        ui.horizontal(|ui| {
            commands.extend(
                row.iter().filter(|(label, is_on, _)| ui.checkbox(&mut { *is_on }, *label).changed()).map(|own| own.2),
            )
        });
    }
    ui.horizontal(|ui| {
        for (label, command) in [("Save as camera", Command::SaveView), ("Screenshot", Command::Screenshot)] {
            commands.extend(ui.button(label).clicked().then_some(command));
        }
    });
}

fn time(ui: &mut Ui, viewer: &Viewer, frame_info: &FrameInfo, commands: &mut Vec<Command>) {
    ui.horizontal(|ui| {
        let pause = if viewer.clock.is_paused() { "Play" } else { "Pause" };
        for (label, command) in [(pause, Command::Pause), ("Step", Command::Step), ("Restart", Command::SetTime(0.0))] {
            commands.extend(ui.button(label).clicked().then_some(command));
        }
        // Going back runs physics again from the start, which must stay quick.
        let (mut time, latest) = (viewer.scene.time(), if viewer.scene.world.has_bodies() { 600.0 } else { 1e9 });
        let field = egui::DragValue::new(&mut time)
            .speed(0.02)
            .range(0.0..=latest)
            .clamp_existing_to_range(false)
            .fixed_decimals(2)
            .suffix(" s");
        let is_changed = ui.add(field).changed();
        commands.extend(is_changed.then_some(Command::SetTime(time)));
    });
    let FrameInfo { milliseconds, stats, adapter } = frame_info;
    let (triangles, draws) = (counted(stats.triangles as usize, "triangle"), counted(stats.draws as usize, "draw"));
    ui.label(format!("{milliseconds:.1} ms, {triangles}, {draws}"));
    ui.label(RichText::new(adapter).color(QUIET));
}
