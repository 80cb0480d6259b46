//! `repeat`: how many copies there are, and where each goes.

use glam::{DVec3, Vec2, Vec3};
use serde::de::{Error, VariantAccess};
use serde::{Deserialize, Deserializer};

use super::forms::{self, Axes, Untagged, Variants, fields, spelled};
use super::{Name, Table, Template};

#[derive(Clone, Debug, PartialEq)]
pub enum Repeat {
    Line { count: u32, step: Vec3 },
    Grid { count: [u32; 3], step: Vec3 },
    Ring { count: u32, radius: f32, face: Face },
    Scatter(Scatter),
    Tiles(Tiles),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Face {
    #[default]
    Out,
    In,
    Along,
    Fixed,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Scatter {
    pub count: u32,
    pub area: Vec2,
    pub seed: f64,
    pub spacing: f32,
    pub avoid: Vec<Name>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tiles {
    pub step: Vec2,
    pub rows: Vec<Name>,
    pub key: Table<Template>,
}

/// One copy's place in its repeat.
#[derive(Clone, Copy, Default)]
pub struct RepeatInstance {
    /// Its `ix`, `iy` and `iz`.
    pub cell: [u32; 3],
    pub offset: DVec3,
    /// In degrees, if the repeat turns it.
    pub yaw: Option<f32>,
    /// Its character in a map.
    pub mark: Option<char>,
}

impl Repeat {
    pub fn tiles(&self) -> Option<&Tiles> {
        if let Self::Tiles(tiles) = self { Some(tiles) } else { None }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Line { count, .. } | Self::Ring { count, .. } | Self::Scatter(Scatter { count, .. }) => {
                (*count).into()
            }
            Self::Grid { count, .. } => count.iter().fold(1u64, |all, &along| all.saturating_mul(along.into())),
            Self::Tiles(tiles) => tiles.cells().count() as u64,
        }
    }

    /// The copies of a scatter get their offsets later, once what it avoids is in place.
    pub fn instances(&self) -> Box<dyn Iterator<Item = RepeatInstance> + '_> {
        let in_row =
            |count: u32| (0..count).map(|index| RepeatInstance { cell: [index, 0, 0], ..RepeatInstance::default() });
        match *self {
            Self::Line { count, step } => {
                Box::new(in_row(count).map(move |instance| RepeatInstance {
                    offset: (step * instance.cell[0] as f32).into(),
                    ..instance
                }))
            }
            Self::Grid { count: [nx, ny, _], step } => Box::new((0..self.count() as u32).map(move |index| {
                let cell = [index % nx, index / nx % ny, index / nx / ny];
                RepeatInstance {
                    cell,
                    offset: (step * Vec3::from(cell.map(|along| along as f32))).into(),
                    ..RepeatInstance::default()
                }
            })),
            Self::Ring { count, radius, face } => Box::new(in_row(count).map(move |instance| {
                let degrees = 360.0 * f64::from(instance.cell[0]) / f64::from(count);
                let offset = (glam::DVec2::from_angle(degrees.to_radians()).as_vec2() * radius).extend(0.0).into();
                let turn = [(Face::Out, 0.0), (Face::Along, 90.0), (Face::In, 180.0)]
                    .into_iter()
                    .find(|(own, _)| *own == face);
                RepeatInstance { offset, yaw: turn.map(|(_, turn)| degrees as f32 + turn), ..instance }
            })),
            Self::Scatter(ref scatter) => Box::new(in_row(scatter.count)),
            Self::Tiles(ref tiles) => Box::new(tiles.cells().map(|(row, column, mark)| {
                let cell = [column, tiles.rows.len() - 1 - row, 0].map(|along| along as u32);
                let offset = (tiles.step * Vec2::new(cell[0] as f32, cell[1] as f32)).extend(0.0).into();
                RepeatInstance { cell, offset, yaw: None, mark: Some(mark) }
            })),
        }
    }
}

impl Tiles {
    /// The row, column and character of each tile.
    pub fn cells(&self) -> impl Iterator<Item = (usize, usize, char)> {
        let rows = self.rows.iter().enumerate();
        rows.flat_map(|(row, marks)| marks.chars().enumerate().map(move |(column, mark)| (row, column, mark)))
            .filter(|cell| cell.2 != ' ')
    }

    pub fn entity(&self, mark: char) -> Option<&Template> {
        self.key.get(&*mark.encode_utf8(&mut [0; 4]))
    }
}

#[derive(Deserialize)]
#[serde(variant_identifier)]
pub enum RepeatTag {
    Line,
    Grid,
    Ring,
    Scatter,
    Tiles,
}

macro_rules! written {
    ($($name:ident { $($(#[$how:meta])* $field:ident: $type:ty),* })*) => {
        $(#[derive(Default, Deserialize)] #[serde(default, deny_unknown_fields)] struct $name { $($(#[$how])* $field: $type),* })*
    };
}

written! {
    LineFields { #[serde(deserialize_with = "spelled")] count: Option<u32>, step: Option<Untagged<Axes>> }
    GridFields { count: Option<Untagged>, step: Option<Untagged> }
    RingFields { #[serde(deserialize_with = "spelled")] count: Option<u32>, radius: Option<f32>, face: Face }
    ScatterFields {
        #[serde(deserialize_with = "spelled")] count: Option<u32>,
        #[serde(deserialize_with = "spelled")] area: Option<[f32; 2]>,
        seed: f64, spacing: f32, avoid: Vec<Name>
    }
    TilesFields { #[serde(deserialize_with = "spelled")] step: Option<[f32; 2]>, rows: Option<Vec<Name>>, key: Table<Template> }
}

fn needed<T, E: Error>(value: Option<T>, field: &str, example: &str) -> Result<T, E> {
    value.ok_or_else(|| E::custom(format_args!("this repeat needs `{field}`; write `{example}`")))
}

impl Variants for Repeat {
    type Tag = RepeatTag;

    fn with_fields<'de, A: VariantAccess<'de>>(tag: RepeatTag, access: A) -> Result<Self, A::Error> {
        Ok(match tag {
            RepeatTag::Line => {
                let LineFields { count, step } = fields(access)?;
                let step = match step.unwrap_or(Untagged::Number(1.0)) {
                    Untagged::Number(along_x) => Vec3::X * along_x as f32,
                    form => form.vector("`step` to be one number or `(x, y, z)`")?,
                };
                Self::Line { count: needed(count, "count", "Line(count: 5, step: (1, 0, 0))")?, step }
            }
            RepeatTag::Grid => {
                let GridFields { count, step } = fields(access)?;
                grid(
                    needed(count, "count", "Grid(count: (8, 8), step: (1, 1))")?,
                    step.unwrap_or(Untagged::Number(1.0)),
                )?
            }
            RepeatTag::Ring => {
                let RingFields { count, radius, face } = fields(access)?;
                Self::Ring {
                    count: needed(count, "count", "Ring(count: 6, radius: 2)")?,
                    radius: radius.unwrap_or(1.0),
                    face,
                }
            }
            RepeatTag::Scatter => {
                let ScatterFields { count, area, seed, spacing, avoid } = fields(access)?;
                let example = "Scatter(count: 100, area: (20, 20))";
                let (count, area) = (needed(count, "count", example)?, needed(area, "area", example)?.into());
                Self::Scatter(Scatter { count, area, seed, spacing, avoid })
            }
            RepeatTag::Tiles => {
                let TilesFields { step, rows, key } = fields(access)?;
                let rows = needed(rows, "rows", "Tiles(rows: [\"# #\"], key: {\"#\": (model: \"cube\")})")?;
                Self::Tiles(Tiles { step: step.map_or(Vec2::ONE, Vec2::from), rows, key })
            }
        })
    }
}

fn grid<E: Error>(count: Untagged, step: Untagged) -> Result<Repeat, E> {
    let count = if let Untagged::Number(both) = count { Untagged::Numbers([both; 2][..].into()) } else { count };
    let count = match count.wholes().as_deref() {
        Some(&[x, y]) => [x, y, 1],
        Some(&[x, y, z]) => [x, y, z],
        _ => return Err(E::custom("a grid's `count` is two or three whole numbers; write `count: (8, 8)`")),
    };
    let flat = step.array().filter(|_| count[2] == 1).map(|[x, y]| [x, y, 0.0]);
    let even = if let Untagged::Number(all) = step { Some([all as f32; 3]) } else { None };
    let step = even.or(flat).or(step.array());
    let step = step.ok_or_else(|| E::custom("a grid's `step` is one number, or one for each number of its `count`; write `step: (3, 2)`, or with layers, `step: (3, 2, 1)`"))?;
    Ok(Repeat::Grid { count, step: step.into() })
}

impl<'de> Deserialize<'de> for Repeat {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        forms::variant(deserializer)
    }
}
