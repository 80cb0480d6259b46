//! Large inputs: `cargo bench`, or `cargo bench -- wide` for the parts with that word. It prints times, and judges none.

mod editor;
mod wide;

use std::fmt::Write;
use std::path::Path;
use std::time::Instant;

use diorama::Scene;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

/// With its milliseconds.
fn timed<T>(work: impl FnOnce() -> Outcome<T>) -> Outcome<(T, f64)> {
    let began = Instant::now();
    Ok((work()?, began.elapsed().as_secs_f64() * 1e3))
}

fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

/// Rolling ground with UVs and normals, of about 180 bytes for each of `side`² points.
fn terrain(side: usize) -> String {
    let mut obj = String::new();
    for (x, y) in (0..side * side).map(|i| ((i % side) as f32 / side as f32, (i / side) as f32 / side as f32)) {
        let (height, slope) = (((x * 20.0).sin() + (y * 14.0).sin()) * 0.2, (x * 20.0).cos() * 0.4);
        let _ = writeln!(
            obj,
            "v {:.6} {height:.6} {:.6}\nvt {x:.6} {y:.6}\nvn {:.4} 1.0000 0.0000",
            x * 10.0,
            y * 10.0,
            -slope
        );
    }
    for corner in (1..side * (side - 1)).filter(|corner| corner % side != 0) {
        for triangle in [[0, side, 1], [1, side, side + 1]] {
            let [a, b, c] = triangle.map(|step| corner + step);
            let _ = writeln!(obj, "f {a}/{a}/{a} {b}/{b}/{b} {c}/{c}/{c}");
        }
    }
    obj
}

fn large_models(folder: &Path) -> Outcome<()> {
    for (name, side) in [("25.obj", 360), ("250.obj", 1100)] {
        let path = folder.join(name);
        std::fs::write(&path, terrain(side))?;
        let (_, time) = timed(|| Ok(Scene::load(&path)?))?;
        println!("load an OBJ of {} MB: {time:.0} ms", path.metadata()?.len() / 1_000_000);
    }
    Ok(())
}

fn moving_from_code(count: usize) -> Outcome<()> {
    let mut scene = Scene::from_ron(&wide::written(count).replace('§', "1"))?;
    let ids = scene.entities().to_vec();
    let nudge = |_| Ok(timed(|| Ok(ids.iter().try_for_each(|&id| scene.nudge(id, (0.0, 0.0, 0.1)))?))?.1);
    println!("move {count} entities from code: {:.1} ms", median((0..9).map(nudge).collect::<Outcome<_>>()?));
    Ok(())
}

fn falling_bodies() -> Outcome<()> {
    let body = |i: u32| {
        let place = [i % 10, i / 10 % 10, i / 100].map(|step| step as f32 * 1.3 + (i % 7) as f32 * 0.04 + 1.0);
        format!("(model: \"{}\", position: {place:?}, body: ()),", ["cube", "sphere"][i as usize % 3 % 2])
    };
    let mut scene =
        Scene::from_ron(&format!("(entities: [(collider: Plane), {}])", (0..1000).map(body).collect::<String>()))?;
    let step = |step: u32| Ok(timed(|| Ok(scene.set_time(f64::from(step) / 120.0)?))?.1);
    let mut times: Vec<f64> = (1..=480).map(step).collect::<Outcome<_>>()?;
    times.sort_by(f64::total_cmp);
    println!("step 1,000 bodies as they fall and pile up: {:.1} ms, 95th percentile {:.1} ms", times[240], times[456]);
    Ok(())
}

fn main() -> Outcome<()> {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let words: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let parts: [(&str, &dyn Fn() -> Outcome<()>); 5] = [
        ("models", &|| large_models(folder)),
        ("code", &|| moving_from_code(50_000).and(moving_from_code(500_000))),
        ("bodies", &falling_bodies),
        ("editor", &|| editor::run(folder, 10_000).and(editor::run(folder, 100_000))),
        ("wide", &|| wide::run(folder)),
    ];
    parts
        .iter()
        .filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name))
        .try_for_each(|(_, run)| run())
}
