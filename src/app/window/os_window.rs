//! The system's window and the surface in it.

use std::sync::Arc;

use winit::dpi::LogicalSize;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Fullscreen, Window};

use crate::app::cli::ViewArgs;
use crate::app::loader_thread::LoaderEvent;
use crate::diagnostic::{Diagnostic, printable};
use crate::editor::Viewport;
use crate::render::{FrameStats, Gpu, Overlays, Picked, Swapchain, ViewOptions};
use crate::scene;
use crate::world::{CameraPose, World};

const WITHOUT_WINDOW: &str = "`diorama render SCENE -o OUT.png` needs no display";

pub fn event_loop() -> Result<EventLoop<LoaderEvent>, Diagnostic> {
    let libraries = "install the X libraries: `sudo apt install libxkbcommon-x11-0 libxcursor1 libxi6`";
    // On X11, winit panics if it cannot load libxkbcommon-x11.
    #[cfg(target_os = "linux")]
    {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        if is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") && xkbcommon_dl::x11::xkbcommon_x11_option().is_none() {
            return Err(Diagnostic::error("cannot open a window: libxkbcommon-x11 is missing").help(libraries));
        }
    }
    EventLoop::with_user_event().build().map_err(|error| {
        // winit's message begins with a place in its own source.
        let cause = error.to_string();
        let cause =
            cause.split_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, cause)| cause);
        let help = if cause.contains("library") { libraries } else { WITHOUT_WINDOW };
        Diagnostic::error(format!("cannot open a window: {}", cause.trim_end_matches('.'))).help(help)
    })
}

pub struct OsWindow {
    pub gpu: Gpu,
    open: Option<(Arc<Window>, Swapchain<Window>)>,
    file_name: String,
    /// From the command line, which wins over the scene.
    framing: ViewArgs,
    /// What was last asked for. The user's own resizing stands until that changes.
    applied: scene::Window,
    title: String,
}

fn fullscreen(on: bool) -> Option<Fullscreen> {
    on.then_some(Fullscreen::Borderless(None))
}

impl OsWindow {
    pub fn new(gpu: Gpu, file_name: String, framing: ViewArgs) -> Self {
        Self { gpu, open: None, file_name, framing, applied: scene::Window::default(), title: String::new() }
    }

    fn logical_size(&self, settings: &scene::Window) -> LogicalSize<u32> {
        self.framing.size.unwrap_or(settings.size).map(|side| side.min(self.gpu.largest_side())).into()
    }

    fn name(&self, settings: &scene::Window) -> String {
        printable(settings.title.as_deref().unwrap_or(&self.file_name))
    }

    /// Opens the window, unless it is open.
    pub fn open(&mut self, events: &ActiveEventLoop, settings: &scene::Window) -> Result<(), Diagnostic> {
        if self.open.is_none() {
            (self.applied, self.title) = (settings.clone(), self.name(settings));
            let attributes = Window::default_attributes()
                .with_title(&self.title)
                .with_inner_size(self.logical_size(settings))
                .with_fullscreen(fullscreen(settings.fullscreen));
            let failed = |error| Diagnostic::error(format!("cannot open a window: {error}")).help(WITHOUT_WINDOW);
            let window = Arc::new(events.create_window(attributes).map_err(failed)?);
            self.open = Some((window.clone(), Swapchain::new(self.gpu.clone(), window)?));
        }
        Ok(())
    }

    /// Takes on what has changed in the scene's settings, and puts notes after its title.
    pub fn follow(&mut self, settings: &scene::Window, notes: impl Iterator<Item = String>) {
        let Some((window, _)) = &self.open else { return };
        if self.logical_size(settings) != self.logical_size(&self.applied) {
            let _ = window.request_inner_size(self.logical_size(settings));
        }
        if settings.fullscreen != self.applied.fullscreen {
            window.set_fullscreen(fullscreen(settings.fullscreen));
        }
        let title = notes.fold(self.name(settings), |title, note| title + " · " + &printable(&note));
        if title != self.title {
            window.set_title(&title);
        }
        (self.applied, self.title) = (settings.clone(), title);
    }

    pub fn toggle_fullscreen(&self) {
        if let Some((window, _)) = &self.open {
            window.set_fullscreen(fullscreen(window.fullscreen().is_none()));
        }
    }

    pub fn request_redraw(&self) {
        if let Some((window, _)) = &self.open {
            window.request_redraw();
        }
    }

    /// In the screen's own pixels.
    pub fn size(&self) -> [u32; 2] {
        self.open.as_ref().map_or([1, 1], |(window, _)| window.inner_size().into())
    }

    pub fn window(&self) -> Option<&Arc<Window>> {
        self.open.as_ref().map(|(window, _)| window)
    }

    pub fn stats(&self) -> FrameStats {
        self.open.as_ref().map_or_else(FrameStats::default, |(_, screen)| screen.stats)
    }

    pub fn pick(&mut self, world: &World, viewport: &Viewport, at: glam::Vec2) -> Option<Picked> {
        self.open.as_mut()?.1.renderer.pick(world, &viewport.view, viewport.size, at)
    }

    /// Starts another device if this one has been lost, and returns whether it had.
    pub fn recover(&mut self, events: &ActiveEventLoop) -> Result<bool, Diagnostic> {
        let Some((window, screen)) = self.open.take_if(|(_, screen)| screen.renderer.gpu.is_lost()) else {
            return Ok(false);
        };
        // A window can have only one surface at a time.
        drop(screen);
        self.gpu = Gpu::for_display(events.owned_display_handle(), self.framing.adapter.as_deref())?;
        self.open = Some((window.clone(), Swapchain::new(self.gpu.clone(), window)?));
        Ok(true)
    }

    /// Returns whether the frame should be tried again at once.
    pub fn draw(
        &mut self,
        world: &mut World,
        view: &CameraPose,
        modes: &ViewOptions,
        decoration: Overlays,
    ) -> Result<bool, Diagnostic> {
        let size = self.size();
        let Some((window, screen)) = &mut self.open else { return Ok(false) };
        let drawn = screen.draw(world, view, modes, size, decoration, || window.pre_present_notify());
        if screen.renderer.gpu.is_lost() { Ok(true) } else { drawn }
    }
}
