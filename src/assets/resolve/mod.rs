//! From outfits to looks: names are looked up, files found and loaded, and faults given a culprit.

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
    /// At this field of each entity that has the outfit.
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
    pub blame: ErrorSite,
    pub effect: FailurePolicy,
}

impl AssetError {
    fn new(diagnostic: Diagnostic, blame: &ErrorSite, effect: FailurePolicy) -> Self {
        Self { diagnostic, blame: blame.clone(), effect }
    }

    /// A file that was found but could not be decoded.
    fn unloadable(error: Diagnostic, path: &Path, blame: &ErrorSite) -> Self {
        let mut diagnostic = error.in_file(path);
        if diagnostic.place.is_none() {
            diagnostic.message = format!("cannot load `{}`: {}", display_path(path), diagnostic.message);
        }
        Self::new(diagnostic, blame, FailurePolicy::Shows).mild_if_elsewhere()
    }

    /// A model draws without the files that it names, so those are worth only a warning.
    fn mild_if_elsewhere(mut self) -> Self {
        if matches!(self.blame, ErrorSite::Elsewhere(_)) {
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
    /// For one of an outfit's fields.
    fn of(self, outfit: &'a RenderableDesc, field: FieldMask) -> Self {
        let home =
            FieldMask::OUTFIT.iter().position(|own| *own == field).and_then(|index| outfit.homes[index].as_deref());
        home.map_or(self, |home| Self {
            holder: &home.file,
            settings: home.names.as_deref().unwrap_or(self.settings),
            ..self
        })
    }

    /// For what is in a definition, with the blame for that.
    fn inside(self, noun: SymbolKind, name: &str, file: &'a Option<Arc<Path>>) -> (Self, ErrorSite) {
        (
            Self { holder: file.as_deref().unwrap_or(self.scene), ..self },
            ErrorSite::Settings(file.clone(), noun.entry(name)),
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
    /// One for each outfit, with its faults.
    pub looks: Vec<(Renderable, Vec<AssetError>)>,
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
    outfits: &[&RenderableDesc],
) -> ResolvedAssets {
    let context = AssetContext { files, scene: holder, holder, settings };
    let mut dressed = ResolvedAssets::default();
    let models = models::load(registry, context, outfits, &mut dressed.faults);
    materials::check_definitions(context, &mut dressed.faults);
    let drafts: Vec<_> = outfits
        .iter()
        .map(|outfit| {
            let model = &models[&models::key(outfit)];
            let mut faults = model.faults.clone();
            (model.shape.clone(), materials::apply(context, outfit, model, &mut faults), faults)
        })
        .collect();

    let wanted = drafts.iter().flat_map(|(_, coats, _)| coats).flat_map(|(surface, _)| &surface.maps);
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
        dressed.images.extend(image.map(|image| ImageUse {
            source: display_path(&label(source)),
            size: image.size(),
            address: Arc::as_ptr(image).addr(),
        }));
    }

    for (shape, coats, faults) in &drafts {
        let mut faults = faults.clone();
        let mut image = |slot: TextureSlot, wanted: &PendingImage| {
            let (image, fault) = match wanted {
                PendingImage::Missing(fault) => (None, Some(fault.clone())),
                PendingImage::Found(source, blame) => {
                    let Latest { asset, error } = &images[numbers[&key(source)]];
                    (asset.clone(), error.clone().map(|error| AssetError::unloadable(error, &label(source), blame)))
                }
            };
            let needs_stand_in =
                slot == TextureSlot::Color && fault.as_ref().is_some_and(|fault| fault.diagnostic.is_error());
            faults.extend(fault);
            image.or_else(|| needs_stand_in.then(Image::placeholder))
        };
        let coats = coats.iter().map(|(surface, keeps_color)| {
            let mut surface = surface.with_images(|map| image(map.slot, &map.image));
            surface.settle_alpha();
            MaterialSlot { surface, keeps_color: *keeps_color }
        });
        let coats = coats.collect();
        let look = shape.clone().map_or_else(Renderable::placeholder, |shape| Renderable {
            shape,
            coats,
            is_placeholder: false,
        });
        dressed.looks.push((look, faults));
    }
    load_environment(registry, context, &mut dressed);
    dressed
}

/// What is wrong with a name or path in `holder` that no entity may be using, such as a pick's other choices.
pub fn verify(
    files: &Files,
    (scene, holder): (&Path, &Path),
    settings: &Settings,
    noun: SymbolKind,
    name: &str,
) -> Option<AssetError> {
    let (context, blame) = (AssetContext { files, scene, holder, settings }, ErrorSite::Entity(Vec::new()));
    let fault = match noun {
        SymbolKind::Model if !settings.models.contains_key(name) => {
            models::locate(context, name, &blame).err().map(|fault| *fault)
        }
        SymbolKind::Material => materials::named(context, name, &blame).err().map(|fault| *fault),
        SymbolKind::Texture => materials::map(context, TextureSlot::Color, name, &blame).image.fault(),
        _ => None,
    };
    fault.filter(|fault| fault.blame == blame)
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

fn load_environment(registry: &mut Registry, context: AssetContext, dressed: &mut ResolvedAssets) {
    let Some(text) = &context.settings.environment else { return };
    let blame = ErrorSite::Settings(None, vec!["environment".into()]);
    let path = match find::typed(context.files, context.holder, text) {
        Ok(path) => path,
        Err(error) => return dressed.faults.push(AssetError::new(error, &blame, FailurePolicy::Shows)),
    };
    let Latest { asset, error } = registry.environment(context.files, &path);
    dressed.faults.extend(error.map(|error| AssetError::unloadable(error, &path, &blame)));
    dressed.images.extend(asset.as_ref().map(|asset| ImageUse {
        source: display_path(&path),
        size: asset.size,
        address: 0,
    }));
    dressed.environment = asset;
}

/// Makes now, in parallel, what the renderer would otherwise make in the middle of a frame.
pub fn prepare(dressed: &ResolvedAssets) {
    let surfaces = || dressed.looks.iter().flat_map(|(look, _)| &look.coats).map(|coat| &coat.surface);
    let mut uses: Vec<_> =
        surfaces().flat_map(|surface| surface.maps.iter().map(|map| (&map.image, surface.usage(map)))).collect();
    uses.sort_by_key(|(image, usage)| (Arc::as_ptr(image), *usage as u8));
    uses.dedup();
    rayon::join(
        || uses.par_iter().with_max_len(1).for_each(|(image, usage)| _ = image.levels(*usage)),
        || {
            if surfaces().any(super::PbrMaterial::is_glossy) {
                dressed.environment.clone().unwrap_or_else(Environment::studio).reflections();
            }
            for (look, _) in dressed.looks.iter().filter(|(look, _)| look.has_normal_map()) {
                look.shape.geometry.pieces.par_iter().for_each(|piece| _ = look.primitive(piece));
            }
        },
    );
}
