//! Frames in a window.

use std::sync::Arc;

use wgpu::CurrentSurfaceTexture as Current;

use super::view::Tile;
use super::{FrameStats, Gpu, Overlays, Quality, Renderer, ViewOptions};
use crate::diagnostic::Diagnostic;
use crate::world::{CameraPose, World};

pub struct Swapchain<W> {
    window: Arc<W>,
    surface: wgpu::Surface<'static>,
    /// The size that the surface is configured for, and the format in which it is drawn to.
    configured: Option<([u32; 2], wgpu::TextureFormat)>,
    pub renderer: Renderer,
    /// Of the last frame.
    pub stats: FrameStats,
}

fn cannot_show(cause: impl ToString) -> Diagnostic {
    Diagnostic::error(format!("cannot draw in the window: {}", cause.to_string()))
        .help("`diorama render SCENE -o OUT.png` needs no window")
}

impl<W: wgpu::DisplayAndWindowHandle + 'static> Swapchain<W> {
    pub fn new(gpu: Gpu, window: Arc<W>) -> Result<Self, Diagnostic> {
        let surface = gpu.instance.create_surface(window.clone()).map_err(cannot_show)?;
        let gpu = gpu.able_to_show(&surface)?;
        Ok(Self {
            window,
            surface,
            configured: None,
            renderer: Renderer::new(gpu.clone(), Quality::for_window(&gpu)),
            stats: FrameStats::default(),
        })
    }

    /// Returns whether the frame should be tried again at once.
    pub fn draw(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        modes: &ViewOptions,
        size: [u32; 2],
        mut decoration: Overlays,
        before_present: impl FnOnce(),
    ) -> Result<bool, Diagnostic> {
        self.renderer.take_textures(&mut decoration);
        if size.contains(&0) {
            return Ok(false);
        }
        let size = size.map(|side| side.min(self.renderer.gpu.largest_side()));
        let format = match self.configured {
            Some((configured, format)) if configured == size => format,
            _ => self.configure(size)?,
        };
        let gpu = self.renderer.gpu.clone();
        let current = self.surface.get_current_texture();
        if matches!(current, Current::Suboptimal(_) | Current::Outdated | Current::Lost) {
            self.configured = None;
        }
        let texture = match current {
            Current::Success(texture) | Current::Suboptimal(texture) => texture,
            Current::Lost => {
                self.surface = gpu.instance.create_surface(self.window.clone()).map_err(cannot_show)?;
                return Ok(true);
            }
            Current::Outdated | Current::Timeout => return Ok(true),
            Current::Occluded | Current::Validation => return gpu.check().map(|()| false),
        };
        let target =
            texture.texture.create_view(&wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() });
        self.stats = self.renderer.frame(world, view, modes, &Tile::whole(size), (&target, format));
        self.renderer.decorate(decoration, view, size, (&target, format));
        before_present();
        gpu.queue.present(texture);
        gpu.check().map(|()| false)
    }

    fn configure(&mut self, size: [u32; 2]) -> Result<wgpu::TextureFormat, Diagnostic> {
        let gpu = &self.renderer.gpu;
        let formats = self.surface.get_capabilities(&gpu.adapter).formats;
        let can_be_srgb = formats.iter().find(|format| format.add_srgb_suffix().is_srgb());
        let format = formats.iter().find(|format| format.is_srgb()).or(can_be_srgb);
        let defaults = self.surface.get_default_config(&gpu.adapter, size[0], size[1]);
        let (&format, defaults) = format.zip(defaults).ok_or_else(|| cannot_show("it has no sRGB format"))?;
        let view_formats = Vec::from_iter((!format.is_srgb()).then(|| format.add_srgb_suffix()));
        let present_mode = wgpu::PresentMode::AutoVsync;
        self.surface
            .configure(&gpu.device, &wgpu::SurfaceConfiguration { format, view_formats, present_mode, ..defaults });
        gpu.check()?;
        self.configured = Some((size, format.add_srgb_suffix()));
        Ok(format.add_srgb_suffix())
    }
}
