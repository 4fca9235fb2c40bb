//! The backend for a project that uses rules_cuda: a toolkit in NVIDIA's standard layout, and rules_cuda's flags.

use super::settings::ProjectSettings;
use crate::{
    base::{Arch, DeviceCompiler, Library, Result},
    plan::Plan,
    render::{local::LocalCuda, quote, rc_file::repo_env, view},
    workspace::rules_cuda,
};

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    let rules = rules_cuda::repository(&plan.workspace);
    let flag = |name: &str, value: &str| format!("--@{rules}//cuda:{name}={value}");
    settings.off.push(flag("enable", "false"));
    let Some(cuda) = &LocalCuda::of(plan)? else {
        return Ok(());
    };

    let toolkit = settings.add_install(
        plan,
        &format!("cuda-{}", cuda.version),
        view::toolkit(cuda.toolkit),
    )?;
    let device = cuda.compilers.device;
    let archs: Vec<_> = cuda.archs.iter().map(arch_spec).collect();
    settings.on.extend([
        repo_env("CUDA_PATH", toolkit),
        flag("enable", "true"),
        flag("archs", &archs.join(";")),
        flag("compiler", &device.to_string()),
    ]);
    if let Some(clang) = cuda.host.filter(|_| device == DeviceCompiler::Clang) {
        settings
            .on
            .push(repo_env("CUDA_CLANG_PATH", quote::path(&clang.path)?));
    }

    let is_static = cuda.is_static(Library::CUDART);
    let runtime = match rules_cuda::toolkit_repository(&plan.workspace) {
        Some(name) => format!(
            "@{name}//:cuda_runtime{}",
            if is_static { "_static" } else { "" }
        ),
        // The name of rules_cuda's repository varies between releases. cudaconf's label also follows `--link`.
        None => "@local_config_cuda//cuda:cudart".into(),
    };
    if is_static || plan.profile.is_some() {
        settings.on.push(flag("runtime", &runtime));
    }
    Ok(())
}

/// Spells `arch` out in full. In rules_cuda, `compute_90` alone means PTX with no machine code, and
/// `sm_80,sm_90` is compiled from the PTX of `sm_80`.
fn arch_spec(arch: &Arch) -> String {
    let code = arch.sm.code();
    if arch.ptx {
        format!("compute_{code}:compute_{code},sm_{code}")
    } else {
        format!("compute_{code}:sm_{code}")
    }
}
