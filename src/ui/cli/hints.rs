//! Points a command or flag that does not exist to the one that does.

use clap::error::{ContextKind, ErrorKind};

use crate::base::Error;

/// What people try, and what to use instead.
const HINTS: [(&[&str], &str); 6] = [
    (
        &["configure", "config", "setup", "wizard"],
        "`cudaconf` opens the wizard, and `cudaconf generate` configures with no questions",
    ),
    (
        &["uninit", "clean", "undo"],
        "`cudaconf remove` removes the generated files",
    ),
    (
        &["--dry-run"],
        "`cudaconf generate --dry-run` shows the diff and writes nothing",
    ),
    (
        &["--check", "--force"],
        "`cudaconf generate` takes this flag",
    ),
    (
        &["--yes", "-y"],
        "leave it out: only `generate`, `export` and `install` take --yes, to agree to a download",
    ),
    (
        &["--gpu", "--gpus", "--sm", "--compute-capability"],
        "use --arch, as in `cudaconf generate --arch H100`",
    ),
];

pub fn instead_of(error: &clap::Error) -> Option<Error> {
    let kind = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => return None,
    };
    let word = error.get(kind)?.to_string();
    let (_, hint) = HINTS.iter().find(|(words, _)| words.contains(&&*word))?;
    let what = if word.starts_with('-') {
        "flag"
    } else {
        "command"
    };
    Some(Error::usage(format!("unknown {what} `{word}`"), *hint))
}
