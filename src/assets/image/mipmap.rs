//! Ever smaller copies of an image, averaged in linear light.

use std::sync::{Arc, LazyLock};

use glam::{UVec4, Vec4};
use image::{Rgba, RgbaImage};

use crate::scene::Color;

/// Fine enough to tell the darkest sRGB steps apart.
const ENCODE_STEPS: usize = 1 << 13;

static DECODE: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|i| Color::decode(i as f32 / 255.0)));
static ENCODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=ENCODE_STEPS).map(|i| (Color::encode(i as f32 / ENCODE_STEPS as f32) * 255.0).round() as u8).collect()
});

#[derive(Clone, Copy, PartialEq)]
pub enum Average {
    Linear,
    Srgb,
    /// A colour counts for as much as it shows, and holes take the colours around them.
    SrgbByAlpha,
}

/// `base` and each half of the last, down to one pixel.
pub fn chain(base: Arc<RgbaImage>, average: Average) -> Vec<Arc<RgbaImage>> {
    let (decode, encode) = (&*DECODE, &*ENCODE);
    // Where the alpha means nothing, every pixel counts as opaque.
    let least_alpha = if average == Average::SrgbByAlpha { 0 } else { u8::MAX };
    let from_color = |[r, g, b, a]: [u8; 4]| {
        let [r, g, b] = [r, g, b].map(|part| decode[usize::from(part)]);
        Vec4::new(r, g, b, 1.0) * (f32::from(a.max(least_alpha)) + 0.01)
    };
    let to_color = |sum: Vec4| {
        let steps = (sum * (ENCODE_STEPS as f32 / sum.w) + 0.5).as_uvec4();
        let [r, g, b] = [steps.x, steps.y, steps.z].map(|step| encode[(step as usize).min(ENCODE_STEPS)]);
        [r, g, b, (sum.w + 0.5) as u8]
    };
    let from_data = |pixel: [u8; 4]| Vec4::from(pixel.map(f32::from));
    let to_data = |sum: Vec4| (sum + 0.5).as_u8vec4().to_array();

    let next = |image: &Arc<RgbaImage>| {
        (image.dimensions() != (1, 1)).then(|| match average {
            Average::Linear => Arc::new(halve(image, from_data, to_data)),
            Average::Srgb | Average::SrgbByAlpha => Arc::new(halve(image, from_color, to_color)),
        })
    };
    let mut levels: Vec<_> = std::iter::successors(Some(base), next).collect();
    if average == Average::SrgbByAlpha {
        for level in (1..levels.len()).rev() {
            let (finer, coarser) = levels.split_at_mut(level);
            fill_holes(&mut finer[level - 1], &coarser[0]);
        }
    }
    levels
}

/// A filter mixes in the colour of a wholly transparent pixel, which is often black. So each takes
/// that of its visible neighbours, or failing any, that of the next smaller level.
fn fill_holes(image: &mut Arc<RgbaImage>, coarser: &RgbaImage) {
    if image.pixels().all(|pixel| pixel[3] > 0) {
        return;
    }
    let image = Arc::make_mut(image);
    let (width, height) = (image.width() as usize, image.height() as usize);
    let pixels = image.as_chunks_mut::<4>().0;
    for y in 0..height {
        for x in 0..width {
            if pixels[y * width + x][3] > 0 {
                continue;
            }
            let mut sum = UVec4::ZERO;
            for row in y.saturating_sub(1)..height.min(y + 2) {
                for &[r, g, b, a] in &pixels[row * width..][x.saturating_sub(1)..width.min(x + 2)] {
                    if a > 0 {
                        sum += UVec4::new(r.into(), g.into(), b.into(), 1) * u32::from(a);
                    }
                }
            }
            let [r, g, b, _] = match sum.w {
                0 => coarser[((x as u32 / 2).min(coarser.width() - 1), (y as u32 / 2).min(coarser.height() - 1))].0,
                weight => (sum / weight).as_u8vec4().to_array(),
            };
            pixels[y * width + x] = [r, g, b, 0];
        }
    }
}

fn halve(image: &RgbaImage, unpack: impl Fn([u8; 4]) -> Vec4, pack: impl Fn(Vec4) -> [u8; 4]) -> RgbaImage {
    let (width, height) = (image.width() as usize, image.height() as usize);
    let mut half = RgbaImage::new((image.width() / 2).max(1), (image.height() / 2).max(1));
    let pixels = image.as_chunks::<4>().0;
    let columns: Vec<_> = (0..half.width() as usize).map(|x| cover(x, width)).collect();
    let mut sums = vec![Vec4::ZERO; width];
    for (y, row) in half.rows_mut().enumerate() {
        sums.fill(Vec4::ZERO);
        for (source, weight) in cover(y, height).into_iter().filter(|(_, weight)| *weight > 0.0) {
            for (sum, &pixel) in sums.iter_mut().zip(&pixels[source * width..]) {
                *sum += unpack(pixel) * weight;
            }
        }
        for (pixel, column) in row.zip(&columns) {
            *pixel = Rgba(pack(column.iter().map(|&(source, weight)| sums[source] * weight).sum()));
        }
    }
    half
}

/// The pixels that one of a halved row covers, and its share of each. An odd row gives three.
fn cover(index: usize, length: usize) -> [(usize, f32); 3] {
    let half = length / 2;
    let weights = match length % 2 {
        0 => [0.5, 0.5, 0.0],
        _ => [half - index.min(half), half, index + 1].map(|share| share as f32 / length as f32),
    };
    [0, 1, 2].map(|step| ((2 * index + step).min(length - 1), weights[step]))
}
