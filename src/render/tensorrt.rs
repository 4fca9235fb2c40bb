//! The repository `@local_config_tensorrt`, which gives TensorRT the names that TensorFlow uses.

use super::{
    template::fill,
    tree::{Entry, Tree},
};
use crate::{
    base::{Addon, text::listed},
    plan::Plan,
};

pub const NAME: &str = "local_config_tensorrt";

/// Whether the configuration has this repository. A project that has no use for it is not made to declare it.
pub fn is_needed(plan: &Plan) -> bool {
    let workspace = &plan.workspace;
    let is_named = workspace.survey.names_repository(NAME);
    let is_asked_for = plan.own_cuda().is_some_and(|cuda| {
        cuda.addon(Addon::TENSORRT).is_some() && !cuda.unasked_addons.contains(&Addon::TENSORRT)
    });
    let is_declared = workspace
        .code
        .module
        .iter()
        .chain(&workspace.code.workspace)
        .any(|call| call.is_named(NAME));
    workspace.leaves_tensorrt_to_us() && (is_named || is_asked_for || is_declared)
}

pub fn repository(plan: &Plan) -> Tree {
    let used = plan.own_cuda().and_then(|cuda| cuda.addon(Addon::TENSORRT));
    let files = [
        (
            "BUILD",
            fill!("local_config_tensorrt/BUILD.j2", { "in_image": plan.image.is_some() }),
        ),
        (
            "build_defs.bzl",
            fill!("local_config_tensorrt/build_defs.bzl.j2", { "is_configured": used.is_some() }),
        ),
        (
            "third_party/tensorrt/tensorrt_config.h",
            fill!("local_config_tensorrt/tensorrt_config.h.j2", { "major": listed(used.map(|used| used.version.major())) }),
        ),
    ];
    files
        .into_iter()
        .map(|(path, text)| (path.into(), Entry::text(text)))
        .collect()
}
