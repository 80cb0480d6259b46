//! An entity with all its fields, as text and code give it.

use glam::{DVec3, Vec3};
use serde::{Deserialize, Deserializer, Serialize};

use super::forms::{self, Number, spelled};
use super::*;

/// One thing in a scene. Its fields are those of the scene format.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, remote = "Self")]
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
    #[serde(skip)]
    pub position: Vec3,
    #[serde(rename = "position", deserialize_with = "spelled")]
    pub(crate) written_position: DVec3,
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
    #[serde(deserialize_with = "forms::switch")]
    pub visible: bool,
    pub(crate) children: Vec<Template>,
    pub(crate) parent: Option<Name>,
    /// The light that it gives.
    pub light: Option<Light>,
    /// The shape that bodies run into.
    pub collider: Option<Collider>,
    /// Hands it over to physics.
    pub body: Option<Body>,
    // Only text has these. A running scene has been through them.
    pub(crate) prefab: Option<Name>,
    pub(crate) with: Table<Number>,
    pub(crate) r#override: Table<Template>,
    pub(crate) scene: Option<Name>,
    pub(crate) repeat: Option<Box<Repeat>>,
    #[serde(deserialize_with = "related")]
    pub(crate) on: Option<On>,
    #[serde(deserialize_with = "related")]
    pub(crate) beside: Option<Beside>,
    pub(crate) look_at: Option<LookAt>,
}

impl<'de> Deserialize<'de> for Entity {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entity = Self::deserialize(deserializer)?;
        Ok(Self { position: entity.written_position.as_vec3(), ..entity })
    }
}

impl Default for Entity {
    fn default() -> Self {
        Self::join(&SharedComponents::default(), &InstanceProps::default())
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

    pub(crate) fn split(self) -> (SharedComponents, InstanceProps) {
        let Self { name, model, material, texture, spin, draw, parts, light, collider, body, parent, .. } = self;
        let Self { position, orientation, scale, color, visible, on, beside, look_at, .. } = self;
        let position = crate::origin::precise(position, self.written_position);
        let relations = Relations { on, beside, look_at, follows_ring: false };
        let cold = ColdComponents { parts, light, collider, body, parent, relations, ..ColdComponents::default() };
        let cold = (cold != ColdComponents::default()).then(|| Box::new(cold));
        (
            SharedComponents { name, model, material, texture, spin, draw, cold },
            InstanceProps { position, orientation, scale, color, visible },
        )
    }

    pub(crate) fn join(components: &SharedComponents, props: &InstanceProps) -> Self {
        Self {
            name: components.name.clone(),
            model: components.model.clone(),
            material: components.material.clone(),
            texture: components.texture.clone(),
            color: props.color,
            parts: components.cold().parts.clone(),
            position: props.position.as_vec3(),
            written_position: props.position,
            orientation: props.orientation,
            scale: props.scale,
            spin: components.spin,
            draw: components.draw,
            visible: props.visible,
            children: Vec::new(),
            parent: None,
            light: components.cold().light,
            collider: components.cold().collider,
            body: components.cold().body,
            prefab: None,
            with: Table::new(),
            r#override: Table::new(),
            scene: None,
            repeat: None,
            on: None,
            beside: None,
            look_at: None,
        }
    }

    /// The fields in which code may have made two entities differ, of those that come from a file's
    /// folder or change with time.
    pub(crate) fn differences(&self, other: &Self) -> FieldMask {
        let all = [
            (FieldMask::MODEL, self.model != other.model),
            (FieldMask::MATERIAL, self.material != other.material),
            (FieldMask::TEXTURE, self.texture != other.texture),
            (FieldMask::PARTS, self.parts != other.parts),
            (FieldMask::POSITION, self.position != other.position),
            (FieldMask::ORIENTATION, self.orientation != other.orientation),
            (FieldMask::SCALE, self.scale != other.scale),
            (FieldMask::COLOR, self.color != other.color),
            (FieldMask::VISIBLE, self.visible != other.visible),
            (FieldMask::LIGHT, self.light != other.light),
        ];
        all.into_iter().filter(|(_, differs)| *differs).map(|(field, _)| field).collect()
    }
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
