//! A decoded image, and the forms that it takes for different uses.

use std::io::Cursor;
use std::sync::{Arc, LazyLock, OnceLock};

use glam::Vec3;
use image::{ColorType, DynamicImage, ImageError, ImageFormat, ImageReader, Rgba, RgbaImage};

use super::mipmap;
use crate::diagnostic::Diagnostic;
use crate::files::sniff;
use crate::scene::Color;

/// 16,384 on a side.
const MAX_PIXELS: u64 = 1 << 28;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// sRGB.
    Color,
    /// Linear.
    Data,
    /// The alpha channel holds the image's alpha, or its grey if it has none.
    Mask,
    /// Directions, made from the heights if the image is a height map.
    Normal,
}

pub struct Image {
    pixels: Arc<RgbaImage>,
    /// For HDR and EXR, whose values are linear: `pixels` before the sRGB curve.
    linear: Option<Arc<RgbaImage>>,
    pub has_alpha: bool,
    /// A cut-out would leave nothing of it.
    pub is_all_faint: bool,
    levels: [OnceLock<Vec<Arc<RgbaImage>>>; 4],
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

/// Reads an image by its content, whatever its name says.
pub fn read(bytes: &[u8]) -> Result<DynamicImage, Diagnostic> {
    if let Some(problem) = sniff::not_content(bytes) {
        return Err(problem);
    }
    // TGA alone has no mark at its start.
    let guessed = image::guess_format(bytes).ok().filter(|format| *format != ImageFormat::Ico);
    let explain = |error: ImageError| match (guessed, error) {
        (Some(format), ImageError::Unsupported(_)) if !format.reading_enabled() => {
            Diagnostic::error(format!("it is in the format {}", format!("{format:?}").to_uppercase()))
                .help("save it as PNG or JPEG")
        }
        (Some(format), ImageError::Unsupported(_)) => {
            Diagnostic::error(format!("it is a kind of {} that cannot be read", format!("{format:?}").to_uppercase()))
                .help("save it as PNG, or as plain RGB without a palette")
        }
        (Some(_), error) => Diagnostic::error("the image is damaged or incomplete").help(error.to_string()),
        (None, _) => Diagnostic::error("it is not an image in a known format")
            .help("use PNG, JPEG, TGA, BMP, TIFF, WebP, GIF, HDR or EXR"),
    };
    let reader = || {
        let mut reader = ImageReader::with_format(Cursor::new(bytes), guessed.unwrap_or(ImageFormat::Tga));
        reader.no_limits();
        reader
    };
    let (width, height) = reader().into_dimensions().map_err(explain)?;
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        let help = "an image has from 1 to 16,384 × 16,384 pixels";
        return Err(Diagnostic::error(format!("it is {width} × {height} pixels")).help(help));
    }
    reader().decode().map_err(explain)
}

pub fn is_linear(image: &DynamicImage) -> bool {
    matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F)
}

impl Image {
    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let image = read(bytes)?;
        if !is_linear(&image) {
            return Ok(Self::new(image.into_rgba8()));
        }
        let linear = Some(Arc::new(image.to_rgba8()));
        let mut encoded = image.into_rgba32f();
        encoded.pixels_mut().flat_map(|pixel| &mut pixel.0[..3]).for_each(|part| *part = Color::encode(*part));
        Ok(Self { linear, ..Self::new(DynamicImage::from(encoded).into_rgba8()) })
    }

    fn new(mut pixels: RgbaImage) -> Self {
        // 32-bit BMP and TGA writers often leave the fourth byte at zero.
        if pixels.pixels().all(|pixel| pixel[3] == 0) {
            pixels.pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
        }
        let has_alpha = pixels.pixels().any(|pixel| pixel[3] < 250);
        let is_all_faint = pixels.pixels().all(|pixel| pixel[3] < 128);
        Self { pixels: Arc::new(pixels), linear: None, has_alpha, is_all_faint, levels: Default::default() }
    }

    /// Magenta and black squares, for what could not be loaded.
    pub fn placeholder() -> Arc<Self> {
        static MADE: LazyLock<Arc<Image>> = LazyLock::new(|| {
            let square = |x, y| if (x / 16 + y / 16) % 2 == 0 { [255, 0, 255, 255] } else { [20, 20, 20, 255] };
            Arc::new(Image::new(RgbaImage::from_fn(64, 64, |x, y| Rgba(square(x, y)))))
        });
        MADE.clone()
    }

    pub fn size(&self) -> [u32; 2] {
        self.pixels.dimensions().into()
    }

    /// Whether its alpha, or its grey if it has none, is nearly all at the two extremes.
    pub fn is_stencil(&self) -> bool {
        let (channel, pixels) = (if self.has_alpha { 3 } else { 1 }, sample(&self.pixels));
        pixels.len() > 5 * pixels.filter(|pixel| (32..224).contains(&pixel[channel])).count()
    }

    /// Its mipmaps for one use, largest first. They are made when first asked for.
    pub fn levels(&self, usage: Usage) -> &[Arc<RgbaImage>] {
        self.levels[usage as usize].get_or_init(|| {
            let data = self.linear.as_ref().unwrap_or(&self.pixels);
            let base = match usage {
                Usage::Color => self.pixels.clone(),
                Usage::Mask if !self.has_alpha => {
                    let mask = |x, y| Rgba([u8::MAX, u8::MAX, u8::MAX, data.get_pixel(x, y)[1]]);
                    Arc::new(RgbaImage::from_fn(data.width(), data.height(), mask))
                }
                Usage::Normal if !is_normal_map(data) => Arc::new(normals_from_heights(data)),
                _ => data.clone(),
            };
            mipmap::chain(base, usage == Usage::Color)
        })
    }
}

/// A few thousand pixels from all over an image.
fn sample(image: &RgbaImage) -> impl ExactSizeIterator<Item = &[u8; 4]> {
    let pixels = image.as_chunks::<4>().0;
    pixels.iter().step_by((pixels.len() / 4096) | 1)
}

/// A normal map holds directions of length 1, which on average point outward and so look blue.
fn is_normal_map(image: &RgbaImage) -> bool {
    let directions = || sample(image).map(|&[r, g, b, _]| Vec3::new(r.into(), g.into(), b.into()) / 127.5 - 1.0);
    let mean = directions().sum::<Vec3>() / directions().len() as f32;
    let units = directions().filter(|direction| (direction.length() - 1.0).abs() < 0.3).count();
    mean.z > mean.x.min(mean.y) + 0.3 && units * 4 > directions().len() * 3
}

fn normals_from_heights(image: &RgbaImage) -> RgbaImage {
    let (width, height) = image.dimensions();
    // White stands this many pixels above black, which looks the same at any resolution.
    let depth = width.max(height) as f32 / 256.0;
    let level = |x: u32, y: u32| f32::from(image.get_pixel(x % width, y % height)[1]) / 255.0 * depth;
    RgbaImage::from_fn(width, height, |x, y| {
        let rightward = level(x + 1, y) - level(x + width - 1, y);
        let downward = level(x, y + 1) - level(x, y + height - 1);
        let [r, g, b] = (Vec3::new(-rightward, downward, 2.0).normalize() * 127.5 + 128.0).as_u8vec3().to_array();
        Rgba([r, g, b, u8::MAX])
    })
}
