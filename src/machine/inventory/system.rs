//! The operating system, the GPUs and their driver.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::search::Provenance;
use crate::base::{
    CompilerKind, Cpu, Finding, Install, Installer, Origin, PackageManager, PackageTools,
    PipTarget, Platform, Sm, TargetSupply, Version, zero_if_unknown,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct System {
    /// As `uname -m` prints it: `x86_64`, `aarch64`, `ppc64le`.
    pub cpu: String,
    /// The display name, such as "Ubuntu 24.04".
    pub name: String,
    pub package_manager: Option<PackageManager>,
    #[serde(skip_serializing_if = "PackageTools::is_unlimited")]
    pub package_tools: PackageTools,
    pub glibc: Option<Version>,
    /// The newest symbol version of each family in its libstdc++.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub libstdcxx_versions: BTreeMap<String, Version>,
    pub wsl: bool,
    pub jetson: bool,
    /// The sonames of the installs' bundled libraries that the system also has.
    pub libraries: Vec<String>,
    /// Set if this describes the target of a cross build.
    #[serde(skip)]
    pub cross: Option<Box<CrossBuild>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct CrossBuild {
    pub target: Cpu,
    /// The machine that runs the build.
    pub builder: System,
    pub sysroot: Option<PathBuf>,
    /// What is wrong with the sysroot.
    pub problems: Vec<Finding>,
}

/// The release to suggest if no particular release is required.
const SUGGESTED_RELEASE: [u32; 2] = [12, 8];

impl System {
    /// How to get a first toolkit: from the system's own packages if it has any, and otherwise from conda.
    pub fn fresh_installer(&self) -> Installer {
        let origin = match self.package_manager {
            _ if self.package_tools.disabled_apt_component.is_some() => Origin::Conda,
            Some(PackageManager::Apt | PackageManager::Pacman) if !self.wsl => Origin::Distribution,
            Some(_) => Origin::Nvidia,
            None => Origin::Conda,
        };
        Installer {
            origin,
            manager: self.package_manager,
            cuda: Version::new(&SUGGESTED_RELEASE),
            prefix: None,
            tools: self.package_tools.clone(),
            pip: PipTarget::default(),
            download: None,
            target: self.target_supply(),
        }
    }

    fn target_supply(&self) -> Option<TargetSupply> {
        let cross = self.cross.as_ref()?;
        Some(match &cross.sysroot {
            Some(sysroot) => TargetSupply::Folder(cross.target, sysroot.clone()),
            None => TargetSupply::Download(self.platform()?),
        })
    }

    /// The machine that runs the build.
    pub fn builder(&self) -> &Self {
        self.cross.as_ref().map_or(self, |cross| &cross.builder)
    }

    /// What messages call it.
    pub fn title(&self) -> &'static str {
        if self.cross.is_some() {
            "the target"
        } else {
            "this machine"
        }
    }

    /// Which of NVIDIA's downloads run here.
    pub fn platform(&self) -> Option<Platform> {
        match self.cpu.as_str() {
            "x86_64" => Some(Platform::X86_64),
            "aarch64" if self.jetson => Some(Platform::Jetson),
            "aarch64" => Some(Platform::Aarch64),
            _ => None,
        }
    }

    pub fn why_not_its_own_package(&self) -> Option<String> {
        let component = self.package_tools.disabled_apt_component.as_ref()?;
        Some(format!(
            "apt's nvidia-cuda-toolkit package is in {component}, which this system has not enabled"
        ))
    }

    /// How to add to the install at `prefix`.
    pub fn installer(
        &self,
        provenance: &Provenance,
        prefix: &Path,
        cuda: Option<&Version>,
    ) -> Installer {
        let cuda = cuda.map_or(Version::new(&SUGGESTED_RELEASE), Version::release);
        Installer {
            origin: provenance.origin,
            cuda,
            prefix: Some(prefix.into()),
            pip: provenance.pip.clone().unwrap_or_default(),
            download: provenance.download.clone(),
            ..self.fresh_installer()
        }
    }

    /// How to get a C++ compiler, of one major version if `major` is given.
    pub fn install_compiler(&self, kind: CompilerKind, major: Option<u32>) -> Install {
        if let (Some(cross), CompilerKind::Gcc) = (&self.cross, kind) {
            return Install::CrossCompiler {
                tools: self.package_tools.clone(),
                manager: self.package_manager,
                cpu: cross.target,
                major,
            };
        }
        Install::Compiler {
            tools: self.package_tools.clone(),
            manager: self.package_manager,
            kind,
            major,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gpu {
    pub name: String,
    pub compute_capability: Option<Version>,
}

impl Gpu {
    /// Its name without the brand: "RTX 3060".
    pub fn short_name(&self) -> &str {
        let name = self.name.trim_start_matches("NVIDIA ");
        name.trim_start_matches("GeForce ")
    }

    pub fn sm(&self) -> Option<Sm> {
        self.compute_capability.as_ref().map(Sm::of_capability)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Driver {
    /// On Jetson this is the L4T release, which says nothing about the CUDA that it supports.
    #[serde(with = "zero_if_unknown")]
    pub version: Option<Version>,
    /// The real `libcuda.so.1`, never a stub.
    pub library: Option<PathBuf>,
    /// The version of a newer forward-compatibility package, if the loader finds that package
    /// first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compat_version: Option<Version>,
}

impl Driver {
    /// The version that decides which programs run.
    pub fn effective_version(&self) -> Option<&Version> {
        self.compat_version.as_ref().or(self.version.as_ref())
    }
}
