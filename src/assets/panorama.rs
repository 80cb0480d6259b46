//! Equirectangular images of the light from every direction.

use std::f32::consts::{PI, TAU};

use glam::{Vec2, Vec3A};
use half::f16;
use image::DynamicImage;
use rayon::prelude::*;

use crate::scene::Color;

/// A panorama with more pixels than 16,384 × 8,192 is halved, which bounds the memory that it keeps.
const MAX_PIXELS: u64 = 1 << 27;

/// Light as the GPU holds it.
pub type HalfRgba = [f16; 4];

pub trait Texel: Copy + Send + Sync {
    fn of(light: Vec3A) -> Self;
    fn light(self) -> Vec3A;
}

impl Texel for Vec3A {
    fn of(light: Vec3A) -> Self {
        light
    }

    fn light(self) -> Vec3A {
        self
    }
}

impl Texel for HalfRgba {
    fn of(light: Vec3A) -> Self {
        [f16::from_f32(light.x), f16::from_f32(light.y), f16::from_f32(light.z), f16::ONE]
    }

    fn light(self) -> Vec3A {
        Vec3A::new(self[0].into(), self[1].into(), self[2].into())
    }
}

/// Light by direction: longitude across, with +X in the middle, and latitude down.
pub struct Panorama<T = Vec3A> {
    pub size: [u32; 2],
    pub pixels: Vec<T>,
}

/// The direction of each pixel, row by row.
pub fn directions([width, height]: [u32; 2]) -> impl Iterator<Item = Vec3A> {
    (0..height).flat_map(move |y| {
        let (radius, z) = (PI * (y as f32 + 0.5) / height as f32).sin_cos();
        let longitude = move |x: u32| TAU * (0.5 - (x as f32 + 0.5) / width as f32);
        (0..width).map(move |x| (Vec2::from_angle(longitude(x)) * radius).extend(z).into())
    })
}

impl<T: Texel> Panorama<T> {
    /// No full-size copy is made on the way, since the largest images take gigabytes.
    pub fn of_image(image: DynamicImage) -> Self {
        let size = [image.width(), image.height()];
        let channels = usize::from(image.color().channel_count());
        let start = |x: u32, y: u32| (y as usize * size[0] as usize + x as usize) * channels;
        let rgb = |at: usize| if channels < 3 { [at; 3] } else { [at, at + 1, at + 2] };
        if let Some(floats) = image.as_flat_samples_f32() {
            // The GPU's half floats end at 65,504. `max` also turns a NaN into 0.
            let light = |at: usize| 0f32.max(floats.samples[at]).min(6e4);
            return Self::within_limit(size, |x, y| rgb(start(x, y)).map(light).into());
        }
        let linear: Vec<f32> = (0..=u16::MAX).map(|step| Color::decode(f32::from(step) / 65535.0)).collect();
        let (shorts, bytes) = (image.as_flat_samples_u16(), image.as_bytes());
        let light = |at: usize| match &shorts {
            Some(shorts) => linear[usize::from(shorts.samples[at])],
            None => linear[usize::from(bytes[at]) * 257],
        };
        Self::within_limit(size, |x, y| rgb(start(x, y)).map(light).into())
    }

    fn within_limit(size: [u32; 2], light: impl Fn(u32, u32) -> Vec3A + Sync) -> Self {
        if u64::from(size[0]) * u64::from(size[1]) > MAX_PIXELS {
            Self::halving(size, light)
        } else {
            Self::from_pixels(size, light)
        }
    }

    fn from_pixels(size: [u32; 2], light: impl Fn(u32, u32) -> Vec3A + Sync) -> Self {
        let indices = (0..size[0] * size[1]).into_par_iter().with_min_len(1 << 16);
        Self { size, pixels: indices.map(|index| T::of(light(index % size[0], index / size[0]))).collect() }
    }

    /// At half the size of the image that `light` gives the pixels of.
    fn halving([width, height]: [u32; 2], light: impl Fn(u32, u32) -> Vec3A + Sync) -> Self {
        Self::from_pixels([width, height].map(|side| (side / 2).max(1)), |x, y| {
            let (right, below) = ((2 * x + 1).min(width - 1), (2 * y + 1).min(height - 1));
            (light(2 * x, 2 * y) + light(right, 2 * y) + light(2 * x, below) + light(right, below)) / 4.0
        })
    }

    fn pixel(&self, x: u32, y: u32) -> Vec3A {
        let [width, height] = self.size;
        self.pixels[(y.min(height - 1) * width + x % width) as usize].light()
    }

    /// Itself, and each half of the last, until neither side is over 4 pixels.
    pub fn with_halves(self) -> Vec<Self> {
        let halved = |last: &Self| {
            (last.size[0].max(last.size[1]) > 4).then(|| Self::halving(last.size, |x, y| last.pixel(x, y)))
        };
        std::iter::successors(Some(self), halved).collect()
    }

    pub fn converted<U: Texel>(&self) -> Panorama<U> {
        Panorama { size: self.size, pixels: self.pixels.iter().map(|texel| U::of(texel.light())).collect() }
    }
}

impl Panorama {
    pub fn from_fn(size: [u32; 2], light: impl Fn(Vec3A) -> Vec3A) -> Self {
        Self { size, pixels: directions(size).map(light).collect() }
    }

    pub fn sample(&self, direction: Vec3A) -> Vec3A {
        // One whole turn is added across, to stay positive.
        let u = 1.5 - direction.y.atan2(direction.x) / TAU;
        let v = direction.z.clamp(-1.0, 1.0).acos() / PI;
        let at = (Vec2::new(u, v) * glam::UVec2::from(self.size).as_vec2() - 0.5).max(Vec2::ZERO);
        let (corner, within) = (at.as_uvec2(), at.fract());
        let row = |y: u32| self.pixel(corner.x, y).lerp(self.pixel(corner.x + 1, y), within.x);
        row(corner.y).lerp(row(corner.y + 1), within.y)
    }
}
