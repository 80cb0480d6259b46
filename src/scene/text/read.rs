//! One slice of text to one value, with `ron`'s errors put into a person's words.

use ron::Error as Ron;
use ron::extensions::Extensions;
use serde::de::DeserializeOwned;

use crate::diagnostic::{Diagnostic, nearest, quoted_list, suggest};
use crate::scene::Check;
use crate::scene::check::ValidationError;
use crate::syntax::{self, Kind, Node, Span, SyntaxError};

/// Each one costs another reading of the slice.
const MAX_PROBLEMS: usize = 20;

/// What other tools call a thing, and the fields or variants that it may be here.
const OTHER_WORDS: &[(&[&str], &[&str])] = &[
    (&["rotation", "rot", "rotate", "euler", "angles"], &["orientation"]),
    (&["translation", "translate", "location", "loc", "at", "eye"], &["position"]),
    (&["mesh", "shape", "geometry", "obj", "file", "src", "source"], &["model", "path"]),
    (&["meshes"], &["models"]),
    (&["objects", "nodes", "items"], &["entities", "children"]),
    (&["size", "scaling"], &["scale", "half_extents"]),
    (&["target", "focus", "center"], &["look_at"]),
    (&["image", "tex", "map", "diffuse_map"], &["texture"]),
    (&["albedo", "base_color", "diffuse", "tint"], &["color"]),
    (&["clear_color", "bg", "sky"], &["background"]),
    (&["metalness", "metal"], &["metallic"]),
    (&["emission", "glow"], &["emissive"]),
    (&["alpha"], &["opacity"]),
    (&["double_sided"], &["two_sided"]),
    (&["strength", "power", "energy", "brightness"], &["intensity"]),
    (&["bounce", "bounciness"], &["restitution"]),
    (&["rigid_body", "rigidbody"], &["body"]),
    (&["wireframe"], &["draw"]),
    (&["id", "label"], &["name"]),
    (&["directional", "directionallight"], &["Sun"]),
    (&["cube", "cuboid"], &["Box"]),
    (&["ball"], &["Sphere"]),
    (&["variables", "constants", "params", "parameters"], &["vars", "with"]),
    (&["templates", "blueprints"], &["prefabs"]),
    (&["template", "instance", "extends", "use"], &["prefab"]),
    (&["import", "imports"], &["include"]),
    (&["on_top_of", "above", "atop"], &["on"]),
    (&["next_to", "near"], &["beside"]),
    (&["facing", "face", "lookat", "aim"], &["look_at"]),
    (&["array", "copies", "instances"], &["repeat"]),
    (&["n", "number", "times", "amount"], &["count"]),
    (&["spacing", "offset", "gap", "size"], &["step", "area"]),
    (&["distance", "spacing", "margin"], &["gap", "spacing"]),
    (&["target", "to", "name"], &["of"]),
    (&["shelf"], &["level"]),
    (&["map"], &["rows"]),
    (&["legend", "keys"], &["key"]),
    (&["circle", "radial"], &["Ring"]),
    (&["row", "linear"], &["Line"]),
    (&["random"], &["Scatter"]),
    (&["behind", "rear"], &["Back"]),
];

/// The problems of a text, and what could be read of it with its bad fields left out.
pub type Parsed<T> = (Option<T>, Vec<SyntaxError>);

/// Reads and checks a slice that is free of syntax errors.
pub fn read<T: DeserializeOwned + Check>(text: &str) -> Parsed<T> {
    match deserialize::<T>(text) {
        Ok(value) if value.mistakes().is_empty() => (Some(value), Vec::new()),
        _ => explain(text),
    }
}

/// The value, or the error and the byte at which `ron` stopped.
pub fn deserialize<T: DeserializeOwned>(text: &str) -> Result<T, (Ron, usize)> {
    deserialize_as_written(text).or_else(|error| match syntax::with_decimal_numbers(text) {
        // `ron` reads `0x10` only where a whole number is asked for.
        Some(decimal) => deserialize_as_written(&decimal),
        None => Err(error),
    })
}

fn deserialize_as_written<T: DeserializeOwned>(text: &str) -> Result<T, (Ron, usize)> {
    // The scanner has already bounded the nesting.
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME).without_recursion_limit();
    let mut ron = ron::Deserializer::from_str_with_options(text, &options).map_err(|error| (error.code, 0))?;
    T::deserialize(&mut ron).map_err(|error| (error, text.len() - ron.remainder().len()))
}

/// Every problem of a slice. `ron` stops at the first, so each bad field is blanked out in turn.
fn explain<T: DeserializeOwned + Check>(text: &str) -> Parsed<T> {
    let (root, _) = syntax::parse(text);
    let mut rest = text.to_owned();
    let mut problems: Vec<SyntaxError> = Vec::new();
    for _ in 0..2 * MAX_PROBLEMS {
        let offsets: Vec<usize> = match deserialize::<T>(&rest).map(|value| (value.mistakes(), value)) {
            Ok((mistakes, value)) if mistakes.is_empty() => return (Some(value), problems),
            Ok((mistakes, _)) => {
                // A mistake beside a blanked field may be no more than that field's absence.
                let blanked = rest != text;
                let of_one_value = |node: &Node| !blanked || node.children.is_empty() && node.kind != Kind::Word;
                let report = |mistake: ValidationError| {
                    let node = root.find(text, &mistake.path);
                    if of_one_value(node)
                        && !(blanked && mistake.path.contains(&"rows".into()))
                        && problems.last().is_none_or(|last| last.span != node.span)
                    {
                        problems.push(SyntaxError::new(node.span.clone(), mistake.diagnostic));
                    }
                    node.span.start
                };
                mistakes.into_iter().take(MAX_PROBLEMS).map(report).collect()
            }
            Err((error, offset)) => {
                let offset = if follows_its_cause(&error) { offset.saturating_sub(1) } else { offset };
                let node = root.around(offset).pop().unwrap_or(&root);
                if rest[node.span.clone()] == text[node.span.clone()] {
                    let mut problem = translate(error, node, text);
                    if problem.diagnostic.help.is_none() || problem.diagnostic.message == "expected a name" {
                        problem.diagnostic = problem.diagnostic.maybe_help(choices::<T>(&rest, node));
                    }
                    problems.push(problem);
                }
                vec![offset]
            }
        };
        let before = rest.clone();
        for offset in offsets {
            let field = root.around(offset).into_iter().rfind(|node| node.key.is_some());
            if let Some(field) = field {
                blank(&mut rest, field.extent());
            }
        }
        if rest == before || problems.len() >= MAX_PROBLEMS {
            break;
        }
    }
    (None, problems)
}

/// The words that may stand in a value's place, as `ron` lists them for one that is not among them.
fn choices<T: DeserializeOwned>(text: &str, node: &Node) -> Option<String> {
    match deserialize::<T>(&[&text[..node.span.start], "Unknown", &text[node.span.end..]].concat()) {
        Err((Ron::NoSuchEnumVariant { expected, found, .. }, _)) if found == "Unknown" => {
            let meant =
                nearest(text[node.span.clone()].trim_matches('"'), expected).filter(|_| node.kind == Kind::Text);
            Some(meant.map_or_else(
                || format!("the choices are {}", quoted_list(expected)),
                |meant| format!("write `{meant}`, without quotes"),
            ))
        }
        _ => None,
    }
}

/// Puts spaces in place of a field and the comma after it.
fn blank(text: &mut String, mut field: Span) {
    let after = syntax::first_token(&text[field.end..]);
    if text[field.end..][after.clone()] == *"," {
        field.end += after.end;
    }
    text.replace_range(field.clone(), &" ".repeat(field.len()));
}

/// Whether `ron` has taken the offending text by the time that it raises the error.
fn follows_its_cause(error: &Ron) -> bool {
    matches!(
        error,
        Ron::Message(_)
            | Ron::InvalidValueForType { .. }
            | Ron::NoSuchStructField { .. }
            | Ron::NoSuchEnumVariant { .. }
            | Ron::ExpectedDifferentStructName { .. }
    )
}

fn translate(error: Ron, node: &Node, text: &str) -> SyntaxError {
    let written = &text[node.span.clone()];
    let mut span = node.span.clone();
    let quote = (node.kind == Kind::Word || node.kind == Kind::Number).then(|| format!("write `\"{written}\"`"));
    let unquote = (node.kind == Kind::Text).then(|| format!("write `{}`, without quotes", written.trim_matches('"')));
    let (message, help) = match error {
        Ron::NoSuchStructField { expected, found, .. } => {
            span = node.key.clone().unwrap_or(span);
            (format!("unknown field `{found}`"), field_help(&found, expected))
        }
        Ron::NoSuchEnumVariant { expected, found, .. } => {
            span.end = span.end.min(span.start + found.len());
            (format!("`{found}` is not one of the choices here"), word_help(&found, expected))
        }
        Ron::MissingStructField { field, .. } => (format!("the field `{field}` is missing"), None),
        Ron::Message(message) => match message.split_once("; ") {
            Some((message, help)) => (message.to_owned(), Some(help.to_owned())),
            None if written.to_lowercase().parse::<bool>().is_ok() => {
                (message, Some(format!("write `{}`", written.to_lowercase())))
            }
            None if node.kind == Kind::Word
                && (message.contains('"') || message.contains("quotes") || message.contains("one number")) =>
            {
                (message, quote)
            }
            None if node.kind == Kind::Text && written.contains(',') => {
                let parts = written.trim_matches(['"', '(', ')']).split(',').map(str::trim);
                let parts: Vec<_> = parts
                    .map(|part| if part.parse::<f64>().is_ok() { part.to_owned() } else { format!("\"{part}\"") })
                    .collect();
                (message, Some(format!("write `({})`", parts.join(", "))))
            }
            None => (
                message,
                with_decimal_points(node, written).map(|meant| format!("decimals are written with a point: `{meant}`")),
            ),
        },
        Ron::ExpectedFloat | Ron::ExpectedInteger | Ron::FloatUnderscore | Ron::UnderscoreAtBeginning => {
            let help =
                (node.kind == Kind::Word).then(|| format!("a var or expression goes in quotes: write `\"{written}\"`"));
            ("expected a number".to_owned(), help)
        }
        Ron::ExpectedBoolean => {
            let meant = written.trim_matches('"').to_lowercase().parse::<bool>().ok();
            ("expected `true` or `false`".to_owned(), meant.map(|meant| format!("write `{meant}`")))
        }
        Ron::ExpectedString => ("expected text in quotes".to_owned(), quote),
        Ron::ExpectedIdentifier => ("expected a name".to_owned(), unquote),
        Ron::ExpectedArray => {
            ("expected a list in `[ … ]`".to_owned(), (node.kind == Kind::Text).then(|| format!("write `[{written}]`")))
        }
        Ron::ExpectedMap => {
            let entry = |child: &Node| Some(format!("\"{}\": {}", child.key_text(text)?, &text[child.span.clone()]));
            let entries = node
                .children
                .iter()
                .map(entry)
                .collect::<Option<Vec<_>>>()
                .filter(|all| !all.is_empty() && written.len() < 60);
            let meant = entries.map_or("\"name\": …".to_owned(), |entries| entries.join(", "));
            ("expected names and values in `{ … }`".to_owned(), Some(format!("write `{{{meant}}}`")))
        }
        Ron::ExpectedDifferentStructName { expected, found } if node.kind == Kind::Group => {
            span.end = span.start + found.len();
            let help = match found.as_str() {
                "Sun" | "Point" | "Spot" | "Ambient" => format!("a light is part of an entity: `(light: {found}(…))`"),
                _ => format!("write `{expected}(…)`, or leave the name out"),
            };
            (format!("`{found}` does not belong here"), Some(help))
        }
        Ron::ExpectedStructLike | Ron::ExpectedNamedStructLike(_) | Ron::ExpectedDifferentStructName { .. } => {
            let help = (node.kind == Kind::Text && node.key_text(text).is_some_and(|key| key.chars().count() == 1))
                .then(|| format!("write `(prefab: {written})` or `(model: {written})`"));
            ("expected fields in `( … )`".to_owned(), help)
        }
        _ => ("this kind of value does not fit here".to_owned(), None),
    };
    let means_nothing = ["null", "nil", "none", "undefined"].contains(&written.to_lowercase().as_str());
    let help = if means_nothing && span == node.span {
        Some("to give no value, leave the field out".to_owned())
    } else {
        help
    };
    SyntaxError::new(span, Diagnostic::error(message).maybe_help(help))
}

/// `(0,5, 1, 2)` as `(0.5, 1, 2)`, where only the commas with a space can be separators.
fn with_decimal_points(node: &Node, numbers: &str) -> Option<String> {
    if node.children.iter().any(|part| part.kind != Kind::Number || part.key.is_some()) {
        return None;
    }
    let meant = numbers.split(", ").map(|number| number.replace(',', ".")).collect::<Vec<_>>().join(", ");
    (numbers.contains(", ") && !numbers.contains('.') && meant != numbers).then_some(meant)
}

fn field_help(found: &str, expected: &[&str]) -> Option<String> {
    match found {
        _ if expected.is_empty() => Some("this takes no fields".to_owned()),
        "model" | "position" | "light" | "lights" if expected.contains(&"entities") => {
            Some(format!("this belongs to an entity: `entities: [({}: …)]`", found.trim_end_matches('s')))
        }
        "roughness" | "metallic" | "emissive" | "opacity" | "unlit" if expected.contains(&"material") => {
            Some(format!("this belongs to a material: `material: ({found}: …)`"))
        }
        "mass" | "velocity" | "restitution" | "friction" if expected.contains(&"body") => {
            Some(format!("this belongs to a body: `body: ({found}: …)`"))
        }
        "level" if expected.contains(&"on") => Some("this belongs to `on`: `on: (of: \"name\", level: 2)`".to_owned()),
        "side" | "gap" if expected.contains(&"beside") => {
            Some(format!("this belongs to `beside`: `beside: (of: \"name\", {found}: …)`"))
        }
        "count" | "step" if expected.contains(&"repeat") => {
            Some("this belongs to a repeat: `repeat: Line(count: 5, step: (1, 0, 0))`".to_owned())
        }
        "position" if expected.contains(&"intensity") => Some("this belongs to the entity, beside `light`".to_owned()),
        _ => word_help(found, expected),
    }
}

fn word_help(found: &str, expected: &[&str]) -> Option<String> {
    let lower = found.to_lowercase();
    let known = OTHER_WORDS.iter().filter(|(theirs, _)| theirs.contains(&lower.as_str()));
    match known.flat_map(|(_, ours)| *ours).find(|ours| expected.contains(ours)) {
        Some(ours) => Some(format!("did you mean `{ours}`?")),
        None => suggest(found, expected),
    }
}
