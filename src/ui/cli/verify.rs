use std::process::ExitCode;

use super::{flags::WorkspaceFlags, signals::cancel_on_signals, success_if};
use crate::{
    base::{Host, Result},
    diagnose::verify,
    session::Session,
    ui::output::{self, verify::ProgressDisplay},
};

/// Build smoke tests or your own targets, and explain any failure
#[derive(clap::Args)]
#[command(
    after_long_help = "Examples:\n  cudaconf verify\n  cudaconf verify //kernels/...\n  cudaconf verify --profile clang --json"
)]
pub struct Args {
    /// Your own targets or patterns, instead of the smoke tests
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// Print the stages and findings as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workspace: WorkspaceFlags,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let mut session = Session::open(host, &args.workspace.request())?;
    session.scan()?;
    let cancel = cancel_on_signals()?;
    let display = ProgressDisplay::new(host);
    let report = verify::run(&session, &args.targets, &cancel, &mut |progress| {
        display.show(progress)
    });
    display.erase();
    let report = report?;
    if args.json {
        output::print_json(&report)?;
    } else {
        output::print(&output::verify::text(&report))?;
    }
    Ok(success_if(report.passed()))
}
