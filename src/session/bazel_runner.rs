//! Runs the workspace's Bazel, follows its progress, and stops it when asked.

use std::{path::PathBuf, sync::atomic::AtomicBool};

use anyhow::Context;

use super::{Session, install_bazel};
use crate::{
    base::{
        Error, Finding, FindingId, Result,
        process::{self, OutputLimit, RunError},
        text::{joined, shell_word},
    },
    workspace::layout::FOLDER,
};

/// How much of the end of Bazel's output is kept.
const BYTES_KEPT: usize = 4 << 20;
/// The answer to a query is needed whole.
const QUERY_LIMIT: usize = 2 << 30;
/// How much of the end of its output is searched for the latest line of progress.
const BYTES_FOR_PROGRESS: usize = 2 << 10;

pub struct BazelRunner<'a> {
    session: &'a Session,
    program: PathBuf,
    /// The `--config` of every command. It starts as the session's profile.
    pub config: Option<String>,
    cancel: &'a AtomicBool,
}

pub struct BazelOutput {
    /// The command as the user would type it.
    pub command: String,
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Progress {
    /// A stage begins, such as "Building kernel, cuBLAS".
    Stage(String),
    /// Bazel's latest progress line, such as "[3 / 9] Compiling kernel.cu.cc".
    Detail(String),
}

impl<'a> BazelRunner<'a> {
    pub fn find(session: &'a Session, cancel: &'a AtomicBool) -> Result<Self> {
        let host = &session.host;
        let program = host
            .which("bazel")
            .or_else(|| host.which("bazelisk"))
            .ok_or_else(|| {
                Finding::error(
                    FindingId::BazelNotFound,
                    "neither bazel nor bazelisk is on PATH",
                )
                .evidence("Bazelisk downloads and runs the Bazel that .bazelversion names")
                .run(install_bazel(host))
            })?;
        Ok(Self {
            session,
            program,
            config: session.profile.clone(),
            cancel,
        })
    }

    pub fn run(
        &self,
        verb: &str,
        targets: &[String],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<BazelOutput> {
        let config = self.config.iter().map(|name| format!("--config={name}"));
        let arguments: Vec<String> = [verb.to_owned()]
            .into_iter()
            .chain(config)
            .chain(targets.iter().cloned())
            .collect();
        let mut command = self.session.host.command(&self.program);
        let quiet = [
            "--experimental_convenience_symlinks=ignore",
            "--color=no",
            "--curses=no",
        ];
        let (options, after) = arguments.split_at(
            arguments
                .iter()
                .position(|word| word == "--")
                .unwrap_or(arguments.len()),
        );
        // A relative target is relative to the folder that the user is in.
        let (root, here) = (
            self.session.workspace.require_root()?,
            &self.session.host.current_dir,
        );
        command.current_dir(
            if here.starts_with(root) && !here.iter().any(|part| part == FOLDER) {
                here
            } else {
                root
            },
        );
        command.args(options).args(quiet).args(after);

        let mut shown = String::new();
        let mut show_latest = |stderr: &[u8]| {
            let end =
                String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(BYTES_FOR_PROGRESS)..]);
            if let Some(line) = end
                .lines()
                .rfind(|line| is_progress(line))
                .filter(|line| *line != shown)
            {
                shown = line.to_owned();
                progress(Progress::Detail(shown.clone()));
            }
        };
        let options = process::Options {
            output_limit: if verb == "aquery" {
                OutputLimit::Fail(QUERY_LIMIT)
            } else {
                OutputLimit::KeepEnd(BYTES_KEPT)
            },
            cancel: Some(self.cancel),
            on_stderr: Some(&mut show_latest),
            ..Default::default()
        };
        let output = match process::run_with(&mut command, options) {
            Err(RunError::Cancelled) => return Err(Error::Cancelled),
            result => result
                .with_context(|| self.program.display().to_string())?
                .into_text(),
        };
        Ok(BazelOutput {
            command: format!("bazel {}", joined(arguments.iter().map(shell_word), " ")),
            success: output.succeeded(),
            stdout: output.stdout,
            stderr: output.stderr,
        })
    }
}

impl BazelOutput {
    /// The lines from the first error on, or else the last lines.
    pub fn error_lines(&self) -> Vec<String> {
        const COUNT: usize = 8;
        let lines: Vec<&str> = self
            .stderr
            .lines()
            .filter(|line| !line.trim().is_empty() && !is_progress(line))
            .collect();
        let first = lines
            .iter()
            .position(|line| line.to_lowercase().contains("error"));
        let shown = lines
            .iter()
            .skip(first.unwrap_or(lines.len().saturating_sub(COUNT)))
            .take(COUNT);
        shown.map(|line| line.chars().take(300).collect()).collect()
    }
}

fn is_progress(line: &str) -> bool {
    let starts = [
        "[",
        "Analyzing:",
        "Loading:",
        "Starting local",
        "Extracting Bazel",
        "Computing main",
        "Another command",
    ];
    starts.iter().any(|start| line.starts_with(start))
}
