//! The rc options by which projects configure CUDA. `assets/facts/project_settings.toml` explains them.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::glob::Glob;

#[derive(Deserialize)]
pub struct Table {
    pub toolkit_variables: Vec<Glob>,
    pub clang_only_flags: Vec<Glob>,
    pub separate_headers: Vec<Glob>,
    pub settings: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub flag: Option<Glob>,
    pub variable: Option<Glob>,
    pub means: Meaning,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    Compiler,
    UsesClang,
    Clang,
    HostCompiler,
    ArchSpecs,
    Targets,
    Capabilities,
    ClangArchFlag,
    Runtime,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/project_settings.toml")));

pub fn table() -> &'static Table {
    &TABLE
}
