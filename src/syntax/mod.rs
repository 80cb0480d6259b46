//! Where things are in RON text.
//!
//! `ron` makes the values. This scanner knows only their shape and their bytes, and it carries on
//! after a mistake, so that one pass finds them all.

mod cursor;
mod format;
mod lex;
mod parse;
mod splice;
mod tree;

use std::ops::Range;

pub use cursor::{Cursor, Level};
pub use format::format;
pub use lex::{number, with_decimal_numbers};
pub use parse::{outline, parse};
pub use splice::{Style, TextEdit, insert_after, insert_in, remove, spliced};
pub use tree::{Kind, Node, Step, inside_quotes, unquote};

use crate::diagnostic::Diagnostic;
use crate::files::Source;

/// A range of bytes in the scanned text.
pub type Span = Range<usize>;

/// The bytes of the first thing in a text that is not a space or a comment.
pub fn first_token(text: &str) -> Span {
    lex::Lexer::new(text).span
}

/// A diagnostic that knows its bytes but not yet its file.
#[derive(Debug)]
pub struct SyntaxError {
    pub span: Span,
    pub diagnostic: Diagnostic,
    pub other: Option<(&'static str, Span)>,
}

impl SyntaxError {
    pub fn new(span: Span, diagnostic: Diagnostic) -> Self {
        Self { span, diagnostic, other: None }
    }

    /// The same in a text that has `by` more bytes before it.
    pub fn shifted(self, by: usize) -> Self {
        Self { span: self.span.start + by..self.span.end + by, ..self }
    }

    /// Places the problem, given where each byte of its slice lies in the file.
    pub fn placed(self, source: &Source, in_file: impl Fn(usize) -> usize) -> Diagnostic {
        let place = |span: Span| source.place(in_file(span.start)..in_file(span.end));
        let diagnostic = self.diagnostic.at(place(self.span));
        match self.other {
            Some((label, span)) => diagnostic.also(label, place(span)),
            None => diagnostic,
        }
    }
}
