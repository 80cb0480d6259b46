//! A point of view as a pass needs it: the camera's, or a light's.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Mat4, Vec2, Vec3, Vec3A, Vec4};

use crate::bounds::Bounds;
use crate::world::{CameraPose, Lens};

/// Depth is reversed, 1 at the near plane and 0 far away, which suits floats: it then holds the
/// same share of any distance, from millimetres to kilometres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Projection {
    Perspective { near: f32 },
    Ortho { far: f32 },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RenderView {
    pub origin: Vec3,
    /// Its columns are right, up and back.
    pub world_from_view: Mat3,
    /// The picture's lower left and upper right corners: at a depth of 1, or in metres without perspective.
    pub window: [Vec2; 2],
    pub projection: Projection,
    /// The size of a pixel, in the units of `window`.
    pub pixel: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ViewUniform {
    clip_from_relative: Mat4,
    origin: Vec4,
}

/// A part of a larger picture, in pixels from its top left corner.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub corner: [u32; 2],
    pub size: [u32; 2],
    pub full_size: [u32; 2],
}

impl Tile {
    pub fn whole(size: [u32; 2]) -> Self {
        Self { corner: [0, 0], size, full_size: size }
    }

    /// Whether the picture has so many pixels that it is seen at two to the usual one, as on a HiDPI screen.
    pub fn is_hidpi(&self) -> bool {
        self.full_size[1] >= 1200
    }
}

impl RenderView {
    /// `scene` is needed for the far plane of a view without perspective.
    pub fn of(view: &CameraPose, tile: &Tile, scene: &Bounds) -> Self {
        let [corner, size, full] =
            [tile.corner, tile.size, tile.full_size].map(|pair| glam::UVec2::from(pair).as_vec2());
        let pixel = 2.0 * view.half_height(1.0) / full.y;
        let low = Vec2::new(corner.x - full.x / 2.0, full.y / 2.0 - corner.y - size.y) * pixel;
        let projection = match view.lens {
            Lens::Perspective(_) => Projection::Perspective { near: (view.distance * 1e-3).min(1e-3) },
            Lens::Ortho(_) => {
                Projection::Ortho { far: scene.nonempty().map_or(1.0, |scene| scene.reach(view.position) * 3.0 + 1e-6) }
            }
        };
        Self {
            origin: view.position,
            world_from_view: view.world_from_view(),
            window: [low, low + size * pixel],
            projection,
            pixel,
        }
    }

    pub fn forward(&self) -> Vec3 {
        -self.world_from_view.z_axis
    }

    pub fn has_perspective(&self) -> bool {
        matches!(self.projection, Projection::Perspective { .. })
    }

    /// The depth at which the picture begins.
    pub fn near(&self) -> f32 {
        if let Projection::Perspective { near } = self.projection { near } else { 0.0 }
    }

    /// The size of a pixel in metres, at some distance.
    pub fn pixel_at(&self, distance: f32) -> f32 {
        if self.has_perspective() { self.pixel * distance } else { self.pixel }
    }

    /// Clip space from positions relative to `origin`.
    pub fn clip_from_relative(&self) -> Mat4 {
        let [low, high] = self.window;
        let (scale, shift) = (2.0 / (high - low), (high + low) / (high - low));
        let (z, w) = match self.projection {
            Projection::Perspective { near } => {
                (Vec4::new(shift.x, shift.y, 0.0, -1.0), Vec4::new(0.0, 0.0, near, 0.0))
            }
            Projection::Ortho { far } => (Vec4::new(0.0, 0.0, 1.0 / far, 0.0), Vec4::new(-shift.x, -shift.y, 1.0, 1.0)),
        };
        Mat4::from_cols(Vec4::X * scale.x, Vec4::Y * scale.y, z, w) * Mat4::from_mat3(self.world_from_view.transpose())
    }

    pub fn uniform(&self) -> ViewUniform {
        ViewUniform { clip_from_relative: self.clip_from_relative(), origin: self.origin.extend(0.0) }
    }

    pub fn frustum(&self) -> Frustum {
        let rows = self.clip_from_relative().transpose();
        let sides = [rows.x_axis, -rows.x_axis, rows.y_axis, -rows.y_axis].map(|side| rows.w_axis + side);
        let planes = Mat4::from_cols(sides[0], sides[1], sides[2], sides[3]).transpose();
        Frustum { origin: self.origin.into(), planes, reaches: planes.abs(), forward: self.forward().into() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overlap {
    Outside,
    Partly,
    Inside,
}

pub struct Frustum {
    origin: Vec3A,
    /// One side in each row, so that one product tests all four.
    planes: Mat4,
    reaches: Mat4,
    forward: Vec3A,
}

impl Frustum {
    pub fn test(&self, bounds: &Bounds) -> Overlap {
        let (center, half) = (Vec3A::from(bounds.center()) - self.origin, Vec3A::from(bounds.size()) * 0.5);
        let (inward, reach) = (self.planes * center.extend(1.0), self.reaches * half.extend(0.0));
        let in_front = center.dot(self.forward) + half.dot(self.forward.abs()) >= 0.0;
        if !(in_front && (inward + reach).cmpge(Vec4::ZERO).all()) {
            Overlap::Outside
        } else if inward.cmpge(reach).all() {
            Overlap::Inside
        } else {
            Overlap::Partly
        }
    }

    pub fn sees(&self, bounds: &Bounds) -> bool {
        self.test(bounds) != Overlap::Outside
    }
}
