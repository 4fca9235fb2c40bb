//! Handles keys and pastes. They are queued until the screen is ready for them.

use std::sync::atomic::Ordering;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use tui_input::{Input, InputRequest, backend::crossterm::EventHandler};

use super::{
    app::{App, FieldEditor, Overlay, Page, Task, Update},
    keys::{self, Command, InputMode},
};
use crate::{
    session::{Request, SaveAs, Session, demo},
    ui::questions::{Action, Answer, Field, Form, Tone},
};

/// Longer than any value, and short enough to edit without delay.
const PASTE_LIMIT: usize = 8192;

impl App {
    pub fn receive(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => {}
            Event::Key(key)
                if (key.code, key.modifiers) == (KeyCode::Char('c'), KeyModifiers::CONTROL) =>
            {
                self.leave()
            }
            Event::Key(_) | Event::Paste(_) => self.typed_ahead.push_back(event),
            // A click refers to what is on the screen now, so it is never queued.
            Event::Mouse(mouse) if !self.is_waiting() && !self.is_leaving => {
                self.handle_mouse(mouse)
            }
            _ => {}
        }
        self.process_queue();
    }

    pub fn apply(&mut self, update: Update) {
        update(self);
        self.view.targets.clear();
        self.process_queue();
    }

    pub fn is_waiting(&self) -> bool {
        self.task.is_some()
            || (self.page == Page::Review && self.review.is_none() && self.overlay.is_none())
    }

    fn process_queue(&mut self) {
        self.start_pending_jobs();
        while !self.is_leaving
            && let Some(event) = self.typed_ahead.front().cloned()
        {
            // Esc followed quickly by another key arrives as Alt plus that key.
            if let Event::Key(key) = event
                && key.modifiers.contains(KeyModifiers::ALT)
                && self.mode() != InputMode::Field
            {
                self.typed_ahead[0] =
                    Event::Key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
                self.typed_ahead.push_front(Event::Key(KeyCode::Esc.into()));
                continue;
            }
            let command = event
                .as_key_event()
                .and_then(|key| keys::command(self.mode(), key));
            if self.is_waiting()
                && !self.shows_help
                && !command.is_some_and(|command| self.can_run_while_waiting(command))
            {
                break;
            }
            self.typed_ahead.pop_front();
            self.view.targets.clear();
            self.notice = None;
            match command {
                _ if self.starts_filter(&event) => {
                    self.menu.filter = Some(Input::default());
                    self.edit(&event);
                }
                Some(command) => self.run(command),
                None => self.edit(&event),
            }
            self.start_pending_jobs();
        }
    }

    pub fn can_run_while_waiting(&self, command: Command) -> bool {
        match command {
            Command::Help | Command::Mouse => true,
            Command::Quit => !matches!(self.task, Some(Task::Prepare | Task::Write)),
            Command::Back => matches!(self.task, None | Some(Task::Verify)),
            Command::Jump(_) => self.task.is_none(),
            _ => false,
        }
    }

    /// Every GPU's name starts with a capital or a digit.
    fn starts_filter(&self, event: &Event) -> bool {
        let typed = event
            .as_key_event()
            .filter(|key| key.modifiers.difference(KeyModifiers::SHIFT).is_empty());
        let is_name = typed
            .and_then(|key| key.code.as_char())
            .is_some_and(|c| c.is_ascii_digit() || c.is_uppercase());
        (is_name || event.is_paste())
            && self.mode() == InputMode::Question
            && self.menu.is_searchable()
    }

    /// Whether the key bar should offer `command` now.
    pub fn is_available(&self, command: Command) -> bool {
        let switches = self
            .menu
            .highlighted()
            .map_or(0, |item| item.switches.len());
        let has_preview = matches!(self.review, Some(Ok(_)));
        match command {
            _ if self.shows_help => true,
            _ if self.is_waiting() && !self.can_run_while_waiting(command) => false,
            Command::Fix => self.fix().is_some(),
            Command::Switch(index) => index < switches,
            Command::Filter => self.menu.is_searchable(),
            Command::Jump(_) => self.mode() == InputMode::Review,
            Command::Back if self.mode() == InputMode::Question => self.neighbour(-1).is_some(),
            Command::Rescan if self.mode() == InputMode::Question => {
                self.state.session.in_workspace()
            }
            Command::Accept
            | Command::Move(_)
            | Command::Focus
            | Command::FullText
            | Command::Hunk(_) => self.mode() != InputMode::Review || has_preview,
            _ => true,
        }
    }

    pub fn run(&mut self, command: Command) {
        let scroll = self.view.scroll;
        let page_height = self.view.page_height.max(1) as isize;
        match command {
            Command::Move(by) => self.move_cursor(by),
            Command::Scroll(by) => self.view.scroll = scroll.saturating_add_signed(by),
            Command::ScrollPage(by) => {
                self.view.scroll = scroll.saturating_add_signed(by * page_height)
            }
            Command::Pan(_)
            | Command::Hunk(_)
            | Command::Focus
            | Command::FullText
            | Command::Summary => self.run_in_review(command),
            Command::Accept => self.accept(),
            Command::Back => self.back(),
            Command::Step(direction) => {
                if let Some(page) = self.neighbour(direction) {
                    self.go_to(page);
                }
            }
            Command::Jump(index) if index == self.topics.len() => self.jump_to(Page::Review),
            Command::Jump(index) => self.jump_to(Page::Step(index)),
            Command::Switch(index) => self.flip(index),
            Command::Filter if self.menu.is_searchable() => {
                self.menu.filter = Some(Input::default())
            }
            Command::Fix => match self.fix() {
                Some(answer) => self.apply_fix(answer),
                None => self.notify(
                    Tone::Plain,
                    "No choice mends this. After installing something, r searches again.",
                ),
            },
            Command::Complete => self.complete(),
            Command::Overwrite => self.write(true),
            Command::Verify => self.verify(),
            Command::SaveForTeam => self.save(SaveAs::TeamFile),
            Command::SaveAsDefaults => self.save(SaveAs::UserDefaults),
            Command::Diagnose => self.diagnose(),
            Command::Rescan => self.scan(),
            Command::Profile if self.state.session.in_workspace() => {
                self.ask(Form::of(Field::Profile), Vec::new())
            }
            Command::Mouse => {
                self.options.mouse = !self.options.mouse;
                let message = if self.options.mouse {
                    "The mouse clicks and scrolls."
                } else {
                    "The mouse selects text."
                };
                self.notify(Tone::Plain, message);
            }
            Command::Help => {
                self.shows_help = true;
                self.view.scroll = 0;
            }
            Command::Quit => self.leave(),
            Command::Filter | Command::Profile => {}
        }
    }

    pub fn jump_to(&mut self, page: Page) {
        if page != self.page && self.pages().contains(&page) {
            self.go_to(page);
        }
    }

    pub fn move_cursor(&mut self, by: isize) {
        match self.ready_review() {
            Some(review) if review.diff_has_focus || review.shows_summary => {
                return self.run(Command::Scroll(by));
            }
            Some(review) => review.move_cursor(by),
            None => self.active_menu().move_cursor(by),
        }
        self.view.scroll = 0;
    }

    fn run_in_review(&mut self, command: Command) {
        let mut top = self.view.scroll;
        let Some(review) = self.ready_review() else {
            return;
        };
        match command {
            Command::Pan(by) => review.left = review.left.saturating_add_signed(by),
            Command::Hunk(direction) => top = review.hunk(top, direction).unwrap_or(top),
            Command::Focus => review.diff_has_focus = !review.diff_has_focus,
            Command::Summary => {
                review.shows_summary = !review.shows_summary;
                top = 0;
            }
            _ => {
                review.shows_full_text = !review.shows_full_text;
                top = 0;
            }
        }
        self.view.scroll = top;
    }

    fn back(&mut self) {
        match self.mode() {
            InputMode::Help => {
                self.shows_help = false;
                self.view.scroll = 0;
            }
            InputMode::Filter => self.menu.filter = None,
            InputMode::Field | InputMode::Doctor | InputMode::Confirm => {
                self.overlay = None;
                self.view.scroll = 0;
            }
            _ if self.task == Some(Task::Verify) => self.cancel.store(true, Ordering::SeqCst),
            _ => self.run(Command::Step(-1)),
        }
    }

    pub fn accept(&mut self) {
        match self.mode() {
            InputMode::Question if self.menu.enter_turns_on() => self.flip(0),
            InputMode::Question => self.select_highlighted(),
            InputMode::Filter => {
                let Some(item) = self.menu.highlighted() else {
                    return;
                };
                let is_off = item.switches.first().is_some_and(|switch| !switch.is_on);
                self.menu.filter = None;
                if is_off {
                    self.flip(0);
                }
            }
            InputMode::Field => self.submit_field(),
            InputMode::Review => match self
                .ready_review()
                .map(|review| review.preview.changes.hand_edited().count())
            {
                Some(0) => self.write(false),
                Some(_) => self.overlay = Some(Overlay::ConfirmOverwrite),
                None => self.notify(
                    Tone::Bad,
                    "Nothing can be written until this is mended. d opens the doctor.",
                ),
            },
            _ => self.leave(),
        }
    }

    fn select_highlighted(&mut self) {
        let Some(item) = self.menu.highlighted().cloned() else {
            return;
        };
        match item.action {
            _ if item.verdict == Tone::Bad => {
                self.notify(Tone::Bad, format!("This can't be used: {}", item.remark))
            }
            Action::Keep => self.go_to_next(),
            Action::Choose(answer) => {
                self.choose(&answer);
                self.go_to_next();
            }
            Action::Ask(form) => self.ask(form, Vec::new()),
            Action::Rescan => self.scan(),
            Action::Demo => match demo::host(&self.state.session.host)
                .and_then(|host| Session::open(&host, &Request::default()))
            {
                Ok(session) => self.open(session),
                Err(error) => self.notify_error(&error),
            },
            Action::Quit => self.leave(),
        }
    }

    fn choose(&mut self, answer: &Answer) {
        self.set_session(self.state.session.with(answer));
    }

    pub fn flip(&mut self, index: usize) {
        let switch = self
            .menu
            .highlighted()
            .and_then(|item| item.switches.get(index));
        match switch.map(|switch| switch.flipped.clone()) {
            Some(Ok(answer)) => {
                self.menu.highlight(self.menu.cursor);
                self.menu.has_flipped = true;
                self.choose(&answer);
            }
            Some(Err(reason)) => self.notify(Tone::Bad, reason),
            None => {}
        }
    }

    fn ask(&mut self, form: Form, texts: Vec<String>) {
        let editor = FieldEditor::new(form, texts, &self.state.session);
        self.overlay = Some(Overlay::Field(editor));
        self.view.scroll = 0;
    }

    fn submit_field(&mut self) {
        let Some(Overlay::Field(editor)) = &self.overlay else {
            return;
        };
        let (form, typed) = (editor.form.clone(), editor.input.value());
        if !typed.trim().is_empty() && editor.field().check(&self.state.session, typed).is_ok() {
            let texts = [editor.texts.clone(), vec![typed.to_owned()]].concat();
            if texts.len() < form.fields.len() {
                self.ask(form, texts)
            } else {
                self.submit(form, texts)
            }
        }
    }

    fn complete(&mut self) {
        if let Some(Overlay::Field(editor)) = &mut self.overlay {
            editor.input = Input::new(
                editor
                    .field()
                    .completed(&self.state.session, editor.input.value()),
            );
            editor.check(&self.state.session);
        }
    }

    /// A paste is inserted as text, so its newlines do not submit and its letters are not shortcuts.
    fn edit(&mut self, event: &Event) {
        let insert = |input: &mut Input| match event {
            Event::Paste(text) => {
                let characters = text
                    .trim()
                    .chars()
                    .take(PASTE_LIMIT)
                    .map(|c| if c.is_control() { ' ' } else { c });
                for c in characters {
                    input.handle(InputRequest::InsertChar(c));
                }
            }
            _ => {
                input.handle_event(event);
            }
        };
        match (self.mode(), &mut self.overlay, &mut self.menu.filter) {
            (InputMode::Field, Some(Overlay::Field(editor)), _) => {
                insert(&mut editor.input);
                editor.check(&self.state.session);
            }
            (InputMode::Filter, _, Some(filter)) => {
                insert(filter);
                self.menu.highlight_best_match();
            }
            _ => {}
        }
    }
}
