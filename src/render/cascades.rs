//! Where a sun's shadow maps go.
//!
//! Each covers a ball three times as wide as the last, around the camera rather than ahead of it,
//! and on a coarse grid. So turning the camera changes none of them, moving it seldom does, and
//! their texels never slide, which would make shadows shimmer.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec2, Vec3, Vec4};

use super::batch::{Batch, CLUSTER};
use super::frame_lights::DirectionalLight;
use super::view::{Projection, RenderView};
use crate::bounds::Bounds;

pub const MAX_CASCADES: usize = 8;

/// The shader's choice of cascade relies on this.
const RATIO: f32 = 3.0;

/// A lens whose picture reaches less than this from its middle, at a depth of 1, is a long one.
const NARROW: f32 = 0.35;

/// A map's corner snaps to this share of its width.
const GRID: f32 = 1.0 / 16.0;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SunUniform {
    toward: Vec3,
    first_layer: f32,
    color: Vec3,
    last_cascade: f32,
    right: Vec3,
    first_reach: f32,
    up: Vec3,
    depth_scale: f32,
    depth_offset: f32,
    padding: [f32; 3],
}

#[derive(Default)]
pub struct Cascades {
    pub render_views: Vec<RenderView>,
    first_reach: f32,
}

/// About how close the nearest thing is, whichever way the camera turns.
pub fn nearest<'a>(batches: impl Iterator<Item = &'a Batch>, origin: Vec3) -> f32 {
    let mut nearest = f32::INFINITY;
    for batch in batches.filter(|batch| batch.has_faces()) {
        for (cluster, members) in batch.clusters.iter().zip(batch.bounds.chunks(CLUSTER)) {
            if cluster.bounds.distance(origin) < nearest {
                // From inside a box, as in a building, there is no telling where its walls are.
                let distance = |bounds: &Bounds| {
                    Some(bounds.distance(origin)).filter(|d| *d > 0.0).unwrap_or(bounds.size().min_element() / 8.0)
                };
                nearest = members.iter().map(distance).fold(nearest, f32::min);
            }
        }
    }
    nearest
}

/// Rounds up to one of four sizes in each doubling.
fn quantised(length: f32) -> f32 {
    ((length.max(1e-6).log2() * 4.0).ceil() / 4.0).exp2()
}

impl Cascades {
    /// `camera` sees the whole picture, `scene` is around all that casts, and maps are `size` texels on a side.
    pub fn fit(toward: Vec3, camera: &RenderView, scene: &Bounds, nearest: f32, size: u32) -> Self {
        let right = Vec3::Z.cross(toward).normalize_or(Vec3::X);
        let world_from_sun = Mat3::from_cols(right, toward.cross(right), toward);
        let sun_from_world = world_from_sun.transpose();
        let whole = Bounds::of(scene.corners().map(|corner| sun_from_world * corner));
        let depth = quantised(whole.size().max_element() * 1.5);
        let top = (whole.max.z / (depth / 8.0) + 0.5).ceil() * (depth / 8.0);
        let render_view = |region: Bounds| {
            // The slack is for the snap, and for the widest filter on each side.
            let width = quantised(region.size().truncate().max_element() * (1.05 + GRID));
            let center = (region.center().truncate() / (width * GRID)).round() * (width * GRID);
            RenderView {
                origin: world_from_sun * center.extend(top),
                world_from_view: world_from_sun,
                window: [Vec2::splat(-width / 2.0), Vec2::splat(width / 2.0)],
                projection: Projection::Ortho { far: depth },
                pixel: width / size as f32,
            }
        };
        let within = |region: Bounds| {
            region.intersection(Bounds { min: whole.min.with_z(f32::MIN), max: whole.max.with_z(f32::MAX) })
        };

        let spread = camera.window[0].abs().max(camera.window[1].abs()).length();
        // A long lens, or none, sees only a thin beam, and of that only what is within the scene matters.
        let beam = |from: f32, to: f32| {
            let radius = |distance: f32| if camera.has_perspective() { spread * distance } else { spread };
            // Shadows fall on the default floor too, beyond the scene's own bounds.
            let room = Bounds::around(
                scene.center(),
                scene.size() / 2.0 + radius(to) + Vec3::new(2.0, 2.0, 0.0) * scene.size().z,
            );
            let (enters, leaves) = room.crossing(camera.origin, camera.forward());
            let (from, to) = (enters.max(from), leaves.min(to));
            let ball = |distance: f32| {
                Bounds::around(
                    sun_from_world * (camera.origin + camera.forward() * distance),
                    Vec3::splat(radius(distance)),
                )
            };
            (from <= to).then(|| within(ball(from).union(ball(to))).nonempty()).flatten().unwrap_or(whole)
        };
        if let Projection::Ortho { far } = camera.projection {
            return Self { render_views: vec![render_view(beam(0.0, far))], first_reach: far };
        }

        let farthest = scene.reach(camera.origin);
        let least = (nearest.min(farthest) * RATIO).max(farthest / RATIO.powi(MAX_CASCADES as i32 - 1)).max(1e-6);
        let first_reach = RATIO.powf(least.log(RATIO).ceil());
        let mut render_views = Vec::new();
        for reach in std::iter::successors(Some(first_reach), |reach| Some(reach * RATIO)) {
            let is_last = reach >= farthest || render_views.len() + 1 == MAX_CASCADES;
            let width = |region: &Bounds| region.size().truncate().max_element();
            let ball = within(Bounds::around(sun_from_world * camera.origin, Vec3::splat(reach))).nonempty();
            let region = match spread < NARROW {
                // The shader fades into a cascade from a little before the last one ends.
                true => beam(
                    if render_views.is_empty() { 0.0 } else { reach / RATIO * 0.75 },
                    if is_last { 2.0 * reach } else { reach },
                ),
                false => ball.filter(|ball| !is_last && width(ball) * 1.3 < width(&whole)).unwrap_or(whole),
            };
            render_views.push(render_view(region));
            if is_last || region == whole && spread >= NARROW {
                break;
            }
        }
        Self { render_views, first_reach }
    }

    /// The sun's values for the shader, for positions relative to `origin`.
    pub fn uniform(&self, sun: &DirectionalLight, origin: Vec3, first_layer: usize) -> SunUniform {
        let plain = SunUniform { toward: sun.toward, color: sun.color, ..Zeroable::zeroed() };
        let Some(render_view @ RenderView { projection: Projection::Ortho { far }, .. }) = self.render_views.first()
        else {
            return plain;
        };
        SunUniform {
            first_layer: first_layer as f32,
            last_cascade: (self.render_views.len() - 1) as f32,
            right: render_view.world_from_view.x_axis,
            up: render_view.world_from_view.y_axis,
            first_reach: self.first_reach,
            depth_scale: 1.0 / far,
            depth_offset: 1.0 + (origin - render_view.origin).dot(sun.toward) / far,
            ..plain
        }
    }

    /// Each map's values for the shader.
    pub fn layers(&self, origin: Vec3) -> impl Iterator<Item = Vec4> {
        self.render_views.iter().map(move |render_view| {
            let (scale, at) = (
                0.5 / render_view.window[1].x,
                render_view.world_from_view.transpose() * (origin - render_view.origin),
            );
            Vec4::new(scale, 0.5 + at.x * scale, 0.5 - at.y * scale, render_view.pixel)
        })
    }
}
