//! Small enumerations that several folders share.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantNames};

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum CompilerKind {
    #[default]
    Gcc,
    Clang,
}

/// The compiler for code that runs on the GPU.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum DeviceCompiler {
    #[default]
    Nvcc,
    Clang,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Linkage {
    #[default]
    Shared,
    Static,
}

/// Where NCCL comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum NcclMode {
    System,
    Source,
    Disabled,
    Download,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PackageManager {
    Apt,
    Dnf,
    Pacman,
}

/// How something was installed, which decides the command that adds to it or repairs it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "lowercase")]
pub enum Origin {
    /// NVIDIA's runfile, deb or rpm.
    #[strum(to_string = "NVIDIA")]
    Nvidia,
    /// The distribution's own packages.
    Distribution,
    Conda,
    Pip,
    /// cudaconf's own cache.
    Download,
    /// NVIDIA's redistributable archives.
    #[strum(to_string = "tarball")]
    Archives,
    #[strum(to_string = "HPC SDK")]
    HpcSdk,
    #[strum(to_string = "Nix")]
    Nix,
    /// Spack, EasyBuild or environment modules.
    Module,
    #[strum(to_string = "Jetson")]
    Jetson,
    #[default]
    #[serde(other)]
    #[strum(to_string = "local")]
    Other,
}

/// Whose C++ toolchain compiles and links the project.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum CcToolchain {
    Generated,
    /// The one that the project registers, or else the one that Bazel detects.
    Project,
}

/// The linkers that Bazel prefers to the compiler's default one, the best first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, Display, strum::EnumIter)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Linker {
    Lld,
    Gold,
}

/// The CPUs that `--target` can name.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Display, EnumString, VariantNames)]
pub enum Cpu {
    #[strum(to_string = "x86_64", serialize = "amd64", serialize = "x86-64")]
    X86_64,
    #[strum(to_string = "aarch64", serialize = "arm64")]
    Aarch64,
}

impl Cpu {
    /// Whether `name`, as `uname -m` prints it, is this CPU.
    pub fn is_called(self, name: &str) -> bool {
        name.parse() == Ok(self)
    }

    /// Debian's name for its folders and its cross compiler.
    pub fn triple(self) -> String {
        format!("{self}-linux-gnu")
    }
}
