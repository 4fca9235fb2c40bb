//! What runs on threads. A [`Task`] holds keys back until it ends; the trial and the preview don't.

use std::sync::atomic::Ordering;

use super::{
    app::{App, Done, Overlay, Page, Task, Update},
    menu::Menu,
    review::Review,
    trial::TrialStatus,
};
use crate::{
    base::{Error, text::counted},
    diagnose::{
        doctor,
        verify::{self, Progress},
    },
    session::{Preview, SaveAs, Session},
    ui::{
        output::{self, findings::findings, summary},
        questions::{self, Answer, Detail, Form, Reply, Tone, diagnosis},
    },
};

impl App {
    pub fn spawn<T: Send + 'static>(
        &mut self,
        task: Option<Task>,
        work: impl FnOnce(Session, &dyn Fn(Update)) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        self.task = task.or(self.task);
        let session = self.state.session.clone();
        self.jobs.push(Box::new(move |send| {
            let result = work(session, send);
            send(Box::new(move |app| {
                app.task = app.task.filter(|_| task.is_none());
                then(app, result);
            }));
        }));
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some() || self.trials.is_running || self.is_previewing
    }

    /// Starts the trial when the tools have changed, and the preview when Review is open and the trial over.
    pub fn start_what_is_due(&mut self) {
        if self.task.is_some() || self.is_leaving {
            return;
        }
        let wants_preview = self.place == Page::Review && self.review.is_none();
        match self.trial_status() {
            TrialStatus::Pending if !self.trials.is_running => self.try_tools(),
            TrialStatus::Failed(problem) if wants_preview => {
                self.review = Some(Err(problem.to_vec()))
            }
            TrialStatus::NotNeeded | TrialStatus::Passed(_)
                if wants_preview && !self.is_previewing =>
            {
                self.preview()
            }
            _ => {}
        }
    }

    fn preview(&mut self) {
        self.is_previewing = true;
        let revision = self.revision;
        let work = |session: Session, _: &dyn Fn(Update)| session.preview().map(Review::of);
        self.spawn(None, work, move |app, review| {
            app.is_previewing = false;
            if app.revision == revision {
                app.review = Some(review.map_err(|error| Detail::of_error(&error)));
            }
        });
    }

    pub fn scan(&mut self) {
        let is_first = !self.is_scanned;
        let work = move |mut session: Session, _: &dyn Fn(Update)| {
            session.scan()?;
            let is_configured = is_first && session.written.is_some();
            let standing = is_configured.then(|| questions::review::standing(&session.preview()));
            Ok((session, standing.unwrap_or_default()))
        };
        self.spawn(
            Some(Task::Scan),
            work,
            move |app, scanned: Result<_, Error>| match scanned {
                Ok((session, standing)) => {
                    if !is_first {
                        let found = counted(session.inventory.toolkits.len(), "toolkit");
                        app.tell(
                            Tone::Good,
                            format!("Searched again, and found {found}. Your answers are kept."),
                        );
                    }
                    (app.is_scanned, app.standing) = (true, standing);
                    app.adopt_and_diagnose(session);
                }
                Err(error) if is_first => app.fail(error),
                Err(error) => app.tell_error(&error),
            },
        );
    }

    fn adopt_and_diagnose(&mut self, session: Session) {
        self.adopt(session);
        if matches!(self.overlay, Some(Overlay::Doctor(_))) {
            self.diagnose();
        }
    }

    pub fn diagnose(&mut self) {
        if !matches!(self.overlay, Some(Overlay::Doctor(_))) {
            self.overlay = Some(Overlay::Doctor(Menu::default()));
        }
        if !self.is_scanned {
            return self.scan();
        }
        let work = |session: Session, _: &dyn Fn(Update)| {
            diagnosis::question(&doctor::examine(&session), session.host.home())
        };
        self.spawn(Some(Task::Diagnose), work, |app, question| {
            (app.overlay, app.view.scroll) = (Some(Overlay::Doctor(Menu::new(question))), 0);
        });
    }

    pub fn apply_fix(&mut self, answer: Answer) {
        let told = format!("Chose {}", questions::as_flags(&answer));
        let work = move |session: Session, _: &dyn Fn(Update)| session.with_scanned(&answer);
        self.spawn(Some(Task::Check), work, |app, fixed| match fixed {
            Ok(session) => {
                app.tell(Tone::Good, told);
                app.adopt_and_diagnose(session);
                app.go(app.place.min(Page::Review));
            }
            Err(error) => app.tell_error(&error),
        });
    }

    pub fn submit(&mut self, form: Form, texts: Vec<String>) {
        let work = move |session: Session, _: &dyn Fn(Update)| form.submit(&session, &texts);
        self.spawn(Some(Task::Check), work, |app, reply| {
            match (reply, &mut app.overlay) {
                (Ok(Reply::Opened(session)), _) => app.open(session),
                (Ok(Reply::Answered(session)), _) => {
                    app.overlay = None;
                    app.adopt(session);
                    app.go_on();
                }
                (Err(error), Some(Overlay::Field(typing))) => {
                    typing.problem = Detail::of_error(&error)
                }
                (Err(error), _) => app.tell_error(&error),
            }
        });
    }

    pub fn write(&mut self, force: bool) {
        self.overlay = None;
        let Some(preview) = self.ready_review().map(|review| review.preview.clone()) else {
            return;
        };
        if preview.preparations.is_empty() {
            return self.commit(preview, force);
        }
        let work = move |session: Session, send: &dyn Fn(Update)| {
            let mut progress = |step: &str| {
                let step = step.to_owned();
                send(Box::new(|app| app.preparing = step))
            };
            session.prepare(&preview, &mut progress).map(|()| preview)
        };
        self.spawn(
            Some(Task::Prepare),
            work,
            move |app, prepared| match prepared {
                Ok(preview) if !app.is_leaving => app.commit(preview, force),
                Ok(_) => {}
                Err(error) => app.review_again(&error),
            },
        );
    }

    fn review_again(&mut self, error: &Error) {
        // Keys that were typed for Done must not confirm a new preview.
        self.queue.clear();
        self.go(Page::Review);
        self.tell_error(error);
    }

    fn commit(&mut self, preview: Preview, force: bool) {
        let work = move |session: Session, _: &dyn Fn(Update)| {
            session.apply(&preview, force).map(|()| preview)
        };
        self.spawn(Some(Task::Write), work, |app, written| match written {
            Ok(preview) => {
                let session = &mut app.state.session;
                session.written = Some(preview.resolution.to_record(&session.workspace));
                app.profiles = session.profiles();
                app.warnings = findings(&preview.findings);
                app.transcript += &summary::after_questions(session, &preview);
                app.done = Done {
                    details: questions::review::after_writing(&app.state, &preview),
                    ..Done::default()
                };
                app.go(Page::Done);
            }
            Err(error) => app.review_again(&error),
        });
    }

    pub fn verify(&mut self) {
        if self.state.session.host.demo.is_some() {
            return self.tell(Tone::Caution, questions::review::DEMO_CANNOT_VERIFY);
        }
        self.done = Done {
            details: std::mem::take(&mut self.done.details),
            ..Done::default()
        };
        self.cancel.store(false, Ordering::SeqCst);
        let cancel = self.cancel.clone();
        let work = move |session: Session, send: &dyn Fn(Update)| {
            verify::run(&session, &cancel, &mut |progress| {
                send(Box::new(|app| match (progress, &mut app.done.progress) {
                    (Progress::Stage(step), (steps, detail)) => {
                        steps.push(step);
                        detail.clear();
                    }
                    (Progress::Detail(latest), (_, detail)) => *detail = latest,
                }))
            })
        };
        self.spawn(Some(Task::Verify), work, |app, report| match report {
            Ok(report) => {
                app.transcript += &format!("\n{}", output::verify::text(&report));
                app.done.fix = report.findings.iter().find_map(questions::fix_of);
                app.done.report = Some(report);
            }
            Err(Error::Cancelled) => app.tell(
                Tone::Caution,
                "Stopped. The configuration is written, but not verified.",
            ),
            Err(error) => app.tell_error(&error),
        });
    }

    pub fn save(&mut self, place: SaveAs) {
        match self.state.session.save(place) {
            Ok(path) => {
                let line = questions::review::saved(&self.state, place, &path);
                if !self.done.details.contains(&line) {
                    self.transcript += &format!("Saved {}\n", output::plain(&line.text));
                    self.done.details.push(line);
                }
            }
            Err(error) => self.tell_error(&error),
        }
    }
}
