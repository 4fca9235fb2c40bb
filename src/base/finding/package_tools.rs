//! The package managers of a machine, and the commands that they take.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::base::{
    kinds::PackageManager,
    text::{joined, shell_word},
};

/// What limits the commands that work on a machine. The default is a machine that has no limits.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PackageTools {
    pub root_access: RootAccess,
    /// The program that manages conda environments, if it is not `conda`.
    pub conda: Option<String>,
    /// The part of the distribution that has its CUDA packages, if apt's sources leave it out.
    pub disabled_apt_component: Option<String>,
    /// Whether apt's sources are known to have no repository of NVIDIA's.
    pub lacks_nvidia_repository: bool,
    /// The oldest and the newest major version of gcc that the distribution has, if that is known.
    pub packaged_gcc: Option<[u32; 2]>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RootAccess {
    #[default]
    Sudo,
    /// The user is root, and there is no sudo, as in most containers.
    IsRoot,
    None,
}

/// A Python environment that wheels are installed into.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PipTarget {
    /// None for the user's or the system's own packages.
    pub python: Option<PathBuf>,
    /// Whether it has no pip, as when uv made it.
    pub needs_uv: bool,
    /// The version of the `cuda-toolkit` wheel that matches the wheels in it: `13.0.2`, or `13.0.*`.
    pub toolkit_pin: Option<String>,
    /// The names of NVIDIA's wheels in it.
    pub wheels: Vec<String>,
}

/// A package that is installed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Package {
    pub name: String,
    pub version: String,
}

impl PackageTools {
    pub fn is_unlimited(&self) -> bool {
        *self == Self::default()
    }

    /// Returns None if the user can't install system packages.
    pub(super) fn system_command(
        &self,
        manager: PackageManager,
        packages: &str,
        is_repair: bool,
    ) -> Option<String> {
        let command = match (manager, is_repair) {
            (PackageManager::Apt, false) => "apt install",
            (PackageManager::Apt, true) => "apt install --reinstall",
            (PackageManager::Dnf, false) => "dnf install",
            (PackageManager::Dnf, true) => "dnf reinstall",
            (PackageManager::Pacman, _) => "pacman -S",
        };
        match self.root_access {
            RootAccess::Sudo => Some(format!("sudo {command} {packages}")),
            RootAccess::IsRoot => Some(format!("{command} {packages}")),
            RootAccess::None => None,
        }
    }

    fn conda(&self) -> &str {
        self.conda.as_deref().unwrap_or("conda")
    }

    pub(super) fn conda_install(
        &self,
        prefix: Option<&Path>,
        packages: &str,
        is_repair: bool,
    ) -> String {
        let force = if is_repair { " --force-reinstall" } else { "" };
        let prefix = prefix.map(|prefix| format!(" -p {}", shell_word(prefix)));
        format!(
            "{} install{force}{} -c conda-forge {packages}",
            self.conda(),
            prefix.unwrap_or_default()
        )
    }

    pub(super) fn conda_create(&self, name: &str, packages: &str) -> String {
        format!(
            "{} create -n {name} -c conda-forge {packages}",
            self.conda()
        )
    }
}

impl PipTarget {
    fn command(&self, verb: &str, words: impl IntoIterator<Item = String>) -> String {
        let words = joined(words.into_iter().map(shell_word), " ");
        match (&self.python, self.needs_uv) {
            (Some(python), true) => {
                format!("uv pip {verb} --python {} {words}", shell_word(python))
            }
            (Some(python), false) => format!("{} -m pip {verb} {words}", shell_word(python)),
            (None, _) => format!("pip {verb} {words}"),
        }
    }

    pub fn install(&self, requirements: impl IntoIterator<Item = String>) -> String {
        self.command("install", requirements)
    }

    /// Writes the files of these wheels again, and changes no version.
    pub fn restore(&self, packages: &[Package]) -> String {
        let pins = packages
            .iter()
            .map(|package| format!("{}=={}", package.name, package.version));
        // A version such as 2.5.1+cu121 is only on PyTorch's own index.
        let build = packages
            .iter()
            .find_map(|package| package.version.split_once("+cu"));
        let index = build.map(|(_, cuda)| {
            format!("--extra-index-url=https://download.pytorch.org/whl/cu{cuda}")
        });
        self.command("install --force-reinstall --no-deps", pins.chain(index))
    }

    pub fn uninstall(&self, names: impl IntoIterator<Item = String>) -> String {
        self.command(
            if self.needs_uv {
                "uninstall"
            } else {
                "uninstall -y"
            },
            names,
        )
    }
}
