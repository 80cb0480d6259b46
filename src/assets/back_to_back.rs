//! Faces that are doubled back to back, as SketchUp writes a sheet with a material on each side.
//!
//! Each of such a pair is drawn from its front alone, or the two would fight.

use foldhash::{HashMap, HashSet};
use glam::Vec3;
use rayon::slice::ParallelSliceMut;

use super::primitive::{CONTINUES_POLYGON, MeshData, Vertex};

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
fn each_polygon(draft: &MeshData, mut visit: impl FnMut(u64, usize)) {
    let (mut hash, mut count) = (0u64, 0);
    for (index, triangle) in draft.triangles().iter().enumerate() {
        hash = hash.wrapping_add(winding_hash(triangle.map(|index| draft.position(index))));
        count += 1;
        if draft.outline.get(index + 1).is_none_or(|next| next & CONTINUES_POLYGON == 0) {
            visit(std::mem::take(&mut hash), std::mem::take(&mut count));
        }
    }
}

/// For each triangle of each draft, whether any of them has its polygon reversed. None if no face is doubled.
pub fn find(drafts: &[&MeshData]) -> Option<Vec<Vec<bool>>> {
    // A polygon and its reverse differ only in the lowest bit of this, so that sorting brings them together.
    let key = |hash: u64| (hash as i64).unsigned_abs() << 1 | hash >> 63;
    let mut keys = Vec::new();
    for draft in drafts {
        each_polygon(draft, |hash, _| keys.push(key(hash)));
    }
    keys.par_sort_unstable();
    let pairs: HashSet<u64> = keys.windows(2).filter(|pair| pair[0] ^ pair[1] == 1).map(|pair| pair[0] >> 1).collect();
    if pairs.is_empty() {
        return None;
    }
    let of_draft = |draft: &&MeshData| {
        let mut is_doubled = Vec::new();
        each_polygon(draft, |hash, count| {
            is_doubled.extend(std::iter::repeat_n(pairs.contains(&(key(hash) >> 1)), count))
        });
        is_doubled
    };
    Some(drafts.iter().map(of_draft).collect())
}

/// Moves the faces that [`find`] has found into drafts of their own, each with the tag of the one that it came from.
pub fn separate<T: Clone>(drafts: Vec<(T, MeshData)>, doubled: Option<Vec<Vec<bool>>>) -> Vec<(T, MeshData)> {
    let Some(doubled) = doubled else { return drafts };
    let mut separated = Vec::new();
    for ((tag, draft), is_doubled) in drafts.into_iter().zip(doubled) {
        if !is_doubled.contains(&true) {
            separated.push((tag, draft));
            continue;
        }
        if is_doubled.contains(&false) {
            separated.push((tag.clone(), select(&draft, &is_doubled, false)));
        }
        separated.push((tag, select(&draft, &is_doubled, true)));
    }
    separated
}

/// The doubled triangles of a draft, or the others.
fn select(draft: &MeshData, is_doubled: &[bool], is_back_to_back: bool) -> MeshData {
    let mut selected = MeshData { is_back_to_back, ..MeshData::default() };
    let mut numbers: HashMap<(u32, bool), u32> = HashMap::default();
    for (number, triangle) in draft.triangles().iter().enumerate() {
        if is_doubled[number] != is_back_to_back {
            continue;
        }
        selected.outline.extend(draft.outline.get(number));
        let face = draft.polygon_normal(triangle);
        for &index in triangle {
            // The two of a pair may share a vertex, whose normal can suit only one of them.
            let vertex = draft.vertices[index as usize];
            let is_reversed = is_back_to_back && vertex.normal.dot(face) < 0.0;
            selected.indices.push(*numbers.entry((index, is_reversed)).or_insert_with(|| {
                selected
                    .vertices
                    .push(Vertex { normal: if is_reversed { -vertex.normal } else { vertex.normal }, ..vertex });
                selected.extras.extend(draft.extras.get(index as usize));
                selected.vertices.len() as u32 - 1
            }));
        }
    }
    selected
}
