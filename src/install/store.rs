//! The downloaded toolkits in the user's cache. A toolkit's folder is only ever replaced as a whole, and
//! folders share the files of a package through hard links.

use std::{
    collections::BTreeMap,
    fs::{File, TryLockError},
    io,
    path::{Path, PathBuf},
};

use fs_err as fs;
use rustix::fs::{CWD, RenameFlags, renameat_with};
use serde::{Deserialize, Serialize};

use super::{
    client::Failure,
    transfer::Fetch,
    unpack::{self, Contents},
};
use crate::{
    base::{
        DownloadFolder, Error, Finding, FindingId, Host, PackageFile, PackageSet, Platform, Result,
        parallel,
    },
    machine::{DOWNLOAD_PACKAGES, DOWNLOAD_RECORD, files},
};

#[derive(Clone)]
pub struct Store {
    toolkits: PathBuf,
    /// For the lock, unfinished downloads and the toolkit that is being put together.
    work: PathBuf,
}

/// What one folder holds.
#[derive(Serialize, Deserialize)]
pub struct Record {
    pub set: PackageSet,
    /// By the package's name.
    pub unpacked: BTreeMap<String, Unpacked>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Unpacked {
    sha256: String,
    pub contents: Contents,
}

/// Completes a file at the given path.
type Download<'a> = &'a (dyn Fn(&Fetch, &Path) -> Result<(), Failure> + Sync);

impl Store {
    pub fn of(host: &Host) -> Result<Self> {
        let folders = host.folders.as_ref().ok_or_else(|| {
            Error::usage("there is no home folder to keep downloads in", "set HOME")
        })?;
        Ok(Self {
            toolkits: folders.cache.join("toolkits"),
            work: folders.cache.join("downloads"),
        })
    }

    pub fn path(&self, folder: &DownloadFolder) -> PathBuf {
        self.toolkits.join(folder.to_string())
    }

    /// The folder that the packages are unpacked in.
    pub fn packages_path(&self, folder: &DownloadFolder) -> PathBuf {
        self.path(folder).join(DOWNLOAD_PACKAGES)
    }

    /// Oldest first.
    pub fn folders(&self) -> Vec<DownloadFolder> {
        let entries = std::fs::read_dir(&self.toolkits)
            .into_iter()
            .flatten()
            .flatten();
        let mut folders: Vec<DownloadFolder> = entries
            .filter_map(|entry| files::name(&entry.path()).parse().ok())
            .collect();
        folders.sort_by(|a, b| {
            (a.release.parts(), &a.pin, a.target).cmp(&(b.release.parts(), &b.pin, b.target))
        });
        folders
    }

    pub fn record(&self, folder: &DownloadFolder) -> Option<Record> {
        serde_json::from_slice(&fs::read(self.path(folder).join(DOWNLOAD_RECORD)).ok()?).ok()
    }

    /// The package, if `folder` has it and it has lost no file.
    fn intact<'a>(
        &self,
        folder: &DownloadFolder,
        record: &'a Record,
        name: &str,
        file: &PackageFile,
    ) -> Option<&'a Unpacked> {
        let root = self.packages_path(folder);
        let is_intact = |(path, size): (&PathBuf, &u64)| {
            root.join(path)
                .symlink_metadata()
                .is_ok_and(|found| found.len() == *size)
        };
        record.unpacked.get(name).filter(|package| {
            package.sha256 == file.sha256 && package.contents.iter().all(is_intact)
        })
    }

    pub(super) fn holds(
        &self,
        folder: &DownloadFolder,
        set: &PackageSet,
        platform: Platform,
    ) -> bool {
        self.record(folder).is_some_and(|record| {
            let has = |name: &str, file| self.intact(folder, &record, name, file).is_some();
            set.packages.iter().all(|package| {
                package
                    .file_for(platform)
                    .is_some_and(|file| has(&package.name, file))
            })
        })
    }

    /// A folder that has the package, with its files. `first` is the most likely one.
    pub(super) fn find(
        &self,
        name: &str,
        file: &PackageFile,
        first: &DownloadFolder,
    ) -> Option<(DownloadFolder, Unpacked)> {
        let is_same_major =
            |folder: &DownloadFolder| folder.release.major() == first.release.major();
        let others = self
            .folders()
            .into_iter()
            .filter(|folder| folder != first && is_same_major(folder));
        [first.clone()]
            .into_iter()
            .chain(others)
            .find_map(|folder| {
                let package = self
                    .intact(&folder, &self.record(&folder)?, name, file)?
                    .clone();
                Some((folder, package))
            })
    }

    /// Makes `folder` hold `set`. `on_wait` is called if another cudaconf must finish first.
    pub(super) fn add(
        &self,
        folder: &DownloadFolder,
        set: &PackageSet,
        platform: Platform,
        fetches: &[Fetch],
        download: Download,
        on_wait: &dyn Fn(),
    ) -> Result<()> {
        let _lock = self.lock(on_wait).map_err(unusable)?;
        // The other run may have done the work.
        if self.holds(folder, set, platform) {
            return Ok(());
        }
        let staging = self.empty_staging().map_err(unusable)?;
        let outcome = self
            .put_together(&staging, folder, set, platform, fetches, download)
            .and_then(|record| self.publish(&staging, folder, &record).map_err(unusable));
        let _ = fs::remove_dir_all(&staging);
        outcome?;
        fetches
            .iter()
            .for_each(|fetch| drop(fs::remove_file(self.partial_file(fetch))));
        Ok(())
    }

    fn partial_file(&self, fetch: &Fetch) -> PathBuf {
        self.work.join(&fetch.file.sha256)
    }

    fn put_together(
        &self,
        staging: &Path,
        folder: &DownloadFolder,
        set: &PackageSet,
        platform: Platform,
        fetches: &[Fetch],
        download: Download,
    ) -> Result<Record, Finding> {
        let root = staging.join(DOWNLOAD_PACKAGES);
        let mut record = Record {
            set: self.with_what_others_added(folder, set),
            unpacked: BTreeMap::new(),
        };
        let mut missing = Vec::new();
        for package in &record.set.packages {
            match package
                .file_for(platform)
                .and_then(|file| self.find(&package.name, file, folder))
            {
                Some((other, unpacked)) => {
                    let other = self.packages_path(&other);
                    unpacked
                        .contents
                        .keys()
                        .try_for_each(|path| share(&other.join(path), &root.join(path)))
                        .map_err(unusable)?;
                    record.unpacked.insert(package.name.clone(), unpacked);
                }
                None => missing.push(
                    fetches
                        .iter()
                        .find(|fetch| fetch.package == *package)
                        .ok_or_else(|| {
                            Finding::error(
                                FindingId::DownloadIncomplete,
                                format!(
                                    "{} was removed from the cache in the meantime",
                                    package.name
                                ),
                            )
                            .advice("run the command again")
                        })?,
                ),
            }
        }
        let unpack = |fetch: &&Fetch| {
            let (file, Fetch { package, .. }) = (self.partial_file(fetch), fetch);
            download(fetch, &file)?;
            let contents = if fetch.file.is_wheel() {
                unpack::wheel(&file, &root)
            } else {
                unpack::archive(
                    &file,
                    &root,
                    set.folder_of(package.component).as_ref(),
                    &package.name,
                )
            };
            contents.map_err(Failure::of_unpacking)
        };
        for (fetch, contents) in missing.iter().zip(parallel::map(&missing, unpack)) {
            let contents = contents.map_err(|failure| failure.as_finding(&fetch.url))?;
            record.unpacked.insert(
                fetch.package.name.clone(),
                Unpacked {
                    sha256: fetch.file.sha256.clone(),
                    contents,
                },
            );
        }
        // Of a file that two packages have, only one copy stays.
        for (path, size) in record
            .unpacked
            .values_mut()
            .flat_map(|package| &mut package.contents)
        {
            *size = fs::symlink_metadata(root.join(path))
                .map_err(unusable)?
                .len();
        }
        Ok(record)
    }

    /// `set`, with the libraries that another run has put into `folder` since `set` was chosen.
    fn with_what_others_added(&self, folder: &DownloadFolder, set: &PackageSet) -> PackageSet {
        let mut all = set.clone();
        if let Some(Record { set: now, .. }) = self
            .record(folder)
            .filter(|now| folder.pin.is_none() && now.set.source == set.source)
        {
            let is_new = |name: &str| set.packages.iter().all(|package| package.name != name);
            all.packages.extend(
                now.packages.into_iter().filter(|package| {
                    !set.with.contains(&package.component) && is_new(&package.name)
                }),
            );
            all.packages.sort_by(|a, b| a.name.cmp(&b.name));
            all.with.extend(now.with);
        }
        all
    }

    fn publish(&self, staging: &Path, folder: &DownloadFolder, record: &Record) -> io::Result<()> {
        let path = self.path(folder);
        fs::write(
            staging.join(DOWNLOAD_RECORD),
            serde_json::to_vec_pretty(record)?,
        )?;
        fs::create_dir_all(&self.toolkits)?;
        // Where the file system can't swap two folders, the old one is moved away first.
        if renameat_with(CWD, staging, CWD, &path, RenameFlags::EXCHANGE).is_err() {
            self.discard(&path)?;
            fs::rename(staging, &path)?;
        }
        Ok(())
    }

    pub fn remove(&self, folder: &DownloadFolder, on_wait: &dyn Fn()) -> Result<()> {
        let _lock = self.lock(on_wait).map_err(unusable)?;
        Ok(self.discard(&self.path(folder)).map_err(unusable)?)
    }

    /// Renames `folder` before deleting it, so that a kill leaves no half of it in its place.
    fn discard(&self, folder: &Path) -> io::Result<()> {
        let discarded = self.work.join("discarded");
        let _ = fs::remove_dir_all(&discarded);
        match fs::rename(folder, &discarded) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            renamed => renamed.and_then(|()| fs::remove_dir_all(discarded)),
        }
    }

    fn empty_staging(&self) -> io::Result<PathBuf> {
        let staging = self.work.join("staging");
        self.discard(&staging)?;
        fs::create_dir(&staging).map(|()| staging)
    }

    fn lock(&self, on_wait: &dyn Fn()) -> io::Result<File> {
        fs::create_dir_all(&self.work)?;
        let lock = fs::File::create(self.work.join("lock"))?.into_file();
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            on_wait();
            lock.lock()?;
        }
        Ok(lock)
    }
}

fn share(old: &Path, new: &Path) -> io::Result<()> {
    fs::create_dir_all(new.parent().unwrap_or(new))?;
    if new.symlink_metadata().is_err() && fs::hard_link(old, new).is_err() {
        fs::copy(old, new)?;
    }
    Ok(())
}

fn unusable(error: io::Error) -> Finding {
    Finding::error(
        FindingId::CacheUnusable,
        format!("the downloads can't be stored: {error}"),
    )
    .advice("free some space, or set XDG_CACHE_HOME to another folder that you can write to")
}
