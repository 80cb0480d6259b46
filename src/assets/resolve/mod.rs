//! From descriptions to renderables: names are looked up, files are found and loaded, and each error gets its site.

mod materials;
mod models;

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;

use super::material::ImageSource;
use super::registry::Latest;
use super::renderable::MaterialSlot;
use super::{Environment, Image, Registry, Renderable, RenderableDesc, TextureSlot};
use crate::diagnostic::{Diagnostic, Place};
use crate::files::{Files, display_path, find};
use crate::scene::schema::SymbolKind;
use crate::scene::{FieldMask, Settings};
use crate::syntax::Step;

/// Where a fault is to be shown.
#[derive(Clone, Debug, PartialEq)]
pub enum ErrorSite {
    /// At this field of each entity that uses the renderable.
    Entity(Vec<Step>),
    /// In the head of this file, or of the scene's own.
    Settings(Option<Arc<Path>>, Vec<Step>),
    /// At a place in a model or material file.
    Elsewhere(Box<Place>),
}

impl ErrorSite {
    fn then(&self, step: &str) -> Self {
        let longer = |path: &[Step]| [path, &[step.into()]].concat();
        match self {
            Self::Entity(path) => Self::Entity(longer(path)),
            Self::Settings(file, path) => Self::Settings(file.clone(), longer(path)),
            Self::Elsewhere(_) => self.clone(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailurePolicy {
    /// The scene's own text is wrong, and the scene is not shown.
    Blocks,
    /// The scene is shown without the asset, or with a placeholder for it.
    Shows,
    /// A hint that is idle for an entity that scales the model itself.
    UnlessScaled,
    /// A hint that is idle for an entity that turns the model over itself.
    UnlessTilted,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AssetError {
    pub diagnostic: Diagnostic,
    pub site: ErrorSite,
    pub effect: FailurePolicy,
}

impl AssetError {
    fn new(diagnostic: Diagnostic, site: &ErrorSite, effect: FailurePolicy) -> Self {
        Self { diagnostic, site: site.clone(), effect }
    }

    /// A file that was found but could not be decoded.
    fn unloadable(error: Diagnostic, path: &Path, site: &ErrorSite) -> Self {
        let mut diagnostic = error.in_file(path);
        if diagnostic.place.is_none() {
            diagnostic.message = format!("cannot load `{}`: {}", display_path(path), diagnostic.message);
        }
        Self::new(diagnostic, site, FailurePolicy::Shows).mild_if_elsewhere()
    }

    /// A model draws without the files that it names, so those are worth only a warning.
    fn mild_if_elsewhere(mut self) -> Self {
        if matches!(self.site, ErrorSite::Elsewhere(_)) {
            self.diagnostic = self.diagnostic.downgraded();
        }
        self
    }
}

/// An image that a surface wants, before it is loaded.
#[derive(Clone, Debug, PartialEq)]
enum PendingImage {
    Found(ImageSource, ErrorSite),
    Missing(AssetError),
}

impl PendingImage {
    fn fault(self) -> Option<AssetError> {
        if let Self::Missing(fault) = self { Some(fault) } else { None }
    }
}

/// Where a scene's names and paths are looked up.
#[derive(Clone, Copy)]
struct AssetContext<'a> {
    files: &'a Files,
    scene: &'a Path,
    /// The file that paths are relative to.
    holder: &'a Path,
    settings: &'a Settings,
}

impl<'a> AssetContext<'a> {
    /// For one of a description's fields.
    fn of(self, desc: &'a RenderableDesc, field: FieldMask) -> Self {
        let asset_scope =
            FieldMask::RENDERABLE.iter().position(|own| *own == field).and_then(|index| desc.scopes[index].as_deref());
        asset_scope.map_or(self, |asset_scope| Self {
            holder: &asset_scope.file,
            settings: asset_scope.names.as_deref().unwrap_or(self.settings),
            ..self
        })
    }

    /// For what is in a definition, with the site of its errors.
    fn inside(self, symbol_kind: SymbolKind, name: &str, file: &'a Option<Arc<Path>>) -> (Self, ErrorSite) {
        (
            Self { holder: file.as_deref().unwrap_or(self.scene), ..self },
            ErrorSite::Settings(file.clone(), symbol_kind.entry(name)),
        )
    }
}

#[derive(Clone)]
pub struct ImageUse {
    pub source: String,
    pub size: [u32; 2],
    /// That of its [`Image`], to tell who uses it.
    pub address: usize,
}

#[derive(Default)]
pub struct ResolvedAssets {
    /// One for each renderable, with its faults.
    pub renderables: Vec<(Renderable, Vec<AssetError>)>,
    pub environment: Option<Arc<Environment>>,
    /// Those of definitions, whether or not anything uses them.
    pub faults: Vec<AssetError>,
    /// Each distinct image, with the first path that led to it.
    pub images: Vec<ImageUse>,
}

pub fn resolve_assets(
    registry: &mut Registry,
    files: &Files,
    holder: &Path,
    settings: &Settings,
    descs: &[&RenderableDesc],
) -> ResolvedAssets {
    let context = AssetContext { files, scene: holder, holder, settings };
    let mut resolved = ResolvedAssets::default();
    let models = models::load(registry, context, descs, &mut resolved.faults);
    materials::check_definitions(context, &mut resolved.faults);
    let mesh_datas: Vec<_> = descs
        .iter()
        .map(|desc| {
            let model = &models[&models::key(desc)];
            let mut faults = model.faults.clone();
            (model.shape.clone(), materials::apply(context, desc, model, &mut faults), faults)
        })
        .collect();

    let wanted = mesh_datas
        .iter()
        .flat_map(|(_, material_slots, _)| material_slots)
        .flat_map(|(pbr_material, _)| &pbr_material.maps);
    let mut numbers = HashMap::new();
    let mut sources = Vec::new();
    for map in wanted {
        if let PendingImage::Found(source, _) = &map.image {
            numbers.entry(key(source)).or_insert_with(|| {
                sources.push(source);
                sources.len() - 1
            });
        }
    }
    let images = registry.images(files, &sources);
    let mut listed = foldhash::HashSet::default();
    for (source, image) in sources.iter().zip(&images) {
        let image = image.asset.as_ref().filter(|image| listed.insert(Arc::as_ptr(image)));
        resolved.images.extend(image.map(|image| ImageUse {
            source: display_path(&label(source)),
            size: image.size(),
            address: Arc::as_ptr(image).addr(),
        }));
    }

    for (shape, material_slots, faults) in &mesh_datas {
        let mut faults = faults.clone();
        let mut image = |slot: TextureSlot, wanted: &PendingImage| {
            let (image, fault) = match wanted {
                PendingImage::Missing(fault) => (None, Some(fault.clone())),
                PendingImage::Found(source, site) => {
                    let Latest { asset, error } = &images[numbers[&key(source)]];
                    (asset.clone(), error.clone().map(|error| AssetError::unloadable(error, &label(source), site)))
                }
            };
            let needs_stand_in =
                slot == TextureSlot::Color && fault.as_ref().is_some_and(|fault| fault.diagnostic.is_error());
            faults.extend(fault);
            image.or_else(|| needs_stand_in.then(Image::placeholder))
        };
        let material_slots = material_slots.iter().map(|(pbr_material, keeps_color)| {
            let mut pbr_material = pbr_material.with_images(|map| image(map.slot, &map.image));
            pbr_material.settle_alpha();
            MaterialSlot { pbr_material, keeps_color: *keeps_color }
        });
        let material_slots = material_slots.collect();
        let renderable = shape.clone().map_or_else(Renderable::placeholder, |shape| Renderable {
            shape,
            material_slots,
            is_placeholder: false,
        });
        resolved.renderables.push((renderable, faults));
    }
    load_environment(registry, context, &mut resolved);
    resolved
}

/// What is wrong with a name or path in `holder` that no entity may be using, such as a pick's other choices.
pub fn verify(
    files: &Files,
    (scene, holder): (&Path, &Path),
    settings: &Settings,
    symbol_kind: SymbolKind,
    name: &str,
) -> Option<AssetError> {
    let (context, site) = (AssetContext { files, scene, holder, settings }, ErrorSite::Entity(Vec::new()));
    let fault = match symbol_kind {
        SymbolKind::Model if !settings.models.contains_key(name) => {
            models::locate(context, name, &site).err().map(|fault| *fault)
        }
        SymbolKind::Material => materials::named(context, name, &site).err().map(|fault| *fault),
        SymbolKind::Texture => materials::map(context, TextureSlot::Color, name, &site).image.fault(),
        _ => None,
    };
    fault.filter(|fault| fault.site == site)
}

/// What tells apart the images of one load.
fn key(source: &ImageSource) -> (std::borrow::Cow<'_, Path>, bool) {
    (label(source), matches!(source, ImageSource::Photo(_)))
}

/// An image's path, or for one inside a model, the model's path and the image's number.
fn label(source: &ImageSource) -> std::borrow::Cow<'_, Path> {
    match source {
        ImageSource::Photo(path) | ImageSource::File(path) => path.into(),
        ImageSource::Embedded(model, image) => {
            std::path::PathBuf::from(format!("{}#image{}", model.display(), image.number)).into()
        }
    }
}

fn load_environment(registry: &mut Registry, context: AssetContext, resolved: &mut ResolvedAssets) {
    let Some(text) = &context.settings.environment else { return };
    let site = ErrorSite::Settings(None, vec!["environment".into()]);
    let path = match find::typed(context.files, context.holder, text) {
        Ok(path) => path,
        Err(error) => return resolved.faults.push(AssetError::new(error, &site, FailurePolicy::Shows)),
    };
    let Latest { asset, error } = registry.environment(context.files, &path);
    resolved.faults.extend(error.map(|error| AssetError::unloadable(error, &path, &site)));
    resolved.images.extend(asset.as_ref().map(|asset| ImageUse {
        source: display_path(&path),
        size: asset.size,
        address: 0,
    }));
    resolved.environment = asset;
}

/// Makes now, in parallel, what the renderer would otherwise make in the middle of a frame.
pub fn prepare(resolved: &ResolvedAssets) {
    let pbr_materials = || {
        resolved
            .renderables
            .iter()
            .flat_map(|(renderable, _)| &renderable.material_slots)
            .map(|material_slot| &material_slot.pbr_material)
    };
    let mut uses: Vec<_> = pbr_materials()
        .flat_map(|pbr_material| pbr_material.maps.iter().map(|map| (&map.image, pbr_material.usage(map))))
        .collect();
    uses.sort_by_key(|(image, usage)| (Arc::as_ptr(image), *usage as u8));
    uses.dedup();
    rayon::join(
        || uses.par_iter().with_max_len(1).for_each(|(image, usage)| _ = image.levels(*usage)),
        || {
            if pbr_materials().any(super::PbrMaterial::is_glossy) {
                resolved.environment.clone().unwrap_or_else(Environment::studio).reflections();
            }
            for (renderable, _) in resolved.renderables.iter().filter(|(renderable, _)| renderable.has_normal_map()) {
                renderable.shape.geometry.submeshes.par_iter().for_each(|submesh| _ = renderable.primitive(submesh));
            }
        },
    );
}
