//! What the shaders bind.

use wgpu::{BindingType, TextureSampleType, TextureViewDimension};

use super::Gpu;
use crate::assets::TextureSlot;

/// The bindings of each group, in the order of their numbers in the shaders.
pub struct Layouts {
    pub render_view: wgpu::BindGroupLayout,
    pub frame: wgpu::BindGroupLayout,
    pub occlusion: wgpu::BindGroupLayout,
    pub mask: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
}

impl Layouts {
    pub fn new(gpu: &Gpu) -> Self {
        let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        let (uniform, storage) =
            (buffer(wgpu::BufferBindingType::Uniform), buffer(wgpu::BufferBindingType::Storage { read_only: true }));
        let texture =
            |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let raw = |dimension| texture(TextureSampleType::Float { filterable: false }, dimension);
        let image = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::D2);
        let maps = texture(TextureSampleType::Depth, TextureViewDimension::D2Array);
        let sampler = BindingType::Sampler(wgpu::SamplerBindingType::Filtering);
        let comparison = BindingType::Sampler(wgpu::SamplerBindingType::Comparison);
        let layout = |types: &[BindingType]| {
            let entry = |(binding, &ty): (u32, &BindingType)| {
                let visibility =
                    if ty == uniform { wgpu::ShaderStages::VERTEX_FRAGMENT } else { wgpu::ShaderStages::FRAGMENT };
                wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
            };
            let entries: Vec<_> = (0..).zip(types).map(entry).collect();
            gpu.device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
        };
        let environment = [image, image, sampler, image];
        let shadows = [maps, raw(TextureViewDimension::D2Array), maps, comparison];
        Self {
            render_view: layout(&[uniform]),
            frame: layout(&[&[uniform; 2][..], &environment, &shadows, &[storage; 3]].concat()),
            occlusion: layout(&[uniform, uniform, raw(TextureViewDimension::D2)]),
            mask: layout(&[raw(TextureViewDimension::D2)]),
            material: layout(&[&[image; TextureSlot::COUNT][..], &[sampler; TextureSlot::COUNT], &[uniform]].concat()),
        }
    }
}
