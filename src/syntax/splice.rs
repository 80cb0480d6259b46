//! Edits to a text that leave every other byte as it is.

use super::{Node, Span, first_token};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TextEdit {
    pub span: Span,
    pub text: String,
}

impl TextEdit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    /// The same in a text that has `by` more bytes before it.
    pub fn shifted(self, by: usize) -> Self {
        Self { span: self.span.start + by..self.span.end + by, ..self }
    }
}

/// The text after some splices that do not overlap, and the splices that undo them.
pub fn spliced(text: &str, splices: &[TextEdit]) -> (String, Vec<TextEdit>) {
    let mut in_order = Vec::from_iter(splices);
    in_order.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let (mut new, mut undoing, mut at) = (String::with_capacity(text.len() + 64), Vec::new(), 0);
    for TextEdit { span, text: put } in in_order {
        let start = span.start.max(at);
        new += &text[at..start];
        at = span.end.max(start);
        undoing.push(TextEdit::new(new.len()..new.len() + put.len(), &text[start..at]));
        new += put;
    }
    (new + &text[at..], undoing)
}

/// How the values around an edit are written.
#[derive(Clone, Copy)]
pub struct Style {
    /// What follows a colon or a comma.
    pub space: &'static str,
    /// Whole numbers end in `.0`.
    pub has_points: bool,
}

impl Style {
    pub fn of(text: &str, group: &Node) -> Self {
        let is_tight = |field: &Node| field.key.as_ref().is_some_and(|key| text[key.end..field.span.start] == *":");
        let own = &text[group.span.clone()];
        Self {
            space: if group.children.first().is_some_and(is_tight) { "" } else { " " },
            has_points: own
                .match_indices(".0")
                .any(|(at, _)| own[at + 2..].starts_with([',', ')', ']', ' ', '\r', '\n'])),
        }
    }

    pub fn field(self, key: &str, value: &str) -> String {
        format!("{key}:{}{value}", self.space)
    }

    /// With no more digits than it needs.
    pub fn number(self, number: f64) -> String {
        let rounded = (number * 1e6).round() / 1e6 + 0.0;
        // Single precision drops the noise of a drag, but would drop the metres of a map coordinate too.
        let short = if rounded.abs() < 1e3 {
            (rounded as f32).to_string()
        } else {
            ((rounded * 1e4).round() / 1e4).to_string()
        };
        if self.has_points && !short.contains('.') { short + ".0" } else { short }
    }

    pub fn tuple(self, numbers: impl IntoIterator<Item = f64>) -> String {
        let numbers: Vec<String> = numbers.into_iter().map(|number| self.number(number)).collect();
        format!("({})", numbers.join(&format!(",{}", self.space)))
    }
}

const BLANKS: [char; 2] = [' ', '\t'];

/// Puts a new item after another. It gets a line of its own if that one has, after any comment there.
pub fn insert_after(text: &str, item: Span, new: &str, style: Style) -> Vec<TextEdit> {
    let before = text[..item.start].trim_end_matches(BLANKS);
    let line_end = if before.ends_with("\r\n") { "\r\n" } else { "\n" };
    let new_line = format!("{line_end}{}", &text[before.len()..item.start]);
    let after = text[item.end..].trim_start_matches(BLANKS);
    let rest = after.strip_prefix(',').unwrap_or(after).trim_start_matches(BLANKS);
    let (has_comma, is_last) = (after.starts_with(','), rest[first_token(rest).start..].starts_with([')', ']', '}']));
    let (end, ends_line) = (item.end..item.end, rest.starts_with(['\r', '\n']) || rest.starts_with("//"));
    if before.ends_with('\n') && ends_line && (has_comma || is_last) {
        let at = text.len() - rest.len() + rest.find(['\r', '\n']).unwrap_or(rest.len());
        let line = TextEdit::new(at..at, format!("{new_line}{new}{}", if has_comma { "," } else { "" }));
        return (!has_comma).then(|| TextEdit::new(end, ",")).into_iter().chain([line]).collect();
    }
    vec![TextEdit::new(
        end,
        format!(",{}{new}", if before.ends_with('\n') && is_last { &new_line } else { style.space }),
    )]
}

/// Puts a new item in some brackets: after the one with this number, or else last.
pub fn insert_in(text: &str, holder: &Node, after: Option<usize>, new: &str, style: Style) -> Vec<TextEdit> {
    match after.and_then(|after| holder.children.get(after)).or(holder.children.last()) {
        Some(item) => insert_after(text, item.extent(), new, style),
        None => vec![TextEdit::new(holder.span.end - 1..holder.span.end - 1, new)],
    }
}

/// Takes out an item and the comma after it, and its line if nothing else is on that. Comments stay.
pub fn remove(text: &str, item: Span) -> Vec<TextEdit> {
    let rest = &text[item.end..];
    let after = rest.trim_start_matches(BLANKS).strip_prefix(',').map(|after| after.trim_start_matches(BLANKS));
    let far_comma = Some(first_token(rest)).filter(|next| after.is_none() && rest[next.clone()] == *",");
    let (before, after) = (text[..item.start].trim_end_matches(BLANKS), after.unwrap_or(rest));
    let span = match after.strip_prefix('\n').or(after.strip_prefix("\r\n")).filter(|_| before.ends_with('\n')) {
        Some(next_line) => before.len()..text.len() - next_line.len(),
        None => item.start..text.len() - after.len(),
    };
    far_comma
        .map(|comma| TextEdit::new(comma, "").shifted(item.end))
        .into_iter()
        .chain([TextEdit::new(span, "")])
        .collect()
}
