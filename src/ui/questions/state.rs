//! A session together with its resolution.

use std::path::Path;

use crate::{
    base::{Finding, setting::Setting, text::listed},
    machine::inventory::Provenance,
    plan::{Resolution, Step},
    session::Session,
};

#[derive(Clone)]
pub struct State {
    pub session: Session,
    pub resolution: Resolution,
}

impl State {
    pub fn of(session: Session) -> Self {
        Self {
            resolution: session.resolve(),
            session,
        }
    }

    pub fn with(&self, answer: &[Setting]) -> Self {
        Self::of(self.session.with(answer))
    }

    /// The planner's findings for `step`.
    pub fn findings(&self, step: Step) -> Vec<Finding> {
        self.resolution.findings_of(step).cloned().collect()
    }

    /// Writes `path` with `~` for the home folder.
    pub fn short(&self, path: &Path) -> String {
        let home = self
            .session
            .host
            .home()
            .filter(|home| home.parent().is_some());
        match home.and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) if rest.as_os_str().is_empty() => "~".into(),
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }

    /// An install's path, and the first few things that led the search to it.
    pub fn where_found(&self, path: &Path, provenance: &Provenance) -> String {
        if provenance.found_by.is_empty() {
            return self.short(path);
        }
        format!(
            "{} ({})",
            self.short(path),
            listed(provenance.found_by.iter().take(3))
        )
    }
}
