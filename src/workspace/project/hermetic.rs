//! What a checkout with hermetic CUDA rules says about them.

use super::Rules;
use crate::{
    base::{Version, facts::projects::downloads},
    workspace::{Workspace, rc},
};

pub const CUDA_VERSION: &str = "HERMETIC_CUDA_VERSION";
pub const CUDNN_VERSION: &str = "HERMETIC_CUDNN_VERSION";
pub const OWN_CLANG: &str = "USE_HERMETIC_CC_TOOLCHAIN";

/// Where rules that live in the checkout list what they can download.
pub const VERSION_LISTS: [&str; 2] = [
    "third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl",
    "third_party/xla/third_party/gpus/cuda/hermetic/cuda_redist_versions.bzl",
];

/// The word "hermetic" alone is no sign: classic checkouts use it of Python.
pub(super) fn rules_in(code: &str) -> Option<Rules> {
    let in_ml_toolchain = |label: &str| {
        (label.starts_with("@rules_ml_toolchain//") || label.starts_with("//gpu/cuda:"))
            && label.ends_with(":cuda_configure.bzl")
    };
    if code.split(['"', '\'']).any(in_ml_toolchain) {
        return Some(Rules::MlToolchain);
    }
    (code.contains("gpus/cuda/hermetic") || code.contains("cuda_json_init_repository")).then_some(Rules::Hermetic)
}

/// The versions of `part` (`CUDA`, `CUDNN`) in the checkout's own list, if it has one. Oldest first.
pub fn listed_versions(workspace: &Workspace, part: &str) -> Option<Vec<Version>> {
    let texts = &workspace.project.files.texts;
    let text = VERSION_LISTS.iter().find_map(|path| texts.get(*path));
    let table = text?.split_once(&format!("\n{part}_REDIST_JSON_DICT = {{"))?.1.split("\n}").next()?;
    let keys = table.lines().filter_map(|line| line.trim().strip_prefix('"')?.split_once("\":")?.0.parse().ok());
    let mut versions: Vec<Version> = keys.collect();
    versions.sort();
    Some(versions).filter(|versions| !versions.is_empty() && workspace.project.rules == Rules::Hermetic)
}

/// The CUDA versions that it can download, as far as is known.
pub fn cuda_versions(workspace: &Workspace) -> Vec<Version> {
    listed_versions(workspace, "CUDA").unwrap_or_else(|| downloads().cuda.clone())
}

pub fn cudnn_versions(workspace: &Workspace) -> Vec<Version> {
    listed_versions(workspace, "CUDNN").unwrap_or_else(|| downloads().cudnn.clone())
}

/// The `--config` that turns CUDA on, for a toolkit of this major version.
pub fn cuda_config(workspace: &Workspace, major: Option<u32>) -> Option<String> {
    let names = major.map(|major| format!("cuda{major}")).into_iter().chain(["cuda".into(), "cuda12".into()]);
    names.into_iter().find(|name| workspace.defines_config(name))
}

/// The version that the checkout itself picks for `variable`, with CUDA of this major version.
pub fn default_version(workspace: &Workspace, variable: &str, major: Option<u32>) -> Option<Version> {
    let version = |config: Option<&str>, variable| workspace.variable(config, variable)?.parse::<Version>().ok();
    let suits =
        |config: &Option<&str>| major.is_none() || version(*config, CUDA_VERSION).map(|cuda| cuda.major()) == major;
    let usual = cuda_config(workspace, major);
    let sets_cuda = |line: &&rc::RcLine| line.words.iter().any(|word| word.contains(CUDA_VERSION));
    let others = workspace.rc.iter().filter(sets_cuda).map(|line| line.config.as_deref()).filter(|_| major.is_some());
    let theirs =
        [usual.as_deref()].into_iter().chain(others).filter(suits).find_map(|config| version(config, variable));
    theirs.or_else(|| downloads().for_cuda_13.get(variable).filter(|_| major >= Some(13)).cloned())
}

/// Whether the checkout downloads a clang of its own, unless it is told not to.
pub fn has_own_clang(workspace: &Workspace) -> bool {
    let registered = (workspace.module_code() + &workspace.workspace_code()).contains("@rules_ml_toolchain//cc:");
    workspace.variable(None, OWN_CLANG).map_or(registered, |value| value == "1")
}

/// Whether its rules may have the flags for static linking, which are newer than this path in them.
pub fn may_link_statically(workspace: &Workspace) -> bool {
    workspace.project.rules == Rules::MlToolchain
        && !workspace.workspace_code().contains("@rules_ml_toolchain//third_party/gpus")
}
