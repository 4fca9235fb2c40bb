//! What every type of setting value has in common.

use std::{
    fmt::Display,
    path::{Component, Path, PathBuf},
};

use crate::base::text::{listed, nearest};

/// The value of a setting. `Display` gives the one spelling that is saved, which `parse` reads back.
pub trait Value: Sized + Display {
    fn kind() -> Kind;

    fn parse(text: &str, base: &PathBase) -> Result<Self, Problem>;

    /// The paths that the value names, or the bare name of a program.
    fn paths(&self) -> Vec<&Path> {
        Vec::new()
    }
}

/// The form of a value, for shell completion, the JSON schema and the wizard's input fields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    /// A path, a version requirement, or `off`.
    Install,
    /// A path, or a bare name that is looked up on `PATH`.
    Program,
    Path,
    /// Paths or globs, separated by commas.
    Paths,
    PathOrUrl,
    /// `NAME=VALUE`, separated by commas.
    Pairs,
    OneOf(Vec<&'static str>),
    Archs,
    Components,
    Link,
    Version,
    Switch,
    Text,
}

/// The folders that a relative path and `~` are resolved against.
#[derive(Debug, Clone, Default)]
pub struct PathBase {
    pub folder: PathBuf,
    pub home: Option<PathBuf>,
}

/// Why some text is not a valid value.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub cause: String,
    pub fix: String,
}

impl Kind {
    /// Whether a repeated flag, or a TOML array, is combined into one value.
    pub fn is_list(&self) -> bool {
        matches!(
            self,
            Self::Archs | Self::Components | Self::Link | Self::Paths | Self::Pairs
        )
    }

    /// Whether cudaconf may run programs that it finds at such a value's path.
    pub fn can_name_programs(&self) -> bool {
        matches!(
            self,
            Self::Install | Self::Program | Self::Paths | Self::PathOrUrl
        )
    }

    pub fn can_be_path(&self) -> bool {
        self.can_name_programs() || *self == Self::Path
    }
}

impl PathBase {
    pub fn absolute(&self, text: &str) -> PathBuf {
        let path = match (Path::new(text).strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.folder.join(text),
        };
        path.components()
            .filter(|part| *part != Component::CurDir)
            .collect()
    }
}

impl Problem {
    pub fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            fix: fix.into(),
        }
    }

    /// Says that `word` is none of `valid`, and suggests the nearest.
    pub fn not_one_of(word: &str, what: &str, valid: &[&str]) -> Self {
        let guess =
            nearest(word, valid.iter().copied()).map(|guess| format!("did you mean `{guess}`? "));
        let fix = format!("{}use one of {}", guess.unwrap_or_default(), listed(valid));
        Self::new(format!("`{word}` is not {what}"), fix)
    }
}
