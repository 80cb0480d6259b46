//! Things that are partly inside others, judged by upright lines through both.

use glam::{Vec2, Vec3};
use rapier3d::parry::query::intersection_test;
use smallvec::SmallVec;

use super::{LayoutItem, LayoutLinter, is_flat, length};
use crate::assets::Builtin;
use crate::bounds::Bounds;

/// Lines along each side of a thing's footprint.
const LINES: usize = 7;

/// Walls meet and joints overlap, so less of a thing than this inside another is taken as meant.
const SHARE: f32 = 0.25;

/// Testing the faces of larger meshes against each other would take too long.
const MAX_TRIANGLES: usize = 20_000;

/// The stretches of an upright line that are inside a thing, as top and bottom. A sheet has one of no length.
fn inside(thing: &LayoutItem, at: Vec2) -> SmallVec<[(f32, f32); 4]> {
    let (top, mut hits) = (thing.bounds.max.z, SmallVec::<[(f32, bool); 8]>::new());
    thing
        .shape
        .raycast_all(thing.matrix, at.extend(top), Vec3::NEG_Z, &mut |hit| hits.push((top - hit.along, hit.is_front)));
    hits.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let mut stretches = SmallVec::new();
    for (height, is_front) in hits {
        match stretches.last_mut() {
            _ if is_front => stretches.push((height, height)),
            Some((top, bottom)) if top == bottom => *bottom = height,
            _ => {}
        }
    }
    stretches.dedup();
    stretches
}

fn lines(bounds: &Bounds) -> impl Iterator<Item = Vec2> {
    let share = |line: usize| Vec2::new((line % LINES) as f32 + 0.47, (line / LINES) as f32 + 0.53) / LINES as f32;
    (0..LINES * LINES).map(move |line| bounds.min.truncate() + share(line) * bounds.size().truncate())
}

fn footprint(bounds: &Bounds) -> f32 {
    bounds.size().truncate().element_product()
}

/// Says how `small` is in `large`, if it is by enough to matter.
fn sunk(small: &LayoutItem, large: &LayoutItem) -> Option<String> {
    let (own, shared) = (small.bounds, small.bounds.intersection(large.bounds));
    let least = (0.04 * own.size().z).max(0.004 * own.size().max_element());
    if shared.size().z.max(large.bounds.max.z - own.min.z) < least || is_fitted(small, large) {
        return None;
    }
    let (mut volume, mut overlap, mut depths) = (0.0, 0.0, Vec::new());
    for at in lines(&own) {
        let (mine, theirs) = (inside(small, at), inside(large, at));
        volume += mine.iter().map(|(top, bottom)| top - bottom).sum::<f32>();
        overlap += mine.iter().flat_map(|a| theirs.iter().map(|b| (a.0.min(b.0) - a.1.max(b.1)).max(0.0))).sum::<f32>();
        // A surface of the other near the foot of this one, with nothing of the other beneath to stand on.
        let crossing = theirs.iter().rfind(|(top, _)| *top > own.min.z - least).map(|(top, _)| top - own.min.z);
        depths.extend(crossing.filter(|&depth| depth > least && depth < 0.6 * own.size().z));
    }
    if depths.len() * 10 >= LINES * LINES * 9 {
        return Some(format!("sinks {} into", length(depths.into_iter().fold(f32::INFINITY, f32::min))));
    }
    if overlap > SHARE * volume {
        return Some(format!("sinks, with {:.0}% of its bulk, into", (overlap / volume).min(1.0) * 100.0));
    }
    // What only rests against the other, or overlaps it at an end, comes free when it shrinks.
    let is_light = [small, large].iter().all(|thing| thing.shape.geometry.triangle_count() <= MAX_TRIANGLES);
    let (pose, shape) = (is_light && footprint(&shared) > 0.0).then(|| large.solid(1.0))?;
    let crosses = |share: f32| {
        let (own_pose, own_shape) = small.solid(share);
        intersection_test(&own_pose, &*own_shape, &pose, &*shape).is_ok_and(|test| test.intersecting)
    };
    [0.6, 0.95].into_iter().all(crosses).then(|| "passes through".to_owned())
}

/// A door, window or board in a wall, or a rug under what stands on it.
fn is_fitted(small: &LayoutItem, large: &LayoutItem) -> bool {
    let thin_way = |thing: &LayoutItem| {
        let sizes =
            thing.shape.bounds().size() * Vec3::from([0, 1, 2].map(|axis| thing.matrix.matrix3.col(axis).length()));
        let way = Vec3::from(thing.matrix.matrix3.col(sizes.min_position())).normalize_or_zero();
        if sizes.min_element() < 0.15 * sizes.max_element() { way } else { Vec3::ZERO }
    };
    let is_rug = is_flat(&small.bounds) && (small.bounds.min.z - large.bounds.min.z).abs() <= small.bounds.size().z;
    is_rug || thin_way(large).z.abs() < 0.1 && thin_way(small).dot(thin_way(large)).abs() > 0.9
}

impl LayoutLinter<'_> {
    pub(super) fn sinking(&mut self) {
        for thing in 0..self.things.len() {
            let own = &self.things[thing];
            let size = |index: usize| (self.things[index].bounds.size().length(), std::cmp::Reverse(index));
            let inner = Bounds::around(own.bounds.center(), own.bounds.size() * 0.48);
            let larger =
                self.tree.touching(inner).filter(|&other| self.things[other].is_plain && size(other) > size(thing));
            let mut larger = larger
                .filter(|&other| !self.is_meant(own, &self.things[other]))
                .take(if self.is_open(thing) { 16 } else { 0 });
            let found = larger.find_map(|other| Some((other, sunk(own, &self.things[other])?)));
            drop(larger);
            if let Some((other, how)) = found {
                let name = self.name(other);
                self.report(
                    thing,
                    Some(other),
                    &format!("{how} `{name}`"),
                    "move it, or place it with `on` or `beside`; parts of one thing go in one entity's `children`",
                );
            }
        }
    }

    /// Parts of one whole may overlap, as may the copies of one repeat, and something with what it is put `on`.
    fn is_meant(&self, a: &LayoutItem, b: &LayoutItem) -> bool {
        let world = self.world;
        let [above_a, above_b] =
            [a, b].map(|thing| world.hierarchy.upward(thing.id).take(32).collect::<SmallVec<[_; 4]>>());
        let is_built_in = |thing: &LayoutItem| Builtin::ALL.iter().any(|(_, builtin)| thing.shape.is(*builtin));
        let is_assembly = is_built_in(a) && is_built_in(b) && above_a.iter().any(|id| above_b.contains(id))
            || above_a.contains(&b.id)
            || above_b.contains(&a.id);
        let entities = |above: SmallVec<[_; 4]>| above.into_iter().filter_map(|id| world.entity(id));
        let is_on =
            entities(above_a.clone()).filter_map(|entity| entity.components.cold().relations.on.as_ref()).any(|on| {
                let target = crate::scene::names::base_of(on.of.rsplit('/').next().unwrap_or_default());
                entities(above_b.clone()).any(|other| other.components.base() == target)
            });
        let are_fellows = entities(above_a.clone())
            .filter(|entity| entity.copy.is_some())
            .any(|copy| entities(above_b.clone()).any(|other| other.template_id() == copy.template_id()));
        is_assembly || is_on || are_fellows
    }
}
