//! What is in `.cudaconf` and in the user's files right now.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use fs_err as fs;

use super::diff::Disk;
use crate::{
    base::{
        Error, Result,
        text_file::{TEXT_LIMIT, read_bytes},
    },
    render::Entry,
    workspace::paths::{checkout_stamp, real_path},
};

/// Reads the folder called `name` without following its symlinks, and each of the user's `files`.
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
                format!("{} is not a plain folder", top.display()),
                "move it out of the way",
            ));
        }
        Err(_) => Vec::new(),
    };
    while let Some(folder) = folders.pop() {
        for item in fs::read_dir(top.join(&folder))? {
            let item = item?;
            let (path, kind) = (folder.join(item.file_name()), item.file_type()?);
            if kind.is_dir() {
                folders.push(path);
            } else if kind.is_symlink() {
                disk.folder
                    .insert(path, Some(Entry::Link(fs::read_link(item.path())?)));
            } else {
                let text = read_bytes(&item.path(), TEXT_LIMIT)
                    .ok()
                    .flatten()
                    .and_then(|bytes| String::from_utf8(bytes).ok());
                let executable = item.metadata()?.mode() & 0o100 != 0;
                disk.folder
                    .insert(path, text.map(|text| Entry::File { text, executable }));
            }
        }
    }
    with_user_files(disk, root, files)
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
        let bytes = read_bytes(&root.join(&path), TEXT_LIMIT)?;
        disk.user_files.insert(path, bytes);
    }
    Ok(disk)
}
