//! From a file's bytes to pixels, by its content and whatever its name says.

use std::io::Cursor;

use image::codecs::hdr::HdrDecoder;
use image::{ColorType, DynamicImage, ImageDecoder, ImageError, ImageFormat, ImageReader, RgbaImage};

use super::metadata::Metadata;
use super::{exr, tiff};
use crate::diagnostic::Diagnostic;
use crate::files::sniff;

/// 16,384 on a side.
const MAX_PIXELS: u64 = 1 << 28;

pub struct DecodedImage {
    pub pixels: DynamicImage,
    pub metadata: Metadata,
}

impl DecodedImage {
    pub(super) fn plain(pixels: DynamicImage) -> Self {
        Self { pixels, metadata: Metadata::NONE }
    }

    /// As an image viewer shows it.
    pub fn into_photo(self) -> DynamicImage {
        let Self { mut pixels, metadata } = self;
        pixels.apply_orientation(metadata.orientation);
        if metadata.has_profile()
            && !is_linear(&pixels)
            && let Some(converted) = metadata.to_srgb(&pixels.to_rgba8())
        {
            return converted.into();
        }
        pixels
    }
}

/// Whether its values are amounts of light, and not sRGB.
pub fn is_linear(image: &DynamicImage) -> bool {
    matches!(image.color(), ColorType::Rgb32F | ColorType::Rgba32F)
}

pub fn decode(bytes: &[u8]) -> Result<DecodedImage, Diagnostic> {
    if let Some(problem) = sniff::not_content(bytes) {
        return Err(problem);
    }
    if bytes.starts_with(b"\xabKTX 20\xbb") {
        return ktx2(bytes);
    }
    // Radiance files begin with the name of the program that wrote them, and `image` knows only one.
    if bytes.starts_with(b"#?") {
        let decoder = HdrDecoder::new_nonstrict(bytes).map_err(damaged)?;
        return run(decoder, Some(ImageFormat::Hdr));
    }
    // TGA alone has no mark at its start.
    let format = image::guess_format(bytes).ok().filter(|format| *format != ImageFormat::Ico);
    let mut reader = ImageReader::with_format(Cursor::new(bytes), format.unwrap_or(ImageFormat::Tga));
    reader.no_limits();
    match (reader.into_decoder(), format) {
        (Ok(decoder), _) => run(decoder, format),
        (Err(ImageError::Unsupported(_)), Some(ImageFormat::Tiff)) => tiff::decode(bytes),
        (Err(_), Some(ImageFormat::OpenExr)) => exr::decode_grey(bytes),
        (Err(error), _) => Err(explain(error, format)),
    }
}

fn run(mut decoder: impl ImageDecoder, format: Option<ImageFormat>) -> Result<DecodedImage, Diagnostic> {
    check_size(decoder.dimensions().into(), decoder.color_type().bytes_per_pixel().into())?;
    let metadata = Metadata::read(&mut decoder);
    let mut pixels = DynamicImage::from_decoder(decoder).map_err(|error| explain(error, format))?;
    // 32-bit BMP and TGA writers often leave the fourth byte at zero.
    if matches!(format, None | Some(ImageFormat::Bmp))
        && let Some(rgba) = pixels.as_mut_rgba8()
        && rgba.pixels().all(|pixel| pixel[3] == 0)
    {
        for pixel in rgba.pixels_mut() {
            pixel[3] = u8::MAX;
        }
    }
    Ok(DecodedImage { pixels, metadata })
}

/// The largest mipmap of a Basis Universal image.
fn ktx2(bytes: &[u8]) -> Result<DecodedImage, Diagnostic> {
    let refused = |_| {
        Diagnostic::error("it is a KTX2 image that is damaged, or is not 8-bit Basis Universal (ETC1S or UASTC)")
            .help("save it as PNG or JPEG")
    };
    let transcoder = basisu::Transcoder::new(bytes).map_err(refused)?;
    let (width, height) = transcoder.base_dimensions();
    check_size([width, height], 4)?;
    let rgba = transcoder.transcode(0, basisu::TargetFormat::Rgba32, basisu::DecodeFlags::NONE).map_err(refused)?;
    let pixels = RgbaImage::from_raw(width, height, rgba).ok_or_else(|| damaged("it has too few pixels"))?;
    Ok(DecodedImage::plain(pixels.into()))
}

/// `pixel_bytes` is what a pixel takes as it is decoded.
pub(super) fn check_size([width, height]: [u32; 2], pixel_bytes: usize) -> Result<(), Diagnostic> {
    if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
        let help = "an image has from 1 to 16,384 × 16,384 pixels";
        return Err(Diagnostic::error(format!("it is {width} × {height} pixels")).help(help));
    }
    // As much again while it is converted, and then eight bits a channel with mipmaps.
    let bytes = (width as usize * height as usize).saturating_mul(2 * pixel_bytes + 8);
    crate::memory::check(bytes, || format!("its {width} × {height} pixels"))
}

pub(super) fn damaged(cause: impl ToString) -> Diagnostic {
    Diagnostic::error("the image is damaged or incomplete").help(cause.to_string())
}

pub(super) fn unsupported(format: &str, kind: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("it is a kind of {format} that cannot be read ({kind})")).help("save it as PNG")
}

fn explain(error: ImageError, format: Option<ImageFormat>) -> Diagnostic {
    let Some(format) = format else {
        return Diagnostic::error("it is not an image in a known format")
            .help("use PNG, JPEG, TGA, BMP, TIFF, WebP, GIF, HDR, EXR or KTX2");
    };
    let name = format!("{format:?}").to_uppercase();
    match error {
        ImageError::Unsupported(_) if !format.reading_enabled() => {
            Diagnostic::error(format!("it is in the format {name}")).help("save it as PNG or JPEG")
        }
        ImageError::Unsupported(error) => unsupported(&name, error),
        error => damaged(error),
    }
}
