//! Colours as people write them, and the sRGB curve.

use std::str::FromStr;

use glam::{Vec3, Vec4};
use serde::{Deserialize, Deserializer, de};

use super::forms::Untagged;
use crate::diagnostic::nearest;

/// An sRGB colour with an alpha. Each part runs from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Color(pub [f32; 4]);

impl Color {
    /// Opaque white.
    pub const WHITE: Self = Self::rgb(1.0, 1.0, 1.0);

    /// An opaque colour.
    pub const fn rgb(red: f32, green: f32, blue: f32) -> Self {
        Self([red, green, blue, 1.0])
    }

    /// The colour in linear light, with its alpha.
    pub(crate) fn linear(self) -> Vec4 {
        let [red, green, blue, alpha] = self.0;
        Vec3::new(red, green, blue).map(Self::decode).extend(alpha)
    }

    /// From sRGB to linear light.
    pub(crate) fn decode(value: f32) -> f32 {
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    }

    /// From linear light to sRGB.
    pub(crate) fn encode(value: f32) -> f32 {
        if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 }
    }
}

/// Reads `#0a3b82`, `#0a3b8280` or a CSS name.
impl FromStr for Color {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names = csscolorparser::NAMED_COLORS.keys().map(|name| name.as_str());
        match csscolorparser::parse(text) {
            Ok(color) => Ok(Self(color.clamp().to_array())),
            Err(_) => Err(match nearest(text, names) {
                Some(name) => format!("`{text}` is not a colour; did you mean `{name}`?"),
                None => format!("`{text}` is not a colour; write a CSS name, or one like `#0a3b82`"),
            }),
        }
    }
}

impl<'de> Deserialize<'de> for Color {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let form = <Untagged>::deserialize(deserializer)?;
        if let Untagged::Text(text) = &form {
            return text.parse().map_err(de::Error::custom);
        }
        let opaque = form.array().map(|[red, green, blue]| Self::rgb(red, green, blue));
        let expected = "a colour like `\"tomato\"`, `\"#0a3b82\"` or `(r, g, b)`";
        opaque.or(form.array().map(Self)).ok_or_else(|| form.unexpected(expected))
    }
}
