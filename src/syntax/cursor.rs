//! Where a cursor is among brackets and keys. Only the text before it counts, so the rest may be in any state.

use super::Span;
use super::lex::{Lexer, Token};

/// A bracket that is open.
pub struct Level {
    pub closer: u8,
    /// The word before it.
    pub name: Span,
    /// Each key in it so far, with the first token of its value.
    pub fields: Vec<(Span, Span)>,
    /// The last of those keys is still waiting for the end of its value.
    pub is_in_value: bool,
}

pub struct Cursor {
    pub levels: Vec<Level>,
    /// What has been typed of the present word or text, without a quote.
    pub typed: Span,
    pub is_quoted: bool,
}

impl Level {
    pub fn key(&self) -> Option<Span> {
        self.fields.last().filter(|_| self.is_in_value).map(|(key, _)| key.clone())
    }
}

impl Cursor {
    /// None in a comment.
    pub fn at_end_of(text: &str) -> Option<Self> {
        let mut lexer = Lexer::new(text);
        let mut cursor = Self { levels: Vec::new(), typed: text.len()..text.len(), is_quoted: false };
        let mut previous = (Token::End, 0..0);
        while lexer.token != Token::End {
            let span = lexer.span.clone();
            if lexer.open_quote == Some(span.start) && !text[span.start..].contains('\n') {
                return Some(Self { typed: span.start + 1..text.len(), is_quoted: true, ..cursor });
            }
            // A word straight after a value is the next field, though the comma is still to come.
            if lexer.token == Token::Word
                && matches!(previous.0, Token::Close(_) | Token::Text | Token::Number | Token::Word)
                && let Some(level) = cursor.levels.last_mut()
            {
                level.is_in_value = false;
            }
            if span.end == text.len() && matches!(lexer.token, Token::Word | Token::Number) {
                return Some(Self { typed: span, ..cursor });
            }
            cursor.take(lexer.token, &span, previous);
            previous = (lexer.token, span);
            lexer.advance();
        }
        let rest = &text[previous.1.end..];
        let is_in_comment = rest.rsplit('\n').next().is_some_and(|line| line.contains("//"))
            || rest.matches("/*").count() > rest.matches("*/").count();
        (!is_in_comment).then_some(cursor)
    }

    fn take(&mut self, token: Token, span: &Span, previous: (Token, Span)) {
        match (token, &mut self.levels[..]) {
            (Token::Open(closer), levels) => {
                // A bracket where a field should be is the next entity, after one that was never closed.
                if let [.., outer, last] = levels
                    && (outer.closer, last.closer, last.is_in_value) == (b']', b')', false)
                    && !last.fields.is_empty()
                {
                    self.levels.pop();
                }
                let name = if previous.0 == Token::Word { previous.1 } else { 0..0 };
                self.levels.push(Level { closer, name, fields: Vec::new(), is_in_value: false });
            }
            (Token::Close(closer), levels) => {
                let matching = levels.iter().rposition(|level| level.closer == closer);
                self.levels.truncate(matching.unwrap_or(self.levels.len()));
            }
            (Token::Comma, [.., last]) => last.is_in_value = false,
            (Token::Colon, [.., last]) => {
                last.fields.push((previous.1, 0..0));
                last.is_in_value = true;
            }
            (_, [.., last]) if previous.0 == Token::Colon => {
                last.fields.last_mut().into_iter().for_each(|field| field.1 = span.clone())
            }
            _ => {}
        }
    }
}
