//! `fmt` and `new`.

use std::fs;

use proptest::prelude::*;
use proptest::sample::select;

use crate::common::*;
use crate::damage::seeded;

/// A scene with a space wherever anything may stand between two tokens.
pub const TOKENS: &str = r##"Scene ( vars : { "a" : 1.50 , "b" : "a*2" } , models : { "m" : ( vertices : [ ( 0 , 0 , 0 ) , ( 1 , 0 , 0 ) , ( 0 , 1e0 , "b" ) ] , faces : [ [ 0 , 1 , 2 ] ] ) } , entities : [ ( name : "x" , model : r#"m"# , light : Sun ( ) , children : [ ( model : "cube" , scale : Some ( 2 ) ) , ( model : "cone" , ) ] ) , ( repeat : Tiles ( rows : [ "#" , "#" ] , key : { "#" : ( model : "m" ) } ) ) ] )"##;

fn formatted(folder: &Folder, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let output = folder.write("scene.ron", bytes).run(&["fmt", "scene.ron"]);
    assert!(output.status.success(), "{}", stderr(&output));
    fs::read(folder.path("scene.ron")).unwrap()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn fmt_keeps_every_token_and_comment_and_is_idempotent(
        gaps in prop::collection::vec(prop_oneof![
            12 => select(&["", " "][..]),
            3 => select(&["\n", "\n\n\n", "\t", "\r\n"][..]),
            1 => select(&["/*N*/", " //N ) \"\n", "\n/*N\n /*,*/ */", "\n\n//N\n//N\n"][..]),
        ], 200),
    ) {
        let numbered = gaps.iter().enumerate().map(|(index, gap)| gap.replace('N', &format!("<{index}>")));
        let text: String = numbered.zip(TOKENS.split(' ').chain([""])).map(|(gap, token)| gap + token).collect();
        let folder = Folder::new();
        let tidy = String::from_utf8(formatted(&folder, &text)).unwrap();
        let comments = |text: &str| text.split('<').skip(1).map(|rest| rest.split('>').next().unwrap().to_owned()).collect::<Vec<_>>();
        prop_assert_eq!(comments(&tidy), comments(&text));
        let value = |text: &str| ron::from_str::<ron::Value>(&text.replace("Some", "")).ok();
        let facts = |text: &str| diorama::Scene::from_ron(text).map(|scene| scene.entities().iter().map(|&id| scene.entity(id)).collect::<Vec<_>>()).ok();
        prop_assert!(facts(&text).is_some() && facts(&tidy) == facts(&text) && value(&tidy) == value(&text), "{}", tidy);
        prop_assert_eq!(String::from_utf8(formatted(&folder, &tidy)).unwrap(), tidy);
    }
}

#[test]
fn fmt_lays_a_scene_out_as_a_person_would() {
    let messy = "// Top\nScene(vars:{\"a\":1},\n\n\nentities:[(\nmodel:\"cube\" ,\n position:( 1,2 ,3,),\n), // One\n\n/* Two */\n(name:\"g\",children:[(),()])])";
    let tidy = "// Top\nScene(\n    vars: { \"a\": 1 },\n\n    entities: [\n        (model: \"cube\", position: (1, 2, 3)), // One\n\n        /* Two */\n        \
        (name: \"g\", children: [\n            (),\n            (),\n        ]),\n    ],\n)\n";
    let folder = Folder::new();
    assert_eq!(String::from_utf8(formatted(&folder, messy)).unwrap(), tidy);
    let windows = |text: &str| text.replace('\n', "\r\n");
    assert_eq!(formatted(&folder, utf16(&windows(messy))), utf16(&windows(tidy)));
    assert_eq!(formatted(&folder, format!("\u{feff}{messy}")), format!("\u{feff}{tidy}").as_bytes());
}

#[test]
fn fmt_leaves_alone_what_it_only_checks_or_cannot_keep() {
    let folder = Folder::new();
    let cases: [(&[u8], &[&str]); 3] = [(b"( )", &["--check"]), (b"(a: 1 b: 2)", &[]), (b"( ) // caf\xe9", &[])];
    for (bytes, options) in cases {
        let output = folder.write("scene.ron", bytes).run(&[&["fmt", "scene.ron"], options].concat());
        assert_eq!((output.status.code(), &fs::read(folder.path("scene.ron")).unwrap()[..]), (Some(1), bytes));
    }
}

#[test]
fn the_examples_are_tidy_and_short() {
    let mut scenes: Vec<_> = fs::read_dir(example("")).unwrap().map(|entry| entry.unwrap().path()).collect();
    scenes.push(example("../assets/starter/scene.ron"));
    let output = Folder::new().command(&["fmt", "--check"]).args(scenes).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let lines = |name| fs::read_to_string(example(name)).unwrap().lines().count();
    assert!(lines("checkers.ron") < 25 && lines("forest.ron") < 20);
}

#[test]
fn new_writes_a_sound_scene_and_never_overwrites() {
    let folder = Folder::new();
    assert!(
        folder.run(&["new", "a/b"]).status.success()
            && folder.run(&["check", "--strict", "--layout", "a/b/scene.ron"]).status.success()
    );
    let output = folder.write("c/assets/crate.png", "mine").run(&["new", "c"]);
    assert!(output.status.code() == Some(1) && !folder.path("c/scene.ron").exists());
    assert_eq!(fs::read_to_string(folder.path("c/assets/crate.png")).unwrap(), "mine");
}
