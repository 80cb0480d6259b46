//! Built-ins, meshes written in place, model and texture options, and drawing modes.

use std::f64::consts::PI;

use diorama::Scene;

use crate::common::*;

#[test]
fn built_ins_are_centred_fit_a_metre_and_have_the_right_area() {
    let shapes = [
        ("cube", 6.0, [1.0, 1.0, 1.0]),
        ("sphere", PI, [1.0, 1.0, 1.0]),
        ("plane", 1.0, [1.0, 1.0, 0.0]),
        ("cylinder", 1.5 * PI, [1.0, 1.0, 1.0]),
        ("cone", PI * 0.5 * (0.5 + 1.25f64.sqrt()), [1.0, 1.0, 1.0]),
        ("capsule", PI / 2.0, [0.5, 0.5, 1.0]),
        ("torus", 4.0 * PI * PI * 0.35 * 0.15, [1.0, 1.0, 0.3]),
    ];
    let folder = Folder::new();
    for (name, area, size) in shapes {
        let scene = folder.scene(&format!(r#"(entities: [(model: "{name}")])"#));
        let bounds = scene.bounds(scene.entities()[0]).unwrap();
        assert_near(bounds.size(), size, 1e-6);
        assert_near(bounds.center(), [0.0; 3], 1e-6);
        let measured = folder.json(&["inspect", "scene.ron"])["models"][0]["area"].as_f64().unwrap();
        assert!((measured / area - 1.0).abs() < 0.01, "{name}: {measured}");
    }
}

#[test]
fn model_options_apply_in_order() {
    let folder = Folder::new();
    folder.write("box.obj", "v 1 2 3\nv 2 4 7\nv 1 2 7\nf 1 2 3");
    let cases = [
        ("", [1.0, -7.0, 2.0], [2.0, -3.0, 4.0]),
        ("up: Z", [1.0, 2.0, 3.0], [2.0, 4.0, 7.0]),
        ("up: Z, front: PosY", [2.0, -2.0, 3.0], [4.0, -1.0, 7.0]),
        ("up: Z, front: NegY, scale: (2, 1, 1)", [-8.0, 1.0, 3.0], [-4.0, 2.0, 7.0]),
        ("up: Z, front: NegX, height: 2, origin: Base", [-0.25, -0.5, 0.0], [0.25, 0.5, 2.0]),
        ("origin: Center", [-0.5, -2.0, -1.0], [0.5, 2.0, 1.0]),
    ];
    for (options, min, max) in cases {
        let scene =
            folder.scene(&format!(r#"(models: {{"m": (path: "box.obj", {options})}}, entities: [(model: "m")])"#));
        let bounds = scene.bounds(scene.entities()[0]).unwrap();
        assert_near(bounds.min, min, 1e-6);
        assert_near(bounds.max, max, 1e-6);
    }
}

#[test]
fn texture_options_tile_wrap_and_filter() {
    let folder = Folder::new();
    folder.write("t.png", png_of(2, 1, |x, _| [RED, BLUE][x as usize]));
    let quarters = |options: &str| {
        let textures = format!(r#"textures: {{"t": (path: "t.png", filter: Nearest, tile: (2, 1), {options})}}"#);
        let plane = r#"(model: "plane", scale: 2, material: (unlit: true, texture: "t"))"#;
        let picture = Picture::of(&mut folder.scene(&format!("({FROM_ABOVE} {textures}, entities: [{plane}])")));
        [-0.55, -0.45, 0.45, 0.55].map(|x| picture.at(x, 0.0))
    };
    assert_eq!(quarters(""), [RED, BLUE, RED, BLUE]);
    assert_eq!(quarters("wrap: Clamp"), [RED, BLUE, BLUE, BLUE]);
    assert_eq!(quarters("wrap: Mirror"), [RED, BLUE, BLUE, RED]);
}

#[test]
fn a_mesh_in_place_may_be_concave_or_only_lines() {
    let picture = |rest: &str| {
        let vertices = "[(0.9, -0.9, 0), (0, 0.9, 0), (-0.9, -0.9, 0), (0, 0, 0)]";
        let models = format!(r#"models: {{"m": (vertices: {vertices}, {rest})}}"#);
        Picture::of(
            &mut Scene::from_ron(&format!(r#"({FROM_ABOVE} {models}, entities: [{EVEN_LIGHT} (model: "m")])"#))
                .unwrap(),
        )
    };
    let arrow = picture("faces: [[0, 1, 2, 3]]");
    arrow.assert_color((0.0, 0.4), WHITE);
    assert_eq!(arrow.at(0.0, -0.5), BLACK);

    let line = picture("edges: [(0, 2)]");
    assert!(line.light(0.0, -0.89) + line.light(0.0, -0.91) > 0.7);
    assert_eq!(line.at(0.0, 0.4), BLACK);
}

#[test]
fn a_wireframe_shows_polygon_edges_and_no_diagonals() {
    let near = |picture: &Picture, x: f32, y: f32| [-0.02, 0.0, 0.02].map(|step| picture.light(x + step, y));
    let wire = Picture::from_above(r#"(model: "cube", draw: Wireframe)"#);
    assert!(near(&wire, 0.5, 0.2).iter().sum::<f32>() > 0.7);
    assert_eq!([near(&wire, 0.2, 0.2), near(&wire, -0.2, 0.2)], [[0.0; 3]; 2]);

    let both = Picture::from_above(&format!(
        r#"{EVEN_LIGHT} (model: "plane", scale: 2, position: (z: -0.5)), (model: "plane", draw: Both)"#
    ));
    assert!(near(&both, 0.5, 0.2).iter().any(|&light| light < 0.6));
    assert!(near(&both, 0.2, 0.2).iter().all(|&light| light > 0.9));
}

#[test]
fn depth_holds_from_millimetres_to_kilometres() {
    // Each red square is a thousandth of its distance in front of a larger blue one.
    let pair = |(y, distance): (f32, f32)| {
        let square = |color, x: f32, size: f32| {
            let place = format!("position: ({x}, {}, 0), scale: {}", y * distance, size * distance);
            format!(
                r#"(model: "plane", orientation: (pitch: 90), material: (unlit: true, color: "{color}"), {place}),"#
            )
        };
        square("red", distance * 0.999, 0.2) + &square("blue", distance, 0.4)
    };
    let entities: String = [(0.6, 0.003), (0.0, 5.0), (-0.6, 20_000.0)].map(pair).concat();
    let text = format!("(camera: (position: (0, 0, 0), look_at: (5, 0, 0), fov: 90), entities: [{entities}])");
    let picture = Picture::of(&mut Scene::from_ron(&text).unwrap());
    assert_eq!([-0.6, 0.0, 0.6].map(|x| [picture.at(x, 0.0), picture.at(x, 0.15)]), [[RED, BLUE]; 3]);
}

#[test]
fn a_model_of_any_size_opens_framed_and_lit() {
    for scale in [1e-3, 1.0, 1e4] {
        let text = format!(
            r#"(background: "black", entities: [(model: "sphere", position: ({scale}, 0, 0), scale: {scale})])"#
        );
        let picture = Picture::of(&mut Scene::from_ron(&text).unwrap());
        assert!(picture.light(0.0, 0.0) > 0.4 && picture.light(0.0, 0.4) > 0.4, "at {scale}");
        assert_eq!([picture.at(0.97, 0.0), picture.at(0.0, -0.97)], [BLACK; 2]);
    }
}

#[test]
fn an_image_runs_on_across_a_curved_mesh() {
    let corner = |index: u32| {
        let [x, y] = [index % 11, index / 11].map(|step| step as f32 / 5.0 - 1.0);
        format!("({x}, {y}, {})", -0.4 * (x * x + y * y))
    };
    let faces = (0..110).filter(|a| a % 11 != 10).map(|a| format!("[{a}, {}, {}, {}]", a + 1, a + 12, a + 11));
    let (vertices, faces) = (Vec::from_iter((0..121).map(corner)).join(", "), Vec::from_iter(faces).join(", "));
    let folder = Folder::new();
    let picture = Picture::of(&mut folder.write("t.png", halves(RED, BLUE)).scene(&format!(
        r#"({FROM_ABOVE} models: {{"dome": (vertices: [{vertices}], faces: [{faces}])}},
            entities: [(model: "dome", material: (unlit: true, texture: "t.png"))])"#
    )));
    for y in [-0.9, -0.5, -0.1, 0.3, 0.7] {
        assert_eq!([-0.75, -0.25, 0.25, 0.75].map(|x| picture.at(x, y)), [RED, BLUE, RED, BLUE], "at {y}");
    }
}
