//! The bytes of each value, and the ways to look one up.

use std::borrow::Cow;

use compact_str::CompactString;

use super::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    Text,
    /// Values or fields in parentheses, with or without a name before them.
    Group,
    List,
    Map,
    /// Entities that were read before and were not scanned again: the number of their run.
    Known(usize),
    /// A place where a value should have been.
    Missing,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub span: Span,
    /// The field name or map key before the value.
    pub key: Option<Span>,
    pub children: Vec<Node>,
    /// Whether it is free of syntax errors.
    pub sound: bool,
}

/// One step of the way to a value, as in `children[3].model`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(CompactString),
    Index(usize),
}

impl From<&str> for Step {
    fn from(key: &str) -> Self {
        Self::Key(key.into())
    }
}

impl Node {
    pub fn missing(at: usize) -> Self {
        Self { kind: Kind::Missing, span: at..at, key: None, children: Vec::new(), sound: false }
    }

    /// The value with its key.
    pub fn extent(&self) -> Span {
        self.key.as_ref().map_or(self.span.start, |key| key.start)..self.span.end
    }

    /// The key, without its quotes.
    pub fn key_text<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        self.key.clone().map(|key| unquote(text, key))
    }

    /// The word before its parentheses, or the word that it is.
    pub fn name<'a>(&self, text: &'a str) -> &'a str {
        let own = if matches!(self.kind, Kind::Group | Kind::Word) { &text[self.span.clone()] } else { "" };
        &own[..own.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(own.len())]
    }

    /// Itself, or what is in it if it is `Some(…)`.
    pub fn bare(&self, text: &str) -> &Self {
        match &self.children[..] {
            [inner] if self.name(text) == "Some" => inner,
            _ => self,
        }
    }

    pub fn child(&self, text: &str, step: &Step) -> Option<&Self> {
        let children = &self.bare(text).children;
        match step {
            Step::Key(key) => children.iter().find(|child| child.key_text(text).as_deref() == Some(key)),
            Step::Index(index) => children.get(*index).filter(|child| child.key.is_none()),
        }
    }

    pub fn field(&self, text: &str, key: &str) -> Option<&Self> {
        self.child(text, &key.into())
    }

    /// The value at the end of `path`, or the nearest one around it that is written out.
    pub fn find(&self, text: &str, path: &[Step]) -> &Self {
        let child = path.split_first().and_then(|(step, rest)| Some((self.child(text, step)?, rest)));
        child.map_or(self.bare(text), |(child, rest)| child.find(text, rest))
    }

    /// The values around a byte, from this one inward.
    pub fn around(&self, offset: usize) -> Vec<&Self> {
        let inner = |node: &&'_ Self| node.children.iter().position(|child| child.extent().contains(&offset));
        let mut chain = vec![self];
        while let Some((node, index)) = chain.last().and_then(|node| Some((*node, inner(node)?))) {
            chain.push(&node.children[index]);
        }
        chain
    }
}

/// The bytes between the quotes of a text, or all of a word.
pub fn inside_quotes(text: &str, span: Span) -> Span {
    let own = &text[span.clone()];
    let Some(open) = own.find('"') else { return span };
    span.start + open + 1..span.start + own.rfind('"').filter(|&close| close > open).unwrap_or(own.len())
}

/// What a quoted text says, or a word as it is.
pub fn unquote(text: &str, span: Span) -> Cow<'_, str> {
    let inner = &text[inside_quotes(text, span.clone())];
    if inner.contains('\\') {
        ron::from_str::<String>(&text[span]).map_or(inner.into(), Cow::Owned)
    } else {
        inner.into()
    }
}
