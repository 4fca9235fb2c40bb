//! Shows what a write would do, and then does exactly that.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{Session, prepare};
use crate::{
    apply::{
        diff::{self, ChangeSet, Disk, Manifest, Owner, Role},
        write::{self, Lock},
    },
    base::{
        Finding, Severity,
        error::{Error, Result},
    },
    choices::file::SAVED_FILE,
    fetch::Preparation,
    plan::{Plan, Resolution},
    render::{self, Edit, Entry, Tree},
    workspace::{FOLDER, project::Project},
};

#[derive(Debug, Clone)]
pub struct Preview {
    pub project: Project,
    pub resolution: Resolution,
    /// The team's profiles that are written along with it.
    pub team_profiles: Vec<Resolution>,
    pub changes: ChangeSet,
    /// A line for each setting that differs from the configuration on disk.
    pub drift: Vec<String>,
    /// Every warning and note.
    pub findings: Vec<Finding>,
    /// What is to be fetched or generated first.
    pub preparations: Vec<Preparation>,
}

impl Preview {
    /// Whether a build would differ after the write. A choice that is merely not saved yet is not stale.
    pub fn is_stale(&self) -> bool {
        !self.drift.is_empty()
            || !self.preparations.is_empty()
            || self.changes.changed().any(|change| change.role != Role::Choices)
    }
}

/// What is on disk, with each user file that `edits` or an earlier run touches.
pub(super) fn read_disk(root: &Path, edits: &[Edit]) -> Result<Disk> {
    let disk = crate::workspace::read::disk(root, FOLDER, [])?;
    let files: Vec<_> = Manifest::of(&disk)?.edited_files().chain(edits.iter().map(|edit| edit.path.clone())).collect();
    crate::workspace::read::with_user_files(disk, root, files)
}

/// A configuration's folder, relative to `.cudaconf`.
pub(super) fn folder_of(profile: Option<&str>) -> PathBuf {
    Plan::folder_of(profile).strip_prefix(FOLDER).map(Path::to_owned).unwrap_or_default()
}

fn edits_outside(changes: &ChangeSet) -> impl Iterator<Item = Finding> {
    changes.user_files.iter().filter(|(path, _)| changes.before.outside.contains_key(path)).map(|(path, _)| {
        let summary = format!("{} is a link that leaves the workspace, and is edited where it leads", path.display());
        Finding::warning("edit-outside-workspace", summary).fix("`cudaconf remove` takes the edit back")
    })
}

pub(super) fn refuse_hand_edits(changes: &ChangeSet) -> Result<()> {
    let mut finding = Finding::error("hand-edited", "generated files have been edited by hand, and would be lost");
    finding.evidence.extend(changes.hand_edited().take(10).map(|change| change.path.display().to_string()));
    let fix = format!("run this again with --force, which keeps copies in {}", changes.backups.display());
    if finding.evidence.is_empty() { Ok(()) } else { Err(finding.fix(fix).into()) }
}

/// Writes `changes`, if the disk is still as they found it. Hand edits go only with `force`.
pub(super) fn commit(root: &Path, changes: &ChangeSet, force: bool, lock: &Lock) -> Result<()> {
    if !force {
        refuse_hand_edits(changes)?;
    }
    let name = &changes.before.name;
    write::tidy(&root.join(name), lock)?;
    if crate::workspace::read::disk(root, name, changes.before.user_files.keys().cloned())? != changes.before {
        let finding =
            Finding::error("changed-since-preview", "the workspace changed after the preview, so nothing was written");
        return Err(finding.fix("run cudaconf again").into());
    }
    if changes.is_empty() { Ok(()) } else { write::apply(root, changes, lock) }
}

impl Session {
    /// What writing would do now, or every error that stands in the way. It changes nothing.
    pub fn preview(&self) -> Result<Preview> {
        let _lock = Lock::take(&self.workspace.root)?;
        self.preview_under_lock()
    }

    /// Writes what `preview` showed. `force` is the yes that hand edits need.
    pub fn apply(&self, preview: &Preview, force: bool) -> Result<()> {
        self.prepare(preview, &mut |_| {})?;
        commit(&self.workspace.root, &preview.changes, force, &Lock::take(&self.workspace.root)?)
    }

    /// Previews and writes with no other run in between, and gives what was written. `progress` is
    /// as for [`Session::prepare`].
    pub fn generate(&self, force: bool, progress: &mut dyn FnMut(&str)) -> Result<Preview> {
        let lock = Lock::take(&self.workspace.root)?;
        write::tidy(&self.workspace.root.join(FOLDER), &lock)?;
        let preview = self.preview_under_lock()?;
        self.prepare(&preview, progress)?;
        commit(&self.workspace.root, &preview.changes, force, &lock)?;
        Ok(preview)
    }

    fn preview_under_lock(&self) -> Result<Preview> {
        let resolution = self.resolve();
        let mut findings = self.findings_of(&resolution);
        let mut configurations = vec![(self, render::configuration(&self.plan(&resolution)?)?, resolution)];
        for profile in &self.team_profiles {
            let resolution = profile.resolve();
            findings.extend(profile.layers.overrides().into_iter().map(|note| profile.ready_to_paste(note)));
            match profile.plan(&resolution) {
                Ok(plan) => configurations.push((profile, render::configuration(&plan)?, resolution)),
                // One profile that this machine can't meet must not keep its owner from the others.
                Err(Error::Refused(errors)) => {
                    let name = profile.profile.as_deref().unwrap_or_default();
                    findings.extend(errors.into_iter().map(|error| Finding {
                        severity: Severity::Warning,
                        summary: format!("profile {name} is left out: {}", error.summary),
                        ..error
                    }));
                }
                Err(error) => return Err(error),
            }
        }

        let edits: Vec<_> = configurations.iter().flat_map(|(_, rendered, _)| rendered.edits.clone()).collect();
        let disk = read_disk(&self.workspace.root, &edits)?;
        let (mut trees, mut drift, mut resolutions, mut profiles) =
            (BTreeMap::new(), Vec::new(), Vec::new(), self.profiles());
        for (session, rendered, resolution) in configurations {
            let folder = folder_of(session.profile.as_deref());
            let resolved = resolution.resolved(&self.workspace);
            let prefix = session.profile.as_ref().map(|name| format!("profile {name}: ")).unwrap_or_default();
            drift.extend(
                session
                    .written
                    .iter()
                    .flat_map(|written| written.changes_to(&resolved))
                    .map(|line| format!("{prefix}{line}")),
            );
            let old =
                crate::workspace::read::read_text(&self.workspace.root.join(FOLDER).join(&folder).join(SAVED_FILE))?;
            let saved = (SAVED_FILE.into(), Entry::text(session.saved_text(old.as_deref(), resolved)?));
            let tree: Tree =
                rendered.tree.into_iter().chain([saved]).map(|(path, entry)| (folder.join(path), entry)).collect();
            trees.insert(Owner::Configuration(session.profile.clone()), tree);
            profiles.extend(session.profile.clone());
            resolutions.push(resolution);
        }
        profiles.sort();
        profiles.dedup();
        let has_default = self.profile.is_none() || disk.folder.contains_key(Path::new(SAVED_FILE));
        trees.insert(Owner::Shared, render::shared(&self.workspace, &profiles, has_default)?);
        let changes = diff::changes(disk, &trees, &edits)?;
        findings.extend(edits_outside(&changes));
        let preparations = prepare::needed_by(&resolutions);
        Ok(Preview {
            project: self.workspace.project.clone(),
            resolution: resolutions.remove(0),
            team_profiles: resolutions,
            changes,
            drift,
            findings,
            preparations,
        })
    }

    fn findings_of(&self, resolution: &Resolution) -> Vec<Finding> {
        let all = self.layers.overrides().into_iter().chain(resolution.all_findings().cloned());
        all.map(|finding| self.ready_to_paste(finding)).collect()
    }

    /// The plan, or its errors.
    pub fn plan(&self, resolution: &Resolution) -> Result<Plan> {
        resolution.plan(&self.workspace).map_err(|error| match error {
            Error::Refused(errors) => Error::Refused(errors.into_iter().map(|one| self.ready_to_paste(one)).collect()),
            error => error,
        })
    }
}
