//! What is in `.cudaconf` and in the user's files right now.

use std::{
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use fs_err as fs;

use super::text::{TEXT_LIMIT, read_bytes};
use crate::{
    apply::diff::Disk,
    base::{
        error::{Error, Result},
        text::sha256,
    },
    choices::file::SAVED_FILE,
    render::Entry,
    workspace::FOLDER,
};

/// The folder called `name`, never following a link in it, and each of the user's `files`.
pub fn disk(root: &Path, name: impl AsRef<Path>, files: impl IntoIterator<Item = PathBuf>) -> Result<Disk> {
    let mut disk = Disk { name: name.as_ref().into(), ..Disk::default() };
    let top = root.join(name);
    let mut folders = match fs::symlink_metadata(&top) {
        Ok(found) if found.is_dir() => vec![PathBuf::new()],
        Ok(_) => {
            return Err(Error::usage(format!("{} is not a plain folder", top.display()), "move it out of the way"));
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
                disk.folder.insert(path, Some(Entry::Link(fs::read_link(item.path())?)));
            } else {
                let text =
                    read_bytes(&item.path(), TEXT_LIMIT).ok().flatten().and_then(|bytes| String::from_utf8(bytes).ok());
                let executable = item.metadata()?.mode() & 0o100 != 0;
                disk.folder.insert(path, text.map(|text| Entry::File { text, executable }));
            }
        }
    }
    with_user_files(disk, root, files)
}

/// `disk` with the bytes of each of `files`.
pub fn with_user_files(mut disk: Disk, root: &Path, files: impl IntoIterator<Item = PathBuf>) -> Result<Disk> {
    for path in files {
        let real = real_path(&root.join(&path));
        if !real.strip_prefix(root).is_ok_and(|inside| inside.iter().all(|part| part != ".git")) {
            disk.outside.insert(path.clone(), checkout_stamp(root));
        }
        let bytes = read_bytes(&root.join(&path), TEXT_LIMIT)?;
        disk.user_files.insert(path, bytes);
    }
    Ok(disk)
}

/// The profiles that have been generated, sorted.
pub fn profiles(root: &Path) -> Vec<String> {
    let folders = fs::read_dir(root.join(FOLDER).join("profiles")).into_iter().flatten().flatten();
    let configured = folders.filter(|folder| folder.path().join(SAVED_FILE).is_file());
    let mut names: Vec<_> = configured.filter_map(|folder| folder.file_name().into_string().ok()).collect();
    names.retain(|name| crate::choices::file::check_profile_name(name).is_ok());
    names.sort();
    names
}

/// `path` with the links and `..` resolved in as much of it as exists.
pub fn real_path(path: &Path) -> PathBuf {
    let real = |above: &Path| Some(above.canonicalize().ok()?.iter().chain(path.strip_prefix(above).ok()?).collect());
    path.ancestors().find_map(real).unwrap_or_else(|| path.to_owned())
}

/// Tells this checkout from every clone of it, in a way that a repository can't foresee.
pub fn checkout_stamp(root: &Path) -> String {
    let identity = fs::metadata(root).map(|folder| (folder.ino(), folder.uid(), folder.created().ok())).ok();
    sha256(format!("{identity:?}"))[..16].to_owned()
}

/// Whether `path` is in the workspace, leads into it, or climbs out of it to a folder that holds it.
pub fn is_inside(root: &Path, path: &Path) -> bool {
    let climbs = path.iter().any(|part| part == "..");
    let leads_in =
        |real: PathBuf| real.starts_with(root) || (climbs || path.starts_with("/proc")) && root.starts_with(real);
    let through_links = path.ancestors().any(|above| above.canonicalize().is_ok_and(|real| real.starts_with(root)));
    path.is_absolute() && (!climbs && through_links || path.canonicalize().is_ok_and(leads_in))
}
