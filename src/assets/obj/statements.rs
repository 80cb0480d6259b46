//! The lines and numbers of OBJ and MTL text, however it was saved.

use std::borrow::Cow;
use std::path::Path;

use crate::diagnostic::Place;
use crate::files::ends_in_escape;

pub struct Statement<'a> {
    /// Where it begins, counted from 1.
    pub line: usize,
    /// Without the space around it, and joined up if it was continued with `\`.
    pub text: Cow<'a, str>,
}

impl Statement<'_> {
    /// Its keyword and all that follows.
    pub fn split(&self) -> (&str, &str) {
        let end = self.text.bytes().position(|byte| byte <= b' ').unwrap_or(self.text.len());
        (&self.text[..end], trim(&self.text[end..]))
    }

    /// The place of `part`, which is a slice of its text. The file is named later.
    pub fn place(&self, part: &str) -> Place {
        let start = part.as_ptr().addr().saturating_sub(self.text.as_ptr().addr()).min(self.text.len());
        Place::in_line(Path::new(""), self.line, &self.text, start..start + part.len())
    }
}

/// Strips spaces, tabs and the NUL bytes that ZBrush writes.
fn trim(text: &str) -> &str {
    let start = text.bytes().position(|byte| byte > b' ').unwrap_or(text.len());
    let end = text.bytes().rposition(|byte| byte > b' ').map_or(start, |last| last + 1);
    &text[start..end]
}

pub fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    let mut rest = text;
    let mut lines = (1..).map_while(move |number: usize| {
        let end = memchr::memchr2(b'\n', b'\r', rest.as_bytes()).or((!rest.is_empty()).then_some(rest.len()))?;
        let (line, after) = rest.split_at(end);
        rest = after.strip_prefix("\r\n").or(after.get(1..)).unwrap_or_default();
        Some((number, trim(line)))
    });
    std::iter::from_fn(move || {
        let (line, first) = lines.find(|(_, text)| !text.is_empty() && !text.starts_with('#'))?;
        let mut text = Cow::Borrowed(first);
        // In Shift-JIS and Big5, the byte of `\` is also the second half of some letters.
        while text.strip_suffix('\\').is_some_and(|before| !ends_in_escape(before)) && !text.contains('#') {
            let joined = text.to_mut();
            joined.pop();
            joined.extend([" ", lines.next().map_or("", |(_, next)| next)]);
        }
        Some(Statement { line, text })
    })
}

/// The words before any comment.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text[..text.bytes().position(|byte| byte == b'#').unwrap_or(text.len())].split_ascii_whitespace()
}

/// A name, which may hold spaces, without a comment after it. 3ds Max writes `Material #25`, so
/// `#` before a digit is part of the name.
pub fn name(text: &str) -> &str {
    let starts_comment = |&at: &usize| {
        let after_space = text[..at].chars().next_back().is_none_or(char::is_whitespace);
        after_space && !text[at + 1..].starts_with(|c: char| c.is_ascii_digit())
    };
    let end = text.match_indices('#').map(|(at, _)| at).find(starts_comment).unwrap_or(text.len());
    trim(&text[..end]).trim_matches('"')
}

/// A number as any exporter writes it. `nan` and Microsoft's `-1.#IND00` give NaN.
pub fn number<T: std::str::FromStr + From<f32>>(word: &str) -> Option<T> {
    word.parse().ok().or_else(|| {
        let word = word.trim_end_matches([',', ';']);
        let lower = word.to_ascii_lowercase();
        if lower.contains("nan") || lower.contains(".#") {
            return Some(f32::NAN.into());
        }
        // A single comma between digits can only be a decimal one.
        word.replacen(',', ".", 1).parse().ok()
    })
}

/// The words before any comment, for a statement that may hold `-1.#IND00`.
pub fn number_words(text: &str) -> impl Iterator<Item = &str> {
    let is_comment = |at: &usize| !(text[..*at].ends_with('.') && text[at + 1..].starts_with(['I', 'Q', 'S', 'J']));
    let end = memchr::memchr_iter(b'#', text.as_bytes()).find(is_comment).unwrap_or(text.len());
    text[..end].split_ascii_whitespace()
}
