use std::{path::PathBuf, process::ExitCode};

use super::flags::ChoiceFlags;
use crate::{
    base::{Host, Result},
    session::Session,
    ui::download,
    ui::output::{
        self,
        changes::{self, Extent},
        findings::findings,
        summary,
    },
};

/// Write the configuration as packages to commit or publish
#[derive(clap::Args)]
#[command(after_long_help = "Examples:
  # Write packages from which Bazel itself downloads the pinned toolkit.
  cudaconf export third_party/cuda --cuda download --arch H100
  # Export the configuration of the image that image.json describes.
  cudaconf export third_party/cuda --machine image.json --arch H100")]
pub struct Args {
    /// The folder for local_config_cuda and local_config_nccl
    #[arg(value_hint = clap::ValueHint::DirPath)]
    dir: PathBuf,
    /// Print the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Skip the test compile
    #[arg(long)]
    skip_trial: bool,
    /// Overwrite your edits to exported files, keeping copies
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
    let mut session = Session::open_anywhere(host, &args.choices.request(host)?)?;
    session.scan()?;
    if !args.dry_run {
        session.download(&mut download::in_passing(args.yes))?;
    } else if download::stops_dry_run(&mut session)? {
        return Ok(ExitCode::SUCCESS);
    }
    if !args.dry_run && !args.skip_trial {
        session.run_trials(&mut summary::report_trial)?;
    }
    let export = session.export(&args.dir)?;
    output::report(&findings(export.resolution.all_findings()));
    if args.dry_run {
        output::print(
            &export
                .changes
                .iter()
                .map(|set| changes::diff(set, Extent::Everything))
                .collect::<String>(),
        )?;
    } else {
        export.apply(host, args.force)?;
        output::print(&summary::exported(&export))?;
    }
    Ok(ExitCode::SUCCESS)
}
