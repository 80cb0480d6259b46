//! The places in a text whose values are still to be worked out, and the names that it mentions.

use serde::de::DeserializeOwned;

use super::read::{Parsed, read};
use crate::diagnostic::Diagnostic;
use crate::scene::expr::{self, Expr};
use crate::scene::forms::Number;
use crate::scene::schema::{self, Coercion, SymbolKind, Type, TypedNode};
use crate::scene::{Check, Color, MaterialUse, Name};
use crate::syntax::{self, Kind, Node, Span, Step, SyntaxError};

/// An expression where a number belongs.
#[derive(Clone, Debug, PartialEq)]
pub struct Hole {
    pub expr: Expr,
    pub rule: Coercion,
    /// From its entity, or from the top of its file.
    pub path: Vec<Step>,
}

impl Hole {
    /// A value for a var that comes from outside the text.
    pub fn of_var(name: &str, text: &str) -> Result<Self, Diagnostic> {
        let path = SymbolKind::Var.entry(name);
        Ok(Self {
            expr: Expr::parse(text, salt(&path)).map_err(|problem| problem.diagnostic)?,
            rule: Coercion::Any,
            path,
        })
    }

    /// The names in its expression, each once.
    pub fn names(&self) -> Vec<&str> {
        let mut names = Vec::new();
        self.expr.names(&mut |name, _| names.extend((!names.contains(&name.as_str())).then_some(name.as_str())));
        names
    }
}

impl From<Number> for Hole {
    fn from(number: Number) -> Self {
        Self { expr: Expr::Number(number.0), rule: Coercion::Any, path: Vec::new() }
    }
}

pub struct Gap {
    pub span: Span,
    /// For a pick, it gives the number of the choice.
    pub hole: Hole,
    pub choices: Vec<Span>,
}

/// A name or path that refers to something, and its bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct NameRef {
    pub symbol_kind: SymbolKind,
    pub name: Name,
    pub span: Span,
    /// It is one choice of several, or a tile that the map may not use.
    pub is_optional: bool,
}

/// A name or number that would make an angle radians if it were a multiple of π, and the bytes of its expression.
#[derive(Clone, Debug, PartialEq)]
pub struct AngleTerm {
    pub expr: Expr,
    pub span: Span,
}

pub struct Scan<'a> {
    pub text: &'a str,
    pub tree: Node,
    /// In the order of the text. Those in a pick's choices follow it.
    gaps: Vec<Gap>,
    pub mentions: Vec<NameRef>,
    pub angle_terms: Vec<AngleTerm>,
    pub problems: Vec<SyntaxError>,
    /// The choices of each pick, with their type.
    picks: Vec<(Span, Type)>,
    /// Where the last pick or tile key ends.
    optional_until: usize,
    /// Where the last value ends whose insides mean nothing.
    skipped_until: usize,
}

impl<'a> Scan<'a> {
    pub fn new(text: &'a str, holds: Type) -> Self {
        let tree = syntax::parse(text).0;
        let (gaps, mentions, angle_terms, problems, picks) = Default::default();
        let mut scan = Self {
            text,
            tree: Node::missing(0),
            gaps,
            mentions,
            angle_terms,
            problems,
            picks,
            optional_until: 0,
            skipped_until: 0,
        };
        schema::walk(&tree, text, holds, &mut |visit| scan.visit(visit));
        Self { tree, ..scan }
    }

    fn visit(&mut self, visit: &TypedNode) {
        let TypedNode { node, holds, key, path } = *visit;
        if node.span.start < self.skipped_until {
            return;
        }
        match (key, &node.key) {
            (Some(Type::Use(SymbolKind::Var)), Some(key)) => self.mention(SymbolKind::Var, key.clone(), true),
            (Some(Type::Text), _) => self.optional_until = self.optional_until.max(node.span.end),
            _ => {}
        }
        match (node.kind, holds.quoted()) {
            (Kind::Text, Some(Type::Use(symbol_kind))) => self.mention(symbol_kind, node.span.clone(), false),
            (Kind::Text, Some(Type::Number(rule))) => {
                let inside = syntax::inside_quotes(self.text, node.span.clone());
                let expr = self.compile(node, path).unwrap_or_else(|problem| {
                    self.problems.push(problem.shifted(inside.start));
                    Expr::Number(1.0)
                });
                expr.angle_terms(is_angle(path), &mut |term| {
                    self.angle_terms.push(AngleTerm { expr: term.clone(), span: inside.clone() })
                });
                expr.names(&mut |name, at| {
                    let is_input = rule == Coercion::Height && ["x", "y"].contains(&name.as_str());
                    if !is_input {
                        self.mention(SymbolKind::Var, inside.start + at..inside.start + at + name.len(), false);
                    }
                });
                self.gaps.push(Gap {
                    span: node.span.clone(),
                    hole: Hole { expr, rule, path: path.into() },
                    choices: Vec::new(),
                });
            }
            (Kind::Group, _)
                if holds.field("", "pick").is_some()
                    && ["pick", "by"].iter().any(|key| node.field(self.text, key).is_some()) =>
            {
                self.pick(node, holds, path);
            }
            (Kind::List, Some(quoted)) if holds.field("", "pick").is_some() && !node.children.is_empty() => {
                let is_choice = |item: &Node| {
                    let is_color = || syntax::unquote(self.text, item.span.clone()).parse::<Color>().is_ok();
                    item.kind == Kind::Text && (!matches!(quoted, Type::ColorText) || is_color())
                };
                if node.children.iter().all(is_choice) {
                    let error = Diagnostic::error("a list of choices needs `pick`")
                        .help(format!("write `(pick: {})`", &self.text[node.span.clone()]));
                    self.problems.push(SyntaxError::new(node.span.clone(), error));
                    let choices = vec![node.children[0].span.clone()];
                    self.gaps.push(Gap {
                        span: node.span.clone(),
                        hole: Hole { path: path.into(), ..Number(0.0).into() },
                        choices,
                    });
                    self.skipped_until = node.span.end;
                }
            }
            _ => {}
        }
    }

    fn mention(&mut self, symbol_kind: SymbolKind, span: Span, is_optional: bool) {
        let is_optional = is_optional || symbol_kind != SymbolKind::Var && span.start < self.optional_until;
        self.mentions.push(NameRef {
            symbol_kind,
            name: syntax::unquote(self.text, span.clone()).into(),
            span,
            is_optional,
        });
    }

    fn compile(&self, node: &Node, path: &[Step]) -> Result<Expr, Box<SyntaxError>> {
        Expr::parse(&self.text[syntax::inside_quotes(self.text, node.span.clone())], salt(path))
    }

    fn pick(&mut self, node: &Node, holds: Type, path: &[Step]) {
        let text = self.text;
        let mut fail = |span: &Span, message: &str| {
            let help = "write `(pick: [a, b])`, or `(pick: [a, b], by: \"i\")`";
            self.problems.push(SyntaxError::new(span.clone(), Diagnostic::error(message).help(help)));
        };
        let is_stray = |child: &&Node| child.key_text(text).is_some_and(|key| key != "pick" && key != "by");
        if let Some(stray) = node.children.iter().find(is_stray) {
            fail(stray.key.as_ref().unwrap_or(&stray.span), "a pick has only the fields `pick` and `by`");
        }
        let list = node.field(text, "pick").unwrap_or(node);
        let is_list = list.kind != Kind::Map && list.children.first().is_some_and(|first| first.key.is_none());
        if !is_list {
            fail(&list.span, "a pick needs a list of one or more choices");
        }
        let by = node.field(text, "by");
        if let Some(by) = by.filter(|by| !matches!(by.kind, Kind::Text | Kind::Number)) {
            fail(&by.span, "expected a number, or an expression in quotes");
        }
        let choices: Vec<Span> = list.children.iter().filter(|_| is_list).map(|choice| choice.span.clone()).collect();
        let count = Expr::Number(choices.len().max(1) as f64);
        let by = match by {
            // What is wrong with it is reported when the walk comes to it.
            Some(by) => self.compile(by, path).unwrap_or(Expr::Number(0.0)),
            None => Expr::Call(expr::Op::Random(salt(path)), [Expr::Number(0.0), count.clone()].into()),
        };
        let expr = Expr::call("%", [Expr::call("floor", [Expr::call("+", [by, Expr::Number(ROUNDING)])]), count]);
        self.picks.extend(choices.iter().skip(1).map(|choice| (choice.clone(), holds)));
        self.optional_until = self.optional_until.max(node.span.end);
        self.gaps.push(Gap {
            span: node.span.clone(),
            hole: Hole { expr, rule: Coercion::Whole, path: path.into() },
            choices,
        });
    }

    /// The gaps in a stretch of the text, without those that lie within another.
    pub fn gaps_in(&self, span: &Span) -> impl Iterator<Item = &Gap> {
        let (mut next, end) = (span.start, span.end);
        let from = self.gaps.partition_point(|gap| gap.span.start < span.start);
        self.gaps[from..].iter().take_while(move |gap| gap.span.start < end).filter(move |gap| {
            let is_outer = gap.span.start >= next;
            next = next.max(gap.span.end);
            is_outer
        })
    }

    /// A stretch of the text with a harmless value in each gap, and every other byte where it was.
    fn sample(&self, span: &Span) -> String {
        let mut sample = String::with_capacity(span.len());
        for gap in self.gaps_in(span) {
            sample += &self.text[span.start + sample.len()..gap.span.start];
            match gap.choices.first() {
                Some(first) => sample += &(" ".repeat(first.start - gap.span.start) + &self.sample(first)),
                None if self.text[gap.span.clone()].ends_with(')') => sample += "\"red\"",
                None if gap.hole.rule == Coercion::Whole || gap.span.len() < 3 => sample += "1",
                // These differ, lest a camera seem to look at its own position.
                None => sample += &format!(".{}", 10 + gap.span.start % 89),
            }
            sample += &" ".repeat(gap.span.end - span.start - sample.len());
        }
        let rest = &self.text[span.start + sample.len()..span.end];
        sample + rest
    }

    pub fn read_part<T: DeserializeOwned + Check>(&self, span: &Span) -> Parsed<T> {
        let (value, problems) = read(&self.sample(span));
        (value, problems.into_iter().map(|problem| problem.shifted(span.start)).collect())
    }

    /// Reads the whole text, with sample values in its gaps.
    pub fn read<T: DeserializeOwned + Check>(&mut self) -> Parsed<T> {
        let mut problems = std::mem::take(&mut self.problems);
        let (value, more) = self.read_part(&(0..self.text.len()));
        problems.extend(more);
        for (choice, holds) in &self.picks {
            problems.extend(match holds.quoted() {
                Some(Type::ColorText) => self.read_part::<Color>(choice).1,
                Some(Type::Use(SymbolKind::Material)) => self.read_part::<MaterialUse>(choice).1,
                _ => self.read_part::<Name>(choice).1,
            });
        }
        (value, problems)
    }

    /// The expression that a value is, be it quoted or a plain `number`.
    pub fn hole(&self, node: &Node, number: f64, path: Vec<Step>) -> Hole {
        let plain = || Hole { path, ..Number(number).into() };
        self.gaps_in(&node.span).next().map_or_else(plain, |gap| gap.hole.clone())
    }
}

fn is_angle(path: &[Step]) -> bool {
    let has = |keys: &[&str]| path.iter().any(|step| matches!(step, Step::Key(key) if keys.contains(&key.as_str())));
    has(&["orientation", "spin", "angle", "fov"]) && !has(&["axis", "vars", "with"])
}

/// `0.3 * 10` is a hair under 3, and must not be rounded down to 2.
pub const ROUNDING: f64 = 1e-9;

/// Stands for a field and component, however the component is spelled.
fn salt(path: &[Step]) -> u64 {
    let is_name =
        |index: usize| index > 0 && matches!(&path[index - 1], Step::Key(key) if key == "vars" || key == "with");
    path.iter().enumerate().fold(0, |salt, (index, step)| match (schema::component(step), step) {
        (component, Step::Key(key)) if component.is_none() || is_name(index) => expr::mix_text(salt, key),
        (component, _) => expr::mix(salt, component.unwrap_or_default() as u64),
    })
}
