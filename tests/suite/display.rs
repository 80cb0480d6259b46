//! An X server of the test's own, whose pixels can be read, and a window on it.

use std::fmt::Debug;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::common::Folder;

/// Long enough for the slowest machine. It bounds a failure, and measures nothing.
const PATIENCE: Duration = Duration::from_secs(15);

/// A process that ends with the test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

pub struct Display {
    pub name: String,
    _server: Running,
    folder: tempfile::TempDir,
}

impl Display {
    pub fn start() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut server = Command::new("Xvfb");
        server
            .args(["-displayfd", "1", "-screen", "0", "800x600x24", "-nocursor", "-noreset", "-fbdir"])
            .arg(folder.path());
        let mut server =
            Running(server.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().expect("Xvfb is installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut number).unwrap();
        Self { name: format!(":{}", number.trim()), _server: server, folder }
    }

    /// The red, green and blue of every pixel, row by row.
    pub fn pixels(&self) -> Vec<[u8; 3]> {
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let header = |field: usize| u32::from_be_bytes(dump.as_chunks().0[field]) as usize;
        dump[header(0) + 12 * header(19)..]
            .as_chunks()
            .0
            .iter()
            .map(|&[blue, green, red, _]| [red, green, blue])
            .collect()
    }

    pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        self.pixels()[y * 800 + x]
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let began = Instant::now();
    while !holds() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(15));
    }
}

#[track_caller]
pub fn wait_to_equal<A: PartialEq<B> + Debug, B: Debug + ?Sized>(actual: impl Fn() -> A, expected: &B) {
    let began = Instant::now();
    while actual() != *expected {
        assert!(began.elapsed() < PATIENCE, "{:?} never became {expected:?}", actual());
        std::thread::sleep(Duration::from_millis(15));
    }
}

pub struct Window {
    pub process: Running,
    pub display: Display,
    pub log: std::path::PathBuf,
}

impl Window {
    pub fn open(folder: &Folder, arguments: &[&str]) -> Self {
        Self::open_with(folder, folder.command(&[arguments, &["--size", "200x150", "--no-ui"]].concat()))
    }

    pub fn open_with(folder: &Folder, mut command: Command) -> Self {
        let (display, log) = (Display::start(), folder.path("log/stderr"));
        folder.write("log/stderr", "");
        command.env("DISPLAY", &display.name).stderr(fs::File::create(&log).unwrap());
        Self { process: Running(command.spawn().unwrap()), display, log }
    }

    /// Runs xdotool, with the window as its `%1`.
    pub fn xdotool(&self, words: &str) -> String {
        let mut command = Command::new("xdotool");
        command
            .args(["search", "--sync", "--onlyvisible", "--name", "."])
            .args(words.split(' '))
            .env("DISPLAY", &self.display.name);
        String::from_utf8(command.output().expect("xdotool is installed").stdout).unwrap()
    }

    pub fn keys(&self, words: &str) {
        self.xdotool("windowfocus --sync %1");
        assert!(
            Command::new("xdotool")
                .args(words.split(' '))
                .env("DISPLAY", &self.display.name)
                .status()
                .unwrap()
                .success()
        );
    }

    #[track_caller]
    pub fn wait_for(&self, (x, y): (usize, usize), color: [u8; 4]) {
        wait_to_equal(|| self.display.pixel(x, y), &color[..3]);
    }

    #[track_caller]
    pub fn wait_to_say(&self, text: &str) {
        wait_until(&format!("it says {text}"), || fs::read_to_string(&self.log).unwrap().contains(text));
    }

    /// Does something, waits for the picture to change, and returns it once it is still again.
    #[track_caller]
    pub fn changed_by(&self, act: impl FnOnce()) -> Vec<[u8; 3]> {
        let before = self.still();
        act();
        wait_until("the picture changes", || self.display.pixels() != before);
        self.still()
    }

    pub fn still(&self) -> Vec<[u8; 3]> {
        wait_until("it is idle", || self.is_idle());
        self.display.pixels()
    }

    /// Whether it uses no processor time for a while.
    pub fn is_idle(&self) -> bool {
        let ticks = || {
            let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.0.id())).unwrap();
            stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum::<u64>()
        };
        let before = ticks();
        std::thread::sleep(Duration::from_millis(300));
        ticks() == before
    }
}
