//! Simpler versions of a mesh, for where it is too small on screen to tell.

use glam::Vec2;
use optimesh::simplifier::{self, Attributes, SimplifyTarget, VertexData};
use optimesh::vcacheoptimizer::optimize_vertex_cache;

use super::mesh_data::{ExtraAttributes, MeshData, Vertex};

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
fn metres_per_uv(mesh: &MeshData) -> f32 {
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

pub fn build(mesh: &MeshData) -> Vec<Lod> {
    const STRIDE: usize = size_of::<Vertex>();
    // The simplifier knows nothing of vertex colours or a second UV set, and would smear them.
    let would_smear = |(extra, vertex): (&ExtraAttributes, &Vertex)| {
        extra.color != ExtraAttributes::NONE.color || extra.second_uv != vertex.uv
    };
    if mesh.triangles().len() < 4 * FEWEST_TRIANGLES || mesh.extras.iter().zip(&mesh.vertices).any(would_smear) {
        return Vec::new();
    }
    let floats: &[f32] = bytemuck::cast_slice(&mesh.vertices);
    let positions = VertexData { positions: floats, count: mesh.vertices.len(), stride: STRIDE };
    let scale = simplifier::simplify_scale(floats, mesh.vertices.len(), STRIDE);
    // An image that slides over the surface is plainer to see than a surface that moves as far.
    let uv_weight = (2.0 * metres_per_uv(mesh) / scale).min(8.0);

    let weights = [0.5, 0.5, 0.5, uv_weight, uv_weight];
    // The normal and the UV follow the position in each vertex.
    let attributes = Attributes { data: &floats[3..], stride: STRIDE, weights: &weights, count: weights.len() };
    let mut lods: Vec<Lod> = Vec::new();
    loop {
        let (finer, so_far) = lods.last().map_or((&mesh.indices, 0.0), |lod| (&lod.indices, lod.error));
        // Borders stay, so that no gap opens between the parts of one model.
        let options = simplifier::SIMPLIFY_LOCK_BORDER;
        let target = SimplifyTarget { target_index_count: finer.len() / 6 * 3, target_error: 0.2, options };
        let mut simpler = vec![0; finer.len()];
        let (count, error) =
            simplifier::simplify_with_attributes(&mut simpler, finer, &positions, &attributes, None, &target);
        if count * 5 > finer.len() * 4 || count < FEWEST_TRIANGLES * 3 / 2 {
            return lods;
        }
        let mut indices = vec![0; count];
        optimize_vertex_cache(&mut indices, &simpler[..count], mesh.vertices.len());
        lods.push(Lod { indices, error: (error * scale).hypot(so_far) });
    }
}
