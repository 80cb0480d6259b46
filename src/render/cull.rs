//! What an eye sees, as runs of instances in the order in which to draw them.

use std::ops::Range;

use super::batch::{Batch, CLUSTER};
use super::occlusion_culling::OcclusionBuffer;
use super::pipelines::Features;
use super::resources::Indices;
use super::view::{Frustum, Overlap, RenderView};
use crate::assets::{Lod, Topology};
use crate::bounds::Bounds;
use crate::world::EntityId;

/// A simpler mesh is used where it strays by less than this many pixels.
const LOD_TOLERANCE: f32 = 0.5;

/// An instance at least this many pixels across is culled and ordered in chunks.
const LARGE: f32 = 600.0;

#[derive(Clone)]
pub struct DrawCall<'a> {
    pub batch: &'a Batch,
    pub instances: Range<u32>,
    pub list: Indices,
    pub indices: Range<u32>,
    pub distance: f32,
}

impl DrawCall<'_> {
    /// Runs in one band of distance may be drawn in any order, which saves changes of state.
    fn band(&self) -> u32 {
        self.distance.to_bits() >> 22
    }

    fn is_blended(&self) -> bool {
        self.batch.draw_state.features.contains(Features::BLEND)
    }
}

/// Opaque runs from near to far, so that hidden pixels are not shaded, and then see-through ones
/// from far to near. The instances of `except` are left out.
pub fn visible<'a>(
    batches: impl Iterator<Item = &'a Batch>,
    render_view: &RenderView,
    except: Option<EntityId>,
) -> Vec<DrawCall<'a>> {
    let frustum = render_view.frustum();
    let batches: Vec<&Batch> = batches.filter(|batch| frustum.sees(&batch.extent)).collect();
    // A punctual light's own model must not hide anything from it.
    let occluders = except.is_none().then(|| OcclusionBuffer::of(&batches, render_view)).flatten();
    let mut culler = Culler { render_view, frustum, occluders, except, runs: Vec::new() };
    for batch in batches {
        culler.batch(batch);
    }
    let mut runs = culler.runs;
    runs.sort_by_key(|run| match run.is_blended() {
        true => (true, !run.distance.to_bits(), Features::empty(), 0, 0),
        false => (
            false,
            run.band(),
            run.batch.draw_state.features,
            std::ptr::from_ref(run.batch).addr(),
            run.distance.to_bits(),
        ),
    });
    runs
}

struct Culler<'a, 'e> {
    render_view: &'e RenderView,
    frustum: Frustum,
    occluders: Option<OcclusionBuffer<'e>>,
    except: Option<EntityId>,
    runs: Vec<DrawCall<'a>>,
}

impl<'a> Culler<'a, '_> {
    fn batch(&mut self, batch: &'a Batch) {
        let primitive = &batch.mesh.primitive;
        let lods = if Lod::pays(batch.instances.len()) { primitive.lods() } else { &[] };
        let blended = batch.draw_state.features.contains(Features::BLEND);
        let has_chunks = primitive.chunks.len() > 1 && primitive.data.topology == Topology::Triangles && !blended;
        let coarsest = lods.len().checked_sub(1).map_or(Indices::Own, Indices::Lod);

        for (number, cluster) in batch.clusters.iter().enumerate() {
            let overlap = self.frustum.test(&cluster.bounds);
            if overlap == Overlap::Outside || self.is_hidden(&cluster.bounds) {
                continue;
            }
            let members = number * CLUSTER..batch.instances.len().min((number + 1) * CLUSTER);
            let distance = self.distance(&cluster.bounds);
            let widest = primitive.bounds.size().max_element() * cluster.scale;
            let may_be_large = has_chunks && widest > LARGE * self.render_view.pixel_at(distance);
            let all_alike = self.detail(lods, cluster.scale, distance) == coarsest && !may_be_large;
            // Close by, instances hide one another, so their order matters.
            let is_far = distance > cluster.bounds.size().max_element() || !self.render_view.has_perspective();
            // Part of a cluster that is large on screen may be hidden, though the whole is not.
            let may_be_partly_hidden =
                self.occluders.is_some() && distance <= 4.0 * cluster.bounds.size().max_element();
            let needs_a_closer_look = may_be_partly_hidden || blended || self.except.is_some();
            if overlap == Overlap::Inside && all_alike && is_far && !needs_a_closer_look {
                self.add(batch, members, coarsest, None, distance);
                continue;
            }
            for index in members {
                let bounds = &batch.bounds[index];
                if overlap == Overlap::Partly && !self.frustum.sees(bounds)
                    || Some(batch.owners[index].0) == self.except
                    || self.is_hidden(bounds)
                {
                    continue;
                }
                let own = self.distance(bounds);
                let list =
                    if lods.is_empty() { Indices::Own } else { self.detail(lods, batch.instances[index].scale(), own) };
                if may_be_large
                    && list == Indices::Own
                    && bounds.size().max_element() > LARGE * self.render_view.pixel_at(own)
                {
                    self.chunks(batch, index);
                } else {
                    let middle = || self.distance(&Bounds::of([bounds.center()]));
                    self.add(
                        batch,
                        index..index + 1,
                        list,
                        None,
                        if blended {
                            middle()
                        } else if is_far {
                            distance
                        } else {
                            own
                        },
                    );
                }
            }
        }
    }

    fn chunks(&mut self, batch: &'a Batch, index: usize) {
        let matrix = batch.instances[index].matrix();
        for chunk in &batch.mesh.primitive.chunks {
            let bounds = chunk.bounds.transformed(&matrix);
            if self.frustum.sees(&bounds) && !self.is_hidden(&bounds) {
                // An outer wall's box is near, since it is all around, yet the wall hides nothing.
                let distance = self.distance(&bounds) + bounds.size().length();
                self.add(batch, index..index + 1, Indices::Own, Some(chunk.indices.clone()), distance);
            }
        }
    }

    fn is_hidden(&self, bounds: &Bounds) -> bool {
        self.occluders.as_ref().is_some_and(|occluders| occluders.hide(bounds))
    }

    /// To the nearest point of a box.
    fn distance(&self, bounds: &Bounds) -> f32 {
        if self.render_view.has_perspective() {
            return bounds.distance(self.render_view.origin);
        }
        let forward = self.render_view.forward();
        ((bounds.center() - self.render_view.origin).dot(forward) - bounds.size().dot(forward.abs()) / 2.0).max(0.0)
    }

    fn detail(&self, lods: &[Lod], scale: f32, distance: f32) -> Indices {
        let allowed = LOD_TOLERANCE * self.render_view.pixel_at(distance);
        lods.iter().rposition(|lod| lod.error * scale <= allowed).map_or(Indices::Own, Indices::Lod)
    }

    /// Adds a run, or lengthens the last one.
    fn add(
        &mut self,
        batch: &'a Batch,
        instances: Range<usize>,
        list: Indices,
        indices: Option<Range<u32>>,
        distance: f32,
    ) {
        let instances = instances.start as u32..instances.end as u32;
        let run = DrawCall { batch, instances, list, indices: indices.unwrap_or(0..batch.mesh.count(list)), distance };
        let alike =
            |last: &&mut DrawCall| std::ptr::eq(last.batch, batch) && last.list == list && last.band() == run.band();
        match self.runs.last_mut().filter(alike).filter(|_| !run.is_blended()) {
            Some(last) if last.indices == run.indices && last.instances.end == run.instances.start => {
                last.instances.end = run.instances.end;
            }
            Some(last) if last.instances == run.instances && last.indices.end == run.indices.start => {
                last.indices.end = run.indices.end;
            }
            _ => self.runs.push(run),
        }
    }
}
