//! MTL files, and how an OBJ finds them.

use crate::common::*;

const GREY: [u8; 4] = [128, 128, 128, 255];

fn square(statements: &str) -> Folder {
    let folder = Folder::new();
    folder
        .write("m.obj", format!("mtllib m.mtl\nusemtl m\n{SQUARE}"))
        .write("m.mtl", format!("newmtl m\n{statements}"));
    folder
        .write("red and blue.png", halves(RED, BLUE))
        .write("mask.png", halves(BLACK, WHITE))
        .write("holed.png", halves([0; 4], GREEN));
    folder
}

#[test]
fn statements_give_the_left_and_right_colours() {
    let cases = [
        ("Kd 0.5", GREY, GREY),
        ("KD 0 1 0 # green\nMAP_KD\nd -halo 1\nKa spectral a.rfl", GREEN, GREEN),
        ("Kd 128 128 128", GREY, GREY),
        ("Kd 0,5 0,5 0,5", GREY, GREY),
        ("Kd xyz 0.3576 0.7152 0.1192", GREEN, GREEN),
        ("Kd 0 0 0\nKe 0 0 1", BLUE, BLUE),
        ("Kd 0 0 0\nmap_Ke red and blue.png", RED, BLUE),
        ("map_Kd red and blue.png", RED, BLUE),
        ("Kd 0 0 0\nmap_Kd \"red and blue.png\"", RED, BLUE),
        ("Kd 1 0 0\nmap_Kd red and blue.png", RED, BLACK),
        ("map_Kd -blendu on -o 0.5 0 0 -mm 0 1 red and blue.png", BLUE, RED),
        ("map_Kd red and blue.png -s 0.4 1 1 -bm 2", RED, RED),
        ("map_Kd -clamp on -o 0.5 red and blue.png", BLUE, BLUE),
        ("map_d mask.png", BLACK, WHITE),
        ("map_Kd holed.png", BLACK, GREEN),
        ("map_Kd holed.png\nmap_d holed.png", BLACK, GREEN),
        ("Tr 1", WHITE, WHITE),
        ("d 1\nTr 0.9", WHITE, WHITE),
        ("Tr 0.2\nd 1", WHITE, WHITE),
    ];
    for (statements, left, right) in cases {
        let folder = square(statements);
        assert_eq!(folder.problems("m.obj"), [""; 0], "{statements}");
        let picture = folder.top_view("m.obj");
        picture.assert_color((-0.5, 0.0), left);
        picture.assert_color((0.5, 0.0), right);
    }
}

#[test]
fn d_and_tr_give_opacity() {
    for statements in ["d 0.25", "Tr 0.75"] {
        square(statements).top_view("m.obj").assert_light((0.0, 0.0), 0.25, 0.01);
    }
    let faint = square("map_Kd faint.png");
    faint.write("faint.png", png([255, 255, 255, 64])).top_view("m.obj").assert_light((0.0, 0.0), 0.25, 0.01);
    let unseen = square("d 0");
    unseen.assert_problem("m.obj", &["m.mtl:2: warning", "opaque"]);
    unseen.top_view("m.obj").assert_color((0.0, 0.0), WHITE);
}

#[test]
fn blenders_colours_are_linear_and_its_images_untinted() {
    let folder = square("");
    let by_blender = |statements: &str| {
        folder.write("m.mtl", format!("# Blender MTL File\nnewmtl m\n{statements}")).top_view("m.obj")
    };
    by_blender("Kd 0.5 0.5 0.5").assert_light((0.0, 0.0), 0.5, 0.02);
    by_blender("Kd 0.64 0.64 0.64\nmap_Kd mask.png").assert_light((0.5, 0.0), 1.0, 0.02);
}

/// The light in the middle of the square, under a sun that travels this way.
fn under_sun(folder: &Folder, direction: &str, intensity: f32) -> f32 {
    let lights = format!(
        "(light: Sun(direction: {direction}, intensity: {intensity}, shadows: false)), (light: Ambient(intensity: 0))"
    );
    Picture::of(&mut folder.scene(&format!(r#"({FROM_ABOVE} entities: [{lights}, (model: "m.obj")])"#))).light(0.0, 0.0)
}

#[test]
fn a_bump_image_is_a_normal_map_or_a_height_map_by_its_look() {
    // Both lean toward the top of the image, which is +Y: the heights fall that way.
    let ramp = |y: u32| (y * 8 + 128) as u8;
    let images = [png([128, 218, 218, 255]), png_of(256, 256, |_, y| [ramp(y), ramp(y), ramp(y), 255])];
    for (statement, image) in ["norm b.png", "map_Bump -bm 32 b.png"].into_iter().zip(images) {
        let folder = square(statement);
        folder.write("b.png", image);
        let [facing, away] = ["(0, -1, -1)", "(0, 1, -1)"].map(|direction| under_sun(&folder, direction, 0.8));
        assert!(facing > 0.72 && away < 0.15, "{statement}: {facing} and {away}");
    }
}

#[test]
fn roughness_and_metal_shape_the_highlight() {
    let highlight =
        |statements: &str| under_sun(square(statements).write("dark.png", png([77, 77, 77, 255])), "(0, 0, -1)", 0.02);
    // Straight on, GGX gives F / (4 r⁴).
    let expected = 0.02 / (4.0 * 0.3f32.powi(4));
    for statements in ["Pr 0.3\nPm 1", "Ns 245\nPm 1", "map_Pr dark.png\nmap_Pm mask.png -o 0.25"] {
        assert!((highlight(statements) / expected - 1.0).abs() < 0.06, "{statements}: {}", highlight(statements));
    }
    assert!((highlight("Pr 0.3") - 0.02 - 0.04 * expected).abs() < 0.003);
}

#[test]
fn an_obj_finds_its_materials_however_it_names_them() {
    let cases = [
        ("usemtl green\nmtllib my lib.mtl", ""),
        ("mtllib other.mtl my lib.mtl\nusemtl green", ""),
        ("mtllib .\\MY LIB.MTL\nusemtl  GREEN  # the leaves", ""),
        ("mtllib other.mtl\nusemtl Material #25", ""),
        ("usemtl own", ""),
        (
            "mtllib gone.mtl\nusemtl own",
            "m.obj:1: warning: cannot find the file `gone.mtl`; `m.mtl` is used in its place",
        ),
    ];
    let folder = Folder::new();
    folder.write("my lib.mtl", utf16("newmtl green\r\nKd 0 1 0")).write("m.mtl", "newmtl own\nKd 0 1 0");
    folder.write("other.mtl", "newmtl Material #25\nKd 0 1 0\nnewmtl Material #26\nKd 1 0 0");
    for (statements, warning) in cases {
        assert_eq!(folder.write("m.obj", format!("{statements}\n{SQUARE}")).problems("m.obj").concat(), warning);
        folder.top_view("m.obj").assert_color((0.0, 0.0), GREEN);
    }
    folder
        .write("m.obj", format!("mtllib m.mtl\nusemtl onw\n{SQUARE}"))
        .assert_problem("m.obj", &["m.obj:2: warning", "did you mean `own`?"]);
    folder.top_view("m.obj").assert_color((0.0, 0.0), WHITE);
}
