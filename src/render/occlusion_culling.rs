//! What is hidden behind large solid boxes, which is most of a level that has been blocked out.
//!
//! A coarse grid over the picture holds, for each cell, a depth beyond which nothing in it can be seen.

use glam::{Mat4, UVec2, Vec2, Vec3};

use super::batch::{Batch, CLUSTER};
use super::pipelines::Features;
use super::view::RenderView;
use crate::bounds::Bounds;

const CELLS: UVec2 = UVec2::new(96, 54);

/// A box hides too little to be worth its time if it is less than this share of the picture's height.
const SMALLEST: f32 = 0.15;
const MAX_BOXES: usize = 96;

/// With fewer instances than this, there is too little to hide.
const FEWEST_INSTANCES: usize = 200;

pub struct OcclusionBuffer<'a> {
    render_view: &'a RenderView,
    clip_from_relative: Mat4,
    depths: Vec<f32>,
}

impl<'a> OcclusionBuffer<'a> {
    /// None if nothing in view is worth it.
    pub fn of(batches: &[&Batch], render_view: &'a RenderView) -> Option<Self> {
        if !render_view.has_perspective()
            || batches.iter().map(|batch| batch.instances.len()).sum::<usize>() < FEWEST_INSTANCES
        {
            return None;
        }
        let frustum = render_view.frustum();
        let least = SMALLEST * (render_view.window[1].y - render_view.window[0].y);
        let is_large =
            |size: f32, bounds: &Bounds| size > least * bounds.distance(render_view.origin) && frustum.sees(bounds);
        let is_solid = |batch: &&&Batch| {
            batch.has_faces()
                && batch.mesh.primitive.is_box
                && !batch.draw_state.features.intersects(Features::BLEND | Features::ALPHA_TEST)
        };
        let mut boxes = Vec::new();
        for batch in batches.iter().filter(is_solid) {
            let own = batch.mesh.primitive.bounds;
            let clusters = batch.clusters.iter().enumerate();
            for (number, _) in
                clusters.filter(|(_, cluster)| is_large(own.size().length() * cluster.scale, &cluster.bounds))
            {
                let members = batch.bounds.iter().zip(&batch.instances).skip(number * CLUSTER).take(CLUSTER);
                let large = members.filter(|(bounds, _)| is_large(bounds.size().max_element(), bounds));
                boxes.extend(
                    large.map(|(bounds, instance)| (bounds.distance(render_view.origin), bounds, own, instance)),
                );
            }
        }
        if boxes.is_empty() {
            return None;
        }
        boxes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let depths = vec![f32::INFINITY; CELLS.element_product() as usize];
        let mut occluders = Self { render_view, clip_from_relative: render_view.clip_from_relative(), depths };
        for (_, bounds, own, instance) in boxes.iter().take(MAX_BOXES) {
            if !occluders.hide(bounds) {
                occluders.add(bounds, own, &instance.matrix());
            }
        }
        Some(occluders)
    }

    /// The first and last cell that a box touches, and the depth of its nearest corner.
    fn cells(&self, bounds: &Bounds) -> (UVec2, UVec2, f32) {
        let corners =
            bounds.corners().map(|corner| self.clip_from_relative * (corner - self.render_view.origin).extend(1.0));
        let nearest = corners.iter().map(|corner| corner.w).fold(f32::INFINITY, f32::min);
        if nearest <= 0.0 {
            return (UVec2::ZERO, CELLS - 1, 0.0);
        }
        let seen = Bounds::of(corners.map(|corner| corner.truncate() / corner.w));
        let cell = |at: Vec3| ((at.truncate() + 1.0) * 0.5 * CELLS.as_vec2()).as_uvec2().min(CELLS - 1);
        (cell(seen.min), cell(seen.max), nearest)
    }

    pub fn hide(&self, bounds: &Bounds) -> bool {
        let (first, last, nearest) = self.cells(bounds);
        // The margin keeps a box from hiding itself, or the lines that are drawn just before it.
        let is_behind = |depth: &f32| depth * 1.02 < nearest;
        (first.y..=last.y).all(|row| {
            self.depths[(row * CELLS.x) as usize..][first.x as usize..=last.x as usize].iter().all(is_behind)
        })
    }

    /// A box is convex. So if the rays through a cell's four corners all meet it, it covers the
    /// cell, and nowhere in the cell is it farther than at one of those.
    fn add(&mut self, bounds: &Bounds, own: &Bounds, world_from_own: &glam::Affine3A) {
        let own_from_world = world_from_own.inverse();
        let origin = own_from_world.transform_point3(self.render_view.origin);
        // From inside, or nearly, its faces are cut away and hide nothing.
        if !own_from_world.is_finite() || own.distance(origin) < 0.01 * own.size().min_element() {
            return;
        }
        let own_from_view = own_from_world.matrix3 * glam::Mat3A::from(self.render_view.world_from_view);
        let [low, high] = self.render_view.window;
        let depth = |corner: UVec2| {
            let ray = own_from_view * (low + (high - low) * corner.as_vec2() / CELLS.as_vec2()).extend(-1.0);
            let (enters, leaves) = own.crossing(origin, ray);
            if enters > 2.0 * self.render_view.near() && enters <= leaves { enters } else { f32::INFINITY }
        };
        let (first, last, _) = self.cells(bounds);
        let row = |y: u32| (first.x..=last.x + 1).map(|x| depth(UVec2::new(x, y))).collect::<Vec<f32>>();
        let mut below = row(first.y);
        for y in first.y..=last.y {
            let above = row(y + 1);
            let farthest = below
                .windows(2)
                .zip(above.windows(2))
                .map(|(a, b)| Vec2::from_slice(a).max(Vec2::from_slice(b)).max_element());
            for (cell, depth) in self.depths[(y * CELLS.x + first.x) as usize..].iter_mut().zip(farthest) {
                *cell = cell.min(depth);
            }
            below = above;
        }
    }
}
