//! From polygons to triangles, and normals for those that have none.

use glam::{Vec2, Vec3};

use super::primitive::{Draft, weld};

impl Draft {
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
        for triangle in fan.chain(clipped.as_chunks().0.iter().copied()) {
            let is_edge = |side: &usize| [1, count - 1].contains(&triangle[*side].abs_diff(triangle[(side + 1) % 3]));
            self.outline.push((0..3).filter(is_edge).map(|side| 1 << side).sum());
            self.indices.extend(triangle.map(|corner| corners[corner]));
        }
    }
}

/// Gives normals to the vertices that have a smoothing group other than 0. Those of one group at
/// one position get the same, whichever draft they are in. A draft without groups is left alone.
pub fn smooth(drafts: &mut [(&mut Draft, &[u32])]) {
    let keys = drafts.iter().flat_map(|(draft, groups)| {
        let bits = draft.vertices.iter().map(|vertex| (vertex.position + 0.0).to_array().map(f32::to_bits));
        bits.zip(*groups).map(|([x, y, z], &group)| [x, y, z, group])
    });
    let (count, shared) = weld(&keys.collect::<Vec<_>>());
    let mut sums = vec![Vec3::ZERO; count];
    let mut rest = &shared[..];
    for (draft, groups) in drafts.iter().filter(|(_, groups)| !groups.is_empty()) {
        for triangle in draft.triangles() {
            let [a, b, c] = triangle.map(|index| draft.position(index));
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let sides = [b - a, c - b, a - c].map(Vec3::normalize_or_zero);
            // Weighing by angle makes the result the same however a polygon was split.
            for (corner, &index) in triangle.iter().enumerate() {
                let angle = (-sides[corner].dot(sides[(corner + 2) % 3])).clamp(-1.0, 1.0).acos();
                sums[rest[index as usize] as usize] += normal * angle;
            }
        }
        rest = &rest[groups.len()..];
    }
    let vertices = drafts.iter_mut().flat_map(|(draft, groups)| draft.vertices.iter_mut().zip(*groups));
    for ((vertex, _), &slot) in vertices.zip(&shared).filter(|((_, group), _)| **group != 0) {
        vertex.normal = sums[slot as usize].normalize_or_zero();
    }
}
