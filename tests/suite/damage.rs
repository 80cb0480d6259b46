//! Cut short, shuffled or mistyped, no file makes it panic, and each refusal has a place.

use diorama::Scene;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::common::*;
use crate::gltf;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..ProptestConfig::default()
    }
}

const OBJ: &str = "mtllib m.mtl\nv 0 0 0 1 0 0\nv 1 0 0\nv 1 1 0\nv 0.5 0.2 \\\n0\nv 0 1 0\nvt 0 0\nvt 1 1\nvn 0 0 1\nusemtl a\ns 1\n\
    f 1/1/1 2/2/1 3/1/1\nf 1 2 3 4 5\nf -1//1 -2//1 -3//1\nusemtl b\nl 1 2 3\np 4\n#MRGB ff00ff00\n";
const MTL: &str = "newmtl a\nKd 1 0.5 0\nNs 10\nd 0.5\nmap_Kd -s 2 2 1 -o 0.5 t.png\nbump t.png -bm 2\nnewmtl b\nKd xyz 1 1 1\nTr 0.2\nillum 3\nmap_d t.png\n";

#[derive(Clone, Debug)]
enum Damage {
    Truncate(Index),
    Drop(Index),
    Swap(Index, Index),
    Replace(Index, &'static str),
}

fn damages() -> impl Strategy<Value = Vec<Damage>> {
    let index = any::<Index>;
    let words = [
        "0",
        "1",
        "3",
        "7",
        "-1",
        "4294967295",
        "1e39",
        "nan",
        "",
        "é",
        "\"",
        "\\",
        "/",
        "#",
        "(",
        "]",
        "null",
        "5126",
        "\0",
        "\n",
    ];
    let one = prop_oneof![
        1 => index().prop_map(Damage::Truncate),
        2 => index().prop_map(Damage::Drop),
        3 => (index(), index()).prop_map(|(a, b)| Damage::Swap(a, b)),
        6 => (index(), select(words.to_vec())).prop_map(|(at, word)| Damage::Replace(at, word)),
    ];
    prop::collection::vec(one, 1..4)
}

/// Damages the runs of bytes for which `alike` holds between neighbours.
fn damaged(bytes: &[u8], alike: impl FnMut(&u8, &u8) -> bool, damages: &[Damage]) -> Vec<u8> {
    let mut pieces: Vec<&[u8]> = bytes.chunk_by(alike).collect();
    for damage in damages {
        let count = pieces.len();
        match damage {
            Damage::Truncate(at) => pieces.truncate(at.index(count) + 1),
            Damage::Drop(at) => *at.get_mut(&mut pieces) = b"",
            Damage::Swap(a, b) => pieces.swap(a.index(count), b.index(count)),
            Damage::Replace(at, word) => *at.get_mut(&mut pieces) = word.as_bytes(),
        }
    }
    pieces.concat()
}

fn words(a: &u8, b: &u8) -> bool {
    a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric()
}

fn lines(a: &u8, _: &u8) -> bool {
    *a != b'\n'
}

/// Changes values and keeps the JSON well formed, so that the damage gets past its parser.
fn damage_json(value: &mut serde_json::Value, damages: &[Damage]) {
    fn leaves<'a>(value: &'a mut serde_json::Value, found: &mut Vec<&'a mut serde_json::Value>) {
        match value {
            serde_json::Value::Array(items) => items.iter_mut().for_each(|item| leaves(item, found)),
            serde_json::Value::Object(fields) => fields.values_mut().for_each(|field| leaves(field, found)),
            _ => found.push(value),
        }
    }
    let mut all = Vec::new();
    leaves(value, &mut all);
    for damage in damages {
        match damage {
            Damage::Swap(a, b) => **a.get_mut(&mut all) = (*b.get(&all)).clone(),
            Damage::Replace(at, word) => **at.get_mut(&mut all) = serde_json::from_str(word).unwrap_or(2.into()),
            Damage::Drop(at) | Damage::Truncate(at) => **at.get_mut(&mut all) = 0.into(),
        }
    }
}

fn survives(folder: &Folder, name: &str) -> Result<(), TestCaseError> {
    match Scene::load(folder.path(name)) {
        Ok(mut scene) => {
            prop_assert!(scene.set_time(0.05).is_ok());
            scene.contacts();
            prop_assert!(
                scene.entities().iter().filter_map(|&id| scene.bounds(id)).all(|bounds| !bounds.size().is_nan())
            );
        }
        Err(error) => prop_assert!(
            error.to_string().contains("-->") && error.diagnostics.iter().all(|one| one.place.is_some()),
            "{}",
            error
        ),
    }
    Ok(())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn obj_and_mtl(of_obj in damages(), of_mtl in damages(), by in select(vec![words as fn(&u8, &u8) -> bool, lines])) {
        let folder = Folder::new();
        folder.write("t.png", png(RED)).write("m.mtl", damaged(MTL.as_bytes(), by, &of_mtl));
        survives(folder.write("m.obj", damaged(OBJ.as_bytes(), by, &of_obj)), "m.obj")?;
        survives(folder.write("m.obj", OBJ), "m.obj")?;
    }

    #[test]
    fn gltf_and_glb(damages in damages(), make in select(vec![gltf::everything, gltf::everything, gltf::draco_square, gltf::meshopt_square])) {
        let folder = Folder::new();
        let mut model = make();
        survives(folder.write("m.glb", damaged(&model.glb(), |_, _| false, &damages)), "m.glb")?;
        damage_json(&mut model.json, &damages);
        survives(folder.write("m.glb", model.glb()), "m.glb")?;
    }

    #[test]
    fn scenes(damages in damages(), name in select(vec!["physics.ron", "boxes.ron", "wireframes.ron", "checkers.ron", "dungeon.ron", "../assets/starter/scene.ron"])) {
        let text = std::fs::read_to_string(example(name)).unwrap().replace("../assets/crate/crate.obj", "cube").replace("assets/crate.obj", "cube");
        let folder = Folder::new();
        folder.write("t.png", png(RED)).write("scene.ron", damaged(text.replace("../assets/textures/bricks", "t").as_bytes(), words, &damages));
        survives(&folder, "scene.ron")?;
    }

    #[test]
    fn images_and_zips(damages in damages()) {
        let folder = Folder::new();
        folder.write("t.png", damaged(&png(RED), |_, _| false, &damages));
        survives(folder.write("scene.ron", r#"(entities: [(model: "cube", texture: "t.png")])"#), "scene.ron")?;
        survives(folder.write("m.zip", damaged(&zip(&[("m.obj", OBJ.as_bytes())]), |_, _| false, &damages)), "m.zip")?;
    }
}
