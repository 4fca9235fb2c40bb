//! What an interactive front end needs beyond the stages: several answers at once, and help with typing.

use super::{Request, Session, base};
use crate::{base::error::Result, choices::Key};

impl Session {
    /// This session, with these answers too.
    pub fn with(&self, answers: &[(Key, String)]) -> Result<Self> {
        let mut session = self.clone();
        answers.iter().try_for_each(|(key, text)| session.choose(*key, text))?;
        Ok(session)
    }

    /// The same, scanned again if an answer may name a place that no scan has seen.
    pub fn with_scanned(&self, answers: &[(Key, String)]) -> Result<Self> {
        let mut session = self.with(answers)?;
        let names_a_place = |(key, _): &(Key, String)| {
            session.layers.given.get(*key).is_some_and(|choice| !choice.paths(*key).is_empty())
                || matches!(key, Key::Machine | Key::BazelVersion)
        };
        if answers.iter().any(names_a_place) {
            session.scan()?;
        }
        Ok(session)
    }

    /// Another profile of this workspace, not yet scanned. `default` is the one with no name.
    pub fn open_profile(&self, name: &str) -> Result<Self> {
        let profile = (name != "default").then(|| name.to_owned());
        Self::open(&self.host, &Request { workspace: Some(self.workspace.root.clone()), profile, ..Request::default() })
    }

    /// The workspace at a typed path, not yet scanned, with the flags and the profile of this session.
    pub fn open_workspace(&self, typed: &str) -> Result<Self> {
        let workspace = Some(base(&self.host).absolute(typed).into());
        let (profile, flags) = (self.profile.clone(), self.layers.given.clone());
        Self::open(&self.host, &Request { workspace, profile, flags, ..Request::default() })
    }

    /// Every path that `typed` is the start of, spelled as it was begun.
    pub fn complete_path(&self, typed: &str) -> Vec<String> {
        if typed == "~" {
            return vec!["~/".into()];
        }
        let (folder, prefix) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let names = super::completion::names(base(&self.host).absolute(folder).as_ref(), prefix);
        names.into_iter().map(|name| format!("{folder}{name}")).collect()
    }

    /// Takes over the failed trials of `settled`, a clone of this session from the same scan.
    pub fn learn_from(&mut self, settled: &Self) {
        self.failed_trials.clone_from(&settled.failed_trials);
        self.team_profiles.iter_mut().zip(&settled.team_profiles).for_each(|(own, other)| own.learn_from(other));
    }
}
