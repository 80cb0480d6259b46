//! Lights, colliders and bodies.

use glam::Vec3;
use serde::de::VariantAccess;
use serde::{Deserialize, Deserializer, Serialize};

use super::Color;
use super::forms::{self, Variants, fields, spelled};

/// A source of light. At intensity 1, a white matt surface that faces it comes out at 1.0;
/// for a point or a spot, that is at 1 m.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Light {
    /// Parallel rays from far away.
    Sun(Sun),
    /// Rays in all directions from the entity's position.
    Point(Point),
    /// A cone of rays from the entity's position.
    Spot(Spot),
    /// The same light from every side.
    Ambient(Ambient),
}

/// The fields of [`Light::Sun`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sun {
    /// The way the light travels, in the entity's frame.
    #[serde(deserialize_with = "spelled")]
    pub direction: Vec3,
    /// White by default.
    pub color: Color,
    /// 1 by default.
    pub intensity: f32,
    /// On by default.
    pub shadows: bool,
}

impl Sun {
    /// The sun of a scene that has none. It is a little warm, against the studio's cool sky.
    pub(crate) fn fallback() -> Self {
        let [red, green, blue] = [0.76, 0.73, 0.67].map(Color::encode);
        Self { color: Color::rgb(red, green, blue), ..Self::default() }
    }
}

impl Default for Sun {
    fn default() -> Self {
        // From over the default camera's left shoulder, so that a box shows three different shades.
        let direction = Vec3::new(0.5, 0.36, -0.79);
        Self { direction, color: Color::WHITE, intensity: 1.0, shadows: true }
    }
}

/// The fields of [`Light::Point`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Point {
    /// White by default.
    pub color: Color,
    /// 1 by default.
    pub intensity: f32,
    /// Where the light has faded to nothing. By default, where it would be too dim to see.
    pub range: Option<f32>,
    /// Off by default.
    pub shadows: bool,
}

impl Default for Point {
    fn default() -> Self {
        Self { color: Color::WHITE, intensity: 1.0, range: None, shadows: false }
    }
}

/// The fields of [`Light::Spot`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spot {
    /// The way the light travels, in the entity's frame. Down by default.
    #[serde(deserialize_with = "spelled")]
    pub direction: Vec3,
    /// The whole cone, in degrees. 60 by default.
    pub angle: f32,
    /// White by default.
    pub color: Color,
    /// 1 by default.
    pub intensity: f32,
    /// Where the light has faded to nothing. By default, where it would be too dim to see.
    pub range: Option<f32>,
    /// Off by default.
    pub shadows: bool,
}

impl Default for Spot {
    fn default() -> Self {
        let Point { color, intensity, range, shadows } = Point::default();
        Self { direction: Vec3::NEG_Z, angle: 60.0, color, intensity, range, shadows }
    }
}

/// The fields of [`Light::Ambient`].
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Ambient {
    /// White by default.
    pub color: Color,
    /// 0.3 by default.
    pub intensity: f32,
}

impl Default for Ambient {
    fn default() -> Self {
        Self { color: Color::WHITE, intensity: 0.3 }
    }
}

#[derive(Deserialize)]
#[serde(variant_identifier)]
pub enum LightTag {
    Sun,
    Point,
    Spot,
    Ambient,
}

impl Variants for Light {
    type Tag = LightTag;

    fn with_fields<'de, A: VariantAccess<'de>>(tag: LightTag, access: A) -> Result<Self, A::Error> {
        match tag {
            LightTag::Sun => fields(access).map(Self::Sun),
            LightTag::Point => fields(access).map(Self::Point),
            LightTag::Spot => fields(access).map(Self::Spot),
            LightTag::Ambient => fields(access).map(Self::Ambient),
        }
    }
}

impl<'de> Deserialize<'de> for Light {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        forms::variant(deserializer)
    }
}

/// The shape that physics sees. It scales with its entity, and a size left out fits the model.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[allow(missing_docs, reason = "each field is named in its variant's line")]
pub enum Collider {
    /// A ball of this radius.
    Sphere { radius: Option<f32> },
    /// A box that reaches this far from its centre along each axis.
    Box { half_extents: Option<Vec3> },
    /// The same, but it never rotates.
    Aabb { half_extents: Option<Vec3> },
    /// Everything behind an endless plane through the entity's position, or on a box or cylinder, along its outer face.
    Plane { normal: Vec3 },
    /// The smallest convex shape around the model.
    Hull,
    /// The model's own triangles.
    Mesh,
}

#[derive(Deserialize)]
#[serde(variant_identifier)]
pub enum ColliderTag {
    Sphere,
    Box,
    Aabb,
    Plane,
    Hull,
    Mesh,
}

impl Variants for Collider {
    type Tag = ColliderTag;

    fn with_fields<'de, A: VariantAccess<'de>>(tag: ColliderTag, access: A) -> Result<Self, A::Error> {
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Round {
            radius: Option<f32>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Boxy {
            #[serde(deserialize_with = "forms::scale")]
            half_extents: Option<Vec3>,
        }
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Flat {
            #[serde(deserialize_with = "spelled")]
            normal: Option<Vec3>,
        }
        #[derive(Default, Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fitted {}

        match tag {
            ColliderTag::Sphere => fields(access).map(|Round { radius }| Self::Sphere { radius }),
            ColliderTag::Box => fields(access).map(|Boxy { half_extents }| Self::Box { half_extents }),
            ColliderTag::Aabb => fields(access).map(|Boxy { half_extents }| Self::Aabb { half_extents }),
            ColliderTag::Plane => {
                fields(access).map(|Flat { normal }| Self::Plane { normal: normal.unwrap_or(Vec3::Z) })
            }
            ColliderTag::Hull => fields(access).map(|Fitted {}| Self::Hull),
            ColliderTag::Mesh => fields(access).map(|Fitted {}| Self::Mesh),
        }
    }
}

impl<'de> Deserialize<'de> for Collider {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        forms::variant(deserializer)
    }
}

/// What physics needs to move an entity.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Body {
    /// In kilograms. 1 by default.
    pub mass: f32,
    /// At the start, in metres a second along the world's axes.
    #[serde(deserialize_with = "spelled")]
    pub velocity: Vec3,
    /// The share of its speed that it keeps in a bounce. 0 by default.
    pub restitution: f32,
    /// 0.5 by default.
    pub friction: f32,
}

impl Default for Body {
    fn default() -> Self {
        Self { mass: 1.0, velocity: Vec3::ZERO, restitution: 0.0, friction: 0.5 }
    }
}
