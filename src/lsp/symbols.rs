//! The outline of a text, and its colours.

use lsp_types::{ColorInformation, ColorPresentation, ColorPresentationParams, DocumentSymbol, SymbolKind, TextEdit};

use super::document::range;
use crate::files::Source;
use crate::scene::Color;
use crate::scene::schema::{self, Type, TypedNode};
use crate::syntax::{self, Kind, Node, unquote};

pub fn symbols(source: &Source) -> Vec<DocumentSymbol> {
    let text = source.text.as_str();
    let of_field = |field: &Node| {
        let key = field.key_text(text)?;
        let kind = if key == "vars" { SymbolKind::VARIABLE } else { SymbolKind::CONSTANT };
        let inner = match field.kind {
            _ if key == "entities" => entities(source, field),
            Kind::Map => field
                .children
                .iter()
                .filter_map(|entry| Some(symbol(source, entry, &entry.key_text(text)?, kind)))
                .collect(),
            _ => Vec::new(),
        };
        Some(DocumentSymbol { children: Some(inner), ..symbol(source, field, &key, SymbolKind::NAMESPACE) })
    };
    syntax::parse(text).0.children.iter().filter_map(of_field).collect()
}

fn entities(source: &Source, list: &Node) -> Vec<DocumentSymbol> {
    let text = source.text.as_str();
    let of_entity = |entity: &Node| {
        let is_word = |value: &&Node| value.kind == Kind::Text || !value.name(text).is_empty();
        let label = ["name", "prefab", "model", "scene", "light", "repeat"]
            .iter()
            .find_map(|key| entity.field(text, key).filter(is_word));
        let label = label.map(|value| {
            if value.kind == Kind::Text { unquote(text, value.span.clone()) } else { value.name(text).into() }
        });
        symbol(source, entity, label.as_deref().unwrap_or("entity"), SymbolKind::OBJECT)
    };
    list.children.iter().map(of_entity).collect()
}

#[allow(deprecated, reason = "the struct cannot be made without its `deprecated` field")]
fn symbol(source: &Source, node: &Node, name: &str, kind: SymbolKind) -> DocumentSymbol {
    let range = range(source, node.extent());
    let children = node.field(&source.text, "children").map(|children| entities(source, children));
    // Editors refuse a blank name.
    let name = if name.trim().is_empty() { format!("\"{name}\"") } else { name.to_owned() };
    DocumentSymbol { name, detail: None, kind, tags: None, deprecated: None, range, selection_range: range, children }
}

pub fn colors(source: &Source) -> Vec<ColorInformation> {
    let (text, mut colors) = (source.text.as_str(), Vec::new());
    let tree = syntax::parse(text).0;
    schema::walk(&tree, text, schema::SCENE, &mut |&TypedNode { node, holds, .. }| {
        let is_plain = matches!(holds.quoted(), Some(Type::ColorText))
            && node.children.iter().all(|part| part.kind == Kind::Number);
        if let Some(Color([red, green, blue, alpha])) =
            is_plain.then(|| ron::from_str(&text[node.span.clone()]).ok()).flatten()
        {
            colors.push(ColorInformation {
                range: range(source, node.span.clone()),
                color: lsp_types::Color { red, green, blue, alpha },
            });
        }
    });
    colors
}

/// The ways to write a colour that was chosen in the editor's picker.
pub fn spellings(params: &ColorPresentationParams) -> Vec<ColorPresentation> {
    let lsp_types::Color { red, green, blue, alpha } = params.color;
    let parts = [red, green, blue, alpha].into_iter().take(if alpha < 1.0 { 4 } else { 3 });
    let numbers: Vec<String> = parts.map(|part| ((part * 1000.0).round() / 1000.0).to_string()).collect();
    let hex = csscolorparser::Color::new(red, green, blue, alpha).to_css_hex().to_string();
    let spelling = |label: String| ColorPresentation {
        text_edit: Some(TextEdit::new(params.range, label.clone())),
        label,
        additional_text_edits: None,
    };
    [format!("\"{hex}\""), format!("({})", numbers.join(", "))].map(spelling).into()
}
