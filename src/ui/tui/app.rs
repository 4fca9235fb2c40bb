//! All that the wizard knows, and how it moves from step to step.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use crossterm::event::Event;
use ratatui::layout::Rect;
use tui_input::Input;

use super::{
    Options,
    keys::{Command, Mode},
    menu::Menu,
    review::Review,
    trial::Trials,
    work::{Job, Task},
};
use crate::{
    base::error::Error,
    diagnose::verify,
    session::Session,
    ui::questions::{Answer, Detail, Field, Form, State, Tone, Topic, fix_of},
};

pub struct App {
    pub options: Options,
    pub state: State,
    /// Counts the changes to `state`, so that work on an older one is known by its number.
    pub revision: u64,
    pub is_scanned: bool,
    pub topics: Vec<&'static Topic>,
    pub profiles: Vec<String>,
    pub place: Place,
    pub answered: BTreeSet<&'static str>,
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
pub enum Place {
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
    pub report: Option<verify::Report>,
    pub fix: Option<Answer>,
}

/// What drawing and input share.
#[derive(Default)]
pub struct View {
    /// The first line in view of the details, the diff or the help. Drawing keeps it in range.
    pub scroll: usize,
    pub page: usize,
    /// Later ones lie on top.
    pub targets: Vec<(Rect, Target)>,
}

#[derive(Debug, Clone, Copy)]
pub enum Target {
    Command(Command),
    Place(Place),
    Offer(usize),
    Switch(usize, usize),
    File(usize),
    Text,
}

impl App {
    pub fn new(session: Session, options: Options) -> Self {
        let mut app = Self {
            options,
            state: State::of(session.clone()),
            revision: 0,
            is_scanned: false,
            topics: Vec::new(),
            profiles: Vec::new(),
            place: Place::Step(0),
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
        (self.is_scanned, self.overlay, self.place) = (false, None, Place::Step(0));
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
        let title = self.topic().map(|topic| topic.title);
        if !Arc::ptr_eq(&session.inventory, &self.state.session.inventory) {
            self.trials.last = None;
        }
        self.state = State::of(session);
        (self.revision, self.review) = (self.revision + 1, None);
        self.topics = self.state.topics();
        if let Place::Step(index) = &mut self.place {
            *index = self.topics.iter().position(|topic| Some(topic.title) == title).unwrap_or(0);
        }
        if let Some(topic) = self.topic().filter(|_| self.is_scanned || !self.state.session.in_workspace()) {
            self.menu.refresh(self.state.ask(topic));
        }
    }

    pub fn topic(&self) -> Option<&'static Topic> {
        if let Place::Step(index) = self.place { self.topics.get(index).copied() } else { None }
    }

    /// The places that can be visited, in order. Done is reached only by writing.
    pub fn places(&self) -> Vec<Place> {
        let steps = (0..self.topics.len()).filter(|index| (self.topics[*index].is_asked)(&self.state));
        steps.map(Place::Step).chain(self.state.session.in_workspace().then_some(Place::Review)).collect()
    }

    pub fn neighbour(&self, direction: isize) -> Option<Place> {
        let mut places = self.places().into_iter();
        if direction > 0 { places.find(|place| *place > self.place) } else { places.rfind(|place| *place < self.place) }
    }

    pub fn go(&mut self, place: Place) {
        (self.place, self.view.scroll) = (place, 0);
        self.standing.clear();
        // The disk may have changed since Review was last open.
        (self.revision, self.review) = (self.revision + 1, None);
        self.menu = self.topic().map(|topic| Menu::new(self.state.ask(topic))).unwrap_or_default();
    }

    /// Marks this step as answered, and opens the next.
    pub fn go_on(&mut self) {
        self.answered.extend(self.topic().map(|topic| topic.title));
        if let Some(next) = self.neighbour(1) {
            self.go(next);
        }
    }

    pub fn mode(&self) -> Mode {
        if self.shows_help { Mode::Help } else { self.mode_under_help() }
    }

    pub fn mode_under_help(&self) -> Mode {
        match (&self.overlay, self.place) {
            (Some(Overlay::Field(_)), _) => Mode::Field,
            (Some(Overlay::Doctor(_)), _) => Mode::Doctor,
            (Some(Overlay::ConfirmOverwrite), _) => Mode::Confirm,
            (None, Place::Step(_)) if self.menu.filter.is_some() => Mode::Filter,
            (None, Place::Step(_)) => Mode::Question,
            (None, Place::Review) => Mode::Review,
            (None, Place::Done) => Mode::Done,
        }
    }

    /// The list that has the keyboard.
    pub fn active_menu(&mut self) -> &mut Menu {
        if let Some(Overlay::Doctor(menu)) = &mut self.overlay { menu } else { &mut self.menu }
    }

    pub fn ready_review(&mut self) -> Option<&mut Review> {
        self.review.as_mut()?.as_mut().ok().filter(|_| self.place == Place::Review && self.overlay.is_none())
    }

    /// The choices that mend what is in view.
    pub fn fix(&self) -> Option<Answer> {
        match (&self.overlay, self.place) {
            (Some(Overlay::Doctor(menu)), _) => menu.highlighted()?.fix.clone(),
            (_, Place::Done) => self.done.fix.clone(),
            (_, Place::Review) => self.state.resolution.all_findings().filter(|it| it.is_error()).find_map(fix_of),
            _ => self.menu.highlighted()?.fix.clone(),
        }
    }

    pub fn tell(&mut self, tone: Tone, text: impl ToString) {
        self.notice = Some((tone, text.to_string()));
    }

    pub fn tell_error(&mut self, error: &Error) {
        let lines = Detail::of_error(error).into_iter().filter(|line| line.tone != Tone::Faint);
        self.tell(Tone::Bad, lines.map(|line| line.text).collect::<Vec<_>>().join("; "));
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
        let mut typing = Self { form, texts, input: Input::default(), completions: Vec::new(), problem: Vec::new() };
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
        let error = field.check(session, typed).err().filter(|_| !typed.trim().is_empty());
        self.problem = error.as_ref().map(Detail::of_error).unwrap_or_default();
    }
}
