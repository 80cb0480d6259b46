//! A decoded image, and the forms that it takes for different uses.

mod bump;
mod decode;
mod exr;
mod metadata;
mod mipmap;
mod tiff;

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};

use image::{DynamicImage, Rgba, RgbaImage};

pub use decode::decode;

use crate::diagnostic::Diagnostic;
use crate::scene::Color;
use decode::is_linear;
use metadata::Metadata;
use mipmap::Average;

/// A mask that is darker than this is a hole, give or take JPEG's noise.
const MASK_HOLE: u8 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// sRGB, with an alpha that means nothing.
    Color,
    /// sRGB, with an alpha that makes holes or blends.
    ColorWithAlpha,
    /// Linear.
    Data,
    /// The alpha channel holds the image's alpha, or its grey if it has none.
    Mask,
    /// Normals, made from its heights.
    Heights,
}

pub struct Image {
    pixels: Arc<RgbaImage>,
    /// Its values as data, where they differ from its colours: before the sRGB curve, or before a colour profile.
    data: Option<Arc<RgbaImage>>,
    pub has_alpha: bool,
    /// A cut-out would leave nothing of it.
    pub is_all_faint: bool,
    metadata: Metadata,
    /// The image that this is a version of, and the separate mask under whose holes its colours are filled in.
    masked: Option<[Arc<Image>; 2]>,
    masked_versions: Mutex<Vec<Weak<Image>>>,
    as_photo: OnceLock<Option<Arc<Image>>>,
    is_normal_map: OnceLock<bool>,
    levels: [OnceLock<Vec<Arc<RgbaImage>>>; 5],
}

/// The registry holds one of each, so two are equal only if they are the same.
impl PartialEq for Image {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl std::fmt::Debug for Image {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Image{:?}", self.size())
    }
}

impl Image {
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let decoded = decode(bytes)?;
        if !is_linear(&decoded.pixels) {
            return Ok(Self { metadata: decoded.metadata, ..Self::new(decoded.pixels.into_rgba8().into(), None) });
        }
        let data = Arc::new(decoded.pixels.to_rgba8());
        let mut encoded = decoded.pixels.into_rgba32f();
        for part in encoded.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]) {
            *part = Color::encode(*part);
        }
        // Floats are taken as linear, so a profile would apply a curve to them twice.
        let metadata = Metadata::new(Some(decoded.metadata.orientation), None);
        Ok(Self { metadata, ..Self::new(DynamicImage::from(encoded).into_rgba8().into(), Some(data)) })
    }

    fn new(pixels: Arc<RgbaImage>, data: Option<Arc<RgbaImage>>) -> Self {
        Self {
            has_alpha: pixels.pixels().any(|pixel| pixel[3] < 250),
            is_all_faint: pixels.pixels().all(|pixel| pixel[3] < 128),
            pixels,
            data,
            metadata: Metadata::NONE,
            masked: None,
            masked_versions: Mutex::default(),
            as_photo: OnceLock::new(),
            is_normal_map: OnceLock::new(),
            levels: Default::default(),
        }
    }

    /// Magenta and black squares, for what could not be loaded.
    pub fn placeholder() -> Arc<Self> {
        static MADE: LazyLock<Arc<Image>> = LazyLock::new(|| {
            let square = |x, y| if (x / 16 + y / 16) % 2 == 0 { [255, 0, 255, 255] } else { [20, 20, 20, 255] };
            Arc::new(Image::new(RgbaImage::from_fn(64, 64, |x, y| Rgba(square(x, y))).into(), None))
        });
        MADE.clone()
    }

    /// As an image viewer shows it: turned by its EXIF tag, and converted from its colour profile.
    pub fn as_photo(self: &Arc<Self>) -> Arc<Self> {
        let photo = self.as_photo.get_or_init(|| {
            let oriented =
                |pixels: &Arc<RgbaImage>| self.metadata.oriented(pixels).map_or_else(|| pixels.clone(), Arc::new);
            let upright = oriented(&self.pixels);
            match self.metadata.to_srgb(&upright) {
                Some(converted) => Some(Arc::new(Self::new(converted.into(), Some(upright)))),
                None if Arc::ptr_eq(&upright, &self.pixels) => None,
                None => Some(Arc::new(Self::new(upright, self.data.as_ref().map(oriented)))),
            }
        });
        photo.as_ref().unwrap_or(self).clone()
    }

    /// A version for a surface whose holes come from another image.
    pub fn under_mask(self: &Arc<Self>, mask: &Arc<Self>) -> Arc<Self> {
        let mut versions = self.masked_versions.lock().unwrap_or_else(PoisonError::into_inner);
        versions.retain(|version| version.strong_count() > 0);
        let has_this_mask = |version: &Arc<Self>| version.masked.as_ref().is_some_and(|[_, own]| own == mask);
        if let Some(known) = versions.iter().filter_map(Weak::upgrade).find(has_this_mask) {
            return known;
        }
        let made =
            Arc::new(Self { masked: Some([self.clone(), mask.clone()]), ..Self::new(self.pixels.clone(), None) });
        versions.push(Arc::downgrade(&made));
        made
    }

    /// The image as it was loaded, if this is a version of it under a mask.
    pub fn unmasked(&self) -> &Self {
        self.masked.as_ref().map_or(self, |[image, _]| image)
    }

    pub fn size(&self) -> [u32; 2] {
        self.pixels.dimensions().into()
    }

    fn data(&self) -> &Arc<RgbaImage> {
        self.data.as_ref().unwrap_or(&self.pixels)
    }

    /// Whether its alpha, or its grey if it has none, is nearly all at the two extremes.
    pub fn is_stencil(&self) -> bool {
        let (channel, pixels) = (if self.has_alpha { 3 } else { 1 }, sample(&self.pixels));
        pixels.len() > 5 * pixels.filter(|pixel| (32..224).contains(&pixel[channel])).count()
    }

    /// Whether it looks like a normal map, rather than a height map.
    pub fn is_normal_map(&self) -> bool {
        *self.is_normal_map.get_or_init(|| bump::is_normal_map(self.data()))
    }

    /// Its mipmaps for one use, largest first. They are made when first asked for.
    pub fn levels(&self, usage: Usage) -> &[Arc<RgbaImage>] {
        self.levels[usage as usize].get_or_init(|| match usage {
            Usage::Color => mipmap::chain(self.colors(), Average::Srgb),
            Usage::ColorWithAlpha => mipmap::chain(self.colors(), Average::SrgbByAlpha),
            Usage::Mask if !self.has_alpha => {
                let [width, height] = self.size();
                let mask = RgbaImage::from_fn(width, height, |x, y| Rgba([255, 255, 255, self.coverage(x, y)]));
                mipmap::chain(mask.into(), Average::Linear)
            }
            Usage::Heights => mipmap::chain(bump::normals_from_heights(self.data()).into(), Average::Linear),
            Usage::Data | Usage::Mask => mipmap::chain(self.data().clone(), Average::Linear),
        })
    }

    /// What it gives as a mask.
    fn coverage(&self, x: u32, y: u32) -> u8 {
        self.data().get_pixel(x, y)[if self.has_alpha { 3 } else { 1 }]
    }

    /// Its pixels, with those under the holes of any mask filled in from around them.
    fn colors(&self) -> Arc<RgbaImage> {
        let Some([_, mask]) = &self.masked else { return self.pixels.clone() };
        let (own_size, mask_size) = (self.size().map(u64::from), mask.size().map(u64::from));
        let in_mask = |at: u32, axis: usize| (u64::from(at) * mask_size[axis] / own_size[axis]) as u32;
        let mut cut = RgbaImage::clone(&self.pixels);
        for (x, y, pixel) in cut.enumerate_pixels_mut() {
            if mask.coverage(in_mask(x, 0), in_mask(y, 1)) < MASK_HOLE {
                pixel[3] = 0;
            }
        }
        let mut filled = mipmap::chain(cut.into(), Average::SrgbByAlpha).swap_remove(0);
        for (pixel, own) in Arc::make_mut(&mut filled).pixels_mut().zip(self.pixels.pixels()) {
            pixel[3] = own[3];
        }
        filled
    }
}

/// A few thousand pixels from all over an image.
fn sample(image: &RgbaImage) -> impl ExactSizeIterator<Item = &[u8; 4]> {
    let pixels = image.as_chunks::<4>().0;
    pixels.iter().step_by((pixels.len() / 4096) | 1)
}
