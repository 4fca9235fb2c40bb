//! A checkout with TensorFlow's classic rules. Our repositories take the place of its two.

use super::{Settings, configs, repo_env};
use crate::{
    base::{Arch, error::Result},
    plan::{Nccl, Plan},
    render::{CUDA, Entry, Tree, quote, template::fill},
    workspace::project::NCCL_SOURCES,
};

pub fn add(settings: &mut Settings, plan: &Plan) -> Result<()> {
    settings.off.push(repo_env("TF_NEED_CUDA", 0));
    let Some(cuda) = &plan.cuda else { return Ok(()) };
    // The checkout's other repository rules still read these.
    settings.on.push(repo_env("TF_NEED_CUDA", 1));
    settings.on.push(repo_env("TF_CUDA_COMPUTE_CAPABILITIES", Arch::joined(&cuda.archs)));
    // In some releases `cuda_clang` turns TensorRT on unasked.
    if plan.workspace.defines_config("tensorrt") {
        settings.on.push(repo_env("TF_NEED_TENSORRT", u8::from(plan.setup.tensorrt)));
    }
    if plan.setup.tensorrt {
        // Its rule runs the checkout's finder for CUDA too, which knows only the stock layout.
        let view = plan.workspace.root.join(plan.folder()).join(CUDA).join("cuda/cuda");
        let places = [quote::path(&view)?].into_iter().chain(plan.setup.cuda_paths.as_deref());
        let places: Vec<_> = places.chain([quote::path(&cuda.toolkit.root)?, "/usr", "/usr/local"]).collect();
        settings.on.push(repo_env("TF_CUDA_PATHS", places.join(",")));
    }
    Ok(())
}

/// The files that lead `@local_config_nccl` to the checkout's `@nccl_archive`, if that is where NCCL comes from.
pub fn nccl_archive(plan: &Plan) -> Tree {
    if plan.cuda.as_ref().is_none_or(|cuda| cuda.nccl != Nccl::Archive) {
        return Tree::new();
    }
    let options = configs::options_with(&plan.workspace, &configs::applied(plan));
    let stub =
        options.iter().rev().filter_map(|option| option.variable()).find(|(name, _)| *name == "TF_NCCL_USE_STUB");
    let build = fill!("project/nccl_archive.BUILD.j2", { "stub": stub.is_some_and(|(_, value)| value != "0") });
    let names = match plan.workspace.project.files.texts.get(NCCL_SOURCES) {
        Some(text) => text.clone(),
        None => fill!("project/generated_names.bzl", {}),
    };
    let config = fill!("local_config_nccl/nccl_config.h.j2", { "major": "2" });
    let files = [("BUILD", build), ("generated_names.bzl", names), ("nccl/include/nccl_config.h", config)];
    files.map(|(path, text)| (path.into(), Entry::text(text))).into()
}
