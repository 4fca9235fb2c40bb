//! One backend for each way of getting CUDA into a build. `assets/facts/rule_sets.toml` says which
//! backend a project's rules use.

mod classic;
mod config_repo;
pub mod fragment;
mod hermetic;
mod own_repositories;
mod rules_cuda;
mod script;
mod settings;

use super::{
    project_configs,
    repositories::repositories,
    tree::{Rendered, Tree},
    visibility,
};
use crate::{
    base::{Result, facts::rule_sets::Backend},
    choices::project::archs_in_compiler_flags,
    plan::{CudaPlan, Plan},
    workspace::layout::FRAGMENT,
};
use settings::ProjectSettings;

/// Renders one configuration. Fails, naming the path, if a path cannot be quoted safely.
pub fn configuration(plan: &Plan) -> Result<Rendered> {
    let settings = project_settings(plan)?;
    let edits = [settings::edits(plan), visibility::edits(plan)?].concat();
    let (mut tree, fragment) = match (plan.workspace.capabilities().backend, &plan.cuda) {
        // Hermetic rules make the repositories themselves.
        (Backend::Hermetic, _) => (Tree::new(), hermetic::fragment(plan, &settings)?),
        (_, CudaPlan::On(cuda)) if cuda.toolkit.is_downloaded() => {
            (Tree::new(), rules_cuda::fragment(plan, &settings)?)
        }
        (_, CudaPlan::Elsewhere(repository)) => {
            (Tree::new(), config_repo::fragment(plan, repository)?)
        }
        (_, CudaPlan::On(_) | CudaPlan::Off) => {
            (repositories(plan)?, fragment::render(plan, &settings)?)
        }
    };
    tree.insert(FRAGMENT.into(), fragment);
    tree.extend(settings.tree);
    Ok(Rendered { tree, edits })
}

/// The flags and files that the project's own rules need.
pub fn project_settings(plan: &Plan) -> Result<ProjectSettings> {
    let mut settings = ProjectSettings {
        configs: project_configs::applied(plan),
        tree: script::files(plan)?,
        ..ProjectSettings::default()
    };
    match plan.workspace.capabilities().backend {
        Backend::Repositories => {}
        Backend::Classic => classic::add(&mut settings, plan)?,
        Backend::Hermetic => hermetic::add(&mut settings, plan)?,
        Backend::RulesCuda => rules_cuda::add(&mut settings, plan)?,
    }
    own_repositories::add(&mut settings, plan)?;
    // Those that the project's --copt names would be built as well, also where the toolkit has dropped them.
    for arch in archs_in_compiler_flags(&plan.workspace) {
        if plan
            .own_cuda()
            .is_some_and(|cuda| cuda.archs.iter().all(|own| own.sm != arch.sm))
        {
            settings
                .on
                .push(format!("--cxxopt=--no-cuda-gpu-arch={}", arch.sm));
        }
    }
    Ok(settings)
}
