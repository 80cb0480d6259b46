//! Every read goes through [`Files`], which remembers what it saw.
//!
//! That memory spares a reload from reading files that did not change, and tells the watcher
//! what to follow.

mod archive;
pub mod find;
mod fingerprint;
mod replaced;
mod save;
pub mod sniff;
mod text;

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::{HashMap, HashSet};

use crate::diagnostic::Diagnostic;
use archive::Archive;
pub use fingerprint::FileKind;
use fingerprint::Fingerprint;
pub use replaced::LateWrites;
pub use save::{Outputs, TextFile, unwritable};
pub use text::{Source, decode, decode_losslessly, ends_in_escape, escape_invalid, fold_name};

/// The largest file that is read, on disk or unpacked.
const MAX_BYTES: u64 = 2 << 30;

/// The folder in which files built into the binary appear.
pub const BUILT_IN: &str = "<built in>";

/// Files built into the binary, by their paths under [`BUILT_IN`].
pub type Bundle = &'static [(&'static str, &'static [u8])];

/// A hash of content, wide enough to stand for it.
pub type Digest = u128;

pub fn digest(bytes: &[u8]) -> Digest {
    xxhash_rust::xxh3::xxh3_128(bytes)
}

/// A file whose content is known. Its bytes are at hand only if they had to be read to know it.
pub struct File {
    pub path: PathBuf,
    pub digest: Digest,
    pub size: u64,
    bytes: Option<Vec<u8>>,
}

/// A name in a folder or archive.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct DirEntry {
    /// By [`fold_name`].
    pub folded: String,
    pub name: OsString,
}

#[derive(Default)]
struct FileEntry {
    stamp: Fingerprint,
    in_use: bool,
    /// The content was read so soon after a write that a second write could leave the same stamp.
    unsure: bool,
    content: Option<(Digest, u64)>,
    /// The last read failed, which a network drive or another program's lock may cause for a moment.
    has_failed: bool,
    /// This load found that it is not what it was named as, and took nothing from it.
    is_discarded: bool,
    listing: Option<Arc<[DirEntry]>>,
    archive: Option<Archive>,
}

#[derive(Default)]
pub struct Files {
    /// An editor's texts, by their tidied paths, which stand in for the files.
    pub unsaved: HashMap<PathBuf, Arc<Source>>,
    /// Files that another program is still writing. They count as unchanged until it has finished.
    pub being_written: HashSet<PathBuf>,
    /// Files of which a decoded copy is held. One that vanishes is still found, so that the copy can stand in.
    pub held: HashSet<PathBuf>,
    /// What each path, as some file spells it, last led to.
    found: Mutex<HashMap<(PathBuf, String), PathBuf>>,
    bundle: Bundle,
    seen: Mutex<HashMap<PathBuf, FileEntry>>,
    /// The files that this load has found by paths in a scene's own text.
    named: Mutex<HashSet<PathBuf>>,
    reads: AtomicUsize,
    /// How many paths this load has failed to find.
    misses: AtomicUsize,
}

impl Files {
    pub fn with_bundle(bundle: Bundle) -> Self {
        Self { bundle, ..Self::default() }
    }

    /// How many files have been read so far.
    pub fn reads(&self) -> usize {
        self.reads.load(Ordering::Relaxed)
    }

    pub fn kind(&self, path: &Path) -> FileKind {
        match self.container(path) {
            _ if self.unsaved(path).is_some() => FileKind::File,
            Some(Ok((archive, inner))) => archive.kind(&inner),
            // Calling it a file lets the read that follows say what is wrong with the archive.
            Some(Err(_)) => FileKind::File,
            None => self.visit(path, |seen| seen.stamp.kind),
        }
    }

    /// Identifies a file's content, reading it only if it may have changed.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        let known = self.visit(path, |seen| seen.content);
        if let Some(bytes) = self.unsaved(path).map(|source| source.text.as_bytes()) {
            return Ok(File {
                path: path.to_owned(),
                digest: digest(bytes),
                size: bytes.len() as u64,
                bytes: Some(bytes.into()),
            });
        }
        let (bytes, (digest, size)) = match known {
            Some(content) => (None, content),
            None => {
                let unsure = self.visit(path, |seen| seen.stamp.is_recent());
                let bytes = self.read(path)?;
                let content = (digest(&bytes), bytes.len() as u64);
                self.note(path, |seen| (seen.content, seen.unsure) = (Some(content), unsure));
                (Some(bytes), content)
            }
        };
        Ok(File { path: path.to_owned(), digest, size, bytes })
    }

    pub fn bytes(&self, file: File) -> io::Result<Vec<u8>> {
        if let Some(bytes) = file.bytes {
            return Ok(bytes);
        }
        let bytes = self.read(&file.path)?;
        if digest(&bytes) != file.digest {
            return Err(io::Error::other("it changed while it was being read"));
        }
        Ok(bytes)
    }

    /// Takes a file out of [`Self::opened`].
    pub fn discard(&self, path: &Path) {
        self.note(path, |seen| seen.is_discarded = true);
    }

    /// The names in a folder or archive, sorted by their folded forms; none if it is neither.
    pub fn list(&self, folder: &Path) -> Arc<[DirEntry]> {
        if let Some(listing) = self.visit(folder, |seen| seen.listing.clone()) {
            return listing;
        }
        let unsure = self.visit(folder, |seen| seen.stamp.is_recent());
        let names: Vec<OsString> = match self.container(&folder.join("*")) {
            Some(Ok((archive, inner))) => archive.list(inner.trim_end_matches('*')),
            Some(Err(_)) => Vec::new(),
            None => std::fs::read_dir(or_here(folder))
                .into_iter()
                .flatten()
                .filter_map(|entry| Some(entry.ok()?.file_name()))
                .collect(),
        };
        let entry = |name: OsString| DirEntry { folded: fold_file_name(&name), name };
        let mut entries: Vec<DirEntry> = names.into_iter().map(entry).collect();
        entries.sort();
        entries.dedup();
        let listing: Arc<[DirEntry]> = entries.into();
        self.note(folder, |seen| {
            seen.listing = Some(listing.clone());
            seen.unsure |= unsure;
        });
        listing
    }

    /// Every file in an archive, by its path inside.
    pub fn entries(&self, path: &Path) -> io::Result<Vec<String>> {
        Ok(self.archive(path)?.files())
    }

    /// The entry that an archive's comment names, as that of an exported scene does.
    pub fn main_entry(&self, path: &Path) -> Option<String> {
        self.archive(path).ok()?.main_entry()
    }

    /// Starts a load: from here on, only what is looked at again counts as in use.
    pub fn begin(&self) {
        self.misses.store(0, Ordering::Relaxed);
        self.named.lock().unwrap_or_else(PoisonError::into_inner).clear();
        self.seen().retain(|path, seen| !seen.unsure || self.being_written.contains(path));
        for seen in self.seen().values_mut() {
            (seen.in_use, seen.is_discarded) = (false, false);
        }
    }

    /// Ends a load that went through to its end, and forgets what it did not look at.
    pub fn forget_unused(&self) {
        self.seen().retain(|_, seen| seen.in_use);
        self.found.lock().unwrap_or_else(PoisonError::into_inner).retain(|_, path| self.held.contains(path));
    }

    /// The paths that loads have looked at, whether or not anything was there.
    pub fn watched(&self) -> Vec<PathBuf> {
        let seen = self.seen();
        let on_disk = seen.keys().filter(|path| !path.starts_with(BUILT_IN));
        on_disk.map(|path| or_here(&on_disk_part(path)).to_owned()).collect()
    }

    pub fn named(&self) -> Vec<PathBuf> {
        self.named.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// The files whose content this load has used.
    pub fn opened(&self) -> Vec<PathBuf> {
        self.seen()
            .iter()
            .filter(|(_, seen)| seen.in_use && seen.content.is_some() && !seen.is_discarded)
            .map(|(path, _)| path.clone())
            .collect()
    }

    /// Whether another load could see something else than the last one did.
    pub fn changed(&self) -> bool {
        let mut failed = Vec::new();
        for (path, seen) in self.seen().iter().filter(|(path, seen)| seen.in_use && !self.being_written.contains(*path))
        {
            let stamp = stamp_of(path);
            if stamp != seen.stamp || seen.unsure && !stamp.is_recent() {
                return true;
            } else if seen.has_failed {
                failed.push(path.clone());
            }
        }
        failed.iter().any(|path| self.read(path).is_ok())
    }

    fn unsaved(&self, path: &Path) -> Option<&Arc<Source>> {
        if self.unsaved.is_empty() { None } else { self.unsaved.get(&normalize(path)) }
    }

    fn seen(&self) -> MutexGuard<'_, HashMap<PathBuf, FileEntry>> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Looks at a path's record, which is checked against the disk once in each load.
    fn visit<T>(&self, path: &Path, look: impl FnOnce(&FileEntry) -> T) -> T {
        if let Some(seen) = self.seen().get(path).filter(|seen| seen.in_use) {
            return look(seen);
        }
        let stamp = stamp_of(path);
        let fresh = || FileEntry { stamp, ..FileEntry::default() };
        let mut all = self.seen();
        let seen = all.entry(path.to_owned()).or_insert_with(fresh);
        if seen.stamp != stamp && !self.being_written.contains(path) {
            *seen = fresh();
        }
        seen.in_use = true;
        look(seen)
    }

    fn note(&self, path: &Path, write: impl FnOnce(&mut FileEntry)) {
        self.seen().get_mut(path).map(write);
    }

    /// The archive that a path leads into, and the rest of the path. One that climbs out again names nothing.
    fn container(&self, path: &Path) -> Option<io::Result<(Archive, String)>> {
        let outer = on_disk_part(path);
        if outer == path {
            return None;
        }
        let inner = normalize(path.strip_prefix(&outer).ok()?);
        let inner = escape_invalid(inner.as_os_str().as_encoded_bytes()).replace('\\', "/");
        Some(self.archive(&outer).map(|archive| (archive, inner)))
    }

    fn archive(&self, path: &Path) -> io::Result<Archive> {
        if path == Path::new(BUILT_IN) {
            return Ok(Archive::Bundle(self.bundle));
        }
        let (known, unsure) = self.visit(path, |seen| (seen.archive.clone(), seen.stamp.is_recent()));
        if let Some(archive) = known {
            return Ok(archive);
        }
        let archive = Archive::zip(path)?;
        self.note(path, |seen| (seen.archive, seen.unsure) = (Some(archive.clone()), unsure));
        Ok(archive)
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let bytes = self.try_read(path).or_else(|_| self.try_read(path));
        self.note(path, |seen| seen.has_failed = bytes.is_err());
        bytes
    }

    fn try_read(&self, path: &Path) -> io::Result<Vec<u8>> {
        if let Some(container) = self.container(path) {
            let (archive, inner) = container?;
            return archive.read(&inner);
        }
        let metadata = std::fs::metadata(path)?;
        if !metadata.is_file() {
            // A pipe or a device might never end.
            let what = if metadata.is_dir() { "a folder" } else { "not an ordinary file" };
            return Err(io::Error::other(format!("it is {what}")));
        }
        read_whole(std::fs::File::open(path)?, metadata.len())
    }
}

fn fold_file_name(name: &OsStr) -> String {
    fold_name(&escape_invalid(name.as_encoded_bytes()))
}

fn read_whole(reader: impl Read, size: u64) -> io::Result<Vec<u8>> {
    if size > MAX_BYTES {
        return Err(io::Error::other("it is larger than the limit of 2 GiB"));
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    reader.take(MAX_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The archive that `path` leads into, or else `path` itself.
fn on_disk_part(path: &Path) -> PathBuf {
    let is_archive = |outer: &&Path| *outer == Path::new(BUILT_IN) || has_extension(outer, &["zip"]) && outer.is_file();
    path.ancestors().skip(1).find(is_archive).unwrap_or(path).to_owned()
}

fn stamp_of(path: &Path) -> Fingerprint {
    Fingerprint::of(or_here(&on_disk_part(path)))
}

/// The parent of a bare file name is the empty path, which the system does not know.
pub fn or_here(path: &Path) -> &Path {
    if path.as_os_str().is_empty() { Path::new(".") } else { path }
}

pub fn has_extension(path: impl AsRef<Path>, extensions: &[&str]) -> bool {
    let found = path.as_ref().extension().unwrap_or_default();
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}

/// A path without `.` and `..`, going by its text alone.
pub fn normalize(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if tidy.file_name().is_some() => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

/// The way from a folder to a file, both absolute, as a scene writes it.
pub fn way_to(file: &Path, folder: &Path) -> Option<String> {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir).filter(|_| shared > 0);
    Some(PathBuf::from_iter(up.chain(file.components().skip(shared))).to_str()?.replace('\\', "/"))
}

/// A path as messages show it.
pub fn display_path(path: &Path) -> String {
    escape_invalid(or_here(&normalize(path)).as_os_str().as_encoded_bytes()).into_owned()
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{}`: {}", display_path(path), reason(error)))
}

/// Why a read or write failed, without the system's error number.
pub fn reason(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::NotFound => "there is no such file or folder".to_owned(),
        _ => error.to_string().split(" (os error").next().unwrap_or_default().to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_could_not_be_read_counts_as_changed_once_it_can_be() {
        let (file, files) = (tempfile::NamedTempFile::new().unwrap(), Files::default());
        files.kind(file.path());
        assert!(!files.changed());
        files.note(file.path(), |seen| seen.has_failed = true);
        assert!(files.changed() && !files.changed());
    }
}
