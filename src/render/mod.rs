//! Drawing a world. The window, `render` and `bench` all come through [`Renderer::frame`].

mod backdrop;
mod batch;
mod cascades;
mod constants;
mod cull;
mod debug_lines;
mod draw;
mod frame_lights;
mod gpu;
mod gpu_scene;
mod gtao;
mod layouts;
mod light_buffers;
mod occlusion_culling;
mod offscreen;
mod overlays;
mod pick;
mod pipelines;
mod punctual;
mod resources;
mod shaders;
mod shadows;
mod swapchain;
#[cfg(test)]
mod tests;
mod transparent;
mod view;

use bytemuck::{Pod, Zeroable};
use glam::{UVec2, Vec2, Vec3, Vec4};
use wgpu::BindingResource;

pub use draw::FrameStats;
pub use frame_lights::MAX_SUNS;
pub use gpu::Gpu;
pub use light_buffers::MAX_PUNCTUAL_MAPS;
pub use offscreen::Offscreen;
pub use overlays::{Overlays, UiFrame};
pub use pick::Picked;
pub use pipelines::DebugView;
pub use swapchain::Swapchain;

use crate::scene::Tonemap;
use crate::world::{CameraPose, World};
use backdrop::{Backdrop, Background};
use draw::{FrameContext, Recorder};
use frame_lights::FrameLights;
use gpu::{DynamicBuffer, begin_pass};
use gpu_scene::GpuScene;
use gtao::Gtao;
use light_buffers::{LightBuffers, LightUniforms, SunsUniform, ViewPair};
use pipelines::{DEPTH_FORMAT, Features, PassKey, PipelineKind, Pipelines};
use resources::GpuResources;
use view::{Projection, RenderView, Tile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quality {
    /// 4× MSAA, anisotropic filtering, ambient occlusion, and shadows that soften with distance.
    High,
    /// None of those, each of which costs a software adapter as much as the rest of the frame.
    Low,
}

impl Quality {
    pub fn for_window(gpu: &Gpu) -> Self {
        if gpu.is_software() { Self::Low } else { Self::High }
    }
}

/// Ways of looking at a scene that are not part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ViewOptions {
    pub wireframe: bool,
    pub show: DebugView,
    pub colliders: bool,
    /// A grid on the ground, with the axes.
    pub grid: bool,
    /// No background at all.
    pub transparent: bool,
    /// How far a load has come.
    pub progress: Option<f32>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct FrameUniform {
    window: Vec4,
    right: Vec3,
    exposure: f32,
    up: Vec3,
    occlusion_step: f32,
    forward: Vec3,
    plane: f32,
    ink: Vec3,
    full_height: f32,
    ambient: Vec3,
    punctual_words: u32,
    size: Vec2,
    slices: Vec2,
    irradiance: [Vec4; 9],
    suns: SunsUniform,
}

/// The textures that go with one size of picture.
struct Targets {
    made_for: ([u32; 2], wgpu::TextureFormat, u32, u32),
    depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    occlusion: Option<Gtao>,
}

pub struct Renderer {
    pub gpu: Gpu,
    quality: Quality,
    pipelines: Pipelines,
    gpu_scene: GpuScene,
    lights: LightBuffers,
    backdrop: Backdrop,
    targets: Option<Targets>,
    render_view: DynamicBuffer,
    frame: DynamicBuffer,
    marks: DynamicBuffer,
    brushes: overlays::OverlayResources,
    /// How many shadow maps have been drawn so far.
    pub shadow_maps_drawn: u64,
}

impl Renderer {
    pub fn new(gpu: Gpu, quality: Quality) -> Self {
        let pipelines = Pipelines::new(&gpu);
        Self {
            gpu_scene: GpuScene::new(GpuResources::new(&gpu, &pipelines.layouts.material, quality)),
            lights: LightBuffers::new(&gpu),
            backdrop: Backdrop::new(&gpu),
            targets: None,
            render_view: DynamicBuffer::new(&gpu, wgpu::BufferUsages::UNIFORM),
            frame: DynamicBuffer::new(&gpu, wgpu::BufferUsages::UNIFORM),
            marks: DynamicBuffer::new(&gpu, wgpu::BufferUsages::VERTEX),
            brushes: Default::default(),
            shadow_maps_drawn: 0,
            pipelines,
            quality,
            gpu,
        }
    }

    /// How many meshes and images the GPU holds.
    pub fn held(&self) -> usize {
        self.gpu_scene.held
    }

    /// Draws the world as it is at its scene time, and submits the work.
    fn frame(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        modes: &ViewOptions,
        tile: &Tile,
        (target, format): (&wgpu::TextureView, wgpu::TextureFormat),
    ) -> FrameStats {
        let disturbances = self.gpu_scene.sync(&self.gpu, world);
        let [render_view, whole] =
            [tile, &Tile::whole(tile.full_size)].map(|tile| RenderView::of(view, tile, &self.gpu_scene.bounds));
        let background = Background::of(world, modes.transparent);
        let has_gloss = self.gpu_scene.batches().any(|batch| batch.draw_state.features.contains(Features::GLOSSY));
        self.backdrop.update(&self.gpu, &mut self.gpu_scene.resources, world, background, has_gloss);
        let samples = world.settings.render.samples.unwrap_or(if self.quality == Quality::High { 4 } else { 1 });
        let targets = self.targets(tile, format, samples);
        let mut marks = if modes.grid { debug_lines::grid(view, &render_view, background.ink()) } else { Vec::new() };
        let grid_marks = marks.len() as u32;
        marks.extend(modes.colliders.then(|| debug_lines::colliders(world, &render_view)).into_iter().flatten());
        marks.extend(modes.progress.into_iter().flat_map(|fraction| debug_lines::progress(fraction, tile.size[1])));
        self.marks.fill(&self.gpu, &marks);

        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let mut tools = FrameContext { gpu: &self.gpu, pipelines: &mut self.pipelines, stats: FrameStats::default() };
        let lighting = FrameLights::of(world, &whole);
        let viewing = ViewPair { render_view: &render_view, whole: &whole, is_hidpi: tile.is_hidpi() };
        let lit = self.lights.prepare(&mut tools, &mut encoder, (&self.gpu_scene, &disturbances), &lighting, &viewing);
        self.shadow_maps_drawn += lit.maps_drawn;
        self.render_view.fill(&self.gpu, &[render_view.uniform()]);
        self.frame.fill(
            &self.gpu,
            &[frame_uniform(world, &render_view, tile, (background, &self.backdrop), &lighting, &lit)],
        );

        let runs = self.gpu_scene.runs(self.gpu_scene.batches(), &render_view, None);
        let (solid, transparent_draws) =
            runs.split_at(runs.partition_point(|run| !run.batch.draw_state.features.contains(Features::BLEND)));
        let floor = cull::visible(self.backdrop.floor.iter(), &render_view, None);
        if let Some(occlusion) = &targets.occlusion {
            occlusion.draw(
                &mut tools,
                &mut encoder,
                render_view.has_perspective(),
                [&self.render_view.0, &self.frame.0],
                solid.iter().chain(&floor),
            );
        }

        let or_blank = |view: Option<_>| BindingResource::TextureView(view.unwrap_or(&self.gpu_scene.resources.blank));
        let resources = [
            self.render_view.binding(),
            self.frame.binding(),
            or_blank(self.backdrop.reflections.as_ref()),
            or_blank(self.backdrop.sky.as_ref()),
            BindingResource::Sampler(&self.backdrop.sampler),
            or_blank(targets.occlusion.as_ref().map(|occlusion| &occlusion.result)),
        ];
        let bindings =
            self.gpu.bind(&tools.pipelines.layouts.frame, resources.into_iter().chain(self.lights.bindings()));
        let setup = PassKey {
            color: Some(format),
            multisampled: samples > 1,
            perspective: render_view.has_perspective(),
            exposed: world.settings.render.exposure != 0.0,
            ambient: lighting.ambient != Vec3::ZERO,
            environment: lighting.environment,
            fine: self.quality == Quality::High,
            shader_anisotropy: self.quality == Quality::High && self.gpu.is_software(),
            tonemap: world.settings.render.tonemap == Tonemap::Neutral,
            show: modes.show,
            ..lit.setup
        };
        let (color, resolved) = targets.multisampled.as_ref().map_or((target, None), |color| (color, Some(target)));
        let pass = begin_pass(
            &mut encoder,
            Some((color, resolved, Some(background.clear_color()))),
            Some((&targets.depth, wgpu::StoreOp::Discard)),
        );
        let mut recorder = Recorder::new(&mut tools, pass, setup, &bindings);
        for run in solid {
            recorder.faces(run);
        }
        for run in transparent_draws {
            recorder.opaque_parts(run);
        }
        if background == Background::Sky {
            recorder.bare(PipelineKind::Sky, 0..3);
        }
        for run in &floor {
            recorder.faces(run);
        }
        recorder.strokes(&runs, modes.wireframe, tile.is_hidpi());
        for (run, side) in transparent::back_to_front(transparent_draws, &render_view) {
            recorder.blended(run, side);
        }
        for (program, vertices) in
            [(PipelineKind::Grid, 0..grid_marks), (PipelineKind::DebugLines, grid_marks..marks.len() as u32)]
        {
            if !vertices.is_empty() {
                recorder.pass.set_vertex_buffer(0, self.marks.0.slice(..));
                recorder.bare(program, vertices);
            }
        }
        drop(recorder);
        let stats = tools.stats;
        self.gpu.queue.submit([encoder.finish()]);
        self.targets = Some(targets);
        stats
    }

    /// The last frame's textures if they fit, or else new ones.
    fn targets(&mut self, tile: &Tile, format: wgpu::TextureFormat, samples: u32) -> Targets {
        let step = gtao::step(tile);
        let made_for = (tile.size, format, samples, step);
        self.targets.take().filter(|targets| targets.made_for == made_for).unwrap_or_else(|| {
            let attachment = |format| self.gpu.attachment(tile.size, format, samples, wgpu::TextureUsages::empty());
            Targets {
                made_for,
                depth: attachment(DEPTH_FORMAT),
                multisampled: (samples > 1).then(|| attachment(format)),
                occlusion: (self.quality == Quality::High)
                    .then(|| Gtao::new(&self.gpu, tile.size.map(|side| side.div_ceil(step)))),
            }
        })
    }
}

fn frame_uniform(
    world: &World,
    render_view: &RenderView,
    tile: &Tile,
    (background, backdrop): (Background, &Backdrop),
    lighting: &FrameLights,
    lit: &LightUniforms,
) -> FrameUniform {
    let [low, high] = render_view.window;
    let (Projection::Perspective { near: plane } | Projection::Ortho { far: plane }) = render_view.projection;
    FrameUniform {
        window: Vec4::new(low.x, high.y, high.x - low.x, low.y - high.y),
        right: render_view.world_from_view.x_axis,
        exposure: world.settings.render.exposure.exp2(),
        up: render_view.world_from_view.y_axis,
        forward: render_view.forward(),
        plane,
        ink: background.ink(),
        full_height: tile.full_size[1] as f32,
        ambient: lighting.ambient,
        size: UVec2::from(tile.size).as_vec2(),
        slices: lit.slices,
        punctual_words: lit.punctual_words,
        occlusion_step: gtao::step(tile) as f32,
        irradiance: backdrop.environment.irradiance.map(|term| term.extend(0.0)),
        suns: lit.suns,
    }
}
