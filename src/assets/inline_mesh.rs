//! Meshes that are written in a scene. Their faces are flat, and an image covers a square metre of them.

use foldhash::{HashMap, HashSet};
use glam::{Vec2, Vec3};

use super::mesh_data::{MeshData, Topology, Vertex, weld};
use super::{Geometry, back_to_back};
use crate::scene::Mesh;

/// The cosine of the sharpest bend, 40°, at which two faces still count as one surface.
const GENTLE_BEND: f32 = 0.766;
/// A surface is curved if its faces point this many ways. A shallow roof or a ramp has fewer.
const CURVED: usize = 6;
/// The cosine of the steepest slope, about 73°, that a curved surface is still projected onto from one side.
const STEEPEST: f32 = 0.3;

pub fn build(mesh: &Mesh) -> Geometry {
    let vertices = mesh.vertices.iter().map(|&position| Vertex { position, ..Vertex::default() }).collect();
    let (topology, indices) = match mesh.faces.is_empty() && mesh.edges.is_empty() {
        true => (Topology::Points, (0..mesh.vertices.len() as u32).collect()),
        false => (Topology::Lines, mesh.edges.concat()),
    };
    let points = MeshData { topology, vertices, indices, ..MeshData::default() };
    let normals: Vec<Vec3> = mesh.faces.iter().map(|face| points.polygon_normal(face).normalize_or_zero()).collect();
    let mut faces = MeshData::default();
    for ((face, &normal), from) in mesh.faces.iter().zip(&normals).zip(projections(mesh, &normals)) {
        let right = Vec3::Z.cross(from).normalize_or(Vec3::X);
        let first = faces.vertices.len() as u32;
        for &index in face {
            let position = points.position(index);
            let uv = Vec2::new(position.dot(right), position.dot(right.cross(from)));
            faces.vertices.push(Vertex { position, normal, uv });
        }
        faces.add_polygon(&Vec::from_iter(first..faces.vertices.len() as u32));
    }
    let doubled = back_to_back::find(&[&faces, &points]);
    Geometry::of_parts(back_to_back::separate(vec![(0, faces), (0, points)], doubled), vec!["default".into()])
}

/// The side from which an image is projected onto each face: its normal, unless the face is part of a
/// curved surface. There each face would get another piece of the image, so they share an axis.
fn projections(mesh: &Mesh, normals: &[Vec3]) -> Vec<Vec3> {
    let nearest_axis = |way: Vec3| {
        let axis = way.abs().max_position();
        Vec3::AXES[axis] * way[axis].signum()
    };
    let mut projections = normals.to_vec();
    for pbr_material in pbr_materials(mesh, normals) {
        let ways: HashSet<_> = pbr_material.iter().map(|&face| (normals[face] * 50.0).round().as_ivec3()).collect();
        if ways.len() < CURVED {
            continue;
        }
        let shared = nearest_axis(pbr_material.iter().map(|&face| normals[face]).sum());
        let suits_all = pbr_material.iter().all(|&face| normals[face].dot(shared) > STEEPEST);
        for face in pbr_material {
            projections[face] = if suits_all { shared } else { nearest_axis(normals[face]) };
        }
    }
    projections
}

/// The faces, in groups that meet along gently bent edges.
fn pbr_materials(mesh: &Mesh, normals: &[Vec3]) -> Vec<Vec<usize>> {
    // Scripts often give each face vertices of its own.
    let (_, welded) = weld(&Vec::from_iter(mesh.vertices.iter().map(|&position| position + 0.0)));
    let mut first_on_edge: HashMap<[u32; 2], usize> = HashMap::default();
    let mut neighbours = vec![smallvec::SmallVec::<[usize; 4]>::new(); mesh.faces.len()];
    for (face, corners) in mesh.faces.iter().enumerate() {
        for side in 0..corners.len() {
            let [a, b] = [side, (side + 1) % corners.len()].map(|corner| welded[corners[corner] as usize]);
            let other = *first_on_edge.entry([a.min(b), a.max(b)]).or_insert(face);
            if other != face && normals[other].dot(normals[face]) > GENTLE_BEND {
                neighbours[face].push(other);
                neighbours[other].push(face);
            }
        }
    }
    let (mut pbr_materials, mut is_taken) = (Vec::new(), vec![false; mesh.faces.len()]);
    for first in 0..mesh.faces.len() {
        let (mut pbr_material, mut open) = (Vec::new(), vec![first]);
        while let Some(face) = open.pop() {
            if !std::mem::replace(&mut is_taken[face], true) {
                pbr_material.push(face);
                open.extend(&neighbours[face]);
            }
        }
        if !pbr_material.is_empty() {
            pbr_materials.push(pbr_material);
        }
    }
    pbr_materials
}
