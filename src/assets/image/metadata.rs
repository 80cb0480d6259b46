//! What a file says of how to show its pixels: the EXIF orientation and the ICC colour profile.

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, RgbaImage};
use moxcms::{ColorProfile, DataColorSpace, Layout};

pub struct Metadata {
    pub orientation: Orientation,
    profile: Option<Vec<u8>>,
}

impl Metadata {
    pub const NONE: Self = Self { orientation: Orientation::NoTransforms, profile: None };

    pub fn new(orientation: Option<Orientation>, profile: Option<Vec<u8>>) -> Self {
        Self { orientation: orientation.unwrap_or(Orientation::NoTransforms), profile }
    }

    /// What cannot be read counts as absent, as it does in image viewers.
    pub fn read(decoder: &mut impl ImageDecoder) -> Self {
        Self::new(decoder.orientation().ok(), decoder.icc_profile().ok().flatten())
    }

    pub fn has_profile(&self) -> bool {
        self.profile.is_some()
    }

    /// The pixels turned upright, unless they are so already.
    pub fn oriented(&self, pixels: &RgbaImage) -> Option<RgbaImage> {
        if self.orientation == Orientation::NoTransforms {
            return None;
        }
        let mut image = DynamicImage::from(pixels.clone());
        image.apply_orientation(self.orientation);
        Some(image.into_rgba8())
    }

    /// The pixels in sRGB, unless they are so already.
    pub fn to_srgb(&self, pixels: &RgbaImage) -> Option<RgbaImage> {
        let profile = ColorProfile::new_from_slice(self.profile.as_ref()?).ok()?;
        let layout = match profile.color_space {
            DataColorSpace::Rgb => Layout::Rgba,
            DataColorSpace::Gray => Layout::GrayAlpha,
            // The decoder has turned CMYK into RGB already.
            _ => return None,
        };
        let transform =
            profile.create_transform_8bit(layout, &ColorProfile::new_srgb(), Layout::Rgba, Default::default()).ok()?;
        let convert = |source: &[u8]| {
            let mut converted = vec![0; source.len()];
            let result = if layout == Layout::GrayAlpha {
                let grey: Vec<u8> =
                    source.as_chunks().0.iter().flat_map(|&[grey, _, _, alpha]| [grey, alpha]).collect();
                transform.transform(&grey, &mut converted)
            } else {
                transform.transform(source, &mut converted)
            };
            result.ok().map(|()| converted)
        };
        // Most profiles are one of the many spellings of sRGB, which need no second copy of the image.
        let raycast_all: &[u8] = match layout {
            Layout::GrayAlpha => &[30, 30, 30, 255, 128, 128, 128, 255],
            _ => &[30, 30, 30, 255, 128, 128, 128, 255, 200, 70, 70, 255, 70, 200, 70, 255, 70, 70, 200, 255],
        };
        if convert(raycast_all)?.iter().zip(raycast_all).all(|(a, b)| a.abs_diff(*b) <= 1) {
            return None;
        }
        RgbaImage::from_raw(pixels.width(), pixels.height(), convert(pixels)?)
    }
}
