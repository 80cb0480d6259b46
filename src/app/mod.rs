//! The command line and the window.

mod author;
mod bench;
mod cli;
mod clock;
mod commands;
mod demo;
mod export;
mod flight;
mod input;
mod inspect;
mod pictures;
mod terminal;
mod ui;
mod watch;
mod window;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, Command};

/// Runs the `diorama` command with the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command.unwrap_or(Command::Run(cli.run)) {
        Command::Run(arguments) => commands::run(arguments),
        Command::Render(arguments) => pictures::render(&arguments),
        Command::Check(arguments) => commands::check(&arguments),
        Command::Inspect(arguments) => inspect::inspect(&arguments),
        Command::Bench(arguments) => bench::bench(&arguments),
        Command::Export(arguments) => export::export(&arguments),
        Command::Completions { shell } => {
            // The library panics if it cannot write, as to a pipe that has closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "diorama", &mut script);
            terminal::print(|out| out.write_all(&script))
        }
        Command::New { folder } => author::new(&folder),
        Command::Fmt(arguments) => author::fmt(&arguments),
        Command::Lsp { .. } => crate::lsp::serve().map_err(Into::into),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error.diagnostics);
            ExitCode::FAILURE
        }
    }
}
