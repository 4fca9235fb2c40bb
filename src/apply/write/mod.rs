//! Writes to the disk. A write does exactly what was previewed, or nothing.

mod staging;
mod user_file;

pub use staging::scratch;
pub use user_file::save;

use std::{fs::File, path::Path};

use anyhow::Context;

use super::diff::ChangeSet;
use crate::base::Result;

/// Keeps other runs of cudaconf from writing to a workspace until it is dropped.
pub struct Lock {
    _root: File,
}

/// Any number of runs may read at once, but a run that writes must be alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

impl Lock {
    /// Calls `before_waiting` if another run holds the lock.
    pub fn take(root: &Path, access: Access, before_waiting: impl FnOnce()) -> Result<Self> {
        let folder = File::open(root).with_context(|| format!("can't open {}", root.display()))?;
        let attempt = match access {
            Access::Read => folder.try_lock_shared(),
            Access::Write => folder.try_lock(),
        };
        // Other errors are ignored, because some network file systems have no locks. A write is
        // still refused there if the disk has changed since its preview.
        if let Err(std::fs::TryLockError::WouldBlock) = attempt {
            before_waiting();
            match access {
                Access::Read => folder.lock_shared()?,
                Access::Write => folder.lock()?,
            }
        }
        Ok(Self { _root: folder })
    }
}

/// Removes what an interrupted run left beside `folder`.
pub fn tidy(folder: &Path, _lock: &Lock) -> Result<()> {
    Ok(staging::tidy(folder)?)
}

pub fn create_folder(path: &Path) -> Result<()> {
    Ok(fs_err::create_dir_all(path)?)
}

pub fn apply(root: &Path, changes: &ChangeSet, _lock: &Lock) -> Result<()> {
    let result = stage_and_commit(root, changes);
    let tidied = staging::tidy(&root.join(&changes.before.name));
    result.context("nothing was changed, since the write failed")?;
    Ok(tidied?)
}

fn stage_and_commit(root: &Path, changes: &ChangeSet) -> anyhow::Result<()> {
    let live = root.join(&changes.before.name);
    if changes.changes_folder() {
        staging::stage(&live, &changes.folder)?;
    }
    // This order makes an interrupted write harmless. A normal write saves the manifest before it edits
    // the user's files. A removal undoes the edits while the manifest that records them still exists.
    let removing = !changes
        .folder
        .contains_key(Path::new(super::diff::MANIFEST_FILE));
    let exchange = || {
        if changes.changes_folder() {
            staging::exchange(&live)
        } else {
            Ok(())
        }
    };
    if removing {
        edit_user_files(root, changes)?;
        exchange().inspect_err(|_| restore_user_files(root, changes))
    } else {
        exchange()?;
        edit_user_files(root, changes).inspect_err(|_| {
            // Swap the old folder back. The first error is the one to report.
            let _ = exchange();
        })
    }
}

fn edit_user_files(root: &Path, changes: &ChangeSet) -> anyhow::Result<()> {
    let mut files: Vec<_> = changes.user_files.iter().collect();
    // Edit the rc files last, because their import is what turns the configuration on.
    files.sort_by_key(|(path, _)| path.to_string_lossy().contains("bazelrc"));
    for (path, bytes) in files {
        if let Err(error) = user_file::set(&root.join(path), bytes.as_deref()) {
            restore_user_files(root, changes);
            return Err(error);
        }
    }
    Ok(())
}

fn restore_user_files(root: &Path, changes: &ChangeSet) {
    for (path, _) in &changes.user_files {
        let _ = user_file::set(
            &root.join(path),
            changes
                .before
                .user_files
                .get(path)
                .and_then(Option::as_deref),
        );
    }
}
