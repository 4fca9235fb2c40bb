//! The fragment that leads Bazel to a configuration that was made elsewhere.

use super::{
    Entry,
    bazelrc::{self, FRAGMENT, Section},
    project, quote,
};
use crate::{
    base::error::Result,
    plan::{ConfigRepo, Plan},
    workspace::project::Rules,
};

pub fn fragment(plan: &Plan, repository: &ConfigRepo) -> Result<Entry> {
    let (workspace, profile) = (&plan.workspace, plan.profile.as_deref());
    let mut sections = Vec::new();
    if workspace.project.rules == Rules::Classic {
        let labels =
            [("TF_CUDA_CONFIG_REPO", Some(&repository.cuda)), ("TF_NCCL_CONFIG_REPO", repository.nccl.as_ref())];
        let labels = labels.into_iter().filter_map(|(name, label)| Some((name, label?.clone())));
        let variables = [("TF_NEED_CUDA", "1".into())].into_iter().chain(labels).chain(repository.versions.clone());
        let own = workspace.defines_config("cuda").then(|| "--config=cuda".to_owned());
        let flags = own.into_iter().chain(bazelrc::switch_on(plan));
        let flags: Vec<_> = flags.chain(variables.map(|(name, value)| project::repo_env(name, value))).collect();
        sections.push(Section::new("The checkout's own rules copy it.", bazelrc::lines("build", profile, &flags)));
    } else {
        let file = format!("%workspace%/{}/{FRAGMENT}", repository.cuda.trim_matches('/'));
        sections
            .push(Section::new("An export has an rc file of its own.", vec![format!("import {}", quote::rc(&file))]));
    }
    sections.extend(project::sections(plan, &[])?);
    sections.extend(profile.is_none().then(bazelrc::import_of_profiles));
    Ok(bazelrc::file(&format!("CUDA as configured in {}", repository.cuda), &sections))
}
