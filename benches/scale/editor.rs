//! The language server, as an editor sees it.

use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::{Outcome, median, timed, wide};

pub fn run(folder: &Path, count: usize) -> Outcome<()> {
    let mut server =
        Command::new(env!("CARGO_BIN_EXE_diorama")).arg("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) = server.stdin.take().zip(server.stdout.take()).ok_or("no pipes")?;
    let mut output = BufReader::new(output);
    // Each message here has one answer: a response, or the diagnostics.
    let mut send = |method: &str, params: Value| {
        let is_request = !method.contains("did") && method != "initialized";
        let message: Message = if is_request {
            Request::new(1.into(), method.into(), params).into()
        } else {
            Notification::new(method.into(), params).into()
        };
        Ok(timed(|| {
            Ok(message
                .write(&mut input)
                .and_then(|()| if method == "initialized" { Ok(None) } else { Message::read(&mut output) })?)
        })?
        .1)
    };
    let uri = format!("file://{}", folder.join("typed.ron").display());
    send("initialize", json!({"capabilities": {}}))?;
    send("initialized", json!({}))?;
    let text = wide::written(count).replace('§', "1");
    let opened: f64 = send(
        "textDocument/didOpen",
        json!({"textDocument": {"uri": uri, "languageId": "ron", "version": 0, "text": text}}),
    )?;

    let (line, mut checks, mut completions) = (count, Vec::new(), Vec::new());
    for (column, letter) in r#"(model: "cone", on: "e12"), "#.chars().enumerate() {
        let [before, after] = [column, column + 1].map(|column| json!({"line": line, "character": column}));
        let change = json!({"range": {"start": before, "end": before}, "text": letter});
        checks.push(send(
            "textDocument/didChange",
            json!({"textDocument": {"uri": uri, "version": column + 1}, "contentChanges": [change]}),
        )?);
        completions.push(send("textDocument/completion", json!({"textDocument": {"uri": uri}, "position": after}))?);
    }
    let hover: Outcome<f64> =
        send("textDocument/hover", json!({"textDocument": {"uri": uri}, "position": {"line": line, "character": 10}}));
    let worst = |times: &[f64]| times.iter().copied().fold(0.0, f64::max);
    println!(
        "language server, {count} entities: open {opened:.0} ms; for each key, diagnostics {:.1} ms (worst {:.1}) and completion {:.1} ms (worst {:.1}); hover {:.0} ms",
        median(checks.clone()),
        worst(&checks),
        median(completions.clone()),
        worst(&completions),
        hover?
    );
    server.kill()?;
    Ok(server.wait().map(drop)?)
}
