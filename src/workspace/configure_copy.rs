//! A project's own copy of TensorFlow's `cuda_configure`, as the custom-op family has. cudaconf's
//! repository takes its place, and behaves as the copy's templates do where the copies differ.

use std::path::PathBuf;

use super::{
    root_code::RootCode,
    starlark::{Call, StarlarkFile},
};
use crate::base::setting::Source;

const MACROS: &str = "cuda/build_defs.bzl.tpl";
const TARGETS: &str = "cuda/BUILD.tpl";

#[derive(Debug, Clone, PartialEq)]
pub struct ConfigureCopy {
    pub source: Source,
    /// Whether it is a rule of the project's that only shares the name, and makes no `build_defs.bzl`.
    pub is_unrelated: bool,
    /// Whether its `if_cuda_is_configured` returns its argument itself, and not a `select`.
    pub returns_plain_values: bool,
    /// Whether its label `cuda_libs` is a library. In later rules it is a setting.
    pub cuda_libs_is_library: bool,
}

/// Whether `call` makes `@local_config_cuda` or `@local_config_nccl` with a rule like TensorFlow's.
pub fn is_configure_call(call: &Call) -> bool {
    let part = call
        .text("name")
        .and_then(|name| name.strip_prefix("local_config_"));
    part.is_some_and(|part| matches!(part, "cuda" | "nccl") && call.function.contains(part))
}

fn call(code: &RootCode) -> Option<&Call> {
    code.all_calls()
        .find(|call| is_configure_call(call) && call.is_named("local_config_cuda"))
}

fn rule_file(code: &RootCode) -> Option<PathBuf> {
    let call = call(code)?;
    let label = call.loaded_from.as_deref()?;
    let as_load = Call {
        function: "load".into(),
        ..call.clone()
    };
    code.own_file(&as_load, label)
}

fn template(code: &RootCode, name: &str) -> Option<PathBuf> {
    Some(rule_file(code)?.with_file_name(name))
}

pub(super) fn templates(code: &RootCode) -> Vec<PathBuf> {
    [MACROS, TARGETS]
        .iter()
        .filter_map(|name| template(code, name))
        .collect()
}

pub(super) fn find(code: &RootCode) -> Option<ConfigureCopy> {
    const MACRO: &str = "if_cuda_is_configured";
    let file = |name| code.others.get(&template(code, name)?);
    let is_plain = |macros: &StarlarkFile| {
        let selects =
            |call: &Call| call.function == "select" && call.inside.as_deref() == Some(MACRO);
        macros.functions.iter().any(|name| name == MACRO) && !macros.calls.iter().any(selects)
    };
    let is_library = |call: &Call| call.function == "cc_library" && call.is_named("cuda_libs");
    let rule_path = rule_file(code);
    let rule = code
        .loaded
        .iter()
        .find(|loaded| Some(&loaded.path) == rule_path.as_ref());
    let makes_macros =
        |file: &StarlarkFile| file.literals.iter().any(|text| text.contains("build_defs"));
    Some(ConfigureCopy {
        is_unrelated: file(MACROS).is_none() && rule.is_some_and(|rule| !makes_macros(&rule.file)),
        source: call(code)?.source(),
        returns_plain_values: file(MACROS).is_some_and(is_plain),
        cuda_libs_is_library: file(TARGETS)
            .is_some_and(|targets| targets.calls.iter().any(is_library)),
    })
}
