//! Offers a download when an answer needs one, and carries on when it is there.

use std::{
    collections::BTreeMap,
    sync::{Mutex, PoisonError},
};

use super::{
    app::{App, Overlay, SendUpdate, Task},
    pending_download::PendingDownload,
};
use crate::{
    base::Error,
    install::Fetch,
    session::Session,
    ui::{
        output::download::{megabytes, title},
        questions::Tone,
    },
};

/// The progress is shown again after this many bytes.
const PROGRESS_STEP: u64 = 2_000_000;

impl App {
    /// Takes the answer and leaves the step, or first offers the download that the answer needs.
    pub fn take_answer(&mut self, answered: Session) {
        self.overlay = None;
        if answered.resolve().download.is_none() {
            self.set_session(answered);
            return self.leave_step(1);
        }
        let work = |_: Session, _: SendUpdate| (answered.offer(), answered);
        self.spawn(
            Some(Task::Check),
            work,
            |app, (offer, answered)| match offer {
                Ok(Some(offer)) => {
                    let needs_consent = !offer.fetches.is_empty();
                    app.overlay = Some(Overlay::ConfirmDownload(Box::new(PendingDownload {
                        offer,
                        answered,
                    })));
                    app.view.scroll = 0;
                    if !needs_consent {
                        app.download();
                    }
                }
                Ok(None) => {
                    app.set_session(answered);
                    app.scan();
                }
                Err(error) => app.notify_error(&error),
            },
        );
    }

    pub fn download(&mut self) {
        let Some(Overlay::ConfirmDownload(pending)) = self.overlay.take() else {
            return;
        };
        let PendingDownload {
            offer,
            mut answered,
        } = *pending;
        let done = format!("{} is ready.", title(&offer));
        self.progress = title(&offer);
        let work = move |_: Session, send: SendUpdate| {
            let say = |text: String| send(Box::new(|app| app.progress = text));
            let arrived = Mutex::new(BTreeMap::new());
            let progress = |fetch: &Fetch, bytes: u64| {
                let mut arrived = arrived.lock().unwrap_or_else(PoisonError::into_inner);
                let before = arrived
                    .insert(fetch.package.name.clone(), bytes)
                    .unwrap_or_default();
                if before / PROGRESS_STEP != bytes / PROGRESS_STEP
                    || Some(bytes) == fetch.file.bytes
                {
                    say(progress_text(arrived.values().sum(), offer.bytes()));
                }
            };
            offer.carry_out(&progress, &|| say("waiting for another cudaconf".into()))?;
            answered.adopt(&offer).map(|()| answered)
        };
        self.spawn(
            Some(Task::Download),
            work,
            |app, answered: Result<Session, Error>| match answered {
                Ok(answered) => {
                    app.typed_ahead.clear();
                    app.set_session(answered.clone());
                    // The tools of a cross build are followed by the target's libraries.
                    if answered.is_for_another_machine() {
                        app.take_answer(answered);
                    } else {
                        app.leave_step(1);
                    }
                    app.notify(Tone::Good, done);
                }
                Err(error) => app.notify_error(&error),
            },
        );
    }
}

fn progress_text(arrived: u64, total: Option<u64>) -> String {
    const BAR_WIDTH: u64 = 20;
    match total {
        Some(total) if arrived < total => {
            let full = (arrived * BAR_WIDTH / total) as usize;
            format!(
                "[{}{}] {} of {}",
                "#".repeat(full),
                "-".repeat(BAR_WIDTH as usize - full),
                megabytes(arrived),
                megabytes(total)
            )
        }
        Some(_) => "unpacking".into(),
        None => megabytes(arrived),
    }
}
