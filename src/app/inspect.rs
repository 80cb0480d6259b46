//! `inspect`: the resolved scene, as a tree or as JSON.

use std::io::{self, Write};
use std::sync::Arc;

use foldhash::HashMap;
use glam::{DMat4, DVec3, Vec3};
use serde::Serialize;
use slotmap::SecondaryMap;

use super::{cli, commands, terminal};
use crate::diagnostic::{Error, counted, printable, rounded};
use crate::runner::{Scene, Snapshot};
use crate::scene::{Body, Collider, Draw, Light, Name, Spin};
use crate::world::EntityId;

#[derive(Serialize)]
struct Report<'a> {
    time: f64,
    entities: Vec<EntityRow<'a>>,
    models: Vec<ModelRow<'a>>,
    textures: Vec<TextureRow>,
    cameras: Vec<&'a Name>,
    contacts: Vec<[String; 2]>,
}

#[derive(Serialize)]
struct EntityRow<'a> {
    path: String,
    file: Arc<str>,
    line: usize,
    position: [Coordinate; 3],
    matrix: [Coordinate; 16],
    bounds: Option<BoundsRow>,
    model: Option<&'a Name>,
    visible: bool,
    draw: Draw,
    #[serde(skip_serializing_if = "Option::is_none")]
    spin: Option<Spin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    light: Option<Light>,
    #[serde(skip_serializing_if = "Option::is_none")]
    collider: Option<Collider>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<Body>,
}

#[derive(Serialize)]
struct BoundsRow {
    min: [Coordinate; 3],
    max: [Coordinate; 3],
}

/// It is written with the digits that mean something: those of single precision, or for a map coordinate, more.
#[derive(Clone, Copy)]
struct Coordinate(f64);

impl Serialize for Coordinate {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.abs() < crate::origin::FAR {
            serializer.serialize_f32(self.0 as f32)
        } else {
            serializer.serialize_f64((self.0 * 1e4).round() / 1e4)
        }
    }
}

fn point(numbers: [Coordinate; 3]) -> DVec3 {
    numbers.map(|number| number.0).into()
}

#[derive(Serialize)]
struct ModelRow<'a> {
    source: &'a str,
    triangles: usize,
    parts: usize,
    part_names: &'a [Name],
    area: f64,
    users: usize,
}

#[derive(Serialize)]
struct TextureRow {
    source: String,
    size: [u32; 2],
}

pub fn inspect(arguments: &cli::InspectArgs) -> Result<(), Error> {
    let mut scene = commands::load(&arguments.scene, &arguments.vars)?;
    scene.set_time(arguments.time)?;
    let contacts = scene.contacts();
    let mut report = Report::of(&scene);
    report.contacts =
        contacts.iter().map(|contact| contact.entities.map(|id| scene.path(id).unwrap_or_default())).collect();
    if arguments.json { terminal::print_json(&report) } else { terminal::print(|out| report.write_tree(out)) }
}

impl<'a> Report<'a> {
    fn of(scene: &'a Scene) -> Self {
        let (world, places) = (&scene.world, places(&scene.snapshot));
        let (mut entities, mut models, mut model_rows) = (Vec::new(), Vec::new(), HashMap::default());
        for id in depth_first(scene) {
            let (Some(entity), Some(matrix)) = (world.entity(id), world.precise_matrix(id)) else { continue };
            if let Some(shape) = world.renderable(id).map(|renderable| &renderable.shape) {
                let row = *model_rows.entry(Arc::as_ptr(&shape.geometry)).or_insert_with(|| {
                    let (source, names) = (&*shape.source, &shape.geometry.parts);
                    let (triangles, area) = (shape.geometry.triangle_count(), shape.geometry.area());
                    models.push(ModelRow { source, triangles, parts: names.len(), part_names: names, area, users: 0 });
                    models.len() - 1
                });
                models[row].users += 1;
            }
            let ((file, line), components) = (places[id].clone(), &entity.components);
            let corner = |corner: Vec3| (corner.as_dvec3() + world.origin()).to_array().map(Coordinate);
            entities.push(EntityRow {
                path: world.path(id).unwrap_or_default(),
                file,
                line,
                position: matrix.translation.to_array().map(Coordinate),
                matrix: DMat4::from(matrix).to_cols_array().map(Coordinate),
                bounds: world.bounds(id).map(|bounds| BoundsRow { min: corner(bounds.min), max: corner(bounds.max) }),
                model: components.model.as_ref(),
                visible: world.is_shown(id),
                draw: components.draw,
                spin: components.spin,
                light: entity.light_at(scene.time()),
                collider: components.cold().collider,
                body: world.body(id),
            });
        }
        let textures = scene
            .snapshot
            .images
            .iter()
            .map(|image| TextureRow { source: image.source.clone(), size: image.size })
            .collect();
        Self {
            time: scene.time(),
            entities,
            models,
            textures,
            cameras: scene.settings().cameras.keys().collect(),
            contacts: Vec::new(),
        }
    }

    fn write_tree(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut section = |title: &str, rows: &mut dyn Iterator<Item = String>| {
            rows.enumerate().try_for_each(|(number, row)| {
                if number == 0 {
                    writeln!(out, "{title}")?;
                }
                writeln!(out, "  {}", printable(&row))
            })
        };
        section("entities", &mut self.entities.iter().map(|row| row.describe(&self.entities[0].file)))?;
        section(
            "models",
            &mut self.models.iter().map(|model| {
                let (triangles, users) = (counted(model.triangles, "triangle"), counted(model.users, "user"));
                format!("{}  {triangles}, {users}, parts: {}", model.source, model.part_names.join(", "))
            }),
        )?;
        section(
            "textures",
            &mut self
                .textures
                .iter()
                .map(|TextureRow { source, size: [width, height] }| format!("{source}  {width} × {height}")),
        )?;
        section("cameras", &mut self.cameras.iter().map(|name| name.to_string()))?;
        section("contacts", &mut self.contacts.iter().map(|[a, b]| format!("{a} and {b}")))
    }
}

/// The file and line at which each entity begins.
fn places(snapshot: &Snapshot) -> SecondaryMap<EntityId, (Arc<str>, usize)> {
    let Some(source_map) = snapshot.source_map() else { return SecondaryMap::new() };
    let (files, nodes) = (&source_map.project.files, &snapshot.expansion.nodes);
    let names: Vec<Arc<str>> = files.iter().map(|file| file.path.to_string_lossy().into()).collect();
    let mut known = HashMap::default();
    let mut place = |node: usize| {
        let (file, span) =
            known.entry(nodes[node].data.template_id()).or_insert_with(|| source_map.span(nodes, node, &[]));
        (names[*file].clone(), files[*file].document.source.line(span.start))
    };
    snapshot.ids.iter().enumerate().map(|(node, &id)| (id, place(node))).collect()
}

/// Each entity before its children, and siblings in the order of the text.
fn depth_first(scene: &Scene) -> Vec<EntityId> {
    let mut children: HashMap<_, Vec<_>> = HashMap::default();
    for &id in scene.entities().iter().rev() {
        children.entry(scene.parent(id)).or_default().push(id);
    }
    let (mut open, mut order) = (children.remove(&None).unwrap_or_default(), Vec::new());
    while let Some(id) = open.pop() {
        order.push(id);
        open.extend(children.remove(&Some(id)).unwrap_or_default());
    }
    order
}

impl EntityRow<'_> {
    fn describe(&self, scene: &str) -> String {
        // A variant's name, without its fields.
        let kind =
            |value: &dyn std::fmt::Debug| format!("{value:?}").split(['(', ' ']).next().unwrap_or_default().to_owned();
        let size = self.bounds.as_ref().map(|bounds| rounded(point(bounds.max) - point(bounds.min)).join(" × ") + " m");
        let facts = [
            Some(format!("at ({})", rounded(point(self.position)).join(", "))),
            self.model.map(|model| format!("model {model}")),
            size,
            (self.draw != Draw::Solid).then(|| format!("draw {:?}", self.draw)),
            self.spin.map(|_| "spins".to_owned()),
            self.light.map(|light| format!("light {}", kind(&light))),
            self.collider.map(|collider| format!("collider {}", kind(&collider))),
            self.body.map(|body| format!("body of {} kg", body.mass)),
            (!self.visible).then(|| "hidden".to_owned()),
            Some(if *self.file == *scene {
                format!("line {}", self.line)
            } else {
                format!("{}:{}", self.file, self.line)
            }),
        ];
        let (indent, name) =
            ("  ".repeat(self.path.matches('/').count()), self.path.rsplit('/').next().unwrap_or_default());
        format!("{indent}{name}  {}", facts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}
