//! The window. It draws only when something has changed.

mod os_window;

use std::sync::Arc;
use std::time::{Duration, Instant};

use winit::application::ApplicationHandler;
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::window::WindowId;

use super::input::{Action, Command, Gesture};
use super::loader_thread::{self, LoaderEvent, LoaderThread};
use super::ui::{FrameInfo, Ui, UiInput};
use super::viewer::{EachFrame, Viewer};
use super::{cli, render_command, terminal};
use crate::assets::Progress;
use crate::diagnostic::{Diagnostic, Error, printable};
use crate::editor::Viewport;
use crate::render::{Gpu, Overlays};
use crate::runner::Scene;
use crate::world::EntityId;
use os_window::OsWindow;

/// How long what a save changed is pointed out.
const HIGHLIGHT: Duration = Duration::from_millis(700);

impl Scene {
    /// Shows the scene in a window until that is closed, reloading its files as they are saved.
    ///
    /// Call it from the main thread, and only once in a process: the window system allows no more.
    pub fn show(self) -> Result<(), Error> {
        open(self, cli::RunArgs::default(), None)
    }

    /// The same as [`Self::show`], calling `each_frame` before every frame with the scene's time in
    /// seconds. An error from it closes the window and is returned.
    pub fn run(self, each_frame: impl FnMut(&mut Self, f64) -> Result<(), Error>) -> Result<(), Error> {
        open(self, cli::RunArgs::default(), Some(Box::new(each_frame)))
    }

    /// Closes the window of [`Self::run`] after this frame.
    pub fn close(&mut self) {
        self.closing = true;
    }
}

pub fn open(scene: Scene, arguments: cli::RunArgs, each_frame: Option<EachFrame>) -> Result<(), Error> {
    let began = Instant::now();
    let events = os_window::event_loop()?;
    let (progress, title) = {
        let loader = scene.loader.lock();
        (
            loader.renderables.registry.progress.clone(),
            loader.reader.path().file_name().unwrap_or_default().to_string_lossy().into_owned(),
        )
    };
    let proxy = events.create_proxy();
    let watch = loader_thread::spawn(scene.loader.clone(), move |event| drop(proxy.send_event(event)));
    // The device starts while that thread reads the files.
    let gpu = Gpu::for_display(events.owned_display_handle(), arguments.framing.adapter.as_deref())?;
    let mut app = App {
        viewer: Viewer::new(scene, arguments.framing.camera.clone(), !arguments.no_ui),
        frame: OsWindow::new(gpu, title, arguments.framing.clone()),
        each_frame,
        watch,
        ui: None,
        highlight: None,
        frame_time: None,
        progress: (!arguments.no_ui).then_some(progress),
        progress_due: None,
        closes_at: arguments.exit_after.map(|seconds| began + Duration::from_secs_f64(seconds)),
        diagnostics: Vec::new(),
        failure: None,
    };
    let ran = EventLoop::run_app(events, &mut app);
    app.failure.map_or(Ok(()), Err)?;
    ran.map_err(|error| Diagnostic::error(format!("the window system stopped: {error}")))?;
    // They have been shown already. A script that closes the window learns of them by its status.
    let is_broken = app.diagnostics.iter().any(Diagnostic::is_error) && arguments.exit_after.is_some();
    if is_broken { Err(Error { diagnostics: Vec::new() }) } else { Ok(()) }
}

struct App<'a> {
    viewer: Viewer,
    frame: OsWindow,
    each_frame: Option<EachFrame<'a>>,
    watch: LoaderThread,
    /// Made after the first frame, which must not wait for it.
    ui: Option<Ui>,
    /// What the last save changed, and until when that is shown.
    highlight: Option<(Vec<EntityId>, Instant)>,
    /// How long the last frame took to make.
    frame_time: Option<Duration>,
    /// Absent if nothing is to be drawn over the scene.
    progress: Option<Arc<Progress>>,
    /// While a load runs, when next to show how far it has come.
    progress_due: Option<Instant>,
    closes_at: Option<Instant>,
    diagnostics: Vec<Diagnostic>,
    failure: Option<Error>,
}

impl App<'_> {
    fn handle_loader_event(&mut self, events: &ActiveEventLoop, event: LoaderEvent) -> Result<(), Error> {
        match event {
            LoaderEvent::Loading => self.progress_due = Some(Instant::now() + terminal::PATIENCE),
            LoaderEvent::Window(settings) => self.frame.open(events, &settings)?,
            LoaderEvent::Edited(outcome) => {
                if let Some(cause) = outcome.as_ref().err() {
                    terminal::say(printable(cause));
                }
                self.viewer.finish_edit(outcome);
                self.ui.iter_mut().for_each(Ui::forget_scene);
                self.draw(events)?;
            }
            LoaderEvent::Loaded(diagnostics) => {
                let must_redraw = !self.viewer.has_begun || diagnostics != self.diagnostics && self.ui.is_some();
                self.progress_due = None;
                // A scene that is broken at launch has not said what window it wants.
                self.frame.open(events, &self.viewer.scene.settings().window)?;
                let changed = self.viewer.receive() | self.viewer.modes.progress.take().is_some();
                if diagnostics != self.diagnostics {
                    terminal::report(&diagnostics);
                    if diagnostics.is_empty() {
                        terminal::say("reloaded with no problems");
                    }
                    self.diagnostics = diagnostics;
                }
                if changed
                    && self.viewer.scene.world.len() > 0
                    && !std::mem::replace(&mut self.viewer.has_checked_camera, true)
                {
                    self.viewer.camera()?;
                }
                self.retitle();
                if changed {
                    self.ui.iter_mut().for_each(Ui::forget_scene);
                    let entities = std::mem::take(&mut self.viewer.scene.changed);
                    self.highlight =
                        (self.ui.is_some() && !entities.is_empty()).then(|| (entities, Instant::now() + HIGHLIGHT));
                }
                if changed || must_redraw {
                    self.draw(events)?;
                }
            }
        }
        Ok(())
    }

    fn retitle(&mut self) {
        let problems = self.diagnostics.iter().any(Diagnostic::is_error).then(|| terminal::summary(&self.diagnostics));
        self.frame.follow(&self.viewer.scene.settings().window, self.viewer.status().chain(problems));
    }

    fn draw(&mut self, events: &ActiveEventLoop) -> Result<(), Error> {
        let is_loading = !self.viewer.has_begun;
        if is_loading
            && self.progress_due.is_none_or(|due| Instant::now() < due)
            && self.viewer.modes.progress.is_none()
        {
            // A blank frame now would only delay the first real one.
            return Ok(());
        }
        let began = Instant::now();
        let mut goes_on = self.viewer.advance();
        if let Some(each_frame) = self.each_frame.as_mut().filter(|_| !is_loading) {
            self.viewer.let_code_run(each_frame)?;
            self.retitle();
            goes_on = true;
        }
        let viewport = self.viewport();
        if self.frame.recover(events)? {
            // Its textures went with the device.
            self.ui = None;
        }
        let panels = self.panels(&viewport);
        let (viewer, has_ui) = (&mut self.viewer, self.progress.is_some());
        let selected = if has_ui { &viewer.editor.selection.outlined[..] } else { &[] };
        let decoration =
            Overlays { selected, changed: self.highlight.as_ref().map_or(&[], |(entities, _)| entities), panels };
        goes_on |= self.frame.draw(&mut viewer.scene.world, &viewport.view, &viewer.modes, decoration)?;
        goes_on |= has_ui && self.ui.as_ref().is_none_or(Ui::wants_another_frame);
        self.frame_time = Some(began.elapsed());
        let commands = self.ui.as_mut().map_or(Vec::new(), |ui| std::mem::take(&mut ui.commands));
        self.give(events, commands.into_iter().map(Gesture::Do));
        if goes_on {
            self.frame.request_redraw();
        }
        if self.viewer.scene.closing {
            events.exit();
        }
        Ok(())
    }

    fn viewport(&mut self) -> Viewport {
        let (size, scale) = (self.frame.size(), self.frame.window().map_or(1.0, |window| window.scale_factor() as f32));
        Viewport { view: self.viewer.view(size), size, scale }
    }

    fn panels(&mut self, viewport: &Viewport) -> Option<crate::render::UiFrame> {
        let (window, frame_time) = self.frame.window().zip(self.frame_time).filter(|_| self.progress.is_some())?;
        let frame_info = FrameInfo {
            milliseconds: frame_time.as_secs_f32() * 1e3,
            stats: self.frame.stats(),
            adapter: self.frame.gpu.name(),
        };
        let handles = self.viewer.editor.handles(&self.viewer.scene, viewport, self.viewer.input.pointer);
        let facts = UiInput { diagnostics: &self.diagnostics, frame_info, handles };
        Some(self.ui.get_or_insert_with(|| Ui::new(window)).run(window, &mut self.viewer, &facts))
    }

    /// Acts on gestures in their order, as far as edits that are underway allow.
    fn give(&mut self, events: &ActiveEventLoop, gestures: impl IntoIterator<Item = Gesture>) {
        for gesture in gestures {
            self.viewer.enqueue(gesture);
        }
        while let Some(action) = self.viewer.next_action() {
            self.act(events, action);
        }
    }

    fn act(&mut self, events: &ActiveEventLoop, action: Action) {
        let viewport = self.viewport();
        match action.gesture {
            Gesture::Do(Command::Quit) => events.exit(),
            Gesture::Do(Command::Fullscreen) => self.frame.toggle_fullscreen(),
            Gesture::Do(Command::Screenshot) => {
                let saved = render_command::screenshot(
                    &mut self.viewer.scene,
                    self.frame.gpu.clone(),
                    &viewport.view,
                    &self.viewer.modes,
                    viewport.size,
                );
                let cause = |error: Error| error.diagnostics.into_iter().map(|problem| problem.message).collect();
                self.viewer.note = Some(saved.map(|path| format!("Saved {}", path.display())).map_err(cause));
            }
            _ => {}
        }
        if self.viewer.act(action, &viewport, &mut |world, viewport, at| self.frame.pick(world, viewport, at)) {
            for request in self.viewer.take_requests() {
                self.watch.edit(request);
            }
            self.retitle();
            self.frame.request_redraw();
        }
    }

    fn stop_on_failure(&mut self, events: &ActiveEventLoop, result: Result<(), Error>) {
        if let Err(error) = result {
            self.failure.get_or_insert(error);
            events.exit();
        }
    }
}

impl ApplicationHandler<LoaderEvent> for App<'_> {
    fn resumed(&mut self, _: &ActiveEventLoop) {}

    fn user_event(&mut self, events: &ActiveEventLoop, event: LoaderEvent) {
        let result = self.handle_loader_event(events, event);
        self.stop_on_failure(events, result);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::CloseRequested => self.give(events, [Gesture::Do(Command::Quit)]),
            WindowEvent::Destroyed => events.exit(),
            WindowEvent::RedrawRequested if !events.exiting() => {
                let result = self.draw(events);
                self.stop_on_failure(events, result);
            }
            WindowEvent::Resized(_) | WindowEvent::Occluded(false) => self.frame.request_redraw(),
            _ => {
                let heard = self
                    .ui
                    .as_mut()
                    .zip(self.frame.window())
                    .map(|(ui, window)| ui.handle_event(window, &event, &self.viewer));
                let (is_for_panels, redraws) = heard.unwrap_or_default();
                if redraws {
                    self.frame.request_redraw();
                }
                if !is_for_panels {
                    let gestures = self.viewer.input.take(&event);
                    self.give(events, gestures);
                }
            }
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let now = Instant::now();
        if self.closes_at.take_if(|time| now >= *time).is_some() {
            self.give(events, [Gesture::Do(Command::Quit)]);
        }
        if self.progress_due.is_some_and(|due| now >= due) {
            self.progress_due = Some(now + terminal::PATIENCE);
            let fraction = self.progress.as_ref().and_then(|progress| progress.fraction());
            if fraction.is_some() {
                self.viewer.modes.progress = fraction;
                self.frame.request_redraw();
            }
        }
        if self.highlight.take_if(|(_, until)| now >= *until).is_some() {
            self.frame.request_redraw();
        }
        let next = self
            .closes_at
            .into_iter()
            .chain(self.progress_due)
            .chain(self.highlight.as_ref().map(|(_, until)| *until))
            .min();
        events.set_control_flow(next.map_or(ControlFlow::Wait, ControlFlow::WaitUntil));
    }
}
