//! From a draft's layers to one entity, and on to its children.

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
use crate::scene::graph::EntityData;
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
    pub(super) fn finish(&mut self, draft: LayerStack<'p>, within: ParentContext<'_, 'p>) {
        let (mut stance, mut slots, mut light) = (InstanceProps::default(), Vec::new(), None);
        let (mut shares, mut taken) = (SmallVec::<[Contribution; 3]>::new(), FieldMask::empty());
        for layer in &draft.layers {
            let (template, scope, fields) = (layer.template, draft.scope_of(layer), layer.fields - taken);
            taken |= fields;
            stance.copy_fields(&template.stance, fields);
            for (slot, hole) in template.slots.iter().filter(|(slot, _)| fields.contains(slot.field())) {
                match scope.bind(hole, draft.context) {
                    Ok(Expr::Number(number)) => stance.set(*slot, number),
                    Ok(timed) => {
                        stance.set(*slot, timed.at(&[]));
                        slots.push((*slot, timed));
                    }
                    Err(failure) => self.fail(&template.makeup, failure),
                }
            }
            let mut computed = SmallVec::new();
            for (field, formula) in
                template.formulas.iter().filter(|(field, _)| (fields - FieldMask::REPEAT).contains(*field))
            {
                match scope.bind_all(formula, draft.context, |_| *field == FieldMask::LIGHT) {
                    Ok(values) => {
                        if values.iter().any(uses_time) {
                            light = Some(Arc::new(Timed { formula: formula.clone(), values: values.to_vec() }));
                        }
                        computed.push((*field, formula, values));
                    }
                    Err(failure) => self.fail(&template.makeup, failure),
                }
            }
            shares.push(Contribution { layer, fields, computed });
        }
        self.refuse_repeated_tile(&draft);
        let seat = draft.copy.map(|(_, seat)| seat).unwrap_or_default();
        let yaw = seat.yaw.filter(|_| {
            draft.giver(FieldMask::LOOK_AT).is_none_or(|giver| giver.template.makeup.relations.look_at.is_none())
        });
        let makeup = self.makeup(&draft, &shares, yaw.is_some() && taken.intersects(FieldMask::ON | FieldMask::BESIDE));
        let motion = (!slots.is_empty() || light.is_some())
            .then(|| Arc::new(Animation { written: stance, slots, axes: Mat2::IDENTITY, light }));
        stance.position += seat.offset;
        // A mirror has turned its +X around already.
        stance.add_yaw(yaw.map_or(0.0, |yaw| if stance.scale.x < 0.0 { yaw + 180.0 } else { yaw }));

        let scene = self.inner_scene(&draft);
        let with_children = draft.layers.iter().rev().filter(|layer| !layer.template.children.is_empty());
        let list = |layer: &Layer<'p>| (&layer.template.children[..], layer.file, draft.scope_of(layer).clone());
        let lists: SmallVec<[List; 2]> = with_children.map(list).collect();
        let has_children = !lists.is_empty() || scene.is_some();
        let figure = EntityData { makeup, stance, motion, copy: draft.copy.map(|(index, _)| index), decal_layer: 0 };
        let own = self.push(figure, within.container, has_children || seat.mark.is_some());
        if has_children || draft.layers.iter().any(|layer| !layer.template.overrides.is_empty()) {
            self.descend(
                &draft,
                (&lists, scene),
                ParentContext { container: Some(own), context: draft.context, ..within },
            );
        }
    }

    fn refuse_repeated_tile(&mut self, draft: &LayerStack<'p>) {
        let mut of_tile = draft
            .layers
            .iter()
            .skip_while(|layer| layer.role != LayerKind::Tile)
            .take_while(|layer| layer.role != LayerKind::Use);
        if let Some(layer) = of_tile.find(|layer| layer.template.repeat.is_some() && layer.role != LayerKind::Override)
        {
            let error = Diagnostic::error("a tile is one entity, and cannot repeat")
                .help("put the repeat among its `children`");
            self.fail(&layer.template.makeup, BindError::new(vec!["repeat".into()], error));
        }
    }

    fn descend(
        &mut self,
        draft: &LayerStack<'p>,
        (lists, scene): (&[List<'p>], Option<(usize, Rc<Scope<'p>>)>),
        within: ParentContext<'_, 'p>,
    ) {
        let (mut overrides, mut own) = (draft.overrides.clone(), Vec::new());
        for layer in &draft.layers {
            for (path, template) in &layer.template.overrides {
                overrides.push(Override::new(path, template, layer.file, draft.scope_of(layer).clone()));
                own.push((layer.template, overrides.len() - 1));
            }
        }
        let first = self.out.nodes.len();
        self.children(lists, scene, ParentContext { overrides: &overrides, depth: within.depth + 1, ..within });
        for (template, index) in own {
            let path = overrides[index].path;
            let steps = vec!["override".into(), path.into()];
            let is_new = !self.reported.contains(&(Arc::as_ptr(&template.makeup), steps.clone()));
            if !overrides[index].has_matched.get() && is_new && !self.stopped {
                let error = Diagnostic::error(format!("there is no `{path}` in this entity to override"));
                self.fail(&template.makeup, BindError::new(steps, error.help(self.override_help(path, first))));
                self.faults.last_mut().into_iter().for_each(|fault| fault.node = first - 1);
            }
        }
    }

    /// For a path that matches none of the nodes from `first` on.
    fn override_help(&self, path: &str, first: usize) -> String {
        let nodes = &self.out.nodes;
        let outer = |node: usize| nodes[node].container.map(|outer| outer as usize).filter(|&outer| outer >= first);
        let path_of = |node| crate::scene::names::path(node, |node| nodes[node].makeup.base().into(), outer);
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

    fn home(&mut self, draft: &LayerStack<'p>, layer: &Layer<'p>) -> u64 {
        let names = self.definitions(draft.scope_of(layer)).0;
        if (names, layer.file) == (0, 0) { 0 } else { mix(names, self.project.files[layer.file].digest) }
    }

    /// The template's own makeup if nothing has changed it, and else one that all entities like this share.
    fn makeup(
        &mut self,
        draft: &LayerStack<'p>,
        shares: &[Contribution<'_, 'p>],
        follows_ring: bool,
    ) -> Arc<SharedComponents> {
        let mut key = SmallVec::<[u64; 16]>::from_slice(&[follows_ring.into()]);
        for Contribution { layer, fields, computed } in shares {
            key.extend([
                std::ptr::from_ref(layer.template).addr() as u64,
                fields.bits().into(),
                self.home(draft, layer),
            ]);
            key.extend(computed.iter().flat_map(|(_, _, values)| values).map(|value| value.at(&[]).to_bits()));
        }
        if let [0, _, _, 0] = key[..] {
            return shares[0].layer.template.makeup.clone();
        }
        if let Some(known) = self.makeups.get(&key[..]) {
            return known.clone();
        }
        let mut makeup = SharedComponents::default();
        for Contribution { layer, fields, computed } in shares {
            let (template, scope) = (layer.template, draft.scope_of(layer));
            makeup.copy_fields(&template.makeup, *fields);
            for (field, formula, values) in computed {
                match scope.read::<Template>(formula, values, draft.context) {
                    Ok(value) => makeup.copy_fields(&value.makeup, *field),
                    Err(failure) => self.fail(&template.makeup, failure),
                }
            }
            let (key, file) = (self.home(draft, layer), self.project.files[layer.file].path.clone());
            let home = (key != 0).then(|| Arc::new(AssetScope { key, file, names: self.definitions(scope).1.clone() }));
            let rare = makeup.rare_mut();
            for (own, _) in rare.homes.iter_mut().zip(FieldMask::OUTFIT).filter(|(_, field)| fields.contains(*field)) {
                own.clone_from(&home);
            }
            rare.sources.push(Provenance { template: template.makeup.clone(), role: layer.role, fields: *fields });
        }
        let rare = makeup.rare_mut();
        (rare.called, rare.relations.follows_ring) = (draft.called.cloned(), follows_ring);
        self.makeups.entry(key.to_vec()).or_insert(Arc::new(makeup)).clone()
    }
}
