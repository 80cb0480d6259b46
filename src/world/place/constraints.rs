//! The geometry of one entity's relations.

use std::sync::Arc;

use glam::{Affine3A, DAffine3, DVec3, Mat2, Quat, Vec2, Vec3};
use smallvec::SmallVec;

use super::Solver;
use super::subtree::{Subtree, YawBox, lift};
use crate::assets::RayHit;
use crate::diagnostic::{Diagnostic, counted};
use crate::scene::{InstanceProps, LookAt};

/// Turning something changes how far it reaches toward what it stands beside, and so where it
/// stands and which way it must turn. This many rounds settle that.
const ROUNDS: usize = 6;

/// What a node stands on and beside, in its parent's frame.
struct Supports<'a> {
    on: Option<(std::rc::Rc<Subtree<'a>>, Affine3A, YawBox)>,
    beside: Option<YawBox>,
    /// The node with its parts, in its own frame.
    own: Subtree<'a>,
}

impl Supports<'_> {
    fn anchor(&self) -> Option<&YawBox> {
        self.beside.as_ref().or(self.on.as_ref().map(|(.., measure)| measure))
    }
}

impl<'a> Solver<'a> {
    fn supports(&mut self, node: u32) -> Supports<'a> {
        self.move_to(node);
        let [on, beside, _] = self.targets(node);
        let on = on
            .map(|target| self.subtree(target, node))
            .map(|(subtree, matrix)| (subtree.clone(), matrix, subtree.measure(&self.bounds_cache, &matrix)));
        let mut members = Vec::new();
        self.members(node, DAffine3::IDENTITY, &mut members);
        Supports {
            on,
            beside: beside.map(|target| self.measure(target, node)),
            own: Subtree::new(None, DAffine3::IDENTITY, members),
        }
    }

    pub(super) fn solve_pivot(&mut self, node: u32) {
        let (supports, written) = (self.supports(node), self.nodes[node as usize].data.props);
        let pivot = self.solve_position(node, &supports, &written).map_or(written.position, |(_, pivot)| pivot);
        self.unturned.insert(node, pivot);
    }

    pub(super) fn place(&mut self, node: u32) {
        let (supports, components) = (self.supports(node), self.nodes[node as usize].data.components.clone());
        let axes = supports.anchor().map_or(Mat2::IDENTITY, |anchor| anchor.axes);
        let mut written = self.nodes[node as usize].data.props;
        if components.cold().relations.follows_ring {
            written.add_yaw(axes.x_axis.to_angle().to_degrees());
        }
        let goal = match (&components.cold().relations.look_at, self.looks_back(node)) {
            (Some(LookAt::Point(point)), _) => Some(*point),
            (_, Some(other)) => {
                let matrix =
                    self.hierarchy.between(self.nodes, self.hierarchy.parent(other), self.hierarchy.parent(node));
                Some(matrix.transform_point3(self.unturned[&other]))
            }
            _ => self.targets(node)[2].map(|target| self.measure(target, node).center().as_dvec3() + self.origin),
        };
        let mut props = written;
        let rounds = if supports.beside.is_some() || components.aims_its_light() { ROUNDS } else { 1 };
        for _ in 0..rounds {
            let Some(goal) = goal else { break };
            let toward =
                goal - self.solve_position(node, &supports, &props).map_or(written.position, |(_, pivot)| pivot);
            // A mirror has turned its +X around already.
            let toward = toward.as_vec3() * written.scale.x.signum();
            let is_overhead =
                toward.truncate().length() <= 1e-6 * (toward.length() + (goal - self.origin).length() as f32);
            let yaw = if is_overhead { 0.0 } else { toward.truncate().to_angle() };
            props = written;
            if components.aims_its_light() {
                let pitch = Quat::from_rotation_y(-toward.z.atan2(toward.truncate().length()));
                let aimed = Quat::from_rotation_z(yaw) * pitch * written.orientation.rotation();
                let (axis, angle) = aimed.to_axis_angle();
                props.orientation = crate::scene::Orientation::Axis { axis, angle: angle.to_degrees() };
            } else {
                props.add_yaw(yaw.to_degrees());
            }
        }
        match self.solve_position(node, &supports, &props) {
            Ok((position, _)) => props.position = position,
            Err(error) => self.fail(node, &["on"], *error),
        }
        if written.position.z == 0.0 {
            self.mark_decals(&supports, &props);
        }
        let data = &mut self.nodes[node as usize].data;
        if props.position.is_finite() && props.orientation.rotation().is_finite() {
            data.props = props;
        }
        if axes != Mat2::IDENTITY {
            if let Some(animation) = &mut data.animation {
                Arc::make_mut(animation).axes = axes;
            }
            self.axes.entry(data.template_id()).or_insert(axes);
        }
    }

    /// A flat thing that rests on a surface lies in its very plane, where the two would fight for depth.
    fn mark_decals(&mut self, supports: &Supports, props: &InstanceProps) {
        let Some((target, ..)) = &supports.on else { return };
        let turned = InstanceProps { position: DVec3::ZERO, ..*props }.matrix(None, 0.0);
        for model in &supports.own.models {
            let size = model.shape.bounds().transformed(&(turned * model.matrix)).size();
            if size.z < 1e-4 * size.max_element() {
                let layer = &mut self.nodes[model.node as usize].data.decal_layer;
                *layer = layer.saturating_add(target.decal_layer).saturating_add(1);
            }
        }
    }

    /// The position of a node that is turned as in `props`, and the point that it looks from.
    fn solve_position(
        &self,
        node: u32,
        supports: &Supports,
        props: &InstanceProps,
    ) -> Result<(DVec3, DVec3), Box<Diagnostic>> {
        let Some(anchor) = supports.anchor() else { return Ok((props.position, props.position)) };
        let relations = &self.nodes[node as usize].data.components.cold().relations;
        let turned = InstanceProps { position: DVec3::ZERO, ..*props }.matrix(None, 0.0);
        let own = supports.own.bounds(&self.bounds_cache, &(lift(anchor.axes.transpose()) * turned));
        let apart = relations.beside.as_ref().filter(|_| supports.beside.is_some()).map_or(Vec2::ZERO, |beside| {
            beside.side.way() * ((anchor.bounds.size() + own.size()).truncate() / 2.0 + beside.gap)
        });
        let written = props.position.as_vec3();
        let middle = anchor.axes * (anchor.bounds.center().truncate() + apart + written.truncate());
        let floor = match &supports.on {
            Some((subtree, matrix, measure)) => {
                let (origin, back) = (middle.extend(measure.bounds.max.z), matrix.inverse());
                let mut hits = SmallVec::<[RayHit; 8]>::new();
                subtree.raycast_all(back.transform_point3(origin), back.transform_vector3(Vec3::NEG_Z), &mut |hit| {
                    hits.push(hit)
                });
                let tolerance = 1e-4 * measure.bounds.size().max_element();
                let better = || {
                    let has_face = |offset: &Vec2| {
                        let (at, mut is_hit) = (measure.center() + (measure.axes * *offset).extend(0.0), false);
                        subtree.raycast_all(back.transform_point3(at), back.transform_vector3(Vec3::Z), &mut |_| {
                            is_hit = true
                        });
                        is_hit
                    };
                    let shares = [-0.2, 0.2, -0.4, 0.4]
                        .into_iter()
                        .flat_map(|x| [0.0, -0.2, 0.2, -0.4, 0.4].map(|y| Vec2::new(x, y)));
                    let offsets =
                        shares.map(|share| (share * measure.bounds.size().truncate() * 100.0).round() / 100.0);
                    (written == Vec3::ZERO && supports.beside.is_none())
                        .then(|| offsets.into_iter().find(has_face))
                        .flatten()
                };
                origin.z - self.surface(node, subtree, &mut hits, (tolerance, origin.z), better)?
            }
            None => anchor.bounds.min.z,
        };
        let bottom = floor + written.z;
        let position = (middle - anchor.axes * own.center().truncate()).extend(bottom - own.min.z);
        Ok((
            self.origin + position.as_dvec3() - turned.matrix3.as_dmat3() * supports.own.origin,
            self.origin + middle.extend(bottom + own.size().z / 2.0).as_dvec3(),
        ))
    }

    /// How far below the target's top the surface is that a node rests on.
    fn surface(
        &self,
        node: u32,
        target: &Subtree,
        hits: &mut [RayHit],
        (tolerance, top): (f32, f32),
        better: impl Fn() -> Option<Vec2>,
    ) -> Result<f32, Box<Diagnostic>> {
        let own = &self.nodes[node as usize];
        let Some(on) = &own.data.components.cold().relations.on else { return Ok(0.0) };
        hits.sort_by(|a, b| b.along.total_cmp(&a.along));
        let mut levels: SmallVec<[f32; 8]> = hits.iter().filter(|hit| hit.is_front).map(|hit| hit.along).collect();
        levels.dedup_by(|upper, lower| {
            let is_same = *lower - *upper < tolerance;
            *lower = if is_same { *upper } else { *lower };
            is_same
        });
        let found = on.level.map_or(hits.last().map(|hit| hit.along), |level| levels.get(level as usize - 1).copied());
        let is_stand_in = || {
            self.targets(node)[0]
                .into_iter()
                .flat_map(|target| self.hierarchy.members(target))
                .any(|member| (self.renderable)(member as usize).is_some_and(|renderable| renderable.is_placeholder))
        };
        found.or_else(|| is_stand_in().then_some(0.0)).ok_or_else(|| {
            let (of, who) = (&on.of, crate::scene::names::with_copy(&own.data.components.base().into(), own.data.copy));
            let heights: Vec<String> = levels.iter().map(|below| format!("{:.2}", top - below)).collect();
            let (message, help) = match on.level.filter(|_| !levels.is_empty()) {
                _ if target.models.is_empty() => {
                    (format!("`{of}` has no model to rest on"), "name an entity that has one".to_owned())
                }
                Some(level) => (
                    format!("`{of}` has no level {level} here"),
                    format!("it has {}, at a height of {}", counted(levels.len(), "level"), heights.join(", ")),
                ),
                None if own.data.copy.is_some() => (
                    format!("`{of}` has no surface under `{who}`"),
                    "the copies reach past its edge or over a hole; they start from its middle".to_owned(),
                ),
                None => (
                    format!("`{of}` has no surface under `{who}`"),
                    match better() {
                        Some(offset) => {
                            format!("its middle is open; `position: ({}, {}, 0)` is over a face", offset.x, offset.y)
                        }
                        None => "with `on`, `position` is an offset from the middle of the target; move it over a face"
                            .to_owned(),
                    },
                ),
            };
            Diagnostic::error(message).help(help).into()
        })
    }
}
