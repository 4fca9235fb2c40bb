//! Which of the project's own `--config` names to apply, and which flags to repeat under them so that cudaconf's win.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    base::DeviceCompiler,
    plan::Plan,
    workspace::{Workspace, hermetic::cuda_config, rc},
};

const WITH_CLANG: [&str; 2] = ["build_cuda_with_clang", "cuda_clang"];
/// These configs use nvcc, with clang as its host compiler.
const WITH_NVCC: [&str; 3] = ["build_cuda_with_nvcc", "cuda_nvcc", "nvcc_clang"];
/// These use the machine's C++ compiler in place of a downloaded one.
const WITH_LOCAL: [&str; 3] = ["cuda_nvcc_clang_local", "cuda_clang_local", "clang_local"];

/// Every config that `name` turns on, itself included.
fn closure(workspace: &Workspace, name: &str) -> BTreeSet<String> {
    let options = rc::config_options(&workspace.rc, Some(name)).into_iter();
    options
        .filter(|(_, option)| option.name == "config")
        .filter_map(|(_, option)| option.value)
        .chain([name.to_owned()])
        .collect()
}

/// The names of the project's own configs that this plan applies.
pub fn applied(plan: &Plan) -> Vec<String> {
    let workspace = &plan.workspace;
    let first = |names: &[&str]| {
        names
            .iter()
            .find(|name| workspace.defines_config(name))
            .map(|name| name.to_string())
    };
    let names: Vec<String> = match plan.own_cuda() {
        None => Vec::new(),
        Some(_) if !workspace.capabilities().shares_tensorflow_rc => {
            first(&["cuda"]).into_iter().collect()
        }
        Some(cuda) => {
            let compiler = match cuda.compilers.device {
                DeviceCompiler::Clang => first(&WITH_CLANG),
                DeviceCompiler::Nvcc => {
                    first(&WITH_NVCC).filter(|_| cuda.compilers.host_is_clang())
                }
            };
            // In some projects the config for a local compiler also picks a device compiler, which must be the chosen one.
            let picks_compiler =
                |name: &str| WITH_CLANG.contains(&name) || WITH_NVCC.contains(&name);
            let agrees = |name: &&str| {
                closure(workspace, name)
                    .iter()
                    .filter(|name| picks_compiler(name))
                    .all(|name| Some(name) == compiler.as_ref())
            };
            let local: Vec<_> = WITH_LOCAL
                .into_iter()
                .filter(|name| !cuda.compilers.host_is_downloaded() && agrees(name))
                .collect();
            let base = cuda_config(workspace, Some(cuda.toolkit.version.major()));
            [base, compiler, first(&local)]
                .into_iter()
                .flatten()
                .collect()
        }
    };
    // Bazel warns of a config that is expanded twice.
    let is_implied = |name: &String| {
        names
            .iter()
            .any(|other| other != name && closure(workspace, other).contains(name))
    };
    names
        .iter()
        .filter(|name| !is_implied(name))
        .cloned()
        .collect()
}

/// For each of the project's CUDA configs, those of `flags` that it would otherwise undo.
/// A config on the command line is expanded after every plain rc line.
pub fn repeats(plan: &Plan, applied: &[String], flags: &[String]) -> BTreeMap<String, Vec<String>> {
    let workspace = &plan.workspace;
    if workspace.project.is_plain() || plan.profile.is_some() || plan.own_cuda().is_none() {
        return BTreeMap::new();
    }
    let applied = applied
        .iter()
        .map(String::as_str)
        .filter(|name| WITH_LOCAL.contains(name));
    let names = ["cuda", "cuda12", "cuda13"]
        .into_iter()
        .chain(WITH_CLANG)
        .chain(WITH_NVCC)
        .chain(applied);
    let undone_by = |name: &str| {
        let options = rc::config_options(&workspace.rc, Some(name));
        let theirs: BTreeMap<_, _> = options
            .iter()
            .filter_map(|(_, option)| option.setting())
            .collect();
        let is_undone = |flag: &&String| {
            let ours = rc::RcOption::parse(flag).setting();
            ours.is_some_and(|(key, value)| theirs.get(&key).is_some_and(|theirs| *theirs != value))
        };
        flags.iter().filter(is_undone).cloned().collect()
    };
    names
        .map(|name| (name.to_owned(), undone_by(name)))
        .collect()
}

/// The project's options, as they stand once `configs` have been applied.
pub fn options_with(workspace: &Workspace, configs: &[String]) -> Vec<rc::RcOption> {
    let applied = configs
        .iter()
        .flat_map(|name| rc::config_options(&workspace.rc, Some(name)));
    rc::build_options(&workspace.rc)
        .into_iter()
        .chain(applied)
        .map(|(_, option)| option)
        .collect()
}
