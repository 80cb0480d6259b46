//! Light from all around: a panorama, or the built-in studio.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, LazyLock, OnceLock};

use glam::{Vec2, Vec3, Vec3A};

use crate::diagnostic::Diagnostic;
use crate::scene::{Color, Sun};

/// Light by direction: longitude across, with +X in the middle, and latitude down.
pub struct Panorama {
    pub size: [u32; 2],
    pub pixels: Vec<Vec3A>,
}

pub struct Environment {
    /// The panorama, and each half of the last.
    pub levels: Vec<Panorama>,
    /// The light on a white matt surface, as factors of 1, x, y, z, xy, yz, zx, x² - y² and 3z² - 1
    /// of its normal (Ramamoorthi and Hanrahan 2001).
    pub irradiance: [Vec3; 9],
    reflections: OnceLock<Vec<Panorama>>,
}

impl Environment {
    /// Reflections are kept for this many even steps of roughness, from 0 to 1.
    pub const REFLECTION_LEVELS: u32 = 6;

    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let image = super::image::read(bytes)?;
        let linear = super::image::is_linear(&image);
        // The GPU's half floats end at 65,504. `max` also turns a NaN into 0.
        let light = |part: f32| if linear { 0f32.max(part).min(6e4) } else { Color::decode(part) };
        let size = [image.width(), image.height()];
        let pixels = image.into_rgb32f().pixels().map(|pixel| Vec3A::from(pixel.0.map(light))).collect();
        Ok(Self::new(Panorama { size, pixels }))
    }

    /// A soft sky over a dimmer floor, with three large lamps to give shape to curved and shiny things.
    pub fn studio() -> Arc<Self> {
        static MADE: LazyLock<Arc<Environment>> = LazyLock::new(|| {
            let lamps = [
                (-Vec3A::from(Sun::default().direction), 0.94, Vec3A::new(1.3, 1.25, 1.15)),
                (Vec3A::new(0.9, -0.35, 0.25), 0.95, Vec3A::new(1.1, 1.15, 1.25)),
                (Vec3A::new(-0.25, 0.85, 0.45), 0.95, Vec3A::splat(1.2)),
            ]
            .map(|(toward, edge, light)| (toward.normalize(), edge, light));
            let step = |from: f32, to: f32, at: f32| glam::FloatExt::remap(at, from, to, 0.0, 1.0).clamp(0.0, 1.0);
            let light = |direction: Vec3A| {
                // Both are at their extremes by the horizon, whose sharp line is what makes metal look polished.
                let floor = Vec3A::new(0.2, 0.19, 0.18).lerp(Vec3A::new(0.46, 0.43, 0.4), -direction.z);
                let sky = Vec3A::new(0.58, 0.6, 0.63).lerp(Vec3A::new(0.3, 0.33, 0.39), direction.z);
                let lamp = |&(toward, edge, light): &(Vec3A, f32, Vec3A)| {
                    light * step(edge - 0.03, edge + 0.02, direction.dot(toward))
                };
                floor.lerp(sky, step(-0.04, 0.04, direction.z)) + lamps.iter().map(lamp).sum::<Vec3A>()
            };
            Arc::new(Environment::new(Panorama::from_fn([256, 128], light)))
        });
        MADE.clone()
    }

    fn new(panorama: Panorama) -> Self {
        let levels: Vec<Panorama> = std::iter::successors(Some(panorama), Panorama::halved).collect();
        let small = levels.iter().find(|level| level.size[0] <= 128).unwrap_or(&levels[0]);
        // Each factor is that of a spherical harmonic squared, times its band's share of a cosine lobe.
        let factors = [1.0, 2.0, 2.0, 2.0, 3.75, 3.75, 3.75, 0.9375, 0.3125];
        let (mut irradiance, mut total) = ([Vec3::ZERO; 9], 0.0);
        for direction in directions([96, 48]) {
            let (light, area) = (Vec3::from(small.sample(direction)), direction.truncate().length());
            let [x, y, z] = direction.to_array();
            let basis = [1.0, x, y, z, x * y, y * z, z * x, x * x - y * y, 3.0 * z * z - 1.0];
            for (sum, (term, factor)) in irradiance.iter_mut().zip(basis.into_iter().zip(factors)) {
                *sum += light * (term * factor * area);
            }
            total += area;
        }
        Self { irradiance: irradiance.map(|sum| sum / total), levels, reflections: OnceLock::new() }
    }

    /// The panorama as ever rougher surfaces reflect it, each half the size of the last. They are
    /// made when first asked for.
    pub fn reflections(&self) -> &[Panorama] {
        self.reflections.get_or_init(|| {
            let width = self.levels[0].size[0].next_power_of_two().clamp(256, 512);
            let level = |level: u32| {
                let roughness = level as f32 / (Self::REFLECTION_LEVELS - 1) as f32;
                self.blurred([width >> level, width >> (level + 1)], roughness)
            };
            (0..Self::REFLECTION_LEVELS).map(level).collect()
        })
    }

    /// Samples the GGX lobe, each sample from a level as coarse as the gap to its neighbours
    /// (Křivánek and Colbert 2008).
    fn blurred(&self, size: [u32; 2], roughness: f32) -> Panorama {
        let count = if roughness == 0.0 { 1 } else { (8192 / size[0]).clamp(24, 128) };
        let alpha2 = roughness.powi(4).max(1e-7);
        let sample = |index: u32| {
            let share = index as f32 / count as f32;
            let cos2 = (1.0 - share) / (1.0 + (alpha2 - 1.0) * share);
            let around = Vec2::from_angle(index as f32 * TAU * 0.618_034);
            let ray = (around * 2.0 * (cos2 * (1.0 - cos2)).sqrt()).extend(2.0 * cos2 - 1.0);
            let density = alpha2 / (4.0 * PI * (cos2 * (alpha2 - 1.0) + 1.0).powi(2));
            let widest = (TAU * (density * count as f32).sqrt()).min(size[0] as f32);
            let level = self.levels.iter().rfind(|level| level.size[0] as f32 >= widest * 0.7);
            (ray.z > 0.0).then_some((ray, level.unwrap_or(&self.levels[0])))
        };
        let samples: Vec<(Vec3, &Panorama)> = (0..count).filter_map(sample).collect();
        let total: f32 = samples.iter().map(|(ray, _)| ray.z).sum();
        Panorama::from_fn(size, |normal| {
            let across = Vec3A::Z.cross(normal).normalize_or(Vec3A::X);
            let frame = glam::Mat3A::from_cols(across, normal.cross(across), normal);
            samples.iter().map(|(ray, level)| level.sample(frame * Vec3A::from(*ray)) * ray.z).sum::<Vec3A>() / total
        })
    }
}

/// The direction of each pixel, row by row.
fn directions([width, height]: [u32; 2]) -> impl Iterator<Item = Vec3A> {
    (0..height).flat_map(move |y| {
        let (radius, z) = (PI * (y as f32 + 0.5) / height as f32).sin_cos();
        let longitude = move |x: u32| TAU * (0.5 - (x as f32 + 0.5) / width as f32);
        (0..width).map(move |x| (Vec2::from_angle(longitude(x)) * radius).extend(z).into())
    })
}

impl Panorama {
    fn from_fn(size: [u32; 2], light: impl Fn(Vec3A) -> Vec3A) -> Self {
        Self { size, pixels: directions(size).map(light).collect() }
    }

    fn pixel(&self, x: u32, y: u32) -> Vec3A {
        let [width, height] = self.size;
        self.pixels[(y.min(height - 1) * width + x % width) as usize]
    }

    fn halved(&self) -> Option<Self> {
        let size = self.size.map(|side| (side / 2).max(1));
        let mean = |index: u32| {
            let (x, y) = (index % size[0] * 2, index / size[0] * 2);
            (self.pixel(x, y) + self.pixel(x + 1, y) + self.pixel(x, y + 1) + self.pixel(x + 1, y + 1)) / 4.0
        };
        (self.size[0] > 4).then(|| Self { size, pixels: (0..size[0] * size[1]).map(mean).collect() })
    }

    fn sample(&self, direction: Vec3A) -> Vec3A {
        // One whole turn is added across, to stay positive.
        let u = 1.5 - direction.y.atan2(direction.x) / TAU;
        let v = direction.z.clamp(-1.0, 1.0).acos() / PI;
        let at = (Vec2::new(u, v) * glam::UVec2::from(self.size).as_vec2() - 0.5).max(Vec2::ZERO);
        let (corner, within) = (at.as_uvec2(), at.fract());
        let row = |y: u32| self.pixel(corner.x, y).lerp(self.pixel(corner.x + 1, y), within.x);
        row(corner.y).lerp(row(corner.y + 1), within.y)
    }
}
