//! From what the user named, be it a scene, a model or a zip, to a document.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Place, quoted_list};
use crate::files::{self, Digest, Files, Kind, Source, find, has_extension, shown, sniff};
use crate::scene::Document;

/// Where a scene's text comes from.
pub enum Origin {
    File(PathBuf),
    /// Text from code, with the name that messages give it.
    Text(PathBuf, String),
}

#[derive(Clone)]
pub struct Reading {
    pub document: Arc<Document>,
    pub diagnostics: Vec<Diagnostic>,
}

/// Reads the scene's text, doing no more than its last change calls for.
pub struct SceneReader {
    origin: Origin,
    last: Option<(Digest, PathBuf, Reading)>,
    /// The last document without errors, whose slices a new one can reuse.
    sound: Option<Arc<Document>>,
    /// How many entities have been parsed so far.
    pub parsed: usize,
}

impl SceneReader {
    pub fn new(origin: Origin) -> Self {
        Self { origin, last: None, sound: None, parsed: 0 }
    }

    pub fn path(&self) -> &Path {
        let (Origin::File(path) | Origin::Text(path, _)) = &self.origin;
        path
    }

    pub fn read(&mut self, files: &Files) -> Result<Reading, Diagnostic> {
        let about_file = |error: Diagnostic| error.at(Place::whole(self.path()));
        let (path, file) = match &self.origin {
            Origin::Text(path, _) => (path.clone(), None),
            Origin::File(path) => {
                let path = choose(files, path).map_err(about_file)?;
                if sniff::is_model_name(&path) || has_extension(&path, &["mtl"]) {
                    let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                    let document = Arc::new(Document::of_model(Source::new(path, String::new()), &name));
                    return Ok(Reading { document, diagnostics: Vec::new() });
                }
                let file = files.open(&path).map_err(|error| about_file(unreadable(&path, &error)))?;
                (path, Some(file))
            }
        };
        let digest = file.as_ref().map_or(0, |file| file.digest);
        if let Some((.., reading)) = self.last.as_ref().filter(|last| (last.0, &last.1) == (digest, &path)) {
            return Ok(reading.clone());
        }
        let text = match (&self.origin, file) {
            (_, Some(file)) => text_of(files, file).map_err(about_file)?,
            (Origin::Text(_, text), None) => text.trim_start_matches('\u{feff}').to_owned(),
            (Origin::File(_), None) => String::new(),
        };
        let (document, diagnostics) = Document::read(Source::new(path.clone(), text), self.sound.as_deref());
        self.parsed += document.parsed;
        let reading = Reading { document: Arc::new(document), diagnostics };
        if reading.diagnostics.is_empty() {
            self.sound = Some(reading.document.clone());
        }
        self.last = Some((digest, path, reading.clone()));
        Ok(reading)
    }
}

fn unreadable(path: &Path, error: &std::io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{}`: {}", shown(path), files::reason(error)))
}

fn text_of(files: &Files, file: files::File) -> Result<String, Diagnostic> {
    let path = file.path.clone();
    let bytes = files.bytes(file).map_err(|error| unreadable(&path, &error))?;
    let text = files::decode(&bytes);
    let binary = text
        .contains('\0')
        .then(|| Diagnostic::error("it is not text").help("a scene is a text file in UTF-8, such as `scene.ron`"));
    let problem =
        if binary.is_some() { sniff::not_model(&path, &bytes).or(binary) } else { sniff::not_content(&bytes) };
    match problem.filter(|_| !text.trim().is_empty()) {
        Some(problem) => {
            Err(Diagnostic { message: format!("`{}` is not a scene: {}", shown(&path), problem.message), ..problem })
        }
        None => Ok(text.into_owned()),
    }
}

/// The file to open: the one named, or for a zip, the only scene in it, or else the only model.
fn choose(files: &Files, named: &Path) -> Result<PathBuf, Diagnostic> {
    let path = match files.kind(named) {
        Kind::Missing => find::typed(files, Path::new("."), &named.to_string_lossy())?,
        _ => named.to_owned(),
    };
    if !has_extension(&path, &["zip"]) {
        return Ok(path);
    }
    let entries = files.entries(&path).map_err(|error| unreadable(&path, &error))?;
    let having = |wanted: fn(&str) -> bool| {
        Some(Vec::from_iter(entries.iter().filter(|name| wanted(name)))).filter(|found| !found.is_empty())
    };
    let found = having(|name| has_extension(name, &["ron"]))
        .or_else(|| having(|name| has_extension(name, sniff::MODELS)))
        .or_else(|| having(|name| sniff::is_model_name(name)));
    match found.as_deref().unwrap_or_default() {
        [only] => Ok(path.join(only)),
        [] => {
            let inner = entries.iter().find(|name| has_extension(name, &["zip", "rar", "7z"]));
            let help = inner.map(|inner| format!("it holds another archive, `{inner}`, which must be unpacked first"));
            Err(Diagnostic::error(format!("`{}` holds no scene and no model", shown(&path))).maybe_help(help))
        }
        several => {
            let choices = quoted_list(several.iter().take(30).map(|name| shown(&path.join(name))));
            let more = if several.len() > 30 { ", …" } else { "" };
            let message = format!("`{}` holds {} files that could be opened", shown(&path), several.len());
            Err(Diagnostic::error(message).help(format!("name one of {choices}{more}")))
        }
    }
}
