//! Answers that are typed.

use super::{Answer, State};
use crate::{
    base::error::{Error, Result},
    choices::{Key, Kind},
    plan::Step,
    session::Session,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    /// Asked in turn.
    pub fields: Vec<Field>,
    /// What is chosen along with them.
    pub fixed: Answer,
    /// The step whose errors refuse the reply.
    pub step: Option<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    Choice(Key),
    Workspace,
    Profile,
}

pub enum Reply {
    /// The same configuration, with the answer in place.
    Answered(Session),
    /// Another configuration, which has yet to be scanned.
    Opened(Session),
}

impl Form {
    pub fn of(field: Field) -> Self {
        Self { fields: vec![field], fixed: Vec::new(), step: None }
    }

    /// What `texts`, one for each field, lead to. It may scan, which takes a while.
    pub fn submit(&self, session: &Session, texts: &[String]) -> Result<Reply> {
        let mut answer = self.fixed.clone();
        for (field, text) in self.fields.iter().zip(texts) {
            match field {
                Field::Choice(key) => answer.push((*key, text.clone())),
                Field::Workspace => return session.open_workspace(text).map(Reply::Opened),
                Field::Profile => return session.open_profile(text).map(Reply::Opened),
            }
        }
        let State { session: answered, resolution } = State::of(session.with_scanned(&answer)?);
        // What concerns the whole workspace may have been wrong before, and is not this answer's fault.
        let before = session.resolve();
        let is_own = |step: &Step, finding| *step != Step::Review || before.all_findings().all(|old| old != finding);
        let own =
            resolution.findings.iter().filter(|(step, finding)| Some(*step) == self.step && is_own(step, finding));
        let errors: Vec<_> = own.map(|(_, finding)| finding.clone()).filter(|finding| finding.is_error()).collect();
        if errors.is_empty() { Ok(Reply::Answered(answered)) } else { Err(Error::Refused(errors)) }
    }
}

impl Field {
    pub fn title(self) -> String {
        match self {
            Self::Choice(key) => format!("--{key} {}", key.placeholder()),
            Self::Workspace => "Workspace".into(),
            Self::Profile => "Profile".into(),
        }
    }

    pub fn help(self) -> &'static str {
        match self {
            Self::Choice(key) => key.help(),
            Self::Workspace => "The folder that holds MODULE.bazel or WORKSPACE",
            Self::Profile => {
                "A profile to open, or a new name for `bazel build --config=NAME`. Unwritten answers are left behind"
            }
        }
    }

    fn takes_path(self) -> bool {
        match self {
            Self::Choice(key) => key.leads_to_programs() || key.kind() == Kind::Path,
            Self::Workspace => true,
            Self::Profile => false,
        }
    }

    /// What the field starts with: the value in force, where that is worth editing.
    pub fn initial(self, session: &Session) -> String {
        let Self::Choice(key) = self else { return String::new() };
        let choices = session.layers.effective();
        choices.value(key).filter(|value| !self.takes_path() || value.contains('/')).unwrap_or_default().into()
    }

    /// The values that `typed` is the start of.
    pub fn completions(self, session: &Session, typed: &str) -> Vec<String> {
        match self {
            Self::Profile => {
                let names = ["default".to_owned()].into_iter().chain(session.profiles());
                names.filter(|name| name.starts_with(typed)).collect()
            }
            _ if self.takes_path() && !typed.is_empty() => session.complete_path(typed),
            _ => Vec::new(),
        }
    }

    /// `typed`, carried on as far as all of its completions agree.
    pub fn completed(self, session: &Session, typed: &str) -> String {
        let shared =
            |a: String, b: String| a.chars().zip(b.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
        self.completions(session, typed).into_iter().reduce(shared).unwrap_or_else(|| typed.into())
    }

    /// Checks the form of `typed`, which is quick enough for every key.
    pub fn check(self, session: &Session, typed: &str) -> Result<()> {
        let Self::Choice(key) = self else { return Ok(()) };
        session.with(&[(key, typed.into())]).map(drop)
    }
}
