//! Review, the write, and what follows it.

use std::sync::atomic::Ordering;

use super::{Navigation, Prompter, print_details};
use crate::{
    base::{Error, Result},
    diagnose::verify,
    session::{Preview, SaveAs, bazel_runner::Progress},
    ui::{
        output::{
            self,
            changes::{self, Extent},
            findings, plain, report, summary,
        },
        questions::review,
    },
};

impl Prompter {
    pub(super) fn review(&mut self) -> Result<Navigation> {
        self.heading("Review");
        let preview = match self
            .run_trials()
            .and_then(|()| self.state.session.preview())
        {
            Ok(preview) => preview,
            Err(error) => return self.blocked(error),
        };
        self.console.forget_typed_keys();
        report(&format!("{}\n", summary::answers(&preview)));
        report(&changes::diff(&preview.changes, Extent::Folded));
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
            "Troubleshoot",
            "Quit without writing",
        ]
        .map(String::from);
        loop {
            match self.select("Ready to write?", &options, 0)? {
                Some(0) if preview.changes.hand_edited().next().is_none() => {
                    return self.write(&preview, false);
                }
                Some(0) => {
                    self.console.forget_typed_keys();
                    print_details(&review::overwrite_warning(&preview.changes));
                    if self.console.confirm("Overwrite your edits?")? {
                        return self.write(&preview, true);
                    }
                }
                Some(1) => report(&changes::diff(&preview.changes, Extent::Everything)),
                Some(2) => return self.which_step(),
                Some(3) => {
                    self.troubleshoot()?;
                    return Ok(Navigation::Again);
                }
                Some(_) => _ = self.quit()?,
                None => return Ok(Navigation::Back),
            }
        }
    }

    /// Asks what to do about `error`. The default answer exits with the error, as `generate` would.
    fn blocked(&mut self, error: Error) -> Result<Navigation> {
        report(&findings::error(&error));
        let options = [
            "Quit",
            "Change an answer...",
            "Troubleshoot",
            "Search this machine again",
        ]
        .map(String::from);
        match self.select("This can't be written yet. What now?", &options, 0)? {
            Some(0) => Err(error),
            Some(1) => self.which_step(),
            Some(2) => {
                self.troubleshoot()?;
                Ok(Navigation::Again)
            }
            Some(_) => {
                self.search_again(None)?;
                Ok(Navigation::Again)
            }
            None => Ok(Navigation::Back),
        }
    }

    fn write(&mut self, preview: &Preview, force: bool) -> Result<Navigation> {
        let (session, signal_state) = (&self.state.session, self.signal_state.clone());
        if let Err(error) = session.prepare(preview, &mut summary::report_preparing) {
            return self.blocked(error);
        }
        let exit_lock = signal_state.exit_lock.lock();
        if let Err(error) = session.apply(preview, force) {
            drop(exit_lock);
            return self.blocked(error);
        }
        signal_state.has_written.store(true, Ordering::SeqCst);
        self.opened = session.clone();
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
        let mut options = vec![
            "Quit",
            "Save the choices for your team, in cudaconf.toml",
            "Save the choices as your defaults",
        ];
        if !session.layers.wishes().cuda_is_off() {
            options.push("Verify: build and run a smoke test with Bazel");
        }
        let options: Vec<_> = options.into_iter().map(String::from).collect();
        let save = |destination| {
            let saved = review::saved(&self.state, destination, &session.save(destination)?);
            Ok(output::print(&format!("Saved {}\n", plain(saved.text)))?)
        };
        loop {
            let outcome = match self.select("Anything else?", &options, 0)? {
                None | Some(0) => return Ok(()),
                Some(1) => save(SaveAs::TeamFile),
                Some(2) => save(SaveAs::UserDefaults),
                Some(_) => self.verify(),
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
                if let Progress::Stage(step) = progress {
                    report(&format!("{}...\n", plain(step)));
                }
            },
        )?;
        Ok(output::print(&output::verify::text(&verified))?)
    }
}
