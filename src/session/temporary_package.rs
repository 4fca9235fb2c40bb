//! A Bazel package that is in the workspace only while cudaconf builds it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    time::SystemTime,
};

use crate::{
    base::{Finding, FindingId, Result},
    workspace::{Workspace, layout::VERIFY_FOLDER},
};

/// Bazel creates or updates these on any build.
const WRITTEN_BY_BAZEL: [&str; 2] = ["MODULE.bazel", "MODULE.bazel.lock"];

/// A file's bytes, and when it was last changed.
struct FileState {
    bytes: Vec<u8>,
    modified: SystemTime,
}

impl FileState {
    fn read(path: &Path) -> Option<Self> {
        Some(Self {
            bytes: fs::read(path).ok()?,
            modified: path.metadata().ok()?.modified().ok()?,
        })
    }
}

/// Dropping it removes the package, and puts back what Bazel changed in the workspace.
pub struct TemporaryPackage {
    folder: PathBuf,
    written: Vec<PathBuf>,
    /// The files that Bazel may write, as they were. None means that the file did not exist.
    before: Vec<(PathBuf, Option<FileState>)>,
    _lock: File,
}

impl TemporaryPackage {
    pub fn label(name: &str) -> String {
        format!("//{VERIFY_FOLDER}:{name}")
    }

    /// Reuses the folder if a killed run left it behind.
    pub fn create(workspace: &Workspace) -> Result<Self> {
        let root = workspace.require_root()?;
        let folder = root.join(VERIFY_FOLDER);
        if folder.is_symlink() {
            let finding = Finding::error(
                FindingId::VerifyFolderTaken,
                format!(
                    "{VERIFY_FOLDER} is a symlink, but cudaconf needs that name for its own folder"
                ),
            );
            return Err(finding.run(format!("rm {VERIFY_FOLDER}")).into());
        }
        fs_err::create_dir_all(&folder)?;
        let lock = File::open(&folder)?;
        if lock
            .try_lock()
            .is_err_and(|error| matches!(error, fs::TryLockError::WouldBlock))
        {
            let finding = Finding::error(
                FindingId::VerifyFolderTaken,
                "another `cudaconf verify` is running in this workspace, or cudaconf is asking the farm",
            );
            return Err(finding.advice("wait for it to finish").into());
        }
        let mut before = Vec::new();
        for name in WRITTEN_BY_BAZEL {
            let path = root.join(name);
            let state = FileState::read(&path);
            // A file that exists but cannot be read is left alone.
            if state.is_some() || path.symlink_metadata().is_err() {
                before.push((path, state));
            }
        }
        let mut package = Self {
            folder,
            written: Vec::new(),
            before,
            _lock: lock,
        };
        package.write(".gitignore", "*\n")?;
        Ok(package)
    }

    pub fn write(&mut self, name: &str, text: &str) -> Result<()> {
        Ok(fs_err::write(self.make_room_for(name), text)?)
    }

    pub fn link(&mut self, name: &str, original: &Path) -> Result<()> {
        Ok(fs_err::os::unix::fs::symlink(
            original,
            self.make_room_for(name),
        )?)
    }

    /// Removes any symlink of that name, so that a write cannot follow it out of the folder.
    fn make_room_for(&mut self, name: &str) -> PathBuf {
        let path = self.folder.join(name);
        let _ = fs::remove_file(&path);
        self.written.push(path.clone());
        path
    }
}

impl Drop for TemporaryPackage {
    // Errors are ignored: `drop` cannot report them, and the next run reuses the folder.
    fn drop(&mut self) {
        for path in self.written.iter().rev() {
            let _ = fs::remove_file(path);
        }
        let _ = fs::remove_dir(&self.folder);
        for (path, before) in &self.before {
            let _ = match before {
                None => fs::remove_file(path),
                Some(FileState { bytes, .. }) if fs::read(path).is_ok_and(|now| now == *bytes) => {
                    Ok(())
                }
                // Bazel never edits an existing MODULE.bazel, so this change is the user's.
                Some(_) if path.ends_with("MODULE.bazel") => Ok(()),
                Some(FileState { bytes, modified }) => {
                    fs::write(path, bytes).and_then(|()| File::open(path)?.set_modified(*modified))
                }
            };
        }
    }
}
