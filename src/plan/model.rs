//! A configuration with every question settled: all that rendering needs.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use crate::{
    base::{Arch, Library, Linkage, Version},
    machine::inventory::{Addon, Compiler, System, Toolkit},
    workspace::{FOLDER, Workspace},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Plan {
    /// None for the default configuration.
    pub profile: Option<String>,
    pub workspace: Workspace,
    pub system: System,
    /// None under `--cuda off`.
    pub cuda: Option<Cuda>,
    pub setup: super::Setup,
    /// Set where the files must be text alone: for remote execution, and for an export.
    pub image: Option<super::Image>,
    /// Set where the repositories were made elsewhere. `cuda` is None then, though CUDA is on.
    pub config_repo: Option<super::ConfigRepo>,
    /// Where an export stands in place of `.cudaconf`, relative to the workspace's root.
    pub exported_to: Option<PathBuf>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cuda {
    pub toolkit: Toolkit,
    pub cudnn: Option<Addon>,
    pub compilers: Compilers,
    /// Sorted and merged, and never empty.
    pub archs: Vec<Arch>,
    /// Each library that is installed in the form given here. One that is absent has no entry.
    pub linkage: BTreeMap<Library, Linkage>,
    pub nccl: Nccl,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Compilers {
    pub device: DeviceCompiler,
    /// What compiles and links host code. Under [`DeviceCompiler::Clang`] it is that clang.
    pub host: Compiler,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DeviceCompiler {
    Nvcc,
    Clang,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Nccl {
    Disabled,
    System(Box<Addon>),
    Source(Box<NcclSource>),
    /// Built from a classic checkout's own `@nccl_archive`.
    Archive,
    /// Downloaded by a checkout's hermetic rules.
    Download,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NcclSource {
    pub origin: SourceOrigin,
    /// NCCL's `ONLY_FUNCS`.
    pub funcs: Option<String>,
    pub tools: SourceTools,
    /// Where in the cache Bazel will read it. The name follows from the source's contents and `funcs`.
    pub prepared: PathBuf,
}

/// What decides whether a release can be built.
#[derive(Debug, Clone, PartialEq)]
pub struct SourceTools {
    /// Major and minor.
    pub cuda: Version,
    pub device: DeviceCompiler,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SourceOrigin {
    Folder { path: PathBuf, digest: String, version: Version },
    Archive { path: PathBuf, sha256: String },
    Url { url: String, sha256: String },
    Commit { repository: String, commit: String, version: Version },
}

impl Plan {
    /// This configuration's folder, relative to the workspace's root.
    pub fn folder(&self) -> PathBuf {
        self.exported_to.clone().unwrap_or_else(|| Self::folder_of(self.profile.as_deref()))
    }

    pub fn folder_of(profile: Option<&str>) -> PathBuf {
        profile.map_or_else(|| FOLDER.into(), |name| [FOLDER, "profiles", name].iter().collect())
    }
}

impl fmt::Display for DeviceCompiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nvcc => "nvcc",
            Self::Clang => "clang",
        })
    }
}

impl fmt::Display for Compilers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.device {
            DeviceCompiler::Nvcc => f.pad(&format!("nvcc with {}", self.host)),
            DeviceCompiler::Clang => self.host.fmt(f),
        }
    }
}

impl Nccl {
    /// The install, where an installed one is used.
    pub fn system(&self) -> Option<&Addon> {
        if let Self::System(nccl) = self { Some(nccl) } else { None }
    }

    /// The value of `--nccl`.
    pub fn mode(&self) -> &'static str {
        match self {
            Self::Disabled => "disabled",
            Self::System(_) => "system",
            Self::Source(_) | Self::Archive => "source",
            Self::Download => "download",
        }
    }
}

impl fmt::Display for Nccl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(nccl) => f.pad(&format!("system {}", nccl.version)),
            Self::Source(source) if let Some(version) = source.origin.version() => f.pad(&format!("source {version}")),
            Self::Archive => f.pad("source, @nccl_archive"),
            _ => f.pad(self.mode()),
        }
    }
}

impl SourceOrigin {
    /// An archive's release is not known until it is unpacked.
    pub fn version(&self) -> Option<&Version> {
        match self {
            Self::Folder { version, .. } | Self::Commit { version, .. } => Some(version),
            Self::Archive { .. } | Self::Url { .. } => None,
        }
    }

    /// A hash that changes whenever the source does.
    pub fn identity(&self) -> &str {
        match self {
            Self::Folder { digest, .. } => digest,
            Self::Archive { sha256, .. } | Self::Url { sha256, .. } => sha256,
            Self::Commit { commit, .. } => commit,
        }
    }
}

impl fmt::Display for SourceOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder { path, .. } | Self::Archive { path, .. } => path.display().fmt(f),
            Self::Url { url, .. } => f.pad(url),
            Self::Commit { repository, commit, .. } => write!(f, "{repository} at {commit:.12}"),
        }
    }
}
