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

/// One piece of a look, on the GPU.
struct GpuSubmesh {
    mesh: Arc<GpuMesh>,
    material: Arc<GpuMaterial>,
    features: Features,
    model_from_piece: Affine3A,
    part: usize,
}

/// Where the instance for one piece of an entity is.
#[derive(Clone, Copy)]
struct InstanceSlot {
    batch: BatchId,
    index: u32,
}

type BatchKey = (usize, usize, DrawState);

fn key(mesh: &Arc<GpuMesh>, material: &Arc<GpuMaterial>, manner: DrawState) -> BatchKey {
    (Arc::as_ptr(mesh).addr(), Arc::as_ptr(material).addr(), manner)
}

pub struct GpuScene {
    pub copies: GpuResources,
    reader: ChangeCursor,
    looks: SecondaryMap<RenderableId, (Arc<Renderable>, Vec<GpuSubmesh>)>,
    seating: InstanceTable,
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
    seats: SecondaryMap<EntityId, SmallVec<[InstanceSlot; 1]>>,
    disturbances: Vec<Bounds>,
}

impl GpuScene {
    pub fn new(copies: GpuResources) -> Self {
        Self {
            copies,
            reader: ChangeCursor::new(),
            looks: SecondaryMap::new(),
            seating: InstanceTable::default(),
            bounds: Bounds::EMPTY,
            held: 0,
            #[cfg(test)]
            draws_everything: false,
        }
    }

    pub fn batches(&self) -> impl Iterator<Item = &Batch> {
        self.seating.batches.values()
    }

    /// What an eye sees of some batches.
    pub fn runs<'a>(
        &self,
        batches: impl Iterator<Item = &'a Batch>,
        eye: &RenderView,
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
        cull::visible(batches, eye, except)
    }

    /// The batch and number of each of an entity's instances.
    pub fn seats(&self, id: EntityId) -> impl Iterator<Item = (&Batch, u32)> {
        self.seating.seats.get(id).into_iter().flatten().map(|seat| (&self.seating.batches[seat.batch], seat.index))
    }

    /// Takes in what has changed, and returns the places where anything came, went or moved.
    pub fn sync(&mut self, gpu: &Gpu, world: &mut World) -> Vec<Bounds> {
        let changes = world.take_changes(self.reader);
        let changes = changes.unwrap_or_else(|| self.seating.seats.keys().chain(world.all()).collect());
        if changes.is_empty() {
            return Vec::new();
        }
        // Those that have gone leave first, since a new entity may have taken over one's slot.
        changes.iter().filter(|&&id| world.entity(id).is_none()).for_each(|&id| self.seating.unseat(id));
        let mut made = false;
        for &id in &changes {
            let Some((look_id, look)) = world.look_id(id).zip(world.look(id)).filter(|_| world.is_shown(id)) else {
                self.seating.unseat(id);
                continue;
            };
            if self.looks.get(look_id).is_none_or(|(known, _)| !Arc::ptr_eq(known, look)) {
                self.looks.insert(look_id, (look.clone(), pieces(&mut self.copies, look)));
                made = true;
            }
            self.seating.seat(id, world, look, &self.looks[look_id].1);
        }
        let before = self.looks.len() + self.seating.batches.len();
        self.seating.send(gpu);
        self.looks.retain(|id, (known, _)| world.look_now(id).is_some_and(|look| Arc::ptr_eq(known, look)));
        if made || self.looks.len() + self.seating.batches.len() < before {
            self.held = self.copies.prune();
        }
        self.bounds = self.batches().map(|batch| batch.extent).collect();
        std::mem::take(&mut self.seating.disturbances)
    }
}

fn pieces(copies: &mut GpuResources, look: &Renderable) -> Vec<GpuSubmesh> {
    let geometry = &look.shape.geometry;
    let materials: Vec<_> = look.coats.iter().map(|coat| copies.material(&coat.surface)).collect();
    let piece = |piece: &crate::assets::Submesh| {
        let (material, primitive) = (materials[piece.part].clone(), look.primitive(piece));
        let mut features = material.features;
        features.set(Features::FLAT, primitive.has_flat_faces);
        features.set(Features::EXTENDED, !primitive.extras.is_empty());
        features.set(Features::HIDE_BACKS, !look.is_two_sided(piece));
        // Exporters mark solid materials as blended too.
        let surface = &look.coats[piece.part].surface;
        if !surface.has_image_alpha() && primitive.extras.iter().all(|extra| extra.color[3] == u16::MAX) {
            features.remove(Features::SEE_THROUGH);
        }
        let model_from_piece = look.shape.model_from_file * piece.file_from_piece;
        GpuSubmesh { mesh: copies.mesh(primitive), material, features, model_from_piece, part: piece.part }
    };
    geometry.pieces.iter().map(piece).collect()
}

impl InstanceTable {
    fn seat(&mut self, id: EntityId, world: &World, look: &Renderable, pieces: &[GpuSubmesh]) {
        let (Some(entity), Some(world_from_model)) = (world.entity(id), world.matrix(id)) else { return };
        let own_color = world.color(id);
        if !world_from_model.is_finite() || self.seats.get(id).is_some_and(|seats| seats.len() != pieces.len()) {
            self.unseat(id);
        }
        for (number, piece) in pieces.iter().enumerate().filter(|_| world_from_model.is_finite()) {
            let (coat, matrix) = (&look.coats[piece.part], *world_from_model * piece.model_from_piece);
            let color = coat.color(own_color);
            let unpainted = color.with_w(1.0) == Vec4::ONE && own_color.is_none() && !coat.keeps_color;
            let instance = Instance::new(
                &matrix,
                color,
                piece.part,
                unpainted || coat.surface.map(TextureSlot::Color).is_some() && own_color.is_none(),
            );
            let bounds = piece.mesh.primitive.bounds.transformed(&matrix);
            let mut features = piece.features | Features::of_decal(entity.decal_layer);
            features.set(Features::PARTLY_OPAQUE, color.w >= 1.0 && features.contains(Features::SEE_THROUGH));
            features.set(Features::MIRRORED, matrix.matrix3.determinant() < 0.0);
            features.set(Features::BLEND, color.w < 1.0 || features.contains(Features::SEE_THROUGH));
            let manner = DrawState { features, draw: entity.makeup.draw };
            let wanted = key(&piece.mesh, &piece.material, manner);

            let old = self.seats.get(id).and_then(|seats| seats.get(number)).copied();
            if let Some(seat) = old {
                let batch = &mut self.batches[seat.batch];
                if key(&batch.mesh, &batch.material, batch.manner) == wanted {
                    let was = (batch.instances[seat.index as usize], batch.bounds[seat.index as usize]);
                    if was.0 != instance {
                        batch.set(seat.index, instance, bounds);
                        self.disturb(was.1);
                        self.disturb(bounds);
                    }
                    continue;
                }
                self.leave(seat);
            }
            let new_batch = || self.batches.insert(Batch::new(piece.mesh.clone(), piece.material.clone(), manner));
            let batch = *self.by_key.entry(wanted).or_insert_with(new_batch);
            let seat = InstanceSlot { batch, index: self.batches[batch].push((id, number as u32), instance, bounds) };
            match (old, self.seats.entry(id).map(|entry| entry.or_default())) {
                (Some(_), Some(seats)) => seats[number] = seat,
                (None, Some(seats)) => seats.push(seat),
                (_, None) => {}
            }
            self.disturb(bounds);
        }
    }

    fn unseat(&mut self, id: EntityId) {
        // One at a time, since leaving may move another of the same entity's instances.
        while let Some(seat) = self.seats.get_mut(id).and_then(SmallVec::pop) {
            self.leave(seat);
        }
        self.seats.remove(id);
    }

    fn leave(&mut self, seat: InstanceSlot) {
        self.disturb(self.batches[seat.batch].bounds[seat.index as usize]);
        if let Some((moved, piece)) = self.batches[seat.batch].remove(seat.index) {
            self.seats[moved][piece as usize].index = seat.index;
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
                self.by_key.remove(&key(&batch.mesh, &batch.material, batch.manner));
            } else if !batch.is_sent() && batch.send(gpu) {
                for (index, &(id, piece)) in (0..).zip(&batch.owners) {
                    self.seats[id][piece as usize].index = index;
                }
            }
            !batch.owners.is_empty()
        });
    }
}
