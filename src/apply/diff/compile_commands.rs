//! `compile_commands.json` is in the workspace's root, where editors look for it. A digest in `.cudaconf`
//! tells cudaconf's file from one that the user or another tool wrote.

use std::path::Path;

use super::{ChangeSet, Disk, folder, manifest::Owner};
use crate::{
    base::{Finding, FindingId, Result, text::sha256},
    render::{Entry, editor_files},
    workspace::layout::{COMPILE_COMMANDS, configuration_folder},
};

const DIGEST_FILE: &str = "compile_commands.sha256";

fn digest(bytes: &[u8]) -> Entry {
    Entry::text(sha256(bytes) + "\n")
}

/// Whether cudaconf has written the file, so that a removal must read it.
pub fn has_compile_commands(disk: &Disk) -> bool {
    disk.folder.contains_key(Path::new(DIGEST_FILE))
}

fn is_users(disk: &Disk) -> bool {
    let recorded = disk
        .folder
        .get(Path::new(DIGEST_FILE))
        .and_then(Option::as_ref);
    let found = disk
        .user_files
        .get(Path::new(COMPILE_COMMANDS))
        .and_then(Option::as_deref);
    disk.outside.contains_key(Path::new(COMPILE_COMMANDS))
        || found.is_some_and(|bytes| recorded != Some(&digest(bytes)))
}

/// `disk` must have read the file.
pub fn with_compile_commands(disk: Disk, text: String) -> Result<ChangeSet> {
    if is_users(&disk) {
        let summary = format!(
            "{COMPILE_COMMANDS} was written or changed by someone else, so it is left as it is"
        );
        return Err(Finding::error(FindingId::EditorFileTaken, summary)
            .advice("move or delete it, and run `cudaconf editor` again")
            .into());
    }
    let mut tree = editor_files();
    tree.insert(DIGEST_FILE.into(), digest(text.as_bytes()));
    let mut changes = folder::changes(disk, &[(Owner::Editor, tree)].into(), &[])?;
    changes.replace_user_file(COMPILE_COMMANDS.into(), Some(text));
    Ok(changes)
}

/// Adds the file to the removal of everything, or of the profile that it points into, unless it has become the user's.
pub fn remove_compile_commands(changes: &mut ChangeSet, profile: Option<&str>) {
    let text = changes
        .before
        .user_files
        .get(Path::new(COMPILE_COMMANDS))
        .and_then(Option::as_deref);
    let points_into_profile = profile.zip(text).is_some_and(|(name, text)| {
        let folder = format!("{}/", configuration_folder(Some(name)).display());
        String::from_utf8_lossy(text).contains(&folder)
    });
    if (changes.removes_everything() || points_into_profile) && !is_users(&changes.before) {
        changes.replace_user_file(COMPILE_COMMANDS.into(), None);
    }
}
