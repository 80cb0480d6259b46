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
pub enum Slot {
    Color,
    Alpha,
    Normal,
    Roughness,
    Metal,
    Occlusion,
    Emissive,
}

impl Slot {
    pub const COUNT: usize = 7;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sampling {
    pub filter: Filter,
    pub wrap: [Wrap; 2],
}

/// An image in use. `I` is where to find it at first, and the image itself once it is loaded.
#[derive(Clone, Debug, PartialEq)]
pub struct Map<I = Arc<Image>> {
    pub slot: Slot,
    pub image: I,
    pub image_from_uv: Affine2,
    pub second_uv: bool,
    /// It is in the normal slot, and its file does not say whether it holds normals or heights.
    pub may_be_heights: bool,
    pub sampling: Sampling,
}

impl<I> Map<I> {
    pub fn new(slot: Slot, image: I) -> Self {
        Self {
            slot,
            image,
            image_from_uv: Affine2::IDENTITY,
            second_uv: false,
            may_be_heights: slot == Slot::Normal,
            sampling: Sampling::default(),
        }
    }
}

/// A file's name as a model or material file gives it.
#[derive(Clone, Debug, PartialEq)]
pub struct Mention {
    pub text: String,
    pub place: Place,
}

/// An image as a model or material file gives it.
#[derive(Clone, Debug, PartialEq)]
pub enum Mentioned {
    File(Mention),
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
pub enum ImageAlpha {
    Ignored,
    /// There is a hole wherever it is below this.
    Cut(f32),
    Blended,
    /// Its file does not say. [`Surface::settle_alpha`] chooses, and until then it is cut at a half.
    Unspecified,
}

/// Colours are linear.
#[derive(Clone, Debug, PartialEq)]
pub struct Surface<I = Arc<Image>> {
    pub color: Vec4,
    pub opacity: f32,
    pub image_alpha: ImageAlpha,
    pub roughness: f32,
    pub metallic: f32,
    pub emissive: Vec3,
    pub normal_scale: f32,
    pub occlusion_strength: f32,
    pub unlit: bool,
    /// If it is not said, backs show unless the model is closed.
    pub two_sided: Option<bool>,
    pub maps: Vec<Map<I>>,
}

impl<I> Default for Surface<I> {
    fn default() -> Self {
        Self::of(&Material::default())
    }
}

impl<I> Surface<I> {
    /// A scene's material, without its images.
    pub fn of(material: &Material) -> Self {
        Self {
            color: material.color.map_or(Vec4::ONE, |color| color.linear()),
            opacity: material.opacity,
            image_alpha: ImageAlpha::Unspecified,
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

    pub fn map(&self, slot: Slot) -> Option<&Map<I>> {
        self.maps.iter().find(|map| map.slot == slot)
    }

    pub fn set_map(&mut self, map: Map<I>) {
        self.maps.retain(|other| other.slot != map.slot);
        self.maps.push(map);
    }

    /// The same surface with other images, less the maps for which `convert` gives none.
    pub fn with_images<J>(&self, mut convert: impl FnMut(&Map<I>) -> Option<J>) -> Surface<J> {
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
        let converted = |map: &Map<I>| {
            let Map { slot, image_from_uv, second_uv, may_be_heights, sampling, .. } = *map;
            Some(Map { slot, image: convert(map)?, image_from_uv, second_uv, may_be_heights, sampling })
        };
        Surface {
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

impl Surface {
    /// The alpha below which there is a hole, if the surface can have holes.
    pub fn cutoff(&self) -> Option<f32> {
        let cutoff = match self.image_alpha {
            ImageAlpha::Cut(cutoff) if cutoff > 0.0 => cutoff,
            ImageAlpha::Unspecified => 0.5,
            _ => return None,
        };
        (self.has_image_alpha() || cutoff > 1.0).then_some(cutoff)
    }

    pub fn has_image_alpha(&self) -> bool {
        self.map(Slot::Color).is_some_and(|map| map.image.has_alpha) || self.map(Slot::Alpha).is_some()
    }

    /// The form in which one of its maps needs its image.
    pub fn usage(&self, map: &Map) -> Usage {
        let uses_alpha = self.image_alpha == ImageAlpha::Blended || self.cutoff().is_some();
        match map.slot {
            Slot::Color if map.image.has_alpha && uses_alpha => Usage::ColorWithAlpha,
            Slot::Color | Slot::Emissive => Usage::Color,
            Slot::Alpha => Usage::Mask,
            Slot::Normal if map.may_be_heights && !map.image.is_normal_map() => Usage::Heights,
            Slot::Normal | Slot::Roughness | Slot::Metal | Slot::Occlusion => Usage::Data,
        }
    }

    /// Whether its holes have hard edges in its image, rather than being cut from a gradient.
    pub fn has_stencil(&self) -> bool {
        let holes = self.map(Slot::Alpha).or(self.map(Slot::Color));
        self.cutoff().is_some() && holes.is_some_and(|map| map.image.is_stencil())
    }

    /// Whether its reflections are sharp enough to show what is around it.
    pub fn is_glossy(&self) -> bool {
        !self.unlit && (self.roughness < 0.6 || self.metallic > 0.0 || self.map(Slot::Roughness).is_some())
    }

    /// Settles what its alpha means, now that its images are known.
    pub fn settle_alpha(&mut self) {
        // Exporters write an alpha map that only repeats the colour image's own alpha.
        let color = self.map(Slot::Color).map(|map| map.image.clone());
        self.maps.retain(|map| map.slot != Slot::Alpha || Some(&map.image) != color.as_ref());
        // What is see-through anyway can have soft edges, and what would be cut away whole must.
        let is_soft = self.opacity * self.color.w < 1.0 || color.is_some_and(|image| image.is_all_faint);
        if is_soft && self.image_alpha == ImageAlpha::Unspecified && self.cutoff().is_some() {
            self.image_alpha = ImageAlpha::Blended;
        }
        if let (Some(color), Some(mask)) = (self.map(Slot::Color), self.map(Slot::Alpha))
            && color.image_from_uv == mask.image_from_uv
        {
            self.set_map(Map { image: color.image.under_mask(&mask.image), ..color.clone() });
        }
    }
}
