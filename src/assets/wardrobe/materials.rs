//! A scene's own materials and textures, and how an entity puts them on a model.

use glam::{Affine2, Vec4};
use unicode_normalization::UnicodeNormalization;

use super::models::Loaded;
use super::{Blame, Context, Effect, Fault, Wanted};
use crate::assets::surface::{ImageSource, Map};
use crate::assets::{ImageAlpha, Outfit, Sampling, Slot, Surface};
use crate::diagnostic::{Diagnostic, suggest};
use crate::files::find;
use crate::scene::schema::Noun;
use crate::scene::{Color, Fields, Material, MaterialUse, Name, Texture};

/// Finds the images of every texture and material, whether or not anything uses them.
pub fn check_definitions(context: Context, faults: &mut Vec<Fault>) {
    let nobody = Blame::Entity(Vec::new());
    let of_textures = context.settings.textures.keys().map(|name| map(context, Slot::Color, name, &nobody));
    let of_materials = context
        .settings
        .materials
        .keys()
        .flat_map(|name| named(context, name, &nobody))
        .flat_map(|surface| surface.maps);
    faults.extend(of_textures.chain(of_materials).filter_map(|map| map.image.fault()));
}

/// A `material` and a `texture`, each with where it is looked up.
struct Change<'a> {
    material: (Context<'a>, &'a Option<MaterialUse>),
    texture: (Context<'a>, &'a Option<Name>),
    blame: Blame,
}

/// The surface of each part, and whether `parts` has fixed its colour.
pub fn apply(
    context: Context,
    outfit: &Outfit,
    model: &Loaded,
    faults: &mut Vec<Fault>,
) -> Vec<(Surface<Wanted>, bool)> {
    // A placeholder has no parts, but what the entity says of them is still checked.
    let own = if model.shape.is_some() { &model.surfaces[..] } else { &[Surface::default()] };
    let mut coats: Vec<(Surface<Wanted>, bool)> = own.iter().map(|surface| (surface.clone(), false)).collect();
    let has_own_color = outfit.material.is_none();
    let whole = Change {
        material: (context.of(outfit, Fields::MATERIAL), &outfit.material),
        texture: (context.of(outfit, Fields::TEXTURE), &outfit.texture),
        blame: Blame::Entity(Vec::new()),
    };
    coats.iter_mut().for_each(|(surface, _)| whole.apply(surface, has_own_color, faults));
    let Some(names) = model.shape.as_ref().map(|shape| &shape.geometry.parts) else { return coats };
    let context = context.of(outfit, Fields::PARTS);
    for (name, part) in &outfit.parts {
        let blame = whole.blame.then("parts").then(name);
        let is_named = |other: &Name| other.nfc().eq(name.nfc());
        if !names.iter().any(is_named) {
            let unknown = Diagnostic::error(format!("`{}` has no part named `{name}`", outfit.model));
            faults.push(Fault::new(unknown.maybe_help(suggest(name, names)), &blame, Effect::Shows));
        }
        let change = Change { material: (context, &part.material), texture: (context, &part.texture), blame };
        for ((surface, keeps_color), _) in coats.iter_mut().zip(names).filter(|(_, other)| is_named(other)) {
            change.apply(surface, has_own_color, faults);
            surface.color = part.color.map_or(surface.color, |color| color.linear());
            *keeps_color = part.color.is_some() || part.material.is_some();
        }
    }
    coats
}

impl Change<'_> {
    fn apply(&self, surface: &mut Surface<Wanted>, has_own_color: bool, faults: &mut Vec<Fault>) {
        match self.material {
            (context, Some(MaterialUse::Own(own))) => *surface = surface_of(context, own, &self.blame.then("material")),
            (context, Some(MaterialUse::Named(name))) => match named(context, name, &self.blame.then("material")) {
                Ok(named) => *surface = named,
                Err(fault) => faults.push(*fault),
            },
            (_, None) if self.texture.1.is_some() && has_own_color => surface.color = Vec4::ONE,
            (_, None) => {}
        }
        if let (context, Some(texture)) = self.texture {
            surface.set_map(map(context, Slot::Color, texture, &self.blame.then("texture")));
            if surface.image_alpha == ImageAlpha::Ignored {
                surface.image_alpha = Surface::<()>::default().image_alpha;
            }
        }
    }
}

pub fn named(context: Context, name: &str, blame: &Blame) -> Result<Surface<Wanted>, Box<Fault>> {
    let Some(material) = context.settings.materials.get(name) else {
        let as_color = name.parse::<Color>().ok().map(|_| format!("did you mean `color: \"{name}\"`?"));
        let help = suggest(name, context.settings.materials.keys()).or(as_color);
        let unknown = Diagnostic::error(format!("no material named `{name}`")).maybe_help(help);
        return Err(Fault::new(unknown, blame, Effect::Blocks).into());
    };
    let (context, blame) = context.inside(Noun::Material, name, &material.file);
    Ok(surface_of(context, material, &blame))
}

fn surface_of(context: Context, material: &Material, blame: &Blame) -> Surface<Wanted> {
    let images = [(Slot::Color, "texture", &material.texture), (Slot::Normal, "normal_map", &material.normal_map)];
    let of_image =
        |(slot, field, name): (Slot, &str, &Option<Name>)| Some(map(context, slot, name.as_ref()?, &blame.then(field)));
    Surface { maps: images.into_iter().filter_map(of_image).collect(), ..Surface::of(material) }
}

/// A name from `textures`, or a path.
pub fn map(context: Context, slot: Slot, text: &str, blame: &Blame) -> Map<Wanted> {
    if let Some(texture) = context.settings.textures.get(text) {
        let (context, blame) = context.inside(Noun::Texture, text, &texture.file);
        return file(context, slot, texture, &blame.then("path"));
    }
    let mut map = file(context, slot, &text.into(), blame);
    if !text.contains(['/', '\\', '.']) && matches!(map.image, Wanted::Missing(_)) {
        let unknown = Diagnostic::error(format!("no texture named `{text}`"))
            .maybe_help(suggest(text, context.settings.textures.keys()));
        map.image = Wanted::Missing(Fault::new(unknown, blame, Effect::Blocks));
    }
    map
}

fn file(context: Context, slot: Slot, texture: &Texture, blame: &Blame) -> Map<Wanted> {
    let image = match find::typed(context.files, context.holder, &texture.path) {
        Ok(path) => Wanted::Found(ImageSource::Photo(path), blame.clone()),
        Err(error) => Wanted::Missing(Fault::new(error, blame, Effect::Shows)),
    };
    Map {
        image_from_uv: Affine2::from_scale(texture.tile.into()),
        sampling: Sampling { filter: texture.filter, wrap: [texture.wrap; 2] },
        ..Map::new(slot, image)
    }
}
