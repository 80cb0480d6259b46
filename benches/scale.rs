//! Large inputs through the library: `cargo bench`. It prints times, and judges none.

use std::fmt::Write;
use std::time::Instant;

use diorama::{Error, Scene};

fn timed<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<(T, f64), Error> {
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

fn large_models(folder: &std::path::Path) -> Result<(), Box<dyn std::error::Error>> {
    for (name, side) in [("25.obj", 360), ("250.obj", 1100)] {
        let path = folder.join(name);
        std::fs::write(&path, terrain(side))?;
        let (_, time) = timed(|| Scene::load(&path))?;
        println!("load an OBJ of {} MB: {time:.0} ms", path.metadata()?.len() / 1_000_000);
    }
    Ok(())
}

fn many_entities(folder: &std::path::Path) -> Result<(), Box<dyn std::error::Error>> {
    let path = folder.join("many.ron");
    let line = |i: u32| {
        format!(
            "(model: \"cube\", position: ({}.5, {}.25, 0.5), orientation: (0, 0, {})),\n",
            i % 316,
            i / 316,
            i % 360
        )
    };
    let text = format!("(entities: [\n{}])", (0..100_000).map(line).collect::<String>());
    std::fs::write(&path, &text)?;
    let (mut scene, time) = timed(|| Scene::load(&path))?;
    println!("load 100,000 entities: {time:.0} ms");

    let mut times = Vec::new();
    for edit in 0..9 {
        std::fs::write(&path, text.replacen("(7.5, 158.25", &format!("(7.5, {edit}"), 1))?;
        times.push(timed(|| scene.reload())?.1);
    }
    println!("reload after editing one of them: {:.1} ms", median(times));

    let ids = scene.entities()[..50_000].to_vec();
    let mut nudge = |_| Ok(timed(|| ids.iter().try_for_each(|&id| scene.nudge(id, (0.0, 0.0, 0.1))))?.1);
    println!("move 50,000 of them from code: {:.1} ms", median((0..9).map(&mut nudge).collect::<Result<_, Error>>()?));
    Ok(())
}

fn falling_bodies() -> Result<(), Error> {
    let body = |i: u32| {
        let place = [i % 10, i / 10 % 10, i / 100].map(|step| step as f32 * 1.3 + (i % 7) as f32 * 0.04 + 1.0);
        format!("(model: \"{}\", position: {place:?}, body: ()),", ["cube", "sphere"][i as usize % 3 % 2])
    };
    let mut scene =
        Scene::from_ron(&format!("(entities: [(collider: Plane), {}])", (0..1000).map(body).collect::<String>()))?;
    let step = |step: u32| Ok(timed(|| scene.set_time(f64::from(step) / 120.0))?.1);
    let mut times: Vec<f64> = (1..=480).map(step).collect::<Result<_, Error>>()?;
    times.sort_by(f64::total_cmp);
    println!("step 1,000 bodies as they fall and pile up: {:.1} ms, 95th percentile {:.1} ms", times[240], times[456]);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    large_models(folder)?;
    many_entities(folder)?;
    Ok(falling_bodies()?)
}
