use std::process::ExitCode;

use super::{flags::ChoiceFlags, success_if};
use crate::{
    base::{Host, Result},
    session::Session,
    ui::output::{self, changes, findings::findings, summary},
};

/// Write the configuration, with no questions
#[derive(clap::Args)]
#[command(after_help = "Examples:
  cudaconf generate                                  the recommended configuration, or the last one again
  cudaconf generate --cuda 12.8 --arch A100,H100 --link static
  cudaconf generate --profile clang --compiler clang
  cudaconf generate --check                          in CI: fail if the files are stale")]
pub struct Args {
    /// Print the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Write nothing, and exit with 1 if the files are stale
    #[arg(long)]
    check: bool,
    /// Don't compile and link a test kernel first
    #[arg(long)]
    skip_trial: bool,
    /// Overwrite generated files that were edited by hand, keeping copies
    #[arg(long)]
    force: bool,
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
    session.scan()?;
    let Some(turn) = turn else {
        let preview = session.preview()?;
        output::report(&findings(&preview.findings));
        if args.dry_run {
            output::print(&(summary::answers(&preview) + "\n" + &changes::diff(&preview.changes)))?;
        }
        output::print(&if args.check {
            summary::staleness(&session, &preview)
        } else {
            summary::preparation(&preview) + &summary::not_written(&preview.changes)
        })?;
        return Ok(success_if(!(args.check && preview.is_stale())));
    };
    if !args.skip_trial {
        session.run_trials(&mut summary::report_trial)?;
    }
    let mut warn = |warnings: &[_]| output::report(&findings(warnings));
    let preview = session.generate(&turn, args.force, &mut warn, &mut summary::report_preparing)?;
    output::print(&summary::written(&session, &preview))?;
    Ok(ExitCode::SUCCESS)
}
