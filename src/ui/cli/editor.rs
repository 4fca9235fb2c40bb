use std::process::ExitCode;

use super::{flags::WorkspaceFlags, signals::cancel_on_signals};
use crate::{
    base::{Host, Result, text::counted},
    session::{EditorCommands, Session},
    ui::output::{
        self,
        changes::{self, Extent},
        findings::findings,
        summary,
        verify::ProgressDisplay,
    },
    workspace::layout::COMPILE_COMMANDS,
};

/// Write compile_commands.json for clangd
#[derive(clap::Args)]
#[command(
    after_long_help = "Examples:\n  cudaconf editor\n  cudaconf editor //kernels/... --dry-run"
)]
pub struct Args {
    /// The targets whose sources you edit. Their dependencies are included
    #[arg(value_name = "TARGET", default_value = "//...")]
    targets: Vec<String>,
    /// Print the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    workspace: WorkspaceFlags,
}

pub fn run(host: &Host, args: &Args) -> Result<ExitCode> {
    let request = args.workspace.request();
    let session = Session::open(host, &request)?;
    let (cancel, display) = (cancel_on_signals()?, ProgressDisplay::new(host));
    let commands = EditorCommands::ask_bazel(&session, &args.targets, &cancel, &mut |progress| {
        display.show(progress)
    });
    display.erase();
    let commands = commands?;
    output::report(&findings(&commands.findings));
    let turn = (!args.dry_run)
        .then(|| request.take_turn(host))
        .transpose()?;
    let preview = commands.preview()?;
    let Some(turn) = turn else {
        output::print(
            &(changes::diff(&preview, Extent::Everything)
                + &summary::not_written(&preview, Extent::Everything)),
        )?;
        return Ok(ExitCode::SUCCESS);
    };
    commands.write(&preview, &turn)?;
    output::print(&format!(
        "{COMPILE_COMMANDS} has the commands for {}. It names paths of this machine, so do not commit it.\nRun `cudaconf editor` again after you add a file or change a target.\n",
        counted(commands.files, "file")
    ))?;
    Ok(ExitCode::SUCCESS)
}
