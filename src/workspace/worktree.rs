//! Finds the main checkout of a git worktree, from git's own files.

use std::path::{Path, PathBuf};

use crate::base::text_file::read_text;

/// The workspace in the main checkout that corresponds to the one at `root`, if that is in a worktree.
pub fn in_main_checkout(root: &Path) -> Option<PathBuf> {
    let top = root
        .ancestors()
        .find(|folder| folder.join(".git").exists())?;
    let path_in = |file: PathBuf, prefix: &str| {
        let text = read_text(&file).ok()??;
        file.with_file_name(text.strip_prefix(prefix)?.trim())
            .canonicalize()
            .ok()
    };
    let private = path_in(top.join(".git"), "gitdir:")?;
    // An unpacked archive can hold a `.git` file, but cannot make the main checkout point back at it.
    if path_in(private.join("gitdir"), "")? != top.join(".git") {
        return None;
    }
    let common =
        path_in(private.join("commondir"), "").filter(|folder| folder.ends_with(".git"))?;
    Some(
        common
            .parent()?
            .iter()
            .chain(root.strip_prefix(top).ok()?)
            .collect(),
    )
}
