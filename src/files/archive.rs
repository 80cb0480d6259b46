//! Folders that are not on disk: a zip read in place, or files built into the binary.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use zip::ZipArchive;

use super::{Bundle, FileKind, escape_invalid, read_whole};

#[derive(Clone)]
pub enum Archive {
    Zip(Arc<Zip>),
    Bundle(Bundle),
}

pub struct Zip {
    reader: Mutex<ZipArchive<BufReader<std::fs::File>>>,
    /// Entry numbers by the bytes of their paths, which is how a model in the zip names them.
    entries: BTreeMap<String, usize>,
    /// The same by the paths that the zip standard reads in those bytes, where that differs: code page 437.
    aliases: BTreeMap<String, usize>,
}

impl Zip {
    fn index(&self, path: &str) -> Option<usize> {
        self.entries.get(path).or(self.aliases.get(path)).copied()
    }
}

/// An entry's path, with `/` for the `\` that some Windows tools write.
fn entry_path(name: &str) -> String {
    name.replace('\\', "/").trim_start_matches("./").to_owned()
}

fn unreadable_entry(error: io::Error) -> io::Error {
    match error.kind() {
        io::ErrorKind::Unsupported => io::Error::other(format!("the zip must be unpacked first ({error})")),
        _ => error,
    }
}

impl Archive {
    pub fn zip(path: &Path) -> io::Result<Self> {
        let reader = ZipArchive::new(BufReader::new(std::fs::File::open(path)?))
            .map_err(|_| io::Error::other("the zip file is damaged or incomplete"))?;
        let (mut entries, mut aliases) = (BTreeMap::new(), BTreeMap::new());
        for (index, (bytes, decoded)) in reader.file_names_raw().zip(reader.file_names()).enumerate() {
            let path = entry_path(&escape_invalid(bytes));
            if path.ends_with('/') || path.starts_with("__MACOSX/") {
                continue;
            }
            if let Ok(decoded) = decoded
                && entry_path(&decoded) != path
            {
                aliases.insert(entry_path(&decoded), index);
            }
            entries.insert(path, index);
        }
        Ok(Self::Zip(Arc::new(Zip { reader: Mutex::new(reader), entries, aliases })))
    }

    pub fn files(&self) -> Vec<String> {
        self.starting_with("").map(str::to_owned).collect()
    }

    pub fn main_entry(&self) -> Option<String> {
        let Self::Zip(zip) = self else { return None };
        let comment =
            String::from_utf8(zip.reader.lock().unwrap_or_else(PoisonError::into_inner).comment().into()).ok()?;
        zip.entries.contains_key(&comment).then_some(comment)
    }

    pub fn kind(&self, path: &str) -> FileKind {
        let is_file = match self {
            Self::Zip(zip) => zip.index(path).is_some(),
            Self::Bundle(bundle) => bundle.iter().any(|(name, _)| *name == path),
        };
        if is_file {
            FileKind::File
        } else if path.is_empty() || self.starting_with(&format!("{path}/")).next().is_some() {
            FileKind::Folder
        } else {
            FileKind::Missing
        }
    }

    /// The names directly under `folder`, which is empty or ends in `/`.
    pub fn list(&self, folder: &str) -> Vec<OsString> {
        let below = self.starting_with(folder).filter_map(|name| name[folder.len()..].split('/').next());
        below.map(OsString::from).collect()
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Zip(zip) => {
                let index = zip.index(path).ok_or(io::ErrorKind::NotFound)?;
                let mut reader = zip.reader.lock().unwrap_or_else(PoisonError::into_inner);
                let entry = reader.by_index(index).map_err(|error| unreadable_entry(error.into()))?;
                let size = entry.size();
                read_whole(entry, size).map_err(unreadable_entry)
            }
            Self::Bundle(bundle) => {
                let found = bundle.iter().find(|(name, _)| *name == path);
                Ok(found.ok_or(io::ErrorKind::NotFound)?.1.to_vec())
            }
        }
    }

    fn starting_with<'a>(&'a self, start: &'a str) -> Box<dyn Iterator<Item = &'a str> + 'a> {
        match self {
            Self::Zip(zip) => {
                let from = zip.entries.range(start.to_owned()..).map(|(name, _)| name.as_str());
                Box::new(from.take_while(move |name| name.starts_with(start)))
            }
            Self::Bundle(bundle) => {
                Box::new(bundle.iter().map(|file| file.0).filter(move |name| name.starts_with(start)))
            }
        }
    }
}
