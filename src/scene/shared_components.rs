//! The part of an entity that its copies share.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::{Body, Collider, Draw, Light, MaterialUse, Name, Part, Relations, Settings, Spin, Table};
use crate::files::sniff::is_model_name;

bitflags::bitflags! {
    /// A set of an entity's fields.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FieldMask: u32 {
        const NAME = 1;
        const MODEL = 1 << 1;
        const MATERIAL = 1 << 2;
        const TEXTURE = 1 << 3;
        const COLOR = 1 << 4;
        const PARTS = 1 << 5;
        const POSITION = 1 << 6;
        const ORIENTATION = 1 << 7;
        const SCALE = 1 << 8;
        const SPIN = 1 << 9;
        const DRAW = 1 << 10;
        const VISIBLE = 1 << 11;
        const PARENT = 1 << 12;
        const LIGHT = 1 << 13;
        const COLLIDER = 1 << 14;
        const BODY = 1 << 15;
        const PREFAB = 1 << 16;
        const SCENE = 1 << 17;
        const REPEAT = 1 << 18;
        const ON = 1 << 19;
        const BESIDE = 1 << 20;
        const LOOK_AT = 1 << 21;
    }
}

impl FieldMask {
    pub const PROPS: Self =
        Self::POSITION.union(Self::ORIENTATION).union(Self::SCALE).union(Self::COLOR).union(Self::VISIBLE);

    /// The fields that name assets, in the order of [`AssetScopes`].
    pub const RENDERABLE: [Self; 4] = [Self::MODEL, Self::MATERIAL, Self::TEXTURE, Self::PARTS];

    pub fn named(key: &str) -> Self {
        Self::all()
            .iter_names()
            .find(|(name, _)| name.eq_ignore_ascii_case(key))
            .map_or(Self::empty(), |(_, field)| field)
    }
}

/// Where a field was written, if that is not the scene's own file or its names mean something else there.
#[derive(Debug)]
pub struct AssetScope {
    /// Stands for all the rest.
    pub key: u64,
    /// The file that its paths are relative to.
    pub file: Arc<Path>,
    /// What its names mean. Absent, the scene's own settings say.
    pub names: Option<Arc<Settings>>,
}

impl PartialEq for AssetScope {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for AssetScope {}

impl Hash for AssetScope {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

pub type AssetScopes = [Option<Arc<AssetScope>>; 4];

/// What a template is to an entity that it has a share in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerKind {
    Override,
    Tile,
    /// The entity's own text.
    Use,
    Prefab,
}

/// A template, known by its components, and the fields that it gave.
#[derive(Clone, Debug)]
pub struct Provenance {
    pub template: Arc<SharedComponents>,
    pub role: LayerKind,
    pub fields: FieldMask,
}

/// Entities that differ only in where they were written are the same.
impl PartialEq for Provenance {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct SharedComponents {
    pub name: Option<Name>,
    pub model: Option<Name>,
    pub material: Option<MaterialUse>,
    pub texture: Option<Name>,
    pub spin: Option<Spin>,
    pub draw: Draw,
    pub cold: Option<Box<ColdComponents>>,
}

/// The rest of the components, which most of a large scene does without.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColdComponents {
    pub parts: Table<Part>,
    pub light: Option<Light>,
    pub collider: Option<Collider>,
    pub body: Option<Body>,
    pub parent: Option<Name>,
    pub relations: Relations,
    /// What it is called after if it has no name: its prefab.
    pub called: Option<Name>,
    pub scopes: AssetScopes,
    /// Empty for the components of a single template. Those that win come first.
    pub sources: Vec<Provenance>,
}

impl SharedComponents {
    pub fn cold(&self) -> &ColdComponents {
        static NONE: LazyLock<ColdComponents> = LazyLock::new(ColdComponents::default);
        self.cold.as_deref().unwrap_or(&NONE)
    }
}

impl SharedComponents {
    pub fn cold_mut(&mut self) -> &mut ColdComponents {
        self.cold.get_or_insert_default()
    }

    /// Takes some fields from another.
    pub fn copy_fields(&mut self, other: &Self, fields: FieldMask) {
        let cold = self.cold.get_or_insert_default();
        for field in fields {
            match field {
                FieldMask::NAME => self.name.clone_from(&other.name),
                FieldMask::MODEL => self.model.clone_from(&other.model),
                FieldMask::MATERIAL => self.material.clone_from(&other.material),
                FieldMask::TEXTURE => self.texture.clone_from(&other.texture),
                FieldMask::SPIN => self.spin = other.spin,
                FieldMask::DRAW => self.draw = other.draw,
                FieldMask::PARTS => cold.parts.clone_from(&other.cold().parts),
                FieldMask::LIGHT => cold.light = other.cold().light,
                FieldMask::COLLIDER => cold.collider = other.cold().collider,
                FieldMask::BODY => cold.body = other.cold().body,
                FieldMask::PARENT => cold.parent.clone_from(&other.cold().parent),
                FieldMask::ON => cold.relations.on.clone_from(&other.cold().relations.on),
                FieldMask::BESIDE => cold.relations.beside.clone_from(&other.cold().relations.beside),
                FieldMask::LOOK_AT => cold.relations.look_at.clone_from(&other.cold().relations.look_at),
                _ => {}
            }
        }
    }

    /// The last part of its path, before any `#2` or `[0]`.
    pub fn base(&self) -> &str {
        let given = self.name.as_deref().or(self.cold().called.as_deref());
        given.or(self.model.as_deref().map(short_name)).unwrap_or("entity")
    }

    /// Whether `look_at` points it at its target in pitch too, with its light along its +X.
    pub fn aims_its_light(&self) -> bool {
        self.cold().relations.look_at.is_some() && matches!(self.cold().light, Some(Light::Sun(_) | Light::Spot(_)))
    }

    /// The template that gave a field, and else the entity's own text.
    pub fn source(self: &Arc<Self>, field: FieldMask) -> &Arc<Self> {
        let gave = self.cold().sources.iter().find(|source| source.fields.intersects(field));
        gave.or(self.cold().sources.iter().find(|source| source.role == LayerKind::Use))
            .map_or(self, |source| &source.template)
    }
}

/// A model given by its path lends an entity only its file's stem.
pub fn short_name(model: &str) -> &str {
    let file = model.rsplit(['/', '\\']).next().unwrap_or(model);
    file.rsplit_once('.').filter(|_| is_model_name(file)).map_or(file, |(stem, _)| stem)
}
