//! `run`, `check` and `bench`, and the loading that all commands share.

use std::f32::consts::TAU;
use std::path::Path;
use std::time::Instant;

use serde_json::json;

use super::{cli, demo, terminal, window};
use crate::diagnostic::{Diagnostic, Error, printable, suggest};
use crate::files::Files;
use crate::render::{Gpu, Offscreen, Quality};
use crate::runner::{Loader, Origin, Scene};
use crate::scene::{Camera, Settings};

fn unloaded(path: Option<&Path>, vars: &cli::Vars) -> Scene {
    let scene = path.map_or_else(demo::scene, |path| Scene::unloaded(Origin::File(path.into()), Files::default()));
    scene.loader.lock().reader.sets = vars.set.as_slice().into();
    scene
}

/// Loads a scene that must have no errors, and shows its warnings.
pub fn load(path: &Path, vars: &cli::Vars) -> Result<Scene, Error> {
    let mut scene = unloaded(Some(path), vars);
    let progress = scene.loader.lock().looks.registry.progress.clone();
    terminal::while_loading(&progress, || scene.reload())?;
    terminal::report(scene.warnings());
    Ok(scene)
}

/// The same, starting the device meanwhile.
pub fn load_with_gpu(path: &Path, vars: &cli::Vars, framing: &cli::Framing) -> Result<(Scene, Gpu), Error> {
    std::thread::scope(|scope| {
        let gpu = scope.spawn(|| Gpu::headless(framing.adapter.as_deref()));
        let scene = load(path, vars)?;
        Ok((scene, gpu.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

/// The camera of this name, or without one the scene's own, at a scene time.
pub fn camera(settings: &Settings, name: Option<&str>, time: f64) -> Result<Camera, Diagnostic> {
    settings.camera_at(name, time).ok_or_else(|| {
        let name = name.unwrap_or_default();
        let help =
            suggest(name, settings.cameras.keys()).unwrap_or_else(|| "further views are named in `cameras`".to_owned());
        Diagnostic::error(format!("no camera named `{name}`")).help(help)
    })
}

pub fn run(arguments: cli::Run) -> Result<(), Error> {
    let scene = unloaded(arguments.scene.as_deref(), &arguments.vars);
    window::open(scene, arguments, None)
}

fn problems(path: &Path, arguments: &cli::Check) -> Vec<Diagnostic> {
    let read = |loader: &mut Loader| {
        loader.reader.sets = arguments.vars.set.as_slice().into();
        terminal::while_loading(&loader.looks.registry.progress.clone(), || loader.reload(|_| ()))
    };
    if !arguments.layout {
        return read(&mut Loader::new(Origin::File(path.into()), Files::default(), None));
    }
    let mut scene = unloaded(Some(path), &arguments.vars);
    let diagnostics = read(&mut scene.loader.lock());
    scene.receive();
    [diagnostics, scene.layout_warnings()].concat()
}

pub fn check(arguments: &cli::Check) -> Result<(), Error> {
    let mut all = Vec::new();
    for path in &arguments.scenes {
        let diagnostics = problems(path, arguments);
        if !arguments.json {
            terminal::report(&diagnostics);
            terminal::print(|out| {
                writeln!(out, "{}: {}", printable(&path.to_string_lossy()), terminal::summary(&diagnostics))
            })?;
        }
        all.extend(diagnostics);
    }
    if arguments.json {
        let row = |Diagnostic { severity, message, help, place, .. }: &Diagnostic| {
            let place = place.as_deref();
            let (file, line, column) =
                (place.map(|at| at.file.to_string_lossy()), place.map(|at| at.line), place.map(|at| at.column));
            json!({"severity": severity, "message": message, "help": help, "file": file, "line": line, "column": column})
        };
        terminal::print_json(&json!({"diagnostics": all.iter().map(row).collect::<Vec<_>>()}))?;
    }
    // The problems have been shown, so the error itself holds none.
    let failed = all.iter().any(|diagnostic| diagnostic.is_error() || arguments.strict);
    if failed { Err(Error { diagnostics: Vec::new() }) } else { Ok(()) }
}

pub fn bench(arguments: &cli::Bench) -> Result<(), Error> {
    let (mut scene, gpu) = load_with_gpu(&arguments.scene, &arguments.vars, &arguments.framing)?;
    let (adapter, largest) = (gpu.name(), gpu.largest_side());
    let size = arguments.framing.size.unwrap_or(scene.settings().window.size).map(|side| side.min(largest));
    let mut view = scene.world.view(&camera(scene.settings(), arguments.framing.camera.as_deref(), 0.0)?, size);
    let mut offscreen = Offscreen::new(gpu.clone(), Quality::for_window(&gpu));
    // The first frame uploads the scene and builds its pipelines, which is start-up and not a frame's work.
    offscreen.draw(&mut scene.world, &view, size)?;

    let (mut times, mut tallies) = (Vec::new(), Vec::new());
    for frame in 1..=arguments.frames {
        view.yaw += TAU / arguments.frames as f32;
        let began = Instant::now();
        scene.set_time(f64::from(frame) / 60.0)?;
        tallies.push(offscreen.draw(&mut scene.world, &view, size)?);
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    times.sort_by(f64::total_cmp);
    let (median, p95) = (
        f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2]),
        times[(times.len() * 95).div_ceil(100) - 1],
    );
    let mean =
        |count: fn(&crate::render::Tally) -> u64| tallies.iter().map(count).sum::<u64>().div_ceil(tallies.len() as u64);
    let (triangles, draws) = (mean(|tally| tally.triangles), mean(|tally| tally.draws));
    if arguments.json {
        return terminal::print_json(
            &json!({"median_ms": median, "p95_ms": p95, "triangles": triangles, "draws": draws, "adapter": adapter}),
        );
    }
    terminal::print(|out| {
        writeln!(
            out,
            "{median:.2} ms a frame (median), {p95:.2} ms (95th percentile) at {}×{} on {adapter}",
            size[0], size[1]
        )?;
        writeln!(out, "{triangles} triangles in {draws} draws, on average")
    })
}
