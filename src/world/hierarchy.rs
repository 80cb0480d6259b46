//! Entities in columns, their hierarchy, and the matrices that follow from it.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Affine3A, DAffine3, DVec3};
use slotmap::SecondaryMap;

use super::{RenderableId, Upsert};
use crate::origin;
use crate::scene::node::EntityData;
use crate::scene::{InstanceProps, TransformDelta};

pub type Previews = foldhash::HashMap<EntityId, TransformDelta>;

slotmap::new_key_type! {
    /// Stands for one entity of a [`Scene`](crate::Scene), through reloads, until it is removed.
    pub struct EntityId;
}

/// Tells apart those who ask for changes, since each change is given out once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ChangeCursor(u64);

impl ChangeCursor {
    pub fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

#[derive(Default)]
struct Relatives {
    parent: Option<EntityId>,
    /// Its place among its parent's children, so that leaving them needs no search.
    slot: u32,
    children: Vec<EntityId>,
}

#[derive(Default)]
pub struct GlobalState {
    /// From its frame, moved by its model's offset, to the world's, moved to the world's origin.
    pub matrix: Affine3A,
    pub renderable: Option<RenderableId>,
    pub shown: bool,
    /// Physics sets its matrix.
    held: bool,
    /// It is in `Rows::stale`.
    stale: bool,
    /// It is in `Rows::changes`.
    reported: bool,
}

#[derive(Default)]
pub struct Hierarchy {
    origin: DVec3,
    /// The world matrices of those that need double precision, unless physics sets them.
    precise: SecondaryMap<EntityId, DAffine3>,
    /// Those of [`crate::assets::Shape::offset`] that are not zero.
    pub offsets: foldhash::HashMap<RenderableId, DVec3>,
    entities: SecondaryMap<EntityId, EntityData>,
    links: SecondaryMap<EntityId, Relatives>,
    states: SecondaryMap<EntityId, GlobalState>,
    /// Those that spin or use `t`.
    timed: BTreeSet<EntityId>,
    /// Changes by hand that are shown while they are made.
    previews: Previews,
    /// The roots of subtrees whose matrices are out of date.
    stale: Vec<EntityId>,
    /// Kept only once someone has asked for them.
    changes: Option<(ChangeCursor, Vec<EntityId>)>,
}

pub fn keep_if(set: &mut BTreeSet<EntityId>, id: EntityId, belongs: bool) {
    _ = if belongs { set.insert(id) } else { set.remove(&id) };
}

/// Its props in its parent's frame, and for how long it has spun.
fn posed(entity: &EntityData, time: f64, preview: Option<&TransformDelta>) -> (InstanceProps, f64) {
    let now = entity.props_at(time);
    // A body's place and spin are only those that it starts with.
    let (mut props, time) = if entity.components.cold().body.is_some() { (entity.props, 0.0) } else { (now, time) };
    if let Some(delta) = preview {
        delta.apply(&mut props);
    }
    (InstanceProps { visible: now.visible, ..props }, time)
}

/// Its matrix in its parent's frame, and whether it is itself visible.
fn local(entity: &EntityData, time: f64, preview: Option<&TransformDelta>) -> (Affine3A, bool) {
    let (props, time) = posed(entity, time, preview);
    (props.matrix(entity.components.spin, time), props.visible)
}

fn precise_local(entity: &EntityData, time: f64, preview: Option<&TransformDelta>) -> DAffine3 {
    let (props, time) = posed(entity, time, preview);
    props.precise_matrix(entity.components.spin, time)
}

fn is_timed(entity: &EntityData) -> bool {
    entity.animation.is_some() || entity.components.spin.is_some() && entity.components.cold().body.is_none()
}

impl Hierarchy {
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = EntityId> {
        self.entities.keys()
    }

    pub fn entity(&self, id: EntityId) -> Option<&EntityData> {
        self.entities.get(id)
    }

    pub fn state(&self, id: EntityId) -> Option<&GlobalState> {
        self.states.get(id)
    }

    pub fn parent(&self, id: EntityId) -> Option<EntityId> {
        self.links.get(id)?.parent
    }

    pub fn children(&self, id: EntityId) -> &[EntityId] {
        self.links.get(id).map_or(&[], |link| &link.children)
    }

    /// The entity, then its parent, and so on.
    pub fn upward(&self, id: EntityId) -> impl Iterator<Item = EntityId> {
        std::iter::successors(Some(id), |&id| self.parent(id))
    }

    pub fn origin(&self) -> DVec3 {
        self.origin
    }

    pub fn set_origin(&mut self, origin: DVec3) {
        if std::mem::replace(&mut self.origin, origin) != origin {
            for id in self.ids().collect::<Vec<_>>() {
                self.touch(id);
            }
        }
    }

    pub fn offset(&self, id: EntityId) -> DVec3 {
        self.states[id].renderable.and_then(|renderable| self.offsets.get(&renderable)).copied().unwrap_or_default()
    }

    /// Whether its matrix takes more than its parent's times its own, in single precision.
    fn needs_precision(&self, id: EntityId) -> bool {
        self.origin != DVec3::ZERO || !self.offsets.is_empty() || origin::is_far(self.entities[id].props.position)
    }

    /// From its own frame to the world's, with no origin or offset taken off.
    pub fn precise_matrix(&self, id: EntityId) -> Option<DAffine3> {
        if let Some(precise) = self.precise.get(id) {
            return Some(*precise);
        }
        let rebased = self.states.get(id)?.matrix.as_daffine3();
        Some(DAffine3 { translation: rebased.transform_point3(-self.offset(id)) + self.origin, ..rebased })
    }

    /// Its [`GlobalState::matrix`] at some time by the text alone, as if there were no physics.
    pub fn matrix_at(&self, id: EntityId, time: f64) -> Affine3A {
        let precise =
            self.upward(id).fold(DAffine3::IDENTITY, |below, id| precise_local(&self.entities[id], time, None) * below);
        origin::rebased(&precise, self.offset(id), self.origin)
    }

    /// Visits every entity after its parent, with its matrix at time 0 and what its parent's visit gave.
    pub fn visit_at_start<T: Copy>(&self, mut visit: impl FnMut(&EntityData, &GlobalState, &Affine3A, Option<T>) -> T) {
        let mut open = Vec::new();
        for root in self.links.iter().filter(|(_, link)| link.parent.is_none()) {
            open.push((root.0, DAffine3::IDENTITY, None));
            while let Some((id, above, passed)) = open.pop() {
                let precise = above * precise_local(&self.entities[id], 0.0, None);
                let matrix = origin::rebased(&precise, self.offset(id), self.origin);
                let passed = Some(visit(&self.entities[id], &self.states[id], &matrix, passed));
                open.extend(self.links[id].children.iter().map(|&child| (child, precise, passed)));
            }
        }
    }

    /// Whether time changes anything that shows, or that might come to.
    pub fn shows_time(&self) -> bool {
        self.timed.iter().any(|&id| self.states[id].shown || self.entities[id].animation.is_some())
    }

    pub fn put(&mut self, puts: Vec<Upsert>) {
        let mut moves = Vec::new();
        if self.entities.is_empty() {
            self.entities.set_capacity(puts.len());
            self.links.set_capacity(puts.len());
            self.states.set_capacity(puts.len());
        }
        for Upsert { id, entity, parent, renderable } in puts {
            keep_if(&mut self.timed, id, is_timed(&entity));
            if self.entities.insert(id, entity).is_none() {
                self.links.insert(id, Relatives::default());
                self.states.insert(id, GlobalState::default());
            }
            self.states[id].renderable = renderable;
            if self.links[id].parent != parent {
                self.detach(id);
                moves.extend(parent.map(|parent| (id, parent)));
            }
            self.touch(id);
        }
        // All have let go before any takes hold, so two that swap places never form a cycle.
        for (id, parent) in moves {
            self.attach(id, parent);
        }
    }

    fn detach(&mut self, id: EntityId) {
        let Relatives { parent, slot, .. } = self.links[id];
        let Some(parent) = parent else { return };
        self.links[id].parent = None;
        self.links[parent].children.swap_remove(slot as usize);
        if let Some(&moved) = self.links[parent].children.get(slot as usize) {
            self.links[moved].slot = slot;
        }
    }

    fn attach(&mut self, id: EntityId, parent: EntityId) {
        if !self.links.contains_key(parent) {
            return;
        }
        // Code may have hung the new parent under this entity. The later change wins.
        let may_loop = !self.links[id].children.is_empty();
        let below = self.upward(parent).take_while(|_| may_loop).find(|&above| self.parent(above) == Some(id));
        if let Some(below) = below {
            self.detach(below);
            self.touch(below);
        }
        self.links[id].slot = self.links[parent].children.len() as u32;
        self.links[id].parent = Some(parent);
        self.links[parent].children.push(id);
    }

    /// Removes an entity and its descendants, and returns them.
    pub fn remove(&mut self, id: EntityId) -> Vec<EntityId> {
        if !self.links.contains_key(id) {
            return Vec::new();
        }
        self.detach(id);
        let (mut gone, mut next) = (vec![id], 0);
        while let Some(&id) = gone.get(next) {
            self.report(id);
            gone.extend(self.links.remove(id).unwrap_or_default().children);
            self.entities.remove(id);
            self.states.remove(id);
            self.precise.remove(id);
            self.timed.remove(&id);
            next += 1;
        }
        gone
    }

    pub fn edit(&mut self, id: EntityId, change: impl FnOnce(&mut EntityData)) {
        if let Some(entity) = self.entities.get_mut(id) {
            change(entity);
            self.touch(id);
        }
    }

    /// Lets physics set an entity's matrix, or with `None`, gives it back to the hierarchy.
    pub fn set_physics_transform(&mut self, id: EntityId, matrix: Option<Affine3A>) {
        let Some(state) = self.states.get_mut(id) else { return };
        if state.held != matrix.is_some() || matrix.is_some_and(|matrix| matrix != state.matrix) {
            (state.held, state.matrix) = (matrix.is_some(), matrix.unwrap_or(state.matrix));
            self.touch(id);
        }
    }

    /// Returns the entities that no longer have a preview.
    pub fn preview(&mut self, previews: Previews) -> Vec<EntityId> {
        let old = std::mem::replace(&mut self.previews, previews);
        let ended: Vec<EntityId> = old.into_keys().filter(|id| !self.previews.contains_key(id)).collect();
        let touched: Vec<EntityId> =
            ended.iter().chain(self.previews.keys()).copied().filter(|&id| self.states.contains_key(id)).collect();
        for id in touched {
            self.touch(id);
        }
        ended
    }

    fn touch(&mut self, id: EntityId) {
        if !std::mem::replace(&mut self.states[id].stale, true) {
            self.stale.push(id);
        }
    }

    pub fn touch_timed(&mut self) {
        let timed = std::mem::take(&mut self.timed);
        for &id in &timed {
            self.touch(id);
        }
        self.timed = timed;
    }

    pub fn touch_where(&mut self, changed: impl Fn(RenderableId) -> bool) {
        let users = self.states.iter().filter(|(_, state)| state.renderable.is_some_and(&changed));
        for id in users.map(|(id, _)| id).collect::<Vec<_>>() {
            self.touch(id);
        }
    }

    /// Works out the matrices of what has been touched, and of all under it, each once.
    pub fn propagate_transforms(&mut self, time: f64) {
        let mut stale = std::mem::take(&mut self.stale);
        let mut open = Vec::new();
        for id in stale.drain(..) {
            let is_stale = |id: &EntityId| self.states.get(*id).is_some_and(|state| state.stale);
            let mut next = Some(id).filter(is_stale).and_then(|id| self.upward(id).filter(is_stale).last());
            while let Some(id) = next {
                let (entity, link) = (&self.entities[id], &self.links[id]);
                let above = link.parent.map(|parent| &self.states[parent]);
                let preview = self.previews.get(&id);
                let (own, visible) = local(entity, time, preview);
                let (mut matrix, shown) =
                    above.map_or((own, visible), |above| (above.matrix * own, above.shown && visible));
                if self.needs_precision(id) && (!self.states[id].held || preview.is_some()) {
                    let above = link.parent.and_then(|parent| self.precise_matrix(parent)).unwrap_or_default();
                    let precise = above * precise_local(entity, time, preview);
                    matrix = origin::rebased(&precise, self.offset(id), self.origin);
                    self.precise.insert(id, precise);
                } else {
                    self.precise.remove(id);
                }
                let state = &mut self.states[id];
                (state.shown, state.stale) = (shown, false);
                if !state.held || preview.is_some() {
                    state.matrix = matrix;
                }
                open.extend_from_slice(&link.children);
                self.report(id);
                next = open.pop();
            }
        }
        self.stale = stale;
    }

    fn report(&mut self, id: EntityId) {
        if let Some((_, changes)) = &mut self.changes
            && !std::mem::replace(&mut self.states[id].reported, true)
        {
            changes.push(id);
        }
    }

    pub fn take_changes(&mut self, reader: ChangeCursor) -> Option<Vec<EntityId>> {
        let (last_reader, changes) = self.changes.replace((reader, Vec::new()))?;
        for &id in &changes {
            if let Some(state) = self.states.get_mut(id) {
                state.reported = false;
            }
        }
        (last_reader == reader).then_some(changes)
    }
}
