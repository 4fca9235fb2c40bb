//! A gcc or clang, and what Bazel needs to know about it.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{health::Health, search::Provenance};
use crate::base::{CompilerKind, Linker, Sm, Version, zero_if_unknown};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compiler {
    pub kind: CompilerKind,
    #[serde(with = "zero_if_unknown")]
    pub version: Option<Version>,
    /// The C driver (`gcc`, never `g++`). The path works without `PATH` and with
    /// `-no-canonical-prefixes`, so it is never ccache or a symlink from another folder.
    pub path: PathBuf,
    #[serde(flatten)]
    pub health: Health,
    /// `environment_rank` is set for `CUDAHOSTCXX`, `NVCC_CCBIN`, `CC` and the first `gcc` on `PATH`.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// Where it finds its own and the system's headers, for C and C++, in every spelling that a
    /// dependency file may use.
    pub include_dirs: Vec<PathBuf>,
    /// The programs that go with it, where they exist: binutils, other linkers as `ld.NAME`, and its
    /// own coverage tools.
    pub binutils: BTreeMap<String, PathBuf>,
    /// The linker that Bazel would prefer to this compiler's default one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub linker: Option<Linker>,
    /// The folders outside the standard ones where builds must look for linkers and utilities.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub more_path: Vec<PathBuf>,
    /// For clang: the real folders of `include_dirs`. A module map must not name a folder twice.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub real_include_dirs: Vec<PathBuf>,
    /// The files besides `path` that do the compiling: `cc1` and `cc1plus`, or clang's libraries.
    pub backends: Vec<PathBuf>,
    /// The newest symbol version of each family (`GLIBCXX`, `CXXABI`) in the libstdc++ that it links.
    pub libstdcxx_versions: BTreeMap<String, Version>,
    /// That libstdc++, if it is newer than the system's. Programs must then load it instead.
    pub own_libstdcxx: Option<PathBuf>,
    /// The version of the glibc headers that it uses. With a sysroot, this differs from the
    /// system's.
    pub glibc: Option<Version>,
    /// For clang: the targets that it can compile device code for, sorted.
    pub architectures: Vec<Sm>,
    /// Flags that it needs on this machine, such as clang's `--gcc-install-dir`.
    pub flags: Vec<String>,
    /// Those that only a link needs.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub link_flags: Vec<String>,
    /// The kind of machine that it compiles for, such as `aarch64-linux-gnu`.
    #[serde(skip)]
    pub triple: String,
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.version {
            Some(version) => f.pad(&format!("{} {}", self.kind, version.release())),
            None => self.kind.fmt(f),
        }
    }
}
