//! Combinations that pass nvcc's version check and then fail in a system header.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::version::Version;

#[derive(Deserialize)]
struct Table {
    breakages: Vec<Breakage>,
}

#[derive(Deserialize)]
pub struct Breakage {
    #[serde(flatten)]
    pub culprit: Culprit,
    /// The only CPU type that it happens on, if there is one.
    pub cpu: Option<String>,
    /// The first CUDA release that works.
    pub fixed: Version,
    pub symptom: String,
    /// A word in the compiler's error that distinguishes this breakage from others with the same culprit.
    pub word_in_error: Option<String>,
}

/// What is too new for the toolkit, with its first affected version.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Culprit {
    Glibc(Version),
    Gcc(Version),
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/breakages.toml")));

pub fn all() -> &'static [Breakage] {
    &TABLE.breakages
}
