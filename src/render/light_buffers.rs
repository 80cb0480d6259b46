//! The lights on the GPU: their shadow maps and their buffers.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec4};
use wgpu::BindingResource;

use super::cascades::{self, Cascades, MAX_CASCADES, SunUniform};
use super::draw::FrameContext;
use super::frame_lights::{FrameLights, MAX_SUNS};
use super::gpu::{DynamicBuffer, Gpu};
use super::gpu_scene::GpuScene;
use super::pipelines::PassKey;
use super::punctual::LightBins;
use super::shadows::{ShadowMapArray, ShadowView};
use super::view::RenderView;
use crate::bounds::Bounds;

/// Within the 256 layers that every adapter has. It is 40 point lights, or 240 spots.
pub const MAX_PUNCTUAL_MAPS: usize = 240;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SunsUniform {
    suns: [SunUniform; MAX_SUNS],
    cascades: [Vec4; MAX_SUNS * MAX_CASCADES],
}

/// What a frame's shaders need to know of its lights.
pub struct LightUniforms {
    pub suns: SunsUniform,
    pub slices: Vec2,
    pub punctual_words: u32,
    pub setup: PassKey,
    pub maps_drawn: u64,
}

/// The view that the lights are made ready for.
pub struct ViewPair<'a> {
    pub render_view: &'a RenderView,
    /// Sees the whole picture, so that all its tiles get the same shadows.
    pub whole: &'a RenderView,
    pub is_hidpi: bool,
}

pub struct LightBuffers {
    sun_maps: ShadowMapArray,
    punctual_maps: ShadowMapArray,
    sampler: wgpu::Sampler,
    punctual_lights: DynamicBuffer,
    bits: DynamicBuffer,
    punctual_views: DynamicBuffer,
}

impl LightBuffers {
    pub fn new(gpu: &Gpu) -> Self {
        let storage = || DynamicBuffer::new(gpu, wgpu::BufferUsages::STORAGE);
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        Self {
            sun_maps: ShadowMapArray::new(gpu, 1, 0),
            punctual_maps: ShadowMapArray::new(gpu, 1, 0),
            sampler,
            punctual_lights: storage(),
            bits: storage(),
            punctual_views: storage(),
        }
    }

    /// In the order of their numbers in the shaders.
    pub fn bindings(&self) -> impl Iterator<Item = BindingResource<'_>> {
        let maps =
            [&self.sun_maps, &self.sun_maps, &self.punctual_maps].map(|maps| BindingResource::TextureView(&maps.view));
        let buffers = [&self.punctual_lights, &self.bits, &self.punctual_views].map(DynamicBuffer::binding);
        maps.into_iter().chain([BindingResource::Sampler(&self.sampler)]).chain(buffers)
    }

    pub fn prepare(
        &mut self,
        tools: &mut FrameContext,
        encoder: &mut wgpu::CommandEncoder,
        (gpu_scene, disturbances): (&GpuScene, &[Bounds]),
        lighting: &FrameLights,
        viewing: &ViewPair,
    ) -> LightUniforms {
        let origin = viewing.render_view.origin;
        let mut setup = PassKey {
            suns: lighting.suns.len() as u8,
            punctual_lights: !lighting.punctual_lights.is_empty(),
            ..PassKey::default()
        };
        let mut suns = SunsUniform::zeroed();
        let mut wanted = Vec::new();
        let size = if viewing.is_hidpi { 4096 } else { 2048 }.min(tools.gpu.largest_side());
        let nearest = std::cell::LazyCell::new(|| cascades::nearest(gpu_scene.batches(), origin));
        for (sun, uniform) in lighting.suns.iter().zip(&mut suns.suns) {
            let mut cascades = Cascades::default();
            if sun.shadows && !gpu_scene.bounds.is_empty() {
                cascades = Cascades::fit(sun.toward, viewing.whole, &gpu_scene.bounds, *nearest, size);
                setup.shadowed_suns += 1;
            }
            *uniform = cascades.uniform(sun, origin, wanted.len());
            for (slot, layer) in suns.cascades[wanted.len()..].iter_mut().zip(cascades.layers(origin)) {
                *slot = layer;
            }
            wanted.extend(cascades.render_views.iter().map(|&render_view| ShadowView {
                render_view,
                except: sun.entity,
                within: None,
            }));
        }
        let mut maps_drawn = self.sun_maps.update(tools, encoder, gpu_scene, disturbances, size, &wanted);

        let (size, wanted) = self.fill_lamps(tools.gpu, lighting, origin);
        maps_drawn += self.punctual_maps.update(tools, encoder, gpu_scene, disturbances, size, &wanted);
        setup.punctual_shadows = !wanted.is_empty();
        let bins = LightBins::of(&lighting.punctual_lights, viewing.render_view);
        self.bits.fill(tools.gpu, &bins.bits);
        LightUniforms { suns, slices: bins.slices, punctual_words: bins.words as u32, setup, maps_drawn }
    }

    /// Returns the size of the punctual lights' shadow maps, and what each is to show.
    fn fill_lamps(&mut self, gpu: &Gpu, lighting: &FrameLights, origin: glam::Vec3) -> (u32, Vec<ShadowView>) {
        let total: usize = lighting
            .punctual_lights
            .iter()
            .filter(|punctual| punctual.shadows)
            .map(|punctual| punctual.map_count())
            .sum();
        let size = if total <= 36 { 1024 } else { 512 };
        let mut wanted: Vec<ShadowView> = Vec::new();
        let mut uniforms = Vec::new();
        for punctual in &lighting.punctual_lights {
            let has_maps = punctual.shadows && wanted.len() + punctual.map_count() <= MAX_PUNCTUAL_MAPS;
            uniforms.push(punctual.uniform(origin, has_maps.then_some((wanted.len(), size))));
            if has_maps {
                let (except, within) = (Some(punctual.entity), Some(punctual.bounds()));
                wanted.extend(punctual.render_views(size).into_iter().map(|render_view| ShadowView {
                    render_view,
                    except,
                    within,
                }));
            }
        }
        self.punctual_lights.fill(gpu, &uniforms);
        self.punctual_views
            .fill(gpu, &wanted.iter().map(|map| map.render_view.clip_from_relative()).collect::<Vec<Mat4>>());
        (size, wanted)
    }
}
