//! Removes what cudaconf wrote, and undoes its edits.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Request, Session,
    commit::{commit, lock, read_workspace_disk},
    leftovers,
};
use crate::{
    apply::{
        diff::{self, ChangeSet, Manifest, Owner},
        disk::with_user_files,
        write::{Access, Lock},
    },
    base::{Finding, FindingId, Host, Result, text::listed, text_file::read_text},
    render::{self, Tree},
    workspace::{
        layout::{COMPILE_COMMANDS, SAVED_FILE},
        read,
    },
};

/// What removing one profile, or everything, would do. It holds the workspace's lock.
pub struct Removal {
    pub changes: ChangeSet,
    /// What stays in the user's files.
    pub findings: Vec<Finding>,
    root: PathBuf,
    lock: Lock,
}

impl Removal {
    /// With `Access::Write`, this also removes what an interrupted run left behind.
    pub fn preview(host: &Host, request: &Request, access: Access) -> Result<Self> {
        let root = request.required_root(host)?;
        let lock = match access {
            Access::Write => request.take_turn(host)?,
            Access::Read => lock(host, &root, access)?,
        };
        // Removing must also work in a workspace that cannot be read.
        let workspace = read::read(host, &root, None).unwrap_or_default();
        let mut possible = render::possible_edits(&workspace);
        possible.retain(|edit| {
            request.profile.is_none()
                && read_text(&root.join(&edit.path)).is_ok_and(|text| text.is_some())
        });
        let disk = read_workspace_disk(&root, &possible)?;
        let of_editor = diff::has_compile_commands(&disk).then(|| COMPILE_COMMANDS.into());
        let disk = with_user_files(disk, &root, of_editor)?;
        // An owner whose tree is empty loses all of its files.
        let mut trees: BTreeMap<_, _> = Manifest::of(&disk)?
            .owners()
            .map(|owner| (owner, Tree::new()))
            .collect();
        if let Some(name) = &request.profile {
            let others = other_profiles(&root, name)?;
            let has_default = disk.folder.contains_key(Path::new(SAVED_FILE));
            if has_default || !others.is_empty() {
                let mut session = Session::open(host, request)?;
                session.workspace.set_bazel(session.find_bazel()?);
                let shared = render::shared(&session.workspace, &others, has_default);
                trees = [
                    (Owner::Configuration(Some(name.clone())), Tree::new()),
                    (Owner::Shared, shared),
                ]
                .into();
            }
        }
        let mut changes = diff::changes(disk, &trees, &possible)?;
        diff::remove_compile_commands(&mut changes, request.profile.as_deref());
        let profiles = request
            .profile
            .clone()
            .map_or_else(|| read::written_profiles(&root), |name| vec![name]);
        let mut findings = leftovers::findings(&workspace, &changes, &profiles);
        findings.extend(leftovers::teams_files(&root, &changes, &profiles));
        Ok(Self {
            findings,
            changes,
            root,
            lock,
        })
    }

    pub fn apply(&self, force: bool) -> Result<()> {
        commit(
            &self.root,
            std::slice::from_ref(&self.changes),
            force,
            &self.lock,
        )
    }
}

/// The profiles besides `name`. Fails if there is no profile of that name.
fn other_profiles(root: &Path, name: &str) -> Result<Vec<String>> {
    let (named, others): (Vec<_>, Vec<_>) = read::written_profiles(root)
        .into_iter()
        .partition(|profile| profile == name);
    if named.is_empty() {
        let fix = if others.is_empty() {
            "leave out --profile".into()
        } else {
            format!("name one of {}", listed(&others))
        };
        return Err(Finding::error(
            FindingId::ProfileNotFound,
            format!("there is no profile {name}"),
        )
        .advice(fix)
        .into());
    }
    Ok(others)
}
