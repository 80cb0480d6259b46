//! MTL materials, put into the metal-roughness model.

use foldhash::HashMap;
use glam::{Affine2, Vec2, Vec3};

use super::statements::{Statement, name, number, statements, words};
use crate::assets::material::{ImageRef, TextureBinding, UriRef};
use crate::assets::{PbrMaterial, TextureSlot};
use crate::diagnostic::Diagnostic;
use crate::files::{self, sniff};
use crate::scene::{Color, Wrap};

#[derive(Default)]
pub struct MtlLibrary {
    pub materials: HashMap<String, PbrMaterial<ImageRef>>,
    pub warnings: Vec<Diagnostic>,
}

/// Exporters whose first line names them, and whose numbers mean something of their own. In both,
/// an image replaces `Kd`, which is then left at an idle grey.
#[derive(Clone, Copy, PartialEq)]
enum Exporter {
    /// Its colours are linear, and it has its own formula for `Ns`.
    Blender,
    Max,
}

/// One material as its file gives it.
#[derive(Default)]
struct RawMaterial {
    diffuse: Option<Vec3>,
    specular: Option<Vec3>,
    emission: Option<Vec3>,
    shininess: Option<f32>,
    dissolve: Option<f32>,
    transparency: Option<f32>,
    roughness: Option<f32>,
    metallic: Option<f32>,
    illumination: Option<f32>,
    pbr_material: PbrMaterial<ImageRef>,
}

pub fn read(bytes: &[u8]) -> Result<MtlLibrary, Diagnostic> {
    let text = files::decode_losslessly(bytes);
    if let Some(problem) = sniff::not_content(bytes).filter(|_| !text.trim().is_empty()) {
        return Err(problem);
    }
    let known = [("# Blender", Exporter::Blender), ("# 3ds Max", Exporter::Max)];
    let exporter = known.iter().find(|(mark, _)| text.trim_start().starts_with(mark)).map(|(_, exporter)| *exporter);
    let mut warnings = Vec::new();
    let mut written: Vec<(String, RawMaterial)> = Vec::new();
    for statement in statements(&text) {
        let (keyword, rest) = statement.split();
        let keyword = keyword.to_ascii_lowercase();
        if keyword == "newmtl" {
            written.push((name(rest).to_owned(), RawMaterial::default()));
        } else if written.last_mut().is_some_and(|(_, last)| last.take(&keyword, rest, &statement).is_none()) {
            warnings.push(Diagnostic::warning("this value cannot be read, and is left out").at(statement.place(rest)));
        }
    }
    if !written.is_empty() && written.iter().all(|(_, material)| material.dissolve == Some(0.0)) {
        // Some exporters write the transparency here by mistake, and nobody means a model to be unseen.
        for (_, material) in &mut written {
            material.dissolve = Some(1.0);
        }
        let first = statements(&text).find(|statement| statement.split().0.eq_ignore_ascii_case("d"));
        let warning = Diagnostic::warning("`d 0` would hide every material, so they are drawn opaque");
        warnings.extend(first.map(|statement| warning.at(statement.place(&statement.text))));
    }
    let materials = written.into_iter().map(|(name, written)| (name, written.finish(exporter))).collect();
    Ok(MtlLibrary { materials, warnings })
}

impl RawMaterial {
    /// Takes in one statement, or gives `None` if its value is unreadable.
    fn take(&mut self, keyword: &str, rest: &str, statement: &Statement) -> Option<()> {
        let scalar = || words(rest).filter_map(number::<f32>).find(|value| value.is_finite()).map(Some);
        let slot = match keyword {
            "kd" => return color(rest).map(|color| self.diffuse = color.map(from_bytes)),
            "ks" => return color(rest).map(|color| self.specular = color),
            "ke" => return color(rest).map(|color| self.emission = color),
            "ns" => return scalar().map(|value| self.shininess = value),
            "d" => return scalar().map(|value| self.dissolve = value),
            "tr" => return scalar().map(|value| self.transparency = value),
            "pr" => return scalar().map(|value| self.roughness = value),
            "pm" => return scalar().map(|value| self.metallic = value),
            "illum" => return scalar().map(|value| self.illumination = value),
            "map_kd" => TextureSlot::Color,
            "map_d" | "map_opacity" => TextureSlot::Alpha,
            "bump" | "map_bump" | "norm" | "map_norm" | "map_kn" => TextureSlot::Normal,
            "map_pr" => TextureSlot::Roughness,
            // Blender writes its roughness image here.
            "map_ns" if self.pbr_material.map(TextureSlot::Roughness).is_none() => TextureSlot::Roughness,
            "map_pm" => TextureSlot::Metal,
            "map_ao" => TextureSlot::Occlusion,
            "map_ke" => TextureSlot::Emissive,
            _ => return Some(()),
        };
        if let Some((map, strength)) = image(slot, rest, statement) {
            self.pbr_material.normal_scale =
                strength.filter(|_| slot == TextureSlot::Normal).unwrap_or(self.pbr_material.normal_scale);
            self.pbr_material.set_map(map);
        }
        Some(())
    }

    /// Colours are sRGB and `Ns` is a Phong exponent, unless the exporter says otherwise.
    fn finish(self, exporter: Option<Exporter>) -> PbrMaterial<ImageRef> {
        let by_blender = exporter == Some(Exporter::Blender);
        let mut pbr_material = self.pbr_material;
        let linear = |color: Vec3| color.map(|part| if by_blender || part > 1.0 { part } else { Color::decode(part) });
        let has = |slot: TextureSlot| pbr_material.map(slot).is_some();

        // Beside an image it is a factor and not a colour, so it takes no curve.
        let is_idle =
            |tint: &Vec3| *tint == Vec3::ZERO || exporter.is_some() && tint.min_element() == tint.max_element();
        let tint =
            if has(TextureSlot::Color) { self.diffuse.filter(|tint| !is_idle(tint)) } else { self.diffuse.map(linear) };
        let mut color = tint.unwrap_or(Vec3::ONE);
        let emission = self.emission.filter(|color| *color != Vec3::ZERO).map(linear);
        let emissive = emission.unwrap_or(Vec3::splat(has(TextureSlot::Emissive).into()));
        let glossy = self.shininess.filter(|_| self.specular != Some(Vec3::ZERO)).map(|exponent| match by_blender {
            true => 1.0 - (exponent.max(0.0) / 1000.0).sqrt(),
            false => (2.0 / (exponent.max(0.0) + 2.0)).powf(0.25),
        });
        let roughness = if has(TextureSlot::Roughness) { Some(1.0) } else { self.roughness.or(glossy) };
        let mut metallic = if has(TextureSlot::Metal) { 1.0 } else { self.metallic.unwrap_or(0.0) };
        let mut opacity = self.dissolve.or(self.transparency.map(|clear| if clear >= 1.0 { 1.0 } else { 1.0 - clear }));

        // Ray-traced materials are black but for what they reflect or let through.
        let specular = self.specular.unwrap_or_default();
        if color.max_element() < 0.05 && specular.max_element() > 0.25 && !by_blender {
            match self.illumination.map(|model| model as u32) {
                Some(3 | 5 | 8) => (color, metallic) = (linear(specular), 1.0),
                Some(6 | 7) => (color, opacity) = (Vec3::ONE, opacity.or(Some(0.25))),
                _ => {}
            }
        }
        pbr_material.color = color.min(Vec3::ONE).extend(1.0);
        pbr_material.emissive = emissive;
        pbr_material.roughness = roughness.unwrap_or(pbr_material.roughness).clamp(0.0, 1.0);
        pbr_material.metallic = metallic.clamp(0.0, 1.0);
        pbr_material.opacity = opacity.unwrap_or(1.0).clamp(0.0, 1.0);
        pbr_material
    }
}

/// No surface reflects several times the light that it gets, so such a colour runs to 255.
fn from_bytes(color: Vec3) -> Vec3 {
    if color.max_element() > 4.0 { color / 255.0 } else { color }
}

/// A colour, or `Some(None)` for a spectral curve, which is passed over.
fn color(text: &str) -> Option<Option<Vec3>> {
    let form = words(text).next()?.to_ascii_lowercase();
    let parts = words(text).skip(usize::from(form == "xyz")).take(3);
    let parts: Option<Vec<f32>> = parts.map(|word| number::<f32>(word).filter(|part| part.is_finite())).collect();
    let color = match parts.as_deref() {
        _ if form == "spectral" => return Some(None),
        Some(&[grey]) => Vec3::splat(grey),
        Some(&[x, y, z]) if form == "xyz" => {
            let rgb_from_xyz = [3.2406, -0.9689, 0.0557, -1.5372, 1.8758, -0.204, -0.4986, 0.0415, 1.057];
            (glam::Mat3::from_cols_array(&rgb_from_xyz) * Vec3::new(x, y, z)).map(Color::encode)
        }
        Some(&[red, green, blue]) => Vec3::new(red, green, blue),
        _ => return None,
    };
    Some(Some(color.max(Vec3::ZERO)))
}

/// An image with its options, which may stand before or after its name, and the strength of `-bm`.
fn image(slot: TextureSlot, text: &str, statement: &Statement) -> Option<(TextureBinding<ImageRef>, Option<f32>)> {
    let text = name(text);
    let (mut scale, mut offset, mut clamp, mut strength) = (Vec2::ONE, Vec2::ZERO, false, None);
    let mut file: Option<std::ops::Range<usize>> = None;
    let mut words = text.split_ascii_whitespace().peekable();
    while let Some(word) = words.next() {
        let mut numbers = |most: usize| -> Vec<f32> {
            let numeric = std::iter::from_fn(|| words.next_if(|word| number::<f32>(word).is_some_and(f32::is_finite)));
            numeric.take(most).filter_map(number::<f32>).collect()
        };
        let pair = |numbers: Vec<f32>, rest: f32| Vec2::from([0, 1].map(|at| numbers.get(at).copied().unwrap_or(rest)));
        match word.to_ascii_lowercase().as_str() {
            "-s" => scale = pair(numbers(3), 1.0),
            "-o" => offset = pair(numbers(3), 0.0),
            "-bm" => strength = numbers(1).pop(),
            "-t" | "-mm" | "-boost" | "-texres" => drop(numbers(3)),
            "-clamp" => clamp = words.next().is_some_and(|word| word.eq_ignore_ascii_case("on")),
            "-blendu" | "-blendv" | "-cc" | "-imfchan" | "-type" | "-colorspace" => _ = words.next(),
            _ => {
                let start = word.as_ptr().addr() - text.as_ptr().addr();
                file = Some(file.map_or(start, |file| file.start)..start + word.len());
            }
        }
    }
    // Blender writes a lone dot for an image that was never saved.
    let file = Some(text[file?].trim_matches('"')).filter(|file| *file != ".")?;
    let mut map =
        TextureBinding::new(slot, ImageRef::File(UriRef { text: file.to_owned(), place: statement.place(file) }));
    // The file's V runs up, and the vertices' has been turned to run down.
    map.image_from_uv =
        Affine2::from_scale_angle_translation(scale, 0.0, Vec2::new(offset.x, 1.0 - scale.y - offset.y));
    map.sampling.wrap = [if clamp { Wrap::Clamp } else { Wrap::Repeat }; 2];
    Some((map, strength))
}
