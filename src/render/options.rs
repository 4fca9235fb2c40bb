//! The Starlark for what a target or one build may change, and for the toolkit's own programs.

use std::collections::BTreeMap;

use super::{dialect::Dialect, local::LocalCuda, quote, template::fill};
use crate::{
    base::{Arch, Component, DeviceCompiler, GenerateCommand, Result, text::shell_word},
    plan::Plan,
};

const SANITIZER: &str = "compute-sanitizer";

pub fn options_file(plan: &Plan, cuda: Option<&LocalCuda>) -> String {
    let mut names: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    // An export is for other machines, to which this one's GPUs mean nothing.
    let has_native = plan.exported_to.is_none();
    for (name, archs) in cuda
        .iter()
        .flat_map(|cuda| cuda.arch_table.names(has_native))
    {
        names.entry(Arch::joined(&archs)).or_default().push(name);
    }
    let supported = cuda.iter().flat_map(|cuda| &cuda.arch_table.supported);
    fill!("local_config_cuda/cuda/options.bzl.j2", {
        "in_image": plan.image.is_some(),
        "archs": cuda.map_or(&[][..], |cuda| &cuda.archs),
        "supported": supported.map(|sm| sm.code()).collect::<Vec<_>>(),
        "names": names,
        "device": cuda.map(|cuda| cuda.compilers.device).unwrap_or_default().to_string(),
        "tools": cuda.map_or("This configuration".into(), |cuda| format!("CUDA {} with {}", cuda.version.release(), cuda.compilers.device)),
    })
}

/// Only an install on this machine can change under the configuration unnoticed.
pub fn checks_release(cuda: &LocalCuda, in_image: bool) -> bool {
    !in_image && cuda.downloads.is_none()
}

/// `path` is the `PATH` of its actions.
pub fn tools_file(plan: &Plan, cuda: &LocalCuda, path: &str) -> Result<String> {
    let (dialect, in_image) = (Dialect::of(&plan.workspace), plan.image.is_some());
    let mut host_flags = Vec::new();
    if let Some((_, host)) = cuda.generated_toolchain() {
        let own = host
            .flags
            .iter()
            .filter(|_| plan.system.cross.is_some())
            .map(|flag| format!("-Xcompiler={flag}"));
        let words = ["-ccbin".into(), host.path.display().to_string()]
            .into_iter()
            .chain(own);
        host_flags = words
            .map(|word| shell_word(word).replace('$', "$$"))
            .collect();
    }
    let installed = cuda
        .toolkit
        .tools
        .get(SANITIZER)
        .filter(|_| cuda.downloads.is_none());
    let generate = GenerateCommand {
        profile: plan.profile.clone(),
        ..GenerateCommand::default()
    };
    let install = Component::with_tool(SANITIZER)
        .filter(|_| cuda.downloads.is_none())
        .map(|component| cuda.toolkit.installer(cuda.system).install(component));
    let fix = install.map_or("put it on PATH".into(), |install| {
        format!("{install}; then: {generate}")
    });
    Ok(fill!("local_config_cuda/cuda/tools.bzl.j2", {
        "in_image": in_image,
        "rules_cc": dialect.rules_cc,
        "cc_common": dialect.cc_common,
        "path": path,
        "host_flags": host_flags,
        "checks_release": checks_release(cuda, in_image),
        "release": cuda.version.release(),
        "release_number": cuda.version.major() * 1000 + cuda.version.minor() * 10,
        "generate": generate.to_string(),
        "sanitizer": installed.map_or(Ok(SANITIZER), |path| quote::path(path))?,
        "sanitizer_is_missing": format!("{SANITIZER} is not installed. To add it: {fix}"),
    }))
}

/// What the wrapper adds for full debug information, and for line tables alone.
pub fn debug_flags(device: DeviceCompiler) -> [&'static str; 2] {
    match device {
        DeviceCompiler::Nvcc => ["--device-debug -g", "--generate-line-info"],
        DeviceCompiler::Clang => [
            "--cuda-noopt-device-debug -g",
            "-Xarch_device -gline-directives-only",
        ],
    }
}
