//! Gestures on the selection. They show at once as a preview, and become a request when they end.

use glam::{Quat, Vec2, Vec3};
use transform_gizmo::GizmoDrawData;

use super::EditCommand;
use super::gizmo::{GizmoDelta, GizmoHandles, SNAP_METRES, Tool};
use super::scenery::is_scenery;
use super::selection::{Group, Selection, bounds_of};
use crate::render::Picked;
use crate::runner::Scene;
use crate::scene::node::EntityData;
use crate::scene::{FieldMask, LayerKind, TransformDelta};
use crate::world::{CameraPose, EntityId};

/// What the window shows, and how large.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub view: CameraPose,
    pub size: [u32; 2],
    /// The screen's pixels to each logical one.
    pub scale: f32,
}

impl Viewport {
    /// How many metres a pixel is at a point.
    fn grain(&self, point: Vec3) -> f32 {
        2.0 * self.view.half_height(point.distance(self.view.position)) / self.size[1].max(1) as f32
    }

    /// Where a pixel's line of sight meets the plane through `on` with this normal.
    pub fn meets(&self, at: Vec2, on: Vec3, normal: Vec3) -> Option<Vec3> {
        let (origin, direction) = self.view.ray(at, self.size);
        let along = (on - origin).dot(normal) / direction.dot(normal);
        (along > 0.0 && along < 100.0 * on.distance(origin)).then(|| origin + direction * along)
    }
}

struct Drag {
    /// The point of the entity that was taken hold of, unless it was a handle.
    grabbed: Option<Vec3>,
    /// For each group's lead, as a change to its text.
    deltas: Vec<(EntityId, TransformDelta)>,
}

/// What a press that has become a drag is on.
#[derive(Debug, PartialEq)]
pub enum Grabbed {
    Selection,
    /// A selected floor, say, which stays where it is.
    Scenery,
    Nothing,
}

#[derive(Default)]
pub struct Editor {
    pub selection: Selection,
    pub tool: Tool,
    /// Drags go in steps.
    pub snaps: bool,
    pub has_handles: bool,
    /// Those that have yet to be passed on.
    pub requests: Vec<EditCommand>,
    handles: GizmoHandles,
    drag: Option<Drag>,
}

impl Editor {
    pub fn select(&mut self, scene: &Scene, picked: Vec<EntityId>) {
        self.selection = Selection::of(scene, picked);
    }

    /// Catches up with a reload.
    pub fn refresh(&mut self, scene: &Scene) {
        self.select(scene, self.selection.picked.clone());
    }

    /// Selects an entity, or nothing. With `adds`, it joins the selection, or leaves it.
    pub fn choose(&mut self, scene: &Scene, entity: Option<EntityId>, adds: bool) {
        let mut picked = if adds { self.selection.picked.clone() } else { Vec::new() };
        let group =
            self.selection.groups.iter().find(|group| adds && entity.is_some_and(|id| group.members.contains(&id)));
        let count = picked.len();
        picked.retain(|id| Some(*id) != entity && group.is_none_or(|group| !group.members.contains(id)));
        picked.extend(entity.filter(|_| picked.len() == count));
        self.select(scene, picked);
    }

    /// A click on a part of a prefab or of another scene is one on its use.
    pub fn click(&mut self, scene: &Scene, picked: Option<Picked>, adds: bool) {
        let lead = picked.and_then(|picked| Some(Selection::of(scene, vec![picked.entity]).groups.first()?.lead));
        self.choose(scene, lead, adds);
    }

    fn pose(&self, scene: &Scene) -> Option<(Vec3, Quat)> {
        let matrix = scene.world.matrix(self.selection.groups.last().filter(|_| self.has_handles)?.lead)?;
        let (_, rotation, position) = matrix.to_scale_rotation_translation();
        Some((position, if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY }))
    }

    fn offer(&mut self, scene: &Scene, viewport: &Viewport, at: Vec2, grabs: bool) -> bool {
        let Some(pose) = self.pose(scene) else { return false };
        self.handles.aim(viewport, self.tool, pose.1, false);
        self.handles.offer(pose, at, grabs)
    }

    /// Whether a point is on a handle.
    pub fn hover(&mut self, scene: &Scene, viewport: &Viewport, at: Vec2) -> bool {
        self.offer(scene, viewport, at, false)
    }

    pub fn handles(&mut self, scene: &Scene, viewport: &Viewport, pointer: Vec2) -> Option<GizmoDrawData> {
        match &self.drag {
            Some(Drag { grabbed: Some(_), .. }) => return None,
            Some(_) => {}
            None => drop(self.hover(scene, viewport, pointer)),
        }
        self.pose(scene).map(|_| self.handles.shape())
    }

    /// Begins a drag if there is a handle or a selected prop at a point. With `insists`, scenery will do too.
    pub fn grab(
        &mut self,
        scene: &mut Scene,
        viewport: &Viewport,
        (at, insists): (Vec2, bool),
        pick: impl FnOnce(&mut Scene) -> Option<Picked>,
    ) -> Grabbed {
        self.drag = None;
        let mut grabbed = None;
        if !self.offer(scene, viewport, at, true) {
            let picked = if self.selection.groups.is_empty() { None } else { pick(scene) };
            let Some(picked) = picked.filter(|picked| self.selection.outlined.contains(&picked.entity)) else {
                return Grabbed::Nothing;
            };
            if !insists && self.is_scenery(scene, viewport, picked.entity) {
                return Grabbed::Scenery;
            }
            grabbed = Some(picked.point);
        }
        self.drag = Some(Drag { grabbed, deltas: Vec::new() });
        Grabbed::Selection
    }

    /// Whether a selected entity is scenery, alone or with the rest of its group.
    fn is_scenery(&self, scene: &Scene, viewport: &Viewport, entity: EntityId) -> bool {
        let mut groups = self.selection.groups.iter().map(|group| scene.world.with_descendants(group.members.clone()));
        let group = groups.find(|group| group.contains(&entity)).unwrap_or_default();
        let whole = scene.world.extent().bounds;
        [&[entity][..], &group].into_iter().any(|entities| is_scenery(bounds_of(scene, entities), whole, viewport))
    }

    pub fn is_dragging(&self) -> bool {
        self.drag.is_some()
    }

    /// `other_way` turns snapping on if it is off, and off if it is on.
    pub fn drag(&mut self, scene: &mut Scene, viewport: &Viewport, at: Vec2, other_way: bool) -> Option<()> {
        let (snaps, grabbed) = (self.snaps != other_way, self.drag.as_ref()?.grabbed);
        self.handles.aim(viewport, self.tool, self.pose(scene).unwrap_or_default().1, snaps);
        let handled = match grabbed {
            Some(point) => {
                // Seen from its side, a level plane cannot be pointed at, and only sideways is left.
                let toward = viewport.view.ray(at, viewport.size).0 - point;
                let is_edge_on =
                    if viewport.view.is_ortho() { viewport.view.forward() } else { toward.normalize() }.z.abs() < 0.05;
                let way = (viewport.meets(at, point, if is_edge_on { viewport.view.forward() } else { Vec3::Z })?
                    - point)
                    .with_z(0.0);
                GizmoDelta::Moved(if snaps { (way / SNAP_METRES).round() * SNAP_METRES } else { way })
            }
            None => self.handles.drag(at, self.tool)?,
        };
        let grain = if snaps { 1e-3 } else { viewport.grain(grabbed.or(self.pose(scene).map(|pose| pose.0))?) };
        let deltas: Vec<_> =
            self.selection.groups.iter().map(|group| (group.lead, delta(scene, group, &handled, grain))).collect();
        let previews = self.selection.groups.iter().zip(&deltas).flat_map(|(group, &(_, delta))| {
            let in_parent = match delta {
                TransformDelta::Shift(by) => TransformDelta::Shift((group.axes * by.truncate()).extend(by.z)),
                other => other,
            };
            let world = &scene.world;
            let obeys = move |&&id: &&EntityId| world.entity(id).is_some_and(|own| !keeps_its_own(own, delta));
            group.members.iter().filter(obeys).map(move |&member| (member, in_parent))
        });
        scene.world.preview(previews.collect());
        let is_written = |(group, _): &(&Group, _)| !(group.follows && matches!(handled, GizmoDelta::Moved(_)));
        self.drag.as_mut()?.deltas =
            self.selection.groups.iter().zip(deltas).filter(is_written).map(|(_, written)| written).collect();
        Some(())
    }

    /// Ends a drag. Its preview stays until the file has been written.
    pub fn release(&mut self) {
        let deltas = self.drag.take().map(|drag| drag.deltas);
        self.requests.extend(deltas.filter(|all| !all.is_empty()).map(EditCommand::Adjust));
    }

    /// Drops a drag, or the preview of one that has ended.
    pub fn cancel(&mut self, scene: &mut Scene) {
        self.drag = None;
        scene.world.preview(Default::default());
    }

    fn ask(&mut self, request: EditCommand) {
        if !self.selection.groups.is_empty() && self.drag.is_none() {
            self.requests.push(request);
        }
    }

    /// Moves the selection along the world's axes.
    pub fn nudge(&mut self, scene: &Scene, way: Vec3) {
        let shift = |group: &Group| (group.lead, TransformDelta::Shift(group.written_shift(scene, way, 2e-4)));
        self.ask(EditCommand::Adjust(self.selection.groups.iter().filter(|group| !group.follows).map(shift).collect()));
    }

    pub fn duplicate(&mut self, scene: &Scene) {
        // It touches its original, so that modular pieces make a row with no cracks.
        let width = self.selection.bounds(scene).size().x;
        let width = if width > 1e-6 { width } else { SNAP_METRES };
        let shift = |group: &Group| {
            if group.follows { Vec3::ZERO } else { group.written_shift(scene, Vec3::X * width, width * 2e-4) }
        };
        let attached = self.selection.attached.iter().map(|&id| (id, Vec3::ZERO));
        let groups = self.selection.groups.iter().map(|group| (group.lead, shift(group)));
        self.ask(EditCommand::Duplicate(groups.chain(attached).collect()));
    }

    pub fn delete(&mut self) {
        let leads = self.selection.groups.iter().map(|group| group.lead);
        self.ask(EditCommand::Delete(leads.chain(self.selection.attached.iter().copied()).collect()));
    }
}

/// Whether a tile has a turn or a size of its own, which the map's does not change.
fn keeps_its_own(data: &EntityData, delta: TransformDelta) -> bool {
    let from_key = data.components.cold().sources.iter().skip_while(|source| source.role != LayerKind::Tile);
    let mut of_tile = from_key.take_while(|source| source.role != LayerKind::Use);
    !matches!(delta, TransformDelta::Shift(_))
        && of_tile.any(|source| source.fields.contains(FieldMask::named(delta.field())))
}

/// What a drag in the world means for one group's text.
fn delta(scene: &Scene, group: &Group, handled: &GizmoDelta, grain: f32) -> TransformDelta {
    match *handled {
        GizmoDelta::Moved(way) => TransformDelta::Shift(group.written_shift(scene, way, grain)),
        GizmoDelta::Scaled(by) => TransformDelta::Scale(((by * 100.0).round() / 100.0).max(Vec3::splat(0.01))),
        GizmoDelta::Turned(by) => {
            let (parent, (axis, angle)) = (group.world_from_parent(scene), by.to_axis_angle());
            let axis =
                parent.inverse().transform_vector3(axis).normalize_or(Vec3::Z) * parent.matrix3.determinant().signum();
            let degrees = (angle.to_degrees().round() + 180.0).rem_euclid(360.0) - 180.0;
            let own =
                scene.world.entity(group.lead).map_or(Quat::IDENTITY, |entity| entity.props.orientation.rotation());
            match axis.z.abs() > 0.9999 {
                true => TransformDelta::Yaw(degrees * axis.z.signum()),
                false => TransformDelta::Tilt(own.inverse() * Quat::from_axis_angle(axis, degrees.to_radians()) * own),
            }
        }
    }
}
