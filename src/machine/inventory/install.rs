//! Toolkits and add-ons. Each part has its own path, because some layouts have no common root.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use super::{
    contents::{Files, HeaderDir},
    health::Health,
    search::Provenance,
    system::System,
};
use crate::base::facts::nvcc;
use crate::base::{
    Component, DownloadFolder, Installer, Library, Platform, Sm, TargetSupply, Version,
    zero_if_unknown,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Toolkit {
    /// nvcc's version, such as 12.8.93. Without nvcc, the version of the headers or of the runtime.
    #[serde(with = "zero_if_unknown")]
    pub version: Option<Version>,
    /// The folder that is shown to users. Passing it to `--cuda` finds the install again.
    pub root: PathBuf,
    /// The real program, never a symlink or a wrapper script.
    pub nvcc: Option<PathBuf>,
    #[serde(flatten)]
    pub health: Health,
    #[serde(flatten)]
    pub provenance: Provenance,
    /// The other programs, by name: `cicc`, `cudafe++`, `ptxas`, `fatbinary`, `nvlink`, `bin2c`,
    /// `nvprune`, `cuobjdump`, `nvdisasm`.
    pub tools: BTreeMap<String, PathBuf>,
    /// `libdevice.10.bc`.
    pub libdevice: Option<PathBuf>,
    /// `crt/link.stub`, which registers device-linked code.
    pub link_stub: Option<PathBuf>,
    #[serde(flatten)]
    pub files: Files,
    /// Link-time stubs of the driver's libraries, by name: `cuda`, `nvidia-ml`.
    pub stubs: BTreeMap<String, PathBuf>,
    /// What nvcc compiles for, suffixed targets included, sorted.
    pub architectures: Vec<Sm>,
    /// The newest major versions that `crt/host_config.h` accepts. None if it has no check.
    pub max_gcc: Option<u32>,
    pub max_clang: Option<u32>,
    /// Whether `fatbinary` still takes `--image`, which clang before 22 passes.
    pub fatbinary_takes_image: bool,
    /// The options in this nvcc's help that `nvcc.toml` lacks.
    #[serde(skip_serializing_if = "nvcc::Options::is_empty")]
    pub new_nvcc_options: nvcc::Options,
    /// In a cross build, where `files` and `stubs` are from.
    #[serde(skip)]
    pub target: Option<TargetParts>,
}

/// The headers and libraries of a toolkit for another CPU.
#[derive(Debug, Clone, PartialEq)]
pub struct TargetParts {
    pub root: PathBuf,
    pub origin: TargetOrigin,
    pub platform: Platform,
    /// Whether they are known to be for only Jetson boards, or for only Arm servers.
    pub is_for_one_platform: bool,
    pub download: Option<DownloadFolder>,
}

/// Why they go with the toolkit's programs, starting with the strongest reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum TargetOrigin {
    #[strum(to_string = "--target-cuda names them")]
    Named,
    #[strum(to_string = "the sysroot has them")]
    Sysroot,
    #[strum(to_string = "they came with the toolkit")]
    SameInstall,
    #[strum(to_string = "they are of the toolkit's release")]
    SameRelease,
}

/// An install of an add-on, such as cuDNN: a library that is installed apart from the toolkit and built for one CUDA major.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AddonInstall {
    #[serde(with = "zero_if_unknown")]
    pub version: Option<Version>,
    /// `cudnn.h` or `nccl.h`.
    pub header: Option<PathBuf>,
    /// The shared library under its soname, or else the static library. Passing it to `--cudnn` or
    /// `--nccl-path` finds the install again.
    pub library: Option<PathBuf>,
    pub cuda_major: Option<u32>,
    #[serde(flatten)]
    pub health: Health,
    #[serde(flatten)]
    pub provenance: Provenance,
    #[serde(flatten)]
    pub files: Files,
}

impl Toolkit {
    /// Every path that the user may have named this toolkit by.
    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.provenance
            .named_by
            .iter()
            .chain([&self.root])
            .chain(&self.nvcc)
    }

    /// Whether code can be built with `component`, be it a library, a tool or a stub.
    pub fn has(&self, component: Component) -> bool {
        let has_labelled = |name: &String| self.files.libraries.contains_key(name);
        match &component.stub {
            _ if component.is_core() || component.header.is_some() => self.files.has(component),
            Some(stub) => self.stubs.contains_key(&stub.library),
            _ if !component.shared_labels.is_empty() => {
                component.shared_labels.iter().any(has_labelled)
            }
            _ => {
                component
                    .tools
                    .iter()
                    .all(|tool| self.tools.contains_key(tool))
                    && component
                        .static_labels
                        .values()
                        .all(|name| self.files.archives.contains_key(name))
            }
        }
    }

    /// The libraries of its release that it has, and those that it lacks.
    pub fn present_and_missing_libraries(&self) -> (Vec<Library>, Vec<Library>) {
        let expected = self.version.iter().flat_map(Library::in_release);
        expected.partition(|library| self.files.has(library.component()))
    }

    /// The libraries that it can link statically.
    pub fn static_libraries(&self) -> Vec<Library> {
        let Some(version) = &self.version else {
            return Vec::new();
        };
        Library::in_release(version)
            .filter(|library| {
                self.files
                    .static_link(*library, &self.files, version)
                    .is_ok()
            })
            .collect()
    }

    /// How to add components to this toolkit.
    pub fn installer(&self, system: &System) -> Installer {
        let installer = system.installer(&self.provenance, &self.root, self.version.as_ref());
        let Some(parts) = &self.target else {
            return installer;
        };
        let supply = match parts.origin {
            TargetOrigin::Named | TargetOrigin::Sysroot if parts.download.is_none() => {
                TargetSupply::Folder(parts.platform.cpu(), parts.root.clone())
            }
            _ => TargetSupply::Download(parts.platform),
        };
        Installer {
            target: Some(supply),
            download: parts.download.clone().or(installer.download),
            ..installer
        }
    }

    /// The headers of `libraries`, with this toolkit's own for the compiler and for whatever `libraries` lacks.
    pub fn headers_for(&self, libraries: &Files) -> Vec<HeaderDir> {
        let goes_with_compiler = |name: &str| {
            [Some(Component::NVCC), Some(Component::CCCL)].contains(&Component::with_header(name))
        };
        let only = |folders: &[HeaderDir], is_kept: &dyn Fn(&str) -> bool| -> Vec<HeaderDir> {
            let mut folders = folders.to_vec();
            folders
                .iter_mut()
                .for_each(|folder| folder.entries.retain(|name| is_kept(name)));
            folders.retain(|folder| !folder.entries.is_empty());
            folders
        };
        [
            only(&libraries.headers, &|name| !goes_with_compiler(name)),
            only(&self.files.headers, &|name| {
                goes_with_compiler(name) || libraries.header(name).is_none()
            }),
        ]
        .concat()
    }
}

impl AddonInstall {
    /// Every path that the user may have named this install by.
    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.provenance
            .named_by
            .iter()
            .chain(&self.library)
            .chain(&self.header)
    }

    /// The path that is shown to users.
    pub fn path(&self) -> Option<&Path> {
        self.library.as_deref().or(self.header.as_deref())
    }
}
