//! Writes a configuration where it can be checked in or published.

use std::path::{Path, PathBuf};

use super::{
    Session,
    commit::{commit, lock},
};
use crate::{
    apply::{
        diff::{self, ChangeSet, Owner},
        disk::read_disk,
        write::{self, Access},
    },
    base::{Error, Host, Result},
    plan::{self, Context, Resolution},
    render::{self, Edit},
    workspace::{
        layout::{FOLDER, LOCK_FILE},
        paths::real_path,
    },
};

pub struct Export {
    pub resolution: Resolution,
    /// There is one change set for each repository.
    pub changes: Vec<ChangeSet>,
    pub folder: PathBuf,
    /// The path and the new text of the lock file.
    pub lock: Option<(PathBuf, String)>,
    /// The lines that the project needs, by the file that they go into.
    pub lines_to_add: Vec<Edit>,
}

impl Session {
    /// What exporting to `folder` would do. Anything else in that folder is left alone.
    pub fn export(&self, folder: &Path) -> Result<Export> {
        let folder = real_path(&self.host.current_dir.join(folder));
        if folder.iter().any(|part| part == FOLDER) {
            return Err(Error::usage(
                "an export can't be written to .cudaconf",
                "name a folder such as third_party/cuda",
            ));
        }
        let resolution = plan::resolve(
            &Context {
                is_export: true,
                ..self.context()
            },
            &self.layers.wishes(),
        );
        let mut plan = self.plan(&resolution)?;
        plan.bazel_downloads = self.bazel_downloads();
        plan.check_can_be_exported()?;
        plan.exported_to = Some(self.place_in_project(&folder)?.to_owned());

        let mut changes = Vec::new();
        for (name, tree) in render::export(&plan)? {
            let trees = [(Owner::Configuration(None), tree)].into();
            changes.push(diff::changes(read_disk(&folder, name, [])?, &trees, &[])?);
        }
        Ok(Export {
            resolution,
            changes,
            folder,
            lock: self
                .workspace
                .root
                .as_ref()
                .map(|root| root.join(LOCK_FILE))
                .zip(self.lock_to_write()),
            lines_to_add: render::lines_for_export(&plan)?,
        })
    }

    /// A folder outside the workspace is assumed to end up in a project's root, under the same name.
    fn place_in_project<'a>(&self, folder: &'a Path) -> Result<&'a Path> {
        let inside = self
            .workspace
            .root
            .as_ref()
            .and_then(|root| folder.strip_prefix(root).ok());
        let place = inside.or(folder.file_name().map(Path::new));
        place
            .filter(|place| !place.as_os_str().is_empty())
            .ok_or_else(|| {
                Error::usage(
                    format!("{} is a root folder", folder.display()),
                    "give the export its own folder, such as third_party/cuda",
                )
            })
    }
}

impl Export {
    pub fn apply(&self, host: &Host, force: bool) -> Result<()> {
        write::in_new_folder(&self.folder, || {
            let lock = lock(host, &self.folder, Access::Write)?;
            commit(&self.folder, &self.changes, force, &lock)
        })?;
        self.lock
            .iter()
            .try_for_each(|(path, text)| write::save(path, text))
    }
}
