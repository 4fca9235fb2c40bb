use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::{farm, flags::ChoiceFlags};
use crate::{
    base::{Error, Host, Result},
    session::{Occasion, Session},
    ui::{prompt, tui},
};

pub const EXAMPLES: &str = "Examples:
  # Open the wizard. Press Enter to review the changes, and again to write them.
  cudaconf
  # Try it on a sample machine, with no CUDA and no project.
  cudaconf --demo
  # Start from these answers.
  cudaconf --cuda 12.8 --arch H100
  # Get the same result with no questions.
  cudaconf generate

Exit status:
  0    Success.
  1    Nothing usable was found, a choice can't work, or files are out of date.
  2    The command line is wrong, or an input can't be read.
  130  You cancelled.";

#[derive(clap::Args)]
pub struct Args {
    /// Ask line by line instead of using the full screen
    #[arg(long)]
    plain: bool,
    /// Draw with ASCII characters only
    #[arg(long)]
    ascii: bool,
    /// Don't use the mouse, so that you can select text
    #[arg(long)]
    no_mouse: bool,
    /// Skip the test compile
    #[arg(long)]
    skip_trial: bool,
    #[command(flatten)]
    choices: ChoiceFlags,
}

pub fn run(real: &Host, args: &Args) -> Result<ExitCode> {
    let is_dumb = real.var("TERM") == Some("dumb");
    let is_plain = args.plain || is_dumb;
    let host = &args.choices.host(real)?;
    let request = args.choices.request(host)?;
    let can_show = if is_plain {
        io::stderr().is_terminal()
    } else {
        io::stdout().is_terminal()
    };
    if !(io::stdin().is_terminal() && can_show) {
        let demo = if host.demo.is_some() { " --demo" } else { "" };

        let fix = format!(
            "`{}{demo}` gives the same result with no questions",
            request.as_command()
        );
        return Err(Error::usage("the wizard needs a terminal", fix));
    }
    let open = |for_session: &Host| -> Result<Session> {
        let mut session = Session::open_anywhere(for_session, &request)?;
        farm::ask_if_due(host, &mut session, Occasion::Configuring)?;
        Ok(session)
    };
    if is_plain {
        prompt::run(
            open(host)?,
            prompt::PromptOptions {
                numbered: is_dumb,
                skip_trial: args.skip_trial,
            },
        )?;
        Ok(ExitCode::SUCCESS)
    } else {
        // Containers often set no locale, although the terminal shows UTF-8 well.
        let is_utf8 = real.locale_is_utf8().unwrap_or(true);
        let options = tui::WizardOptions {
            ascii: args.ascii || !is_utf8,
            colour: real.var("NO_COLOR").is_none(),
            mouse: !args.no_mouse,
            skip_trial: args.skip_trial,
        };
        let silent = Host {
            show_progress: None,
            ..host.clone()
        };
        tui::run(open(&silent)?, options)
    }
}
