//! What entities refer to by name: models, textures and materials.

use std::path::Path;
use std::sync::Arc;

use glam::Vec3;
use serde::{Deserialize, Deserializer, de};

use super::expr::Expr;
use super::forms::{self, Untagged, spelled};
use super::{Color, Name, Timed};

/// An entry of `models`. Its options apply in the order of the fields.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// Where its shape comes from.
    pub source: ModelSource,
    /// Which axis points up. Y for a file, and Z for the rest, by default.
    pub up: Option<Up>,
    /// The side to turn to +X, once it stands upright.
    pub front: Option<Front>,
    /// A factor along each axis.
    pub scale: Option<Vec3>,
    /// Scales it evenly to this height, in metres.
    pub height: Option<f32>,
    /// Moves its origin.
    pub origin: Option<Origin>,
    pub(crate) file: DefinedIn,
    /// It reads as a scene that holds only this model, if its vertices use `t`.
    pub(crate) animation: Option<Arc<Timed>>,
}

/// The file that holds a definition, unless that is the scene's own.
pub(crate) type DefinedIn = Option<Arc<Path>>;

/// Where a model's shape comes from.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ModelSource {
    /// A built-in, or a file.
    Path(Name),
    /// A mesh written in place.
    Mesh(Arc<Mesh>),
    /// Ground whose height is an expression.
    Terrain(Terrain),
}

/// Ground whose height is an expression. Only a scene's text makes one.
#[derive(Clone, Debug, PartialEq)]
pub struct Terrain {
    pub(crate) size: [f32; 2],
    pub(crate) cells: [u32; 2],
    /// Its inputs are the time, which it never uses, and then `x` and `y`.
    pub(crate) z: Expr,
}

/// A mesh given by its points, Z-up.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Mesh {
    /// Its points.
    pub vertices: Vec<Vec3>,
    /// Polygons, as vertex numbers from 0.
    pub faces: Vec<Vec<u32>>,
    /// Lines, as pairs of vertex numbers.
    pub edges: Vec<[u32; 2]>,
}

/// The axis that points up in a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Up {
    Y,
    Z,
}

/// The side of a model that is its front.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Front {
    PosX,
    NegX,
    PosY,
    NegY,
}

/// Where a model's origin goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Origin {
    /// Under its middle, level with its lowest point.
    Base,
    /// To the middle of its bounds.
    Center,
}

impl From<ModelSource> for Model {
    fn from(source: ModelSource) -> Self {
        Self { source, up: None, front: None, scale: None, height: None, origin: None, file: None, animation: None }
    }
}

impl From<&str> for Model {
    fn from(path: &str) -> Self {
        ModelSource::Path(path.into()).into()
    }
}

impl From<Mesh> for Model {
    fn from(mesh: Mesh) -> Self {
        ModelSource::Mesh(Arc::new(mesh)).into()
    }
}

impl<'de> Deserialize<'de> for Model {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        struct Fields {
            path: Option<Name>,
            #[serde(deserialize_with = "spelled")]
            vertices: Option<Vec<Vec3>>,
            #[serde(deserialize_with = "forms::faces")]
            faces: Vec<Vec<u32>>,
            #[serde(deserialize_with = "spelled")]
            edges: Vec<[u32; 2]>,
            #[serde(deserialize_with = "spelled")]
            size: Option<[f32; 2]>,
            #[serde(deserialize_with = "forms::cells")]
            cells: Option<[u32; 2]>,
            z: Option<f64>,
            up: Option<Up>,
            front: Option<Front>,
            #[serde(deserialize_with = "forms::scale")]
            scale: Option<Vec3>,
            height: Option<f32>,
            origin: Option<Origin>,
        }
        let Fields { path, vertices, faces, edges, size, cells, z, up, front, scale, height, origin } =
            match Untagged::deserialize(deserializer)? {
                Untagged::Text(path) => return Ok(ModelSource::Path(path).into()),
                Untagged::Fields(fields) => fields,
                form => return Err(form.unexpected("a path in quotes, or `(path: …)`")),
            };
        let (is_mesh, is_terrain) = (faces.len() + edges.len() > 0, cells.is_some() || z.is_some());
        let source = match (path, vertices, size) {
            (Some(path), None, None) if !is_mesh && !is_terrain => ModelSource::Path(path),
            (None, Some(vertices), None) if !is_terrain => ModelSource::Mesh(Arc::new(Mesh { vertices, faces, edges })),
            (None, None, Some(size)) if !is_mesh => ModelSource::Terrain(Terrain {
                size,
                cells: cells.unwrap_or([128; 2]),
                z: Expr::Number(z.unwrap_or(0.0)),
            }),
            (Some(_), None, Some(_)) => {
                return Err(de::Error::custom("`size` is for terrain; size a model with `scale` or `height`"));
            }
            _ => return Err(de::Error::custom("a model needs one of `path`, `vertices`, or a terrain's `size`")),
        };
        Ok(Self { up, front, scale, height, origin, ..source.into() })
    }
}

/// An entry of `textures`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Texture {
    /// The image file.
    pub path: Name,
    /// How it looks from close up.
    pub filter: Filter,
    /// What lies beyond its edges.
    pub wrap: Wrap,
    /// How often it repeats across the model's own mapping.
    pub tile: [f32; 2],
    pub(crate) file: DefinedIn,
}

/// How an image looks from close up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Filter {
    /// Smooth.
    #[default]
    Linear,
    /// Square pixels.
    Nearest,
}

/// What lies beyond an image's edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
pub enum Wrap {
    /// The image again.
    #[default]
    Repeat,
    /// Its edge pixels.
    Clamp,
    /// Its mirror image.
    Mirror,
}

impl From<&str> for Texture {
    fn from(path: &str) -> Self {
        Self { path: path.into(), filter: Filter::Linear, wrap: Wrap::Repeat, tile: [1.0; 2], file: None }
    }
}

impl<'de> Deserialize<'de> for Texture {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Fields {
            path: Name,
            #[serde(default)]
            filter: Filter,
            #[serde(default)]
            wrap: Wrap,
            #[serde(default, deserialize_with = "spelled")]
            tile: Option<[f32; 2]>,
        }
        match Untagged::deserialize(deserializer)? {
            Untagged::Text(path) => Ok(path.as_str().into()),
            Untagged::Fields(Fields { path, filter, wrap, tile }) => {
                Ok(Self { path, filter, wrap, tile: tile.unwrap_or([1.0; 2]), file: None })
            }
            form => Err(form.unexpected("a path in quotes, or `(path: …)`")),
        }
    }
}

/// A surface, in glTF's metal-roughness model.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Material {
    /// The base colour, which multiplies any image.
    pub color: Option<Color>,
    /// The colour image: a name from `textures`, or a path.
    pub texture: Option<Name>,
    /// From 0, a mirror finish, to 1, matt.
    pub roughness: f32,
    /// 1 for bare metal, and 0 for everything else.
    pub metallic: f32,
    /// The colour that it glows in.
    pub emissive: Option<Color>,
    /// A normal map, or a grey height map: a name from `textures`, or a path.
    pub normal_map: Option<Name>,
    /// Below 1, what is behind shows through.
    pub opacity: f32,
    /// Shows the colour exactly, whatever the light.
    pub unlit: bool,
    /// Whether the backs of faces show. By default they do unless the mesh is closed.
    pub two_sided: Option<bool>,
    #[serde(skip)]
    pub(crate) file: DefinedIn,
}

impl Default for Material {
    fn default() -> Self {
        Self {
            color: None,
            texture: None,
            roughness: 0.8,
            metallic: 0.0,
            emissive: None,
            normal_map: None,
            opacity: 1.0,
            unlit: false,
            two_sided: None,
            file: None,
        }
    }
}

impl Material {
    /// Changes any of its fields.
    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }
}

/// A material where it is used.
#[derive(Clone, Debug, PartialEq)]
pub enum MaterialUse {
    /// A name from `materials`.
    Named(Name),
    /// One written in place.
    Own(Box<Material>),
}

impl From<Material> for MaterialUse {
    fn from(material: Material) -> Self {
        Self::Own(Box::new(material))
    }
}

impl<'de> Deserialize<'de> for MaterialUse {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Untagged::<Material>::deserialize(deserializer)? {
            Untagged::Text(name) => Ok(Self::Named(name)),
            Untagged::Fields(material) => Ok(material.into()),
            form => Err(form.unexpected("a name in quotes, or fields like `(color: \"red\")`")),
        }
    }
}

/// Changes to one part of a model.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Part {
    /// Replaces the part's material.
    pub material: Option<MaterialUse>,
    /// Then replaces its colour image.
    pub texture: Option<Name>,
    /// Then replaces its base colour.
    pub color: Option<Color>,
}
