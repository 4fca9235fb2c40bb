use std::{
    io::{self, IsTerminal},
    process::ExitCode,
};

use super::choices::ChoiceFlags;
use crate::{
    base::{
        error::{Error, Result},
        host::Host,
    },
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
    let by_lines = args.plain || is_dumb;
    let host = &args.choices.host(real)?;
    let request = args.choices.request(host)?;
    let can_show = if by_lines { io::stderr().is_terminal() } else { io::stdout().is_terminal() };
    if !(io::stdin().is_terminal() && can_show) {
        let demo = if host.demo.is_some() { " --demo" } else { "" };
        let flags = request.as_flags();
        let fix = format!("`cudaconf generate{demo}{flags}` gives the same result with no questions");
        return Err(Error::usage("the wizard needs a terminal", fix));
    }
    let session = Session::open_anywhere(host, &request)?;
    if by_lines {
        prompt::run(session, prompt::Options { numbered: is_dumb, skip_trial: args.skip_trial })
            .map(|()| ExitCode::SUCCESS)
    } else {
        // Containers often name no locale, behind a terminal that shows UTF-8 well.
        let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(|name| real.var(name));
        let is_utf8 = locale.is_none_or(|locale| locale.to_lowercase().replace('-', "").contains("utf8"));
        let options = tui::Options {
            ascii: args.ascii || !is_utf8,
            colour: real.var("NO_COLOR").is_none(),
            mouse: !args.no_mouse,
            skip_trial: args.skip_trial,
        };
        tui::run(session, options)
    }
}
