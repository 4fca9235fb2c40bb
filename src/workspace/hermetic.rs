//! Reads the settings of a checkout with hermetic CUDA rules.

use super::{Workspace, rc};
use crate::base::{
    Version,
    facts::{
        projects::downloads,
        rule_sets::{RuleSet, StaticLinking},
    },
};

pub const CUDA_VERSION: &str = "HERMETIC_CUDA_VERSION";
pub const CUDNN_VERSION: &str = "HERMETIC_CUDNN_VERSION";
pub const OWN_CLANG: &str = "USE_HERMETIC_CC_TOOLCHAIN";

/// The files in which a checkout's own rules list the versions that they can download.
pub const VERSION_LISTS: [&str; 2] = [
    "third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl",
    "third_party/xla/third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl",
];

/// The hermetic rule set that `code` loads. The word "hermetic" is not enough: classic checkouts use it for Python.
pub(super) fn rules_in(code: &str) -> Option<RuleSet> {
    let in_ml_toolchain = |label: &str| {
        (label.starts_with("@rules_ml_toolchain//") || label.starts_with("//gpu/cuda:"))
            && label.ends_with(":cuda_configure.bzl")
    };
    if code.split(['"', '\'']).any(in_ml_toolchain) {
        return Some(RuleSet::MlToolchain);
    }
    (code.contains("gpus/cuda/hermetic") || code.contains("cuda_json_init_repository"))
        .then_some(RuleSet::Hermetic)
}

/// What hermetic rules can download at a version of the user's choice.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Download {
    Toolkit,
    Cudnn,
}

/// The versions of `download` in the checkout's own list, if it has one, oldest first.
pub fn listed_versions(workspace: &Workspace, download: Download) -> Option<Vec<Version>> {
    let part = match download {
        Download::Toolkit => "CUDA",
        Download::Cudnn => "CUDNN",
    };
    let texts = &workspace.project.files.texts;
    let text = VERSION_LISTS.iter().find_map(|path| texts.get(*path));
    let table = text?
        .split_once(&format!("\n{part}_REDIST_JSON_DICT = {{"))?
        .1
        .split("\n}")
        .next()?;
    let keys = table.lines().filter_map(|line| {
        line.trim()
            .strip_prefix('"')?
            .split_once("\":")?
            .0
            .parse()
            .ok()
    });
    let mut versions: Vec<Version> = keys.collect();
    versions.sort();
    (!versions.is_empty() && workspace.capabilities().lists_its_downloads).then_some(versions)
}

/// The versions that the checkout can download, as far as is known, oldest first.
pub fn known_versions(workspace: &Workspace, download: Download) -> Vec<Version> {
    listed_versions(workspace, download).unwrap_or_else(|| match download {
        Download::Toolkit => downloads().cuda.clone(),
        Download::Cudnn => downloads().cudnn.clone(),
    })
}

/// The `--config` that turns CUDA on, for a toolkit of this major version.
pub fn cuda_config(workspace: &Workspace, major: Option<u32>) -> Option<String> {
    let names = major
        .map(|major| format!("cuda{major}"))
        .into_iter()
        .chain(["cuda".into(), "cuda12".into()]);
    names
        .into_iter()
        .find(|name| workspace.defines_config(name))
}

/// The version that the checkout itself picks for `variable`, with CUDA of this major version.
pub fn default_version(
    workspace: &Workspace,
    variable: &str,
    major: Option<u32>,
) -> Option<Version> {
    let version = |config: Option<&str>, variable| {
        workspace
            .variable(config, variable)?
            .parse::<Version>()
            .ok()
    };
    let suits = |config: &Option<&str>| {
        major.is_none() || version(*config, CUDA_VERSION).map(|cuda| cuda.major()) == major
    };
    let usual = cuda_config(workspace, major);
    let sets_cuda = |line: &&rc::RcLine| line.words.iter().any(|word| word.contains(CUDA_VERSION));
    let others = workspace
        .rc
        .iter()
        .filter(sets_cuda)
        .map(|line| line.config.as_deref())
        .filter(|_| major.is_some());
    let theirs = [usual.as_deref()]
        .into_iter()
        .chain(others)
        .filter(suits)
        .find_map(|config| version(config, variable));
    theirs.or_else(|| first_version_for(variable, major?).cloned())
}

/// The oldest value of `variable` that has a build for this CUDA major version. None if there is no such limit.
pub fn first_version_for(variable: &str, cuda_major: u32) -> Option<&'static Version> {
    downloads()
        .for_cuda_13
        .get(variable)
        .filter(|_| cuda_major >= 13)
}

/// Whether the checkout downloads a clang of its own, unless it is told not to.
pub fn has_own_clang(workspace: &Workspace) -> bool {
    let registered = (workspace.module_code() + &workspace.workspace_code())
        .contains("@rules_ml_toolchain//cc:");
    workspace
        .variable(None, OWN_CLANG)
        .map_or(registered, |value| value == "1")
}

/// How the checkout's rules can link statically.
pub fn static_linking(workspace: &Workspace) -> StaticLinking {
    // rules_ml_toolchain gained its switches for static linking after it had dropped this path.
    let predates_switches = || {
        workspace
            .workspace_code()
            .contains("@rules_ml_toolchain//third_party/gpus")
    };
    match workspace.capabilities().static_linking {
        StaticLinking::ByGroup if predates_switches() => StaticLinking::Unsupported,
        supported => supported,
    }
}
