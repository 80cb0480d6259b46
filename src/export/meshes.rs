//! Primitives as glTF accessors, each written once for all that share it.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, Vec3, Vec4};
use serde_json::{Value, json};

use super::glb_builder::{FLOAT, GlbBuilder, INDICES, UNSIGNED_INT, UNSIGNED_SHORT, VERTICES};
use crate::assets::{ExtraAttributes, MeshData, Primitive, Topology};
use crate::bounds::Bounds;

/// A primitive, the matrix that is baked into it, and whether it is just its edges.
type MeshKey = (*const Primitive, [u32; 12], bool);

#[derive(Default)]
pub struct Meshes(HashMap<MeshKey, Value>);

impl Meshes {
    /// A glTF primitive, without its material. None if it has nothing to draw.
    pub fn primitive(
        &mut self,
        store: &mut GlbBuilder,
        primitive: &Arc<Primitive>,
        baked: &Affine3A,
        only_edges: bool,
    ) -> Option<Value> {
        let only_edges = only_edges && primitive.data.topology == Topology::Triangles;
        let indices = Some(if only_edges { primitive.edges() } else { &primitive.data.indices })
            .filter(|indices| !indices.is_empty())?;
        let topology = if only_edges { Topology::Lines } else { primitive.data.topology };
        let key = (Arc::as_ptr(primitive), baked.to_cols_array().map(f32::to_bits), only_edges);
        Some(self.0.entry(key).or_insert_with(|| write(store, primitive, (topology, indices), baked)).clone())
    }
}

fn write(
    store: &mut GlbBuilder,
    primitive: &Primitive,
    (topology, indices): (Topology, &[u32]),
    baked: &Affine3A,
) -> Value {
    let mut mesh = MeshData { indices: indices.to_vec(), ..primitive.data.clone() };
    let has_normals = topology == Topology::Triangles && mesh.vertices.iter().any(|vertex| vertex.normal != Vec3::ZERO);
    // In glTF a primitive has normals on all its vertices or on none.
    if has_normals && primitive.has_flat_faces {
        mesh.fill_flat_normals();
    }
    let MeshData { vertices, extras, mut indices, .. } = mesh;
    let handedness = baked.matrix3.determinant().signum();
    if topology == Topology::Triangles && handedness < 0.0 {
        for triangle in indices.as_chunks_mut::<3>().0.iter_mut() {
            triangle.swap(1, 2);
        }
    }
    let positions: Vec<Vec3> = vertices.iter().map(|vertex| baked.transform_point3(vertex.position)).collect();
    let Bounds { min, max } = Bounds::of(positions.iter().copied());
    let mut attributes =
        json!({"POSITION": store.accessor(&positions, ("VEC3", FLOAT, VERTICES), json!({"min": min, "max": max}))});
    let mut pairs = |name: &str, uvs: Vec<glam::Vec2>| {
        let finite: Vec<_> = uvs.into_iter().map(|uv| if uv.is_finite() { uv } else { glam::Vec2::ZERO }).collect();
        attributes[name] = json!(store.accessor(&finite, ("VEC2", FLOAT, VERTICES), json!({})));
    };
    pairs("TEXCOORD_0", vertices.iter().map(|vertex| vertex.uv).collect());
    if !extras.is_empty() {
        pairs("TEXCOORD_1", extras.iter().map(|extra| extra.second_uv).collect());
    }
    if has_normals {
        let for_normals = baked.matrix3.inverse().transpose();
        let normals: Vec<Vec3> =
            vertices.iter().map(|vertex| (for_normals * vertex.normal).normalize_or(Vec3::Y)).collect();
        attributes["NORMAL"] = json!(store.accessor(&normals, ("VEC3", FLOAT, VERTICES), json!({})));
    }
    if extras.iter().any(|extra| extra.color != ExtraAttributes::NONE.color) {
        let colors: Vec<[u16; 4]> = extras.iter().map(|extra| extra.color).collect();
        attributes["COLOR_0"] =
            json!(store.accessor(&colors, ("VEC4", UNSIGNED_SHORT, VERTICES), json!({"normalized": true})));
    }
    if has_normals && !extras.is_empty() && extras.iter().all(|extra| extra.tangent[3] != 0) {
        let tangent = |extra: &ExtraAttributes| {
            let own = Vec4::from(extra.tangent.map(f32::from));
            baked.transform_vector3(own.truncate()).normalize_or(Vec3::X).extend(own.w.signum() * handedness)
        };
        attributes["TANGENT"] =
            json!(store.accessor(&Vec::from_iter(extras.iter().map(tangent)), ("VEC4", FLOAT, VERTICES), json!({})));
    }
    let mode = match topology {
        Topology::Points => 0,
        Topology::Lines => 1,
        Topology::Triangles => 4,
    };
    json!({"attributes": attributes, "mode": mode, "indices": store.accessor(&indices, ("SCALAR", UNSIGNED_INT, INDICES), json!({}))})
}
