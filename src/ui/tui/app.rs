//! The wizard's state, and how it moves between pages.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use crossterm::event::Event;
use ratatui::layout::Rect;
use tui_input::Input;

use super::{
    WizardOptions,
    keys::{Command, InputMode},
    menu::Menu,
    review::Review,
};
use crate::{
    base::Error,
    diagnose::verify,
    plan::Resolution,
    session::Session,
    ui::questions::{Answer, Detail, Field, Form, State, Tone, Topic, fix_of},
};

pub struct App {
    pub options: WizardOptions,
    pub state: State,
    /// Counts the changes to `state`, so that a preview of an older state can be discarded.
    pub revision: u64,
    pub is_scanned: bool,
    pub topics: Vec<Topic>,
    pub profiles: Vec<String>,
    pub page: Page,
    pub answered: BTreeSet<Topic>,
    pub menu: Menu,
    /// Whether a configured workspace is up to date. It is shown until the user leaves the first step.
    pub status_banner: Vec<Detail>,
    /// None until the preview of this revision is ready.
    pub review: Option<Result<Review, Vec<Detail>>>,
    pub done: Done,
    pub overlay: Option<Overlay>,
    pub shows_help: bool,
    pub notice: Option<(Tone, String)>,
    pub view: View,

    pub task: Option<Task>,
    /// The step that [`Task::Prepare`] is at.
    pub preparing: String,
    pub trials: Trials,
    pub is_previewing: bool,
    pub cancel: Arc<AtomicBool>,
    /// Work for the loop to start.
    pub jobs: Vec<Job>,
    /// Keys and pastes that wait until the screen is ready for them.
    pub typed_ahead: VecDeque<Event>,
    pub spinner_frame: usize,

    pub is_leaving: bool,
    pub failure: Option<Error>,
    /// Printed after the wizard exits. It is empty until something has been written.
    pub transcript: String,
    pub warnings: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Page {
    Step(usize),
    Review,
    Done,
}

pub enum Overlay {
    Field(FieldEditor),
    Doctor(Menu),
    ConfirmOverwrite,
}

pub struct FieldEditor {
    pub form: Form,
    /// The replies to the fields before this one.
    pub texts: Vec<String>,
    pub input: Input,
    pub completions: Vec<String>,
    pub problem: Vec<Detail>,
}

#[derive(Default)]
pub struct Done {
    pub details: Vec<Detail>,
    /// The stages that `verify` has started.
    pub verify_stages: Vec<String>,
    /// Bazel's latest progress line in the last stage.
    pub verify_detail: String,
    pub report: Option<verify::VerifyReport>,
    pub fix: Option<Answer>,
}

/// The state that drawing sets and input handling reads.
#[derive(Default)]
pub struct View {
    /// The first visible line of the details, the diff or the help. Drawing keeps it in range.
    pub scroll: usize,
    /// How many of those lines fit.
    pub page_height: usize,
    /// The clickable areas. Where they overlap, the last one wins.
    pub targets: Vec<(Rect, ClickTarget)>,
}

#[derive(Debug, Clone, Copy)]
pub enum ClickTarget {
    Command(Command),
    Page(Page),
    Item(usize),
    Switch(usize, usize),
    File(usize),
    Text,
}

pub type Update = Box<dyn FnOnce(&mut App) + Send>;
pub type Job = Box<dyn FnOnce(&dyn Fn(Update)) + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Scan,
    Check,
    Diagnose,
    /// Downloads and prepares NCCL's source in the cache before a write. It is safe to interrupt.
    Prepare,
    Write,
    Verify,
}

#[derive(Default)]
pub struct Trials {
    pub is_running: bool,
    /// The resolution that the last trial ended with, and its outcome.
    pub last: Option<(Resolution, TrialOutcome)>,
}

/// `Ok` has the time that the trial took, or None if it was skipped. `Err` says what went wrong.
pub type TrialOutcome = Result<Option<Duration>, Vec<Detail>>;

impl App {
    pub fn new(session: Session, options: WizardOptions) -> Self {
        let mut app = Self {
            options,
            state: State::of(session.clone()),
            revision: 0,
            is_scanned: false,
            topics: Vec::new(),
            profiles: Vec::new(),
            page: Page::Step(0),
            answered: BTreeSet::new(),
            menu: Menu::default(),
            status_banner: Vec::new(),
            review: None,
            done: Done::default(),
            overlay: None,
            shows_help: false,
            notice: None,
            view: View::default(),
            task: None,
            preparing: String::new(),
            trials: Trials::default(),
            is_previewing: false,
            cancel: Arc::default(),
            jobs: Vec::new(),
            typed_ahead: VecDeque::new(),
            spinner_frame: 0,
            is_leaving: false,
            failure: None,
            transcript: String::new(),
            warnings: String::new(),
        };
        app.open(session);
        app
    }

    /// Starts over, on a session that has not been scanned.
    pub fn open(&mut self, session: Session) {
        self.is_scanned = false;
        self.overlay = None;
        self.page = Page::Step(0);
        self.profiles = session.profiles();
        self.menu = Menu::default();
        self.answered.clear();
        self.status_banner.clear();
        self.set_session(session);
        if self.state.session.in_workspace() {
            self.scan();
        }
    }

    /// Replaces the session, and updates the screen to match.
    pub fn set_session(&mut self, session: Session) {
        let shown = self.topic();
        if !Arc::ptr_eq(&session.inventory, &self.state.session.inventory) {
            self.trials.last = None;
        }
        self.state = State::of(session);
        self.discard_review();
        self.topics = Topic::all(&self.state);
        if let Page::Step(index) = &mut self.page {
            *index = self
                .topics
                .iter()
                .position(|topic| Some(*topic) == shown)
                .unwrap_or(0);
        }
        let can_ask = self.is_scanned || !self.state.session.in_workspace();
        if can_ask && let Some(topic) = self.topic() {
            self.menu.refresh(topic.question(&self.state));
        }
    }

    fn discard_review(&mut self) {
        self.revision += 1;
        self.review = None;
    }

    pub fn topic(&self) -> Option<Topic> {
        if let Page::Step(index) = self.page {
            self.topics.get(index).copied()
        } else {
            None
        }
    }

    /// The pages that can be visited, in order. Done is reached only by writing.
    pub fn pages(&self) -> Vec<Page> {
        let steps =
            (0..self.topics.len()).filter(|index| self.topics[*index].is_asked(&self.state));
        steps
            .map(Page::Step)
            .chain(self.state.session.in_workspace().then_some(Page::Review))
            .collect()
    }

    pub fn neighbour(&self, direction: isize) -> Option<Page> {
        let mut pages = self.pages().into_iter();
        if direction > 0 {
            pages.find(|page| *page > self.page)
        } else {
            pages.rfind(|page| *page < self.page)
        }
    }

    pub fn go_to(&mut self, page: Page) {
        self.page = page;
        self.view.scroll = 0;
        self.status_banner.clear();
        // The disk may have changed since Review was last open.
        self.discard_review();
        self.menu = self
            .topic()
            .map(|topic| Menu::new(topic.question(&self.state)))
            .unwrap_or_default();
    }

    /// Marks this step as answered, and opens the next.
    pub fn go_to_next(&mut self) {
        self.answered.extend(self.topic());
        if let Some(next) = self.neighbour(1) {
            self.go_to(next);
        }
    }

    pub fn mode(&self) -> InputMode {
        if self.shows_help {
            InputMode::Help
        } else {
            self.mode_under_help()
        }
    }

    pub fn mode_under_help(&self) -> InputMode {
        match (&self.overlay, self.page) {
            (Some(Overlay::Field(_)), _) => InputMode::Field,
            (Some(Overlay::Doctor(_)), _) => InputMode::Doctor,
            (Some(Overlay::ConfirmOverwrite), _) => InputMode::Confirm,
            (None, Page::Step(_)) if self.menu.filter.is_some() => InputMode::Filter,
            (None, Page::Step(_)) => InputMode::Question,
            (None, Page::Review) => InputMode::Review,
            (None, Page::Done) => InputMode::Done,
        }
    }

    /// The menu that has the focus.
    pub fn active_menu(&mut self) -> &mut Menu {
        if let Some(Overlay::Doctor(menu)) = &mut self.overlay {
            menu
        } else {
            &mut self.menu
        }
    }

    pub fn ready_review(&mut self) -> Option<&mut Review> {
        if self.page != Page::Review || self.overlay.is_some() {
            return None;
        }
        self.review.as_mut()?.as_mut().ok()
    }

    /// The settings that fix the problem on the screen.
    pub fn fix(&self) -> Option<Answer> {
        match (&self.overlay, self.page) {
            (Some(Overlay::Doctor(menu)), _) => menu.highlighted()?.fix.clone(),
            (_, Page::Done) => self.done.fix.clone(),
            (_, Page::Review) => self
                .state
                .resolution
                .all_findings()
                .filter(|finding| finding.is_error())
                .find_map(fix_of),
            _ => self.menu.highlighted()?.fix.clone(),
        }
    }

    pub fn notify(&mut self, tone: Tone, text: impl ToString) {
        self.notice = Some((tone, text.to_string()));
    }

    pub fn notify_error(&mut self, error: &Error) {
        let lines = Detail::of_error(error)
            .into_iter()
            .filter(|line| line.tone != Tone::Faint);
        self.notify(
            Tone::Bad,
            lines.map(|line| line.text).collect::<Vec<_>>().join("; "),
        );
    }

    pub fn leave(&mut self) {
        self.is_leaving = true;
        self.cancel.store(true, Ordering::SeqCst);
    }

    pub fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.leave();
    }

    /// Whether the wizard can exit. It first waits for a write to finish, or for `verify` to clean up.
    pub fn has_ended(&self) -> bool {
        self.is_leaving && !matches!(self.task, Some(Task::Write | Task::Verify))
    }
}

impl FieldEditor {
    pub fn new(form: Form, texts: Vec<String>, session: &Session) -> Self {
        let mut editor = Self {
            form,
            texts,
            input: Input::default(),
            completions: Vec::new(),
            problem: Vec::new(),
        };
        editor.input = Input::new(editor.field().initial(session));
        editor.check(session);
        editor
    }

    pub fn field(&self) -> Field {
        self.form.fields[self.texts.len()]
    }

    pub fn check(&mut self, session: &Session) {
        let (field, typed) = (self.field(), self.input.value());
        self.completions = field.completions(session, typed);
        self.problem = match field.check(session, typed) {
            Err(error) if !typed.trim().is_empty() => Detail::of_error(&error),
            _ => Vec::new(),
        };
    }
}
