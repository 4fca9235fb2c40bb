//! The flags and targets of each release of rules_cuda. `assets/facts/rules_cuda.toml` explains every field.

use std::{collections::BTreeSet, sync::LazyLock};

use serde::Deserialize;

use super::rule_sets::RuleSet;
use crate::base::{arch::Sm, version::Version};

/// Git's shortest abbreviation of a commit.
const SHORT_COMMIT: usize = 7;

#[derive(Deserialize)]
struct Table {
    first_with_sonames: Version,
    contrib: Contrib,
    runtime: Runtime,
}

#[derive(Deserialize)]
struct Contrib {
    signs: Signs,
    releases: Vec<Release>,
}

#[derive(Deserialize)]
struct Runtime {
    signs: Signs,
    known: Known,
}

#[derive(Deserialize)]
pub struct Signs {
    pub entry_files: Vec<String>,
    pub enable_flag: String,
    pub archs_flag: String,
    pub runtime_flag: String,
}

#[derive(Deserialize)]
struct Release {
    version: Version,
    commit: String,
    #[serde(flatten)]
    adds: Known,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Known {
    pub flags: BTreeSet<String>,
    pub targets: Vec<Sm>,
}

static TABLE: LazyLock<Table> =
    LazyLock::new(|| super::table(include_str!("../../../assets/facts/rules_cuda.toml")));

pub fn signs(rules: RuleSet) -> &'static Signs {
    match rules {
        RuleSet::RuntimeRulesCuda => &TABLE.runtime.signs,
        _ => &TABLE.contrib.signs,
    }
}

pub fn first_with_sonames() -> &'static Version {
    &TABLE.first_with_sonames
}

pub fn of_runtime() -> Known {
    TABLE.runtime.known.clone()
}

/// Returns None for a release that the table lacks.
pub fn of_release(version: &Version) -> Option<Known> {
    let releases = &TABLE.contrib.releases;
    let last = releases.iter().position(|row| row.version == *version)?;
    let mut known = Known::default();
    for release in &releases[..=last] {
        known.flags.extend(release.adds.flags.clone());
        known.targets.extend(&release.adds.targets);
    }
    Some(known)
}

pub fn release_at(commit: &str) -> Option<Version> {
    let is_it = |row: &&Release| commit.len() >= SHORT_COMMIT && row.commit.starts_with(commit);
    Some(TABLE.contrib.releases.iter().find(is_it)?.version.clone())
}
