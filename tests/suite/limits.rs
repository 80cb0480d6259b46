//! Small files that ask for more than can be done are refused before the work starts.

use crate::common::*;

#[test]
fn too_much_is_refused_at_its_place() {
    let cases = [
        (
            r#"vars: {"k": 0}, models: {"h": (size: 20, z: "noise(x + k, y)")},"#,
            r#"(model: "h", with: {"k": "i"}, repeat: Line(count: 5000))"#,
            "5000 terrains have 81920000 cells",
        ),
        ("", r#"(model: "cube", body: (), repeat: Line(count: 3000, step: 0))"#, "starts inside 2999 others"),
        ("", r#"(model: "cone", repeat: Scatter(count: 30000, area: 200, spacing: 1))"#, "of the 30000 copies fit"),
    ];
    for (head, entities, message) in cases {
        let folder = Folder::new();
        folder
            .write("s.ron", format!("({head} entities: [{entities}])"))
            .assert_problem("s.ron", &["s.ron:1: error", message]);
    }
}

#[test]
fn bodies_may_start_packed_side_by_side() {
    let scene = scene_of("", r#"(model: "cube", body: (), repeat: Grid(count: (20, 20, 20)))"#);
    assert_eq!(scene.entities().len(), 8000);
}

#[cfg(target_os = "linux")]
#[test]
fn a_scene_that_does_not_fit_in_memory_is_an_error_and_no_abort() {
    let folder = Folder::new();
    folder.write("s.ron", r#"(entities: [(model: "cube", repeat: Grid(count: 1000))])"#);
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -v 900000 && exec "$@""#, "sh", env!("CARGO_BIN_EXE_diorama"), "inspect"]);
    // Each thread reserves room of its own.
    let output = limited.arg(folder.path("s.ron")).env("RAYON_NUM_THREADS", "1").output().unwrap();
    assert!(output.status.code() == Some(1) && stderr(&output).contains("GiB of memory"), "{}", stderr(&output));
}
