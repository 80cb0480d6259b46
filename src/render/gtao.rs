//! Ambient occlusion: a depth picture, a measure of how open each pixel is, and a blur.

use wgpu::BindingResource;

use super::cull::DrawCall;
use super::draw::{FrameContext, Recorder};
use super::gpu::{Gpu, begin_pass};
use super::pipelines::{DEPTH_FORMAT, OCCLUSION_FORMAT, PassKey, PipelineKind};
use super::view::Tile;

pub struct Gtao {
    depth: wgpu::TextureView,
    rough: wgpu::TextureView,
    pub result: wgpu::TextureView,
}

/// How many pixels on a side share one measure. It changes too slowly for a large picture to need more.
pub fn step(tile: &Tile) -> u32 {
    if tile.is_hidpi() { 2 } else { 1 }
}

impl Gtao {
    pub fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let texture = |format| gpu.attachment(size, format, 1, wgpu::TextureUsages::TEXTURE_BINDING);
        Self { depth: texture(DEPTH_FORMAT), rough: texture(OCCLUSION_FORMAT), result: texture(OCCLUSION_FORMAT) }
    }

    pub fn draw<'a>(
        &self,
        tools: &mut FrameContext,
        encoder: &mut wgpu::CommandEncoder,
        perspective: bool,
        [render_view, frame]: [&wgpu::Buffer; 2],
        solid: impl Iterator<Item = &'a DrawCall<'a>>,
    ) {
        let bindings = tools.gpu.bind(&tools.pipelines.layouts.render_view, [render_view.as_entire_binding()]);
        let pass = begin_pass(encoder, None, Some((&self.depth, wgpu::StoreOp::Store)));
        let mut recorder = Recorder::new(tools, pass, PassKey::default(), &bindings);
        for run in solid {
            recorder.depth(run, false);
        }
        drop(recorder);

        for (program, source, target) in
            [(PipelineKind::Gtao, &self.depth, &self.rough), (PipelineKind::Blur, &self.rough, &self.result)]
        {
            let resources =
                [render_view.as_entire_binding(), frame.as_entire_binding(), BindingResource::TextureView(source)];
            let bindings = tools.gpu.bind(&tools.pipelines.layouts.occlusion, resources);
            let pass = begin_pass(encoder, Some((target, None, Some(wgpu::Color::WHITE))), None);
            Recorder::new(
                tools,
                pass,
                PassKey { color: Some(OCCLUSION_FORMAT), perspective, ..PassKey::default() },
                &bindings,
            )
            .bare(program, 0..3);
        }
    }
}
