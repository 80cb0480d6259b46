//! What the file system says of a path: enough to tell that it changed without reading it.

use std::fs::Metadata;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileKind {
    #[default]
    Missing,
    File,
    Folder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint {
    pub kind: FileKind,
    size: u64,
    modified: Option<SystemTime>,
    identity: (u64, i64, i64),
}

impl Fingerprint {
    pub fn of(path: &Path) -> Self {
        std::fs::metadata(path).map_or_else(
            |_| Self::default(),
            |metadata| Self {
                kind: if metadata.is_dir() { FileKind::Folder } else { FileKind::File },
                size: metadata.len(),
                modified: metadata.modified().ok(),
                identity: identity(&metadata),
            },
        )
    }

    /// Whether the file system's clock may not have ticked since the last write.
    pub fn is_recent(&self) -> bool {
        let Some(modified) = self.modified else { return false };
        // FAT and some network drives keep whole seconds only; others tick every few milliseconds.
        let coarse = modified.duration_since(UNIX_EPOCH).is_ok_and(|t| t.subsec_nanos() == 0);
        let tick = Duration::from_millis(if coarse { 2000 } else { 20 });
        modified.elapsed().is_ok_and(|age| age < tick)
    }
}

/// Tells apart a replacement that kept the size and the time, as `cp -p` and unpackers do.
#[cfg(unix)]
fn identity(metadata: &Metadata) -> (u64, i64, i64) {
    use std::os::unix::fs::MetadataExt;
    (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
}

#[cfg(not(unix))]
fn identity(_: &Metadata) -> (u64, i64, i64) {
    (0, 0, 0)
}
