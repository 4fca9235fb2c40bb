//! A configuration as two packages to check in or publish.

use std::path::Path;

use super::{CUDA, Entry, NCCL, Tree, bazelrc, cuda, project, quote, template::fill, visibility};
use crate::{
    base::{Finding, error::Result},
    plan::Plan,
    workspace::{FOLDER, project::Rules},
};

/// Each repository by its folder's name. The rc file and the instructions are in the first.
pub fn export(plan: &Plan) -> Result<[(&'static str, Tree); 2]> {
    let project = &plan.workspace.project;
    if !matches!(project.rules, Rules::Plain | Rules::Classic) {
        let summary = format!("exported packages would not reach this project's own rules ({project})");
        let fix = "commit a cudaconf.toml for the team, or export the packages alone with --project plain";
        return Err(Finding::error("project-cannot-honour", summary).fix(fix).into());
    }
    let mut tree = super::repositories(plan)?;
    let folder = plan.folder();
    let folder = quote::path(&folder)?;
    let declaration = visibility::edits(&plan.workspace)?.into_iter().nth(1);
    let lines = declaration.iter().flat_map(|edit| &edit.append).map(|line| line.replace(FOLDER, folder));
    let readme = fill!("image/README.md.j2", {
        "title": cuda::title(plan.cuda.as_ref()),
        "folder": folder,
        "import": quote::rc(&format!("%workspace%/{folder}/{CUDA}/{}", bazelrc::FRAGMENT)),
        "declared_in": declaration.as_ref().map(|edit| &edit.path),
        "declarations": lines.collect::<Vec<_>>(),
        "config": plan.profile.as_ref().map(|name| format!(" --config={name}")).unwrap_or_default(),
        "remote": bazelrc::remote_config(plan),
        "version": plan.cuda.as_ref().map(|cuda| cuda.toolkit.version.release()),
        "cudnn": plan.cuda.as_ref().and_then(|cuda| cuda.cudnn.as_ref()).map_or(0, |cudnn| cudnn.version.major()),
    });
    tree.insert(Path::new(CUDA).join("README.md"), Entry::text(readme));
    tree.insert(Path::new(CUDA).join(bazelrc::FRAGMENT), bazelrc::fragment(plan, &project::Settings::of(plan)?)?);
    let within = |name| {
        tree.iter().filter_map(|(path, entry)| Some((path.strip_prefix(name).ok()?.into(), entry.clone()))).collect()
    };
    Ok([CUDA, NCCL].map(|name| (name, within(name))))
}
