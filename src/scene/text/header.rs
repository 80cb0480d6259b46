//! All of a scene file but its list of entities.

use std::sync::Arc;

use super::formula::Formula;
use super::holes::{AngleTerm, Hole, NameRef, Scan};
use super::read::Parsed;
use super::template::Template;
use crate::scene::schema::{self, SymbolKind};
use crate::scene::{Name, Settings, Table};
use crate::syntax::{Kind, Node};

/// A field of the settings, or an entry of one of their tables, with expressions in it.
#[derive(Debug)]
pub struct SettingExpr {
    pub field: Name,
    pub entry: Option<Name>,
    /// It reads as a scene that holds only this.
    pub formula: Arc<Formula>,
}

impl SettingExpr {
    /// The model, texture or material that it is.
    pub fn defines(&self) -> Option<(SymbolKind, &str)> {
        let symbol_kind = SymbolKind::DEFINED
            .into_iter()
            .find(|symbol_kind| self.field.strip_suffix('s') == Some(symbol_kind.word()));
        symbol_kind.zip(self.entry.as_deref())
    }
}

#[derive(Debug, Default)]
pub struct Header {
    /// With samples for what is computed.
    pub settings: Settings,
    pub computed: Vec<SettingExpr>,
    pub vars: Table<Hole>,
    pub prefabs: Table<Template>,
    /// Those in prefabs too.
    pub mentions: Vec<NameRef>,
    pub angle_terms: Vec<AngleTerm>,
    /// Names whose definitions could not be read, and whose uses are therefore not at fault.
    pub lost: Vec<Name>,
    pub has_lost_includes: bool,
}

impl Header {
    pub fn read(text: &str) -> Parsed<Self> {
        let mut scan = Scan::new(text, schema::SCENE);
        let (settings, problems) = scan.read::<Settings>();
        let Some(mut settings) = settings else { return (None, problems) };
        let (vars, prefabs) = (std::mem::take(&mut settings.vars), std::mem::take(&mut settings.prefabs));
        let mut head = Self { settings, prefabs, ..Self::default() };
        for field in &scan.tree.children {
            let key = field.key_text(text).unwrap_or_default();
            let is_broken = |node: &Node| problems.iter().any(|problem| node.extent().contains(&problem.span.start));
            head.has_lost_includes |= (key.starts_with("include") || key.starts_with("import")) && is_broken(field);
            let mut compute = |node: &Node, entry, around| {
                let formula = Formula::new(&scan, &[node.extent()], around).filter(|_| !is_broken(node));
                head.computed.extend(formula.map(|formula| SettingExpr { field: (*key).into(), entry, formula }));
            };
            if field.kind != Kind::Map {
                compute(field, None, ("(", ")"));
            }
            let before = format!("({key}: {{");
            for entry in field.children.iter().filter(|entry| entry.key.is_some()) {
                let name: Name = entry.key_text(text).unwrap_or_default().into();
                match &*key {
                    _ if is_broken(field) && (field.kind != Kind::Map || schema::SCENE.field("", &key).is_none()) => {
                        head.lost.push(name)
                    }
                    _ if field.kind != Kind::Map => {}
                    "vars" => {
                        // A name such as `table-h` reads as two where it is used.
                        let parts = name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|part| *part != name);
                        head.lost.extend(parts.map(Name::from));
                        let number = vars.get(&name).map_or(1.0, |number| number.0);
                        head.vars.insert(name.clone(), scan.hole(entry, number, SymbolKind::Var.entry(&name)));
                    }
                    _ if is_broken(entry) && key != "prefabs" => head.lost.push(name),
                    "prefabs" => match head.prefabs.get_mut(&name) {
                        Some(prefab) => prefab.complete(&scan, entry),
                        None => head.lost.push(name),
                    },
                    _ => {
                        let formula = Formula::new(&scan, &[entry.extent()], (&before, "})"));
                        let (field, entry) = (Name::from(&*key), Some(name));
                        head.computed.extend(formula.map(|formula| SettingExpr { field, entry, formula }));
                    }
                }
            }
        }
        (Some(Self { mentions: scan.mentions, angle_terms: scan.angle_terms, ..head }), problems)
    }

    pub fn mentioned(&self, symbol_kind: SymbolKind) -> impl Iterator<Item = &NameRef> {
        self.mentions.iter().filter(move |mention| mention.symbol_kind == symbol_kind)
    }

    /// The names that one of its tables defines.
    pub fn names(&self, symbol_kind: SymbolKind) -> Vec<&Name> {
        match symbol_kind {
            SymbolKind::Model => self.settings.models.keys().collect(),
            SymbolKind::Texture => self.settings.textures.keys().collect(),
            SymbolKind::Material => self.settings.materials.keys().collect(),
            SymbolKind::Prefab => self.prefabs.keys().collect(),
            SymbolKind::Var => self.vars.keys().collect(),
            _ => Vec::new(),
        }
    }
}
