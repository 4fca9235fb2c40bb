//! The CUDA part of a configuration.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

use super::{arch_table::ArchTable, selected::Selected, toolchain::Toolchain};
use crate::{
    base::{
        Addon, Arch, CompilerKind, DeviceCompiler, Library, Linkage, NcclMode, Version,
        setting::Chosen, text::listed,
    },
    machine::inventory::{AddonInstall, Archive, Compiler, Files, Missing, Toolkit},
    workspace::declared::DeclaredRepository,
};

#[derive(Debug, Clone, PartialEq)]
pub struct Cuda<C = Compilers> {
    pub toolkit: Selected<Toolkit>,
    /// The add-ons in use, except NCCL. [`Cuda::addon`] covers both.
    pub(super) other_addons: BTreeMap<Addon, Selected<AddonInstall>>,
    /// Those that only get their labels, because nothing says that the project needs them.
    pub unasked_addons: BTreeSet<Addon>,
    pub nccl: Nccl,
    pub compilers: C,
    /// Sorted and merged.
    pub archs: Vec<Arch>,
    /// What a target or one build may choose instead.
    pub arch_table: ArchTable,
    /// How each library is linked. A missing library has no entry.
    pub linkage: BTreeMap<Library, Linkage>,
    /// The flags that the project gives every CUDA compile.
    pub kernel_flags: Vec<Chosen<String>>,
    /// The project's own repositories that these installs stand in for.
    pub served: Vec<DeclaredRepository>,
}

/// A [`Cuda`] in which any step after the toolkit's may have failed.
pub type Draft = Cuda<Option<Compilers>>;

#[derive(Debug, Clone, PartialEq)]
pub struct Compilers {
    pub device: DeviceCompiler,
    /// The compiler that compiles and links host code. If the device compiler is clang, this is the same clang.
    /// For a toolchain that the project registers, it only stands in during the trial, and may be None.
    pub host: Option<Selected<Compiler>>,
    pub toolchain: Toolchain,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Nccl {
    Disabled,
    System(Box<Selected<AddonInstall>>),
    Source(Box<NcclSource>),
    /// Built from a classic checkout's own `@nccl_archive`.
    Archive,
    /// Downloaded by a checkout's hermetic rules, at a version of their choosing.
    Download,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NcclSource {
    pub origin: SourceOrigin,
    /// NCCL's `ONLY_FUNCS`.
    pub funcs: Option<String>,
    pub tools: SourceTools,
    /// The folder in the cache that Bazel reads it from. Its name depends on the source and on `funcs`.
    pub prepared: PathBuf,
}

/// The facts about the tools that decide whether an NCCL release can be built.
#[derive(Debug, Clone, PartialEq)]
pub struct SourceTools {
    /// The toolkit's major and minor version.
    pub cuda: Version,
    pub device: DeviceCompiler,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SourceOrigin {
    Folder {
        path: PathBuf,
        digest: String,
        version: Version,
    },
    Archive {
        path: PathBuf,
        sha256: String,
    },
    Url {
        url: String,
        sha256: String,
    },
    Commit {
        repository: String,
        commit: String,
        version: Version,
    },
}

impl<C> Cuda<C> {
    /// Returns None if the add-on is not used, or if it is an NCCL that the build compiles or downloads.
    pub fn addon(&self, addon: Addon) -> Option<&Selected<AddonInstall>> {
        match &self.nccl {
            Nccl::System(nccl) if addon == Addon::NCCL => Some(nccl),
            _ => self.other_addons.get(&addon),
        }
    }

    pub fn addons(&self) -> impl Iterator<Item = (Addon, &Selected<AddonInstall>)> {
        Addon::all().filter_map(|addon| Some((addon, self.addon(addon)?)))
    }

    /// The files of the toolkit and of each add-on, leaving out downloads.
    pub fn installed_files(&self) -> impl Iterator<Item = &Files> {
        let addons = self
            .addons()
            .filter_map(|(_, addon)| Some(&addon.installed()?.files));
        self.toolkit
            .installed()
            .map(|toolkit| &toolkit.files)
            .into_iter()
            .chain(addons)
    }

    /// The files of the install that `library` would come from.
    pub fn files_of(&self, library: Library) -> Option<&Files> {
        match library.as_addon() {
            Some(addon) => Some(&self.addon(addon)?.installed()?.files),
            None => Some(&self.toolkit.installed()?.files),
        }
    }

    pub fn is_downloaded(&self, library: Library) -> bool {
        match library.as_addon() {
            Some(Addon::NCCL) => self.nccl == Nccl::Download,
            Some(addon) => self.addon(addon).is_some_and(Selected::is_downloaded),
            None => self.toolkit.is_downloaded(),
        }
    }

    /// Whether code can be built against `library` in this configuration.
    pub fn provides(&self, library: Library) -> bool {
        match library.as_addon() {
            Some(Addon::NCCL) => self.nccl != Nccl::Disabled,
            Some(addon) => self.addon(addon).is_some(),
            None => self.toolkit.has(library.component()),
        }
    }

    /// The installed static libraries of `library` with their names, or what a static link lacks.
    pub fn static_link(&self, library: Library) -> Result<Vec<(&str, &Archive)>, Missing> {
        let absent = || Missing {
            name: library.title().into(),
            component: library.component(),
        };
        let files = self.files_of(library).ok_or_else(absent)?;
        match self.toolkit.installed() {
            Some(toolkit) => files.static_link(library, &toolkit.files, &self.toolkit.version),
            None => files.own_archives(library),
        }
    }

    pub fn is_static(&self, library: Library) -> bool {
        self.linkage.get(&library) == Some(&Linkage::Static)
    }
}

impl Draft {
    /// Whether the two agree in everything that the trial depends on.
    pub fn has_same_trial_as(&self, other: &Self) -> bool {
        self.toolkit == other.toolkit
            && self.compilers == other.compilers
            && self.archs == other.archs
            && self.linkage == other.linkage
            && self.other_addons == other.other_addons
            && self.nccl == other.nccl
    }

    /// Returns None if the compiler step has failed.
    pub fn completed(&self) -> Option<Cuda> {
        let Self {
            toolkit,
            other_addons,
            unasked_addons,
            nccl,
            compilers,
            archs,
            arch_table,
            linkage,
            kernel_flags,
            served,
        } = self.clone();
        Some(Cuda {
            toolkit,
            other_addons,
            unasked_addons,
            nccl,
            compilers: compilers?,
            archs,
            arch_table,
            linkage,
            kernel_flags,
            served,
        })
    }
}

impl Nccl {
    pub fn mode(&self) -> NcclMode {
        match self {
            Self::Disabled => NcclMode::Disabled,
            Self::System(_) => NcclMode::System,
            Self::Source(_) | Self::Archive => NcclMode::Source,
            Self::Download => NcclMode::Download,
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

impl Compilers {
    pub fn installed_host(&self) -> Option<&Compiler> {
        self.host.as_ref()?.installed()
    }

    pub fn host_path(&self) -> Option<&Path> {
        self.host.as_ref()?.path()
    }

    pub fn host_is_downloaded(&self) -> bool {
        self.host.as_ref().is_some_and(Selected::is_downloaded)
    }

    pub fn host_is_clang(&self) -> bool {
        self.host
            .as_ref()
            .is_some_and(|host| host.kind() == CompilerKind::Clang)
    }

    /// The tools that the trial runs, as in "nvcc with gcc 12.2".
    pub fn tried(&self) -> String {
        let host = listed(&self.host);
        match self.device {
            DeviceCompiler::Nvcc => format!("nvcc with {host}"),
            DeviceCompiler::Clang => host,
        }
    }
}

impl fmt::Display for Compilers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.toolchain, self.device) {
            (Toolchain::Registered, DeviceCompiler::Nvcc) => {
                f.pad("nvcc with the project's toolchain")
            }
            (Toolchain::Registered, DeviceCompiler::Clang) => f.pad("the project's clang"),
            (Toolchain::Detected, _) => f.pad(&format!("{}, in Bazel's toolchain", self.tried())),
            (Toolchain::Generated(_) | Toolchain::Checkout, _) => f.pad(&self.tried()),
        }
    }
}

impl fmt::Display for Nccl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(nccl) => nccl.fmt(f),
            Self::Source(source) if let Some(version) = source.origin.version() => {
                f.pad(&format!("{version} (from source)"))
            }
            Self::Archive => f.pad("from source (@nccl_archive)"),
            _ => self.mode().fmt(f),
        }
    }
}

impl fmt::Display for SourceOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder { path, .. } | Self::Archive { path, .. } => path.display().fmt(f),
            Self::Url { url, .. } => f.pad(url),
            Self::Commit {
                repository, commit, ..
            } => write!(f, "{repository} at {commit:.12}"),
        }
    }
}
