//! The part of an entity that differs from copy to copy, and from moment to moment.

use glam::{Affine3A, DAffine3, DMat3, DVec3, Mat2, Mat3, Quat, Vec3};

use super::expr::Expr;
use super::schema::component;
use super::{Color, FieldMask, Light, Orientation, Spin, Template, Timed};
use crate::syntax::Step;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct InstanceProps {
    pub position: DVec3,
    pub orientation: Orientation,
    pub scale: Vec3,
    pub color: Option<Color>,
    pub visible: bool,
}

impl Default for InstanceProps {
    fn default() -> Self {
        let orientation = Orientation::Angles(Vec3::ZERO);
        Self { position: DVec3::ZERO, orientation, scale: Vec3::ONE, color: None, visible: true }
    }
}

/// One of the numbers of [`InstanceProps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    Position(usize),
    /// Of the angles, or of the axis.
    Orientation(usize),
    Angle,
    Scale(usize),
    WholeScale,
    Color(usize),
    Visible,
}

impl Channel {
    /// The slot at the end of a path from an entity.
    pub fn at(path: &[Step]) -> Option<Self> {
        let Step::Key(field) = path.first()? else { return None };
        let part = path.last().and_then(component);
        match (field.as_str(), part) {
            ("position", Some(part @ 0..3)) => Some(Self::Position(part)),
            ("orientation", Some(part @ 0..3)) => Some(Self::Orientation(part)),
            ("orientation", None) => Some(Self::Angle),
            ("scale", Some(part @ 0..3)) => Some(Self::Scale(part)),
            ("scale", None) => Some(Self::WholeScale),
            ("color", Some(part @ 0..4)) => Some(Self::Color(part)),
            ("visible", _) => Some(Self::Visible),
            _ => None,
        }
    }

    pub fn field(self) -> FieldMask {
        match self {
            Self::Position(_) => FieldMask::POSITION,
            Self::Orientation(_) | Self::Angle => FieldMask::ORIENTATION,
            Self::Scale(_) | Self::WholeScale => FieldMask::SCALE,
            Self::Color(_) => FieldMask::COLOR,
            Self::Visible => FieldMask::VISIBLE,
        }
    }
}

impl InstanceProps {
    /// Takes some fields from another.
    pub fn copy_fields(&mut self, other: &Self, fields: FieldMask) {
        fn take<T: Copy>(own: &mut T, other: T, wanted: bool) {
            *own = if wanted { other } else { *own };
        }
        take(&mut self.position, other.position, fields.contains(FieldMask::POSITION));
        take(&mut self.orientation, other.orientation, fields.contains(FieldMask::ORIENTATION));
        take(&mut self.scale, other.scale, fields.contains(FieldMask::SCALE));
        take(&mut self.color, other.color, fields.contains(FieldMask::COLOR));
        take(&mut self.visible, other.visible, fields.contains(FieldMask::VISIBLE));
    }

    pub fn set(&mut self, slot: Channel, number: f64) {
        match (slot, &mut self.orientation) {
            (Channel::Position(part), _) => self.position[part] = number,
            // Whole turns are dropped in double precision, so `"90 * t"` is as smooth after a day as at first.
            (Channel::Orientation(part), Orientation::Angles(angles)) => angles[part] = (number % 360.0) as f32,
            (Channel::Orientation(part), Orientation::Axis { axis, .. }) => axis[part] = number as f32,
            (Channel::Angle, Orientation::Axis { angle, .. }) => *angle = (number % 360.0) as f32,
            (Channel::Angle, _) => {}
            (Channel::Scale(part), _) => self.scale[part] = number as f32,
            (Channel::WholeScale, _) => self.scale = Vec3::splat(number as f32),
            (Channel::Color(part), _) => self.color.get_or_insert(Color::WHITE).0[part] = number.clamp(0.0, 1.0) as f32,
            (Channel::Visible, _) => self.visible = number != 0.0,
        }
    }

    /// How it is turned after spinning for some time.
    pub fn rotation(&self, spin: Option<Spin>, time: f64) -> Quat {
        let rest = self.orientation.rotation();
        let angle = |rate: f32| (f64::from(rate) * time % 360.0) as f32;
        match spin {
            None => rest,
            Some(Spin::Rates(rates)) => rest * Orientation::Angles(rates.map(angle)).rotation(),
            Some(Spin::Axis { axis, speed }) => Orientation::Axis { axis, angle: angle(speed) }.rotation() * rest,
        }
    }

    pub fn matrix(&self, spin: Option<Spin>, time: f64) -> Affine3A {
        Affine3A::from_scale_rotation_translation(self.scale, self.rotation(spin, time), self.position.as_vec3())
    }

    pub fn precise_matrix(&self, spin: Option<Spin>, time: f64) -> DAffine3 {
        // A quarter turn leaves a trace in the other axes, which a map coordinate would make into decimetres.
        let exact = |cell: f32| f64::from(if (cell - cell.round()).abs() < 3e-7 { cell.round() } else { cell });
        let rotation = DMat3::from_cols_array(&Mat3::from_quat(self.rotation(spin, time)).to_cols_array().map(exact));
        DAffine3 { matrix3: rotation * DMat3::from_diagonal(self.scale.as_dvec3()), translation: self.position }
    }

    /// Turns it about its parent's Z, by degrees.
    pub fn add_yaw(&mut self, yaw: f32) {
        match &mut self.orientation {
            Orientation::Angles(angles) => angles.z += yaw,
            other if yaw != 0.0 => *other = (Quat::from_rotation_z(yaw.to_radians()) * other.rotation()).into(),
            _ => {}
        }
    }
}

/// A change by hand to where an entity is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TransformDelta {
    Shift(Vec3),
    /// Degrees about its parent's Z.
    Yaw(f32),
    /// About its own axes.
    Tilt(Quat),
    /// A factor along each of its own axes.
    Scale(Vec3),
}

impl TransformDelta {
    pub fn apply(self, props: &mut InstanceProps) {
        match self {
            Self::Shift(by) => props.position += by.as_dvec3(),
            Self::Yaw(by) => props.add_yaw(by),
            Self::Tilt(by) => props.orientation = (props.orientation.rotation() * by).into(),
            Self::Scale(by) => props.scale *= by,
        }
    }
}

/// What of an entity depends on `t`.
#[derive(Clone, Debug, PartialEq)]
pub struct Animation {
    /// At time 0, before any repeat or relation has moved it.
    pub written: InstanceProps,
    pub slots: Vec<(Channel, Expr)>,
    /// The ways that the X and Y of its written position go, in its parent's frame.
    pub axes: Mat2,
    pub light: Option<std::sync::Arc<Timed>>,
}

impl Animation {
    /// The props at some time of an entity that has `start` at time 0. It moves from there as its text does.
    pub fn props(&self, start: &InstanceProps, time: f64) -> InstanceProps {
        let (mut now, mut fields) = (self.written, FieldMask::empty());
        for (slot, expr) in &self.slots {
            fields |= slot.field();
            // A number that has no value at some moment keeps its first one.
            if let Some(number) = Some(expr.at(&[time])).filter(|number| number.abs() < 1e12) {
                now.set(*slot, number);
            }
        }
        let moved = now.position - self.written.position;
        now.position = start.position + (self.axes.as_dmat2() * moved.truncate()).extend(moved.z);
        if fields.contains(FieldMask::ORIENTATION) && start.orientation != self.written.orientation {
            let turn = start.orientation.rotation() * self.written.orientation.rotation().inverse();
            now.orientation = (turn * now.orientation.rotation()).into();
        }
        let mut props = *start;
        props.copy_fields(&now, fields);
        props
    }

    pub fn light(&self, time: f64) -> Option<Light> {
        self.light.as_ref()?.at::<Template>(time)?.components.cold().light
    }

    /// Whether it carries its entity along, and does not only colour or hide it.
    pub fn moves(&self) -> bool {
        self.slots.iter().any(|(slot, _)| (FieldMask::POSITION | FieldMask::ORIENTATION).contains(slot.field()))
    }

    /// Lets go of fields that code has set.
    pub fn release(&mut self, fields: FieldMask) {
        self.slots.retain(|(slot, _)| !fields.contains(slot.field()));
        self.light.take_if(|_| fields.contains(FieldMask::LIGHT));
    }
}
