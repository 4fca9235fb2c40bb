//! A project that compiles its kernels with rules_cuda: a toolkit in the stock shape, and that rule set's flags.

use super::{Settings, repo_env};
use crate::{
    base::{Arch, Library, Linkage, error::Result},
    plan::{DeviceCompiler, Plan},
    render::{quote, view},
    workspace::project::rules_cuda::{repository, toolkit_repository},
};

pub fn add(settings: &mut Settings, plan: &Plan) -> Result<()> {
    let rules = repository(&plan.workspace);
    let flag = |name: &str, value: &str| format!("--@{rules}//cuda:{name}={value}");
    settings.off.push(flag("enable", "false"));
    let Some(cuda) = &plan.cuda else { return Ok(()) };

    let toolkit = settings.install(plan, &format!("cuda-{}", cuda.toolkit.version), view::toolkit(&cuda.toolkit))?;
    let (device, host) = (cuda.compilers.device, quote::path(&cuda.compilers.host.path)?);
    let archs: Vec<_> = cuda.archs.iter().map(spec).collect();
    settings.on.extend([
        repo_env("CUDA_PATH", toolkit),
        flag("enable", "true"),
        flag("archs", &archs.join(";")),
        flag("compiler", &device.to_string()),
    ]);
    settings.on.extend((device == DeviceCompiler::Clang).then(|| repo_env("CUDA_CLANG_PATH", host)));

    let is_static = cuda.linkage.get(&Library::Cudart) == Some(&Linkage::Static);
    let runtime = match toolkit_repository(&plan.workspace) {
        Some(name) => format!("@{name}//:cuda_runtime{}", if is_static { "_static" } else { "" }),
        // Its name has changed between releases, and ours follows the chosen linking too.
        None => "@local_config_cuda//cuda:cudart".into(),
    };
    settings.on.extend((is_static || plan.profile.is_some()).then(|| flag("runtime", &runtime)));
    Ok(())
}

/// There `compute_90` alone is PTX with no machine code, and `sm_80,sm_90` is compiled from the older one's PTX.
fn spec(arch: &Arch) -> String {
    let code = arch.sm.code();
    format!("compute_{code}:{}sm_{code}", if arch.ptx { format!("compute_{code},") } else { String::new() })
}
