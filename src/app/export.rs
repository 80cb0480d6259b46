//! `export`: a GLB or a zip.

use super::{cli, commands, terminal};
use crate::diagnostic::{Diagnostic, Error, printable};
use crate::export::{to_glb, to_zip};
use crate::files::{has_extension, shown, write_whole};

pub fn export(cli::Export { scene, vars, output }: &cli::Export) -> Result<(), Error> {
    let scene = commands::load(scene, vars)?;
    let is_output = |used: &std::path::PathBuf| {
        used.canonicalize().is_ok_and(|used| output.canonicalize().is_ok_and(|output| output == used))
    };
    if scene.loader.lock().files.watched().iter().any(is_output) {
        return Err(Diagnostic::error(format!("the scene uses `{}`, which would be lost", shown(output)))
            .help("choose another name")
            .into());
    }
    if has_extension(output, &["zip"]) {
        let (bytes, names) = to_zip(&scene.loader.lock())?;
        write_whole(output, || Ok::<_, Error>(bytes))?;
        if !vars.set.is_empty() {
            terminal::say("left out: the values of `--set`, since the files are packed as they are");
        }
        return terminal::print(|out| names.iter().try_for_each(|name| writeln!(out, "{}", printable(name))));
    }
    let (bytes, left_out) = to_glb(&scene.world)?;
    write_whole(output, || Ok::<_, Error>(bytes))?;
    if !left_out.is_empty() {
        terminal::say(format!("left out, since glTF cannot carry them: {}", left_out.join("; ")));
    }
    Ok(())
}
