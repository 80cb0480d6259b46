//! A text that is open in the editor, and the protocol's ways of naming files and places.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{
    DiagnosticRelatedInformation, DiagnosticSeverity, Location, Position, Range, TextDocumentContentChangeEvent,
    TextDocumentItem, Uri,
};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::diagnostic::{Diagnostic, Place};
use crate::files::{Files, Source, normalize};
use crate::runner::{Loader, SceneSource};
use crate::syntax::Span;

pub struct OpenDocument {
    pub uri: Uri,
    pub version: i32,
    pub source: Arc<Source>,
    pub loader: Loader,
    pub problems: Vec<Diagnostic>,
    /// It, or a file that it uses, has changed since it was checked.
    pub is_stale: bool,
}

impl OpenDocument {
    pub fn new(TextDocumentItem { uri, version, text, .. }: TextDocumentItem) -> Self {
        let path = path_of(&uri);
        let loader = Loader::new(SceneSource::File(path.clone()), Files::default(), None);
        Self { uri, version, source: Arc::new(Source::new(path, text)), loader, problems: Vec::new(), is_stale: true }
    }

    pub fn change(&mut self, changes: Vec<TextDocumentContentChangeEvent>, version: i32) {
        for change in changes {
            let span = change.range.map_or(0..self.source.text.len(), |range| span(&self.source, range));
            self.source = Arc::new(self.source.with(span, &change.text));
        }
        self.version = version;
    }

    pub fn check(&mut self) {
        (self.problems, self.is_stale) = (self.loader.reload(|_| ()), false);
    }

    /// The bytes of a place, if it is in this text.
    pub fn span_of(&self, place: &Place) -> Option<Span> {
        (normalize(&place.file) == self.source.path).then(|| self.source.span(place))
    }

    /// A problem in another file is shown where this one leads to it.
    pub fn diagnostic(&self, problem: &Diagnostic) -> lsp_types::Diagnostic {
        let own = problem.place.as_deref().map(|place| ("it is here", place));
        let mut places: Vec<_> =
            own.into_iter().chain(problem.related.iter().map(|(label, place)| (label.as_str(), place))).collect();
        let here = places.iter().position(|(_, place)| self.span_of(place).is_some());
        let span = here.and_then(|here| self.span_of(places.remove(here).1));
        let elsewhere = own
            .filter(|_| here != Some(0))
            .map(|(_, place)| format!("{}:{}: ", place.file.file_name().unwrap_or_default().display(), place.line));
        let related = |(label, place): (&str, &Place)| {
            let start = Position::new(place.line as u32 - 1, place.column as u32 - 1);
            let range = self.span_of(place).map_or(Range::new(start, start), |span| range(&self.source, span));
            Some(DiagnosticRelatedInformation {
                location: Location::new(uri_of(&place.file)?, range),
                message: label.to_owned(),
            })
        };
        let help = problem.help.as_ref().map_or(String::new(), |help| format!("\n{help}"));
        lsp_types::Diagnostic {
            range: range(&self.source, span.unwrap_or(0..0)),
            severity: Some(if problem.is_error() { DiagnosticSeverity::ERROR } else { DiagnosticSeverity::WARNING }),
            source: Some("diorama".into()),
            message: format!("{}{}{help}", elsewhere.unwrap_or_default(), problem.message),
            related_information: Some(places.into_iter().filter_map(related).collect()),
            ..Default::default()
        }
    }
}

pub fn path_of(uri: &Uri) -> PathBuf {
    let path = percent_decode_str(uri.path().as_str()).decode_utf8_lossy();
    // Windows has `/C:/scenes`.
    normalize(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

pub fn uri_of(path: &Path) -> Option<Uri> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b':');
    let path = normalize(path).to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)).parse().ok()
}

/// The protocol counts along a line in UTF-16.
pub fn offset(source: &Source, position: Position) -> usize {
    let line = source.line_span(position.line as usize + 1);
    let text = source.text[line.clone()].trim_end_matches(['\r', '\n']);
    let mut units = 0;
    let is_reached = |&(_, c): &(usize, char)| {
        units += c.len_utf16();
        units > position.character as usize
    };
    line.start + text.char_indices().find(is_reached).map_or(text.len(), |(at, _)| at)
}

pub fn span(source: &Source, range: Range) -> Span {
    let [a, b] = [range.start, range.end].map(|position| offset(source, position));
    a.min(b)..a.max(b)
}

pub fn range(source: &Source, span: Span) -> Range {
    let [start, end] = [span.start, span.end].map(|offset| {
        let line = source.line(offset);
        let before = &source.text[source.line_span(line).start..offset];
        Position::new(
            line as u32 - 1,
            if before.is_ascii() { before.len() } else { before.encode_utf16().count() } as u32,
        )
    });
    Range::new(start, end)
}
