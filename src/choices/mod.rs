//! What the user wants, with where each wish came from. Values are checked for form here; whether
//! the machine can meet them is the planner's business.

mod arch;
pub mod file;
pub mod inherited;
mod install;
mod key;
mod layers;
mod link;
mod resolved;
mod value;
pub mod variables;

pub use arch::ArchWish;
pub use install::Wanted;
pub use key::{Key, Kind};
pub use layers::Layers;
pub use link::LinkWish;
pub use resolved::Resolved;
pub use value::{Base, leading_version};

use std::{collections::BTreeMap, fmt, path::PathBuf};

use crate::base::{
    error::{Error, Result},
    shell_word,
};

/// The value that takes a choice back, so that the team's file or the default decides again.
pub const AUTO: &str = "auto";

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Choices(BTreeMap<Key, Choice>);

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    /// Checked, and with paths made absolute.
    pub value: String,
    pub source: Source,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    Flag(Key),
    /// An answer in the wizard or to a prompt.
    Answer,
    Variable(String),
    File {
        path: PathBuf,
        line: usize,
    },
}

impl Choices {
    /// Checks `text` and stores it.
    pub fn set(&mut self, key: Key, text: &str, source: Source, base: &Base) -> Result<()> {
        match value::normalize(key, text, base) {
            Ok(value) => {
                self.0.insert(key, Choice { value, source });
                Ok(())
            }
            Err(value::Problem { cause, fix }) => Err(Error::usage(format!("{source}: {cause}"), fix)),
        }
    }

    pub fn insert(&mut self, key: Key, choice: Choice) {
        self.0.insert(key, choice);
    }

    pub fn get(&self, key: Key) -> Option<&Choice> {
        self.0.get(&key)
    }

    pub fn value(&self, key: Key) -> Option<&str> {
        self.get(key).map(|choice| choice.value.as_str())
    }

    pub fn remove(&mut self, key: Key) {
        self.0.remove(&key);
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Key, &Choice) -> bool) {
        self.0.retain(|key, choice| keep(*key, choice));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Key, &Choice)> {
        self.0.iter().map(|(key, choice)| (*key, choice))
    }

    /// These choices, with `stronger`'s in place of any that it has. Its `auto` takes one away.
    pub fn under(mut self, stronger: &Self) -> Self {
        self.0.extend(stronger.0.clone());
        self.retain(|_, choice| choice.value != AUTO);
        self
    }

    /// Adds what a flag takes for granted (`--clang` means `--compiler clang`), and refuses flags that clash.
    pub fn imply(&mut self) -> Result<()> {
        for (key, choice) in self.clone().iter().filter(|(_, choice)| choice.value != AUTO) {
            let Some((mode, needed)) = key.serves() else { continue };
            match self.value(mode) {
                Some(value) if value == needed => {}
                // nvcc is the default, so naming its host compiler says nothing new.
                None | Some(AUTO) if key == Key::HostCompiler => {}
                None | Some(AUTO) => self.insert(mode, Choice { value: needed.into(), source: choice.source.clone() }),
                Some(value) => {
                    let message = format!("--{key} is for --{mode} {needed}, and has no effect with --{mode} {value}");
                    return Err(Error::usage(message, format!("leave out --{key}, or choose --{mode} {needed}")));
                }
            }
        }
        Ok(())
    }

    /// These choices as flags, each after a space.
    pub fn as_flags(&self) -> String {
        let flag = |(key, choice): (Key, &Choice)| match key.kind() {
            Kind::Switch => format!(" --{key}={}", choice.value),
            _ => format!(" --{key} {}", shell_word(&choice.value)),
        };
        self.iter().map(flag).collect()
    }
}

impl Choice {
    /// The paths that this choice of `key` names, or the bare name of a program.
    pub fn paths(&self, key: Key) -> Vec<PathBuf> {
        match key.kind() {
            Kind::Paths => self.value.split(',').map(PathBuf::from).collect(),
            Kind::Program => vec![self.value.clone().into()],
            Kind::Install | Kind::Path | Kind::Source if self.value.starts_with('/') => vec![self.value.clone().into()],
            _ => Vec::new(),
        }
    }
}

impl Source {
    /// Whether the user said it in this very run.
    pub fn is_immediate(&self) -> bool {
        !matches!(self, Self::File { .. })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(key) => write!(f, "--{key}"),
            Self::Answer => f.write_str("your answer"),
            Self::Variable(name) => f.write_str(name),
            Self::File { path, line } => write!(f, "{}:{line}", path.display()),
        }
    }
}
