//! A toolkit, add-on or compiler that the plan uses, whether it is installed or downloaded.

use std::{fmt, path::Path};

use crate::{
    base::{
        CompilerKind, Component, Installer, Origin, Sm, Version, facts::releases,
        setting::InstallWish,
    },
    choices::Recorded,
    machine::inventory::{AddonInstall, Compiler, Inventory, System, Toolkit},
};

#[derive(Debug, Clone, PartialEq)]
pub struct Selected<T> {
    pub version: Version,
    pub supply: Supply<T>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Supply<T> {
    Installed(T),
    /// The checkout's own rules download it during the build, so its files are not known.
    Downloaded,
}

impl<T: Clone> Selected<T> {
    pub fn downloaded(version: Version) -> Self {
        Self {
            version,
            supply: Supply::Downloaded,
        }
    }

    /// Returns None if the version is unknown, which happens only for a broken install.
    fn new(version: Option<&Version>, install: &T) -> Option<Self> {
        Some(Self {
            version: version?.clone(),
            supply: Supply::Installed(install.clone()),
        })
    }

    pub fn installed(&self) -> Option<&T> {
        match &self.supply {
            Supply::Installed(install) => Some(install),
            Supply::Downloaded => None,
        }
    }

    pub fn is_downloaded(&self) -> bool {
        self.installed().is_none()
    }

    fn recorded_at(&self, path: Option<&Path>) -> Recorded {
        match path {
            Some(path) => Recorded::Installed {
                path: path.into(),
                version: self.version.clone(),
            },
            None => Recorded::Downloaded(self.version.clone()),
        }
    }
}

impl Selected<Toolkit> {
    pub fn toolkit(toolkit: &Toolkit) -> Option<Self> {
        Self::new(toolkit.version.as_ref(), toolkit)
    }

    pub fn root(&self) -> Option<&Path> {
        Some(&self.installed()?.root)
    }

    pub fn nvcc(&self) -> Option<&Path> {
        self.installed()?.nvcc.as_deref()
    }

    /// The targets that its nvcc compiles for, sorted.
    pub fn architectures(&self) -> Vec<Sm> {
        match &self.supply {
            Supply::Installed(toolkit) => toolkit.architectures.clone(),
            Supply::Downloaded => releases::at_or_before(&self.version)
                .map(|row| row.architectures())
                .unwrap_or_default(),
        }
    }

    /// The newest major version of this kind of compiler that nvcc's headers accept. None if they do not check.
    pub fn enforced_limit(&self, kind: CompilerKind) -> Option<u32> {
        match (&self.supply, kind) {
            (Supply::Installed(toolkit), CompilerKind::Gcc) => toolkit.max_gcc,
            (Supply::Installed(toolkit), CompilerKind::Clang) => toolkit.max_clang,
            (Supply::Downloaded, CompilerKind::Gcc) => {
                releases::exact(&self.version).map(|row| row.gcc)
            }
            // Hermetic rules tell nvcc to accept any clang.
            (Supply::Downloaded, CompilerKind::Clang) => None,
        }
    }

    pub fn fatbinary_takes_image(&self) -> bool {
        self.installed()
            .map_or(releases::fatbinary_takes_image(&self.version), |toolkit| {
                toolkit.fatbinary_takes_image
            })
    }

    /// Whether code can be built against `component`. A download has every component.
    pub fn has(&self, component: Component) -> bool {
        self.installed()
            .is_none_or(|toolkit| toolkit.has(component))
    }

    /// How to install a component that goes with this toolkit.
    pub fn installer(&self, system: &System) -> Installer {
        match &self.supply {
            Supply::Installed(toolkit) => toolkit.installer(system),
            Supply::Downloaded => Installer {
                cuda: self.version.release(),
                origin: Origin::Nvidia,
                ..system.fresh_installer()
            },
        }
    }

    pub(super) fn recorded(&self) -> Recorded {
        self.recorded_at(self.root())
    }
}

impl Selected<AddonInstall> {
    pub fn addon(install: &AddonInstall) -> Option<Self> {
        Self::new(install.version.as_ref(), install)
    }

    pub fn path(&self) -> Option<&Path> {
        self.installed()?.path()
    }

    pub(super) fn recorded(&self) -> Recorded {
        self.recorded_at(self.path())
    }
}

impl Selected<Compiler> {
    pub fn compiler(compiler: &Compiler) -> Option<Self> {
        Self::new(compiler.version.as_ref(), compiler)
    }

    /// The only compiler that a checkout downloads is clang.
    pub fn kind(&self) -> CompilerKind {
        self.installed()
            .map_or(CompilerKind::Clang, |compiler| compiler.kind)
    }

    pub fn path(&self) -> Option<&Path> {
        Some(&self.installed()?.path)
    }

    pub(super) fn recorded(&self) -> Recorded {
        self.recorded_at(self.path())
    }
}

impl fmt::Display for Selected<AddonInstall> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&match self.installed() {
            Some(install) => format!("{} ({})", self.version, install.provenance.origin),
            None => format!("{} (download)", self.version),
        })
    }
}

impl fmt::Display for Selected<Compiler> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.supply {
            Supply::Installed(compiler) => compiler.fmt(f),
            Supply::Downloaded => f.pad("the project's clang"),
        }
    }
}

/// The shortest value of `--cuda` that names `toolkit` and no other.
pub fn toolkit_selector(inventory: &Inventory, toolkit: &Toolkit) -> InstallWish {
    let others = || {
        inventory
            .toolkits
            .iter()
            .filter(|other| (&other.root, &other.nvcc) != (&toolkit.root, &toolkit.nvcc))
    };
    if let Some(release) = toolkit.version.as_ref().map(Version::release)
        && toolkit.health.usable()
        && !others().any(|other| {
            other
                .version
                .as_ref()
                .is_some_and(|version| version.starts_with(&release))
        })
    {
        return InstallWish::version(release);
    }
    // Toolkits that share a root can be told apart only by their nvcc.
    match &toolkit.nvcc {
        Some(nvcc) if others().any(|other| other.root == toolkit.root) => InstallWish::path(nvcc),
        _ => InstallWish::path(&toolkit.root),
    }
}
