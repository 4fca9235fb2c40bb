//! Reads the settings of a checkout with hermetic CUDA rules.

use std::path::Path;

use super::{
    Workspace, rc,
    root_code::RootCode,
    starlark::{Call, Value},
};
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
pub(super) fn rules_in(code: &RootCode) -> Option<RuleSet> {
    let in_ml_toolchain = |label: &str| {
        (label.starts_with("@rules_ml_toolchain//") || label.starts_with("//gpu/cuda:"))
            && label.ends_with(":cuda_configure.bzl")
    };
    if code
        .root_calls()
        .flat_map(Call::strings)
        .any(in_ml_toolchain)
    {
        return Some(RuleSet::MlToolchain);
    }
    let is_hermetic = mentions(code, "gpus/cuda/hermetic")
        || code
            .root_calls()
            .any(|call| call.function == "cuda_json_init_repository");
    is_hermetic.then_some(RuleSet::Hermetic)
}

fn mentions(code: &RootCode, text: &str) -> bool {
    code.root_calls()
        .flat_map(Call::strings)
        .any(|string| string.contains(text))
}

/// A table in the checkout's own list of versions.
fn table<'a>(workspace: &'a Workspace, name: &str) -> Option<&'a Value> {
    let file = VERSION_LISTS
        .iter()
        .find_map(|path| workspace.code.others.get(Path::new(path)))?;
    file.constants
        .get(name)
        .filter(|_| workspace.capabilities().lists_its_downloads)
}

/// The keys of `table`, oldest first.
fn versions_in(table: &Value) -> Vec<Version> {
    let mut versions: Vec<Version> = table
        .entries()
        .filter_map(|(key, _)| key.parse().ok())
        .collect();
    versions.sort();
    versions
}

/// The releases of CUDA and of clang that the rules accept when clang is the host compiler.
pub struct AcceptedWithClang {
    pub cuda: Vec<Version>,
    pub clang: Vec<Version>,
    /// If not, these are the newest lists that cudaconf knows, and the checkout's may go further.
    pub is_exact: bool,
}

/// Returns None if the rules accept any.
pub fn accepted_with_clang(workspace: &Workspace) -> Option<AcceptedWithClang> {
    if let Some(table) = table(workspace, "PTX_VERSION_DICT") {
        let list = |name| {
            Some(versions_in(
                table.entries().find(|(key, _)| *key == name)?.1,
            ))
        };
        return Some(AcceptedWithClang {
            cuda: list("cuda")?,
            clang: list("clang")?,
            is_exact: true,
        });
    }
    let pins = workspace.code.all_calls().filter(|call| {
        call.is_named("rules_ml_toolchain")
            || call.text("module_name") == Some("rules_ml_toolchain")
    });
    let pin: Vec<_> = pins.flat_map(Call::strings).collect();
    let rows = &downloads().accepted;
    let exact = rows
        .iter()
        .find(|row| pin.iter().any(|text| text.contains(&row.commit)));
    let row = exact
        .or(rows.last())
        .filter(|_| workspace.project.rules == RuleSet::MlToolchain)?;
    Some(AcceptedWithClang {
        cuda: row.cuda.clone(),
        clang: row.clang.clone(),
        is_exact: exact.is_some(),
    })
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
    let versions = versions_in(table(workspace, &format!("{part}_REDIST_JSON_DICT"))?);
    (!versions.is_empty()).then_some(versions)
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
    let for_cuda_11 = downloads()
        .for_cuda_11
        .get(variable)
        .filter(|_| major == Some(11));
    for_cuda_11
        .cloned()
        .or(theirs)
        .or_else(|| first_version_for(variable, major?).cloned())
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
    let registered = mentions(&workspace.code, "@rules_ml_toolchain//cc:");
    workspace
        .variable(None, OWN_CLANG)
        .map_or(registered, |value| value == "1")
}

/// The version of that clang.
pub fn own_clang_version(workspace: &Workspace) -> Version {
    let named = workspace
        .variable(None, "LLVM_VERSION")
        .and_then(|version| Version::leading(&version));
    named.unwrap_or(downloads().clang.clone())
}

/// How the checkout's rules can link statically.
pub fn static_linking(workspace: &Workspace) -> StaticLinking {
    // rules_ml_toolchain gained its switches for static linking after it had dropped this path.
    let predates_switches = || mentions(&workspace.code, "@rules_ml_toolchain//third_party/gpus");
    match workspace.capabilities().static_linking {
        StaticLinking::ByGroup if predates_switches() => StaticLinking::Unsupported,
        supported => supported,
    }
}
