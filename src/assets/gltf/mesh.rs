//! One glTF primitive, with its morph targets and skin applied.

use glam::{Mat3, Mat4, Vec2, Vec3, Vec4};
use gltf::mesh::Mode;
use gltf::{Accessor, Node, Primitive, Semantic};

use super::accessor::Data;
use super::damaged;
use crate::assets::primitive::{Draft, Extra, Topology, Vertex};
use crate::diagnostic::Diagnostic;

pub fn is_skinned(node: &Node, primitive: &Primitive) -> bool {
    node.skin().is_some() && primitive.get(&Semantic::Joints(0)).is_some()
}

/// Reads an attribute, which is empty if the primitive lacks it.
fn attribute<const N: usize>(
    data: &Data,
    accessor: Option<Accessor>,
    rest: [f32; N],
) -> Result<Vec<[f32; N]>, Diagnostic> {
    accessor.map_or(Ok(Vec::new()), |accessor| data.floats(&accessor, rest))
}

pub fn read(data: &Data, node: &Node, primitive: &Primitive, file_from_node: &[Mat4]) -> Result<Draft, Diagnostic> {
    let get = |semantic| primitive.get(&semantic);
    let normals = attribute(data, get(Semantic::Normals), [0.0; 3])?;
    let uvs = attribute(data, get(Semantic::TexCoords(0)), [0.0; 2])?;
    let vertex = |(index, position): (usize, [f32; 3])| Vertex {
        position: position.into(),
        normal: normals.get(index).map_or(Vec3::ZERO, |&normal| normal.into()),
        uv: uvs.get(index).map(|&uv| Vec2::from(uv)).filter(|uv| uv.is_finite()).unwrap_or_default(),
    };
    let positions = attribute(data, get(Semantic::Positions), [0.0; 3])?;
    let mut vertices: Vec<Vertex> = positions.into_iter().enumerate().map(vertex).collect();

    let colors = attribute(data, get(Semantic::Colors(0)), [1.0; 4])?;
    let second_uvs = attribute(data, get(Semantic::TexCoords(1)), [0.0; 2])?;
    let needs_tangents = primitive.material().normal_texture().is_some();
    let mut tangents = attribute(data, get(Semantic::Tangents).filter(|_| needs_tangents), [1.0; 4])?;

    let mesh_weights = node.mesh().and_then(|mesh| mesh.weights());
    for (target, &weight) in primitive.morph_targets().zip(node.weights().or(mesh_weights).unwrap_or_default()) {
        let moves = |accessor: Option<Accessor>| attribute(data, accessor.filter(|_| weight != 0.0), [0.0; 3]);
        vertices.iter_mut().zip(moves(target.positions())?).for_each(|(v, by)| v.position += Vec3::from(by) * weight);
        vertices.iter_mut().zip(moves(target.normals())?).for_each(|(v, by)| v.normal += Vec3::from(by) * weight);
    }
    if is_skinned(node, primitive) {
        for (index, matrix) in skin(data, node, primitive, file_from_node, vertices.len())?.iter().enumerate() {
            let vertex = &mut vertices[index];
            vertex.position = matrix.transform_point3(vertex.position);
            vertex.normal = Mat3::from_mat4(*matrix).inverse().transpose() * vertex.normal;
            if let Some([x, y, z, _]) = tangents.get_mut(index) {
                [*x, *y, *z] = matrix.transform_vector3(Vec3::new(*x, *y, *z)).normalize_or_zero().to_array();
            }
        }
    }
    vertices.iter_mut().for_each(|vertex| vertex.normal = vertex.normal.normalize_or_zero());
    if !vertices.iter().all(|vertex| vertex.position.is_finite()) {
        return Err(damaged("a position is not finite"));
    }

    let extra = |index: usize| Extra {
        color: colors.get(index).map_or(Extra::NONE.color, |&color| Extra::pack_color(color.into())),
        second_uv: second_uvs.get(index).map_or(vertices[index].uv, |&uv| uv.into()),
        tangent: tangents.get(index).map_or([0; 4], |&tangent| (Vec4::from(tangent) * 32767.0).as_i16vec4().to_array()),
    };
    let has_extras = !(colors.is_empty() && second_uvs.is_empty() && tangents.is_empty());
    let extras = (0..if has_extras { vertices.len() } else { 0 }).map(extra).collect();

    let indices = match primitive.indices() {
        Some(accessor) => data.indices(&accessor)?,
        None => (0..vertices.len() as u32).collect(),
    };
    if indices.iter().any(|&index| index as usize >= vertices.len()) {
        return Err(damaged("an index names a vertex that is not there"));
    }
    let (topology, mut indices) = as_list(primitive.mode(), indices);
    indices.truncate(indices.len() - indices.len() % topology.corners());
    Ok(Draft { topology, vertices, extras, indices, outline: Vec::new() })
}

/// The matrix that the joints give each vertex.
fn skin(
    data: &Data,
    node: &Node,
    primitive: &Primitive,
    file_from_node: &[Mat4],
    count: usize,
) -> Result<Vec<Mat4>, Diagnostic> {
    let mut matrices = vec![Mat4::ZERO; count];
    let Some(skin) = node.skin() else { return Ok(matrices) };
    let unbind = attribute(data, skin.inverse_bind_matrices(), Mat4::IDENTITY.to_cols_array())?;
    let joint = |(number, joint): (usize, Node)| {
        file_from_node[joint.index()] * unbind.get(number).map_or(Mat4::IDENTITY, Mat4::from_cols_array)
    };
    let joints: Vec<Mat4> = skin.joints().enumerate().map(joint).collect();
    for set in (0..).take_while(|&set| primitive.get(&Semantic::Joints(set)).is_some()) {
        let numbers = attribute(data, primitive.get(&Semantic::Joints(set)), [0.0; 4])?;
        let weights = attribute(data, primitive.get(&Semantic::Weights(set)), [0.0; 4])?;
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
