//! The room that an entity takes with its descendants, seen from another's frame.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, DAffine3, DVec3, Mat2, Mat3, Vec2, Vec3};

use crate::assets::{Builtin, Geometry, ImportedModel, RayHit};
use crate::bounds::{Bounds, Bvh};
use crate::origin::{near, rebased};

/// Finds tight bounds. A model that is measured at many angles is measured by its hull, which has few points.
#[derive(Default)]
pub struct BoundsCache(RefCell<HashMap<*const Geometry, Measured>>);

/// How often a model has been measured at an angle, and its hull if that is often.
type Measured = (u32, Option<Vec<Vec3>>);

impl BoundsCache {
    const HULL_PAYS_AFTER: u32 = 32;

    pub fn bounds(&self, shape: &ImportedModel, matrix: &Affine3A) -> Bounds {
        let mut known = self.0.borrow_mut();
        let (uses, hull) = known.entry(Arc::as_ptr(&shape.geometry)).or_default();
        let is_square = matrix.matrix3.to_cols_array().iter().filter(|&&cell| cell != 0.0).count() <= 3;
        *uses += u32::from(!is_square);
        if *uses == Self::HULL_PAYS_AFTER && !is_square {
            let points: Vec<Vec3> = shape.geometry.points(&Affine3A::IDENTITY).collect();
            *hull = rapier3d::parry::transformation::try_convex_hull(&points).ok().map(|(corners, _)| corners);
        }
        let whole = *matrix * shape.model_from_file;
        match hull.as_ref().filter(|_| !is_square) {
            Some(hull) => Bounds::of(hull.iter().map(|&point| whole.transform_point3(point))),
            None => shape.bounds_under(matrix),
        }
    }
}

/// Level axes: the ways that an entity's X and Y go, seen from above.
pub fn level_axes(matrix: &Affine3A) -> Mat2 {
    let [x, y] = [matrix.matrix3.x_axis, matrix.matrix3.y_axis].map(|axis| axis.normalize_or_zero().truncate());
    let forward = if x.length_squared() > 1e-6 { x.normalize() } else { -y.normalize_or(Vec2::Y).perp() };
    // A quarter turn leaves a trace in the other axis, which would spoil round numbers.
    let forward = if forward.abs().min_element() < 1e-6 { forward.round() } else { forward };
    Mat2::from_cols(forward, forward.perp() * if forward.perp().dot(y) < -1e-3 { -1.0 } else { 1.0 })
}

pub fn lift(axes: Mat2) -> Affine3A {
    Affine3A::from_mat3(Mat3::from_mat2(axes))
}

/// A subtree's box along its own level axes, in some frame.
#[derive(Clone, Copy)]
pub struct YawBox {
    pub axes: Mat2,
    pub bounds: Bounds,
}

impl YawBox {
    pub fn center(&self) -> Vec3 {
        lift(self.axes).transform_point3(self.bounds.center())
    }
}

/// The model of one node of a subtree.
pub struct SubtreeModel<'a> {
    pub node: u32,
    pub shape: &'a ImportedModel,
    pub matrix: Affine3A,
}

impl SubtreeModel<'_> {
    pub fn measure(&self, bounds_cache: &BoundsCache, frame_from_parent: &Affine3A) -> YawBox {
        let matrix = *frame_from_parent * self.matrix;
        let axes = level_axes(&matrix);
        YawBox { axes, bounds: bounds_cache.bounds(self.shape, &(lift(axes.transpose()) * matrix)) }
    }

    /// Whether it is a circle from above.
    pub fn is_round(&self) -> bool {
        let stands = self.matrix.matrix3.z_axis.normalize_or_zero().z.abs() > 0.999;
        self.shape.is(Builtin::Sphere) || stands && Builtin::ROUND.iter().any(|&round| self.shape.is(round))
    }
}

/// A node, its model, and its matrix.
pub type Member<'a> = (u32, &'a ImportedModel, DAffine3);

/// All is in the frame of `parent`, measured from `origin`.
pub struct Subtree<'a> {
    pub origin: DVec3,
    pub parent: Option<u32>,
    pub models: Vec<SubtreeModel<'a>>,
    /// The highest of its models'.
    pub decal_layer: u8,
    /// The matrix whose axes and origin count as its own.
    own: Affine3A,
    upright: OnceCell<YawBox>,
    tree: OnceCell<Bvh>,
}

impl<'a> Subtree<'a> {
    pub fn new(parent: Option<u32>, own: DAffine3, members: Vec<Member<'a>>) -> Self {
        let origin =
            near(members.first().map_or(own.translation, |(_, shape, matrix)| matrix.transform_point3(shape.offset)));
        let model = |(node, shape, matrix): Member<'a>| SubtreeModel {
            node,
            shape,
            matrix: rebased(&matrix, shape.offset, origin),
        };
        let (own, models) = (rebased(&own, DVec3::ZERO, origin), members.into_iter().map(model).collect());
        Self { origin, parent, models, decal_layer: 0, own, upright: OnceCell::new(), tree: OnceCell::new() }
    }

    /// Without any model, it is a point.
    pub fn bounds(&self, bounds_cache: &BoundsCache, matrix: &Affine3A) -> Bounds {
        let all: Bounds =
            self.models.iter().map(|model| bounds_cache.bounds(model.shape, &(*matrix * model.matrix))).collect();
        all.nonempty().unwrap_or_else(|| Bounds::of([matrix.transform_point3(self.own.translation.into())]))
    }

    pub fn measure(&self, bounds_cache: &BoundsCache, frame_from_parent: &Affine3A) -> YawBox {
        let tight = |matrix: &Affine3A| {
            let axes = level_axes(&(*matrix * self.own));
            YawBox { axes, bounds: self.bounds(bounds_cache, &(lift(axes.transpose()) * *matrix)) }
        };
        let linear = frame_from_parent.matrix3;
        let tilt = Vec2::new(linear.x_axis.z, linear.y_axis.z).length() + linear.z_axis.truncate().length();
        if tilt > 1e-6 * linear.z_axis.z.abs() {
            return tight(frame_from_parent);
        }
        // Frames that differ only by a turn about Z, a shift and a scale share one measuring.
        let upright = self.upright.get_or_init(|| tight(&Affine3A::IDENTITY));
        let from_upright = *frame_from_parent * lift(upright.axes);
        let axes = level_axes(&from_upright);
        YawBox { axes, bounds: upright.bounds.transformed(&(lift(axes.transpose()) * from_upright)) }
    }

    /// The faces on a line.
    pub fn raycast_all(&self, origin: Vec3, direction: Vec3, found: &mut impl FnMut(RayHit)) {
        let boxes = self.models.iter().map(|model| model.shape.bounds().transformed(&model.matrix));
        for model in self.tree.get_or_init(|| Bvh::new(boxes)).along(origin, direction) {
            let SubtreeModel { shape, matrix, .. } = &self.models[model];
            shape.raycast_all(matrix, origin, direction, found);
        }
    }
}
