//! The public API, beyond the examples in its docs.

use diorama::glam::Vec3;
use diorama::{Entity, Light, Mesh, Point, Scene};

use crate::common::*;

#[test]
fn a_call_that_fails_changes_nothing() {
    let mut scene = Scene::new();
    let a = scene.spawn(Entity::model("cube").named("a")).unwrap();
    let b = scene.spawn_child(a, Entity::model("cone")).unwrap();
    let before = scene.entity(a);
    let failures = [
        (scene.set_model(a, "cueb"), "did you mean `cube`?"),
        (scene.set_texture(a, "gone.png"), "cannot find"),
        (scene.set_position(a, (f32::NAN, 0.0, 0.0)), "not a number"),
        (
            scene.edit(a, |a| a.light = Some(Light::Point(Point { intensity: -1.0, ..Point::default() }))),
            "`light.intensity`",
        ),
        (scene.set_parent(a, Some(b)), "descendant"),
        (scene.spawn(Entity::default().named("a")).map(drop), "two siblings"),
        (scene.set_mesh("m", Mesh { faces: vec![vec![0, 1, 2]], ..Mesh::default() }), "no vertex 0"),
        (scene.set_time(-1.0), "from 0"),
        (scene.render(0, 5).map(drop), "0 × 5"),
    ];
    for (result, expected) in failures {
        let message = result.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    assert_eq!((scene.entity(a), scene.entities(), scene.mesh("m")), (before, &[a, b][..], None));

    assert!(scene.remove(a) && !scene.remove(b));
    assert!(scene.nudge(b, Vec3::X).is_err() && scene.spawn(Entity::default().named("a")).is_ok());
}

#[test]
fn poses_components_and_drawability() {
    let mut scene = Scene::new();
    let arm = scene.spawn(Entity::default().at((0.0, 0.0, 1.0))).unwrap();
    let hand = scene.spawn(Entity::model("cube").named("hand").at(Vec3::X)).unwrap();
    scene.set_parent(hand, Some(arm)).unwrap();
    scene.set_orientation(arm, (0.0, 0.0, 30.0)).unwrap();
    scene.turn(arm, (0.0, 0.0, 60.0)).unwrap();
    assert_near(place_of(&scene, "entity/hand"), (0.0, 1.0, 1.0), 1e-5);
    assert_eq!((scene.position(hand), scene.children(arm)), (Some(Vec3::X), &[hand][..]));

    assert!(scene.is_drawable(hand) && !scene.is_drawable(arm));
    scene.edit(arm, |arm| (arm.visible, arm.light) = (false, Some(Light::Point(Point::default())))).unwrap();
    assert!(!scene.is_drawable(hand) && scene.entity(arm).unwrap().light.is_some());
    scene.edit(arm, |arm| arm.light = None).unwrap();
    assert_eq!(scene.entity(arm).unwrap().light, None);
}

#[test]
fn changes_from_code_show_in_the_next_picture() {
    let folder = Folder::new();
    let mut scene = folder.write("blue.png", png(BLUE)).scene(&format!("({FROM_ABOVE} entities: [{EVEN_LIGHT}])"));
    let id = scene.spawn(Entity::model("plane")).unwrap();
    Picture::of(&mut scene).assert_color((0.0, 0.0), WHITE);
    scene.set_texture(id, "blue.png").unwrap();
    scene.nudge(id, (0.6, 0.0, 0.0)).unwrap();
    let picture = Picture::of(&mut scene);
    picture.assert_color((0.7, 0.0), BLUE);
    assert_eq!(picture.at(0.0, 0.0), BLACK);
    scene.remove(id);
    assert_eq!(Picture::of(&mut scene).at(0.7, 0.0), BLACK);
}

#[test]
fn a_reload_overrides_code_only_where_the_text_changed() {
    let text = |x: u32, background: &str| {
        let entities = format!(
            r#"(name: "kept"), (name: "edited", position: (x: {x})), (name: "removed"), (name: "back", scale: {x})"#
        );
        format!(r#"(background: "{background}", entities: [{entities}])"#)
    };
    let folder = Folder::new();
    let mut scene = folder.scene(&text(1, "red"));
    let [kept, edited, removed, back] = ["kept", "edited", "removed", "back"].map(|name| scene.find(name).unwrap());
    let spawned = scene.spawn_child(kept, Entity::model("cube")).unwrap();
    for id in [kept, edited] {
        scene.nudge(id, Vec3::Z).unwrap();
    }
    assert!(scene.remove(removed) && scene.remove(back));
    scene.configure(|settings| (settings.background, settings.render.exposure) = (None, 2.0)).unwrap();

    folder.write("scene.ron", text(2, "blue"));
    scene.reload().unwrap();
    assert_eq!([scene.position(kept), scene.position(edited)], [Some(Vec3::Z), Some(Vec3::X * 2.0)]);
    assert_eq!(scene.entities(), [kept, edited, back, spawned]);
    assert!(scene.is_drawable(spawned));
    assert_eq!((scene.settings().background, scene.settings().render.exposure), ("blue".parse().ok(), 2.0));

    folder.write("scene.ron", "()");
    scene.reload().unwrap();
    assert_eq!(scene.entities(), []);
}

#[test]
fn a_file_may_reverse_a_parenthood_made_in_code() {
    let folder = Folder::new();
    let mut scene = folder.scene(r#"(entities: [(name: "a"), (name: "b")])"#);
    let [a, b] = ["a", "b"].map(|name| scene.find(name).unwrap());
    scene.set_parent(a, Some(b)).unwrap();
    folder.write("scene.ron", r#"(entities: [(name: "a"), (name: "b", parent: "a")])"#);
    scene.reload().unwrap();
    assert_eq!([scene.parent(a), scene.parent(b)], [None, Some(a)]);
}

#[test]
fn meshes_that_code_has_replaced_are_freed() {
    let mut scene = Scene::new();
    let sail = |top: f32| Mesh {
        vertices: vec![Vec3::ZERO, Vec3::X, Vec3::Z * top],
        faces: vec![vec![0, 1, 2]],
        edges: vec![],
    };
    scene.set_mesh("sail", sail(1.0)).unwrap();
    scene.spawn(Entity::model("sail")).unwrap();
    for top in 2..10 {
        scene.set_mesh("sail", sail(top as f32)).unwrap();
        scene.render(8, 8).unwrap();
    }
    // The GPU also holds the default floor.
    assert_eq!((scene.work().assets_held, scene.work().gpu_copies), (1, 2));
}

#[test]
fn a_body_that_code_moves_is_there_at_once_and_starts_afresh() {
    let mut scene = Scene::from_ron(r#"(entities: [(model: "cube", body: ())])"#).unwrap();
    let id = scene.entities()[0];
    scene.set_time(1.0).unwrap();
    scene.nudge(id, Vec3::X).unwrap();
    assert_near(scene.position(id).unwrap(), (1.0, 0.0, -4.905), 0.02);
    scene.edit(id, |body| body.position = Vec3::Y).unwrap();
    assert_eq!(scene.position(id), Some(Vec3::Y));
    scene.set_time(2.0).unwrap();
    assert_near(scene.position(id).unwrap(), (0.0, 1.0, -4.905), 0.02);
}
