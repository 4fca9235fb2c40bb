//! The flags for the CUDA repositories that a project makes itself.

use std::collections::BTreeSet;

use super::settings::ProjectSettings;
use crate::{
    base::Result,
    plan::Plan,
    render::{library_path, local::LocalCuda, rc_file::repo_env, served, view},
};

pub fn add(settings: &mut ProjectSettings, plan: &Plan) -> Result<()> {
    let Some(cuda) =
        &LocalCuda::installed(plan).filter(|_| plan.image.is_none() && plan.exported_to.is_none())
    else {
        return Ok(());
    };
    settings.tree.extend(served::repositories(plan, cuda)?);
    for variable in &plan.workspace.project.rule_variables {
        let links = view::of_parts(cuda, &BTreeSet::from([variable.part]));
        if !links.is_empty() {
            let folder =
                settings.add_install(plan, &variable.part.title().to_lowercase(), links)?;
            settings.repositories.push(repo_env(&variable.name, folder));
        }
    }

    let path = library_path::of(plan, cuda)?;
    settings.tree.extend(path.tree);
    // The generated toolchain has these flags itself, where a profile replaces them.
    if cuda.generated_toolchain().is_none() {
        settings
            .on
            .extend(library_path::as_options(&path.link_flags));
    }
    Ok(())
}
