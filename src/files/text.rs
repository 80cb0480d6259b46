//! Text files, and the lines and columns of their bytes.

use std::borrow::Cow;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::OnceLock;

use unicode_normalization::UnicodeNormalization;

use crate::diagnostic::Place;

/// UTF-8, or whatever a byte-order mark says.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The same for a file that names other files, whose names must stay apart whatever their encoding.
pub fn decode_losslessly(bytes: &[u8]) -> Cow<'_, str> {
    match encoding_rs::Encoding::for_bom(bytes) {
        Some(_) => decode(bytes),
        None => escape_invalid(bytes),
    }
}

/// Spells each byte that is not UTF-8 as `%E4`, so that two names are equal just when their bytes are.
pub fn escape_invalid(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = str::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| percent_encoding::percent_encode_byte(byte)));
    }
    text.into()
}

/// Whether a text ends in a byte that [`escape_invalid`] has spelled.
pub fn ends_in_escape(text: &str) -> bool {
    matches!(text.as_bytes(), [.., b'%', b'8'..=b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F'])
}

/// What two spellings of one name share, whatever their letter case and however their accents are composed.
pub fn fold_name(name: &str) -> String {
    name.nfc().flat_map(char::to_lowercase).collect()
}

/// The text of a scene file.
pub struct Source {
    pub path: PathBuf,
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn new(path: PathBuf, mut text: String) -> Self {
        // RON ends a `//` comment only at a line feed. The swap leaves every offset as it was.
        let lone = |&at: &usize| text.as_bytes().get(at + 1) != Some(&b'\n');
        let returns: Vec<usize> = memchr::memchr_iter(b'\r', text.as_bytes()).filter(lone).collect();
        for at in returns {
            text.replace_range(at..=at, "\n");
        }
        Self { path, text, line_starts: OnceLock::new() }
    }

    /// The line that holds a byte, counted from 1.
    pub fn line(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// The bytes of a line, with its end. Past the last line, none.
    pub fn line_span(&self, line: usize) -> Range<usize> {
        let start = |line: usize| self.line_starts().get(line - 1).copied().unwrap_or(self.text.len());
        start(line)..start(line + 1)
    }

    pub fn place(&self, span: Range<usize>) -> Place {
        let line = self.line(span.start);
        let Range { start, end } = self.line_span(line);
        Place::in_line(&self.path, line, &self.text[start..end], span.start - start..span.end - start)
    }

    /// The bytes that a place in this text marks.
    pub fn span(&self, place: &Place) -> Range<usize> {
        let line = self.line_span(place.line);
        let column = self.text[line.clone()].char_indices().nth(place.column - 1);
        let start = column.map_or(line.end, |(at, _)| line.start + at);
        start..self.text.floor_char_boundary(start + place.marked_bytes())
    }

    /// The same text with some bytes replaced.
    pub fn with(&self, span: Range<usize>, new: &str) -> Self {
        Self::new(self.path.clone(), [&self.text[..span.start], new, &self.text[span.end..]].concat())
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            let later = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at + 1);
            std::iter::once(0).chain(later).collect()
        })
    }
}
