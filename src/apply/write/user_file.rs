//! Changes one file of the user's, keeping its mode, its owner and every link to it.

use std::{
    io::Write,
    os::unix::fs::{FileExt, MetadataExt},
    path::Path,
};

use anyhow::{Context, Result, bail};
use fs_err as fs;

/// Writes a file of choices, and the folders above it.
pub fn save(path: &Path, text: &str) -> crate::base::Result<()> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    Ok(set(path, Some(text.as_bytes()))?)
}

pub fn set(path: &Path, bytes: Option<&[u8]>) -> Result<()> {
    let old = fs::read(path).ok();
    match (old.as_deref(), bytes) {
        (old, new) if old == new => Ok(()),
        (Some(old), Some(new)) => change(path, old, new),
        (_, None) => Ok(fs::remove_file(path)?),
        // Never through a dangling link, which could lead anywhere.
        (None, _) if path.is_symlink() => bail!(
            "{} is a link that leads nowhere; mend or remove it",
            path.display()
        ),
        (None, Some(new)) => {
            let mut file = fs::OpenOptions::new()
                .write(true)
                .create_new(true)
                .open(path)?;
            Ok(file
                .write_all(new)
                .inspect_err(|_| drop(fs::remove_file(path)))?)
        }
    }
}

fn change(path: &Path, old: &[u8], new: &[u8]) -> Result<()> {
    // Opened first in any case, so that a read-only file is refused and not replaced.
    let file = fs::OpenOptions::new().write(true).open(path)?;
    let found = file.metadata()?;
    let same = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    // Adding or cutting a tail is one system call, and leaves the file itself in place.
    if same == old.len().min(new.len()) || found.nlink() > 1 {
        let written = file
            .file()
            .write_all_at(&new[same..], same as u64)
            .and_then(|()| file.set_len(new.len() as u64));
        if written.is_err() {
            let _ = file
                .file()
                .write_all_at(&old[same..], same as u64)
                .and_then(|()| file.set_len(old.len() as u64));
        }
        return written.with_context(|| format!("writing {}", path.display()));
    }
    let real = fs::canonicalize(path)?;
    let staged = real.with_added_extension("cudaconf-staging");
    let replace = || -> Result<()> {
        let _ = fs::remove_file(&staged);
        let mut file = fs::OpenOptions::new()
            .write(true)
            .create_new(true)
            .open(&staged)?;
        let _ = std::os::unix::fs::chown(&staged, Some(found.uid()), Some(found.gid()));
        file.set_permissions(found.permissions())?;
        file.write_all(new)?;
        file.sync_all()?;
        Ok(fs::rename(&staged, &real)?)
    };
    replace().inspect_err(|_| drop(fs::remove_file(&staged)))
}
