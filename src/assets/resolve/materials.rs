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
        .flat_map(|pbr_material| pbr_material.maps);
    faults.extend(of_textures.chain(of_materials).filter_map(|map| map.image.fault()));
}

/// A `material` and a `texture`, each with where it is looked up.
struct MaterialOverride<'a> {
    material: (AssetContext<'a>, &'a Option<MaterialUse>),
    texture: (AssetContext<'a>, &'a Option<Name>),
    site: ErrorSite,
}

/// The surface of each part, and whether `parts` has fixed its colour.
pub fn apply(
    context: AssetContext,
    desc: &RenderableDesc,
    model: &LoadedModel,
    faults: &mut Vec<AssetError>,
) -> Vec<(PbrMaterial<PendingImage>, bool)> {
    // A placeholder has no parts, but what the entity says of them is still checked.
    let own = if model.shape.is_some() { &model.pbr_materials[..] } else { &[PbrMaterial::default()] };
    let mut material_slots: Vec<(PbrMaterial<PendingImage>, bool)> =
        own.iter().map(|pbr_material| (pbr_material.clone(), false)).collect();
    let has_own_color = desc.material.is_none();
    let whole = MaterialOverride {
        material: (context.of(desc, FieldMask::MATERIAL), &desc.material),
        texture: (context.of(desc, FieldMask::TEXTURE), &desc.texture),
        site: ErrorSite::Entity(Vec::new()),
    };
    for (pbr_material, _) in &mut material_slots {
        whole.apply(pbr_material, has_own_color, faults);
    }
    let Some(names) = model.shape.as_ref().map(|shape| &shape.geometry.parts) else { return material_slots };
    let context = context.of(desc, FieldMask::PARTS);
    for (name, part) in &desc.parts {
        let site = whole.site.then("parts").then(name);
        let is_named = |other: &Name| other.nfc().eq(name.nfc());
        if !names.iter().any(is_named) {
            let unknown = Diagnostic::error(format!("`{}` has no part named `{name}`", desc.model));
            faults.push(AssetError::new(unknown.maybe_help(suggest(name, names)), &site, FailurePolicy::Shows));
        }
        let change = MaterialOverride { material: (context, &part.material), texture: (context, &part.texture), site };
        for ((pbr_material, keeps_color), _) in
            material_slots.iter_mut().zip(names).filter(|(_, other)| is_named(other))
        {
            change.apply(pbr_material, has_own_color, faults);
            pbr_material.color = part.color.map_or(pbr_material.color, |color| color.linear());
            *keeps_color = part.color.is_some() || part.material.is_some();
        }
    }
    material_slots
}

impl MaterialOverride<'_> {
    fn apply(&self, pbr_material: &mut PbrMaterial<PendingImage>, has_own_color: bool, faults: &mut Vec<AssetError>) {
        match self.material {
            (context, Some(MaterialUse::Own(own))) => {
                *pbr_material = pbr_material_of(context, own, &self.site.then("material"))
            }
            (context, Some(MaterialUse::Named(name))) => match named(context, name, &self.site.then("material")) {
                Ok(named) => *pbr_material = named,
                Err(fault) => faults.push(*fault),
            },
            (_, None) if self.texture.1.is_some() && has_own_color => pbr_material.color = Vec4::ONE,
            (_, None) => {}
        }
        if let (context, Some(texture)) = self.texture {
            pbr_material.set_map(map(context, TextureSlot::Color, texture, &self.site.then("texture")));
            if pbr_material.image_alpha == AlphaMode::Opaque {
                pbr_material.image_alpha = PbrMaterial::<()>::default().image_alpha;
            }
        }
    }
}

pub fn named(
    context: AssetContext,
    name: &str,
    site: &ErrorSite,
) -> Result<PbrMaterial<PendingImage>, Box<AssetError>> {
    let Some(material) = context.settings.materials.get(name) else {
        let as_color = name.parse::<Color>().ok().map(|_| format!("did you mean `color: \"{name}\"`?"));
        let help = suggest(name, context.settings.materials.keys()).or(as_color);
        let unknown = Diagnostic::error(format!("no material named `{name}`")).maybe_help(help);
        return Err(AssetError::new(unknown, site, FailurePolicy::Blocks).into());
    };
    let (context, site) = context.inside(SymbolKind::Material, name, &material.file);
    Ok(pbr_material_of(context, material, &site))
}

fn pbr_material_of(context: AssetContext, material: &Material, site: &ErrorSite) -> PbrMaterial<PendingImage> {
    let images =
        [(TextureSlot::Color, "texture", &material.texture), (TextureSlot::Normal, "normal_map", &material.normal_map)];
    let of_image = |(slot, field, name): (TextureSlot, &str, &Option<Name>)| {
        Some(map(context, slot, name.as_ref()?, &site.then(field)))
    };
    PbrMaterial { maps: images.into_iter().filter_map(of_image).collect(), ..PbrMaterial::of(material) }
}

/// A name from `textures`, or a path.
pub fn map(context: AssetContext, slot: TextureSlot, text: &str, site: &ErrorSite) -> TextureBinding<PendingImage> {
    if let Some(texture) = context.settings.textures.get(text) {
        let (context, site) = context.inside(SymbolKind::Texture, text, &texture.file);
        return file(context, slot, texture, &site.then("path"));
    }
    let mut map = file(context, slot, &text.into(), site);
    if !text.contains(['/', '\\', '.']) && matches!(map.image, PendingImage::Missing(_)) {
        let unknown = Diagnostic::error(format!("no texture named `{text}`"))
            .maybe_help(suggest(text, context.settings.textures.keys()));
        map.image = PendingImage::Missing(AssetError::new(unknown, site, FailurePolicy::Blocks));
    }
    map
}

fn file(context: AssetContext, slot: TextureSlot, texture: &Texture, site: &ErrorSite) -> TextureBinding<PendingImage> {
    let image = match find::typed(context.files, context.holder, &texture.path) {
        Ok(path) => PendingImage::Found(ImageSource::Photo(path), site.clone()),
        Err(error) => PendingImage::Missing(AssetError::new(error, site, FailurePolicy::Shows)),
    };
    TextureBinding {
        image_from_uv: Affine2::from_scale(texture.tile.into()),
        sampling: Sampling { filter: texture.filter, wrap: [texture.wrap; 2] },
        ..TextureBinding::new(slot, image)
    }
}
