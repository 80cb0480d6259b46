//! The language server, through a real editor.

use std::process::{Command, Stdio};

use crate::common::*;

const KIT: &str = r#"(
    vars: { "gap": 1.5 },
    models: { "slab": "slab.obj" },
    prefabs: { "chair": (children: [(name: "seat", model: "cube", scale: "gap")]) },
)"#;

const SCENE: &str = r#"(
    include: ["my kit/kit.ron"],
    entities: [
        (name: "table", model: "slab", position: (x: "gap * 2")),
        (prefab: "chair", on: "table"),
        (name: "🪑", model: "cube", color: "tomato", look_at: "chair/seat"),
        /* here */
    ],
)"#;

#[test]
fn neovim_gets_every_feature() {
    let folder = Folder::new();
    folder
        .write("scene.ron", SCENE)
        .write("my kit/kit.ron", KIT)
        .write("my kit/slab.obj", format!("usemtl top\n{SQUARE}"));
    let mut neovim = Command::new("nvim");
    neovim
        .args(["--clean", "--headless", "-n", "-c", &format!("luafile {ROOT}/tests/suite/lsp.lua")])
        .current_dir(folder.path(""));
    neovim.env("DIORAMA", env!("CARGO_BIN_EXE_diorama")).stdin(Stdio::null());
    neovim.envs(["XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"].map(|name| (name, folder.path(".nvim"))));
    let output = neovim.output().expect("Neovim is installed");
    assert!(output.status.success() && stderr(&output).contains("all is so"), "{}", stderr(&output));
}
