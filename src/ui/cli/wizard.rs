use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::flags::ChoiceFlags;
use crate::{
    base::{Error, Host, Result},
    session::Session,
    ui::{prompt, tui},
};

pub const EXAMPLES: &str = "Examples:
  cudaconf                              the wizard; Enter on every step takes what it recommends
  cudaconf --demo                       try it on a sample machine, with no CUDA and no project
  cudaconf --cuda 12.8 --arch H100      start from these answers
  cudaconf --profile clang              a second configuration, for `bazel build --config=clang`
  cudaconf --plain                      the same questions, line by line
  cudaconf generate                     the same result, with no questions

Exit status:
  0    success
  1    the answer is no: nothing usable, choices that can't work, stale files
  2    wrong usage, or input that can't be read
  130  cancelled";

#[derive(clap::Args)]
pub struct Args {
    /// Ask line by line, in place of the full screen; with TERM=dumb, by number
    #[arg(long)]
    plain: bool,
    /// Draw with ASCII alone
    #[arg(long)]
    ascii: bool,
    /// Leave the mouse to the terminal, for selecting text
    #[arg(long)]
    no_mouse: bool,
    /// Don't compile and link a test kernel before writing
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
    if is_plain {
        let session = Session::open_anywhere(host, &request)?;
        prompt::run(
            session,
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
        tui::run(Session::open_anywhere(&silent, &request)?, options)
    }
}
