//! Computes the new contents of `.cudaconf`, and the edits to the user's files.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    Change, ChangeSet, Disk, FileStatus, Role, Staged, edit,
    manifest::{self, Manifest, Owner},
};
use crate::{
    base::Result,
    render::{Edit, Entry, Tree},
    workspace::layout::SAVED_FILE,
};

/// Replaces the files of each owner in `trees`, whose paths are relative to `.cudaconf`. Other owners'
/// files, and files that cudaconf never wrote, are kept. If no generated file remains, the edits are undone.
pub fn changes(disk: Disk, trees: &BTreeMap<Owner, Tree>, edits: &[Edit]) -> Result<ChangeSet> {
    let old = Manifest::of(&disk)?;
    let mut next = old.clone();
    let mut replaced = BTreeSet::new();
    for (owner, tree) in trees {
        replaced.extend(
            next.files
                .remove(&owner.name())
                .unwrap_or_default()
                .into_keys(),
        );
        if !tree.is_empty() {
            next.files.insert(
                owner.name(),
                tree.iter()
                    .map(|(path, entry)| (path.clone(), manifest::digest(entry)))
                    .collect(),
            );
        }
    }
    let new: BTreeMap<&Path, &Entry> = trees
        .values()
        .flatten()
        .map(|(path, entry)| (path.as_path(), entry))
        .collect();
    let folders: BTreeSet<&Path> = new
        .keys()
        .flat_map(|path| path.ancestors().skip(1))
        .collect();
    let is_in_the_way = |path: &Path| {
        folders.contains(path) || path.ancestors().any(|above| new.contains_key(above))
    };

    let backups = free_backup_folder(&disk);
    let mut set = ChangeSet {
        backups: disk.name.join(&backups),
        ..ChangeSet::default()
    };
    edit_user_files(&mut set, &disk, &mut next, edits)?;
    let paths: BTreeSet<&Path> = disk
        .folder
        .keys()
        .map(PathBuf::as_path)
        .chain(new.keys().copied())
        .collect();
    for path in paths
        .into_iter()
        .filter(|path| *path != Path::new(manifest::FILE))
    {
        if !replaced.contains(path) && !is_in_the_way(path) {
            set.folder
                .insert(path.to_owned(), Staged::Kept(path.to_owned()));
            continue;
        }
        let change = compare(&disk, path, new.get(path).copied(), &old);
        if change.hand_edited {
            // The `.bak` extension keeps a backed-up BUILD file from becoming a package.
            set.folder.insert(
                backups.join(path).with_added_extension("bak"),
                Staged::Kept(path.to_owned()),
            );
        }
        if let Some(entry) = &change.new {
            set.folder
                .insert(path.to_owned(), stage(&disk, path, entry.clone()));
        }
        set.changes.push(change);
    }
    if !next.files.is_empty() {
        set.folder.insert(
            manifest::FILE.into(),
            stage(&disk, Path::new(manifest::FILE), next.entry()?),
        );
    }
    Ok(ChangeSet {
        before: disk,
        ..set
    })
}

fn stage(disk: &Disk, path: &Path, entry: Entry) -> Staged {
    let is_there = disk
        .folder
        .get(path)
        .is_some_and(|found| found.as_ref() == Some(&entry));
    if is_there {
        Staged::Kept(path.to_owned())
    } else {
        Staged::New(entry)
    }
}

fn compare(disk: &Disk, path: &Path, new: Option<&Entry>, manifest: &Manifest) -> Change {
    let found = disk.folder.get(path);
    let old = found.and_then(Option::as_ref);
    let status = match (found, new) {
        (None, _) => FileStatus::Added,
        (_, None) => FileStatus::Removed,
        _ if old == new => FileStatus::Same,
        _ => FileStatus::Changed,
    };
    let role = if path.ends_with(SAVED_FILE) {
        Role::Choices
    } else {
        Role::Generated
    };
    let is_ours = old.is_some_and(|old| {
        manifest.wrote(path, old) || new.map(manifest::digest) == Some(manifest::digest(old))
    });
    // Edits to the choices are read and carried over, so only removing them loses anything.
    let carried_over = role == Role::Choices && new.is_some();
    let hand_edited = found.is_some() && !is_ours && !carried_over;
    Change {
        path: disk.name.join(path),
        role,
        status,
        old: old.cloned(),
        new: new.cloned(),
        hand_edited,
    }
}

fn free_backup_folder(disk: &Disk) -> PathBuf {
    let is_free = |folder: &PathBuf| {
        !disk
            .folder
            .keys()
            .any(|path| path.starts_with(folder) || folder.starts_with(path))
    };
    let numbered = |top: &'static str| {
        (1..=disk.folder.len() + 1).map(move |number| Path::new(top).join(number.to_string()))
    };
    numbered("backups")
        .chain(numbered("backups.d"))
        .find(is_free)
        .unwrap_or_default()
}

fn edit_user_files(
    set: &mut ChangeSet,
    disk: &Disk,
    manifest: &mut Manifest,
    edits: &[Edit],
) -> Result<()> {
    let mut files = disk.user_files.clone();
    // A cloned manifest is untrusted, so never follow its symlinks out of the workspace.
    let is_ours = |applied: &edit::Applied| {
        disk.outside
            .get(&applied.path)
            .is_none_or(|stamp| applied.checkout.as_ref() == Some(stamp))
    };
    manifest.edits.retain(|applied| {
        is_ours(applied) && applied.is_in(files.get(&applied.path).and_then(Option::as_deref))
    });
    if manifest.files.is_empty() {
        for applied in manifest.edits.drain(..).rev() {
            let file = files.entry(applied.path.clone()).or_default();
            *file = applied.undo(file.as_deref());
        }
    }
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
    let shown = |bytes: &Option<Vec<u8>>| {
        bytes
            .as_deref()
            .map(|bytes| Entry::text(String::from_utf8_lossy(bytes)))
    };
    for (path, new) in files {
        let old = disk.user_files.get(&path).unwrap_or(&None);
        if *old == new {
            continue;
        }
        let status = match (old, &new) {
            (None, _) => FileStatus::Added,
            (_, None) => FileStatus::Removed,
            _ => FileStatus::Changed,
        };
        set.changes.push(Change {
            path: path.clone(),
            role: Role::Users,
            status,
            old: shown(old),
            new: shown(&new),
            hand_edited: false,
        });
        set.user_files.push((path, new));
    }
    Ok(())
}
