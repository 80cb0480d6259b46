//! Saying what a file is, when it is not what was asked for.

use std::path::Path;

use super::has_extension;
use crate::diagnostic::Diagnostic;

/// The extensions of the model files that load.
pub const MODELS: &[&str] = &["obj", "gltf", "glb"];

/// Model formats that do not load: their extensions, how their files begin, and their names.
const FOREIGN: &[(&[&str], &[u8], &str)] = &[
    (&["fbx"], b"Kaydara FBX", "an FBX model"),
    (&["blend", "blend1"], b"BLENDER", "a Blender project"),
    (&["usd", "usda", "usdc", "usdz"], b"PXR-USDC", "a USD scene"),
    (&["stl"], b"", "an STL model"),
    (&["ply"], b"ply\n", "a PLY model"),
    (&["dae"], b"", "a COLLADA model"),
    (&["3ds", "max"], b"", "a 3ds Max file"),
    (&["ma", "mb"], b"//Maya ASCII", "a Maya scene"),
    (&["skp"], b"", "a SketchUp model"),
    (&["3dm"], b"3D Geometry File Format", "a Rhino model"),
    (&["c4d"], b"", "a Cinema 4D project"),
    (&["vox"], b"VOX ", "a MagicaVoxel model"),
    (&["ztl", "zpr"], b"", "a ZBrush file"),
    (&["3mf", "amf"], b"", "a 3D printing file"),
    (&["abc"], b"Ogawa", "an Alembic cache"),
    (&["step", "stp", "iges", "igs", "dwg", "dxf"], b"ISO-10303", "a CAD drawing"),
    (&["x3d", "wrl"], b"#VRML", "an X3D or VRML scene"),
];

/// Whether the name is that of a model, in a format that loads or not.
pub fn is_model_name(path: impl AsRef<Path>) -> bool {
    let path = path.as_ref();
    has_extension(path, MODELS) || FOREIGN.iter().any(|format| has_extension(path, format.0))
}

/// Why a file that was to hold a scene, a model or an image holds nothing of the kind.
pub fn not_content(bytes: &[u8]) -> Option<Diagnostic> {
    let head = super::decode(&bytes[..bytes.len().min(512)]).trim_start().to_lowercase();
    let (what, help) = if head.is_empty() && bytes.len() <= 512 {
        return Some(Diagnostic::error("it is empty"));
    } else if head.starts_with("version https://git-lfs") {
        ("a Git LFS pointer", "run `git lfs pull` to fetch the real file")
    } else if head.starts_with("<!doctype html") || head.starts_with("<html") {
        ("an HTML page", "download the raw file, not the page that shows it")
    } else if head.len() > 8 && head.bytes().skip(1).step_by(2).all(|byte| byte == 0) && !head.starts_with('\0') {
        ("UTF-16 text without a byte-order mark", "save it as UTF-8")
    } else if head.starts_with("{\\rtf") {
        ("a rich text document", "save it as plain text")
    } else if bytes.starts_with(b"Rar!") || bytes.starts_with(b"7z\xbc\xaf") || bytes.starts_with(b"\x1f\x8b") {
        ("an archive other than zip", "unpack it first")
    } else {
        return None;
    };
    Some(Diagnostic::error(format!("it is {what}")).help(help))
}

/// Why a file cannot be read as a model, if its name or first bytes tell.
pub fn not_model(path: &Path, bytes: &[u8]) -> Option<Diagnostic> {
    let foreign = FOREIGN.iter().find(|(extensions, magic, _)| {
        has_extension(path, extensions) || !magic.is_empty() && bytes.starts_with(magic)
    });
    let (what, help) = if let Some(problem) = not_content(bytes) {
        return Some(problem);
    } else if let Some((_, _, name)) = foreign {
        (*name, "export it as glTF (.glb) or OBJ from the program that made it, or from Blender")
    } else if bytes.starts_with(b"PK\x03\x04") {
        ("a zip archive", "name the model inside it, as in `kit.zip/chair.obj`")
    } else if has_extension(path, &["mtl"]) {
        ("a material file", "name the OBJ file that uses it")
    } else if image::guess_format(bytes).is_ok() {
        ("an image", "an image goes in `texture`, on a model such as \"plane\"")
    } else {
        return None;
    };
    Some(Diagnostic::error(format!("it is {what}")).help(help))
}
