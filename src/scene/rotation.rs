//! Orientations and spins.

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::forms::{Untagged, spelled};

/// A turn, in degrees.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Orientation {
    /// Roll, pitch and yaw: about X, then Y, then Z.
    Angles(Vec3),
    /// About an axis.
    Axis {
        /// Of any length but zero.
        axis: Vec3,
        /// Anticlockwise, seen from the axis's tip.
        angle: f32,
    },
}

impl Orientation {
    /// The same turn as a quaternion.
    pub fn rotation(self) -> Quat {
        match self {
            Self::Angles(angles) => {
                let [roll, pitch, yaw] = angles.to_array().map(f32::to_radians);
                Quat::from_euler(EulerRot::ZYX, yaw, pitch, roll)
            }
            Self::Axis { axis, angle } => Quat::from_axis_angle(axis.normalize_or(Vec3::Z), angle.to_radians()),
        }
    }
}

/// Roll, pitch and yaw.
impl From<(f32, f32, f32)> for Orientation {
    fn from(angles: (f32, f32, f32)) -> Self {
        Self::Angles(angles.into())
    }
}

impl From<Quat> for Orientation {
    fn from(rotation: Quat) -> Self {
        let (yaw, pitch, roll) = rotation.normalize().to_euler(EulerRot::ZYX);
        Self::Angles(Vec3::new(roll, pitch, yaw).map(f32::to_degrees))
    }
}

/// A steady turn, in degrees a second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Spin {
    /// Roll, pitch and yaw, about the entity's own axes.
    Rates(Vec3),
    /// About an axis of the parent's frame.
    Axis {
        /// Of any length but zero.
        axis: Vec3,
        /// Anticlockwise, seen from the axis's tip.
        speed: f32,
    },
}

/// Reads a turn whose amount about an axis is the field `$amount`.
macro_rules! read_turn {
    ($turn:ident, $angles:ident, $amount:ident) => {
        impl<'de> Deserialize<'de> for $turn {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                #[derive(Deserialize)]
                #[serde(deny_unknown_fields)]
                struct Fields {
                    roll: Option<f32>,
                    pitch: Option<f32>,
                    yaw: Option<f32>,
                    #[serde(default, deserialize_with = "spelled")]
                    axis: Option<Vec3>,
                    $amount: Option<f32>,
                }
                const EXPECTED: &str =
                    concat!("`(roll, pitch, yaw)`, `(yaw: 90)` or `(axis: (x, y, z), ", stringify!($amount), ": 30)`");
                let fields = match Untagged::<Fields>::deserialize(deserializer)? {
                    Untagged::Fields(fields) => fields,
                    form => {
                        let angles = form.array().ok_or_else(|| form.unexpected(EXPECTED))?;
                        return Ok(Self::$angles(angles.into()));
                    }
                };
                match ([fields.roll, fields.pitch, fields.yaw], fields.axis, fields.$amount) {
                    (angles, None, None) => Ok(Self::$angles(angles.map(Option::unwrap_or_default).into())),
                    ([None, None, None], Some(axis), Some($amount)) => Ok(Self::Axis { axis, $amount }),
                    _ => Err(de::Error::custom(format_args!("expected {EXPECTED}"))),
                }
            }
        }
    };
}

read_turn!(Orientation, Angles, angle);
read_turn!(Spin, Rates, speed);
