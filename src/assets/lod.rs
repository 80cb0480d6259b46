//! Simpler versions of a mesh, for where it is too small on screen to tell.

use glam::Vec2;
use meshopt::{SimplifyOptions, VertexDataAdapter};

use super::primitive::{Draft, Vertex};

/// Below this, a draw costs more than its triangles do.
const FEWEST_TRIANGLES: usize = 48;

#[derive(Debug)]
pub struct Lod {
    /// Into the mesh's own vertices.
    pub indices: Vec<u32>,
    /// How far it strays from the mesh, in the mesh's units.
    pub error: f32,
}

impl Lod {
    /// Whether a mesh with this many copies gains more from simpler versions than they take to make.
    pub fn pays(copies: usize) -> bool {
        copies >= 16
    }
}

/// On average. It is 0 for a mesh without UVs.
fn metres_per_uv(mesh: &Draft) -> f32 {
    let areas = mesh.triangles().iter().map(|triangle| {
        let [a, b, c] = triangle.map(|index| mesh.vertices[index as usize]);
        Vec2::new(
            (b.position - a.position).cross(c.position - a.position).length(),
            (b.uv - a.uv).perp_dot(c.uv - a.uv).abs(),
        )
    });
    let total: Vec2 = areas.sum();
    if total.y > 0.0 { (total.x / total.y).sqrt() } else { 0.0 }
}

pub fn build(mesh: &Draft) -> Vec<Lod> {
    const STRIDE: usize = size_of::<Vertex>();
    // The simplifier knows nothing of vertex colours, and would smear them.
    let simple = mesh.triangles().len() < 4 * FEWEST_TRIANGLES || !mesh.extras.is_empty();
    let positions = VertexDataAdapter::new(bytemuck::cast_slice(&mesh.vertices), STRIDE, 0);
    let Some(positions) = positions.ok().filter(|_| !simple) else { return Vec::new() };
    let attributes: Vec<f32> = mesh
        .vertices
        .iter()
        .flat_map(|vertex| bytemuck::cast::<Vertex, [f32; 8]>(*vertex).into_iter().skip(3))
        .collect();
    let locks = vec![false; mesh.vertices.len()];
    let scale = meshopt::simplify_scale(&positions);
    // An image that slides over the surface is plainer to see than a surface that moves as far.
    let uv_weight = (2.0 * metres_per_uv(mesh) / scale).min(8.0);

    let mut lods: Vec<Lod> = Vec::new();
    loop {
        let (finer, so_far) = lods.last().map_or((&mesh.indices, 0.0), |lod| (&lod.indices, lod.error));
        let mut error = 0.0;
        // Borders stay, so that no gap opens between the parts of one model.
        let mut indices = meshopt::simplify_with_attributes_and_locks(
            finer,
            &positions,
            &attributes,
            &[0.5, 0.5, 0.5, uv_weight, uv_weight],
            5 * size_of::<f32>(),
            &locks,
            finer.len() / 6 * 3,
            0.2,
            SimplifyOptions::LockBorder,
            Some(&mut error),
        );
        if indices.len() * 5 > finer.len() * 4 || indices.len() < FEWEST_TRIANGLES * 3 / 2 {
            return lods;
        }
        meshopt::optimize_vertex_cache_in_place(&mut indices, mesh.vertices.len());
        lods.push(Lod { indices, error: (error * scale).hypot(so_far) });
    }
}
