//! A folder of files to test on, and ways to look at the results.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::{Duration, SystemTime};

use diorama::Scene;
use diorama::glam::Vec3;
use diorama::image::{ImageFormat, Rgba, RgbaImage};
use serde_json::Value;

pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");
pub const RED: [u8; 4] = [255, 0, 0, 255];
pub const GREEN: [u8; 4] = [0, 255, 0, 255];
pub const BLUE: [u8; 4] = [0, 0, 255, 255];
pub const WHITE: [u8; 4] = [255; 4];
pub const BLACK: [u8; 4] = [0, 0, 0, 255];

/// A square of 2 m with UVs, which faces up once it is stood upright. The top of its image is at +Y.
pub const SQUARE: &str = "v -1 0 1\nv 1 0 1\nv 1 0 -1\nv -1 0 -1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";

/// Settings that show X and Y from -1 to 1, from above, with light values unchanged.
pub const FROM_ABOVE: &str =
    r#"background: "black", render: (tonemap: Off), camera: (position: (0, 0, 10), look_at: (0, 0, 0), ortho: 2),"#;

/// Lights under which a matt surface shows its own colour.
pub const EVEN_LIGHT: &str = "(light: Sun(intensity: 0)), (light: Ambient(intensity: 1)),";

pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Dates the file in the past, since one that was only just written is read twice to be sure of it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = std::fs::File::create(path).unwrap();
        file.write_all(content.as_ref()).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
        self
    }

    pub fn load(&self, name: &str) -> Scene {
        Scene::load(self.path(name)).unwrap()
    }

    /// Writes a scene and loads it.
    pub fn scene(&self, text: &str) -> Scene {
        self.write("scene.ron", text).load("scene.ron")
    }

    /// A model from above, in even light.
    pub fn top_view(&self, model: &str) -> Picture {
        Picture::of(&mut self.scene(&format!(r#"({FROM_ABOVE} entities: [{EVEN_LIGHT} (model: "{model}")])"#)))
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_diorama"));
        command.args(arguments).current_dir(self.0.path()).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.command(arguments).output().unwrap()
    }

    /// The output of a command that is given `--json`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[arguments, &["--json"]].concat());
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", stderr(&output)))
    }

    /// Each problem of a file, as `file:line: severity: message; help`.
    pub fn problems(&self, name: &str) -> Vec<String> {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let row = |row: &Value| {
            let [file, severity, message, help] = ["file", "severity", "message", "help"].map(|key| text(&row[key]));
            format!("{file}:{}: {severity}: {message}; {help}", row["line"])
        };
        self.json(&["check", name])["diagnostics"].as_array().unwrap().iter().map(row).collect()
    }

    /// Asserts that a file has exactly one problem, and that it holds each of `parts`.
    #[track_caller]
    pub fn assert_problem(&self, name: &str, parts: &[&str]) {
        let problems = self.problems(name);
        assert!(problems.len() == 1 && parts.iter().all(|part| problems[0].contains(part)), "{problems:#?}");
    }
}

/// A scene of some fields, each with a comma after it, and some entities.
#[track_caller]
pub fn scene_of(head: &str, entities: &str) -> Scene {
    Scene::from_ron(&format!("({head} entities: [{entities}])")).unwrap()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

pub fn example(name: &str) -> PathBuf {
    Path::new(ROOT).join("scenes").join(name)
}

pub fn png_of(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    RgbaImage::from_fn(width, height, |x, y| Rgba(pixel(x, y))).write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

pub fn png(color: [u8; 4]) -> Vec<u8> {
    png_of(4, 4, |_, _| color)
}

/// An image whose left and right halves differ.
pub fn halves(left: [u8; 4], right: [u8; 4]) -> Vec<u8> {
    png_of(64, 64, |x, _| if x < 32 { left } else { right })
}

pub fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

pub fn numbers(value: &Value) -> Vec<f32> {
    value.as_array().unwrap().iter().map(|number| number.as_f64().unwrap() as f32).collect()
}

#[track_caller]
pub fn assert_near(actual: Vec3, expected: impl Into<Vec3>, tolerance: f32) {
    let expected = expected.into();
    assert!(actual.abs_diff_eq(expected, tolerance), "{actual} is not {expected}");
}

/// Where the entity with this path is in the world.
#[track_caller]
pub fn place_of(scene: &Scene, path: &str) -> Vec3 {
    scene.matrix(scene.find(path).unwrap()).unwrap().translation.into()
}

/// A square picture, addressed from -1 to 1 with Y up.
pub struct Picture(pub RgbaImage);

impl Picture {
    pub fn of(scene: &mut Scene) -> Self {
        Self(scene.render(100, 100).unwrap())
    }

    /// These entities as [`FROM_ABOVE`] shows them.
    pub fn from_above(entities: &str) -> Self {
        Self::of(&mut Scene::from_ron(&format!("({FROM_ABOVE} entities: [{entities}])")).unwrap())
    }

    pub fn at(&self, x: f32, y: f32) -> [u8; 4] {
        let side = self.0.width() as f32 / 2.0;
        self.0.get_pixel(((1.0 + x) * side) as u32, ((1.0 - y) * side) as u32).0
    }

    /// The green channel in linear light.
    pub fn light(&self, x: f32, y: f32) -> f32 {
        let value = f32::from(self.at(x, y)[1]) / 255.0;
        if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
    }

    /// Allows for the few percent that even a matt surface reflects of white light.
    #[track_caller]
    pub fn assert_color(&self, (x, y): (f32, f32), expected: [u8; 4]) {
        let actual = self.at(x, y);
        let near = |(a, b): (&u8, u8)| a.abs_diff(b) <= if b < 64 { 50 } else { 8 };
        assert!(actual.iter().zip(expected).all(near), "at ({x}, {y}), {actual:?} is not {expected:?}");
    }

    #[track_caller]
    pub fn assert_light(&self, (x, y): (f32, f32), expected: f32, tolerance: f32) {
        let actual = self.light(x, y);
        assert!((actual - expected).abs() <= tolerance, "at ({x}, {y}), {actual} is not {expected}");
    }
}
