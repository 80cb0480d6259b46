//! An entity as it is written, from which any number of entities are made.

use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Deserializer};

use super::formula::Formula;
use super::holes::{AngleTerm, Gap, Hole, NameRef, Scan};
use super::read::{Parsed, deserialize};
use crate::scene::expr::{Expr, Op};
use crate::scene::schema::Type;
use crate::scene::{Channel, Check, Color, Entity, FieldMask, InstanceProps, Name, Repeat, SharedComponents, Table};
use crate::syntax::{Node, Span, Step};

/// Where a value has an expression or a pick, `components` and `props` hold a sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    /// Its address also tells this template from all others.
    pub components: Arc<SharedComponents>,
    pub props: InstanceProps,
    composition: Option<Box<Composition>>,
}

/// What most lines of a large scene do without.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Composition {
    pub children: Vec<Template>,
    /// It, or an entity in it, is more than plain values.
    pub needs_work: bool,
    /// The fields that are written out. Known only if it needs work.
    pub given: FieldMask,
    pub slots: Vec<(Channel, Hole)>,
    pub formulas: Vec<(FieldMask, Arc<Formula>)>,
    /// One name, or those that `prefab_pick` chooses among.
    pub prefabs: Vec<Name>,
    pub prefab_pick: Option<Hole>,
    pub with: Table<Hole>,
    pub overrides: Table<Template>,
    pub scene: Option<Name>,
    pub repeat: Option<Repeat>,
    /// Of the whole of an entity of the list, or of a prefab, in which it is kept.
    pub mentions: Vec<NameRef>,
    /// Of the whole of an entity of the list.
    pub angle_terms: Vec<AngleTerm>,
}

impl Template {
    pub fn composition(&self) -> &Composition {
        static NONE: LazyLock<Composition> = LazyLock::new(Composition::default);
        self.composition.as_deref().unwrap_or(&NONE)
    }
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut entity = <Entity as Deserialize>::deserialize(deserializer)?;
        let (children, with) = (std::mem::take(&mut entity.children), std::mem::take(&mut entity.with));
        let overrides = std::mem::take(&mut entity.r#override);
        let (prefab, scene, repeat) = (entity.prefab.take(), entity.scene.take(), entity.repeat.take());
        let (components, props) = entity.split();
        let needs_work = prefab.is_some() || scene.is_some() || repeat.is_some() || components.cold().relations.any();
        let needs_work = needs_work
            || with.len() + overrides.len() > 0
            || children.iter().any(|child| child.composition().needs_work);
        let composition = (needs_work || !children.is_empty()).then(|| {
            let with = with.into_iter().map(|(name, value)| (name, value.into())).collect();
            let (prefabs, repeat) = (Vec::from_iter(prefab), repeat.map(|repeat| *repeat));
            Box::new(Composition {
                children,
                needs_work,
                prefabs,
                with,
                overrides,
                scene,
                repeat,
                ..Composition::default()
            })
        });
        Ok(Self { components: Arc::new(components), props, composition })
    }
}

impl Template {
    pub fn of(entity: Entity) -> Self {
        let (components, props) = entity.split();
        Self { components: Arc::new(components), props, composition: None }
    }

    /// Reads a slice that is free of syntax errors.
    pub fn read(text: &str) -> Parsed<Self> {
        // Plain values need no tree, which would take as long again.
        if let Some(plain) = deserialize::<Self>(text)
            .ok()
            .filter(|plain| !plain.composition().needs_work && plain.mistakes().is_empty())
        {
            return (Some(plain), Vec::new());
        }
        let mut scan = Scan::new(text, Type::Entity);
        let (mut template, problems) = scan.read::<Self>();
        if let Some(template) = &mut template {
            template.complete(&scan, &scan.tree);
            template.composition.get_or_insert_default().angle_terms = scan.angle_terms;
        }
        (template, problems)
    }

    /// Adds what only the tree knows to a template that was read from samples.
    pub fn complete(&mut self, scan: &Scan, node: &Node) {
        self.fill(scan, node);
        let from = scan.mentions.partition_point(|mention| mention.span.start < node.span.start);
        let own = scan.mentions[from..].iter().take_while(|mention| mention.span.start < node.span.end);
        self.composition.get_or_insert_default().mentions = own.cloned().collect();
    }

    fn fill(&mut self, scan: &Scan, node: &Node) {
        let (composition, text) = (self.composition.get_or_insert_default(), scan.text);
        composition.needs_work = true;
        let fill_table = |table: &mut Table<Self>, map: &Node| {
            for entry in &map.bare(text).children {
                table
                    .get_mut(&*entry.key_text(text).unwrap_or_default())
                    .into_iter()
                    .for_each(|own| own.fill(scan, entry));
            }
        };
        for field in &node.bare(text).children {
            let Some(key) = field.key_text(text) else { continue };
            let which = FieldMask::named(&key);
            composition.given |= which;
            let mut spans = vec![field.extent()];
            match &*key {
                "children" => {
                    composition.children.iter_mut().zip(&field.children).for_each(|(own, node)| own.fill(scan, node))
                }
                "override" => fill_table(&mut composition.overrides, field),
                "with" => {
                    for (name, hole) in &mut composition.with {
                        let path: Vec<Step> = vec!["with".into(), name.as_str().into()];
                        *hole = scan.hole(field.find(text, &path[1..]), hole.expr.at(&[]), path);
                    }
                }
                "prefab" => {
                    composition.prefab_pick = scan.gaps_in(&field.span).next().map(|gap| {
                        composition.prefabs =
                            gap.choices.iter().filter_map(|choice| scan.read_part(choice).0).collect();
                        gap.hole.clone()
                    });
                }
                _ if FieldMask::PROPS.intersects(which) => {
                    for gap in scan.gaps_in(&field.span) {
                        composition.slots.extend(slots(scan, gap));
                    }
                }
                _ => {
                    // A tile's entity is a template of its own, and no part of the map's formula.
                    if let (Some(Repeat::Tiles(tiles)), Some(map)) = (&mut composition.repeat, field.field(text, "key"))
                    {
                        fill_table(&mut tiles.key, map);
                        spans = vec![spans[0].start..map.span.start + 1, map.span.end - 1..spans[0].end];
                    }
                    composition.formulas.extend(Formula::new(scan, &spans, ("(", ")")).map(|formula| (which, formula)));
                }
            }
        }
    }

    /// The entities that are written directly in it, each with the way to it.
    pub fn inner(&self) -> impl Iterator<Item = (Vec<Step>, &Self)> {
        let children = self
            .composition()
            .children
            .iter()
            .enumerate()
            .map(|(index, own)| (vec!["children".into(), Step::Index(index)], own));
        let overrides =
            self.composition().overrides.iter().map(|(path, own)| (vec!["override".into(), path.as_str().into()], own));
        let tiles = self.composition().repeat.iter().filter_map(Repeat::tiles).flat_map(|tiles| &tiles.key);
        let tiles = tiles.map(|(mark, own)| (vec!["repeat".into(), "key".into(), mark.as_str().into()], own));
        children.chain(overrides).chain(tiles)
    }

    pub fn formula(&self, field: FieldMask) -> Option<&Arc<Formula>> {
        self.composition().formulas.iter().find(|(which, _)| *which == field).map(|(_, formula)| formula)
    }
}

/// The numbers of the props that a gap sets. A pick among colours is a pick for each of their parts.
fn slots(scan: &Scan, gap: &Gap) -> Vec<(Channel, Hole)> {
    if gap.choices.is_empty() {
        return Vec::from_iter(Channel::at(&gap.hole.path).map(|slot| (slot, gap.hole.clone())));
    }
    let parts = |choice: &Span| {
        let mut parts = scan.read_part(choice).0.unwrap_or(Color::WHITE).0.map(|part| Expr::Number(part.into()));
        for Gap { hole, .. } in scan.gaps_in(choice) {
            if let Some(&Step::Index(part @ 0..4)) = hole.path.last() {
                parts[part] = hole.expr.clone();
            }
        }
        parts
    };
    let choices: Vec<[Expr; 4]> = gap.choices.iter().map(parts).collect();
    let slot = |part: usize| {
        let given = [&gap.hole.expr].into_iter().chain(choices.iter().map(|choice| &choice[part]));
        (Channel::Color(part), Hole { expr: Expr::Call(Op::Pick, given.cloned().collect()), ..gap.hole.clone() })
    };
    (0..4).map(slot).collect()
}
