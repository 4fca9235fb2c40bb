//! The command line: definitions, and one short module for each command.

mod detect;
mod doctor;
mod editor;
mod explain;
mod export;
mod farm;
mod flags;
mod generate;
mod help;
mod hints;
mod init;
mod install;
mod manual;
mod remove;
mod signals;
mod verify;
mod wizard;

use std::{ffi::OsString, process::ExitCode};

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use super::{
    marks,
    output::{self, findings::FindingsJson},
};
use crate::base::{Error, Host, Result, logging, process};

/// Gets a Bazel project building with CUDA. With no command, it opens the wizard.
#[derive(Parser)]
#[command(name = "cudaconf", version, args_conflicts_with_subcommands = true, override_usage = "cudaconf [COMMAND] [OPTIONS]", after_long_help = wizard::EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    wizard: wizard::Args,
}

#[derive(Subcommand)]
enum Command {
    Generate(generate::Args),
    Init(init::Args),
    Install(install::Args),
    Uninstall(install::UninstallArgs),
    Detect(detect::Args),
    Doctor(doctor::Args),
    Explain(explain::Args),
    Verify(verify::Args),
    Editor(editor::Args),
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
    marks::choose_for_lines(host);
    let host = &Host {
        show_progress: Some(output::progress),
        ..host.clone()
    };
    let arguments: Vec<_> = arguments.into_iter().collect();
    let print_as_json = |error: &Error| {
        if arguments.iter().any(|word| word == "--json") {
            let _ = output::print_json(&FindingsJson::of(&error.as_findings()));
        }
    };
    let result = match parse(&arguments) {
        Ok(cli) => {
            process::remove_abandoned_folders();
            dispatch(host, cli)
        }
        Err(error) => Err(hints::instead_of(&error).unwrap_or_else(|| {
            if error.use_stderr() {
                let text = error.to_string();
                let message = text.lines().next().unwrap_or_default();
                print_as_json(&Error::usage(
                    message.trim_start_matches("error: "),
                    "see --help",
                ));
            }
            error.exit()
        })),
    };
    process::clean_up();
    result.unwrap_or_else(|error| {
        output::report(&output::findings::error(&error));
        print_as_json(&error);
        ExitCode::from(error.exit_status())
    })
}

fn parse(arguments: &[OsString]) -> Result<Cli, clap::Error> {
    let mut command =
        Cli::command().mut_subcommand("doctor", |doctor| doctor.mut_args(flags::hide_rare_choices));
    if arguments.iter().any(|word| word == "-h") {
        command = help::shortened(command);
    }
    Cli::from_arg_matches(&command.try_get_matches_from(arguments)?)
}

fn dispatch(host: &Host, cli: Cli) -> Result<ExitCode> {
    let needs_no_folder = matches!(
        cli.command,
        Some(
            Command::Detect(_)
                | Command::Explain(_)
                | Command::Completions(_)
                | Command::Man(_)
                | Command::Schema(_)
        )
    );
    if host.current_dir_is_gone && !needs_no_folder {
        return Err(Error::usage(
            "the current folder no longer exists",
            "change to a folder that exists",
        ));
    }
    let Some(command) = cli.command else {
        return wizard::run(host, &cli.wizard);
    };
    match command {
        Command::Generate(args) => generate::run(host, &args),
        Command::Init(args) => init::run(host, &args),
        Command::Install(args) => install::run(host, &args),
        Command::Uninstall(args) => install::uninstall(host, &args),
        Command::Remove(args) => remove::run(host, &args),
        Command::Export(args) => export::run(host, &args),
        Command::Schema(_) => manual::schema(),
        Command::Completions(args) => manual::completions(&args),
        Command::Man(_) => manual::man(),
        Command::Detect(args) => detect::run(host, &args),
        Command::Doctor(args) => doctor::run(host, &args),
        Command::Explain(args) => explain::run(host, &args),
        Command::Editor(args) => editor::run(host, &args),
        Command::Verify(args) => verify::run(host, &args),
    }
}
