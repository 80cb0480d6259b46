//! An entity, and how it is placed and turned.

use std::sync::Arc;

use glam::{EulerRot, Quat, Vec3};
use serde::{Deserialize, Deserializer, Serialize, de};

use super::forms::{self, Form, spelled};
use super::{Body, Collider, Color, Light, MaterialUse, Name, Part, Table};

/// One thing in a scene. Its fields are those of the scene format.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Entity {
    /// Unique among its siblings.
    pub name: Option<Name>,
    /// A name from `models`, a built-in, or a path.
    pub model: Option<Name>,
    /// Replaces the model's own materials.
    pub material: Option<MaterialUse>,
    /// Replaces the colour image: a name from `textures`, or a path.
    pub texture: Option<Name>,
    /// Replaces the base colour.
    pub color: Option<Color>,
    /// Changes to single parts, by the names of the model's materials.
    pub parts: Table<Part>,
    /// In metres, in the parent's frame.
    #[serde(deserialize_with = "spelled")]
    pub position: Vec3,
    /// How it is turned in the parent's frame.
    pub orientation: Orientation,
    /// Along its own axes. A negative scale mirrors.
    #[serde(deserialize_with = "forms::scale")]
    pub scale: Vec3,
    /// A steady turn.
    pub spin: Option<Spin>,
    /// Faces, edges or both.
    pub draw: Draw,
    /// `false` hides it and its children.
    pub visible: bool,
    /// Entities written inside this one. In a running scene each is an entity of its own.
    #[serde(deserialize_with = "children")]
    pub(crate) children: Vec<Arc<Entity>>,
    /// A reference to a parent declared anywhere.
    pub(crate) parent: Option<Name>,
    /// The light that it gives.
    pub light: Option<Light>,
    /// The shape that bodies run into.
    pub collider: Option<Collider>,
    /// Hands it over to physics.
    pub body: Option<Body>,
}

impl Default for Entity {
    fn default() -> Self {
        Self {
            name: None,
            model: None,
            material: None,
            texture: None,
            color: None,
            parts: Table::new(),
            position: Vec3::ZERO,
            orientation: Orientation::Angles(Vec3::ZERO),
            scale: Vec3::ONE,
            spin: None,
            draw: Draw::Solid,
            visible: true,
            children: Vec::new(),
            parent: None,
            light: None,
            collider: None,
            body: None,
        }
    }
}

impl Entity {
    /// An entity that draws a model: a name from `models`, a built-in, or a path.
    pub fn model(model: &str) -> Self {
        Self { model: Some(model.into()), ..Self::default() }
    }

    /// Gives it a name.
    pub fn named(self, name: &str) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Gives it a position.
    pub fn at(self, position: impl Into<Vec3>) -> Self {
        Self { position: position.into(), ..self }
    }

    /// Changes any of its fields.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// How it is turned at a scene time.
    pub(crate) fn rotation(&self, time: f64) -> Quat {
        let rest = self.orientation.rotation();
        // Whole turns are dropped in double precision, so a spin is as smooth after a day as at first.
        let angle = |rate: f32| (f64::from(rate) * time % 360.0) as f32;
        match self.spin {
            None => rest,
            Some(Spin::Rates(rates)) => rest * Orientation::Angles(rates.map(angle)).rotation(),
            Some(Spin::Axis { axis, speed }) => Orientation::Axis { axis, angle: angle(speed) }.rotation() * rest,
        }
    }

    /// Whether two entities are the same, leaving their children aside.
    pub(crate) fn same_alone(&self, other: &Self) -> bool {
        let alone = |entity: &Self| Self { children: Vec::new(), ..entity.clone() };
        if self.children.is_empty() && other.children.is_empty() { self == other } else { alone(self) == alone(other) }
    }
}

fn children<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Arc<Entity>>, D::Error> {
    Ok(Vec::<Entity>::deserialize(deserializer)?.into_iter().map(Arc::new).collect())
}

/// What of a model is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Draw {
    /// Its faces.
    #[default]
    Solid,
    /// The edges of its polygons.
    Wireframe,
    /// Its faces, with the edges over them.
    Both,
}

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
            Self::Axis { axis, angle } => Quat::from_axis_angle(axis.normalize(), angle.to_radians()),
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
                let fields = match Form::<Fields>::deserialize(deserializer)? {
                    Form::Fields(fields) => fields,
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
