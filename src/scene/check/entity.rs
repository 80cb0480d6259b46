//! The values that an entity's fields may have.

use super::{At, Check, Checker, ValidationError, each};
use crate::diagnostic::Diagnostic;
use crate::scene::*;

impl Check for SharedComponents {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("name", &self.name);
        let plain = self.name.as_ref().is_none_or(|name| !name.contains(['/', '[', ']', '#']));
        checker.require("name", plain, "a name cannot hold `/`, `[`, `]` or `#`, which paths use");
        checker.field("model", &self.model);
        checker.field("material", &self.material);
        checker.field("texture", &self.texture);
        checker.field("spin", &self.spin);
        let Some(cold) = &self.cold else { return };
        checker.field("parts", &cold.parts);
        checker.field("parent", &cold.parent);
        checker.field("light", &cold.light);
        checker.field("collider", &cold.collider);
        checker.field("body", &cold.body);
        let Relations { on, beside, look_at, .. } = &cold.relations;
        let counts_from_1 = on.as_ref().is_none_or(|on| on.level != Some(0));
        checker.within(At::Key("on"), |checker| checker.require("level", counts_from_1, "levels are counted from 1"));
        checker.within(At::Key("beside"), |checker| beside.iter().for_each(|beside| checker.field("gap", &beside.gap)));
        if let Some(LookAt::Point(point)) = look_at {
            checker.field("look_at", point);
        }
    }
}

impl SharedComponents {
    /// What is wrong with its collider. A template cannot be judged by this, since another may add to it.
    pub fn validate_collider(&self) -> Option<ValidationError> {
        use Collider::*;
        let message = match self.cold().collider? {
            Sphere { radius: None } | Box { half_extents: None } | Aabb { half_extents: None } | Hull | Mesh
                if self.model.is_none() =>
            {
                "this collider takes its size from a model, and there is none"
            }
            Plane { .. } if self.cold().body.is_some() => "a plane is endless, so it cannot belong to a `body`",
            _ => return None,
        };
        Some(ValidationError { path: vec!["collider".into()], diagnostic: Diagnostic::error(message) })
    }
}

impl Check for InstanceProps {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        checker.field("color", &self.color);
        checker.field("position", &self.position);
        checker.field("orientation", &self.orientation);
        checker.field("scale", &self.scale);
    }
}

impl Check for Template {
    fn check<'a>(&'a self, checker: &mut Checker<'a>) {
        self.components.check(checker);
        self.props.check(checker);
        checker.within(At::Key("children"), |checker| each(checker, &self.composition().children, Self::check));
        if self.composition().needs_work {
            checker.field("override", &self.composition().overrides);
            checker.field("scene", &self.composition().scene);
            checker.field("repeat", &self.composition().repeat);
            if let Some(tiles) = self.composition().repeat.as_ref().and_then(Repeat::tiles) {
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
