//! The world as the GPU holds it, kept up to date one changed entity at a time.

use std::sync::Arc;

use foldhash::HashMap;
use glam::{Affine3A, Vec4};
use slotmap::{SecondaryMap, SlotMap};
use smallvec::SmallVec;

use super::Gpu;
use super::batch::{Batch, DrawState, Instance};
use super::cull::{self, DrawCall};
use super::pipelines::Features;
use super::resources::{GpuMaterial, GpuMesh, GpuResources};
use super::view::RenderView;
use crate::assets::{Renderable, TextureSlot};
use crate::bounds::Bounds;
use crate::world::{ChangeCursor, EntityId, RenderableId, World};

/// Beyond this many, changed places are merged, which may redraw a shadow map needlessly.
const MAX_DISTURBANCES: usize = 64;

slotmap::new_key_type! { struct BatchId; }

/// One submesh of a renderable, on the GPU.
struct GpuSubmesh {
    mesh: Arc<GpuMesh>,
    material: Arc<GpuMaterial>,
    features: Features,
    model_from_submesh: Affine3A,
    part: usize,
}

/// Where the instance for one submesh of an entity is.
#[derive(Clone, Copy)]
struct InstanceSlot {
    batch: BatchId,
    index: u32,
}

type BatchKey = (usize, usize, DrawState);

fn key(mesh: &Arc<GpuMesh>, material: &Arc<GpuMaterial>, draw_state: DrawState) -> BatchKey {
    (Arc::as_ptr(mesh).addr(), Arc::as_ptr(material).addr(), draw_state)
}

pub struct GpuScene {
    pub resources: GpuResources,
    reader: ChangeCursor,
    renderables: SecondaryMap<RenderableId, (Arc<Renderable>, Vec<GpuSubmesh>)>,
    instance_table: InstanceTable,
    /// Around everything that is drawn.
    pub bounds: Bounds,
    /// How many meshes and images are held.
    pub held: usize,
    /// Nothing is culled or made simpler, so that a test can see what difference that makes.
    #[cfg(test)]
    pub draws_everything: bool,
}

#[derive(Default)]
struct InstanceTable {
    batches: SlotMap<BatchId, Batch>,
    by_key: HashMap<BatchKey, BatchId>,
    slots: SecondaryMap<EntityId, SmallVec<[InstanceSlot; 1]>>,
    disturbances: Vec<Bounds>,
}

impl GpuScene {
    pub fn new(resources: GpuResources) -> Self {
        Self {
            resources,
            reader: ChangeCursor::new(),
            renderables: SecondaryMap::new(),
            instance_table: InstanceTable::default(),
            bounds: Bounds::EMPTY,
            held: 0,
            #[cfg(test)]
            draws_everything: false,
        }
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.instance_table.batches.values()
    }

    /// What an eye sees of some batches.
    pub fn runs<'a>(
        &self,
        batches: impl Iterator<Item = &'a Batch>,
        render_view: &RenderView,
        except: Option<EntityId>,
    ) -> Vec<DrawCall<'a>> {
        #[cfg(test)]
        if self.draws_everything {
            let list = super::resources::Indices::Own;
            let whole = |batch: &'a Batch| DrawCall {
                batch,
                instances: 0..batch.instances.len() as u32,
                list,
                indices: 0..batch.mesh.count(list),
                distance: 0.0,
            };
            return batches.map(whole).collect();
        }
        cull::visible(batches, render_view, except)
    }

    /// The batch and number of each of an entity's instances.
    pub fn slots(&self, id: EntityId) -> impl Iterator<Item = (&Batch, u32)> {
        self.instance_table
            .slots
            .get(id)
            .into_iter()
            .flatten()
            .map(|slot| (&self.instance_table.batches[slot.batch], slot.index))
    }

    /// Takes in what has changed, and returns the places where anything came, went or moved.
    pub fn sync(&mut self, gpu: &Gpu, world: &mut World) -> Vec<Bounds> {
        let changes = world.take_changes(self.reader);
        let changes = changes.unwrap_or_else(|| self.instance_table.slots.keys().chain(world.all()).collect());
        if changes.is_empty() {
            return Vec::new();
        }
        // Those that have gone leave first, since a new entity may have taken over one's slot.
        for &id in changes.iter().filter(|&&id| world.entity(id).is_none()) {
            self.instance_table.unseat(id);
        }
        let mut made = false;
        for &id in &changes {
            let Some((renderable_id, renderable)) =
                world.renderable_id(id).zip(world.renderable(id)).filter(|_| world.is_shown(id))
            else {
                self.instance_table.unseat(id);
                continue;
            };
            if self.renderables.get(renderable_id).is_none_or(|(known, _)| !Arc::ptr_eq(known, renderable)) {
                self.renderables
                    .insert(renderable_id, (renderable.clone(), submeshes(&mut self.resources, renderable)));
                made = true;
            }
            self.instance_table.slot(id, world, renderable, &self.renderables[renderable_id].1);
        }
        let before = self.renderables.len() + self.instance_table.batches.len();
        self.instance_table.send(gpu);
        self.renderables
            .retain(|id, (known, _)| world.renderable_now(id).is_some_and(|renderable| Arc::ptr_eq(known, renderable)));
        if made || self.renderables.len() + self.instance_table.batches.len() < before {
            self.held = self.resources.prune();
        }
        self.bounds = self.batches().map(|batch| batch.extent).collect();
        std::mem::take(&mut self.instance_table.disturbances)
    }
}

fn submeshes(resources: &mut GpuResources, renderable: &Renderable) -> Vec<GpuSubmesh> {
    let geometry = &renderable.shape.geometry;
    let materials: Vec<_> =
        renderable.material_slots.iter().map(|material_slot| resources.material(&material_slot.pbr_material)).collect();
    let submesh = |submesh: &crate::assets::Submesh| {
        let (material, primitive) = (materials[submesh.part].clone(), renderable.primitive(submesh));
        let mut features = material.features;
        features.set(Features::FLAT, primitive.has_flat_faces);
        features.set(Features::EXTENDED, !primitive.data.extras.is_empty());
        features.set(Features::CULL_BACK, !renderable.is_two_sided(submesh));
        // Exporters mark solid materials as blended too.
        let pbr_material = &renderable.material_slots[submesh.part].pbr_material;
        if !pbr_material.has_image_alpha() && primitive.data.extras.iter().all(|extra| extra.color[3] == u16::MAX) {
            features.remove(Features::TEXTURE_ALPHA);
        }
        let model_from_submesh = renderable.shape.model_from_file * submesh.file_from_submesh;
        GpuSubmesh { mesh: resources.mesh(primitive), material, features, model_from_submesh, part: submesh.part }
    };
    geometry.submeshes.iter().map(submesh).collect()
}

impl InstanceTable {
    fn slot(&mut self, id: EntityId, world: &World, renderable: &Renderable, submeshes: &[GpuSubmesh]) {
        let (Some(entity), Some(world_from_model)) = (world.entity(id), world.matrix(id)) else { return };
        let own_color = world.color(id);
        if !world_from_model.is_finite() || self.slots.get(id).is_some_and(|slots| slots.len() != submeshes.len()) {
            self.unseat(id);
        }
        for (number, submesh) in submeshes.iter().enumerate().filter(|_| world_from_model.is_finite()) {
            let (material_slot, matrix) =
                (&renderable.material_slots[submesh.part], *world_from_model * submesh.model_from_submesh);
            let color = material_slot.color(own_color);
            let unpainted = color.with_w(1.0) == Vec4::ONE && own_color.is_none() && !material_slot.keeps_color;
            let instance = Instance::new(
                &matrix,
                color,
                submesh.part,
                unpainted || material_slot.pbr_material.map(TextureSlot::Color).is_some() && own_color.is_none(),
            );
            let bounds = submesh.mesh.primitive.bounds.transformed(&matrix);
            let mut features = submesh.features | Features::of_decal(entity.decal_layer);
            features.set(Features::PARTLY_OPAQUE, color.w >= 1.0 && features.contains(Features::TEXTURE_ALPHA));
            features.set(Features::MIRRORED, matrix.matrix3.determinant() < 0.0);
            features.set(Features::BLEND, color.w < 1.0 || features.contains(Features::TEXTURE_ALPHA));
            let draw_state = DrawState { features, draw: entity.components.draw };
            let wanted = key(&submesh.mesh, &submesh.material, draw_state);

            let old = self.slots.get(id).and_then(|slots| slots.get(number)).copied();
            if let Some(slot) = old {
                let batch = &mut self.batches[slot.batch];
                if key(&batch.mesh, &batch.material, batch.draw_state) == wanted {
                    let was = (batch.instances[slot.index as usize], batch.bounds[slot.index as usize]);
                    if was.0 != instance {
                        batch.set(slot.index, instance, bounds);
                        self.disturb(was.1);
                        self.disturb(bounds);
                    }
                    continue;
                }
                self.leave(slot);
            }
            let new_batch =
                || self.batches.insert(Batch::new(submesh.mesh.clone(), submesh.material.clone(), draw_state));
            let batch = *self.by_key.entry(wanted).or_insert_with(new_batch);
            let slot = InstanceSlot { batch, index: self.batches[batch].push((id, number as u32), instance, bounds) };
            match (old, self.slots.entry(id).map(|entry| entry.or_default())) {
                (Some(_), Some(slots)) => slots[number] = slot,
                (None, Some(slots)) => slots.push(slot),
                (_, None) => {}
            }
            self.disturb(bounds);
        }
    }

    fn unseat(&mut self, id: EntityId) {
        // One at a time, since leaving may move another of the same entity's instances.
        while let Some(slot) = self.slots.get_mut(id).and_then(SmallVec::pop) {
            self.leave(slot);
        }
        self.slots.remove(id);
    }

    fn leave(&mut self, slot: InstanceSlot) {
        self.disturb(self.batches[slot.batch].bounds[slot.index as usize]);
        if let Some((moved, submesh)) = self.batches[slot.batch].remove(slot.index) {
            self.slots[moved][submesh as usize].index = slot.index;
        }
    }

    fn disturb(&mut self, bounds: Bounds) {
        match self.disturbances.get_mut(MAX_DISTURBANCES) {
            Some(merged) => *merged = merged.union(bounds),
            None => self.disturbances.push(bounds),
        }
    }

    fn send(&mut self, gpu: &Gpu) {
        self.batches.retain(|_, batch| {
            if batch.owners.is_empty() {
                self.by_key.remove(&key(&batch.mesh, &batch.material, batch.draw_state));
            } else if !batch.is_sent() && batch.send(gpu) {
                for (index, &(id, submesh)) in (0..).zip(&batch.owners) {
                    self.slots[id][submesh as usize].index = index;
                }
            }
            !batch.owners.is_empty()
        });
    }
}
