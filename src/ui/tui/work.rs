//! The work that runs on threads. Keys are queued during a [`Task`], but not during the trial or the preview.

use std::sync::atomic::Ordering;

use super::{
    app::{App, Done, Overlay, Page, SendUpdate, Task, Update},
    menu::Menu,
    review::Review,
    trial::TrialStatus,
};
use crate::{
    base::{Error, text::listed},
    diagnose::{doctor, verify},
    machine::Probed,
    plan::Step,
    session::{Preview, SaveAs, Session, bazel_runner::Progress},
    ui::{
        output::{self, findings::findings, summary},
        questions::{
            self, Answer, Detail, FilesOnDisk, Form, Reply, State, Tone, Topic, diagnosis, in_words,
        },
    },
};

impl App {
    /// Queues `work` for a thread. `then` gets its result on the main thread.
    pub fn spawn<T: Send + 'static>(
        &mut self,
        task: Option<Task>,
        work: impl FnOnce(Session, SendUpdate) -> T + Send + 'static,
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

    pub fn apply(&mut self, update: Update) {
        update(self);
        self.view.targets.clear();
        self.process_queue();
    }

    /// Starts the trial when the tools have changed, the preview when Review is open, and a write that waited for the trial.
    pub fn start_pending_jobs(&mut self) {
        if self.task.is_some() || self.is_leaving {
            return;
        }
        let is_on_review = self.page == Page::Review;
        match self.trial_status() {
            TrialStatus::Failed(problem) if is_on_review => {
                self.review = Some(Err(problem.to_vec()));
                if self.write_after_trial.take().is_some() {
                    self.typed_ahead.clear();
                }
            }
            TrialStatus::Pending if !self.trials.is_running => self.start_trial(),
            TrialStatus::NotNeeded | TrialStatus::Passed(_)
                if let Some(force) = self.write_after_trial =>
            {
                self.write_after_trial = None;
                self.write(force);
            }
            _ => {}
        }
        if is_on_review && self.review.is_none() && !self.is_previewing {
            self.preview();
        }
    }

    fn preview(&mut self) {
        self.is_previewing = true;
        let revision = self.revision;
        let work = |session: Session, _: SendUpdate| session.preview().map(Review::of);
        self.spawn(None, work, move |app, review| {
            app.is_previewing = false;
            if app.revision == revision {
                app.review = Some(review.map_err(|error| Detail::of_error(&error)));
            }
        });
    }

    pub fn scan(&mut self) {
        let is_first = !self.is_scanned;
        let work = |mut session: Session, send: SendUpdate| {
            session.scan_and_report(&|probed| {
                let (step, text) = describe(probed);
                send(Box::new(move |app| drop(app.probed.insert(step, text))));
            })?;
            Ok((FilesOnDisk::of(&session), session))
        };
        self.spawn(
            Some(Task::Scan),
            work,
            move |app, scanned: Result<_, Error>| match scanned {
                Ok((files, session)) => {
                    app.is_scanned = true;
                    app.files_on_disk = files;
                    app.set_session_and_refresh_doctor(session);
                    if !is_first {
                        let row = app
                            .overview
                            .rows
                            .get(app.overview_cursor)
                            .filter(|_| app.page == Page::Overview);
                        let topic = app.topic().or(row.map(|row| row.topic));
                        app.notice = Some(app.state.search_result(topic.and_then(Topic::step)));
                    }
                }
                Err(error) if is_first => app.fail(error),
                Err(error) => app.notify_error(&error),
            },
        );
    }

    fn set_session_and_refresh_doctor(&mut self, session: Session) {
        self.set_session(session);
        if !self.troubleshooting.is_empty() {
            self.diagnose();
        }
    }

    pub fn diagnose(&mut self) {
        self.write_after_trial = None;
        self.troubleshooting.resize_with(1, Menu::default);
        if !self.is_scanned {
            return self.scan();
        }
        let work = |session: Session, _: SendUpdate| {
            let report = doctor::examine(&session);
            diagnosis::of_machine(&State::of(session), &report)
        };
        self.spawn(Some(Task::Diagnose), work, |app, question| {
            app.troubleshooting = vec![Menu::new(question)];
            app.view.scroll = 0;
        });
    }

    pub fn apply_fix(&mut self, answer: Answer) {
        let message = format!(
            "cudaconf will now {}. Nothing is written yet.",
            in_words(&answer)
        );
        let work = move |session: Session, _: SendUpdate| session.with_scanned(&answer);
        self.spawn(Some(Task::Check), work, |app, fixed| match fixed {
            Ok(session) => {
                app.notify(Tone::Good, message);
                // The cause of an error is dealt with, so what is left is to write the fix.
                if app.troubleshooting.len() > 1 && session.in_workspace() {
                    app.troubleshooting.clear();
                    app.page = Page::Overview;
                }
                app.set_session_and_refresh_doctor(session);
                app.go_to(app.page.min(Page::Review));
            }
            Err(error) => app.notify_error(&error),
        });
    }

    pub fn submit(&mut self, form: Form, texts: Vec<String>) {
        let work = move |session: Session, _: SendUpdate| form.submit(&session, &texts);
        self.spawn(Some(Task::Check), work, |app, reply| {
            let result = match (reply, &mut app.overlay) {
                (Err(error), Some(Overlay::Field(editor))) => {
                    return editor.problem = Detail::of_error(&error);
                }
                (Err(error), _) => return app.notify_error(&error),
                (Ok(Reply::Opened(session)), _) => return app.open(session),
                (Ok(Reply::Started(session, created)), _) => {
                    app.transcript += &created;
                    return app.open(session);
                }
                (Ok(Reply::Answered(session)), _) => return app.take_answer(session),
                (Ok(Reply::Explained(causes)), _) => diagnosis::of_error(&causes),
                (Ok(Reply::Checked(report)), _) => diagnosis::of_program(&app.state, &report),
            };
            app.overlay = None;
            app.view.scroll = 0;
            app.troubleshooting.truncate(1);
            app.troubleshooting.push(Menu::new(result));
        });
    }

    pub fn write(&mut self, force: bool) {
        self.overlay = None;
        if matches!(self.trial_status(), TrialStatus::Pending) {
            self.write_after_trial = Some(force);
            return;
        }
        let Some(preview) = self.ready_review().map(|review| review.preview.clone()) else {
            return;
        };
        if preview.preparations.is_empty() {
            return self.write_files(preview, force);
        }
        let work = move |session: Session, send: SendUpdate| {
            let mut progress = |step: &str| {
                let step = step.to_owned();
                send(Box::new(|app| app.progress = step))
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
        let work =
            move |session: Session, _: SendUpdate| session.apply(&preview, force).map(|()| preview);
        self.spawn(Some(Task::Write), work, |app, written| match written {
            Ok(preview) => {
                let session = &mut app.state.session;
                session.written = Some(preview.resolution.to_record(&session.workspace));
                app.profiles = session.profiles();
                app.saved = session.clone();
                app.files_on_disk = FilesOnDisk::default();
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
        let work = move |session: Session, send: SendUpdate| {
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

/// The step that a probe is about, and what it found in a few words.
fn describe(probed: Probed) -> (Step, String) {
    let (step, found) = match probed {
        Probed::Toolkits(versions) => (Step::Toolkit, listed(versions)),
        Probed::Addon(addon, versions) => (Step::of_addon(addon), listed(versions)),
        Probed::Compilers(names) => (Step::Compiler, listed(names)),
        Probed::Gpus(names) => (Step::Archs, listed(names)),
    };
    (
        step,
        format!("found {}", if found.is_empty() { "none" } else { &found }),
    )
}
