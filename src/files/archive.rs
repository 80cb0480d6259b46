//! Folders that are not on disk: a zip read in place, or files built into the binary.

use std::collections::BTreeMap;
use std::io::{self, BufReader};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use zip::ZipArchive;

use super::{Bundle, Kind, read_whole};

#[derive(Clone)]
pub enum Archive {
    Zip(Arc<Zip>),
    Bundle(Bundle),
}

pub struct Zip {
    reader: Mutex<ZipArchive<BufReader<std::fs::File>>>,
    /// Entry numbers by path, with `/` for the `\` that some Windows tools write.
    entries: BTreeMap<String, usize>,
}

impl Archive {
    pub fn zip(path: &Path) -> io::Result<Self> {
        let reader = ZipArchive::new(BufReader::new(std::fs::File::open(path)?))
            .map_err(|_| io::Error::other("the zip file is damaged or incomplete"))?;
        let entries = (reader.file_names().enumerate())
            .filter_map(|(index, name)| Some((name.ok()?.replace('\\', "/"), index)))
            .map(|(name, index)| (name.trim_start_matches("./").to_owned(), index))
            .filter(|(name, _)| !name.ends_with('/') && !name.starts_with("__MACOSX/"))
            .collect();
        Ok(Self::Zip(Arc::new(Zip { reader: Mutex::new(reader), entries })))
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

    pub fn kind(&self, path: &str) -> Kind {
        if self.starting_with(path).any(|name| name == path) {
            Kind::File
        } else if self.starting_with(&format!("{path}/")).next().is_some() {
            Kind::Folder
        } else {
            Kind::Missing
        }
    }

    /// The names directly under `folder`, which is empty or ends in `/`.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let below = self.starting_with(folder).filter_map(|name| name[folder.len()..].split('/').next());
        below.map(str::to_owned).collect()
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Zip(zip) => {
                let index = *zip.entries.get(path).ok_or(io::ErrorKind::NotFound)?;
                let mut reader = zip.reader.lock().unwrap_or_else(PoisonError::into_inner);
                let entry = reader.by_index(index).map_err(io::Error::other)?;
                let size = entry.size();
                read_whole(entry, size)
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
