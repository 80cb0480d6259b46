//! A scene file, read in slices: one for each entity of the list, and one for all the rest.
//!
//! Slices are read in parallel and fail alone, and a new version reads only those that changed.

use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::read::read;
use super::{Entity, Settings};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::Source;
use crate::syntax::{self, Kind, Node, Span, Step};

/// A script repeats one slip on every line, and finding the column of each would take long.
const MAX_PROBLEMS: usize = 1000;

#[derive(Clone)]
pub struct Slice {
    pub span: Span,
    pub entity: Arc<Entity>,
}

pub struct Document {
    pub source: Source,
    /// Absent if they have errors.
    pub settings: Option<Arc<Settings>>,
    /// The entities that have no errors.
    pub slices: Vec<Slice>,
    /// How many entities had to be read for this version.
    pub parsed: usize,
    head: Head,
}

/// The scene's text with nothing between the brackets of `entities`.
#[derive(Default)]
struct Head {
    text: String,
    start: usize,
    gap: Span,
}

impl Head {
    fn new(text: &str, root: Span, list: Option<&Node>) -> Self {
        let gap = list.map_or(root.end..root.end, |list| list.span.start + 1..list.span.end - 1);
        Self { text: [&text[root.start..gap.start], &text[gap.end..root.end]].concat(), start: root.start, gap }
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
            problems = vec![syntax::Problem::new(0..0, Diagnostic::error("there is no scene in this file").help(help))];
        }
        let list = root.children.iter().find(|field| field.key_text(text) == Some("entities"));
        let list = list.filter(|list| list.kind == Kind::List && text[list.span.clone()].ends_with(']'));
        let head = Head::new(text, root.span.clone(), list);
        let head_is_sound = problems.iter().all(|problem| head.gap.contains(&problem.span.start));
        let mut diagnostics: Vec<_> = problems.into_iter().map(|problem| problem.placed(&source, |at| at)).collect();

        let settings = match previous.filter(|previous| previous.head.text == head.text) {
            Some(previous) => previous.settings.clone(),
            None if !head_is_sound => None,
            None => read(&head.text)
                .map(Arc::new)
                .map_err(|problems| {
                    let placed = problems.into_iter().map(|problem| problem.placed(&source, |at| head.in_file(at)));
                    diagnostics.extend(placed);
                })
                .ok(),
        };

        let by_text: HashMap<&str, &Arc<Entity>> =
            between.iter().map(|slice| (&old_text[slice.span.clone()], &slice.entity)).collect();
        let items = list.map_or(&[][..], |list| &list.children);
        let is_new = |item: &&Node| item.sound && !matches!(item.kind, Kind::Known(_));
        let read_item = |item: &Node| match by_text.get(&text[item.span.clone()]) {
            Some(&entity) => (Ok(entity.clone()), 0),
            None => (read(&text[item.span.clone()]).map(Arc::new), 1),
        };
        let results: Vec<_> = items.par_iter().with_min_len(64).filter(is_new).map(read_item).collect();
        let parsed = results.iter().map(|(_, parsed)| parsed).sum();

        let mut results = results.into_iter();
        let mut slices = Vec::with_capacity(before.len() + items.len() + after.len());
        for item in items.iter().filter(|item| item.sound) {
            match item.kind {
                Kind::Known(0) => slices.extend_from_slice(before),
                Kind::Known(_) => slices.extend(
                    after.iter().map(|slice| Slice { span: shifted(&slice.span), entity: slice.entity.clone() }),
                ),
                _ => match results.next() {
                    Some((Ok(entity), _)) => slices.push(Slice { span: item.span.clone(), entity }),
                    Some((Err(problems), _)) if diagnostics.len() < MAX_PROBLEMS => diagnostics
                        .extend(problems.into_iter().map(|problem| problem.placed(&source, |at| item.span.start + at))),
                    _ => {}
                },
            }
        }
        (Self { source, settings, slices, parsed, head }, diagnostics)
    }

    /// The scene that shows one model file, which `source` names.
    pub fn of_model(source: Source, model: &str) -> Self {
        let slices = vec![Slice { span: 0..0, entity: Arc::new(Entity::model(model)) }];
        Self { source, settings: Some(Arc::default()), slices, parsed: 0, head: Head::default() }
    }

    /// Where values outside the entities are written, or the nearest things around them.
    pub fn settings_places<'a>(&'a self) -> impl Fn(&[Step]) -> Place + 'a {
        let tree = std::cell::LazyCell::new(|| syntax::parse(&self.head.text).0);
        move |path| {
            let span = &tree.find(&self.head.text, path).span;
            self.source.place(self.head.in_file(span.start)..self.head.in_file(span.end))
        }
    }

    /// The tree of one entity of the list, with its text.
    pub fn slice_tree(&self, slice: usize) -> (Node, &str) {
        let text = &self.source.text[self.slices[slice].span.clone()];
        (syntax::parse(text).0, text)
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
