//! glTF 2.0 and GLB models, in their default pose.

mod accessor;
mod material;
mod mesh;

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use foldhash::HashMap;
use glam::{Affine3A, Mat4};
use gltf::json::validation::{self, Checked, Validate};
use gltf::{Document, json};

use super::geometry::Piece;
use super::surface::{Mention, Mentioned};
use super::{Geometry, Surface};
use crate::diagnostic::{Diagnostic, Place};
use crate::files;

/// Extensions that a file may require.
const SUPPORTED: [&str; 7] = [
    "KHR_texture_transform",
    "KHR_materials_unlit",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_mesh_quantization",
    "KHR_lights_punctual",
    "EXT_texture_webp",
];

/// A file that is known to be well formed, before its buffers are read.
pub struct Parsed {
    document: Document,
    binary: Option<Vec<u8>>,
    /// The buffers that are files of their own, in order.
    pub buffer_files: Vec<Mention>,
    /// Where the file of each image is named, for those that have one.
    image_files: Vec<Option<Mention>>,
}

pub fn is_gltf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || files::decode(&bytes[..bytes.len().min(256)]).trim_start().starts_with('{')
}

fn damaged(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("it is damaged: {what}")).help("download or export it again")
}

pub fn parse(bytes: &[u8]) -> Result<Parsed, Diagnostic> {
    let (text, binary) = if bytes.starts_with(b"glTF") {
        // The crate subtracts the header's size from this length without looking.
        let length = bytes.get(8..12).and_then(|length| length.try_into().ok()).map_or(0, u32::from_le_bytes);
        if length < 20 || length as usize > bytes.len() {
            return Err(damaged("the file is cut short"));
        }
        let glb = gltf::Glb::from_slice(&bytes[..length as usize]).map_err(damaged)?;
        (files::decode(&glb.json).trim_end_matches('\0').to_owned(), glb.bin.map(|bin| bin.into_owned()))
    } else {
        (files::decode(bytes).into_owned(), None)
    };
    let source = files::Source::new(Path::new("").into(), text);
    let mut root = read_json(&source)?;
    tolerate(&mut root)?;
    validate(&root)?;

    let mention = |uri: &Option<String>| {
        let uri = uri.as_ref().filter(|uri| !uri.starts_with("data:"))?;
        let start = source.text.find(uri.as_str()).filter(|_| binary.is_none());
        Some(Mention {
            text: files::escape_invalid(&Vec::from_iter(percent_encoding::percent_decode_str(uri))).into_owned(),
            place: start.map_or(Place::whole(&source.path), |start| source.place(start..start + uri.len())),
        })
    };
    let buffer_files = root.buffers.iter().filter_map(|buffer| mention(&buffer.uri)).collect();
    let image_files = root.images.iter().map(|image| mention(&image.uri)).collect();
    Ok(Parsed { document: Document::from_json_without_validation(root), binary, buffer_files, image_files })
}

fn read_json(source: &files::Source) -> Result<json::Root, Diagnostic> {
    /// Enough to explain a file that the full reading refuses.
    #[derive(Default, serde::Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Header {
        asset: HashMap<String, serde_json::Value>,
        extensions_required: Vec<String>,
    }
    let header: Header = serde_json::from_str(&source.text).unwrap_or_default();
    if header.asset.get("version").and_then(|version| version.as_str()).is_some_and(|version| version.starts_with('1'))
    {
        return Err(Diagnostic::error("it is glTF 1.0").help("export it again as glTF 2.0"));
    }
    // What other material extensions add is a matter of finish, and the model is better shown without.
    let lacking = |name: &&String| !SUPPORTED.contains(&name.as_str()) && !name.starts_with("KHR_materials_");
    if let Some(name) = header.extensions_required.iter().find(lacking) {
        let how = match name.as_str() {
            "KHR_draco_mesh_compression" => "with Draco compression off (in Blender, untick Data > Compression)",
            "EXT_meshopt_compression" | "KHR_meshopt_compression" => {
                "with meshopt compression off (gltfpack without `-c`)"
            }
            "KHR_texture_basisu" | "EXT_texture_avif" => "with PNG or JPEG images",
            "EXT_mesh_gpu_instancing" => "with GPU instancing off",
            _ => "without that extension",
        };
        return Err(
            Diagnostic::error(format!("it needs the glTF extension `{name}`")).help(format!("export it again {how}"))
        );
    }
    serde_json::from_str(&source.text).map_err(|error| {
        let line = source.text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
        let column = error.column().saturating_sub(1);
        let message = error.to_string();
        damaged(message.split(" at line ").next().unwrap_or_default()).at(Place::in_line(
            &source.path,
            error.line().max(1),
            line,
            column..column + 1,
        ))
    })
}

/// Drops what is not drawn, so that a flaw in it cannot refuse the file.
fn tolerate(root: &mut json::Root) -> Result<(), Diagnostic> {
    root.extensions_required.clear();
    root.animations.clear();
    root.cameras.clear();
    root.nodes.iter_mut().for_each(|node| node.camera = None);
    for mesh in &mut root.meshes {
        mesh.primitives
            .retain(|primitive| primitive.attributes.contains_key(&Checked::Valid(gltf::Semantic::Positions)));
        for primitive in &mut mesh.primitives {
            primitive.attributes.retain(|name, _| matches!(name, Checked::Valid(_)));
            // The crate's own check indexes by these before it checks them.
            if primitive.attributes.values().any(|accessor| accessor.value() >= root.accessors.len()) {
                return Err(damaged("a mesh names an accessor that is not there"));
            }
        }
    }
    Ok(())
}

fn validate(root: &json::Root) -> Result<(), Diagnostic> {
    let mut first = None;
    root.validate(root, json::Path::new, &mut |path, error| {
        let path = path().to_string();
        // Bounds are worked out here, and an accessor without data is all zeros.
        let harmless = path.ends_with(".min") || path.ends_with(".max") || path.ends_with(".mimeType");
        let has_no_data =
            error == validation::Error::Missing && path.starts_with("accessors") && path.ends_with("].bufferView");
        if !harmless && !has_no_data {
            first.get_or_insert_with(|| format!("{path}: {}", error.to_string().to_lowercase()));
        }
    });
    first.map_or(Ok(()), |flaw| Err(damaged(flaw)))
}

fn data_uri(uri: &str) -> Result<Vec<u8>, Diagnostic> {
    use base64::engine::general_purpose::STANDARD_NO_PAD;
    let data = uri.split_once(";base64,").map_or("?", |(_, data)| data.trim_end_matches('='));
    STANDARD_NO_PAD.decode(data).map_err(|_| damaged("embedded data is not base64"))
}

impl Parsed {
    /// The model and the material of each part, given the content of `buffer_files`.
    pub fn build(&self, buffer_files: &[Vec<u8>]) -> Result<(Geometry, Vec<Surface<Mentioned>>), Diagnostic> {
        let mut files = buffer_files.iter();
        let mut buffers: Vec<std::borrow::Cow<[u8]>> = Vec::new();
        for buffer in &self.document.as_json().buffers {
            buffers.push(match &buffer.uri {
                Some(uri) if uri.starts_with("data:") => data_uri(uri)?.into(),
                Some(_) => files.next().map_or(&[][..], Vec::as_slice).into(),
                None => self.binary.as_deref().unwrap_or_default().into(),
            });
        }
        let data = accessor::Data(buffers);
        let file_from_node = self.node_matrices()?;

        let mut materials: Vec<gltf::Material> = Vec::new();
        let mut parts: HashMap<Option<usize>, usize> = HashMap::default();
        let mut shared: HashMap<(usize, usize), Arc<super::Primitive>> = HashMap::default();
        let mut pieces = Vec::new();
        for node in self.shown_nodes() {
            let Some(mesh) = node.mesh() else { continue };
            for primitive in mesh.primitives() {
                let posed = node.skin().is_some() || node.weights().is_some();
                let key = (mesh.index(), primitive.index());
                let built = match shared.get(&key).filter(|_| !posed) {
                    Some(built) => built.clone(),
                    None => Arc::new(mesh::read(&data, &node, &primitive, &file_from_node)?.finish()),
                };
                shared.extend((!posed).then(|| (key, built.clone())));
                if !built.indices.is_empty() {
                    let part = *parts.entry(primitive.material().index()).or_insert_with(|| {
                        materials.push(primitive.material());
                        materials.len() - 1
                    });
                    // A skin places its vertices itself.
                    let matrix =
                        if mesh::is_skinned(&node, &primitive) { Mat4::IDENTITY } else { file_from_node[node.index()] };
                    pieces.push(Piece { primitive: built, part, file_from_piece: Affine3A::from_mat4(matrix) });
                }
            }
        }
        if pieces.is_empty() {
            return Err(Diagnostic::error("it holds no meshes"));
        }
        let name = |material: &gltf::Material| match (material.name(), material.index()) {
            (Some(name), _) => name.into(),
            (None, Some(index)) => format!("material{index}").into(),
            (None, None) => "default".into(),
        };
        let geometry = Geometry::new(pieces, materials.iter().map(name).collect());
        if !geometry.bounds.size().is_finite() {
            return Err(damaged("a position is not finite"));
        }
        let mut images = material::Images::new(self, &data);
        Ok((geometry, materials.iter().map(|material| images.surface(material)).collect::<Result<_, _>>()?))
    }

    fn node_matrices(&self) -> Result<Vec<Mat4>, Diagnostic> {
        let count = self.document.nodes().len();
        let mut is_child = vec![false; count];
        for child in self.document.nodes().flat_map(|node| node.children()) {
            if std::mem::replace(&mut is_child[child.index()], true) {
                return Err(damaged(format!("node {} has two parents", child.index())));
            }
        }
        let mut matrices = vec![None; count];
        let mut open: Vec<_> =
            self.document.nodes().filter(|node| !is_child[node.index()]).map(|node| (node, Mat4::IDENTITY)).collect();
        while let Some((node, above)) = open.pop() {
            let matrix = above * Mat4::from_cols_array_2d(&node.transform().matrix());
            matrices[node.index()] = Some(matrix);
            open.extend(node.children().map(|child| (child, matrix)));
        }
        matrices.into_iter().collect::<Option<_>>().ok_or_else(|| damaged("its nodes form a cycle"))
    }

    /// The nodes of the default scene, or all of them if there is no scene.
    fn shown_nodes(&self) -> Vec<gltf::Node<'_>> {
        let Some(scene) = self.document.default_scene().or(self.document.scenes().next()) else {
            return self.document.nodes().collect();
        };
        let mut shown = vec![false; self.document.nodes().len()];
        let mut open: Vec<gltf::Node> = scene.nodes().collect();
        while let Some(node) = open.pop() {
            if !std::mem::replace(&mut shown[node.index()], true) {
                open.extend(node.children());
            }
        }
        self.document.nodes().filter(|node| shown[node.index()]).collect()
    }
}
