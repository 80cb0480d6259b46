//! What people type, and what they are told.

use diorama::Scene;

use crate::common::*;

/// Each is the third line of a scene's list of entities.
const ENTITIES: &[&str] = &[
    r#"(model: "crtae"),"#,
    r#"(model: "chair"),"#,
    r#"(model: "models/chiar.obj"),"#,
    r#"(model: "cube", texture: "wod"),"#,
    r#"(model: "cube", material: "red"),"#,
    r#"(model: "cube", parts: {"lid": (color: "red")}),"#,
    r#"(model: "models\new\tree.obj"),"#,
    r#"(model: "models\cube.obj"),"#,
    r#"(model: “cube”),"#,
    r#"(model: 'cube'),"#,
    r#"(model: cube),"#,
    r#"(model = "cube"),"#,
    r#"(model "cube"),"#,
    r#"("model": "cube"),"#,
    r#"(model: "cube"), # a box"#,
    r#"(model: "cube", scale: 0,5),"#,
    r#"(model: "cube", position: (0,5, 1, 2)),"#,
    r#"(model: "cube", scale: 1.0f),"#,
    r#"(model: "cube", position: 1,2,3),"#,
    r#"(children: [(model: "cube")),"#,
    r#"(model: "cube", mass: 2),"#,
    r#"(model: "cube" scale: 2),"#,
    r#"(model: "cube")"#,
    r#"(model: "cube, scale: 2),"#,
    r#"(model: "cube, color: "red"),"#,
    r#"(model: "cube", position: (1, 2, 3),"#,
    r#"(model: "cube", position: (1, 2, 3, scale: 2),"#,
    r#"(model: "cube")),"#,
    r#"(model: "cube", colour: "red", rotation: (0, 0, 9), pos: (1, 2, 3)),"#,
    r#"(model: "cube", color: #ff0000),"#,
    r#"(model: "cube", color: "gren"),"#,
    r#"(model: "cube", color: (255, 128, 0)),"#,
    r#"(model: "cube", roughness: 0.2),"#,
    r#"(model: "cube", position: (1, 2)),"#,
    r#"(model: "cube", position: (NaN, 0, 1e99)),"#,
    r#"(model: "cube", orientation: (axis: (0, 0, 0), angle: 5)),"#,
    r#"(model: "cube", orientation: Radians(0, 0, 1.57)),"#,
    r#"(model: "cube", spin: (yaw: 1), spin: (yaw: 2)),"#,
    r#"(model: "cube", draw: "Wireframe"),"#,
    r#"(model: "cube", visible: True),"#,
    r#"(light: Directional(intensity: 1)),"#,
    r#"Sun(intensity: 1),"#,
    r#"(collider: Sphere(0.5)),"#,
    r#"(collider: Hull),"#,
    r#"(name: "first"),"#,
    r#"(parent: "frist"),"#,
    r#"(name: "a", parent: "b"), (name: "b", parent: "a"),"#,
    r#"(children: [(children: [(model: "cube", scael: 2)])]),"#,
];

const SCENES: &[&str] = &[
    "",
    "entities: [(model: \"cube\")]",
    "(model: \"cube\")",
    "/* never closed (entities: [])",
    "(models: {crate: \"cube\"})",
    "(\n    entities: [\n        (model: \"cube\"),\n)",
    "(\n    entities: [\n        (model: \"cube\"),\n    ],\n",
    "(models: {\n    \"a\": \"cube\",\n    \"a\": \"cone\",\n})",
    "(camera: (position: (1, 1, 1), look_at: (1, 1, 1)))",
    "(entities: [],\n render: (samples: 2))",
    "(models: {\"m\": (vertices: [(0, 0, 0)], faces: [[0, 1, 0]])})",
    "(textures: {\"unused\": \"gone.png\"})",
    "(entities: [\n    (model: \"cube\" scale: 2),\n    (colour: \"red\"),\n    (model: \"crate\"),\n])",
];

/// Each is the second line of a list of entities, in a scene with a kit and a table.
const COMPOSED: &[&str] = &[
    r#"(model: "cube", scale: "gpa * 2"),"#,
    r#"(model: "cube", scale: gap),"#,
    r#"(model: "cube", position: (gap * 2, 1 + 2, 3-1)),"#,
    r#"(model: "cube", scale: "2gap"),"#,
    r#"(model: "cube", scale: "(1 + gap"),"#,
    r#"(model: "cube", scale: "gap ** 2"),"#,
    r#"(model: "cube", scale: "sine(90)"),"#,
    r#"(model: "cube", scale: "random()"),"#,
    r#"(model: "cube", position: "1, 2, 3"),"#,
    r#"(model: "cube", scale: "1 + i"),"#,
    r#"(model: "cube", scale: "1 / (i - 2)", repeat: Line(count: 500)),"#,
    r#"(model: "cube", material: (roughness: "i / 2"), repeat: Line(count: 500)),"#,
    r#"(model: "cube", spin: (yaw: "t")),"#,
    r#"(model: "cube", color: (pick: [])),"#,
    r#"(model: (pick: ["cube", "spere"], by: 0)),"#,
    r#"(model: "cube", color: (pick: ["red", "bleu"], with: "i")),"#,
    r#"(prefab: "stol"),"#,
    r#"(model: "stool"),"#,
    r#"(prefab: "stool", with: {"hieght": 2}),"#,
    r#"(prefab: "stool", with: (height: 2)),"#,
    r#"(prefab: "stool", with: {"height": -1}, repeat: Ring(count: 50)),"#,
    r#"(prefab: "stool", override: {"saet": (color: "red")}),"#,
    r#"(scene: "kti.ron"),"#,
    r#"(scene: "scene.ron"),"#,
    r#"(model: "cube", repeat: 5),"#,
    r#"(model: "cube", repeat: Line(step: 2)),"#,
    r#"(model: "cube", repeat: Circle(count: 5)),"#,
    r#"(model: "cube", repeat: Line(count: "1 - 2 * gap")),"#,
    r#"(model: "cube", repeat: Grid(count: (2, 2, 2), step: (1, 1))),"#,
    r#"(model: "cube", repeat: Scatter(count: 40, area: (4, 4), spacing: 1)),"#,
    r##"(repeat: Tiles(rows: ["#.#"], key: {"#": (model: "cube")})),"##,
    r#"(model: "cube", on: "tabel"),"#,
    r#"(model: "cube", on: "table", level: 2),"#,
    r#"(model: "cube", on: (of: "table", level: 3)),"#,
    r#"(model: "cube", on: "table", position: (4, 0, 0)),"#,
    r#"(model: "cube", beside: (of: "table", side: Behind)),"#,
    r#"(prefab: "stool"), (prefab: "stool"), (model: "cube", on: "seat"),"#,
    r#"(name: "a", model: "cube", on: "b"), (name: "b", model: "cube", beside: "a"),"#,
    r#"(model: "crtae", colour: "red", on: "tabel"),"#,
    r#"(position: (1, 2, 3), color: "red"),"#,
    r#"(prefab: "stool", color: "red"),"#,
    r#"(model: "cube", color: ["red", "blue"]),"#,
    r##"(repeat: Tiles(rows: ["#"], key: {"#": "stool"})),"##,
    r#"(model: "cube", repeat: Ring(count: 3, face: "in")),"#,
    r#"(name: "s", prefab: "stoll"), (model: "cube", on: "s/seat"),"#,
    r#"(model: "cone", repeat: Line(count: 2)), (model: "cube", on: "cone[2]"),"#,
    r#"(model: "torus"), (model: "cube", on: "torus"),"#,
];

const HEADS: &[&str] = &[
    r#"(vars: {"a": "b + 1", "b": "c * 2", "c": "a"})"#,
    r#"(vars: {"a": "i * 2", "my var": 1, "t": 2})"#,
    r##"(vars: {"paint": "#ff0000"})"##,
    r#"(prefabs: {"a": (children: [(prefab: "b")]), "b": (prefab: "a")})"#,
    r#"(prefabs: {"unused": (model: "cub")})"#,
    r#"(include: ["loop.ron"])"#,
    r#"(include: "kit.ron", entities: [(prefab: "stool", scale: "gap")])"#,
    r#"(include: ["broken.ron"], entities: [(prefab: "p")])"#,
    r#"(include: ["kit.ron", "other.ron"])"#,
    r#"(models: {"land": (size: 10, z: "sqrt(x)")}, entities: [(model: "land")])"#,
    r#"(models: {"m": (path: "cube", hieght: 2)}, camera: (pos: (1, 2, 3)), entities: [(model: "m"), (model: "n")])"#,
    r#"(vars: {"spare": 1}, materials: {"old": ()}, entities: [(model: "cube")])"#,
];

#[test]
fn mistakes_in_composing_are_explained_once_with_their_uses() {
    let folder = Folder::new();
    let kit = r#"(vars: {"gap": 1, "height": 1}, prefabs: {"stool": (children: [
    (name: "seat", model: "cube", body: (mass: "height")),
])})"#;
    folder
        .write("kit.ron", kit)
        .write("loop.ron", r#"(include: ["scene.ron"])"#)
        .write("other.ron", r#"(vars: {"gap": 2})"#);
    folder.write("broken.ron", r#"(prefabs: {"p": (modle: "cube")})"#);
    let around = |entity: &&str| {
        format!("(include: [\"kit.ron\"], entities: [(name: \"table\", model: \"cube\"),\n    {entity}\n])")
    };
    insta::assert_snapshot!(told(
        &folder,
        COMPOSED.iter().map(around).chain(HEADS.iter().map(|text| text.to_string()))
    ));
}

fn told(folder: &Folder, scenes: impl Iterator<Item = String>) -> String {
    let tell = |text: String| {
        let output = folder.write("scene.ron", &text).run(&["check", "--strict", "scene.ron"]);
        assert_eq!(output.status.code(), Some(1), "{text}");
        format!("{}\n────────\n", stderr(&output).trim_end())
    };
    scenes.map(tell).collect()
}

#[test]
fn mistakes_are_explained_where_their_fix_goes() {
    let folder = Folder::new();
    folder.write("chair.obj", SQUARE).write("models/chair.obj", SQUARE).write("wood.png", png(RED));
    let around = |entity: &&str| {
        let tables = r#"models: {"crate": "cube"}, textures: {"wood": "wood.png"}"#;
        format!("({tables}, entities: [\n    (name: \"first\"),\n    {entity}\n    (model: \"cone\"),\n])")
    };
    insta::assert_snapshot!(told(
        &folder,
        ENTITIES.iter().map(around).chain(SCENES.iter().map(|text| text.to_string()))
    ));
}

#[test]
fn a_scene_reads_the_same_however_it_was_saved_or_spelled() {
    let clean = "Scene(\n  // Ein Würfel\n  entities: [\n    (name: \"箱\", model: \"cube\", position: (1, 2, 3), light: Sun()),\n  ],\n)\n";
    let spellings = [
        format!("\u{feff}{clean}"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace("  ", "\t").trim_end().to_owned(),
        clean.replace("Scene", "#![enable(implicit_some)]\n"),
        clean.replace("(1, 2, 3)", "[1.0, +2, 3e0,]"),
        clean.replace("(1, 2, 3)", "Some((z: 3, x: 1., y: /* two */ 2))"),
        clean.replace("\"cube\"", "Some(r#\"cube\"#)"),
        clean.replace("(name", "Entity(name"),
        clean.replace("Sun()", "Sun"),
    ];
    let folder = Folder::new();
    let only_entity = |scene: Scene| scene.entity(scene.find("箱").unwrap()).unwrap().clone();
    let expected = only_entity(folder.scene(clean));
    for bytes in spellings.map(String::into_bytes).into_iter().chain([utf16(clean)]) {
        assert_eq!(only_entity(folder.write("scene.ron", &bytes).load("scene.ron")), expected);
    }
}

#[test]
fn advice_means_what_was_meant() {
    let cases = [
        ("material: (emissive: (4, 1, 2))", "`(1, 0.25, 0.5)`"),
        ("color: (255, 128, 0, 0.5)", "`\"#ff800080\"`"),
        ("repeat: Grid(count: (2,2), step: (x: 3))", "`step: (3, 2)`"),
        ("color: null", "leave the field out"),
        ("texture: nil", "leave the field out"),
        ("scale: undefined", "leave the field out"),
    ];
    for (field, help) in cases {
        let folder = Folder::new();
        folder.write("s.ron", format!("(entities: [(model: \"cube\", {field})])")).assert_problem("s.ron", &[help]);
    }
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::new();
    folder
        .write("bad.ron", "(entities: [(model: \"\u{1b}[2J\u{9b}\")])")
        .write("good.ron", "(entities: [(name: \"\u{1b}[2J\u{9b}\")])");
    for arguments in [["check", "bad.ron"], ["inspect", "good.ron"]] {
        let output = folder.run(&arguments);
        let all = stderr(&output) + &String::from_utf8_lossy(&output.stdout);
        assert!(all.contains("[2J") && !all.contains(['\u{1b}', '\u{9b}']), "{all:?}");
    }
}

#[test]
fn a_mistake_in_a_very_long_line_has_its_true_column() {
    let text = format!("(entities: [{}(modle: 1)])", "(), ".repeat(5000));
    let error = Scene::from_ron(&text).err().unwrap();
    assert_eq!(error.diagnostics[0].place.as_ref().unwrap().column, text.find("modle").unwrap() + 1);
    assert!(error.to_string().len() < 1000, "{error}");
}
