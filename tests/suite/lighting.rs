//! Materials, lights and shadows against values worked out by hand.

use diorama::Scene;
use diorama::image::{Rgb, Rgb32FImage};

use crate::common::*;

const DARK: &str = "(light: Sun(intensity: 0)), (light: Ambient(intensity: 0)),";
const FLOOR: &str = r#"(model: "plane", scale: 4, material: (roughness: 1)),"#;

#[test]
fn a_white_sphere_in_even_light_neither_gains_nor_loses_energy() {
    for material in
        ["roughness: 1", "roughness: 0.4", "roughness: 0", "metallic: 1, roughness: 0.1", "metallic: 1, roughness: 0.9"]
    {
        let lights = "(light: Sun(intensity: 0)), (light: Ambient(intensity: 0.5))";
        let picture = Picture::from_above(&format!(r#"{lights}, (model: "sphere", scale: 2, material: ({material}))"#));
        for x in [0.0, 0.4, 0.7, 0.9] {
            assert!((0.47..=0.505).contains(&picture.light(x, 0.0)), "{material} at {x}: {}", picture.light(x, 0.0));
        }
    }
}

#[test]
fn a_sun_gives_its_intensity_times_the_cosine() {
    for (direction, expected) in [("(0, 0, -1)", 0.6), ("(1.732, 0, -1)", 0.3), ("(0, 0, 1)", 0.0)] {
        let sun = format!("(light: Sun(direction: {direction}, intensity: 0.6)),");
        Picture::from_above(&[DARK, FLOOR, &sun].concat()).assert_light((0.0, 0.0), expected, 0.012);
    }
}

#[test]
fn a_point_light_falls_off_with_the_square_of_distance() {
    for (height, expected) in [(1, 0.8), (2, 0.2), (4, 0.05)] {
        let lamp = format!("(position: (z: {height}), light: Point(intensity: 0.8)),");
        Picture::from_above(&[DARK, FLOOR, &lamp].concat()).assert_light((0.0, 0.0), expected, expected * 0.03);
    }
}

#[test]
fn a_spot_lights_its_cone_and_turns_with_its_parent() {
    let spot = "(position: (z: 1), orientation: (pitch: 90), children: [(light: Spot(direction: (1, 0, 0), angle: 60, intensity: 0.5))]),";
    let picture = Picture::from_above(&[DARK, FLOOR, spot].concat());
    picture.assert_light((0.0, 0.0), 0.5, 0.02);
    // The cone meets the floor at tan 30° = 0.577.
    assert!(picture.light(0.5, 0.0) > 0.05 && picture.light(0.6, 0.0) == 0.0);
}

#[test]
fn each_of_hundreds_of_lights_lights_just_its_own_spot() {
    let at = |i: i32| (i as f32 - 9.5) / 10.0;
    let lamp = |i: i32| {
        format!("(position: ({}, {}, 0.02), light: Point(intensity: 0.0004, range: 0.05)),", at(i % 20), at(i / 20))
    };
    let lamps: String = (0..400).filter(|i| i % 3 != 0).map(lamp).collect();
    for camera in ["ortho: 2", "fov: 11.421"] {
        let text = format!("({} entities: [{DARK} {FLOOR} {lamps}])", FROM_ABOVE.replace("ortho: 2", camera));
        let picture = Picture::of(&mut Scene::from_ron(&text).unwrap());
        for i in 0..400 {
            assert_eq!(picture.light(at(i % 20), at(i / 20)) > 0.2, i % 3 != 0, "lamp {i} with {camera}");
        }
    }
}

#[test]
fn a_suns_shadow_ends_where_geometry_puts_it_at_any_scale() {
    // A block half as tall as the picture is wide, ending at x = -0.25, under a sun at 45°.
    for scale in [0.02, 1.0, 300.0] {
        let camera = format!("camera: (position: (0, 0, {}), look_at: (0, 0, 0), fov: 11.421)", 10.0 * scale);
        let things =
            format!(r#"(scale: {scale}, children: [{FLOOR} (model: "cube", position: (-0.5, 0, 0.25), scale: 0.5)])"#);
        let sun = "(light: Sun(direction: (1, 0, -1))), (light: Ambient(intensity: 0))";
        let picture = Picture::of(
            &mut Scene::from_ron(&format!("(render: (tonemap: Off), {camera}, entities: [{sun}, {things}])")).unwrap(),
        );
        for (x, expected) in [(-0.21, 0.0), (0.0, 0.0), (0.19, 0.0), (0.31, 0.7), (0.8, 0.7), (-0.5, 0.7)] {
            picture.assert_light((x, 0.0), expected, 0.03);
        }
        picture.assert_light((0.25, 0.0), 0.35, 0.15);
    }
}

#[test]
fn a_lit_floor_has_no_acne_under_a_low_sun() {
    let sun = "(light: Sun(direction: (1, 0.3, -0.1), intensity: 5)),";
    let picture = Picture::from_above(&[DARK, FLOOR, sun].concat());
    let greens = picture.0.pixels().map(|pixel| pixel[1]);
    assert!(greens.clone().min() > Some(170) && greens.clone().max().unwrap() - greens.min().unwrap() <= 1);
}

#[test]
fn lamps_cast_shadows_but_not_of_their_own_model() {
    for light in ["Point(shadows: true)", "Spot(shadows: true, angle: 100)"] {
        // A tile halfway up, from x = 0.1 to 0.3, shades the floor from 0.2 to 0.6.
        let things = format!(
            r#"(model: "sphere", scale: 0.05, position: (z: 1), light: {light}), (model: "plane", position: (0.2, 0, 0.5), scale: 0.2),"#
        );
        let picture = Picture::from_above(&[DARK, FLOOR, &things].concat());
        assert_eq!([0.35, 0.55].map(|x| picture.light(x, 0.0)), [0.0; 2], "{light}");
        assert!(picture.light(0.65, 0.0) > 0.5 && picture.light(-0.35, 0.0) > 0.7, "{light}");
    }
}

#[test]
fn a_cut_out_has_holes_in_its_shadow_too() {
    let folder = Folder::new();
    folder.write("half.png", halves([0; 4], WHITE));
    let things = r#"(light: Sun(direction: (0, -1, -1))), (model: "plane", texture: "half.png", position: (0, 0.5, 1), scale: (2, 0.5, 1))"#;
    let picture = Picture::of(&mut folder.scene(&format!("({FROM_ABOVE} entities: [{DARK} {FLOOR} {things}])")));
    picture.assert_light((-0.5, -0.5), 0.7, 0.03);
    picture.assert_light((0.5, -0.5), 0.0, 0.01);
}

#[test]
fn see_through_things_blend_back_to_front_in_linear_light() {
    let veil = |color: &str, z: f32| {
        format!(r#"(model: "plane", position: (z: {z}), material: (unlit: true, color: "{color}", opacity: 0.5)),"#)
    };
    for entities in [veil("lime", 1.0) + &veil("red", 0.0), veil("red", 0.0) + &veil("lime", 1.0)] {
        // A quarter of red and a half of green, through the sRGB curve.
        Picture::from_above(&entities).assert_color((0.0, 0.0), [137, 188, 0, 255]);
    }
}

#[test]
fn the_background_is_exact_whatever_the_exposure() {
    let lit = |render: &str| {
        let settings = FROM_ABOVE.replace("black", "#0a3b82").replace("tonemap: Off", render);
        let things = r#"(light: Sun(intensity: 0)), (light: Ambient(intensity: 0.3)), (model: "plane")"#;
        let picture = Picture::of(&mut Scene::from_ron(&format!("({settings} entities: [{things}])")).unwrap());
        assert_eq!(picture.at(0.9, 0.9), [0x0a, 0x3b, 0x82, 255]);
        picture
    };
    lit("tonemap: Off, exposure: 1").assert_light((0.0, 0.0), 0.6, 0.01);
    // Khronos PBR Neutral takes off 0.04, and above 0.76 gives 1 - 0.24² / (x - 0.52).
    lit("").assert_light((0.0, 0.0), 0.26, 0.01);
    lit("exposure: 2").assert_light((0.0, 0.0), 0.91, 0.01);
}

#[test]
fn material_then_texture_then_color_then_parts() {
    let folder = Folder::new();
    folder.write("yellow.png", png([255, 255, 0, 255])).write("m.mtl", "newmtl left\nKd 1 0 0\nnewmtl right\nKd 0 0 1");
    folder.write(
        "m.obj",
        "mtllib m.mtl\nv -1 0 1\nv 0 0 0\nv -1 0 -1\nv 1 0 1\nv 1 0 -1\nusemtl left\nf 1 2 3\nusemtl right\nf 2 4 5",
    );
    let yellow = [255, 255, 0, 255];
    let cases = [
        ("", RED, BLUE),
        (r#"texture: "yellow.png""#, yellow, yellow),
        (r#"texture: "yellow.png", color: "cyan""#, GREEN, GREEN),
        (r#"material: "magenta", texture: "yellow.png""#, RED, RED),
        (r#"parts: {"left": (texture: "yellow.png")}"#, yellow, BLUE),
        (r#"color: "white", parts: {"right": (color: "lime")}"#, WHITE, GREEN),
        (r#"parts: {"right": (material: (color: "black", emissive: "lime"))}"#, RED, GREEN),
    ];
    for (fields, left, right) in cases {
        let materials = r#"materials: {"magenta": (color: "magenta")}"#;
        let picture = Picture::of(
            &mut folder
                .scene(&format!(r#"({FROM_ABOVE} {materials}, entities: [{EVEN_LIGHT} (model: "m.obj", {fields})])"#)),
        );
        picture.assert_color((-0.7, 0.0), left);
        picture.assert_color((0.7, 0.0), right);
    }
}

#[test]
fn backs_show_unless_the_mesh_is_closed_or_the_material_says() {
    let from_inside = |material: &str| {
        Picture::from_above(&format!(r#"(model: "cube", scale: 30, material: (unlit: true, {material}))"#))
    };
    assert_eq!([from_inside("").at(0.0, 0.0), from_inside("two_sided: true").at(0.0, 0.0)], [BLACK, WHITE]);
    let from_behind = |material: &str| {
        Picture::from_above(&format!(
            r#"(model: "plane", orientation: (roll: 180), material: (unlit: true, {material}))"#
        ))
    };
    assert_eq!([from_behind("").at(0.0, 0.0), from_behind("two_sided: false").at(0.0, 0.0)], [WHITE, BLACK]);
}

#[test]
fn a_panorama_is_light_reflection_and_sky() {
    let folder = Folder::new();
    // Green above the horizon and red below, with a blue patch toward +Y.
    let light = |x, y| {
        Rgb(if (12..20).contains(&x) && (13..19).contains(&y) {
            [0.0, 0.0, 1.0]
        } else if y < 16 {
            [0.0, 0.5, 0.0]
        } else {
            [0.5, 0.0, 0.0]
        })
    };
    Rgb32FImage::from_fn(64, 32, light).save(folder.path("sky.hdr")).unwrap();
    let picture = |camera: &str, things: &str| {
        let text = format!(
            r#"(environment: "sky.hdr", render: (tonemap: Off), camera: ({camera}), entities: [(light: Sun(intensity: 0)), {things}])"#
        );
        Picture::of(&mut folder.scene(&text))
    };
    let above = "position: (0, 0, 9), look_at: (0, 0, 0), ortho: 2";
    let matt = picture(above, r#"(model: "plane")"#);
    matt.assert_light((0.0, 0.0), 0.49, 0.03);
    matt.assert_color((0.9, 0.9), [188, 0, 0, 255]);
    picture(above, r#"(model: "plane", material: (metallic: 1, roughness: 0))"#)
        .assert_color((0.0, 0.0), [0, 188, 0, 255]);
    assert_eq!(picture("position: (0, 0, 0), look_at: (0, 1, 0)", "").at(0.0, 0.0), BLUE);
}

#[test]
fn metal_is_not_black_by_default() {
    let text = r#"(background: "black", entities: [(model: "sphere", material: (metallic: 1, roughness: 0.05))])"#;
    let picture = Picture::of(&mut Scene::from_ron(text).unwrap());
    assert!([(0.0, 0.0), (0.3, 0.3), (-0.3, -0.3), (0.3, -0.3)].iter().all(|&(x, y)| picture.light(x, y) > 0.1));
}

#[test]
fn edges_are_smooth_unless_one_sample_is_asked_for() {
    let greys = |render: &str| {
        let text = format!(
            r#"({} entities: [(model: "plane", orientation: (yaw: 20), material: (unlit: true))])"#,
            FROM_ABOVE.replace("tonemap: Off", render)
        );
        Picture::of(&mut Scene::from_ron(&text).unwrap())
            .0
            .pixels()
            .filter(|pixel| (1..255).contains(&pixel[0]))
            .count()
    };
    assert!(greys("") > 100 && greys("samples: 1") == 0);
}

#[test]
fn a_picture_beyond_the_adapters_limit_has_no_seams() {
    // A band that rises by one pixel in each 500, across several tiles.
    let band = r#"(model: "plane", material: (unlit: true), orientation: (yaw: 0.11459), position: (y: -5), scale: (4000, 10, 1))"#;
    let picture = Scene::from_ron(&format!("({FROM_ABOVE} entities: [{band}])")).unwrap().render(20_000, 50).unwrap();
    for x in (0..20_000).step_by(97) {
        let white = (0..50).filter(|&y| picture.get_pixel(x, y)[0] > 187).count() as f32;
        assert!((white - (5.0 + x as f32 / 500.0)).abs() <= 1.0, "column {x} has {white}");
    }
}

#[test]
fn a_thing_under_a_wide_sheet_is_drawn_first_though_its_centre_is_nearer() {
    let veil = |color: &str, place: &str| {
        format!(r#"(model: "plane", {place}, material: (unlit: true, color: "{color}", opacity: 0.5)),"#)
    };
    let entities = veil("lime", "position: (20, 0, 0), scale: 50") + &veil("red", "position: (0, 0, -0.2)");
    let text = format!(
        r#"(background: "black", camera: (position: (-2, 0, 2), look_at: (0, 0, -0.2)), entities: [{entities}])"#
    );
    Picture::of(&mut Scene::from_ron(&text).unwrap()).assert_color((0.0, 0.0), [137, 188, 0, 255]);
}

#[test]
fn a_long_lens_keeps_a_small_things_shadow_on_a_wide_ground() {
    let things = r#"(model: "plane", scale: 100), (model: "cube", position: (-0.05, 0, 0.025), scale: 0.05), (light: Sun(direction: (1, 0, -1)))"#;
    for lens in ["fov: 1", "ortho: 0.2"] {
        let camera = format!("camera: (position: (0, -5, 10), look_at: (0, 0, 0), {lens})");
        let picture = Picture::of(
            &mut Scene::from_ron(&format!("({camera}, entities: [{things}, (light: Ambient(intensity: 0))])")).unwrap(),
        );
        assert!(picture.light(0.1, 0.0) < 0.01 && picture.light(0.4, 0.0) > 0.6, "{lens}");
    }
}

#[test]
fn the_tone_map_leaves_dim_light_its_hue_and_well_lit_colours_alone() {
    let shown = |color: &str, light: &str, tonemap: &str| {
        let head = FROM_ABOVE.replace("Off", tonemap);
        let entities =
            format!(r#"(light: Sun(intensity: 0)), (light: Ambient({light})), (model: "plane", color: "{color}")"#);
        Picture::of(&mut scene_of(&head, &entities)).at(0.0, 0.0)
    };
    let is_near = |a: [u8; 4], b: [u8; 4], by: u8| a.iter().zip(b).all(|(a, b)| a.abs_diff(b) <= by);
    let [mapped, plain] =
        ["Neutral", "Off"].map(|tonemap| shown("gray", r##"color: "#8090c0", intensity: 0.15"##, tonemap));
    assert!(is_near(mapped, plain, 4), "{mapped:?} is not {plain:?}");
    // In full light it is still Khronos PBR Neutral, down to its toe.
    let [mapped, plain] = ["Neutral", "Off"].map(|tonemap| {
        Picture(diorama::image::RgbaImage::from_pixel(2, 2, shown("#303030", "intensity: 1", tonemap).into()))
    });
    mapped.assert_light((0.0, 0.0), 6.25 * plain.light(0.0, 0.0).powi(2), 0.001);
}

#[test]
fn the_default_floor_shows_nothing_where_there_is_no_shadow() {
    let camera = "camera: (position: (0, -12, 2), look_at: (0, 0, 0)),";
    let picture =
        scene_of(camera, r#"(model: "sphere"), (model: "sphere", position: (90, 40, 0))"#).render(300, 200).unwrap();
    let marked = picture.enumerate_pixels().filter(|&(x, _, pixel)| x < 110 && *pixel != picture[(0, 0)]);
    assert_eq!(marked.count(), 0);
}

#[test]
fn what_is_inside_a_transparent_thing_is_blended_between_its_sides() {
    // In a crowd too, where not every pair is compared.
    for (two_sided, crowd) in [(false, 0), (true, 0), (true, 900)] {
        let glass =
            |color: &str| format!("material: (unlit: true, color: {color:?}, opacity: 0.5, two_sided: {two_sided})");
        let (red, blue) = (glass("lime"), glass("black"));
        let picture = Picture::from_above(&format!(
            r#"(model: "cube", {blue}, scale: (1.9, 1.9, 8)),
               (model: "cube", {red}, scale: 0.4, position: (-0.5, 0, -3)), (model: "cube", {red}, scale: 0.4, position: (0.5, 0, 3)),
               (model: "cube", {red}, scale: 0.001, position: (0, 0.8, 0), repeat: Line(count: {crowd}, step: (0, 0, 0.002)))"#
        ));
        let expected = if two_sided { 0.375 } else { 0.25 };
        picture.assert_light((-0.5, 0.0), expected, 0.01);
        picture.assert_light((0.5, 0.0), expected, 0.01);
    }
}
