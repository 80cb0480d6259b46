//! `check --layout`: what is probably not where its author meant it to be.
//!
//! A false alarm costs more than a miss, so whatever moves, shines or can be seen through is left alone.

mod floating;
mod sinking;

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use glam::{Affine3A, Vec3};
use rapier3d::math::Pose;
use rapier3d::parry::shape::SharedShape;

use super::{EntityId, World, colliders};
use crate::assets::ImportedModel;
use crate::bounds::{Bounds, Bvh};
use crate::diagnostic::Diagnostic;
use crate::scene::{Collider, Draw};

const MAX_FINDINGS: usize = 200;

pub struct LayoutWarning {
    pub entity: EntityId,
    /// The other entity that it is about.
    pub other: Option<EntityId>,
    pub diagnostic: Diagnostic,
}

/// An entity that shows a model.
struct LayoutItem<'a> {
    id: EntityId,
    shape: &'a ImportedModel,
    matrix: &'a Affine3A,
    bounds: Bounds,
    /// Stands for its text, which its fellow copies share.
    origin: usize,
    /// It stays still, is opaque and is no lamp.
    is_plain: bool,
}

impl LayoutItem<'_> {
    /// Its faces, shrunk toward its middle to some share of their size.
    fn solid(&self, share: f32) -> (Pose, SharedShape) {
        let collider = if self.shape.is_box() { Collider::Box { half_extents: None } } else { Collider::Mesh };
        let shrink =
            Affine3A::from_translation(self.bounds.center() * (1.0 - share)) * Affine3A::from_scale(Vec3::splat(share));
        colliders::build(&collider, Some(self.shape), &(shrink * *self.matrix))
    }
}

fn is_flat(bounds: &Bounds) -> bool {
    bounds.size().z < 0.15 * bounds.size().truncate().min_element()
}

struct LayoutLinter<'a> {
    world: &'a World,
    things: Vec<LayoutItem<'a>>,
    tree: Bvh,
    findings: Vec<LayoutWarning>,
    reported: HashSet<usize>,
}

pub fn survey(world: &World) -> Vec<LayoutWarning> {
    let bounds_cache = super::place::BoundsCache::default();
    let thing = |&id: &EntityId| {
        let (renderable, matrix, entity) = (
            world.renderable(id).filter(|renderable| !renderable.is_placeholder)?,
            world.matrix(id)?,
            world.entity(id)?,
        );
        let mut upward = world.hierarchy.upward(id).filter_map(|id| world.entity(id));
        let moves = upward.any(|above| above.is_driven() || above.components.cold().body.is_some());
        let is_opaque =
            renderable.material_slots.iter().any(|material_slot| material_slot.color(entity.props.color).w >= 1.0);
        let is_plain = !moves
            && is_opaque
            && entity.components.cold().light.is_none()
            && entity.components.draw != Draw::Wireframe;
        let bounds = bounds_cache
            .bounds(&renderable.shape, matrix)
            .nonempty()
            .filter(|bounds| world.is_shown(id) && bounds.size().is_finite())?;
        Some(LayoutItem {
            id,
            shape: &renderable.shape,
            matrix,
            bounds,
            origin: entity.template_id(),
            is_plain: is_plain && renderable.shape.geometry.triangle_count() > 0,
        })
    };
    let things: Vec<LayoutItem> = world.file_order.iter().filter_map(thing).collect();
    let tree = Bvh::new(things.iter().map(|thing| thing.bounds));
    let mut survey = LayoutLinter { world, things, tree, findings: Vec::new(), reported: HashSet::default() };
    survey.duplicates();
    survey.odd_sizes();
    survey.sinking();
    survey.floating();
    survey.findings
}

/// A length as a person would say it.
fn length(metres: f32) -> String {
    match metres {
        ..0.01 => format!("{:.1} mm", metres * 1000.0),
        ..1.0 => format!("{:.0} cm", metres * 100.0),
        _ => format!("{} m", (metres * 100.0).round() / 100.0),
    }
}

impl LayoutLinter<'_> {
    fn name(&self, thing: usize) -> String {
        self.world.path(self.things[thing].id).unwrap_or_default()
    }

    fn is_open(&self, thing: usize) -> bool {
        self.things[thing].is_plain
            && !self.reported.contains(&self.things[thing].origin)
            && self.findings.len() < MAX_FINDINGS
    }

    /// Each piece of text is told of once, for the first thing that is wrong with it.
    fn report(&mut self, thing: usize, other: Option<usize>, what: &str, help: &str) {
        if self.findings.len() < MAX_FINDINGS && self.reported.insert(self.things[thing].origin) {
            let diagnostic = Diagnostic::warning(format!("`{}` {what}", self.name(thing))).help(help);
            self.findings.push(LayoutWarning {
                entity: self.things[thing].id,
                other: other.map(|other| self.things[other].id),
                diagnostic,
            });
        }
    }

    fn duplicates(&mut self) {
        let mut first_at = HashMap::default();
        for thing in 0..self.things.len() {
            let LayoutItem { id, shape, matrix, is_plain, .. } = self.things[thing];
            let cells =
                (*matrix * shape.model_from_file).to_cols_array().map(|cell| ((cell * 1e5).round() + 0.0).to_bits());
            let draw = self.world.entity(id).map(|entity| entity.components.draw);
            let first = *first_at.entry((Arc::as_ptr(&shape.geometry), cells, draw)).or_insert(thing);
            let [a, b] = [first, thing].map(|thing| self.world.entity(self.things[thing].id));
            let moves_alike =
                a.zip(b).is_some_and(|(a, b)| a.components.spin == b.components.spin && a.animation == b.animation);
            if first != thing
                && (is_plain && self.things[first].is_plain
                    || moves_alike && self.world.parent(id) == self.world.parent(self.things[first].id))
            {
                let what = format!("is an exact duplicate of `{}`", self.name(first));
                self.report(thing, Some(first), &what, "remove one of them, or move it");
            }
        }
    }

    /// Looks for a wide gap in the sizes of things, and blames the fewer on one side of it.
    fn odd_sizes(&mut self) {
        let size = |thing: &LayoutItem| thing.bounds.size().max_element();
        // Ground, sea and sky are meant to dwarf the rest.
        let is_backdrop = |thing: &LayoutItem| {
            let is_unlit = self.world.renderable(thing.id).is_some_and(|renderable| {
                renderable.material_slots.iter().all(|material_slot| material_slot.pbr_material.unlit)
            });
            is_flat(&thing.bounds) || is_unlit
        };
        let mut seen = HashSet::default();
        let all = self
            .things
            .iter()
            .enumerate()
            .filter(|(_, thing)| seen.insert(thing.origin) && !is_backdrop(thing) && size(thing) > 0.0);
        let mut sizes: Vec<(f32, usize)> = all.map(|(index, thing)| (size(thing), index)).collect();
        sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
        for gap in (1..sizes.len()).filter(|&gap| sizes[gap].0 >= 10.0 * sizes[gap - 1].0) {
            let (small, large) = sizes.split_at(gap);
            let usual = |group: &[(f32, usize)]| group[group.len() / 2].0;
            let oddness = |group: &[(f32, usize)]| (std::cmp::Reverse(group.len()), usual(group).ln().abs());
            let (odd, rest) = if oddness(small) > oddness(large) { (small, large) } else { (large, small) };
            for &(own, thing) in odd {
                let ratio = own / usual(rest);
                if ratio.max(1.0 / ratio) >= 50.0 {
                    let how = if ratio > 1.0 {
                        format!("{ratio:.0} times the size of")
                    } else {
                        format!("{:.0} times smaller than", 1.0 / ratio)
                    };
                    let what = format!("is {} across, {how} its neighbours", length(own));
                    self.report(
                        thing,
                        None,
                        &what,
                        "if its file is in other units, give the model a `height` or `scale`",
                    );
                }
            }
        }
    }
}
