//! A value with expressions or picks in it. Its numbers are put into its text and that is read, so
//! that every field takes them, with the checks that it has for plain numbers.

use std::fmt::Write;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::holes::{Hole, ROUNDING, Scan};
use super::read::deserialize;
use crate::scene::Check;
use crate::scene::expr::Expr;
use crate::scene::schema::Coercion;
use crate::syntax::Span;

#[derive(Debug, PartialEq)]
enum Fragment {
    Text(String),
    /// With the number of its hole.
    Number(usize),
    Pick(usize, Vec<Vec<Fragment>>),
}

#[derive(Debug, PartialEq)]
pub struct Formula {
    pub holes: Vec<Hole>,
    pieces: Vec<Fragment>,
}

impl Formula {
    /// The formula of some stretches of the text, between two texts that make it a whole entity or
    /// scene. None if they have no gaps.
    pub fn new(scan: &Scan, spans: &[Span], (before, after): (&str, &str)) -> Option<Arc<Self>> {
        spans.iter().find_map(|span| scan.gaps_in(span).next())?;
        let (mut holes, mut pieces) = (Vec::new(), vec![Fragment::Text(before.into())]);
        for span in spans {
            pieces.extend(cut(scan, span, &mut holes));
        }
        pieces.push(Fragment::Text(after.into()));
        Some(Arc::new(Self { holes, pieces }))
    }

    /// Reads it with a finite number for each hole. Samples have shown that its types fit, so only
    /// its checks are left to fail.
    pub fn read<T: DeserializeOwned>(&self, numbers: &[f64]) -> Option<T> {
        let mut text = String::new();
        self.write(&self.pieces, numbers, &mut text);
        deserialize(&text).ok()
    }

    fn write(&self, pieces: &[Fragment], numbers: &[f64], text: &mut String) {
        for piece in pieces {
            match *piece {
                Fragment::Text(ref own) => text.push_str(own),
                Fragment::Number(hole) => drop(write!(text, "{:?}", self.holes[hole].rule.apply(numbers[hole]))),
                Fragment::Pick(hole, ref choices) => {
                    self.write(&choices[(numbers[hole] as usize).min(choices.len() - 1)], numbers, text);
                }
            }
        }
    }
}

fn cut(scan: &Scan, span: &Span, holes: &mut Vec<Hole>) -> Vec<Fragment> {
    let (mut pieces, mut at) = (Vec::new(), span.start);
    for gap in scan.gaps_in(span) {
        pieces.push(Fragment::Text(scan.text[at..gap.span.start].into()));
        let hole = holes.len();
        holes.push(gap.hole.clone());
        let choices: Vec<_> = gap.choices.iter().map(|choice| cut(scan, choice, holes)).collect();
        pieces.push(if choices.is_empty() { Fragment::Number(hole) } else { Fragment::Pick(hole, choices) });
        at = gap.span.end;
    }
    pieces.push(Fragment::Text(scan.text[at..span.end].into()));
    pieces
}

impl Coercion {
    pub fn apply(self, number: f64) -> f64 {
        match self {
            Self::Whole => (number + ROUNDING).floor(),
            Self::Share => number.clamp(0.0, 1.0),
            Self::Amount => number.max(0.0),
            Self::Any | Self::Switch | Self::Height => number,
        }
    }
}

/// A formula whose holes are bound, and some of them depend on the time.
#[derive(Debug, PartialEq)]
pub struct Timed {
    pub formula: Arc<Formula>,
    pub values: Vec<Expr>,
}

impl Timed {
    /// None at a moment when its numbers make no sense.
    pub fn at<T: DeserializeOwned + Check>(&self, time: f64) -> Option<T> {
        let numbers: Vec<f64> = self.values.iter().map(|value| value.at(&[time])).collect();
        let value = numbers.iter().all(|number| number.is_finite()).then(|| self.formula.read::<T>(&numbers))?;
        value.filter(|value| value.mistakes().is_empty())
    }
}
