//! Paths written on other computers, and paths into zips.

use crate::common::*;

/// A model in `pack/obj` whose material names an image so.
fn naming(image: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("pack/obj/m.obj", format!("mtllib m.mtl\nusemtl m\n{SQUARE}"));
    folder.write("pack/obj/m.mtl", [b"newmtl m\nmap_Kd ", image.as_ref()].concat());
    folder
}

#[test]
fn an_image_is_found_by_the_tail_of_its_path() {
    let cases: [(&[u8], &str); 8] = [
        (b"SKIN.PNG", "pack/obj/skin.png"),
        (b"Art\\Skin.png", "pack/obj/art/skin.png"),
        (b"C:\\\\Users\\\\A B\\\\skin.png", "pack/obj/skin.png"),
        (b"/home/a/skin.png", "pack/obj/textures/skin.png"),
        (b"skin.png", "pack/Textures/skin.png"),
        (b"model://car/materials/textures/skin.png", "pack/materials/textures/skin.png"),
        (b"//../art/skin.png", "pack/art/skin.png"),
        (b"b\xe4r.png", "pack/obj/bär.png"),
    ];
    for (written, on_disk) in cases {
        let report = naming(written).write(on_disk, png(RED)).json(&["inspect", "pack/obj/m.obj"]);
        assert_eq!(report["textures"][0]["source"], on_disk);
    }
}

#[test]
fn an_image_that_is_missing_or_ambiguous_is_a_warning_at_its_line() {
    let folder = naming("skin.png");
    folder
        .assert_problem("pack/obj/m.obj", &["pack/obj/m.mtl:2: warning: cannot find", "`pack/obj/textures/skin.png`"]);
    folder.top_view("pack/obj/m.obj").assert_color((0.0, 0.0), WHITE);
    folder.write("pack/obj/Skin.png", png(RED)).write("pack/obj/SKIN.png", png(BLUE));
    folder.assert_problem("pack/obj/m.obj", &["warning", "`pack/obj/SKIN.png`, `pack/obj/Skin.png`"]);
}

#[test]
fn a_scenes_paths_start_at_its_own_file_and_are_not_guessed() {
    let folder = Folder::new();
    folder.write("kit/模型/Chair.obj", SQUARE).write("scenes/textures/a.png", png(RED));
    folder.write("scenes/s.ron", r#"(entities: [(model: "..\\KIT\\模型\\chair.OBJ")])"#);
    assert_eq!(folder.problems("scenes/s.ron"), [""; 0]);
    folder.write("scenes/s.ron", r#"(entities: [(model: "cube", texture: "a.png")])"#);
    folder.assert_problem("scenes/s.ron", &["error: cannot find the file `a.png`; did you mean `textures/a.png`?"]);
}

#[test]
fn a_path_may_lead_into_a_zip() {
    let obj = format!("mtllib m.mtl\nusemtl m\n{SQUARE}");
    let model: [(&str, &[u8]); 4] = [
        ("kit/m.obj", obj.as_bytes()),
        ("kit/m.mtl", b"newmtl m\nmap_Kd SKIN.png"),
        ("textures\\skin.png", &png(BLUE)),
        ("__MACOSX/kit/._m.obj", b""),
    ];
    let folder = Folder::new();
    folder.write("one.zip", zip(&model)).top_view("ONE.zip/Kit/m.obj").assert_color((0.0, 0.0), BLUE);
    assert_eq!(folder.json(&["inspect", "one.zip"])["models"][0]["source"], "one.zip/kit/m.obj");

    let scene: (&str, &[u8]) = ("scenes/s.ron", br#"(entities: [(name: "packed", model: "../kit/m.obj")])"#);
    assert!(
        folder.write("scene.zip", zip(&[&model[..], &[scene]].concat())).load("scene.zip").find("packed").is_some()
    );

    folder.write("two.zip", zip(&[("a.obj", SQUARE.as_bytes()), ("b.obj", SQUARE.as_bytes())]));
    folder.assert_problem("two.zip", &["error", "`two.zip/a.obj`, `two.zip/b.obj`"]);
    folder.write("cut.zip", &zip(&model)[..100]).assert_problem("cut.zip", &["error", "damaged or incomplete"]);
}
