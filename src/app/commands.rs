//! `check`, and the loading that all commands share.

use std::path::Path;

use serde_json::json;

use super::{cli, demo, terminal};
use crate::diagnostic::{Diagnostic, Error, printable};
use crate::files::Files;
use crate::render::Gpu;
use crate::runner::{Loader, Scene, SceneSource};

pub fn unloaded(path: Option<&Path>, vars: &cli::VarArgs) -> Scene {
    let scene = path.map_or_else(demo::scene, |path| Scene::unloaded(SceneSource::File(path.into()), Files::default()));
    scene.loader.lock().reader.sets = vars.set.as_slice().into();
    scene
}

/// Loads a scene that must have no errors, and shows its warnings.
pub fn load(path: &Path, vars: &cli::VarArgs) -> Result<Scene, Error> {
    let mut scene = unloaded(Some(path), vars);
    let progress = scene.loader.lock().renderables.registry.progress.clone();
    terminal::while_loading(&progress, || scene.reload())?;
    terminal::report(scene.warnings());
    Ok(scene)
}

/// The same, starting the device meanwhile.
pub fn load_with_gpu(path: &Path, vars: &cli::VarArgs, framing: &cli::ViewArgs) -> Result<(Scene, Gpu), Error> {
    std::thread::scope(|scope| {
        let gpu = scope.spawn(|| Gpu::headless(framing.adapter.as_deref()));
        let scene = load(path, vars)?;
        Ok((scene, gpu.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?))
    })
}

fn problems(path: &Path, arguments: &cli::CheckArgs) -> Vec<Diagnostic> {
    let read = |loader: &mut Loader| {
        loader.reader.sets = arguments.vars.set.as_slice().into();
        terminal::while_loading(&loader.renderables.registry.progress.clone(), || loader.reload(|_| ()))
    };
    if !arguments.layout {
        return read(&mut Loader::new(SceneSource::File(path.into()), Files::default(), None));
    }
    let mut scene = unloaded(Some(path), &arguments.vars);
    let diagnostics = read(&mut scene.loader.lock());
    scene.receive();
    [diagnostics, scene.layout_warnings()].concat()
}

pub fn check(arguments: &cli::CheckArgs) -> Result<(), Error> {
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
