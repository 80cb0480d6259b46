//! Which entity is at a pixel.
//!
//! Each instance whose box the pixel's line of sight crosses is drawn alone, into its own small cell
//! of one texture. So holes, hidden backs and lines count just as they do in the picture.

use glam::{UVec2, Vec2, Vec3};

use super::Renderer;
use super::batch::CLUSTER;
use super::draw::{FrameContext, Recorder};
use super::gpu::begin_pass;
use super::pipelines::{DEPTH_FORMAT, Features, PICK_FORMAT, PassKey, PipelineKind};
use super::view::{Projection, RenderView, Tile};
use crate::world::{CameraPose, EntityId, World};

/// A cell's side. A line or point anywhere in it counts, and a face only at its middle.
const CELL: u32 = 7;

/// Cells along each side of the texture. The nearest instances get them.
const CELLS: u32 = 32;

#[derive(Clone, Copy)]
pub struct Picked {
    pub entity: EntityId,
    pub point: Vec3,
}

impl Renderer {
    /// Goes by the last frame that was drawn.
    pub fn pick(&mut self, world: &World, view: &CameraPose, full_size: [u32; 2], at: Vec2) -> Option<Picked> {
        let (origin, direction) = view.ray(at, full_size);
        let mut render_view = RenderView::of(
            view,
            &Tile { corner: at.as_uvec2().into(), size: [1, 1], full_size },
            &self.gpu_scene.bounds,
        );
        let margin = render_view.pixel * (CELL / 2) as f32;
        render_view.window = [render_view.window[0] - margin, render_view.window[1] + margin];
        let (frustum, mut candidates) = (render_view.frustum(), Vec::new());
        for batch in self.gpu_scene.batches().filter(|batch| frustum.sees(&batch.extent)) {
            let clusters = batch.clusters.iter().enumerate().filter(|(_, cluster)| frustum.sees(&cluster.bounds));
            let members =
                clusters.flat_map(|(number, _)| number * CLUSTER..batch.bounds.len().min((number + 1) * CLUSTER));
            candidates.extend(members.filter(|&index| frustum.sees(&batch.bounds[index])).map(|index| (batch, index)));
        }
        candidates.sort_by_key(|(batch, index)| batch.bounds[*index].distance(origin).to_bits());
        candidates.truncate((CELLS * CELLS) as usize);
        let rows = Some(candidates.len() as u32).filter(|&count| count > 0)?.div_ceil(CELLS);

        let size = [CELLS * CELL, rows * CELL];
        let target = self.gpu.attachment(size, PICK_FORMAT, 1, wgpu::TextureUsages::COPY_SRC);
        let depth = self.gpu.attachment(size, DEPTH_FORMAT, 1, wgpu::TextureUsages::empty());
        self.render_view.fill(&self.gpu, &[render_view.uniform()]);
        let bindings = self.gpu.bind(&self.pipelines.layouts.render_view, [self.render_view.binding()]);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        let pass = begin_pass(
            &mut encoder,
            Some((&target, None, Some(wgpu::Color::TRANSPARENT))),
            Some((&depth, wgpu::StoreOp::Discard)),
        );
        let mut tools = FrameContext { gpu: &self.gpu, pipelines: &mut self.pipelines, stats: Default::default() };
        let mut recorder =
            Recorder::new(&mut tools, pass, PassKey { color: Some(PICK_FORMAT), ..PassKey::default() }, &bindings);
        for (cell, &(batch, index)) in (0..).zip(&candidates) {
            let corner = (UVec2::new(cell % CELLS, cell / CELLS) * CELL).as_vec2();
            recorder.pass.set_viewport(corner.x, corner.y, CELL as f32, CELL as f32, 0.0, 1.0);
            recorder.silhouette(batch, index as u32..index as u32 + 1, PipelineKind::Pick, Features::empty());
        }
        drop(recorder);
        self.gpu.queue.submit([encoder.finish()]);

        // Depth is reversed, so the greatest is the nearest. Of equals, the later drawn shows.
        let mut nearest = (0, 0);
        let read = self.gpu.read(target.texture(), |y, row| {
            for (x, &depth) in (0..).zip(bytemuck::cast_slice::<u8, u32>(row)).filter(|(_, depth)| **depth > 0) {
                let cell = (y / CELL * CELLS + x / CELL) as usize;
                if candidates
                    .get(cell)
                    .is_some_and(|(batch, _)| !batch.has_faces() || [x % CELL, y % CELL] == [CELL / 2; 2])
                {
                    nearest = nearest.max((depth, cell));
                }
            }
        });
        let ((batch, index), depth) = (candidates[nearest.1], f32::from_bits(nearest.0));
        let ahead = match render_view.projection {
            Projection::Perspective { near } => near / depth,
            Projection::Ortho { far } => (1.0 - depth) * far,
        };
        let picked = Picked { entity: batch.owners[index].0, point: origin + direction * ahead };
        (read.is_ok() && depth > 0.0 && world.entity(picked.entity).is_some()).then_some(picked)
    }
}
