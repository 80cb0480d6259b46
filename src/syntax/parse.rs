//! Brackets, commas and keys: from tokens to a tree, with each mistake where its fix goes.

use super::lex::{Lexer, Token};
use super::{Kind, Node, Span, SyntaxError};
use crate::diagnostic::Diagnostic;

/// A level of children takes two brackets.
const MAX_DEPTH: usize = 300;

/// Names that may stand before plain values, because they say nothing new. `ron` would pass over
/// any other unseen, and `Radians(0, 0, 1.57)` would be read as degrees.
const PLAIN_NAMES: [&str; 8] = ["Some", "Vec2", "Vec3", "Color", "Rgb", "Rgba", "Srgb", "Srgba"];

/// The whole tree of a slice.
pub fn parse(text: &str) -> (Node, Vec<SyntaxError>) {
    Parser::new(text, MAX_DEPTH, &[]).file()
}

/// A scene file's fields and what is directly in them, such as each entity.
///
/// Each of `known` is a run of whole entities that is sound and is not scanned.
pub fn outline(text: &str, known: &[Span]) -> (Node, Vec<SyntaxError>) {
    Parser::new(text, 2, known).file()
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    kept_depth: usize,
    known: &'a [Span],
    in_entities: bool,
    /// The bytes that close the brackets that are open.
    closers: Vec<u8>,
    /// The keys seen so far in those brackets.
    keys: Vec<Span>,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, kept_depth: usize, known: &'a [Span]) -> Self {
        let lexer = Lexer::new(text);
        Self { lexer, kept_depth, known, in_entities: false, closers: Vec::new(), keys: Vec::new() }
    }

    fn file(mut self) -> (Node, Vec<SyntaxError>) {
        let root = self.value();
        if self.lexer.token == Token::Comma {
            self.lexer.advance();
        }
        if self.lexer.token != Token::End && root.sound {
            let (message, help) = match self.lexer.token {
                Token::Colon => ("a scene's fields go in parentheses", "write `(entities: [ … ])`"),
                _ => ("this comes after the end of the scene", "look for a `)` too many before it"),
            };
            self.lexer.report(self.lexer.span.clone(), message, help);
        }
        (root, self.lexer.problems)
    }

    fn text(&self, span: &Span) -> &'a str {
        &self.lexer.text[span.clone()]
    }

    /// Reports a mistake in the brackets and commas, unless an open quote on its line explains it.
    #[cold]
    fn report(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        let explained = self
            .lexer
            .open_quote
            .is_some_and(|quote| !self.lexer.text[quote.min(span.start)..quote.max(span.start)].contains('\n'));
        if !explained {
            self.lexer.report(span, message, help);
        }
    }

    fn value(&mut self) -> Node {
        let start = self.lexer.span.start;
        let mut children = Vec::new();
        let kind = match self.lexer.token {
            Token::Number => self.leaf(Kind::Number),
            Token::Text => self.leaf(Kind::Text),
            Token::Word => {
                let name = self.lexer.span.clone();
                self.lexer.advance();
                match self.lexer.token {
                    Token::Open(b')') => self.brackets(b')', Some(name), &mut children),
                    _ => Kind::Word,
                }
            }
            Token::Open(closer) => self.brackets(closer, None, &mut children),
            _ => {
                let at = self.lexer.taken;
                self.report(at..at, "a value is missing here", "write one, or remove the field");
                return Node::missing(at);
            }
        };
        let span = start..self.lexer.taken;
        let mut latest_first = self.lexer.problems.iter().rev().map(|problem| problem.span.start);
        let sound = latest_first.find(|&at| at <= span.end).is_none_or(|at| at < start);
        Node { kind, span, key: None, children, sound }
    }

    fn leaf(&mut self, kind: Kind) -> Kind {
        self.lexer.advance();
        kind
    }

    /// A value, and the key before it if it has one.
    fn item(&mut self) -> Node {
        if self.in_entities && self.closers.len() == 2 {
            let start = self.lexer.span.start;
            if let Some(run) = self.known.iter().position(|run| run.start == start && !run.is_empty()) {
                let span = self.known[run].clone();
                self.lexer.skip_to(span.end);
                return Node { kind: Kind::Known(run), span, key: None, children: Vec::new(), sound: true };
            }
        }
        let first = self.value();
        if self.lexer.token != Token::Colon {
            return first;
        }
        self.lexer.advance();
        if self.closers.len() == 1 {
            self.in_entities = self.text(&first.span) == "entities";
        }
        Node { key: Some(first.span), ..self.value() }
    }

    fn brackets(&mut self, closer: u8, name: Option<Span>, children: &mut Vec<Node>) -> Kind {
        let opener = self.lexer.span.clone();
        if self.closers.len() >= MAX_DEPTH {
            self.report(opener.clone(), "brackets nest too deeply here", "use `parent` for deep hierarchies");
            self.lexer.stop();
        }
        self.lexer.advance();
        self.closers.push(closer);
        let first_key = self.keys.len();
        let mut previous: Option<(Span, bool)> = None;
        while self.has_item(closer, &opener, previous.as_ref().map(|(_, keyed)| *keyed)) {
            let item = self.item();
            self.check_item(closer, &item, previous.as_ref(), name.as_ref());
            self.keys.extend(item.key.clone());
            let keyed = previous.map_or(item.key.is_some(), |(_, keyed)| keyed);
            previous = Some((item.span.clone(), keyed));
            self.separator(&item);
            if self.closers.len() <= self.kept_depth {
                children.push(item);
            }
        }
        self.check_keys(first_key);
        self.closers.pop();
        match closer {
            b')' => Kind::Group,
            b']' => Kind::List,
            _ => Kind::Map,
        }
    }

    /// Moves to the next item, or past the end of the brackets.
    fn has_item(&mut self, closer: u8, opener: &Span, keyed: Option<bool>) -> bool {
        loop {
            let span = self.lexer.span.clone();
            let outer = &self.closers[..self.closers.len() - 1];
            match self.lexer.token {
                Token::Close(found) if found == closer => {
                    self.lexer.advance();
                    return false;
                }
                Token::Close(found) if !outer.contains(&found) || !self.closes_outer() => {
                    let message = format!("unexpected `{}`", char::from(found));
                    let wanted = char::from(closer);
                    self.report(span, message, format!("remove it, or write `{wanted}` if that was meant"));
                    self.lexer.advance();
                    if self.lexer.token != Token::Comma {
                        continue;
                    }
                }
                Token::Close(_) | Token::End => break self.unclosed(closer, opener),
                // A bracket where a field should be is the next entity of the list around.
                Token::Open(b')') if keyed == Some(true) && outer.last() == Some(&b']') => {
                    break self.unclosed(closer, opener);
                }
                Token::Comma | Token::Colon => {
                    let message = format!("unexpected `{}`", self.text(&span));
                    self.report(span, message, "remove it");
                }
                _ => return true,
            }
            self.lexer.advance();
        }
        false
    }

    /// Whether a wrong closing bracket belongs further out, rather than being one too many. The
    /// scene's own is never followed by a comma and more.
    fn closes_outer(&self) -> bool {
        let after = self.lexer.text[self.lexer.span.end..].strip_prefix(',');
        self.closers.len() != 2 || after.is_none_or(|rest| rest.trim_start().is_empty())
    }

    fn unclosed(&mut self, closer: u8, opener: &Span) {
        // One missing bracket leaves those around it open too, which needs no second message.
        let inner_reported = self.lexer.problems.last().is_some_and(|last| last.span.start > opener.start);
        if !(inner_reported && self.lexer.token == Token::End) {
            let message = format!("this `{}` is never closed", self.text(opener));
            self.report(opener.clone(), message, format!("add the missing `{}`", char::from(closer)));
        }
    }

    fn separator(&mut self, item: &Node) {
        match self.lexer.token {
            Token::Comma => self.lexer.advance(),
            Token::Close(_) | Token::End | Token::Colon => {}
            _ if item.kind == Kind::Word && item.key.is_none() => {
                let help = format!("write `{}:`", self.text(&item.span));
                self.report(item.span.end..item.span.end, "a `:` is missing here", help);
                self.value();
                self.separator(&Node { kind: Kind::Missing, ..item.clone() });
            }
            _ if item.sound => {
                self.report(item.span.end..item.span.end, "a comma is missing here", "add `,`");
            }
            _ => {}
        }
    }

    /// Items must all have keys or all have none, as the first one and the brackets say.
    fn check_item(&mut self, closer: u8, item: &Node, previous: Option<&(Span, bool)>, name: Option<&Span>) {
        let wants_key = match closer {
            b')' => previous.map_or(item.key.is_some(), |(_, keyed)| *keyed),
            other => other == b'}',
        };
        let lacks_colon = item.kind == Kind::Word && !matches!(self.lexer.token, Token::Comma | Token::Close(_));
        match (&item.key, previous) {
            (Some(key), _) if closer == b')' && wants_key && self.text(key).starts_with('"') => {
                let help = format!(
                    "write `{}`; or if it is a name of your own, put the list in `{{ … }}`",
                    self.text(key).trim_matches('"')
                );
                self.report(key.clone(), "a field's name takes no quotes", help);
            }
            (Some(key), _) if closer == b'}' && self.text(key).chars().all(|c| c.is_alphanumeric() || c == '_') => {
                let help = format!("write `\"{}\"`; fields go in `( … )`", self.text(key));
                self.report(key.clone(), "a name in `{ … }` goes in quotes", help);
            }
            (Some(_), _) if wants_key => {}
            (Some(key), None) => {
                self.report(key.clone(), "a list holds values, not fields", "put the fields in `( … )`");
            }
            (Some(_), Some((last, _))) if self.lexer.problems.last().is_none_or(|p| p.span.end < last.start) => {
                let message = format!("a `{}` is missing here", char::from(closer));
                self.report(last.end..last.end, message, "close the values before the next field");
                // What follows belongs to the brackets around, whose own close will end this one.
                self.lexer.stop();
            }
            (Some(_), _) => {}
            (None, _) if lacks_colon => {}
            (None, _) if wants_key && item.kind == Kind::Number && self.follows_loose_number(item) => {
                let first = self.lexer.problems.pop().map_or(item.span.start, |problem| problem.span.start);
                let first = self.lexer.text[..first].rfind(':').map_or(first, |colon| colon + 1);
                let numbers = self.lexer.text[first..item.span.end].trim_start();
                self.report(
                    item.span.end - numbers.len()..item.span.end,
                    "several numbers go in parentheses",
                    format!("write `({numbers})`"),
                );
            }
            (None, Some((last, _))) if wants_key && item.kind == Kind::Number && last.end + 1 == item.span.start => {
                let span = last.start..item.span.end;
                let help = format!("write `{}`", self.text(&span).replace(',', "."));
                self.report(span, "decimals are written with a point", help);
            }
            (None, _) if wants_key => {
                self.report(item.span.clone(), "this value has no name", "write `name: value`");
            }
            (None, None) => {
                if let Some(name) = name.filter(|name| !PLAIN_NAMES.contains(&self.text(name))) {
                    let message = format!("`{}` cannot stand before plain values", self.text(name));
                    let help = match self.text(name) {
                        kind @ ("Box" | "Aabb") => format!("name the field, as in `{kind}(half_extents: (1, 1, 1))`"),
                        kind @ ("Line" | "Ring" | "Scatter" | "Grid") => {
                            format!("name each field, as in `{kind}(count: 5, …)`")
                        }
                        _ => "name each field, as in `Sphere(radius: 1)`; a vector or colour is just `(1, 2, 3)`"
                            .to_owned(),
                    };
                    self.report(name.clone(), message, help);
                }
            }
            (None, Some(_)) => {}
        }
    }

    /// Whether the number just before this one was reported for standing among fields too.
    fn follows_loose_number(&self, item: &Node) -> bool {
        let between = self.lexer.problems.last().and_then(|last| self.lexer.text.get(last.span.end..item.span.start));
        between.is_some_and(|between| between.trim() == ",")
    }

    fn check_keys(&mut self, first: usize) {
        let text = self.lexer.text.as_bytes();
        let keys = &mut self.keys[first..];
        keys.sort_by(|a, b| (a.len(), &text[a.clone()]).cmp(&(b.len(), &text[b.clone()])));
        for pair in keys.windows(2).filter(|pair| text[pair[0].clone()] == text[pair[1].clone()]) {
            let key = self.lexer.text[pair[1].clone()].trim_matches('"');
            let diagnostic = Diagnostic::error(format!("`{key}` is given twice")).help("keep one of them");
            let other = Some(("first given here", pair[0].clone()));
            self.lexer.push(SyntaxError { span: pair[1].clone(), diagnostic, other });
        }
        self.keys.truncate(first);
    }
}
