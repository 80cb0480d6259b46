//! Prefabs, includes, scenes within scenes, and repeats.

use diorama::glam::Vec3;
use diorama::{Color, Scene};

use crate::common::*;

fn paths(scene: &Scene) -> Vec<String> {
    scene.entities().iter().map(|&id| scene.path(id).unwrap()).collect()
}

fn color_of(scene: &Scene, path: &str) -> Option<Color> {
    scene.entity(scene.find(path).unwrap()).unwrap().color
}

fn places(entity: &str) -> Vec<[f32; 3]> {
    let scene = scene_of("", entity);
    let rounded = |&id| (Vec3::from(scene.matrix(id).unwrap().translation) * 1e3).round() / 1e3 + 0.0;
    scene.entities().iter().map(|id| rounded(id).to_array()).collect()
}

#[test]
fn a_use_replaces_fields_whole_and_adds_children() {
    let head = r#"prefabs: {"base": (model: "cube", position: (1, 2, 3), scale: 2, children: [(name: "a")]),
        "chair": (prefab: "base", color: "red", children: [(name: "b")])},"#;
    let scene = scene_of(
        head,
        r#"(prefab: "chair", position: (x: 5), children: [(name: "c")]), (prefab: "chair", scale: 1, color: None)"#,
    );
    assert_eq!(paths(&scene), ["chair", "chair/a", "chair/b", "chair/c", "chair#2", "chair#2/a", "chair#2/b"]);
    let [first, second] = ["chair", "chair#2"].map(|path| scene.entity(scene.find(path).unwrap()).unwrap());
    assert_eq!((first.position, first.scale.x, first.color.is_some()), (Vec3::X * 5.0, 2.0, true));
    assert_eq!((second.position.z, second.scale.x, second.color), (3.0, 1.0, None));
}

#[test]
fn overrides_reach_descendants_and_the_outermost_wins() {
    let head = r#"prefabs: {"chair": (children: [(name: "seat"), (name: "leg", repeat: Line(count: 3))]),
        "set": (children: [(prefab: "chair", override: {"seat": (color: "red", scale: 2)})])},"#;
    let scene = scene_of(
        head,
        r#"(prefab: "set", override: {"chair/seat": (color: "blue", children: [(name: "cushion")]),
        "chair/leg": (color: "lime"), "chair/leg[1]": (color: "black")}), (name: "plain", prefab: "set")"#,
    );
    let colors = ["set/chair/seat", "set/chair/leg[0]", "set/chair/leg[1]", "plain/chair/seat"]
        .map(|path| color_of(&scene, path));
    assert_eq!(colors, ["blue", "lime", "black", "red"].map(|name| name.parse().ok()));
    assert_eq!(scene.matrix(scene.find("cushion").unwrap()).unwrap().x_axis.x, 2.0);
}

#[test]
fn with_is_worked_out_for_each_copy_and_definitions_follow_it() {
    let head = r#"vars: {"h": 1, "half": "h / 2"}, models: {"post": (path: "cube", scale: (1, 1, "h"))}, prefabs: {"post": (model: "post", position: (z: "half"))},"#;
    let scene = scene_of(
        head,
        r#"(prefab: "post", with: {"h": "h + i"}, repeat: Line(count: 3)), (name: "usual", prefab: "post")"#,
    );
    let heights = ["post[0]", "post[2]", "usual"]
        .map(|path| scene.bounds(scene.find(path).unwrap()).map(|bounds| [bounds.min.z, bounds.max.z]));
    assert_eq!(heights, [[0.0, 1.0], [0.0, 3.0], [0.0, 1.0]].map(Some));
}

#[test]
fn paths_resolve_from_the_file_that_holds_them_at_any_depth() {
    let folder = Folder::new();
    folder
        .write("kits/deep/m.obj", SQUARE)
        .write("skin.png", png(RED))
        .write("kits/skin.png", png(GREEN))
        .write("kits/deep/skin.png", png(BLUE));
    folder.write("kits/deep/base.ron", r#"(materials: {"deep": (texture: "skin.png")}, prefabs: {"tile": (model: "m.obj", texture: "skin.png", scale: 0.2)})"#);
    folder.write(
        "kits/kit.ron",
        r#"(include: ["deep/base.ron"], prefabs: {"green": (prefab: "tile", texture: "skin.png")})"#,
    );
    let entities = r#"(prefab: "tile", position: (x: -0.7)), (prefab: "green"), (prefab: "green", texture: "skin.png", position: (x: 0.7)),
        (model: "plane", material: "deep", position: (y: 0.9))"#;
    let mut scene =
        folder.scene(&format!(r#"({FROM_ABOVE} include: ["kits/kit.ron"], entities: [{EVEN_LIGHT} {entities}])"#));
    let picture = Picture::of(&mut scene);
    [((-0.7, 0.0), BLUE), ((0.0, 0.0), GREEN), ((0.7, 0.0), RED), ((0.0, 0.7), BLUE)]
        .into_iter()
        .for_each(|(at, color)| picture.assert_color(at, color));

    folder.write(
        "kits/deep/base.ron",
        r#"(materials: {"deep": ()}, prefabs: {"tile": (model: "plane", color: "red", scale: 0.4)})"#,
    );
    scene.reload().unwrap();
    Picture::of(&mut scene).assert_color((-0.7, 0.0), RED);
}

#[test]
fn a_scene_within_a_scene_keeps_its_own_names_and_vars() {
    let folder = Folder::new();
    let room = r#"(background: "red", vars: {"size": 1}, models: {"m": (path: "cube", scale: "size")}, entities: [
        (name: "box", model: "m"),
    ])"#;
    folder.write("rooms/room.ron", room);
    let scene = folder.scene(r#"(vars: {"size": 3}, models: {"m": (path: "cube", scale: 9)}, entities: [(model: "m"), (name: "a", scene: "rooms/room.ron"),
        (name: "b", scene: "rooms/room.ron", with: {"size": "size + 1"}, override: {"box": (color: "lime")})])"#);
    assert_eq!(
        ["m", "a/box", "b/box"].map(|path| scene.bounds(scene.find(path).unwrap()).unwrap().size().x),
        [9.0, 1.0, 4.0]
    );
    assert_eq!((scene.settings().background, color_of(&scene, "b/box")), (None, "lime".parse().ok()));
    let row = &folder.json(&["inspect", "scene.ron"])["entities"][2];
    assert_eq!(
        (row["path"].as_str(), row["file"].as_str(), row["line"].as_u64()),
        (Some("a/box"), Some("rooms/room.ron"), Some(2))
    );
}

#[test]
fn lines_and_grids_step_in_the_parent_s_frame() {
    let line = places("(position: (y: 1), scale: 5, orientation: (yaw: 90), repeat: Line(count: 2, step: (2, 0, 1)))");
    assert_eq!(line, [[0.0, 1.0, 0.0], [2.0, 1.0, 1.0]]);
    let grid =
        places(r#"(position: (z: "i + 10 * ix + 100 * iy + 1000 * n"), repeat: Grid(count: (2, 2), step: (3, 4)))"#);
    assert_eq!(grid, [[0.0, 0.0, 4000.0], [3.0, 0.0, 4011.0], [0.0, 4.0, 4102.0], [3.0, 4.0, 4113.0]]);
    assert_eq!(places("(repeat: Grid(count: (1, 2, 2), step: 2))")[3], [0.0, 2.0, 2.0]);
    assert_eq!(
        places(r#"(name: "none", repeat: Grid(count: (0, 5))), (repeat: Scatter(count: 1, area: 0, avoid: ["none"]))"#)
            .len(),
        1
    );
}

#[test]
fn a_ring_runs_anticlockwise_and_faces_as_told() {
    for (face, way) in
        [("", Vec3::Y), ("face: In", Vec3::NEG_Y), ("face: Along", Vec3::NEG_X), ("face: Fixed", Vec3::X)]
    {
        let scene =
            scene_of("", &format!(r#"(name: "e", position: (z: 1), repeat: Ring(count: 4, radius: 2, {face}))"#));
        assert_near(place_of(&scene, "e[1]"), (0.0, 2.0, 1.0), 1e-5);
        assert_near(scene.matrix(scene.find("e[1]").unwrap()).unwrap().x_axis.into(), way, 1e-5);
    }
}

#[test]
fn copies_are_named_with_no_group_and_children_see_the_nearest_repeat() {
    let scene = scene_of(
        "",
        r#"(model: "cube"), (model: "cube", repeat: Line(count: 2, step: 0), children: [
        (name: "a", position: (x: "i")), (name: "b", position: (y: "i + n"), repeat: Line(count: 1))])"#,
    );
    assert_eq!(
        paths(&scene),
        ["cube", "cube#2[0]", "cube#2[0]/a", "cube#2[0]/b[0]", "cube#2[1]", "cube#2[1]/a", "cube#2[1]/b[0]"]
    );
    assert_eq!((place_of(&scene, "cube#2[1]/a").x, place_of(&scene, "cube#2[1]/b[0]").y), (1.0, 1.0));
}

#[test]
fn a_map_s_first_row_has_the_largest_y() {
    let map = r##"(position: (x: 10), color: "red", repeat: Tiles(step: 2, rows: ["# é", "#"], key: {"#": (prefab: "wall"), "é": (name: "start", color: "blue")}))"##;
    let scene = scene_of(r#"prefabs: {"wall": (model: "cube", position: (z: 1))},"#, map);
    assert_eq!(paths(&scene), ["wall[0]", "start[1]", "wall[2]"]);
    assert_eq!(
        ["wall[0]", "start[1]", "wall[2]"].map(|path| place_of(&scene, path).to_array()),
        [[10.0, 2.0, 1.0], [14.0, 2.0, 0.0], [10.0, 0.0, 1.0]]
    );
    assert_eq!(
        ["wall[0]", "start[1]"].map(|path| color_of(&scene, path)),
        ["red", "blue"].map(|name| name.parse().ok())
    );
}

#[test]
fn a_scatter_keeps_its_spacing_and_depends_on_its_own_fields_alone() {
    let scatter = "repeat: Scatter(count: 300, area: (30, 20), seed: 4, spacing: 1)";
    let points = places(&format!("({scatter})"));
    assert_eq!(points, places(&format!(r#"(name: "other", model: "cone", scale: 3, {scatter})"#)));
    assert_ne!(points, places(&format!("({})", scatter.replace("seed: 4", "seed: 5"))));
    for (index, &point) in points.iter().enumerate() {
        assert!(point[0].abs() <= 15.0 && point[1].abs() <= 10.0);
        assert!(points[..index].iter().all(|&other| Vec3::from(point).distance(other.into()) > 0.998));
    }
}

#[test]
fn a_scatter_avoids_what_it_names_and_moves_only_what_was_in_the_way() {
    let camp = r#"(name: "camp", model: "cube", position: (x: 5), scale: (8, 6, 1), visible: false)"#;
    let [free, avoiding] = ["", r#"avoid: ["camp"]"#]
        .map(|avoid| places(&format!("(repeat: Scatter(count: 500, area: 20, {avoid})), {camp}")));
    let is_in_camp = |point: &[f32; 3]| (point[0] - 5.0).abs() < 4.0 && point[1].abs() < 3.0;
    assert!(free.iter().filter(|point| is_in_camp(point)).count() > 30 && !avoiding[..500].iter().any(is_in_camp));
    assert!(free.iter().zip(&avoiding).all(|(before, after)| before == after || is_in_camp(before)));
}

#[test]
fn an_edit_beside_a_large_repeat_uploads_only_itself() {
    let folder = Folder::new();
    let text = |x: u32| {
        format!(
            r#"(entities: [(model: "cone", position: (z: {x})), (model: "cube", repeat: Grid(count: (70, 70), step: 2))])"#
        )
    };
    let mut scene = folder.scene(&text(1));
    scene.render(32, 32).unwrap();
    let (before, ids) = (scene.work(), scene.entities().to_vec());
    folder.write("scene.ron", text(2));
    scene.reload().unwrap();
    scene.render(32, 32).unwrap();
    assert!(scene.work().bytes_uploaded - before.bytes_uploaded < 2000 && scene.entities() == ids);
}
