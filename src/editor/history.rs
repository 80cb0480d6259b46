//! The window's own edits, which can be taken back without losing what was typed since.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::syntax::{Span, TextEdit, spliced};

/// How much of earlier texts is kept. There is one for each time that typing came between two edits.
const MAX_BYTES: usize = 256 << 20;

/// After this, a comparison settles for fewer likenesses.
const PATIENCE: Duration = Duration::from_secs(1);

struct UndoStep {
    /// What takes it back.
    splices: Vec<TextEdit>,
    /// The texts that lead from the step below to this one, where typing came between.
    earlier: Vec<String>,
}

#[derive(Default)]
pub struct UndoStack {
    /// The text that the top step applies to, and what typing has made of it since, as far as was seen.
    /// Small differences, one after another, are followed more surely than their sum.
    versions: Vec<String>,
    steps: Vec<UndoStep>,
}

impl UndoStack {
    /// Notes that `splices` would turn `after` back into `before`.
    pub fn push(&mut self, before: &str, after: String, splices: Vec<TextEdit>) {
        let mut earlier = std::mem::replace(&mut self.versions, vec![after]);
        earlier.pop_if(|last| last == before);
        self.steps.push(UndoStep { splices, earlier });
        while self.steps.iter().flat_map(|step| &step.earlier).map(String::len).sum::<usize>() > MAX_BYTES {
            self.steps.remove(0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The top step's splices in each version, for as long as typing has left their places alone.
    fn top(&self) -> impl Iterator<Item = Vec<TextEdit>> {
        let mut pairs = self.versions.windows(2);
        let next = move |splices: &Vec<TextEdit>| pairs.next().and_then(|pair| moved(splices, &pair[0], &pair[1]));
        std::iter::successors(self.steps.last().map(|step| step.splices.clone()), next)
    }

    /// The same in the text as it now is.
    pub fn top_in(&self, text: &str) -> Option<Vec<TextEdit>> {
        moved(&self.top().nth(self.versions.len().checked_sub(1)?)?, self.versions.last()?, text)
    }

    pub fn pop(&mut self) {
        let taken_back: Vec<String> =
            self.top().zip(&self.versions).map(|(splices, version)| spliced(version, &splices).0).collect();
        let earlier = self.steps.pop().filter(|_| !self.steps.is_empty()).map(|step| step.earlier);
        self.versions = earlier.map_or(Vec::new(), |earlier| [earlier, taken_back].concat());
    }
}

/// Splices for one text, moved to where they belong in another. None if they touch what differs.
fn moved(splices: &[TextEdit], old: &str, new: &str) -> Option<Vec<TextEdit>> {
    let same = likenesses(old, new);
    let one = |splice: &TextEdit| {
        let around = same.iter().find(|(old, _)| old.start <= splice.span.start && splice.span.end <= old.end);
        let (old, start) = carried(&splice.span, old, new).or(around.cloned())?;
        Some(TextEdit::new(splice.span.start - old.start..splice.span.end - old.start, &splice.text).shifted(start))
    };
    splices.iter().map(one).collect()
}

/// The line that a stretch is inside, and where it starts in `new`, if each text has just one such line.
/// A comparison takes a line that was moved for one removed and another added.
fn carried(span: &Span, old: &str, new: &str) -> Option<(Span, usize)> {
    let start = old[..span.start].rfind('\n')? + 1;
    let end = span.start + old[span.start..].find('\n')?;
    let line = (start < span.start && span.end < end && old != new).then(|| &old[start - 1..=end])?;
    let only = |text: &str| text.find(line).filter(|&at| !text[at + 1..].contains(line));
    only(old).and(only(new)).map(|at| (start..end, at + 1))
}

/// The stretches of `old` that are still in `new`, each with where it starts there.
fn likenesses(old: &str, new: &str) -> Vec<(Span, usize)> {
    let mut same: Vec<(Span, usize)> = Vec::new();
    let mut keep = |span: Span, start: usize| match same.last_mut() {
        Some((last, at)) if last.end == span.start && *at + last.len() == start => last.end = span.end,
        _ => same.push((span, start)),
    };
    let deadline = Instant::now() + PATIENCE;
    if old == new {
        return vec![(0..old.len(), 0)];
    }
    // Lines first, so that a number is never taken for its like on another line; then whole words and numbers.
    let lines = |text| Vec::from_iter(str::split_inclusive(text, ['\n', '\r']));
    for (is_same, old_span, new_span) in compare([lines(old), lines(new)], deadline) {
        if is_same {
            keep(old_span, new_span.start);
            continue;
        }
        let in_words = compare([words(&old[old_span.clone()]), words(&new[new_span.clone()])], deadline);
        for (_, old_words, new_words) in in_words.into_iter().filter(|(is_same, ..)| *is_same) {
            keep(old_span.start + old_words.start..old_span.start + old_words.end, new_span.start + new_words.start);
        }
    }
    same
}

fn words(text: &str) -> Vec<&str> {
    let is_wordy = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"._-".contains(byte);
    let mut rest = text;
    let next = |word: &[u8]| {
        let (word, after) = rest.split_at(word.len());
        rest = after;
        word
    };
    text.as_bytes().chunk_by(|a, b| is_wordy(a) && is_wordy(b)).map(next).collect()
}

/// Stretches of two texts in pieces, as bytes, and whether they are the same.
fn compare([old, new]: [Vec<&str>; 2], deadline: Instant) -> Vec<(bool, Span, Span)> {
    let (mut old_at, mut new_at) = (0, 0);
    let in_bytes = |op: DiffOp| {
        let bytes = |submeshes: &[&str], at: &mut usize| {
            let start = *at;
            *at += submeshes.iter().map(|submesh| submesh.len()).sum::<usize>();
            start..*at
        };
        (
            matches!(op, DiffOp::Equal { .. }),
            bytes(&old[op.old_range()], &mut old_at),
            bytes(&new[op.new_range()], &mut new_at),
        )
    };
    capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline)).into_iter().map(in_bytes).collect()
}
