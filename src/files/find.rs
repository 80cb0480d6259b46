//! Finding the file that a path means, though it was written on another computer.

use std::path::{Component, Path, PathBuf};
use std::sync::atomic::Ordering;

use super::{DirEntry, FileKind, Files, display_path, ends_in_escape, fold_file_name};
use crate::diagnostic::{Diagnostic, nearest, quoted_list};

/// Each one compares a name with a whole folder, and a load with more has lost more than a letter.
const MAX_SUGGESTIONS: usize = 50;

/// Where exporters and asset packs keep images, relative to the model.
pub const IMAGE_FOLDERS: [&str; 8] = [
    "textures",
    "texture",
    "maps",
    "images",
    "materials/textures",
    "../textures",
    "../texture",
    "../materials/textures",
];

/// A path typed in a scene file. Only letter case, the composition of accents and `\` are forgiven.
pub fn typed(files: &Files, holder: &Path, text: &str) -> Result<PathBuf, Diagnostic> {
    or_last_known(files, holder, text, search_typed(files, holder, text))
}

/// A path written in a model or material file, which may be known only by its tail.
pub fn referenced(files: &Files, holder: &Path, text: &str) -> Result<PathBuf, Diagnostic> {
    or_last_known(files, holder, text, search_referenced(files, holder, text))
}

/// A file that is held keeps its path when it vanishes, and it is the read that then fails.
fn or_last_known(
    files: &Files,
    holder: &Path,
    text: &str,
    result: Result<PathBuf, Diagnostic>,
) -> Result<PathBuf, Diagnostic> {
    let key = (holder.to_owned(), text.to_owned());
    let mut found = files.found.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    match result {
        Ok(path) => Ok(found.entry(key).insert_entry(path).get().clone()),
        Err(error) => found.get(&key).filter(|path| files.held.contains(*path)).cloned().ok_or(error),
    }
}

fn search_typed(files: &Files, holder: &Path, text: &str) -> Result<PathBuf, Diagnostic> {
    let relative = PathBuf::from(text.replace('\\', "/"));
    for folder in folders_of(holder) {
        if let Some(found) = only(text, any_case(files, &folder, &relative))? {
            files.named.lock().unwrap_or_else(std::sync::PoisonError::into_inner).insert(found.clone());
            return Ok(found);
        }
    }
    let folder = holder.parent().unwrap_or(holder);
    let error = Diagnostic::error(format!("cannot find the file `{text}`"));
    let is_worth_it = files.misses.fetch_add(1, Ordering::Relaxed) < MAX_SUGGESTIONS;
    Err(match is_worth_it.then(|| nearest_file(files, folder, &relative)).flatten() {
        Some(near) => error.help(format!("did you mean `{}`?", near.to_string_lossy())),
        None => error.help(format!("looked for `{}`", display_path(&folder.join(relative)))),
    })
}

fn search_referenced(files: &Files, holder: &Path, text: &str) -> Result<PathBuf, Diagnostic> {
    let slashed = text.replace('\\', "/");
    // Blender writes `//` for "beside this file".
    let local = slashed.split_once("://").map_or(&*slashed, |(_, rest)| rest);
    let parts: Vec<&str> = local.split('/').filter(|part| !part.is_empty()).collect();
    let tails = (0..parts.len()).map(|skipped| PathBuf::from_iter(&parts[skipped..]));
    let tails: Vec<PathBuf> = tails.filter(|tail| tail.is_relative()).collect();
    let folders = folders_of(holder);

    for near in [&[""][..], &IMAGE_FOLDERS] {
        for tail in &tails {
            for folder in &folders {
                let search = |near: &&str| any_case(files, folder, &Path::new(near).join(tail));
                if let Some(found) = only(text, near.iter().flat_map(search).collect())? {
                    return Ok(found);
                }
            }
        }
    }
    if slashed.starts_with('/') && !slashed.starts_with("//") || slashed.get(1..3) == Some(":/") {
        let absolute = PathBuf::from(&slashed);
        if absolute.is_absolute() && files.kind(&absolute) == FileKind::File {
            return Ok(absolute);
        }
    }
    let name = parts.last().copied().unwrap_or_default();
    let mut tried = vec![display_path(&folders[0].join(tails.first().cloned().unwrap_or_default()))];
    tried.extend(["", "textures", "../textures"].map(|near| display_path(&folders[0].join(near).join(name))));
    tried.dedup();
    let help = match text.match_indices('%').any(|(at, _)| text.get(..at + 3).is_some_and(ends_in_escape)) {
        true => {
            format!("the name is not UTF-8, and no file has just those bytes; save `{}` as UTF-8", display_path(holder))
        }
        false => format!("tried {}, in any letter case", quoted_list(tried)),
    };
    Err(Diagnostic::error(format!("cannot find the file `{text}`")).help(help))
}

/// The folder of a file and, if it is a link, that of the file it leads to.
fn folders_of(file: &Path) -> Vec<PathBuf> {
    let target = file.is_symlink().then(|| file.canonicalize().ok()).flatten();
    let both = [Some(file), target.as_deref()].into_iter().flatten();
    both.map(|path| path.parent().unwrap_or(path).to_owned()).collect()
}

fn only(text: &str, mut found: Vec<PathBuf>) -> Result<Option<PathBuf>, Diagnostic> {
    found.sort_by_key(|path| display_path(path));
    found.dedup_by_key(|path| display_path(path));
    if found.len() > 1 {
        let both = quoted_list(found.iter().map(|path| display_path(path)));
        return Err(Diagnostic::error(format!("`{text}` could mean any of {both}"))
            .help("write the exact path, or remove the files that are not meant"));
    }
    Ok(found.pop())
}

/// The file at `relative` if it exists, else all whose names fold to the same.
fn any_case(files: &Files, folder: &Path, relative: &Path) -> Vec<PathBuf> {
    let exact = folder.join(relative);
    if files.kind(&exact) == FileKind::File {
        return vec![exact];
    }
    let mut found = vec![folder.to_owned()];
    for component in relative.components() {
        let step = |folder: &PathBuf| match component {
            Component::Normal(name) if files.kind(&folder.join(name)) == FileKind::Missing => {
                let (folded, listing) = (fold_file_name(name), files.list(folder));
                let first = listing.partition_point(|entry| entry.folded < folded);
                let alike = listing[first..].iter().take_while(|entry| entry.folded == folded);
                alike.map(|entry| folder.join(&entry.name)).collect()
            }
            _ => vec![folder.join(component)],
        };
        found = found.iter().flat_map(step).collect();
    }
    found.retain(|path| files.kind(path) == FileKind::File);
    found
}

/// The names that a scene file could spell.
pub fn typeable(listing: &[DirEntry]) -> impl Iterator<Item = &str> {
    listing.iter().filter_map(|entry| entry.name.to_str())
}

/// Mends each part of a path by the nearest name; failing that, looks for the file close by.
fn nearest_file(files: &Files, folder: &Path, relative: &Path) -> Option<PathBuf> {
    let mended = relative.components().try_fold(PathBuf::new(), |so_far, component| {
        let here = folder.join(&so_far);
        if files.kind(&here.join(component)) != FileKind::Missing {
            return Some(so_far.join(component));
        }
        let listing = files.list(&here);
        let name = component.as_os_str().to_string_lossy();
        Some(so_far.join(nearest(&name, typeable(&listing))?))
    });
    let is_file = |path: &PathBuf| files.kind(&folder.join(path)) == FileKind::File;
    mended.filter(is_file).or_else(|| {
        let name = relative.file_name()?;
        let listing = files.list(folder);
        let close = ["", ".."].into_iter().chain(typeable(&listing).take(200));
        close.map(|near| Path::new(near).join(name)).find(is_file)
    })
}
