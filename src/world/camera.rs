//! A camera with nothing left out: where it is, where it points, and its lens.

use std::f32::consts::FRAC_PI_2;

use glam::{DVec3, Mat3, Vec2, Vec3};

use crate::bounds::Bounds;
use crate::scene::Camera;

/// Model files face -Y once they stand upright. This looks at that side from the right and above.
const DEFAULT_YAW: f32 = 118f32.to_radians();
const DEFAULT_PITCH: f32 = -22f32.to_radians();

/// How much of the picture's width or height a framed scene fills.
const FILL: f32 = 0.94;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// Half the picture's height at a distance of 1.
    Perspective(f32),
    /// Half the picture's height.
    Ortho(f32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CameraPose {
    pub position: Vec3,
    /// In radians, from +X toward +Y.
    pub yaw: f32,
    /// In radians above level.
    pub pitch: f32,
    /// To the point that it looks at.
    pub distance: f32,
    pub lens: Lens,
}

impl CameraPose {
    /// Fills in what the camera leaves out so as to frame `scene`, which is asked for only then.
    pub fn of(camera: &Camera, origin: DVec3, size: [u32; 2], scene: impl Fn() -> Bounds) -> Self {
        let aspect = size[0].max(1) as f32 / size[1].max(1) as f32;
        let scene = || scene().nonempty().unwrap_or(Bounds::around(Vec3::ZERO, Vec3::splat(0.5)));
        let slope = (camera.fov.unwrap_or(45.0).to_radians() / 2.0).tan();
        let lens = camera.ortho.map_or(Lens::Perspective(slope), |height| Lens::Ortho(height / 2.0));
        let [position, look_at] =
            [camera.precise_position(), camera.precise_look_at()].map(|point| Some((point? - origin).as_vec3()));
        let target = look_at.unwrap_or_else(|| scene().center());
        let mut view = Self { position: target, yaw: DEFAULT_YAW, pitch: DEFAULT_PITCH, distance: 1.0, lens };
        match position {
            Some(position) => {
                let toward = if position == target { Vec3::X } else { target - position };
                let level = toward.truncate();
                // Straight up or down, +X is to the right, as on a map.
                view.yaw = if level == Vec2::ZERO { FRAC_PI_2 } else { level.to_angle() };
                view.pitch = toward.z.atan2(level.length());
                (view.position, view.distance) = (position, toward.length());
            }
            None => {
                let view_from_world = view.world_from_view().transpose();
                let needed = |corner: Vec3| {
                    let at = view_from_world * (corner - target);
                    at.z + (at.x.abs() / aspect).max(at.y.abs()) / (slope * FILL)
                };
                view.distance = scene().corners().map(needed).into_iter().fold(1e-6, f32::max);
                view.position = target - view.forward() * view.distance;
            }
        }
        view
    }

    pub fn forward(&self) -> Vec3 {
        (Vec2::from_angle(self.yaw) * self.pitch.cos()).extend(self.pitch.sin())
    }

    pub fn target(&self) -> Vec3 {
        self.position + self.forward() * self.distance
    }

    /// Its columns are right, up and back.
    pub fn world_from_view(&self) -> Mat3 {
        let right = Vec2::from_angle(self.yaw - FRAC_PI_2).extend(0.0);
        Mat3::from_cols(right, right.cross(self.forward()), -self.forward())
    }

    /// Half the picture's height in metres, at some depth.
    pub fn half_height(&self, depth: f32) -> f32 {
        match self.lens {
            Lens::Perspective(slope) => slope * depth,
            Lens::Ortho(half) => half,
        }
    }

    pub fn is_ortho(&self) -> bool {
        matches!(self.lens, Lens::Ortho(_))
    }

    /// The line of sight through the middle of a pixel: where it starts, and the way it goes for each metre of depth.
    pub fn ray(&self, pixel: Vec2, size: [u32; 2]) -> (Vec3, Vec3) {
        let size = glam::UVec2::from(size).as_vec2().max(Vec2::ONE);
        let from_middle = (pixel.floor() + 0.5 - size / 2.0) * Vec2::new(2.0, -2.0) / size.y * self.half_height(1.0);
        let aside = self.world_from_view() * from_middle.extend(0.0);
        if self.is_ortho() { (self.position + aside, self.forward()) } else { (self.position, self.forward() + aside) }
    }

    /// Looks at a box the same way as now, from where it is all in view.
    pub fn frame(&mut self, bounds: Bounds, size: [u32; 2]) {
        let narrowness = (size[1] as f32 / size[0].max(1) as f32).max(1.0);
        let radius = Some(bounds.size().length() * 0.6).filter(|&radius| radius > 0.0).unwrap_or(1.0) * narrowness;
        match &mut self.lens {
            Lens::Perspective(slope) => self.distance = radius / slope.atan().sin(),
            Lens::Ortho(half) => (*half, self.distance) = (radius, self.distance.max(2.0 * radius)),
        }
        self.position = bounds.center() - self.forward() * self.distance;
    }

    /// Circles the point that it looks at.
    pub fn orbit(&mut self, by: Vec2) {
        let target = self.target();
        self.turn(by);
        self.position = target - self.forward() * self.distance;
    }

    /// Adds to its yaw and pitch where it stands.
    pub fn turn(&mut self, by: Vec2) {
        self.yaw += by.x;
        self.pitch = (self.pitch + by.y).clamp(-FRAC_PI_2, FRAC_PI_2);
    }
}
