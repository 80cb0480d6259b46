//! Quick fixes and formatting.
//!
//! A fix is whatever a problem's help spells out. It is offered only once a check of the text with
//! it has shown that it works, so no message needs to know of this.

use std::sync::Arc;

use lsp_types::{CodeAction, CodeActionKind, CodeActionOrCommand, Range, TextEdit, WorkspaceEdit};

use super::document::{self, OpenDocument, range};
use crate::diagnostic::Diagnostic;
use crate::files::Source;
use crate::syntax::{self, Span};

/// Each costs a check or two.
const MAX_PROBLEMS: usize = 4;

pub fn actions(page: &mut OpenDocument, within: Range) -> Vec<CodeActionOrCommand> {
    let asked = document::span(&page.source, within);
    let lines = page.source.line(asked.start)..=page.source.line(asked.end);
    let near =
        page.problems.iter().filter_map(|problem| Some((problem.clone(), page.span_of(problem.place.as_ref()?)?)));
    let mut near: Vec<_> = near.filter(|(_, span)| lines.contains(&page.source.line(span.start))).collect();
    near.sort_by_key(|(_, span)| span.start.abs_diff(asked.start));
    let mut actions = Vec::new();
    for (problem, span) in near.into_iter().take(MAX_PROBLEMS) {
        let Some((span, text)) =
            candidates(&page.source.text, &problem, span).into_iter().find(|edit| works(page, &problem, edit))
        else {
            continue;
        };
        let title = match (span.is_empty(), text.is_empty()) {
            (true, _) => format!("Add `{text}`"),
            (_, true) => {
                format!("Remove `{}`", page.source.text[span.clone()].lines().next().unwrap_or_default().trim())
            }
            _ => format!("Change to `{text}`"),
        };
        let edit =
            WorkspaceEdit::new([(page.uri.clone(), vec![TextEdit::new(range(&page.source, span), text)])].into());
        let (kind, diagnostics) = (Some(CodeActionKind::QUICKFIX), Some(vec![page.diagnostic(&problem)]));
        actions.push(
            CodeAction { title, kind, diagnostics, edit: Some(edit), is_preferred: Some(true), ..Default::default() }
                .into(),
        );
    }
    // The checks have left the loader at another text.
    page.is_stale |= !page.problems.is_empty();
    actions
}

fn candidates(text: &str, problem: &Diagnostic, span: Span) -> Vec<(Span, String)> {
    let help = problem.help.as_deref().unwrap_or_default();
    let spelled = help.split('`').nth(1).unwrap_or_default().to_owned();
    let inside = syntax::inside_quotes(text, span.clone());
    let is_example =
        spelled.contains('…') || problem.message.contains("needs") || help.contains("(a") || spelled.contains("name:");
    if problem.message.starts_with("nothing uses") {
        let tree = syntax::parse(text).0;
        let entry = tree.around(span.start).pop().map_or(span, |entry| entry.extent());
        syntax::remove(text, entry).into_iter().map(|splice| (splice.span, splice.text)).collect()
    } else if problem.message.contains("quote is never closed") {
        let end = text[span.end..].find([',', ')', ']', '}', ':', '\r', '\n']).map_or(text.len(), |at| span.end + at);
        vec![(end..end, "\"".into())]
    } else if help.starts_with("remove it") {
        vec![(span, String::new())]
    } else if let Some(path) = help.strip_prefix("use `/` in paths: ") {
        syntax::parse(text)
            .0
            .around(span.start)
            .pop()
            .map(|value| (value.span.clone(), path.to_owned()))
            .into_iter()
            .collect()
    } else if spelled.ends_with(':') && span.is_empty() {
        vec![(span, ":".into())]
    } else if spelled.contains(": ") {
        let field = syntax::parse(text).0.around(span.start).pop().map(|value| value.extent());
        field
            .filter(|_| help.starts_with("did you mean") || help.starts_with("it is a"))
            .map(|field| (field, spelled))
            .into_iter()
            .collect()
    } else if help.starts_with("did you mean") {
        let last_step = text[inside.clone()].rfind('/').map_or(inside.start, |at| inside.start + at + 1)..inside.end;
        vec![(inside, spelled.clone()), (last_step, spelled)]
    } else if (help.contains("write `") || help.starts_with("add `") || help.contains("a point: `")) && !is_example {
        vec![(span, spelled)]
    } else {
        Vec::new()
    }
}

/// Whether the problem goes, and none comes in its place.
fn works(page: &mut OpenDocument, problem: &Diagnostic, (span, text): &(Span, String)) -> bool {
    let edited = Arc::new(page.source.with(span.clone(), text));
    page.loader.files.unsaved.insert(edited.path.clone(), edited.clone());
    let after = page.loader.reload(|_| ());
    page.loader.files.unsaved.insert(edited.path.clone(), page.source.clone());
    let line = problem.place.as_ref().map(|place| place.line);
    let is_at_edit = |other: &Diagnostic| {
        other.place.as_ref().is_some_and(|place| {
            place.file == edited.path && (span.start..=span.start + text.len()).contains(&edited.span(place).start)
        })
    };
    let is_same =
        |other: &&Diagnostic| other.message == problem.message && other.place.as_ref().map(|place| place.line) == line;
    after.iter().filter(is_same).count() < page.problems.iter().filter(is_same).count()
        && !after.iter().any(|other| other.is_error() && is_at_edit(other))
}

/// Nothing, if the text has a syntax error.
pub fn tidy(source: &Source) -> Option<Vec<TextEdit>> {
    let tidied = syntax::format(&source.text).ok()?;
    Some(Vec::from_iter((tidied != source.text).then(|| TextEdit::new(range(source, 0..source.text.len()), tidied))))
}
