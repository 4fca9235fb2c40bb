//! The local inputs for building NCCL from source. They are not saved in machine files.

use std::{collections::BTreeMap, path::PathBuf};

use crate::base::{Finding, Version};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct NcclSources {
    /// The folder in which sources are prepared. None if the user has no home folder.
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
