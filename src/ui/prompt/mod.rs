//! `--plain`: the wizard's questions, line by line. Everything is said in words, for a screen reader.

mod console;
mod review;
mod step;

use std::{
    path::PathBuf,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};
use textwrap::{WordSeparator, WordSplitter};

use super::{
    output::{self, BOLD, paint, plain, report},
    questions::{self, Detail, State, Tone, Topic},
};
use crate::{
    base::{Error, Result, process, text::listed},
    session::Session,
};
use console::Console;

pub struct PromptOptions {
    pub numbered: bool,
    pub skip_trial: bool,
}

struct Prompter {
    console: Console,
    skip_trial: bool,
    state: State,
    /// What had been chosen when the last trial ran.
    last_tried: Option<crate::choices::Layers>,
    signal_state: Arc<SignalState>,
}

/// What the signal thread needs to know.
#[derive(Default)]
struct SignalState {
    /// Held during a write or `verify`. After a signal, the thread sets `cancel` and waits for this lock before it exits.
    exit_lock: Mutex<()>,
    cancel: AtomicBool,
    has_written: AtomicBool,
    demo: Mutex<Option<PathBuf>>,
}

/// Where to go after a question.
enum Navigation {
    Next,
    Back,
    Again,
    To(usize),
    End,
}

pub fn run(session: Session, options: PromptOptions) -> Result<()> {
    let signal_state = Arc::<SignalState>::default();
    exit_on_signal(signal_state.clone(), options.numbered)?;
    let console = Console {
        numbered: options.numbered,
    };
    let state = State::of(session.clone());
    let mut prompter = Prompter {
        console,
        skip_trial: options.skip_trial,
        state,
        last_tried: None,
        signal_state,
    };
    prompter.open(session)?;
    let mut position = 0;
    loop {
        let mut topics = Topic::all(&prompter.state);
        topics.retain(|topic| topic.is_asked(&prompter.state));
        position = topics.len().min(position);
        let navigation = match topics.get(position) {
            Some(topic) => prompter.step(*topic, position, topics.len() + 1)?,
            None => prompter.review(&topics)?,
        };
        position = match navigation {
            Navigation::Next => position + 1,
            Navigation::Back => position.saturating_sub(1),
            Navigation::Again => position,
            Navigation::To(position) => position,
            Navigation::End => return Ok(()),
        };
    }
}

impl Prompter {
    fn open(&mut self, session: Session) -> Result<()> {
        if let Ok(mut demo) = self.signal_state.demo.lock() {
            *demo = session
                .host
                .demo
                .as_ref()
                .map(|folder| folder.path().into());
        }
        self.state = State::of(session);
        let Some(root) = self.state.session.workspace.root.clone() else {
            return Ok(());
        };
        self.scan()?;
        let session = &self.state.session;
        let location = if session.host.demo.is_some() {
            "the sample project".into()
        } else {
            self.state.short(&root)
        };
        let profile = session
            .profile
            .as_ref()
            .map(|name| format!(", profile {name}"))
            .unwrap_or_default();
        let project = &session.workspace.project;
        let project = if project.is_plain() {
            String::new()
        } else {
            format!("{project}; ")
        };
        report(&format!(
            "Configuring {} ({project}{}){profile}.\n",
            plain(location),
            session.workspace.bazel
        ));
        if !session.profiles().is_empty() {
            report(&format!(
                "Profiles: {}. --profile NAME opens one.\n",
                plain(listed(session.profiles()))
            ));
        }
        if session.written.is_some() {
            report("This workspace is configured.\n");
            print_details(&questions::review::configuration_status(&session.preview()));
        }
        Ok(())
    }

    fn scan(&mut self) -> Result<()> {
        output::progress("Searching this machine...");
        let mut session = self.state.session.clone();
        session.scan()?;
        self.state = State::of(session);
        self.last_tried = None;
        Ok(())
    }

    /// Runs the trial, unless it has already run with the same choices.
    fn run_trials(&mut self) -> Result<()> {
        let mut session = self.state.session.clone();
        if self.skip_trial || self.last_tried.as_ref() == Some(&session.layers) {
            return Ok(());
        }

        let trial = session.run_trials(&mut output::summary::report_trial);
        self.last_tried = trial.is_ok().then(|| session.layers.clone());
        self.state = State::of(session);
        trial?;
        Ok(())
    }

    fn heading(&self, text: &str) {
        let demo = if self.state.session.host.demo.is_some() {
            " (demo)"
        } else {
            ""
        };
        report(&format!("\n{}{demo}\n", paint(BOLD, text)));
    }
}

fn print_details(details: &[Detail]) {
    for Detail { label, text, tone } in details {
        let lead = if label.is_empty() {
            "  ".into()
        } else {
            format!("{label}: ")
        };
        let line = format!("  {lead}{}", plain(text));
        report(&if *tone == Tone::Command {
            line + "\n"
        } else {
            wrap(&line, "    ")
        });
    }
}

/// Wraps prose at the terminal's width. Commands must not be wrapped, because users paste them.
fn wrap(text: &str, indent: &str) -> String {
    let width = crossterm::terminal::window_size().map_or(0, |size| size.columns.into());
    let options = textwrap::Options::new(if width < 20 { 80 } else { width })
        .subsequent_indent(indent)
        .break_words(false);
    let options = options
        .word_separator(WordSeparator::AsciiSpace)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(text, options) + "\n"
}

/// A prompt blocks the main thread, so a second thread restores the terminal and exits on a signal.
fn exit_on_signal(signal_state: Arc<SignalState>, numbered: bool) -> Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    thread::spawn(move || {
        let Some(signal) = signals.forever().next() else {
            return;
        };
        signal_state.cancel.store(true, Ordering::SeqCst);
        let _exit_lock = signal_state.exit_lock.lock();
        process::clean_up();
        if !numbered {
            let _ = crossterm::terminal::disable_raw_mode();
            let _ = crossterm::execute!(
                std::io::stderr(),
                crossterm::event::DisableBracketedPaste,
                crossterm::cursor::Show
            );
        }
        if let Some(folder) = signal_state
            .demo
            .lock()
            .ok()
            .and_then(|folder| folder.clone())
        {
            let _ = std::fs::remove_dir_all(folder);
        }
        report("\n");
        if !signal_state.has_written.load(Ordering::SeqCst) {
            report(&output::findings::error(&Error::Cancelled));
        }
        std::process::exit(128 + signal);
    });
    Ok(())
}
