//! Pipelines, each made when first needed and specialised to just the features that it uses.

use foldhash::HashMap;

use super::Gpu;
use super::batch::Instance;
use super::layouts::Layouts;
use super::shaders::Shader;
use crate::assets::{ExtraAttributes, TextureSlot, Vertex};

pub const DEPTH_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Depth32Float;
pub const OCCLUSION_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg16Float;
pub const PICK_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Uint;
pub const MASK_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rg8Unorm;

bitflags::bitflags! {
    /// What a draw asks of its pipeline. A shader's `override` of the same name is set to match.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
    pub struct Features: u32 {
        const COLOR_MAP = 1 << TextureSlot::Color as u32;
        const ALPHA_MAP = 1 << TextureSlot::Alpha as u32;
        const NORMAL_MAP = 1 << TextureSlot::Normal as u32;
        const ROUGHNESS_MAP = 1 << TextureSlot::Roughness as u32;
        const METAL_MAP = 1 << TextureSlot::Metal as u32;
        const OCCLUSION_MAP = 1 << TextureSlot::Occlusion as u32;
        const EMISSIVE_MAP = 1 << TextureSlot::Emissive as u32;
        const TEXTURE_ALPHA = 1 << 7;
        const BLEND = 1 << 8;
        const UNLIT = 1 << 9;
        const GLOSSY = 1 << 10;
        const FLAT = 1 << 11;
        const SHADOW_CATCHER = 1 << 12;
        const OVER_FACES = 1 << 13;
        const POINTS = 1 << 14;
        /// The mesh has extra attributes.
        const EXTENDED = 1 << 15;
        const CULL_BACK = 1 << 16;
        const MIRRORED = 1 << 17;
        const UV_TRANSFORM = 1 << 18;
        const EMISSIVE = 1 << 19;
        const ALPHA_MIP_BOOST = 1 << 20;
        const SHIFT_X = 1 << 21;
        const SHIFT_Y = 1 << 22;
        /// A silhouette of lines.
        const LINES = 1 << 23;
        const CHANGED = 1 << 24;
        const HIDPI = 1 << 25;
        const PARTLY_OPAQUE = 1 << 26;
/// A number: see [`Features::of_decal`].
const DECAL = 0b111 << 27;
/// Highest, so that cut-outs are drawn after what can write its depth early.
        const ALPHA_TEST = 1 << 31;
    }
}

impl Features {
    /// All that has a say in where a surface has holes.
    pub const FOR_ALPHA: Self = Self::COLOR_MAP
        .union(Self::ALPHA_MAP)
        .union(Self::TEXTURE_ALPHA)
        .union(Self::BLEND)
        .union(Self::ALPHA_MIP_BOOST)
        .union(Self::UV_TRANSFORM)
        .union(Self::EXTENDED)
        .union(Self::ALPHA_TEST);

    /// For a flat thing that lies on `layer - 1` others, and is to win over them at equal depth.
    pub fn of_decal(layer: u8) -> Self {
        let shift = Self::DECAL.bits().trailing_zeros();
        Self::from_bits_retain(u32::from(layer).min(Self::DECAL.bits() >> shift) << shift)
    }

    /// Enough to outweigh the rounding of vertices to a sixteenth of a pixel, and too little to see.
    fn depth_bias(self) -> wgpu::DepthBiasState {
        let layer = (self & Self::DECAL).bits() >> Self::DECAL.bits().trailing_zeros();
        wgpu::DepthBiasState { constant: 64 * layer as i32, slope_scale: layer as f32 / 16.0, clamp: 0.0 }
    }

    pub fn of_map(slot: TextureSlot) -> Self {
        Self::from_bits_retain(1 << slot as u32)
    }
}

/// What surfaces show in place of their materials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DebugView {
    #[default]
    Materials,
    Parts,
    Normals,
}

/// What gives the light from all around.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum IblSource {
    #[default]
    None,
    Studio,
    Panorama,
}

/// What all the pipelines of a pass have in common.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PassKey {
    pub color: Option<wgpu::TextureFormat>,
    pub multisampled: bool,
    pub perspective: bool,
    pub exposed: bool,
    pub ambient: bool,
    pub environment: IblSource,
    pub suns: u8,
    pub shadowed_suns: u8,
    pub punctual_lights: bool,
    pub punctual_shadows: bool,
    pub fine: bool,
    pub shader_anisotropy: bool,
    pub tonemap: bool,
    pub show: DebugView,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PipelineKind {
    Forward,
    Depth,
    Line,
    Sky,
    /// Lines over everything.
    DebugLines,
    /// Lines that things hide.
    Grid,
    Gtao,
    Blur,
    Pick,
    Mask,
    Outline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PipelineKey {
    pub program: PipelineKind,
    pub features: Features,
    pub setup: PassKey,
}

pub struct Pipelines {
    pub layouts: Layouts,
    modules: HashMap<Shader, (wgpu::ShaderModule, String)>,
    made: HashMap<PipelineKey, wgpu::RenderPipeline>,
}

impl Pipelines {
    pub fn new(gpu: &Gpu) -> Self {
        Self { layouts: Layouts::new(gpu), modules: HashMap::default(), made: HashMap::default() }
    }

    pub fn get(&mut self, gpu: &Gpu, key: PipelineKey) -> &wgpu::RenderPipeline {
        self.made.entry(key).or_insert_with(|| {
            let shader = key.program.shader();
            let (module, source) = self.modules.entry(shader).or_insert_with(|| {
                let source = shader.source();
                let descriptor = wgpu::ShaderModuleDescriptor {
                    label: None,
                    source: wgpu::ShaderSource::Wgsl(source.as_str().into()),
                };
                (gpu.device.create_shader_module(descriptor), source)
            });
            key.build(gpu, &self.layouts, module, source)
        })
    }
}

impl PipelineKind {
    fn shader(self) -> Shader {
        match self {
            Self::Forward => Shader::Forward,
            Self::Depth | Self::Pick | Self::Mask => Shader::Depth,
            Self::Line => Shader::Line,
            Self::Sky => Shader::Sky,
            Self::DebugLines | Self::Grid => Shader::DebugLines,
            Self::Outline => Shader::Outline,
            Self::Gtao | Self::Blur => Shader::Gtao,
        }
    }
}

const fn per<T>(
    step_mode: wgpu::VertexStepMode,
    attributes: &'static [wgpu::VertexAttribute],
) -> Option<wgpu::VertexBufferLayout<'static>> {
    Some(wgpu::VertexBufferLayout { array_stride: size_of::<T>() as u64, step_mode, attributes })
}

const MESH_BUFFERS: [Option<wgpu::VertexBufferLayout>; 3] = [
    per::<Vertex>(
        wgpu::VertexStepMode::Vertex,
        &wgpu::vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2],
    ),
    per::<Instance>(
        wgpu::VertexStepMode::Instance,
        &wgpu::vertex_attr_array![3 => Float32x4, 4 => Float32x4, 5 => Float32x4, 6 => Unorm16x4, 7 => Uint16x2],
    ),
    per::<ExtraAttributes>(
        wgpu::VertexStepMode::Vertex,
        &wgpu::vertex_attr_array![8 => Unorm16x4, 9 => Float32x2, 10 => Snorm16x4],
    ),
];

const OVERLAY_BUFFERS: [Option<wgpu::VertexBufferLayout>; 1] =
    [per::<[glam::Vec4; 2]>(wgpu::VertexStepMode::Vertex, &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4])];

impl PipelineKey {
    fn has(&self, features: Features) -> bool {
        self.features.intersects(features)
    }

    fn entry_points(&self) -> (&'static str, Option<&'static str>) {
        let (vertex, fragment) = match self.has(Features::EXTENDED) {
            true => ("extended_vertex", "extended_fragment"),
            false => ("plain_vertex", "plain_fragment"),
        };
        match self.program {
            PipelineKind::Forward => (vertex, Some(fragment)),
            PipelineKind::Depth if !self.has(Features::FOR_ALPHA) => ("solid_vertex", None),
            PipelineKind::Depth | PipelineKind::Line => (vertex, Some("fragment")),
            PipelineKind::Pick => (vertex, Some("pick")),
            PipelineKind::Mask => (vertex, Some("mask")),
            PipelineKind::Sky | PipelineKind::DebugLines | PipelineKind::Grid | PipelineKind::Outline => {
                ("vertex", Some("fragment"))
            }
            PipelineKind::Gtao => ("vertex", Some("measure")),
            PipelineKind::Blur => ("vertex", Some("blur")),
        }
    }

    /// The values of those overrides that the shader declares.
    fn constants(&self, source: &str) -> Vec<(&'static str, f64)> {
        let setup = self.setup;
        let of_pass = [
            ("PERSPECTIVE", setup.perspective.into()),
            ("EXPOSED", setup.exposed.into()),
            ("AMBIENT", setup.ambient.into()),
            ("ENVIRONMENT", setup.environment as u8),
            ("SUNS", setup.suns),
            ("SHADOWED_SUNS", setup.shadowed_suns),
            ("PUNCTUAL_LIGHTS", setup.punctual_lights.into()),
            ("PUNCTUAL_SHADOWS", setup.punctual_shadows.into()),
            ("HIGH_QUALITY", setup.fine.into()),
            ("SHADER_ANISOTROPY", setup.shader_anisotropy.into()),
            ("TONEMAP", setup.tonemap.into()),
            ("DEBUG_VIEW", setup.show as u8),
        ];
        let all = self.features.iter_names().map(|(name, _)| (name, 1)).chain(of_pass);
        all.filter(|(name, _)| source.contains(&format!("override {name}:")))
            .map(|(name, value)| (name, value.into()))
            .collect()
    }

    fn build(&self, gpu: &Gpu, layouts: &Layouts, module: &wgpu::ShaderModule, source: &str) -> wgpu::RenderPipeline {
        use wgpu::CompareFunction::{Always, GreaterEqual};
        let mesh_buffers = &MESH_BUFFERS[..if self.has(Features::EXTENDED) { 3 } else { 2 }];
        let blended = self.has(Features::BLEND) && self.program == PipelineKind::Forward;
        // Its groups, its buffers, and whether it writes depth and by what test.
        let (groups, buffers, depth): (&[_], &[_], _) = match self.program {
            PipelineKind::Forward | PipelineKind::Line => {
                (&[&layouts.frame, &layouts.material], mesh_buffers, Some((!blended, GreaterEqual)))
            }
            PipelineKind::Depth | PipelineKind::Pick => {
                (&[&layouts.render_view, &layouts.material], mesh_buffers, Some((true, GreaterEqual)))
            }
            PipelineKind::Mask => (&[&layouts.render_view, &layouts.material], mesh_buffers, None),
            PipelineKind::Outline => (&[&layouts.mask], &[], None),
            PipelineKind::Grid => (&[&layouts.frame], &OVERLAY_BUFFERS, Some((false, GreaterEqual))),
            PipelineKind::Sky => (&[&layouts.frame], &[], Some((false, GreaterEqual))),
            PipelineKind::DebugLines => (&[&layouts.frame], &OVERLAY_BUFFERS, Some((false, Always))),
            PipelineKind::Gtao | PipelineKind::Blur => (&[&layouts.occlusion], &[], None),
        };
        let groups: Vec<_> = groups.iter().copied().map(Some).collect();
        let layout = gpu.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &groups,
            ..Default::default()
        });
        let topology = match self.program {
            PipelineKind::Pick | PipelineKind::Mask if self.has(Features::POINTS) => wgpu::PrimitiveTopology::PointList,
            PipelineKind::Line if self.has(Features::POINTS) => wgpu::PrimitiveTopology::TriangleList,
            PipelineKind::Line | PipelineKind::DebugLines | PipelineKind::Grid => wgpu::PrimitiveTopology::LineList,
            _ if self.has(Features::LINES) => wgpu::PrimitiveTopology::LineList,
            _ => wgpu::PrimitiveTopology::TriangleList,
        };
        let blends = blended
            || matches!(
                self.program,
                PipelineKind::Line | PipelineKind::Grid | PipelineKind::Mask | PipelineKind::Outline
            );
        let blend = blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let target = self.setup.color.map(|format| Some(wgpu::ColorTargetState { blend, ..format.into() }));
        let constants = self.constants(source);
        let compilation_options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let (vertex, fragment) = self.entry_points();
        gpu.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: Some(&layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(vertex),
                compilation_options: compilation_options.clone(),
                buffers,
            },
            primitive: wgpu::PrimitiveState {
                topology,
                front_face: if self.has(Features::MIRRORED) { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
                cull_mode: self.has(Features::CULL_BACK).then_some(wgpu::Face::Back),
                ..Default::default()
            },
            depth_stencil: depth.map(|(write, compare)| wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(write),
                depth_compare: Some(compare),
                stencil: Default::default(),
                bias: self.features.depth_bias(),
            }),
            multisample: wgpu::MultisampleState {
                count: if self.setup.multisampled { 4 } else { 1 },
                ..Default::default()
            },
            fragment: fragment.map(|entry| wgpu::FragmentState {
                module,
                entry_point: Some(entry),
                compilation_options,
                targets: target.as_slice(),
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
