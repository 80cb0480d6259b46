//! Ever smaller copies of an image, averaged in linear light.

use std::sync::{Arc, LazyLock};

use glam::Vec4;
use image::{Rgba, RgbaImage};

use crate::scene::Color;

/// Fine enough to tell the darkest sRGB steps apart.
const ENCODE_STEPS: usize = 1 << 13;

static DECODE: LazyLock<[f32; 256]> = LazyLock::new(|| std::array::from_fn(|i| Color::decode(i as f32 / 255.0)));
static ENCODE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    (0..=ENCODE_STEPS).map(|i| (Color::encode(i as f32 / ENCODE_STEPS as f32) * 255.0).round() as u8).collect()
});

/// `base` and each half of the last, down to one pixel.
pub fn chain(base: Arc<RgbaImage>, srgb: bool) -> Vec<Arc<RgbaImage>> {
    let (decode, encode) = (&*DECODE, &*ENCODE);
    // A colour counts for as much as it shows, so the black of a hole does not darken its rim.
    let from_color = |[r, g, b, a]: [u8; 4]| {
        let [r, g, b] = [r, g, b].map(|part| decode[usize::from(part)]);
        Vec4::new(r, g, b, 1.0) * (f32::from(a) + 0.01)
    };
    let to_color = |sum: Vec4| {
        let steps = (sum * (ENCODE_STEPS as f32 / sum.w) + 0.5).as_uvec4();
        let [r, g, b] = [steps.x, steps.y, steps.z].map(|step| encode[(step as usize).min(ENCODE_STEPS)]);
        [r, g, b, (sum.w + 0.5) as u8]
    };
    let from_data = |pixel: [u8; 4]| Vec4::from(pixel.map(f32::from));
    let to_data = |sum: Vec4| (sum + 0.5).as_u8vec4().to_array();

    let next = |image: &Arc<RgbaImage>| {
        (image.dimensions() != (1, 1)).then(|| match srgb {
            true => Arc::new(halve(image, from_color, to_color)),
            false => Arc::new(halve(image, from_data, to_data)),
        })
    };
    std::iter::successors(Some(base), next).collect()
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
