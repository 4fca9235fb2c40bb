//! The trial, in the background: one at a time, and again whenever the tools that it tried have changed.

use std::{sync::Arc, time::Duration};

use super::app::{App, Update};
use crate::{
    base::text::listed,
    plan::{Resolution, Step},
    session::{Session, Trial},
    ui::questions::{Detail, Tone},
};

pub enum TrialStatus<'a> {
    NotNeeded,
    Pending,
    Passed(Duration),
    Failed(&'a [Detail]),
}

impl App {
    pub fn trial_status(&self) -> TrialStatus<'_> {
        let (session, now) = (&self.state.session, &self.state.resolution);
        let can_run =
            self.is_scanned && session.in_workspace() && session.reason_for_no_trial(now).is_none();
        let is_same = |tried: &Resolution| {
            tried
                .draft()
                .zip(now.draft())
                .is_some_and(|(tried, now)| tried.has_same_trial_as(now))
        };
        match self
            .trials
            .last
            .as_ref()
            .filter(|(tried, _)| is_same(tried))
        {
            _ if self.options.skip_trial || !can_run => TrialStatus::NotNeeded,
            Some((_, Ok(time))) => time.map_or(TrialStatus::NotNeeded, TrialStatus::Passed),
            Some((_, Err(problem))) => TrialStatus::Failed(problem),
            None => TrialStatus::Pending,
        }
    }

    pub fn try_tools(&mut self) {
        self.trials.is_running = true;
        let asked = self.state.session.layers.clone();
        let work =
            |mut session: Session, _: &dyn Fn(Update)| (session.run_trials(&mut |_| {}), session);
        self.spawn(None, work, move |app, (trial, settled)| {
            app.trials.is_running = false;
            let mut session = app.state.session.clone();
            // A failure may be the fault of an answer that has been changed since.
            let is_news = session.layers == asked || matches!(trial, Ok(Trial::Passed(_)));
            let is_awaited =
                matches!(app.trial_status(), TrialStatus::Pending) && app.task.is_none();
            if !is_news || !is_awaited || !Arc::ptr_eq(&session.inventory, &settled.inventory) {
                return;
            }
            let outcome = match trial {
                Ok(Trial::Passed(time)) => Ok(Some(time)),
                Ok(Trial::Skipped(_)) => Ok(None),
                Ok(Trial::Failed(failed)) => Err(Detail::of_finding(&failed.finding)),
                Err(error) => Err(Detail::of_error(&error)),
            };
            app.trials.last = Some((settled.resolve(), outcome));
            let before = app.state.resolution.clone();
            session.learn_from(&settled);
            app.adopt(session);
            let now = &app.state.resolution;
            if now.compilers() != before.compilers() || now.toolkit() != before.toolkit() {
                let failed = format!("{} failed the trial", before.answer(Step::Compiler));
                match now.works() {
                    true => {
                        let tools =
                            listed([Step::Toolkit, Step::Compiler].map(|step| now.answer(step)));
                        app.tell(Tone::Caution, format!("{failed}; now using CUDA {tools}"))
                    }
                    false => app.tell(Tone::Bad, format!("{failed}; the Compiler step says why")),
                }
            }
        });
    }
}
