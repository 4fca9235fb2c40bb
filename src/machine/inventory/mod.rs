//! What a machine has, as plain data. `detect --json` prints it and `--machine` reads it back, so it
//! holds everything that planning and rendering need. Broken installs stay in it, with the reason.

mod compiler;
mod install;
mod sources;
mod system;

pub use compiler::{Compiler, CompilerKind};
pub use install::{Addon, Archive, Files, HeaderDir, Health, Origin, Provenance, SharedLibrary, Toolkit};
pub use sources::{LocalSource, Sources};
pub use system::{Driver, Gpu, PackageManager, System};

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::base::Finding;

/// The version of every JSON and TOML format that cudaconf writes.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Inventory {
    pub format: u32,
    #[serde(default)]
    pub system: System,
    /// Each list of installs is sorted by version, newest first, then by path.
    pub toolkits: Vec<Toolkit>,
    #[serde(default)]
    pub cudnn: Vec<Addon>,
    #[serde(default)]
    pub nccl: Vec<Addon>,
    pub compilers: Vec<Compiler>,
    #[serde(default)]
    pub gpus: Vec<Gpu>,
    #[serde(default)]
    pub driver: Option<Driver>,
    /// What went wrong that belongs to no install, such as a hung `nvidia-smi`.
    #[serde(default)]
    pub findings: Vec<Finding>,
    #[serde(default)]
    pub searched: Vec<Attempt>,
    #[serde(skip)]
    pub sources: Sources,
}

/// One place that the search tried.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub path: PathBuf,
    /// What suggested it: `PATH`, `CUDA_HOME`, "loader cache".
    pub source: String,
    /// What was there: "CUDA 12.8.93", "no such folder".
    pub outcome: String,
}

/// Places to search besides the usual ones.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hints {
    pub cuda: Vec<Hint>,
    pub cudnn: Vec<Hint>,
    pub nccl: Vec<Hint>,
    pub nccl_source: Vec<Hint>,
    pub compilers: Vec<Hint>,
    /// Programs under this folder are run only when a hint names them.
    pub workspace: Option<PathBuf>,
}

/// A path that the user named, or that the last run resolved. Whatever it leads to lists it,
/// exactly as given here, in [`Provenance::named_by`].
#[derive(Debug, Clone, PartialEq)]
pub struct Hint {
    /// Absolute, or a compiler's bare name, which is looked up on `PATH`.
    pub path: PathBuf,
    /// For `found_by`: "--cuda", "saved choices".
    pub source: String,
}
