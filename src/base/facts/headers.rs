//! The labels that stand for a part's headers.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Deserialize)]
struct Table {
    sets: Vec<HeaderSet>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct HeaderSet {
    pub label: String,
    pub title: String,
    pub proof: Option<String>,
    pub part: String,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| super::table(include_str!("../../../assets/facts/headers.toml")));

pub fn sets() -> &'static [HeaderSet] {
    &TABLE.sets
}
