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
pub const MAX_LAMP_MAPS: usize = 240;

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
    pub lamp_words: u32,
    pub setup: PassKey,
    pub maps_drawn: u64,
}

/// The view that the lights are made ready for.
pub struct ViewPair<'a> {
    pub eye: &'a RenderView,
    /// Sees the whole picture, so that all its tiles get the same shadows.
    pub whole: &'a RenderView,
    pub is_dense: bool,
}

pub struct LightBuffers {
    sun_maps: ShadowMapArray,
    lamp_maps: ShadowMapArray,
    sampler: wgpu::Sampler,
    lamps: DynamicBuffer,
    bits: DynamicBuffer,
    lamp_views: DynamicBuffer,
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
            lamp_maps: ShadowMapArray::new(gpu, 1, 0),
            sampler,
            lamps: storage(),
            bits: storage(),
            lamp_views: storage(),
        }
    }

    /// In the order of their numbers in the shaders.
    pub fn bindings(&self) -> impl Iterator<Item = BindingResource<'_>> {
        let maps =
            [&self.sun_maps, &self.sun_maps, &self.lamp_maps].map(|maps| BindingResource::TextureView(&maps.view));
        let buffers = [&self.lamps, &self.bits, &self.lamp_views].map(DynamicBuffer::binding);
        maps.into_iter().chain([BindingResource::Sampler(&self.sampler)]).chain(buffers)
    }

    pub fn prepare(
        &mut self,
        tools: &mut FrameContext,
        encoder: &mut wgpu::CommandEncoder,
        (stage, disturbances): (&GpuScene, &[Bounds]),
        lighting: &FrameLights,
        viewing: &ViewPair,
    ) -> LightUniforms {
        let origin = viewing.eye.origin;
        let mut setup =
            PassKey { suns: lighting.suns.len() as u8, lamps: !lighting.lamps.is_empty(), ..PassKey::default() };
        let mut suns = SunsUniform::zeroed();
        let mut wanted = Vec::new();
        let size = if viewing.is_dense { 4096 } else { 2048 }.min(tools.gpu.largest_side());
        let nearest = std::cell::LazyCell::new(|| cascades::nearest(stage.batches(), origin));
        for (sun, uniform) in lighting.suns.iter().zip(&mut suns.suns) {
            let mut cascades = Cascades::default();
            if sun.shadows && !stage.bounds.is_empty() {
                cascades = Cascades::fit(sun.toward, viewing.whole, &stage.bounds, *nearest, size);
                setup.shadowed_suns += 1;
            }
            *uniform = cascades.uniform(sun, origin, wanted.len());
            suns.cascades[wanted.len()..]
                .iter_mut()
                .zip(cascades.layers(origin))
                .for_each(|(slot, layer)| *slot = layer);
            wanted.extend(cascades.eyes.iter().map(|&eye| ShadowView { eye, except: sun.entity, within: None }));
        }
        let mut maps_drawn = self.sun_maps.update(tools, encoder, stage, disturbances, size, &wanted);

        let (size, wanted) = self.fill_lamps(tools.gpu, lighting, origin);
        maps_drawn += self.lamp_maps.update(tools, encoder, stage, disturbances, size, &wanted);
        setup.shadowed_lamps = !wanted.is_empty();
        let bins = LightBins::of(&lighting.lamps, viewing.eye);
        self.bits.fill(tools.gpu, &bins.bits);
        LightUniforms { suns, slices: bins.slices, lamp_words: bins.words as u32, setup, maps_drawn }
    }

    /// Returns the size of the lamps' shadow maps, and what each is to show.
    fn fill_lamps(&mut self, gpu: &Gpu, lighting: &FrameLights, origin: glam::Vec3) -> (u32, Vec<ShadowView>) {
        let total: usize = lighting.lamps.iter().filter(|lamp| lamp.shadows).map(|lamp| lamp.map_count()).sum();
        let size = if total <= 36 { 1024 } else { 512 };
        let mut wanted: Vec<ShadowView> = Vec::new();
        let mut uniforms = Vec::new();
        for lamp in &lighting.lamps {
            let has_maps = lamp.shadows && wanted.len() + lamp.map_count() <= MAX_LAMP_MAPS;
            uniforms.push(lamp.uniform(origin, has_maps.then_some((wanted.len(), size))));
            if has_maps {
                let (except, within) = (Some(lamp.entity), Some(lamp.bounds()));
                wanted.extend(lamp.eyes(size).into_iter().map(|eye| ShadowView { eye, except, within }));
            }
        }
        self.lamps.fill(gpu, &uniforms);
        self.lamp_views.fill(gpu, &wanted.iter().map(|map| map.eye.clip_from_relative()).collect::<Vec<Mat4>>());
        (size, wanted)
    }
}
