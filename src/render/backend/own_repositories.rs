//! The flags for the CUDA repositories that a project makes itself.

use std::{collections::BTreeSet, path::Path};

use super::settings::ProjectSettings;
use crate::{
    base::Result,
    plan::Plan,
    render::{bundled, local::LocalCuda, rc_file::repo_env, served, tree::subtree},
    workspace::declared::Part,
};

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    let Some(cuda) = &LocalCuda::installed(plan).filter(|_| plan.image.is_none()) else {
        return Ok(());
    };
    let project = &plan.workspace.project;
    settings.tree.extend(served::repositories(plan, cuda)?);
    let mut parts: BTreeSet<_> = cuda
        .served
        .iter()
        .flat_map(|repository| repository.parts.clone())
        .collect();
    for variable in &project.rule_variables {
        let links = served::stock(cuda, &BTreeSet::from([variable.part]));
        if !links.is_empty() {
            let folder =
                settings.add_install(plan, &variable.part.title().to_lowercase(), links)?;
            settings.repositories.push(repo_env(&variable.name, folder));
            parts.insert(variable.part);
        }
    }
    if parts.is_empty()
        && !project
            .rules_cuda
            .as_ref()
            .is_some_and(|rules| rules.needs_run_path())
    {
        return Ok(());
    }

    // Such BUILD files name libcudart.so, while a program loads libcudart.so.12, which Bazel then does not stage.
    parts.insert(Part::Toolkit);
    let stock = served::stock(cuda, &parts);
    let mut libraries = subtree(&stock, Path::new("lib"));
    libraries.retain(|path, _| !path.starts_with("stubs"));
    libraries.extend(subtree(&stock, Path::new("lib/stubs")));
    let installs = parts.iter().filter_map(|part| match part {
        Part::Toolkit => Some(&cuda.toolkit.files),
        Part::Addon(addon) => cuda.files_of(addon.library()),
    });
    libraries.extend(bundled::links(installs, cuda, cuda.system));
    let flags = settings.add_library_folder(plan, "libraries", libraries)?;
    settings.on.extend(flags);
    Ok(())
}
