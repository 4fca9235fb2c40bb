//! Takes back what cudaconf wrote.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use super::{
    Request, Session,
    preview::{commit, read_disk},
};
use crate::{
    apply::{
        diff::{self, ChangeSet, Manifest, Owner},
        write::{self, Lock},
    },
    base::{Finding, error::Result, host::Host, listed},
    choices::file::SAVED_FILE,
    render::{self, Tree},
    workspace::FOLDER,
};

/// What removing one profile, or everything, would do. It keeps other runs out while it lives.
pub struct Removal {
    pub changes: ChangeSet,
    root: PathBuf,
    lock: Lock,
}

impl Removal {
    pub fn preview(host: &Host, request: &Request, tidy: bool) -> Result<Self> {
        let root = super::required_root(host, request)?;
        let lock = Lock::take(&root)?;
        if tidy {
            write::tidy(&root.join(FOLDER), &lock)?;
        }
        let disk = read_disk(&root, &[])?;
        let mut profiles = crate::workspace::read::profiles(&root);
        let mut trees: BTreeMap<_, _> = Manifest::of(&disk)?.owners().map(|owner| (owner, Tree::new())).collect();
        if let Some(name) = &request.profile {
            if !profiles.contains(name) {
                let fix = if profiles.is_empty() {
                    "leave out --profile".into()
                } else {
                    format!("name one of {}", listed(&profiles))
                };
                return Err(Finding::error("profile-not-found", format!("there is no profile {name}")).fix(fix).into());
            }
            profiles.retain(|other| other != name);
            let has_default = disk.folder.contains_key(Path::new(SAVED_FILE));
            if has_default || !profiles.is_empty() {
                let mut session = Session::open(host, request)?;
                session.workspace.set_bazel(session.bazel()?);
                let shared = render::shared(&session.workspace, &profiles, has_default)?;
                trees = [(Owner::Configuration(Some(name.clone())), Tree::new()), (Owner::Shared, shared)].into();
            }
        }
        Ok(Self { changes: diff::changes(disk, &trees, &[])?, root, lock })
    }

    pub fn apply(&self, force: bool) -> Result<()> {
        commit(&self.root, &self.changes, force, &self.lock)
    }
}
