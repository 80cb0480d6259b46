//! What a window draws over a finished frame: outlines, and then its panels.

use glam::{Vec2, Vec4Swizzles};

use super::Renderer;
use super::draw::{FrameContext, Recorder};
use super::gpu::begin_pass;
use super::pipelines::{Features, MASK_FORMAT, PassKey, PipelineKind};
use super::view::{RenderView, Tile};
use crate::bounds::Bounds;
use crate::world::{CameraPose, EntityId};

/// How far beyond an entity its outline can reach, in pixels.
const REACH: f32 = 6.0;

#[derive(Default)]
pub struct Overlays<'a> {
    pub selected: &'a [EntityId],
    pub changed: &'a [EntityId],
    pub panels: Option<UiFrame>,
}

/// One frame of egui.
pub struct UiFrame {
    pub shapes: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

/// Made when first needed.
#[derive(Default)]
pub struct OverlayResources {
    mask: Option<wgpu::TextureView>,
    painter: Option<egui_wgpu::Renderer>,
    unsent: Vec<(egui::TextureId, egui::epaint::ImageDelta)>,
    unused: Vec<egui::TextureId>,
}

impl Renderer {
    /// Keeps the changes to the panels' textures, which come only once, even if their frame is never drawn.
    pub(super) fn take_textures(&mut self, decoration: &mut Overlays) {
        if let Some(UiFrame { textures, .. }) = &mut decoration.panels {
            self.brushes
                .unsent
                .extend(textures.set.drain().flat_map(|(id, deltas)| deltas.into_iter().map(move |delta| (id, delta))));
            self.brushes.unused.extend(textures.free.drain());
        }
    }

    pub(super) fn decorate(
        &mut self,
        decoration: Overlays,
        view: &CameraPose,
        size: [u32; 2],
        (target, format): (&wgpu::TextureView, wgpu::TextureFormat),
    ) {
        let has_outlines = decoration.selected.len() + decoration.changed.len() > 0;
        if !has_outlines && decoration.panels.is_none() {
            return;
        }
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        if has_outlines {
            self.outline(&mut encoder, &decoration, (view, Tile::whole(size)), (target, format));
        }
        if let Some(UiFrame { shapes, pixels_per_point, .. }) = decoration.panels {
            let (device, queue) = (&self.gpu.device, &self.gpu.queue);
            let options = egui_wgpu::RendererOptions { dithering: false, ..Default::default() };
            let OverlayResources { painter, unsent, unused, .. } = &mut self.brushes;
            let painter = painter.get_or_insert_with(|| egui_wgpu::Renderer::new(device, format, options));
            for (id, delta) in unsent.drain(..) {
                painter.update_texture(device, queue, id, &delta);
            }
            let screen = egui_wgpu::ScreenDescriptor { size_in_pixels: size, pixels_per_point };
            painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
            painter.render(
                &mut begin_pass(&mut encoder, Some((target, None, None)), None).forget_lifetime(),
                &shapes,
                &screen,
            );
            for id in unused.drain(..) {
                painter.free_texture(&id);
            }
        }
        self.gpu.queue.submit([encoder.finish()]);
    }

    /// Draws the entities into a mask, through whatever hides them, and then the mask's edge.
    fn outline(
        &mut self,
        encoder: &mut wgpu::CommandEncoder,
        decoration: &Overlays,
        (view, tile): (&CameraPose, Tile),
        (target, format): (&wgpu::TextureView, wgpu::TextureFormat),
    ) {
        let render_view = RenderView::of(view, &tile, &self.gpu_scene.bounds);
        let (frustum, mut covered) = (render_view.frustum(), Bounds::EMPTY);
        self.brushes.mask.take_if(|mask| [mask.texture().width(), mask.texture().height()] != tile.size);
        let mask = self.brushes.mask.get_or_insert_with(|| {
            self.gpu.attachment(tile.size, MASK_FORMAT, 1, wgpu::TextureUsages::TEXTURE_BINDING)
        });
        let bindings = self.gpu.bind(&self.pipelines.layouts.render_view, [self.render_view.binding()]);
        let of_mask = self.gpu.bind(&self.pipelines.layouts.mask, [wgpu::BindingResource::TextureView(mask)]);
        let mut tools = FrameContext { gpu: &self.gpu, pipelines: &mut self.pipelines, stats: Default::default() };
        let pass = begin_pass(encoder, Some((mask, None, Some(wgpu::Color::TRANSPARENT))), None);
        let mut recorder =
            Recorder::new(&mut tools, pass, PassKey { color: Some(MASK_FORMAT), ..PassKey::default() }, &bindings);
        for (entities, features) in [(decoration.changed, Features::CHANGED), (decoration.selected, Features::empty())]
        {
            let slots = entities.iter().flat_map(|&id| self.gpu_scene.slots(id));
            let mut slots: Vec<_> =
                slots.filter(|(batch, index)| frustum.sees(&batch.bounds[*index as usize])).collect();
            slots.sort_unstable_by_key(|&(batch, index)| (std::ptr::from_ref(batch), index));
            covered = slots.iter().map(|(batch, index)| batch.bounds[*index as usize]).fold(covered, Bounds::union);
            for run in slots.chunk_by(|a, b| std::ptr::eq(a.0, b.0) && a.1 + 1 == b.1) {
                recorder.silhouette(run[0].0, run[0].1..run[0].1 + run.len() as u32, PipelineKind::Mask, features);
            }
        }
        drop(recorder);
        if let Some([low, high]) = covered
            .nonempty()
            .map(|covered| on_screen(&render_view, &covered, tile.size))
            .filter(|[low, high]| low.cmplt(*high).all())
        {
            let pass = begin_pass(encoder, Some((target, None, None)), None);
            let mut recorder =
                Recorder::new(&mut tools, pass, PassKey { color: Some(format), ..PassKey::default() }, &of_mask);
            recorder.pass.set_scissor_rect(low.x, low.y, high.x - low.x, high.y - low.y);
            recorder
                .use_pipeline(PipelineKind::Outline, if tile.is_hidpi() { Features::HIDPI } else { Features::empty() });
            recorder.pass.draw(0..3, 0..1);
        }
    }
}

/// The corners of the pixels that a box and its outline may cover.
fn on_screen(render_view: &RenderView, bounds: &Bounds, size: [u32; 2]) -> [glam::UVec2; 2] {
    let (size, matrix) = (glam::UVec2::from(size).as_vec2(), render_view.clip_from_relative());
    let corners = bounds.corners().map(|corner| matrix * (corner - render_view.origin).extend(1.0));
    let pixels = corners.map(|clip| (clip.xy() / clip.w * Vec2::new(0.5, -0.5) + 0.5) * size);
    let [low, high] = match corners.iter().all(|clip| clip.w > 0.0) {
        true => {
            [pixels.into_iter().fold(size, Vec2::min) - REACH, pixels.into_iter().fold(Vec2::ZERO, Vec2::max) + REACH]
        }
        false => [Vec2::ZERO, size],
    };
    [low, high].map(|corner| corner.clamp(Vec2::ZERO, size).as_uvec2())
}
