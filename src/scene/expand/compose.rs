//! Gathering the templates that one entity is made from, and making a layer stack for each copy.

use std::cell::Cell;
use std::rc::Rc;

use glam::DVec3;
use smallvec::SmallVec;

use super::scope::{BindError, INDICES, InstanceContext, Scope, misplaced_time, uses_time};
use super::{Expander, MAX_ENTITIES, ParentContext, PendingScatter, lint};
use crate::scene::expr::{Expr, mix};
use crate::scene::schema::SymbolKind;
use crate::scene::{FieldMask, InstanceProps, LayerKind, Name, Repeat, RepeatInstance, Template, names};

/// One template's share in an entity.
#[derive(Clone)]
pub struct Layer<'p> {
    pub template: &'p Template,
    pub file: usize,
    pub role: LayerKind,
    /// What it may give.
    pub fields: FieldMask,
    /// An override keeps the scope that it is written in. The others have the entity's.
    pub scope: Option<Rc<Scope<'p>>>,
    /// Its `with` and `prefab` have been seen to.
    is_followed: bool,
}

impl<'p> Layer<'p> {
    fn new(template: &'p Template, file: usize, role: LayerKind, scope: Option<Rc<Scope<'p>>>) -> Self {
        let given = if template.composition().needs_work {
            template.composition().given
        } else {
            FieldMask::all() - FieldMask::REPEAT - FieldMask::PREFAB - FieldMask::SCENE
        };
        let fields = if role == LayerKind::Prefab { given - FieldMask::NAME } else { given };
        Self { template, file, role, fields, scope, is_followed: false }
    }

    pub fn of_use(template: &'p Template, file: usize) -> Self {
        Self::new(template, file, LayerKind::Use, None)
    }
}

/// An override on its way down to the descendant that it names.
#[derive(Clone)]
pub struct Override<'p> {
    /// What is left of its path.
    pub path: &'p str,
    pub layer: Layer<'p>,
    pub has_matched: Rc<Cell<bool>>,
}

impl<'p> Override<'p> {
    pub fn new(path: &'p str, template: &'p Template, file: usize, scope: Rc<Scope<'p>>) -> Self {
        Self { path, layer: Layer::new(template, file, LayerKind::Override, Some(scope)), has_matched: Rc::default() }
    }
}

#[derive(Clone)]
pub struct LayerStack<'p> {
    /// Those that win come first.
    pub layers: SmallVec<[Layer<'p>; 3]>,
    pub scope: Rc<Scope<'p>>,
    pub context: InstanceContext,
    /// What its layers' `with` fields have set, and which layer's it was.
    pub set: SmallVec<[(&'p Name, Expr, &'p Template); 1]>,
    /// For its descendants.
    pub overrides: Vec<Override<'p>>,
    pub called: Option<&'p Name>,
    pub copy: Option<(u32, RepeatInstance)>,
}

impl<'p> LayerStack<'p> {
    pub fn new(layer: Layer<'p>, scope: Rc<Scope<'p>>, context: InstanceContext) -> Self {
        let (set, overrides, called, copy) = Default::default();
        Self { layers: smallvec::smallvec![layer], scope, context, set, overrides, called, copy }
    }

    pub fn scope_of<'a>(&'a self, layer: &'a Layer<'p>) -> &'a Rc<Scope<'p>> {
        layer.scope.as_ref().unwrap_or(&self.scope)
    }

    /// The layer that gives a field.
    pub fn giver(&self, field: FieldMask) -> Option<&Layer<'p>> {
        self.layers.iter().find(|layer| layer.fields.contains(field))
    }

    /// Takes those that name this entity as layers, and keeps those that lead through it.
    pub fn take_overrides(&mut self, overrides: &[Override<'p>], label: &str) {
        // The outermost come first in the list, and must end up first among the layers.
        for own in overrides.iter().rev() {
            match own.path.split_once('/') {
                Some((first, path)) if first == label => self.overrides.insert(0, Override { path, ..own.clone() }),
                None if own.path == label => {
                    own.has_matched.set(true);
                    self.layers.insert(0, own.layer.clone());
                }
                _ => {}
            }
        }
    }
}

impl<'p> Expander<'p> {
    /// Follows prefabs down until there is a repeat, and then for each copy, the rest of the way.
    pub(super) fn apply_prefabs(&mut self, mut stack: LayerStack<'p>, label: &Name, within: ParentContext<'_, 'p>) {
        loop {
            if stack.copy.is_none() && stack.giver(FieldMask::REPEAT).is_some() {
                return self.repeat(stack, label, within);
            }
            let Some(first) = stack.layers.iter().position(|layer| !layer.is_followed) else {
                return self.finish(stack, within);
            };
            // Overrides and the entity that they change have one prefab between them.
            let overriding = stack.layers[first..]
                .iter()
                .take_while(|layer| layer.role == LayerKind::Override && !layer.is_followed);
            let end = (first + overriding.count() + 1).min(stack.layers.len());
            let end = end - usize::from(stack.layers[end - 1].is_followed);
            self.set_vars(&mut stack, first..end, false);
            for layer in &mut stack.layers[first..end] {
                layer.is_followed = true;
            }
            let user = stack.layers[first..end].iter().find(|layer| layer.fields.contains(FieldMask::PREFAB));
            if let Some((name, layer)) = user.and_then(|user| self.prefab(&stack, user)) {
                if stack.called.is_none() || stack.layers[end - 1].role == LayerKind::Tile {
                    stack.called = layer.template.components.name.as_ref().or(Some(name));
                }
                stack.layers.insert(end, layer);
            }
        }
    }

    fn prefab(&mut self, stack: &LayerStack<'p>, user: &Layer<'p>) -> Option<(&'p Name, Layer<'p>)> {
        let scope = stack.scope_of(user);
        let choice = user.template.composition().prefab_pick.as_ref().map_or(Ok(0), |pick| {
            scope.bind(pick, stack.context)?.number().map(|choice| choice as usize).ok_or_else(|| misplaced_time(pick))
        });
        let choice = choice.map_err(|failure| self.fail(&user.template.components, failure)).ok()?;
        let name = user.template.composition().prefabs.get(choice)?;
        let found = scope.symbols.prefabs.get(&**name);
        self.out.has_gaps |= found.is_none();
        found.map(|&(file, template)| (name, Layer::new(template, file, LayerKind::Prefab, user.scope.clone())))
    }

    /// Applies the `with` of some layers. Before a repeat, it leaves out what only a copy can work out.
    fn set_vars(&mut self, stack: &mut LayerStack<'p>, layers: std::ops::Range<usize>, is_before_repeat: bool) {
        let mut local = SmallVec::<[(&'p str, Expr); 2]>::new();
        for layer in stack.layers[layers].iter().filter(|layer| !layer.template.composition().with.is_empty()) {
            let scope = layer.scope.as_ref().unwrap_or(&stack.scope);
            for (name, hole) in &layer.template.composition().with {
                let needs_copy = || hole.names().iter().any(|name| INDICES.contains(name));
                if stack.set.iter().any(|(own, ..)| *own == name) || is_before_repeat && needs_copy() {
                    continue;
                }
                match scope.bind(hole, stack.context) {
                    Ok(value) => {
                        let is_local = layer.template.composition().scene.is_none()
                            && stack.scope.symbols.vars.contains_key(&**name);
                        local.extend(is_local.then(|| (&**name, value.clone())));
                        stack.set.push((name, value, layer.template));
                    }
                    Err(failure) => self.fail(&layer.template.components, failure),
                }
            }
        }
        if !local.is_empty() {
            let kept = stack.scope.set.iter().filter(|(name, _)| local.iter().all(|(own, _)| own != name)).cloned();
            stack.scope = Rc::new(Scope::new(stack.scope.symbols, kept.chain(local.iter().cloned()).collect()));
        }
    }

    /// The scope of a scene that an entity holds. It also reports what was set for nothing.
    pub(super) fn inner_scene(&mut self, stack: &LayerStack<'p>) -> Option<(usize, Rc<Scope<'p>>)> {
        let giver = stack.giver(FieldMask::SCENE);
        let file = giver
            .and_then(|layer| self.project.files[layer.file].leads.get(layer.template.composition().scene.as_ref()?));
        let symbols = file.and_then(|file| self.kits.get(file));
        self.out.has_gaps |= giver.is_some() && symbols.is_none();
        for &(name, _, template) in stack.set.iter().filter(|_| giver.is_some() == symbols.is_some()) {
            let local = template.composition().scene.is_none().then_some(stack.scope.symbols);
            let mut kits = symbols.into_iter().chain(local);
            if !kits.clone().any(|symbols| symbols.has_gaps || symbols.vars.contains_key(&**name)) {
                let error = kits.next().map(|symbols| lint::unknown(symbols, SymbolKind::Var, name));
                self.fail(&template.components, BindError::new(vec!["with".into(), name.as_str().into()], error));
            }
        }
        let set = stack.set.iter().map(|(name, value, _)| (name.as_str(), value.clone()));
        symbols.map(|symbols| {
            (
                symbols.file,
                Rc::new(Scope::new(symbols, set.filter(|(name, _)| symbols.vars.contains_key(name)).collect())),
            )
        })
    }

    fn repeat(&mut self, mut stack: LayerStack<'p>, label: &Name, within: ParentContext<'_, 'p>) {
        let mut before = stack.clone();
        let first = stack.layers.iter().position(|layer| !layer.is_followed).unwrap_or(stack.layers.len());
        self.set_vars(&mut before, first..stack.layers.len(), true);
        let Some(giver) = before.giver(FieldMask::REPEAT) else { return };
        let (template, scope) = (giver.template, before.scope_of(giver));
        let computed = template.formula(FieldMask::REPEAT).map(|formula| {
            let values = scope.bind_all(formula, stack.context, |_| false)?;
            scope.read::<RepeatAlone>(formula, &values, stack.context)
        });
        let computed = computed.transpose().map_err(|failure| self.fail(&template.components, failure));
        // A repeat with a mistake makes one copy, in which more mistakes may be found.
        let single = Repeat::Line { count: 1, step: glam::Vec3::ZERO };
        let repeat = match &computed {
            Ok(computed) => computed
                .as_ref()
                .map(|alone| &alone.repeat)
                .or(template.composition().repeat.as_ref())
                .unwrap_or(&single),
            Err(()) => &single,
        };
        let (count, start) = (repeat.count(), self.out.nodes.len() as u64);
        if count.saturating_add(start) > MAX_ENTITIES {
            return self.stop(template, vec!["repeat".into(), "count".into()], false);
        }
        let tiles = template.composition().repeat.as_ref().and_then(Repeat::tiles);
        let corner = if tiles.is_some() { self.take_position(&mut stack, &before) } else { DVec3::ZERO };
        let (mut offsets, mut copies) = (Vec::new(), Vec::new());
        let waiting = match repeat {
            Repeat::Scatter(scatter) if scatter.avoid.is_empty() => {
                let crowded = |error| {
                    self.fail(&template.components, BindError::new(vec!["repeat".into(), "count".into()], error))
                };
                offsets = scatter.offsets(|_, _| true).map_err(crowded).unwrap_or_default();
                None
            }
            Repeat::Scatter(scatter) if count > 0 => Some(scatter),
            _ => None,
        };
        let names_copies = within.overrides.iter().any(|own| own.path.contains('['));
        for (index, mut instance) in (0..).zip(repeat.instances()) {
            instance.offset +=
                corner + offsets.get(index as usize).map_or(DVec3::ZERO, |offset| offset.extend(0.0).as_dvec3());
            let [ix, iy, iz] = instance.cell;
            let context = InstanceContext {
                seed: mix(stack.context.seed, index.into()),
                indices: Some([index, count as u32, ix, iy, iz]),
            };
            let mut copy = LayerStack { context, copy: Some((index, instance)), ..stack.clone() };
            if let Some(tile) = tiles.zip(instance.mark).and_then(|(tiles, mark)| tiles.entity(mark)) {
                copy.layers.insert(0, Layer::new(tile, giver.file, LayerKind::Tile, giver.scope.clone()));
            }
            if names_copies {
                copy.take_overrides(within.overrides, &names::with_copy(label, Some(index)));
            }
            copies.extend(waiting.map(|_| self.out.nodes.len() as u32));
            self.apply_prefabs(copy, label, within);
            // The first copy shows what the rest would come to, though they may differ from it.
            let made = self.out.nodes.len() as u64 - start;
            if start + made > MAX_ENTITIES || index == 0 && made * count > 4 * MAX_ENTITIES {
                self.stop(template, vec!["repeat".into(), "count".into()], false);
            }
            if self.stopped {
                return;
            }
        }
        self.is_unsettled |= waiting.is_some() || count == 0;
        self.out.empty.extend((count == 0 && !self.out.empty.contains(label)).then(|| label.clone()));
        self.out.scatters.extend(waiting.map(|scatter| PendingScatter { scatter: scatter.clone(), copies }));
    }

    /// A map's own `position` is its corner, to which each tile's is added.
    fn take_position(&mut self, stack: &mut LayerStack<'p>, before: &LayerStack<'p>) -> DVec3 {
        for layer in &mut stack.layers {
            layer.fields -= FieldMask::POSITION;
        }
        let Some(giver) = before.giver(FieldMask::POSITION) else { return DVec3::ZERO };
        let mut props: InstanceProps = giver.template.props;
        for (slot, hole) in
            giver.template.composition().slots.iter().filter(|(slot, _)| slot.field() == FieldMask::POSITION)
        {
            match before.scope_of(giver).bind(hole, stack.context) {
                Ok(value) if uses_time(&value) => {
                    let error = crate::diagnostic::Diagnostic::error("a map's own position cannot change with time");
                    let error = error.help("put the map among the `children` of an entity that moves");
                    self.fail(&giver.template.components, BindError::new(hole.path.clone(), error));
                }
                Ok(value) => props.set(*slot, value.at(&[])),
                Err(failure) => self.fail(&giver.template.components, failure),
            }
        }
        props.position
    }
}

/// An entity with only a `repeat`, whose map has no `key`.
#[derive(serde::Deserialize)]
struct RepeatAlone {
    repeat: Repeat,
}

impl crate::scene::Check for RepeatAlone {
    fn check<'a>(&'a self, checker: &mut crate::scene::check::Checker<'a>) {
        checker.field("repeat", &self.repeat);
    }
}
