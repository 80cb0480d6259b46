//! Expressions: compiled once, bound to their names for each copy, and only then, if they use `t`, run each frame.

use std::sync::{Arc, LazyLock};

use fastnoise_lite::FastNoiseLite;
use smallvec::SmallVec;

use super::Name;
use crate::diagnostic::{Diagnostic, suggest};
use crate::syntax::{Span, SyntaxError};

/// Together these bound how deeply an expression is followed.
const MAX_LENGTH: usize = 1000;
const MAX_BRACKETS: usize = 64;

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(f64),
    /// With its offset in the expression's text.
    Name(Name, u16),
    /// What a bound expression is still a function of: [`Self::TIME`], or a terrain's `x` or `y`.
    Input(usize),
    Call(Op, Arc<[Expr]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// An index into [`FUNCTIONS`].
    Function(u8),
    /// With what sets this call apart from the entity's others.
    Random(u64),
    /// The argument that the first one counts to.
    Pick,
}

pub struct Function {
    /// Its name and arguments, as they are typed.
    pub usage: &'static str,
    pub doc: &'static str,
    apply: fn(&[f64]) -> f64,
}

macro_rules! functions {
    ($($usage:literal, $doc:literal, $apply:expr;)*) => { &[$(Function { usage: $usage, doc: $doc, apply: $apply }),*] };
}

static NOISE: LazyLock<FastNoiseLite> = LazyLock::new(|| {
    let mut noise = FastNoiseLite::new();
    noise.set_frequency(Some(1.0));
    noise
});

/// Operators, which have no doc, and then functions.
pub const FUNCTIONS: &[Function] = functions! {
    "+", "", |a| a[0] + a[1];
    "-", "", |a| a[0] - a[1];
    "*", "", |a| a[0] * a[1];
    "/", "", |a| a[0] / a[1];
    "%", "", |a| a[0].rem_euclid(a[1]);
    "^", "", |a| a[0].powf(a[1]);
    "<", "", |a| f64::from(a[0] < a[1]);
    "<=", "", |a| f64::from(a[0] <= a[1]);
    ">", "", |a| f64::from(a[0] > a[1]);
    ">=", "", |a| f64::from(a[0] >= a[1]);
    "==", "", |a| f64::from(a[0] == a[1]);
    "!=", "", |a| f64::from(a[0] != a[1]);
    "&&", "", |a| f64::from(a[0] != 0.0 && a[1] != 0.0);
    "||", "", |a| f64::from(a[0] != 0.0 || a[1] != 0.0);
    "if(c, a, b)", "`a` unless `c` is 0, and then `b`.", |a| if a[0] != 0.0 { a[1] } else { a[2] };
    "floor(x)", "Rounds down.", |a| a[0].floor();
    "ceil(x)", "Rounds up.", |a| a[0].ceil();
    "round(x)", "Rounds to the nearest whole number.", |a| a[0].round();
    "abs(x)", "Drops the sign.", |a| a[0].abs();
    "min(a, b, …)", "The smallest.", |a| a.iter().copied().fold(f64::INFINITY, f64::min);
    "max(a, b, …)", "The largest.", |a| a.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    "clamp(x, low, high)", "Keeps `x` between the two.", |a| if a[0] < a[1] { a[1] } else if a[0] > a[2] { a[2] } else { a[0] };
    "mix(a, b, share)", "`a` at a share of 0, and `b` at 1.", |a| a[0] + (a[1] - a[0]) * a[2];
    "sqrt(x)", "The square root.", |a| a[0].sqrt();
    "exp(x)", "e to the power of `x`.", |a| a[0].exp();
    "sin(degrees)", "The sine.", |a| (a[0] % 360.0).to_radians().sin();
    "cos(degrees)", "The cosine.", |a| (a[0] % 360.0).to_radians().cos();
    "tan(degrees)", "The tangent.", |a| (a[0] % 360.0).to_radians().tan();
    "asin(x)", "The angle with this sine, in degrees.", |a| a[0].asin().to_degrees();
    "acos(x)", "The angle with this cosine, in degrees.", |a| a[0].acos().to_degrees();
    "atan(x)", "The angle with this tangent, in degrees.", |a| a[0].atan().to_degrees();
    "atan2(y, x)", "The angle from +X to the point, in degrees.", |a| a[0].atan2(a[1]).to_degrees();
    "noise(x, y)", "Smooth hills from -1 to 1, about one unit across.", |a| NOISE.get_noise_2d(a[0] as f32, a[1] as f32).into();
    "random(low, high)", "A number between the two, fixed by the entity's path and the place of the call.", |_| f64::NAN;
};

impl Function {
    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or_default()
    }

    pub fn all() -> impl Iterator<Item = &'static Self> {
        FUNCTIONS.iter().filter(|function| !function.doc.is_empty())
    }

    fn takes(&self, count: usize) -> bool {
        let listed = self.usage.split(',').count();
        if self.usage.contains('…') { count >= listed - 1 } else { count == listed }
    }
}

/// Mixes two numbers into one. Scenes depend on every bit of it, so it never changes.
pub fn mix(a: u64, b: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&b.to_le_bytes(), a)
}

pub fn mix_text(a: u64, text: &str) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(text.as_bytes(), a)
}

/// A hash as a number from 0 up to 1.
pub fn share(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1u64 << 53) as f64
}

/// A call as it was typed. The grammar knows nothing of which functions there are.
enum Raw<'a> {
    Number(f64),
    Name(&'a str, usize),
    Call(&'a str, usize, Vec<Raw<'a>>),
}

fn binary<'a>(a: Raw<'a>, operator: &'a str, b: Raw<'a>) -> Raw<'a> {
    Raw::Call(operator, 0, vec![a, b])
}

peg::parser! {
    grammar grammar() for str {
        rule _ = [' ' | '\t']*
        rule digits() = ['0'..='9']+
        rule word() -> &'input str = $([c if c.is_alphabetic() || c == '_'] [c if c.is_alphanumeric() || c == '_']*)
        rule number() -> f64
            = text:$((digits() ("." digits()?)? / "." digits()) (['e' | 'E'] ['+' | '-']? digits())?) {? text.parse().or(Err("")) }
        rule arguments() -> Vec<Raw<'input>> = _ "(" _ all:(whole() ** ",") ")" { all }

        pub rule whole() -> Raw<'input> = _ all:precedence! {
            a:(@) _ op:$("||") _ b:@ { binary(a, op, b) }
            --
            a:(@) _ op:$("&&") _ b:@ { binary(a, op, b) }
            --
            a:(@) _ op:$("<=" / ">=" / "==" / "!=" / "<" / ">") _ b:@ { binary(a, op, b) }
            --
            a:(@) _ op:$(['+' | '-']) _ b:@ { binary(a, op, b) }
            --
            a:(@) _ op:$(['*' | '/' | '%']) _ b:@ { binary(a, op, b) }
            --
            "-" _ a:(@) { binary(Raw::Number(0.0), "-", a) }
            "+" _ a:(@) { a }
            "!" _ a:(@) { binary(a, "==", Raw::Number(0.0)) }
            a:@ _ op:$("^") _ b:(@) { binary(a, op, b) }
            --
            number:number() { Raw::Number(number) }
            at:position!() name:word() given:arguments()? { given.map_or(Raw::Name(name, at), |given| Raw::Call(name, at, given)) }
            "(" inner:whole() ")" { inner }
        } _ { all }
    }
}

impl Expr {
    pub const TIME: Self = Self::Input(0);

    /// Compiles the text between the quotes. `salt` stands for the field and component that it is in.
    pub fn parse(text: &str, salt: u64) -> Result<Self, Box<SyntaxError>> {
        let open = text.bytes().scan(0usize, |open, byte| {
            *open = (*open + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
            Some(*open)
        });
        if text.len() > MAX_LENGTH || open.max() > Some(MAX_BRACKETS) {
            let help = format!(
                "the limits are {MAX_LENGTH} characters and {MAX_BRACKETS} brackets deep; name its parts in `vars`"
            );
            return Err(problem(0..text.len(), "this expression is too large", Some(help)));
        }
        let raw = grammar::whole(text).map_err(|error| explain(text, error.location.offset))?;
        Self::of(raw, &mut (salt, 0))
    }

    fn of(raw: Raw, (salt, randoms): &mut (u64, u64)) -> Result<Self, Box<SyntaxError>> {
        let (name, at, given) = match raw {
            Raw::Number(number) => return Ok(Self::Number(number)),
            Raw::Name(name, at) => return Ok(Self::Name(name.into(), at as u16)),
            Raw::Call(name, at, given) => (name, at, given),
        };
        let Some(function) = FUNCTIONS.iter().find(|function| function.name() == name) else {
            let ours = [("pow", "write `a ^ b`"), ("mod", "write `a % b`"), ("lerp", "did you mean `mix`?")];
            let help = ours.iter().find(|(theirs, _)| *theirs == name).map(|(_, help)| (*help).to_owned());
            let help = help.or_else(|| suggest(name, Function::all().map(Function::name)));
            return Err(problem(at..at + name.len(), &format!("there is no function `{name}`"), help));
        };
        if !function.doc.is_empty() && !function.takes(given.len()) {
            let message = format!("`{name}` is given {}", crate::diagnostic::counted(given.len(), "number"));
            return Err(problem(at..at + name.len(), &message, Some(format!("write `{}`", function.usage))));
        }
        let mut state = (*salt, *randoms + u64::from(name == "random"));
        let op = if name == "random" { Op::Random(mix(*salt, *randoms)) } else { Op::named(name) };
        let given = given.into_iter().map(|raw| Self::of(raw, &mut state)).collect::<Result<_, _>>();
        *randoms = state.1;
        Ok(Self::Call(op, given?))
    }

    pub fn call<const N: usize>(name: &str, given: [Self; N]) -> Self {
        Self::Call(Op::named(name), given.into())
    }

    /// Each name in it, with its offset.
    pub fn names<'a>(&'a self, visit: &mut impl FnMut(&'a Name, usize)) {
        match self {
            Self::Name(name, at) => visit(name, (*at).into()),
            Self::Call(_, given) => given.iter().for_each(|inner| inner.names(visit)),
            Self::Number(_) | Self::Input(_) => {}
        }
    }

    /// Each name, and each number close to π or 2π, that an angle grows with. `is_angle` says whether the
    /// whole is an angle; the argument of a sine, cosine or tangent always is.
    pub fn angle_terms<'a>(&'a self, is_angle: bool, visit: &mut impl FnMut(&'a Self)) {
        use std::f64::consts::{PI, TAU};
        let is_near = |part: &Self, values: &[f64]| {
            part.number().is_some_and(|own| values.iter().any(|value| (own - value).abs() < 0.004))
        };
        let mut pending = vec![(self, is_angle)];
        while let Some((part, is_angle)) = pending.pop() {
            let Self::Call(op, given) = part else {
                if is_angle && (matches!(part, Self::Name(..)) || is_near(part, &[PI, TAU])) {
                    visit(part);
                }
                continue;
            };
            // One who writes any of these has converted to degrees.
            let is_angle = is_angle && !part.any(&mut { usize::MAX }, &|part| is_near(part, &[180.0, 360.0, 57.296]));
            let name = match *op {
                Op::Function(index) => FUNCTIONS[usize::from(index)].name(),
                Op::Random(_) => "random",
                Op::Pick => "pick",
            };
            for (index, inner) in given.iter().enumerate().rev() {
                let is_angle = match name {
                    "sin" | "cos" | "tan" => true,
                    "+" | "-" | "*" | "random" => is_angle,
                    "/" => is_angle && index == 0,
                    _ => false,
                };
                pending.push((inner, is_angle));
            }
        }
    }

    /// Puts in what its names stand for, and works out all that can be. `seed` stands for the entity's path.
    pub fn bind<E>(&self, seed: u64, meaning: &impl Fn(&Name) -> Result<Self, E>) -> Result<Self, E> {
        let (op, given) = match self {
            Self::Name(name, _) => return meaning(name),
            Self::Call(op, given) => (*op, given),
            _ => return Ok(self.clone()),
        };
        let mut bound: SmallVec<[Self; 3]> = SmallVec::new();
        for inner in given.iter() {
            bound.push(inner.bind(seed, meaning)?);
        }
        let op = match op {
            Op::Random(salt) => {
                bound.push(Self::Number(share(mix(seed, salt))));
                static MIX: LazyLock<Op> = LazyLock::new(|| Op::named("mix"));
                *MIX
            }
            op => op,
        };
        let numbers: SmallVec<[f64; 4]> = bound.iter().map_while(Self::number).collect();
        Ok(if numbers.len() == bound.len() {
            Self::Number(op.apply(&numbers))
        } else {
            Self::Call(op, bound.into_vec().into())
        })
    }

    pub fn number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    /// The value of a bound expression.
    pub fn at(&self, inputs: &[f64]) -> f64 {
        match self {
            Self::Number(number) => *number,
            Self::Input(which) => inputs.get(*which).copied().unwrap_or_default(),
            Self::Call(op, given) => {
                op.apply(&given.iter().map(|inner| inner.at(inputs)).collect::<SmallVec<[f64; 4]>>())
            }
            Self::Name(..) => f64::NAN,
        }
    }

    /// Whether any part of it, counting no more than `budget` of them, passes `test` or lies beyond that count.
    pub fn any(&self, budget: &mut usize, test: &impl Fn(&Self) -> bool) -> bool {
        let Some(left) = budget.checked_sub(1) else { return true };
        *budget = left;
        test(self) || matches!(self, Self::Call(_, given) if given.iter().any(|inner| inner.any(budget, test)))
    }
}

impl Op {
    fn named(name: &str) -> Self {
        Self::Function(FUNCTIONS.iter().position(|function| function.name() == name).unwrap_or_default() as u8)
    }

    fn apply(self, given: &[f64]) -> f64 {
        match self {
            Self::Function(index) => (FUNCTIONS[usize::from(index)].apply)(given),
            Self::Pick => given.get(1 + given[0] as usize).copied().unwrap_or(f64::NAN),
            Self::Random(_) => f64::NAN,
        }
    }
}

fn problem(span: Span, message: &str, help: Option<String>) -> Box<SyntaxError> {
    SyntaxError::new(span, Diagnostic::error(message).maybe_help(help)).into()
}

/// Says why the grammar stopped at `at`.
fn explain(text: &str, at: usize) -> Box<SyntaxError> {
    let (before, rest) = (text[..at].trim_end(), &text[at..]);
    let follows_value = before.ends_with(|c: char| c.is_alphanumeric() || ")._".contains(c));
    let mut open = Vec::new();
    for (index, byte) in before.bytes().enumerate() {
        match byte {
            b'(' => open.push(index),
            b')' => drop(open.pop()),
            _ => {}
        }
    }
    let (message, help) = match (rest.chars().next(), open.last()) {
        (None, Some(&bracket)) if follows_value => {
            return problem(bracket..bracket + 1, "this `(` is never closed", Some("add the missing `)`".into()));
        }
        (None, _) if before.is_empty() => ("this expression is empty".to_owned(), "write a number"),
        (None, _) => ("the expression ends too soon".to_owned(), "a number or name is missing at its end"),
        (Some('*'), _) if before.ends_with('*') => ("`**` is not an operator".to_owned(), "a power is `a ^ b`"),
        (Some('='), _) => ("`=` is not an operator".to_owned(), "compare with `==`"),
        _ if rest.starts_with("and ") || rest.starts_with("or ") => {
            ("logic is written with signs".to_owned(), "`&&` is and, and `||` is or")
        }
        (Some('?'), _) => ("`?` is not an operator".to_owned(), "write `if(c, a, b)`"),
        (Some('#'), _) => ("an expression gives a number, not a colour".to_owned(), "name a colour in `materials`"),
        (Some(','), None) => (
            "an expression is one number".to_owned(),
            "decimals take a point, and each part of a vector its own quotes",
        ),
        (Some('$' | '{'), _) => ("a var is written by its name alone".to_owned(), "write `\"gap * 2\"`"),
        (Some(c), _) if follows_value && (c.is_alphanumeric() || c == '(') => {
            ("an operator is missing here".to_owned(), "to multiply, write `*`; numbers take no units")
        }
        (Some(c), _) => {
            (format!("unexpected `{c}` in an expression"), "it takes numbers, names, functions and `+ - * / ^ %`")
        }
    };
    problem(at..at + rest.chars().next().map_or(0, char::len_utf8), &message, Some(help.to_owned()))
}
