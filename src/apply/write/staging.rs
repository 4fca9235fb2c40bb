//! Stages a folder whole beside the old one, and exchanges the two.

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
/// Where the old folder waits on a file system that can't exchange two names.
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
    match (exists(&staging), exists(live)) {
        (true, false) => fs::rename(staging, live)?,
        (false, true) => fs::rename(live, staging)?,
        (true, true) if renameat_with(CWD, &staging, CWD, live, RenameFlags::EXCHANGE).is_err() => {
            fs::rename(live, &previous)?;
            fs::rename(&staging, live)?;
            fs::rename(&previous, &staging)?;
        }
        _ => {}
    }
    Ok(())
}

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
        // This removes links, and never what they lead to.
        fs::remove_dir_all(leftover)
            .or_else(|error| fs::remove_file(leftover).map_err(|_| error))?;
    }
    Ok(())
}

/// `tree` in a new folder under `parent`, which goes when the result is dropped.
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

/// Most entries share their folder with the one before, so it is made only when found missing.
fn in_its_folder(path: &Path, make: impl Fn() -> io::Result<()>) -> io::Result<()> {
    make().or_else(|error| match path.parent() {
        Some(parent) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| make())
        }
        _ => Err(error),
    })
}

fn create(path: &Path, entry: &Entry) -> io::Result<()> {
    in_its_folder(path, || match entry {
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

fn keep(from: &Path, to: &Path) -> io::Result<()> {
    in_its_folder(to, || fs::hard_link(from, to)).or_else(|_| match fs::read_link(from) {
        Ok(target) => create(to, &Entry::Link(target)),
        Err(_) => {
            in_its_folder(to, || fs::copy(from, to).map(drop))?;
            std::fs::File::open(to)?.set_modified(fs::metadata(from)?.modified()?)
        }
    })
}
