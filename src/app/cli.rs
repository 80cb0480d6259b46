//! The commands and their arguments.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::diagnostic::printable;
use crate::files::has_extension;
use crate::scene::{Hole, Name, Window};

const EXAMPLES: &str = "\
Examples:
  diorama                              open the demo
  diorama new room                     write a starter scene
  diorama scene.ron                    open a scene, and show each save
  diorama chair.glb                    open a model
  diorama render scene.ron -o out.png  make a picture, with no display
  diorama check --layout scene.ron     find mistakes, and what floats
  diorama export scene.ron -o out.glb  take it to Blender, Godot or Bevy";

/// Lay out a 3D scene in text, and see each save at once.
#[derive(Parser)]
#[command(version, args_conflicts_with_subcommands = true, after_help = EXAMPLES)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<CliCommand>,
    #[command(flatten)]
    pub run: RunArgs,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Open a window that reloads on save (the default)
    #[command(after_help = super::input::help())]
    Run(RunArgs),
    /// Draw the scene to a PNG, numbered PNGs or a GIF, with no display
    Render(RenderArgs),
    /// Report every problem, with no GPU
    Check(CheckArgs),
    /// Print the resolved scene, with no GPU
    Inspect(InspectArgs),
    /// Time frames off screen, while the view turns once around
    Bench(BenchArgs),
    /// Write the scene as a GLB, or pack its files in a zip
    Export(ExportArgs),
    /// Write a starter scene and its assets, overwriting nothing
    New {
        /// The folder, which is made if need be
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Tidy the layout of scene files, keeping their comments
    Fmt(FmtArgs),
    /// Serve a text editor, on standard input and output
    Lsp {
        /// Changes nothing; some editors always pass it
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a script that completes commands in a shell
    #[command(after_help = "Example:\n  diorama completions bash > ~/.local/share/bash-completion/completions/diorama")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args, Clone, Default)]
pub struct ViewArgs {
    /// Width and height, in place of the scene's `window.size`
    #[arg(long, value_name = "WxH", value_parser = size)]
    pub size: Option<[u32; 2]>,
    /// One of the scene's `cameras`, in place of its `camera`
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
    /// Part of the name of the graphics adapter to draw with
    #[arg(long, value_name = "NAME")]
    pub adapter: Option<String>,
}

#[derive(Args, Default)]
pub struct VarArgs {
    /// Give one of the scene's `vars` another value: a number or an expression
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    pub set: Vec<(Name, Hole)>,
}

#[derive(Args, Default)]
pub struct RunArgs {
    /// A scene, a model or a zip; left out, a demo
    pub scene: Option<PathBuf>,
    #[command(flatten)]
    pub vars: VarArgs,
    #[command(flatten)]
    pub framing: ViewArgs,
    /// Close the window after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub exit_after: Option<f64>,
    /// Draw nothing over the scene
    #[arg(long)]
    pub no_ui: bool,
}

#[derive(Args)]
pub struct RenderArgs {
    /// A scene, a model or a zip
    pub scene: PathBuf,
    #[command(flatten)]
    pub vars: VarArgs,
    /// A .png or .gif file. Several frames to OUT.png become OUT-0000.png and so on
    #[arg(short, long, value_name = "OUT", value_parser = picture)]
    pub output: PathBuf,
    #[command(flatten)]
    pub framing: ViewArgs,
    /// The scene time of the first frame
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds)]
    pub time: f64,
    /// Leave the background out
    #[arg(long)]
    pub transparent: bool,
    /// How many frames to draw [default: 1, or 60 for a turntable]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub frames: Option<u32>,
    /// Frames for each second of scene time
    #[arg(long, value_name = "F", default_value = "30", value_parser = rate)]
    pub fps: f64,
    /// Take the camera once around what it looks at, over all the frames
    #[arg(long)]
    pub turntable: bool,
}

#[derive(Args)]
pub struct CheckArgs {
    /// Scenes, models or zips
    #[arg(required = true, value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    #[command(flatten)]
    pub vars: VarArgs,
    /// Print the problems as JSON
    #[arg(long)]
    pub json: bool,
    /// Fail on warnings too
    #[arg(long)]
    pub strict: bool,
    /// Also warn of what floats, sinks into something, is a duplicate or is of an odd size
    #[arg(long)]
    pub layout: bool,
}

#[derive(Args)]
pub struct ExportArgs {
    /// A scene, a model or a zip
    pub scene: PathBuf,
    #[command(flatten)]
    pub vars: VarArgs,
    /// A .glb or .zip file
    #[arg(short, long, value_name = "OUT", value_parser = package)]
    pub output: PathBuf,
}

#[derive(Args)]
pub struct FmtArgs {
    /// Scene files
    #[arg(required = true, value_name = "SCENE")]
    pub scenes: Vec<PathBuf>,
    /// Change nothing, and fail if any file is untidy
    #[arg(long)]
    pub check: bool,
}

#[derive(Args)]
pub struct InspectArgs {
    /// A scene, a model or a zip
    pub scene: PathBuf,
    #[command(flatten)]
    pub vars: VarArgs,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The scene time to show
    #[arg(long, value_name = "SECONDS", default_value = "0", value_parser = seconds)]
    pub time: f64,
}

#[derive(Args)]
pub struct BenchArgs {
    /// A scene, a model or a zip
    pub scene: PathBuf,
    #[command(flatten)]
    pub vars: VarArgs,
    #[command(flatten)]
    pub framing: ViewArgs,
    /// How many equal steps the turn takes
    #[arg(long, value_name = "N", default_value = "60", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub frames: u32,
    /// Also time clicks, and a drag of what is at the middle of the picture
    #[arg(long)]
    pub editing: bool,
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=Window::MAX_SIDE).contains(side));
    let both = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    both.ok_or_else(|| format!("expected a size like 1280x720, each side from 1 to {}", Window::MAX_SIDE))
}

fn setting(text: &str) -> Result<(Name, Hole), String> {
    let (name, value) = text.split_once('=').ok_or("expected a var's name, `=` and a value, as in gap=1.5")?;
    Hole::of_var(name.trim(), value).map(|value| (name.trim().into(), value)).map_err(|error| printable(&error.message))
}

fn seconds(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|seconds| (0.0..=1e9).contains(seconds)).ok_or("expected seconds, from 0 to 1e9")
}

fn rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.01..=1e4).contains(rate)).ok_or("expected a rate from 0.01 to 10000")
}

fn picture(text: &str) -> Result<PathBuf, &'static str> {
    has_extension(text, &["png", "gif"]).then(|| text.into()).ok_or("expected a name that ends in .png or .gif")
}

fn package(text: &str) -> Result<PathBuf, &'static str> {
    has_extension(text, &["glb", "zip"]).then(|| text.into()).ok_or("expected a name that ends in .glb or .zip")
}
