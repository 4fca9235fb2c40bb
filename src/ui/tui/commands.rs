//! What each command does, and when the key bar offers it.

use std::sync::atomic::Ordering;

use super::{
    app::{App, Overlay, Page, Task},
    field::FieldEditor,
    keys::{Command, InputMode},
};
use crate::{
    base::text::printable,
    plan::Step,
    session::{Request, SaveAs, Session, demo},
    ui::questions::{Action, Detail, Field, Form, MenuItem, Tone, Topic},
};

impl App {
    /// Whether the key bar should offer `command` now.
    pub fn is_available(&self, command: Command) -> bool {
        let item = self.active_menu().highlighted();
        let review = self.review.as_ref().and_then(|review| review.as_ref().ok());
        let in_workspace = self.state.session.in_workspace();
        match (command, self.mode()) {
            (_, InputMode::Help | InputMode::ConfirmQuit) => true,
            _ if self.is_waiting() && !self.can_run_while_waiting(command) => false,
            (Command::Fix, _) => self.fix().is_some(),
            (Command::Copy, _) => !self.commands().is_empty(),
            (Command::Switch(index), _) => item
                .and_then(|item| item.switches.get(index))
                .is_some_and(|switch| switch.flipped.is_ok()),
            (Command::Filter, _) => self.topic().and_then(Topic::step) == Some(Step::Archs),
            (Command::Verify, _) => !self.state.session.layers.wishes().cuda_is_off(),
            (Command::Complete, _) => {
                matches!(&self.overlay, Some(Overlay::Field(editor)) if editor.field() != Field::ErrorText)
            }
            (Command::Back | Command::Rescan, InputMode::Question) => in_workspace,
            (Command::Accept, InputMode::Doctor) => {
                self.fix().is_some() || item.is_some_and(|item| item.action != Action::Keep)
            }
            (Command::Accept, InputMode::Question | InputMode::Filter) => {
                item.is_some_and(|item| item.verdict != Tone::Bad)
                    || self.leaves_ticks_as_they_are()
            }
            (Command::Unfold(_), _) => review.is_some_and(|review| review.is_on_folded_row()),
            (Command::Accept, InputMode::Review) => {
                review.is_some() && self.write_after_trial.is_none()
            }
            (Command::Move(_) | Command::Focus | Command::FullText, InputMode::Review) => {
                review.is_some()
            }
            _ => true,
        }
    }

    /// The key bar's text for `command`, where the screen gives it another meaning than usual.
    pub fn special_label(&self, command: Command) -> Option<&'static str> {
        let is_up_to_date =
            matches!(&self.review, Some(Ok(review)) if review.preview.changes.is_empty());
        Some(match (command, self.mode()) {
            (Command::Back, _) if self.task == Some(Task::Verify) => "stop",
            (Command::Back, InputMode::Review) if self.write_after_trial.is_some() => "cancel",
            (Command::Accept, InputMode::Overview)
                if self.overview_cursor < self.overview.rows.len() =>
            {
                "open"
            }
            (Command::Accept, InputMode::Question) if self.leaves_ticks_as_they_are() => "done",
            (Command::Accept, InputMode::Review) if is_up_to_date => "finish",
            (Command::Accept, InputMode::Doctor) if self.fix().is_none() => "open",
            _ => return None,
        })
    }

    /// Only Space changes a tick, so Enter on such a row just leaves the step.
    fn leaves_ticks_as_they_are(&self) -> bool {
        let item = self.menu.highlighted();
        self.mode() == InputMode::Question && item.is_some_and(|item| !item.switches.is_empty())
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
            Command::Unfold(_)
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
            Command::Walk => {
                self.go_to(Page::Step(0));
                self.is_walking = true;
            }
            Command::Switch(index) => self.flip(index),
            Command::Filter if self.is_available(command) => self.start_search(),
            Command::Fix => self.apply_fix_in_view(),
            Command::Copy => self.copy_next_command(),
            Command::Complete => {
                if let Some(Overlay::Field(editor)) = &mut self.overlay {
                    editor.complete(&self.state.session);
                }
            }
            Command::Overwrite => self.write(true),
            Command::Download => self.download(),
            Command::Verify if self.is_available(command) => self.verify(),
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
                    "The mouse is on: you can click and scroll."
                } else {
                    "The mouse is off: you can select text."
                };
                self.notify(Tone::Plain, message);
            }
            Command::Help => {
                self.shows_help = true;
                self.view.scroll = 0;
            }
            Command::Quit => {
                self.write_after_trial = None;
                let is_writing = matches!(self.task, Some(Task::Prepare | Task::Write));
                self.asks_to_quit = self.has_unwritten_answers() && !is_writing;
                if !self.asks_to_quit {
                    self.leave();
                }
            }
            Command::QuitAnyway => self.leave(),
            Command::Filter | Command::Verify | Command::Profile => {}
        }
    }

    pub fn jump_to(&mut self, page: Page) {
        if page != self.page && self.pages().contains(&page) {
            self.go_to(page);
        }
    }

    pub fn move_cursor(&mut self, by: isize) {
        let is_overview = self.mode() == InputMode::Overview;
        match self.ready_review() {
            Some(review) if review.diff_has_focus || review.shows_summary => {
                return self.run(Command::Scroll(by));
            }
            Some(review) => review.move_cursor(by),
            None if is_overview => {
                // It opens on the last row, so Down goes round to the first.
                let last = self.overview.rows.len();
                self.overview_cursor = match self.overview_cursor {
                    cursor if cursor == last && by == 1 => 0,
                    cursor => cursor.saturating_add_signed(by).min(last),
                };
            }
            None => self.active_menu_mut().move_cursor(by),
        }
        self.view.scroll = 0;
    }

    fn run_in_review(&mut self, command: Command) {
        let top = self.view.scroll;
        let Some(review) = self.ready_review() else {
            return;
        };
        match command {
            Command::Hunk(direction) => {
                self.view.scroll = review.hunk(top, direction).unwrap_or(top);
                return;
            }
            Command::Focus => return review.diff_has_focus = !review.diff_has_focus,
            Command::Unfold(unfolds) => review.set_unfolded(unfolds),
            Command::Summary => review.shows_summary = !review.shows_summary,
            _ => review.shows_full_text = !review.shows_full_text,
        }
        self.view.scroll = 0;
    }

    fn start_search(&mut self) {
        if !self.shows_gpus {
            let presets = std::mem::take(&mut self.menu);
            self.show_gpus(true);
            self.presets_before_search = Some(presets);
        }
        self.menu.start_search();
    }

    fn back(&mut self) {
        self.view.scroll = 0;
        match self.mode() {
            InputMode::ConfirmQuit => self.asks_to_quit = false,
            InputMode::Help => self.shows_help = false,
            InputMode::Filter => match self.presets_before_search.take() {
                Some(presets) => (self.shows_gpus, self.menu) = (false, presets),
                None => self.menu.cancel_search(),
            },
            InputMode::Field | InputMode::ConfirmOverwrite | InputMode::ConfirmDownload => {
                self.overlay = None
            }
            InputMode::Doctor => drop(self.troubleshooting.pop()),
            _ if self.task == Some(Task::Verify) => self.cancel.store(true, Ordering::SeqCst),
            _ if self.write_after_trial.is_some() => self.write_after_trial = None,
            _ if self.shows_gpus => self.show_gpus(false),
            _ => self.leave_step(-1),
        }
    }

    pub fn accept(&mut self) {
        let item = self.active_menu().highlighted().cloned();
        match (self.mode(), item) {
            (InputMode::Overview, _) => {
                let row = self.overview.rows.get(self.overview_cursor);
                self.go_to(row.map_or(Page::Review, |row| self.page_of(row.topic)));
            }
            (InputMode::Question, _) if self.leaves_ticks_as_they_are() => self.leave_step(1),
            (InputMode::Question, Some(item)) => self.select(item),
            (InputMode::Filter, Some(item)) => {
                let has_searched = !self.menu.query().is_empty();
                (self.menu.filter, self.presets_before_search) = (None, None);
                if has_searched && item.switches.first().is_some_and(|switch| !switch.is_on) {
                    self.flip(0);
                }
            }
            (
                InputMode::Doctor,
                Some(MenuItem {
                    action: Action::Ask(form),
                    ..
                }),
            ) => self.ask(form, Vec::new()),
            (InputMode::Doctor, _) => self.apply_fix_in_view(),
            (InputMode::Field, _) => self.submit_field(),
            (InputMode::Review, _) => {
                match self
                    .ready_review()
                    .map(|review| review.preview.changes.hand_edited().count())
                {
                    Some(0) => self.write(false),
                    Some(_) => self.overlay = Some(Overlay::ConfirmOverwrite),
                    None => self.notify(
                        Tone::Bad,
                        "Nothing can be written until this problem is fixed.",
                    ),
                }
            }
            (InputMode::Done, _) => self.leave(),
            _ => {}
        }
    }

    fn select(&mut self, item: MenuItem) {
        match item.action {
            _ if item.verdict == Tone::Bad => self.notify(Tone::Bad, item.refusal()),
            Action::Keep => self.leave_step(1),
            Action::Choose(answer) => self.take_answer(self.state.session.with(&answer)),
            Action::Ask(form) => self.ask(form, Vec::new()),
            Action::ChooseGpus => self.show_gpus(true),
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

    pub fn flip(&mut self, index: usize) {
        let switch = self
            .menu
            .highlighted()
            .and_then(|item| item.switches.get(index));
        match switch.map(|switch| switch.flipped.clone()) {
            Some(Ok(answer)) => {
                self.menu.highlight(self.menu.cursor);
                self.set_session(self.state.session.with(&answer));
            }
            Some(Err(reason)) => self.notify(Tone::Bad, reason),
            None => {}
        }
    }

    fn apply_fix_in_view(&mut self) {
        match self.fix() {
            Some(answer) => self.apply_fix(answer),
            None => self.notify(
                Tone::Plain,
                "cudaconf can't apply a fix here. If you install something, press r to search again.",
            ),
        }
    }

    fn copy_next_command(&mut self) {
        let commands = self.commands();
        let last = commands
            .iter()
            .position(|command| Some(command) == self.copied.as_ref());
        let next = last
            .and_then(|index| commands.get(index + 1))
            .or(commands.first());
        let Some(command) = next else {
            return self.notify(Tone::Plain, "There is no command to copy here.");
        };
        let lines: Vec<_> = command.lines().map(printable).collect();
        self.notify(Tone::Good, format!("Copied: {}", lines.join(" ")));
        self.to_copy = Some(lines.join("\n"));
        self.copied = Some(command.clone());
    }

    fn ask(&mut self, form: Form, texts: Vec<String>) {
        let mut editor = FieldEditor::new(form, texts, &self.state.session);
        if editor.field() == Field::Profile && self.has_unwritten_answers() {
            let text = "your changes have not been written. Opening a profile discards them.";
            editor.warning = Some(Detail::new("Warning", text).with_tone(Tone::Caution));
        }
        self.overlay = Some(Overlay::Field(Box::new(editor)));
        self.view.scroll = 0;
    }

    fn submit_field(&mut self) {
        let Some(Overlay::Field(editor)) = &self.overlay else {
            return;
        };
        let (form, typed) = (editor.form.clone(), editor.text());
        if !typed.trim().is_empty() && editor.field().check(&self.state.session, &typed).is_ok() {
            let texts = [editor.texts.clone(), vec![typed]].concat();
            if texts.len() < form.fields.len() {
                self.ask(form, texts)
            } else {
                self.submit(form, texts)
            }
        }
    }
}
