//! Review, the write, and what follows it.

use std::sync::atomic::Ordering;

use super::{Navigation, Prompter, print_details};
use crate::{
    apply::diff::Role,
    base::{Error, Result},
    diagnose::verify,
    session::{Preview, SaveAs},
    ui::{
        output::{self, changes, findings, plain, report, summary},
        questions::{Topic, review},
    },
};

impl Prompter {
    pub(super) fn review(&mut self, topics: &[Topic]) -> Result<Navigation> {
        self.heading(&format!("Step {0} of {0}: Review", topics.len() + 1));
        let preview = match self
            .run_trials()
            .and_then(|()| self.state.session.preview())
        {
            Ok(preview) => preview,
            Err(error) => return self.blocked(error, topics),
        };
        report(&format!(
            "{}\n{}\n",
            summary::answers(&preview),
            changes::list(&preview.changes)
        ));
        let own = preview
            .changes
            .changed()
            .filter(|change| change.role == Role::Users || change.hand_edited);
        report(&own.map(changes::file_diff).collect::<String>());
        print_details(&review::before_writing(&preview, true));
        let write = if preview.changes.is_empty() {
            "Finish"
        } else {
            "Write the files"
        };
        let options = [
            write,
            "Show the whole diff",
            "Change an answer...",
            "Diagnose",
            "Leave without writing",
        ]
        .map(String::from);
        loop {
            match self.console.select("Go ahead?", &options, 0)? {
                Some(0) if preview.changes.hand_edited().next().is_none() => {
                    return self.write(&preview, false, topics);
                }
                Some(0) => {
                    print_details(&review::overwrite_warning(&preview.changes));
                    if self.console.confirm("Overwrite your edits?")? {
                        return self.write(&preview, true, topics);
                    }
                }
                Some(1) => report(&changes::diff(&preview.changes)),
                Some(2) => return self.which_step(topics),
                Some(3) => {
                    self.diagnose()?;
                    return Ok(Navigation::Again);
                }
                Some(_) => return Err(Error::Cancelled),
                None => return Ok(Navigation::Back),
            }
        }
    }

    /// Asks what to do about `error`. The default answer exits with the error, as `generate` would.
    fn blocked(&mut self, error: Error, topics: &[Topic]) -> Result<Navigation> {
        report(&findings::error(&error));
        let options = [
            "Leave",
            "Change an answer...",
            "Diagnose",
            "Search the machine again",
        ]
        .map(String::from);
        match self
            .console
            .select("This can't be written yet. What now?", &options, 0)?
        {
            Some(0) => Err(error),
            Some(1) => self.which_step(topics),
            Some(2) => {
                self.diagnose()?;
                Ok(Navigation::Again)
            }
            Some(_) => {
                self.scan()?;
                Ok(Navigation::Again)
            }
            None => Ok(Navigation::Back),
        }
    }

    fn which_step(&self, topics: &[Topic]) -> Result<Navigation> {
        let options: Vec<_> = topics
            .iter()
            .map(|topic| {
                format!(
                    "{}: {}",
                    topic.title(),
                    topic.answer(&self.state).unwrap_or("?".into())
                )
            })
            .collect();
        Ok(self
            .console
            .select("Which step?", &options, 0)?
            .map_or(Navigation::Again, Navigation::To))
    }

    fn write(&mut self, preview: &Preview, force: bool, topics: &[Topic]) -> Result<Navigation> {
        let (session, signal_state) = (&self.state.session, self.signal_state.clone());
        if let Err(error) = session.prepare(preview, &mut summary::report_preparing) {
            return self.blocked(error, topics);
        }
        let exit_lock = signal_state.exit_lock.lock();
        if let Err(error) = session.apply(preview, force) {
            drop(exit_lock);
            return self.blocked(error, topics);
        }
        signal_state.has_written.store(true, Ordering::SeqCst);
        self.heading("Done");
        output::print(&summary::after_questions(session, preview))?;
        drop(exit_lock);
        match self.offer_next_steps() {
            Ok(()) | Err(Error::Cancelled) => Ok(Navigation::End),
            Err(error) => Err(error),
        }
    }

    fn offer_next_steps(&self) -> Result<()> {
        let session = &self.state.session;
        let options = [
            "Leave",
            "Verify: build and run a smoke test with Bazel",
            "Save the choices as the team's cudaconf.toml",
            "Save the choices as my defaults",
        ];
        let save = |destination| {
            let saved = review::saved(&self.state, destination, &session.save(destination)?);
            Ok(output::print(&format!("Saved {}\n", plain(saved.text)))?)
        };
        loop {
            let outcome =
                match self
                    .console
                    .select("Anything else?", &options.map(String::from), 0)?
                {
                    None | Some(0) => return Ok(()),
                    Some(1) => self.verify(),
                    Some(2) => save(SaveAs::TeamFile),
                    Some(_) => save(SaveAs::UserDefaults),
                };
            match outcome {
                Ok(()) => {}
                Err(Error::Cancelled) => return Ok(()),
                Err(error) => report(&findings::error(&error)),
            }
        }
    }

    fn verify(&self) -> Result<()> {
        if self.state.session.host.demo.is_some() {
            report(&format!("{}\n", review::DEMO_CANNOT_VERIFY));
            return Ok(());
        }
        let _exit_lock = self.signal_state.exit_lock.lock();
        let verified = verify::run(
            &self.state.session,
            &[],
            &self.signal_state.cancel,
            &mut |progress| {
                if let verify::Progress::Stage(step) = progress {
                    report(&format!("{}...\n", plain(step)));
                }
            },
        )?;
        Ok(output::print(&output::verify::text(&verified))?)
    }
}
