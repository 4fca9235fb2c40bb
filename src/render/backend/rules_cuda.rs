//! A project that compiles its kernels with rules_cuda: a toolkit in the stock shape, and that rule set's flags.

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
    let (device, host) = (cuda.compilers.device, quote::path(&cuda.host.path)?);
    let archs: Vec<_> = cuda.archs.iter().map(spec).collect();
    settings.on.extend([
        repo_env("CUDA_PATH", toolkit),
        flag("enable", "true"),
        flag("archs", &archs.join(";")),
        flag("compiler", &device.to_string()),
    ]);
    settings
        .on
        .extend((device == DeviceCompiler::Clang).then(|| repo_env("CUDA_CLANG_PATH", host)));

    let is_static = cuda.is_static(Library::CUDART);
    let runtime = match rules_cuda::toolkit_repository(&plan.workspace) {
        Some(name) => format!(
            "@{name}//:cuda_runtime{}",
            if is_static { "_static" } else { "" }
        ),
        // Its name has changed between releases, and ours follows the chosen linking too.
        None => "@local_config_cuda//cuda:cudart".into(),
    };
    settings
        .on
        .extend((is_static || plan.profile.is_some()).then(|| flag("runtime", &runtime)));
    Ok(())
}

/// There `compute_90` alone is PTX with no machine code, and `sm_80,sm_90` is compiled from the older one's PTX.
fn spec(arch: &Arch) -> String {
    let code = arch.sm.code();
    format!(
        "compute_{code}:{}sm_{code}",
        if arch.ptx {
            format!("compute_{code},")
        } else {
            String::new()
        }
    )
}
