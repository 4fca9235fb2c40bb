//! All that the wizard knows, and how it moves from step to step.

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
    /// Counts the changes to `state`, so that work on an older one is known by its number.
    pub revision: u64,
    pub is_scanned: bool,
    pub topics: Vec<Topic>,
    pub profiles: Vec<String>,
    pub place: Page,
    pub answered: BTreeSet<Topic>,
    pub menu: Menu,
    /// How a configured workspace stands. It is shown until the first step is left.
    pub standing: Vec<Detail>,
    /// None until the preview of this revision is there.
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
    /// Keys that were typed ahead of the screen that they are for.
    pub queue: VecDeque<Event>,
    pub frame: usize,

    pub is_leaving: bool,
    pub failure: Option<Error>,
    /// For the scrollback. It is empty until something has been written.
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
    Field(Typing),
    Doctor(Menu),
    ConfirmOverwrite,
}

pub struct Typing {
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
    /// The steps of `verify` so far, and Bazel's latest word on the last.
    pub progress: (Vec<String>, String),
    pub report: Option<verify::VerifyReport>,
    pub fix: Option<Answer>,
}

/// What drawing and input share.
#[derive(Default)]
pub struct View {
    /// The first line in view of the details, the diff or the help. Drawing keeps it in range.
    pub scroll: usize,
    pub page: usize,
    /// Later ones lie on top.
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
    /// What is fetched and generated in the cache before a write. It can be left at any moment.
    Prepare,
    Write,
    Verify,
}

#[derive(Default)]
pub struct Trials {
    pub is_running: bool,
    /// What the last one settled on, and how it went.
    pub last: Option<(Resolution, TrialOutcome)>,
}

/// How long it took, or None where there was nothing to try; else what went wrong.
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
            place: Page::Step(0),
            answered: BTreeSet::new(),
            menu: Menu::default(),
            standing: Vec::new(),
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
            queue: VecDeque::new(),
            frame: 0,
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
        (self.is_scanned, self.overlay, self.place) = (false, None, Page::Step(0));
        (self.profiles, self.menu) = (session.profiles(), Menu::default());
        self.answered.clear();
        self.standing.clear();
        self.adopt(session);
        if self.state.session.in_workspace() {
            self.scan();
        }
    }

    /// Makes `session` the one in force, and brings the screen up to date with it.
    pub fn adopt(&mut self, session: Session) {
        let shown = self.topic();
        if !Arc::ptr_eq(&session.inventory, &self.state.session.inventory) {
            self.trials.last = None;
        }
        self.state = State::of(session);
        (self.revision, self.review) = (self.revision + 1, None);
        self.topics = Topic::all(&self.state);
        if let Page::Step(index) = &mut self.place {
            *index = self
                .topics
                .iter()
                .position(|topic| Some(*topic) == shown)
                .unwrap_or(0);
        }
        if let Some(topic) = self
            .topic()
            .filter(|_| self.is_scanned || !self.state.session.in_workspace())
        {
            self.menu.refresh(topic.question(&self.state));
        }
    }

    pub fn topic(&self) -> Option<Topic> {
        if let Page::Step(index) = self.place {
            self.topics.get(index).copied()
        } else {
            None
        }
    }

    /// The places that can be visited, in order. Done is reached only by writing.
    pub fn places(&self) -> Vec<Page> {
        let steps =
            (0..self.topics.len()).filter(|index| self.topics[*index].is_asked(&self.state));
        steps
            .map(Page::Step)
            .chain(self.state.session.in_workspace().then_some(Page::Review))
            .collect()
    }

    pub fn neighbour(&self, direction: isize) -> Option<Page> {
        let mut places = self.places().into_iter();
        if direction > 0 {
            places.find(|place| *place > self.place)
        } else {
            places.rfind(|place| *place < self.place)
        }
    }

    pub fn go(&mut self, place: Page) {
        (self.place, self.view.scroll) = (place, 0);
        self.standing.clear();
        // The disk may have changed since Review was last open.
        (self.revision, self.review) = (self.revision + 1, None);
        self.menu = self
            .topic()
            .map(|topic| Menu::new(topic.question(&self.state)))
            .unwrap_or_default();
    }

    /// Marks this step as answered, and opens the next.
    pub fn go_on(&mut self) {
        self.answered.extend(self.topic());
        if let Some(next) = self.neighbour(1) {
            self.go(next);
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
        match (&self.overlay, self.place) {
            (Some(Overlay::Field(_)), _) => InputMode::Field,
            (Some(Overlay::Doctor(_)), _) => InputMode::Doctor,
            (Some(Overlay::ConfirmOverwrite), _) => InputMode::Confirm,
            (None, Page::Step(_)) if self.menu.filter.is_some() => InputMode::Filter,
            (None, Page::Step(_)) => InputMode::Question,
            (None, Page::Review) => InputMode::Review,
            (None, Page::Done) => InputMode::Done,
        }
    }

    /// The list that has the keyboard.
    pub fn active_menu(&mut self) -> &mut Menu {
        if let Some(Overlay::Doctor(menu)) = &mut self.overlay {
            menu
        } else {
            &mut self.menu
        }
    }

    pub fn ready_review(&mut self) -> Option<&mut Review> {
        self.review
            .as_mut()?
            .as_mut()
            .ok()
            .filter(|_| self.place == Page::Review && self.overlay.is_none())
    }

    /// The choices that mend what is in view.
    pub fn fix(&self) -> Option<Answer> {
        match (&self.overlay, self.place) {
            (Some(Overlay::Doctor(menu)), _) => menu.highlighted()?.fix.clone(),
            (_, Page::Done) => self.done.fix.clone(),
            (_, Page::Review) => self
                .state
                .resolution
                .all_findings()
                .filter(|it| it.is_error())
                .find_map(fix_of),
            _ => self.menu.highlighted()?.fix.clone(),
        }
    }

    pub fn tell(&mut self, tone: Tone, text: impl ToString) {
        self.notice = Some((tone, text.to_string()));
    }

    pub fn tell_error(&mut self, error: &Error) {
        let lines = Detail::of_error(error)
            .into_iter()
            .filter(|line| line.tone != Tone::Faint);
        self.tell(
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

    /// A write is seen through, and `verify` gets to tidy up.
    pub fn has_ended(&self) -> bool {
        self.is_leaving && !matches!(self.task, Some(Task::Write | Task::Verify))
    }
}

impl Typing {
    pub fn new(form: Form, texts: Vec<String>, session: &Session) -> Self {
        let mut typing = Self {
            form,
            texts,
            input: Input::default(),
            completions: Vec::new(),
            problem: Vec::new(),
        };
        typing.input = Input::new(typing.field().initial(session));
        typing.check(session);
        typing
    }

    pub fn field(&self) -> Field {
        self.form.fields[self.texts.len()]
    }

    pub fn check(&mut self, session: &Session) {
        let (field, typed) = (self.field(), self.input.value());
        self.completions = field.completions(session, typed);
        let error = field
            .check(session, typed)
            .err()
            .filter(|_| !typed.trim().is_empty());
        self.problem = error.as_ref().map(Detail::of_error).unwrap_or_default();
    }
}
