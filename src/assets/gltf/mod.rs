//! glTF 2.0 and GLB models, in their default pose.

mod accessor;
mod draco;
mod drawn;
mod instancing;
mod json;
mod material;
mod mesh;
mod meshopt;

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use foldhash::HashMap;
use glam::{DAffine3, DMat4, DVec3};
use gltf::Document;
use rayon::prelude::*;

use super::geometry::Submesh;
use super::material::{ImageRef, UriRef};
use super::{Geometry, PbrMaterial};
use crate::diagnostic::{Diagnostic, Place};
use crate::files;
use crate::origin;
use accessor::Data;
use drawn::Drawn;

/// Primitives, counting each instance of each. A few bytes can ask for any number.
const MAX_SUBMESHES: usize = 4_000_000;

/// A file whose drawn items are known to be well formed, before its buffers are read.
pub struct ParsedGltf {
    document: Document,
    drawn: Drawn,
    has_animations: bool,
    binary: Option<Vec<u8>>,
    /// The buffers in use that are files of their own, in order.
    pub buffer_files: Vec<UriRef>,
    /// Where the file of each image is named, for those that have one.
    image_files: Vec<Option<UriRef>>,
}

pub struct GltfModel {
    pub geometry: Arc<Geometry>,
    /// The material of each part.
    pub pbr_materials: Vec<PbrMaterial<ImageRef>>,
    pub warnings: Vec<Diagnostic>,
}

type Extensions = serde_json::Map<String, serde_json::Value>;

fn extension<T: serde::de::DeserializeOwned>(
    extensions: Option<&Extensions>,
    name: &str,
) -> Result<Option<T>, Diagnostic> {
    let value = extensions.and_then(|extensions| extensions.get(name));
    value.map(T::deserialize).transpose().map_err(|error| damaged(format!("{name}: {error}")))
}

pub fn is_gltf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || files::decode(&bytes[..bytes.len().min(256)]).trim_start().starts_with('{')
}

fn damaged(what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("it is damaged: {what}")).help("download or export it again")
}

pub fn parse(bytes: &[u8]) -> Result<ParsedGltf, Diagnostic> {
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
    let mut json = json::Json::read(&source)?;
    let drawn = Drawn::of(&mut json)?;
    let json::Json { root, has_animations, .. } = json;
    let mention = |uri: &Option<String>| {
        let uri = uri.as_ref().filter(|uri| !uri.starts_with("data:"))?;
        let start = source.text.find(uri.as_str()).filter(|_| binary.is_none());
        Some(UriRef {
            text: files::escape_invalid(&Vec::from_iter(percent_encoding::percent_decode_str(uri))).into_owned(),
            place: start.map_or(Place::whole(&source.path), |start| source.place(start..start + uri.len())),
        })
    };
    let buffer_files = drawn.buffers.iter().filter_map(|&buffer| mention(&root.buffers[buffer].uri)).collect();
    let image_files = root.images.iter().map(|image| mention(&image.uri)).collect();
    let document = Document::from_json_without_validation(root);
    Ok(ParsedGltf { document, drawn, has_animations, binary, buffer_files, image_files })
}

fn data_uri(uri: &str) -> Result<Vec<u8>, Diagnostic> {
    use base64::engine::general_purpose::STANDARD_NO_PAD;
    let data = uri.split_once(";base64,").map_or("?", |(_, data)| data.trim_end_matches('='));
    STANDARD_NO_PAD.decode(data).map_err(|_| damaged("embedded data is not base64"))
}

/// Stands for a mesh as some node shows it: the mesh, and the node too if that poses it.
fn mesh_key(node: &gltf::Node) -> (Option<usize>, Option<usize>) {
    let is_posed = node.skin().is_some() || node.weights().is_some();
    (node.mesh().map(|mesh| mesh.index()), is_posed.then_some(node.index()))
}

impl ParsedGltf {
    /// Given the content of `buffer_files`.
    pub fn build(&self, buffer_files: &[Vec<u8>]) -> Result<GltfModel, Diagnostic> {
        let data = self.data(buffer_files)?;
        let nodes = self.drawn.nodes.iter().filter_map(|&node| self.document.nodes().nth(node));
        let nodes: Vec<gltf::Node> = nodes.filter(|node| node.mesh().is_some()).collect();
        self.check_submesh_count(&nodes)?;
        let distinct: std::collections::BTreeMap<_, &gltf::Node> =
            nodes.iter().map(|node| (mesh_key(node), node)).collect();
        let read = |(key, node)| Ok((key, mesh::read(&data, node, &self.drawn.file_from_node)?));
        let meshes: Vec<Result<_, Diagnostic>> = distinct.into_par_iter().map(read).collect();
        let meshes: HashMap<_, _> = meshes.into_iter().collect::<Result<_, _>>()?;

        let mut materials: Vec<gltf::Material> = Vec::new();
        let mut parts: HashMap<Option<usize>, usize> = HashMap::default();
        let (mut submeshes, mut file_origin) = (Vec::new(), None);
        for node in &nodes {
            for file_from_instance in self.instances(node, &data)? {
                for (source, primitive) in &meshes[&mesh_key(node)] {
                    let part = *parts.entry(source.material().index()).or_insert_with(|| {
                        materials.push(source.material());
                        materials.len() - 1
                    });
                    // A skin places its vertices itself.
                    let matrix = if mesh::is_skinned(node, source) { DMat4::IDENTITY } else { file_from_instance };
                    let to = *file_origin.get_or_insert_with(|| origin::near(matrix.w_axis.truncate()));
                    let file_from_submesh = origin::rebased(&DAffine3::from_mat4(matrix), DVec3::ZERO, to);
                    submeshes.push(Submesh { primitive: primitive.clone(), part, file_from_submesh });
                }
            }
        }
        if submeshes.is_empty() {
            return Err(Diagnostic::error("it holds no meshes"));
        }
        let mut geometry =
            Geometry::new(submeshes, materials.iter().map(|material| material::name(material).into()).collect());
        if !geometry.bounds.size().is_finite() {
            return Err(damaged("a position is not finite"));
        }
        let has_targets = meshes.values().flatten().any(|(source, _)| source.morph_targets().len() > 0);
        geometry.is_rigged = has_targets || nodes.iter().any(|node| node.skin().is_some());
        geometry.origin = file_origin.unwrap_or_default();
        geometry.has_clips = self.has_animations;
        let mut reader = material::MaterialReader::new(self, &data);
        let pbr_materials = materials.iter().map(|material| reader.pbr_material(material)).collect();
        Ok(GltfModel { geometry: Arc::new(geometry), pbr_materials, warnings: reader.warnings })
    }

    fn data<'a>(&'a self, buffer_files: &'a [Vec<u8>]) -> Result<Data<'a>, Diagnostic> {
        let (listed, mut files) = (&self.document.as_json().buffers, buffer_files.iter());
        let mut buffers = vec![Cow::Borrowed(&[][..]); listed.len()];
        for &buffer in &self.drawn.buffers {
            buffers[buffer] = match &listed[buffer].uri {
                Some(uri) if uri.starts_with("data:") => data_uri(uri)?.into(),
                Some(_) => files.next().map_or(&[][..], Vec::as_slice).into(),
                None => self.binary.as_deref().unwrap_or_default().into(),
            };
        }
        Data::new(&self.document, buffers, &self.drawn.compressed_views)
    }

    fn instancing(&self, node: &gltf::Node) -> Result<Option<instancing::InstanceAttributes>, Diagnostic> {
        instancing::attributes(&self.document.as_json().nodes[node.index()])
    }

    fn check_submesh_count(&self, nodes: &[gltf::Node]) -> Result<(), Diagnostic> {
        let mut count = 0usize;
        for node in nodes {
            let instances = self.instancing(node)?.map_or(1, |attributes| attributes.count(&self.document));
            let primitives = node.mesh().map_or(0, |mesh| mesh.primitives().len());
            count = count.saturating_add(instances.saturating_mul(primitives.max(1)));
        }
        if count > MAX_SUBMESHES {
            let limit = MAX_SUBMESHES / 1_000_000;
            return Err(Diagnostic::error(format!(
                "it has {count} instances of meshes, and the limit is {limit} million"
            )));
        }
        Ok(())
    }

    /// Where a node shows its mesh, in the file's frame.
    fn instances(&self, node: &gltf::Node, data: &Data) -> Result<Vec<DMat4>, Diagnostic> {
        let file_from_node = self.drawn.file_from_node[node.index()].unwrap_or(DMat4::IDENTITY);
        let Some(attributes) = self.instancing(node)? else { return Ok(vec![file_from_node]) };
        Ok(attributes.matrices(&self.document, data)?.into_iter().map(|instance| file_from_node * instance).collect())
    }
}
