//! One decoded copy of each distinct asset, known by its content rather than by its path.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::material::ImageSource;
use super::obj::{self, mtl};
use super::{Environment, Geometry, Image, gltf};
use crate::diagnostic::Diagnostic;
use crate::files::{self, Digest, Files, digest, find, sniff};
use crate::scene::{Mesh, Terrain};

/// How far decoding has come, in bytes, for another thread to show.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Ordering::Relaxed);
    }

    /// From 0 to 1, while anything is being decoded.
    pub fn fraction(&self) -> Option<f32> {
        let (done, total) = (self.done.load(Ordering::Relaxed), self.total.load(Ordering::Relaxed));
        (total > 0).then(|| (done as f32 / total as f32).min(1.0))
    }

    fn expect(&self, bytes: u64) {
        self.done.store(0, Ordering::Relaxed);
        self.total.store(bytes, Ordering::Relaxed);
    }
}

pub type Loaded<T> = Result<Arc<T>, Diagnostic>;

/// What a file gives now. If it has gone bad, there is both an error and what it last gave.
pub struct Latest<T> {
    pub asset: Option<Arc<T>>,
    pub error: Option<Diagnostic>,
}

/// What a model file holds.
pub enum ModelFile {
    Obj(Arc<Geometry>, obj::MtlRefs),
    Gltf(gltf::GltfModel),
    /// A glTF whose shape is in other files, so that its own content does not settle it.
    Split(Box<gltf::ParsedGltf>),
}

/// Results by content. Failures are kept too, so that a bad file is not decoded at every save.
struct Cache<T> {
    entries: HashMap<Digest, Loaded<T>>,
    in_use: HashSet<Digest>,
    /// What each path last gave, and whether this load has asked for it.
    last_good: HashMap<PathBuf, (Arc<T>, bool)>,
    decoded: usize,
}

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self { entries: HashMap::default(), in_use: HashSet::default(), last_good: HashMap::default(), decoded: 0 }
    }
}

/// Something to decode: its key, its size in bytes, and what the decoder needs.
type Job<J> = Result<(Digest, u64, J), Diagnostic>;

impl<T: Send + Sync> Cache<T> {
    /// The result of each job. Those that are new are decoded in parallel, each content once.
    /// A failure to read says nothing of the content, and is not kept.
    fn load<J: Send>(
        &mut self,
        jobs: Vec<Job<J>>,
        progress: &Progress,
        decode: impl Fn(J) -> io::Result<Result<T, Diagnostic>> + Sync,
    ) -> Vec<Loaded<T>> {
        let mut new = HashMap::default();
        let note = |job: Job<J>| {
            let (key, size, input) = job?;
            self.in_use.insert(key);
            if !self.entries.contains_key(&key) {
                new.insert(key, (size, input));
            }
            Ok(key)
        };
        let keys: Vec<Result<Digest, Diagnostic>> = jobs.into_iter().map(note).collect();
        let mut new = Vec::from_iter(new);
        new.sort_by_key(|(_, (size, _))| std::cmp::Reverse(*size));
        self.decoded += new.len();
        progress.expect(new.iter().map(|(_, (size, _))| size).sum());
        let run = |(key, (size, input)): (Digest, (u64, J))| {
            let decoded = decode(input);
            progress.advance(size);
            (key, decoded)
        };
        let mut unread = HashMap::default();
        for (key, decoded) in new.into_par_iter().with_max_len(1).map(run).collect::<Vec<_>>() {
            match decoded {
                Ok(decoded) => self.entries.insert(key, decoded.map(Arc::new)),
                Err(error) => unread.insert(key, Err(unreadable(error))),
            };
        }
        progress.expect(0);
        let result = |key: Digest| self.entries.get(&key).unwrap_or_else(|| &unread[&key]).clone();
        keys.into_iter().map(|key| result(key?)).collect()
    }

    fn latest(&mut self, path: &Path, loaded: Loaded<T>) -> Latest<T> {
        let asset = loaded.as_ref().ok().or(self.last_good.get(path).map(|(asset, _)| asset)).cloned();
        if let Some(asset) = &asset {
            self.last_good.insert(path.to_owned(), (asset.clone(), true));
        }
        Latest { asset, error: loaded.err() }
    }

    fn begin(&mut self) {
        self.in_use.clear();
        for (_, in_use) in self.last_good.values_mut() {
            *in_use = false;
        }
    }

    fn sweep(&mut self) {
        self.entries.retain(|key, _| self.in_use.contains(key));
        self.last_good.retain(|_, (_, in_use)| *in_use);
    }
}

#[derive(Default)]
pub struct Registry {
    pub progress: Arc<Progress>,
    models: Cache<ModelFile>,
    meshes: Cache<Geometry>,
    libraries: Cache<mtl::MtlLibrary>,
    images: Cache<Image>,
    environments: Cache<Environment>,
}

fn unreadable(error: io::Error) -> Diagnostic {
    Diagnostic::error(files::reason(&error))
}

fn open(files: &Files, path: &Path) -> Job<files::File> {
    files.open(path).map(|file| (file.digest, file.size, file)).map_err(unreadable)
}

impl Registry {
    /// How many models, material files and images have been decoded so far.
    pub fn decoded(&self) -> usize {
        [
            self.models.decoded,
            self.meshes.decoded,
            self.libraries.decoded,
            self.images.decoded,
            self.environments.decoded,
        ]
        .iter()
        .sum()
    }

    /// How many of them are held now.
    pub fn held(&self) -> usize {
        let (models, meshes) = (self.models.entries.len(), self.meshes.entries.len());
        models + meshes + self.libraries.entries.len() + self.images.entries.len() + self.environments.entries.len()
    }

    /// Starts a load of everything that is in use.
    pub fn begin(&mut self) {
        self.models.begin();
        self.meshes.begin();
        self.libraries.begin();
        self.images.begin();
        self.environments.begin();
    }

    /// The files whose last good content is held.
    pub fn paths(&self) -> HashSet<PathBuf> {
        let models = self.models.last_good.keys().chain(self.libraries.last_good.keys());
        models.chain(self.images.last_good.keys()).chain(self.environments.last_good.keys()).cloned().collect()
    }

    /// Frees what has not been asked for since that start.
    pub fn sweep(&mut self) {
        self.models.sweep();
        self.meshes.sweep();
        self.libraries.sweep();
        self.images.sweep();
        self.environments.sweep();
    }

    /// Never [`ModelFile::Split`].
    pub fn models(&mut self, files: &Files, paths: &[&PathBuf]) -> Vec<Latest<ModelFile>> {
        let progress = &*self.progress;
        let jobs = paths.par_iter().map(|path| open(files, path)).collect();
        let mut models = self.models.load(jobs, progress, |file| {
            let path = file.path.clone();
            Ok(decode_model(&path, files.bytes(file)?, progress))
        });

        let is_split = |model: &Loaded<ModelFile>| matches!(model.as_deref(), Ok(ModelFile::Split(_)));
        let split: Vec<usize> = (0..models.len()).filter(|&index| is_split(&models[index])).collect();
        let jobs = split.par_iter().map(|&index| {
            let Ok(ModelFile::Split(parsed)) = models[index].as_deref() else {
                unreachable!("these are the split ones")
            };
            let (mut keys, mut size, mut buffers) = (vec![open(files, paths[index])?.0], 0, Vec::new());
            for mention in &parsed.buffer_files {
                let path = find::referenced(files, paths[index], &mention.text);
                let (key, bytes, file) =
                    path.and_then(|path| open(files, &path)).map_err(|error| error.at(mention.place.clone()))?;
                keys.push(key);
                size += bytes;
                buffers.push(file);
            }
            Ok((digest(bytemuck::cast_slice(&keys)), size, (parsed, buffers)))
        });
        let joined = self.models.load(jobs.collect(), progress, |(parsed, buffers)| {
            let buffers: Result<Vec<_>, _> = buffers.into_iter().map(|file| files.bytes(file)).collect();
            Ok(join(parsed, &buffers?))
        });
        for (index, model) in split.into_iter().zip(joined) {
            models[index] = model;
        }
        paths.iter().zip(models).map(|(path, model)| self.models.latest(path, model)).collect()
    }

    pub fn mesh(&mut self, mesh: &Mesh) -> Loaded<Geometry> {
        let mut hasher = xxhash_rust::xxh3::Xxh3::new();
        let lists = [bytemuck::cast_slice(&mesh.vertices), mesh.edges.as_flattened()];
        for list in lists.into_iter().chain(mesh.faces.iter().map(Vec::as_slice)) {
            hasher.update(&list.len().to_le_bytes());
            hasher.update(bytemuck::cast_slice(list));
        }
        let job = Ok((hasher.digest128(), 0, mesh));
        self.meshes.load(vec![job], &self.progress, |mesh| Ok(Ok(Geometry::of_mesh(mesh)))).remove(0)
    }

    pub fn terrain(&mut self, terrain: &Terrain) -> Loaded<Geometry> {
        let job = Ok((super::terrain::digest(terrain), 0, terrain));
        self.meshes.load(vec![job], &self.progress, |terrain| Ok(super::terrain::build(terrain))).remove(0)
    }

    pub fn library(&mut self, files: &Files, path: &Path) -> Latest<mtl::MtlLibrary> {
        let decode = |file| Ok(mtl::read(&files.bytes(file)?));
        let library = self.libraries.load(vec![open(files, path)], &self.progress, decode).remove(0);
        if library.as_ref().map_or(true, |library| library.materials.is_empty()) {
            files.discard(path);
        }
        self.libraries.latest(path, library)
    }

    pub fn images(&mut self, files: &Files, sources: &[&ImageSource]) -> Vec<Latest<Image>> {
        enum ImageInput {
            File(files::File),
            Bytes(Arc<[u8]>),
        }
        let jobs = sources.par_iter().map(|source| match source {
            ImageSource::Photo(path) | ImageSource::File(path) => {
                open(files, path).map(|(key, size, file)| (key, size, ImageInput::File(file)))
            }
            ImageSource::Embedded(_, image) => {
                Ok((image.digest, image.bytes.len() as u64, ImageInput::Bytes(image.bytes.clone())))
            }
        });
        let images = self.images.load(jobs.collect(), &self.progress, |input| match input {
            ImageInput::File(file) => Ok(Image::decode(&files.bytes(file)?)),
            ImageInput::Bytes(bytes) => Ok(Image::decode(&bytes)),
        });
        let latest = |(image, source): (Loaded<Image>, &&ImageSource)| match source {
            ImageSource::Photo(path) | ImageSource::File(path) => {
                if image.is_err() {
                    files.discard(path);
                }
                self.images.latest(path, image)
            }
            ImageSource::Embedded(..) => Latest { asset: image.clone().ok(), error: image.err() },
        };
        let mut images: Vec<Latest<Image>> = images.into_iter().zip(sources).map(latest).collect();
        let photos = images.par_iter_mut().zip(sources).filter(|(_, source)| matches!(source, ImageSource::Photo(_)));
        photos.for_each(|(image, _)| image.asset = image.asset.take().map(|image| image.as_photo()));
        images
    }

    pub fn environment(&mut self, files: &Files, path: &Path) -> Latest<Environment> {
        let decode = |file| Ok(Environment::decode(&files.bytes(file)?));
        let environment = self.environments.load(vec![open(files, path)], &self.progress, decode).remove(0);
        self.environments.latest(path, environment)
    }
}

fn decode_model(path: &Path, bytes: Vec<u8>, progress: &Progress) -> Result<ModelFile, Diagnostic> {
    if let Some(problem) = sniff::not_model(path, &bytes) {
        return Err(problem);
    }
    if !gltf::is_gltf(&bytes) {
        return obj::read(bytes, progress).map(|(geometry, mentions)| ModelFile::Obj(Arc::new(geometry), mentions));
    }
    let parsed = gltf::parse(&bytes)?;
    drop(bytes);
    if parsed.buffer_files.is_empty() { join(&parsed, &[]) } else { Ok(ModelFile::Split(Box::new(parsed))) }
}

fn join(parsed: &gltf::ParsedGltf, buffers: &[Vec<u8>]) -> Result<ModelFile, Diagnostic> {
    parsed.build(buffers).map(ModelFile::Gltf)
}
