//! Every name in a text: where it is given, and where it is used.

use std::sync::Arc;

use crate::files::Source;
use crate::scene::schema::{self, SymbolKind, Type, TypedNode};
use crate::scene::{Name, Scan, names, short_name};
use crate::syntax::{Kind, Node, Span, inside_quotes, unquote};

#[derive(Clone, PartialEq)]
pub enum OccurrenceKind {
    Use,
    /// The first step of a reference to an entity, which is looked up from where it stands.
    Reference,
    /// With the list that an entity is in.
    Definition(Span),
    /// An entity without a name is called after this model or prefab.
    Namesake(Span),
}

#[derive(Clone)]
pub struct Occurrence {
    pub symbol_kind: SymbolKind,
    pub name: Name,
    /// Without quotes.
    pub span: Span,
    pub role: OccurrenceKind,
}

pub struct SymbolIndex {
    pub source: Arc<Source>,
    pub tree: Node,
    pub occurrences: Vec<Occurrence>,
    /// No mistake in it can hide a name.
    pub is_sound: bool,
}

impl SymbolIndex {
    pub fn new(source: Arc<Source>) -> Self {
        let text = source.text.as_str();
        let Scan { tree, mentions, problems, .. } = Scan::new(text, schema::SCENE);
        let (mut all, mut foreign) = (Vec::new(), Vec::new());
        schema::walk(&tree, text, schema::SCENE, &mut |&TypedNode { node, holds, key, .. }| {
            let mut add = |symbol_kind, span: &Span, role| {
                all.push(Occurrence {
                    symbol_kind,
                    name: unquote(text, span.clone()).into(),
                    span: inside_quotes(text, span.clone()),
                    role,
                })
            };
            match (key, &node.key) {
                (Some(Type::Naming(symbol_kind)), Some(key)) => {
                    add(symbol_kind, key, OccurrenceKind::Definition(node.span.clone()))
                }
                (Some(Type::Use(SymbolKind::Entity)), Some(key)) => add(SymbolKind::Entity, key, OccurrenceKind::Use),
                _ => {}
            }
            for entity in
                node.children.iter().filter(|_| matches!(holds, Type::List(Type::Entity) | Type::Table(Type::Text, _)))
            {
                let quoted =
                    |field| entity.field(text, field).filter(|value| value.kind == Kind::Text).map(|value| &value.span);
                match (quoted("name"), quoted("prefab").or(quoted("model"))) {
                    (Some(name), _) => add(SymbolKind::Entity, name, OccurrenceKind::Definition(node.span.clone())),
                    (None, Some(other)) => add(SymbolKind::Entity, other, OccurrenceKind::Namesake(node.span.clone())),
                    _ => {}
                }
                // What these set are another scene's vars.
                let with = entity.field(text, "with").filter(|_| quoted("scene").is_some());
                foreign.extend(with.iter().flat_map(|with| &with.children).filter_map(|entry| entry.key.clone()));
            }
        });
        for mention in mentions.into_iter().filter(|mention| !foreign.contains(&mention.span)) {
            let role =
                if mention.symbol_kind == SymbolKind::Entity { OccurrenceKind::Reference } else { OccurrenceKind::Use };
            all.push(Occurrence {
                symbol_kind: mention.symbol_kind,
                name: mention.name,
                span: inside_quotes(text, mention.span),
                role,
            });
        }
        let occurrences = all.into_iter().flat_map(|occurrence| steps(text, occurrence)).collect();
        Self { is_sound: tree.sound && problems.is_empty(), source, tree, occurrences }
    }

    /// A model's name is found before the entity that is called after it.
    pub fn at(&self, offset: usize) -> Option<&Occurrence> {
        self.occurrences.iter().find(|own| {
            (own.span.start..=own.span.end).contains(&offset) && !matches!(own.role, OccurrenceKind::Namesake(_))
        })
    }
}

/// A path to an entity is one occurrence for each of its steps.
fn steps(text: &str, whole: Occurrence) -> Vec<Occurrence> {
    match whole.role {
        OccurrenceKind::Namesake(_) => vec![Occurrence { name: short_name(&whole.name).into(), ..whole }],
        OccurrenceKind::Use | OccurrenceKind::Reference if whole.symbol_kind == SymbolKind::Entity => {
            let mut start = whole.span.start;
            let step = |label: &str| {
                let (name, role) = (
                    names::base_of(label),
                    if start == whole.span.start { whole.role.clone() } else { OccurrenceKind::Use },
                );
                let span = start..start + name.len();
                start += label.len() + 1;
                Occurrence { symbol_kind: SymbolKind::Entity, name: name.into(), span, role }
            };
            text[whole.span.clone()].split('/').map(step).collect()
        }
        _ => vec![whole],
    }
}
