//! The fragment that leads Bazel to a configuration that was made elsewhere.

use super::{fragment, settings};
use crate::{
    base::{Result, facts::rule_sets::ConfigRepoSupport},
    plan::{ConfigRepo, Plan},
    render::{
        quote,
        rc_file::{self, Section, lines, repo_env},
        tree::Entry,
    },
    workspace::layout::FRAGMENT,
};

pub fn fragment(plan: &Plan, repository: &ConfigRepo) -> Result<Entry> {
    let (workspace, profile) = (&plan.workspace, plan.profile.as_deref());
    let mut sections = Vec::new();
    if workspace.capabilities().config_repo == ConfigRepoSupport::Copy {
        let labels = [
            ("TF_CUDA_CONFIG_REPO", Some(&repository.cuda)),
            ("TF_NCCL_CONFIG_REPO", repository.nccl.as_ref()),
        ];
        let labels = labels
            .into_iter()
            .filter_map(|(name, label)| Some((name, label?.clone())));
        let variables = [("TF_NEED_CUDA", "1".into())]
            .into_iter()
            .chain(labels)
            .chain(repository.versions.clone());
        let own = workspace
            .defines_config("cuda")
            .then(|| "--config=cuda".to_owned());
        let flags = own.into_iter().chain(fragment::switch_on(plan));
        let flags: Vec<_> = flags
            .chain(variables.map(|(name, value)| repo_env(name, value)))
            .collect();
        sections.push(Section::new(
            "The checkout's own rules copy it.",
            lines("build", profile, &flags),
        ));
    } else {
        let file = format!(
            "%workspace%/{}/{FRAGMENT}",
            repository.cuda.trim_matches('/')
        );
        sections.push(Section::new(
            "An export has an rc file of its own.",
            vec![format!("import {}", quote::rc(&file))],
        ));
    }
    sections.extend(settings::later_sections(plan, &[], &[])?);
    sections.extend(profile.is_none().then(rc_file::import_of_profiles));
    Ok(rc_file::file(
        &format!("CUDA as configured in {}", repository.cuda),
        &sections,
    ))
}
