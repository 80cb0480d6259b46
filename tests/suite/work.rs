//! Each asset is decoded once, and work follows the size of an edit. These count, and never time.

use diorama::{Scene, Work};

use crate::common::*;

/// The bytes of one instance on the GPU.
const INSTANCE: u64 = 60;

/// Files read, entities parsed, assets decoded and bytes uploaded by a reload and the frame after it.
fn cost(scene: &mut Scene, edit: impl FnOnce()) -> (usize, usize, usize, u64) {
    scene.render(16, 16).unwrap();
    let before = scene.work();
    edit();
    scene.reload().unwrap();
    scene.render(16, 16).unwrap();
    let Work { files_read, entities_parsed, assets_decoded, bytes_uploaded, .. } = scene.work();
    let decoded = assets_decoded - before.assets_decoded;
    (
        files_read - before.files_read,
        entities_parsed - before.entities_parsed,
        decoded,
        bytes_uploaded - before.bytes_uploaded,
    )
}

fn kit() -> Folder {
    let folder = Folder::new();
    folder.write("a/m.obj", format!("mtllib m.mtl\nusemtl m\n{SQUARE}"));
    folder.write("a/m.mtl", "newmtl m\nmap_Kd skin.png").write("a/skin.png", png(RED)).write("other.png", png(BLUE));
    folder
}

#[test]
fn names_spellings_links_and_copies_lead_to_one_asset() {
    let folder = kit();
    for name in ["m.obj", "m.mtl", "skin.png"] {
        folder.write(&format!("copy/{name}"), std::fs::read(folder.path(&format!("a/{name}"))).unwrap());
    }
    std::os::unix::fs::symlink(folder.path("a/m.obj"), folder.path("link.obj")).unwrap();
    let models = ["one", "two", "a/m.obj", "./a/../A/M.OBJ", "a\\\\m.obj", "link.obj", "copy/m.obj"];
    let entities = models.map(|model| format!(r#"(model: "{model}"),"#)).concat();
    let tables = r#"background: "black", models: {"one": "a/m.obj", "two": (path: "a/m.obj", up: Z)}"#;
    let mut scene =
        folder.scene(&format!(r#"({tables}, entities: [{entities} (model: "one", texture: "copy/skin.png")])"#));
    scene.render(16, 16).unwrap();
    assert_eq!((scene.work().assets_decoded, scene.work().gpu_copies, scene.warnings()), (3, 2, &[][..]));

    let report = folder.json(&["inspect", "scene.ron"]);
    assert_eq!([&report["models"], &report["textures"]].map(|rows| rows.as_array().unwrap().len()), [1, 1]);
    assert_eq!(report["models"][0]["users"], 8);
}

#[test]
fn identical_objs_share_geometry_and_keep_their_own_materials() {
    let folder = kit();
    folder.write("b/m.obj", std::fs::read(folder.path("a/m.obj")).unwrap()).write("b/m.mtl", "newmtl m\nKd 0 1 0");
    let entities = r#"(model: "a/m.obj", position: (x: -1)), (model: "b/m.obj", position: (x: 1))"#;
    let mut scene = folder.scene(&format!("({FROM_ABOVE} entities: [{EVEN_LIGHT} {entities}])"));
    let picture = Picture::of(&mut scene);
    picture.assert_color((-0.5, 0.0), RED);
    picture.assert_color((0.5, 0.0), GREEN);
    // One mesh and one image.
    assert_eq!(scene.work().gpu_copies, 2);
}

#[test]
fn an_edit_costs_what_it_changes() {
    let folder = kit();
    let lines: String = (0..2000).map(|i| format!("(model: \"a/m.obj\", position: ({i}, 0, 0)),\n")).collect();
    let mut text =
        format!("(background: \"black\", entities: [\n(model: \"cube\", texture: \"other.png\"),\n{lines}])");
    let mut scene = folder.scene(&text);
    let mut edit = |from: &str, to: &str| {
        text = text.replacen(from, to, 1);
        cost(&mut scene, || _ = folder.write("scene.ron", &text))
    };
    assert_eq!(edit("(1000, 0, 0)", "(1000, 1, 0)"), (1, 1, 0, INSTANCE));
    assert_eq!(edit("[\n", "[\n(model: \"a/m.obj\", position: (0, 9, 0)),\n"), (1, 1, 0, INSTANCE));
    assert_eq!(edit("(model: \"a/m.obj\", position: (700, 0, 0)),\n", ""), (1, 0, 0, INSTANCE));
    assert_eq!(edit("(5, 0, 0)", "/* five */ (5,0,0)"), (1, 1, 0, 0));
    assert_eq!(edit("black", "white"), (1, 0, 0, 0));

    assert_eq!(cost(&mut scene, || ()), (0, 0, 0, 0));
    assert_eq!(cost(&mut scene, || _ = folder.write("other.png", png(BLUE))), (1, 0, 0, 0));
    let (read, parsed, decoded, uploaded) = cost(&mut scene, || _ = folder.write("other.png", png(GREEN)));
    assert!((read, parsed, decoded) == (1, 0, 1) && uploaded < 1000, "{uploaded}");
    assert_eq!(cost(&mut scene, || _ = folder.write("a/m.mtl", "newmtl m\nmap_Kd skin.png\nPr 0.7")).2, 1);
}

#[test]
fn moving_a_parent_uploads_only_its_subtree() {
    let folder = Folder::new();
    let group = |model: &str, x: u32| {
        format!("(position: (x: {x}), children: [{}]),", format!("(model: \"{model}\"),").repeat(5))
    };
    let text =
        |x: u32| format!("(background: \"black\", entities: [{} {}])", group("cube", x), group("cone", 0).repeat(50));
    let mut scene = folder.scene(&text(1));
    assert_eq!(cost(&mut scene, || _ = folder.write("scene.ron", text(2))).3, 5 * INSTANCE);
}

#[test]
fn what_nothing_uses_is_freed() {
    let folder = kit();
    let mut scene =
        folder.scene(r#"(background: "black", entities: [(model: "a/m.obj"), (model: "cube", texture: "other.png")])"#);
    let held = |scene: &mut Scene| {
        scene.reload().and_then(|()| scene.render(16, 16)).unwrap();
        (scene.work().assets_held, scene.work().gpu_copies)
    };
    assert_eq!(held(&mut scene), (4, 4));
    folder.write("scene.ron", r#"(background: "black", entities: [(model: "cube")])"#);
    assert_eq!(held(&mut scene), (0, 1));
}

#[test]
fn shadow_maps_are_redrawn_only_for_what_they_depend_on() {
    let mut scene = Scene::from_ron(
        r#"(camera: (position: (0, 0, 1), look_at: (5, 0, 0)), entities: [
            (model: "plane", scale: 400), (name: "near", model: "cube", position: (x: 2)), (name: "far", model: "cube", position: (x: 150)),
            (position: (0, 0, 3), light: Spot(shadows: true, range: 5)),
        ])"#,
    )
    .unwrap();
    let mut redrawn = |change: &dyn Fn(&mut Scene) -> Result<(), diorama::Error>| {
        let before = scene.work().shadow_maps_drawn;
        change(&mut scene).and_then(|()| scene.render(16, 16)).unwrap();
        scene.work().shadow_maps_drawn - before
    };
    let all = redrawn(&|_| Ok(()));
    assert!(all >= 4);
    assert_eq!(redrawn(&|scene| scene.set_time(5.0)), 0);
    assert_eq!(redrawn(&|scene| scene.configure(|settings| settings.camera.look_at = Some((0.0, 5.0, 1.0).into()))), 0);
    assert!((1..=2).contains(&redrawn(&|scene| scene.nudge(scene.find("far").unwrap(), (0.0, 1.0, 0.0)))));
    assert_eq!(redrawn(&|scene| scene.set_position(scene.find("near").unwrap(), (0.5, 0.0, 0.0))), all);
}
