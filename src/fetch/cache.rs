//! The cache folder: prepared sources, the downloads behind them, and one run's work in progress.

use std::{
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use fs_err as fs;

use super::source_tree::{SourceTree, read_file};
use crate::{
    base::{Finding, FindingId, text::sha256},
    plan::NcclSource,
};

/// In a prepared folder: the size and path of each other file. `source.bzl` looks for it too.
const CONTENTS: &str = "contents.txt";
const STAGING: &str = "staging-";

/// Whether every file is still there. Cache cleaners take the old ones and leave the rest.
pub fn is_whole(prepared: &Path) -> bool {
    let is_there = |line: &str| {
        let size = |path| fs::metadata(prepared.join(path)).map(|file| file.len().to_string());
        line.split_once(' ')
            .is_some_and(|(listed, path)| size(path).is_ok_and(|size| size == listed))
    };
    fs::read_to_string(prepared.join(CONTENTS))
        .is_ok_and(|list| !list.is_empty() && list.lines().all(is_there))
}

/// The archive that an earlier run fetched, if it is still as that run left it.
pub fn read_download(source: &NcclSource) -> io::Result<Vec<u8>> {
    let path = download_of(source);
    let bytes = read_file(&path)?;
    let is_intact = fs::read_to_string(path.with_extension("sha256"))? == sha256(&bytes);
    if is_intact {
        Ok(bytes)
    } else {
        Err(io::Error::other(format!("{} is damaged", path.display())))
    }
}

fn download_of(source: &NcclSource) -> PathBuf {
    source
        .prepared
        .with_file_name(format!("{}.archive", source.origin.identity()))
}

/// A folder to work in, which goes when this does. One run at a time has one.
pub struct Staging<'a> {
    source: &'a NcclSource,
    folder: tempfile::TempDir,
    _lock: File,
}

impl<'a> Staging<'a> {
    pub fn open(source: &'a NcclSource, progress: &mut dyn FnMut(&str)) -> Result<Self, Finding> {
        let cache = source.prepared.parent().unwrap_or(&source.prepared);
        let mut open = || -> io::Result<Self> {
            fs::create_dir_all(cache)?;
            let lock = fs::File::create(cache.join("lock"))?.into_file();
            // Where the file system has no locks, publishing is still one step.
            let is_alone = match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    progress("wait for another cudaconf that is preparing NCCL");
                    lock.lock().is_ok()
                }
                outcome => outcome.is_ok(),
            };
            for entry in fs::read_dir(cache)?.flatten() {
                if is_alone && entry.file_name().to_string_lossy().starts_with(STAGING) {
                    // A killed run left it. If it can't be removed, it does no harm.
                    let _ = fs::remove_dir_all(entry.path());
                }
            }
            Ok(Self {
                source,
                folder: tempfile::Builder::new().prefix(STAGING).tempdir_in(cache)?,
                _lock: lock,
            })
        };
        open().map_err(|error| {
            Finding::error(
                FindingId::CacheUnusable,
                format!(
                    "NCCL's source can't be prepared in {}: {error}",
                    cache.display()
                ),
            )
            .advice("set XDG_CACHE_HOME to a folder that you can write to")
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn keep_download(&self, bytes: &[u8]) -> io::Result<()> {
        let path = download_of(self.source);
        fs::write(self.path("archive"), bytes)?;
        fs::write(path.with_extension("sha256"), sha256(bytes))?;
        fs::rename(self.path("archive"), path)
    }

    /// Makes `tree` the prepared folder, in place of a damaged one.
    pub fn publish(&self, tree: &SourceTree) -> io::Result<()> {
        let (new, prepared) = (self.path("new"), &self.source.prepared);
        tree.write(&new)?;
        let list: String = tree
            .0
            .iter()
            .map(|(path, bytes)| format!("{} {path}\n", bytes.len()))
            .collect();
        fs::write(new.join(CONTENTS), list)?;
        if prepared.symlink_metadata().is_ok() && !is_whole(prepared) {
            fs::rename(prepared, self.path("damaged"))?;
        }
        fs::rename(new, prepared).or_else(|error| {
            if is_whole(prepared) {
                Ok(())
            } else {
                Err(error)
            }
        })
    }
}
