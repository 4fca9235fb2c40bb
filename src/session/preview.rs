//! Shows what a write would do, and then does exactly that.

use std::{
    collections::{BTreeMap, btree_map},
    path::Path,
    slice,
    sync::PoisonError,
};

use super::{
    Session,
    commit::{changed_since, commit, lock, read_workspace_disk},
    leftovers,
};
use crate::{
    apply::{
        diff::{self, ChangeSet, Owner, Role},
        disk::with_user_files,
        write::{Access, Lock},
    },
    base::{Error, Finding, FindingId, Result, Severity},
    choices::{Difference, Record},
    fetch::Preparation,
    plan::{Nccl, Plan, Resolution},
    render::{self, Entry, Rendered, Tree},
    workspace::{
        Project,
        layout::{self, LOCK_FILE, SAVED_FILE},
    },
};

#[derive(Debug, Clone)]
pub struct Preview {
    pub project: Project,
    pub resolution: Resolution,
    /// The team's profiles that are written along with it.
    pub team_profiles: Vec<Resolution>,
    pub changes: ChangeSet,
    /// Each setting that differs from the configuration on disk.
    pub drift: Vec<Difference>,
    /// Every warning and note.
    pub findings: Vec<Finding>,
    /// What must be fetched or generated first.
    pub preparations: Vec<Preparation>,
}

/// The default configuration or a profile, rendered.
struct Configuration<'a> {
    session: &'a Session,
    resolution: Resolution,
    rendered: Rendered,
}

impl Preview {
    /// Whether a build would differ after the write. A choice that is merely unsaved does not count.
    pub fn is_stale(&self) -> bool {
        !self.drift.is_empty()
            || !self.preparations.is_empty()
            || self
                .changes
                .changed()
                .any(|change| change.role != Role::Choices)
    }
}

impl Session {
    /// How `resolution` differs from the configuration on disk.
    pub fn drift(&self, resolution: &Resolution) -> Vec<Difference> {
        let now = resolution.to_record(&self.workspace);
        let written = self.written.iter();
        written
            .flat_map(|written| written.changes_to(&now))
            .collect()
    }

    /// What writing would do now, or every error that prevents it. This changes nothing on disk.
    pub fn preview(&self) -> Result<Preview> {
        let _lock = lock(&self.host, self.workspace.require_root()?, Access::Read)?;
        self.preview_under_lock()
    }

    /// Writes what `preview` showed. Overwriting hand edits requires `force`.
    pub fn apply(&self, preview: &Preview, force: bool) -> Result<()> {
        let root = self.workspace.require_root()?;
        self.prepare(preview, &mut |_| {})?;
        let lock = lock(&self.host, root, Access::Write)?;
        // Another run may have saved a choice while the questions were open.
        let mut known = self
            .saved_file
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if self.read_saved_file(self.profile.as_deref()) != *known {
            return Err(changed_since("this run read the saved choices"));
        }
        commit(root, slice::from_ref(&preview.changes), force, &lock)?;
        *known = self.read_saved_file(self.profile.as_deref());
        Ok(())
    }

    /// Previews and writes, and returns what was written. `turn` is from [`Request::take_turn`](super::Request::take_turn).
    /// `warn` gets the warnings and notes before anything is written.
    pub fn generate(
        &self,
        turn: &Lock,
        force: bool,
        warn: &mut dyn FnMut(&[Finding]),
        progress: &mut dyn FnMut(&str),
    ) -> Result<Preview> {
        let root = self.workspace.require_root()?;
        let preview = self.preview_under_lock()?;
        warn(&preview.findings);
        self.prepare(&preview, progress)?;
        // `--reset` is the yes to replacing a file of choices that cannot be read.
        let is_reset = self.reset
            && preview
                .changes
                .hand_edited()
                .all(|change| change.role == Role::Choices);
        commit(
            root,
            slice::from_ref(&preview.changes),
            force || is_reset,
            turn,
        )?;
        Ok(preview)
    }

    /// The plan, or its errors with fixes that can be pasted.
    pub fn plan(&self, resolution: &Resolution) -> Result<Plan> {
        resolution
            .plan(&self.context())
            .map_err(|error| match error {
                Error::Refused(errors) => Error::Refused(
                    errors
                        .into_iter()
                        .map(|error| self.ready_to_paste(self.with_complete_fix(error)))
                        .collect(),
                ),
                other => other,
            })
    }

    fn preview_under_lock(&self) -> Result<Preview> {
        let own = Configuration::render(self)?;
        let mut findings = self.layers.findings();
        findings.extend(own.resolution.all_findings().cloned());
        findings = findings
            .into_iter()
            .map(|finding| self.ready_to_paste(finding))
            .collect();
        let profiles = self.render_team_profiles(&mut findings)?;

        let all: Vec<_> = [&own].into_iter().chain(&profiles).collect();
        let changes = self.changes(&all)?;
        findings.extend(self.retired_profile_notes());
        let mut gone = self.profiles_to_take_out();
        gone.retain(|name| {
            profiles
                .iter()
                .all(|profile| profile.session.profile.as_ref() != Some(name))
        });
        findings.extend(leftovers::findings(&self.workspace, &changes, &gone));
        findings.extend(edits_outside_workspace(&changes));
        Ok(Preview {
            project: self.workspace.project.clone(),
            changes,
            drift: all
                .iter()
                .flat_map(|configuration| configuration.drift())
                .collect(),
            findings,
            preparations: preparations(&all),
            resolution: own.resolution,
            team_profiles: profiles
                .into_iter()
                .map(|profile| profile.resolution)
                .collect(),
        })
    }

    /// A profile that this machine cannot satisfy is left out with a warning, so that the others are still written.
    fn render_team_profiles(&self, findings: &mut Vec<Finding>) -> Result<Vec<Configuration<'_>>> {
        let mut rendered = Vec::new();
        for profile in &self.team_profiles {
            let about_choices = profile.layers.findings().into_iter();
            findings.extend(about_choices.map(|finding| profile.ready_to_paste(finding)));
            let resolution = profile.resolve();
            match profile.plan(&resolution) {
                Ok(plan) => rendered.push(Configuration {
                    session: profile,
                    resolution,
                    rendered: render::configuration(&plan)?,
                }),
                Err(Error::Refused(errors)) => {
                    let name = profile.profile.as_deref().unwrap_or_default();
                    findings.extend(errors.into_iter().map(|error| Finding {
                        severity: Severity::Warning,
                        summary: format!("profile {name} is left out: {}", error.summary),
                        ..error
                    }));
                }
                Err(other) => return Err(other),
            }
        }
        Ok(rendered)
    }

    fn changes(&self, configurations: &[&Configuration]) -> Result<ChangeSet> {
        let edits: Vec<_> = configurations
            .iter()
            .flat_map(|configuration| configuration.rendered.edits.clone())
            .collect();
        let root = self.workspace.require_root()?;
        let lock = self.lock_to_write().map(|text| (LOCK_FILE.into(), text));
        let teams_files: Vec<_> = lock.into_iter().chain(self.image_file_to_write()).collect();
        let disk = with_user_files(
            read_workspace_disk(root, &edits)?,
            root,
            teams_files.iter().map(|(path, _)| path.clone()),
        )?;
        let mut trees = BTreeMap::new();
        let mut profiles = self.profiles();
        for configuration in configurations {
            let profile = &configuration.session.profile;
            trees.insert(Owner::Configuration(profile.clone()), configuration.tree()?);
            profiles.extend(profile.clone());
        }
        for name in self.profiles_to_take_out() {
            if let btree_map::Entry::Vacant(entry) =
                trees.entry(Owner::Configuration(Some(name.clone())))
                && entry.insert(self.what_stays_of(&name)).is_empty()
            {
                profiles.retain(|other| *other != name);
            }
        }
        profiles.sort();
        profiles.dedup();
        let has_default = self.profile.is_none() || disk.folder.contains_key(Path::new(SAVED_FILE));
        trees.insert(
            Owner::Shared,
            render::shared(&self.workspace, &profiles, has_default),
        );
        let mut changes = diff::changes(disk, &trees, &edits)?;
        for (path, text) in teams_files {
            changes.replace_user_file(path, Some(text));
        }
        Ok(changes)
    }
}

impl<'a> Configuration<'a> {
    fn render(session: &'a Session) -> Result<Self> {
        let resolution = session.resolve();
        let rendered = render::configuration(&session.plan(&resolution)?)?;
        Ok(Self {
            session,
            resolution,
            rendered,
        })
    }

    fn record(&self) -> Record {
        self.resolution.to_record(&self.session.workspace)
    }

    /// Its files and its `choices.toml`, relative to `.cudaconf`.
    fn tree(&self) -> Result<Tree> {
        let mut tree = self.rendered.tree.clone();
        render::hide_repositories(&mut tree);
        tree.insert(
            SAVED_FILE.into(),
            Entry::text(self.session.saved_text(self.record())?),
        );
        let folder = layout::subfolder(self.session.profile.as_deref());
        Ok(tree
            .into_iter()
            .map(|(path, entry)| (folder.join(path), entry))
            .collect())
    }

    fn drift(&self) -> Vec<Difference> {
        let mut differences = self.session.drift(&self.resolution);
        if let Some(profile) = &self.session.profile {
            for difference in &mut differences {
                difference.name += &format!(" of profile {profile}");
            }
        }
        differences
    }
}

/// What the configurations need and the cache does not hold yet. Each source is listed once.
fn preparations(configurations: &[&Configuration]) -> Vec<Preparation> {
    let mut needed: Vec<Preparation> = Vec::new();
    for configuration in configurations {
        if let Nccl::Source(source) = configuration.resolution.nccl()
            && needed
                .iter()
                .all(|other| other.source.prepared != source.prepared)
        {
            needed.extend(Preparation::of(source));
        }
    }
    needed
}

fn edits_outside_workspace(changes: &ChangeSet) -> impl Iterator<Item = Finding> {
    changes
        .user_files
        .iter()
        .filter(|(path, _)| changes.before.outside.contains_key(path))
        .map(|(path, _)| {
            let summary = format!(
                "{} is a symlink to a file outside the workspace, so cudaconf edits that file",
                path.display()
            );
            Finding::warning(FindingId::EditOutsideWorkspace, summary)
                .advice("`cudaconf remove` undoes the edit")
        })
}
