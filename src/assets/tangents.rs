//! MikkTSpace tangents, which are what normal maps are baked for.

use glam::{Vec2, Vec4};
use optimesh::tangentspace::{TANGENT_COMPATIBLE, VertexStream, generate_tangents};

use super::mesh_data::{ExtraAttributes, MeshData, Vertex, weld};

/// The same triangles with tangents for one of their UV sets. A vertex is split where its tangents differ.
pub fn with_tangents(source: &MeshData, second_uv: bool) -> MeshData {
    let mut mesh = source.clone();
    mesh.fill_flat_normals();
    let extra = |index: usize| {
        mesh.extras
            .get(index)
            .copied()
            .unwrap_or(ExtraAttributes { second_uv: mesh.vertices[index].uv, ..ExtraAttributes::NONE })
    };
    // Normal maps have green up, and our V runs down.
    let upward =
        |index: usize| Vec2::new(1.0, -1.0) * if second_uv { extra(index).second_uv } else { mesh.vertices[index].uv };
    let uvs: Vec<Vec2> = (0..mesh.vertices.len()).map(upward).collect();
    let floats: &[f32] = bytemuck::cast_slice(&mesh.vertices);
    let mut tangents = vec![[0.0; 4]; mesh.indices.len()];
    generate_tangents(
        tangents.as_flattened_mut(),
        Some(&mesh.indices),
        VertexStream { data: floats, stride: size_of::<Vertex>() },
        VertexStream { data: &floats[3..], stride: size_of::<Vertex>() },
        VertexStream { data: bytemuck::cast_slice(&uvs), stride: size_of::<Vec2>() },
        mesh.vertices.len(),
        TANGENT_COMPATIBLE,
    );
    let corner = |(&index, tangent): (&u32, [f32; 4])| {
        let [xy, zw]: [u32; 2] = bytemuck::cast(ExtraAttributes::pack_tangent(Vec4::from(tangent)));
        [index, xy, zw]
    };
    let corners: Vec<[u32; 3]> = mesh.indices.iter().zip(tangents).map(corner).collect();
    let (count, indices) = weld(&corners);
    let (mut vertices, mut extras) = (vec![Vertex::default(); count], vec![ExtraAttributes::NONE; count]);
    for (&[index, xy, zw], &number) in corners.iter().zip(&indices) {
        vertices[number as usize] = mesh.vertices[index as usize];
        extras[number as usize] = ExtraAttributes { tangent: bytemuck::cast([xy, zw]), ..extra(index as usize) };
    }
    MeshData { vertices, extras, indices, ..mesh }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::Builtin;

    /// A mesh, and the tangent that a port of the reference implementation gives each corner.
    struct Reference<'a>(&'a MeshData, Vec<Vec4>);

    impl Reference<'_> {
        fn vertex(&self, face: usize, corner: usize) -> Vertex {
            self.0.vertices[self.0.indices[face * 3 + corner] as usize]
        }
    }

    impl bevy_mikktspace::Geometry for Reference<'_> {
        fn num_faces(&self) -> usize {
            self.0.triangles().len()
        }

        fn num_vertices_of_face(&self, _: usize) -> usize {
            3
        }

        fn position(&self, face: usize, corner: usize) -> [f32; 3] {
            self.vertex(face, corner).position.into()
        }

        fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
            self.vertex(face, corner).normal.into()
        }

        fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
            let uv = self.vertex(face, corner).uv;
            [uv.x, 1.0 - uv.y]
        }

        fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
            self.1[face * 3 + corner] = space.unwrap_or_default().tangent_encoded().into();
        }
    }

    #[test]
    fn tangents_equal_those_of_the_reference_implementation() {
        let mut mesh = Builtin::Torus.geometry().submeshes[0].primitive.data.clone();
        // Warped, and mirrored down the middle.
        for Vertex { uv, .. } in &mut mesh.vertices {
            *uv = Vec2::new((uv.x - 0.5).abs() + 0.02 * (uv.y * 9.0).sin(), uv.y * uv.y + 0.2 * uv.y);
        }
        let mut reference = Reference(&mesh, vec![Vec4::ZERO; mesh.indices.len()]);
        bevy_mikktspace::generate_tangents(&mut reference).unwrap();
        let ours = with_tangents(&mesh, false);
        for (&index, expected) in ours.indices.iter().zip(reference.1) {
            let tangent = Vec4::from(ours.extras[index as usize].tangent.map(f32::from)) / 32767.0;
            assert!(tangent.abs_diff_eq(expected, 0.005), "{tangent} is not {expected}");
        }
    }
}
