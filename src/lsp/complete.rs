//! What may be typed at the cursor.

use std::collections::BTreeSet;
use std::path::Path;

use lsp_types::{CompletionItem, CompletionItemKind as Kind, CompletionList, Documentation, TextEdit};

use super::document::{OpenDocument, range};
use crate::assets::Builtin;
use crate::files::{self, has_extension, sniff};
use crate::scene::Template;
use crate::scene::expand::{CONSTANTS, INDICES, SymbolTable};
use crate::scene::expr::Function;
use crate::scene::schema::{self, Coercion, SymbolKind, Type};
use crate::syntax::{Cursor, Level, unquote};

/// A longer list is asked for again as more is typed.
const MAX_ITEMS: usize = 300;

const IMAGES: &[&str] = &["png", "jpg", "jpeg", "tga", "bmp", "tif", "tiff", "webp", "gif", "hdr", "exr", "ktx2"];

struct Completions<'a> {
    page: &'a mut OpenDocument,
    cursor: Cursor,
    items: Vec<CompletionItem>,
    is_incomplete: bool,
}

pub fn at(page: &mut OpenDocument, offset: usize) -> Option<CompletionList> {
    let source = page.source.clone();
    let text = source.text.as_str();
    let cursor = Cursor::at_end_of(&text[..offset])?;
    let (last, outer) = cursor.levels.split_last()?;
    let inner = |holds: Type, level: &Level| match &text[level.name.clone()] {
        "Some" => Some(holds),
        name => holds.inner(name, level.key().map(|key| unquote(text, key)).as_deref()),
    };
    let holds = outer.iter().try_fold(schema::SCENE, inner)?;
    let (value, name) = (inner(holds, last), &text[last.name.clone()]);
    let given: Vec<&str> = last.fields.iter().map(|(key, _)| &text[key.clone()]).collect();
    let (closer, is_in_value) = (last.closer, last.is_in_value);

    let mut offers = Completions { page, cursor, items: Vec::new(), is_incomplete: false };
    if closer == b')' && !is_in_value && !offers.cursor.is_quoted {
        let has_colon = text[offset..].trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').starts_with(':');
        for field in holds.fields(name).into_iter().filter(|field| !given.contains(&field.name)) {
            offers.add(
                field.name,
                &format!("{}{}", field.name, if has_colon { "" } else { ": " }),
                Kind::FIELD,
                field.doc,
            );
        }
    } else if closer == b'}' && !is_in_value {
        offers.value(holds.table()?.0);
    } else {
        offers.value(value?);
    }
    Some(CompletionList { is_incomplete: offers.is_incomplete, items: offers.items })
}

impl Completions<'_> {
    fn typed(&self) -> &str {
        &self.page.source.text[self.cursor.typed.clone()]
    }

    /// Narrows what is being typed to its last word or step.
    fn keep_after(&mut self, is_boundary: impl Fn(char) -> bool) {
        let kept = self.typed().rsplit(is_boundary).next().map_or(0, str::len);
        self.cursor.typed.start = self.cursor.typed.end - kept;
    }

    fn add(&mut self, label: &str, insert: &str, kind: Kind, doc: &str) {
        self.is_incomplete |= self.items.len() >= MAX_ITEMS;
        if self.items.len() < MAX_ITEMS {
            // In the middle of a word, the rest of that goes too.
            let (typed, rest) = (self.cursor.typed.clone(), &self.page.source.text[self.cursor.typed.end..]);
            let is_part = |c: char| {
                !typed.is_empty() && (c.is_alphanumeric() || c == '_' || kind == Kind::FILE && ".-".contains(c))
            };
            let replaced = typed.start..typed.end + rest.len() - rest.trim_start_matches(is_part).len();
            self.items.push(CompletionItem {
                label: label.to_owned(),
                kind: Some(kind),
                documentation: (!doc.is_empty()).then(|| Documentation::String(doc.to_owned())),
                sort_text: Some(format!("{:03}", self.items.len())),
                text_edit: Some(TextEdit::new(range(&self.page.source, replaced), insert.to_owned()).into()),
                ..Default::default()
            });
        }
    }

    /// Offers texts that go in quotes. Of very many, only those that match what has been typed.
    fn texts<S: AsRef<str>>(&mut self, texts: impl IntoIterator<Item = S>, kind: Kind) {
        let (texts, typed): (Vec<S>, _) = (texts.into_iter().collect(), self.typed().to_lowercase());
        let is_long = texts.len() > MAX_ITEMS / 2;
        self.is_incomplete |= is_long;
        let matching = texts.iter().map(S::as_ref).filter(|text| !is_long || text.to_lowercase().contains(&typed));
        for text in matching.take(MAX_ITEMS) {
            let escaped = text.replace('\\', "\\\\").replace('"', "\\\"");
            self.add(text, &if self.cursor.is_quoted { escaped } else { format!("\"{escaped}\"") }, kind, "");
        }
    }

    fn value(&mut self, holds: Type) {
        if !self.cursor.is_quoted {
            for choice in holds.choices() {
                self.add(choice.name, choice.name, Kind::ENUM_MEMBER, choice.doc);
            }
            if holds.find(&mut |form| matches!(form, Type::Flag).then_some(())).is_some() {
                for flag in ["true", "false"] {
                    self.add(flag, flag, Kind::KEYWORD, "");
                }
            }
        }
        match holds.quoted() {
            Some(Type::Number(rule)) if self.cursor.is_quoted => self.expression(rule),
            Some(Type::ColorText) => {
                let names: BTreeSet<&str> = csscolorparser::NAMED_COLORS.keys().map(|name| name.as_str()).collect();
                self.texts(names, Kind::COLOR);
            }
            Some(Type::Use(symbol_kind)) => self.names(symbol_kind),
            _ => {}
        }
    }

    fn defined(&self, symbol_kind: SymbolKind) -> Vec<String> {
        let project = self.page.loader.latest.as_ref().map(|(project, _)| project);
        project.map_or(Vec::new(), |project| {
            SymbolTable::new(project, 0).names(symbol_kind).into_iter().map(String::from).collect()
        })
    }

    fn expression(&mut self, rule: Coercion) {
        self.keep_after(|c| !c.is_alphanumeric() && c != '_');
        self.texts(self.defined(SymbolKind::Var), Kind::VARIABLE);
        let inputs = if rule == Coercion::Height { vec!["x", "y"] } else { [&["t"], &INDICES[..]].concat() };
        for name in inputs.into_iter().chain([CONSTANTS[0].0]) {
            self.add(name, name, Kind::CONSTANT, super::hover::built_in(name).unwrap_or_default());
        }
        for function in Function::all() {
            self.add(
                function.name(),
                &format!("{}(", function.name()),
                Kind::FUNCTION,
                &format!("{}: {}", function.usage, function.doc),
            );
        }
    }

    fn names(&mut self, symbol_kind: SymbolKind) {
        let scene = self.beside("scene").and_then(|path| {
            let (project, _) = self.page.loader.latest.clone()?;
            let file = *project.files[0].leads.get(path.as_str())?;
            Some((project, file))
        });
        match (symbol_kind, scene) {
            (SymbolKind::Entity, scene) => {
                self.keep_after(|c| c == '/');
                return self.entities(scene.map(|(_, file)| file));
            }
            (SymbolKind::Part, _) => {
                let shape = self.beside("model").and_then(|model| self.page.loader.shape_of(&model));
                return self.texts(shape.iter().flat_map(|shape| &shape.geometry.parts), Kind::PROPERTY);
            }
            (SymbolKind::Var, Some((project, file))) => {
                return self.texts(SymbolTable::new(&project, file).names(symbol_kind), Kind::VARIABLE);
            }
            _ => {}
        }
        if !self.typed().contains('/') {
            self.texts(self.defined(symbol_kind), Kind::REFERENCE);
            if matches!(symbol_kind, SymbolKind::Model | SymbolKind::ModelFile) {
                self.texts(Builtin::ALL.map(|(name, _)| name), Kind::CONSTANT);
            }
        }
        match symbol_kind {
            SymbolKind::Model | SymbolKind::ModelFile => self.files(sniff::MODELS),
            SymbolKind::Texture | SymbolKind::ImageFile => self.files(IMAGES),
            SymbolKind::Include | SymbolKind::Scene => self.files(&["ron"]),
            _ => {}
        }
    }

    /// A field of the entity whose `with`, `override` or `parts` the cursor is in.
    fn beside(&self, field: &str) -> Option<String> {
        let (text, [.., entity, table]) = (&self.page.source.text, &self.cursor.levels[..]) else { return None };
        let (_, value) = entity.fields.iter().find(|(key, _)| text[key.clone()] == *field && table.closer == b'}')?;
        Some(unquote(text, value.clone()).into_owned())
    }

    /// In an `override`, only those of the entity's prefab or `scene`.
    fn entities(&mut self, scene: Option<usize>) {
        fn gather<'a>(template: &'a Template, names: &mut Vec<&'a str>) {
            let prefab = template.composition().prefabs.first().filter(|_| template.components.name.is_none());
            names.push(prefab.map_or(template.components.base(), |prefab| prefab));
            for child in &template.composition().children {
                gather(child, names);
            }
        }
        let Some((project, _)) = self.page.loader.latest.clone() else { return };
        let mut names = Vec::new();
        let symbols = SymbolTable::new(&project, 0);
        let first = self.beside("prefab").and_then(|name| symbols.prefabs.get(&*name));
        for (_, prefab) in
            std::iter::successors(first, |(_, prefab)| symbols.prefabs.get(&**prefab.composition().prefabs.first()?))
                .take(100)
        {
            for child in &prefab.composition().children {
                gather(child, &mut names);
            }
        }
        for (_, file) in project
            .files
            .iter()
            .enumerate()
            .filter(|(file, _)| first.is_none() && scene.is_none_or(|scene| scene == *file))
        {
            let in_prefabs = file.head.prefabs.values().flat_map(|prefab| &prefab.composition().children);
            file.document
                .slices
                .iter()
                .map(|slice| &*slice.entity)
                .chain(in_prefabs)
                .for_each(|template| gather(template, &mut names));
        }
        let mut seen = foldhash::HashSet::default();
        self.texts(names.into_iter().filter(|&name| name != "entity" && seen.insert(name)), Kind::REFERENCE);
    }

    fn files(&mut self, extensions: &[&str]) {
        let own = &self.page.source.path;
        let folder =
            own.parent().unwrap_or(Path::new("")).join(self.typed().rsplit_once('/').map_or("", |(folder, _)| folder));
        // These are not the scene's files, which are watched.
        let disk = files::Files::default();
        let (mut folders, mut wanted) = (Vec::new(), Vec::new());
        let listing = disk.list(&folder);
        for name in files::find::typeable(&listing).filter(|name| !name.starts_with('.') && folder.join(name) != *own) {
            if has_extension(name, extensions) {
                wanted.push(name.to_owned());
            } else if has_extension(name, &["zip"]) || disk.kind(&folder.join(name)) == files::FileKind::Folder {
                folders.push(format!("{name}/"));
            }
        }
        self.keep_after(|c| c == '/');
        self.texts(wanted, Kind::FILE);
        self.texts(folders, Kind::FOLDER);
    }
}
