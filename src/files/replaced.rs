//! Writes that reach a file after another has taken its place.
//!
//! A program that opened the file just before the rename goes on writing to the old one, which no longer has a name.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Digest, digest};

/// How long, and how many, old files are followed. Each keeps its room on the disk until then.
const LIFETIME: Duration = Duration::from_secs(10);
const MAX_FOLLOWED: usize = 32;

pub struct Replaced {
    old: File,
    path: PathBuf,
    /// The length and digest of what it held when last seen.
    known: (usize, Digest),
    since: Instant,
}

impl Replaced {
    pub fn new(old: File, path: PathBuf, content: &[u8]) -> Self {
        Self { old, path, known: (content.len(), digest(content)), since: Instant::now() }
    }

    /// What was appended to the old file is appended to the new. If it was written anew, that later save wins.
    fn carry_over(&mut self) -> io::Result<()> {
        let mut content = Vec::new();
        self.old.rewind()?;
        self.old.read_to_end(&mut content)?;
        let (length, before) = self.known;
        match content.split_at_checked(length).filter(|(head, _)| digest(head) == before) {
            Some((_, [])) => return Ok(()),
            // It has been emptied for a save that is still to come.
            None if content.is_empty() => return Ok(()),
            Some((_, tail)) => File::options().append(true).open(&self.path)?.write_all(tail)?,
            None => fs::write(&self.path, &content)?,
        }
        (self.known, self.since) = ((content.len(), digest(&content)), Instant::now());
        Ok(())
    }
}

#[derive(Default)]
pub struct LateWrites(Vec<Replaced>);

impl LateWrites {
    pub fn follow(&mut self, replaced: Option<Replaced>) {
        self.0.extend(replaced);
        if self.0.len() > MAX_FOLLOWED {
            let _ = self.0.remove(0).carry_over();
        }
        self.carry_over();
    }

    /// One that fails is tried again at the next call.
    pub fn carry_over(&mut self) {
        self.0.retain_mut(|replaced| {
            let is_due = replaced.since.elapsed() > LIFETIME;
            // Reading a large scene at every look would be slow. A rewrite of the same length is seen when it is due.
            if is_due || replaced.old.metadata().is_ok_and(|now| now.len() != replaced.known.0 as u64) {
                let _ = replaced.carry_over();
            }
            !is_due
        });
    }
}
