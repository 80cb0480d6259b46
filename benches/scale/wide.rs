//! Scenes of many kinds, each at a usual size and at ten times that, through the library and the commands.

use std::path::Path;
use std::process::{Command, Stdio};

use diorama::Scene;

use crate::{Outcome, median, timed};

/// A scene of some size, with `§` for a number that an edit changes.
type Make = fn(usize) -> String;

fn list(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + ",\n").collect()
}

fn spot(index: usize) -> String {
    format!("position: ({}, {}, 0.5)", index % 316 * 2, index / 316 * 2)
}

pub fn written(count: usize) -> String {
    format!(
        "(entities: [\n(model: \"cone\", scale: §),\n{}])",
        list(count, |index| format!("(name: \"e{index}\", model: \"cube\", {})", spot(index)))
    )
}

const CASES: [(&str, usize, Make); 12] = [
    ("entities written out, one edited", 100_000, written),
    ("the same, a line inserted at the top", 100_000, |count| {
        written(count).replace("(model: \"cone\", scale: §),", "§§")
    }),
    ("copies of a grid, an edit beside it", 100_000, |count| {
        format!(
            "(entities: [(model: \"cone\", scale: §), (model: \"cube\", repeat: Grid(count: (1000, {}), step: 2))])",
            count / 1000
        )
    }),
    ("copies with a random yaw, their var edited", 100_000, |count| {
        let copy = "model: \"cube\", scale: \"size\", orientation: (yaw: \"random(0, 90)\")";
        format!("(vars: {{\"size\": §}}, entities: [({copy}, repeat: Grid(count: (1000, {}), step: 2))])", count / 1000)
    }),
    ("uses of a prefab, the prefab edited", 10_000, |count| {
        let uses = list(count, |index| format!("(prefab: \"p\", {})", spot(index)));
        format!("(prefabs: {{\"p\": (model: \"cube\", children: [(model: \"cone\", scale: §)])}}, entities: [{uses}])")
    }),
    ("scattered on terrain, an edit beside it", 10_000, |count| {
        let trees = format!("(model: \"cone\", repeat: Scatter(count: {count}, area: 900, spacing: 1), on: \"land\")");
        format!(
            "(models: {{\"land\": (size: 1000, z: \"9 * noise(x / 90, y / 90)\")}}, entities: [(model: \"land\"), {trees}, (model: \"cube\", scale: §)])"
        )
    }),
    ("deep by `parent`, the root edited", 1_000, |count| {
        let chain = list(count, |index| {
            format!("(name: \"e{}\", parent: \"e{index}\", model: \"cube\", position: (x: 2))", index + 1)
        });
        format!("(entities: [(name: \"e0\", position: (z: §)), {chain}])")
    }),
    ("children of one, one edited", 10_000, |count| {
        format!(
            "(entities: [(children: [(model: \"cone\", scale: §), {}])])",
            list(count, |index| format!("(model: \"cube\", {})", spot(index)))
        )
    }),
    ("point lights, one edited", 500, |count| {
        format!(
            "(entities: [(model: \"plane\", scale: 200), (light: Point(intensity: §)), (light: Point(range: 4), position: (z: 1), repeat: Scatter(count: {count}, area: 200))])"
        )
    }),
    ("transparent entities, one edited", 10_000, |count| {
        format!(
            "(entities: [(model: \"cone\", scale: §), (model: \"cube\", color: (1, 0, 0, 0.5), repeat: Scatter(count: {count}, area: 600))])"
        )
    }),
    ("distinct models and images, one entity edited", 500, |count| {
        let line = |index| format!("(model: \"many/{index}.obj\", texture: \"many/{index}.png\", {})", spot(index));
        format!("(entities: [(model: \"cone\", scale: §), {}])", list(count, line))
    }),
    ("triangles in one terrain, an edit beside it", 500_000, |count| {
        let land = format!("(size: 100, cells: {}, z: \"noise(x / 9, y / 9)\")", (count / 2).isqrt());
        format!("(models: {{\"land\": {land}}}, entities: [(model: \"land\"), (model: \"cone\", scale: §)])")
    }),
];

fn version(text: &str, number: usize) -> String {
    text.replace("§§", &"(model: \"cone\"),\n".repeat(number)).replace('§', &(number + 1).to_string())
}

fn command(arguments: &[&str], scene: &Path) -> Outcome<f64> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_diorama"));
    Ok(timed(|| Ok(command.args(arguments).arg(scene).stdout(Stdio::null()).stderr(Stdio::null()).status()?))?.1)
}

pub fn run(folder: &Path) -> Outcome<()> {
    std::fs::create_dir_all(folder.join("many"))?;
    for index in 0..5000 {
        std::fs::write(
            folder.join(format!("many/{index}.obj")),
            format!("v 0 0 0\nv 1 0 0\nv 0 1.{index} 0\nf 1 2 3"),
        )?;
        let pixel = diorama::image::Rgb([index as u8, (index >> 8) as u8, 0]);
        diorama::image::RgbImage::from_pixel(64, 64, pixel).save(folder.join(format!("many/{index}.png")))?;
    }
    let path = folder.join("wide.ron");
    println!("| Scene | Count | `check` | `inspect --json` | `fmt --check` | Load | Reload | Picture |");
    for (name, count, make) in
        CASES.into_iter().flat_map(|(name, count, make)| [(name, count, make), (name, 10 * count, make)])
    {
        let text = make(count);
        std::fs::write(&path, version(&text, 0))?;
        let [check, inspect, tidy] =
            [&["check"][..], &["inspect", "--json"], &["fmt", "--check"]].map(|arguments| command(arguments, &path));
        let (mut scene, load) = timed(|| Ok(Scene::load(&path)?))?;
        let reload = |number| {
            std::fs::write(&path, version(&text, number))?;
            Ok(timed(|| Ok(scene.reload()?))?.1)
        };
        let reload = median((1..4).map(reload).collect::<Outcome<_>>()?);
        scene.render(640, 360)?;
        let (_, picture) = timed(|| Ok(scene.render(640, 360)?))?;
        println!(
            "| {name} | {count} | {:.0} | {:.0} | {:.0} | {load:.0} | {reload:.0} | {picture:.0} |",
            check?, inspect?, tidy?
        );
    }
    Ok(())
}
