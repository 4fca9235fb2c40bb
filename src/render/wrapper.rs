//! The wrapper script that Bazel runs as the compiler, and the CUDA flags that it is given.

use std::path::Path;

use super::{image_tools, local::LocalCuda, quote, template::fill, tree::Entry};
use crate::base::{CompilerKind, DeviceCompiler, Result, text::shell_word};

/// The wrapper's path in the `crosstool` package.
pub const PATH: &str = "clang/bin/crosstool_wrapper_driver_is_not_gcc";

pub fn script(cuda: &LocalCuda, in_image: bool) -> Result<Entry> {
    let includes = if in_image {
        image_tools::include_flags(cuda)?
    } else {
        r#" -isystem "$cuda/include""#.into()
    };
    let host = cuda.host;
    let host_flags: String = host
        .flags
        .iter()
        .map(|flag| shell_word(flag) + " ")
        .collect();
    let device = match cuda.compilers.device {
        DeviceCompiler::Nvcc => fill!("local_config_cuda/crosstool/wrapper_nvcc.sh.j2", {
            "host_flags": host_flags,
            "includes": includes,
            "arch_flags": arch_flags(cuda),
            "flags": nvcc_flags(cuda),
            "gcc": host.kind == CompilerKind::Gcc,
        }),
        DeviceCompiler::Clang => fill!("local_config_cuda/crosstool/wrapper_clang.sh.j2", {
            "host_flags": host_flags,
            "includes": includes,
            "arch_flags": arch_flags(cuda),
            "flags": ["-Wno-unknown-cuda-version"],
        }),
    };
    // The compiler looks for the assembler and the linker on PATH.
    let mut path = Vec::new();
    for tool in ["as", "ld"]
        .iter()
        .filter_map(|name| host.binutils.get(*name))
        .chain([&host.path])
    {
        let folder = quote::path(tool.parent().unwrap_or(Path::new("/")))?;
        if !path.contains(&folder) && !folder.contains(':') {
            path.push(folder);
        }
    }
    let text = fill!("local_config_cuda/crosstool/wrapper.sh.j2", {
        "compilers": cuda.compilers.to_string(),
        "host": quote::path(&host.path)?,
        "path": if path.is_empty() { "/usr/bin".into() } else { path.join(":") },
        "host_flags": host_flags,
        "device": device,
        "tool_links": in_image.then(|| image_tools::tool_links(cuda)).transpose()?,
    });
    Ok(Entry::File {
        text,
        executable: true,
    })
}

/// The architectures in clang's spelling, which the wrapper translates for nvcc.
pub fn arch_flags(cuda: &LocalCuda) -> Vec<String> {
    let mut flags = Vec::new();
    if cuda.compilers.device == DeviceCompiler::Clang {
        flags.push("--no-cuda-include-ptx=all".into());
    }
    for arch in &cuda.archs {
        flags.push(format!("--cuda-gpu-arch={}", arch.sm));
        if arch.ptx {
            flags.push(format!("--cuda-include-ptx={}", arch.sm));
        }
    }
    flags
}

/// What `cuda_default_copts()` adds for one device compiler.
pub fn device_copts(device: DeviceCompiler) -> &'static [&'static str] {
    match device {
        // Extended lambdas make every file include <functional>, so the wrapper does not enable them by default.
        DeviceCompiler::Nvcc => &[
            "-Xcuda-fatbinary=--compress-all",
            "-nvcc_options=expt-extended-lambda",
            "-nvcc_options=expt-relaxed-constexpr",
        ],
        DeviceCompiler::Clang => &["-Xcuda-fatbinary", "--compress-all"],
    }
}

/// What nvcc gets on every run.
fn nvcc_flags(cuda: &LocalCuda) -> Vec<&'static str> {
    let version = cuda.version;
    let mut flags = vec!["--expt-relaxed-constexpr", "-Wno-deprecated-gpu-targets"];
    if version.at_least(11, 0) {
        // Otherwise nvcc names temporary files by its process id, which ends up in every object and is the same in every sandbox.
        flags.push("--objdir-as-tempdir");
        if cuda.host.kind == CompilerKind::Clang {
            flags.push("-allow-unsupported-compiler");
        }
    }
    if version.at_least(13, 0) {
        // Keep CUDA 12's behaviour: a kernel can be launched from another file or shared library.
        flags.extend([
            "--device-entity-has-hidden-visibility=false",
            "-static-global-template-stub=false",
        ]);
    }
    flags
}
