//! The one door to the environment and to child processes. It is passed in, so that tests never
//! alter the real environment.

use std::{
    collections::BTreeMap,
    ffi::{OsStr, OsString},
    io::{self, Read},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex, mpsc},
    thread,
    time::{Duration, Instant},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The `PATH` that Bazel gives tools when it passes on nothing of the user's.
pub const STRICT_PATH: &str = "/bin:/usr/bin:/usr/local/bin";

/// No tool that cudaconf asks has this much to say.
const OUTPUT_LIMIT: u64 = 4 << 20;

#[derive(Debug, Clone, Default)]
pub struct Host {
    pub vars: BTreeMap<OsString, OsString>,
    pub current_dir: PathBuf,
    /// Under `--demo`: the scratch folder that stands in for all of the user's.
    pub demo: Option<Arc<tempfile::TempDir>>,
}

/// What a finished program printed.
#[derive(Debug, Clone)]
pub struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("could not be started: {0}")]
    Start(#[from] io::Error),
    #[error("gave no answer within {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("printed without end")]
    EndlessOutput,
}

impl Host {
    pub fn real() -> Self {
        Self {
            vars: std::env::vars_os().collect(),
            current_dir: std::env::current_dir().unwrap_or_else(|_| "/".into()),
            demo: None,
        }
    }

    /// A variable that is set, is text and is not empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(OsStr::new(name))?.to_str().filter(|value| !value.is_empty())
    }

    pub fn home(&self) -> Option<&Path> {
        self.var("HOME").map(Path::new)
    }

    /// Where the user's configuration and cache go. With no `HOME` there is none: asking the user
    /// database instead would load the system's C library into a static build.
    pub fn folders(&self) -> Option<directories::ProjectDirs> {
        self.home().and_then(|_| directories::ProjectDirs::from("", "", "cudaconf"))
    }

    /// The absolute folders of a list such as `PATH`. Relative ones would reach into the current folder.
    pub fn path_list(&self, name: &str) -> Vec<PathBuf> {
        let list = self.vars.get(OsStr::new(name));
        list.into_iter().flat_map(std::env::split_paths).filter(|dir| dir.is_absolute()).collect()
    }

    pub fn which(&self, name: impl AsRef<OsStr>) -> Option<PathBuf> {
        let path = std::env::join_paths(self.path_list("PATH")).ok()?;
        which::which_in(name, Some(path), "/").ok()
    }

    /// A command with the bare environment that Bazel gives tools, and messages in English.
    pub fn bare_command(program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", STRICT_PATH).env("LC_ALL", "C").current_dir("/");
        command
    }

    /// A command with the user's environment.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.vars).current_dir(&self.current_dir);
        command
    }
}

/// The children that are being waited for; None once the program is on its way out.
static RUNNING: Mutex<Option<Vec<Pid>>> = Mutex::new(Some(Vec::new()));

/// Keeps a child in reach of [`stop_children`].
pub struct Running(Pid);

impl Running {
    pub fn note(child: &Child) -> Self {
        let group = Pid::from_child(child);
        match RUNNING.lock().as_deref_mut() {
            Ok(Some(groups)) => groups.push(group),
            _ => kill(group),
        }
        Self(group)
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Ok(Some(groups)) = RUNNING.lock().as_deref_mut() {
            groups.retain(|group| *group != self.0);
        }
    }
}

/// With its process group, where it leads one.
fn kill(child: Pid) {
    let _ = kill_process_group(child, Signal::KILL).or_else(|_| kill_process(child, Signal::KILL));
}

/// Kills the running children and any that start later, so that a hung probe does not outlive the program.
pub fn stop_children() {
    let groups = RUNNING.lock().ok().and_then(|mut groups| groups.take());
    groups.into_iter().flatten().for_each(kill);
}

/// Runs `command` to its end. One that hangs or floods is killed, with its children.
pub fn run(command: &mut Command, limit: Duration) -> Result<Output, RunError> {
    enum Event {
        Stream(usize, Vec<u8>),
        Exit(bool),
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut child = command.spawn()?;
    let group = Pid::from_child(&child);
    let _running = Running::note(&child);
    let (sender, events) = mpsc::channel();
    let streams: [Option<Box<dyn Read + Send>>; 2] =
        [child.stdout.take().map(|pipe| Box::new(pipe) as _), child.stderr.take().map(|pipe| Box::new(pipe) as _)];
    for (index, stream) in streams.into_iter().flatten().enumerate() {
        let sender = sender.clone();
        thread::spawn(move || {
            let mut bytes = Vec::new();
            // What was read before a failure is still the program's answer.
            let _ = stream.take(OUTPUT_LIMIT).read_to_end(&mut bytes);
            let _ = sender.send(Event::Stream(index, bytes));
        });
    }
    thread::spawn(move || sender.send(Event::Exit(child.wait().is_ok_and(|status| status.success()))));

    let deadline = Instant::now() + limit;
    let give_up = |error| {
        let _ = kill_process_group(group, Signal::KILL);
        Err(error)
    };
    let mut texts = [String::new(), String::new()];
    let mut success = false;
    for _ in 0..3 {
        match events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(Event::Stream(_, bytes)) if bytes.len() as u64 == OUTPUT_LIMIT => {
                return give_up(RunError::EndlessOutput);
            }
            Ok(Event::Stream(index, bytes)) => texts[index] = String::from_utf8_lossy(&bytes).into_owned(),
            Ok(Event::Exit(exited_well)) => success = exited_well,
            Err(_) => return give_up(RunError::TimedOut(limit)),
        }
    }
    let [stdout, stderr] = texts;
    Ok(Output { success, stdout, stderr })
}
