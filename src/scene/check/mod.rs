//! What values must satisfy beyond their types, whether they come from text or from code.

mod entity;
mod settings;

use std::ops::RangeInclusive;

use glam::Vec3;
use smallvec::SmallVec;

use super::*;
use crate::diagnostic::Diagnostic;
use crate::syntax::Step;

/// Squares and products of numbers up to this stay finite.
pub const LARGEST: f32 = 1e12;

/// A problem with the value at the end of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct ValidationError {
    pub path: Vec<Step>,
    pub diagnostic: Diagnostic,
}

impl ValidationError {
    /// For a value from code, which has no text to point at: the message names the field instead.
    pub fn into_placeless(self) -> Diagnostic {
        let step = |step: &Step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        };
        let field: String = self.path.iter().map(step).collect();
        let message = format!("`{}`: {}", field.trim_start_matches('.'), self.diagnostic.message);
        Diagnostic { message: message.trim_start_matches("``: ").to_owned(), ..self.diagnostic }
    }
}

pub trait Check {
    fn check<'a>(&'a self, checker: &mut Checker<'a>);

    fn mistakes(&self) -> Vec<ValidationError> {
        let mut checker = Checker::default();
        self.check(&mut checker);
        checker.mistakes
    }
}

/// A [`Step`] that costs nothing until there is a mistake.
#[derive(Clone, Copy)]
enum At<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Default)]
pub struct Checker<'a> {
    path: SmallVec<[At<'a>; 8]>,
    mistakes: Vec<ValidationError>,
}

impl<'a> Checker<'a> {
    fn within(&mut self, at: At<'a>, check: impl FnOnce(&mut Self)) {
        self.path.push(at);
        check(self);
        self.path.pop();
    }

    pub fn field(&mut self, key: &'a str, value: &'a impl Check) {
        self.within(At::Key(key), |checker| value.check(checker));
    }

    #[cold]
    fn fail(&mut self, message: impl Into<String>, help: Option<String>) {
        let step = |at: &At| match *at {
            At::Key(key) => key.into(),
            At::Index(index) => Step::Index(index),
        };
        let path = self.path.iter().map(step).collect();
        self.mistakes.push(ValidationError { path, diagnostic: Diagnostic::error(message).maybe_help(help) });
    }

    fn require(&mut self, key: &'a str, holds: bool, message: &str) {
        if !holds {
            self.within(At::Key(key), |checker| checker.fail(message, None));
        }
    }

    fn between(&mut self, key: &'a str, value: f32, range: RangeInclusive<f32>) {
        if !range.contains(&value) {
            self.require(key, false, &format!("`{key}` must be from {} to {}", range.start(), range.end()));
        }
    }

    fn at_least_zero(&mut self, key: &'a str, value: &'a f32) {
        self.field(key, value);
        if *value < 0.0 {
            self.require(key, false, &format!("`{key}` cannot be negative"));
        }
    }

    fn positive(&mut self, key: &'a str, value: Option<&'a f32>) {
        let Some(value) = value else { return };
        self.field(key, value);
        if *value <= 0.0 {
            self.require(key, false, &format!("`{key}` must be more than 0"));
        }
    }

    fn direction(&mut self, key: &'a str, vector: &'a Vec3) {
        self.field(key, vector);
        if vector.length_squared() < f32::MIN_POSITIVE {
            self.require(key, false, &format!("`{key}` has no length, so it points nowhere"));
        }
    }
}

impl<T: Check> Check for Option<T> {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if let Some(value) = self {
            value.check(checker);
        }
    }
}

impl<T: Check> Check for Table<T> {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        for (name, value) in self {
            checker.field(name, value);
        }
    }
}

fn each<'a, T>(checker: &mut Checker<'a>, items: &'a [T], check: impl Fn(&'a T, &mut Checker<'a>)) {
    for (index, item) in items.iter().enumerate() {
        checker.within(At::Index(index), |checker| check(item, checker));
    }
}

fn check_size(number: f32, checker: &mut Checker) {
    if number.is_nan() {
        checker.fail("this is not a number", None);
    } else if number.abs() > LARGEST {
        checker.fail("this number is too large", Some(format!("the limit is {LARGEST:e}")));
    }
}

impl Check for f32 {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        check_size(*self, checker);
    }
}

impl Check for Vec3 {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if !self.abs().cmple(Vec3::splat(LARGEST)).all() {
            each(checker, self.as_ref(), f32::check);
        }
    }
}

impl Check for glam::DVec3 {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if !self.as_vec3().abs().cmple(Vec3::splat(LARGEST)).all() {
            each(checker, self.as_ref(), |number, checker| check_size(*number as f32, checker));
        }
    }
}

impl Check for Color {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if !self.0.iter().all(|part| (0.0..=1.0).contains(part)) {
            checker.fail("the parts of a colour run from 0 to 1", meant_color(self.0));
        }
    }
}

/// What a colour whose parts are out of range may have been meant as.
fn meant_color([red, green, blue, alpha]: [f32; 4]) -> Option<String> {
    /// No part of a colour that is given from 0 to 255 would stay under this, nor that of a bright glow go over it.
    const DARKEST_BYTE: f32 = 16.0;
    let rgb = Vec3::new(red, green, blue);
    let peak = rgb.max_element();
    if rgb.min_element() < 0.0 || peak <= 1.0 || !rgb.is_finite() {
        return None;
    }
    if !(DARKEST_BYTE..=255.0).contains(&peak) || rgb.round() != rgb {
        return Some(format!(
            "the brightest colour of this hue is `({})`",
            crate::diagnostic::rounded(rgb / peak).join(", ")
        ));
    }
    let [red, green, blue] = rgb.as_u8vec3().to_array();
    // CSS gives an alpha from 0 to 1 beside such parts.
    let alpha = if alpha > 1.0 { alpha } else { (alpha * 255.0).round() } as u8;
    let alpha = if alpha == u8::MAX { String::new() } else { format!("{alpha:02x}") };
    Some(format!("write `\"#{red:02x}{green:02x}{blue:02x}{alpha}\"`"))
}

impl Check for Name {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if self.is_empty() {
            checker.fail("this cannot be empty", None);
        } else if self.contains(['\n', '\t', '\r', '\0']) {
            let meant = self.replace('\n', "/n").replace('\t', "/t").replace('\r', "/r").replace('\0', "/0");
            let help = format!("use `/` in paths: \"{meant}\"");
            checker.fail("a backslash in quotes starts an escape", Some(help));
        }
    }
}
