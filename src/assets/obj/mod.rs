//! Wavefront OBJ models, and the MTL files that hold their materials.

pub mod mtl;
mod normalise;
mod statements;

use std::io::{self, BufReader};

use foldhash::HashMap;
use glam::{Vec2, Vec3};

use super::material::UriRef;
use super::mesh_data::{ExtraAttributes, MeshData, Vertex};
use super::{Geometry, Progress, Topology, back_to_back, polygons};
use crate::diagnostic::Diagnostic;
use crate::files;
use crate::scene::Color;
use normalise::{Abort, FaceGroup, ObjMeta, normalise};

/// The smoothing group of vertices whose own normal is useless.
const MENDED: u32 = u32::MAX;

/// What an OBJ file says of its materials.
pub struct MtlRefs {
    /// The material of each part, if it has one.
    pub parts: Vec<Option<UriRef>>,
    pub libraries: Vec<UriRef>,
}

pub fn read(bytes: Vec<u8>, progress: &Progress) -> Result<(Geometry, MtlRefs), Diagnostic> {
    let text = files::decode_losslessly(&bytes);
    let (notes, models) = match parse(&text, false, progress) {
        Err(Abort::FoundColors) => parse(&text, true, progress),
        done => done,
    }
    .map_err(|stop| match stop {
        Abort::Bad(diagnostic) => diagnostic,
        Abort::FoundColors => unreachable!("colours were expected"),
    })?;
    drop(text);
    drop(bytes);
    if notes.runs.is_empty() {
        return Err(Diagnostic::error("it holds no vertices").help("models are read from OBJ, glTF and GLB files"));
    }
    let name = |part: &Option<UriRef>| part.as_ref().map_or("default", |mention| &mention.text).into();
    let mut geometry = Geometry::of_parts(assemble(&notes.runs, models), notes.parts.iter().map(name).collect());
    geometry.origin = notes.origin;
    Ok((geometry, MtlRefs { parts: notes.parts, libraries: notes.libraries }))
}

/// Runs the normaliser and `tobj` side by side, with a pipe between them.
fn parse(text: &str, colored: bool, progress: &Progress) -> Result<(ObjMeta, Vec<tobj::Model>), Abort> {
    let failed = |error: &dyn std::error::Error| Abort::Bad(Diagnostic::error(error.to_string()));
    let (reader, writer) = io::pipe().map_err(|error| failed(&error))?;
    std::thread::scope(|scope| {
        let notes = scope.spawn(move || normalise(text, colored, writer, progress));
        let options = tobj::LoadOptions { single_index: true, ..Default::default() };
        let mut reader = BufReader::with_capacity(1 << 16, reader);
        let loaded = tobj::load_obj_buf(&mut reader, &options, |_| Err(tobj::LoadError::OpenFileFailed));
        drop(reader);
        let notes = notes.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok((notes, loaded.map_err(|error| failed(&error))?.0))
    })
}

/// Gathers the runs into one mesh for each part and topology.
fn assemble(runs: &[FaceGroup], models: Vec<tobj::Model>) -> Vec<(usize, MeshData)> {
    // Some scanners write colours from 0 to 255.
    let in_bytes = models.iter().flat_map(|model| &model.mesh.vertex_color).any(|&part| part > 2.0);
    let mut numbers: HashMap<(usize, Topology), usize> = HashMap::default();
    let mut mesh_datas: Vec<(usize, MeshData, Vec<u32>)> = Vec::new();
    for (run, tobj::Model { mesh, .. }) in runs.iter().zip(models) {
        let number = *numbers.entry((run.part, run.topology)).or_insert_with(|| {
            mesh_datas.push((run.part, MeshData { topology: run.topology, ..MeshData::default() }, Vec::new()));
            mesh_datas.len() - 1
        });
        let (_, mesh_data, groups) = &mut mesh_datas[number];
        let first = mesh_data.vertices.len();
        let (normals, uvs) = (mesh.normals.as_chunks::<3>().0, mesh.texcoords.as_chunks::<2>().0);
        for (index, &position) in mesh.positions.as_chunks::<3>().0.iter().enumerate() {
            let normal = normals.get(index).map(|&normal| Vec3::from(normal).normalize_or_zero());
            let group = if normal == Some(Vec3::ZERO) { MENDED } else { run.smoothing };
            if group != 0 {
                groups.resize(mesh_data.vertices.len(), 0);
                groups.push(group);
            }
            let uv = uvs.get(index).map_or(Vec2::ZERO, |&[u, v]| Vec2::new(u, 1.0 - v));
            mesh_data.vertices.push(Vertex { position: position.into(), normal: normal.unwrap_or_default(), uv });
        }
        mesh_data.extras.extend(mesh.vertex_color.as_chunks::<3>().0.iter().map(|&color| match color {
            [normalise::NO_COLOR, ..] => ExtraAttributes::NONE,
            _ => {
                let color = Vec3::from(color) / if in_bytes { 255.0 } else { 1.0 };
                ExtraAttributes {
                    color: ExtraAttributes::pack_color(color.map(Color::decode).extend(1.0)),
                    ..ExtraAttributes::NONE
                }
            }
        }));
        add_faces(mesh_data, mesh, first as u32);
    }

    for (_, mesh_data, groups) in mesh_datas.iter_mut().filter(|(.., groups)| !groups.is_empty()) {
        groups.resize(mesh_data.vertices.len(), 0);
    }
    let doubled = back_to_back::find(&Vec::from_iter(mesh_datas.iter().map(|(_, mesh_data, _)| mesh_data)));
    let mut grouped: Vec<_> = mesh_datas.iter_mut().map(|(_, mesh_data, groups)| (mesh_data, &groups[..])).collect();
    polygons::smooth(&mut grouped, doubled.as_deref());
    back_to_back::separate(mesh_datas.into_iter().map(|(part, mesh_data, _)| (part, mesh_data)).collect(), doubled)
}

fn add_faces(mesh_data: &mut MeshData, mut mesh: tobj::Mesh, first_vertex: u32) {
    for index in &mut mesh.indices {
        *index += first_vertex;
    }
    if mesh_data.topology != Topology::Triangles {
        return mesh_data.indices.extend(mesh.indices);
    }
    // `tobj` lists no sizes if all faces are triangles.
    let mut sizes = mesh.face_arities.iter().map(|&size| size as usize);
    let mut rest = &mesh.indices[..];
    while let Some((corners, after)) = rest.split_at_checked(sizes.next().unwrap_or(3)) {
        mesh_data.add_polygon(corners);
        rest = after;
    }
}
