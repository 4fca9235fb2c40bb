//! What is in `.cudaconf` and in the user's files right now.

use std::{
    collections::BTreeSet,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use fs_err as fs;

use super::diff::{Disk, Ownership};
use crate::{
    base::{
        Error, Result,
        text_file::{MEGABYTE, TEXT_LIMIT, read_bytes},
    },
    render::Entry,
    workspace::{
        layout::{COMPILE_COMMANDS, HIDDEN, hidden_place},
        paths::{checkout_stamp, real_path},
    },
};

const COMPILE_COMMANDS_LIMIT: u64 = 2048 * MEGABYTE;

/// Reads the folder called `name` following only its links to the generated repositories, and each of the user's `files`.
pub fn read_disk(
    root: &Path,
    name: impl AsRef<Path>,
    files: impl IntoIterator<Item = PathBuf>,
) -> Result<Disk> {
    let mut disk = Disk {
        name: name.as_ref().into(),
        ..Disk::default()
    };
    let top = root.join(name);
    let mut folders = match fs::symlink_metadata(&top) {
        Ok(found) if found.is_dir() => vec![PathBuf::new()],
        Ok(_) => {
            return Err(Error::usage(
                format!("{} is not a regular folder", top.display()),
                "move or rename it",
            ));
        }
        Err(_) => Vec::new(),
    };
    let mut linked = BTreeSet::new();
    while let Some(folder) = folders.pop() {
        if linked.contains(&folder) {
            continue;
        }
        let found = fs::metadata(top.join(&folder))?;
        let ownership = Ownership {
            mode: found.mode() & 0o7777,
            user: found.uid(),
            group: found.gid(),
        };
        disk.subfolders.insert(folder.clone(), ownership);
        for item in fs::read_dir(top.join(&folder))? {
            let item = item?;
            let (path, kind) = (folder.join(item.file_name()), item.file_type()?);
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_symlink() && is_link_to_repository(&item.path()) {
                linked.insert(folder.join(hidden_place(&item.file_name())));
                folders.push(path);
            } else if kind.is_symlink() {
                disk.folder
                    .insert(path, Some(Entry::Link(fs::read_link(item.path())?)));
            } else {
                let text = read_bytes(&item.path(), TEXT_LIMIT)
                    .ok()
                    .flatten()
                    .and_then(|bytes| Some(String::from_utf8(bytes).ok()?.into()));
                let executable = item.metadata()?.mode() & 0o100 != 0;
                disk.folder
                    .insert(path, text.map(|text| Entry::File { text, executable }));
            }
        }
    }
    with_user_files(disk, root, files)
}

fn is_link_to_repository(link: &Path) -> bool {
    let place = hidden_place(link.file_name().unwrap_or_default());
    let is_plain_folder = |path: PathBuf| path.symlink_metadata().is_ok_and(|found| found.is_dir());
    link.read_link().is_ok_and(|target| target == place)
        && is_plain_folder(link.with_file_name(HIDDEN))
        && is_plain_folder(link.with_file_name(place))
}

/// `disk` with the bytes of each of `files`.
pub fn with_user_files(
    mut disk: Disk,
    root: &Path,
    files: impl IntoIterator<Item = PathBuf>,
) -> Result<Disk> {
    for path in files {
        let real = real_path(&root.join(&path));
        if !real
            .strip_prefix(root)
            .is_ok_and(|inside| inside.iter().all(|part| part != ".git"))
        {
            disk.outside.insert(path.clone(), checkout_stamp(root));
        }
        let limit = if path == Path::new(COMPILE_COMMANDS) {
            COMPILE_COMMANDS_LIMIT
        } else {
            TEXT_LIMIT
        };
        let bytes = read_bytes(&root.join(&path), limit)?;
        disk.user_files.insert(path, bytes);
    }
    Ok(disk)
}
