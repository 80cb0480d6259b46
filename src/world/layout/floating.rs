//! Things that nothing holds up.

use foldhash::HashMap;
use glam::Vec3;
use rapier3d::math::Pose;
use rapier3d::parry::query::distance;
use rapier3d::parry::shape::SharedShape;

use super::{LayoutItem, LayoutLinter, is_flat, length};
use crate::bounds::Bounds;

/// A gap smaller than this is not seen.
fn tolerance(thing: &LayoutItem) -> f32 {
    (0.01 * thing.bounds.size().max_element()).min(0.02)
}

impl LayoutLinter<'_> {
    pub(super) fn floating(&mut self) {
        let lowest = self.things.iter().map(|thing| thing.bounds.min.z).fold(f32::INFINITY, f32::min);
        let floor = self.world.extent().floor.min(lowest);
        // What is placed by relation is where it was asked to be, gap and all.
        let is_placed = |thing: &LayoutItem| {
            let mut upward = self.world.hierarchy.upward(thing.id).filter_map(|id| self.world.entity(id));
            upward.any(|above| {
                above.components.cold().relations.on.is_some() || above.components.cold().relations.beside.is_some()
            })
        };
        // Level ground at Z = 0 is the floor, even if something has strayed below it.
        let is_ground = |thing: &LayoutItem| {
            is_flat(&thing.bounds) && thing.bounds.min.z <= 0.0 && thing.bounds.max.z >= -tolerance(thing)
        };
        let stands = |thing: &LayoutItem| {
            thing.bounds.min.z <= floor + tolerance(thing) || !thing.is_plain || is_placed(thing) || is_ground(thing)
        };
        let mut is_held: Vec<bool> = self.things.iter().map(stands).collect();
        let ground = (0..self.things.len()).filter(|&thing| is_ground(&self.things[thing]));
        let ground = ground
            .max_by(|&a, &b| self.things[a].bounds.size().length().total_cmp(&self.things[b].bounds.size().length()));
        let is_buried = |thing: &LayoutItem| {
            let (above, own) = (ground.map_or(Bounds::EMPTY, |ground| self.things[ground].bounds), thing.bounds);
            own.max.z < above.min.z - 2.0 * tolerance(thing)
                && above.distance(own.center().with_z(above.min.z)) == 0.0
                && !is_placed(thing)
        };
        let lowest: Vec<usize> = (0..self.things.len()).filter(|&thing| is_held[thing]).collect();
        let buried: Vec<usize> = lowest
            .into_iter()
            .filter(|&thing| {
                is_buried(&self.things[thing]) && self.tree.touching(self.things[thing].bounds).count() == 1
            })
            .collect();
        let mut upward: Vec<usize> = (0..self.things.len()).filter(|&thing| !is_held[thing]).collect();
        upward.sort_by(|&a, &b| self.things[a].bounds.min.z.total_cmp(&self.things[b].bounds.min.z));

        // Each search gathers all that touches its first thing, and ends early at anything that is held.
        let (mut solids, mut is_seen, mut adrift) = (HashMap::default(), vec![false; self.things.len()], Vec::new());
        for &first in &upward {
            if std::mem::replace(&mut is_seen[first], true) {
                continue;
            }
            let (gap, below) = self.drop_from(first, floor);
            let rests = gap <= tolerance(&self.things[first]) && below.is_some_and(|below| is_held[below]);
            let (mut group, mut next, mut is_supported) = (vec![first], 0, rests);
            while let Some(&thing) = group.get(next).filter(|_| !is_supported) {
                let own = &self.things[thing];
                let near = Bounds::around(own.bounds.center(), own.bounds.size() / 2.0 + tolerance(own));
                for other in self.tree.touching(near) {
                    if !is_supported && (is_held[other] || !is_seen[other]) && self.touch(&mut solids, thing, other) {
                        is_supported = is_held[other];
                        group.extend((!std::mem::replace(&mut is_seen[other], true) && !is_supported).then_some(other));
                    }
                }
                next += 1;
            }
            solids.retain(|_, (_, shape): &mut (Pose, SharedShape)| {
                shape.as_trimesh().is_some_and(|mesh| mesh.num_triangles() > 200)
            });
            for &thing in &group {
                is_held[thing] = is_supported;
            }
            adrift.extend((!is_supported).then_some(first));
        }
        for thing in buried {
            if let Some(ground) = ground
                && self.is_open(thing)
            {
                let name = self.name(ground);
                self.report(
                    thing,
                    Some(ground),
                    &format!("is under `{name}`"),
                    &format!("raise it, or write `on: \"{name}\"`"),
                );
            }
        }
        // Where most things float, the scene is not one of things that stand.
        if adrift.len() > 3 && adrift.len() * 2 > self.things.len() {
            return;
        }
        for thing in adrift {
            if self.is_open(thing) {
                let (gap, below) = self.drop_from(thing, floor);
                let (what, help) = match below.map(|below| self.name(below)) {
                    Some(below) => {
                        (format!("`{below}`"), format!("nothing holds it up; `on: \"{below}\"` would rest it there"))
                    }
                    None => ("the ground".to_owned(), "lower it, or rest it on something with `on`".to_owned()),
                };
                self.report(thing, below, &format!("floats {} above {what}", length(gap)), &help);
            }
        }
    }

    fn touch(&self, solids: &mut HashMap<usize, (Pose, SharedShape)>, a: usize, b: usize) -> bool {
        let [(a_pose, a_shape), (b_pose, b_shape)] =
            [a, b].map(|index| solids.entry(index).or_insert_with(|| self.things[index].solid(1.0)).clone());
        !distance(&a_pose, &*a_shape, &b_pose, &*b_shape).is_ok_and(|gap| gap.distance > tolerance(&self.things[a]))
    }

    /// How far a thing would fall, and onto what.
    fn drop_from(&self, thing: usize, floor: f32) -> (f32, Option<usize>) {
        let bounds = self.things[thing].bounds;
        let (origin, mut nearest) = (bounds.center().with_z(bounds.min.z), (bounds.min.z - floor, None));
        for other in self.tree.along(origin, Vec3::NEG_Z).filter(|&other| other != thing) {
            self.things[other].shape.raycast_all(self.things[other].matrix, origin, Vec3::NEG_Z, &mut |hit| {
                if (-tolerance(&self.things[thing])..=nearest.0 * 1.001).contains(&hit.along) {
                    nearest = (hit.along, Some(other));
                }
            });
        }
        nearest
    }
}
