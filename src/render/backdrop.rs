//! What is behind and around the scene: a colour or a sky, and the floor that catches shadows.

use std::sync::Arc;

use glam::{Affine3A, Vec3, Vec4};
use slotmap::Key;

use super::Gpu;
use super::batch::{Batch, DrawState, Instance};
use super::pipelines::Features;
use super::resources::GpuResources;
use crate::assets::{Builtin, Environment, HalfRgba, Panorama, PbrMaterial};
use crate::scene::{Color, Draw};
use crate::world::{EntityId, SceneBounds, World};

/// A pale grey, against which white things and their shadows both show.
const DEFAULT_BACKGROUND: Color = Color::rgb(0.79, 0.81, 0.84);

#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    /// Linear, with its alpha.
    Flat(Vec4),
    Sky,
    /// The default colour, with a floor.
    Studio,
}

impl Background {
    pub fn of(world: &World, transparent: bool) -> Self {
        match world.settings.background {
            _ if transparent => Self::Flat(Vec4::ZERO),
            Some(color) => Self::Flat(color.linear()),
            None if world.environment.is_some() => Self::Sky,
            None => Self::Studio,
        }
    }

    fn color(self) -> Vec4 {
        if let Self::Flat(color) = self { color } else { DEFAULT_BACKGROUND.linear() }
    }

    /// The picture holds colours that have been multiplied by their alpha.
    pub fn clear_color(self) -> wgpu::Color {
        let [r, g, b, a] = (self.color().with_w(1.0) * self.color().w).as_dvec4().to_array();
        wgpu::Color { r, g, b, a }
    }

    /// A colour in which lines stand out against it.
    pub fn ink(self) -> Vec3 {
        let is_dark = self.color().truncate().dot(Vec3::new(0.2126, 0.7152, 0.0722)) < 0.2 && self.color().w > 0.0;
        Vec3::splat(if is_dark { 1.0 } else { 0.01 })
    }
}

/// The GPU's side of the backdrop. Each part is made when first needed.
pub struct Backdrop {
    pub environment: Arc<Environment>,
    pub reflections: Option<wgpu::TextureView>,
    pub sky: Option<wgpu::TextureView>,
    pub sampler: wgpu::Sampler,
    pub floor: Option<Batch>,
}

fn upload(gpu: &Gpu, levels: &[Panorama<HalfRgba>]) -> wgpu::TextureView {
    let levels = levels.iter().map(|level| (level.size, bytemuck::cast_slice(&level.pixels)));
    gpu.texture_of(wgpu::TextureFormat::Rgba16Float, levels)
}

impl Backdrop {
    pub fn new(gpu: &Gpu) -> Self {
        let sampler = gpu.device.create_sampler(&wgpu::SamplerDescriptor {
            address_mode_u: wgpu::AddressMode::Repeat,
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            ..Default::default()
        });
        Self { environment: Environment::studio(), reflections: None, sky: None, sampler, floor: None }
    }

    pub fn update(
        &mut self,
        gpu: &Gpu,
        resources: &mut GpuResources,
        world: &World,
        background: Background,
        has_gloss: bool,
    ) {
        let environment = world.environment.clone().unwrap_or_else(Environment::studio);
        if !Arc::ptr_eq(&environment, &self.environment) {
            (self.environment, self.reflections, self.sky) = (environment, None, None);
        }
        if has_gloss {
            self.reflections.get_or_insert_with(|| upload(gpu, self.environment.reflections()));
        }
        if background == Background::Sky {
            self.sky.get_or_insert_with(|| upload(gpu, &self.environment.sky));
        }
        match Some(world).filter(|_| background == Background::Studio).and_then(|world| floor_matrix(world.extent())) {
            Some(matrix) => self.lay_floor(gpu, resources, &matrix),
            None => self.floor = None,
        }
    }

    fn lay_floor(&mut self, gpu: &Gpu, resources: &mut GpuResources, matrix: &Affine3A) {
        let instance = Instance::new(matrix, Vec4::ONE, 0, false);
        if self.floor.as_ref().is_none_or(|floor| floor.instances[0] != instance) {
            let mesh = resources.mesh(&Builtin::Plane.geometry().submeshes[0].primitive);
            let bounds = mesh.primitive.bounds.transformed(matrix);
            let draw_state = DrawState {
                features: Features::SHADOW_CATCHER | Features::BLEND | Features::CULL_BACK,
                draw: Draw::Solid,
            };
            let floor = self.floor.insert(Batch::new(mesh, resources.material(&PbrMaterial::default()), draw_state));
            floor.push((EntityId::null(), 0), instance, bounds);
            floor.send(gpu);
        }
    }
}

/// Wide enough for the shadows of a sun that is not very low.
fn floor_matrix(extent: &SceneBounds) -> Option<Affine3A> {
    let bounds = extent.bounds.nonempty()?;
    let width = bounds.size() * 1.3 + 4.0 * (bounds.max.z - extent.floor);
    // A little lower, so that it does not fight with a floor that the scene has.
    let center = bounds.center().with_z(extent.floor - 2e-4 * bounds.size().max_element());
    Some(Affine3A::from_scale_rotation_translation(width.with_z(1.0), glam::Quat::IDENTITY, center))
}
