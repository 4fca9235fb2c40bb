//! A configuration as packages to check in or publish.

use std::path::Path;

use super::{
    CUDA,
    backend::{self, fragment},
    cuda, quote,
    repositories::{self, repositories},
    template::fill,
    tree::{Entry, Tree, subtree},
    visibility,
};
use crate::{
    base::{Addon, Result},
    plan::Plan,
    workspace::layout::FRAGMENT,
};

/// Each repository with its folder's name. The first one also holds the rc file and the README.
pub fn export(plan: &Plan) -> Result<Vec<(&'static str, Tree)>> {
    let mut tree = repositories(plan)?;
    let folder = plan.folder();
    let folder = quote::path(&folder)?;
    let declaration = visibility::declarations(plan, folder)?;
    let readme = fill!("image/README.md.j2", {
        "title": cuda::title(plan.own_cuda()),
        "folder": folder,
        "import": quote::rc(&format!("%workspace%/{folder}/{CUDA}/{}", FRAGMENT)),
        "declared_in": declaration.as_ref().map(|edit| &edit.path),
        "declarations": declaration.as_ref().map_or(&[][..], |edit| &edit.append),
        "config": plan.profile.as_ref().map(|name| format!(" --config={name}")).unwrap_or_default(),
        "remote": fragment::remote_config(plan),
        "version": plan.own_cuda().map(|cuda| cuda.toolkit.version.release()),
        "cudnn": plan.own_cuda().and_then(|cuda| cuda.addon(Addon::CUDNN)).map_or(0, |cudnn| cudnn.version.major()),
    });
    tree.insert(Path::new(CUDA).join("README.md"), Entry::text(readme));
    tree.insert(
        Path::new(CUDA).join(FRAGMENT),
        fragment::render(plan, &backend::project_settings(plan)?)?,
    );

    Ok(repositories::names(plan)
        .into_iter()
        .map(|name| (name, subtree(&tree, Path::new(name))))
        .collect())
}
