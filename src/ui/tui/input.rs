//! Receives keys and pastes. They wait in a queue until the screen is ready, and never confirm a write from there.

use std::time::Instant;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};

use super::{
    app::{App, Overlay, Task},
    field::{edit_line, with_line_feeds},
    keys::{self, Command, InputMode},
};
use crate::ui::questions::{Field, Form, Tone};

impl App {
    /// `read_at` is when the event was read from the terminal.
    pub fn receive(&mut self, event: Event, read_at: Instant) {
        let command = self.command_for(&event);
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key)
                if (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) =>
            {
                self.leave()
            }
            _ if self.view.is_too_small && !self.asks_to_quit => {
                let key = event.as_key_event().map(|key| key.code);
                if key == Some(KeyCode::Char('q')) {
                    self.run(Command::Quit);
                }
            }
            _ if command == Some(Command::Quit) => {
                self.typed_ahead.clear();
                self.run(Command::Quit);
            }
            Event::Key(_) | Event::Paste(_) => self.typed_ahead.push_back((event, read_at)),
            // A click refers to what is on the screen now, so it is never queued.
            Event::Mouse(mouse) if !self.is_waiting() && !self.is_leaving => {
                self.handle_mouse(mouse)
            }
            _ => {}
        }
        self.process_queue();
    }

    fn command_for(&self, event: &Event) -> Option<Command> {
        keys::command(self.mode(), event.as_key_event()?)
    }

    pub fn is_waiting(&self) -> bool {
        let awaits_preview = self.mode_under_help() == InputMode::Review && self.review.is_none();
        (self.task.is_some() || awaits_preview) && !self.shows_help && !self.asks_to_quit
    }

    pub fn process_queue(&mut self) {
        self.start_pending_jobs();
        while !self.is_leaving
            && let Some((event, read_at)) = self.typed_ahead.front().cloned()
        {
            // Esc followed quickly by another key arrives as Alt plus that key.
            if let Event::Key(key) = event
                && key.modifiers.contains(KeyModifiers::ALT)
                && self.mode() != InputMode::Field
            {
                let alone = KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT);
                self.typed_ahead[0].0 = Event::Key(alone);
                self.typed_ahead
                    .push_front((Event::Key(KeyCode::Esc.into()), read_at));
                continue;
            }
            let command = self.command_for(&event);
            let is_for_done = self.write_after_trial.is_some() && command == Some(Command::Accept);
            if is_for_done
                || self.is_waiting()
                    && !command.is_some_and(|command| self.can_run_while_waiting(command))
            {
                break;
            }
            self.typed_ahead.pop_front();
            self.view.targets.clear();
            match command {
                Some(command) if self.writes(command) && !self.was_shown_before(read_at) => {
                    self.typed_ahead.clear();
                    let text = "Nothing was written, because you pressed the key too early. Press it again.";
                    self.notice.get_or_insert((Tone::Caution, text.into()));
                }
                Some(command) => {
                    self.notice = None;
                    self.run(command)
                }
                None => self.edit(&event),
            }
            self.start_pending_jobs();
        }
    }

    /// Whether `command` would confirm a change to the user's disk.
    fn writes(&self, command: Command) -> bool {
        match (command, self.mode(), &self.overlay) {
            (Command::Accept, InputMode::Review, _) => {
                matches!(&self.review, Some(Ok(review)) if !review.preview.changes.is_empty() || !review.preview.preparations.is_empty())
            }
            (Command::Accept, InputMode::Field, Some(Overlay::Field(editor))) => {
                editor.field() == Field::NewProject
            }
            (
                Command::Overwrite
                | Command::Download
                | Command::SaveForTeam
                | Command::SaveAsDefaults,
                ..,
            ) => true,
            _ => false,
        }
    }

    fn was_shown_before(&self, time: Instant) -> bool {
        let screen = (self.mode(), self.revision);
        self.view
            .shown
            .is_some_and(|(shown, since)| shown == screen && since <= time)
    }

    /// Notes what the frame that is being drawn shows.
    pub fn note_shown(&mut self) {
        let screen = Some((self.mode(), self.revision));
        let screen = screen.filter(|_| !self.view.is_too_small && !self.is_waiting());
        if self.view.shown.map(|(shown, _)| shown) != screen {
            self.view.shown = screen.map(|screen| (screen, Instant::now()));
        }
    }

    pub fn can_run_while_waiting(&self, command: Command) -> bool {
        match command {
            Command::Help | Command::Mouse | Command::Quit => true,
            Command::Back => matches!(self.task, None | Some(Task::Verify)),
            Command::Jump(_) => self.task.is_none(),
            _ => false,
        }
    }

    fn edit(&mut self, event: &Event) {
        match (self.mode(), event, &mut self.overlay, &mut self.menu.filter) {
            (InputMode::Field, _, Some(Overlay::Field(editor)), _) => {
                editor.edit(event, &self.state.session)
            }
            (InputMode::Filter, _, _, Some(filter)) => {
                edit_line(filter, event);
                self.menu.highlight_best_match();
            }
            (InputMode::Doctor, Event::Paste(text), ..) => {
                let text = with_line_feeds(text);
                self.submit(
                    Form::of(Field::for_pasted(&self.state.session, &text)),
                    vec![text],
                );
            }
            (_, Event::Paste(_), ..) => self.notify(
                Tone::Caution,
                "You can't paste here. To explain an error, press d and paste it there.",
            ),
            _ => {}
        }
    }
}
