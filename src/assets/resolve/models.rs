//! What each model name means: a shape, and its own materials.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};

use super::{AssetContext, AssetError, ErrorSite, FailurePolicy, PendingImage};
use crate::assets::material::{ImageRef, ImageSource, UriRef};
use crate::assets::obj::{MtlRefs, mtl::MtlLibrary};
use crate::assets::registry::ModelFile;
use crate::assets::renderable::ImportedModel;
use crate::assets::{Builtin, PbrMaterial, Registry, RenderableDesc, gltf, lint, terrain};
use crate::diagnostic::{Diagnostic, suggest};
use crate::files::{Files, display_path, find, fold_name, sniff};
use crate::scene::schema::SymbolKind;
use crate::scene::{AssetScope, FieldMask, Model, ModelSource, Up};

/// For each model or material file.
const MAX_WARNINGS: usize = 10;
/// In all the distinct terrains of a scene, which then take about 2 GiB.
const MAX_TERRAIN_CELLS: u64 = 40_000_000;

#[derive(Default)]
pub struct LoadedModel {
    /// Absent if the model could not be loaded.
    pub shape: Option<ImportedModel>,
    pub pbr_materials: Vec<PbrMaterial<PendingImage>>,
    pub faults: Vec<AssetError>,
}

impl LoadedModel {
    fn plain(shape: ImportedModel) -> Self {
        Self { shape: Some(shape), pbr_materials: vec![PbrMaterial::default()], faults: Vec::new() }
    }

    fn failed(fault: AssetError) -> Self {
        Self { faults: vec![fault], ..Self::default() }
    }
}

/// A name, and what it depends on for its meaning.
type ModelKey<'a> = (&'a str, Option<&'a AssetScope>);

pub fn key(desc: &RenderableDesc) -> ModelKey<'_> {
    (&desc.model, desc.scopes[0].as_deref())
}

/// Loads the models that the renderables name. Of the others, it only checks that their files exist.
pub fn load<'a>(
    registry: &mut Registry,
    context: AssetContext<'a>,
    descs: &[&'a RenderableDesc],
    faults: &mut Vec<AssetError>,
) -> HashMap<ModelKey<'a>, LoadedModel> {
    let mut loaded: HashMap<ModelKey, LoadedModel> = HashMap::new();
    let mut in_files: Vec<(ModelKey, PathBuf, Model, ErrorSite)> = Vec::new();
    let too_many = too_many_terrains(context, descs);
    for desc in descs {
        loaded.entry(key(desc)).or_insert_with(|| {
            let (context, model, site) = definition(context.of(desc, FieldMask::MODEL), &desc.model);
            let upright = |geometry, source| LoadedModel::plain(ImportedModel::new(geometry, source, &model, Up::Z));
            let made = match &model.source {
                ModelSource::Mesh(mesh) => registry.mesh(mesh),
                ModelSource::Terrain(terrain) => too_many.clone().map_or_else(|| registry.terrain(terrain), Err),
                ModelSource::Path(text) => {
                    let site = site.then("path");
                    return match locate(context, text, &site) {
                        Ok(Located::Builtin(builtin)) => upright(builtin.geometry(), text),
                        Ok(Located::File(path)) => {
                            in_files.push((key(desc), path, model.clone(), site));
                            LoadedModel::default()
                        }
                        Err(fault) => LoadedModel::failed(*fault),
                    };
                }
            };
            let flawed = |error| LoadedModel::failed(AssetError::new(error, &site.then("z"), FailurePolicy::Blocks));
            made.map_or_else(flawed, |geometry| upright(geometry, &desc.model))
        });
    }
    for name in context.settings.models.keys().filter(|name| !loaded.contains_key(&(name.as_str(), None))) {
        if let (context, Model { source: ModelSource::Path(text), .. }, site) = definition(context, name) {
            faults.extend(locate(context, &text, &site.then("path")).err().map(|fault| *fault));
        }
    }

    let decoded = registry.models(context.files, &in_files.iter().map(|(_, path, ..)| path).collect::<Vec<_>>());
    for ((name, path, model, site), decoded) in in_files.iter().zip(decoded) {
        let mut faults = Vec::from_iter(decoded.error.map(|error| AssetError::unloadable(error, path, site)));
        let (geometry, pbr_materials) = match decoded.asset.as_deref() {
            Some(ModelFile::Obj(geometry, mentions)) => {
                (geometry, obj_materials(registry, context.files, path, mentions, &mut faults))
            }
            Some(ModelFile::Gltf(gltf::GltfModel { geometry, pbr_materials, warnings })) => {
                let in_model = ErrorSite::Elsewhere(crate::diagnostic::Place::whole(path).into());
                for warning in warnings.iter().take(MAX_WARNINGS) {
                    faults.push(AssetError::new(warning.clone().in_file(path), &in_model, FailurePolicy::Shows));
                }
                (
                    geometry,
                    pbr_materials.iter().map(|pbr_material| find_images(context.files, path, pbr_material)).collect(),
                )
            }
            Some(ModelFile::Split(_)) => unreachable!("the registry joins these"),
            None => {
                loaded.insert(*name, LoadedModel { faults, ..LoadedModel::default() });
                continue;
            }
        };
        let shape = ImportedModel::new(geometry.clone(), &display_path(path), model, Up::Y);
        if let ModelSource::Path(text) = &model.source {
            let unit =
                lint::wrong_unit(text, &shape.bounds()).filter(|_| model.scale.is_none() && model.height.is_none());
            let as_made = ImportedModel::new(geometry.clone(), "", &text.as_str().into(), Up::Y).bounds();
            let posture = lint::lying_down(text, &as_made).filter(|_| model.up.is_none());
            faults.extend(
                lint::far_from_origin(text, &geometry.bounds)
                    .map(|hint| AssetError::new(hint, site, FailurePolicy::Shows)),
            );
            faults.extend(posture.map(|hint| AssetError::new(hint, site, FailurePolicy::UnlessTilted)));
            faults.extend(unit.map(|hint| AssetError::new(hint, site, FailurePolicy::UnlessScaled)));
        }
        loaded.insert(*name, LoadedModel { shape: Some(shape), pbr_materials, faults });
    }
    loaded
}

/// Counts before any is built, since `with` can ask for a terrain for each copy of a repeat.
fn too_many_terrains(context: AssetContext, descs: &[&RenderableDesc]) -> Option<Diagnostic> {
    let mut cells = HashMap::new();
    for desc in descs {
        let model = context.of(desc, FieldMask::MODEL).settings.models.get(&desc.model);
        if let Some(ModelSource::Terrain(terrain)) = model.map(|model| &model.source) {
            cells.insert(terrain::digest(terrain), u64::from(terrain.cells[0]) * u64::from(terrain.cells[1]));
        }
    }
    let total: u64 = cells.values().sum();
    (total > MAX_TERRAIN_CELLS).then(|| {
        let limit = MAX_TERRAIN_CELLS / 1_000_000;
        Diagnostic::error(format!(
            "the scene's {} terrains have {total} cells, and the limit is {limit} million",
            cells.len()
        ))
        .help("lower their `cells`, or let copies share a terrain")
    })
}

fn definition<'a>(context: AssetContext<'a>, name: &str) -> (AssetContext<'a>, Model, ErrorSite) {
    match context.settings.models.get(name) {
        Some(model) => {
            let (context, site) = context.inside(SymbolKind::Model, name, &model.file);
            (context, model.clone(), site)
        }
        None => (context, name.into(), ErrorSite::Entity(vec!["model".into()])),
    }
}

pub enum Located {
    Builtin(Builtin),
    File(PathBuf),
}

pub fn locate(context: AssetContext, text: &str, site: &ErrorSite) -> Result<Located, Box<AssetError>> {
    if let Some(builtin) = Builtin::named(text) {
        return Ok(Located::Builtin(builtin));
    }
    find::typed(context.files, context.holder, text).map(Located::File).map_err(|error| {
        if text.contains(['/', '\\']) || sniff::is_model_name(text) || matches!(site, ErrorSite::Settings(..)) {
            return AssetError::new(error, site, FailurePolicy::Shows).into();
        }
        let known = context.settings.models.keys().map(|name| name.as_str());
        let as_file = sniff::MODELS.iter().map(|extension| format!("{text}.{extension}"));
        let as_file = as_file.into_iter().find(|file| find::typed(context.files, context.holder, file).is_ok());
        let help = match (text, as_file) {
            (_, Some(file)) => Some(format!("did you mean the file `{file}`?")),
            ("box", _) => Some("did you mean `cube`?".to_owned()),
            _ => suggest(text, known.chain(Builtin::ALL.map(|(name, _)| name))),
        };
        AssetError::new(
            Diagnostic::error(format!("no model named `{text}`")).maybe_help(help),
            site,
            FailurePolicy::Blocks,
        )
        .into()
    })
}

fn site_in(file: &Path, mention: &UriRef) -> ErrorSite {
    let mut place = mention.place.clone();
    file.clone_into(&mut place.file);
    ErrorSite::Elsewhere(place.into())
}

fn warning_in(file: &Path, mention: &UriRef, diagnostic: Diagnostic) -> AssetError {
    AssetError::new(diagnostic, &site_in(file, mention), FailurePolicy::Shows).mild_if_elsewhere()
}

fn find_images(files: &Files, holder: &Path, pbr_material: &PbrMaterial<ImageRef>) -> PbrMaterial<PendingImage> {
    pbr_material.with_images(|map| {
        Some(match &map.image {
            ImageRef::Embedded(image) => {
                let site = ErrorSite::Elsewhere(crate::diagnostic::Place::whole(holder).into());
                PendingImage::Found(ImageSource::Embedded(holder.to_owned(), image.clone()), site)
            }
            ImageRef::File(mention) => match find::referenced(files, holder, &mention.text) {
                Ok(path) => PendingImage::Found(ImageSource::File(path), site_in(holder, mention)),
                Err(error) => PendingImage::Missing(warning_in(holder, mention, error)),
            },
        })
    })
}

fn obj_materials(
    registry: &mut Registry,
    files: &Files,
    obj: &Path,
    mentions: &MtlRefs,
    faults: &mut Vec<AssetError>,
) -> Vec<PbrMaterial<PendingImage>> {
    let mut libraries: Vec<(PathBuf, Arc<MtlLibrary>)> = Vec::new();
    for (path, mention) in find_libraries(files, obj, mentions, faults) {
        let (latest, site) = (registry.library(files, &path), site_in(obj, mention));
        faults.extend(latest.error.map(|error| AssetError::unloadable(error, &path, &site)));
        if let Some(library) = latest.asset {
            let warning =
                |warning: &Diagnostic| AssetError::new(warning.clone().in_file(&path), &site, FailurePolicy::Shows);
            faults.extend(library.warnings.iter().take(MAX_WARNINGS).map(warning));
            libraries.push((path, library));
        }
    }
    let all =
        || libraries.iter().flat_map(|(path, library)| library.materials.iter().map(move |material| (path, material)));
    // Scanners write a library of one material, and never say to use it.
    if mentions.parts == [None]
        && let [(path, (_, only))] = Vec::from_iter(all().take(2))[..]
    {
        return vec![find_images(files, path, only)];
    }
    let pbr_material = |part: &Option<UriRef>| {
        let mention = part.as_ref()?;
        let exact =
            libraries.iter().find_map(|(path, library)| Some((path, library.materials.get_key_value(&mention.text)?)));
        let found = exact.or_else(|| all().find(|(_, (name, _))| fold_name(name) == fold_name(&mention.text)));
        // Exporters write these for faces without a material.
        let means_none = ["(null)", "none", "default"].iter().any(|none| none.eq_ignore_ascii_case(&mention.text));
        if found.is_none() && !libraries.is_empty() && !means_none {
            let names: std::collections::BTreeSet<_> = all().map(|(_, (name, _))| name).collect();
            let unknown = Diagnostic::warning(format!("no material named `{}`", mention.text));
            faults.push(warning_in(obj, mention, unknown.maybe_help(suggest(&mention.text, names))));
        }
        found.map(|(path, (_, pbr_material))| find_images(files, path, pbr_material))
    };
    mentions.parts.iter().map(pbr_material).map(Option::unwrap_or_default).collect()
}

/// A `mtllib` line is one name if there is such a file, and else several. If it finds nothing, the
/// MTL named like the OBJ stands in.
fn find_libraries<'a>(
    files: &Files,
    obj: &Path,
    mentions: &'a MtlRefs,
    faults: &mut Vec<AssetError>,
) -> Vec<(PathBuf, &'a UriRef)> {
    let namesake = || find::referenced(files, obj, &display_path(obj.with_extension("mtl").file_name()?.as_ref())).ok();
    let mut found = Vec::new();
    for mention in &mentions.libraries {
        // Several names may each hold spaces, bare or behind a backslash, so it is `.mtl` that ends one.
        let unescaped = mention.text.replace("\\ ", " ");
        let ends = unescaped.to_ascii_lowercase().match_indices(".mtl ").map(|(at, _)| at + 4).collect::<Vec<_>>();
        let spans = [0].into_iter().chain(ends.clone()).zip(ends.into_iter().chain([unescaped.len()]));
        let results = match find::referenced(files, obj, &mention.text) {
            Ok(path) => vec![Ok(path)],
            Err(_) => spans.map(|(start, end)| find::referenced(files, obj, unescaped[start..end].trim())).collect(),
        };
        let mut paths: Vec<PathBuf> = results.iter().flatten().cloned().collect();
        let stand_in = paths.is_empty().then(namesake).flatten();
        let instead = stand_in.as_ref().map(|path| format!("`{}` is used in its place", display_path(path)));
        let missing = results.into_iter().filter_map(Result::err);
        faults.extend(missing.map(|error| warning_in(obj, mention, error.maybe_help(instead.clone()))));
        paths.extend(stand_in);
        paths.retain(|path| found.iter().all(|(known, _)| known != path));
        found.extend(paths.into_iter().map(|path| (path, mention)));
    }
    let first_use = mentions.parts.iter().flatten().next().filter(|_| mentions.libraries.is_empty());
    found.extend(first_use.and_then(|mention| Some((namesake()?, mention))));
    found
}
