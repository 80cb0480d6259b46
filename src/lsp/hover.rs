//! What the thing under the pointer is.

use lsp_types::{Hover, HoverContents, MarkupContent, MarkupKind};

use super::document::{OpenDocument, range};
use super::index::{Occurrence, SymbolIndex};
use crate::diagnostic::{counted, quoted_list, rounded};
use crate::scene::expand::SymbolTable;
use crate::scene::expr::Function;
use crate::scene::schema::{self, Coercion, SymbolKind, Type, TypedNode};
use crate::syntax::{Kind, Span};

/// How much of a definition is shown.
const MAX_LINES: usize = 12;

/// The names that expressions have without `vars`.
pub fn built_in(name: &str) -> Option<&'static str> {
    Some(match name {
        "t" => "The scene's time, in seconds.",
        "i" => "The number of this copy in the nearest repeat, from 0.",
        "n" => "How many copies the nearest repeat makes.",
        "ix" | "iy" | "iz" => "This copy's place along an axis of the nearest grid or map, from 0.",
        "x" | "y" => "A place on the terrain, in metres from its middle.",
        "pi" => "3.14159…",
        _ => return None,
    })
}

pub fn hover(page: &mut OpenDocument, offset: usize) -> Option<Hover> {
    let index = SymbolIndex::new(page.source.clone());
    let named = index.at(offset).and_then(|own| Some((own.span.clone(), name(page, own)?)));
    let (span, value) = named.or_else(|| word(&index, offset))?;
    let contents = HoverContents::Markup(MarkupContent { kind: MarkupKind::Markdown, value });
    Some(Hover { contents, range: Some(range(&page.source, span)) })
}

/// A field, a choice or a function.
fn word(index: &SymbolIndex, offset: usize) -> Option<(Span, String)> {
    let (text, mut found) = (index.source.text.as_str(), None);
    schema::walk(&index.tree, text, schema::SCENE, &mut |&TypedNode { node, holds, .. }| {
        if !node.span.contains(&offset) {
            return;
        }
        let variant = node.name(text);
        let span = node.span.start..node.span.start + variant.len();
        let choice = holds
            .choices()
            .iter()
            .find(|choice| choice.name == variant && span.contains(&offset))
            .map(|choice| (span, choice));
        let key = node.children.iter().filter_map(|child| child.key.clone()).find(|key| key.contains(&offset));
        let field = key.and_then(|key| Some((key.clone(), holds.field(variant, &text[key])?)));
        if let Some((span, field)) = choice.or(field) {
            found = Some((span, format!("**{}**\n\n{}", field.name, field.doc)));
        } else if node.kind == Kind::Text && matches!(holds.quoted(), Some(Type::Number(_))) {
            let start = text[..offset].trim_end_matches(char::is_alphanumeric).len();
            let span = start..text.len() - text[offset..].trim_start_matches(char::is_alphanumeric).len();
            let function = Function::all().find(|function| function.name() == &text[span.clone()]);
            let input = built_in(&text[span.clone()])
                .filter(|_| matches!(holds.quoted(), Some(Type::Number(Coercion::Height))));
            found = function
                .map(|function| format!("`{}`\n\n{}", function.usage, function.doc))
                .or(input.map(String::from))
                .map(|doc| (span, doc));
        }
    });
    found
}

fn name(page: &mut OpenDocument, Occurrence { symbol_kind, name, .. }: &Occurrence) -> Option<String> {
    let mut parts = Vec::new();
    if let Some(shape) =
        matches!(symbol_kind, SymbolKind::Model | SymbolKind::ModelFile).then(|| page.loader.shape_of(name)).flatten()
    {
        let bounds = shape.bounds();
        parts.push(format!(
            "**{} m**, from ({}) to ({})",
            rounded(bounds.size()).join(" × "),
            rounded(bounds.min.as_dvec3() + shape.offset).join(", "),
            rounded(bounds.max.as_dvec3() + shape.offset).join(", ")
        ));
        parts.push(format!(
            "{}; parts: {}",
            counted(shape.geometry.triangle_count(), "triangle"),
            quoted_list(&shape.geometry.parts)
        ));
    }
    let (project, _) = page.loader.latest.as_ref()?;
    let symbols = SymbolTable::new(project, 0);
    if let Some(&owner) = symbols.owners.get(&(*symbol_kind, name.as_str())) {
        parts.extend(
            symbols
                .value_of(name)
                .filter(|_| *symbol_kind == SymbolKind::Var)
                .map(|value| format!("**{}**", value as f32)),
        );
        let (text, tree) = project.files[owner].document.head_tree();
        let written: Vec<&str> =
            text[tree.find(text, &symbol_kind.entry(name)).extent()].lines().take(MAX_LINES).collect();
        parts.push(format!("````ron\n{}\n````", written.join("\n").chars().take(2000).collect::<String>()));
    } else if *symbol_kind == SymbolKind::Var {
        parts.extend(built_in(name).map(String::from));
    }
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}
