//! From polygons to triangles, and normals for those that have none.

use glam::{Vec2, Vec3};

use super::mesh_data::{CONTINUES_POLYGON, MeshData, Vertex, weld};

impl MeshData {
    /// Twice a polygon's area, along its normal.
    pub fn polygon_normal(&self, corners: &[u32]) -> Vec3 {
        let from_first = |index: u32| self.position(index) - self.position(corners[0]);
        corners.windows(2).map(|pair| from_first(pair[0]).cross(from_first(pair[1]))).sum()
    }

    /// Fills a polygon of three or more corners within its outline.
    pub fn add_polygon(&mut self, corners: &[u32]) {
        let count = corners.len();
        if count == 3 {
            self.indices.extend(corners);
            return self.outline.push(0b111);
        }
        let normal = self.polygon_normal(corners);
        let at = |corner: usize| self.position(corners[corner % count]);
        let turns_left =
            |corner| (at(corner + 1) - at(corner)).cross(at(corner + 2) - at(corner + 1)).dot(normal) >= 0.0;
        let mut clipped: Vec<usize> = Vec::new();
        if !(0..count).all(turns_left) {
            let (across, up) = normal.normalize_or(Vec3::Z).any_orthonormal_pair();
            let flat = |corner: usize| Vec2::new((at(corner) - at(0)).dot(across), (at(corner) - at(0)).dot(up));
            let outline = (0..count).map(|corner| flat(corner).as_dvec2().to_array());
            earcut::Earcut::new().earcut(outline, &[], &mut clipped);
            for [a, b, c] in clipped.as_chunks_mut().0 {
                if (at(*b) - at(*a)).cross(at(*c) - at(*a)).dot(normal) < 0.0 {
                    std::mem::swap(b, c);
                }
            }
        }
        let fan = (1..count - 1).map(|corner| [0, corner, corner + 1]).filter(|_| clipped.is_empty());
        for (number, triangle) in fan.chain(clipped.as_chunks().0.iter().copied()).enumerate() {
            let is_edge = |side: &usize| [1, count - 1].contains(&triangle[*side].abs_diff(triangle[(side + 1) % 3]));
            let edges: u8 = (0..3).filter(is_edge).map(|side| 1 << side).sum();
            self.outline.push(if number == 0 { edges } else { edges | CONTINUES_POLYGON });
            self.indices.extend(triangle.map(|corner| corners[corner]));
        }
    }

    /// Gives each corner without a normal a vertex of its own, with its triangle's.
    pub fn fill_flat_normals(&mut self) {
        for triangle in self.indices.as_chunks_mut::<3>().0 {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize].position);
            for index in triangle {
                let vertex = self.vertices[*index as usize];
                if vertex.normal == Vec3::ZERO {
                    self.extras.extend(self.extras.get(*index as usize).copied());
                    *index = self.vertices.len() as u32;
                    self.vertices.push(Vertex { normal: (b - a).cross(c - a).normalize_or_zero(), ..vertex });
                }
            }
        }
    }
}

/// Gives normals to the vertices that have a smoothing group other than 0. Those of one group at
/// one position get the same, whichever mesh they are in. A mesh without groups is left alone.
/// `doubled` marks the triangles of each that lie back to back.
pub fn smooth(mesh_datas: &mut [(&mut MeshData, &[u32])], doubled: Option<&[Vec<bool>]>) {
    let keys = mesh_datas.iter().flat_map(|(mesh_data, groups)| {
        let bits = mesh_data.vertices.iter().map(|vertex| (vertex.position + 0.0).to_array().map(f32::to_bits));
        bits.zip(*groups).map(|([x, y, z], &group)| [x, y, z, group])
    });
    let (count, shared) = weld(&keys.collect::<Vec<_>>());
    let mut sums = vec![Vec3::ZERO; count];
    // Faces that lie back to back would cancel, so they come last and are turned to agree with the rest.
    for takes_doubled in [false, true] {
        let mut rest = &shared[..];
        for (number, (mesh_data, groups)) in mesh_datas.iter().enumerate().filter(|(_, (_, groups))| !groups.is_empty())
        {
            for (face, triangle) in mesh_data.triangles().iter().enumerate() {
                if doubled.is_some_and(|doubled| doubled[number][face]) != takes_doubled {
                    continue;
                }
                let [a, b, c] = triangle.map(|index| mesh_data.position(index));
                let normal = (b - a).cross(c - a).normalize_or_zero();
                let sides = [b - a, c - b, a - c].map(Vec3::normalize_or_zero);
                // Weighing by angle makes the result the same however a polygon was split.
                for (corner, &index) in triangle.iter().enumerate() {
                    let angle = (-sides[corner].dot(sides[(corner + 2) % 3])).clamp(-1.0, 1.0).acos();
                    let sum = &mut sums[rest[index as usize] as usize];
                    *sum += if takes_doubled && sum.dot(normal) < 0.0 { -normal } else { normal } * angle;
                }
            }
            rest = &rest[groups.len()..];
        }
    }
    let vertices = mesh_datas.iter_mut().flat_map(|(mesh_data, groups)| mesh_data.vertices.iter_mut().zip(*groups));
    for ((vertex, _), &slot) in vertices.zip(&shared).filter(|((_, group), _)| **group != 0) {
        vertex.normal = sums[slot as usize].normalize_or_zero();
    }
}
