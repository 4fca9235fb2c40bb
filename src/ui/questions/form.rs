//! Answers that the user types.

use crate::{
    base::{
        Error, Result,
        setting::{Key, Setting},
    },
    plan::Step,
    session::Session,
};

/// What to type for the configuration that has no name. No profile can be called this.
const DEFAULT_CONFIGURATION: &str = "(default)";

#[derive(Debug, Clone, PartialEq)]
pub struct Form {
    /// The fields are asked in this order.
    pub fields: Vec<Field>,
    /// The settings that are chosen along with the typed values.
    pub fixed: Vec<Setting>,
    /// The reply is refused if it leaves this step with an error.
    pub step: Option<Step>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field {
    Setting(Key),
    Workspace,
    Profile,
}

pub enum Reply {
    /// The same configuration, with the answer in place.
    Answered(Session),
    /// Another configuration, which has not been scanned yet.
    Opened(Session),
}

impl Form {
    pub fn of(field: Field) -> Self {
        Self {
            fields: vec![field],
            fixed: Vec::new(),
            step: None,
        }
    }

    /// Applies `texts`, which has one entry for each field. This may scan the machine, which takes a while.
    pub fn submit(&self, session: &Session, texts: &[String]) -> Result<Reply> {
        let mut answer = self.fixed.clone();
        for (field, text) in self.fields.iter().zip(texts) {
            match field {
                Field::Setting(key) => answer.push(session.parse_answer(*key, text)?),
                Field::Workspace => return session.open_workspace(text).map(Reply::Opened),
                Field::Profile => {
                    return session
                        .open_profile(profile_named(session, text))
                        .map(Reply::Opened);
                }
            }
        }
        let answered = session.with_scanned(&answer)?;
        let resolution = answered.resolve();
        let findings = self
            .step
            .into_iter()
            .flat_map(|step| resolution.findings_of(step));
        let errors: Vec<_> = findings
            .filter(|finding| finding.is_error())
            .cloned()
            .collect();
        if errors.is_empty() {
            Ok(Reply::Answered(answered))
        } else {
            Err(Error::Refused(errors))
        }
    }
}

/// A bare `default` also means the default configuration, unless a profile has that name.
fn profile_named<'a>(session: &Session, typed: &'a str) -> Option<&'a str> {
    let is_profile = session.profiles().iter().any(|name| name == typed);
    let means_default = typed == DEFAULT_CONFIGURATION || typed == "default" && !is_profile;
    (!means_default).then_some(typed)
}

impl Field {
    pub fn title(self) -> String {
        match self {
            Self::Setting(key) => format!("--{key} {}", key.placeholder()),
            Self::Workspace => "Workspace".into(),
            Self::Profile => "Profile".into(),
        }
    }

    pub fn help(self) -> String {
        match self {
            Self::Setting(key) => key.help(),
            Self::Workspace => "The folder that holds MODULE.bazel or WORKSPACE".into(),
            Self::Profile => "A profile to open, or a new name for `bazel build --config=NAME`. Unwritten answers are left behind".into(),
        }
    }

    fn takes_path(self) -> bool {
        match self {
            Self::Setting(key) => key.kind().can_be_path(),
            Self::Workspace => true,
            Self::Profile => false,
        }
    }

    /// The text that the field starts with. A path field starts empty unless the current value is a path.
    pub fn initial(self, session: &Session) -> String {
        let Self::Setting(key) = self else {
            return String::new();
        };
        let current = session
            .layers
            .effective()
            .setting(key)
            .map(Setting::to_string);
        current
            .filter(|text| !self.takes_path() || text.contains('/'))
            .unwrap_or_default()
    }

    /// The values that start with `typed`.
    pub fn completions(self, session: &Session, typed: &str) -> Vec<String> {
        if self == Self::Profile {
            let names = [DEFAULT_CONFIGURATION.to_owned()]
                .into_iter()
                .chain(session.profiles());
            return names.filter(|name| name.starts_with(typed)).collect();
        }
        if self.takes_path() && !typed.is_empty() {
            session.complete_path(typed)
        } else {
            Vec::new()
        }
    }

    /// Extends `typed` as far as all of its completions agree.
    pub fn completed(self, session: &Session, typed: &str) -> String {
        let common_start = |a: String, b: String| {
            a.chars()
                .zip(b.chars())
                .take_while(|(a, b)| a == b)
                .map(|(a, _)| a)
                .collect()
        };
        self.completions(session, typed)
            .into_iter()
            .reduce(common_start)
            .unwrap_or_else(|| typed.into())
    }

    /// Checks the syntax of `typed`. This is quick enough to do after every key.
    pub fn check(self, session: &Session, typed: &str) -> Result<()> {
        if let Self::Setting(key) = self {
            session.parse_answer(key, typed)?;
        }
        Ok(())
    }
}
