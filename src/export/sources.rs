//! Which files an export may take from.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use crate::diagnostic::{Diagnostic, Error};
use crate::files::find::IMAGE_FOLDERS;
use crate::files::{Files, display_path, normalize, or_here};

/// Where it really is, through any links. What is in a zip is where that is.
fn real(path: &Path) -> PathBuf {
    path.ancestors()
        .find_map(|outer| Some(or_here(outer).canonicalize().ok()?.join(path.strip_prefix(outer).ok()?)))
        .unwrap_or_default()
}

/// A model from elsewhere could name any file on this computer, which must not be passed on unseen.
pub fn refuse_outside_files(files: &Files, scene: &Path) -> Result<(), Error> {
    let named = files.named().into_iter().chain([scene.to_owned()]);
    let own: HashSet<PathBuf> = named.filter_map(|path| Some(real(&path).parent()?.to_owned())).collect();
    // Asset packs keep a folder of images beside their folder of models.
    let beside = own.iter().flat_map(|folder| IMAGE_FOLDERS.map(|images| normalize(&folder.join(images))));
    let folders: HashSet<PathBuf> = beside.chain(own.iter().cloned()).collect();
    let mut outside = files.opened();
    outside.retain(|path| !real(path).ancestors().any(|outer| folders.contains(outer)));
    outside.sort();
    let refusal = |path: &PathBuf| {
        let message = format!(
            "`{}` is outside the scene's folders, and only a model or material file names it",
            display_path(path)
        );
        Diagnostic::error(message).help("copy it beside that file, or name it in the scene's `textures`")
    };
    Error::unless_empty(outside.iter().map(refusal).collect())
}
