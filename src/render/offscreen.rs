//! Frames without a window: to time them, or to keep them as images of any size.

use image::RgbaImage;

use super::constants::OCCLUSION_MARGIN;
use super::view::Tile;
use super::{FrameStats, Gpu, Overlays, Quality, Renderer, ViewOptions};
use crate::diagnostic::Diagnostic;
use crate::scene::Color;
use crate::world::{CameraPose, EntityId, World};

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

/// A larger picture is drawn in tiles, which bounds the GPU memory that it takes.
const LARGEST_TILE: u32 = 4096;

/// A picture of this many pixels takes 4 GiB.
const MAX_PIXELS: u64 = 1 << 30;

pub struct Offscreen {
    pub renderer: Renderer,
    target: Option<wgpu::TextureView>,
}

impl Offscreen {
    pub fn new(gpu: Gpu, quality: Quality) -> Self {
        Self { renderer: Renderer::new(gpu, quality), target: None }
    }

    /// Draws one frame, and waits until the GPU has finished it.
    pub fn draw(&mut self, world: &mut World, view: &CameraPose, size: [u32; 2]) -> Result<FrameStats, Diagnostic> {
        self.draw_outlined(world, view, size, &[])
    }

    pub fn draw_outlined(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        size: [u32; 2],
        selected: &[EntityId],
    ) -> Result<FrameStats, Diagnostic> {
        let (target, stats) = self.draw_tile(world, view, &ViewOptions::default(), &Tile::whole(size));
        self.renderer.decorate(Overlays { selected, ..Overlays::default() }, view, size, (&target, FORMAT));
        self.renderer.gpu.finish().map(|()| stats)
    }

    fn draw_tile(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        modes: &ViewOptions,
        tile: &Tile,
    ) -> (wgpu::TextureView, FrameStats) {
        self.target.take_if(|target| [target.texture().width(), target.texture().height()] != tile.size);
        let gpu = &self.renderer.gpu;
        let target =
            self.target.get_or_insert_with(|| gpu.attachment(tile.size, FORMAT, 1, wgpu::TextureUsages::COPY_SRC));
        (target.clone(), self.renderer.frame(world, view, modes, tile, (target, FORMAT)))
    }

    pub fn image(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        modes: &ViewOptions,
        full_size: [u32; 2],
    ) -> Result<RgbaImage, Diagnostic> {
        let [width, height] = full_size;
        if !(1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))) {
            let help = "a picture has from 1 to 32,768 × 32,768 pixels";
            return Err(Diagnostic::error(format!("cannot make a picture of {width} × {height}")).help(help));
        }
        let largest = LARGEST_TILE.min(self.renderer.gpu.largest_side());
        let mut image = RgbaImage::new(width, height);
        for (top, rows) in spans(height, largest) {
            for (left, columns) in spans(width, largest) {
                let tile = Tile {
                    corner: [columns.start, rows.start],
                    size: [columns.len() as u32, rows.len() as u32],
                    full_size,
                };
                let (target, _) = self.draw_tile(world, view, modes, &tile);
                // Each tile overwrites the margin that the last one ended in.
                self.renderer.gpu.read(target.texture(), |y, row| {
                    if rows.start + y >= top {
                        let (at, skipped) = (
                            (rows.start + y) as usize * width as usize + left as usize,
                            (left - columns.start) as usize,
                        );
                        image.as_mut()[at * 4..][..row.len() - skipped * 4].copy_from_slice(&row[skipped * 4..]);
                    }
                })?;
            }
        }
        for pixel in image.pixels_mut().filter(|pixel| (1..u8::MAX).contains(&pixel[3])) {
            let alpha = f32::from(pixel[3]) / 255.0;
            let straight = |part: u8| Color::encode(Color::decode(f32::from(part) / 255.0) / alpha);
            for part in &mut pixel.0[..3] {
                *part = (straight(*part) * 255.0).round() as u8;
            }
        }
        Ok(image)
    }
}

/// Cuts a side into tiles: where each one's own pixels begin, and its extent with its margins.
fn spans(length: u32, largest: u32) -> impl Iterator<Item = (u32, std::ops::Range<u32>)> {
    let step = if length <= largest { length } else { largest - 2 * OCCLUSION_MARGIN };
    let span =
        move |start: u32| (start, start.saturating_sub(OCCLUSION_MARGIN)..length.min(start + step + OCCLUSION_MARGIN));
    (0..length).step_by(step as usize).map(span)
}
