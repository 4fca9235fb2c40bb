use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::{Sm, Version};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct System {
    /// As `uname -m` prints it: `x86_64`, `aarch64`, `ppc64le`.
    pub cpu: String,
    /// For people: "Ubuntu 24.04".
    pub name: String,
    pub package_manager: Option<PackageManager>,
    pub glibc: Option<Version>,
    pub wsl: bool,
    pub jetson: bool,
    /// Which of the installs' companions the system has a copy of, by soname.
    pub libraries: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PackageManager {
    Apt,
    Dnf,
    Pacman,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gpu {
    pub name: String,
    pub compute_capability: Option<Version>,
}

impl Gpu {
    pub fn sm(&self) -> Option<Sm> {
        self.compute_capability.as_ref().map(Sm::of_capability)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Driver {
    /// On Jetson this is the L4T release, which says nothing about the CUDA that it supports.
    pub version: Version,
    /// The real `libcuda.so.1`, never a stub.
    pub library: Option<PathBuf>,
    /// The newer driver that `library` stands in for, where the loader finds a forward-compatibility package first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compat_version: Option<Version>,
}

impl Driver {
    /// The version that decides which programs run.
    pub fn effective_version(&self) -> &Version {
        self.compat_version.as_ref().unwrap_or(&self.version)
    }
}
