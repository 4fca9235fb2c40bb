//! What belongs to a CUDA toolkit.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use crate::base::Version;

#[derive(Deserialize)]
pub struct Contents {
    pub headers: Vec<String>,
    pub cccl: Vec<String>,
    pub libraries: Vec<String>,
    pub tools: Vec<String>,
    pub stamps: Vec<Stamp>,
    pub components: BTreeMap<String, Component>,
}

/// Where a library's header gives its version.
#[derive(Deserialize)]
pub struct Stamp {
    pub library: String,
    pub header: String,
    pub macros: Vec<String>,
}

#[derive(Deserialize)]
pub struct Component {
    #[serde(default)]
    since: Vec<Version>,
}

impl Component {
    /// The CUDA major version that this version of the component is part of.
    pub fn cuda_major(&self, version: &Version) -> u32 {
        if self.since.is_empty() {
            return version.major();
        }
        10 + self.since.iter().filter(|first| *first <= version).count() as u32
    }
}

pub static CONTENTS: LazyLock<Contents> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/contents.toml")));
