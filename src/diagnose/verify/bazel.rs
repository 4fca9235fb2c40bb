//! Runs the workspace's Bazel, follows its progress, and stops it when asked.

use std::{
    fs::File,
    os::unix::{fs::FileExt, process::CommandExt},
    path::PathBuf,
    process::{Child, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use anyhow::Context;
use rustix::process::{Pid, Signal, kill_process_group};

use super::Progress;
use crate::{
    base::{
        Finding,
        error::{Error, Result},
        shell_word,
    },
    session::Session,
};

const POLL: Duration = Duration::from_millis(50);
/// How long an interrupted Bazel gets to stop its actions.
const GRACE: Duration = Duration::from_secs(10);
/// How much of the end of its output is kept.
const KEPT: u64 = 4 << 20;

pub struct Bazel<'a> {
    session: &'a Session,
    program: PathBuf,
    cancel: &'a AtomicBool,
}

pub struct Ended {
    pub command: String,
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl<'a> Bazel<'a> {
    pub fn find(session: &'a Session, cancel: &'a AtomicBool) -> Result<Self> {
        let host = &session.host;
        let program = host.which("bazel").or_else(|| host.which("bazelisk")).ok_or_else(|| {
            Finding::error("bazel-not-found", "neither bazel nor bazelisk is on PATH")
                .fix("install Bazelisk, which runs the Bazel that .bazelversion names")
        })?;
        Ok(Self { session, program, cancel })
    }

    pub fn run(
        &self,
        step: String,
        verb: &str,
        targets: &[String],
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Ended> {
        progress(Progress::Step(step));
        let config = self.session.profile.iter().map(|name| format!("--config={name}"));
        let arguments: Vec<String> =
            [verb.to_owned()].into_iter().chain(config).chain(targets.iter().cloned()).collect();
        // Files, since a pipe would stay open in the server that Bazel leaves running.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut command = self.session.host.command(&self.program);
        command.current_dir(&self.session.workspace.root).args(&arguments);
        command.args(["--experimental_convenience_symlinks=ignore", "--color=no", "--curses=no"]);
        command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).process_group(0);
        let mut child = command.spawn().with_context(|| format!("{} could not be started", self.program.display()))?;
        let mut shown = String::new();
        let success = loop {
            if self.cancel.load(Ordering::Relaxed) {
                stop(child);
                return Err(Error::Cancelled);
            }
            if let Some(status) = child.try_wait()? {
                break status.success();
            }
            if let Some(line) = tail(&stderr, 2 << 10).lines().rev().find(|line| is_progress(line))
                && line != shown
            {
                shown = line.to_owned();
                progress(Progress::Detail(shown.clone()));
            }
            thread::sleep(POLL);
        };
        let words: Vec<String> = arguments.iter().map(shell_word).collect();
        Ok(Ended {
            command: format!("bazel {}", words.join(" ")),
            success,
            stdout: tail(&stdout, KEPT),
            stderr: tail(&stderr, KEPT),
        })
    }
}

impl Ended {
    /// The first errors, or else the last words.
    pub fn deciding_lines(&self) -> Vec<String> {
        const COUNT: usize = 8;
        let lines: Vec<&str> =
            self.stderr.lines().filter(|line| !line.trim().is_empty() && !is_progress(line)).collect();
        let first = lines.iter().position(|line| line.to_lowercase().contains("error"));
        let shown = lines.iter().skip(first.unwrap_or(lines.len().saturating_sub(COUNT))).take(COUNT);
        shown.map(|line| line.chars().take(300).collect()).collect()
    }
}

fn is_progress(line: &str) -> bool {
    let starts =
        ["[", "Analyzing:", "Loading:", "Starting local", "Extracting Bazel", "Computing main", "Another command"];
    starts.iter().any(|start| line.starts_with(start))
}

/// The last `limit` bytes, read without moving the offset that the child writes at.
fn tail(file: &File, limit: u64) -> String {
    let length = file.metadata().map_or(0, |metadata| metadata.len());
    let mut bytes = vec![0; length.min(limit) as usize];
    match file.read_exact_at(&mut bytes, length.saturating_sub(limit)) {
        Ok(()) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => String::new(),
    }
}

/// Interrupts Bazel as Ctrl-C would, so that its server stops the build too.
fn stop(mut child: Child) {
    let group = Pid::from_child(&child);
    let _ = kill_process_group(group, Signal::INT);
    let deadline = Instant::now() + GRACE;
    while child.try_wait().is_ok_and(|status| status.is_none()) {
        if Instant::now() > deadline {
            let _ = kill_process_group(group, Signal::KILL);
        }
        thread::sleep(POLL);
    }
}
