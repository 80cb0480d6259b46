//! A scene file, read in slices: one for each entity of the list, and one for all the rest.
//!
//! Slices are read in parallel and fail alone, and a new version reads only those that changed.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Header, Template};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::Source;
use crate::scene::Entity;
use crate::scene::expr::mix_text;
use crate::syntax::{self, Kind, Node, Span, Step};

/// A script repeats one slip on every line, and finding the column of each would take long.
const MAX_PROBLEMS: usize = 1000;

#[derive(Clone)]
pub struct Slice {
    pub span: Span,
    pub entity: Arc<Template>,
}

pub struct Document {
    pub source: Source,
    /// Absent if too little of it could be read.
    pub head: Option<Arc<Header>>,
    /// The entities that could be read, without any fields that have errors.
    pub slices: Vec<Slice>,
    /// The entities that have errors.
    pub broken: Vec<Span>,
    /// How many entities had to be read for this version.
    pub parsed: usize,
    rest: HeaderText,
}

/// The scene's text with nothing between the brackets of `entities`.
#[derive(Default)]
struct HeaderText {
    text: String,
    tree: OnceLock<Node>,
    start: usize,
    gap: Span,
}

impl HeaderText {
    fn new(text: &str, root: Span, list: Option<&Node>) -> Self {
        let gap = list.map_or(root.end..root.end, |list| list.span.start + 1..list.span.end - 1);
        Self {
            text: [&text[root.start..gap.start], &text[gap.end..root.end]].concat(),
            tree: OnceLock::new(),
            start: root.start,
            gap,
        }
    }

    fn in_file(&self, offset: usize) -> usize {
        let offset = self.start + offset;
        if offset > self.gap.start { offset + self.gap.len() } else { offset }
    }
}

impl Document {
    /// Reads a scene. `previous` is an earlier version without errors, whose work is reused.
    pub fn read(source: Source, previous: Option<&Self>) -> (Self, Vec<Diagnostic>) {
        let text = source.text.as_str();
        let earlier = previous.map_or(&[][..], |previous| &previous.slices);
        let old_text = previous.map_or("", |previous| &previous.source.text);
        let [before, between, after] = split_at_edit(earlier, old_text, text);
        let shifted = |span: &Span| span.start + text.len() - old_text.len()..span.end + text.len() - old_text.len();
        let known = [extent(before), after.first().map_or(0..0, |_| shifted(&extent(after)))];

        let (root, mut problems) = syntax::outline(text, &known);
        if root.kind == Kind::Missing && problems.iter().all(|problem| problem.span.is_empty()) {
            let help = "the shortest scene is `(entities: [(model: \"cube\")])`";
            problems =
                vec![syntax::SyntaxError::new(0..0, Diagnostic::error("there is no scene in this file").help(help))];
        }
        let list = root.children.iter().find(|field| field.key_text(text).as_deref() == Some("entities"));
        let list = list.filter(|list| list.kind == Kind::List && text[list.span.clone()].ends_with(']'));
        let rest = HeaderText::new(text, root.span.clone(), list);
        let head_is_sound = problems.iter().all(|problem| rest.gap.contains(&problem.span.start));
        let mut diagnostics: Vec<_> = problems.into_iter().map(|problem| problem.placed(&source, |at| at)).collect();

        let head = match previous.filter(|previous| previous.rest.text == rest.text) {
            Some(previous) => previous.head.clone(),
            None if !head_is_sound => None,
            None => {
                let (head, problems) = Header::read(&rest.text);
                diagnostics.extend(problems.into_iter().map(|problem| problem.placed(&source, |at| rest.in_file(at))));
                head.map(Arc::new)
            }
        };

        // Each is given out once, since a template's address stands for its place in the text.
        let mut by_text: HashMap<&str, &Arc<Template>> =
            between.iter().map(|slice| (&old_text[slice.span.clone()], &slice.entity)).collect();
        let items = list.map_or(&[][..], |list| &list.children);
        let new = items.iter().filter(|item| item.sound && !matches!(item.kind, Kind::Known(_)));
        let new: Vec<_> = new.map(|item| &text[item.span.clone()]).map(|text| (text, by_text.remove(text))).collect();
        let parsed = new.iter().filter(|(_, known)| known.is_none()).count();
        let read = |(text, known): (&str, Option<&Arc<Template>>)| {
            known.map_or_else(
                || {
                    let (entity, problems) = Template::read(text);
                    (entity.map(Arc::new), problems)
                },
                |known| (Some(known.clone()), Vec::new()),
            )
        };
        let mut results = new.into_par_iter().with_min_len(64).map(read).collect::<Vec<_>>().into_iter();

        let (mut slices, mut broken) = (Vec::with_capacity(before.len() + items.len() + after.len()), Vec::new());
        for item in items {
            match item.kind {
                _ if !item.sound => broken.push(item.span.clone()),
                Kind::Known(0) => slices.extend_from_slice(before),
                Kind::Known(_) => slices.extend(
                    after.iter().map(|slice| Slice { span: shifted(&slice.span), entity: slice.entity.clone() }),
                ),
                _ => {
                    let (entity, problems) = results.next().unwrap_or_default();
                    slices.extend(entity.map(|entity| Slice { span: item.span.clone(), entity }));
                    broken.extend(problems.first().map(|_| item.span.clone()));
                    let problems = problems.into_iter().take(MAX_PROBLEMS.saturating_sub(diagnostics.len()));
                    diagnostics.extend(problems.map(|problem| problem.placed(&source, |at| item.span.start + at)));
                }
            }
        }
        (Self { source, head, slices, broken, parsed, rest }, diagnostics)
    }

    /// The scene that shows one model file, which `source` names.
    pub fn of_model(source: Source, model: &str) -> Self {
        let slices = vec![Slice { span: 0..0, entity: Arc::new(Template::of(Entity::model(model))) }];
        Self { source, head: Some(Arc::default()), slices, broken: Vec::new(), parsed: 0, rest: HeaderText::default() }
    }

    /// Stands for its path and all of its text but its entities.
    pub fn head_digest(&self) -> u64 {
        mix_text(mix_text(1, &self.source.path.to_string_lossy()), &self.rest.text)
    }

    /// The text that its head was read from, and the tree of that.
    pub fn head_tree(&self) -> (&str, &Node) {
        (&self.rest.text, self.rest.tree.get_or_init(|| syntax::parse(&self.rest.text).0))
    }

    /// Where some bytes of that text are in the file.
    pub fn head_span(&self, span: &Span) -> Span {
        self.rest.in_file(span.start)..self.rest.in_file(span.end)
    }

    /// Where a value outside the entities is written, or the nearest thing around it.
    pub fn head_place(&self, path: &[Step]) -> Place {
        let (text, tree) = self.head_tree();
        self.source.place(self.head_span(&tree.find(text, path).span))
    }

    /// The same for the key before it.
    pub fn key_place(&self, path: &[Step]) -> Place {
        let (text, tree) = self.head_tree();
        let node = tree.find(text, path);
        self.source.place(self.head_span(node.key.as_ref().unwrap_or(&node.span)))
    }
}

fn extent(run: &[Slice]) -> Span {
    run.first().zip(run.last()).map_or(0..0, |(first, last)| first.span.start..last.span.end)
}

/// The slices wholly before the first changed byte, those after the last, and those between.
fn split_at_edit<'a>(slices: &'a [Slice], old: &str, new: &str) -> [&'a [Slice]; 3] {
    const BLOCK: usize = 256;
    let (old, new) = (old.as_bytes(), new.as_bytes());
    let same = |pair: &(&[u8], &[u8])| pair.0 == pair.1;
    let start = old.chunks(BLOCK).zip(new.chunks(BLOCK)).take_while(same).map(|pair| pair.0.len()).sum();
    let (old_rest, new_rest) = (&old[start..], &new[start..]);
    let tail: usize =
        old_rest.rchunks(BLOCK).zip(new_rest.rchunks(BLOCK)).take_while(same).map(|pair| pair.0.len()).sum();
    let (before, rest) = slices.split_at(slices.partition_point(|slice| slice.span.end <= start));
    let (between, after) = rest.split_at(rest.partition_point(|slice| slice.span.start < old.len() - tail));
    [before, between, after]
}
