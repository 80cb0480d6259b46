//! No command destroys a file that it was not asked to, and a user's text stays text.

use std::fs;

use crate::common::*;

#[test]
fn render_never_writes_over_a_texture() {
    let folder = Folder::new();
    folder.write("t.png", png(RED)).write("f-0002.png", png(GREEN));
    folder.write("s.ron", r#"(entities: [(model: "cube", texture: "t.png"), (model: "cone", texture: "f-0002.png")])"#);
    for arguments in [&["-o", "./t.png"][..], &["-o", "f.png", "--frames", "3"]] {
        let output = folder.run(&[&["render", "s.ron", "--size", "16x16"], arguments].concat());
        assert!(!output.status.success() && stderr(&output).contains("would be lost"), "{}", stderr(&output));
    }
    assert_eq!(["t.png", "f-0002.png"].map(|name| fs::read(folder.path(name)).unwrap()), [png(RED), png(GREEN)]);
    assert!(!folder.path("f-0000.png").exists());
}

#[test]
fn fmt_leaves_json_as_it_is() {
    let folder = Folder::new();
    for text in ["{\"asset\":\n{\"version\":\"2.0\"}}", "[1,\n2]", " \"é\" ", "Config(a:\n1)"] {
        let output = folder.write("a.txt", text).run(&["fmt", "a.txt"]);
        assert!(!output.status.success() && stderr(&output).contains("not a scene"), "{}", stderr(&output));
        assert_eq!(fs::read_to_string(folder.path("a.txt")).unwrap(), text);
    }
}

#[test]
fn no_control_character_reaches_the_terminal_or_json() {
    let (folder, controls) = (Folder::new(), "\u{9b}\u{202e}\u{2066}\u{200f}\u{61c}\u{2028}\u{7f}");
    folder.write("good.ron", format!(r#"(entities: [(name: "a{controls}", model: "cube")])"#));
    folder.write("bad.ron", format!(r#"(entities: [(model: "a{controls}")]) // {controls}"#));
    for arguments in [
        &["inspect", "good.ron"][..],
        &["inspect", "good.ron", "--json"],
        &["check", "bad.ron"],
        &["check", "bad.ron", "--json"],
    ] {
        let output = folder.run(arguments);
        let said = String::from_utf8_lossy(&output.stdout).into_owned() + &stderr(&output);
        assert!(said.contains("202e") && !said.contains(|c| controls.contains(c)), "{said:?}");
    }
    let listed: serde_json::Value =
        serde_json::from_slice(&folder.run(&["inspect", "good.ron", "--json"]).stdout).unwrap();
    assert_eq!(listed["entities"][0]["path"], format!("a{controls}"));
}
