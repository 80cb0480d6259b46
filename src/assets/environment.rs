//! Light from all around: a panorama, or the built-in studio.

use std::f32::consts::{PI, TAU};
use std::sync::{Arc, LazyLock, OnceLock};

use glam::{Vec2, Vec3, Vec3A};

use super::panorama::{HalfRgba, Panorama, directions};
use crate::diagnostic::Diagnostic;
use crate::scene::Sun;

/// The longest side of the panoramas that light is worked out from, which is twice that of the sharpest reflection.
const LIGHTING_SIDE: u32 = 1024;

pub struct Environment {
    /// That of its file.
    pub size: [u32; 2],
    /// The panorama as the sky shows it, and each half of the last. The studio has none.
    pub sky: Vec<Panorama<HalfRgba>>,
    /// The same from a size that is enough for lighting.
    levels: Vec<Panorama>,
    /// The light on a white matt surface, as factors of 1, x, y, z, xy, yz, zx, x² - y² and 3z² - 1
    /// of its normal (Ramamoorthi and Hanrahan 2001).
    pub irradiance: [Vec3; 9],
    reflections: OnceLock<Vec<Panorama<HalfRgba>>>,
}

impl Environment {
    /// Reflections are kept for this many even steps of roughness, from 0 to 1.
    pub const REFLECTION_LEVELS: u32 = 6;

    pub fn decode(bytes: &[u8]) -> Result<Self, Diagnostic> {
        let image = super::image::decode(bytes)?.into_photo();
        let size = [image.width(), image.height()];
        let sky = Panorama::of_image(image).with_halves();
        let for_lighting =
            sky.iter().find(|level| level.size[0].max(level.size[1]) <= LIGHTING_SIDE).unwrap_or(&sky[0]);
        let lighting = Self::new(for_lighting.converted());
        Ok(Self { size, sky, ..lighting })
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
        let (size, levels) = (panorama.size, panorama.with_halves());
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
        Self {
            size,
            sky: Vec::new(),
            irradiance: irradiance.map(|sum| sum / total),
            levels,
            reflections: OnceLock::new(),
        }
    }

    /// The panorama as ever rougher surfaces reflect it, each half the size of the last. They are
    /// made when first asked for.
    pub fn reflections(&self) -> &[Panorama<HalfRgba>] {
        self.reflections.get_or_init(|| {
            let width = self.levels[0].size[0].next_power_of_two().clamp(256, 512);
            let level = |level: u32| {
                let roughness = level as f32 / (Self::REFLECTION_LEVELS - 1) as f32;
                self.blurred([width >> level, width >> (level + 1)], roughness).converted()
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
