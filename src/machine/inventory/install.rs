//! Installs as sets of located parts: no fixed subfolders, since some layouts have no root.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};

use crate::base::{Finding, Sm, Version};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Toolkit {
    /// nvcc's version, 12.8.93; the headers' or the runtime's where there is no nvcc.
    pub version: Version,
    /// The folder that people know the install by. Naming it with `--cuda` finds the install again.
    pub root: PathBuf,
    /// The real program: not a link, nor a script in front of it.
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
    /// Link-time stand-ins for the driver's libraries, by name: `cuda`, `nvidia-ml`.
    pub stubs: BTreeMap<String, PathBuf>,
    /// What nvcc compiles for, suffixed targets included, sorted.
    pub architectures: Vec<Sm>,
    /// The newest major versions that `crt/host_config.h` lets through; none where it has no check.
    pub max_gcc: Option<u32>,
    pub max_clang: Option<u32>,
    /// Whether `fatbinary` still takes `--image`, which clang before 22 passes.
    pub fatbinary_takes_image: bool,
}

/// cuDNN or NCCL: a library that is installed apart from the toolkit and built for one CUDA major.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Addon {
    pub version: Version,
    /// `cudnn.h` or `nccl.h`.
    pub header: Option<PathBuf>,
    /// The shared library under its soname, or the archive where there is none. Naming it with
    /// `--cudnn` or `--nccl-path` finds the install again.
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
    /// Whether this stands for one that the checkout downloads. Such a one has a version, and no files.
    pub fn is_download(&self) -> bool {
        self.root.as_os_str().is_empty() && self.nvcc.is_none()
    }
}

impl Addon {
    pub fn is_download(&self) -> bool {
        self.header.is_none() && self.library.is_none()
    }
}

/// An install's own headers and libraries, and nothing that merely shares their folders.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Files {
    /// No name occurs twice. CUDA 13's `cccl` is an entry like any other.
    pub headers: Vec<HeaderDir>,
    /// By the name between `lib` and `.so`: `cudart`, `cublasLt`, `nvrtc-builtins`, `cudnn_ops`.
    pub libraries: BTreeMap<String, SharedLibrary>,
    /// By the name between `lib` and `.a`: `cudart_static`, `culibos`, `cudnn_ops_static_v9`.
    pub archives: BTreeMap<String, Archive>,
    /// Other libraries that these need and that the install brings itself, such as a conda
    /// prefix's `libstdc++.so.6`, by soname.
    pub companions: BTreeMap<String, SharedLibrary>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct HeaderDir {
    /// The real path.
    pub path: PathBuf,
    /// The files and folders directly in it that belong to the install. A versioned name
    /// (`cudnn_v9.h`) is listed as it is on disk, where no plain name stands beside it.
    pub entries: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SharedLibrary {
    pub path: PathBuf,
    /// `DT_SONAME`, read from the file.
    pub soname: String,
    /// The library's own full version, where its real file name gives one.
    pub version: Option<Version>,
    /// `DT_NEEDED`.
    pub needed: Vec<String>,
    /// The newest symbol version of each family that it needs: `GLIBCXX` to 3.4.32, `GLIBC` to 2.28.
    pub needs_versions: BTreeMap<String, Version>,
    /// For a companion: the newest symbol version of each family that it defines.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub defines_versions: BTreeMap<String, Version>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Archive {
    pub path: PathBuf,
    pub bytes: u64,
}

impl Files {
    /// Where the header, or folder of headers, called `name` is.
    pub fn header(&self, name: &str) -> Option<PathBuf> {
        let holds = |dir: &&HeaderDir| dir.entries.iter().any(|entry| entry == name);
        self.headers.iter().find(holds).map(|dir| dir.path.join(name))
    }
}

/// How something was found.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Provenance {
    pub found_by: Vec<String>,
    pub origin: Origin,
    /// Set when the environment points here; 0 is the strongest sign (`CUDA_HOME` before `PATH`).
    pub environment_rank: Option<u32>,
    /// Each hint's path that led here, and other spellings of this place met on the way.
    pub named_by: BTreeSet<PathBuf>,
}

impl Provenance {
    pub fn is_named_by(&self, path: &Path) -> bool {
        self.named_by.contains(path)
    }
}

/// How something was installed, which decides how to mend it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// NVIDIA's runfile, deb or rpm.
    Nvidia,
    /// The distribution's own packages.
    Distribution,
    Conda,
    Pip,
    /// NVIDIA's redistributable archives.
    Archives,
    HpcSdk,
    Nix,
    /// Spack, EasyBuild or environment modules.
    Module,
    Jetson,
    #[default]
    #[serde(other)]
    Other,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nvidia => "NVIDIA",
            Self::Distribution => "distribution",
            Self::Conda => "conda",
            Self::Pip => "pip",
            Self::Archives => "archives",
            Self::HpcSdk => "HPC SDK",
            Self::Nix => "Nix",
            Self::Module => "module",
            Self::Jetson => "Jetson",
            Self::Other => "local",
        })
    }
}

/// What is wrong with an install whatever it is combined with. An error makes it unusable.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "HealthFields", into = "HealthFields")]
pub struct Health {
    pub findings: Vec<Finding>,
}

impl Health {
    pub fn usable(&self) -> bool {
        self.first_error().is_none()
    }

    pub fn first_error(&self) -> Option<&Finding> {
        self.findings.iter().find(|finding| finding.is_error())
    }
}

/// Scripts read `usable` and `problems`; `findings` says the same in full.
#[derive(Serialize, Deserialize)]
struct HealthFields {
    usable: Option<bool>,
    #[serde(default)]
    problems: Vec<String>,
    #[serde(default)]
    findings: Vec<Finding>,
}

impl From<Health> for HealthFields {
    fn from(health: Health) -> Self {
        Self {
            usable: Some(health.usable()),
            problems: health.findings.iter().map(|finding| finding.summary.clone()).collect(),
            findings: health.findings,
        }
    }
}

impl From<HealthFields> for Health {
    fn from(fields: HealthFields) -> Self {
        let mut health = Self { findings: fields.findings };
        if fields.usable == Some(false) && health.usable() {
            let summary = format!("the machine file marks this install unusable. {}", fields.problems.join("; "));
            health.findings.push(
                Finding::error("install-unusable", summary.trim_end())
                    .fix("mend it on that machine, and record the file again with `cudaconf detect --json`"),
            );
        }
        health
    }
}
