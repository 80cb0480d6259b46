//! The kinds of TIFF that `image` refuses and the `tiff` crate can unpack: grey floats, grey with alpha,
//! palettes, and the YCbCr that JPEG compression gives.

use std::io::Cursor;

use image::{DynamicImage, GrayAlphaImage, Rgb, RgbImage, Rgba, Rgba32FImage};
use tiff::decoder::{Decoder, DecodingResult, Limits};
use tiff::tags::{ByteOrder, CompressionMethod, PhotometricInterpretation, PlanarConfiguration, Tag};
use tiff::{ColorType, TiffError};

use super::decode::{DecodedImage, check_size, damaged, unsupported};
use super::metadata::Metadata;
use crate::diagnostic::Diagnostic;

type TiffReader<'a> = Decoder<Cursor<&'a [u8]>>;

fn explain(error: TiffError) -> Diagnostic {
    match error {
        TiffError::UnsupportedError(kind) => unsupported("TIFF", kind),
        error => damaged(error),
    }
}

fn open(bytes: &[u8]) -> Result<TiffReader<'_>, Diagnostic> {
    Ok(Decoder::new(Cursor::new(bytes)).map_err(explain)?.with_limits(Limits::unlimited()))
}

fn tag(reader: &mut TiffReader, tag: Tag) -> Option<u16> {
    reader.find_tag_unsigned(tag).ok().flatten()
}

pub fn decode(bytes: &[u8]) -> Result<DecodedImage, Diagnostic> {
    let mut reader = open(bytes)?;
    let size = reader.dimensions().map_err(explain)?.into();
    check_size(size, 16)?;
    let metadata = Metadata::new(
        tag(&mut reader, Tag::Orientation).and_then(|code| image::metadata::Orientation::from_exif(code as u8)),
        reader.get_tag_u8_vec(Tag::IccProfile).ok(),
    );
    let has_palette =
        tag(&mut reader, Tag::PhotometricInterpretation) == Some(PhotometricInterpretation::RGBPalette.to_u16());
    let pixels = if has_palette { with_palette(&mut reader, bytes, size)? } else { direct(&mut reader, size)? };
    Ok(DecodedImage { pixels: pixels.ok_or_else(|| damaged("it has too few pixels"))?, metadata })
}

fn direct(reader: &mut TiffReader, [width, height]: [u32; 2]) -> Result<Option<DynamicImage>, Diagnostic> {
    let color = reader.colortype().map_err(explain)?;
    let channels = match color {
        ColorType::Gray(_) => 1,
        ColorType::Multiband { num_samples: 2, .. } => 2,
        ColorType::RGB(_) | ColorType::YCbCr(8) => 3,
        ColorType::RGBA(_) => 4,
        _ => return Err(unsupported("TIFF", format!("its pixels are {color:?}"))),
    };
    if channels > 1 && tag(reader, Tag::PlanarConfiguration) == Some(PlanarConfiguration::Planar.to_u16()) {
        return Err(unsupported("TIFF", format!("its pixels are {color:?}, in separate planes")));
    }
    let is_jpeg = tag(reader, Tag::Compression) == Some(CompressionMethod::ModernJPEG.to_u16());
    let floats: Vec<f32> = match (reader.read_image().map_err(explain)?, color) {
        (DecodingResult::U8(mut samples), ColorType::YCbCr(8)) if is_jpeg => {
            for pixel in samples.as_chunks_mut().0.iter_mut() {
                *pixel = rgb_from_ycbcr(*pixel);
            }
            return Ok(RgbImage::from_raw(width, height, samples).map(DynamicImage::from));
        }
        (DecodingResult::U8(samples), ColorType::Multiband { bit_depth: 8, .. }) => {
            return Ok(GrayAlphaImage::from_raw(width, height, samples).map(DynamicImage::from));
        }
        (DecodingResult::U16(samples), ColorType::Multiband { bit_depth: 16, .. }) => {
            return Ok(image::ImageBuffer::from_raw(width, height, samples).map(DynamicImage::ImageLumaA16));
        }
        (DecodingResult::F16(samples), _) => samples.into_iter().map(f32::from).collect(),
        (DecodingResult::F32(samples), _) => samples,
        (DecodingResult::F64(samples), _) => samples.into_iter().map(|sample| sample as f32).collect(),
        (DecodingResult::I8(_) | DecodingResult::I16(_) | DecodingResult::I32(_) | DecodingResult::I64(_), _) => {
            return Err(unsupported("TIFF", "its pixels are signed whole numbers"));
        }
        _ => return Err(unsupported("TIFF", format!("its pixels are {color:?}"))),
    };
    let mut pixels = Rgba32FImage::new(width, height);
    for (pixel, samples) in pixels.pixels_mut().zip(floats.chunks_exact(channels)) {
        let color = if channels < 3 { [samples[0]; 3] } else { [samples[0], samples[1], samples[2]] };
        let alpha = if channels % 2 == 0 { samples[channels - 1] } else { 1.0 };
        *pixel = Rgba([color[0], color[1], color[2], alpha]);
    }
    Ok(Some(pixels.into()))
}

/// By the full-range matrix of JFIF.
fn rgb_from_ycbcr(pixel: [u8; 3]) -> [u8; 3] {
    let (luma, blue, red) = (f32::from(pixel[0]), f32::from(pixel[1]) - 128.0, f32::from(pixel[2]) - 128.0);
    [luma + 1.402 * red, luma - 0.344_136 * blue - 0.714_136 * red, luma + 1.772 * blue].map(|part| (part + 0.5) as u8)
}

/// The crate unpacks no palette image, but unpacks the same numbers if they are labelled as grey.
fn with_palette(
    reader: &mut TiffReader,
    bytes: &[u8],
    [width, height]: [u32; 2],
) -> Result<Option<DynamicImage>, Diagnostic> {
    let palette = reader.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
    let relabelled = labelled_grey(reader, bytes).ok_or_else(|| unsupported("TIFF", "a palette in a BigTIFF"))?;
    let mut reader = open(&relabelled)?;
    let (ColorType::Gray(bits @ (1 | 2 | 4 | 8)), DecodingResult::U8(packed)) =
        (reader.colortype().map_err(explain)?, reader.read_image().map_err(explain)?)
    else {
        return Err(unsupported("TIFF", "a palette with alpha, or of over 256 colours"));
    };
    let (bits, colors) = (usize::from(bits), 1 << bits);
    let row_bytes = (width as usize * bits).div_ceil(8);
    if palette.len() < 3 * colors || packed.len() < row_bytes * height as usize {
        return Ok(None);
    }
    let pixel = |x: u32, y: u32| {
        let bit = x as usize * bits;
        let index = usize::from(packed[y as usize * row_bytes + bit / 8] >> (8 - bits - bit % 8)) % colors;
        // All the reds come first, then the greens, then the blues.
        Rgb([0, 1, 2].map(|channel| (palette[channel * colors + index] >> 8) as u8))
    };
    Ok(Some(RgbImage::from_fn(width, height, pixel).into()))
}

/// A copy of a file whose first directory says `BlackIsZero` where it said `RGBPalette`.
fn labelled_grey(reader: &mut TiffReader, bytes: &[u8]) -> Option<Vec<u8>> {
    let is_little_endian = reader.byte_order() == ByteOrder::LittleEndian;
    let short = |value: u16| if is_little_endian { value.to_le_bytes() } else { value.to_be_bytes() };
    let mut copy = bytes.to_vec();
    // A directory is a count, and then entries of a tag, a type, a count and a value.
    let first_entry = usize::try_from(reader.ifd_pointer()?.0).ok()? + 2;
    let is_palette = |entry: &&mut [u8; 12]| {
        entry[..2] == short(Tag::PhotometricInterpretation.to_u16())
            && entry[8..10] == short(PhotometricInterpretation::RGBPalette.to_u16())
    };
    let entry = copy.get_mut(first_entry..)?.as_chunks_mut().0.iter_mut().find(is_palette)?;
    entry[8..10].copy_from_slice(&short(PhotometricInterpretation::BlackIsZero.to_u16()));
    Some(copy)
}
