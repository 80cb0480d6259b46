//! One glTF mesh, with its morph targets and skin applied.

use std::sync::Arc;

use glam::{DMat4, Mat3, Mat4, Vec2, Vec3};
use gltf::mesh::Mode;
use gltf::{Accessor, Node, Primitive, Semantic};
use rayon::prelude::*;

use super::accessor::Data;
use super::{damaged, draco, material};
use crate::assets::mesh_data::{ExtraAttributes, MeshData, Topology, Vertex};
use crate::assets::{self, back_to_back};
use crate::diagnostic::Diagnostic;

pub fn is_skinned(node: &Node, primitive: &Primitive) -> bool {
    node.skin().is_some() && primitive.get(&Semantic::Joints(0)).is_some()
}

/// The vertex attributes of a primitive, be they plain or compressed.
struct VertexAttributes<'a> {
    data: &'a Data<'a>,
    primitive: &'a Primitive<'a>,
    draco: Option<draco::DracoMesh>,
}

impl<'a> VertexAttributes<'a> {
    fn new(data: &'a Data<'a>, primitive: &'a Primitive<'a>) -> Result<Self, Diagnostic> {
        let draco = match draco::DracoExtension::of(primitive.extensions())? {
            Some(extension) => {
                let stream = data.view(extension.buffer_view)?;
                Some(extension.decode(stream)?)
            }
            None => None,
        };
        Ok(Self { data, primitive, draco })
    }

    /// It is empty if the primitive lacks it.
    fn get<const N: usize>(&self, semantic: Semantic, rest: [f32; N]) -> Result<Vec<[f32; N]>, Diagnostic> {
        let Some(accessor) = self.primitive.get(&semantic) else { return Ok(Vec::new()) };
        match self.draco.as_ref().and_then(|draco| draco.floats(&semantic, &accessor, rest)) {
            Some(floats) => Ok(floats),
            None => self.data.floats(&accessor, rest),
        }
    }

    fn indices(&self, vertex_count: usize) -> Result<(Mode, Vec<u32>), Diagnostic> {
        Ok(match (&self.draco, self.primitive.indices()) {
            (Some(draco), _) if self.primitive.mode() != Mode::Points => (Mode::Triangles, draco.indices()),
            (None, Some(accessor)) => (self.primitive.mode(), self.data.indices(&accessor)?),
            _ => (self.primitive.mode(), (0..vertex_count as u32).collect()),
        })
    }
}

/// Primitives with something to draw, each beside the one of the file that it comes from.
pub type MeshPrimitives<'a> = Vec<(Primitive<'a>, Arc<assets::Primitive>)>;

/// The mesh of a node, as that node poses it.
pub fn read<'a>(
    data: &Data,
    node: &Node<'a>,
    file_from_node: &[Option<DMat4>],
) -> Result<MeshPrimitives<'a>, Diagnostic> {
    let sources: Vec<Primitive> = node.mesh().iter().flat_map(gltf::Mesh::primitives).collect();
    let mesh_datas: Vec<_> =
        sources.par_iter().map(|source| read_primitive(data, node, source, file_from_node)).collect();
    let mesh_datas: Vec<MeshData> = mesh_datas.into_iter().collect::<Result<_, _>>()?;
    let shows_backs = sources.iter().any(|source| source.material().double_sided());
    let doubled = if shows_backs { back_to_back::find(&Vec::from_iter(&mesh_datas)) } else { None };
    let mut mesh_datas = back_to_back::separate(sources.into_iter().zip(mesh_datas).collect(), doubled);
    mesh_datas.retain(|(_, mesh_data)| !mesh_data.indices.is_empty());
    Ok(mesh_datas.into_iter().map(|(source, mesh_data)| (source, Arc::new(mesh_data.finish()))).collect())
}

fn read_primitive(
    data: &Data,
    node: &Node,
    primitive: &Primitive,
    file_from_node: &[Option<DMat4>],
) -> Result<MeshData, Diagnostic> {
    let attributes = VertexAttributes::new(data, primitive)?;
    let [first_set, second_set] = material::uv_sets(&primitive.material());
    let normals = attributes.get(Semantic::Normals, [0.0; 3])?;
    let uvs = attributes.get(Semantic::TexCoords(first_set), [0.0; 2])?;
    let vertex = |(index, position): (usize, [f32; 3])| Vertex {
        position: position.into(),
        normal: normals.get(index).map_or(Vec3::ZERO, |&normal| normal.into()),
        uv: uvs.get(index).map(|&uv| Vec2::from(uv)).filter(|uv| uv.is_finite()).unwrap_or_default(),
    };
    let positions = attributes.get(Semantic::Positions, [0.0; 3])?;
    let mut vertices: Vec<Vertex> = positions.into_iter().enumerate().map(vertex).collect();

    let colors = attributes.get(Semantic::Colors(0), [1.0; 4])?;
    let second_uvs = attributes.get(Semantic::TexCoords(second_set), [0.0; 2])?;
    let needs_tangents = primitive.material().normal_texture().is_some();
    let mut tangents = if needs_tangents { attributes.get(Semantic::Tangents, [1.0; 4])? } else { Vec::new() };

    let mesh_weights = node.mesh().and_then(|mesh| mesh.weights());
    for (target, &weight) in primitive.morph_targets().zip(node.weights().or(mesh_weights).unwrap_or_default()) {
        let moves = |accessor: Option<Accessor>| data.optional_floats(accessor.filter(|_| weight != 0.0), [0.0; 3]);
        for (v, by) in vertices.iter_mut().zip(moves(target.positions())?) {
            v.position += Vec3::from(by) * weight;
        }
        for (v, by) in vertices.iter_mut().zip(moves(target.normals())?) {
            v.normal += Vec3::from(by) * weight;
        }
    }
    if is_skinned(node, primitive) {
        for (index, matrix) in skin(&attributes, node, file_from_node, vertices.len())?.iter().enumerate() {
            let vertex = &mut vertices[index];
            vertex.position = matrix.transform_point3(vertex.position);
            vertex.normal = Mat3::from_mat4(*matrix).inverse().transpose() * vertex.normal;
            if let Some([x, y, z, _]) = tangents.get_mut(index) {
                [*x, *y, *z] = matrix.transform_vector3(Vec3::new(*x, *y, *z)).normalize_or_zero().to_array();
            }
        }
    }
    for vertex in &mut vertices {
        vertex.normal = vertex.normal.normalize_or_zero();
    }
    if !vertices.iter().all(|vertex| vertex.position.is_finite()) {
        return Err(damaged("a position is not finite"));
    }

    let extra = |index: usize| ExtraAttributes {
        color: colors
            .get(index)
            .map_or(ExtraAttributes::NONE.color, |&color| ExtraAttributes::pack_color(color.into())),
        second_uv: second_uvs.get(index).map_or(vertices[index].uv, |&uv| uv.into()),
        tangent: tangents.get(index).map_or([0; 4], |&tangent| ExtraAttributes::pack_tangent(tangent.into())),
    };
    let has_extras = !(colors.is_empty() && second_uvs.is_empty() && tangents.is_empty());
    let extras = (0..if has_extras { vertices.len() } else { 0 }).map(extra).collect();

    let (mode, indices) = attributes.indices(vertices.len())?;
    if indices.iter().any(|&index| index as usize >= vertices.len()) {
        return Err(damaged("an index names a vertex that is not there"));
    }
    let (topology, mut indices) = as_list(mode, indices);
    indices.truncate(indices.len() - indices.len() % topology.corners());
    Ok(MeshData { topology, vertices, extras, indices, ..MeshData::default() })
}

/// The matrix that the joints give each vertex.
fn skin(
    attributes: &VertexAttributes,
    node: &Node,
    file_from_node: &[Option<DMat4>],
    count: usize,
) -> Result<Vec<Mat4>, Diagnostic> {
    let mut matrices = vec![Mat4::ZERO; count];
    let Some(skin) = node.skin() else { return Ok(matrices) };
    let unbind = attributes.data.optional_floats(skin.inverse_bind_matrices(), Mat4::IDENTITY.to_cols_array())?;
    let joint = |(number, joint): (usize, Node)| {
        file_from_node[joint.index()].unwrap_or(DMat4::IDENTITY).as_mat4()
            * unbind.get(number).map_or(Mat4::IDENTITY, Mat4::from_cols_array)
    };
    let joints: Vec<Mat4> = skin.joints().enumerate().map(joint).collect();
    for set in (0..).take_while(|&set| attributes.primitive.get(&Semantic::Joints(set)).is_some()) {
        let numbers = attributes.get(Semantic::Joints(set), [0.0; 4])?;
        let weights = attributes.get(Semantic::Weights(set), [0.0; 4])?;
        for (matrix, (numbers, weights)) in matrices.iter_mut().zip(numbers.into_iter().zip(weights)) {
            for (number, weight) in numbers.into_iter().zip(weights) {
                *matrix += joints.get(number as usize).map_or(Mat4::ZERO, |joint| *joint * weight);
            }
        }
    }
    // The last cell is the sum of the weights, which files do not always bring to 1.
    let weighed = |matrix: Mat4| if matrix.w_axis.w > 0.0 { matrix / matrix.w_axis.w } else { Mat4::IDENTITY };
    Ok(matrices.into_iter().map(weighed).collect())
}

/// Unrolls strips, loops and fans.
fn as_list(mode: Mode, mut indices: Vec<u32>) -> (Topology, Vec<u32>) {
    match mode {
        Mode::Points => (Topology::Points, indices),
        Mode::Lines => (Topology::Lines, indices),
        Mode::Triangles => (Topology::Triangles, indices),
        Mode::LineStrip | Mode::LineLoop => {
            let first = indices.first().copied();
            indices.extend(first.filter(|_| mode == Mode::LineLoop));
            (Topology::Lines, indices.windows(2).flatten().copied().collect())
        }
        Mode::TriangleStrip => {
            let triangle = |(number, run): (usize, &[u32])| [run[0], run[1 + number % 2], run[2 - number % 2]];
            (Topology::Triangles, indices.windows(3).enumerate().flat_map(triangle).collect())
        }
        Mode::TriangleFan => {
            (Topology::Triangles, indices.windows(3).flat_map(|run| [indices[0], run[1], run[2]]).collect())
        }
    }
}
