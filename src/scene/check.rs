//! What values must satisfy beyond their types, whether they come from text or from code.

use std::ops::RangeInclusive;

use glam::Vec3;
use smallvec::SmallVec;

use super::*;
use crate::diagnostic::{Diagnostic, counted};
use crate::syntax::Step;

/// Squares and products of numbers up to this stay finite.
pub const LARGEST: f32 = 1e12;

/// Along each side of a terrain.
const MAX_CELLS: f32 = 2048.0;

/// A problem with the value at the end of a path.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake {
    pub path: Vec<Step>,
    pub diagnostic: Diagnostic,
}

impl Mistake {
    /// For a value from code, which has no text to point at: the message names the field instead.
    pub fn into_placeless(self) -> Diagnostic {
        let step = |step: &Step| match step {
            Step::Key(key) => format!(".{key}"),
            Step::Index(index) => format!("[{index}]"),
        };
        let field: String = self.path.iter().map(step).collect();
        let message = format!("`{}`: {}", field.trim_start_matches('.'), self.diagnostic.message);
        Diagnostic { message: message.trim_start_matches("``: ").to_owned(), ..self.diagnostic }
    }
}

pub trait Check {
    fn check<'a>(&'a self, checker: &mut Checker<'a>);

    fn mistakes(&self) -> Vec<Mistake> {
        let mut checker = Checker::default();
        self.check(&mut checker);
        checker.mistakes
    }
}

/// A [`Step`] that costs nothing until there is a mistake.
#[derive(Clone, Copy)]
enum At<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Default)]
pub struct Checker<'a> {
    path: SmallVec<[At<'a>; 8]>,
    mistakes: Vec<Mistake>,
}

impl<'a> Checker<'a> {
    fn within(&mut self, at: At<'a>, check: impl FnOnce(&mut Self)) {
        self.path.push(at);
        check(self);
        self.path.pop();
    }

    pub fn field(&mut self, key: &'a str, value: &'a impl Check) {
        self.within(At::Key(key), |checker| value.check(checker));
    }

    #[cold]
    fn fail(&mut self, message: impl Into<String>, help: Option<String>) {
        let step = |at: &At| match *at {
            At::Key(key) => key.into(),
            At::Index(index) => Step::Index(index),
        };
        let path = self.path.iter().map(step).collect();
        self.mistakes.push(Mistake { path, diagnostic: Diagnostic::error(message).maybe_help(help) });
    }

    fn require(&mut self, key: &'a str, holds: bool, message: &str) {
        if !holds {
            self.within(At::Key(key), |checker| checker.fail(message, None));
        }
    }

    fn between(&mut self, key: &'a str, value: f32, range: RangeInclusive<f32>) {
        if !range.contains(&value) {
            self.require(key, false, &format!("`{key}` must be from {} to {}", range.start(), range.end()));
        }
    }

    fn at_least_zero(&mut self, key: &'a str, value: &'a f32) {
        self.field(key, value);
        if *value < 0.0 {
            self.require(key, false, &format!("`{key}` cannot be negative"));
        }
    }

    fn positive(&mut self, key: &'a str, value: Option<&'a f32>) {
        let Some(value) = value else { return };
        self.field(key, value);
        if *value <= 0.0 {
            self.require(key, false, &format!("`{key}` must be more than 0"));
        }
    }

    fn direction(&mut self, key: &'a str, vector: &'a Vec3) {
        self.field(key, vector);
        if vector.length_squared() < f32::MIN_POSITIVE {
            self.require(key, false, &format!("`{key}` has no length, so it points nowhere"));
        }
    }
}

impl<T: Check> Check for Option<T> {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        self.iter().for_each(|value| value.check(checker));
    }
}

impl<T: Check> Check for Table<T> {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        self.iter().for_each(|(name, value)| checker.field(name, value));
    }
}

fn each<'a, T>(checker: &mut Checker<'a>, items: &'a [T], check: impl Fn(&'a T, &mut Checker<'a>)) {
    for (index, item) in items.iter().enumerate() {
        checker.within(At::Index(index), |checker| check(item, checker));
    }
}

impl Check for f32 {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if self.is_nan() {
            checker.fail("this is not a number", None);
        } else if self.abs() > LARGEST {
            checker.fail("this number is too large", Some(format!("the limit is {LARGEST:e}")));
        }
    }
}

impl Check for Vec3 {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if !self.abs().cmple(Vec3::splat(LARGEST)).all() {
            each(checker, self.as_ref(), f32::check);
        }
    }
}

impl Check for Color {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if !self.0.iter().all(|part| (0.0..=1.0).contains(part)) {
            let [red, green, blue, _] = self.0.map(|part| part as u8);
            let bytes = self.0.iter().all(|&part| f32::from(part as u8) == part);
            let help = bytes.then(|| format!("write `\"#{red:02x}{green:02x}{blue:02x}\"`"));
            checker.fail("the parts of a colour run from 0 to 1", help);
        }
    }
}

impl Check for Name {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        if self.is_empty() {
            checker.fail("this cannot be empty", None);
        } else if self.contains(['\n', '\t', '\r', '\0']) {
            let meant = self.replace('\n', "/n").replace('\t', "/t").replace('\r', "/r").replace('\0', "/0");
            let help = format!("use `/` in paths: \"{meant}\"");
            checker.fail("a backslash in quotes starts an escape", Some(help));
        }
    }
}

impl Check for Makeup {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("name", &self.name);
        let plain = self.name.as_ref().is_none_or(|name| !name.contains(['/', '[', ']', '#']));
        checker.require("name", plain, "a name cannot hold `/`, `[`, `]` or `#`, which paths use");
        checker.field("model", &self.model);
        checker.field("material", &self.material);
        checker.field("texture", &self.texture);
        checker.field("spin", &self.spin);
        let Some(rare) = &self.rare else { return };
        checker.field("parts", &rare.parts);
        checker.field("parent", &rare.parent);
        checker.field("light", &rare.light);
        checker.field("collider", &rare.collider);
        checker.field("body", &rare.body);
        let Relations { on, beside, look_at, .. } = &rare.relations;
        let counts_from_1 = on.as_ref().is_none_or(|on| on.level != Some(0));
        checker.within(At::Key("on"), |checker| checker.require("level", counts_from_1, "levels are counted from 1"));
        checker.within(At::Key("beside"), |checker| beside.iter().for_each(|beside| checker.field("gap", &beside.gap)));
        if let Some(Aim::Point(point)) = look_at {
            checker.field("look_at", point);
        }
    }
}

impl Makeup {
    /// What is wrong with its collider. A template cannot be judged by this, since another may add to it.
    pub fn misfit(&self) -> Option<Mistake> {
        use Collider::*;
        let message = match self.collider? {
            Sphere { radius: None } | Box { half_extents: None } | Aabb { half_extents: None } | Hull | Mesh
                if self.model.is_none() =>
            {
                "this collider takes its size from a model, and there is none"
            }
            Plane { .. } if self.body.is_some() => "a plane is endless, so it cannot belong to a `body`",
            _ => return None,
        };
        Some(Mistake { path: vec!["collider".into()], diagnostic: Diagnostic::error(message) })
    }
}

impl Check for Stance {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("color", &self.color);
        checker.field("position", &self.position);
        checker.field("orientation", &self.orientation);
        checker.field("scale", &self.scale);
    }
}

impl Check for Template {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        self.makeup.check(checker);
        self.stance.check(checker);
        checker.within(At::Key("children"), |checker| each(checker, &self.children, Self::check));
        if self.needs_work {
            checker.field("override", &self.overrides);
            checker.field("scene", &self.scene);
            checker.field("repeat", &self.repeat);
            if let Some(tiles) = self.repeat.as_ref().and_then(Repeat::tiles) {
                checker.within(At::Key("repeat"), |checker| check_map(tiles, checker));
            }
        }
    }
}

impl Check for Repeat {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        let mut pair = |key, pair: &'a glam::Vec2| {
            checker.within(At::Key(key), |checker| each(checker, pair.as_ref(), f32::check))
        };
        match self {
            Self::Line { step, .. } | Self::Grid { step, .. } => checker.field("step", step),
            Self::Ring { radius, .. } => checker.field("radius", radius),
            Self::Tiles(tiles) => pair("step", &tiles.step),
            Self::Scatter(scatter) => {
                pair("area", &scatter.area);
                checker.require("area", scatter.area.min_element() >= 0.0, "`area` cannot be negative");
                checker.at_least_zero("spacing", &scatter.spacing);
            }
        }
    }
}

fn check_map<'a>(tiles: &'a Tiles, checker: &mut Checker<'a>) {
    checker.field("key", &tiles.key);
    checker.within(At::Key("key"), |checker| {
        for mark in tiles.key.keys() {
            checker.require(
                mark,
                mark.chars().count() == 1 && mark != " ",
                "a tile's key is one character, and not a space",
            );
        }
    });
    let mut unknown = Vec::new();
    for (row, _, mark) in tiles.cells().filter(|cell| tiles.entity(cell.2).is_none()) {
        if unknown.len() < 20 && !unknown.contains(&mark) {
            unknown.push(mark);
            let (message, help) =
                (format!("`{mark}` is not in this map's `key`"), "add it there; only a space is empty");
            checker.within(At::Key("rows"), |checker| {
                checker.within(At::Index(row), |checker| checker.fail(message, Some(help.into())))
            });
        }
    }
}

impl Check for Orientation {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match self {
            Self::Angles(angles) => angles.check(checker),
            Self::Axis { axis, angle } => {
                checker.direction("axis", axis);
                checker.field("angle", angle);
            }
        }
    }
}

impl Check for Spin {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match self {
            Self::Rates(rates) => rates.check(checker),
            Self::Axis { axis, speed } => {
                checker.direction("axis", axis);
                checker.field("speed", speed);
            }
        }
    }
}

impl Check for Light {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        let (color, intensity, range) = match self {
            Self::Sun(sun) => {
                checker.direction("direction", &sun.direction);
                (&sun.color, &sun.intensity, None)
            }
            Self::Spot(spot) => {
                checker.direction("direction", &spot.direction);
                checker.between("angle", spot.angle, 0.1..=180.0);
                (&spot.color, &spot.intensity, spot.range.as_ref())
            }
            Self::Point(point) => (&point.color, &point.intensity, point.range.as_ref()),
            Self::Ambient(ambient) => (&ambient.color, &ambient.intensity, None),
        };
        checker.field("color", color);
        checker.at_least_zero("intensity", intensity);
        checker.positive("range", range);
    }
}

impl Check for Collider {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match self {
            Self::Sphere { radius } => checker.positive("radius", radius.as_ref()),
            Self::Box { half_extents } | Self::Aabb { half_extents } => {
                checker.field("half_extents", half_extents);
                let sized = half_extents.is_none_or(|half| half.min_element() >= 0.0);
                checker.require("half_extents", sized, "`half_extents` cannot be negative");
            }
            Self::Plane { normal } => checker.direction("normal", normal),
            Self::Hull | Self::Mesh => {}
        }
    }
}

impl Check for Body {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.positive("mass", Some(&self.mass));
        checker.field("velocity", &self.velocity);
        checker.between("restitution", self.restitution, 0.0..=1.0);
        checker.at_least_zero("friction", &self.friction);
    }
}

impl Check for Material {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("color", &self.color);
        checker.field("texture", &self.texture);
        checker.field("emissive", &self.emissive);
        checker.field("normal_map", &self.normal_map);
        checker.between("roughness", self.roughness, 0.0..=1.0);
        checker.between("metallic", self.metallic, 0.0..=1.0);
        checker.between("opacity", self.opacity, 0.0..=1.0);
    }
}

impl Check for MaterialUse {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match self {
            Self::Named(name) => name.check(checker),
            Self::Own(material) => material.check(checker),
        }
    }
}

impl Check for Part {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("material", &self.material);
        checker.field("texture", &self.texture);
        checker.field("color", &self.color);
    }
}

impl Check for Texture {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("path", &self.path);
        checker.within(At::Key("tile"), |checker| each(checker, &self.tile, f32::check));
    }
}

impl Check for Model {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        match &self.source {
            ModelSource::Path(path) => checker.field("path", path),
            ModelSource::Mesh(mesh) => mesh.check(checker),
            ModelSource::Terrain(Terrain { size, cells, .. }) => {
                size.iter().for_each(|side| checker.positive("size", Some(side)));
                cells.iter().for_each(|&count| checker.between("cells", count as f32, 1.0..=MAX_CELLS));
            }
        }
        checker.field("scale", &self.scale);
        checker.positive("height", self.height.as_ref());
        let one_size = self.scale.is_none() || self.height.is_none();
        checker.require("height", one_size, "give either `scale` or `height`, not both");
    }
}

impl Check for Mesh {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        let vertex = |index: &u32, checker: &mut Checker<'a>| {
            if *index as usize >= self.vertices.len() {
                let help = format!("numbers start at 0, and the mesh has {}", counted(self.vertices.len(), "point"));
                checker.fail(format!("there is no vertex {index}"), Some(help));
            }
        };
        checker.within(At::Key("vertices"), |checker| each(checker, &self.vertices, Vec3::check));
        checker.within(At::Key("faces"), |checker| {
            each(checker, &self.faces, |face, checker| {
                if face.len() < 3 {
                    let help = "a line between two goes in `edges`".to_owned();
                    checker.fail("a face needs at least three vertices", Some(help));
                }
                each(checker, face, vertex);
            });
        });
        checker.within(At::Key("edges"), |checker| {
            each(checker, &self.edges, |edge, checker| each(checker, edge, vertex));
        });
    }
}

impl Check for Camera {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("position", &self.position);
        checker.field("look_at", &self.look_at);
        let apart = self.position.zip(self.look_at).is_none_or(|(a, b)| a.distance_squared(b) > 1e-20);
        checker.require("look_at", apart, "the camera cannot look at its own position");
        self.fov.iter().for_each(|&fov| checker.between("fov", fov, 0.01..=179.0));
        checker.positive("ortho", self.ortho.as_ref());
        let one_lens = self.fov.is_none() || self.ortho.is_none();
        checker.require("ortho", one_lens, "give either `fov` or `ortho`, not both");
    }
}

impl Check for Settings {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.within(At::Key("window"), |checker| {
            let sides = 1.0..=Window::MAX_SIDE as f32;
            let [width, height] = self.window.size.map(|side| side as f32);
            checker.between("size", if sides.contains(&width) { height } else { width }, sides);
        });
        checker.within(At::Key("render"), |checker| {
            checker.require("samples", matches!(self.render.samples, None | Some(1 | 4)), "`samples` is 1 or 4");
            checker.between("exposure", self.render.exposure, -30.0..=30.0);
        });
        checker.within(At::Key("physics"), |checker| checker.field("gravity", &self.physics.gravity));
        checker.field("background", &self.background);
        checker.field("environment", &self.environment);
        checker.field("camera", &self.camera);
        checker.field("cameras", &self.cameras);
        checker.field("models", &self.models);
        checker.field("textures", &self.textures);
        checker.field("materials", &self.materials);
        checker.field("prefabs", &self.prefabs);
        checker.within(At::Key("include"), |checker| each(checker, &self.include, Name::check));
        checker.within(At::Key("vars"), |checker| {
            for name in self.vars.keys() {
                let is_word = matches!(expr::Expr::parse(name, 0), Ok(expr::Expr::Name(word, _)) if word == name);
                checker.require(name, is_word, "a var's name is letters, digits and `_`, and starts with no digit");
                checker.require(name, name != "t", "`t` is the scene's time, so a var needs another name");
            }
        });
    }
}
