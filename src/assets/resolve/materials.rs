//! A scene's own materials and textures, and how an entity puts them on a model.

use glam::{Affine2, Vec4};
use unicode_normalization::UnicodeNormalization;

use super::models::LoadedModel;
use super::{AssetContext, AssetError, ErrorSite, FailurePolicy, PendingImage};
use crate::assets::material::{ImageSource, TextureBinding};
use crate::assets::{AlphaMode, PbrMaterial, RenderableDesc, Sampling, TextureSlot};
use crate::diagnostic::{Diagnostic, suggest};
use crate::files::find;
use crate::scene::schema::SymbolKind;
use crate::scene::{Color, FieldMask, Material, MaterialUse, Name, Texture};

/// Finds the images of every texture and material, whether or not anything uses them.
pub fn check_definitions(context: AssetContext, faults: &mut Vec<AssetError>) {
    let nobody = ErrorSite::Entity(Vec::new());
    let of_textures = context.settings.textures.keys().map(|name| map(context, TextureSlot::Color, name, &nobody));
    let of_materials = context
        .settings
        .materials
        .keys()
        .flat_map(|name| named(context, name, &nobody))
        .flat_map(|surface| surface.maps);
    faults.extend(of_textures.chain(of_materials).filter_map(|map| map.image.fault()));
}

/// A `material` and a `texture`, each with where it is looked up.
struct MaterialOverride<'a> {
    material: (AssetContext<'a>, &'a Option<MaterialUse>),
    texture: (AssetContext<'a>, &'a Option<Name>),
    blame: ErrorSite,
}

/// The surface of each part, and whether `parts` has fixed its colour.
pub fn apply(
    context: AssetContext,
    outfit: &RenderableDesc,
    model: &LoadedModel,
    faults: &mut Vec<AssetError>,
) -> Vec<(PbrMaterial<PendingImage>, bool)> {
    // A placeholder has no parts, but what the entity says of them is still checked.
    let own = if model.shape.is_some() { &model.surfaces[..] } else { &[PbrMaterial::default()] };
    let mut coats: Vec<(PbrMaterial<PendingImage>, bool)> =
        own.iter().map(|surface| (surface.clone(), false)).collect();
    let has_own_color = outfit.material.is_none();
    let whole = MaterialOverride {
        material: (context.of(outfit, FieldMask::MATERIAL), &outfit.material),
        texture: (context.of(outfit, FieldMask::TEXTURE), &outfit.texture),
        blame: ErrorSite::Entity(Vec::new()),
    };
    coats.iter_mut().for_each(|(surface, _)| whole.apply(surface, has_own_color, faults));
    let Some(names) = model.shape.as_ref().map(|shape| &shape.geometry.parts) else { return coats };
    let context = context.of(outfit, FieldMask::PARTS);
    for (name, part) in &outfit.parts {
        let blame = whole.blame.then("parts").then(name);
        let is_named = |other: &Name| other.nfc().eq(name.nfc());
        if !names.iter().any(is_named) {
            let unknown = Diagnostic::error(format!("`{}` has no part named `{name}`", outfit.model));
            faults.push(AssetError::new(unknown.maybe_help(suggest(name, names)), &blame, FailurePolicy::Shows));
        }
        let change = MaterialOverride { material: (context, &part.material), texture: (context, &part.texture), blame };
        for ((surface, keeps_color), _) in coats.iter_mut().zip(names).filter(|(_, other)| is_named(other)) {
            change.apply(surface, has_own_color, faults);
            surface.color = part.color.map_or(surface.color, |color| color.linear());
            *keeps_color = part.color.is_some() || part.material.is_some();
        }
    }
    coats
}

impl MaterialOverride<'_> {
    fn apply(&self, surface: &mut PbrMaterial<PendingImage>, has_own_color: bool, faults: &mut Vec<AssetError>) {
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
            surface.set_map(map(context, TextureSlot::Color, texture, &self.blame.then("texture")));
            if surface.image_alpha == AlphaMode::Opaque {
                surface.image_alpha = PbrMaterial::<()>::default().image_alpha;
            }
        }
    }
}

pub fn named(
    context: AssetContext,
    name: &str,
    blame: &ErrorSite,
) -> Result<PbrMaterial<PendingImage>, Box<AssetError>> {
    let Some(material) = context.settings.materials.get(name) else {
        let as_color = name.parse::<Color>().ok().map(|_| format!("did you mean `color: \"{name}\"`?"));
        let help = suggest(name, context.settings.materials.keys()).or(as_color);
        let unknown = Diagnostic::error(format!("no material named `{name}`")).maybe_help(help);
        return Err(AssetError::new(unknown, blame, FailurePolicy::Blocks).into());
    };
    let (context, blame) = context.inside(SymbolKind::Material, name, &material.file);
    Ok(surface_of(context, material, &blame))
}

fn surface_of(context: AssetContext, material: &Material, blame: &ErrorSite) -> PbrMaterial<PendingImage> {
    let images =
        [(TextureSlot::Color, "texture", &material.texture), (TextureSlot::Normal, "normal_map", &material.normal_map)];
    let of_image = |(slot, field, name): (TextureSlot, &str, &Option<Name>)| {
        Some(map(context, slot, name.as_ref()?, &blame.then(field)))
    };
    PbrMaterial { maps: images.into_iter().filter_map(of_image).collect(), ..PbrMaterial::of(material) }
}

/// A name from `textures`, or a path.
pub fn map(context: AssetContext, slot: TextureSlot, text: &str, blame: &ErrorSite) -> TextureBinding<PendingImage> {
    if let Some(texture) = context.settings.textures.get(text) {
        let (context, blame) = context.inside(SymbolKind::Texture, text, &texture.file);
        return file(context, slot, texture, &blame.then("path"));
    }
    let mut map = file(context, slot, &text.into(), blame);
    if !text.contains(['/', '\\', '.']) && matches!(map.image, PendingImage::Missing(_)) {
        let unknown = Diagnostic::error(format!("no texture named `{text}`"))
            .maybe_help(suggest(text, context.settings.textures.keys()));
        map.image = PendingImage::Missing(AssetError::new(unknown, blame, FailurePolicy::Blocks));
    }
    map
}

fn file(
    context: AssetContext,
    slot: TextureSlot,
    texture: &Texture,
    blame: &ErrorSite,
) -> TextureBinding<PendingImage> {
    let image = match find::typed(context.files, context.holder, &texture.path) {
        Ok(path) => PendingImage::Found(ImageSource::Photo(path), blame.clone()),
        Err(error) => PendingImage::Missing(AssetError::new(error, blame, FailurePolicy::Shows)),
    };
    TextureBinding {
        image_from_uv: Affine2::from_scale(texture.tile.into()),
        sampling: Sampling { filter: texture.filter, wrap: [texture.wrap; 2] },
        ..TextureBinding::new(slot, image)
    }
}
