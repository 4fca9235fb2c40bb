//! The wizard's state, and how it moves between pages.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::{
    WizardOptions,
    field::FieldEditor,
    keys::{Command, InputMode},
    menu::Menu,
    pending_download::PendingDownload,
    review::Review,
};
use crate::{
    base::Error,
    diagnose::verify,
    plan::{Resolution, Step},
    session::Session,
    ui::questions::{Answer, Detail, FilesOnDisk, Overview, State, Tone, Topic, first_fix},
};

pub struct App {
    pub options: WizardOptions,
    pub state: State,
    /// The session as it was opened or last written. Quitting asks first if the answers differ from it.
    pub saved: Session,
    /// Counts the changes to `state`, so that a preview of an older state can be discarded.
    pub revision: u64,
    pub is_scanned: bool,
    /// What each probe of the first scan has found so far.
    pub probed: BTreeMap<Step, String>,
    pub topics: Vec<Topic>,
    pub profiles: Vec<String>,
    pub page: Page,
    /// Whether an answer leads to the next step, and not back to the overview.
    pub is_walking: bool,
    pub overview: Overview,
    /// The highlighted row of the overview. The one after its last answer is "Review and write".
    pub overview_cursor: usize,
    pub files_on_disk: FilesOnDisk,
    pub menu: Menu,
    /// Whether the Architectures step shows its list of GPUs, and not its presets.
    pub shows_gpus: bool,
    /// The presets as they were, if a search opened that list. Cancelling the search goes back to them.
    pub presets_before_search: Option<Menu>,
    /// None until the preview of this revision is ready.
    pub review: Option<Result<Review, Vec<Detail>>>,
    /// Set if the user has confirmed the write while the trial runs. It says whether to overwrite hand edits.
    pub write_after_trial: Option<bool>,
    pub done: Done,
    /// The troubleshooting screens that are open. The last one is shown.
    pub troubleshooting: Vec<Menu>,
    pub overlay: Option<Overlay>,
    pub shows_help: bool,
    pub asks_to_quit: bool,
    pub notice: Option<(Tone, String)>,
    pub view: View,
    /// The text for the loop to send to the clipboard, and the last text that was sent.
    pub to_copy: Option<String>,
    pub copied: Option<String>,

    pub task: Option<Task>,
    /// How far [`Task::Prepare`] or [`Task::Download`] is.
    pub progress: String,
    pub trials: Trials,
    pub is_previewing: bool,
    pub cancel: Arc<AtomicBool>,
    /// Work for the loop to start.
    pub jobs: Vec<Job>,
    /// Keys and pastes that wait until the screen is ready for them, with the time that they were read.
    pub typed_ahead: VecDeque<(Event, Instant)>,
    pub spinner_frame: usize,

    pub is_leaving: bool,
    pub failure: Option<Error>,
    /// Printed after the wizard exits. It is empty until something has been written.
    pub transcript: String,
    pub warnings: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Page {
    Overview,
    Step(usize),
    Review,
    Done,
}

pub enum Overlay {
    Field(Box<FieldEditor>),
    ConfirmOverwrite,
    ConfirmDownload(Box<PendingDownload>),
}

#[derive(Default)]
pub struct Done {
    pub details: Vec<Detail>,
    /// The stages that `verify` has started.
    pub verify_stages: Vec<String>,
    /// Bazel's latest progress line in the last stage.
    pub verify_detail: String,
    pub report: Option<verify::VerifyReport>,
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
    pub is_too_small: bool,
    /// What is on the screen, and since when. Only a later key can confirm a write.
    pub shown: Option<((InputMode, u64), Instant)>,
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
pub type SendUpdate<'a> = &'a (dyn Fn(Update) + Sync);
pub type Job = Box<dyn FnOnce(SendUpdate) + Send>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    Scan,
    Check,
    Diagnose,
    /// Downloads and prepares NCCL's source in the cache before a write. It is safe to interrupt.
    Prepare,
    /// It is safe to interrupt, and resumes the next time.
    Download,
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
            saved: session.clone(),
            revision: 0,
            is_scanned: false,
            probed: BTreeMap::new(),
            topics: Vec::new(),
            profiles: Vec::new(),
            page: Page::Overview,
            is_walking: false,
            overview: Overview::default(),
            overview_cursor: 0,
            files_on_disk: FilesOnDisk::default(),
            menu: Menu::default(),
            shows_gpus: false,
            presets_before_search: None,
            review: None,
            write_after_trial: None,
            done: Done::default(),
            troubleshooting: Vec::new(),
            overlay: None,
            shows_help: false,
            asks_to_quit: false,
            notice: None,
            view: View::default(),
            to_copy: None,
            copied: None,
            task: None,
            progress: String::new(),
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
        self.is_walking = false;
        self.probed.clear();
        self.overlay = None;
        self.troubleshooting.clear();
        self.profiles = session.profiles();
        self.saved = session.clone();
        self.page = Page::Overview;
        self.set_session(session);
        if self.state.session.in_workspace() {
            self.scan();
        } else {
            self.go_to(Page::Step(0));
        }
    }

    /// Replaces the session, and updates the screen to match.
    pub fn set_session(&mut self, session: Session) {
        let shown = self.step_topic();
        let was_on_review = self.overview_cursor >= self.overview.rows.len();
        if !Arc::ptr_eq(&session.inventory, &self.state.session.inventory) {
            self.trials.last = None;
        }
        self.state = State::of(session);
        self.discard_review();
        self.topics = Topic::all(&self.state);
        if let Page::Step(index) = &mut self.page {
            let position = self.topics.iter().position(|topic| Some(*topic) == shown);
            *index = position.unwrap_or(0);
        }
        if let Some(topic) = self.topic() {
            self.menu.refresh(topic.question(&self.state));
        } else if self.page == Page::Overview {
            let cursor = self.overview_cursor;
            self.refresh_overview();
            if !was_on_review && self.overview.first_broken().is_some() {
                self.overview_cursor = cursor.min(self.overview.rows.len());
            }
        }
    }

    /// Highlights the first broken answer, or else "Review and write".
    fn refresh_overview(&mut self) {
        self.overview = if self.is_scanned {
            Overview::of(&self.state, &self.files_on_disk)
        } else {
            Overview::default()
        };
        self.overview_cursor = self
            .overview
            .first_broken()
            .unwrap_or(self.overview.rows.len());
    }

    fn discard_review(&mut self) {
        self.revision += 1;
        self.review = None;
        if self.write_after_trial.take().is_some() {
            self.typed_ahead.clear();
        }
    }

    fn step_topic(&self) -> Option<Topic> {
        match self.page {
            Page::Step(index) => self.topics.get(index).copied(),
            _ => None,
        }
    }

    /// The question on the screen.
    pub fn topic(&self) -> Option<Topic> {
        let topic = self.step_topic()?;
        Some(if self.shows_gpus { Topic::Gpus } else { topic })
    }

    pub fn page_of(&self, topic: Topic) -> Page {
        let index = self.topics.iter().position(|own| *own == topic);
        index.map_or(Page::Overview, Page::Step)
    }

    /// The pages that can be visited, in order. Done is reached only by writing.
    pub fn pages(&self) -> Vec<Page> {
        let steps =
            (0..self.topics.len()).filter(|index| self.topics[*index].is_asked(&self.state));
        let mut pages: Vec<_> = steps.map(Page::Step).collect();
        if self.state.session.in_workspace() {
            pages.insert(0, Page::Overview);
            pages.push(Page::Review);
        }
        pages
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
        self.show_gpus(false);
        // The disk may have changed since Review was last open.
        self.discard_review();
        if page == Page::Overview {
            self.is_walking = false;
            self.refresh_overview();
        }
    }

    /// Switches between the presets and the list of GPUs, and builds the page's menu.
    pub fn show_gpus(&mut self, shows_gpus: bool) {
        self.shows_gpus = shows_gpus;
        self.presets_before_search = None;
        self.view.scroll = 0;
        let question = self.topic().map(|topic| topic.question(&self.state));
        self.menu = question.map(Menu::new).unwrap_or_default();
    }

    /// Leaves a step forwards (1) or backwards (-1): for the next page of a walk, and otherwise for the overview.
    pub fn leave_step(&mut self, direction: isize) {
        let next = match self.is_walking && self.page != Page::Done {
            true => self.neighbour(direction),
            false => self.pages().first().copied(),
        };
        if let Some(page) = next {
            self.go_to(page);
        }
    }

    pub fn mode(&self) -> InputMode {
        if self.asks_to_quit {
            InputMode::ConfirmQuit
        } else if self.shows_help {
            InputMode::Help
        } else {
            self.mode_under_help()
        }
    }

    pub fn mode_under_help(&self) -> InputMode {
        match (&self.overlay, self.page) {
            (Some(Overlay::Field(_)), _) => InputMode::Field,
            (Some(Overlay::ConfirmOverwrite), _) => InputMode::ConfirmOverwrite,
            (Some(Overlay::ConfirmDownload(_)), _) => InputMode::ConfirmDownload,
            _ if !self.troubleshooting.is_empty() => InputMode::Doctor,
            (None, Page::Overview) => InputMode::Overview,
            (None, Page::Step(_)) if self.menu.filter.is_some() => InputMode::Filter,
            (None, Page::Step(_)) => InputMode::Question,
            (None, Page::Review) => InputMode::Review,
            (None, Page::Done) => InputMode::Done,
        }
    }

    /// The menu that has the focus.
    pub fn active_menu(&self) -> &Menu {
        self.troubleshooting.last().unwrap_or(&self.menu)
    }

    pub fn active_menu_mut(&mut self) -> &mut Menu {
        self.troubleshooting.last_mut().unwrap_or(&mut self.menu)
    }

    pub fn ready_review(&mut self) -> Option<&mut Review> {
        if self.mode_under_help() != InputMode::Review {
            return None;
        }
        self.review.as_mut()?.as_mut().ok()
    }

    /// The details whose fixes and commands the keys act on, the nearest to the cursor first.
    pub fn details_in_view(&self) -> Vec<Detail> {
        match (self.mode_under_help(), &self.review, &self.overlay) {
            (InputMode::Overview, ..) => {
                let rows = &self.overview.rows;
                let own = rows.get(self.overview_cursor).into_iter();
                let own = own.flat_map(|row| row.problems.iter().chain(&row.about));
                let others = rows.iter().flat_map(|row| &row.problems);
                own.chain(&self.overview.notes)
                    .chain(others)
                    .cloned()
                    .collect()
            }
            (InputMode::Review, Some(Ok(review)), _) => review.summary.clone(),
            (InputMode::Review, Some(Err(problem)), _) => problem.clone(),
            (InputMode::Done, ..) => [self.done.problems(), self.done.details.clone()].concat(),
            (InputMode::Field, _, Some(Overlay::Field(editor))) => editor.problem.clone(),
            (InputMode::Question | InputMode::Doctor, ..) => {
                let item = self.active_menu().highlighted();
                item.map(|item| item.details.clone()).unwrap_or_default()
            }
            _ => Vec::new(),
        }
    }

    /// The settings that fix the problem on the screen.
    pub fn fix(&self) -> Option<Answer> {
        first_fix(&self.details_in_view()).cloned()
    }

    /// The commands on the screen, each once.
    pub fn commands(&self) -> Vec<String> {
        let mut commands = Vec::new();
        for detail in self.details_in_view() {
            if detail.tone == Tone::Command && !commands.contains(&detail.text) {
                commands.push(detail.text);
            }
        }
        commands
    }

    pub fn has_unwritten_answers(&self) -> bool {
        self.state.session.in_workspace() && self.state.differs_from(&self.saved)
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

impl Done {
    /// Why `verify` failed.
    pub fn problems(&self) -> Vec<Detail> {
        let findings = self.report.iter().flat_map(|report| &report.findings);
        findings.flat_map(Detail::of_finding).collect()
    }
}
