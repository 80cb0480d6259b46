//! The handles that move, turn and scale the selection. Lengths on the screen are in its own pixels.

use glam::{Mat4, Quat, Vec2, Vec3};
use transform_gizmo::math::{self, DMat4, Transform};
use transform_gizmo::prelude::*;

use super::Viewport;
use crate::world::Lens;

pub const SNAP_METRES: f32 = 0.1;
const SNAP_DEGREES: f32 = 15.0;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Move,
    Turn,
    Scale,
}

/// All that a drag of a handle has come to, in the world.
pub enum GizmoDelta {
    Moved(Vec3),
    Turned(Quat),
    /// Along the selection's own axes.
    Scaled(Vec3),
}

#[derive(Default)]
pub struct GizmoHandles {
    gizmo: Gizmo,
    /// Where they were when the present drag began, and where it has taken them.
    held: Option<[Transform; 2]>,
}

fn matrices(viewport: &Viewport) -> [DMat4; 2] {
    let view = &viewport.view;
    let world_from_view = Mat4::from_mat3_translation(view.world_from_view(), view.position);
    let [near, far] = [1e-3, 1e4].map(|share| f64::from(view.distance) * share);
    let aspect = f64::from(viewport.size[0].max(1)) / f64::from(viewport.size[1].max(1));
    let projection = match view.lens {
        Lens::Perspective(slope) => DMat4::perspective_rh_gl(2.0 * f64::from(slope).atan(), aspect, near, far),
        Lens::Ortho(half) => {
            let half = f64::from(half);
            DMat4::orthographic_rh_gl(-half * aspect, half * aspect, -half, half, near, far)
        }
    };
    [DMat4::from_cols_array(&world_from_view.as_dmat4().inverse().to_cols_array()), projection]
}

impl GizmoHandles {
    pub fn aim(&mut self, viewport: &Viewport, tool: Tool, rotation: Quat, snaps: bool) {
        use GizmoMode::*;
        // The library hides an arrow that points at the eye, but in an orthographic view only at the centre.
        let arrows = |modes: [GizmoMode; 3], axes: Quat| -> EnumSet<GizmoMode> {
            let is_end_on =
                |axis: Vec3| viewport.view.is_ortho() && (axes * axis).dot(viewport.view.forward()).abs() > 0.95;
            modes.into_iter().zip(Vec3::AXES).filter(|&(_, axis)| !is_end_on(axis)).map(|(mode, _)| mode).collect()
        };
        let ([view, projection], size) = (matrices(viewport), viewport.size.map(|side| side as f32));
        let visuals = GizmoVisuals {
            gizmo_size: 70.0 * viewport.scale,
            stroke_width: 3.5 * viewport.scale,
            inactive_alpha: 0.9,
            ..Default::default()
        };
        self.gizmo.update_config(GizmoConfig {
            view_matrix: view.into(),
            projection_matrix: projection.into(),
            viewport: Rect::from_min_size(math::Pos2::ZERO, size.into()),
            modes: match tool {
                Tool::Move => arrows([TranslateX, TranslateY, TranslateZ], Quat::IDENTITY),
                Tool::Turn => RotateX | RotateY | RotateZ,
                Tool::Scale => arrows([ScaleX, ScaleY, ScaleZ], rotation) | ScaleUniform,
            },
            orientation: if tool == Tool::Scale { GizmoOrientation::Local } else { GizmoOrientation::Global },
            snapping: snaps,
            snap_angle: SNAP_DEGREES.to_radians(),
            snap_distance: SNAP_METRES,
            visuals,
            ..Default::default()
        });
    }

    fn touch(&mut self, at: Vec2, (drag_started, dragging): (bool, bool), target: Transform) -> Option<Transform> {
        let interaction = GizmoInteraction { cursor_pos: at.into(), hovered: true, drag_started, dragging };
        self.gizmo.update(interaction, &[target]).and_then(|(_, mut targets)| targets.pop())
    }

    /// Puts them at a pose, and returns whether a point is on one. With `grabs`, a drag of that one begins.
    pub fn offer(&mut self, (position, rotation): (Vec3, Quat), at: Vec2, grabs: bool) -> bool {
        let rotation = math::DQuat::from_array(rotation.as_dquat().to_array());
        let start =
            Transform::from_scale_rotation_translation(math::DVec3::ONE, rotation, position.as_dvec3().to_array());
        // The first call ends any drag, and lets the handles catch up with the pose.
        self.touch(at, (false, false), start);
        self.touch(at, (grabs, grabs), start);
        self.held = (grabs && self.gizmo.is_focused()).then_some([start; 2]);
        self.gizmo.is_focused()
    }

    pub fn drag(&mut self, at: Vec2, tool: Tool) -> Option<GizmoDelta> {
        let [start, before] = self.held?;
        let now = self.touch(at, (false, true), before)?;
        self.held = Some([start, now]);
        let vector = |own: mint::Vector3<f64>| glam::DVec3::new(own.x, own.y, own.z);
        let turn = |own: Transform| glam::DQuat::from_array(own.rotation.into());
        Some(match tool {
            Tool::Move => GizmoDelta::Moved((vector(now.translation) - vector(start.translation)).as_vec3()),
            Tool::Turn => GizmoDelta::Turned((turn(now) * turn(start).inverse()).as_quat()),
            Tool::Scale => GizmoDelta::Scaled(vector(now.scale).as_vec3()),
        })
    }

    pub fn shape(&self) -> GizmoDrawData {
        self.gizmo.draw()
    }
}
