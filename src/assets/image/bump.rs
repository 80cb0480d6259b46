//! Bump images, which OBJ and scene files give without saying whether they hold normals or heights.

use glam::Vec3;
use image::{Rgba, RgbaImage};

use super::sample;

/// A normal map holds directions of length 1, which on average point outward and so look blue.
pub fn is_normal_map(image: &RgbaImage) -> bool {
    // Grey says nothing: heights are grey, and so is the black or white between the islands of a baked map.
    let is_colored = |&&[r, g, b, _]: &&[u8; 4]| r.max(g).max(b) - r.min(g).min(b) > 24;
    let direction = |&[r, g, b, _]: &[u8; 4]| Vec3::new(r.into(), g.into(), b.into()) / 127.5 - 1.0;
    let directions: Vec<Vec3> = sample(image).filter(is_colored).map(direction).collect();
    let mean = directions.iter().sum::<Vec3>() / directions.len() as f32;
    let units = directions.iter().filter(|direction| (direction.length() - 1.0).abs() < 0.3).count();
    mean.z > mean.x.min(mean.y) + 0.3 && units * 4 > directions.len() * 3 && units * 50 > sample(image).len()
}

pub fn normals_from_heights(image: &RgbaImage) -> RgbaImage {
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
