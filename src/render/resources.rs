//! The GPU's copy of each mesh, image and material: made once, and freed with its last user.

use std::hash::Hash;
use std::sync::{Arc, OnceLock, Weak};

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use glam::{Affine2, Vec2, Vec3, Vec4};
use wgpu::BufferUsages;

use super::constants::MAX_ANISOTROPY;
use super::pipelines::Features;
use super::{Gpu, Quality};
use crate::assets::{
    AlphaMode, FaceSide, Image, PbrMaterial, Primitive, Sampling, TextureSlot, Topology, Usage, Vertex,
};
use crate::scene::{Filter, Wrap};

pub struct GpuMesh {
    pub primitive: Arc<Primitive>,
    pub vertices: wgpu::Buffer,
    pub extras: Option<wgpu::Buffer>,
    indices: wgpu::Buffer,
    edges: OnceLock<wgpu::Buffer>,
    lods: OnceLock<Vec<wgpu::Buffer>>,
    sorted: [OnceLock<wgpu::Buffer>; 2],
}

/// One of a mesh's lists of indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Indices {
    Own,
    Edges,
    Lod(usize),
    /// Its own triangles, in the order in which one side of them is blended.
    Sorted(FaceSide),
}

impl GpuMesh {
    fn new(gpu: &Gpu, primitive: &Arc<Primitive>) -> Self {
        let upload = |vertices: &[Vertex], extras: &[_], indices: &[u32]| Self {
            primitive: primitive.clone(),
            vertices: gpu.buffer_of(BufferUsages::VERTEX, vertices),
            extras: (!extras.is_empty())
                .then(|| gpu.buffer_of::<crate::assets::ExtraAttributes>(BufferUsages::VERTEX, extras)),
            indices: gpu.buffer_of(BufferUsages::INDEX, indices),
            edges: OnceLock::new(),
            lods: OnceLock::new(),
            sorted: Default::default(),
        };
        if primitive.data.topology != Topology::Points {
            return upload(&primitive.data.vertices, &primitive.data.extras, &primitive.data.indices);
        }
        // A native point is one pixel, too small to see, so each becomes a square.
        let corners = [Vec2::NEG_ONE, Vec2::new(1.0, -1.0), Vec2::ONE, Vec2::new(-1.0, 1.0)];
        let vertices: Vec<_> =
            primitive.data.vertices.iter().flat_map(|vertex| corners.map(|uv| Vertex { uv, ..*vertex })).collect();
        let extras: Vec<_> = primitive.data.extras.iter().flat_map(|extra| [*extra; 4]).collect();
        let indices: Vec<_> = primitive
            .data
            .indices
            .iter()
            .flat_map(|point| [0, 1, 2, 0, 2, 3].map(|corner| point * 4 + corner))
            .collect();
        upload(&vertices, &extras, &indices)
    }

    pub fn count(&self, indices: Indices) -> u32 {
        match indices {
            Indices::Own | Indices::Sorted(_) => (self.indices.size() / 4) as u32,
            Indices::Edges => self.primitive.edges().len() as u32,
            Indices::Lod(level) => self.primitive.lods()[level].indices.len() as u32,
        }
    }

    /// All but its own indices are uploaded when first drawn.
    pub fn buffer(&self, gpu: &Gpu, indices: Indices) -> &wgpu::Buffer {
        let upload = |indices: &[u32]| gpu.buffer_of(BufferUsages::INDEX, indices);
        match indices {
            Indices::Own => &self.indices,
            Indices::Sorted(side) => {
                self.sorted[side as usize].get_or_init(|| upload(&self.primitive.far_to_near(side)))
            }
            Indices::Edges => self.edges.get_or_init(|| upload(self.primitive.edges())),
            Indices::Lod(level) => {
                &self.lods.get_or_init(|| self.primitive.lods().iter().map(|lod| upload(&lod.indices)).collect())[level]
            }
        }
    }
}

struct GpuTexture {
    view: wgpu::TextureView,
    /// Held so that its address, which is its key, is not reused.
    _image: Arc<Image>,
}

pub struct GpuMaterial {
    pub bindings: wgpu::BindGroup,
    pub features: Features,
    _textures: Vec<Arc<GpuTexture>>,
}

/// Base colour and opacity are not here but in each instance, so materials that differ only in
/// those are drawn together.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct MaterialUniform {
    emissive: Vec3,
    cutoff: f32,
    roughness: f32,
    metallic: f32,
    normal_scale: f32,
    occlusion_strength: f32,
    mappings: [[Vec4; 2]; TextureSlot::COUNT],
}

type MaterialKey = (Vec<u8>, Features, [Option<(usize, Usage, Sampling)>; TextureSlot::COUNT]);

/// Finds what is still alive by its key.
struct WeakCache<K, V>(HashMap<K, Weak<V>>);

impl<K: Eq + Hash, V> WeakCache<K, V> {
    fn get(&mut self, key: K, make: impl FnOnce() -> V) -> Arc<V> {
        let known = self.0.entry(key).or_default();
        known.upgrade().unwrap_or_else(|| {
            let made = Arc::new(make());
            *known = Arc::downgrade(&made);
            made
        })
    }

    fn prune(&mut self) -> usize {
        self.0.retain(|_, value| value.strong_count() > 0);
        self.0.len()
    }
}

pub struct GpuResources {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    quality: Quality,
    meshes: WeakCache<usize, GpuMesh>,
    textures: WeakCache<(usize, Usage), GpuTexture>,
    materials: WeakCache<MaterialKey, GpuMaterial>,
    samplers: HashMap<Sampling, wgpu::Sampler>,
    /// Bound where a pipeline reads nothing.
    pub blank: wgpu::TextureView,
}

impl GpuResources {
    pub fn new(gpu: &Gpu, layout: &wgpu::BindGroupLayout, quality: Quality) -> Self {
        Self {
            gpu: gpu.clone(),
            layout: layout.clone(),
            quality,
            meshes: WeakCache(HashMap::default()),
            textures: WeakCache(HashMap::default()),
            materials: WeakCache(HashMap::default()),
            samplers: HashMap::default(),
            blank: gpu.texture_of(wgpu::TextureFormat::Rgba8Unorm, [([1, 1], &[u8::MAX; 4][..])].into_iter()),
        }
    }

    /// Forgets what has been freed, and gives the number of meshes and images that remain.
    pub fn prune(&mut self) -> usize {
        self.materials.prune();
        self.meshes.prune() + self.textures.prune()
    }

    pub fn mesh(&mut self, primitive: &Arc<Primitive>) -> Arc<GpuMesh> {
        self.meshes.get(Arc::as_ptr(primitive).addr(), || GpuMesh::new(&self.gpu, primitive))
    }

    pub fn material(&mut self, pbr_material: &PbrMaterial) -> Arc<GpuMaterial> {
        let mut uniform = MaterialUniform {
            emissive: pbr_material.emissive,
            cutoff: pbr_material.cutoff().unwrap_or(0.0),
            roughness: pbr_material.roughness,
            metallic: pbr_material.metallic,
            normal_scale: pbr_material.normal_scale,
            occlusion_strength: pbr_material.occlusion_strength,
            mappings: Zeroable::zeroed(),
        };
        let mut features = Features::empty();
        features.set(Features::ALPHA_TEST, pbr_material.cutoff().is_some());
        features.set(Features::ALPHA_MIP_BOOST, pbr_material.has_stencil());
        features.set(Features::TEXTURE_ALPHA, pbr_material.image_alpha == AlphaMode::Blend);
        features.set(Features::UNLIT, pbr_material.unlit);
        features.set(Features::GLOSSY, pbr_material.is_glossy());
        features.set(Features::EMISSIVE, pbr_material.emissive != Vec3::ZERO);
        features.set(
            Features::UV_TRANSFORM,
            pbr_material.maps.iter().any(|map| map.second_uv || map.image_from_uv != Affine2::IDENTITY),
        );
        let mut maps = [None; TextureSlot::COUNT];
        for map in &pbr_material.maps {
            let [u, v] =
                [0, 1].map(|row| map.image_from_uv.matrix2.row(row).extend(map.image_from_uv.translation[row]));
            uniform.mappings[map.slot as usize] = [u.extend(map.second_uv.into()), v.extend(0.0)];
            features |= Features::of_map(map.slot);
            maps[map.slot as usize] = Some((Arc::as_ptr(&map.image).addr(), pbr_material.usage(map), map.sampling));
        }

        self.materials.get((bytemuck::bytes_of(&uniform).to_vec(), features, maps), || {
            let gpu = &self.gpu;
            let mut textures: [Option<Arc<GpuTexture>>; TextureSlot::COUNT] = Default::default();
            for map in &pbr_material.maps {
                let key = (Arc::as_ptr(&map.image).addr(), pbr_material.usage(map));
                textures[map.slot as usize] =
                    Some(self.textures.get(key, || texture(gpu, &map.image, key.1, self.quality)));
            }
            let samplers = maps.map(|map| {
                let sampling = map.map(|(.., sampling)| sampling).unwrap_or_default();
                self.samplers.entry(sampling).or_insert_with(|| sampler(gpu, sampling, self.quality)).clone()
            });
            let buffer = gpu.buffer_of(BufferUsages::UNIFORM, &[uniform]);
            let views = textures.iter().map(|texture| texture.as_ref().map_or(&self.blank, |texture| &texture.view));
            let resources = (views.map(wgpu::BindingResource::TextureView))
                .chain(samplers.iter().map(wgpu::BindingResource::Sampler))
                .chain([buffer.as_entire_binding()]);
            GpuMaterial {
                bindings: gpu.bind(&self.layout, resources),
                features,
                _textures: textures.into_iter().flatten().collect(),
            }
        })
    }
}

fn texture(gpu: &Gpu, image: &Arc<Image>, usage: Usage, quality: Quality) -> GpuTexture {
    // At the quick quality the shader applies the sRGB curve itself.
    let format = if matches!(usage, Usage::Color | Usage::ColorWithAlpha) && quality == Quality::High {
        wgpu::TextureFormat::Rgba8UnormSrgb
    } else {
        wgpu::TextureFormat::Rgba8Unorm
    };
    let levels = image.levels(usage).iter().map(|level| (level.dimensions().into(), &level.as_raw()[..]));
    GpuTexture { view: gpu.texture_of(format, levels), _image: image.clone() }
}

fn sampler(gpu: &Gpu, sampling: Sampling, quality: Quality) -> wgpu::Sampler {
    let [address_mode_u, address_mode_v] = sampling.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
    });
    // Anisotropy needs every filter to be linear.
    let (mag_filter, anisotropy_clamp) = match sampling.filter {
        Filter::Linear => {
            (wgpu::FilterMode::Linear, if quality == Quality::High && !gpu.is_software() { MAX_ANISOTROPY } else { 1 })
        }
        Filter::Nearest => (wgpu::FilterMode::Nearest, 1),
    };
    gpu.device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        anisotropy_clamp,
        ..Default::default()
    })
}
