//! `render`: one PNG, numbered PNGs or a GIF.

use std::f32::consts::TAU;
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};
use image::codecs::gif::{GifEncoder, Repeat};
use image::{Delay, Frame, ImageFormat, RgbaImage};

use super::{cli, commands, terminal};
use crate::bounds::Bounds;
use crate::diagnostic::Error;
use crate::files::{Outputs, has_extension, unwritable};
use crate::render::{Gpu, ViewOptions};
use crate::runner::Scene;
use crate::world::CameraPose;

pub fn render(arguments: &cli::RenderArgs) -> Result<(), Error> {
    let (mut scene, gpu) = commands::load_with_gpu(&arguments.scene, &arguments.vars, &arguments.framing)?;
    scene.draw_with(gpu);
    let outputs = Outputs::protecting(&scene.loader.lock().files);
    let size = arguments.framing.size.unwrap_or(scene.settings().window.size);
    let camera = |scene: &Scene| scene.settings().require_camera(arguments.framing.camera.as_deref(), scene.time());
    camera(&scene)?;
    let count = arguments.frames.unwrap_or(if arguments.turntable { 60 } else { 1 });
    let framed = scene.world.extent().bounds;
    let framed = if arguments.turntable { from_every_side(framed) } else { framed };
    let modes = ViewOptions { transparent: arguments.transparent, ..ViewOptions::default() };
    let bar = terminal::bar("rendering", count.into());
    let mut draw = |number: u32| -> Result<RgbaImage, Error> {
        scene.set_time(arguments.time + f64::from(number) / arguments.fps)?;
        let mut view = CameraPose::of(&camera(&scene)?, scene.world.origin(), size, || framed);
        if arguments.turntable {
            view.orbit(Vec2::X * TAU * number as f32 / count as f32);
        }
        let picture = scene.picture(&view, &modes, size)?;
        bar.inc((count > 1).into());
        Ok(picture)
    };

    let path = &arguments.output;
    if has_extension(path, &["gif"]) {
        return outputs.write(path, || {
            let mut bytes = Vec::new();
            let mut gif = GifEncoder::new_with_speed(&mut bytes, 10);
            gif.set_repeat(Repeat::Infinite).map_err(|error| unwritable(path, error))?;
            // A GIF counts in hundredths of a second, so frames differ in length to keep the pace.
            let ends_at = |number: u32| (f64::from(number) * 100.0 / arguments.fps).round() as u32;
            for number in 0..count {
                let delay = Delay::from_numer_denom_ms((ends_at(number + 1) - ends_at(number)).max(2) * 10, 1);
                gif.encode_frame(Frame::from_parts(draw(number)?, 0, 0, delay))
                    .map_err(|error| unwritable(path, error))?;
            }
            drop(gif);
            Ok(bytes)
        });
    }
    let path_of = |number| if count == 1 { path.clone() } else { numbered(path, number, count) };
    (0..count).try_for_each(|number| outputs.check(&path_of(number)))?;
    (0..count).try_for_each(|number| write_png(&outputs, &path_of(number), || draw(number)))
}

fn write_png(outputs: &Outputs, path: &Path, draw: impl FnOnce() -> Result<RgbaImage, Error>) -> Result<(), Error> {
    outputs.write(path, || {
        let mut bytes = std::io::Cursor::new(Vec::new());
        draw()?.write_to(&mut bytes, ImageFormat::Png).map_err(|error| unwritable(path, error))?;
        Ok(bytes.into_inner())
    })
}

/// Saves the view at full quality in the working directory, under a name that is free, and returns that.
pub fn screenshot(
    scene: &mut Scene,
    gpu: Gpu,
    view: &CameraPose,
    modes: &ViewOptions,
    size: [u32; 2],
) -> Result<PathBuf, Error> {
    let stem = scene
        .snapshot
        .project
        .as_ref()
        .and_then(|project| project.files[0].path.file_stem())
        .unwrap_or_default()
        .to_string_lossy();
    let names = (1..u32::MAX).map(|number| PathBuf::from(format!("{}-{number}.png", stem.trim_matches(['<', '>']))));
    let path = names.into_iter().find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    scene.draw_with(gpu);
    let picture = scene.picture(view, modes, size);
    scene.stop_drawing();
    // The name is free, so there is no file to spare, and no need to wait for a load.
    write_png(&Outputs::default(), &path, || Ok(picture?)).map(|()| path)
}

/// A box that is as wide as `bounds` ever looks while the camera goes around it.
fn from_every_side(bounds: Bounds) -> Bounds {
    let half = bounds.size().truncate().length() / 2.0;
    bounds.nonempty().map_or(bounds, |bounds| {
        Bounds::around(bounds.center(), Vec3::new(half * 0.8, half * 0.8, bounds.size().z / 2.0))
    })
}

fn numbered(path: &Path, number: u32, count: u32) -> PathBuf {
    let digits = (count - 1).to_string().len().max(4);
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number:0digits$}.png"));
    path.with_file_name(name)
}
