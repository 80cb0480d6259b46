//! After any run of edits, a reloaded scene equals a fresh one.

use diorama::Scene;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::common::*;
use crate::damage::seeded;

/// Each field that an entity may have, with values for it. Some lead to errors, as real edits do.
const FIELDS: &[(&str, &[&str])] = &[
    ("name", &[r#""a""#, r#""b""#, r#""c""#, r#""d""#]),
    (
        "model",
        &[
            r#""cube""#,
            r#""sphere""#,
            r#""tile""#,
            r#""m.obj""#,
            r#""sail""#,
            r#""hill""#,
            r#"(pick: ["cube", "cone"])"#,
        ],
    ),
    ("texture", &[r#""skin""#, r#""skin.png""#]),
    ("color", &[r#""red""#, r#""lime""#, "(0, 0, 1, 0.5)", r#"("random(0, 1)", "t / 5", 0)"#]),
    ("material", &[r#""paint""#, r#"(color: "gold")"#]),
    ("orientation", &["(10, 20, 30)", "(yaw: 50)", r#"(pitch: "size * 40 * t")"#]),
    ("scale", &["0.5", "(1, -0.7, 1.3)", r#""size""#]),
    ("spin", &["(yaw: 33)", "(axis: (1, 0, 1), speed: 21)"]),
    ("draw", &["Wireframe", "Both"]),
    ("visible", &["false", "true"]),
    ("parent", &[r#""a""#, r#""b""#]),
    ("light", &["Point(range: 5)", "Sun(direction: (0, 1, -1))"]),
    ("parts", &[r#"{"default": (color: "pink")}"#, r#"{"default": (texture: "skin")}"#]),
    ("prefab", &[r#""pair""#, r#""boxed""#]),
    ("with", &[r#"{"size": 0.4}"#]),
    ("scene", &[r#""in/inner.ron""#]),
    (
        "repeat",
        &["Line(count: 2, step: (0.3, 0.2, 0.1))", "Ring(count: 3)", r#"Scatter(count: 2, area: 9, avoid: ["a"])"#],
    ),
    ("beside", &[r#""a""#, r#"(of: "b", side: Front)"#]),
    ("look_at", &[r#""a""#, "(1, 2, 3)"]),
    ("body", &["()", "(velocity: (1, 0, 2), restitution: 0.5)"]),
    ("collider", &["Sphere(radius: 0.7)", "Box(half_extents: 0.5)"]),
];

#[derive(Clone, Debug)]
enum Edit {
    Insert(Index, usize, Vec<(Index, Index)>),
    Remove(Index),
    Move(Index, Index),
    Set(Index, Index, Option<Index>),
    Nudge(Index),
    Nest(Index, usize),
    Comment(Index),
    Variant(usize),
    /// A save with this stray text in it, which the next save no longer has.
    Break(Index, &'static str),
    Wait,
}

fn edit() -> impl Strategy<Value = Edit> {
    let index = any::<Index>;
    prop_oneof![
        4 => (index(), 0..3usize, prop::collection::vec((index(), index()), 0..3)).prop_map(|(at, depth, fields)| Edit::Insert(at, depth, fields)),
        1 => index().prop_map(Edit::Remove),
        1 => (index(), index()).prop_map(|(from, to)| Edit::Move(from, to)),
        4 => (index(), index(), prop::option::weighted(0.7, index())).prop_map(|(at, field, value)| Edit::Set(at, field, value)),
        1 => index().prop_map(Edit::Nudge),
        1 => (index(), 0..3usize).prop_map(|(at, depth)| Edit::Nest(at, depth)),
        1 => index().prop_map(Edit::Comment),
        2 => (0..9usize).prop_map(Edit::Variant),
        1 => (index(), select(&["\"", "(", "]", "/*", "//", "x"][..])).prop_map(|(at, stray)| Edit::Break(at, stray)),
        1 => Just(Edit::Wait),
    ]
}

#[derive(Default)]
struct Line {
    depth: usize,
    /// Gives it a place of its own, so that no two faces lie in one plane and fight over it.
    serial: u32,
    comments: usize,
    fields: std::collections::BTreeMap<&'static str, &'static str>,
}

#[derive(Default)]
struct Project {
    lines: Vec<Line>,
    serials: u32,
    /// Which of two versions each definition and asset is in.
    variants: [usize; 9],
    time: f64,
}

impl Project {
    fn apply(&mut self, edit: &Edit) {
        let count = self.lines.len();
        let set = |line: &mut Line, field: &Index, value: Option<&Index>| {
            let (name, values) = field.get(FIELDS);
            _ = match value {
                Some(value) => line.fields.insert(*name, *value.get::<&str>(values)),
                None => line.fields.remove(name),
            };
        };
        self.serials += 1;
        match edit {
            Edit::Insert(at, depth, fields) => {
                let mut line =
                    Line { depth: *depth, serial: self.serials, fields: [("model", "\"cube\"")].into(), comments: 0 };
                fields.iter().for_each(|(field, value)| set(&mut line, field, Some(value)));
                self.lines.insert(at.index(count + 1), line);
            }
            Edit::Variant(which) => self.variants[*which] ^= 1,
            Edit::Wait => self.time += 0.7,
            Edit::Break(..) => {}
            _ if count == 0 => {}
            Edit::Remove(at) => drop(self.lines.remove(at.index(count))),
            Edit::Move(from, to) => self.lines.swap(from.index(count), to.index(count)),
            Edit::Set(at, field, value) => set(at.get_mut(&mut self.lines), field, value.as_ref()),
            Edit::Nudge(at) => at.get_mut(&mut self.lines).serial = self.serials,
            Edit::Nest(at, depth) => at.get_mut(&mut self.lines).depth = *depth,
            Edit::Comment(at) => at.get_mut(&mut self.lines).comments += 1,
        }
    }

    fn text(&self) -> String {
        let pick = |which: usize, choices: [&'static str; 2]| choices[self.variants[which]];
        let mut text = format!(
            r#"({} textures: {{"skin": "skin.png"}}, materials: {{"paint": (color: "{}")}},
            include: ["in/kit.ron"], vars: {{"size": {}}},
            models: {{"hill": (size: 1, cells: 4, z: "size * x * y"), "tile": (path: "m.obj", up: Z), "sail": (vertices: [(0, 0, 0), (1, 0, 0), (0, 0.3, {})], faces: [[0, 1, 2]])}},
            entities: ["#,
            pick(0, ["", "background: \"navy\","]),
            pick(1, ["teal", "orange"]),
            pick(6, ["0.8", "1.1"]),
            pick(2, ["1", "2"]),
        );
        let mut open = 0;
        for line in &self.lines {
            let depth = line.depth.min(open);
            text += &"]),".repeat(open - depth);
            let [x, y, z] = [0.618, 0.414, 0.732].map(|step| (line.serial as f32 * step).fract() * 4.0 - 2.0);
            let fields: String = line.fields.iter().map(|(name, value)| format!("{name}: {value}, ")).collect();
            text +=
                &format!("\n{}({fields}position: ({x}, {y}, {z}), children: [", "// A note.\n".repeat(line.comments));
            open = depth + 1;
        }
        text + &"]),".repeat(open) + "\n])"
    }

    fn save(&self, folder: &Folder, text: &str) {
        folder.write("skin.png", png([RED, BLUE][self.variants[3]]));
        folder.write("m.mtl", ["newmtl default\nKd 1 1 0", "newmtl default\nmap_Kd skin.png"][self.variants[4]]);
        folder.write(
            "m.obj",
            format!("mtllib m.mtl\nusemtl default\n{SQUARE}{}", ["", "v 0 1 0\nf 1 2 5"][self.variants[5]]),
        );
        let pair = r#""pair": (children: [(name: "low", model: "cube", scale: "size / 2"), (model: "MODEL", scale: 0.3, on: "low")])"#;
        let pair = pair.replace("MODEL", ["cone", "../m.obj"][self.variants[7]]);
        folder.write("in/kit.ron", format!(r#"(prefabs: {{{pair}, "boxed": (prefab: "pair", material: "paint")}})"#));
        let inner = r#"(vars: {"size": 1}, models: {"m": (path: "torus", scale: "size * N")}, entities: [(model: "m", position: (z: 0.9))])"#;
        folder.write("in/inner.ron", inner.replace('N', ["0.5", "0.7"][self.variants[8]]));
        folder.write("scene.ron", text);
    }
}

/// All that can be asked of a scene, in a form that does not depend on its ids.
fn facts(scene: &mut Scene) -> String {
    let mut contacts: Vec<_> =
        scene.contacts().iter().map(|contact| contact.entities.map(|id| scene.path(id))).collect();
    contacts.iter_mut().for_each(|pair| pair.sort());
    contacts.sort();
    let entity = |&id| {
        let diorama::Entity { model, material, texture, color, spin, draw, light, collider, .. } =
            scene.entity(id).unwrap();
        let placed = (scene.path(id), scene.matrix(id), scene.bounds(id), scene.is_drawable(id));
        format!("{placed:?} {:?}\n", (model, material, texture, color, spin, draw, light, collider))
    };
    format!("{}{contacts:?}\n{:?}", scene.entities().iter().map(entity).collect::<String>(), scene.settings())
}

/// The first fact in which two scenes differ.
fn difference(a: &mut Scene, b: &mut Scene) -> Option<[String; 2]> {
    let (a, b) = (facts(a), facts(b));
    a.lines().zip(b.lines()).find(|(a, b)| a != b).map(|(a, b)| [a, b].map(String::from))
}

/// With `pictures`, a frame is drawn after each edit, and the last is compared too.
fn replay(edits: &[Edit], pictures: bool) -> Result<(), TestCaseError> {
    let (folder, mut project) = (Folder::new(), Project::default());
    project.save(&folder, &project.text());
    let (mut live, mut fresh) = (folder.load("scene.ron"), folder.load("scene.ron"));
    for edit in edits {
        project.apply(edit);
        let mut text = project.text();
        if let Edit::Break(at, stray) = edit {
            text.insert_str(at.index(text.len()), stray);
        }
        project.save(&folder, &text);
        let reloaded = live.reload();
        let loaded = Scene::load(folder.path("scene.ron"));
        prop_assert_eq!(reloaded.err(), loaded.as_ref().err().cloned(), "{}", text);
        let is_missing_asset = |error: &diorama::Error| error.to_string().contains("cannot find the file");
        if loaded.as_ref().is_err_and(is_missing_asset) {
            // That shows a placeholder, which a fresh load has no way to give back.
            return Ok(());
        }
        prop_assert!(loaded.as_ref().map_or(true, |loaded| loaded.warnings() == live.warnings()));
        fresh = loaded.unwrap_or(fresh);
        for scene in [&mut live, &mut fresh] {
            scene.set_time(project.time).unwrap();
        }
        // Bodies in flight carry on through a save, so they are compared only after the restart below.
        if fresh.entities().iter().all(|&id| fresh.entity(id).unwrap().body.is_none()) {
            prop_assert_eq!(difference(&mut live, &mut fresh), None, "{}", text);
        }
        if pictures {
            live.render(64, 48).unwrap();
        }
    }
    for scene in [&mut live, &mut fresh] {
        [project.time + 0.1, 0.0, 1.0].into_iter().for_each(|time| scene.set_time(time).unwrap());
    }
    prop_assert_eq!(difference(&mut live, &mut fresh), None, "{}", project.text());
    if pictures {
        let [a, b] = [live, fresh].map(|mut scene| scene.render(64, 48).unwrap());
        // Lines that cross may be drawn in either order.
        let differing = a.pixels().zip(b.pixels()).filter(|(a, b)| a != b).count();
        prop_assert!(differing <= 3, "{} pixels differ", differing);
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn a_reloaded_world_equals_a_fresh_one(edits in prop::collection::vec(edit(), 1..40)) {
        replay(&edits, false)?;
    }
}

proptest! {
    #![proptest_config(seeded(5))]

    #[test]
    fn a_reloaded_picture_equals_a_fresh_one(edits in prop::collection::vec(edit(), 20..30)) {
        replay(&edits, true)?;
    }
}

#[test]
fn ids_last_through_insertions_and_edits() {
    let folder = Folder::new();
    let text = |lines: &[(&str, u32)]| {
        let lines = lines.iter().map(|(model, x)| format!("(model: \"{model}\", position: (x: {x})),\n"));
        format!("(entities: [\n{}])", lines.collect::<String>())
    };
    let mut scene = folder.scene(&text(&[("cube", 1), ("cube", 2), ("cone", 3)]));
    let before = scene.entities().to_vec();
    folder.write("scene.ron", text(&[("cube", 0), ("cube", 1), ("cone", 30), ("cube", 2)]));
    scene.reload().unwrap();
    assert_eq!(scene.entities()[1..], [before[0], before[2], before[1]]);
}

#[test]
fn a_missing_asset_is_a_placeholder_while_the_rest_draws() {
    let folder = Folder::new();
    let mut scene = folder.scene("()");
    let entities = r#"(model: "gone.obj", position: (x: -0.5)), (model: "plane", color: "lime", position: (x: 0.6))"#;
    folder.write("scene.ron", format!("({FROM_ABOVE} entities: [{EVEN_LIGHT} {entities}])"));
    assert!(scene.reload().is_err() && !scene.is_drawable(scene.find("gone").unwrap()));
    let picture = Picture::of(&mut scene);
    picture.assert_color((-0.87, 0.37), [255, 0, 255, 255]);
    picture.assert_color((0.8, 0.0), GREEN);
}

#[test]
fn the_last_good_asset_stays_while_its_file_is_broken_or_gone() {
    let (folder, obj) = (Folder::new(), format!("mtllib m.mtl\nusemtl a\n{SQUARE}"));
    let files = [("m.obj", obj.into_bytes()), ("m.mtl", "newmtl a\nmap_Kd t.png".into()), ("t.png", png(GREEN))];
    files.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
    let mut scene = folder.scene(&format!(r#"({FROM_ABOVE} entities: [{EVEN_LIGHT} (model: "m.obj")])"#));
    let mut assert_told_and_green = |name: &str| {
        let told = scene.reload().map_or_else(|error| error.diagnostics, |()| scene.warnings().to_vec());
        assert!(told.iter().any(|problem| problem.message.contains(name)), "{name}: {told:?}");
        Picture::of(&mut scene).assert_color((0.0, 0.0), GREEN);
    };
    for (name, bytes) in [&files[0], &files[2]] {
        folder.write(name, &bytes[..20]);
        assert_told_and_green(name);
    }
    for (name, _) in &files {
        std::fs::remove_file(folder.path(name)).unwrap();
        assert_told_and_green(name);
        assert_told_and_green(name);
    }
    files.iter().for_each(|(name, bytes)| _ = folder.write(name, bytes));
    folder.write("t.png", png(RED));
    scene.reload().unwrap();
    Picture::of(&mut scene).assert_color((0.0, 0.0), RED);
}
