//! From what the user named, be it a scene, a model or a zip, to the documents of a project.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;

use crate::diagnostic::{Diagnostic, Place, quoted_list};
use crate::files::{self, Digest, FileKind, Files, Source, display_path, find, has_extension, sniff, unreadable};
use crate::scene::expand::{Project, ProjectFile};
use crate::scene::schema::SymbolKind;
use crate::scene::{Document, Hole, Name};

/// Where a scene's text comes from.
pub enum SceneSource {
    File(PathBuf),
    /// Text from code, with the name that messages give it.
    Text(PathBuf, String),
}

#[derive(Clone)]
struct ParsedFile {
    document: Arc<Document>,
    diagnostics: Vec<Diagnostic>,
}

/// What is kept of one file, so as to do no more than its next change calls for.
#[derive(Default)]
struct DocumentCache {
    last: Option<(Digest, ParsedFile)>,
    /// The last document without errors, whose slices a new one can reuse.
    sound: Option<Arc<Document>>,
}

pub struct SceneReader {
    origin: SceneSource,
    /// Values for the scene's vars, which win over its own.
    pub sets: Arc<[(Name, Hole)]>,
    memories: HashMap<PathBuf, DocumentCache>,
    /// How many entities have been parsed so far.
    pub parsed: usize,
}

impl SceneReader {
    pub fn new(origin: SceneSource) -> Self {
        Self { origin, sets: Arc::default(), memories: HashMap::default(), parsed: 0 }
    }

    pub fn path(&self) -> &Path {
        let (SceneSource::File(path) | SceneSource::Text(path, _)) = &self.origin;
        path
    }

    pub fn has_file(&self) -> bool {
        matches!(&self.origin, SceneSource::File(path) if !path.starts_with(files::BUILT_IN))
    }

    /// Reads the scene and every scene file that it leads to. There is no project if the scene's own head is unreadable.
    pub fn read(&mut self, files: &Files) -> (Option<Project>, Vec<Diagnostic>) {
        let ParsedFile { document, mut diagnostics } = match self.root(files) {
            Ok(reading) => reading,
            Err(error) => return (None, vec![error.at(Place::whole(self.path()))]),
        };
        let mut numbers: HashMap<PathBuf, Option<usize>> =
            [(files::normalize(&document.source.path), Some(0))].into_iter().collect();
        let mut all = Vec::from_iter(project_file(document));
        let mut next = 0;
        while let Some(file) = all.get(next) {
            let (mut leads, mut found, mut tried) = (HashMap::default(), Vec::new(), foldhash::HashSet::default());
            let naming_files = file
                .mentions(true)
                .filter(|(_, mention)| matches!(mention.symbol_kind, SymbolKind::Include | SymbolKind::Scene));
            for (offset, mention) in naming_files.filter(|(_, mention)| tried.insert(&mention.name)) {
                let opened = find::typed(files, &file.path, &mention.name).and_then(|path| {
                    if let Some(&known) = numbers.get(&files::normalize(&path)) {
                        return Ok(known);
                    }
                    if sniff::is_model_name(&path) {
                        return Err(
                            Diagnostic::error("this is a model, not a scene file").help("name it in a `model` field")
                        );
                    }
                    let reading = self.file(files, &path)?;
                    let used_here = |problem: Diagnostic| problem.also("used here", file.place(offset, mention));
                    diagnostics.extend(reading.diagnostics.into_iter().map(used_here));
                    let number = reading.document.head.as_ref().map(|_| all.len() + found.len());
                    found.extend(project_file(reading.document));
                    numbers.insert(files::normalize(&path), number);
                    Ok(number)
                });
                match opened {
                    Ok(number) => leads.extend(number.map(|number| (mention.name.clone(), number))),
                    Err(error) => diagnostics.push(error.at(file.place(offset, mention))),
                }
            }
            all[next].leads = leads;
            all.extend(found);
            next += 1;
        }
        self.memories.retain(|path, _| numbers.contains_key(&files::normalize(path)));
        ((!all.is_empty()).then(|| Project { files: all, sets: self.sets.clone() }), diagnostics)
    }

    fn root(&mut self, files: &Files) -> Result<ParsedFile, Diagnostic> {
        let path = match &self.origin {
            SceneSource::File(path) => choose(files, path)?,
            SceneSource::Text(path, text) => {
                let memory = self.memories.entry(path.clone()).or_default();
                return memory.read(path, 0, &mut self.parsed, || Ok(text.trim_start_matches('\u{feff}').to_owned()));
            }
        };
        if sniff::is_model_name(&path) || has_extension(&path, &["mtl"]) {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let document = Arc::new(Document::of_model(Source::new(path, String::new()), &name));
            return Ok(ParsedFile { document, diagnostics: Vec::new() });
        }
        self.file(files, &path)
    }

    fn file(&mut self, files: &Files, path: &Path) -> Result<ParsedFile, Diagnostic> {
        let file = files.open(path).map_err(|error| unreadable(path, &error))?;
        self.memories
            .entry(path.to_owned())
            .or_default()
            .read(path, file.digest, &mut self.parsed, || text_of(files, file))
    }
}

impl DocumentCache {
    fn read(
        &mut self,
        path: &Path,
        digest: Digest,
        parsed: &mut usize,
        text: impl FnOnce() -> Result<String, Diagnostic>,
    ) -> Result<ParsedFile, Diagnostic> {
        if let Some((_, reading)) = self.last.as_ref().filter(|(known, _)| *known == digest) {
            return Ok(reading.clone());
        }
        let (document, diagnostics) = Document::read(Source::new(path.to_owned(), text()?), self.sound.as_deref());
        *parsed += document.parsed;
        let reading = ParsedFile { document: Arc::new(document), diagnostics };
        if reading.diagnostics.is_empty() {
            self.sound = Some(reading.document.clone());
        }
        self.last = Some((digest, reading.clone()));
        Ok(reading)
    }
}

fn project_file(document: Arc<Document>) -> Option<ProjectFile> {
    let (head, path, digest) = (document.head.clone()?, document.source.path.as_path().into(), document.head_digest());
    Some(ProjectFile { document, head, path, digest, leads: HashMap::default() })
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
        Some(problem) => Err(Diagnostic {
            message: format!("`{}` is not a scene: {}", display_path(&path), problem.message),
            ..problem
        }),
        None => Ok(text.into_owned()),
    }
}

/// The file to open: the one named, or for a zip, the only scene in it, or else the only model.
fn choose(files: &Files, named: &Path) -> Result<PathBuf, Diagnostic> {
    let path = match files.kind(named) {
        FileKind::Missing => find::typed(files, Path::new("."), &named.to_string_lossy())?,
        _ => named.to_owned(),
    };
    if !has_extension(&path, &["zip"]) {
        return Ok(path);
    }
    if let Some(main) = files.main_entry(&path) {
        return Ok(path.join(main));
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
            Err(Diagnostic::error(format!("`{}` holds no scene and no model", display_path(&path))).maybe_help(help))
        }
        several => {
            let choices = quoted_list(several.iter().take(30).map(|name| display_path(&path.join(name))));
            let more = if several.len() > 30 { ", …" } else { "" };
            let message = format!("`{}` holds {} files that could be opened", display_path(&path), several.len());
            Err(Diagnostic::error(message).help(format!("name one of {choices}{more}")))
        }
    }
}
