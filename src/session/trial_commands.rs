//! Runs a trial's commands in the environment that Bazel gives tools.

use std::{path::Path, sync::LazyLock, time::Duration};

use regex::Regex;

use crate::{
    base::{
        Host,
        process::{self, RunError},
    },
    render::{TrialPart, TrialSubject},
};

/// Long enough for a toolkit's first run from a network file system.
const LIMIT: Duration = Duration::from_secs(180);

pub struct CommandFailure {
    pub subject: TrialSubject,
    pub action: &'static str,
    pub output: String,
    /// The scratch folder's file system is mounted `noexec`, so the failure says nothing about the tools.
    pub is_noexec: bool,
}

pub fn run(root: &Path, part: &TrialPart) -> Result<(), CommandFailure> {
    for step in &part.commands {
        let mut command = Host::bare_command(Path::new(".").join(&step.program));
        command
            .args(&step.arguments)
            .current_dir(root)
            .env("PWD", "/proc/self/cwd")
            .env("TMPDIR", root);
        if !step.library_path.is_empty() {
            command.env("LD_LIBRARY_PATH", step.library_path.join(":"));
        }
        let (output, is_noexec) = match process::run(&mut command, LIMIT) {
            Ok(output) if output.succeeded() => continue,
            Ok(output) => (without_colours(&(output.stderr + &output.stdout)), false),
            Err(error) => {
                let denied = matches!(&error, RunError::Start(cause) if cause.kind() == std::io::ErrorKind::PermissionDenied);
                (format!("error: {} {error}", step.program.display()), denied)
            }
        };
        // A machine that only builds has no driver, and that is no fault of the libraries.
        if part.subject == TrialSubject::Libraries && output.contains("libcuda.so.1") {
            return Ok(());
        }
        return Err(CommandFailure {
            subject: part.subject,
            action: step.action,
            output,
            is_noexec,
        });
    }
    Ok(())
}

/// clang colours some errors even in a pipe.
fn without_colours(text: &str) -> String {
    static COLOUR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b\[[0-9;]*m").unwrap_or_else(|error| panic!("{error}")));
    COLOUR.replace_all(text, "").into_owned()
}
