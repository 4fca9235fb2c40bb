//! What an interactive front end needs besides the stages: answers, other profiles, and path completion.

use super::{Request, Session, completion};
use crate::{
    base::{
        Result,
        setting::{Key, Setting, Source},
    },
    plan::Resolution,
    workspace::read,
};

impl Session {
    /// This session with `answers` added. An `auto` clears an earlier choice.
    pub fn with(&self, answers: &[Setting]) -> Self {
        let mut session = self.clone();
        for answer in answers {
            if answer.is_auto() {
                session.last.forget(answer.key());
            }
            session.layers.given.insert(answer.clone(), Source::Answer);
        }
        session
    }

    /// Like [`Session::with`], but scans again if an answer could change what the scan finds.
    pub fn with_scanned(&self, answers: &[Setting]) -> Result<Self> {
        let mut session = self.with(answers);
        let affects_scan = |answer: &Setting| {
            !answer.paths().is_empty()
                || answer.key().changes_machine()
                || answer.key() == Key::BazelVersion
        };
        if answers.iter().any(affects_scan) {
            session.scan()?;
        }
        Ok(session)
    }

    /// This session without a cross build's choices. It is scanned again if it had any.
    pub fn for_this_cpu(&self) -> Result<Self> {
        let wishes = self.layers.wishes();
        let chosen = [Key::Target, Key::Sysroot, Key::TargetCuda]
            .into_iter()
            .filter(|key| wishes.source(*key).is_some());
        let mut session = self.clone();
        for key in chosen {
            for layer in session.layers.all_mut() {
                layer.remove(key);
            }
        }
        if session.layers != self.layers {
            session.scan()?;
        }
        Ok(session)
    }

    /// What the planner would say with `answers`. Only an answer about another machine is worth a new scan.
    pub(super) fn resolve_with(&self, answers: &[Setting]) -> Resolution {
        let needs_scan = answers.iter().any(|answer| answer.key().changes_machine());
        let scanned = needs_scan
            .then(|| self.with_scanned(answers).ok())
            .flatten();
        scanned.unwrap_or_else(|| self.with(answers)).resolve()
    }

    /// Parses what the user typed as a value for `key`.
    pub fn parse_answer(&self, key: Key, typed: &str) -> Result<Setting> {
        Ok(Setting::parse(key, typed, &self.host.path_base())?)
    }

    /// Opens another profile of this workspace, or the default configuration for None. The result is not scanned yet.
    pub fn open_profile(&self, profile: Option<&str>) -> Result<Self> {
        let request = Request {
            workspace: self.workspace.root.clone(),
            profile: profile.map(str::to_owned),
            ..Request::default()
        };
        Self::open(&self.host, &request)
    }

    /// Opens the workspace at a typed path, with this session's flags and profile. It is not scanned yet.
    pub fn open_workspace(&self, typed: &str) -> Result<Self> {
        let root = read::named_root(&self.host, &self.host.path_base().absolute(typed))?;
        let request = Request {
            workspace: Some(root),
            profile: self.profile.clone(),
            flags: self.layers.given.clone(),
            reset: false,
        };
        Self::open(&self.host, &request)
    }

    /// Every path that starts with `typed`. A leading `~` or relative folder is kept as it was typed.
    pub fn complete_path(&self, typed: &str) -> Vec<String> {
        if typed == "~" {
            return vec!["~/".into()];
        }
        let (folder, prefix) = typed.split_at(typed.rfind('/').map_or(0, |slash| slash + 1));
        let names = completion::names(&self.host.path_base().absolute(folder), prefix);
        names
            .into_iter()
            .map(|name| format!("{folder}{name}"))
            .collect()
    }
}
