//! `cuda_rdc_library`, and the part of `@local_config_nccl` that builds NCCL with it.

use serde_json::{Value, json};

use super::{
    local::LocalCuda,
    template::fill,
    tree::{Entry, Tree},
};
use crate::{
    base::DeviceCompiler,
    plan::{NcclSource, Plan, Toolchain},
};

/// What `cuda_rdc_library` does differently from one toolkit and compiler to another.
pub fn rdc(cuda: Option<&LocalCuda>) -> Value {
    let mut copts = vec!["-fcuda-rdc"];
    // By default, clang 20 and later emit device code in a form that only clang's own linker reads.
    let is_new_clang = |cuda: &LocalCuda| {
        cuda.compilers.device == DeviceCompiler::Clang
            && (cuda.compilers.toolchain == Toolchain::Registered
                || cuda
                    .compilers
                    .host
                    .as_ref()
                    .is_some_and(|clang| clang.version.major() >= 20))
    };
    if cuda.is_some_and(is_new_clang) {
        copts.push("--no-offload-new-driver");
    }

    json!({
        "copts": copts,
        "prunes": cuda.is_some_and(|cuda| cuda.toolkit.tools.contains_key("nvprune") && cuda.version.at_least(11, 3)),
        "device_runtime": cuda.is_some_and(|cuda| cuda.toolkit.files.archives.contains_key("cudadevrt")),
    })
}

/// The result does not depend on the source's contents, so it is the same before and after the download.
pub fn build(plan: &Plan, cuda: &LocalCuda, source: &NcclSource) -> Tree {
    let profile = plan
        .profile
        .as_ref()
        .map(|name| format!(" --profile {name}"))
        .unwrap_or_default();
    let rules = fill!("local_config_nccl/source.bzl.j2", {
        "in_image": plan.image.is_some(),
        "major": cuda.version.major(),
        "minor": cuda.version.minor(),
        "clang": cuda.compilers.device == DeviceCompiler::Clang,
        "multicast": multicast_flags(cuda),
        "generate": format!("cudaconf generate{profile}"),
    });
    [
        ("source".into(), Entry::Link(source.prepared.clone())),
        ("source.bzl".into(), Entry::text(rules)),
    ]
    .into()
}

/// NCCL's multicast kernels are empty when built for plain `sm_100` or run there from PTX, yet NCCL
/// still selects them. So they are always built for the target that NCCL's makefile uses.
fn multicast_flags(cuda: &LocalCuda) -> Vec<String> {
    let version = cuda.version;
    let is_nvcc = cuda.compilers.device == DeviceCompiler::Nvcc;
    // NCCL detects a family target such as `sm_100f` by a macro that only nvcc defines.
    let target = if is_nvcc && version.at_least(12, 9) {
        "sm_100f"
    } else {
        "sm_100a"
    };
    let is_known = is_nvcc
        || cuda
            .host
            .iter()
            .flat_map(|clang| &clang.architectures)
            .any(|sm| sm.to_string() == target);
    let flags = [
        "--no-cuda-gpu-arch=all",
        "--no-cuda-include-ptx=all",
        &format!("--cuda-gpu-arch={target}"),
    ];
    if is_known && version.at_least(12, 8) {
        flags.map(str::to_owned).into()
    } else {
        Vec::new()
    }
}
