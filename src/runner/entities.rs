//! What a program can do with a scene's entities.

use std::sync::Arc;

use glam::{Affine3A, DVec3, Vec3};

use super::Scene;
use super::loader::check;
use crate::bounds::Bounds;
use crate::diagnostic::{Diagnostic, Error};
use crate::scene::node::EntityData;
use crate::scene::{Entity, FieldMask, InstanceProps, Orientation};
use crate::world::{EntityId, SceneDelta};

fn gone() -> Error {
    Diagnostic::error("that entity has been removed").into()
}

fn data(entity: Entity) -> EntityData {
    let (components, props) = entity.split();
    EntityData { components: Arc::new(components), props, animation: None, copy: None, decal_layer: 0 }
}

impl Scene {
    /// Adds an entity at the top of the hierarchy, loading whatever it needs.
    pub fn spawn(&mut self, entity: Entity) -> Result<EntityId, Error> {
        self.put(None, data(entity), None)
    }

    /// Adds an entity under another.
    pub fn spawn_child(&mut self, parent: EntityId, entity: Entity) -> Result<EntityId, Error> {
        self.put(None, data(entity), Some(parent))
    }

    /// Removes an entity and all under it. Returns whether it was there.
    pub fn remove(&mut self, id: EntityId) -> bool {
        let gone = self.world.apply(SceneDelta { removed: vec![id], ..SceneDelta::default() });
        self.gone.extend(&gone);
        !gone.is_empty()
    }

    /// Hangs an entity under another, or with `None` at the top. Its position, orientation and scale
    /// stay as they are, and are now in the new parent's frame.
    pub fn set_parent(&mut self, id: EntityId, parent: Option<EntityId>) -> Result<(), Error> {
        if std::iter::successors(parent, |&above| self.parent(above)).any(|above| above == id) {
            return Err(Diagnostic::error("an entity cannot be put under itself or its own descendant").into());
        }
        self.put(Some(id), self.world.entity(id).ok_or_else(gone)?.clone(), parent).map(drop)
    }

    /// Changes any of an entity's fields, and so adds and removes its components. On an error it stays as it was.
    pub fn edit(&mut self, id: EntityId, change: impl FnOnce(&mut Entity)) -> Result<(), Error> {
        let before = self.entity(id).ok_or_else(gone)?;
        let after = before.clone().with(change);
        let (changed, new) = (before.differences(&after), data(after));
        let mut edited = self.world.entity(id).ok_or_else(gone)?.clone();
        edited.set(&new.props, changed);
        let components = Arc::make_mut(&mut edited.components);
        components.copy_fields(
            &new.components,
            FieldMask::all() - FieldMask::PARENT - FieldMask::ON - FieldMask::BESIDE - FieldMask::LOOK_AT,
        );
        let cold = components.cold_mut();
        // What code names is looked up in the scene's own file, wherever the entity was written.
        for (asset_scope, field) in cold.scopes.iter_mut().zip(FieldMask::RENDERABLE) {
            drop(asset_scope.take_if(|_| changed.contains(field)));
        }
        cold.relations.look_at.take_if(|_| changed.contains(FieldMask::LIGHT));
        self.put(Some(id), edited, self.parent(id))?;
        if changed.intersects(FieldMask::POSITION | FieldMask::ORIENTATION) {
            self.world.set_pose(id, &new.props, changed);
        }
        Ok(())
    }

    fn put(&mut self, id: Option<EntityId>, entity: EntityData, parent: Option<EntityId>) -> Result<EntityId, Error> {
        if parent.is_some_and(|parent| self.world.entity(parent).is_none()) {
            return Err(gone());
        }
        if let Some(name) = entity.components.name.as_ref().filter(|_| entity.copy.is_none())
            && self.world.named(parent, name).is_some_and(|other| Some(other) != id)
        {
            return Err(Diagnostic::error(format!("two siblings are named `{name}`")).into());
        }
        self.with_loader(|loader| loader.put(id, entity, parent))
    }

    /// Every entity: the file's in the order of its text, then those made in code.
    pub fn entities(&self) -> &[EntityId] {
        self.world.ids()
    }

    /// The entity with this path, such as `board/pawn`, or the only one whose path ends so.
    pub fn find(&self, path: &str) -> Option<EntityId> {
        self.world.find(path)
    }

    /// An entity's path: the names from the top of the hierarchy down to it.
    pub fn path(&self, id: EntityId) -> Option<String> {
        self.world.path(id)
    }

    /// An entity's fields and components, with its expressions as they are at the scene's time.
    pub fn entity(&self, id: EntityId) -> Option<Entity> {
        let (data, time) = (self.world.entity(id)?, self.time());
        Some(Entity { light: data.light_at(time), ..Entity::join(&data.components, &data.props_at(time)) })
    }

    /// The entity that it hangs under.
    pub fn parent(&self, id: EntityId) -> Option<EntityId> {
        self.world.parent(id)
    }

    /// The entities that hang under it, in no particular order.
    pub fn children(&self, id: EntityId) -> &[EntityId] {
        self.world.children(id)
    }

    /// Whether it has a model that loaded, and it and all its ancestors are visible.
    pub fn is_drawable(&self, id: EntityId) -> bool {
        self.world.is_shown(id) && self.world.renderable(id).is_some_and(|renderable| !renderable.is_placeholder)
    }

    /// From its own frame to the world's, at the scene's time.
    pub fn matrix(&self, id: EntityId) -> Option<Affine3A> {
        self.world.precise_matrix(id).map(|matrix| crate::origin::rebased(&matrix, DVec3::ZERO, DVec3::ZERO))
    }

    /// The tightest box around its own model, in the world.
    pub fn bounds(&self, id: EntityId) -> Option<Bounds> {
        let (bounds, origin) = (self.world.bounds(id)?, self.world.origin().as_vec3());
        Some(Bounds { min: bounds.min + origin, max: bounds.max + origin })
    }

    /// Its position in its parent's frame. For a body, that is where physics has brought it.
    pub fn position(&self, id: EntityId) -> Option<Vec3> {
        Some(self.world.pose(id)?.0.as_vec3())
    }

    /// Its orientation in its parent's frame, before any spin. For a body, that is how physics has turned it.
    pub fn orientation(&self, id: EntityId) -> Option<Orientation> {
        Some(self.world.pose(id)?.1)
    }

    /// Moves it. A body starts afresh from there.
    pub fn set_position(&mut self, id: EntityId, position: impl Into<Vec3>) -> Result<(), Error> {
        self.repose(id, FieldMask::POSITION, |_, orientation| (position.into().as_dvec3(), orientation))
    }

    /// Adds to its position.
    pub fn nudge(&mut self, id: EntityId, by: impl Into<Vec3>) -> Result<(), Error> {
        self.repose(id, FieldMask::POSITION, |position, orientation| (position + by.into().as_dvec3(), orientation))
    }

    /// Turns it to an orientation. A body starts afresh from there.
    pub fn set_orientation(&mut self, id: EntityId, orientation: impl Into<Orientation>) -> Result<(), Error> {
        self.repose(id, FieldMask::ORIENTATION, |position, _| (position, orientation.into()))
    }

    /// Turns it further, about the axes of its parent's frame.
    pub fn turn(&mut self, id: EntityId, by: impl Into<Orientation>) -> Result<(), Error> {
        self.repose(id, FieldMask::ORIENTATION, |position, orientation| {
            (position, (by.into().rotation() * orientation.rotation()).into())
        })
    }

    fn repose(
        &mut self,
        id: EntityId,
        fields: FieldMask,
        change: impl FnOnce(DVec3, Orientation) -> (DVec3, Orientation),
    ) -> Result<(), Error> {
        let (position, orientation) = self.world.pose(id).ok_or_else(gone)?;
        let (position, orientation) = change(position, orientation);
        check(&position).and(check(&orientation))?;
        // A body keeps whichever of the two physics has given it.
        let is_body = self.world.entity(id).is_some_and(|entity| entity.components.cold().body.is_some());
        let fields = if is_body { FieldMask::POSITION | FieldMask::ORIENTATION } else { fields };
        self.world.set_pose(id, &InstanceProps { position, orientation, ..InstanceProps::default() }, fields);
        Ok(())
    }

    /// Gives it another model: a name from `models`, a built-in, or a path.
    pub fn set_model(&mut self, id: EntityId, model: &str) -> Result<(), Error> {
        self.edit(id, |entity| entity.model = Some(model.into()))
    }

    /// Gives it another colour image: a name from `textures`, or a path.
    pub fn set_texture(&mut self, id: EntityId, texture: &str) -> Result<(), Error> {
        self.edit(id, |entity| entity.texture = Some(texture.into()))
    }
}
