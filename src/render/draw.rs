//! Recording runs into a pass, changing state only where it differs.

use super::Gpu;
use super::batch::Batch;
use super::cull::DrawCall;
use super::pipelines::{Features, PassKey, PipelineKey, PipelineKind, Pipelines};
use super::resources::Indices;
use crate::assets::{FaceSide, Topology};
use crate::scene::Draw;

/// What a frame has drawn, in all its passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameStats {
    pub draws: u64,
    pub triangles: u64,
}

/// What every pass of a frame shares.
pub struct FrameContext<'a> {
    pub gpu: &'a Gpu,
    pub pipelines: &'a mut Pipelines,
    pub stats: FrameStats,
}

pub struct Recorder<'a, 't, 'p> {
    tools: &'a mut FrameContext<'t>,
    pub pass: wgpu::RenderPass<'p>,
    setup: PassKey,
    pipeline: Option<PipelineKey>,
    /// The address of the batch whose buffers and material are bound, and which of its indices.
    bound: Option<(usize, Indices)>,
}

impl Batch {
    pub fn has_faces(&self) -> bool {
        self.mesh.primitive.data.topology == Topology::Triangles && self.draw_state.draw != Draw::Wireframe
    }
}

impl<'a, 't, 'p> Recorder<'a, 't, 'p> {
    pub fn new(
        tools: &'a mut FrameContext<'t>,
        mut pass: wgpu::RenderPass<'p>,
        setup: PassKey,
        frame: &wgpu::BindGroup,
    ) -> Self {
        pass.set_bind_group(0, frame, &[]);
        Self { tools, pass, setup, pipeline: None, bound: None }
    }

    pub fn use_pipeline(&mut self, program: PipelineKind, features: Features) {
        let key = PipelineKey { program, features, setup: self.setup };
        if self.pipeline.replace(key) != Some(key) {
            self.pass.set_pipeline(self.tools.pipelines.get(self.tools.gpu, key));
        }
    }

    /// Draws vertices that need no mesh.
    pub fn bare(&mut self, program: PipelineKind, vertices: std::ops::Range<u32>) {
        self.use_pipeline(program, Features::empty());
        self.pass.draw(vertices, 0..1);
        self.tools.stats.draws += 1;
    }

    /// Depth alone. Shadows are cast by both sides of a face.
    pub fn depth(&mut self, run: &DrawCall, both_sides: bool) {
        let all = run.batch.draw_state.features;
        let mut kept = if both_sides { Features::empty() } else { Features::CULL_BACK | Features::MIRRORED };
        if all.intersects(Features::ALPHA_TEST | Features::BLEND) && !all.contains(Features::SHADOW_CATCHER) {
            kept |= Features::FOR_ALPHA;
        }
        if run.batch.has_faces() {
            self.run(run, PipelineKind::Depth, all & kept);
        }
    }

    /// Just where some instances show: their faces, or if they have none, their lines or points.
    pub fn silhouette(
        &mut self,
        batch: &Batch,
        instances: std::ops::Range<u32>,
        program: PipelineKind,
        more: Features,
    ) {
        let all = batch.draw_state.features;
        let holes = if all.contains(Features::ALPHA_TEST) { all & Features::FOR_ALPHA } else { Features::empty() };
        let (list, features) = match batch.mesh.primitive.data.topology {
            Topology::Triangles if batch.has_faces() => {
                (Indices::Own, holes | all & (Features::CULL_BACK | Features::MIRRORED | Features::DECAL))
            }
            Topology::Triangles => (Indices::Edges, Features::LINES),
            Topology::Lines => (Indices::Own, Features::LINES),
            Topology::Points => (Indices::Own, Features::POINTS),
        };
        self.run(
            &DrawCall { batch, instances, list, indices: 0..batch.mesh.count(list), distance: 0.0 },
            program,
            features | more,
        );
    }

    pub fn faces(&mut self, run: &DrawCall) {
        if run.batch.has_faces() {
            self.run(run, PipelineKind::Forward, run.batch.draw_state.features);
        }
    }

    /// The parts of a transparent thing that hide what is behind them, if it has any.
    pub fn opaque_parts(&mut self, run: &DrawCall) {
        let features = run.batch.draw_state.features;
        if run.batch.has_faces() && features.contains(Features::PARTLY_OPAQUE) {
            self.run(run, PipelineKind::Forward, features - Features::BLEND);
        }
    }

    /// One side of the rest of it.
    pub fn blended(&mut self, run: &DrawCall, side: FaceSide) {
        if !run.batch.has_faces() {
            return;
        }
        let mut features = run.batch.draw_state.features | Features::CULL_BACK;
        if side == FaceSide::Backs {
            features.toggle(Features::MIRRORED);
        }
        let list = if run.list == Indices::Own { Indices::Sorted(side) } else { run.list };
        self.run(&DrawCall { list, ..run.clone() }, PipelineKind::Forward, features);
    }

    /// Lines, points and edges. `all_edges` adds the edges of solid things, and `thick` doubles their width.
    pub fn strokes(&mut self, runs: &[DrawCall], all_edges: bool, thick: bool) {
        let shifts = [Features::empty(), Features::SHIFT_X, Features::SHIFT_Y];
        shifts[..if thick { 3 } else { 1 }].iter().for_each(|&shift| self.thin_strokes(runs, all_edges, shift));
    }

    fn thin_strokes(&mut self, runs: &[DrawCall], all_edges: bool, shift: Features) {
        let mut outlined = foldhash::HashSet::default();
        for run in runs {
            let (batch, mut features) = (run.batch, run.batch.draw_state.features & Features::EXTENDED | shift);
            match batch.mesh.primitive.data.topology {
                Topology::Lines => self.run(run, PipelineKind::Line, features),
                Topology::Points => self.run(run, PipelineKind::Line, features | Features::POINTS),
                Topology::Triangles if batch.draw_state.draw == Draw::Solid && !all_edges => {}
                // The chunks of one instance share one list of edges.
                Topology::Triangles if outlined.insert((std::ptr::from_ref(batch), run.instances.start)) => {
                    features.set(Features::OVER_FACES, batch.has_faces());
                    let edges =
                        DrawCall { list: Indices::Edges, indices: 0..batch.mesh.count(Indices::Edges), ..run.clone() };
                    self.run(&edges, PipelineKind::Line, features);
                }
                Topology::Triangles => {}
            }
        }
    }

    fn run(&mut self, run: &DrawCall, program: PipelineKind, features: Features) {
        let Batch { mesh, material, buffer: Some(instances), .. } = run.batch else { return };
        if run.indices.is_empty() {
            return;
        }
        self.use_pipeline(program, features);
        let address = std::ptr::from_ref(run.batch).addr();
        let before = self.bound.replace((address, run.list));
        if before.is_none_or(|(bound, _)| bound != address) {
            self.pass.set_bind_group(1, &material.bindings, &[]);
            for (slot, buffer) in (0..).zip([&mesh.vertices, instances].into_iter().chain(&mesh.extras)) {
                self.pass.set_vertex_buffer(slot, buffer.slice(..));
            }
        }
        if before != self.bound {
            self.pass.set_index_buffer(mesh.buffer(self.tools.gpu, run.list).slice(..), wgpu::IndexFormat::Uint32);
        }
        self.pass.draw_indexed(run.indices.clone(), 0, run.instances.clone());
        self.tools.stats.draws += 1;
        if program != PipelineKind::Line {
            self.tools.stats.triangles += (run.indices.len() / 3 * run.instances.len()) as u64;
        }
    }
}
