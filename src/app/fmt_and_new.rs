//! `fmt` and `new`, which write scene files.

use std::fs;
use std::io::Write;
use std::path::Path;

use super::{cli, terminal};
use crate::diagnostic::{Diagnostic, Error, printable};
use crate::files::{self, LateWrites, Source, TextFile, display_path, has_extension, sniff, unwritable};
use crate::syntax;

const STARTER: [(&str, &[u8]); 4] = [
    ("assets/crate.obj", include_bytes!("../../assets/crate/crate.obj")),
    ("assets/crate.mtl", include_bytes!("../../assets/crate/crate.mtl")),
    ("assets/crate.png", include_bytes!("../../assets/crate/crate.png")),
    ("scene.ron", include_bytes!("../../assets/starter/scene.ron")),
];

pub fn new(folder: &Path) -> Result<(), Error> {
    let paths = STARTER.map(|(name, _)| folder.join(name));
    if let Some(taken) = paths.iter().rfind(|path| path.symlink_metadata().is_ok()) {
        return Err(Diagnostic::error(format!("`{}` already exists, so nothing was written", display_path(taken)))
            .help("name another folder")
            .into());
    }
    for (path, (_, bytes)) in paths.iter().zip(STARTER) {
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(folder))
                .and_then(|()| fs::File::create_new(path)?.write_all(bytes))
        };
        write().map_err(|error| unwritable(path, files::reason(&error)))?;
    }
    let scene = printable(&display_path(&paths[3]));
    terminal::print(|out| writeln!(out, "Wrote {scene}. Open it with `diorama`, then change it and save."))
}

pub fn fmt(arguments: &cli::FmtArgs) -> Result<(), Error> {
    let (mut diagnostics, mut is_untidy) = (Vec::new(), false);
    for path in &arguments.scenes {
        match tidy(path, arguments.check) {
            Ok(false) => {}
            Ok(true) => {
                is_untidy |= arguments.check;
                let verb = if arguments.check { "would tidy" } else { "tidied" };
                terminal::print(|out| writeln!(out, "{verb} {}", printable(&display_path(path))))?;
            }
            Err(error) => diagnostics.extend(error.diagnostics),
        }
    }
    if is_untidy || !diagnostics.is_empty() { Err(Error { diagnostics }) } else { Ok(()) }
}

/// Returns whether the file was untidy.
fn tidy(path: &Path, only_check: bool) -> Result<bool, Error> {
    if sniff::is_model_name(path) || image::ImageFormat::from_path(path).is_ok() || has_extension(path, &["mtl", "zip"])
    {
        return Err(
            Diagnostic::error(format!("`{}` is not a scene, so it is left as it is", display_path(path))).into()
        );
    }
    let file = TextFile::open(path)?;
    let source = Source::new(path.into(), file.text.clone());
    let placed = |problems: Vec<syntax::SyntaxError>| {
        problems.into_iter().map(|problem| problem.placed(&source, |at| at)).collect()
    };
    let tidied = syntax::format(&source.text).map_err(|problems| Error { diagnostics: placed(problems) })?;
    if tidied != file.text && !only_check {
        LateWrites::default().follow(file.save(&tidied)?);
    }
    Ok(tidied != file.text)
}
