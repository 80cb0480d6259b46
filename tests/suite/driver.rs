//! A window of the program on an X server of its own, and a hand to drive it with.

use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::common::Folder;
use crate::display::{Display, Running, wait_until};

#[track_caller]
pub fn wait_to_equal<A: PartialEq<B> + std::fmt::Debug, B: std::fmt::Debug + ?Sized>(
    actual: impl Fn() -> A,
    expected: &B,
) {
    assert!(crate::display::comes_true(|| actual() == *expected), "{:?} never became {expected:?}", actual());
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
