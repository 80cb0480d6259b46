//! Axis-aligned boxes.

use glam::{Affine3A, Vec3, Vec3A};
use rapier3d::parry::bounding_volume::Aabb;
use rapier3d::parry::partitioning::{self, BvhBuildStrategy, BvhNode};

/// A box along the axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    /// The corner with the smallest coordinates.
    pub min: Vec3,
    /// The corner with the largest coordinates.
    pub max: Vec3,
}

impl Bounds {
    pub(crate) const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub(crate) fn around(center: Vec3, half: Vec3) -> Self {
        Self { min: center - half, max: center + half }
    }

    pub(crate) fn of(points: impl IntoIterator<Item = Vec3>) -> Self {
        points.into_iter().map(|point| Self { min: point, max: point }).collect()
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.min.cmple(self.max).all()
    }

    pub(crate) fn nonempty(self) -> Option<Self> {
        (!self.is_empty()).then_some(self)
    }

    /// The middle of the box.
    pub fn center(&self) -> Vec3 {
        (self.min + self.max) * 0.5
    }

    /// The lengths of its sides.
    pub fn size(&self) -> Vec3 {
        self.max - self.min
    }

    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    pub(crate) fn intersection(self, other: Self) -> Self {
        Self { min: self.min.max(other.min), max: self.max.min(other.max) }
    }

    /// The box around this one after `matrix` has moved it.
    pub(crate) fn transformed(&self, matrix: &Affine3A) -> Self {
        if self.is_empty() {
            return *self;
        }
        let half = matrix.matrix3.abs() * (self.size() * 0.5);
        Self::around(matrix.transform_point3(self.center()), half)
    }

    pub(crate) fn corners(&self) -> [Vec3; 8] {
        std::array::from_fn(|i| {
            let high = glam::BVec3::new(i & 1 != 0, i & 2 != 0, i & 4 != 0);
            Vec3::select(high, self.max, self.min)
        })
    }

    /// The distance to the nearest point of the box: zero from inside.
    pub(crate) fn distance(&self, point: Vec3) -> f32 {
        (self.min - point).max(point - self.max).max(Vec3::ZERO).length()
    }

    /// Where a line enters and leaves the box, in lengths of `direction`. It misses if the first is the greater.
    pub(crate) fn crossing(&self, origin: Vec3, direction: Vec3) -> (f32, f32) {
        let [a, b] = [self.min, self.max].map(|side| Vec3A::from(side - origin) / Vec3A::from(direction));
        (a.min(b).max_element(), a.max(b).min_element())
    }

    /// The distance to the farthest corner.
    pub(crate) fn reach(&self, point: Vec3) -> f32 {
        (point - self.min).max(self.max - point).length()
    }
}

impl FromIterator<Bounds> for Bounds {
    fn from_iter<I: IntoIterator<Item = Bounds>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::union)
    }
}

/// Finds which of many boxes are near something.
#[derive(Debug)]
pub struct Bvh(partitioning::Bvh);

impl Bvh {
    pub fn new(boxes: impl Iterator<Item = Bounds>) -> Self {
        // A line along a box's very side must still count as crossing it.
        let padded = |bounds: Bounds| {
            let pad = 1e-5 * bounds.min.abs().max(bounds.max.abs()).max_element() + 1e-30;
            if bounds.size().is_finite() {
                Aabb::new(bounds.min - pad, bounds.max + pad)
            } else {
                Aabb::new(Vec3::ZERO, Vec3::ZERO)
            }
        };
        Self(partitioning::Bvh::from_iter(BvhBuildStrategy::Binned, boxes.map(padded).enumerate()))
    }

    fn those(&self, test: impl Fn(Bounds) -> bool) -> impl Iterator<Item = usize> {
        let passes = move |node: &BvhNode| test(Bounds { min: node.mins(), max: node.maxs() });
        self.0.leaves(passes).map(|leaf| leaf as usize)
    }

    /// The numbers of those that an endless line crosses.
    pub fn along(&self, origin: Vec3, direction: Vec3) -> impl Iterator<Item = usize> {
        // Dividing by an exact zero could give NaN.
        let direction = direction.map(|part| if part == 0.0 { 1e-30 } else { part });
        self.those(move |bounds| {
            let (enters, leaves) = bounds.crossing(origin, direction);
            enters <= leaves
        })
    }

    pub fn touching(&self, other: Bounds) -> impl Iterator<Item = usize> {
        self.those(move |bounds| !bounds.intersection(other).is_empty())
    }
}
