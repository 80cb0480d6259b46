//! What is drawn over the scene with egui. Until asked for more, that is a status line and any errors.

mod assets_panel;
mod outliner;
mod panels;

use egui::{Align2, Color32, Context, RichText, vec2};
use winit::event::WindowEvent;
use winit::window::Window;

use super::input::{Command, KEYS};
use super::terminal;
use super::viewer::Viewer;
use crate::diagnostic::{Diagnostic, printable};
use crate::render::UiFrame;
pub use panels::FrameInfo;

const WRONG: Color32 = Color32::from_rgb(255, 130, 115);
const QUIET: Color32 = Color32::from_gray(165);

/// More than these would not be read before the next save.
const MAX_ERRORS: usize = 20;

pub struct Ui {
    state: egui_winit::State,
    side: panels::SidePanel,
    /// What its buttons have asked for.
    pub commands: Vec<Command>,
}

/// All that it shows, beside the viewer.
pub struct UiInput<'a> {
    pub diagnostics: &'a [Diagnostic],
    pub frame_info: FrameInfo,
    pub handles: Option<transform_gizmo::GizmoDrawData>,
}

impl Ui {
    pub fn new(window: &Window) -> Self {
        let context = Context::default();
        context.set_theme(egui::Theme::Dark);
        context.all_styles_mut(|style| {
            // Whatever moves by itself would keep a still window drawing.
            (style.animation_time, style.visuals.text_cursor.blink) = (0.0, false);
            (style.scroll_animation, style.interaction.selectable_labels) =
                (egui::style::ScrollAnimation::none(), false);
            style.visuals.override_text_color = Some(Color32::from_gray(225));
        });
        let state = egui_winit::State::new(
            context,
            egui::ViewportId::ROOT,
            window,
            Some(window.scale_factor() as f32),
            None,
            None,
        );
        Self { state, side: panels::SidePanel::default(), commands: Vec::new() }
    }

    /// Returns whether the event is for the panels alone, and whether they must be drawn again for it.
    pub fn handle_event(&mut self, window: &Window, event: &WindowEvent, viewer: &Viewer) -> (bool, bool) {
        let context = self.state.egui_ctx().clone();
        let is_over = |at: glam::Vec2| {
            let layer = context.layer_id_at(egui::pos2(at.x, at.y) / context.pixels_per_point());
            !viewer.input.is_pressed()
                && (layer.is_some_and(|layer| layer.order != egui::Order::Background)
                    || context.egui_is_using_pointer())
        };
        let was_over = is_over(viewer.input.pointer);
        let (is_ours, redraws) = match event {
            WindowEvent::CursorMoved { position, .. } => {
                // While no frame takes them, only the last move is worth keeping.
                let events = &mut self.state.egui_input_mut().events;
                events.pop_if(|last| matches!(last, egui::Event::PointerMoved(_)));
                (false, was_over || is_over(glam::vec2(position.x as f32, position.y as f32)))
            }
            WindowEvent::MouseInput { .. } | WindowEvent::MouseWheel { .. } => (was_over, true),
            WindowEvent::Touch(touch) => (is_over(glam::vec2(touch.location.x as f32, touch.location.y as f32)), true),
            WindowEvent::KeyboardInput { event, .. } if context.text_edit_focused() => (event.state.is_pressed(), true),
            // Otherwise Tab and the arrows would wander among its buttons.
            WindowEvent::KeyboardInput { .. } => return (false, false),
            _ => (false, false),
        };
        let _ = self.state.on_window_event(window, event);
        (is_ours, redraws)
    }

    /// The entities or assets may have changed.
    pub fn forget_scene(&mut self) {
        self.side.forget_scene();
    }

    pub fn wants_another_frame(&self) -> bool {
        self.state.egui_ctx().has_requested_repaint()
    }

    pub fn run(&mut self, window: &Window, viewer: &mut Viewer, facts: &UiInput) -> UiFrame {
        let context = self.state.egui_ctx().clone();
        let output = context.run_pass(self.state.take_egui_input(window), |context| {
            if let Some(shape) = &facts.handles {
                handles(context, shape);
            }
            let left = if viewer.shows_panels {
                self.side.show(context, viewer, &facts.frame_info, &mut self.commands)
            } else {
                0.0
            };
            status(context, viewer, facts.diagnostics, left);
            errors(context, facts.diagnostics, left);
            if viewer.shows_keys {
                keys(context);
            }
        });
        self.state.handle_platform_output(window, output.platform_output);
        let pixels_per_point = output.pixels_per_point;
        UiFrame {
            shapes: context.tessellate(output.shapes, pixels_per_point),
            textures: output.textures_delta,
            pixels_per_point,
        }
    }
}

fn card(margin: egui::Vec2) -> egui::Frame {
    egui::Frame::new().fill(Color32::from_rgb(30, 31, 37)).corner_radius(4).inner_margin(margin)
}

fn area(name: &str) -> egui::Area {
    egui::Area::new(egui::Id::unique(name)).fade_in(false)
}

fn handles(context: &Context, shape: &transform_gizmo::GizmoDrawData) {
    let mut mesh = egui::Mesh { indices: shape.indices.clone(), ..Default::default() };
    for (&at, &[red, green, blue, alpha]) in shape.vertices.iter().zip(&shape.colors) {
        mesh.colored_vertex(
            egui::Pos2::from(at) / context.pixels_per_point(),
            egui::Rgba::from_rgba_premultiplied(red, green, blue, alpha).into(),
        );
    }
    context.layer_painter(egui::LayerId::background()).add(mesh);
}

fn status(context: &Context, viewer: &Viewer, diagnostics: &[Diagnostic], left: f32) {
    let selection = &viewer.editor.selection;
    let selected = selection.picked.last().zip(selection.written.as_ref()).map(|(&id, (place, _))| {
        let more = if selection.picked.len() > 1 {
            format!(" and {} more", selection.picked.len() - 1)
        } else {
            String::new()
        };
        let file = place.file.file_name().unwrap_or_default().display();
        format!("{}{more}   {file}:{}", viewer.scene.path(id).unwrap_or_default(), place.line)
    });
    let problems = (!diagnostics.is_empty()).then(|| terminal::summary(diagnostics));
    let plain = selected.into_iter().chain(viewer.status()).chain(problems).map(|text| RichText::new(printable(&text)));
    let note = viewer.note.iter().map(|note| {
        note.as_ref()
            .map_or_else(|cause| RichText::new(printable(cause)).color(WRONG), |done| RichText::new(printable(done)))
    });
    let mut parts: Vec<RichText> = plain.chain(note).collect();
    parts.extend(parts.is_empty().then(|| RichText::new("Tab for panels, ? for keys").color(QUIET)));
    let mut line = egui::text::LayoutJob::default();
    for (index, part) in parts.into_iter().enumerate() {
        for piece in (index > 0).then(|| RichText::new("   ·   ").color(QUIET)).into_iter().chain([part]) {
            piece.size(12.0).append_to(
                &mut line,
                &context.global_style(),
                egui::FontSelection::Default,
                egui::Align::Center,
            );
        }
    }
    // Painted rather than laid out, so that it takes no clicks and is in place in its first frame.
    line.wrap.max_width = context.content_rect().width() - left - 24.0;
    let painter = context.layer_painter(egui::LayerId::background());
    let text = painter.layout_job(line);
    let corner = context.content_rect().left_bottom() + vec2(left + 12.0, -9.0 - text.size().y);
    painter.add(card(vec2(6.0, 3.0)).paint(egui::Rect::from_min_size(corner, text.size())));
    painter.galley(corner, text, Color32::WHITE);
}

fn errors(context: &Context, diagnostics: &[Diagnostic], left: f32) {
    let room = context.content_rect().size() - vec2(left + 36.0, 0.0);
    let mut errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).take(MAX_ERRORS).peekable();
    if errors.peek().is_some() {
        area("errors").anchor(Align2::LEFT_BOTTOM, vec2(left + 6.0, -32.0)).show(context, |ui| {
            card(vec2(10.0, 8.0)).stroke((1.0, WRONG)).show(ui, |ui| {
                let height = room.y * 0.35;
                egui::ScrollArea::both()
                    .max_width(room.x)
                    .max_height(height)
                    .min_scrolled_height(height)
                    .min_scrolled_width(room.x)
                    .show(ui, |ui| {
                        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
                        for text in errors.map(Diagnostic::to_string) {
                            let (title, rest) = text.split_once('\n').unwrap_or((&text, ""));
                            ui.label(RichText::new(title).monospace().color(WRONG));
                            ui.monospace(rest);
                        }
                    });
            });
        });
    }
}

fn keys(context: &Context) {
    area("keys").order(egui::Order::Foreground).anchor(Align2::CENTER_CENTER, vec2(0.0, 0.0)).show(context, |ui| {
        card(vec2(16.0, 12.0)).show(ui, |ui| {
            egui::Grid::new("keys").spacing([20.0, 3.0]).show(ui, |ui| {
                for (keys, does) in KEYS {
                    ui.monospace(*keys);
                    ui.label(does.replace('`', ""));
                    ui.end_row();
                }
            });
        });
    });
}
