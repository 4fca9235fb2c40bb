//! Where installs are looked for.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::glob::Glob;

#[derive(Deserialize)]
pub struct SearchTable {
    pub variables: Variables,
    pub places: Places,
    pub records: Vec<RecordFiles>,
}

#[derive(Deserialize)]
pub struct Variables {
    pub toolkit: Vec<String>,
    pub compiler: Vec<String>,
    pub environment: Vec<String>,
    pub list: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Places {
    pub system: Vec<String>,
    pub user: Vec<String>,
    pub addon: Vec<String>,
    pub workspace: Vec<String>,
    pub compiler: Vec<String>,
    pub driver: Vec<String>,
    pub nvidia_smi: Vec<String>,
}

#[derive(Deserialize)]
pub struct RecordFiles {
    pub source: String,
    pub files: Vec<String>,
    #[serde(default)]
    pub only: Vec<Glob>,
}

pub static SEARCH: LazyLock<SearchTable> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/search.toml")));
