//! A glTF's JSON, read item by item, so that a flaw matters only if its item is drawn.

use foldhash::HashMap;
use glam::{DMat4, DQuat};
use gltf::json::validation::{self, Validate};
use gltf::json::{Path, Root};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::damaged;
use crate::diagnostic::{Diagnostic, Place};
use crate::files::Source;

/// Extensions that a file may require.
const SUPPORTED: [&str; 8] = [
    "KHR_texture_transform",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "KHR_draco_mesh_compression",
    "KHR_texture_basisu",
    "EXT_texture_webp",
    "EXT_mesh_gpu_instancing",
    "KHR_animation_pointer",
];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct RawRoot<'a> {
    scene: usize,
    scenes: Vec<&'a RawValue>,
    nodes: Vec<&'a RawValue>,
    meshes: Vec<&'a RawValue>,
    skins: Vec<&'a RawValue>,
    materials: Vec<&'a RawValue>,
    textures: Vec<&'a RawValue>,
    samplers: Vec<&'a RawValue>,
    images: Vec<&'a RawValue>,
    accessors: Vec<&'a RawValue>,
    buffer_views: Vec<&'a RawValue>,
    buffers: Vec<&'a RawValue>,
    animations: Vec<&'a RawValue>,
}

/// Enough to explain a file that the full reading refuses.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RawHeader {
    asset: Option<HashMap<String, serde_json::Value>>,
    extensions_required: Vec<String>,
}

/// The crate requires `nodes`, which exporters leave out of an empty scene.
#[derive(Deserialize)]
pub struct RawScene {
    #[serde(default)]
    pub nodes: Vec<usize>,
}

/// The crate reads these in single precision, which map coordinates outgrow.
#[derive(Default, Deserialize)]
struct NodeTransform {
    matrix: Option<[f64; 16]>,
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

impl NodeTransform {
    fn matrix(&self) -> DMat4 {
        match &self.matrix {
            Some(matrix) => DMat4::from_cols_array(matrix),
            None => DMat4::from_scale_rotation_translation(
                self.scale.unwrap_or([1.0; 3]).into(),
                self.rotation.map_or(DQuat::IDENTITY, DQuat::from_array),
                self.translation.unwrap_or_default().into(),
            ),
        }
    }
}

/// Every list has its full length, with an empty item in the place of each that could not be read.
pub struct Json<'a> {
    pub root: Root,
    pub scenes: Vec<RawScene>,
    pub default_scene: usize,
    pub parent_from_node: Vec<DMat4>,
    pub has_animations: bool,
    source: &'a Source,
    /// Why an item could not be read and the byte at which it starts, by its list and index.
    flaws: HashMap<(&'static str, usize), (String, usize)>,
}

fn without_position(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
}

fn parse<'a, T: Deserialize<'a>>(source: &'a Source) -> Result<T, Diagnostic> {
    serde_json::from_str(&source.text).map_err(|error| {
        let line = source.text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let column = error.column().saturating_sub(1);
        damaged(without_position(&error)).at(Place::in_line(
            &source.path,
            error.line().max(1),
            line,
            column..column + 1,
        ))
    })
}

fn check_header(source: &Source) -> Result<(), Diagnostic> {
    let header: RawHeader = parse(source)?;
    let asset = header.asset.ok_or_else(|| Diagnostic::error("it is JSON, but not glTF: it has no `asset`"))?;
    if asset.get("version").and_then(|version| version.as_str()).is_some_and(|version| version.starts_with('1')) {
        return Err(Diagnostic::error("it is glTF 1.0").help("export it again as glTF 2.0"));
    }
    for name in &header.extensions_required {
        // What other material extensions add is a matter of finish, and the model is better shown without.
        let is_known = SUPPORTED.contains(&name.as_str()) || super::meshopt::EXTENSIONS.contains(&name.as_str());
        if !is_known && !name.starts_with("KHR_materials_") {
            let how = if name == "EXT_texture_avif" { "with PNG or JPEG images" } else { "without that extension" };
            let error = Diagnostic::error(format!("it needs the glTF extension `{name}`"));
            return Err(error.help(format!("export it again {how}")));
        }
    }
    Ok(())
}

impl<'a> Json<'a> {
    pub fn read(source: &'a Source) -> Result<Self, Diagnostic> {
        check_header(source)?;
        let raw: RawRoot = parse(source)?;
        let transform =
            |node: &&RawValue| serde_json::from_str::<NodeTransform>(node.get()).unwrap_or_default().matrix();
        let mut json = Self {
            root: Root::default(),
            scenes: Vec::new(),
            default_scene: raw.scene,
            parent_from_node: raw.nodes.iter().map(transform).collect(),
            has_animations: !raw.animations.is_empty(),
            source,
            flaws: HashMap::default(),
        };
        json.scenes = json.list("scenes", &raw.scenes, "{}")?;
        json.root = Root {
            nodes: json.list("nodes", &raw.nodes, "{}")?,
            meshes: json.list("meshes", &raw.meshes, r#"{"primitives": []}"#)?,
            skins: json.list("skins", &raw.skins, r#"{"joints": []}"#)?,
            materials: json.list("materials", &raw.materials, "{}")?,
            textures: json.list("textures", &raw.textures, "{}")?,
            samplers: json.list("samplers", &raw.samplers, "{}")?,
            images: json.list("images", &raw.images, "{}")?,
            accessors: json.list(
                "accessors",
                &raw.accessors,
                r#"{"count": 0, "componentType": 5126, "type": "SCALAR"}"#,
            )?,
            buffer_views: json.list("bufferViews", &raw.buffer_views, r#"{"buffer": 0, "byteLength": 0}"#)?,
            buffers: json.list("buffers", &raw.buffers, "{}")?,
            ..Root::default()
        };
        Ok(json)
    }

    fn list<T: DeserializeOwned>(
        &mut self,
        name: &'static str,
        items: &[&RawValue],
        empty: &str,
    ) -> Result<Vec<T>, Diagnostic> {
        let mut list = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let read = serde_json::from_str(item.get()).or_else(|error| {
                let start = item.get().as_ptr().addr() - self.source.text.as_ptr().addr();
                self.flaws.insert((name, index), (without_position(&error), start));
                serde_json::from_str(empty)
            });
            list.push(read.map_err(damaged)?);
        }
        Ok(list)
    }

    /// An item that is there and could be read.
    pub fn item<'i, T>(&self, list: &'static str, items: &'i [T], index: usize) -> Result<&'i T, Diagnostic> {
        if let Some((flaw, start)) = self.flaws.get(&(list, index)) {
            return Err(damaged(format!("{list}[{index}]: {flaw}")).at(self.source.place(*start..start + 1)));
        }
        items.get(index).ok_or_else(|| damaged(format!("{list}[{index}] is named, but is not there")))
    }

    /// The same, if all that it names is there too. The crate panics on an item that has not passed this.
    pub fn valid<'i, T: Validate>(
        &self,
        list: &'static str,
        items: &'i [T],
        index: usize,
    ) -> Result<&'i T, Diagnostic> {
        let item = self.item(list, items, index)?;
        let mut first = None;
        item.validate(&self.root, || Path::new().field(list).index(index), &mut |path, error| {
            let path = path().to_string();
            // Bounds are worked out here, and an accessor without data is all zeros, or is in a Draco stream.
            let harmless = path.ends_with(".min") || path.ends_with(".max") || path.ends_with(".mimeType");
            let has_no_data =
                error == validation::Error::Missing && list == "accessors" && path.ends_with("].bufferView");
            if !harmless && !has_no_data {
                first.get_or_insert_with(|| format!("{path}: {}", error.to_string().to_lowercase()));
            }
        });
        first.map_or(Ok(item), |flaw| Err(damaged(flaw)))
    }
}
