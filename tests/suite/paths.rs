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
        ("Bär 안.png".as_bytes(), "pack/obj/ba\u{308}r \u{110b}\u{1161}\u{11ab}.png"),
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

#[test]
fn names_that_are_not_utf8_are_matched_by_their_bytes() {
    // Two names in Windows-1251, and one in Shift-JIS whose last byte is that of a backslash.
    let names: [&[u8]; 3] = [b"\xea\xf0\xe0", b"\xf1\xe8\xed", b"\x95\x5c"];
    let colors: [&[u8]; 3] = [b"\nKd 1 0 0\n", b"\nKd 0 1 0\n", b"\nKd 0 0 1\n"];
    let folder = Folder::new();
    folder.write("m.mtl", [0, 1, 2].map(|index| [b"newmtl ", names[index], colors[index]].concat()).concat());
    for (name, expected) in names.into_iter().zip([RED, GREEN, BLUE]) {
        folder.write("m.obj", [b"mtllib m.mtl\nusemtl ", name, b"\n", SQUARE.as_bytes()].concat());
        folder.top_view("m.obj").assert_color((0.0, 0.0), expected);
    }

    let folder = naming(b"\xf1\xe8\xed.png");
    folder.write("pack/obj/дом.png", png(RED));
    folder.assert_problem("pack/obj/m.obj", &["warning: cannot find the file `%F1%E8%ED.png`", "not UTF-8"]);
    #[cfg(target_os = "linux")]
    {
        let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"\xf1\xe8\xed.png");
        std::fs::write(folder.path("pack/obj").join(name), png(BLUE)).unwrap();
        folder.top_view("pack/obj/m.obj").assert_color((0.0, 0.0), BLUE);
        assert!(folder.run(&["export", "pack/obj/m.obj", "-o", "out.zip"]).status.success());
        folder.top_view("out.zip/m.obj").assert_color((0.0, 0.0), BLUE);
    }
}

/// Replaces each run of `old` bytes with as many `new` ones.
fn patched(mut bytes: Vec<u8>, old: &[u8], new: &[u8]) -> Vec<u8> {
    for at in Vec::from_iter(memchr::memmem::find_iter(&bytes, old)) {
        bytes[at..at + old.len()].copy_from_slice(new);
    }
    bytes
}

#[test]
fn a_model_at_the_top_of_a_zip_finds_its_images_by_their_bytes() {
    let obj = format!("mtllib m.mtl\nusemtl m\n{SQUARE}");
    let entries: [(&str, &[u8]); 4] = [
        ("m.obj", obj.as_bytes()),
        ("m.mtl", b"newmtl m\nmap_Kd \x96\xd8\x96\xda.png"),
        ("textures/AAAA.png", &png(RED)),
        ("textures/BBBB.png", &png(BLUE)),
    ];
    let bytes = patched(patched(zip(&entries), b"AAAA", b"\x96\xd8\x96\xdb"), b"BBBB", b"\x96\xd8\x96\xda");
    let folder = Folder::new();
    folder.write("k.zip", bytes).top_view("k.zip/m.obj").assert_color((0.0, 0.0), BLUE);
    assert_eq!(folder.problems("k.zip"), [""; 0]);
    folder.write("k.zip", zip(&entries[..2])).assert_problem("k.zip", &["warning: cannot find the file"]);

    // Windows Explorer writes `ä` as 0x84, as the zip standard has it.
    folder.write("dos.zip", patched(zip(&[("bXr.obj", SQUARE.as_bytes())]), b"bXr", b"b\x84r"));
    folder.top_view("dos.zip/bär.obj").assert_color((0.0, 0.0), WHITE);
}

#[test]
fn a_zip_may_use_deflate64_and_any_other_method_is_named() {
    // A Deflate stream with only short matches is a Deflate64 stream too, so only its label changes.
    let with_method = |method: u8| {
        let mut bytes = zip(&[("m.obj", SQUARE.as_bytes())]);
        let directory = memchr::memmem::find(&bytes, b"PK\x01\x02").unwrap();
        (bytes[8], bytes[directory + 10]) = (method, method);
        bytes
    };
    let folder = Folder::new();
    assert_eq!(folder.write("k.zip", with_method(9)).json(&["inspect", "k.zip"])["models"][0]["triangles"], 2);
    folder.write("k.zip", with_method(14)).assert_problem("k.zip", &["error", "must be unpacked first"]);
}
