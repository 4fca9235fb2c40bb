//! The backend for a checkout with TensorFlow's classic rules. The generated repositories replace the checkout's own.

use super::settings::ProjectSettings;
use crate::{
    base::{Arch, Result, setting::PathList},
    plan::Plan,
    render::{CUDA, local::LocalCuda, quote, rc_file::repo_env},
};

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    settings.off.push(repo_env("TF_NEED_CUDA", 0));
    let Some(cuda) = &LocalCuda::of(plan)? else {
        return Ok(());
    };
    // The checkout's other repository rules still read these.
    settings.on.push(repo_env("TF_NEED_CUDA", 1));
    settings.on.push(repo_env(
        "TF_CUDA_COMPUTE_CAPABILITIES",
        Arch::joined(&cuda.archs),
    ));
    // In some releases, `--config=cuda_clang` also turns TensorRT on.
    if plan.workspace.defines_config("tensorrt") {
        settings
            .on
            .push(repo_env("TF_NEED_TENSORRT", u8::from(plan.setup.tensorrt)));
    }
    if plan.setup.tensorrt {
        // The TensorRT rule also runs the checkout's CUDA detection, which knows only NVIDIA's standard layout.
        let view = plan
            .workspace
            .require_root()?
            .join(plan.folder())
            .join(CUDA)
            .join("cuda/cuda");
        let mut places = vec![view];
        if let Some(paths) = &plan.setup.cuda_paths {
            places.extend_from_slice(&paths.0);
        }
        places.extend([
            cuda.toolkit.root.clone(),
            "/usr".into(),
            "/usr/local".into(),
        ]);
        for place in &places {
            quote::path(place)?;
        }
        settings
            .on
            .push(repo_env("TF_CUDA_PATHS", PathList(places)));
    }
    Ok(())
}
