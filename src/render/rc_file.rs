//! The pieces that generated rc files are made of.

use std::path::Path;

use serde::Serialize;

use super::{quote, template::fill, tree::Entry};
use crate::workspace::{Workspace, layout::FOLDER};

/// The rc file that imports each profile's fragment.
pub const PROFILES_FILE: &str = "profiles.bazelrc";

/// Every package in an export's folder.
const PACKAGES: [&str; 5] = [
    "local_config_cuda",
    "local_config_cuda/crosstool",
    "local_config_cuda/cuda",
    "local_config_nccl",
    "local_config_tensorrt",
];

/// Lines under a comment. A section with no lines is left out.
#[derive(Serialize)]
pub struct Section {
    comment: &'static str,
    lines: Vec<String>,
}

impl Section {
    pub fn new(comment: &'static str, lines: Vec<String>) -> Self {
        Self { comment, lines }
    }
}

pub fn file(title: &str, sections: &[Section]) -> Entry {
    Entry::text(fill!("cuda.bazelrc.j2", { "title": title, "sections": sections }))
}

/// One line for each of `flags`.
pub fn lines(command: &str, config: Option<&str>, flags: &[String]) -> Vec<String> {
    let head = config.map_or(command.to_owned(), |name| format!("{command}:{name}"));
    flags
        .iter()
        .map(|flag| format!("{} {}", quote::rc(&head), quote::rc(flag)))
        .collect()
}

/// Bazel 6 rejects a flag under `common` if any command does not know it, so for Bazel 6 each command is listed.
pub fn for_every_command(
    workspace: &Workspace,
    config: Option<&str>,
    flags: &[String],
) -> Vec<String> {
    let commands = if *workspace.bazel.majors().start() < 7 {
        &["build", "fetch", "query"][..]
    } else {
        &["common"]
    };
    commands
        .iter()
        .flat_map(|command| lines(command, config, flags))
        .collect()
}

pub fn repo_env(variable: &str, value: impl std::fmt::Display) -> String {
    format!("--repo_env={variable}={value}")
}

pub fn config_flag(name: &str) -> String {
    format!("--config={name}")
}

pub fn try_import(path: &str) -> String {
    format!("try-import {}", quote::rc(&format!("%workspace%/{path}")))
}

pub fn import_of_profiles() -> Section {
    let import = try_import(&format!("{FOLDER}/{PROFILES_FILE}"));
    Section::new(
        "Further configurations, from `cudaconf generate --profile NAME`.",
        vec![import],
    )
}

/// For an export, whose packages are in plain sight.
pub fn deleted_packages(workspace: &Workspace, folder: &Path) -> Section {
    // In Bazel 6 the last list replaces any before it, so the project's own is repeated.
    let theirs = workspace
        .last_value("deleted_packages")
        .filter(|_| *workspace.bazel.majors().start() < 7);
    let ours = PACKAGES.map(|package| format!("{}/{package}", folder.display()));
    let packages: Vec<_> = theirs
        .into_iter()
        .filter(|list| !list.is_empty())
        .chain(ours)
        .collect();
    let flag = format!("--deleted_packages={}", packages.join(","));
    Section::new(
        "Keeps //... out of the generated packages.",
        for_every_command(workspace, None, &[flag]),
    )
}
