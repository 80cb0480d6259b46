//! Opening a line of a file in the user's text editor. No shell sees the path.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::diagnostic::Place;
use crate::files::reason;

pub fn open_in_editor(place: &Place) -> Result<(), String> {
    let chosen =
        ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let words = shlex::split(&chosen.ok_or("set `VISUAL` or `EDITOR` to your text editor")?);
    let (program, options) =
        words.as_deref().and_then(<[_]>::split_first).ok_or("`VISUAL` or `EDITOR` has an open quote")?;
    // An absolute path cannot be taken for an option.
    let file = std::path::absolute(&place.file)
        .ok()
        .filter(|file| file.is_file())
        .ok_or("this scene is not a file on disk")?;
    let mut with_line = file.clone().into_os_string();
    with_line.push(format!(":{}", place.line));
    let arguments: Vec<OsString> = match &*Path::new(program).file_stem().unwrap_or_default().to_string_lossy() {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), with_line],
        "subl" | "zed" | "zeditor" | "hx" | "helix" => vec![with_line],
        "kate" | "idea" | "rustrover" | "clion" => vec!["--line".into(), place.line.to_string().into(), file.into()],
        _ => vec![format!("+{}", place.line).into(), file.into()],
    };
    let started = Command::new(program).args(options).args(arguments).spawn();
    let mut editor = started.map_err(|error| format!("cannot run `{program}`: {}", reason(&error)))?;
    std::thread::spawn(move || editor.wait());
    Ok(())
}
