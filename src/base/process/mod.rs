//! The one runner for child processes. It collects their output, enforces limits, and stops them.
//! A child runs in an empty folder of ours, unless its command names another.

mod janitor;

pub use janitor::{clean_up, remove_abandoned_folders, scratch_folder};

use std::{
    fs::File,
    io::{self, Read, Write},
    os::{fd::OwnedFd, unix::process::CommandExt},
    process::{Child, Command, ExitStatus, Stdio},
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use janitor::{Registration, signal};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::retry_on_intr,
    process::{Pid, Signal},
};

/// No tool that cudaconf queries prints this much.
const USUAL_OUTPUT_LIMIT: usize = 4 << 20;
/// How often the time limit and the cancel flag are checked.
const POLL: Duration = Duration::from_millis(50);
/// A program usually ends just after it has closed its pipes.
const FIRST_PAUSE: Duration = Duration::from_micros(200);
/// How long output may still arrive after the program has ended. Bazel's server outlives its
/// client and keeps the pipes open, so waiting for them to close would hang.
const LINGER: Duration = Duration::from_millis(500);
/// How long a cancelled program gets to clean up before it is killed.
const GRACE: Duration = Duration::from_secs(10);

type OutputListener<'a> = &'a mut dyn FnMut(&[u8]);

pub struct Options<'a> {
    pub time_limit: Option<Duration>,
    /// The limit for each of the two output streams.
    pub output_limit: OutputLimit,
    pub input: Vec<u8>,
    /// Keeps the child in cudaconf's process group, where Ctrl-C and the terminal reach it.
    pub in_foreground: bool,
    /// Setting this flag interrupts the child as Ctrl-C would.
    pub cancel: Option<&'a AtomicBool>,
    /// Called with all of standard error so far, whenever more arrives.
    pub on_stderr: Option<OutputListener<'a>>,
}

#[derive(Clone, Copy)]
pub enum OutputLimit {
    /// The child is killed when it prints more than this many bytes.
    Fail(usize),
    /// At least this many of the last bytes are kept.
    KeepEnd(usize),
}

#[derive(Debug, Clone)]
pub struct Output<Stream = String> {
    pub status: ExitStatus,
    pub stdout: Stream,
    pub stderr: Stream,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("could not be started: {0}")]
    Start(#[from] io::Error),
    #[error("did not finish within {} s", .0.as_secs_f32())]
    TimedOut(Duration),
    #[error("printed too much output")]
    TooMuchOutput,
    #[error("was cancelled")]
    Cancelled,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self {
            time_limit: None,
            output_limit: OutputLimit::Fail(USUAL_OUTPUT_LIMIT),
            input: Vec::new(),
            in_foreground: false,
            cancel: None,
            on_stderr: None,
        }
    }
}

impl Output<Vec<u8>> {
    pub fn into_text(self) -> Output {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Output {
            status: self.status,
            stdout: text(&self.stdout),
            stderr: text(&self.stderr),
        }
    }
}

impl<Stream> Output<Stream> {
    pub fn succeeded(&self) -> bool {
        self.status.success()
    }
}

/// Runs a program that should answer quickly. If it hangs, it is killed with all of its children.
pub fn run(command: &mut Command, time_limit: Duration) -> Result<Output, RunError> {
    run_with(
        command,
        Options {
            time_limit: Some(time_limit),
            ..Options::default()
        },
    )
    .map(Output::into_text)
}

pub fn run_with(command: &mut Command, mut options: Options) -> Result<Output<Vec<u8>>, RunError> {
    let stdin = if options.input.is_empty() {
        Stdio::null()
    } else {
        Stdio::piped()
    };
    command
        .stdin(stdin)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    if command.get_current_dir().is_none() {
        command.current_dir(janitor::empty_folder());
        command.envs(scratch_folder().map(|folder| ("TMPDIR", folder)));
    }
    if !options.in_foreground {
        command.process_group(0);
    }
    let mut child = command.spawn()?;
    let registration = Registration::new(Pid::from_child(&child));
    if let Some(mut stdin) = child.stdin.take() {
        let input = std::mem::take(&mut options.input);
        // If the child stops reading, its exit status says why.
        thread::spawn(move || stdin.write_all(&input));
    }
    let result = collect(&mut child, options);
    if result.is_err() {
        // A program that ended when it was asked to may have left a server, which is not ours to stop.
        if !matches!(
            (&result, child.try_wait()),
            (Err(RunError::Cancelled), Ok(Some(_)))
        ) {
            signal(registration.0, Signal::KILL);
        }
        // A child that is stuck on a dead disk outlives even this signal.
        thread::spawn(move || child.wait());
    }
    result
}

fn collect(child: &mut Child, mut options: Options) -> Result<Output<Vec<u8>>, RunError> {
    let started = Instant::now();
    let mut pipes = [
        child.stdout.take().map(OwnedFd::from),
        child.stderr.take().map(OwnedFd::from),
    ]
    .map(|pipe| pipe.map(File::from));
    let mut streams = [Vec::new(), Vec::new()];
    let mut buffer = [0; 16 << 10];
    let (mut exit, mut interrupted) = (None, None::<Instant>);
    let mut pause = FIRST_PAUSE;
    loop {
        let ready = readable(&pipes, if exit.is_some() { LINGER } else { POLL });
        for (index, pipe) in pipes
            .iter_mut()
            .enumerate()
            .filter(|(index, _)| ready[*index])
        {
            match pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
                Some(Ok(length @ 1..)) => {
                    append(&mut streams[index], &buffer[..length], options.output_limit)?
                }
                _ => *pipe = None,
            }
        }
        if let (Some(on_stderr), [_, true]) = (&mut options.on_stderr, ready) {
            on_stderr(&streams[1]);
        }
        let (is_closed, has_lingered) = (
            pipes.iter().all(Option::is_none),
            exit.is_some() && ready == [false; 2],
        );
        exit = child.try_wait()?;
        match (exit, interrupted) {
            (Some(_), Some(_)) => return Err(RunError::Cancelled),
            (None, Some(since)) if since.elapsed() > GRACE => return Err(RunError::Cancelled),
            (Some(status), None) if is_closed || has_lingered => {
                let [stdout, stderr] = streams;
                return Ok(Output {
                    status,
                    stdout,
                    stderr,
                });
            }
            (None, None)
                if options
                    .cancel
                    .is_some_and(|cancel| cancel.load(Ordering::Relaxed)) =>
            {
                signal(Pid::from_child(child), Signal::INT);
                interrupted = Some(Instant::now());
            }
            _ => {}
        }
        if let Some(limit) = options
            .time_limit
            .filter(|limit| started.elapsed() > *limit)
        {
            return Err(RunError::TimedOut(limit));
        }
        if is_closed {
            thread::sleep(pause);
            pause = POLL.min(pause * 2);
        }
    }
}

/// Waits until one of the open pipes has data or has been closed, and says which.
fn readable(pipes: &[Option<File>; 2], limit: Duration) -> [bool; 2] {
    let mut open: Vec<_> = pipes
        .iter()
        .flatten()
        .map(|pipe| PollFd::new(pipe, PollFlags::IN))
        .collect();
    if !open.is_empty() {
        let _ = retry_on_intr(|| poll(&mut open, Timespec::try_from(limit).ok().as_ref()));
    }
    let mut events = open.iter().map(|pipe| !pipe.revents().is_empty());
    pipes
        .each_ref()
        .map(|pipe| pipe.is_some() && events.next() == Some(true))
}

fn append(stream: &mut Vec<u8>, bytes: &[u8], limit: OutputLimit) -> Result<(), RunError> {
    stream.extend_from_slice(bytes);
    match limit {
        OutputLimit::Fail(limit) if stream.len() > limit => return Err(RunError::TooMuchOutput),
        OutputLimit::KeepEnd(kept) if stream.len() > 2 * kept => {
            stream.drain(..stream.len() - kept);
        }
        _ => {}
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shell(script: &str, options: Options) -> Result<Output, RunError> {
        run_with(Command::new("/bin/sh").args(["-c", script]), options).map(Output::into_text)
    }

    #[test]
    fn a_server_that_keeps_the_pipes_open_is_not_waited_for() {
        let output = shell("sleep 60 & echo $!", Options::default()).unwrap();
        let server = Pid::from_raw(output.stdout.trim().parse().unwrap()).unwrap();
        assert!(
            rustix::process::kill_process(server, Signal::KILL).is_ok(),
            "the server had already ended"
        );
    }

    #[test]
    fn endless_output_is_an_error_unless_only_its_end_is_wanted() {
        assert!(matches!(
            shell("yes", Options::default()),
            Err(RunError::TooMuchOutput)
        ));
        let options = Options {
            output_limit: OutputLimit::KeepEnd(100),
            ..Options::default()
        };
        let output = shell("seq 100000", options).unwrap();
        assert!(output.stdout.ends_with("99999\n100000\n") && output.stdout.len() <= 200);
    }

    #[test]
    fn input_larger_than_a_pipe_reaches_the_child() {
        let options = Options {
            input: vec![b'x'; 1 << 20],
            ..Options::default()
        };
        assert_eq!(shell("cat", options).unwrap().stdout.len(), 1 << 20);
    }
}
