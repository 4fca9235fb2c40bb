use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::{farm, flags::ChoiceFlags, signals::end_on_signals, success_if};
use crate::{
    base::{Host, Result},
    session::{Occasion, Session},
    ui::download,
    ui::output::{
        self,
        changes::{self, Extent},
        findings::findings,
        summary,
    },
};

/// Write the configuration, with no questions
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  # Write the recommended configuration, or repeat the last one.
  cudaconf generate
  # Choose the toolkit, the GPUs and the linking.
  cudaconf generate --cuda 12.8 --arch A100,H100 --link static
  # Download a toolkit, and pin it for the team in cudaconf.lock.
  cudaconf generate --cuda download --with cublas --yes
  # Add a configuration for `bazel build --config=clang`.
  cudaconf generate --profile clang --compiler clang
  # In CI, fail if the files are out of date.
  cudaconf generate --check")]
pub struct Args {
    /// Print the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// With --dry-run, also show new generated files
    #[arg(short, long)]
    verbose: bool,
    /// Exit with status 1 if the files are out of date
    #[arg(long)]
    check: bool,
    /// Skip the test compile
    #[arg(long)]
    skip_trial: bool,
    /// Overwrite your edits to generated files, keeping copies
    #[arg(long)]
    force: bool,
    /// Agree to a download and its licence
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    choices: ChoiceFlags,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let host = &args.choices.host(host)?;
    let request = args.choices.request(host)?;
    let turn = (!args.dry_run && !args.check)
        .then(|| request.take_turn(host))
        .transpose()?;
    let mut session = Session::open(host, &request)?;
    let occasion = if args.check {
        Occasion::Checking
    } else {
        Occasion::Configuring
    };
    if farm::ask_if_due(host, &mut session, occasion)? {
        end_on_signals()?;
    }
    for command in session.checks_of_images().iter().filter(|_| args.check) {
        output::progress(&format!(
            "The farm was not asked whether its image has changed. To ask it: {command}"
        ));
    }
    session.scan()?;
    let Some(turn) = turn else {
        if !args.check && download::stops_dry_run(&mut session)? {
            return Ok(ExitCode::SUCCESS);
        }
        let preview = session.preview()?;
        output::report(&findings(&preview.findings));
        let is_folded = !args.verbose && io::stdout().is_terminal();
        let extent = if is_folded {
            Extent::Folded
        } else {
            Extent::Everything
        };
        if args.dry_run {
            output::print(
                &(summary::answers(&preview) + "\n" + &changes::diff(&preview.changes, extent)),
            )?;
        }
        output::print(&if args.check {
            summary::staleness(&session, &preview)
        } else {
            summary::preparation(&preview) + &summary::not_written(&preview.changes, extent)
        })?;
        if args.dry_run && is_folded && !preview.changes.is_empty() {
            output::progress("Add -v to see every file.");
        }
        return Ok(success_if(!(args.check && preview.is_stale())));
    };
    session.download(&mut download::in_passing(args.yes))?;
    if !args.skip_trial {
        session.run_trials(&mut summary::report_trial)?;
    }
    let mut warn = |warnings: &[_]| output::report(&findings(warnings));
    let preview = session.generate(&turn, args.force, &mut warn, &mut summary::report_preparing)?;
    output::print(&summary::written(&session, &preview))?;
    Ok(ExitCode::SUCCESS)
}
