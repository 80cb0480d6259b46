//! Requests against real files, whose bytes are then compared.

use std::fs;
use std::path::PathBuf;

use glam::{Quat, Vec3};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{EditCommand, EditResult, Editor, WriteBack};
use crate::bounds::Bounds;
use crate::runner::Scene;
use crate::scene::TransformDelta::{self, *};
use crate::world::CameraPose;

/// A scene file in a folder of its own.
pub struct EditorFixture {
    pub folder: tempfile::TempDir,
    pub write_back: WriteBack,
}

impl EditorFixture {
    pub fn new(text: impl AsRef<[u8]>) -> (Self, Scene) {
        let fixture = Self { folder: tempfile::tempdir().unwrap(), write_back: WriteBack::default() };
        fs::write(fixture.path(), text).unwrap();
        let scene = Scene::load(fixture.path()).unwrap();
        (fixture, scene)
    }

    fn path(&self) -> PathBuf {
        self.folder.path().join("scene.ron")
    }

    pub fn text(&self) -> String {
        fs::read_to_string(self.path()).unwrap()
    }

    fn type_over(&self, old: &str, new: &str) {
        assert!(self.text().contains(old));
        fs::write(self.path(), self.text().replacen(old, new, 1)).unwrap();
    }

    fn act(&mut self, scene: &mut Scene, request: EditCommand) -> EditResult {
        let outcome = self.write_back.act(&mut scene.loader.lock(), &request);
        scene.receive();
        outcome
    }

    fn adjust(&mut self, scene: &mut Scene, path: &str, delta: TransformDelta) -> EditResult {
        self.act(scene, EditCommand::Adjust(vec![(scene.find(path).unwrap(), delta)]))
    }

    /// As an arrow key does.
    fn nudge(&mut self, scene: &mut Scene, path: &str, way: Vec3) -> EditResult {
        let mut editor = Editor::default();
        editor.select(scene, vec![scene.find(path).unwrap()]);
        editor.nudge(scene, way);
        self.act(scene, editor.requests.remove(0))
    }
}

const HEAD: &str = r#"(vars: {"a": 2}, prefabs: {"p": (model: "cube", position: (1, "a", 3), children: [(name: "part", model: "cone")])}, entities: ["#;

/// The text of an entity named `e` after an adjustment.
fn adjusted(fields: &str, delta: TransformDelta) -> Result<String, String> {
    let start = format!("{HEAD}(name: \"e\", ");
    let (mut fixture, mut scene) = EditorFixture::new(format!("{start}{fields})])"));
    fixture
        .adjust(&mut scene, "e", delta)
        .map(|_| fixture.text().strip_prefix(&start).unwrap().strip_suffix(")])").unwrap().to_owned())
}

#[test]
fn only_the_numbers_that_change_are_written_and_they_are_short() {
    let (by, double) = (Shift(Vec3::new(0.1, 0.0, -0.2)), Scale(Vec3::splat(2.0)));
    let cases = [
        ("position: (0.2, 1.50, 0.2)", by, "position: (0.3, 1.50, 0)"),
        ("position: [1.9,/* y */ 1e0, 5.0]", by, "position: [2.0,/* y */ 1e0, 4.8]"),
        ("position: Some((y: 1))", by, "position: Some((x: 0.1, y: 1, z: -0.2))"),
        ("position: (0.20000000298023224, 0, 0)", by, "position: (0.3, 0, -0.2)"),
        ("position: (5400000.25, 0, 0)", by, "position: (5400000.35, 0, -0.2)"),
        ("model: \"cube\", scale: 2", by, "model: \"cube\", position: (0.1, 0, -0.2), scale: 2"),
        ("prefab: \"p\"", by, "prefab: \"p\", position: (1.1, \"a\", 2.8)"),
        ("scale: 2", Yaw(15.0), "orientation: (yaw: 15), scale: 2"),
        ("orientation: (5, 0, 20)", Yaw(-15.0), "orientation: (5, 0, 5)"),
        ("orientation: (yaw: 90)", Tilt(Quat::from_rotation_x(0.5f32.asin())), "orientation: (roll: 30, yaw: 90)"),
        ("orientation: (axis: (0, 0, 2), angle: 10)", Yaw(5.0), "orientation: (0, 0, 15)"),
        ("scale: 0.35", double, "scale: 0.7"),
        ("scale: 1.23456", Scale(Vec3::new(1.1, 1.0, 1.0)), "scale: (1.358, 1.23456, 1.23456)"),
        ("scale: (z: 3)", double, "scale: (x: 2, y: 2, z: 6)"),
    ];
    for (before, delta, after) in cases {
        assert_eq!(adjusted(before, delta).as_deref(), Ok(after));
    }
}

#[test]
fn an_expression_keeps_all_but_its_constant() {
    let sums = [
        ("a", "a + 0.1"),
        ("a*2", "a*2+0.1"),
        ("a - 0.1", "a"),
        ("a - 0.04", "a + 0.06"),
        ("1 + a", "1.1 + a"),
        ("a * -1", "a * -1 + 0.1"),
        ("a * 1e-1", "a * 1e-1 + 0.1"),
        ("(a + 1)", "(a + 1) + 0.1"),
        ("a > 1 + 1", "(a > 1 + 1) + 0.1"),
        ("2", "2.1"),
    ];
    for (before, after) in sums {
        assert_eq!(
            adjusted(&format!("position: (x: \"{before}\")"), Shift(Vec3::X * 0.1)),
            Ok(format!("position: (x: \"{after}\")"))
        );
    }
    for (before, after) in [("a", "a * 2"), ("a * 1.5", "a * 3"), ("3 * a ^ 2", "6 * a ^ 2"), ("a + 1", "(a + 1) * 2")]
    {
        assert_eq!(
            adjusted(&format!("scale: \"{before}\""), Scale(Vec3::splat(2.0))),
            Ok(format!("scale: \"{after}\""))
        );
    }
    assert!(
        adjusted("orientation: (yaw: \"a\")", Tilt(Quat::from_rotation_x(1.0))).unwrap_err().contains("only its yaw")
    );
}

#[test]
fn a_nudge_keeps_the_intent_of_the_text() {
    let entities = r#"(name: "table", model: "cube", scale: 2, orientation: (yaw: 90), children: [(name: "leg", model: "cube")]),
        (name: "lamp", model: "cone", on: "table"), (name: "use", prefab: "p"), (name: "row", model: "cube", repeat: Line(count: 3))])"#;
    let cases = [
        ("leg", r#""leg", model: "cube""#, "(0, -0.05, 0)"),
        ("lamp", r#"model: "cone""#, "(0, -0.1, 0)"),
        ("use/part", r#"prefab: "p""#, r#"(1.1, "a", 3)"#),
        ("row[2]", r#""row", model: "cube""#, "(0.1, 0, 0)"),
    ];
    for (path, anchor, position) in cases {
        let (mut fixture, mut scene) = EditorFixture::new(format!("{HEAD}{entities}"));
        let id = scene.find(path).unwrap();
        let before = scene.matrix(id).unwrap().translation;
        fixture.nudge(&mut scene, path, Vec3::X * 0.1).unwrap();
        assert_eq!(
            fixture.text(),
            format!("{HEAD}{}", entities.replace(anchor, &format!("{anchor}, position: {position}")))
        );
        assert!((scene.matrix(id).unwrap().translation - before).abs_diff_eq(glam::Vec3A::X * 0.1, 1e-5));
    }
}

#[test]
fn new_fields_and_entities_follow_their_neighbours_and_comments_stay() {
    let text = "(entities:[\r\n\t(\r\n\t\tname:\"a7\",\r\n\t\tmodel:\"cube\" // Last\r\n\t), // First\r\n])";
    let (mut fixture, mut scene) = EditorFixture::new(text);
    let id = scene.entities()[0];
    let (_, made) = fixture.act(&mut scene, EditCommand::Duplicate(vec![(id, Vec3::X)])).unwrap();
    let copy = "\t(\r\n\t\tname:\"a2\",\r\n\t\tmodel:\"cube\", // Last\r\n\t\tposition:(1,0,0)\r\n\t),\r\n";
    assert_eq!((fixture.text(), made), (text.replace("])", &format!("{copy}])")), vec![scene.find("a2").unwrap()]));
    fixture.act(&mut scene, EditCommand::Delete(vec![id])).unwrap();
    assert_eq!(fixture.text(), format!("(entities:[\r\n\t// First\r\n{copy}])"));
}

#[test]
fn the_view_is_saved_as_the_camera() {
    let (mut fixture, mut scene) = EditorFixture::new("(\n  entities: [],\n)");
    let camera =
        |position: Vec3| crate::Camera { position: Some(position), look_at: Some(Vec3::Z), ..Default::default() };
    for (position, written) in [(Vec3::new(3.0, 4.004, 1.0), "(3, 4, 1)"), (Vec3::new(3.0, -4.0, 2.5), "(3, -4, 2.5)")]
    {
        let view = scene.world.view(&camera(position), [1, 1]);
        fixture.act(&mut scene, EditCommand::SaveView(None, view, glam::DVec3::ZERO)).unwrap();
        assert_eq!(
            fixture.text(),
            format!("(\n  camera: (position: {written}, look_at: (0, 0, 1)),\n  entities: [],\n)")
        );
    }
}

const TWO: &str = "(entities: [\n    (name: \"a\", model: \"cube\", position: (1, 2, 3)),\n    (name: \"b\", model: \"cube\", on: \"a\"),\n])\n";

#[test]
fn an_edit_goes_into_the_text_as_it_is_by_then_or_is_declined() {
    let (mut fixture, mut scene) = EditorFixture::new(TWO);
    let (a, up) = (scene.find("a").unwrap(), Shift(Vec3::Z));
    fixture.type_over("(1, 2, 3)", "/* Typed */ (7, 2, 4)");
    fixture.act(&mut scene, EditCommand::Adjust(vec![(a, up)])).unwrap();
    let text = TWO.replace("(1, 2, 3)", "/* Typed */ (7, 2, 5)");
    assert_eq!(fixture.text(), text);

    assert!(fixture.act(&mut scene, EditCommand::Delete(vec![a])).unwrap_err().contains("no entity named `a`"));
    assert!(fixture.adjust(&mut scene, "b", Shift(Vec3::X * 9.0)).unwrap_err().contains("no surface"));
    fixture.type_over("])", "]");
    assert!(fixture.adjust(&mut scene, "a", up).unwrap_err().contains("the file has errors"));
    assert_eq!((fixture.text(), scene.position(a)), (text.replace("])", "]"), Some(Vec3::new(7.0, 2.0, 5.0))));
    fs::write(fixture.path(), "(entities: [])").unwrap();
    assert!(fixture.act(&mut scene, EditCommand::Adjust(vec![(a, up)])).unwrap_err().contains("no longer in the file"));
}

#[test]
fn undo_and_redo_keep_what_was_typed_in_between() {
    let (mut fixture, mut scene) = EditorFixture::new(TWO);
    let line = "    (model: \"cube\", position: (2, 2, 3)),\n";
    fixture.adjust(&mut scene, "a", Shift(Vec3::X)).unwrap();
    fixture.type_over("[\n", &format!("[\n{line}"));
    fixture.adjust(&mut scene, "a", Shift(Vec3::Y)).unwrap();
    fixture.type_over("\"cube\", position: (2, 3, 3)", "\"cylinder\", position: (2, 3, 30)");
    let with = |position: &str| {
        TWO.replace("\"cube\", position: (1, 2, 3)", &format!("\"cylinder\", position: {position}"))
            .replace("[\n", &format!("[\n{line}"))
    };
    for (request, position) in
        [(EditCommand::Undo, "(2, 2, 30)"), (EditCommand::Undo, "(1, 2, 30)"), (EditCommand::Redo, "(2, 2, 30)")]
    {
        fixture.act(&mut scene, request).unwrap();
        assert_eq!(fixture.text(), with(position));
    }
    fixture.type_over("(2, 2, 30)", "(12, 2, 30)");
    assert!(
        fixture.act(&mut scene, EditCommand::Undo).unwrap_err().contains("typed over")
            && fixture.text() == with("(12, 2, 30)")
    );
}

#[cfg(unix)]
#[test]
fn permissions_links_and_encodings_stay_and_what_cannot_be_kept_is_left_alone() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let utf16 = |text: &str| Vec::from_iter(format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes));
    let (mut fixture, mut scene) = EditorFixture::new(utf16(TWO));
    let [real, twin] = ["real.ron", "twin.ron"].map(|name| fixture.folder.path().join(name));
    fs::rename(fixture.path(), &real).and_then(|()| symlink(&real, fixture.path())).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    fixture.adjust(&mut scene, "a", Shift(Vec3::X)).unwrap();
    fs::hard_link(&real, &twin).unwrap();
    fixture.adjust(&mut scene, "a", Shift(Vec3::X)).unwrap();
    assert_eq!(fs::read(&twin).unwrap(), utf16(&TWO.replace("(1,", "(3,")));
    assert!(fixture.path().is_symlink() && real.metadata().unwrap().permissions().mode() & 0o777 == 0o640);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o440)).unwrap();
    assert!(fixture.adjust(&mut scene, "a", Shift(Vec3::X)).unwrap_err().contains("read-only"));
    assert_eq!(fs::read_dir(fixture.folder.path()).unwrap().count(), 3);
    let (mut fixture, mut scene) = EditorFixture::new([TWO.as_bytes(), b"// caf\xe9"].concat());
    assert!(fixture.adjust(&mut scene, "a", Shift(Vec3::X)).unwrap_err().contains("not UTF-8"));
    let mut zip = zip::ZipWriter::new(fs::File::create(fixture.folder.path().join("s.zip")).unwrap());
    zip.start_file("s.ron", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, TWO.as_bytes()).and_then(|()| Ok(zip.finish().map(drop)?)).unwrap();
    let mut zipped = Scene::load(fixture.folder.path().join("s.zip")).unwrap();
    assert!(fixture.adjust(&mut zipped, "a", Shift(Vec3::X)).unwrap_err().contains("inside an archive"));
}

/// Spaces stand wherever anything may.
const TOKENS: &str = r#"( entities : [ ( name : "a" , model : "cube" , position : ( 1 , 2.0 , -3 ) , ) , ( model : "cone" ) , ( name : "é" , position : ( y : "1+t" ) , scale : 2 , children : [ ( model : "torus" , orientation : ( pitch : 10 , ) , scale : ( z : 2 ) ) ] ) , ( light : Sun , position : [ 0 , 1_0 , .5 ] , orientation : ( 0 , 0 , 5 ) ) ] )"#;

fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 150,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn edits_change_only_what_they_mean_to_and_undo_restores_every_byte(
        gaps in prop::collection::vec(select(&["", "", "", " ", " ", " ", " ", "\n", "\n\t", " /*,<)*/ ", " // <(\"\n  "][..]), 120),
        line_end in select(&["\n", "\r\n", "\r"][..]),
        steps in prop::collection::vec((any::<Index>(), 0..5u8, prop::array::uniform3(-3..4i8)), 1..8),
    ) {
        let text: String = gaps.iter().zip(TOKENS.split(' ')).map(|(gap, token)| gap.replace('\n', line_end) + token).collect();
        let (mut fixture, mut scene) = EditorFixture::new(format!("\u{feff}{text}"));
        let mut versions = vec![fixture.text()];
        for (which, kind, numbers) in steps {
            let facts = |scene: &Scene| Vec::from_iter(scene.entities().iter().map(|&id| (id, scene.entity(id).unwrap())));
            let (mut expected, by) = (facts(&scene), Vec3::from(numbers.map(f32::from)) / 10.0);
            let Some(&(id, _)) = expected.get(which.index(expected.len().max(1))) else { break };
            let within = scene.world.with_descendants(vec![id]);
            let delta = [Shift(by), Yaw(by.x * 100.0), Scale(by + 1.0)].get(usize::from(kind)).copied();
            let request = delta.map_or(if kind == 3 { EditCommand::Duplicate(vec![(id, by)]) } else { EditCommand::Delete(vec![id]) }, |own| EditCommand::Adjust(vec![(id, own)]));
            let (_, made) = fixture.act(&mut scene, request).map_err(TestCaseError::fail)?;
            let made = scene.world.with_descendants(made);
            prop_assert_eq!(made.len(), if kind == 3 { within.len() } else { 0 });
            expected.retain(|(own, _)| kind != 4 || !within.contains(own));
            let mut actual = facts(&scene);
            actual.retain(|(own, _)| !made.contains(own));
            prop_assert_eq!(actual.len(), expected.len());
            for ((own, before), (_, after)) in expected.into_iter().zip(actual) {
                let ((components, mut props), (new_components, new_props)) = (before.split(), after.split());
if let Some(delta) = delta.filter(|_| own == id) { delta.apply(&mut props); }
                let is_same = props.matrix(None, 0.0).abs_diff_eq(new_props.matrix(None, 0.0), if own == id { 2e-3 } else { 0.0 });
                prop_assert!(is_same && components == new_components, "{}", fixture.text());
            }
            let (before, after) = (versions.last().unwrap(), fixture.text());
            prop_assert!(kind > 2 || after.matches('<').count() == before.matches('<').count());
            prop_assert!(!after.replace(line_end, "").contains(['\r', '\n']) && after.starts_with('\u{feff}'), "{:?}", after);
            versions.extend((after != *before).then_some(after));
        }
        for version in versions.iter().rev().skip(1) {
            fixture.act(&mut scene, EditCommand::Undo).map_err(TestCaseError::fail)?;
            prop_assert_eq!(&fixture.text(), version);
        }
        versions.iter().skip(1).try_for_each(|_| fixture.act(&mut scene, EditCommand::Redo).map(drop)).map_err(TestCaseError::fail)?;
        prop_assert_eq!(&fixture.text(), versions.last().unwrap());
    }
}

/// The text after a command on some entities, or why it was declined.
fn after(entities: &str, paths: &[&str], command: impl FnOnce(&mut Editor, &Scene)) -> Result<String, String> {
    let (mut fixture, mut scene) = EditorFixture::new(format!("(entities: [{entities}])"));
    let mut editor = Editor::default();
    editor.select(&scene, paths.iter().map(|path| scene.find(path).unwrap()).collect());
    command(&mut editor, &scene);
    fixture.act(&mut scene, editor.requests.remove(0))?;
    Ok(fixture.text().strip_prefix("(entities: [").unwrap().strip_suffix("])").unwrap().to_owned())
}

#[test]
fn what_rests_on_or_hangs_from_a_selected_entity_goes_with_it() {
    let (table, moved) = (r#"(name: "t", model: "cube")"#, r#"(name: "t2", model: "cube", position: (1, 0, 0))"#);
    for tie in ["on", "parent"] {
        let cup = format!(r#"(name: "cup", model: "cone", scale: 0.5, {tie}: "t")"#);
        let (both, copy) = (format!("{table}, {cup}"), cup.replace("cup", "cup2").replace("\"t\"", "\"t2\""));
        let nudged = after(&both, &["t", "cup"], |editor, scene| editor.nudge(scene, Vec3::X));
        assert_eq!(nudged, Ok(format!("{}, {cup}", moved.replace("t2", "t"))));
        assert_eq!(after(&both, &["t", "cup"], Editor::duplicate), Ok(format!("{table}, {moved}, {cup}, {copy}")));
        assert_eq!(after(&both, &["t", "cup"], |editor, _| editor.delete()).as_deref().map(str::trim), Ok(""));
    }
}

#[test]
fn an_edit_never_turns_a_numbered_reference_to_another_entity() {
    let cubes = r#"(model: "cube"), (model: "cube"), (model: "cube"), (model: "cone", on: "cube#2")"#;
    let delete = |path| after(cubes, &[path], |editor, _| editor.delete());
    let duplicate = |path| after(cubes, &[path], Editor::duplicate);
    for declined in [delete("cube"), delete("cube#2"), duplicate("cube")] {
        assert!(declined.unwrap_err().contains("`cube#2` would no longer mean"));
    }
    assert!(delete("cube#3").is_ok() && duplicate("cube#2").is_ok());
}

#[test]
fn undo_follows_a_line_that_was_moved() {
    let [a, b, c] = ["a", "b", "c"].map(|name| format!("(name: \"{name}\", model: \"cube\"),\n"));
    let (mut fixture, mut scene) = EditorFixture::new(format!("(entities: [\n{a}{b}{c}])"));
    fixture.nudge(&mut scene, "a", Vec3::X).unwrap();
    let nudged = a.replace("),", ", position: (1, 0, 0)),");
    fixture.type_over(&format!("{nudged}{b}{c}"), &format!("{b}{c}{nudged}"));
    fixture.act(&mut scene, EditCommand::Undo).unwrap();
    assert_eq!(fixture.text(), format!("(entities: [\n{b}{c}{a}])"));
}

#[test]
fn saving_a_plan_view_as_it_is_changes_nothing() {
    let (mut fixture, mut scene) =
        EditorFixture::new("(camera: (position: (-0.01, 0, 20), look_at: (0, 0, 0), ortho: 12))");
    let view = CameraPose::of(&scene.settings().camera, glam::DVec3::ZERO, [100; 2], || Bounds::EMPTY);
    assert_eq!(
        fixture.act(&mut scene, EditCommand::SaveView(None, view, glam::DVec3::ZERO)).unwrap().0,
        "Nothing changed"
    );
}
