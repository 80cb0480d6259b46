//! A scene and just the files that it uses, in a zip that opens anywhere.

use std::collections::BTreeMap;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use crate::diagnostic::{Diagnostic, Error};
use crate::files::{self, Files, display_path, find, normalize, unreadable};
use crate::runner::{Loader, SceneSource};
use crate::scene::expand::ProjectFile;
use crate::scene::schema::{self, SymbolKind};
use crate::scene::{NameRef, Scan};
use crate::syntax::{TextEdit, spliced};

fn whole(path: &Path) -> PathBuf {
    normalize(&std::path::absolute(path).unwrap_or_else(|_| path.to_owned()))
}

/// The zip's bytes, and the names in it.
pub fn to_zip(loader: &Loader) -> Result<(Vec<u8>, Vec<String>), Error> {
    let Some(project) = &loader.snapshot.project else { return Err(Diagnostic::error("there is no scene").into()) };
    let (disk, scene) = (&loader.files, &project.files[0].path);
    let all = disk.named().into_iter().chain([scene.to_path_buf()]).chain(disk.opened());
    let used: BTreeMap<PathBuf, PathBuf> = all.map(|path| (whole(&path), path)).collect();

    let start = whole(scene);
    let top = start
        .ancestors()
        .skip(1)
        .find(|outer| used.keys().all(|path| path.starts_with(outer)))
        .unwrap_or(Path::new(""));
    let name_of = |path: &Path| display_path(path.strip_prefix(top).unwrap_or(path)).replace('\\', "/");
    let failed = |error: &dyn std::fmt::Display| Diagnostic::error(format!("cannot make the zip: {error}"));
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.set_comment(name_of(&start)).map_err(|error| failed(&error))?;
    for (path, as_read) in &used {
        let rewritten = project
            .files
            .iter()
            .find(|file| whole(&file.path) == *path)
            .and_then(|file| with_relative_paths(disk, file));
        let read = || disk.open(as_read).and_then(|file| disk.bytes(file)).map_err(|error| unreadable(as_read, &error));
        let bytes = rewritten.map_or_else(read, |text| Ok(text.into()))?;
        zip.start_file(name_of(path), zip::write::SimpleFileOptions::default()).map_err(|error| failed(&error))?;
        zip.write_all(&bytes).map_err(|error| failed(&error))?;
    }
    let bytes = zip.finish().map_err(|error| failed(&error))?.into_inner();
    stands_alone(&bytes).map_err(|error| failed(&error))?;
    Ok((bytes, used.keys().map(|path| name_of(path)).collect()))
}

/// A scene file's text with its absolute paths made relative, if it has any.
fn with_relative_paths(disk: &Files, file: &ProjectFile) -> Option<String> {
    let text = &file.document.source.text;
    let relative = |NameRef { symbol_kind, name, span, .. }: &NameRef| {
        let is_file = !matches!(
            symbol_kind,
            SymbolKind::Entity | SymbolKind::Prefab | SymbolKind::Material | SymbolKind::Var | SymbolKind::Part
        );
        let found = (is_file && Path::new(name).is_absolute()).then(|| find::typed(disk, &file.path, name).ok())??;
        Some(TextEdit::new(span.clone(), format!("{:?}", files::way_to(&whole(&found), whole(&file.path).parent()?)?)))
    };
    let splices: Vec<TextEdit> = Scan::new(text, schema::SCENE).mentions.iter().filter_map(relative).collect();
    (!splices.is_empty()).then(|| spliced(text, &splices).0)
}

/// Opens the zip as its receiver would. Links and paths from other computers can lead where a zip cannot follow.
fn stands_alone(bytes: &[u8]) -> std::io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("scene.zip");
    std::fs::write(&path, bytes)?;
    let mut loader = Loader::new(SceneSource::File(path.clone()), Files::default(), None);
    let error = loader.reload(|_| ()).into_iter().find(Diagnostic::is_error).map(|error| error.message);
    let outside = loader.files.opened().into_iter().find(|opened| !opened.starts_with(&path));
    let cause = error.or(outside.map(|path| format!("`{}` is found only by its absolute path", display_path(&path))));
    cause.map_or(Ok(()), |cause| Err(std::io::Error::other(format!("it would not open elsewhere, since {cause}"))))
}
