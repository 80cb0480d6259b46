//! Which items of a glTF are drawn. Only those are checked, and only their buffers are read.

use std::collections::{BTreeMap, BTreeSet};

use glam::DMat4;
use gltf::Semantic;
use gltf::json::validation::Checked;
use gltf::json::{Mesh, Node};

use super::json::Json;
use super::{damaged, draco, instancing, meshopt};
use crate::diagnostic::Diagnostic;

/// Extensions that give a texture another image, which is preferred to its own.
const IMAGE_EXTENSIONS: [&str; 2] = ["EXT_texture_webp", "KHR_texture_basisu"];

#[derive(Default)]
pub struct Drawn {
    /// The nodes of the scene, in the file's order.
    pub nodes: Vec<usize>,
    /// Known for those nodes and for their joints.
    pub file_from_node: Vec<Option<DMat4>>,
    pub buffers: BTreeSet<usize>,
    pub compressed_views: BTreeMap<usize, meshopt::CompressedView>,
    /// The image of each texture. A material draws without a texture that is flawed.
    pub texture_images: Vec<Result<Option<usize>, Diagnostic>>,
}

impl Drawn {
    pub fn of(json: &mut Json) -> Result<Self, Diagnostic> {
        drop_unread(json);
        let root = &json.root;
        let mut drawn = Self { nodes: scene_nodes(json)?, ..Self::default() };
        let (mut meshes, mut skins) = (BTreeSet::new(), BTreeSet::new());
        for index in drawn.nodes.clone() {
            let node = &root.nodes[index];
            let Some(mesh) = node.mesh else { continue };
            meshes.insert(mesh.value());
            skins.extend(node.skin.map(|skin| skin.value()));
            for accessor in instancing::attributes(node)?.iter().flat_map(instancing::InstanceAttributes::accessors) {
                drawn.add_accessor(json, accessor)?;
            }
        }
        for mesh in meshes {
            drawn.add_mesh(json, mesh)?;
        }
        let mut posed = drawn.nodes.clone();
        for skin in skins {
            let skin = json.valid("skins", &root.skins, skin)?;
            posed.extend(skin.joints.iter().map(|joint| joint.value()));
            if let Some(matrices) = skin.inverse_bind_matrices {
                drawn.add_accessor(json, matrices.value())?;
            }
        }
        drawn.file_from_node = node_matrices(json, &drawn.nodes, &posed)?;
        drawn.texture_images = (0..root.textures.len()).map(|texture| drawn.add_texture(json, texture)).collect();
        Ok(drawn)
    }

    fn add_mesh(&mut self, json: &Json, index: usize) -> Result<(), Diagnostic> {
        let Mesh { primitives, .. } = json.item("meshes", &json.root.meshes, index)?;
        for primitive in primitives {
            let targets = primitive.targets.iter().flatten().flat_map(|target| [target.positions, target.normals]);
            for accessor in primitive.attributes.values().copied().chain(primitive.indices).chain(targets.flatten()) {
                self.add_accessor(json, accessor.value())?;
            }
            if let Some(material) = primitive.material {
                json.valid("materials", &json.root.materials, material.value())?;
            }
            let extensions = primitive.extensions.as_ref().map(|extensions| &extensions.others);
            if let Some(extension) = draco::DracoExtension::of(extensions)? {
                self.add_view(json, extension.buffer_view)?;
            }
        }
        // Last, since the crate's check indexes by the accessors before it checks them.
        json.valid("meshes", &json.root.meshes, index).map(drop)
    }

    fn add_accessor(&mut self, json: &Json, index: usize) -> Result<(), Diagnostic> {
        let accessor = json.valid("accessors", &json.root.accessors, index)?;
        let sparse = accessor.sparse.iter().flat_map(|sparse| [sparse.indices.buffer_view, sparse.values.buffer_view]);
        sparse.chain(accessor.buffer_view).try_for_each(|view| self.add_view(json, view.value()))
    }

    fn add_view(&mut self, json: &Json, index: usize) -> Result<(), Diagnostic> {
        let view = json.valid("bufferViews", &json.root.buffer_views, index)?;
        let compressed = meshopt::CompressedView::of(view.extensions.as_ref().map(|extensions| &extensions.others))?;
        let buffer = compressed.as_ref().map_or(view.buffer.value(), |compressed| compressed.buffer);
        json.valid("buffers", &json.root.buffers, buffer)?;
        self.buffers.insert(buffer);
        self.compressed_views.extend(compressed.map(|compressed| (index, compressed)));
        Ok(())
    }

    fn add_texture(&mut self, json: &Json, index: usize) -> Result<Option<usize>, Diagnostic> {
        let texture = json.valid("textures", &json.root.textures, index)?;
        if let Some(sampler) = texture.sampler {
            json.valid("samplers", &json.root.samplers, sampler.value())?;
        }
        let of_extension = |name: &str| texture.extensions.as_ref()?.others.get(name)?.get("source")?.as_u64();
        // The crate gives a texture without a source the highest index there is.
        let own = Some(texture.source.value()).filter(|&image| image != u32::MAX as usize);
        let Some(image) = IMAGE_EXTENSIONS.into_iter().find_map(of_extension).map(|image| image as usize).or(own)
        else {
            return Ok(None);
        };
        if let Some(view) = json.valid("images", &json.root.images, image)?.buffer_view {
            self.add_view(json, view.value())?;
        }
        Ok(Some(image))
    }
}

/// Drops the fields that are never read, so that a flaw in one cannot refuse its item.
fn drop_unread(json: &mut Json) {
    for node in &mut json.root.nodes {
        node.camera = None;
    }
    for skin in &mut json.root.skins {
        skin.skeleton = None;
    }
    for mesh in &mut json.root.meshes {
        mesh.primitives.retain(|primitive| primitive.attributes.contains_key(&Checked::Valid(Semantic::Positions)));
        for primitive in &mut mesh.primitives {
            primitive
                .attributes
                .retain(|name, _| !matches!(name, Checked::Invalid | Checked::Valid(Semantic::Colors(1..))));
        }
    }
}

fn children(node: &Node) -> impl Iterator<Item = usize> {
    node.children.iter().flatten().map(|child| child.value())
}

/// Those of the default scene, or if that is empty, of the first that is not; or else all of them.
fn scene_nodes(json: &Json) -> Result<Vec<usize>, Diagnostic> {
    let nodes = &json.root.nodes;
    let mut open = Vec::from_iter(0..nodes.len());
    for scene in [json.default_scene].into_iter().chain(0..json.scenes.len()).filter(|&scene| scene < json.scenes.len())
    {
        let roots = &json.item("scenes", &json.scenes, scene)?.nodes;
        if !roots.is_empty() {
            open.clone_from(roots);
            break;
        }
    }
    let mut reached = BTreeSet::new();
    while let Some(node) = open.pop() {
        if reached.insert(node) {
            open.extend(children(json.valid("nodes", nodes, node)?));
        }
    }
    Ok(reached.into_iter().collect())
}

/// The matrices of the `wanted` nodes and their ancestors.
fn node_matrices(json: &Json, in_scene: &[usize], wanted: &[usize]) -> Result<Vec<Option<DMat4>>, Diagnostic> {
    let nodes = &json.root.nodes;
    let mut parents = vec![None; nodes.len()];
    for &parent in in_scene {
        for child in children(&nodes[parent]) {
            if parents[child].replace(parent).is_some() {
                return Err(damaged(format!("node {child} has two parents")));
            }
        }
    }
    // Joints may hang from nodes that are outside the scene.
    for (parent, node) in nodes.iter().enumerate() {
        for child in children(node).filter(|&child| child < nodes.len()) {
            parents[child].get_or_insert(parent);
        }
    }
    let mut matrices: Vec<Option<DMat4>> = vec![None; nodes.len()];
    for &node in wanted {
        let upward = std::iter::successors(Some(node), |&node| parents[node]);
        let unknown: Vec<usize> = upward.take_while(|&node| matrices[node].is_none()).take(nodes.len() + 1).collect();
        if unknown.len() > nodes.len() {
            return Err(damaged("its nodes form a cycle"));
        }
        for &node in unknown.iter().rev() {
            json.item("nodes", nodes, node)?;
            let above = parents[node].and_then(|parent| matrices[parent]).unwrap_or(DMat4::IDENTITY);
            matrices[node] = Some(above * json.parent_from_node[node]);
        }
    }
    Ok(matrices)
}
