//! The full-screen wizard: a loop that draws [`App`], and then waits for a key or for work to end.
//!
//! It holds no rules. Slow work runs on threads, so the screen stays responsive.

mod app;
mod commands;
mod download;
mod draw;
mod field;
mod input;
mod keys;
mod menu;
mod mouse;
mod pending_download;
mod review;
mod terminal;
#[cfg(test)]
mod tests;
mod trial;
mod work;

use std::{
    process::ExitCode,
    sync::mpsc::{self, Receiver, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crossterm::event::{self, Event, KeyCode, KeyModifiers};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    iterator::Signals,
};

use super::output;
use crate::{
    base::{Error, Result, process},
    session::Session,
};
use app::App;
use terminal::Screen;

const SPINNER_STEP: Duration = Duration::from_millis(100);
/// How long worker threads get to remove their scratch folders on exit.
const CLEANUP_TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Debug, Clone, Copy, Default)]
pub struct WizardOptions {
    pub ascii: bool,
    pub colour: bool,
    pub mouse: bool,
    pub skip_trial: bool,
}

enum Message {
    /// An event, and the time that it was read.
    Input(Event, Instant),
    Update(app::Update),
    Signal(i32),
    Panicked,
}

pub fn run(session: Session, options: WizardOptions) -> Result<ExitCode> {
    let (sender, messages) = mpsc::channel();
    let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
    let (on_signal, on_input, on_panic) = (sender.clone(), sender.clone(), sender.clone());
    thread::spawn(move || {
        signals
            .forever()
            .try_for_each(|signal| on_signal.send(Message::Signal(signal)))
    });
    let screen = Screen::enter(options.mouse, move || {
        let _ = on_panic.send(Message::Panicked);
    })?;
    thread::spawn(move || {
        while event::read()
            .is_ok_and(|event| on_input.send(Message::Input(event, Instant::now())).is_ok())
        {
        }
        on_input.send(Message::Signal(SIGHUP))
    });

    let mut app = App::new(session, options);
    let mut workers = Vec::new();
    let signal = event_loop(screen, &mut app, &sender, &messages, &mut workers);
    process::clean_up();
    let deadline = Instant::now() + CLEANUP_TIMEOUT;
    while workers.iter().any(|worker| !worker.is_finished()) && Instant::now() < deadline {
        thread::sleep(Duration::from_millis(2));
    }
    output::report(&app.warnings);
    output::print(&app.transcript)?;
    match (signal?, app.failure) {
        (_, Some(error)) => Err(error),
        (Some(signal), _) if signal != SIGINT => Ok(ExitCode::from(128 + signal as u8)),
        _ if app.transcript.is_empty() => Err(Error::Cancelled),
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Runs the wizard until it ends. Returns the signal that ended it, if any.
fn event_loop(
    mut screen: Screen,
    app: &mut App,
    sender: &Sender<Message>,
    messages: &Receiver<Message>,
    workers: &mut Vec<JoinHandle<()>>,
) -> Result<Option<i32>> {
    let started = Instant::now();
    let mut last_signal = None;
    while !app.has_ended() {
        app.spinner_frame = (started.elapsed().as_millis() / SPINNER_STEP.as_millis()) as usize;
        if let Some(Err(error)) = app.to_copy.take().map(terminal::copy) {
            app.fail(error.into());
        }
        // Do not return here: a write in progress must finish even if the terminal has closed.
        if let Err(error) = screen.draw(app.options.mouse, |frame| draw::screen(frame, app)) {
            app.fail(error.into());
        }
        workers.retain(|worker| !worker.is_finished());
        for job in app.jobs.drain(..) {
            let sender = sender.clone();
            let send = move |update| {
                let _ = sender.send(Message::Update(update));
            };
            workers.push(thread::spawn(move || job(&send)));
        }
        let first = if app.is_busy() || app.is_leaving {
            messages.recv_timeout(SPINNER_STEP).ok()
        } else {
            messages.recv().ok()
        };
        for message in first.into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(Event::Key(key), _)
                    if key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char('z') =>
                {
                    screen.suspend()?
                }
                Message::Input(Event::Key(key), _)
                    if key.modifiers == KeyModifiers::CONTROL && key.code == KeyCode::Char('l') =>
                {
                    screen.repaint()?
                }
                Message::Input(event, read_at) => app.receive(event, read_at),
                Message::Update(update) => app.apply(update),
                Message::Signal(signal) => {
                    last_signal = Some(signal);
                    app.leave();
                }
                Message::Panicked => {
                    return Err(anyhow::anyhow!("cudaconf has a bug, shown above").into());
                }
            }
        }
    }
    Ok(last_signal)
}
