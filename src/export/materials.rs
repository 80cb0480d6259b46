//! Materials as glTF has them, and their images as PNGs.

use std::io::Cursor;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine2, Vec4};
use image::imageops::{FilterType, resize};
use image::{ImageFormat, Rgba, RgbaImage};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::glb_builder::{GlbBuilder, strip_nulls};
use crate::assets::{AlphaMode, PbrMaterial, TextureBinding, TextureSlot};
use crate::scene::{Filter, Wrap};

/// An image, and another that gives one of its channels: glTF has one where a surface may have two.
type Layers = (Option<Arc<RgbaImage>>, Option<(Arc<RgbaImage>, usize)>);

#[derive(Default)]
pub struct Materials {
    /// The numbers of those in the file, by their JSON.
    known: HashMap<(&'static str, String), usize>,
    images: Vec<Layers>,
    numbers: HashMap<[Option<*const RgbaImage>; 2], usize>,
}

impl Materials {
    fn once(&mut self, store: &mut GlbBuilder, list: &'static str, item: Value) -> usize {
        *self.known.entry((list, item.to_string())).or_insert_with(|| store.add(list, item))
    }

    /// `color` is the base colour and opacity that it has on its entity.
    pub fn add(
        &mut self,
        store: &mut GlbBuilder,
        name: &str,
        pbr_material: &PbrMaterial,
        color: Vec4,
        is_two_sided: bool,
    ) -> usize {
        let mut texture =
            |main: TextureSlot, other: Option<(TextureSlot, usize)>| self.texture(store, pbr_material, main, other);
        let metal_roughness = json!({
            "baseColorFactor": color.clamp(Vec4::ZERO, Vec4::ONE),
            "baseColorTexture": texture(TextureSlot::Color, Some((TextureSlot::Alpha, 3))),
            "metallicFactor": pbr_material.metallic.clamp(0.0, 1.0),
            "roughnessFactor": pbr_material.roughness.clamp(0.0, 1.0),
            "metallicRoughnessTexture": texture(TextureSlot::Roughness, Some((TextureSlot::Metal, 2))),
        });
        let with = |info: Option<Value>, key: &str, value: f32| {
            info.map(|mut info| {
                info[key] = json!(value);
                info
            })
        };
        let is_blended = color.w < 1.0 || pbr_material.image_alpha == AlphaMode::Blend;
        let (cutoff, glow) =
            (pbr_material.cutoff().filter(|_| !is_blended), pbr_material.emissive.max_element().max(1.0));
        let mut material = json!({
            "name": name,
            "pbrMetallicRoughness": strip_nulls(metal_roughness),
            "normalTexture": with(texture(TextureSlot::Normal, None), "scale", pbr_material.normal_scale),
            "occlusionTexture": with(texture(TextureSlot::Occlusion, None), "strength", pbr_material.occlusion_strength.clamp(0.0, 1.0)),
            "emissiveTexture": texture(TextureSlot::Emissive, None),
            "emissiveFactor": pbr_material.emissive.max(glam::Vec3::ZERO) / glow,
            "alphaMode": if is_blended { "BLEND" } else if cutoff.is_some() { "MASK" } else { "OPAQUE" },
            "alphaCutoff": cutoff,
            "doubleSided": is_two_sided,
        });
        if pbr_material.unlit {
            store.extend(&mut material, "KHR_materials_unlit", json!({}));
        } else if glow > 1.0 {
            store.extend(&mut material, "KHR_materials_emissive_strength", json!({"emissiveStrength": glow}));
        }
        self.once(store, "materials", material)
    }

    fn texture(
        &mut self,
        store: &mut GlbBuilder,
        pbr_material: &PbrMaterial,
        main: TextureSlot,
        other: Option<(TextureSlot, usize)>,
    ) -> Option<Value> {
        let pixels = |map: &TextureBinding| map.image.levels(pbr_material.usage(map))[0].clone();
        let (first, second) = (pbr_material.map(main), other.and_then(|(slot, _)| pbr_material.map(slot)));
        let map = first.or(second)?;
        if second.is_some_and(|second| (second.image_from_uv, second.second_uv) != (map.image_from_uv, map.second_uv)) {
            store.left_out.insert("the separate tiling of an alpha or metal map");
        }
        // A roughness map alone must not say anything of metal.
        let white = || (main == TextureSlot::Roughness).then(|| Arc::new(RgbaImage::from_pixel(1, 1, Rgba([255; 4]))));
        let key = [first, second].map(|map| map.map(|map| Arc::as_ptr(&pixels(map))));
        let key =
            if second.is_none() && main == TextureSlot::Roughness { [key[0], Some(std::ptr::null())] } else { key };
        let source = *self.numbers.entry(key).or_insert_with(|| {
            self.images
                .push((first.map(pixels), second.map(pixels).or_else(white).zip(other.map(|(_, channel)| channel))));
            self.images.len() - 1
        });
        let [wrap_s, wrap_t] = map.sampling.wrap.map(|wrap| match wrap {
            Wrap::Repeat => 10497,
            Wrap::Clamp => 33071,
            Wrap::Mirror => 33648,
        });
        let near = if map.sampling.filter == Filter::Nearest { 9728 } else { 9729 };
        let sampler = self.once(
            store,
            "samplers",
            json!({"magFilter": near, "minFilter": 9987, "wrapS": wrap_s, "wrapT": wrap_t}),
        );
        let index = self.once(store, "textures", json!({"source": source, "sampler": sampler}));
        let mut info = json!({"index": index, "texCoord": u8::from(map.second_uv)});
        if map.image_from_uv != Affine2::IDENTITY {
            let [across, down] = [map.image_from_uv.matrix2.x_axis, map.image_from_uv.matrix2.y_axis];
            let way = across.normalize_or(glam::Vec2::X);
            let scale = [across.length(), down.dot(way.perp())];
            let transform =
                json!({"offset": map.image_from_uv.translation, "rotation": -way.to_angle(), "scale": scale});
            store.extend(&mut info, "KHR_texture_transform", transform);
        }
        Some(info)
    }

    /// Writes the images that the materials have named.
    pub fn finish(self, store: &mut GlbBuilder) -> image::ImageResult<()> {
        let encode = |layers: &Layers| {
            let mut png = Cursor::new(Vec::new());
            merged(layers).write_to(&mut png, ImageFormat::Png).map(|()| png.into_inner())
        };
        for png in self.images.par_iter().map(encode).collect::<Vec<_>>() {
            let view = store.view(&png?, None);
            store.add("images", json!({"bufferView": view, "mimeType": "image/png"}));
        }
        Ok(())
    }
}

fn merged((main, other): &Layers) -> Arc<RgbaImage> {
    let Some((other, channel)) = other else { return main.clone().unwrap_or_default() };
    let mut image = main
        .as_deref()
        .cloned()
        .unwrap_or_else(|| RgbaImage::from_pixel(other.width(), other.height(), Rgba([255; 4])));
    let other = resize(&**other, image.width(), image.height(), FilterType::Triangle);
    for (pixel, given) in image.pixels_mut().zip(other.pixels()) {
        // Two alphas both count, and metal has only its own map.
        let kept = if *channel == 3 { pixel[3] } else { u8::MAX };
        pixel[*channel] = (u16::from(kept) * u16::from(given[*channel]) / 255) as u8;
    }
    Arc::new(image)
}
