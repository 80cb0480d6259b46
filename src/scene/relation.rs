//! `on`, `beside` and `look_at`, as they are written.

use glam::Vec2;
use serde::{Deserialize, Deserializer};

use super::Name;
use super::forms::{Axes, Untagged, spelled};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Relations {
    pub on: Option<On>,
    pub beside: Option<Beside>,
    pub look_at: Option<LookAt>,
    /// It is a copy that faces into, out of or along its ring, and so turns with what the ring stands on.
    pub follows_ring: bool,
}

impl Relations {
    pub const FIELDS: [&str; 3] = ["on", "beside", "look_at"];

    pub fn any(&self) -> bool {
        self.on.is_some() || self.beside.is_some() || self.look_at.is_some()
    }

    /// The entities that it names, in the order of [`Self::FIELDS`].
    pub fn references(&self) -> [Option<&Name>; 3] {
        let looked_at = if let Some(LookAt::Entity(reference)) = &self.look_at { Some(reference) } else { None };
        [self.on.as_ref().map(|on| &on.of), self.beside.as_ref().map(|beside| &beside.of), looked_at]
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct On {
    pub of: Name,
    #[serde(default, deserialize_with = "spelled")]
    pub level: Option<u32>,
}

impl From<Name> for On {
    fn from(of: Name) -> Self {
        Self { of, level: None }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Beside {
    pub of: Name,
    #[serde(default)]
    pub side: Side,
    #[serde(default)]
    pub gap: f32,
}

impl From<Name> for Beside {
    fn from(of: Name) -> Self {
        Self { of, side: Side::default(), gap: 0.0 }
    }
}

/// Reads a relation, for which its target's name alone will do.
pub fn related<'de, T: Deserialize<'de> + From<Name>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    match Untagged::<T>::deserialize(deserializer)? {
        Untagged::Text(of) => Ok(Some(of.into())),
        Untagged::Fields(relation) => Ok(Some(relation)),
        form => Err(form.unexpected("an entity's name in quotes, or `(of: \"name\", …)`")),
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Side {
    Left,
    #[default]
    Right,
    Front,
    Back,
}

impl Side {
    /// Along the target's own axes.
    pub fn way(self) -> Vec2 {
        match self {
            Self::Left => Vec2::Y,
            Self::Right => Vec2::NEG_Y,
            Self::Front => Vec2::X,
            Self::Back => Vec2::NEG_X,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum LookAt {
    Entity(Name),
    /// In the parent's frame.
    Point(glam::DVec3),
}

impl<'de> Deserialize<'de> for LookAt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Untagged::<Axes>::deserialize(deserializer)? {
            Untagged::Text(reference) => Ok(Self::Entity(reference)),
            form => form.precise_vector("an entity's name in quotes, or a point `(x, y, z)`").map(Self::Point),
        }
    }
}
