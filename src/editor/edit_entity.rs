//! The smallest edits to one entity's or camera's text that say a change.

use foldhash::HashMap;
use glam::{DVec3, Quat, Vec3};

use super::edit_expr::{self, NumberEdit};
use crate::scene::schema::{self, ENTITY};
use crate::scene::{Name, Orientation, Relations, Template, TransformDelta};
use crate::syntax::{self, Kind, Node, Step, Style, TextEdit, insert_in, spliced};
use crate::world::{CameraPose, Lens};

/// The splices, or why there can be none.
pub type Edit = Result<Vec<TextEdit>, String>;

const AXES: [&str; 3] = ["x", "y", "z"];
const ANGLES: [&str; 3] = ["roll", "pitch", "yaw"];

/// A number from the window, without the noise that widening it would add.
fn exact(number: f32) -> f64 {
    number.to_string().parse().unwrap_or_default()
}

impl TransformDelta {
    pub fn field(self) -> &'static str {
        match self {
            Self::Shift(_) => "position",
            Self::Yaw(_) | Self::Tilt(_) => "orientation",
            Self::Scale(_) => "scale",
        }
    }
}

/// Adjusts the entity that `text` is. `inherited` is its prefab's text for the field.
pub fn adjust(text: &str, delta: TransformDelta, inherited: Option<&str>) -> Edit {
    let entity = syntax::parse(text).0;
    let (key, style) = (delta.field(), Style::of(text, &entity));
    if let Some(value) = entity.field(text, key) {
        return adjust_value(text, value.bare(text), delta, style);
    }
    let default = match delta {
        TransformDelta::Shift(_) | TransformDelta::Tilt(_) => style.tuple([0.0; 3]),
        TransformDelta::Yaw(_) => format!("({})", style.field("yaw", "0")),
        TransformDelta::Scale(_) => "1".to_owned(),
    };
    let start = inherited.unwrap_or(&default);
    let splices = adjust_value(start, syntax::parse(start).0.bare(start), delta, style)?;
    let rank = |key: &str| ENTITY.iter().position(|field| field.name == key);
    // A prefab's name reads best beside the entity's, though the format lists it late.
    let comes_before = |field: &Node| {
        field.key_text(text).is_some_and(|own| rank(&own) < rank(key) || own == "prefab" || own == "scene")
    };
    let after = entity.children.iter().rposition(comes_before).or(Some(0));
    let new = style.field(key, &spliced(start, &splices).0);
    Ok(if splices.is_empty() { splices } else { insert_in(text, &entity, after, &new, style) })
}

fn adjust_value(text: &str, value: &Node, delta: TransformDelta, style: Style) -> Edit {
    let has_axis = value.field(text, "axis").is_some();
    match delta {
        TransformDelta::Shift(by) => {
            parts(text, value, AXES, (0.0, by.to_array().map(|part| NumberEdit::Add(exact(part)))), style)
        }
        TransformDelta::Yaw(by) if !has_axis => {
            parts(text, value, ANGLES, (0.0, [0.0, 0.0, exact(by)].map(NumberEdit::Add)), style)
        }
        TransformDelta::Yaw(by) => turn(text, value, style, |old| Quat::from_rotation_z(by.to_radians()) * old),
        TransformDelta::Tilt(by) => turn(text, value, style, |old| old * by),
        TransformDelta::Scale(by) => {
            let changes = by.to_array().map(|factor| NumberEdit::Times(exact(factor)));
            if matches!(value.kind, Kind::Group | Kind::List) {
                return parts(text, value, AXES, (1.0, changes), style);
            }
            let own = &text[value.span.clone()];
            let of_one = |change| edit_expr::change(own, &syntax::parse(own).0, change, style).unwrap_or_default();
            if by == Vec3::splat(by.x) {
                return Ok(of_one(changes[0]).into_iter().map(|splice| splice.shifted(value.span.start)).collect());
            }
            if own.contains("random") {
                return Err("its `scale` is one random number, which would become three".into());
            }
            let three = changes.map(|change| spliced(own, &of_one(change)).0);
            Ok(vec![TextEdit::new(value.span.clone(), format!("({})", three.join(&format!(",{}", style.space))))])
        }
    }
}

/// Changes the three numbers of a value that lists them all, or names some and leaves the rest at `default`.
fn parts(text: &str, value: &Node, names: [&str; 3], (default, changes): (f64, [NumberEdit; 3]), style: Style) -> Edit {
    let (mut splices, mut trailing) = (Vec::new(), Vec::new());
    let is_one_line = !text[value.span.clone()].contains('\n');
    for (index, (name, change)) in names.into_iter().zip(changes).enumerate() {
        if let Some(part) = value.child(text, &Step::Index(index)).or(value.field(text, name)) {
            splices.extend(
                edit_expr::change(text, part, change, style).ok_or("an expression gives it, and would be lost")?,
            );
        } else if change.applied(default) != default {
            let new = style.field(name, &style.number(change.applied(default)));
            let is_later =
                |part: &&Node| part.key_text(text).and_then(|key| schema::component(&(*key).into())) > Some(index);
            match value.children.iter().find(is_later).filter(|_| is_one_line).map(|later| later.extent().start) {
                Some(at) => splices.push(TextEdit::new(at..at, format!("{new},{}", style.space))),
                None => trailing.push(new),
            }
        }
    }
    if !trailing.is_empty() {
        splices.extend(insert_in(text, value, None, &trailing.join(&format!(",{}", style.space)), style));
    }
    Ok(splices)
}

/// A turn that is more than a change of yaw needs all three angles anew.
fn turn(text: &str, value: &Node, style: Style, turned: impl FnOnce(Quat) -> Quat) -> Edit {
    let own = &text[value.span.clone()];
    let plain =
        Template::read(&format!("(orientation: {own})")).0.filter(|written| written.composition().slots.is_empty());
    let old =
        plain.ok_or("an expression gives its `orientation`, so only its yaw can be changed here")?.props.orientation;
    let Orientation::Angles(angles) = turned(old.rotation()).into() else { return Ok(Vec::new()) };
    let angles = angles.to_array().map(|angle| (f64::from(angle) * 100.0).round() / 100.0);
    match old {
        Orientation::Axis { .. } if own.contains('/') => {
            Err("its `orientation` would have to be written anew, without its comment".into())
        }
        Orientation::Axis { .. } => Ok(vec![TextEdit::new(value.span.clone(), style.tuple(angles))]),
        Orientation::Angles(old) => {
            let is_same =
                |part: usize| ((f64::from(old[part]) - angles[part] + 180.0).rem_euclid(360.0) - 180.0).abs() < 0.006;
            parts(
                text,
                value,
                ANGLES,
                (
                    0.0,
                    [0, 1, 2]
                        .map(|part| if is_same(part) { NumberEdit::Add(0.0) } else { NumberEdit::Set(angles[part]) }),
                ),
                style,
            )
        }
    }
}

/// Makes the camera that `text` is show a view.
pub fn aim(text: &str, view: &CameraPose, origin: DVec3, style: Style) -> Edit {
    let camera = syntax::parse(text).0;
    // From nearly overhead, a small step sideways is all that says which way is up.
    let sideways = Some(view.pitch.cos()).filter(|&share| share > 1e-5).unwrap_or(1.0);
    let step = 10f64.powf(f64::from(view.distance * (sideways / 50.0).min(1.0 / 200.0)).log10().floor());
    let round = |number: f64| (number / step).round() * step;
    let (mut splices, mut missing) = (Vec::new(), Vec::new());
    for (key, point) in [("position", view.position), ("look_at", view.target())] {
        let point = (point.as_dvec3() + origin).to_array().map(round);
        match camera.field(text, key) {
            Some(value) => {
                splices.extend(parts(text, value.bare(text), AXES, (0.0, point.map(NumberEdit::Set)), style)?)
            }
            None => missing.push(style.field(key, &style.tuple(point))),
        }
    }
    if let (Lens::Ortho(half), Some(height)) = (view.lens, camera.field(text, "ortho")) {
        splices.extend(
            edit_expr::change(text, height.bare(text), NumberEdit::Set(round(2.0 * f64::from(half))), style)
                .ok_or("an expression gives its `ortho`")?,
        );
    }
    if !missing.is_empty() {
        splices.extend(insert_in(text, &camera, None, &missing.join(&format!(",{}", style.space)), style));
    }
    Ok(splices)
}

/// Makes the references of the entity that `text` is begin with new names in place of old ones.
pub fn redirect(text: &str, renamed: &HashMap<Name, String>) -> Vec<TextEdit> {
    let entity = syntax::parse(text).0;
    let one = |key: &str| {
        let value = entity.field(text, key)?.bare(text);
        let quoted = Some(value.field(text, "of").unwrap_or(value)).filter(|quoted| quoted.kind == Kind::Text)?;
        let reference = syntax::unquote(text, quoted.span.clone());
        let (old, rest) = reference.split_at(reference.find(['/', '[']).unwrap_or(reference.len()));
        Some(TextEdit::new(quoted.span.clone(), format!("{:?}", renamed.get(old)?.clone() + rest)))
    };
    Relations::FIELDS.into_iter().chain(["parent"]).filter_map(one).collect()
}

/// Gives the entity that `text` is a name that `is_taken` does not refuse, if it has one at all.
/// Returns the old name and the new with the splice.
pub fn rename(text: &str, mut is_taken: impl FnMut(&str) -> bool) -> Option<((Name, String), TextEdit)> {
    let entity = syntax::parse(text).0;
    let quoted =
        entity.field(text, "name").map(|name| name.bare(text)).filter(|name| name.kind == Kind::Text)?.span.clone();
    let (name, inside) = (syntax::unquote(text, quoted.clone()), syntax::inside_quotes(text, quoted));
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = (2u64..).find(|number| !is_taken(&format!("{stem}{number}")))?;
    let splice = TextEdit::new(inside.end - (name.len() - stem.len())..inside.end, number.to_string());
    Some(((Name::new(&name), format!("{stem}{number}")), splice))
}
