//! Shadow maps, each redrawn only when its eye has changed or something within its sight has.

use super::draw::{FrameContext, Recorder};
use super::gpu::{DynamicBuffer, Gpu, begin_pass, describe};
use super::gpu_scene::GpuScene;
use super::pipelines::{DEPTH_FORMAT, PassKey};
use super::view::RenderView;
use crate::bounds::Bounds;
use crate::world::EntityId;

/// What one map is to show.
#[derive(Clone, Copy, PartialEq)]
pub struct ShadowView {
    pub render_view: RenderView,
    /// The light's own entity, whose model casts no shadow from it.
    pub except: Option<EntityId>,
    /// A punctual light's reach, beyond which nothing matters.
    pub within: Option<Bounds>,
}

struct ShadowLayer {
    view: wgpu::TextureView,
    render_view: DynamicBuffer,
    shows: Option<ShadowView>,
}

/// Shadow maps of one size, as the layers of one texture.
pub struct ShadowMapArray {
    pub view: wgpu::TextureView,
    size: u32,
    layers: Vec<ShadowLayer>,
}

impl ShadowMapArray {
    pub fn new(gpu: &Gpu, size: u32, count: usize) -> Self {
        // OpenGL must guess a texture's kind from its layers, and takes 1 for a plain one and 6 for a cube.
        let is_gl = gpu.adapter.get_info().backend == wgpu::Backend::Gl;
        let count = count.max(1) as u32 + u32::from(is_gl && (count <= 1 || count.is_multiple_of(6)));
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING;
        let mut plan = describe([size; 2], DEPTH_FORMAT, usage);
        plan.size.depth_or_array_layers = count;
        let texture = gpu.device.create_texture(&plan);
        let view = |dimension, base_array_layer, array_layer_count| {
            let part = wgpu::TextureViewDescriptor {
                dimension: Some(dimension),
                base_array_layer,
                array_layer_count,
                ..Default::default()
            };
            texture.create_view(&part)
        };
        let layer = |layer| ShadowLayer {
            view: view(wgpu::TextureViewDimension::D2, layer, Some(1)),
            render_view: DynamicBuffer::new(gpu, wgpu::BufferUsages::UNIFORM),
            shows: None,
        };
        Self { view: view(wgpu::TextureViewDimension::D2Array, 0, None), size, layers: (0..count).map(layer).collect() }
    }

    /// Brings the maps up to date, and returns how many had to be drawn.
    pub fn update(
        &mut self,
        tools: &mut FrameContext,
        encoder: &mut wgpu::CommandEncoder,
        gpu_scene: &GpuScene,
        disturbances: &[Bounds],
        size: u32,
        wanted: &[ShadowView],
    ) -> u64 {
        let size = if wanted.is_empty() { 1 } else { size };
        if size != self.size || wanted.len() > self.layers.len() {
            *self = Self::new(tools.gpu, size, wanted.len());
        }
        for layer in self.layers.iter_mut().skip(wanted.len()) {
            layer.shows = None;
        }
        let mut drawn = 0;
        for (layer, wanted) in self.layers.iter_mut().zip(wanted) {
            let frustum = wanted.render_view.frustum();
            let matters = |bounds: &Bounds| wanted.within.is_none_or(|within| !within.intersection(*bounds).is_empty());
            let disturbed = disturbances.iter().any(|bounds| matters(bounds) && frustum.sees(bounds));
            if layer.shows.replace(*wanted) == Some(*wanted) && !disturbed {
                continue;
            }
            layer.render_view.fill(tools.gpu, &[wanted.render_view.uniform()]);
            let bindings = tools.gpu.bind(&tools.pipelines.layouts.render_view, [layer.render_view.binding()]);
            let pass = begin_pass(encoder, None, Some((&layer.view, wgpu::StoreOp::Store)));
            let mut recorder = Recorder::new(tools, pass, PassKey::default(), &bindings);
            let casters = gpu_scene.batches().filter(|batch| batch.has_faces() && matters(&batch.extent));
            for run in &gpu_scene.runs(casters, &wanted.render_view, wanted.except) {
                recorder.depth(run, true);
            }
            drawn += 1;
        }
        drawn
    }
}
