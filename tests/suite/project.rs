//! The layout of the source, and the truth of the manual.

use std::path::{Path, PathBuf};

use crate::common::*;

/// Each may use only those before it.
const LAYERS: [&str; 15] = [
    "bounds",
    "diagnostic",
    "memory",
    "origin",
    "files",
    "syntax",
    "scene",
    "assets",
    "world",
    "render",
    "runner",
    "editor",
    "export",
    "lsp",
    "app",
];

fn texts(path: &Path, extension: &str) -> Vec<(PathBuf, String)> {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| texts(&entry.unwrap().path(), extension)).collect(),
        Err(_) if path.extension().is_some_and(|own| own == extension) => {
            vec![(path.into(), std::fs::read_to_string(path).unwrap())]
        }
        Err(_) => Vec::new(),
    }
}

fn manual() -> String {
    let pages = ["docs", "README.md"].iter().flat_map(|name| texts(&Path::new(ROOT).join(name), "md"));
    pages.map(|(_, text)| text).collect()
}

#[test]
fn imports_point_one_way() {
    let source = Path::new(ROOT).join("src");
    for (path, text) in texts(&source, "rs").into_iter().filter(|(path, _)| !path.ends_with("tests.rs")) {
        let top = path.strip_prefix(&source).unwrap().with_extension("").iter().next().unwrap().to_owned();
        let Some(layer) = LAYERS.iter().position(|name| top == *name) else { continue };
        let above = LAYERS[layer + 1..].iter().map(|name| format!("crate::{name}"));
        let foreign = [("wgpu::", "render"), ("winit::", "app")].into_iter().filter(|(_, owner)| top != *owner);
        for banned in above.chain(foreign.map(|(library, _)| library.to_owned())) {
            assert!(!text.contains(&banned), "{} uses {banned}", path.display());
        }
    }
}

#[test]
fn every_scene_in_the_manual_loads() {
    let manual = manual();
    let scenes: Vec<&str> = manual.split("```ron").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(scenes.len() >= 15);
    let folder = Folder::new();
    folder.run(&["new", "."]);
    for text in scenes {
        // One that later ones use says what it is called.
        let name = text.lines().nth(1).and_then(|line| line.strip_prefix("// ")).filter(|name| name.ends_with(".ron"));
        let name = name.unwrap_or("scene.ron");
        assert_eq!(folder.write(name, text).load(name).warnings(), [], "{text}");
    }
}
