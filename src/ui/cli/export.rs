use std::{path::PathBuf, process::ExitCode};

use super::flags::ChoiceFlags;
use crate::{
    base::{Host, Result},
    session::Session,
    ui::output::{self, changes, findings::findings, summary},
};

/// Write the configuration as text-only packages to check in or publish
#[derive(clap::Args)]
#[command(after_help = "Example:
  cudaconf export third_party/cuda --machine image.json --arch H100 --container-image NAME@sha256:DIGEST")]
pub struct Args {
    /// Where local_config_cuda and local_config_nccl go
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// Print the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Don't compile and link a test kernel first
    #[arg(long)]
    skip_trial: bool,
    /// Overwrite exported files that were edited by hand, keeping copies
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    choices: ChoiceFlags,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let host = &args.choices.host(host)?;
    let mut session = Session::open_anywhere(host, &args.choices.request(host)?)?;
    session.scan()?;
    if !args.dry_run && !args.skip_trial {
        session.run_trials(&mut summary::report_trial)?;
    }
    let export = session.export(&args.dir)?;
    output::report(&findings(export.resolution.all_findings()));
    if args.dry_run {
        output::print(&export.changes.iter().map(changes::diff).collect::<String>())?;
    } else {
        export.apply(host, args.force)?;
        output::print(&summary::exported(&export))?;
    }
    Ok(ExitCode::SUCCESS)
}
