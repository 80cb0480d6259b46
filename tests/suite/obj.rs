//! OBJ files as exporters and people write them.

use crate::common::*;

const CLEAN: &str = "v 0 0 0\nv 2 0 0\nv 2 1.5 0\nv 0 1.5 0\nvt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3/1/1 4/1/1\n";

/// A sun from above on these OBJ statements, which light a face by how level its normal is.
fn sunlit(obj: &str) -> Picture {
    let lights = "(light: Sun(direction: (0, 0, -1), intensity: 0.8, shadows: false)), (light: Ambient(intensity: 0))";
    Picture::of(
        &mut Folder::new()
            .write("m.obj", obj)
            .scene(&format!(r#"({FROM_ABOVE} entities: [{lights}, (model: "m.obj")])"#)),
    )
}

#[test]
fn however_it_is_written_the_shape_is_the_same() {
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace(' ', " \t").replace('\n', " # note\n  "),
        CLEAN.replace(" 2/", " \\\n2/").replace("v 2 0", "v 2 \\\r\n 0"),
        CLEAN.replace("1.5", "1,5"),
        CLEAN.replace("v 2 0 0", "v 2.0, 0.0, 0.0"),
        CLEAN.replace("v 2 0 0", "v +2. -.0 0e-3 0.5"),
        CLEAN.replace("v 2 0 0", "v 2 0 0 1 0 0").replace("v 0 0 0", "v 0 0 0 1 0 0 1"),
        CLEAN.replace("vt 0 0", "vt 0").replace("vn 0 0 1", "vn nan nan nan"),
        CLEAN.replace("vt 0 0", "vt -1.#IND00 1.#QNAN 0"),
        CLEAN.replace("vt 0 0\nvn 0 0 1\n", ""),
        CLEAN.replace("1/1/1 2/1/1 3/1/1 4/1/1", "-4/-1 -3/-1 -2/-1\nf 1 3//1 4/0/0"),
        CLEAN.replace("f ", "usemtl\ng\no\ns off\nvp 1\nf ") + "\0\0\n\0",
        format!("f 1 2 3 4\n{}", CLEAN.replace("f 1/1/1 2/1/1 3/1/1 4/1/1\n", "")),
    ];
    let folder = Folder::new();
    let latin1 = [b"# W\xfcrfel\ng \xe9\n", CLEAN.as_bytes()].concat();
    for bytes in variants.map(String::into_bytes).into_iter().chain([utf16(CLEAN), latin1]) {
        let report = folder.write("m.obj", &bytes).json(&["inspect", "m.obj"]);
        let facts = (
            &report["models"][0]["area"],
            &report["models"][0]["triangles"],
            numbers(&report["entities"][0]["bounds"]["max"]),
        );
        assert_eq!(facts, (&3.0.into(), &2.into(), vec![2.0, 0.0, 1.5]), "{}", String::from_utf8_lossy(&bytes));
    }
}

#[test]
fn a_concave_polygon_is_filled_within_its_outline() {
    let l_shape = "v 2 1 0\nv 1 1 0\nv 1 2 0\nv 0 2 0\nv 0 0 0\nv 2 0 0\n";
    for face in ["f 1 2 3 4 5 6", "f 3 2 1 6 5 4"] {
        let report = Folder::new().write("m.obj", [l_shape, face].concat()).json(&["inspect", "m.obj"]);
        assert_eq!(report["models"][0]["area"], 3.0);
    }
}

#[test]
fn missing_normals_are_smooth_within_a_group_and_flat_otherwise() {
    // A roof whose sides slope at 45°, seen just beside its ridge.
    let roof = |left: &str, right: &str| {
        sunlit(&format!(
            "v -1 0 1\nv 0 1 1\nv 0 1 -1\nv -1 0 -1\nv 1 0 1\nv 1 0 -1\nvn 0 1 0\nvn 0 0 0\n{left}\n{right}"
        ))
    };
    let (left, right) = ("f 1 2 3 4", "f 2 5 6 3");
    let (flat, smooth) = (0.8 * std::f32::consts::FRAC_1_SQRT_2, 0.8);
    roof(left, right).assert_light((0.03, 0.0), flat, 0.02);
    roof(&format!("s 1\n{left}"), right).assert_light((0.03, 0.0), smooth, 0.02);
    roof(&format!("s 1\n{left}"), &format!("usemtl other\n{right}")).assert_light((0.03, 0.0), smooth, 0.02);
    roof(&format!("s 1\n{left}"), &format!("s 2\n{right}")).assert_light((0.03, 0.0), flat, 0.02);
    roof("f 1//2 2//2 3//2 4//2", "f 2//2 5//2 6//2 3//2").assert_light((0.03, 0.0), smooth, 0.02);

    let mixed = roof("f 1//1 2//1 3//1 4//1", right);
    mixed.assert_light((-0.5, 0.0), smooth, 0.02);
    mixed.assert_light((0.5, 0.0), flat, 0.02);
}

#[test]
fn vertex_colours_show_and_are_white_where_missing() {
    let plain = "v -1 0 1\nv 0 0 0\nv -1 0 -1\nf 1 2 3\n";
    let colored = |color: &str| format!("{plain}v 0 0 0 {color}\nv 1 0 1 {color}\nv 1 0 -1 {color}\nf 4 5 6\n");
    let painted = colored("") + "#MRGB ffffffffffffffffffffffff\n#MRGB ffff8000ffff8000ffff8000\n";
    for obj in [colored("1 0.5 0"), colored("255 128 0"), colored("1 0.5 0 1"), painted] {
        let picture = Folder::new().write("m.obj", obj).top_view("m.obj");
        picture.assert_color((-0.7, 0.0), WHITE);
        picture.assert_color((0.7, 0.0), [255, 128, 0, 255]);
    }
}

#[test]
fn lines_and_points_are_drawn_as_such() {
    let folder = Folder::new();
    let picture = folder
        .write("m.obj", "v -0.9 0 0.51\nv 0.9 0 0.51\nv 0.9 0 -0.9\nv -0.5 0 -0.5\nl 1 2 3\np 4")
        .top_view("m.obj");
    assert!(picture.light(0.0, -0.51) > 0.5 && picture.light(-0.5, 0.5) > 0.5);
    assert_eq!(picture.at(0.5, -0.2), BLACK);
    assert_eq!(folder.json(&["inspect", "m.obj"])["models"][0]["triangles"], 0);
}

#[test]
fn errors_have_their_true_line() {
    let cases = [
        ("v 0 \\\n0 0\n\n# note\nv 1 nan 0\n", "m.obj:5: error: a position cannot be `nan`"),
        ("v 0 0 0\rv 1 -1.#IND00 0\r", "m.obj:2: error: a position cannot be `-1.#IND00`"),
        ("v 1,5,2,3\n", "m.obj:1: error: these commas could be decimal points or separators"),
        ("v 1,5 2\n", "m.obj:1: error: these commas could be decimal points or separators"),
        ("v 0 0 0\ncstype bspline\nsurf 0 1 0 1 1", "m.obj:3: error: this model has only free-form"),
        ("v 0 0 0\nv 5e6 0 0\nv 5000001 1 0\nv 5e6 1 1\nf 2 3 4", "warning: `m.obj` lies 5000000 m from its origin"),
        ("v\0 \x000\0 \x000\0 \x000\0\n\0", "UTF-16 text without a byte-order mark"),
        ("v 0 0\n", "m.obj:1: error: a position needs three numbers"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9\n", "m.obj:4: error: there is no vertex 9"),
        ("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 0 1 2\n", "m.obj:4: error: there is no vertex 0; numbers start at 1"),
    ];
    for (obj, expected) in cases {
        Folder::new().write("m.obj", obj).assert_problem("m.obj", &[expected]);
    }
}

#[test]
fn a_file_that_is_no_model_is_named_for_what_it_is() {
    let cases: [(&str, &[u8], &str); 9] = [
        ("m.obj", b"", "it is empty"),
        ("m.obj", b"<!DOCTYPE html>\n<html>", "an HTML page"),
        ("m.obj", b"version https://git-lfs.github.com/spec/v1\noid sha256:00", "git lfs pull"),
        ("m.obj", b"just some words", "no vertices"),
        ("m.obj", b"Kaydara FBX Binary  \0", "an FBX model; export it as glTF"),
        ("m.fbx", b"; FBX 7.4", "an FBX model"),
        ("m.blend", b"\x28\xb5\x2f\xfd", "a Blender project"),
        ("m.usdz", b"PK\x03\x04", "a USD scene"),
        ("m.png", &png(RED), "an image"),
    ];
    for (name, bytes, expected) in cases {
        Folder::new().write(name, bytes).assert_problem(name, &["error", expected]);
    }
}

#[test]
fn a_model_that_lies_down_or_is_huge_gets_hints_until_it_is_told() {
    let folder = Folder::new();
    folder.write("king.obj", "v -30 -30 0\nv 30 -30 0\nv 0 30 0\nv 0 0 170\nf 1 2 4\nf 2 3 4\nf 3 1 4");
    let hints = folder.problems("king.obj").concat();
    assert!(hints.contains("up: Z") && hints.contains("170 m long") && hints.contains("height"), "{hints}");
    let told = r#"(models: {"k": (path: "king.obj", up: Z, height: 0.1)}, entities: [(model: "k"), (model: "king.obj", scale: 0.001, orientation: (roll: -90))])"#;
    assert_eq!(folder.scene(told).warnings(), []);
}

#[test]
fn a_library_of_one_material_needs_no_usemtl() {
    let folder = Folder::new();
    folder.write("m.obj", format!("mtllib m.mtl\n{SQUARE}")).write("m.mtl", "newmtl a\nKd 0 0 1");
    folder.top_view("m.obj").assert_color((0.0, 0.0), BLUE);
    folder.write("m.mtl", "newmtl a\nKd 0 0 1\nnewmtl b\nKd 1 0 0").top_view("m.obj").assert_color((0.0, 0.0), WHITE);
}

#[test]
fn of_faces_that_lie_back_to_back_each_shows_from_its_own_side() {
    let folder = Folder::new();
    // The lone triangle leaves the model open, and must still show from both sides.
    let lone = "v -1 0 1.1\nv 1 0 1.1\nv 0 0 2\nf 5 6 7";
    folder.write("m.obj", format!("mtllib m.mtl\nusemtl front\n{SQUARE}{lone}\nusemtl back\nf 4 3 2 1"));
    folder.write("m.mtl", "newmtl front\nKd 1 0 0\nnewmtl back\nKd 0 1 0");
    for (pitch, expected) in [(0, RED), (180, GREEN)] {
        let entity = format!(r#"(model: "m.obj", scale: 0.5, orientation: (pitch: {pitch}))"#);
        let picture = Picture::of(&mut folder.scene(&format!("({FROM_ABOVE} entities: [{EVEN_LIGHT} {entity}])")));
        picture.assert_color((0.2, 0.1), expected);
        picture.assert_color((-0.2, -0.1), expected);
        picture.assert_color((0.0, -0.7), RED);
    }
}

fn in_slanting_light(obj: String, camera: &str) -> Picture {
    let entities = r#"(light: Sun(direction: (-1, 0.5, -1), shadows: false)), (model: "m.obj", color: "gray")"#;
    Picture::of(&mut Folder::new().write("m.obj", obj).scene(&format!("({camera} entities: [{entities}])")))
}

#[test]
fn a_smooth_surface_shades_the_same_with_its_faces_doubled() {
    let dome = |is_doubled: bool| {
        let mut text = "s 1\n".to_owned();
        for [x, z] in (0..81).map(|index| [index % 9, index / 9].map(|step| step as f32 / 4.0 - 1.0)) {
            text += &format!("v {x} {} {z}\n", -0.4 * (x * x + z * z));
        }
        for a in (1..=72).filter(|corner| corner % 9 != 0) {
            let [b, c, d] = [a + 9, a + 10, a + 1];
            text += &format!("f {a} {b} {c} {d}\n");
            if is_doubled {
                text += &format!("f {d} {c} {b} {a}\n");
            }
        }
        in_slanting_light(text, FROM_ABOVE).0
    };
    assert!(dome(false).iter().zip(dome(true).iter()).all(|(single, doubled)| single.abs_diff(*doubled) < 10));
}

#[test]
fn a_face_whose_normal_lies_in_it_shades_evenly() {
    let obj = SQUARE.replace("f 1/1 2/2 3/3 4/4", "vn -1 0 0\nf 1//1 2//1 3//1 4//1");
    let picture = in_slanting_light(obj, "camera: (position: (0.5, -0.4, 2), look_at: (0, 0, 0), fov: 20),");
    let reds = || picture.0.pixels().map(|pixel| pixel[0]);
    assert!(reds().max().unwrap() - reds().min().unwrap() < 10);
}
