//! The command line: definitions, and one short module for each command.

mod detect;
mod doctor;
mod explain;
mod export;
mod flags;
mod generate;
mod manual;
mod remove;
mod verify;
mod wizard;

use std::{ffi::OsString, process::ExitCode};

use clap::{Parser, Subcommand};

use super::output;
use crate::base::{Host, Result, logging};

/// Gets a Bazel project building with CUDA at the first try. With no command, it opens the wizard.
#[derive(Parser)]
#[command(name = "cudaconf", version, args_conflicts_with_subcommands = true, after_help = wizard::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    wizard: wizard::Args,
}

#[derive(Subcommand)]
enum Command {
    Generate(generate::Args),
    Detect(detect::Args),
    Doctor(doctor::Args),
    Explain(explain::Args),
    Verify(verify::Args),
    Remove(remove::Args),
    Export(export::Args),
    Completions(manual::CompletionsArgs),
    Man(manual::ManArgs),
    Schema(manual::SchemaArgs),
}

fn success_if(condition: bool) -> ExitCode {
    if condition {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    }
}

pub fn run(host: &Host, arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    logging::start(host);
    let host = &Host {
        show_progress: Some(output::progress),
        ..host.clone()
    };
    dispatch(host, Cli::parse_from(arguments)).unwrap_or_else(|error| {
        output::report(&output::findings::error(&error));
        ExitCode::from(error.exit_status())
    })
}

fn dispatch(host: &Host, cli: Cli) -> Result<ExitCode> {
    let Some(command) = cli.command else {
        return wizard::run(host, &cli.wizard);
    };
    match command {
        Command::Generate(args) => generate::run(host, &args),
        Command::Remove(args) => remove::run(host, &args),
        Command::Export(args) => export::run(host, &args),
        Command::Schema(_) => manual::schema(),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(_) => manual::man(),
        Command::Detect(args) => detect::run(host, &args),
        Command::Doctor(args) => doctor::run(host, &args),
        Command::Explain(args) => explain::run(host, &args),
        Command::Verify(args) => verify::run(host, &args),
    }
}
