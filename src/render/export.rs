//! A configuration as packages to check in or publish.

use std::path::Path;

use serde_json::json;

use super::{
    CUDA,
    backend::{self, fragment},
    cuda, downloads, quote,
    repositories::{self, repositories},
    template::fill,
    tree::{Edit, Entry, Tree, subtree, under},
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
    let mut names = repositories::names(plan);
    let readme = if let Some(pinned) = &plan.bazel_downloads {
        tree.extend(under(downloads::FOLDER, downloads::package(pinned, &names)));
        names.push(downloads::FOLDER);
        let edits: Vec<_> = lines_for_export(plan)?
            .into_iter()
            .map(|edit| json!({ "path": edit.path, "append": edit.append }))
            .collect();
        fill!("downloads/README.md.j2", { "title": cuda::title(plan.own_cuda()), "folder": folder, "edits": edits })
    } else {
        readme_for_image(plan, folder)?
    };
    tree.insert(Path::new(CUDA).join("README.md"), Entry::text(readme));
    tree.insert(
        Path::new(CUDA).join(FRAGMENT),
        fragment::render(plan, &backend::project_settings(plan)?)?,
    );

    Ok(names
        .into_iter()
        .map(|name| (name, subtree(&tree, Path::new(name))))
        .collect())
}

fn import_path(folder: &str) -> String {
    quote::rc(&format!("%workspace%/{folder}/{CUDA}/{FRAGMENT}"))
}

/// What the user must add to the project's own files.
pub fn lines_for_export(plan: &Plan) -> Result<Vec<Edit>> {
    let folder = plan.folder();
    let folder = quote::path(&folder)?;
    let edit = |(path, append): (&str, _)| Edit {
        path: path.into(),
        append,
        ..Edit::default()
    };
    let declarations = match plan.bazel_downloads {
        Some(_) => Some(edit(downloads::declarations(
            &plan.workspace,
            folder,
            &repositories::names(plan),
        ))),
        None => visibility::declarations(plan, folder)?,
    };
    Ok([edit((
        ".bazelrc",
        vec![format!("import {}", import_path(folder))],
    ))]
    .into_iter()
    .chain(declarations)
    .collect())
}

fn readme_for_image(plan: &Plan, folder: &str) -> Result<String> {
    let declaration = visibility::declarations(plan, folder)?;
    Ok(fill!("image/README.md.j2", {
        "title": cuda::title(plan.own_cuda()),
        "folder": folder,
        "import": import_path(folder),
        "declared_in": declaration.as_ref().map(|edit| &edit.path),
        "declarations": declaration.as_ref().map_or(&[][..], |edit| &edit.append),
        "config": plan.profile.as_ref().map(|name| format!(" --config={name}")).unwrap_or_default(),
        "remote": fragment::remote_config(plan),
        "version": plan.own_cuda().map(|cuda| cuda.toolkit.version.release()),
        "cudnn": plan.own_cuda().and_then(|cuda| cuda.addon(Addon::CUDNN)).map_or(0, |cudnn| cudnn.version.major()),
    }))
}
