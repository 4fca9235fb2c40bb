//! The work that runs on threads. Keys are queued during a [`Task`], but not during the trial or the preview.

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
    /// Queues `work` for a thread. `then` gets its result on the main thread.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        task: Option<Task>,
        work: impl FnOnce(Session, &dyn Fn(Update)) -> T + Send + 'static,
        then: impl FnOnce(&mut Self, T) + Send + 'static,
    ) {
        if task.is_some() {
            self.task = task;
        }
        let session = self.state.session.clone();
        self.jobs.push(Box::new(move |send| {
            let result = work(session, send);
            send(Box::new(move |app| {
                if task.is_some() {
                    app.task = None;
                }
                then(app, result);
            }));
        }));
    }

    pub fn is_busy(&self) -> bool {
        self.task.is_some() || self.trials.is_running || self.is_previewing
    }

    /// Starts the trial when the tools have changed, and the preview when Review is open and the trial over.
    pub fn start_pending_jobs(&mut self) {
        if self.task.is_some() || self.is_leaving {
            return;
        }
        let wants_preview = self.page == Page::Review && self.review.is_none();
        match self.trial_status() {
            TrialStatus::Pending if !self.trials.is_running => self.start_trial(),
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
            let status =
                is_configured.then(|| questions::review::configuration_status(&session.preview()));
            Ok((session, status.unwrap_or_default()))
        };
        self.spawn(
            Some(Task::Scan),
            work,
            move |app, scanned: Result<_, Error>| match scanned {
                Ok((session, status)) => {
                    if !is_first {
                        let found = counted(session.inventory.toolkits.len(), "toolkit");
                        app.notify(
                            Tone::Good,
                            format!("Searched again, and found {found}. Your answers are kept."),
                        );
                    }
                    app.is_scanned = true;
                    app.status_banner = status;
                    app.set_session_and_refresh_doctor(session);
                }
                Err(error) if is_first => app.fail(error),
                Err(error) => app.notify_error(&error),
            },
        );
    }

    fn set_session_and_refresh_doctor(&mut self, session: Session) {
        self.set_session(session);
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
            app.overlay = Some(Overlay::Doctor(Menu::new(question)));
            app.view.scroll = 0;
        });
    }

    pub fn apply_fix(&mut self, answer: Answer) {
        let message = format!("Chose {}", questions::as_flags(&answer));
        let work = move |session: Session, _: &dyn Fn(Update)| session.with_scanned(&answer);
        self.spawn(Some(Task::Check), work, |app, fixed| match fixed {
            Ok(session) => {
                app.notify(Tone::Good, message);
                app.set_session_and_refresh_doctor(session);
                app.go_to(app.page.min(Page::Review));
            }
            Err(error) => app.notify_error(&error),
        });
    }

    pub fn submit(&mut self, form: Form, texts: Vec<String>) {
        let work = move |session: Session, _: &dyn Fn(Update)| form.submit(&session, &texts);
        self.spawn(Some(Task::Check), work, |app, reply| {
            match (reply, &mut app.overlay) {
                (Ok(Reply::Opened(session)), _) => app.open(session),
                (Ok(Reply::Answered(session)), _) => {
                    app.overlay = None;
                    app.set_session(session);
                    app.go_to_next();
                }
                (Err(error), Some(Overlay::Field(editor))) => {
                    editor.problem = Detail::of_error(&error)
                }
                (Err(error), _) => app.notify_error(&error),
            }
        });
    }

    pub fn write(&mut self, force: bool) {
        self.overlay = None;
        let Some(preview) = self.ready_review().map(|review| review.preview.clone()) else {
            return;
        };
        if preview.preparations.is_empty() {
            return self.write_files(preview, force);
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
                Ok(preview) if !app.is_leaving => app.write_files(preview, force),
                Ok(_) => {}
                Err(error) => app.return_to_review(&error),
            },
        );
    }

    fn return_to_review(&mut self, error: &Error) {
        // Keys that were typed for Done must not confirm a new preview.
        self.typed_ahead.clear();
        self.go_to(Page::Review);
        self.notify_error(error);
    }

    fn write_files(&mut self, preview: Preview, force: bool) {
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
                app.go_to(Page::Done);
            }
            Err(error) => app.return_to_review(&error),
        });
    }

    pub fn verify(&mut self) {
        if self.state.session.host.demo.is_some() {
            return self.notify(Tone::Caution, questions::review::DEMO_CANNOT_VERIFY);
        }
        self.done = Done {
            details: std::mem::take(&mut self.done.details),
            ..Done::default()
        };
        self.cancel.store(false, Ordering::SeqCst);
        let cancel = self.cancel.clone();
        let work = move |session: Session, send: &dyn Fn(Update)| {
            verify::run(&session, &[], &cancel, &mut |progress| {
                send(Box::new(|app| match progress {
                    Progress::Stage(stage) => {
                        app.done.verify_stages.push(stage);
                        app.done.verify_detail.clear();
                    }
                    Progress::Detail(detail) => app.done.verify_detail = detail,
                }))
            })
        };
        self.spawn(Some(Task::Verify), work, |app, report| match report {
            Ok(report) => {
                app.transcript += &format!("\n{}", output::verify::text(&report));
                app.done.fix = report.findings.iter().find_map(questions::fix_of);
                app.done.report = Some(report);
            }
            Err(Error::Cancelled) => app.notify(
                Tone::Caution,
                "Stopped. The configuration is written, but not verified.",
            ),
            Err(error) => app.notify_error(&error),
        });
    }

    pub fn save(&mut self, destination: SaveAs) {
        match self.state.session.save(destination) {
            Ok(path) => {
                let line = questions::review::saved(&self.state, destination, &path);
                if !self.done.details.contains(&line) {
                    self.transcript += &format!("Saved {}\n", output::plain(&line.text));
                    self.done.details.push(line);
                }
            }
            Err(error) => self.notify_error(&error),
        }
    }
}
