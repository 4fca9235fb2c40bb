//! What the planner is given besides the wishes, and the result that each step returns.

use std::path::{Path, PathBuf};

use super::cuda::Compilers;
use crate::{
    base::{Cpu, DeviceCompiler, Finding, FindingId, Glob, Version, setting::Wishes},
    choices::Record,
    machine::inventory::{Inventory, Provenance},
    workspace::Workspace,
};

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub inventory: &'a Inventory,
    pub workspace: &'a Workspace,
    pub profile: Option<&'a str>,
    /// What the last run resolved to, which is preferred among equals.
    pub last: &'a Record,
    pub failed_trials: &'a [FailedTrial],
    /// Whether the plan is for `cudaconf export`.
    pub is_export: bool,
    /// For a profile, the `--target` of the default configuration.
    pub default_target: Option<Cpu>,
}

/// Tools that passed every rule, and then could not build a kernel together.
#[derive(Debug, Clone, PartialEq)]
pub struct FailedTrial {
    pub nvcc: Option<PathBuf>,
    pub compilers: Compilers,
    pub finding: Finding,
}

impl FailedTrial {
    pub fn is_of(&self, nvcc: Option<&Path>, device: DeviceCompiler, host: Option<&Path>) -> bool {
        self.nvcc.as_deref() == nvcc
            && self.compilers.device == device
            && self.compilers.host_path() == host
    }
}

/// The result of one step.
pub(super) struct Pick<T> {
    /// None if the step has no value, such as an add-on that is left out, or if `findings` has an error.
    pub value: Option<T>,
    /// Why this is the answer, for the summary.
    pub reason: Option<String>,
    pub findings: Vec<Finding>,
}

impl<T> Pick<T> {
    pub fn of(value: T, reason: impl Into<String>) -> Self {
        Self {
            value: Some(value),
            reason: Some(reason.into()),
            findings: Vec::new(),
        }
    }

    /// A result with no value and no error.
    pub fn without(reason: impl Into<String>) -> Self {
        Self {
            value: None,
            reason: Some(reason.into()),
            findings: Vec::new(),
        }
    }

    pub fn refused(error: Finding) -> Self {
        Self::refused_with_errors(vec![error])
    }

    pub fn refused_with_errors(errors: Vec<Finding>) -> Self {
        Self {
            value: None,
            reason: None,
            findings: errors,
        }
    }

    pub fn with(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings.extend(findings);
        self
    }

    pub fn map<U>(self, convert: impl FnOnce(T) -> U) -> Pick<U> {
        Pick {
            value: self.value.map(convert),
            reason: self.reason,
            findings: self.findings,
        }
    }
}

/// An error for a choice that the project's own CUDA rules do not support.
pub(super) fn cannot_honour(summary: impl Into<String>) -> Finding {
    Finding::error(FindingId::ProjectCannotHonour, summary)
}

/// Whether `--cuda-paths` names one of `paths`, or a folder above it.
pub(super) fn in_cuda_paths<'a>(wishes: &Wishes, paths: impl Iterator<Item = &'a PathBuf>) -> bool {
    let Some(search_paths) = &wishes.cuda_paths else {
        return false;
    };
    let globs: Vec<_> = search_paths
        .value
        .0
        .iter()
        .map(|path| Glob::new(&path.to_string_lossy()))
        .collect();
    paths
        .flat_map(|path| path.ancestors())
        .any(|path| globs.iter().any(|glob| glob.matches_path(path)))
}

/// Sorts the installs that the environment points at before the others, with the strongest hint first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum EnvironmentRank {
    PointedAt(u32),
    NotPointedAt,
}

impl EnvironmentRank {
    pub fn of(provenance: &Provenance) -> Self {
        provenance
            .environment_rank
            .map_or(Self::NotPointedAt, Self::PointedAt)
    }
}

/// How far a toolkit is from the one that is expected.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Distance {
    SamePath,
    SameRelease,
    SameMajor,
    Other,
}

impl Distance {
    pub fn between(version: &Version, expected: Option<&Version>) -> Self {
        match expected {
            Some(expected) if version.starts_with(expected) || expected.starts_with(version) => {
                Self::SameRelease
            }
            Some(expected) if version.major() == expected.major() => Self::SameMajor,
            _ => Self::Other,
        }
    }
}
