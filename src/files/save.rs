//! Every write: a file is the old one or the new, never a part, and an edit lands only on the text that it was made for.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::replaced::Replaced;
use super::{Files, Fingerprint, display_path, on_disk_part, or_here, reason};
use crate::diagnostic::Diagnostic;

pub fn unwritable(path: &Path, cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("cannot write `{}`: {cause}", display_path(path)))
}

/// A file that is written beside the one whose place it is to take.
struct TempFile {
    file: tempfile::NamedTempFile,
    /// What any link leads to.
    target: PathBuf,
}

/// What is at a path, if anything is, unless that must not be written over.
fn replaceable(path: &Path) -> io::Result<Option<fs::Metadata>> {
    match fs::metadata(path).ok() {
        Some(existing) if !existing.is_file() => Err(io::Error::other("it is not an ordinary file")),
        Some(existing) if existing.permissions().readonly() => Err(io::Error::other("it is read-only")),
        existing => Ok(existing),
    }
}

impl TempFile {
    fn new(path: &Path) -> io::Result<Self> {
        let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let existing = replaceable(&target)?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(if existing.is_some() {
            0o600
        } else {
            0o666
        }));
        let folder = or_here(target.parent().unwrap_or(&target));
        // The error's own text would name the temporary file.
        let file = builder.prefix(".diorama-").tempfile_in(folder).map_err(|error| io::Error::from(error.kind()))?;
        if let Some(existing) = existing {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only the superuser may give a file away, and anyone else may still keep its group.
                let _ = fchown(&file, Some(existing.uid()), Some(existing.gid()))
                    .or_else(|_| fchown(&file, None, Some(existing.gid())));
            }
            file.as_file().set_permissions(existing.permissions())?;
        }
        Ok(Self { file, target })
    }

    fn holding(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let mut temp_file = Self::new(path)?;
        temp_file.file.as_file_mut().write_all(bytes).map(|()| temp_file)
    }

    fn take_its_place(self) -> io::Result<()> {
        self.file.persist(&self.target).map(drop).map_err(|failure| failure.error)
    }
}

/// The only way to write a command's result. It never writes over a file that the scene uses.
#[derive(Default)]
pub struct Outputs {
    /// Where each really is, through any links.
    inputs: foldhash::HashSet<PathBuf>,
}

impl Outputs {
    pub fn protecting(files: &Files) -> Self {
        Self { inputs: files.watched().iter().filter_map(|path| path.canonicalize().ok()).collect() }
    }

    pub fn check(&self, path: &Path) -> Result<(), Diagnostic> {
        if path.canonicalize().is_ok_and(|real| real.is_file() && self.inputs.contains(&real)) {
            let message = format!("the scene uses `{}`, which would be lost", display_path(path));
            return Err(Diagnostic::error(message).help("choose another name"));
        }
        Ok(())
    }

    /// Makes a file's bytes, once it is known that they can be written, and then writes them.
    pub fn write<E: From<Diagnostic>>(&self, path: &Path, make: impl FnOnce() -> Result<Vec<u8>, E>) -> Result<(), E> {
        self.check(path)?;
        let failed = |error: io::Error| unwritable(path, reason(&error));
        // No temporary file lies about while the work is done, for an interruption to leave behind.
        TempFile::new(path).map_err(failed)?;
        let bytes = make()?;
        Ok(TempFile::holding(path, &bytes).and_then(TempFile::take_its_place).map_err(failed)?)
    }
}

/// A text file on disk, which can be written back with every byte that is not edited as it was.
pub struct TextFile {
    path: PathBuf,
    pub text: String,
    bytes: Vec<u8>,
    /// From its byte-order mark, if it has one.
    marked: Option<&'static Encoding>,
}

impl TextFile {
    pub fn open(path: &Path) -> Result<Self, Diagnostic> {
        if on_disk_part(path) != path {
            return Err(unwritable(path, "it is inside an archive, or built in"));
        }
        let bytes = Files::default().read(path).map_err(|error| super::unreadable(path, &error))?;
        let marked = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        let (text, _, is_damaged) = UTF_8.decode(&bytes);
        if is_damaged {
            return Err(unwritable(path, "some of its bytes are not UTF-8, and would be lost").help("save it as UTF-8"));
        }
        Ok(Self { path: path.to_owned(), text: text.into_owned(), bytes, marked })
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        match self.marked {
            None => text.into(),
            Some(encoding) if encoding == UTF_8 => format!("\u{feff}{text}").into(),
            Some(encoding) => {
                let order = if encoding == UTF_16BE { u16::to_be_bytes } else { u16::to_le_bytes };
                [0xfeff].into_iter().chain(text.encode_utf16()).flat_map(order).collect()
            }
        }
    }

    pub fn check_writable(&self) -> Result<(), Diagnostic> {
        replaceable(&self.path).map(drop).map_err(|error| unwritable(&self.path, error))
    }

    /// Fails if anything else has written to it since it was opened. Returns the old file, for [`super::LateWrites`].
    pub fn save(&self, text: &str) -> Result<Option<Replaced>, Diagnostic> {
        let bytes = self.encode(text);
        let write = || {
            let temp_file = TempFile::holding(&self.path, &bytes)?;
            temp_file.file.as_file().sync_data()?;
            let (stamp, mut old, mut now) =
                (Fingerprint::of(&temp_file.target), fs::File::open(&temp_file.target)?, Vec::new());
            old.read_to_end(&mut now)?;
            // Windows does not replace a file that is open, whether here or in another program.
            let replaced = cfg!(unix).then(|| Replaced::new(old, temp_file.target.clone(), &now));
            if now != self.bytes || Fingerprint::of(&temp_file.target) != stamp {
                return Err(io::Error::other("something else has just changed it"));
            }
            // A rename would part it from its other names. The temporary file has shown that there is room.
            #[cfg(unix)]
            if std::os::unix::fs::MetadataExt::nlink(&fs::metadata(&temp_file.target)?) > 1 {
                let mut file = fs::File::options().write(true).open(&temp_file.target)?;
                let written = file.write_all(&bytes).and_then(|()| file.set_len(bytes.len() as u64));
                return written.or_else(|_| temp_file.take_its_place()).map(|()| None);
            }
            temp_file.take_its_place().map(|()| replaced)
        };
        write().map_err(|error| unwritable(&self.path, reason(&error)))
    }
}
