//! What may stand where in a scene's text.
//!
//! The types say how a value is read. This says which quoted texts are expressions, names and paths,
//! and gives the editor its words. A test holds the two together.

mod fields;

pub use fields::{ENTITY, SCENE};

use crate::syntax::{Kind, Node, Step};

/// What a quoted name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Model,
    Texture,
    Material,
    Prefab,
    Var,
    Camera,
    Entity,
    /// One of a model's own materials.
    Part,
    Include,
    Scene,
    ModelFile,
    ImageFile,
}

impl SymbolKind {
    /// Those that a table defines and other files can take in.
    pub const DEFINED: [Self; 5] = [Self::Model, Self::Texture, Self::Material, Self::Prefab, Self::Var];

    pub fn word(self) -> &'static str {
        match self {
            Self::Model | Self::ModelFile => "model",
            Self::Texture | Self::ImageFile => "texture",
            Self::Material => "material",
            Self::Prefab => "prefab",
            Self::Var => "var",
            Self::Camera => "camera",
            Self::Entity => "entity",
            Self::Part => "part",
            Self::Include => "include",
            Self::Scene => "scene",
        }
    }

    /// The way to a definition, from the top of its file.
    pub fn entry(self, name: &str) -> Vec<Step> {
        vec![format!("{}s", self.word()).as_str().into(), name.into()]
    }
}

/// What becomes of a number that an expression gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coercion {
    Any,
    /// Rounded down.
    Whole,
    /// Kept from 0 to 1.
    Share,
    /// Kept at 0 or more.
    Amount,
    /// 0 is off, and anything else on.
    Switch,
    /// Worked out for each `x` and `y`.
    Height,
}

#[derive(Clone, Copy, Debug)]
pub enum Type {
    Number(Coercion),
    Flag,
    Text,
    ColorText,
    /// Quoted text that refers to something.
    Use(SymbolKind),
    /// Quoted text that gives something its name.
    Naming(SymbolKind),
    /// Values in `( … )`.
    Tuple(&'static Type),
    /// Values in `[ … ]`.
    List(&'static Type),
    /// Keys and values in `{ … }`.
    Table(&'static Type, &'static Type),
    Fields(&'static [Field]),
    /// One of these words, each with fields of its own.
    Choice(&'static [Field]),
    Either(&'static [Type]),
    /// Stands for [`ENTITY`], which holds itself.
    Entity,
}

#[derive(Debug)]
pub struct Field {
    pub name: &'static str,
    pub holds: Type,
    pub doc: &'static str,
}

impl Type {
    /// The first answer that any of its forms gives.
    pub fn find<T>(self, ask: &mut impl FnMut(Self) -> Option<T>) -> Option<T> {
        match self {
            Self::Either(forms) => forms.iter().find_map(|form| form.find(ask)),
            Self::Entity => ask(Self::Fields(ENTITY)),
            form => ask(form),
        }
    }

    pub fn choices(self) -> &'static [Field] {
        self.find(&mut |form| if let Self::Choice(choices) = form { Some(choices) } else { None }).unwrap_or(&[])
    }

    /// The lists of fields that may stand in its parentheses, after the word `variant`.
    fn field_lists<T>(self, variant: &str, ask: &mut impl FnMut(&'static [Field]) -> Option<T>) -> Option<T> {
        let chosen = self.choices().iter().find(|choice| choice.name == variant).map_or(self, |choice| choice.holds);
        chosen.find(&mut |form| if let Self::Fields(fields) = form { ask(fields) } else { None })
    }

    pub fn fields(self, variant: &str) -> Vec<&'static Field> {
        let mut all = Vec::new();
        self.field_lists(variant, &mut |fields| {
            all.extend(fields);
            None::<()>
        });
        all
    }

    pub fn field(self, variant: &str, name: &str) -> Option<&'static Field> {
        self.field_lists(variant, &mut |fields| fields.iter().find(|field| field.name == name))
    }

    /// The types of its keys and values.
    pub fn table(self) -> Option<(Self, Self)> {
        self.find(&mut |form| if let Self::Table(key, value) = form { Some((*key, *value)) } else { None })
    }

    /// The type of what stands in it under `key`, or with no key.
    pub fn inner(self, variant: &str, key: Option<&str>) -> Option<Self> {
        match key {
            Some(key) => self.table().map(|(_, value)| value).or_else(|| Some(self.field(variant, key)?.holds)),
            None => self.find(&mut |form| match form {
                Self::Tuple(item) | Self::List(item) => Some(*item),
                _ => None,
            }),
        }
    }

    /// What quoted text is here.
    pub fn quoted(self) -> Option<Self> {
        self.find(&mut |form| {
            matches!(form, Self::Number(_) | Self::Text | Self::ColorText | Self::Use(_) | Self::Naming(_))
                .then_some(form)
        })
    }
}

/// A value in the text, with what the schema says of it.
pub struct TypedNode<'a> {
    pub node: &'a Node,
    pub holds: Type,
    /// The type of its key, if it is an entry of a table.
    pub key: Option<Type>,
    /// The way to it from the nearest entity, or else from the top of the file.
    pub path: &'a [Step],
}

/// Visits each value that the schema knows, before what it holds.
pub fn walk(root: &Node, text: &str, holds: Type, visit: &mut impl FnMut(&TypedNode)) {
    fn go(at: (&Node, Type, Option<Type>), text: &str, path: &mut Vec<Step>, visit: &mut impl FnMut(&TypedNode)) {
        let (node, holds, key) = at;
        visit(&TypedNode { node, holds, key, path });
        let variant = node.name(text);
        if let ("Some", [inner]) = (variant, &node.children[..]) {
            return go((inner, holds, None), text, path, visit);
        }
        let mut own = Vec::new();
        let path = if matches!(holds, Type::Entity) { &mut own } else { path };
        let key_type = holds.table().filter(|_| node.kind == Kind::Map).map(|(key, _)| key);
        for (index, child) in node.children.iter().enumerate() {
            let key = child.key_text(text);
            if let Some(inner) = holds.inner(variant, key.as_deref()) {
                path.push(key.map_or(Step::Index(index), |key| (*key).into()));
                go((child, inner, key_type), text, path, visit);
                path.pop();
            }
        }
    }
    go((root, holds, None), text, &mut Vec::new(), visit);
}

/// Which of a vector's or turn's numbers a step leads to.
pub fn component(step: &Step) -> Option<usize> {
    match step {
        Step::Index(index) => Some(*index),
        Step::Key(key) => {
            [["x", "roll"], ["y", "pitch"], ["z", "yaw"]].iter().position(|names| names.contains(&&**key))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::files::Source;
    use crate::scene::Document;

    /// The words that the reader offers in place of an unknown one, which stands between `before` and `after`.
    fn offered(before: &str, after: &str) -> Vec<String> {
        let (_, problems) = Document::read(Source::new("".into(), format!("{before}qqqqqqqq{after}")), None);
        let help = problems.iter().find_map(|problem| problem.help.as_deref()?.strip_prefix("the choices are "));
        help.map_or(Vec::new(), |help| help.split(", ").map(|word| word.trim_matches('`').to_owned()).collect())
    }

    fn compare(holds: Type, before: &str, after: &str, words: &mut Vec<&str>) {
        if let Type::Entity = holds
            && before != "(entities: ["
        {
            return;
        }
        let choices: Vec<&str> = holds.choices().iter().map(|choice| choice.name).collect();
        if !choices.is_empty() {
            assert_eq!(offered(before, after), choices, "after {before}");
            words.extend(&choices);
        }
        for variant in choices.into_iter().chain([""]) {
            let mut fields = holds.fields(variant);
            words.extend(fields.iter().map(|field| field.name));
            // A pick is gone by the time that the reader sees the text.
            fields.retain(|field| !["pick", "by"].contains(&field.name));
            if !fields.is_empty() {
                let names: Vec<&str> = fields.iter().map(|field| field.name).collect();
                assert_eq!(offered(&format!("{before}{variant}("), &format!(": 1){after}")), names, "after {before}");
            }
            for field in fields {
                assert!(!field.doc.is_empty());
                compare(field.holds, &format!("{before}{variant}({}: ", field.name), &format!("){after}"), words);
            }
        }
        match holds {
            Type::Table(_, value) => compare(*value, &format!("{before}{{\"a\": "), &format!("}}{after}"), words),
            Type::List(item) => compare(*item, &format!("{before}["), &format!("]{after}"), words),
            _ => {}
        }
    }

    #[test]
    fn the_schema_the_types_and_the_manual_agree() {
        let mut words = Vec::new();
        compare(SCENE, "", "", &mut words);
        assert!(words.len() > 150);
        let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
        let manual: String = pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
        let in_code = manual.split('`').skip(1).step_by(2);
        let documented: Vec<&str> =
            in_code.flat_map(|code| code.split(|c: char| !c.is_alphanumeric() && c != '_')).collect();
        words.retain(|word| !documented.contains(word));
        assert_eq!(words, [""; 0], "these are not in the manual");
    }
}
