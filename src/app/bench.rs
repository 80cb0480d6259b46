//! `bench`: frames off screen, and what editing adds to them.

use std::f32::consts::TAU;
use std::time::Instant;

use glam::{UVec2, Vec2};
use serde_json::json;

use super::{cli, commands, terminal};
use crate::diagnostic::{Diagnostic, Error};
use crate::editor::{Editor, Grabbed, Viewport};
use crate::render::{FrameStats, Offscreen, Quality};
use crate::runner::Scene;

/// The median and the 95th percentile.
fn spread(mut times: Vec<f64>) -> [f64; 2] {
    times.sort_by(f64::total_cmp);
    [f64::midpoint(times[(times.len() - 1) / 2], times[times.len() / 2]), times[(times.len() * 95).div_ceil(100) - 1]]
}

fn milliseconds<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<f64, Error> {
    let began = Instant::now();
    work().map(|_| began.elapsed().as_secs_f64() * 1e3)
}

pub fn bench(arguments: &cli::BenchArgs) -> Result<(), Error> {
    let (mut scene, gpu) = commands::load_with_gpu(&arguments.scene, &arguments.vars, &arguments.framing)?;
    let (adapter, largest) = (gpu.name(), gpu.largest_side());
    let size = arguments.framing.size.unwrap_or(scene.settings().window.size).map(|side| side.min(largest));
    let mut view = scene.world.view(&scene.settings().require_camera(arguments.framing.camera.as_deref(), 0.0)?, size);
    let mut offscreen = Offscreen::new(gpu.clone(), Quality::for_window(&gpu));
    // The first frame uploads the scene and builds its pipelines, which is start-up and not a frame's work.
    offscreen.draw(&mut scene.world, &view, size)?;

    let mut tallies = Vec::new();
    let frame = |frame: u32| {
        view.yaw += TAU / arguments.frames as f32;
        milliseconds(|| {
            scene.set_time(f64::from(frame) / 60.0)?;
            tallies.push(offscreen.draw(&mut scene.world, &view, size)?);
            Ok(())
        })
    };
    let [median, p95] = spread((1..=arguments.frames).map(frame).collect::<Result<_, _>>()?);
    let mean = |count: fn(&FrameStats) -> u64| tallies.iter().map(count).sum::<u64>().div_ceil(tallies.len() as u64);
    let (triangles, draws) = (mean(|stats| stats.triangles), mean(|stats| stats.draws));
    let viewport = Viewport { view, size, scale: 1.0 };
    let editing =
        arguments.editing.then(|| editing(&mut scene, &mut offscreen, &viewport, arguments.frames)).transpose()?;
    if arguments.json {
        let mut report =
            json!({"median_ms": median, "p95_ms": p95, "triangles": triangles, "draws": draws, "adapter": adapter});
        if let Some([pick, drag]) = editing {
            (report["pick_ms"], report["drag_ms"]) = (pick.into(), drag.into());
        }
        return terminal::print_json(&report);
    }
    terminal::print(|out| {
        let [width, height] = size;
        writeln!(
            out,
            "{median:.2} ms a frame (median), {p95:.2} ms (95th percentile) at {width}×{height} on {adapter}"
        )?;
        writeln!(out, "{triangles} triangles in {draws} draws, on average")?;
        editing.into_iter().try_for_each(|[pick, drag]| {
            writeln!(out, "{pick:.2} ms to pick and select; a drag adds {drag:.2} ms to a frame")
        })
    })
}

/// The median times of a click, and of what a step of a drag adds to a frame. It writes nothing.
fn editing(scene: &mut Scene, offscreen: &mut Offscreen, viewport: &Viewport, steps: u32) -> Result<[f64; 2], Error> {
    let (middle, mut editor) = (UVec2::from(viewport.size).as_vec2() / 2.0, Editor::default());
    let mut click = |step: u32| {
        let at = middle * (1.0 + Vec2::new((step % 5) as f32, (step % 7) as f32) / 10.0 * (steps - step).min(1) as f32);
        milliseconds(|| {
            editor.click(scene, offscreen.renderer.pick(&scene.world, &viewport.view, viewport.size, at), false);
            Ok(())
        })
    };
    let [pick, _] = spread((1..=steps).map(&mut click).collect::<Result<_, _>>()?);
    let pick_middle = |scene: &mut Scene| offscreen.renderer.pick(&scene.world, &viewport.view, viewport.size, middle);
    if editor.grab(scene, viewport, (middle, true), pick_middle) != Grabbed::Selection {
        return Err(Diagnostic::error("there is nothing at the middle of the picture to drag").into());
    }
    let step = |step: u32| {
        let dragging = milliseconds(|| {
            editor.drag(scene, viewport, middle + Vec2::X * (step % 40) as f32, false);
            Ok(offscreen.draw_outlined(&mut scene.world, &viewport.view, viewport.size, &editor.selection.outlined)?)
        })?;
        Ok(dragging - milliseconds(|| Ok(offscreen.draw(&mut scene.world, &viewport.view, viewport.size)?))?)
    };
    Ok([pick, spread((1..=steps).map(step).collect::<Result<_, Error>>()?)[0]])
}
