//! Writes a configuration where it can be checked in or published.

use std::path::{Path, PathBuf};

use super::{
    Session,
    preview::{commit, refuse_hand_edits},
};
use crate::{
    apply::{
        diff::{self, ChangeSet, Owner},
        write::{self, Lock},
    },
    base::error::{Error, Result},
    choices::Key,
    plan::{Image, Nccl, Plan, Resolution},
    render,
};

pub struct Export {
    pub resolution: Resolution,
    /// One for each repository.
    pub changes: Vec<ChangeSet>,
    pub folder: PathBuf,
}

impl Session {
    /// What exporting to `folder` would do. Whatever else is in that folder is left alone.
    pub fn export(&self, folder: &Path) -> Result<Export> {
        let folder = crate::workspace::read::real_path(&self.host.current_dir.join(folder));
        if folder.iter().any(|part| part == crate::workspace::FOLDER) {
            return Err(Error::usage("an export can't go in .cudaconf", "name a folder such as third_party/cuda"));
        }
        let resolution = self.resolve();
        let plan = self.plan(&resolution)?;
        if plan.cuda.as_ref().is_some_and(|cuda| !matches!(cuda.nccl, Nccl::Disabled | Nccl::System(_))) {
            let finding = crate::base::Finding::error(
                "export-needs-system-nccl",
                "an export holds none of NVIDIA's files, so it can't build NCCL",
            );
            return Err(finding.fix(format!("install NCCL in the image, or add --{} disabled", Key::Nccl)).into());
        }
        // Outside the workspace, it is taken to end up in a project's root under its own name.
        let inside = folder.strip_prefix(&self.workspace.root).ok().filter(|_| self.in_workspace());
        let place = inside.or(folder.file_name().map(Path::new)).filter(|place| !place.as_os_str().is_empty());
        let place = place.ok_or_else(|| {
            Error::usage(
                format!("{} is a root folder", folder.display()),
                "name a folder of its own, such as third_party/cuda",
            )
        })?;
        let plan =
            Plan { image: Some(Image::of(&self.layers.effective())), exported_to: Some(place.to_owned()), ..plan };
        let changes = render::export(&plan)?.into_iter().map(|(name, tree)| {
            diff::changes(
                crate::workspace::read::disk(&folder, name, [])?,
                &[(Owner::Configuration(None), tree)].into(),
                &[],
            )
        });
        Ok(Export { changes: changes.collect::<Result<_>>()?, resolution, folder })
    }
}

impl Export {
    pub fn apply(&self, force: bool) -> Result<()> {
        self.changes.iter().filter(|_| !force).try_for_each(refuse_hand_edits)?;
        write::create_folder(&self.folder)?;
        let lock = Lock::take(&self.folder)?;
        self.changes.iter().try_for_each(|changes| commit(&self.folder, changes, force, &lock))
    }
}
