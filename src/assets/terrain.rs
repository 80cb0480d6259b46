//! Ground whose height is an expression.

use glam::{UVec2, Vec2, Vec3};
use rayon::prelude::*;

use super::Geometry;
use super::mesh_data::{MeshData, Vertex};
use crate::diagnostic::Diagnostic;
use crate::scene::Terrain;

/// Cells are listed in squares of this side, so that a stretch of the list is a compact patch of ground.
const PATCH: u32 = 4;

pub fn digest(terrain: &Terrain) -> crate::files::Digest {
    crate::files::digest(format!("{terrain:?}").as_bytes())
}

/// Centred on X and Y, with an image stretched once over the whole.
pub fn build(terrain: &Terrain) -> Result<Geometry, Diagnostic> {
    let (size, cells) = (Vec2::from(terrain.size), UVec2::from(terrain.cells));
    let row = cells.x + 1;
    let vertex = |index: u32| {
        let share = UVec2::new(index % row, index / row).as_vec2() / cells.as_vec2();
        let at = (share - 0.5) * size;
        let z = terrain.z.at(&[0.0, at.x.into(), at.y.into()]) as f32;
        Vertex { position: at.extend(z), normal: Vec3::Z, uv: Vec2::new(share.x, 1.0 - share.y) }
    };
    let mut vertices: Vec<Vertex> = (0..row * (cells.y + 1)).into_par_iter().map(vertex).collect();
    if let Some(bad) = vertices.iter().map(|vertex| vertex.position).find(|at| at.z.is_nan() || at.z.abs() > 1e12) {
        let error = Diagnostic::error(format!("this has no value where `x` is {} and `y` is {}", bad.x, bad.y));
        return Err(error.help("it divides by zero there, or takes a root or angle that does not exist"));
    }
    for index in 0..vertices.len() as u32 {
        let here = UVec2::new(index % row, index / row);
        let at = |cell: UVec2| vertices[(cell.y * row + cell.x) as usize].position;
        let [across, along] = UVec2::AXES.map(|axis| at((here + axis).min(cells)) - at(here.saturating_sub(axis)));
        vertices[index as usize].normal = across.cross(along).normalize_or(Vec3::Z);
    }

    let mut patches: Vec<UVec2> = (0..cells.y.div_ceil(PATCH))
        .flat_map(|y| (0..cells.x.div_ceil(PATCH)).map(move |x| UVec2::new(x, y)))
        .collect();
    let interleaved =
        |patch: &UVec2| (0..16).map(|bit| ((patch.x >> bit & 1) | (patch.y >> bit & 1) << 1) << (2 * bit)).sum::<u32>();
    patches.sort_by_cached_key(interleaved);
    let mut mesh_data = MeshData { vertices, ..MeshData::default() };
    for patch in patches {
        let within = (0..PATCH * PATCH).map(|cell| patch * PATCH + UVec2::new(cell % PATCH, cell / PATCH));
        for corner in within.filter(|cell| cell.cmplt(cells).all()).map(|cell| cell.y * row + cell.x) {
            mesh_data.indices.extend([corner, corner + 1, corner + row + 1, corner, corner + row + 1, corner + row]);
            mesh_data.outline.extend([0b011, 0b110]);
        }
    }
    Ok(Geometry::of_parts([(0, mesh_data)], vec!["default".into()]))
}
