//! What building NCCL starts from on the machine that cudaconf runs on. No machine file holds it.

use std::{collections::BTreeMap, path::PathBuf};

use crate::base::{Finding, Version};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NcclSources {
    /// Where sources are prepared. None where the user has no home.
    pub cache: Option<PathBuf>,
    /// What is at each path that `--nccl-source` names.
    pub local: BTreeMap<PathBuf, Result<LocalSource, Finding>>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum LocalSource {
    /// `digest` covers every file that a build reads.
    Folder {
        digest: String,
        version: Version,
    },
    Archive {
        sha256: String,
    },
}
