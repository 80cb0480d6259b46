//! Problems in a user's files, each with the place where the fix goes.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

/// How bad a problem is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The scene cannot be shown as written.
    Error,
    /// The scene shows, but perhaps not as its author meant.
    Warning,
}

/// A position in a file. Lines and columns count from 1.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// The file, by the path that led to it.
    pub file: PathBuf,
    /// The line.
    pub line: usize,
    /// The column, in characters.
    pub column: usize,
    excerpt: String,
    marked: Range<usize>,
}

impl Place {
    /// The place of `marked`, a byte range that starts within the line `text`.
    pub(crate) fn in_line(file: &Path, line: usize, text: &str, marked: Range<usize>) -> Self {
        // Scripts write whole scenes on one line, and only the part near the mark is worth keeping.
        const REACH: usize = 400;
        let text = text.trim_end_matches(['\r', '\n']);
        let start = text.floor_char_boundary(marked.start);
        let from = text.floor_char_boundary(start.saturating_sub(REACH));
        let to = text.floor_char_boundary(start + REACH);
        let end = text.floor_char_boundary(marked.end.clamp(start, to));
        Self {
            file: file.to_owned(),
            line,
            column: text[..start].chars().count() + 1,
            excerpt: text[from..to].chars().map(harmless).collect(),
            marked: start - from..end - from,
        }
    }

    /// A file as a whole, for one that has no lines to show.
    pub(crate) fn whole(file: &Path) -> Self {
        Self::in_line(file, 1, "", 0..0)
    }

    pub(crate) fn marked_bytes(&self) -> usize {
        self.marked.len()
    }

    fn show<'a>(&'a self, group: Group<'a>, kind: AnnotationKind, label: &'a str) -> Group<'a> {
        let path = printable(&self.file.to_string_lossy());
        if self.excerpt.is_empty() {
            return group.element(Origin::path(path));
        }
        let mark = kind.span(self.marked.clone());
        let snippet = Snippet::source(self.excerpt.as_str())
            .line_start(self.line)
            .annotation(mark.label((!label.is_empty()).then(|| printable(label))));
        if self.excerpt[..self.marked.start].chars().count() + 1 == self.column {
            group.element(snippet.path(path))
        } else {
            let origin = Origin::path(path).line(self.line).char_column(self.column);
            group.element(origin).element(snippet)
        }
    }
}

/// One problem. It prints in the style of a compiler's message.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// Whether it is an error or a warning.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
    /// Where it is. A problem with a value given in code has no place.
    pub place: Option<Box<Place>>,
    /// Other places that take part, each with a label.
    pub related: Vec<(String, Place)>,
}

impl Diagnostic {
    pub(crate) fn error(message: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), help: None, place: None, related: Vec::new() }
    }

    pub(crate) fn warning(message: impl Into<String>) -> Self {
        Self::error(message).downgraded()
    }

    pub(crate) fn downgraded(mut self) -> Self {
        self.severity = Severity::Warning;
        self
    }

    pub(crate) fn help(self, help: impl Into<String>) -> Self {
        self.maybe_help(Some(help.into()))
    }

    pub(crate) fn maybe_help(mut self, help: Option<String>) -> Self {
        self.help = help.or(self.help);
        self
    }

    pub(crate) fn at(mut self, place: Place) -> Self {
        self.place = Some(Box::new(place));
        self
    }

    pub(crate) fn also(mut self, label: impl Into<String>, place: Place) -> Self {
        self.related.push((label.into(), place));
        self
    }

    /// Names the file. Decoders see only bytes, since one result serves every copy of a file.
    pub(crate) fn in_file(mut self, file: &Path) -> Self {
        if let Some(place) = &mut self.place {
            place.file = file.to_owned();
        }
        self
    }

    /// Whether this is an error rather than a warning.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message with terminal colours.
    pub(crate) fn styled(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(printable(&self.message)));
        if let Some(place) = &self.place {
            group = place.show(group, AnnotationKind::Primary, "");
        }
        for (label, place) in &self.related {
            group = place.show(group, AnnotationKind::Context, label);
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(printable(help)));
        }
        renderer.render(&[group])
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}

/// Why something could not be done: one or more [`Diagnostic`]s.
#[derive(Clone, PartialEq)]
pub struct Error {
    /// Every problem found, warnings included.
    pub diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn unless_empty(diagnostics: Vec<Diagnostic>) -> Result<(), Self> {
        if diagnostics.is_empty() { Ok(()) } else { Err(Self { diagnostics }) }
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic] }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.iter().try_for_each(|one| writeln!(f, "{one}"))
    }
}

// `main` prints a returned error with `Debug`, and a person reads it.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}

/// Whether a terminal would act on a character, or change the order of the text around it.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The renderer shows ASCII's control characters, but passes others on. Each stand-in has as many bytes.
fn harmless(c: char) -> char {
    match c.len_utf8() {
        2 if is_control(c) => '¿',
        3 if is_control(c) => char::REPLACEMENT_CHARACTER,
        _ => c,
    }
}

/// A user's text with its control characters spelled out, so that a terminal cannot act on them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_control(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The candidate that `word` is most likely a slip for.
pub fn nearest<S: AsRef<str>>(word: &str, candidates: impl IntoIterator<Item = S>) -> Option<S> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).clamp(1, 4);
    let distance = |candidate: &S| {
        let candidate = candidate.as_ref().to_lowercase();
        let shortened = word.len() >= 3 && candidate.starts_with(&word);
        if candidate.len().abs_diff(word.len()) > 4 * allowed {
            return if shortened { allowed } else { usize::MAX };
        }
        let distance = strsim::osa_distance(&word, &candidate);
        if shortened { distance.min(allowed) } else { distance }
    };
    candidates
        .into_iter()
        .map(|candidate| (distance(&candidate), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min_by(|a, b| (a.0, a.1.as_ref()).cmp(&(b.0, b.1.as_ref())))
        .map(|(_, candidate)| candidate)
}

/// Help for an unknown word: its nearest neighbour, else the choices if they are few.
pub fn suggest<S: AsRef<str>>(word: &str, choices: impl IntoIterator<Item = S>) -> Option<String> {
    let choices: Vec<S> = choices.into_iter().collect();
    match nearest(word, &choices) {
        Some(near) => Some(format!("did you mean `{}`?", near.as_ref())),
        None if (1..=30).contains(&choices.len()) => Some(format!("the choices are {}", quoted_list(&choices))),
        None => None,
    }
}

/// Items in backticks, with commas between.
pub fn quoted_list<S: AsRef<str>>(items: impl IntoIterator<Item = S>) -> String {
    let quoted: Vec<_> = items.into_iter().map(|item| format!("`{}`", item.as_ref())).collect();
    quoted.join(", ")
}

/// "1 error", "2 errors".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The parts of a vector in metres, to the millimetre.
pub fn rounded(vector: impl Into<glam::DVec3>) -> [String; 3] {
    vector.into().to_array().map(|part| ((part * 1e3).round() / 1e3 + 0.0).to_string())
}
