//! Faces that are doubled back to back, as SketchUp writes a sheet with a material on each side.
//!
//! Each of such a pair is drawn from its front alone, or the two would fight.

use foldhash::{HashMap, HashSet};
use glam::Vec3;
use rayon::slice::ParallelSliceMut;

use super::mesh_data::{CONTINUES_POLYGON, MeshData, Vertex};

/// A number that changes sign with a triangle's winding. Summed over triangles, the sides that they share cancel.
pub fn winding_hash(corners: [Vec3; 3]) -> u64 {
    use std::hash::BuildHasher;
    let hasher = foldhash::quality::FixedState::default();
    // Adding zero turns -0.0 into 0.0, whose bits differ.
    let [a, b, c] = corners.map(|point| hasher.hash_one((point + 0.0).to_array().map(f32::to_bits)));
    let side = |a: u64, b: u64| a.wrapping_mul(b.rotate_left(29)).wrapping_sub(b.wrapping_mul(a.rotate_left(29)));
    side(a, b).wrapping_add(side(b, c)).wrapping_add(side(c, a))
}

/// Gives the hash of each polygon, however it was split, and its number of triangles.
fn each_polygon(mesh_data: &MeshData, mut visit: impl FnMut(u64, usize)) {
    let (mut hash, mut count) = (0u64, 0);
    for (index, triangle) in mesh_data.triangles().iter().enumerate() {
        hash = hash.wrapping_add(winding_hash(triangle.map(|index| mesh_data.position(index))));
        count += 1;
        if mesh_data.outline.get(index + 1).is_none_or(|next| next & CONTINUES_POLYGON == 0) {
            visit(std::mem::take(&mut hash), std::mem::take(&mut count));
        }
    }
}

/// For each triangle of each mesh, whether any of them has its polygon reversed. None if no face is doubled.
pub fn find(mesh_datas: &[&MeshData]) -> Option<Vec<Vec<bool>>> {
    // A polygon and its reverse differ only in the lowest bit of this, so that sorting brings them together.
    let key = |hash: u64| (hash as i64).unsigned_abs() << 1 | hash >> 63;
    let mut keys = Vec::new();
    for mesh_data in mesh_datas {
        each_polygon(mesh_data, |hash, _| keys.push(key(hash)));
    }
    keys.par_sort_unstable();
    let pairs: HashSet<u64> = keys.windows(2).filter(|pair| pair[0] ^ pair[1] == 1).map(|pair| pair[0] >> 1).collect();
    if pairs.is_empty() {
        return None;
    }
    let of_mesh_data = |mesh_data: &&MeshData| {
        let mut is_doubled = Vec::new();
        each_polygon(mesh_data, |hash, count| {
            is_doubled.extend(std::iter::repeat_n(pairs.contains(&(key(hash) >> 1)), count))
        });
        is_doubled
    };
    Some(mesh_datas.iter().map(of_mesh_data).collect())
}

/// Moves the faces that [`find`] has found into meshes of their own, each with the tag of the one that it came from.
pub fn separate<T: Clone>(mesh_datas: Vec<(T, MeshData)>, doubled: Option<Vec<Vec<bool>>>) -> Vec<(T, MeshData)> {
    let Some(doubled) = doubled else { return mesh_datas };
    let mut separated = Vec::new();
    for ((tag, mesh_data), is_doubled) in mesh_datas.into_iter().zip(doubled) {
        if !is_doubled.contains(&true) {
            separated.push((tag, mesh_data));
            continue;
        }
        if is_doubled.contains(&false) {
            separated.push((tag.clone(), select(&mesh_data, &is_doubled, false)));
        }
        separated.push((tag, select(&mesh_data, &is_doubled, true)));
    }
    separated
}

/// The doubled triangles of a mesh, or the others.
fn select(mesh_data: &MeshData, is_doubled: &[bool], is_back_to_back: bool) -> MeshData {
    let mut selected = MeshData { is_back_to_back, ..MeshData::default() };
    let mut numbers: HashMap<(u32, bool), u32> = HashMap::default();
    for (number, triangle) in mesh_data.triangles().iter().enumerate() {
        if is_doubled[number] != is_back_to_back {
            continue;
        }
        selected.outline.extend(mesh_data.outline.get(number));
        let face = mesh_data.polygon_normal(triangle);
        for &index in triangle {
            // The two of a pair may share a vertex, whose normal can suit only one of them.
            let vertex = mesh_data.vertices[index as usize];
            let is_reversed = is_back_to_back && vertex.normal.dot(face) < 0.0;
            selected.indices.push(*numbers.entry((index, is_reversed)).or_insert_with(|| {
                selected
                    .vertices
                    .push(Vertex { normal: if is_reversed { -vertex.normal } else { vertex.normal }, ..vertex });
                selected.extras.extend(mesh_data.extras.get(index as usize));
                selected.vertices.len() as u32 - 1
            }));
        }
    }
    selected
}
