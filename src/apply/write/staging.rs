//! Builds the whole new folder beside the old one, and then swaps the two.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use fs_err::{self as fs, os::unix::fs::OpenOptionsExt};
use rustix::fs::{CWD, RenameFlags, renameat_with};

use crate::{
    apply::diff::Staged,
    render::{Entry, Tree},
};

const STAGING: &str = "staging";
/// The old folder's temporary extension, on a file system that cannot swap two names atomically.
const PREVIOUS: &str = "staging-old";

fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn stage(live: &Path, files: &BTreeMap<PathBuf, Staged>) -> Result<()> {
    let staging = live.with_added_extension(STAGING);
    for (path, staged) in files {
        let to = staging.join(path);
        match staged {
            Staged::New(entry) => create(&to, entry)?,
            Staged::Kept(old) => keep(&live.join(old), &to)?,
        }
    }
    Ok(())
}

/// Swaps the staged folder and the live one, either of which may be absent. A second call swaps them back.
pub fn exchange(live: &Path) -> Result<()> {
    let [staging, previous] = [STAGING, PREVIOUS].map(|ending| live.with_added_extension(ending));
    if !exists(&staging) {
        if exists(live) {
            fs::rename(live, staging)?;
        }
    } else if !exists(live) {
        fs::rename(staging, live)?;
    } else if renameat_with(CWD, &staging, CWD, live, RenameFlags::EXCHANGE).is_err() {
        fs::rename(live, &previous)?;
        fs::rename(&staging, live)?;
        fs::rename(&previous, &staging)?;
    }
    Ok(())
}

/// Restores the old folder if a swap was interrupted, and removes the staging folders.
pub fn tidy(live: &Path) -> Result<()> {
    let [staging, previous] = [STAGING, PREVIOUS].map(|ending| live.with_added_extension(ending));
    if previous
        .symlink_metadata()
        .is_ok_and(|found| found.is_dir())
        && !exists(live)
    {
        fs::rename(&previous, live)?;
    }
    for leftover in [staging, previous].iter().filter(|path| exists(path)) {
        // This removes symlinks without following them.
        fs::remove_dir_all(leftover)
            .or_else(|error| fs::remove_file(leftover).map_err(|_| error))?;
    }
    Ok(())
}

/// Writes `tree` to a new folder under `parent`. The folder is removed when the result is dropped.
pub fn scratch(parent: &Path, tree: &Tree) -> Result<tempfile::TempDir> {
    fs::create_dir_all(parent)?;
    let folder = tempfile::Builder::new()
        .prefix("cudaconf-")
        .tempdir_in(parent)
        .context("making a scratch folder")?;
    for (path, entry) in tree {
        create(&folder.path().join(path), entry)?;
    }
    Ok(folder)
}

/// Calls `make`, and retries after creating the parent folder if that is missing. It usually exists already.
fn with_parent_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> io::Result<()> {
    let result = make();
    if let Err(error) = &result
        && error.kind() == io::ErrorKind::NotFound
        && let Some(parent) = path.parent()
    {
        fs::create_dir_all(parent)?;
        return make();
    }
    result
}

fn create(path: &Path, entry: &Entry) -> io::Result<()> {
    with_parent_folder(path, || match entry {
        Entry::Link(target) => fs::os::unix::fs::symlink(target, path),
        Entry::File { text, executable } => {
            let mode = if *executable { 0o777 } else { 0o666 };
            fs::OpenOptions::new()
                .write(true)
                .create_new(true)
                .mode(mode)
                .open(path)?
                .write_all(text.as_bytes())
        }
    })
}

/// Reuses an existing file with its timestamp: by a hard link if possible, and otherwise by a copy.
fn keep(from: &Path, to: &Path) -> io::Result<()> {
    if with_parent_folder(to, || fs::hard_link(from, to)).is_ok() {
        return Ok(());
    }
    if let Ok(target) = fs::read_link(from) {
        return create(to, &Entry::Link(target));
    }
    with_parent_folder(to, || {
        fs::copy(from, to)?;
        Ok(())
    })?;
    std::fs::File::open(to)?.set_modified(fs::metadata(from)?.modified()?)
}
