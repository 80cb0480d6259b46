//! glTF materials, with their images and samplers.

use foldhash::HashMap;
use glam::{Affine2, Vec2, Vec3, Vec4};
use gltf::json::extensions::texture::TextureTransform;
use gltf::texture::{Info, MagFilter, WrappingMode};

use super::accessor::Data;
use super::{ParsedGltf, data_uri};
use crate::assets::material::{Embedded, ImageRef, TextureBinding};
use crate::assets::{AlphaMode, PbrMaterial, Sampling, TextureSlot};
use crate::diagnostic::Diagnostic;
use crate::files::digest;
use crate::scene::{Filter, Wrap};

/// A texture where a material uses it.
struct TextureUse<'a> {
    texture: gltf::Texture<'a>,
    uv_set: u32,
    image_from_uv: Affine2,
}

impl<'a> TextureUse<'a> {
    fn new(texture: gltf::Texture<'a>, uv_set: u32, transform: Option<(Vec2, f32, Vec2, Option<u32>)>) -> Self {
        let (scale, angle, offset, other_set) = transform.unwrap_or((Vec2::ONE, 0.0, Vec2::ZERO, None));
        // V runs down, so the extension's anticlockwise turn is a negative angle.
        let image_from_uv = Affine2::from_scale_angle_translation(scale, -angle, offset);
        Self { texture, uv_set: other_set.unwrap_or(uv_set), image_from_uv }
    }

    fn of(info: Info<'a>) -> Self {
        let transform =
            info.texture_transform().map(|t| (t.scale().into(), t.rotation(), t.offset().into(), t.tex_coord()));
        Self::new(info.texture(), info.tex_coord(), transform)
    }

    /// The crate leaves the transform of normal and occlusion maps as plain JSON.
    fn of_json(texture: gltf::Texture<'a>, uv_set: u32, json: Option<&serde_json::Value>) -> Self {
        let transform = json.and_then(|json| serde_json::from_value::<TextureTransform>(json.clone()).ok());
        Self::new(texture, uv_set, transform.map(|t| (t.scale.0.into(), t.rotation.0, t.offset.0.into(), t.tex_coord)))
    }
}

/// The textures of a material, the most telling first.
fn uses<'a>(material: &gltf::Material<'a>) -> Vec<(TextureSlot, TextureUse<'a>)> {
    const TRANSFORM: &str = "KHR_texture_transform";
    let pbr = material.pbr_metallic_roughness();
    let older = material.pbr_specular_glossiness();
    let is_metal = older.is_none() && pbr.metallic_factor() > 0.0;
    let color = older.map_or(pbr.base_color_texture(), |older| older.diffuse_texture());
    let (normal, occlusion) = (material.normal_texture(), material.occlusion_texture());
    let all = [
        (TextureSlot::Color, color.map(TextureUse::of)),
        (TextureSlot::Emissive, material.emissive_texture().map(TextureUse::of)),
        (
            TextureSlot::Normal,
            normal.map(|map| TextureUse::of_json(map.texture(), map.tex_coord(), map.extension_value(TRANSFORM))),
        ),
        (TextureSlot::Roughness, pbr.metallic_roughness_texture().map(TextureUse::of)),
        (TextureSlot::Metal, pbr.metallic_roughness_texture().filter(|_| is_metal).map(TextureUse::of)),
        (
            TextureSlot::Occlusion,
            occlusion.map(|map| TextureUse::of_json(map.texture(), map.tex_coord(), map.extension_value(TRANSFORM))),
        ),
    ];
    all.into_iter().filter_map(|(slot, used)| Some((slot, used?))).collect()
}

/// Which of the file's UV sets are the two that a vertex holds. Set 0 stays the first where there is room,
/// since a scene's own `texture` uses the first.
pub fn uv_sets(material: &gltf::Material) -> [u32; 2] {
    let mut sets = Vec::new();
    for set in uses(material).iter().map(|(_, used)| used.uv_set).chain([0, 1]) {
        if !sets.contains(&set) {
            sets.push(set);
        }
    }
    [sets[0].min(sets[1]), sets[0].max(sets[1])]
}

pub fn name(material: &gltf::Material) -> String {
    match (material.name(), material.index()) {
        (Some(name), _) => name.into(),
        (None, Some(index)) => format!("material{index}"),
        (None, None) => "default".into(),
    }
}

/// Copies each embedded image out of its buffer once.
pub struct MaterialReader<'a> {
    parsed: &'a ParsedGltf,
    data: &'a Data<'a>,
    found: HashMap<usize, Option<ImageRef>>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a> MaterialReader<'a> {
    pub fn new(parsed: &'a ParsedGltf, data: &'a Data<'a>) -> Self {
        Self { parsed, data, found: HashMap::default(), warnings: Vec::new() }
    }

    pub fn pbr_material(&mut self, material: &gltf::Material) -> PbrMaterial<ImageRef> {
        let pbr = material.pbr_metallic_roughness();
        let (normal, occlusion) = (material.normal_texture(), material.occlusion_texture());
        let (color, roughness, metallic) = match material.pbr_specular_glossiness() {
            Some(older) => (older.diffuse_factor(), 1.0 - older.glossiness_factor() * 0.7, 0.0),
            // The standard's default is a dull metal, which is not what a file without materials means.
            None if material.index().is_none() => ([1.0; 4], PbrMaterial::<()>::default().roughness, 0.0),
            None => (pbr.base_color_factor(), pbr.roughness_factor(), pbr.metallic_factor()),
        };
        let color = Vec4::from(color).clamp(Vec4::ZERO, Vec4::ONE);
        let (image_alpha, opacity) = match material.alpha_mode() {
            gltf::material::AlphaMode::Opaque => (AlphaMode::Opaque, 1.0),
            gltf::material::AlphaMode::Mask => {
                (AlphaMode::Mask(material.alpha_cutoff().unwrap_or(0.5) / color.w.max(1e-6)), 1.0)
            }
            gltf::material::AlphaMode::Blend => (AlphaMode::Blend, color.w),
        };
        // Glass is drawn as a thin veil, without refraction.
        let clear = material.transmission().map_or(0.0, |glass| glass.transmission_factor().clamp(0.0, 1.0));
        let mut pbr_material = PbrMaterial {
            color: color.with_w(1.0),
            opacity: opacity * (1.0 - 0.75 * clear),
            image_alpha,
            roughness: roughness.clamp(0.0, 1.0),
            metallic: metallic.clamp(0.0, 1.0),
            emissive: Vec3::from(material.emissive_factor()) * material.emissive_strength().unwrap_or(1.0),
            normal_scale: normal.as_ref().map_or(1.0, |map| map.scale()),
            occlusion_strength: occlusion.as_ref().map_or(1.0, |map| map.strength()),
            unlit: material.unlit(),
            two_sided: Some(material.double_sided() || material.index().is_none()),
            maps: Vec::new(),
        };
        let sets = uv_sets(material);
        for (slot, TextureUse { texture, uv_set, image_from_uv }) in uses(material) {
            let image = match sets.contains(&uv_set) {
                true => self.image(&texture),
                false => {
                    Err(Diagnostic::error(format!("it is on UV set {uv_set}, and a material can use only two sets")))
                }
            };
            match image {
                Ok(None) => {}
                Ok(Some(image)) => {
                    let (second_uv, sampling) = (uv_set == sets[1], sampling(&texture.sampler()));
                    pbr_material.maps.push(TextureBinding {
                        slot,
                        image,
                        image_from_uv,
                        second_uv,
                        may_be_heights: false,
                        sampling,
                    });
                }
                Err(error) => {
                    let message =
                        format!("`{}` is drawn without texture {}: {}", name(material), texture.index(), error.message);
                    self.warnings.push(Diagnostic { message, ..error.downgraded() });
                }
            }
        }
        pbr_material
    }

    fn image(&mut self, texture: &gltf::Texture) -> Result<Option<ImageRef>, Diagnostic> {
        let Some(number) = self.parsed.drawn.texture_images[texture.index()].clone()? else { return Ok(None) };
        let image = &self.parsed.document.as_json().images[number];
        if let Some(found) = self.found.get(&number) {
            return Ok(found.clone());
        }
        let embedded =
            |bytes: &[u8]| ImageRef::Embedded(Embedded { number, digest: digest(bytes), bytes: bytes.into() });
        let found = match (&self.parsed.image_files[number], &image.uri, image.buffer_view) {
            (Some(mention), ..) => Some(ImageRef::File(mention.clone())),
            (None, Some(uri), _) => Some(embedded(&data_uri(uri)?)),
            (None, None, Some(view)) => Some(embedded(self.data.view(view.value())?)),
            (None, None, None) => None,
        };
        self.found.insert(number, found.clone());
        Ok(found)
    }
}

fn sampling(sampler: &gltf::texture::Sampler) -> Sampling {
    let wrap = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
    });
    let filter = if sampler.mag_filter() == Some(MagFilter::Nearest) { Filter::Nearest } else { Filter::Linear };
    Sampling { filter, wrap }
}
