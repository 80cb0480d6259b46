//! What the names in an expression stand for, at one place in a scene.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use super::{Project, SymbolTable};
use crate::diagnostic::Diagnostic;
use crate::scene::check::LARGEST;
use crate::scene::expr::{Expr, mix, mix_text};
use crate::scene::schema::Coercion;
use crate::scene::{Check, Formula, Hole, ModelSource, Name, SettingExpr, Settings, Timed};
use crate::syntax::Step;

/// What a copy of a repeat can use, in the order of [`Context::indices`].
pub const INDICES: [&str; 5] = ["i", "n", "ix", "iy", "iz"];

pub const CONSTANTS: [(&str, f64); 3] = [("pi", std::f64::consts::PI), ("true", 1.0), ("false", 0.0)];

/// Vars that use `t` are copied into each other, and could double at every step.
const MAX_PARTS: usize = 2000;

/// What sets one entity's expressions apart from another's.
#[derive(Clone, Copy, Default)]
pub struct InstanceContext {
    /// Stands for its path.
    pub seed: u64,
    /// Of the nearest repeat.
    pub indices: Option<[u32; 5]>,
}

/// What is wrong with the value at a path. With no diagnostic, the cause is reported elsewhere.
pub struct BindError(pub Vec<Step>, pub Option<Box<Diagnostic>>);

impl BindError {
    pub fn new(path: Vec<Step>, cause: impl Into<Option<Diagnostic>>) -> Self {
        Self(path, cause.into().map(Box::new))
    }
}

pub struct Scope<'p> {
    pub symbols: &'p SymbolTable<'p>,
    /// By `with`. The last of a name wins.
    pub set: SmallVec<[(&'p str, Expr); 2]>,
    known: RefCell<HashMap<&'p str, Expr>>,
    /// The models, textures and materials as they are here, unless they are the scene's own, and a key for them.
    pub definitions: OnceCell<(u64, Option<Arc<Settings>>)>,
}

impl<'p> Scope<'p> {
    pub fn new(symbols: &'p SymbolTable<'p>, set: SmallVec<[(&'p str, Expr); 2]>) -> Self {
        Self { symbols, set, known: RefCell::default(), definitions: OnceCell::new() }
    }

    fn var(&self, name: &str) -> Result<Option<Expr>, Option<Diagnostic>> {
        if let Some((_, value)) = self.set.iter().rfind(|(own, _)| *own == name) {
            return Ok(Some(value.clone()));
        }
        if let Some(value) = self.known.borrow().get(name) {
            return Ok(Some(value.clone()));
        }
        let Some((&name, written)) = self.symbols.vars.get_key_value(name) else { return Ok(None) };
        let meaning =
            |inner: &Name| self.meaning(inner, None).map_err(|cause| cause.filter(|_| !INDICES.contains(&&**inner)));
        let value = small(written.expr.bind(0, &meaning)?)?;
        self.known.borrow_mut().insert(name, value.clone());
        Ok(Some(value))
    }

    fn meaning(&self, name: &str, indices: Option<[u32; 5]>) -> Result<Expr, Option<Diagnostic>> {
        let index = INDICES.iter().position(|own| *own == name);
        let of_copy = index.zip(indices).map(|(index, indices)| Expr::Number(indices[index].into()));
        match (of_copy, self.var(name)?) {
            (Some(own), Some(var)) if own != var => {
                let error =
                    Diagnostic::error(format!("`{name}` is both a var and the repeat's own, and the two differ"));
                Err(Some(error.help("rename the var")))
            }
            (Some(value), _) | (None, Some(value)) => Ok(value),
            _ if name == "t" => Ok(Expr::TIME),
            _ if index.is_some() => {
                let help = "add `repeat` to this entity, or to one that it is written in";
                Err(Some(Diagnostic::error(format!("`{name}` has a value only under a `repeat`")).help(help)))
            }
            _ => CONSTANTS.iter().find(|(own, _)| *own == name).map(|(_, value)| Expr::Number(*value)).ok_or(None),
        }
    }

    /// A hole's number, or if it uses `t`, what is left of its expression.
    pub fn bind(&self, hole: &Hole, context: InstanceContext) -> Result<Expr, BindError> {
        let meaning = |name: &Name| match (hole.rule, name.as_str()) {
            (Coercion::Height, "x") => Ok(Expr::Input(1)),
            (Coercion::Height, "y") => Ok(Expr::Input(2)),
            _ => self.meaning(name, context.indices),
        };
        let fail = |cause: Option<Diagnostic>| BindError::new(hole.path.clone(), cause);
        let value = hole.expr.bind(context.seed, &meaning).and_then(small).map_err(fail)?;
        let number = value.at(&[]);
        if number.abs() <= LARGEST.into() || hole.rule == Coercion::Height {
            return Ok(value);
        }
        let message = match number.is_finite() {
            true => "this comes to a number that is too large",
            false => "this has no value: it divides by zero, or takes a root or angle that does not exist",
        };
        Err(fail(Some(Diagnostic::error(message).maybe_help(self.values_in(hole, context)))))
    }

    /// "here `i` is 3 and `gap` is 0".
    fn values_in(&self, hole: &Hole, context: InstanceContext) -> Option<String> {
        let value =
            |name: &str| Some(format!("`{name}` is {}", self.meaning(name, context.indices).ok()?.at(&[]) as f32));
        let values: Vec<String> = hole.names().into_iter().filter_map(value).take(6).collect();
        (!values.is_empty()).then(|| format!("here {}", values.join(" and ")))
    }

    /// Binds each hole of a formula. Those that `may_move` refuses must not use `t`.
    pub fn bind_all(
        &self,
        formula: &Formula,
        context: InstanceContext,
        may_move: impl Fn(&Hole) -> bool,
    ) -> Result<Values, BindError> {
        let bind = |hole: &Hole| {
            let value = self.bind(hole, context)?;
            if uses_time(&value) && !may_move(hole) { Err(misplaced_time(hole)) } else { Ok(value) }
        };
        formula.holes.iter().map(bind).collect()
    }

    /// Reads a formula as it is at time 0.
    pub fn read<T: serde::de::DeserializeOwned + Check>(
        &self,
        formula: &Formula,
        values: &[Expr],
        context: InstanceContext,
    ) -> Result<T, BindError> {
        let number = |(hole, value): (&Hole, &Expr)| if hole.rule == Coercion::Height { 0.0 } else { value.at(&[]) };
        let numbers: Vec<f64> = formula.holes.iter().zip(values).map(number).collect();
        let explain = |index: usize, error: Diagnostic| {
            let hole = &formula.holes[index];
            let values = self.values_in(hole, context).map_or(String::new(), |values| format!(": {values}"));
            BindError::new(hole.path.clone(), error.help(format!("it comes to {}{values}", numbers[index] as f32)))
        };
        let Some(value) = formula.read::<T>(&numbers) else {
            let is_bad =
                |&index: &usize| formula.holes[index].rule == Coercion::Whole && !(0.0..4e9).contains(&numbers[index]);
            return Err(match (0..numbers.len()).find(is_bad) {
                Some(index) => explain(index, Diagnostic::error("expected a whole number, from 0 to four billion")),
                None => explain(0, Diagnostic::error("this does not fit with the numbers around it")),
            });
        };
        let Some(mistake) = value.mistakes().into_iter().next() else { return Ok(value) };
        Err(match formula.holes.iter().position(|hole| hole.path == mistake.path) {
            Some(index) => explain(index, mistake.diagnostic),
            None => BindError::new(mistake.path, mistake.diagnostic),
        })
    }

    /// Stands for the symbol table, and the vars set here that its definitions depend on. 0 for the scene's own.
    pub fn definitions_key(&self) -> u64 {
        let shaping = self.set.iter().filter(|(name, _)| self.symbols.shaping.contains(name));
        let of_vars = shaping.fold(0, |key, (name, value)| mix_text(mix_text(key, name), &format!("{value:?}")));
        if of_vars == 0 && self.symbols.file == 0 { 0 } else { mix(self.symbols.digest, of_vars) }
    }

    /// The symbol table's settings with their expressions worked out.
    pub fn settings(&self, project: &Project, errors: &mut Vec<Diagnostic>) -> (Settings, bool) {
        let (mut settings, mut is_whole) = (self.symbols.settings.clone(), true);
        for &(member, computed) in &self.symbols.computed {
            let file = &project.files[member];
            match self.compute(computed) {
                Ok(part) => settings.take(&computed.field, part, (member > 0).then_some(&file.path)),
                Err(failure) => {
                    errors.extend(failure.1.map(|error| error.at(file.document.head_place(&failure.0))));
                    is_whole = false;
                }
            }
        }
        (settings, is_whole)
    }

    fn compute(&self, computed: &SettingExpr) -> Result<Settings, BindError> {
        let is_camera = computed.field.starts_with("camera");
        let may_move = |hole: &Hole| is_camera || hole.path.get(2) == Some(&"vertices".into());
        let values = self.bind_all(&computed.formula, InstanceContext::default(), may_move)?;
        let mut part: Settings = self.read(&computed.formula, &values, InstanceContext::default())?;
        let timed = values
            .iter()
            .any(uses_time)
            .then(|| Arc::new(Timed { formula: computed.formula.clone(), values: values.to_vec() }));
        for model in part.models.values_mut() {
            model.animation.clone_from(&timed);
            let height = computed.formula.holes.iter().position(|hole| hole.rule == Coercion::Height);
            if let (ModelSource::Terrain(terrain), Some(height)) = (&mut model.source, height) {
                terrain.z = values[height].clone();
            }
        }
        let start = part.camera_at(computed.entry.as_deref(), 0.0).filter(|_| is_camera);
        part.flights.extend(start.zip(timed).map(|(start, timed)| (computed.entry.clone(), start, timed)));
        Ok(part)
    }
}

pub type Values = SmallVec<[Expr; 2]>;

pub fn uses_time(value: &Expr) -> bool {
    value.any(&mut { usize::MAX }, &|part| *part == Expr::TIME)
}

fn small(value: Expr) -> Result<Expr, Option<Diagnostic>> {
    let error =
        || Diagnostic::error(format!("with its vars written out, this has over {MAX_PARTS} parts that use `t`"));
    if value.any(&mut { MAX_PARTS }, &|_| false) { Err(Some(error())) } else { Ok(value) }
}

pub fn misplaced_time(hole: &Hole) -> BindError {
    let help = "time can reach an entity's `position`, `orientation`, `scale`, `color`, `visible` and `light`, the camera, and `vertices`";
    let via = if hole.names().contains(&"t") { "" } else { " through a var" };
    BindError::new(
        hole.path.clone(),
        Diagnostic::error(format!("this uses `t`{via}, but cannot change with time")).help(help),
    )
}
