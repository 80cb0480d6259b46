//! The bytes of each value, and the ways to look one up.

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
    /// The value with its key.
    pub fn extent(&self) -> Span {
        self.key.as_ref().map_or(self.span.start, |key| key.start)..self.span.end
    }

    /// The key, without its quotes.
    pub fn key_text<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.key.clone().map(|key| text[key].trim_matches('"'))
    }

    /// The value at the end of `path`, or the nearest one around it that is written out.
    pub fn find(&self, text: &str, path: &[Step]) -> &Self {
        let node = match &self.children[..] {
            [inner] if text[self.span.clone()].starts_with("Some") => inner,
            _ => self,
        };
        let Some((step, rest)) = path.split_first() else { return node };
        let child = match step {
            Step::Key(key) => node.children.iter().find(|child| child.key_text(text) == Some(key)),
            Step::Index(index) => node.children.get(*index).filter(|child| child.key.is_none()),
        };
        child.map_or(node, |child| child.find(text, rest))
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
