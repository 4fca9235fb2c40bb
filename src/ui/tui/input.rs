//! Keys and pastes. A key waits its turn until the screen that it is for is there.

use std::sync::atomic::Ordering;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use tui_input::{Input, InputRequest, backend::crossterm::EventHandler};

use super::{
    app::{App, Overlay, Page, Task, Typing, Update},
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
            Event::Key(_) | Event::Paste(_) => self.queue.push_back(event),
            // A click is for what is on the screen now, so it can't wait.
            Event::Mouse(mouse) if !self.is_waiting() && !self.is_leaving => self.point(mouse),
            _ => {}
        }
        self.catch_up();
    }

    pub fn apply(&mut self, update: Update) {
        update(self);
        self.view.targets.clear();
        self.catch_up();
    }

    pub fn is_waiting(&self) -> bool {
        self.task.is_some()
            || (self.place == Page::Review && self.review.is_none() && self.overlay.is_none())
    }

    fn catch_up(&mut self) {
        self.start_what_is_due();
        while !self.is_leaving
            && let Some(event) = self.queue.front().cloned()
        {
            // An Esc with another key hard on its heels arrives as Alt and that key.
            if let Event::Key(key) = event
                && key.modifiers.contains(KeyModifiers::ALT)
                && self.mode() != InputMode::Field
            {
                self.queue[0] =
                    Event::Key(KeyEvent::new(key.code, key.modifiers - KeyModifiers::ALT));
                self.queue.push_front(Event::Key(KeyCode::Esc.into()));
                continue;
            }
            let command = event
                .as_key_event()
                .and_then(|key| keys::command(self.mode(), key));
            if self.is_waiting()
                && !self.shows_help
                && !command.is_some_and(|command| self.needs_no_result(command))
            {
                break;
            }
            self.queue.pop_front();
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
            self.start_what_is_due();
        }
    }

    pub fn needs_no_result(&self, command: Command) -> bool {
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

    /// Whether the key bar is to offer `command` now.
    pub fn can(&self, command: Command) -> bool {
        let switches = self
            .menu
            .highlighted()
            .map_or(0, |item| item.switches.len());
        let has_preview = matches!(self.review, Some(Ok(_)));
        match command {
            _ if self.shows_help => true,
            _ if self.is_waiting() && !self.needs_no_result(command) => false,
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
        let (scroll, page) = (self.view.scroll, self.view.page.max(1) as isize);
        match command {
            Command::Move(by) => self.shift(by),
            Command::Scroll(by) => self.view.scroll = scroll.saturating_add_signed(by),
            Command::Page(by) => self.view.scroll = scroll.saturating_add_signed(by * page),
            Command::Pan(_)
            | Command::Hunk(_)
            | Command::Focus
            | Command::FullText
            | Command::Summary => self.browse(command),
            Command::Accept => self.accept(),
            Command::Back => self.back(),
            Command::Step(direction) => self
                .neighbour(direction)
                .into_iter()
                .for_each(|place| self.go(place)),
            Command::Jump(index) if index == self.topics.len() => self.visit(Page::Review),
            Command::Jump(index) => self.visit(Page::Step(index)),
            Command::Switch(index) => self.flip(index),
            Command::Filter if self.menu.is_searchable() => {
                self.menu.filter = Some(Input::default())
            }
            Command::Fix => match self.fix() {
                Some(answer) => self.apply_fix(answer),
                None => self.tell(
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
                self.options.mouse ^= true;
                let told = if self.options.mouse {
                    "The mouse clicks and scrolls."
                } else {
                    "The mouse selects text."
                };
                self.tell(Tone::Plain, told);
            }
            Command::Help => (self.shows_help, self.view.scroll) = (true, 0),
            Command::Quit => self.leave(),
            Command::Filter | Command::Profile => {}
        }
    }

    pub fn visit(&mut self, place: Page) {
        if place != self.place && self.places().contains(&place) {
            self.go(place);
        }
    }

    pub fn shift(&mut self, by: isize) {
        match self.ready_review() {
            Some(review) if review.is_on_diff || review.shows_summary => {
                return self.run(Command::Scroll(by));
            }
            Some(review) => review.shift(by),
            None => self.active_menu().shift(by),
        }
        self.view.scroll = 0;
    }

    fn browse(&mut self, command: Command) {
        let mut top = self.view.scroll;
        let Some(review) = self.ready_review() else {
            return;
        };
        match command {
            Command::Pan(by) => review.left = review.left.saturating_add_signed(by),
            Command::Hunk(direction) => top = review.hunk(top, direction).unwrap_or(top),
            Command::Focus => review.is_on_diff ^= true,
            Command::Summary => (review.shows_summary, top) = (!review.shows_summary, 0),
            _ => (review.shows_all, top) = (!review.shows_all, 0),
        }
        self.view.scroll = top;
    }

    fn back(&mut self) {
        match self.mode() {
            InputMode::Help => (self.shows_help, self.view.scroll) = (false, 0),
            InputMode::Filter => self.menu.filter = None,
            InputMode::Field | InputMode::Doctor | InputMode::Confirm => {
                (self.overlay, self.view.scroll) = (None, 0)
            }
            _ if self.task == Some(Task::Verify) => self.cancel.store(true, Ordering::SeqCst),
            _ => self.run(Command::Step(-1)),
        }
    }

    pub fn accept(&mut self) {
        match self.mode() {
            InputMode::Question if self.menu.enter_turns_on() => self.flip(0),
            InputMode::Question => self.take_highlighted(),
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
            InputMode::Field => self.take_typed(),
            InputMode::Review => match self
                .ready_review()
                .map(|review| review.preview.changes.hand_edited().count())
            {
                Some(0) => self.write(false),
                Some(_) => self.overlay = Some(Overlay::ConfirmOverwrite),
                None => self.tell(
                    Tone::Bad,
                    "Nothing can be written until this is mended. d opens the doctor.",
                ),
            },
            _ => self.leave(),
        }
    }

    fn take_highlighted(&mut self) {
        let Some(item) = self.menu.highlighted().cloned() else {
            return;
        };
        match item.action {
            _ if item.verdict == Tone::Bad => {
                self.tell(Tone::Bad, format!("This can't be used: {}", item.remark))
            }
            Action::Keep => self.go_on(),
            Action::Choose(answer) => {
                self.choose(&answer);
                self.go_on();
            }
            Action::Ask(form) => self.ask(form, Vec::new()),
            Action::Rescan => self.scan(),
            Action::Demo => match demo::host(&self.state.session.host)
                .and_then(|host| Session::open(&host, &Request::default()))
            {
                Ok(session) => self.open(session),
                Err(error) => self.tell_error(&error),
            },
            Action::Quit => self.leave(),
        }
    }

    fn choose(&mut self, answer: &Answer) {
        self.adopt(self.state.session.with(answer));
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
            Some(Err(reason)) => self.tell(Tone::Bad, reason),
            None => {}
        }
    }

    fn ask(&mut self, form: Form, texts: Vec<String>) {
        (self.overlay, self.view.scroll) = (
            Some(Overlay::Field(Typing::new(
                form,
                texts,
                &self.state.session,
            ))),
            0,
        );
    }

    fn take_typed(&mut self) {
        let Some(Overlay::Field(typing)) = &self.overlay else {
            return;
        };
        let (form, typed) = (typing.form.clone(), typing.input.value());
        if !typed.trim().is_empty() && typing.field().check(&self.state.session, typed).is_ok() {
            let texts = [typing.texts.clone(), vec![typed.to_owned()]].concat();
            if texts.len() < form.fields.len() {
                self.ask(form, texts)
            } else {
                self.submit(form, texts)
            }
        }
    }

    fn complete(&mut self) {
        if let Some(Overlay::Field(typing)) = &mut self.overlay {
            typing.input = Input::new(
                typing
                    .field()
                    .completed(&self.state.session, typing.input.value()),
            );
            typing.check(&self.state.session);
        }
    }

    /// A paste is one insertion: its line ends submit nothing, and its letters are no shortcuts.
    fn edit(&mut self, event: &Event) {
        let insert = |input: &mut Input| match event {
            Event::Paste(text) => {
                let characters = text
                    .trim()
                    .chars()
                    .take(PASTE_LIMIT)
                    .map(|c| if c.is_control() { ' ' } else { c });
                characters.for_each(|c| _ = input.handle(InputRequest::InsertChar(c)));
            }
            _ => _ = input.handle_event(event),
        };
        match (self.mode(), &mut self.overlay, &mut self.menu.filter) {
            (InputMode::Field, Some(Overlay::Field(typing)), _) => {
                insert(&mut typing.input);
                typing.check(&self.state.session);
            }
            (InputMode::Filter, _, Some(filter)) => {
                insert(filter);
                self.menu.highlight_best_match();
            }
            _ => {}
        }
    }
}
