//! The commands' outputs and exit statuses.

use diorama::image::{self, AnimationDecoder};

use crate::common::*;

const SPINNING: &str = r#"(window: (size: (60, 40)), cameras: {"top": (position: (0, 0, 5))}, entities: [
    (name: "box", model: "cube", spin: (yaw: 90), position: (1, 2, 3), children: [
        (model: "sphere", position: (1, 0, 0)),
    ]),
    (light: Sun),
])"#;

#[test]
fn exit_statuses() {
    let folder = Folder::new();
    folder.write("good.ron", SPINNING).write("bad.ron", "(entities: [(model: 1)])");
    folder.write("warned.obj", format!("mtllib gone.mtl\n{SQUARE}"));
    let cases: [(&[&str], i32); 11] = [
        (&["check", "good.ron"], 0),
        (&["check", "good.ron", "bad.ron"], 1),
        (&["check", "warned.obj"], 0),
        (&["check", "warned.obj", "--strict"], 1),
        (&["inspect", "absent.ron"], 1),
        (&["render", "good.ron", "-o", "a.png", "--camera", "tpo"], 1),
        (&["render", "good.ron", "-o", "no/such/a.png"], 1),
        (&["render", "good.ron"], 2),
        (&["render", "good.ron", "-o", "a.txt"], 2),
        (&["render", "good.ron", "-o", "a.png", "--size", "0x5"], 2),
        (&["inspect", "good.ron", "--time", "nan"], 2),
    ];
    for (arguments, status) in cases {
        assert_eq!(folder.run(arguments).status.code(), Some(status), "{arguments:?}");
    }
    assert!(!folder.path("a.png").exists());
}

#[test]
fn render_leaves_the_output_alone_if_the_scene_has_errors() {
    let folder = Folder::new();
    folder.write("out.png", "earlier").write("scene.ron", r#"(entities: [(model: "gone.obj")])"#);
    assert_eq!(folder.run(&["render", "scene.ron", "-o", "out.png"]).status.code(), Some(1));
    assert_eq!(std::fs::read(folder.path("out.png")).unwrap(), b"earlier");
}

#[test]
fn without_a_display_or_an_adapter_it_says_what_to_do() {
    let folder = Folder::new();
    let output = folder.write("scene.ron", SPINNING).run(&["scene.ron"]);
    assert!(output.status.code() == Some(1) && stderr(&output).contains("diorama render"), "{}", stderr(&output));

    let without_adapter = |arguments: &[&str]| folder.command(arguments).env("WGPU_BACKEND", "noop").output().unwrap();
    let output = without_adapter(&["render", "scene.ron", "-o", "a.png"]);
    assert!(output.status.code() == Some(1) && stderr(&output).contains("mesa-vulkan-drivers"), "{}", stderr(&output));
    assert!(without_adapter(&["check", "scene.ron"]).status.success());
    assert!(without_adapter(&["inspect", "scene.ron"]).status.success());
}

#[test]
fn inspect_gives_places_in_the_file_and_in_the_world() {
    let folder = Folder::new();
    let report = folder.write("scene.ron", SPINNING).json(&["inspect", "scene.ron", "--time", "1"]);
    let child = &report["entities"][1];
    assert_eq!(
        (&child["path"], &child["file"], &child["line"]),
        (&"box/sphere".into(), &"scene.ron".into(), &3.into())
    );
    let near = |key: &serde_json::Value, expected: &[f32]| {
        assert!(numbers(key).iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{key} is not {expected:?}");
    };
    near(&child["position"], &[1.0, 3.0, 3.0]);
    near(&child["matrix"], &[0., 1., 0., 0., -1., 0., 0., 0., 0., 0., 1., 0., 1., 3., 3., 1.]);
    near(&child["bounds"]["min"], &[0.5, 2.5, 2.5]);
    assert!(report["entities"][2]["bounds"].is_null());
    let cube = &report["models"][0];
    assert_eq!([&cube["triangles"], &cube["parts"], &cube["users"]], [12, 1, 1]);
    assert_eq!(cube["area"], 6.0);

    let tree = String::from_utf8(folder.run(&["inspect", "scene.ron"]).stdout).unwrap();
    assert!(tree.contains("\n    sphere  at (2, 2, 3), model sphere, 1 × 1 × 1 m, line 3\n"), "{tree}");
}

#[test]
fn render_makes_stills_sequences_and_gifs() {
    let folder = Folder::new();
    let render = |arguments: &[&str]| {
        let output = folder.write("scene.ron", SPINNING).run(&[&["render", "scene.ron", "-o"], arguments].concat());
        assert!(output.status.success() && output.stderr.is_empty(), "{}", stderr(&output));
    };
    let open = |name: &str| image::open(folder.path(name)).unwrap().into_rgba8();
    render(&["run.png", "--frames", "3", "--fps", "4"]);
    render(&["late.png", "--time", "0.5"]);
    render(&["top.png", "--time", "0.5", "--camera", "top"]);
    assert_eq!(open("late.png").dimensions(), (60, 40));
    assert!(open("run-0002.png") == open("late.png"));
    assert!(open("run-0000.png") != open("late.png") && open("top.png") != open("late.png"));

    render(&["turn.gif", "--turntable", "--frames", "4", "--fps", "10", "--size", "30x20"]);
    let gif =
        image::codecs::gif::GifDecoder::new(std::io::Cursor::new(std::fs::read(folder.path("turn.gif")).unwrap()));
    let frames = gif.unwrap().into_frames().collect_frames().unwrap();
    assert_eq!((frames.len(), frames[0].delay().numer_denom_ms(), frames[0].buffer().width()), (4, (100, 1), 30));
    assert!(frames[0].buffer() != frames[1].buffer());
}

#[test]
fn a_transparent_picture_has_straight_alpha() {
    let folder = Folder::new();
    let veil = r#"(model: "plane", material: (unlit: true, color: (1, 0.5, 0), opacity: 0.5))"#;
    folder.write("scene.ron", format!("({FROM_ABOVE} entities: [{veil}])"));
    assert!(folder.run(&["render", "scene.ron", "-o", "a.png", "--transparent", "--size", "40x40"]).status.success());
    let picture = Picture(image::open(folder.path("a.png")).unwrap().into_rgba8());
    assert_eq!(picture.at(0.9, 0.9)[3], 0);
    picture.assert_color((0.0, 0.0), [255, 128, 0, 128]);
}

#[test]
fn bench_draws_what_is_in_view_in_few_draws() {
    let folder = Folder::new();
    let cubes: String = (0..900)
        .map(|i| format!("(model: \"cube\", position: ({}, {}, 0)),", i % 30 * 3 - 44, i / 30 * 3 - 44))
        .collect();
    let settings =
        r#"window: (size: (64, 48)), background: "black", camera: (position: (0, 0, 2), look_at: (9, 0, 2))"#;
    folder.write("scene.ron", format!("({settings}, entities: [(light: Sun(shadows: false)), {cubes}])"));
    let report = folder.json(&["bench", "scene.ron", "--frames", "4"]);
    let number = |key: &str| report[key].as_f64().unwrap();
    assert!(number("median_ms") > 0.0 && number("p95_ms") >= number("median_ms") && report["adapter"].is_string());
    // A sixth of the circle is in view. An adapter that draws depth first draws it twice.
    assert!((12.0 * 100.0..12.0 * 400.0).contains(&number("triangles")), "{report}");
    assert!(number("draws") < number("triangles") / 12.0 / 2.0, "{report}");
}
