//! A world as it is at time 0, as one GLB file.

use std::f32::consts::PI;
use std::fmt::Write;

use foldhash::HashMap;
use glam::{Affine3A, DVec3, Mat3, Quat, Vec3, Vec3Swizzles};
use serde_json::{Value, json};
use slotmap::SecondaryMap;

use super::glb_builder::{GlbBuilder, strip_nulls};
use super::materials::Materials;
use super::meshes::Meshes;
use crate::assets::{Renderable, Submesh};
use crate::diagnostic::Diagnostic;
use crate::memory;
use crate::scene::node::EntityData;
use crate::scene::{Camera, Color, Draw, Light, Sun};
use crate::world::{EntityId, Lens, RenderableId, World};

/// glTF has Y up. Each node is turned on its own, so that none need stand above them all.
const GLTF_FROM_WORLD: Mat3 = Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y);

/// glTF has no depth bias, so a flat thing is raised by this many metres off what it lies on.
const DECAL_LIFT: f64 = 5e-4;

/// Its text, with room for that to grow and to be copied into the file.
const BYTES_A_NODE: usize = 400;

/// A mesh, and the pose of a node for it unless it goes on its entity's own.
type Placed = (usize, Option<Value>);

/// A renderable, an entity's colour, and whether it is a wireframe.
type Appearance = (RenderableId, Option<[u32; 4]>, bool);

struct GlbWriter<'a> {
    world: &'a World,
    store: GlbBuilder,
    meshes: Meshes,
    materials: Materials,
    drawn: HashMap<Appearance, Vec<Placed>>,
    lights: Vec<Value>,
    /// How many nodes are entities. They come first.
    entities: usize,
    /// The nodes that follow them.
    nodes: Vec<Value>,
}

/// The file's bytes, and what is left out of it.
pub fn to_glb(world: &World) -> Result<(Vec<u8>, Vec<&'static str>), Diagnostic> {
    let (store, meshes, materials, drawn, lights) = Default::default();
    let shown: Vec<EntityId> = world.ids().iter().copied().filter(|&id| world.is_shown(id)).collect();
    let mut writer =
        GlbWriter { world, store, meshes, materials, drawn, lights, entities: shown.len(), nodes: Vec::new() };
    let numbers: SecondaryMap<EntityId, usize> = shown.iter().enumerate().map(|(number, &id)| (id, number)).collect();
    memory::check(shown.len() * BYTES_A_NODE, || format!("a GLB of {} entities", shown.len()))?;
    // These are many, and take a tenth of the room as text.
    let mut nodes = String::new();
    let mut roots = Vec::new();
    for (id, data) in shown.iter().filter_map(|&id| Some((id, world.entity(id)?))) {
        let mut children: Vec<usize> =
            world.children(id).iter().filter_map(|&child| numbers.get(child).copied()).collect();
        children.sort_unstable();
        let node = writer.node(id, data, children);
        write!(nodes, "{node},").map_err(|error| failed(&error))?;
        roots.extend(world.parent(id).is_none().then_some(numbers[id]));
    }
    let settings = &world.settings;
    let named = settings.cameras.iter().map(|(name, camera)| (name.as_str(), camera));
    roots.extend(
        [("camera", &settings.camera)].into_iter().chain(named).map(|(name, camera)| writer.camera(name, camera)),
    );
    if !world.lights().any(|(_, light, _)| matches!(light, Light::Sun(_))) {
        roots.extend(writer.light(Light::Sun(Sun::fallback())));
    }
    let losses = [
        (shown.len() < world.len(), "hidden entities"),
        (settings.background.is_some() || settings.environment.is_some(), "the background and environment"),
        (settings.render != Default::default(), "the `render` settings"),
        (!settings.flights.is_empty(), "movement in time"),
    ];
    writer.store.left_out.extend(losses.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, what)| what));
    writer.finish(nodes, roots)
}

fn failed(cause: &dyn std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot make a GLB of this scene: {cause}"))
}

fn y_up(point: DVec3) -> DVec3 {
    GLTF_FROM_WORLD.as_dmat3() * point
}

fn pose(scale: Vec3, rotation: Quat, translation: DVec3) -> Value {
    json!({"scale": scale, "rotation": rotation.normalize(), "translation": translation})
}

impl GlbWriter<'_> {
    /// Returns its number.
    fn add_node(&mut self, node: Value) -> usize {
        self.nodes.push(strip_nulls(node));
        self.entities + self.nodes.len() - 1
    }
    fn node(&mut self, id: EntityId, data: &EntityData, mut children: Vec<usize>) -> Value {
        let EntityData { components, props, animation, .. } = data;
        let rotation = props.orientation.rotation();
        let rotation = Quat::from_vec4((GLTF_FROM_WORLD * rotation.xyz()).extend(rotation.w));
        let position = props.position + DVec3::Z * DECAL_LIFT * f64::from(data.decal_layer);
        let mut node = pose(props.scale.xzy(), rotation, y_up(position));
        node["name"] = json!(self.world.label(id));
        let renderable = self.world.renderable_id(id).zip(self.world.renderable(id));
        for (mesh, pose) in
            renderable.map_or(Vec::new(), |(renderable_id, renderable)| self.draw(renderable_id, renderable, data))
        {
            match pose {
                Some(mut submesh) => {
                    submesh["mesh"] = json!(mesh);
                    children.push(self.add_node(submesh));
                }
                None => node["mesh"] = json!(mesh),
            }
        }
        children.extend(data.light_at(0.0).and_then(|light| self.light(light)));
        node["children"] = json!(Some(children).filter(|children| !children.is_empty()));
        let losses = [
            (
                components.spin.is_some()
                    || animation.is_some()
                    || renderable.is_some_and(|(_, renderable)| renderable.shape.animation.is_some()),
                "movement in time",
            ),
            (components.cold().body.is_some() || components.cold().collider.is_some(), "bodies and colliders"),
            (
                renderable.is_some_and(|(_, renderable)| renderable.shape.geometry.has_clips),
                "the animation clips of models",
            ),
            (
                renderable.is_some_and(|(_, renderable)| renderable.shape.geometry.is_rigged),
                "the skins and morph targets of models",
            ),
            (components.draw == Draw::Both, "the edges of `draw: Both`"),
        ];
        self.store.left_out.extend(losses.into_iter().filter(|(is_lost, _)| *is_lost).map(|(_, what)| what));
        strip_nulls(node)
    }

    fn draw(&mut self, renderable_id: RenderableId, renderable: &Renderable, data: &EntityData) -> Vec<Placed> {
        let (color, only_edges) = (data.props.color, data.components.draw == Draw::Wireframe);
        let key = (renderable_id, color.map(|color| color.0.map(f32::to_bits)), only_edges);
        if let Some(known) = self.drawn.get(&key) {
            return known.clone();
        }
        let geometry = &renderable.shape.geometry;
        let groups: Vec<&[Submesh]> =
            geometry.submeshes.chunk_by(|a, b| a.file_from_submesh == b.file_from_submesh).collect();
        let (mut placed, mut numbers) = (Vec::new(), HashMap::default());
        for submeshes in &groups {
            // A model's own instances keep nodes of their own. Any other matrix goes into the vertices.
            let matrix = Affine3A::from_mat3(GLTF_FROM_WORLD)
                * renderable.shape.model_from_file
                * submeshes[0].file_from_submesh;
            let (scale, rotation, translation) = matrix.to_scale_rotation_translation();
            let rebuilt = Affine3A::from_scale_rotation_translation(scale, rotation.normalize(), translation);
            let is_posed = groups.len() > 1 && rebuilt.abs_diff_eq(matrix, 1e-5 * scale.abs().max_element());
            let primitive = |submesh: &Submesh| {
                let baked = if is_posed { &Affine3A::IDENTITY } else { &matrix };
                let (mut primitive, material_slot) = (
                    self.meshes.primitive(&mut self.store, renderable.primitive(submesh), baked, only_edges)?,
                    &renderable.material_slots[submesh.part],
                );
                let name = &geometry.parts[submesh.part];
                primitive["material"] = json!(self.materials.add(
                    &mut self.store,
                    name,
                    &material_slot.pbr_material,
                    material_slot.color(color),
                    renderable.is_two_sided(submesh)
                ));
                Some(primitive)
            };
            let primitives: Vec<Value> = submeshes.iter().filter_map(primitive).collect();
            if !primitives.is_empty() {
                let mesh = json!({"name": data.components.model.as_deref().map(crate::scene::short_name), "primitives": primitives});
                let number = *numbers.entry(mesh.to_string()).or_insert_with(|| self.store.add("meshes", mesh));
                let offset = y_up(renderable.shape.offset);
                let own_pose = match is_posed {
                    true => pose(scale, rotation, translation.as_dvec3() + offset),
                    false => json!({"translation": (offset != DVec3::ZERO).then_some(offset)}),
                };
                placed.push((number, (groups.len() > 1 || offset != DVec3::ZERO).then_some(own_pose)));
            }
        }
        self.drawn.entry(key).or_insert(placed).clone()
    }

    /// A node for a light, which shines along its -Z.
    fn light(&mut self, light: Light) -> Option<usize> {
        let (kind, color, intensity, range, direction): (_, Color, _, _, _) = match light {
            Light::Sun(sun) => ("directional", sun.color, sun.intensity, None, sun.direction),
            Light::Point(point) => ("point", point.color, point.intensity, point.range, Vec3::Y),
            Light::Spot(spot) => ("spot", spot.color, spot.intensity, spot.range, spot.direction),
            Light::Ambient(_) => {
                self.store.left_out.insert("ambient light");
                return None;
            }
        };
        let half = if let Light::Spot(spot) = light { Some(spot.angle.min(179.99).to_radians() / 2.0) } else { None };
        let cone = half.map(|half| json!({"innerConeAngle": 0.8 * half, "outerConeAngle": half}));
        // A white matt surface under π lux has a luminance of 1.
        self.lights.push(strip_nulls(json!({"type": kind, "color": color.linear().truncate(), "intensity": intensity * PI, "range": range, "spot": cone})));
        let rotation = Quat::from_rotation_arc(Vec3::NEG_Z, (GLTF_FROM_WORLD * direction).normalize_or(Vec3::NEG_Y));
        let mut node = json!({"name": format!("{kind} light"), "rotation": rotation.normalize()});
        self.store.extend(&mut node, "KHR_lights_punctual", json!({"light": self.lights.len() - 1}));
        Some(self.add_node(node))
    }

    fn camera(&mut self, name: &str, camera: &Camera) -> usize {
        let size = self.world.settings.window.size;
        let (view, aspect) = (self.world.view(camera, size), size[0] as f32 / size[1] as f32);
        let far = self.world.extent().bounds.nonempty().map_or(0.0, |bounds| bounds.reach(view.position)) * 2.0
            + view.distance;
        let lens = match view.lens {
            Lens::Perspective(slope) => {
                json!({"name": name, "type": "perspective", "perspective": {"yfov": 2.0 * slope.atan(), "aspectRatio": aspect, "znear": view.distance / 200.0}})
            }
            Lens::Ortho(half) => {
                json!({"name": name, "type": "orthographic", "orthographic": {"xmag": half * aspect, "ymag": half, "znear": 0, "zfar": far}})
            }
        };
        let mut node = pose(
            Vec3::ONE,
            Quat::from_mat3(&(GLTF_FROM_WORLD * view.world_from_view())),
            y_up(view.position.as_dvec3() + self.world.origin()),
        );
        (node["name"], node["camera"]) = (json!(name), json!(self.store.add("cameras", lens)));
        self.add_node(node)
    }

    /// `nodes` is the JSON of the entities, with a comma after each.
    fn finish(self, mut nodes: String, roots: Vec<usize>) -> Result<(Vec<u8>, Vec<&'static str>), Diagnostic> {
        let Self { mut store, materials, lights, .. } = self;
        nodes += &Vec::from_iter(self.nodes.iter().map(Value::to_string)).join(",");
        materials.finish(&mut store).map_err(|error| failed(&error))?;
        let mut root = json!({"asset": {"version": "2.0", "generator": concat!("Diorama ", env!("CARGO_PKG_VERSION"))}, "scene": 0, "scenes": [{"nodes": roots}]});
        if !lights.is_empty() {
            store.extend(&mut root, "KHR_lights_punctual", json!({"lights": lights}));
        }
        let GlbBuilder { lists, bytes, extensions, left_out } = store;
        root["extensionsUsed"] = json!(Some(extensions).filter(|used| !used.is_empty()));
        root["buffers"] = json!((!bytes.is_empty()).then(|| [json!({"byteLength": bytes.len()})]));
        for (name, list) in lists {
            root[name] = Value::Array(list);
        }
        // The list goes in before the first of the root's own fields.
        nodes.insert_str(0, r#"{"nodes":["#);
        let json = (nodes + "]," + &strip_nulls(root).to_string()[1..]).into_bytes();
        u32::try_from(json.len() + bytes.len() + 64)
            .map_err(|_| failed(&"it would be over 4 GiB, which is the format's limit"))?;
        let header = gltf::binary::Header { magic: *b"glTF", version: 2, length: 0 };
        let file = gltf::Glb { header, json: json.into(), bin: (!bytes.is_empty()).then(|| bytes.into()) };
        Ok((file.to_vec().map_err(|error| failed(&error))?, left_out.into_iter().collect()))
    }
}
