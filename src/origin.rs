//! Map coordinates run to millions of metres, where single precision has steps of half a metre. So positions are
//! kept in double precision, and all else works in single precision from an origin that is nearby.

use glam::{Affine3A, DAffine3, DVec3, Vec3};

/// Up to here, single precision keeps millimetres.
pub const FAR: f64 = 8192.0;

pub fn is_far(point: DVec3) -> bool {
    point.abs().max_element() >= FAR
}

/// The origin to work from at a point. It is in whole kilometres, so that the grid's lines stay where they are.
pub fn near(point: DVec3) -> DVec3 {
    point.map(|part| if part.abs() >= FAR && part.is_finite() { (part / 1e3).round() * 1e3 } else { 0.0 })
}

/// `matrix` in single precision, from a frame whose origin is at `from` to one whose origin is at `to`.
pub fn rebased(matrix: &DAffine3, from: DVec3, to: DVec3) -> Affine3A {
    Affine3A::from_mat3_translation(matrix.matrix3.as_mat3(), (matrix.transform_point3(from) - to).as_vec3())
}

/// A point as it was written, unless code has since changed its public, single-precision form.
pub fn precise(public: Vec3, written: DVec3) -> DVec3 {
    if written.as_vec3() == public { written } else { public.as_dvec3() }
}
