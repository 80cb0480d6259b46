//! The order in which transparent instances are blended.

use super::cull::DrawCall;
use super::pipelines::Features;
use super::view::RenderView;
use crate::assets::FaceSide;
use crate::bounds::Bounds;

/// About how many pairs are compared. In a crowd, each is compared only with the largest, where a slip shows most.
const MAX_PAIRS: usize = 160_000;
const FEWEST_COMPARED: usize = 4;

struct TransparentItem<'r, 'a> {
    run: &'r DrawCall<'a>,
    side: FaceSide,
    bounds: Bounds,
}

impl TransparentItem<'_, '_> {
    /// Whether it must be drawn before another, for an eye at `origin`.
    fn precedes(&self, other: &Self, origin: glam::Vec3) -> bool {
        if std::ptr::eq(self.run, other.run) {
            return self.side == FaceSide::Backs;
        }
        let (far, near) = (&self.bounds, &other.bounds);
        let (below, above) = (far.max.cmplt(near.min), far.min.cmpgt(near.max));
        if (below | above).any() {
            // On every axis that parts them, the eye must be on the near one's side.
            return below & origin.cmpgt(near.min) | above & origin.cmplt(near.max) == below | above;
        }
        // What is inside something lies between the back of that and its front.
        other.side == FaceSide::Fronts && holds(near, far) || self.side == FaceSide::Backs && holds(far, near)
    }
}

/// It counts even if it sticks out, as ice does from a drink.
fn holds(outer: &Bounds, inner: &Bounds) -> bool {
    outer.distance(inner.center()) == 0.0 && outer.size().element_product() > 1.01 * inner.size().element_product()
}

/// Mends the order of runs that are sorted by their centres, which do not always tell: a small thing
/// under a wide sheet may well be the nearer, and so may a ball in a tank.
pub fn back_to_front<'a, 'r>(runs: &'r [DrawCall<'a>], render_view: &RenderView) -> Vec<(&'r DrawCall<'a>, FaceSide)> {
    let mut items = Vec::with_capacity(runs.len());
    for run in runs {
        let bounds = run.batch.bounds[run.instances.start as usize];
        if !run.batch.draw_state.features.contains(Features::CULL_BACK) {
            items.push(TransparentItem { run, side: FaceSide::Backs, bounds });
        }
        items.push(TransparentItem { run, side: FaceSide::Fronts, bounds });
    }
    let origin = if render_view.has_perspective() {
        render_view.origin
    } else {
        render_view.origin - render_view.forward() * 1e12
    };
    let (all, largest) = (Vec::from_iter(0..items.len()), largest(&items));
    // Depth first: an item waits until those that must precede it are drawn.
    let (mut order, mut is_reached, mut waiting) =
        (Vec::with_capacity(items.len()), vec![false; items.len()], Vec::new());
    let rivals = |item: usize| if largest.binary_search(&item).is_ok() { all.iter() } else { largest.iter() };
    for first in 0..items.len() {
        if !std::mem::replace(&mut is_reached[first], true) {
            waiting.push((first, rivals(first)));
        }
        while let Some((item, others)) = waiting.last_mut() {
            let item = &items[*item];
            match others.find(|&&other| !is_reached[other] && items[other].precedes(item, origin)) {
                Some(&earlier) => {
                    is_reached[earlier] = true;
                    waiting.push((earlier, rivals(earlier)));
                }
                None => {
                    order.push((item.run, item.side));
                    waiting.pop();
                }
            }
        }
    }
    order
}

/// The indices, in order, of the items that are compared with all others.
fn largest(items: &[TransparentItem]) -> Vec<usize> {
    let count = (MAX_PAIRS / items.len().max(1)).max(FEWEST_COMPARED);
    let mut indices = Vec::from_iter(0..items.len());
    if count < items.len() {
        let size = |index: usize| items[index].bounds.size().length_squared().to_bits();
        indices.select_nth_unstable_by_key(count, |&index| std::cmp::Reverse(size(index)));
        indices.truncate(count);
        indices.sort_unstable();
    }
    indices
}
