//! Computes the new contents of `.cudaconf`.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::{Path, PathBuf},
};

use super::{
    Change, ChangeSet, Disk, FileStatus, Ownership, Role, Staged,
    manifest::{self, Manifest, Owner},
    user_files::edit_user_files,
};
use crate::{
    base::Result,
    choices::file::users_comments,
    render::{Edit, Entry, Tree},
    workspace::layout::{self, SAVED_FILE},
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
        // Whatever still shows under the hidden name has lost its link.
        let is_unlinked = layout::shown_path(path)
            .is_some_and(|shown| new.contains_key(&*shown) || replaced.contains(&shown));
        is_unlinked
            || folders.contains(path)
            || path.ancestors().any(|above| new.contains_key(above))
    };

    let backups = free_backup_folder(&disk);
    let mut set = ChangeSet {
        backups: disk.name.join(&backups),
        ..ChangeSet::default()
    };
    edit_user_files(&mut set, &disk, &mut next, !old.files.is_empty(), edits)?;
    let paths: BTreeSet<&Path> = disk
        .folder
        .keys()
        .map(PathBuf::as_path)
        .chain(new.keys().copied())
        .collect();
    for path in paths
        .into_iter()
        .filter(|path| *path != Path::new(manifest::FILE) || Manifest::name_is_taken(&disk))
    {
        let gives_way_to_manifest = path == Path::new(manifest::FILE) && !next.files.is_empty();
        if !replaced.contains(path) && !is_in_the_way(path) && !gives_way_to_manifest {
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
    set.subfolders = folders_that_stay(&disk, &set, &replaced);
    Ok(ChangeSet {
        before: disk,
        ..set
    })
}

/// Those that will hold something, and the user's empty ones.
fn folders_that_stay(
    disk: &Disk,
    set: &ChangeSet,
    replaced: &BTreeSet<PathBuf>,
) -> BTreeMap<PathBuf, Ownership> {
    let before: BTreeSet<_> = disk
        .folder
        .keys()
        .chain(replaced)
        .flat_map(|path| path.ancestors())
        .collect();
    let is_users_empty = |path: &&PathBuf| {
        !before.contains(path.as_path())
            && path.parent().is_some()
            && !path.iter().any(|part| part == layout::HIDDEN)
            && !path.ancestors().any(|above| set.folder.contains_key(above))
    };
    let empty = disk
        .subfolders
        .keys()
        .filter(is_users_empty)
        .flat_map(|path| path.ancestors());
    let after: BTreeSet<_> = set
        .folder
        .keys()
        .flat_map(|path| path.ancestors().skip(1))
        .chain(empty)
        .collect();
    let staying = disk
        .subfolders
        .iter()
        .filter(|(path, _)| after.contains(path.as_path()));
    staying
        .map(|(path, ownership)| (path.clone(), *ownership))
        .collect()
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
    let shown_path = layout::shown_path(path).unwrap_or(path.to_owned());
    let is_ours = old.is_some_and(|old| {
        manifest.wrote(&shown_path, old) || new.map(manifest::digest) == Some(manifest::digest(old))
    });
    let hand_edited = match role {
        Role::Choices => {
            found.is_some() && (!is_ours && new.is_none() || loses_users_text(old, new))
        }
        _ => found.is_some() && !is_ours,
    };
    Change {
        path: disk.name.join(path),
        role,
        status,
        old: old.cloned(),
        new: new.cloned(),
        hand_edited,
    }
}

/// Edits to the choices are read and carried over, but a comment or a file that cannot be read may not be.
fn loses_users_text(old: Option<&Entry>, new: Option<&Entry>) -> bool {
    let [old, new] = [old, new].map(|entry| entry.and_then(Entry::as_text).unwrap_or_default());
    old.trim_start_matches('\u{feff}')
        .parse::<toml::Table>()
        .is_err()
        || users_comments(old).any(|comment| !new.contains(comment))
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
