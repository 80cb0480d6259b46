//! From a stack's layers to one entity, and on to its children.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use glam::Mat2;
use smallvec::SmallVec;

use super::compose::{Layer, LayerStack, Override};
use super::scope::{BindError, Scope, Values, uses_time};
use super::{Expander, List, ParentContext};
use crate::diagnostic::{Diagnostic, nearest, suggest};
use crate::scene::expr::{Expr, mix};
use crate::scene::node::EntityData;
use crate::scene::{
    Animation, AssetScope, FieldMask, Formula, InstanceProps, LayerKind, Provenance, Settings, SharedComponents,
    Template, Timed,
};

/// What a layer gives to one entity.
struct Contribution<'a, 'p> {
    layer: &'a Layer<'p>,
    fields: FieldMask,
    computed: SmallVec<[(FieldMask, &'p Arc<Formula>, Values); 1]>,
}

impl<'p> Expander<'p> {
    pub(super) fn finish(&mut self, stack: LayerStack<'p>, within: ParentContext<'_, 'p>) {
        let (mut props, mut slots, mut light) = (InstanceProps::default(), Vec::new(), None);
        let (mut shares, mut taken) = (SmallVec::<[Contribution; 3]>::new(), FieldMask::empty());
        for layer in &stack.layers {
            let (template, scope, fields) = (layer.template, stack.scope_of(layer), layer.fields - taken);
            taken |= fields;
            props.copy_fields(&template.props, fields);
            for (slot, hole) in template.composition().slots.iter().filter(|(slot, _)| fields.contains(slot.field())) {
                match scope.bind(hole, stack.context) {
                    Ok(Expr::Number(number)) => props.set(*slot, number),
                    Ok(timed) => {
                        props.set(*slot, timed.at(&[]));
                        slots.push((*slot, timed));
                    }
                    Err(failure) => self.fail(&template.components, failure),
                }
            }
            let mut computed = SmallVec::new();
            for (field, formula) in template
                .composition()
                .formulas
                .iter()
                .filter(|(field, _)| (fields - FieldMask::REPEAT).contains(*field))
            {
                match scope.bind_all(formula, stack.context, |_| *field == FieldMask::LIGHT) {
                    Ok(values) => {
                        if values.iter().any(uses_time) {
                            light = Some(Arc::new(Timed { formula: formula.clone(), values: values.to_vec() }));
                        }
                        computed.push((*field, formula, values));
                    }
                    Err(failure) => self.fail(&template.components, failure),
                }
            }
            shares.push(Contribution { layer, fields, computed });
        }
        self.refuse_repeated_tile(&stack);
        let instance = stack.copy.map(|(_, instance)| instance).unwrap_or_default();
        let yaw = instance.yaw.filter(|_| {
            stack
                .giver(FieldMask::LOOK_AT)
                .is_none_or(|giver| giver.template.components.cold().relations.look_at.is_none())
        });
        let components =
            self.components(&stack, &shares, yaw.is_some() && taken.intersects(FieldMask::ON | FieldMask::BESIDE));
        let animation = (!slots.is_empty() || light.is_some())
            .then(|| Arc::new(Animation { written: props, slots, axes: Mat2::IDENTITY, light }));
        props.position += instance.offset;
        // A mirror has turned its +X around already.
        props.add_yaw(yaw.map_or(0.0, |yaw| if props.scale.x < 0.0 { yaw + 180.0 } else { yaw }));

        let scene = self.inner_scene(&stack);
        let with_children = stack.layers.iter().rev().filter(|layer| !layer.template.composition().children.is_empty());
        let list =
            |layer: &Layer<'p>| (&layer.template.composition().children[..], layer.file, stack.scope_of(layer).clone());
        let lists: SmallVec<[List; 2]> = with_children.map(list).collect();
        let has_children = !lists.is_empty() || scene.is_some();
        let data =
            EntityData { components, props, animation, copy: stack.copy.map(|(index, _)| index), decal_layer: 0 };
        let own = self.push(data, within.container, has_children || instance.mark.is_some());
        if has_children || stack.layers.iter().any(|layer| !layer.template.composition().overrides.is_empty()) {
            self.descend(
                &stack,
                (&lists, scene),
                ParentContext { container: Some(own), context: stack.context, ..within },
            );
        }
    }

    fn refuse_repeated_tile(&mut self, stack: &LayerStack<'p>) {
        let mut of_tile = stack
            .layers
            .iter()
            .skip_while(|layer| layer.role != LayerKind::Tile)
            .take_while(|layer| layer.role != LayerKind::Use);
        if let Some(layer) =
            of_tile.find(|layer| layer.template.composition().repeat.is_some() && layer.role != LayerKind::Override)
        {
            let error = Diagnostic::error("a tile is one entity, and cannot repeat")
                .help("put the repeat among its `children`");
            self.fail(&layer.template.components, BindError::new(vec!["repeat".into()], error));
        }
    }

    fn descend(
        &mut self,
        stack: &LayerStack<'p>,
        (lists, scene): (&[List<'p>], Option<(usize, Rc<Scope<'p>>)>),
        within: ParentContext<'_, 'p>,
    ) {
        let (mut overrides, mut own) = (stack.overrides.clone(), Vec::new());
        for layer in &stack.layers {
            for (path, template) in &layer.template.composition().overrides {
                overrides.push(Override::new(path, template, layer.file, stack.scope_of(layer).clone()));
                own.push((layer.template, overrides.len() - 1));
            }
        }
        let first = self.out.nodes.len();
        self.children(lists, scene, ParentContext { overrides: &overrides, depth: within.depth + 1, ..within });
        for (template, index) in own {
            let path = overrides[index].path;
            let steps = vec!["override".into(), path.into()];
            let is_new = !self.reported.contains(&(Arc::as_ptr(&template.components), steps.clone()));
            if !overrides[index].has_matched.get() && is_new && !self.stopped {
                let error = Diagnostic::error(format!("there is no `{path}` in this entity to override"));
                self.fail(&template.components, BindError::new(steps, error.help(self.override_help(path, first))));
                if let Some(fault) = self.faults.last_mut() {
                    fault.node = first - 1;
                }
            }
        }
    }

    /// For a path that matches none of the nodes from `first` on.
    fn override_help(&self, path: &str, first: usize) -> String {
        let nodes = &self.out.nodes;
        let outer = |node: usize| nodes[node].container.map(|outer| outer as usize).filter(|&outer| outer >= first);
        let path_of = |node| crate::scene::names::path(node, |node| nodes[node].data.components.base().into(), outer);
        let paths: BTreeSet<String> = (first..nodes.len()).take(2000).map(path_of).collect();
        let deeper = paths.iter().find(|own| nearest(path, own.rsplit('/').next()).is_some());
        let help = deeper.map(|own| format!("did you mean `{own}`?")).or_else(|| suggest(path, &paths));
        help.unwrap_or_else(|| {
            "an override changes a descendant; the entity's own fields go beside `prefab`".to_owned()
        })
    }

    /// The definitions that a scope's names stand for, and a key for them.
    fn definitions<'a>(&mut self, scope: &'a Scope<'p>) -> &'a (u64, Option<Arc<Settings>>) {
        scope.definitions.get_or_init(|| {
            let key = scope.definitions_key();
            let settings = (key != 0).then(|| {
                let compute = || {
                    let (settings, is_whole) = scope.settings(self.project, &mut self.errors);
                    self.out.is_flawed |= !is_whole;
                    self.errors.truncate(1000);
                    Arc::new(settings)
                };
                self.definitions.entry(key).or_insert_with(compute).clone()
            });
            (key, settings)
        })
    }

    fn asset_scope(&mut self, stack: &LayerStack<'p>, layer: &Layer<'p>) -> u64 {
        let names = self.definitions(stack.scope_of(layer)).0;
        if (names, layer.file) == (0, 0) { 0 } else { mix(names, self.project.files[layer.file].digest) }
    }

    /// The template's own components if nothing has changed them, and else ones that all entities like this share.
    fn components(
        &mut self,
        stack: &LayerStack<'p>,
        shares: &[Contribution<'_, 'p>],
        follows_ring: bool,
    ) -> Arc<SharedComponents> {
        let mut key = SmallVec::<[u64; 16]>::from_slice(&[follows_ring.into()]);
        for Contribution { layer, fields, computed } in shares {
            key.extend([
                std::ptr::from_ref(layer.template).addr() as u64,
                fields.bits().into(),
                self.asset_scope(stack, layer),
            ]);
            key.extend(computed.iter().flat_map(|(_, _, values)| values).map(|value| value.at(&[]).to_bits()));
        }
        if let [0, _, _, 0] = key[..] {
            return shares[0].layer.template.components.clone();
        }
        if let Some(known) = self.shared_components.get(&key[..]) {
            return known.clone();
        }
        let mut components = SharedComponents::default();
        for Contribution { layer, fields, computed } in shares {
            let (template, scope) = (layer.template, stack.scope_of(layer));
            components.copy_fields(&template.components, *fields);
            for (field, formula, values) in computed {
                match scope.read::<Template>(formula, values, stack.context) {
                    Ok(value) => components.copy_fields(&value.components, *field),
                    Err(failure) => self.fail(&template.components, failure),
                }
            }
            let (key, file) = (self.asset_scope(stack, layer), self.project.files[layer.file].path.clone());
            let asset_scope =
                (key != 0).then(|| Arc::new(AssetScope { key, file, names: self.definitions(scope).1.clone() }));
            let cold = components.cold_mut();
            for (own, _) in
                cold.scopes.iter_mut().zip(FieldMask::RENDERABLE).filter(|(_, field)| fields.contains(*field))
            {
                own.clone_from(&asset_scope);
            }
            cold.sources.push(Provenance { template: template.components.clone(), role: layer.role, fields: *fields });
        }
        let cold = components.cold_mut();
        (cold.called, cold.relations.follows_ring) = (stack.called.cloned(), follows_ring);
        self.shared_components.entry(key.to_vec()).or_insert(Arc::new(components)).clone()
    }
}
