//! Which Bazel a workspace is built with.

use std::{fmt, ops::RangeInclusive};

use crate::base::{Version, setting::Source};

/// The oldest Bazel that cudaconf supports, and the newest that it was tested with.
pub const KNOWN_BAZELS: RangeInclusive<u32> = 6..=9;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Bazel {
    /// None if nothing names a version.
    pub named: Option<NamedBazel>,
    pub mode: DependencyMode,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedBazel {
    pub version: Version,
    pub source: BazelSource,
}

#[derive(Debug, Clone, PartialEq)]
pub enum BazelSource {
    Choice(Source),
    /// The variable or file that Bazelisk reads, by name.
    Bazelisk(&'static str),
    Path,
    LastRun,
}

/// Where the project declares its external repositories.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DependencyMode {
    Workspace,
    #[default]
    Bzlmod,
}

impl Bazel {
    pub fn version(&self) -> Option<&Version> {
        self.named.as_ref().map(|named| &named.version)
    }

    /// The major versions that the output must work on: the named one, or all that the workspace's files allow.
    pub fn majors(&self) -> RangeInclusive<u32> {
        match (self.version(), self.mode) {
            (Some(version), _) => version.major()..=version.major(),
            (None, DependencyMode::Workspace) => 6..=8,
            (None, DependencyMode::Bzlmod) => 7..=*KNOWN_BAZELS.end(),
        }
    }
}

impl fmt::Display for Bazel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.mode == DependencyMode::Bzlmod {
            "bzlmod"
        } else {
            "WORKSPACE"
        };
        match self.version() {
            Some(version) if version.parts().len() > 1 => {
                write!(f, "Bazel {}, {mode}", version.release())
            }
            Some(version) => write!(f, "Bazel {version}, {mode}"),
            None => write!(
                f,
                "Bazel {} to {}, {mode}",
                self.majors().start(),
                self.majors().end()
            ),
        }
    }
}

impl fmt::Display for BazelSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Choice(source) => source.fmt(f),
            Self::Bazelisk(name) => f.write_str(name),
            Self::Path => f.write_str("PATH"),
            Self::LastRun => f.write_str("the last run"),
        }
    }
}
