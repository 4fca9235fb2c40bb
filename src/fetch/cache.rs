//! The cache folder, which holds prepared sources, downloaded archives and a staging folder.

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

/// Lists the size and path of every other file in a prepared folder. `source.bzl` looks for it too.
const CONTENTS_FILE: &str = "contents.txt";
const STAGING_PREFIX: &str = "staging-";

/// Whether every listed file exists with its listed size. Cache cleaners may delete single files.
pub fn is_complete(prepared: &Path) -> bool {
    let is_there = |line: &str| {
        let size = |path| fs::metadata(prepared.join(path)).map(|file| file.len().to_string());
        line.split_once(' ')
            .is_some_and(|(listed, path)| size(path).is_ok_and(|size| size == listed))
    };
    fs::read_to_string(prepared.join(CONTENTS_FILE))
        .is_ok_and(|list| !list.is_empty() && list.lines().all(is_there))
}

/// Reads the archive that an earlier run downloaded. Fails if it has changed since.
pub fn read_download(source: &NcclSource) -> io::Result<Vec<u8>> {
    let path = download_path(source);
    let bytes = read_file(&path)?;
    let is_intact = fs::read_to_string(path.with_extension("sha256"))? == sha256(&bytes);
    if is_intact {
        Ok(bytes)
    } else {
        Err(io::Error::other(format!("{} is damaged", path.display())))
    }
}

fn download_path(source: &NcclSource) -> PathBuf {
    source
        .prepared
        .with_file_name(format!("{}.archive", source.origin.identity()))
}

/// A temporary work folder, which is deleted on drop. A lock allows only one at a time.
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
            // Continue if the file system has no locks, because publishing is an atomic rename.
            let has_lock = match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    progress("wait for another cudaconf that is preparing NCCL");
                    lock.lock().is_ok()
                }
                outcome => outcome.is_ok(),
            };
            for entry in fs::read_dir(cache)?.flatten() {
                if has_lock
                    && entry
                        .file_name()
                        .to_string_lossy()
                        .starts_with(STAGING_PREFIX)
                {
                    // A killed run left this folder behind. Failing to remove it does no harm.
                    let _ = fs::remove_dir_all(entry.path());
                }
            }
            Ok(Self {
                source,
                folder: tempfile::Builder::new()
                    .prefix(STAGING_PREFIX)
                    .tempdir_in(cache)?,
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
        let path = download_path(self.source);
        fs::write(self.path("archive"), bytes)?;
        fs::write(path.with_extension("sha256"), sha256(bytes))?;
        fs::rename(self.path("archive"), path)
    }

    /// Writes `tree` as the prepared folder, replacing a damaged one.
    pub fn publish(&self, tree: &SourceTree) -> io::Result<()> {
        let new = self.path("new");
        let prepared = &self.source.prepared;
        tree.write(&new)?;
        let list: String = tree
            .0
            .iter()
            .map(|(path, bytes)| format!("{} {path}\n", bytes.len()))
            .collect();
        fs::write(new.join(CONTENTS_FILE), list)?;
        if prepared.symlink_metadata().is_ok() && !is_complete(prepared) {
            fs::rename(prepared, self.path("damaged"))?;
        }
        match fs::rename(new, prepared) {
            // Another run published the same source first.
            Err(_) if is_complete(prepared) => Ok(()),
            result => result,
        }
    }
}
