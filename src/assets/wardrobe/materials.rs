//! A scene's own materials and textures, and how an entity puts them on a model.

use foldhash::HashMap;
use glam::{Affine2, Vec4};

use super::models::Loaded;
use super::{Blame, Context, Effect, Fault, Wanted};
use crate::assets::surface::{ImageSource, Map};
use crate::assets::{ImageAlpha, Outfit, Sampling, Slot, Surface};
use crate::diagnostic::{Diagnostic, suggest};
use crate::files::find;
use crate::scene::{Material, MaterialUse, Name, Texture};

pub struct Materials<'a> {
    context: Context<'a>,
    textures: HashMap<&'a str, Map<Wanted>>,
    named: HashMap<&'a str, Surface<Wanted>>,
}

impl<'a> Materials<'a> {
    pub fn new(context: Context<'a>, faults: &mut Vec<Fault>) -> Self {
        let defined = |table: &str, name: &str| Blame::Settings(vec![table.into(), name.into()]);
        let mut materials = Self { context, textures: HashMap::default(), named: HashMap::default() };
        for (name, texture) in &context.settings.textures {
            materials.textures.insert(name, materials.file(texture, &defined("textures", name).then("path")));
        }
        for (name, material) in &context.settings.materials {
            materials.named.insert(name, materials.surface(material, &defined("materials", name)));
        }
        let maps = materials.textures.values().chain(materials.named.values().flat_map(|surface| &surface.maps));
        faults.extend(maps.filter_map(|map| match &map.image {
            Wanted::Missing(fault) => Some(fault.clone()),
            Wanted::Found(..) => None,
        }));
        materials
    }

    /// The surface of each part, and whether `parts` has fixed its colour.
    pub fn apply(&self, outfit: &Outfit, model: &Loaded, faults: &mut Vec<Fault>) -> Vec<(Surface<Wanted>, bool)> {
        let entity = Blame::Entity(Vec::new());
        // A placeholder has no parts, but what the entity says of them is still checked.
        let own = if model.shape.is_some() { &model.surfaces[..] } else { &[Surface::default()] };
        let mut coats: Vec<(Surface<Wanted>, bool)> = own.iter().map(|surface| (surface.clone(), false)).collect();
        let has_own_color = outfit.material.is_none();
        for (surface, _) in &mut coats {
            self.change(surface, has_own_color, (&outfit.material, &outfit.texture), &entity, faults);
        }
        let Some(names) = model.shape.as_ref().map(|shape| &shape.geometry.parts) else { return coats };
        for (name, part) in &outfit.parts {
            let blame = entity.then("parts").then(name);
            if !names.contains(name) {
                let unknown = Diagnostic::error(format!("`{}` has no part named `{name}`", outfit.model));
                faults.push(Fault::new(unknown.maybe_help(suggest(name, names)), &blame, Effect::Shows));
            }
            for ((surface, keeps_color), _) in coats.iter_mut().zip(names).filter(|(_, other)| *other == name) {
                self.change(surface, has_own_color, (&part.material, &part.texture), &blame, faults);
                surface.color = part.color.map_or(surface.color, |color| color.linear());
                *keeps_color = part.color.is_some() || part.material.is_some();
            }
        }
        coats
    }

    fn change(
        &self,
        surface: &mut Surface<Wanted>,
        has_own_color: bool,
        (material, texture): (&Option<MaterialUse>, &Option<Name>),
        blame: &Blame,
        faults: &mut Vec<Fault>,
    ) {
        match material {
            Some(MaterialUse::Own(own)) => *surface = self.surface(own, &blame.then("material")),
            Some(MaterialUse::Named(name)) => match self.named.get(name.as_str()) {
                Some(named) => surface.clone_from(named),
                None => {
                    let as_color =
                        name.parse::<crate::scene::Color>().ok().map(|_| format!("did you mean `color: \"{name}\"`?"));
                    let help = suggest(name, self.context.settings.materials.keys()).or(as_color);
                    let unknown = Diagnostic::error(format!("no material named `{name}`")).maybe_help(help);
                    faults.push(Fault::new(unknown, &blame.then("material"), Effect::Blocks));
                }
            },
            None if texture.is_some() && has_own_color => surface.color = Vec4::ONE,
            None => {}
        }
        if let Some(texture) = texture {
            surface.set_map(self.map(Slot::Color, texture, &blame.then("texture")));
            if surface.image_alpha == ImageAlpha::Ignored {
                surface.image_alpha = Surface::<()>::default().image_alpha;
            }
        }
    }

    fn surface(&self, material: &Material, blame: &Blame) -> Surface<Wanted> {
        let images = [(Slot::Color, "texture", &material.texture), (Slot::Normal, "normal_map", &material.normal_map)];
        let map =
            |(slot, field, name): (Slot, &str, &Option<Name>)| Some(self.map(slot, name.as_ref()?, &blame.then(field)));
        Surface { maps: images.into_iter().filter_map(map).collect(), ..Surface::of(material) }
    }

    /// A name from `textures`, or a path.
    fn map(&self, slot: Slot, text: &str, blame: &Blame) -> Map<Wanted> {
        let mut map = self.textures.get(text).cloned().unwrap_or_else(|| self.file(&text.into(), blame));
        let is_name = !text.contains(['/', '\\', '.']) && !self.textures.contains_key(text);
        if is_name && matches!(map.image, Wanted::Missing(_)) {
            let help = suggest(text, self.context.settings.textures.keys());
            let unknown = Diagnostic::error(format!("no texture named `{text}`")).maybe_help(help);
            map.image = Wanted::Missing(Fault::new(unknown, blame, Effect::Blocks));
        }
        Map { slot, ..map }
    }

    fn file(&self, texture: &Texture, blame: &Blame) -> Map<Wanted> {
        let image = match find::typed(self.context.files, self.context.holder, &texture.path) {
            Ok(path) => Wanted::Found(ImageSource::File(path), blame.clone()),
            Err(error) => Wanted::Missing(Fault::new(error, blame, Effect::Shows)),
        };
        Map {
            image_from_uv: Affine2::from_scale(texture.tile.into()),
            sampling: Sampling { filter: texture.filter, wrap: [texture.wrap; 2] },
            ..Map::new(Slot::Color, image)
        }
    }
}
