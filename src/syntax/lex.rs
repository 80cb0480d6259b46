//! Tokens. A habit from another language is reported, then read as what its author meant.

use super::{Span, SyntaxError};
use crate::diagnostic::Diagnostic;

/// A file with this many mistakes is not a scene with slips in it, and the scan stops.
const MAX_PROBLEMS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    /// An opening bracket, with the byte that closes it.
    Open(u8),
    Close(u8),
    Comma,
    Colon,
    Word,
    Number,
    Text,
    End,
}

/// A whole number in RON's other bases: `0x10`, `0o20` or `0b10000`.
fn in_other_base(text: &str) -> Option<i64> {
    let (sign, unsigned) = text.strip_prefix('-').map_or((1, text.trim_start_matches('+')), |rest| (-1, rest));
    let (prefix, digits) = unsigned.split_at_checked(2)?;
    let (_, radix) = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find(|(own, _)| *own == prefix)?;
    i64::from_str_radix(&digits.replace('_', ""), radix)
        .ok()
        .filter(|_| !digits.starts_with(['+', '-']))
        .map(|size| sign * size)
}

/// The value of a number, however it is spelled.
pub fn number(text: &str) -> Option<f64> {
    in_other_base(text).map(|whole| whole as f64).or_else(|| text.replace('_', "").parse().ok())
}

/// The text with its numbers in base ten and every other byte where it was, unless they are so already.
pub fn with_decimal_numbers(text: &str) -> Option<String> {
    if !["0x", "0o", "0b"].iter().any(|prefix| text.contains(prefix)) {
        return None;
    }
    let (mut lexer, mut decimal) = (Lexer::new(text), text.to_owned());
    while lexer.token != Token::End {
        let (span, width) = (lexer.span.clone(), lexer.span.len());
        if let Some(whole) = in_other_base(&text[span.clone()]) {
            // Only a number that is too large for a scene takes more room in base ten.
            let digits = if whole.to_string().len() > width { "1e99".to_owned() } else { whole.to_string() };
            decimal.replace_range(span, &format!("{digits:width$}"));
        }
        lexer.advance();
    }
    Some(decimal)
}

pub struct Lexer<'a> {
    pub text: &'a str,
    pub problems: Vec<SyntaxError>,
    /// The token that has not been taken yet.
    pub token: Token,
    pub span: Span,
    /// Where the last token that was taken ends.
    pub taken: usize,
    /// Where the last unclosed quote is. It swallows brackets and commas, which are then missed.
    pub open_quote: Option<usize>,
    /// Kept only if they are asked for.
    comments: Option<Vec<Span>>,
    stopped: bool,
    at: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::keeping(text, None)
    }

    /// The comments and attributes of a text that has no mistakes.
    pub fn comments(text: &'a str) -> Vec<Span> {
        let mut lexer = Self::keeping(text, Some(Vec::new()));
        while lexer.token != Token::End {
            lexer.advance();
        }
        lexer.comments.unwrap_or_default()
    }

    fn keeping(text: &'a str, comments: Option<Vec<Span>>) -> Self {
        let mut lexer = Self {
            text,
            problems: Vec::new(),
            token: Token::End,
            span: 0..0,
            taken: 0,
            open_quote: None,
            comments,
            stopped: false,
            at: 0,
        };
        lexer.advance();
        lexer
    }

    #[cold]
    pub fn report(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.push(SyntaxError::new(span, Diagnostic::error(message).help(help)));
    }

    pub fn push(&mut self, problem: SyntaxError) {
        if !self.stopped {
            self.problems.push(problem);
        }
        if self.problems.len() >= MAX_PROBLEMS {
            self.stop();
        }
    }

    /// Gives up on the rest of the text, in silence.
    pub fn stop(&mut self) {
        self.stopped = true;
        self.at = self.text.len();
    }

    /// Takes everything before `offset` as read.
    pub fn skip_to(&mut self, offset: usize) {
        self.at = offset;
        self.span = offset..offset;
        self.advance();
    }

    pub fn advance(&mut self) {
        self.taken = self.span.end;
        let bytes = self.text.as_bytes();
        loop {
            let start = self.at;
            let Some(&byte) = bytes.get(start) else {
                (self.token, self.span) = (Token::End, start..start);
                return;
            };
            self.at += 1;
            let token = match byte {
                b' ' | b'\t'..=b'\r' => continue,
                b'(' => Some(Token::Open(b')')),
                b'[' => Some(Token::Open(b']')),
                b'{' => Some(Token::Open(b'}')),
                b')' | b']' | b'}' => Some(Token::Close(byte)),
                b',' => Some(Token::Comma),
                b':' => Some(Token::Colon),
                b'"' => Some(self.quoted(start)),
                b'-' | b'+'
                    if matches!(self.token, Token::Number | Token::Word) && bytes.get(self.at) == Some(&b' ') =>
                {
                    self.unusual(start)
                }
                b'0'..=b'9' | b'-' | b'+' | b'.' => Some(self.number(start)),
                b'r' if matches!(bytes.get(self.at), Some(b'"' | b'#')) => Some(self.raw(start)),
                b'a'..=b'z' | b'A'..=b'Z' | b'_' => Some(self.word()),
                _ => self.unusual(start),
            };
            if let Some(token) = token {
                (self.token, self.span) = (token, start..self.at);
                return;
            }
        }
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) {
        let bytes = self.text.as_bytes();
        while bytes.get(self.at).is_some_and(|&byte| wanted(byte)) {
            self.at += 1;
        }
    }

    fn word(&mut self) -> Token {
        self.skip_while(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if self.text.as_bytes().get(self.at).is_some_and(|&byte| byte == b'.' || !byte.is_ascii()) {
            // An unquoted file name, or a name in another script, is still one word.
            let rest = &self.text[self.at..];
            self.at += rest.find(|c: char| !c.is_alphanumeric() && !"._".contains(c)).unwrap_or(rest.len());
        }
        Token::Word
    }

    fn number(&mut self, start: usize) -> Token {
        let bytes = self.text.as_bytes();
        self.skip_while(|byte| byte.is_ascii_digit());
        if bytes.get(self.at) == Some(&b'.') && bytes[start] != b'.' {
            self.at += 1;
            self.skip_while(|byte| byte.is_ascii_digit());
        }
        let ended = matches!(bytes.get(self.at), None | Some(b',' | b')' | b']' | b'}' | b'\t'..=b' '));
        if !ended || !bytes[self.at - 1].is_ascii_digit() {
            self.unusual_number(start);
        }
        Token::Number
    }

    #[cold]
    fn unusual_number(&mut self, start: usize) {
        let rest = &self.text[self.at..];
        let part = |c: char| c.is_alphanumeric() || "._+-°%".contains(c);
        self.at += rest.find(|c| !part(c)).unwrap_or(rest.len());
        let text = &self.text[start..self.at];
        let parses = |text: &str| number(text).is_some();
        let bare = text.trim_end_matches(|c: char| c.is_alphabetic() || "°%".contains(c));
        if parses(text) {
        } else if parses(bare) {
            let help = match &text[bare.len()..] {
                "f" | "F" | "d" | "m" | "s" | "kg" | "deg" | "°" => format!("write `{bare}`"),
                _ => "write a plain number: lengths are in metres, and angles in degrees".to_owned(),
            };
            self.report(start..self.at, "a number takes no suffix", help);
        } else if text[1..].contains(['+', '-']) {
            self.report_arithmetic(start..self.at);
        } else {
            let message = format!("`{text}` is not a number");
            self.report(start..self.at, message, "write a number like `2`, `-0.5` or `1e-3`");
        }
    }

    #[cold]
    fn report_arithmetic(&mut self, span: Span) {
        let help = format!("write `\"{}\"`", &self.text[span.clone()]);
        self.report(span, "arithmetic goes in quotes", help);
    }

    fn quoted(&mut self, start: usize) -> Token {
        let bytes = self.text.as_bytes();
        let mut bad_escape = None;
        loop {
            self.skip_while(|byte| !matches!(byte, b'"' | b'\\' | b'\n'));
            match bytes.get(self.at) {
                Some(b'"') => break self.at += 1,
                Some(b'\\') if bytes.get(self.at + 1).is_some_and(|&next| next != b'\n') => {
                    let known = match bytes[self.at + 1] {
                        b'u' => bytes.get(self.at + 2) == Some(&b'{'),
                        next => b"\"'\\nrt0".contains(&next),
                    };
                    bad_escape = bad_escape.or((!known).then_some(self.at));
                    self.at += 2;
                }
                _ => return self.unclosed(start),
            }
        }
        if let Some(at) = bad_escape {
            let text = &self.text[start..self.at];
            let coded = text[at - start..].strip_prefix("\\u").and_then(|rest| rest.get(..4));
            let help = match coded.filter(|code| code.bytes().all(|byte| byte.is_ascii_hexdigit())) {
                Some(code) => format!("write the character itself, or `\\u{{{code}}}`"),
                None => format!("use `/` in paths: {}", text.replace("\\\\", "/").replace('\\', "/")),
            };
            self.report(at..at + 1, "a backslash in quotes starts an escape", help);
        }
        Token::Text
    }

    /// Ends the text where its author most likely meant to.
    #[cold]
    fn unclosed(&mut self, start: usize) -> Token {
        let rest = &self.text[start + 1..];
        self.at = start + 1 + rest.find([',', ')', ']', '}', ':', '\r', '\n']).unwrap_or(rest.len());
        self.report_open_quote(start);
        Token::Text
    }

    /// Reports a quote that was never closed. On a line with several, the later ones pair up wrongly,
    /// so the culprit is the first whose text runs over a comma, a bracket or a colon.
    fn report_open_quote(&mut self, last: usize) {
        let line = self.text[..last].rfind('\n').map_or(0, |at| at + 1);
        let quotes: Vec<usize> = self.text[line..last].match_indices('"').map(|(at, _)| line + at).collect();
        let runs_on = |pair: &&[usize]| self.text[pair[0]..pair[1]].contains([',', ':', ')']);
        let start = quotes.chunks_exact(2).find(runs_on).map_or(last, |pair| pair[0]);
        self.problems.retain(|problem| problem.span.start < start);
        self.open_quote = Some(last);
        self.report(start..start + 1, "this quote is never closed", "add `\"` at the end of the text");
    }

    #[cold]
    fn raw(&mut self, start: usize) -> Token {
        self.skip_while(|byte| byte == b'#');
        let Some(rest) = self.text[self.at..].strip_prefix('"') else { return self.word() };
        let closer = format!("\"{}", &self.text[start + 1..self.at]);
        match rest.find(&closer) {
            Some(length) => self.at += 1 + length + closer.len(),
            None => return self.unclosed(self.at),
        }
        Token::Text
    }

    /// Comments, attributes and mistakes.
    fn unusual(&mut self, start: usize) -> Option<Token> {
        let rest = &self.text[start..];
        let first = rest.chars().next()?;
        let line = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
        self.at = start + first.len_utf8();
        let here = start..self.at;
        match first {
            '/' if rest.starts_with("//") => self.at = start + line.len(),
            '/' if rest.starts_with("/*") => self.block_comment(start),
            '#' if rest.starts_with("#![") => {
                self.at = start + rest.find(']').map_or(line.len(), |at| at + 1);
            }
            '#' if self.token == Token::Colon && line[1..].starts_with(|c: char| c.is_ascii_hexdigit()) => {
                self.word();
                let help = format!("write `\"{}\"`", &self.text[start..self.at]);
                self.report(start..self.at, "a colour goes in quotes", help);
                return Some(Token::Text);
            }
            '#' => {
                self.at = start + line.len();
                self.report(here, "`#` does not start a comment", "write `//`");
            }
            '=' | '：' => {
                self.report(here, format!("a name is followed by `:`, not `{first}`"), "write `:`");
                return Some(Token::Colon);
            }
            ';' | '，' => {
                self.report(here, format!("values are separated by `,`, not `{first}`"), "write `,`");
                return Some(Token::Comma);
            }
            '\'' | '‘' | '’' | '“' | '”' | '„' | '`' => {
                let inner = &line[first.len_utf8()..];
                let end = inner.match_indices(['\'', '‘', '’', '“', '”', '"', '`']).next();
                let (length, closer) = end.unwrap_or((0, ""));
                self.at += length + closer.len();
                let help = format!("write `\"{}\"`", &inner[..length]);
                self.report(start..self.at, "text goes in straight double quotes", help);
                return Some(Token::Text);
            }
            '−' | '–' => self.report(here, "this dash is not a minus sign", "write `-`"),
            _ if first.is_alphabetic() => return Some(self.word()),
            _ if first.is_whitespace() || matches!(first, '\u{200b}' | '\u{feff}') => {
                self.at = start + rest.len() - rest.trim_start_matches(first).len();
                let message = format!("this is not an ordinary space, but U+{:04X}", u32::from(first));
                self.report(start..self.at, message, "type it again; it often comes with pasted text");
            }
            '*' | '/' | '^' | '%' | '+' | '-' if matches!(self.token, Token::Number | Token::Word) => {
                self.at = start + line.find([',', ')', ']', '}']).unwrap_or(line.trim_end().len());
                self.report_arithmetic(self.span.start..self.at);
            }
            _ => self.report(here, format!("unexpected `{first}`"), "remove it, or put the text in quotes"),
        }
        if let Some(comments) = &mut self.comments {
            comments.push(start..self.at);
        }
        None
    }

    fn block_comment(&mut self, start: usize) {
        let bytes = self.text.as_bytes();
        let mut depth = 1;
        self.at = start + 2;
        while depth > 0 && self.at < bytes.len() {
            match &bytes[self.at..] {
                [b'/', b'*', ..] => (depth, self.at) = (depth + 1, self.at + 2),
                [b'*', b'/', ..] => (depth, self.at) = (depth - 1, self.at + 2),
                _ => self.at += 1,
            }
        }
        if depth > 0 {
            self.report(start..start + 2, "this comment is never closed", "end it with `*/`");
            self.stop();
        }
    }
}
