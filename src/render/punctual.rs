//! Point and spot lights: which parts of the view each reaches, and the eyes of its shadow maps.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3};

use super::constants::PUNCTUAL_BINS;
use super::view::{Projection, RenderView};
use crate::bounds::Bounds;
use crate::world::EntityId;

/// A spot's cone is seen with one map up to this half angle, and with six beyond it.
const WIDEST_SINGLE_MAP: f32 = 60f32.to_radians();

/// A map sees a little more than it must, so that a filter at its edge stays within it.
const MAP_MARGIN: f32 = 1.04;

pub struct PunctualLight {
    pub entity: EntityId,
    pub position: Vec3,
    pub color: Vec3,
    range: f32,
    pub shadows: bool,
    /// A spot's direction and half angle.
    cone: Option<(Vec3, f32)>,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct PunctualUniform {
    position: Vec3,
    range: f32,
    color: Vec3,
    layer: i32,
    direction: Vec3,
    cube: u32,
    cone: Vec2,
    texel: f32,
    padding: f32,
}

impl PunctualLight {
    pub fn new(
        entity: EntityId,
        position: Vec3,
        color: Vec3,
        range: Option<f32>,
        shadows: bool,
        cone: Option<(Vec3, f32)>,
    ) -> Self {
        // Left out, it is where the light has fallen to 1/400, at the edge of what a screen shows.
        let range = range.unwrap_or(20.0 * color.max_element().sqrt());
        Self { entity, position, color, range, shadows, cone }
    }

    /// The centre and radius of a ball around all that it lights.
    fn ball(&self) -> (Vec3, f32) {
        match self.single_map() {
            Some((direction, half)) => {
                let radius = self.range / (2.0 * half.cos());
                (self.position + direction * radius, radius)
            }
            None => (self.position, self.range),
        }
    }

    pub fn bounds(&self) -> Bounds {
        let (center, radius) = self.ball();
        Bounds::around(center, Vec3::splat(radius))
    }

    fn single_map(&self) -> Option<(Vec3, f32)> {
        self.cone.filter(|(_, half)| *half <= WIDEST_SINGLE_MAP)
    }

    pub fn map_count(&self) -> usize {
        if self.single_map().is_some() { 1 } else { 6 }
    }

    fn slope(&self) -> f32 {
        self.single_map().map_or(1.0, |(_, half)| half.tan()) * MAP_MARGIN
    }

    /// One for each of its shadow maps, which are `size` texels on a side.
    pub fn render_views(&self, size: u32) -> Vec<RenderView> {
        let all = [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z];
        let slope = self.slope();
        let render_view = |forward: Vec3| {
            let right = forward.any_orthonormal_vector();
            RenderView {
                origin: self.position,
                world_from_view: Mat3::from_cols(right, right.cross(forward), -forward),
                window: [Vec2::splat(-slope), Vec2::splat(slope)],
                projection: Projection::Perspective { near: (self.range * 1e-3).min(1e-3) },
                pixel: 2.0 * slope / size as f32,
            }
        };
        self.single_map().map_or_else(|| all.map(render_view).to_vec(), |(direction, _)| vec![render_view(direction)])
    }

    /// `maps` is its first layer and their size, if it has shadow maps.
    pub fn uniform(&self, origin: Vec3, maps: Option<(usize, u32)>) -> PunctualUniform {
        // A spot fades over the outer fifth of its cone.
        let (direction, cone) = self.cone.map_or((Vec3::Z, Vec2::Y), |(direction, half)| {
            let scale = 1.0 / ((0.8 * half).cos() - half.cos()).max(1e-7);
            (direction, Vec2::new(scale, -half.cos() * scale))
        });
        PunctualUniform {
            position: self.position - origin,
            range: self.range,
            color: self.color,
            layer: maps.map_or(-1, |(layer, _)| layer as i32),
            direction,
            cube: self.single_map().is_none().into(),
            cone,
            texel: maps.map_or(0.0, |(_, size)| 2.0 * self.slope() / size as f32),
            padding: 0.0,
        }
    }
}

/// For each column, then row, then slice of a view, a bit for each punctual light that reaches into it.
#[derive(Default)]
pub struct LightBins {
    pub bits: Vec<u32>,
    /// How many words each bin takes.
    pub words: usize,
    /// A depth's slice is its log2 times x, plus y.
    pub slices: Vec2,
}

impl LightBins {
    pub fn of(punctual_lights: &[PunctualLight], render_view: &RenderView) -> Self {
        let view_from_world = render_view.world_from_view.transpose();
        let in_view = |(center, radius): (Vec3, f32)| (view_from_world * (center - render_view.origin), radius);
        let balls: Vec<(Vec3, f32)> = punctual_lights.iter().map(PunctualLight::ball).map(in_view).collect();
        let far = balls.iter().map(|(center, radius)| radius - center.z).fold(1e-6, f32::max);
        let near = balls.iter().map(|(center, radius)| -center.z - radius).fold(far / 2.0, f32::min).max(far / 256.0);
        let scale = (PUNCTUAL_BINS - 1) as f32 / (far / near).log2();
        let (words, slices) = (punctual_lights.len().div_ceil(32), Vec2::new(scale, -near.log2() * scale));

        let mut bits = vec![0; 3 * PUNCTUAL_BINS * words];
        let [low, high] = render_view.window;
        for (punctual, &(center, radius)) in balls.iter().enumerate() {
            // How far the centre lies beyond the plane between two columns, or between two rows.
            let beyond = |axis: usize, edge: usize| {
                let share = edge as f32 / PUNCTUAL_BINS as f32;
                let (at, sign) = if axis == 0 {
                    (low.x + (high.x - low.x) * share, 1.0)
                } else {
                    (high.y + (low.y - high.y) * share, -1.0)
                };
                sign * if render_view.has_perspective() {
                    (center[axis] + at * center.z) / at.hypot(1.0)
                } else {
                    center[axis] - at
                }
            };
            let slice = |depth: f32| {
                (depth.max(1e-9).log2() * slices.x + slices.y).clamp(0.0, (PUNCTUAL_BINS - 1) as f32) as usize
            };
            let across = (0..2 * PUNCTUAL_BINS).filter(|bin| {
                beyond(bin / PUNCTUAL_BINS, bin % PUNCTUAL_BINS) > -radius
                    && beyond(bin / PUNCTUAL_BINS, bin % PUNCTUAL_BINS + 1) < radius
            });
            let deep = (slice(-center.z - radius)..=slice(radius - center.z)).map(|slice| 2 * PUNCTUAL_BINS + slice);
            for bin in across.chain(deep) {
                bits[bin * words + punctual / 32] |= 1 << (punctual % 32);
            }
        }
        Self { bits, words, slices }
    }
}
