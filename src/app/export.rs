//! `export`: a GLB or a zip.

use super::{cli, commands, terminal};
use crate::diagnostic::{Error, printable};
use crate::export::{refuse_outside_files, to_glb, to_zip};
use crate::files::{Outputs, has_extension};

pub fn export(cli::ExportArgs { scene: path, vars, output }: &cli::ExportArgs) -> Result<(), Error> {
    let scene = commands::load(path, vars)?;
    let loader = scene.loader.lock();
    let outputs = Outputs::protecting(&loader.files);
    outputs.check(output)?;
    refuse_outside_files(&loader.files, path)?;
    if has_extension(output, &["zip"]) {
        let (bytes, names) = to_zip(&loader)?;
        outputs.write(output, || Ok::<_, Error>(bytes))?;
        if !vars.set.is_empty() {
            terminal::say("left out: the values of `--set`, since the files are packed as they are");
        }
        return terminal::print(|out| names.iter().try_for_each(|name| writeln!(out, "{}", printable(name))));
    }
    let (bytes, left_out) = to_glb(&scene.world)?;
    outputs.write(output, || Ok::<_, Error>(bytes))?;
    if !left_out.is_empty() {
        terminal::say(format!("left out: {}", left_out.join("; ")));
    }
    terminal::say("in Blender's glTF import, set Lighting Mode to Unitless, or the scene will be dark");
    Ok(())
}
