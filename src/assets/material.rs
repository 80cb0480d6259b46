//! A material as the renderer knows it, wherever it was written.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Affine2, Vec3, Vec4};

use super::{Image, Usage};
use crate::diagnostic::Place;
use crate::files::Digest;
use crate::scene::{Filter, Material, Wrap};

/// What an image does for a surface. The numbers are those of the shader's bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureSlot {
    Color,
    Alpha,
    Normal,
    Roughness,
    Metal,
    Occlusion,
    Emissive,
}

impl TextureSlot {
    pub const COUNT: usize = 7;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub filter: Filter,
    pub wrap: [Wrap; 2],
}

/// An image in use. `I` is where to find it at first, and the image itself once it is loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureBinding<I = Arc<Image>> {
    pub slot: TextureSlot,
    pub image: I,
    pub image_from_uv: Affine2,
    pub second_uv: bool,
    /// It is in the normal slot, and its file does not say whether it holds normals or heights.
    pub may_be_heights: bool,
    pub sampling: Sampling,
}

impl<I> TextureBinding<I> {
    pub fn new(slot: TextureSlot, image: I) -> Self {
        Self {
            slot,
            image,
            image_from_uv: Affine2::IDENTITY,
            second_uv: false,
            may_be_heights: slot == TextureSlot::Normal,
            sampling: Sampling::default(),
        }
    }
}

/// A file's name as a model or material file gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct UriRef {
    pub text: String,
    pub place: Place,
}

/// An image as a model or material file gives it.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageRef {
    File(UriRef),
    Embedded(Embedded),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Embedded {
    pub number: usize,
    pub digest: Digest,
    pub bytes: Arc<[u8]>,
}

/// An image that has been found.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageSource {
    /// A file that the scene names, which is shown as an image viewer shows it.
    Photo(PathBuf),
    /// A file that a model names. The model's UVs and colours were made for its pixels as they are stored.
    File(PathBuf),
    /// With the model that holds it.
    Embedded(PathBuf, Embedded),
}

/// What the alpha of a surface's images means.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AlphaMode {
    Opaque,
    /// There is a hole wherever it is below this.
    Mask(f32),
    Blend,
    /// Its file does not say. [`Surface::settle_alpha`] chooses, and until then it is cut at a half.
    Unspecified,
}

/// Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct PbrMaterial<I = Arc<Image>> {
    pub color: Vec4,
    pub opacity: f32,
    pub image_alpha: AlphaMode,
    pub roughness: f32,
    pub metallic: f32,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub unlit: bool,
    /// If it is not said, backs show unless the model is closed.
    pub two_sided: Option<bool>,
    pub maps: Vec<TextureBinding<I>>,
}

impl<I> Default for PbrMaterial<I> {
    fn default() -> Self {
        Self::of(&Material::default())
    }
}

impl<I> PbrMaterial<I> {
    /// A scene's material, without its images.
    pub fn of(material: &Material) -> Self {
        Self {
            color: material.color.map_or(Vec4::ONE, |color| color.linear()),
            opacity: material.opacity,
            image_alpha: AlphaMode::Unspecified,
            roughness: material.roughness,
            metallic: material.metallic,
            emissive: material.emissive.map_or(Vec3::ZERO, |color| color.linear().truncate()),
            normal_scale: 1.0,
            occlusion_strength: 1.0,
            unlit: material.unlit,
            two_sided: material.two_sided,
            maps: Vec::new(),
        }
    }

    pub fn map(&self, slot: TextureSlot) -> Option<&TextureBinding<I>> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    pub fn set_map(&mut self, map: TextureBinding<I>) {
        self.maps.retain(|other| other.slot != map.slot);
        self.maps.push(map);
    }

    /// The same surface with other images, less the maps for which `convert` gives none.
    pub fn with_images<J>(&self, mut convert: impl FnMut(&TextureBinding<I>) -> Option<J>) -> PbrMaterial<J> {
        let Self {
            color,
            opacity,
            image_alpha,
            roughness,
            metallic,
            emissive,
            normal_scale,
            occlusion_strength,
            unlit,
            two_sided,
            maps: _,
        } = *self;
        let converted = |map: &TextureBinding<I>| {
            let TextureBinding { slot, image_from_uv, second_uv, may_be_heights, sampling, .. } = *map;
            Some(TextureBinding { slot, image: convert(map)?, image_from_uv, second_uv, may_be_heights, sampling })
        };
        PbrMaterial {
            maps: self.maps.iter().filter_map(converted).collect(),
            color,
            opacity,
            image_alpha,
            roughness,
            metallic,
            emissive,
            normal_scale,
            occlusion_strength,
            unlit,
            two_sided,
        }
    }
}

impl PbrMaterial {
    /// The alpha below which there is a hole, if the surface can have holes.
    pub fn cutoff(&self) -> Option<f32> {
        let cutoff = match self.image_alpha {
            AlphaMode::Mask(cutoff) if cutoff > 0.0 => cutoff,
            AlphaMode::Unspecified => 0.5,
            _ => return None,
        };
        (self.has_image_alpha() || cutoff > 1.0).then_some(cutoff)
    }

    pub fn has_image_alpha(&self) -> bool {
        self.map(TextureSlot::Color).is_some_and(|map| map.image.has_alpha) || self.map(TextureSlot::Alpha).is_some()
    }

    /// The form in which one of its maps needs its image.
    pub fn usage(&self, map: &TextureBinding) -> Usage {
        let uses_alpha = self.image_alpha == AlphaMode::Blend || self.cutoff().is_some();
        match map.slot {
            TextureSlot::Color if map.image.has_alpha && uses_alpha => Usage::ColorWithAlpha,
            TextureSlot::Color | TextureSlot::Emissive => Usage::Color,
            TextureSlot::Alpha => Usage::Mask,
            TextureSlot::Normal if map.may_be_heights && !map.image.is_normal_map() => Usage::Heights,
            TextureSlot::Normal | TextureSlot::Roughness | TextureSlot::Metal | TextureSlot::Occlusion => Usage::Data,
        }
    }

    /// Whether its holes have hard edges in its image, rather than being cut from a gradient.
    pub fn has_stencil(&self) -> bool {
        let holes = self.map(TextureSlot::Alpha).or(self.map(TextureSlot::Color));
        self.cutoff().is_some() && holes.is_some_and(|map| map.image.is_stencil())
    }

    /// Whether its reflections are sharp enough to show what is around it.
    pub fn is_glossy(&self) -> bool {
        !self.unlit && (self.roughness < 0.6 || self.metallic > 0.0 || self.map(TextureSlot::Roughness).is_some())
    }

    /// Settles what its alpha means, now that its images are known.
    pub fn settle_alpha(&mut self) {
        // Exporters write an alpha map that only repeats the colour image's own alpha.
        let color = self.map(TextureSlot::Color).map(|map| map.image.clone());
        self.maps.retain(|map| map.slot != TextureSlot::Alpha || Some(&map.image) != color.as_ref());
        // What is see-through anyway can have soft edges, and what would be cut away whole must.
        let is_soft = self.opacity * self.color.w < 1.0 || color.is_some_and(|image| image.is_all_faint);
        if is_soft && self.image_alpha == AlphaMode::Unspecified && self.cutoff().is_some() {
            self.image_alpha = AlphaMode::Blend;
        }
        if let (Some(color), Some(mask)) = (self.map(TextureSlot::Color), self.map(TextureSlot::Alpha))
            && color.image_from_uv == mask.image_from_uv
        {
            self.set_map(TextureBinding { image: color.image.under_mask(&mask.image), ..color.clone() });
        }
    }
}
