//! Bodies, moved by rapier at a fixed step. Nothing here runs in a scene without them.

use std::collections::{BTreeMap, BTreeSet};

use glam::{Affine3A, Mat3, Quat, Vec3};
use rapier3d::prelude::*;

use super::colliders::{self, PosedCollider, split};
use super::dispatcher::Dispatcher;
use super::hierarchy::{Hierarchy, keep_if};
use super::{EntityId, Renderables};
use crate::assets::ImportedModel;
use crate::scene::node::EntityData;
use crate::scene::{self, Body, SharedComponents};

const STEPS_A_SECOND: f64 = 120.0;

/// A step is split until no thin body goes farther than this many metres in one part of it.
const THIN_TRAVEL: f32 = 0.005;
const MAX_SUBSTEPS: u32 = 12;

/// In metres a second.
const FASTEST: f32 = 1e4;

/// One collider of an object.
#[derive(PartialEq)]
struct ColliderDesc {
    entity: EntityId,
    collider: scene::Collider,
    model: Option<ImportedModel>,
    start: Affine3A,
}

/// All that an object is made from. It is made again only if this changes.
#[derive(PartialEq)]
struct BodyDesc {
    start: Affine3A,
    body: Option<(Body, Vec3)>,
    /// It has no body, and time moves it or an ancestor.
    driven: bool,
    members: Vec<ColliderDesc>,
}

/// A body with its colliders, or a collider that follows its entity.
struct PhysicsObject {
    desc: BodyDesc,
    /// In the frame of its pose.
    solids: Vec<PosedCollider>,
    stretch: Mat3,
    /// Half the width of its thinnest solid. If it goes farther in a step, it could pass through something.
    thickness: f32,
    /// How far its solids reach from its origin.
    radius: f32,
    handle: Option<RigidBodyHandle>,
    /// Where it was a step ago, to show the times between steps.
    previous: Pose,
    /// Its solids were made for another start, and differ by rounding from those of a fresh load.
    is_reused: bool,
}

#[derive(Default)]
pub struct Simulation {
    bodies: BTreeSet<EntityId>,
    colliders: BTreeSet<EntityId>,
    objects: BTreeMap<EntityId, PhysicsObject>,
    /// `objects` follows from the entities as they now are.
    current: bool,
    restarts: BTreeSet<EntityId>,
    engine: Option<Box<PhysicsWorld>>,
    steps: u64,
    awake: bool,
}

fn step_at(time: f64) -> u64 {
    (time * STEPS_A_SECOND - 1e-6).ceil() as u64
}

/// The solver's result depends on the order of its input. Ids depend on the edits that led to a
/// scene, so things are ordered by where they start.
fn rank(start: &Affine3A) -> [u32; 12] {
    start.to_cols_array().map(f32::to_bits)
}

impl BodyDesc {
    fn never_turns(&self) -> bool {
        self.members.first().is_some_and(|member| matches!(member.collider, scene::Collider::Aabb { .. }))
    }

    fn pose(&self, matrix: &Affine3A) -> Pose {
        let (pose, _) = split(matrix);
        if self.never_turns() && self.body.is_none() { Pose::from_translation(pose.translation) } else { pose }
    }

    /// Whether the two differ at most by a rigid move of a lone collider, whose shape can then be kept.
    fn has_shape_of(&self, other: &Self) -> bool {
        let ([own], [others]) = (&self.members[..], &other.members[..]) else { return false };
        let alike = (own.collider, &own.model) == (others.collider, &others.model);
        let alone = own.start == self.start && others.start == other.start && !self.never_turns();
        alike && alone && split(&self.start).1.abs_diff_eq(split(&other.start).1, 1e-5)
    }
}

impl Simulation {
    /// Takes note of an entity that has changed or gone.
    pub fn notice(&mut self, id: EntityId, entity: Option<&SharedComponents>) {
        keep_if(&mut self.bodies, id, entity.is_some_and(|entity| entity.cold().body.is_some()));
        keep_if(&mut self.colliders, id, entity.is_some_and(|entity| entity.cold().collider.is_some()));
    }

    pub fn invalidate(&mut self) {
        self.current = false;
    }

    /// An entity has been moved by hand. If it is a body, it starts again, even at its old start.
    pub fn restart(&mut self, id: EntityId) {
        self.restarts.extend(self.bodies.get(&id));
        self.current = false;
    }

    pub fn has_bodies(&self) -> bool {
        !self.bodies.is_empty()
    }

    pub fn is_awake(&self) -> bool {
        self.has_bodies() && (self.awake || !self.current)
    }

    pub fn rewind(&mut self, hierarchy: &mut Hierarchy) {
        self.engine = None;
        self.current = false;
        self.objects.retain(|&id, object| {
            object.handle = None;
            hierarchy.set_physics_transform(id, None);
            !object.is_reused
        });
        self.steps = 0;
    }

    /// That of a body's centre of mass, at the end of the step that the scene time is in.
    pub fn velocity(&self, id: EntityId) -> Option<Vec3> {
        Some(self.engine.as_ref()?.bodies.get(self.objects.get(&id)?.handle?)?.linvel())
    }

    /// Every collider where it now is.
    pub fn solids(&mut self, hierarchy: &mut Hierarchy, renderables: &Renderables) -> Vec<PosedCollider> {
        self.refresh(hierarchy, renderables);
        let placed = self.objects.iter().flat_map(|(&id, object)| {
            let pose = hierarchy.state(id).map_or(Pose::IDENTITY, |state| object.desc.pose(&state.matrix));
            object.solids.iter().map(move |solid| PosedCollider { pose: pose * solid.pose, ..solid.clone() })
        });
        placed.collect()
    }

    /// Simulates up to `time`. Bodies that are new begin at `since`, unless time has been rewound.
    pub fn advance(
        &mut self,
        hierarchy: &mut Hierarchy,
        renderables: &Renderables,
        gravity: Vec3,
        since: f64,
        time: f64,
    ) {
        if !self.has_bodies() {
            if self.engine.is_some() {
                self.rewind(hierarchy);
                self.objects.clear();
            }
            self.steps = step_at(time);
            return;
        }
        self.steps = self.steps.min(step_at(since));
        self.refresh(hierarchy, renderables);
        let mut engine = self.engine.take().unwrap_or_else(|| {
            Box::new(PhysicsWorld {
                narrow_phase: NarrowPhase::with_query_dispatcher(Dispatcher),
                ..Default::default()
            })
        });
        self.admit(&mut engine, hierarchy, gravity);
        let driven = self.objects.values().any(|object| object.desc.driven);
        let was_awake = self.awake;
        while self.steps < step_at(time) {
            if !self.awake && !driven {
                self.steps = step_at(time);
                break;
            }
            self.steps += 1;
            self.step(&mut engine, hierarchy);
            self.awake = engine.active_bodies().any(|(_, body)| body.is_dynamic() && !body.is_sleeping());
        }
        if was_awake || self.awake {
            self.show(&engine, hierarchy, (1.0 - (self.steps as f64 - time * STEPS_A_SECOND)).clamp(0.0, 1.0) as f32);
        }
        self.engine = Some(engine);
    }

    /// Puts each body `share` of the way through the last step.
    /// Takes the step that ends at `self.steps`.
    fn step(&mut self, engine: &mut PhysicsWorld, hierarchy: &Hierarchy) {
        let (mut substeps, mut driven) = (1, Vec::new());
        for (&id, object) in &mut self.objects {
            let Some(handle) = object.handle else { continue };
            let body = &engine.bodies[handle];
            object.previous = *body.position();
            if object.desc.driven {
                driven.push((id, handle, &object.desc));
            }
            let travel = (body.linvel().length() + body.angvel().length() * object.radius) / STEPS_A_SECOND as f32;
            let is_fast = body.is_dynamic() && travel > object.thickness;
            if is_fast || body.is_ccd_enabled() {
                // A sweep stops it at any slower body. Two that are swept meet only if contacts are foreseen.
                engine.bodies[handle].enable_ccd(is_fast);
                engine.bodies[handle].set_soft_ccd_prediction(if is_fast { 2.0 * travel } else { 0.0 });
            }
            // A pencil that lands on one end whips the other through the floor, which no sweep foresees.
            if is_fast && object.radius > 2.0 * object.thickness {
                substeps = substeps.max(((travel / THIN_TRAVEL).ceil() as u32).min(MAX_SUBSTEPS));
            }
        }
        engine.integration_parameters.dt = 1.0 / (STEPS_A_SECOND as f32 * substeps as f32);
        // Rapier keeps contacts until a body has moved 5 cm, which is more than a small one measures.
        engine.integration_parameters.contact_recycling = substeps == 1;
        for left in (0..substeps).rev() {
            let time = (self.steps as f64 - f64::from(left) / f64::from(substeps)) / STEPS_A_SECOND;
            for &(id, handle, desc) in &driven {
                engine.bodies[handle].set_next_kinematic_position(desc.pose(&hierarchy.matrix_at(id, time)));
            }
            engine.step();
        }
    }

    fn show(&self, engine: &PhysicsWorld, hierarchy: &mut Hierarchy, share: f32) {
        for (&id, object) in self.objects.iter().filter(|(_, object)| object.desc.body.is_some()) {
            let Some(body) = object.handle.map(|handle| &engine.bodies[handle]) else { continue };
            let (from, to) = (object.previous, *body.position());
            let pose = match body.is_sleeping() {
                true => to,
                false => Pose::from_parts(
                    from.translation.lerp(to.translation, share),
                    from.rotation.lerp(to.rotation, share),
                ),
            };
            hierarchy.set_physics_transform(
                id,
                Some(Affine3A::from_mat3_translation(
                    Mat3::from_quat(pose.rotation) * object.stretch,
                    pose.translation,
                )),
            );
        }
    }

    /// Brings `objects` into line with the entities, and leaves alone those that did not change.
    fn refresh(&mut self, hierarchy: &mut Hierarchy, renderables: &Renderables) {
        if std::mem::replace(&mut self.current, true) {
            return;
        }
        let mut old = std::mem::take(&mut self.objects);
        let mut dropped = Vec::new();
        for (id, desc) in self.recipes(hierarchy, renderables) {
            let object = match old.remove(&id) {
                Some(object) if object.desc == desc && !self.restarts.contains(&id) => object,
                earlier => {
                    dropped.extend(earlier.as_ref().map(|object| (id, object.handle)));
                    PhysicsObject::new(id, desc, earlier)
                }
            };
            self.objects.insert(id, object);
        }
        self.restarts.clear();
        dropped.extend(old.into_iter().map(|(id, object)| (id, object.handle)));
        for (id, handle) in dropped {
            if !self.bodies.contains(&id) {
                hierarchy.set_physics_transform(id, None);
            }
            if let Some((engine, handle)) = self.engine.as_mut().zip(handle) {
                engine.remove_body(handle);
                engine.wake_up_all(true);
                self.awake = true;
            }
        }
    }

    fn recipes(&self, hierarchy: &Hierarchy, renderables: &Renderables) -> BTreeMap<EntityId, BodyDesc> {
        let model = |id: EntityId| Some(&renderables.get(hierarchy.state(id)?.renderable?)?.shape);
        let member = |entity: EntityId, collider| ColliderDesc {
            entity,
            collider,
            model: model(entity).cloned(),
            start: hierarchy.matrix_at(entity, 0.0),
        };
        let is_driven = |id: EntityId| hierarchy.entity(id).is_some_and(EntityData::is_driven);
        let mut recipes: BTreeMap<EntityId, BodyDesc> = BTreeMap::new();
        for &id in self.bodies.union(&self.colliders) {
            let Some(entity) = hierarchy.entity(id) else { continue };
            let owner = hierarchy.upward(id).find(|above| self.bodies.contains(above)).unwrap_or(id);
            let desc = recipes.entry(owner).or_insert_with(|| {
                let body = hierarchy
                    .entity(owner)
                    .and_then(|entity| Some((entity.components.cold().body?, turning_rate(hierarchy, owner, entity))));
                let driven = body.is_none() && hierarchy.upward(owner).any(is_driven);
                BodyDesc { start: hierarchy.matrix_at(owner, 0.0), body, driven, members: Vec::new() }
            });
            let own = entity
                .components
                .cold()
                .collider
                .or_else(|| model(id).map(colliders::fitted))
                .map(|collider| member(id, collider));
            desc.members.extend(own);
        }
        // A body that is only a group is as solid as the models under it.
        for (&id, desc) in recipes.iter_mut().filter(|(_, desc)| desc.members.is_empty()) {
            let mut open = hierarchy.children(id).to_vec();
            while let Some(below) = open.pop() {
                if !self.bodies.contains(&below) {
                    desc.members.extend(model(below).map(|model| member(below, colliders::fitted(model))));
                    open.extend(hierarchy.children(below));
                }
            }
        }
        // The owner's own comes first, since it says whether the whole may turn.
        for (&id, desc) in &mut recipes {
            desc.members.sort_by_key(|member| (member.entity != id, rank(&member.start)));
        }
        recipes
    }

    /// Gives the engine the objects that it does not have yet.
    fn admit(&mut self, engine: &mut PhysicsWorld, hierarchy: &Hierarchy, gravity: Vec3) {
        let mut changed = std::mem::replace(&mut engine.gravity, gravity) != gravity;
        let mut new: Vec<_> = self.objects.iter_mut().filter(|(_, object)| object.handle.is_none()).collect();
        new.sort_by_key(|(_, object)| rank(&object.desc.start));
        for (&id, object) in new {
            let time = if object.desc.driven { self.steps as f64 / STEPS_A_SECOND } else { 0.0 };
            object.previous = object.desc.pose(&hierarchy.matrix_at(id, time));
            object.handle = Some(object.insert(engine));
            changed = true;
        }
        if changed {
            // The engine's tolerances suit things about a metre across, and shrink for smaller ones.
            let bodies = self.objects.values().filter(|object| object.desc.body.is_some());
            let sizes = bodies
                .flat_map(|object| &object.solids)
                .map(|solid| solid.shape.compute_local_aabb().extents().max_element());
            let unit = (sizes.fold(1.0, f32::min) * 4.0).clamp(0.01, 1.0);
            let defaults = IntegrationParameters::default();
            // At the default stiffness a heavy body sinks visibly into a light one.
            let stiff = SpringCoefficients { natural_frequency: STEPS_A_SECOND as f32, ..defaults.contact_softness };
            engine.integration_parameters = IntegrationParameters {
                dt: (1.0 / STEPS_A_SECOND) as f32,
                length_unit: unit,
                normalized_allowed_linear_error: 0.001,
                normalized_max_linear_velocity: FASTEST / unit,
                contact_softness: stiff,
                static_contact_softness: stiff,
                ..defaults
            };
            engine.wake_up_all(true);
            self.awake = true;
        }
    }
}

/// The angular velocity that an entity's `spin` gives it at the start.
fn turning_rate(hierarchy: &Hierarchy, id: EntityId, entity: &EntityData) -> Vec3 {
    let above =
        hierarchy.parent(id).map_or(Quat::IDENTITY, |parent| split(&hierarchy.matrix_at(parent, 0.0)).0.rotation);
    let degrees = match entity.components.spin {
        Some(scene::Spin::Rates(rates)) => entity.props.orientation.rotation() * rates,
        Some(scene::Spin::Axis { axis, speed }) => axis.normalize() * speed,
        None => Vec3::ZERO,
    };
    above * degrees.map(f32::to_radians)
}

impl PhysicsObject {
    fn new(owner: EntityId, desc: BodyDesc, earlier: Option<Self>) -> Self {
        let pose = desc.pose(&desc.start);
        let solid = |member: &ColliderDesc| {
            let (in_world, shape) = colliders::build(&member.collider, member.model.as_ref(), &member.start);
            PosedCollider { entity: member.entity, owner, pose: pose.inverse() * in_world, shape }
        };
        let kept = earlier.filter(|earlier| earlier.desc.has_shape_of(&desc)).map(|earlier| earlier.solids);
        let is_reused = kept.is_some();
        let solids: Vec<PosedCollider> = kept.unwrap_or_else(|| desc.members.iter().map(solid).collect());
        let thickness = solids.iter().map(|solid| solid.shape.ccd_thickness()).fold(f32::INFINITY, f32::min);
        let reach = |solid: &PosedCollider| {
            solid.pose.translation.length() + solid.shape.compute_local_bounding_sphere().radius
        };
        let radius = solids.iter().map(reach).fold(0.0, f32::max);
        Self { solids, thickness, radius, stretch: split(&desc.start).1, handle: None, previous: pose, is_reused, desc }
    }

    fn insert(&self, engine: &mut PhysicsWorld) -> RigidBodyHandle {
        let builder = match self.desc.body {
            Some((body, turning)) => {
                let moving =
                    RigidBodyBuilder::dynamic().linvel(body.velocity).additional_mass_properties(self.mass(body.mass));
                if self.desc.never_turns() { moving.lock_rotations() } else { moving.angvel(turning) }
            }
            None if self.desc.driven => RigidBodyBuilder::kinematic_position_based(),
            None => RigidBodyBuilder::fixed(),
        };
        let handle = engine.insert_body(builder.pose(self.previous));
        // By default a body that drifts at 5 cm or turns at 28° a second is put to sleep, which shows.
        let activation = engine.bodies[handle].activation_mut();
        (activation.normalized_linear_threshold, activation.angular_threshold) = (0.005, 0.02);
        // With these rules and values, a body's own bounce and friction hold against what has no body.
        let (restitution, friction) = self.desc.body.map_or((0.0, 1e3), |(body, _)| (body.restitution, body.friction));
        for solid in &self.solids {
            let collider = ColliderBuilder::new(solid.shape.clone())
                .position(solid.pose)
                .density(0.0)
                .restitution(restitution)
                .restitution_combine_rule(CoefficientCombineRule::Max)
                .friction(friction)
                .friction_combine_rule(CoefficientCombineRule::Min);
            engine.insert_collider(collider, Some(handle));
        }
        handle
    }

    /// Spreads a mass evenly through the solids.
    fn mass(&self, mass: f32) -> MassProperties {
        let of_solid = |solid: &PosedCollider| match solid.shape.as_trimesh().map(|mesh| mesh.local_aabb()) {
            // An open mesh has no volume to go by.
            Some(bounds) => {
                let half = bounds.half_extents().max(Vec3::splat(1e-3));
                MassProperties::from_cuboid(1.0, half)
                    .transform_by(&(solid.pose * Pose::from_translation(bounds.center())))
            }
            None => solid.shape.mass_properties(1.0).transform_by(&solid.pose),
        };
        let summed = self.solids.iter().map(of_solid).reduce(|a, b| a + b).filter(|summed| summed.mass() > 0.0);
        let mut properties = summed.unwrap_or_else(|| MassProperties::from_ball(1.0, 0.5));
        properties.set_mass(mass, true);
        // A needle would spin about its length so fast that the solver could not turn it any other way.
        let inertia = properties.principal_inertia();
        let inertia = inertia.max(Vec3::splat(inertia.max_element() / 20.0));
        MassProperties::with_principal_inertia_frame(
            properties.local_com,
            mass,
            inertia,
            properties.principal_inertia_local_frame,
        )
    }
}
