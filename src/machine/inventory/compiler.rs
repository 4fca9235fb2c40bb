use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::{Deserialize, Serialize};

use super::{Health, Provenance};
use crate::base::{Sm, Version};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CompilerKind {
    #[default]
    Gcc,
    Clang,
}

impl fmt::Display for CompilerKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Gcc => "gcc",
            Self::Clang => "clang",
        })
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Compiler {
    pub kind: CompilerKind,
    pub version: Version,
    /// The C driver (`gcc`, never `g++`), by a path that works with no `PATH` and with
    /// `-no-canonical-prefixes`: not ccache, nor a link from another folder.
    pub path: PathBuf,
    #[serde(flatten)]
    pub health: Health,
    /// `environment_rank` is set for `CUDAHOSTCXX`, `NVCC_CCBIN`, `CC` and the first `gcc` on `PATH`.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// Where it finds its own and the system's headers, for C and C++, in every spelling that a
    /// dependency file may use.
    pub include_dirs: Vec<PathBuf>,
    /// `ar`, `as`, `ld`, `nm`, `objcopy`, `objdump`, `strip`, and `gcov` and `dwp` where they exist.
    pub binutils: BTreeMap<String, PathBuf>,
    /// The files besides `path` that do the compiling: `cc1` and `cc1plus`, or clang's libraries.
    pub backends: Vec<PathBuf>,
    /// The newest symbol version of each family (`GLIBCXX`, `CXXABI`) in the libstdc++ that it links.
    pub libstdcxx_versions: BTreeMap<String, Version>,
    /// That libstdc++, where it is newer than the system's, so that programs must be led to it.
    pub own_libstdcxx: Option<PathBuf>,
    /// The glibc whose headers it uses, which in a sysroot is not the system's.
    pub glibc: Option<Version>,
    /// For clang: the targets that it can compile device code for, sorted.
    pub architectures: Vec<Sm>,
    /// Flags without which it does not work here, such as clang's `--gcc-install-dir`.
    pub flags: Vec<String>,
}

impl Compiler {
    /// Whether this stands for the clang that the checkout downloads.
    pub fn is_download(&self) -> bool {
        self.path.as_os_str().is_empty()
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_download() {
            return f.pad("the checkout's clang");
        }
        f.pad(&format!("{} {}", self.kind, self.version.release()))
    }
}
