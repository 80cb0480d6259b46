//! The window's own edits, which can be taken back without losing what was typed since.

use std::time::{Duration, Instant};

use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use crate::syntax::{Span, Splice, spliced};

/// How much of earlier texts is kept. There is one for each time that typing came between two edits.
const MAX_BYTES: usize = 256 << 20;

/// After this, a comparison settles for fewer likenesses.
const PATIENCE: Duration = Duration::from_secs(1);

struct Step {
    /// What takes it back.
    splices: Vec<Splice>,
    /// The text that the step below applies to, if taking this one back does not give that.
    resumes: Option<String>,
}

#[derive(Default)]
pub struct Stack {
    /// The text that the top step applies to.
    known: String,
    steps: Vec<Step>,
}

impl Stack {
    /// Notes that `splices` would turn `after` back into `before`.
    pub fn push(&mut self, before: &str, after: String, splices: Vec<Splice>) {
        let earlier = std::mem::replace(&mut self.known, after);
        self.steps.push(Step { splices, resumes: (earlier != before && !self.steps.is_empty()).then_some(earlier) });
        while self.steps.iter().filter_map(|step| step.resumes.as_ref()).map(String::len).sum::<usize>() > MAX_BYTES {
            self.steps.remove(0);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// The top step's splices, moved to where they belong in a later text. None if they touch what has changed there.
    pub fn top_in(&self, text: &str) -> Option<Vec<Splice>> {
        let same = likenesses(&self.known, text);
        let moved = |splice: &Splice| {
            let holds = |(old, _): &&(Span, usize)| old.start <= splice.span.start && splice.span.end <= old.end;
            let (old, start) = same.iter().find(holds)?;
            Some(Splice::new(splice.span.start - old.start..splice.span.end - old.start, &splice.text).shifted(*start))
        };
        self.steps.last()?.splices.iter().map(moved).collect()
    }

    pub fn pop(&mut self) {
        if let Some(Step { splices, resumes }) = self.steps.pop() {
            self.known = resumes.unwrap_or_else(|| spliced(&self.known, &splices).0);
        }
    }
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
        let bytes = |pieces: &[&str], at: &mut usize| {
            let start = *at;
            *at += pieces.iter().map(|piece| piece.len()).sum::<usize>();
            start..*at
        };
        (
            matches!(op, DiffOp::Equal { .. }),
            bytes(&old[op.old_range()], &mut old_at),
            bytes(&new[op.new_range()], &mut new_at),
        )
    };
    capture_diff_slices_deadline(Algorithm::Patience, &old, &new, Some(deadline)).into_iter().map(in_bytes).collect()
}
