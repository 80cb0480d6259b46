//! Results to standard output, and messages and progress to standard error.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::assets::Progress;
use crate::diagnostic::{Diagnostic, Error, counted, is_control};
use crate::files;

/// More than this would only scroll the first ones away.
const MAX_SHOWN: usize = 50;

/// A load that is over sooner than this shows no progress.
pub const PATIENCE: Duration = Duration::from_millis(250);

pub fn say(message: impl std::fmt::Display) {
    // There is nowhere to report that standard error is closed.
    let _ = writeln!(anstream::stderr(), "{message}");
}

pub fn report(diagnostics: &[Diagnostic]) {
    for diagnostic in diagnostics.iter().take(MAX_SHOWN) {
        say(diagnostic.styled() + "\n");
    }
    if diagnostics.len() > MAX_SHOWN {
        say(format!("… and {} more; `diorama check --json` lists them", diagnostics.len() - MAX_SHOWN));
    }
}

/// "2 errors and 1 warning", or "no problems".
pub fn summary(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    let counts = [(errors, "error"), (diagnostics.len() - errors, "warning")];
    let parts: Vec<String> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun)).collect();
    if parts.is_empty() { "no problems".to_owned() } else { parts.join(" and ") }
}

/// Writes a result. A reader that stops early, as `head` does, is no failure.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write the result: {}", files::reason(&error))).into())
        }
        _ => Ok(()),
    }
}

pub fn print_json(value: &impl serde::Serialize) -> Result<(), Error> {
    print(|out| {
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, EscapeControls))?;
        writeln!(out)
    })
}

/// JSON itself escapes only ASCII's control characters.
struct EscapeControls;

impl serde_json::ser::Formatter for EscapeControls {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, out: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((at, control)) = text.char_indices().find(|&(_, c)| is_control(c)) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(control))?;
            text = &text[at + control.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

/// It shows only on a terminal.
pub fn bar(label: &'static str, length: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{prefix} {wide_bar} {percent:>3}%")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(length).with_style(style).with_prefix(label).with_finish(indicatif::ProgressFinish::AndClear)
}

/// Shows a bar while `load` takes long.
pub fn while_loading<T>(progress: &Progress, load: impl FnOnce() -> T) -> T {
    if !io::stderr().is_terminal() {
        return load();
    }
    std::thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            let mut shown = None;
            while ended.recv_timeout(if shown.is_some() { PATIENCE / 4 } else { PATIENCE })
                == Err(RecvTimeoutError::Timeout)
            {
                if let Some(fraction) = progress.fraction() {
                    shown.get_or_insert_with(|| bar("loading", 1000)).set_position((fraction * 1000.0) as u64);
                }
            }
        });
        load()
    })
}
