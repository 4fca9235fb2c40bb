//! The command that installs a missing part, fitted to how CUDA was installed.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use crate::{
    base::{Linkage, Version, shell_word},
    machine::inventory::{CompilerKind, Origin, PackageManager, System, Toolkit},
};

static TABLE: LazyLock<BTreeMap<String, BTreeMap<String, String>>> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/packages.toml")));

/// The install that a part is to be added to.
#[derive(Debug, Clone)]
pub struct Installer<'a> {
    pub origin: Origin,
    pub manager: Option<PackageManager>,
    pub cuda: Version,
    /// The conda prefix, where that is the origin.
    pub prefix: Option<&'a Path>,
}

impl<'a> Installer<'a> {
    pub fn of(toolkit: &'a Toolkit, system: &System) -> Self {
        Self {
            origin: toolkit.provenance.origin,
            manager: system.package_manager,
            cuda: toolkit.version.release(),
            prefix: Some(&toolkit.root),
        }
    }

    /// For a machine with no toolkit: the system's own packages, else conda's.
    pub fn fresh(system: &System) -> Self {
        let origin = match system.package_manager {
            Some(PackageManager::Apt | PackageManager::Pacman) if !system.wsl => Origin::Distribution,
            Some(_) => Origin::Nvidia,
            None => Origin::Conda,
        };
        Self { origin, manager: system.package_manager, cuda: Version::new(&[12, 8]), prefix: None }
    }

    /// What to type to get `part`, a table name in `packages.toml`.
    pub fn command(&self, part: &str) -> String {
        self.command_for(part, Linkage::Shared)
    }

    /// What to type to get the toolkit of `release` beside this one.
    pub fn another_release(&self, release: Version) -> String {
        match (self.origin, self.manager) {
            (Origin::Nvidia, Some(PackageManager::Apt | PackageManager::Dnf)) => {
                Self { cuda: release, ..self.clone() }.command("toolkit")
            }
            // A distribution has one release, and a conda environment holds one.
            _ => format!("conda create -n cuda-{release} -c conda-forge cuda-toolkit cuda-version={release}"),
        }
    }

    pub fn command_for(&self, part: &str, linkage: Linkage) -> String {
        self.known_command(part, linkage).unwrap_or_else(|| {
            let what = if linkage == Linkage::Static { "the static archives of " } else { "" };
            format!("install {what}{part} for CUDA {} from developer.nvidia.com", self.cuda)
        })
    }

    fn known_command(&self, part: &str, linkage: Linkage) -> Option<String> {
        let row = TABLE.get(part)?;
        let major = self.cuda.major();
        let name = |column: &str| {
            let name = row.get(column)?;
            let wheel_suffix = if major < 13 { format!("-cu{major}") } else { String::new() };
            Some(
                name.replace("{release}", &format!("{major}-{}", self.cuda.minor()))
                    .replace("{major}", &major.to_string())
                    .replace("{cu}", &wheel_suffix),
            )
        };
        let wants_archive = linkage == Linkage::Static;
        let nvidia = || name("nvidia-static").filter(|_| wants_archive).or_else(|| name("nvidia"));
        match (self.origin, self.manager) {
            (Origin::Conda, _) => {
                let package = name(if wants_archive { "conda-static" } else { "conda" })?;
                let prefix = self.prefix.map(|prefix| format!(" -p {}", shell_word(prefix))).unwrap_or_default();
                Some(format!("conda install{prefix} -c conda-forge {package} cuda-version={}", self.cuda))
            }
            (Origin::Pip, _) if !wants_archive => Some(format!("pip install {}", shell_word(name("pip")?))),
            (Origin::Pip | Origin::Archives | Origin::HpcSdk | Origin::Nix | Origin::Module, _) => None,
            (_, Some(manager @ PackageManager::Pacman)) => {
                Some(system_command(manager, &name("pacman").unwrap_or_else(|| "cuda".into())))
            }
            (Origin::Distribution, Some(manager @ PackageManager::Apt)) => {
                Some(system_command(manager, &name("debian").or_else(nvidia)?))
            }
            (_, Some(manager @ PackageManager::Apt)) => Some(system_command(manager, &nvidia()?)),
            (_, Some(manager @ PackageManager::Dnf)) => {
                let package = name("nvidia-dnf").or_else(|| Some(nvidia()?.replace("-dev", "-devel")))?;
                Some(system_command(manager, &package))
            }
            (_, None) => None,
        }
    }
}

/// What to type to get a C++ compiler, of one major version if `major` is given.
pub fn compiler_command(system: &System, kind: CompilerKind, major: Option<u32>) -> String {
    let versioned = |name: &str, joint: &str| major.map_or(name.to_owned(), |major| format!("{name}{joint}{major}"));
    let Some(manager) = system.package_manager else {
        let name = if kind == CompilerKind::Gcc { "gxx" } else { "clangxx" };
        return format!("conda install -c conda-forge {}", versioned(name, "="));
    };
    let package = match (manager, kind) {
        (PackageManager::Apt, CompilerKind::Gcc) => versioned("g++", "-"),
        (PackageManager::Apt, CompilerKind::Clang) => versioned("clang", "-"),
        (PackageManager::Dnf, CompilerKind::Gcc) => versioned("gcc", "") + "-c++",
        (PackageManager::Pacman, CompilerKind::Gcc) => versioned("gcc", ""),
        (_, CompilerKind::Clang) => versioned("clang", ""),
    };
    system_command(manager, &package)
}

pub fn system_command(manager: PackageManager, packages: &str) -> String {
    match manager {
        PackageManager::Apt => format!("sudo apt install {packages}"),
        PackageManager::Dnf => format!("sudo dnf install {packages}"),
        PackageManager::Pacman => format!("sudo pacman -S {packages}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_command_fits_the_install() {
        use {Origin::*, PackageManager::*};
        for (origin, manager, cuda, part, command) in [
            (Nvidia, Apt, "12.8", "cufft", "sudo apt install libcufft-dev-12-8"),
            (Nvidia, Dnf, "12.8", "cufft", "sudo dnf install libcufft-devel-12-8"),
            (Distribution, Apt, "11.8", "cupti", "sudo apt install libcupti-dev"),
            (Distribution, Pacman, "13.0", "cudnn", "sudo pacman -S cudnn"),
            (Conda, Apt, "12.8", "cupti", "conda install -c conda-forge cuda-cupti-dev cuda-version=12.8"),
            (Pip, Apt, "12.8", "cublas", "pip install nvidia-cublas-cu12"),
            (Pip, Apt, "13.0", "cublas", "pip install nvidia-cublas"),
        ] {
            let installer = Installer { origin, manager: Some(manager), cuda: cuda.parse().unwrap(), prefix: None };
            assert_eq!(installer.command(part), command);
        }
    }
}
