//! Which flags of a compile action clangd gets.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::glob::Glob;

#[derive(Deserialize)]
pub struct Table {
    pub with_path: Vec<String>,
    pub with_value: Vec<String>,
    kept: Vec<Glob>,
    dropped: Vec<Glob>,
    pub for_all: Vec<String>,
    pub for_cuda: Vec<String>,
    pub placeholders: Vec<String>,
}

impl Table {
    pub fn keeps(&self, flag: &str) -> bool {
        let has = |globs: &[Glob]| globs.iter().any(|glob| glob.matches(flag));
        has(&self.kept) && !has(&self.dropped)
    }
}

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> =
        LazyLock::new(|| super::table(include_str!("../../../assets/facts/editor.toml")));
    &TABLE
}
