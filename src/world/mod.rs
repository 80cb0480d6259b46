//! The running scene: entities with their matrices at the present scene time.

mod camera;
mod colliders;
mod contacts;
mod deform;
mod dispatcher;
mod hierarchy;
pub mod layout;
mod physics;
pub mod place;
mod scene_bounds;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, DAffine3, DVec3, Quat, Vec3};
use slotmap::SecondaryMap;

pub use camera::{CameraPose, Lens};
pub use contacts::Contact;
pub use hierarchy::{ChangeCursor, EntityId};
pub use scene_bounds::SceneBounds;

use crate::assets::{Environment, Renderable};
use crate::bounds::Bounds;
use crate::scene::names::{self, LookupRoot, NameIndex};
use crate::scene::node::EntityData;
use crate::scene::{Camera, Color, FieldMask, InstanceProps, Light, Name, Orientation, Settings};
use hierarchy::Hierarchy;
use physics::Simulation;

slotmap::new_key_type! {
    /// Stands for one renderable, whatever its assets become.
    pub struct RenderableId;
}

pub type Renderables = SecondaryMap<RenderableId, Arc<Renderable>>;

/// An entity that is new or has changed.
pub struct Upsert {
    pub id: EntityId,
    pub entity: EntityData,
    pub parent: Option<EntityId>,
    pub renderable: Option<RenderableId>,
}

/// All that one reload changes. Applying it cannot fail, and reads no file.
#[derive(Default)]
pub struct SceneDelta {
    pub settings: Option<Arc<Settings>>,
    pub origin: Option<DVec3>,
    pub environment: Option<Option<Arc<Environment>>>,
    /// Looks that are new or have changed, and without a value, those that have gone.
    pub renderables: Vec<(RenderableId, Option<Arc<Renderable>>)>,
    pub puts: Vec<Upsert>,
    pub removed: Vec<EntityId>,
    /// The file's entities in the order of its text, if that has changed.
    pub order: Option<Vec<EntityId>>,
}

impl SceneDelta {
    pub fn is_empty(&self) -> bool {
        let nothing_set =
            self.settings.is_none() && self.environment.is_none() && self.order.is_none() && self.origin.is_none();
        nothing_set && self.renderables.is_empty() && self.puts.is_empty() && self.removed.is_empty()
    }
}

/// A parent, and a name among its children.
type NameKey = (Option<EntityId>, Name);

/// Every entity's path, worked out when first needed.
struct Paths {
    ids: Vec<EntityId>,
    numbers: SecondaryMap<EntityId, usize>,
    labels: Vec<Name>,
    directory: OnceCell<NameIndex>,
}

#[derive(Default)]
pub struct World {
    pub settings: Arc<Settings>,
    pub environment: Option<Arc<Environment>>,
    renderables: Renderables,
    /// The renderables whose vertices move, as they are now.
    deforming_renderables: Renderables,
    hierarchy: Hierarchy,
    lights: BTreeSet<EntityId>,
    physics: Simulation,
    time: f64,
    file_order: Vec<EntityId>,
    paths: OnceCell<Paths>,
    names: OnceCell<HashMap<NameKey, EntityId>>,
    extent: OnceCell<SceneBounds>,
}

impl World {
    /// Returns the entities that went, with those under them. Bodies that it changed restart at the
    /// next [`Self::set_time`] or [`Self::catch_up`], so that many small updates cost physics only once.
    pub fn apply(&mut self, update: SceneDelta) -> Vec<EntityId> {
        if update.is_empty() {
            return Vec::new();
        }
        self.settings = update.settings.unwrap_or_else(|| self.settings.clone());
        self.environment = update.environment.unwrap_or_else(|| self.environment.clone());
        self.file_order = update.order.unwrap_or_else(|| std::mem::take(&mut self.file_order));
        let mut replaced = SecondaryMap::new();
        self.hierarchy.set_origin(update.origin.unwrap_or(self.origin()));
        for (id, renderable) in update.renderables {
            match renderable.as_ref().map(|renderable| renderable.shape.offset).filter(|&offset| offset != DVec3::ZERO)
            {
                Some(offset) => self.hierarchy.offsets.insert(id, offset),
                None => self.hierarchy.offsets.remove(&id),
            };
            match renderable.clone().filter(|renderable| renderable.shape.animation.is_some()) {
                Some(moving) => self.deforming_renderables.insert(id, moving),
                None => self.deforming_renderables.remove(id),
            };
            match renderable {
                Some(renderable) => replaced.extend(self.renderables.insert(id, renderable).map(|_| (id, ()))),
                None => drop(self.renderables.remove(id)),
            }
        }
        if !replaced.is_empty() {
            self.hierarchy.touch_where(|renderable| replaced.contains_key(renderable));
        }
        self.reshape();
        for put in &update.puts {
            hierarchy::keep_if(&mut self.lights, put.id, put.entity.components.cold().light.is_some());
            self.physics.notice(put.id, Some(&put.entity.components));
        }
        let ids: Vec<EntityId> = update.puts.iter().map(|put| put.id).collect();
        self.hierarchy.put(update.puts);
        if let Some(mut names) = self.names.take().filter(|names| names.len() < 2 * self.len() + 64) {
            names.extend(ids.into_iter().filter_map(|id| Some((self.name_key(id)?, id))));
            self.names = names.into();
        }
        let gone: Vec<EntityId> = update.removed.iter().flat_map(|&id| self.hierarchy.remove(id)).collect();
        for &id in &gone {
            self.lights.remove(&id);
            self.physics.notice(id, None);
        }
        self.physics.invalidate();
        (self.paths, self.extent) = Default::default();
        self.hierarchy.propagate_transforms(self.time);
        gone
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    /// Moves everything to where it is at a scene time. Going back runs physics again from the start.
    pub fn set_time(&mut self, time: f64) {
        if time < self.time {
            self.physics.rewind(&mut self.hierarchy);
        }
        self.physics.advance(
            &mut self.hierarchy,
            &self.renderables,
            self.settings.physics.gravity,
            self.time.min(time),
            time,
        );
        if time != std::mem::replace(&mut self.time, time) {
            self.hierarchy.touch_timed();
            self.reshape();
        }
        self.hierarchy.propagate_transforms(time);
    }

    fn reshape(&mut self) {
        if !self.deforming_renderables.is_empty() {
            deform::advance(&self.renderables, &mut self.deforming_renderables, self.time);
            self.hierarchy.touch_where(|renderable| self.deforming_renderables.contains_key(renderable));
        }
    }

    /// Lets physics take in what has changed, without time passing.
    pub fn catch_up(&mut self) {
        self.set_time(self.time);
    }

    /// Whether a later time would look different.
    pub fn is_moving(&self) -> bool {
        self.hierarchy.shows_time() || self.physics.is_awake() || !self.deforming_renderables.is_empty()
    }

    pub fn has_bodies(&self) -> bool {
        self.physics.has_bodies()
    }

    /// Its `body`, with the velocity that it has at the scene time.
    pub fn body(&self, id: EntityId) -> Option<crate::scene::Body> {
        let body = self.entity(id)?.components.cold().body?;
        Some(crate::scene::Body { velocity: self.physics.velocity(id).unwrap_or(body.velocity), ..body })
    }

    /// The entities that have changed or gone since the last call, if the same reader made it.
    pub fn take_changes(&mut self, reader: ChangeCursor) -> Option<Vec<EntityId>> {
        self.hierarchy.take_changes(reader)
    }

    /// Every entity, in no particular order.
    pub fn all(&self) -> impl Iterator<Item = EntityId> {
        self.hierarchy.ids()
    }

    pub fn len(&self) -> usize {
        self.hierarchy.len()
    }

    pub fn entity(&self, id: EntityId) -> Option<&EntityData> {
        self.hierarchy.entity(id)
    }

    pub fn parent(&self, id: EntityId) -> Option<EntityId> {
        self.hierarchy.parent(id)
    }

    pub fn children(&self, id: EntityId) -> &[EntityId] {
        self.hierarchy.children(id)
    }

    /// Where the matrices, bounds, contacts and views of this world are measured from.
    pub fn origin(&self) -> DVec3 {
        self.hierarchy.origin()
    }

    /// From its own frame to the scene's own coordinates, whatever the origin is.
    pub fn precise_matrix(&self, id: EntityId) -> Option<DAffine3> {
        self.hierarchy.precise_matrix(id)
    }

    /// The matrix that its model is drawn with.
    pub fn matrix(&self, id: EntityId) -> Option<&Affine3A> {
        self.hierarchy.state(id).map(|state| &state.matrix)
    }

    /// Whether it and all its ancestors are visible.
    pub fn is_shown(&self, id: EntityId) -> bool {
        self.hierarchy.state(id).is_some_and(|state| state.shown)
    }

    pub fn renderable_id(&self, id: EntityId) -> Option<RenderableId> {
        self.hierarchy.state(id)?.renderable
    }

    pub fn renderable(&self, id: EntityId) -> Option<&Arc<Renderable>> {
        self.renderable_now(self.renderable_id(id)?)
    }

    pub fn renderable_now(&self, id: RenderableId) -> Option<&Arc<Renderable>> {
        self.deforming_renderables.get(id).or(self.renderables.get(id))
    }

    /// Its own `color` at the scene time.
    pub fn color(&self, id: EntityId) -> Option<Color> {
        self.entity(id)?.props_at(self.time).color
    }

    pub fn renderables(&self) -> &Renderables {
        &self.renderables
    }

    /// The tightest box around its own model.
    pub fn bounds(&self, id: EntityId) -> Option<Bounds> {
        self.renderable(id)?.shape.bounds_under(self.matrix(id)?).nonempty()
    }

    pub fn extent(&self) -> &SceneBounds {
        self.extent.get_or_init(|| SceneBounds::of(&self.hierarchy, &self.renderables))
    }

    /// A camera's view for a picture of this size.
    pub fn view(&self, camera: &Camera, size: [u32; 2]) -> CameraPose {
        CameraPose::of(camera, self.origin(), size, || self.extent().bounds)
    }

    /// The child of `parent`, or the entity at the top, that has this name.
    pub fn named(&self, parent: Option<EntityId>, name: &Name) -> Option<EntityId> {
        let names =
            self.names.get_or_init(|| self.hierarchy.ids().filter_map(|id| Some((self.name_key(id)?, id))).collect());
        // Entries are only ever added, so one may be out of date.
        let key = (parent, name.clone());
        names.get(&key).copied().filter(|&id| self.name_key(id) == Some(key))
    }

    fn name_key(&self, id: EntityId) -> Option<NameKey> {
        Some((self.parent(id), self.entity(id)?.components.name.clone()?))
    }

    /// Each light with its entity, hidden ones too.
    pub fn lights(&self) -> impl Iterator<Item = (EntityId, Light, &Affine3A)> {
        self.lights.iter().filter_map(|&id| Some((id, self.entity(id)?.light_at(self.time)?, self.matrix(id)?)))
    }

    /// Its position and orientation in its parent's frame, without its spin. A body's are its present ones.
    pub fn pose(&self, id: EntityId) -> Option<(DVec3, Orientation)> {
        let entity = self.entity(id)?;
        if entity.components.cold().body.is_none() {
            let InstanceProps { position, orientation, .. } = entity.props_at(self.time);
            return Some((position, orientation));
        }
        let above = self.parent(id).and_then(|parent| self.precise_matrix(parent)).unwrap_or_default();
        let local = above.inverse() * self.precise_matrix(id)?;
        let unmirrored =
            Affine3A::from_mat3(local.matrix3.as_mat3()) * Affine3A::from_scale(entity.props.scale.signum());
        Some((local.translation, Quat::normalize(colliders::split(&unmirrored).0.rotation).into()))
    }

    /// Moves an entity without the work that a change to anything else takes. A body starts afresh there.
    pub fn set_pose(&mut self, id: EntityId, props: &InstanceProps, fields: FieldMask) {
        self.hierarchy.edit(id, |entity| entity.set(props, fields));
        self.physics.restart(id);
        self.hierarchy.set_physics_transform(id, None);
        self.hierarchy.propagate_transforms(self.time);
    }

    /// Shows some entities as they would be after a change, and the rest as they are. A body then starts afresh.
    pub fn preview(&mut self, previews: hierarchy::Previews) {
        for id in self.hierarchy.preview(previews) {
            self.physics.restart(id);
            self.hierarchy.set_physics_transform(id, None);
        }
        self.hierarchy.propagate_transforms(self.time);
    }

    pub fn with_descendants(&self, mut ids: Vec<EntityId>) -> Vec<EntityId> {
        let mut next = 0;
        while let Some(&id) = ids.get(next) {
            ids.extend(self.children(id));
            next += 1;
        }
        ids
    }

    /// The pairs of colliders that touch.
    pub fn contacts(&mut self) -> Vec<Contact> {
        self.catch_up();
        contacts::find(&self.physics.solids(&mut self.hierarchy, &self.renderables))
    }

    /// The outlines of all colliders, as the ends of lines.
    pub fn collider_outlines(&mut self) -> Vec<[Vec3; 2]> {
        let reach = self.extent().bounds.size().max_element().max(1.0);
        let solids = self.physics.solids(&mut self.hierarchy, &self.renderables);
        solids.iter().flat_map(|solid| solid.outline(reach)).collect()
    }

    /// Every entity: the file's in the order of its text, then those from code.
    pub fn ids(&self) -> &[EntityId] {
        &self.paths().ids
    }

    /// The last part of its path.
    pub fn label(&self, id: EntityId) -> Option<Name> {
        let Paths { numbers, labels, .. } = self.paths();
        Some(names::with_copy(&labels[*numbers.get(id)?], self.entity(id)?.copy))
    }

    pub fn path(&self, id: EntityId) -> Option<String> {
        let Paths { ids, numbers, .. } = self.paths();
        let label = |number: usize| self.label(ids[number]).unwrap_or_default();
        Some(names::path(*numbers.get(id)?, label, |number| Some(numbers[self.parent(ids[number])?])))
    }

    /// The entity with this path, or the only one whose path ends so.
    pub fn find(&self, reference: &str) -> Option<EntityId> {
        let Paths { ids, numbers, labels, directory } = self.paths();
        let directory = directory.get_or_init(|| {
            let mut directory = NameIndex::default();
            for (number, (&id, label)) in ids.iter().zip(labels).enumerate() {
                let label = names::with_copy(label, self.entity(id).and_then(|entity| entity.copy));
                directory.file(number, label.clone(), LookupRoot::Anywhere);
                directory.file(number, label, self.parent(id).map(|parent| numbers[parent]).into());
            }
            directory
        });
        let found = [LookupRoot::Top, LookupRoot::Anywhere].into_iter().map(|start| directory.find(start, reference));
        match found.into_iter().find(|found| !found.is_empty())?[..] {
            [only] => Some(ids[only]),
            _ => None,
        }
    }

    fn paths(&self) -> &Paths {
        self.paths.get_or_init(|| {
            let (mut ids, mut numbers) = (Vec::new(), SecondaryMap::new());
            for id in self.file_order.iter().copied().chain(self.hierarchy.ids()) {
                if self.entity(id).is_some() && !numbers.contains_key(id) {
                    numbers.insert(id, ids.len());
                    ids.push(id);
                }
            }
            let labels = names::labels(ids.iter().filter_map(|&id| Some(self.entity(id)?.naming(self.parent(id)))));
            Paths { ids, numbers, labels, directory: OnceCell::new() }
        })
    }
}
