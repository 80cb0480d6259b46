//! Changing a number, or the constant in an expression.

use crate::syntax::{Kind, Node, Span, Style, TextEdit, inside_quotes};

#[derive(Clone, Copy)]
pub enum NumberEdit {
    Add(f64),
    Times(f64),
    /// It cannot be made to an expression.
    Set(f64),
}

impl NumberEdit {
    pub fn applied(self, old: f64) -> f64 {
        match self {
            Self::Add(more) => old + more,
            Self::Times(1.0) => old,
            // A product has more digits than anyone chose.
            Self::Times(factor) => format!("{:.3e}", old * factor).parse().unwrap_or(old),
            Self::Set(new) => new,
        }
    }
}

pub fn number(text: &str) -> Option<f64> {
    let is_digits = text.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit() || c == '.');
    crate::syntax::number(text).filter(|_| is_digits)
}

/// The splices that make a change to a number or an expression. None if it cannot be made.
pub fn change(text: &str, value: &Node, change: NumberEdit, style: Style) -> Option<Vec<TextEdit>> {
    let span = if value.kind == Kind::Text { inside_quotes(text, value.span.clone()) } else { value.span.clone() };
    let own = &text[span.clone()];
    let splices = match (number(own.trim()), change) {
        (Some(old), _) if style.number(change.applied(old)) == style.number(old) => Vec::new(),
        (Some(old), _) => vec![TextEdit::new(0..own.len(), style.number(change.applied(old)))],
        (None, NumberEdit::Add(0.0) | NumberEdit::Times(1.0)) => Vec::new(),
        (None, NumberEdit::Add(more)) => add(own, more),
        (None, NumberEdit::Times(factor)) => multiply(own, factor),
        (None, NumberEdit::Set(_)) => return None,
    };
    Some(splices.into_iter().map(|splice| splice.shifted(span.start)).collect())
}

const PLAIN: Style = Style { space: " ", has_points: false };

/// The operators between two values that are in no brackets, with their offsets.
fn outer_operators(expression: &str) -> Vec<(usize, char)> {
    let (mut depth, mut found) = (0, Vec::new());
    for (at, c) in expression.char_indices() {
        depth += i32::from(c == '(') - i32::from(c == ')');
        let before = expression[..at].trim_end();
        let word = &before[before.trim_end_matches(|c: char| c.is_alphanumeric() || "._".contains(c)).len()..];
        let is_exponent = word.ends_with(['e', 'E']) && number(&word[..word.len() - 1]).is_some();
        let follows_value = !word.is_empty() && !is_exponent || before.ends_with(')');
        found.extend((depth == 0 && follows_value && "+-*/%^<>=!&|".contains(c)).then_some((at, c)));
    }
    found
}

/// A stretch of an expression without the spaces around it, if it is a number.
fn constant(expression: &str, span: Span) -> Option<(Span, f64)> {
    let own = &expression[span.clone()];
    let start = span.start + own.len() - own.trim_start().len();
    Some((start..start + own.trim().len(), number(own.trim())?))
}

fn add(expression: &str, more: f64) -> Vec<TextEdit> {
    let operators = outer_operators(expression);
    let is_sum = !operators.iter().any(|(_, operator)| "<>=!&|".contains(*operator));
    let space = if operators.is_empty() || expression.trim().contains(' ') { " " } else { "" };
    let term = |value: f64| match PLAIN.number(value.abs()).as_str() {
        "0" => String::new(),
        size => format!("{space}{}{space}{size}", if value < 0.0 { '-' } else { '+' }),
    };
    let is_sign = |operator: &&(usize, char)| is_sum && "+-".contains(operator.1);
    let end = expression.trim_end().len();
    if let Some(&(at, sign)) = operators.last().filter(is_sign)
        && let Some((_, old)) = constant(expression, at + 1..end)
    {
        return vec![TextEdit::new(
            expression[..at].trim_end().len()..end,
            term(if sign == '-' { more - old } else { more + old }),
        )];
    }
    match operators.first().filter(is_sign).and_then(|(at, _)| constant(expression, 0..*at)) {
        Some((span, old)) => vec![TextEdit::new(span, PLAIN.number(old + more))],
        None => append(expression, !is_sum, &term(more)),
    }
}

fn multiply(expression: &str, factor: f64) -> Vec<TextEdit> {
    let operators = outer_operators(expression);
    let is_product = operators.iter().all(|(_, operator)| "*/^".contains(*operator));
    let is_times = |operator: &&(usize, char)| is_product && operator.1 == '*';
    let last = operators.last().filter(is_times).and_then(|(at, _)| constant(expression, at + 1..expression.len()));
    match last.or_else(|| constant(expression, 0..operators.first().filter(is_times)?.0)) {
        Some((span, old)) => vec![TextEdit::new(span, PLAIN.number(NumberEdit::Times(factor).applied(old)))],
        None => append(expression, !is_product, &format!(" * {}", PLAIN.number(factor))),
    }
}

fn append(expression: &str, needs_brackets: bool, tail: &str) -> Vec<TextEdit> {
    let end = expression.trim_end().len();
    match needs_brackets {
        true => vec![TextEdit::new(0..0, "("), TextEdit::new(end..end, format!("){tail}"))],
        false => vec![TextEdit::new(end..end, tail)],
    }
}
