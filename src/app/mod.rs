//! The command line and the window.

mod bench;
mod camera_control;
mod cli;
mod clock;
mod commands;
mod demo;
mod export;
mod fmt_and_new;
mod input;
mod inspect;
mod loader_thread;
mod render_command;
mod terminal;
mod ui;
mod viewer;
mod window;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use cli::{Cli, CliCommand};

/// Runs the `diorama` command with the process's arguments.
pub fn main() -> ExitCode {
    let cli = Cli::parse();
    let result = match cli.command.unwrap_or(CliCommand::Run(cli.run)) {
        CliCommand::Run(arguments) => {
            window::open(commands::unloaded(arguments.scene.as_deref(), &arguments.vars), arguments, None)
        }
        CliCommand::Render(arguments) => render_command::render(&arguments),
        CliCommand::Check(arguments) => commands::check(&arguments),
        CliCommand::Inspect(arguments) => inspect::inspect(&arguments),
        CliCommand::Bench(arguments) => bench::bench(&arguments),
        CliCommand::Export(arguments) => export::export(&arguments),
        CliCommand::Completions { shell } => {
            // The library panics if it cannot write, as to a pipe that has closed.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "diorama", &mut script);
            terminal::print(|out| out.write_all(&script))
        }
        CliCommand::New { folder } => fmt_and_new::new(&folder),
        CliCommand::Fmt(arguments) => fmt_and_new::fmt(&arguments),
        CliCommand::Lsp { .. } => crate::lsp::serve().map_err(Into::into),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            terminal::report(&error.diagnostics);
            ExitCode::FAILURE
        }
    }
}
