//! What the last run settled on. It is searched and preferred, so that the result holds in another
//! shell, but it is no choice: any choice outranks it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Key;
use crate::base::{Sm, Version};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Resolved {
    pub cuda: Option<PathBuf>,
    pub cuda_version: Option<Version>,
    /// Whether the checkout downloads the toolkit.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub download: bool,
    pub cudnn: Option<PathBuf>,
    pub cudnn_version: Option<Version>,
    pub compiler: Option<String>,
    pub host_compiler: Option<PathBuf>,
    pub host_compiler_version: Option<Version>,
    pub arch: Option<String>,
    pub link: Option<String>,
    pub nccl: Option<String>,
    pub nccl_path: Option<PathBuf>,
    pub nccl_version: Option<Version>,
    pub python: Option<PathBuf>,
    pub bazel_version: Option<Version>,
    /// The GPUs that were seen, which stand in where none is, as on a cluster's login node.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub gpus: Vec<Sm>,
    /// Says which checkout this was written in, where a path above lies inside the workspace.
    pub checkout: Option<String>,
}

impl Resolved {
    /// Stops preferring what `key` resolved to.
    pub fn forget(&mut self, key: Key) {
        match key {
            Key::Cuda | Key::CudaPaths => (self.cuda, self.download) = (None, false),
            Key::Python => self.python = None,
            Key::Cudnn => self.cudnn = None,
            Key::HostCompiler | Key::Clang | Key::CpuCompiler => self.host_compiler = None,
            Key::Nccl | Key::NcclPath => self.nccl_path = None,
            Key::BazelVersion => self.bazel_version = None,
            Key::Machine => *self = Self::default(),
            _ => {}
        }
    }

    /// The paths to search again, each with the choice that it settled.
    pub fn paths(&self) -> Vec<(Key, &PathBuf)> {
        let all = [
            (Key::Cuda, &self.cuda),
            (Key::Cudnn, &self.cudnn),
            (Key::HostCompiler, &self.host_compiler),
            (Key::NcclPath, &self.nccl_path),
            (Key::Python, &self.python),
        ];
        all.into_iter().filter_map(|(key, path)| Some((key, path.as_ref()?))).collect()
    }

    /// Each setting by name, for people.
    pub fn settings(&self) -> Vec<(&'static str, String)> {
        let install = |version: &Option<Version>, path: &Option<PathBuf>| match (version, path) {
            (Some(version), Some(path)) => Some(format!("{version} at {}", path.display())),
            (Some(version), None) => Some(version.to_string()),
            (None, _) => None,
        };
        let all = [
            ("CUDA", install(&self.cuda_version, &self.cuda)),
            ("cuDNN", install(&self.cudnn_version, &self.cudnn)),
            ("compiler", self.compiler.clone()),
            ("host compiler", install(&self.host_compiler_version, &self.host_compiler)),
            ("architectures", self.arch.clone()),
            ("linking", self.link.clone()),
            ("NCCL", install(&self.nccl_version, &self.nccl_path).or(self.nccl.clone())),
            ("Bazel", self.bazel_version.as_ref().map(Version::to_string)),
        ];
        all.into_iter().map(|(name, value)| (name, value.unwrap_or_else(|| "none".into()))).collect()
    }

    /// A line for each setting that is no longer what it was.
    pub fn changes_to(&self, now: &Self) -> Vec<String> {
        let pairs = self.settings().into_iter().zip(now.settings());
        pairs
            .filter(|(old, new)| old != new)
            .map(|((name, old), (_, new))| format!("{name} was {old}, and is now {new}"))
            .collect()
    }
}
