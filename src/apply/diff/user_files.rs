//! Computes the new contents of the user's own files.

use std::path::{Path, PathBuf};

use super::{Change, ChangeSet, Disk, FileStatus, Role, edit, manifest::Manifest};
use crate::{
    base::Result,
    render::{Edit, Entry},
};

/// Makes `edits`, or takes the recorded ones back if `manifest` has no files left. With no record at all,
/// `edits` are what is taken back.
pub(super) fn edit_user_files(
    set: &mut ChangeSet,
    disk: &Disk,
    manifest: &mut Manifest,
    had_manifest: bool,
    edits: &[Edit],
) -> Result<()> {
    let mut files = disk.user_files.clone();
    // A cloned manifest is untrusted, so never follow its symlinks out of the workspace.
    let is_ours = |applied: &edit::Applied| {
        disk.outside
            .get(&applied.path)
            .is_none_or(|stamp| applied.checkout.as_ref() == Some(stamp))
    };
    manifest.edits.retain(is_ours);
    if manifest.files.is_empty() {
        if !had_manifest {
            let inside = edits
                .iter()
                .filter(|edit| !disk.outside.contains_key(&edit.path));
            manifest.edits.extend(inside.map(edit::Applied::assumed));
        }
        for applied in manifest.edits.drain(..).rev() {
            let file = files.entry(applied.path.clone()).or_default();
            if applied.has_outdated_lines(file.as_deref()) {
                set.not_restored.push(applied.path.clone());
            }
            *file = applied.undo(file.as_deref());
        }
    } else {
        manifest
            .edits
            .retain(|applied| applied.is_in(files.get(&applied.path).and_then(Option::as_deref)));
        for (index, wanted) in edits.iter().enumerate() {
            let file = files.entry(wanted.path.clone()).or_default();
            // Every configuration asks for the same edits. Apply each once, since it changes the line numbers.
            if !edits[..index].contains(wanted)
                && let Some((bytes, mut applied)) = edit::apply(wanted, file.as_deref())?
            {
                *file = Some(bytes);
                applied.checkout = disk.outside.get(&wanted.path).cloned();
                manifest.edits.push(applied);
            }
        }
    }
    for (path, new) in files {
        let old = disk.user_files.get(&path).unwrap_or(&None);
        set.changes.extend(change(&path, old, &new));
        if *old != new {
            set.user_files.push((path, new));
        }
    }
    Ok(())
}

impl ChangeSet {
    /// Also writes or removes a whole file, which the manifest does not record. `before` must have read it.
    pub fn replace_user_file(&mut self, path: PathBuf, text: Option<String>) {
        let new = text.map(String::into_bytes);
        if let Some(change) = change(
            &path,
            self.before.user_files.get(&path).unwrap_or(&None),
            &new,
        ) {
            self.changes.insert(self.user_files.len(), change);
            self.user_files.push((path, new));
        }
    }
}

fn change(path: &Path, old: &Option<Vec<u8>>, new: &Option<Vec<u8>>) -> Option<Change> {
    let shown = |bytes: &Option<Vec<u8>>| {
        bytes
            .as_deref()
            .map(|bytes| Entry::text(String::from_utf8_lossy(bytes)))
    };
    let status = match (old, new) {
        _ if old == new => return None,
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Removed,
        _ => FileStatus::Changed,
    };
    Some(Change {
        path: path.into(),
        role: Role::Users,
        status,
        old: shown(old),
        new: shown(new),
        hand_edited: false,
    })
}
